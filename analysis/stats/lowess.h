/* lowess.h - Cleveland's smoother, with a span of 2/3 and three reweightings. */
#pragma once

#include <stddef.h>

/* Above this many points it fits at about 200 of them, and interpolates. */
enum { LOWESS_EXACT_UP_TO = 2000 };

/* x must not fall. Fills `smooth` with a value for each point. */
void lowess(const double *x, const double *y, size_t count, double *smooth);
