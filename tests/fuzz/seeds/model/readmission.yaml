format: 1
score: readmission
title: seed
fitted: {data: "invented", date: "2026-01-01", measured: "never", performance: {auc: 0.5}}
kind: terms
model:
  inputs:
    age: {least: 5, most: 95, mean: 65, median: 65}
    sex: {F: 0.5, M: 0.5}
    conditions: {sepsis: 0.1}
  intercept: -2
  terms:
    - [0.2, "age 55 to 65"]
    - [0.1, "sex is_not F", "conditions has sepsis", "age > 60"]
checksum: "00000000"
