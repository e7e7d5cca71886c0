/* readmission_features.h - who the readmission score is for, and what it reads of a stay. The live
 * score and `acuity train` share all of this. */
#pragma once

#include "scoring/models/features.h"
#include "scoring/state/visits/stay.h"

#define READMISSION_HORIZON (30 * DAY)

/* A count of past visits stops here, so that the most frequent attender costs no more to score. */
enum { MOST_VISITS_COUNTED = 50 };

bool visit_has_diabetes(const struct visit *visit);

/* Whether it is the ended stay of an inpatient with diabetes, coded in this or an earlier visit. */
bool readmission_applies(const struct stay *stay);

/* REASON_DIED, REASON_HOSPICE or REASON_NONE. */
enum reason readmission_exclusion(const struct stay *stay);

/* For a stay to which the score applies. Local features are read only if their FEATURE_BITs are
 * `wanted`. Adds the inputs and cautions to the finding, which are the same for every model. */
void readmission_features(const struct stay *stay, uint64_t wanted, struct features *features,
                          struct finding *finding);

/* The outcome: whether an admission starts within the horizon of the discharge, and when. */
bool readmission_followed(const struct stay *stay, int64_t *when);
