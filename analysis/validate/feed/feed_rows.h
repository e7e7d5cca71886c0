/* feed_rows.h - the rows behind a feed's figures, as CSV. They name patients. */
#pragma once

#include "analysis/validate/feed/feed_target.h"

/* Each writes its header if the buffer is empty. The cases were collected with `keeps_rows`. */

/* A row for each result, counted or left out. */
void feed_rows_add_results(struct buffer *out, const struct feed_target *target);

/* A row for each spell and cut-off, if the target has episodes. */
void feed_rows_add_spells(struct buffer *out, const struct feed_target *target);
