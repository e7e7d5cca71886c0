/* icd_revisions.h - keeps a code set from counting ICD-9's E and V codes as ICD-10's, or the
 * reverse, in an export that holds both. */
#pragma once

#include "analysis/cohort/dataset.h"
#include "analysis/phenotype/study.h"

void icd_revisions_add_needs(struct needs *needs, const struct study *study);

/* Finds the revision of the codes that do not show their own, where the export can tell. Fails if a
 * set's rows would then rest on a guess. Call this before selecting any rows. */
MUST_CHECK bool icd_revisions_infer(const struct study *study, struct dataset *data,
                                    struct error *err);
