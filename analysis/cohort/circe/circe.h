/* circe.h - reads a cohort definition as ATLAS exports it: the JSON of OHDSI's Circe. */
#pragma once

#include "analysis/cohort/definition.h"

/* The definition lives in the arena, and is named after its file, less ".json". Anything in the
 * file that could change the cohort and is not understood is an error that names it. */
MUST_CHECK bool circe_load(struct definition *definition, const char *path, struct arena *arena,
                           struct error *err);
