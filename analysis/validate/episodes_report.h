/* episodes_report.h - the words, table and JSON of episodes.h. */
#pragma once

#include "analysis/validate/assessment.h"

/* For an assessment that has episodes: a column for each cut-off, and how they were counted. */
void episodes_add_table(struct report *report, const struct assessment *assessment);

/* Sentences for the verdict, about the main cut-off. */
void episodes_describe(struct buffer *out, const struct assessment *assessment);

/* Writes members of the object that is open. */
void episodes_json(struct json *json, const struct episode_figures *figures);
