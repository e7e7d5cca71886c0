/* words.h - values in words: "Alert", "not detected", "2L NC", "Category 2 (orange)".
 *
 * Every word must be known, and all must agree. So a negation or a doubt that conf/words.csv does
 * not list, as in "not alert" or "alert?", makes a value unreadable instead of being passed over.
 */
#pragma once

#include "scoring/mapping/value.h"

struct sent_value words_read(const struct value_context *context, struct text text);

/* Whether the text has words, and none of them says anything of the value. */
bool words_are_filler(const struct value_context *context, struct text text);
