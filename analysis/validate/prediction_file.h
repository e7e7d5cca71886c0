/* prediction_file.h - validates any model from a CSV file of its predictions. */
#pragma once

#include "analysis/validate/assessment.h"
#include "base/error.h"

/* The columns are `probability`, `outcome` and, if patients repeat, `patient`. Returns NULL if the
 * file is bad, or has too few of either outcome to measure. */
struct report *prediction_file_validate(const char *path, const struct assessment_plan *plan,
                                        struct error *err);
