/* ranking.h - the algorithms in order of F1, and whether the lead of the first is clear. */
#pragma once

#include "analysis/phenotype/confusion.h"

struct ranking {
    size_t *order; /* of the algorithms, the best first; equals stay in the study's order */
    size_t count;
    /* For each algorithm: the share of draws in which the best has the higher F1. */
    double *beaten;
};

/* Sets the order, and leaves `beaten` for the caller. */
struct ranking ranking_start(const struct performance *performances, size_t count);
void ranking_free(struct ranking *ranking);

bool ranking_beats(struct confusion_matrix best, struct confusion_matrix other);

/* Whether the algorithm is not the best, but could be as good. */
bool ranking_is_rival(const struct ranking *ranking, size_t algorithm);
size_t ranking_rivals(const struct ranking *ranking);
