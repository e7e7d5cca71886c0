/* measures.h - tables and plots of each algorithm's performance. */
#pragma once

#include "analysis/phenotype/confusion.h"
#include "analysis/phenotype/reports/parts.h"

struct measured {
    const struct cohorts *cohorts;
    const struct performance *performances; /* for each algorithm */
    struct disclosure disclosure;
    bool counts_people;            /* the cells do, and are not sums of probabilities */
    const struct strata *reviewed; /* if the figures come from case notes */
};

/* Whether the figure would give a small count away. */
bool measures_withhold(const struct measured *measured, size_t algorithm, enum measure measure);
struct figure measures_shown(const struct measured *measured, size_t algorithm,
                             enum measure measure);

void measures_add_table(struct report *report, const struct measured *measured);
void measures_add_confusion(struct report *report, const struct measured *measured);
/* Of sensitivity and of PPV. */
void measures_add_plots(struct report *report, const struct measured *measured);
