/* issuer.h - compares what a score finds with its standing result, and issues any difference. */
#pragma once

#include "scoring/routing.h"
#include "scoring/state/ledger.h"

struct issuer {
    struct routing routing;
    struct engine_output *output;
};

/* `time` is that of a set of observations for NEWS2, and is not used for any other score. */
void issuer_review(const struct issuer *issuer, const struct stay *stay, enum score_id score,
                   int64_t time);

void issuer_withdraw_orphan(const struct issuer *issuer, const struct orphan *orphan);
