# NEWS2-COVID: intensive care or death within 14 days. For validation only.
# Each input is transformed, kept between least and most, and standardised. See LICENSE.covid.txt.
format: 1
score: covid_14d
title: carr-spring-2020-c4
source: >-
  Carr E, Bendayan R, et al. Evaluation and improvement of the National Early Warning Score (NEWS2)
  for COVID-19. doi:10.1101/2020.04.24.20078006; BMC Med 2021;19:23. Constants from
  pretrained.joblib in github.com/ewancarr/NEWS2-COVID-19 at fd4646a.
licence: MIT, Copyright (c) 2021 Ewan Carr. Citing the preprint is a condition of use.
fitted:
  data: King's College Hospital's inpatients with COVID-19 in spring 2020, less those who caught it there
  date: "2020"
  measured: by the authors, as the best mean of 10-fold cross-validation; not an external figure
  performance: {auc: 0.7572}
kind: standardised
model:
  intercept: -0.9480952614538299
  shrink_intercept: -0.016357194995290994
  shrink_slope: 0.9748035973366114
  inputs:
    egfr:  # mL/min
      transform: none
      least: 4
      most: 90
      mean: 60.11552346570397
      scale: 25.70235792812274
      coefficient: -0.2715795080028901
    urea:  # mmol/L
      transform: sqrt
      least: 1.3
      most: 6.2
      mean: 2.9037409029448615
      scale: 1.0587994598790822
      coefficient: 0.01651962515242807
    spo2:  # %
      transform: none
      least: 87
      most: 100
      mean: 95.91071428571429
      scale: 2.587930679922017
      coefficient: -0.16209584977145178
    oxygen_flow:  # L/min
      transform: none
      least: 0
      most: 15
      mean: 3.5707513416815746
      scale: 5.110378577260939
      coefficient: 0.4098264642839891
    news2:  # points
      transform: none
      least: 0
      most: 10
      mean: 3.128944995491434
      scale: 2.4628091875660068
      coefficient: 0.5199301202025556
    age:  # years
      transform: none
      least: 20
      most: 99
      mean: 68.67266983007845
      scale: 16.82295941916858
      coefficient: 0.34798176875173237
checksum: "8cdcd1f8"
