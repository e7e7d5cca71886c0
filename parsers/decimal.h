/* decimal.h - reads a decimal number exactly, with no floating point on the way. */
#pragma once

#include "base/compiler.h"
#include "base/text.h"

#include <stdint.h>

/* Any larger number reads as this one, which leaves room to convert its unit. */
#define LARGEST_DECIMAL ((int64_t)2000000 * 1000000)

struct decimal {
    int64_t millionths; /* further digits are dropped */
    bool has_fraction;  /* as written: "1.0" has one */
};

/* Takes the number that starts the text: a sign, digits, and a decimal point or comma. Takes
 * nothing, and is false, if there is none or it could mean two things, as "1,234" could. */
MUST_CHECK bool decimal_take(struct text *rest, struct decimal *number);

/* The same for a text that must hold nothing else. */
MUST_CHECK bool decimal_parse(struct text text, struct decimal *number);
