/* unit.h - cmocka, with what it needs before it, and the assertions that it lacks. */
#pragma once

#include "base/text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.17g is not within %g of %.17g", actual, tolerance, expected);
}

static inline void assert_text(struct text actual, const char *expected)
{
    if (!text_is(actual, expected))
        fail_msg("\"%.*s\" is not \"%s\"", TEXT_ARGS(actual), expected);
}

/* A repeatable number from 0 to limit - 1, for property tests. */
static inline uint64_t draw(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 16) % limit;
}
