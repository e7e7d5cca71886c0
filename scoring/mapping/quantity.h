/* quantity.h - numbers with units: "37,5", ">90", "98.6 F", "140/90". */
#pragma once

#include "parsers/decimal.h"
#include "scoring/mapping/value.h"

/* Returns false if the text is not a quantity at all, and so may be words. */
MUST_CHECK bool quantity_read(const struct value_context *context, struct text text,
                              struct sent_value *value);

/* Converts and checks a number. With no unit, it is used only if one usual unit is plausible. */
struct concept_value quantity_convert(const struct measure *measure, struct decimal number,
                                      const struct unit *unit);

/* The unit that OBX-6 names for the measure, or NULL. */
const struct unit *quantity_sent_unit(const struct value_context *context,
                                      const struct measure *measure);
