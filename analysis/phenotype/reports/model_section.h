/* model_section.h - the diagnostic model's part of a report: its fit, predictors and checks. */
#pragma once

#include "analysis/phenotype/reports/parts.h"

void model_section_add(struct report *report, const struct extract *extract,
                       const struct diagnostic_model *model, const struct evaluation *evaluation,
                       struct disclosure disclosure);

/* Whether the model can stand in for reviewers at all. Adds nothing if there is no sign of harm. */
void model_section_add_warning(struct report *report, const struct diagnostic_model *model);
