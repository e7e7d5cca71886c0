/* distributions.h - the probability functions behind the intervals and tests. */
#pragma once

#include "scoring/models/log_odds.h"

#include <stddef.h>

/* The standard normal's 0.975 and 0.999 quantiles. */
#define Z_95 1.959963984540054
#define Z_998 3.090232306167813

double beta_cdf(double x, double a, double b);
double beta_quantile(double p, double a, double b);

/* The chance of a statistic at least this large. */
double chi_squared_tail(double statistic, double degrees);

void sort_numbers(double *numbers, size_t count);

/* The value at position q * (count - 1), interpolated. There must be at least one. */
double sorted_quantile(const double *sorted, size_t count, double q);
