/* export.h - an engine's patients as OMOP tables. They are as the scores see them: after merges,
 * corrections and cancellations, and with the site's codes and units already mapped. */
#pragma once

#include "analysis/phenotype/export/tables.h"
#include "scoring/engine.h"

/* Dates are those of the configuration's time zone. */
MUST_CHECK bool export_patients(struct export_tables *tables, struct engine *engine,
                                const struct scoring_config *config, struct error *err);
