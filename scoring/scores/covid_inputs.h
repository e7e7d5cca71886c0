/* covid_inputs.h - who the COVID-19 models are for, and what they read of a stay. */
#pragma once

#include "scoring/models/covid_model.h"
#include "scoring/state/visits/stay.h"

/* Inputs are the first readings in this long from the index time. */
#define COVID_WINDOW (48 * HOUR)

struct covid_case {
    int64_t index;
    bool nosocomial, onset_known;
};

/* False unless the visit is an inpatient one with a positive test. */
bool covid_case_find(const struct stay *stay, struct covid_case *found);

/* Adds the input to the finding, last, after any that it is worked out from. Returns its value, or
 * NAN if it is missing. */
double covid_input_read(const struct stay *stay, int64_t index, enum covid_input input,
                        struct finding *finding);
