/* ranking_section.h - what a report leads with: which algorithm is best, and how sure that is. */
#pragma once

#include "analysis/phenotype/ranking.h"
#include "analysis/phenotype/reports/measures.h"

struct ranking_section {
    struct measured measured;
    const struct ranking *ranking;
    const char *basis;     /* for JSON */
    const char *caveat;    /* a sentence on what the figures rest on */
    const char *next_step; /* a sentence on how to make the lead clear */
    bool is_provisional;   /* some of the evidence is still to come */
};

/* Adds the verdict, and the member "ranking". */
void ranking_section_add_verdict(struct report *report, const struct ranking_section *section);
void ranking_section_add_table(struct report *report, const struct ranking_section *section);
