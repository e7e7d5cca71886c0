/* unread_signs.h - tells vital signs that nothing maps from the many other observations, such as
 * laboratory results and fluid balances, that rightly give no score. */
#pragma once

#include "scoring/mapping/mapping.h"

/* For a message from which no vital sign was read. It is true if three of its values are vital
 * signs by their size and by their names or units, or if it has a whole set by size alone. */
bool has_unread_signs(const struct mapping *mapping, const struct facts *facts);
