/* change.h - one score's figures against those of an earlier period. The two are taken to be
 * independent, as they are when few patients are in both. */
#pragma once

#include "analysis/validate/assessment.h"

/* Adds a table, and "change" to the open JSON object. Both were made by the same plan. */
void change_add(struct report *report, const struct assessment *earlier,
                const struct assessment *now);

/* Adds a sentence, for the verdict, if the score has clearly got worse. */
void change_add_reservation(struct buffer *out, const struct assessment *earlier,
                            const struct assessment *now);
