#include "analysis/fit/tree.h"

#include "base/memory.h"
#include "scoring/models/log_odds.h"

#include <stdlib.h>

struct booster booster_new(struct columns columns, const float *targets)
{
    struct booster booster = {forester_new(columns), columns.rows, targets};
    double events = 0;

    booster.logits = xcalloc(booster.rows, sizeof *booster.logits);
    booster.values = xcalloc(booster.rows, sizeof *booster.values);
    booster.moments = xcalloc(booster.rows, sizeof *booster.moments);
    for (size_t i = 0; i < booster.rows; i++)
        events += targets[i];
    booster.intercept = log(events / ((double)booster.rows - events));
    for (size_t i = 0; i < booster.rows; i++)
        booster.logits[i] = booster.intercept;
    return booster;
}

void booster_free(struct booster *booster)
{
    forester_free(booster->forester);
    free(booster->logits);
    free(booster->values);
    free(booster->moments);
}

struct fit booster_grow(struct booster *booster, const struct tree_rules *rules,
                        struct arena *arena)
{
    for (size_t i = 0; i < booster->rows; i++) {
        double p = logistic(booster->logits[i]);

        booster->moments[i] = (struct moments){booster->targets[i] - p, p * (1 - p)};
    }

    struct fit tree =
        forester_grow(booster->forester, booster->moments, rules, booster->values, arena);

    for (size_t i = 0; i < booster->rows; i++)
        booster->logits[i] += booster->values[i];
    return tree;
}
