/* clock.h - time that only moves forward, for measuring and for slicing long work. */
#pragma once

#include <time.h>

static inline double monotonic_seconds(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
