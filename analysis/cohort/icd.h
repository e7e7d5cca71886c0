/* icd.h - telling ICD-9-CM from ICD-10. Both have codes that start with E or V, with different
 * meanings: E871 is an object left in the body in one, and low sodium in the other. */
#pragma once

#include "base/text.h"

/* Whether it is E or V and then a digit, or that letter alone. */
bool icd_is_e_or_v(struct text code);

/* For such a code, or the start of one, 9 or 10 if only that revision could have written it.
 * Otherwise 0. */
int icd_revision_shown(struct text code);
