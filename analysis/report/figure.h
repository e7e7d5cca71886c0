/* figure.h - numbers as a reader sees them, for use as `figure_percent(share).text` in a format.
 * One that could not be estimated reads "n/a". */
#pragma once

#include "analysis/stats/estimate.h"
#include "base/calendar.h"

struct figure {
    char text[96];
};

struct figure figure_count(size_t count);                /* 12,345 */
struct figure figure_count_of(size_t count, size_t all); /* 327 (16.4%) */
struct figure figure_number(double value, int places);   /* 0.768 */
struct figure figure_date(int64_t local_time);           /* 2026-01-31 */
/* 86.0%. A share that is not quite none or all never reads as 0% or 100%. */
struct figure figure_percent(double share);
struct figure figure_p_value(double p); /* p = 0.031, or p < 0.001 */

struct figure figure_estimate(struct estimate estimate, int places); /* 0.768 (0.741 to 0.796) */
struct figure figure_percent_estimate(struct estimate estimate);     /* 86.0% (79.2 to 91.2) */
