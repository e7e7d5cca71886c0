/* lookup.h - finds the one patient that an operator means. */
#pragma once

#include "scoring/registry.h"

/* *match is NULL if no one has the number, and otherwise lasts until the next call on the engine.
 * It is an error, which lists their authorities, if several do. */
MUST_CHECK bool lookup_patient(struct engine *engine, struct patient_number id,
                               const struct patient_match **match, struct error *err);
