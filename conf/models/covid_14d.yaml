# NEWS2-COVID: intensive care or death within 14 days.
# Each input is transformed, kept between least and most, and standardised. See LICENSE.covid.txt.
format: 1
score: covid_14d
title: carr-spring-2020-m4
source: >-
  Carr E, Bendayan R, et al. Evaluation and improvement of the National Early Warning Score (NEWS2)
  for COVID-19. doi:10.1101/2020.04.24.20078006; BMC Med 2021;19:23. Constants from
  pretrained.joblib in github.com/ewancarr/NEWS2-COVID-19 at fd4646a.
licence: MIT, Copyright (c) 2021 Ewan Carr. Citing the preprint is a condition of use.
fitted:
  data: 1,276 inpatients with COVID-19 at King's College Hospital, London, in spring 2020
  date: "2020"
  measured: by the authors, as the best mean of 10-fold cross-validation; not an external figure
  performance: {auc: 0.7394}
kind: standardised
model:
  intercept: -0.9687008072492734
  shrink_intercept: -0.02318445259399232
  shrink_slope: 0.9688672293982828
  inputs:
    crp:  # mg/L
      transform: sqrt
      least: 1.3
      most: 19.0
      mean: 9.143289275664163
      scale: 4.139842302073935
      coefficient: 0.14501452126800982
    egfr:  # mL/min
      transform: none
      least: 4
      most: 90
      mean: 60.411483253588514
      scale: 25.891838489218816
      coefficient: -0.23203484599463498
    neutrophils:  # 10^9/L
      transform: sqrt
      least: 0.8
      most: 4.6
      mean: 2.4072144968018314
      scale: 0.6979886836136235
      coefficient: 0.08865599896364391
    urea:  # mmol/L
      transform: sqrt
      least: 1.3
      most: 6.2
      mean: 2.890942895492833
      scale: 1.0338379957088737
      coefficient: 0.057680628610157166
    nlr:  # ratio
      transform: log
      least: -0.3
      most: 3.6
      mean: 1.7255187578035776
      scale: 0.7519511169217798
      coefficient: 0.06640066449811674
    spo2:  # %
      transform: none
      least: 87
      most: 100
      mean: 95.92301649646504
      scale: 2.5934923114827257
      coefficient: -0.19872862327802854
    oxygen_flow:  # L/min
      transform: none
      least: 0
      most: 15
      mean: 3.1818253343823764
      scale: 4.9347297756287505
      coefficient: 0.32952893833840935
    news2:  # points
      transform: none
      least: 0
      most: 10
      mean: 2.9231378763866878
      scale: 2.446826654405902
      coefficient: 0.41707423081450423
    age:  # years
      transform: none
      least: 20
      most: 99
      mean: 69.22581268518915
      scale: 16.75578778733985
      coefficient: 0.2794954404431615
checksum: "2df4b0a6"
