/* covid_script.h - the figures that Carr and others' script saves, by its own conventions. */
#pragma once

#include "analysis/stats/cutoff.h"

/* The script calls a probability positive only above a half. The predictions must be sorted. */
struct cutoff covid_script_cutoff(const struct predictions *predictions);

/* Writes "discrimination" and "calibration_plot" as members of the object that is open. */
void covid_script_json(struct json *json, const struct predictions *predictions);
