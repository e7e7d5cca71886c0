/* impute.h - fills gaps from the nearest rows, as scikit-learn's KNNImputer does. */
#pragma once

#include <stddef.h>

enum { IMPUTE_NEIGHBOURS = 5, IMPUTE_MOST_COLUMNS = 12 };

/* Each NAN in `values` (row after row) becomes the mean of its column in the nearest rows that have
 * it. Distance is the mean of ((a - b) / scale)^2 over the columns that both rows have, and of two
 * rows at one distance the earlier is nearer. With no such row it becomes the column's mean. */
void impute_nearest(double *values, size_t rows, size_t columns, const double *scales);
