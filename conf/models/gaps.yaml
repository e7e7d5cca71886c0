# The Glasgow Admission Prediction Score: from points to probabilities.
# Each logit is intercept + slope * points.
format: 1
score: gaps
title: cameron-2015
source: >-
  Cameron A et al. A simple tool to predict admission at the time of triage.
  Emerg Med J 2015;32:174-179. doi:10.1136/emermed-2013-203200
fitted:
  data: 215,231 unscheduled adult attendances at six units in North Glasgow
  date: "2015"
  measured: by the authors, on 107,615 other attendances at the same units
  performance: {auc: 0.8774, auc_low: 0.8752, auc_high: 0.8796}
kind: points
model:
  # Not published: fitted to table 1 of Cameron 2017, doi:10.1136/emermed-2014-204455.
  admission: {intercept: -3.3, slope: 0.188}
  # The slope is published. The intercept is the paper's odds of 80 to 1 against, at 0 points.
  return: {intercept: -4.382, slope: 0.0933}
checksum: "c90cdf53"
