# NEWS2-COVID: intensive care or death within 3 days. For validation only.
# Each input is transformed, kept between least and most, and standardised. See LICENSE.covid.txt.
format: 1
score: covid_3d_news2
title: carr-spring-2020-c1
source: >-
  Carr E, Bendayan R, et al. Evaluation and improvement of the National Early Warning Score (NEWS2)
  for COVID-19. doi:10.1101/2020.04.24.20078006; BMC Med 2021;19:23. Constants from
  pretrained.joblib in github.com/ewancarr/NEWS2-COVID-19 at fd4646a.
licence: MIT, Copyright (c) 2021 Ewan Carr. Citing the preprint is a condition of use.
fitted:
  data: King's College Hospital's inpatients with COVID-19 in spring 2020, less those who caught it there
  date: "2020"
  measured: by the authors, as the best mean of 10-fold cross-validation; not an external figure
  performance: {auc: 0.7699}
kind: standardised
model:
  intercept: -2.1856055085669213
  shrink_intercept: 0.016042048659630534
  shrink_slope: 1.0056884591943274
  inputs:
    news2:  # points
      transform: none
      least: 0
      most: 10
      mean: 3.128944995491434
      scale: 2.4628091875660068
      coefficient: 0.9692740327195253
checksum: "7d85d1b6"
