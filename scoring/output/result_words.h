/* result_words.h - a result in plain words, for a clinician. */
#pragma once

#include "scoring/result.h"

/* "7 (high)", "at least 5; missing: temperature", "12.5%" or "not scored: under 16". */
void result_add_summary(struct buffer *out, const struct result *result);
void finding_add_summary(struct buffer *out, const struct finding *finding);

/* Sentences that give the reason, what was rejected, the drivers and the cautions, and then the
 * score's own note, if that is not NULL. There may be none. */
void result_add_notes(struct buffer *out, const struct result *result, const char *note);

/* These two are for a stored result, whose score may be one that no chart file now gives. */
const char *score_title(const struct result *result);
void result_add_stored_notes(struct buffer *out, const struct result *result);

/* "at least 5; missing: temperature". */
void finding_add_shortfall(struct buffer *out, const struct finding *finding);

/* A probability in %, to one decimal and without the sign. */
void add_percent(struct buffer *out, double probability);
