/* order.h - comparisons for qsort() and bsearch(), of numbers or of structs that begin with one. */
#pragma once

int by_leading_int64(const void *a, const void *b);
int by_leading_uint64(const void *a, const void *b);
