# NEWS2-COVID: intensive care or death within 3 days. For validation only.
# Each input is transformed, kept between least and most, and standardised. See LICENSE.covid.txt.
format: 1
score: covid_3d
title: carr-spring-2020-c2
source: >-
  Carr E, Bendayan R, et al. Evaluation and improvement of the National Early Warning Score (NEWS2)
  for COVID-19. doi:10.1101/2020.04.24.20078006; BMC Med 2021;19:23. Constants from
  pretrained.joblib in github.com/ewancarr/NEWS2-COVID-19 at fd4646a.
licence: MIT, Copyright (c) 2021 Ewan Carr. Citing the preprint is a condition of use.
fitted:
  data: King's College Hospital's inpatients with COVID-19 in spring 2020, less those who caught it there
  date: "2020"
  measured: by the authors, as the best mean of 10-fold cross-validation; not an external figure
  performance: {auc: 0.8047}
kind: standardised
model:
  intercept: -2.2921277990438007
  shrink_intercept: 7.274664530534345e-05
  shrink_slope: 0.9946853056023074
  inputs:
    oxygen_flow:  # L/min
      transform: none
      least: 0
      most: 15
      mean: 3.5707513416815746
      scale: 5.110378577260939
      coefficient: 0.48164117843974924
    news2:  # points
      transform: none
      least: 0
      most: 10
      mean: 3.128944995491434
      scale: 2.4628091875660068
      coefficient: 0.7633271625162045
checksum: "3e828f78"
