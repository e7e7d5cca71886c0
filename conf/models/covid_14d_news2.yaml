# NEWS2-COVID: intensive care or death within 14 days.
# Each input is transformed, kept between least and most, and standardised. See LICENSE.covid.txt.
format: 1
score: covid_14d_news2
title: carr-spring-2020-m3
source: >-
  Carr E, Bendayan R, et al. Evaluation and improvement of the National Early Warning Score (NEWS2)
  for COVID-19. doi:10.1101/2020.04.24.20078006; BMC Med 2021;19:23. Constants from
  pretrained.joblib in github.com/ewancarr/NEWS2-COVID-19 at fd4646a.
licence: MIT, Copyright (c) 2021 Ewan Carr. Citing the preprint is a condition of use.
fitted:
  data: 1,276 inpatients with COVID-19 at King's College Hospital, London, in spring 2020
  date: "2020"
  measured: by the authors, as the best mean of 10-fold cross-validation; not an external figure
  performance: {auc: 0.6698}
kind: standardised
model:
  intercept: -0.8909198532013336
  shrink_intercept: 0.01219236650671026
  shrink_slope: 1.0107745251414546
  inputs:
    news2:  # points
      transform: none
      least: 0
      most: 10
      mean: 2.9231378763866878
      scale: 2.446826654405902
      coefficient: 0.6766319612257083
checksum: "4f3a1a45"
