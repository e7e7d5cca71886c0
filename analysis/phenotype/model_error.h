/* model_error.h - how far the diagnostic model may be out, for a probabilistic bias analysis. These
 * are assumptions, since nothing in the records can show the error. */
#pragma once

#include "analysis/stats/random.h"

/* As likely to be below `middle` as above it, and ever less likely towards either limit. */
double model_error_draw(struct random *random, double least, double middle, double most);

/* What to multiply the cases that the model expects among people with no codes by. They may all be
 * look-alikes. But the model cannot see a case that left no trace, however well it does otherwise,
 * so there may be twice as many, or as many as there are cases with codes if that is more.
 *
 * These people train the model as non-cases, so what it expects among them is in part just its own
 * error, and is well above 0 even if xSens holds every case. Draws seldom come near 0, so every
 * range and every lead must also be tried with no such cases at all. */
double model_error_in_uncoded(struct random *random, double expected, double coded_cases);
