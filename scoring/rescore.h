/* rescore.h - works out again just those results that a message can have changed. */
#pragma once

#include "scoring/issuer.h"

/* Leaves the results in the issuer's output, in order of time. */
void rescore(const struct issuer *issuer, const struct ledger *ledger);
