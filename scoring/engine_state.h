/* engine_state.h - the inside of an engine, for engine.c and registry.c alone. */
#pragma once

#include "scoring/engine.h"
#include "scoring/state/ledger.h"

struct engine {
    const struct scoring_config *config;
    struct workspace workspace;
    struct engine_output output;
};

/* Starts the work of one call, and ends whatever the last one returned. */
struct ledger engine_begin(struct engine *engine);
