format: 1
score: deterioration
title: seed
fitted: {data: "invented", date: "2026-01-01", measured: "never", performance: {auc: 0.5}}
kind: terms
model:
  horizon_hours: 24
  cutoff: 0.1
  inputs:
    pulse: {known: 0.9, least: 30, most: 180, mean: 80, median: 78}
    lactate: {known: 0.2, least: 0, most: 9, mean: 2, median: 1}
  intercept: -3
  terms:
    - [0.5, "pulse > 100"]
    - [0.2, "pulse > 100", "lactate > 2"]
    - [-0.1, "pulse <= 100", "lactate <= 4"]
checksum: "00000000"
