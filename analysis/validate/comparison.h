/* comparison.h - two scores on the same patients. Pairing takes out what the patients have in
 * common, so it can show a difference that two separate intervals would hide. */
#pragma once

#include "analysis/validate/assessment.h"

struct contender {
    const char *name;
    struct predictions rows; /* one for each of the other's, with the same patient and outcome */
    bool points;

    /* For scores that repeat, or else NULL: the tallies at the cut-off that is named. */
    const struct watch *watch;
    struct spell_tally *tallies;
    const char *cutoff;
};

/* Adds a section, and "comparison" to the open JSON object. Every difference is the first less the
 * second. Sorts the rows, and clears the tallies of spells that only one of the two has. */
void comparison_add(struct report *report, struct contender pair[2]);
