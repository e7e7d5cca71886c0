/* coding.h - a visit's list of diagnoses. */
#pragma once

#include "scoring/state/visits/visit.h"

/* Most messages hold the whole list, as HL7's snapshot mode has it. A BAR^P12 holds changes. */
void coding_apply(struct arena *arena, struct visit *visit, const struct subject *subject);
