/* counts.h - counts of people as a report may show them. Reports get passed round, and a count of
 * one or two can point to a person. So one from 1 to `least` - 1 reads "<5", and a figure beside it
 * that would give it away reads WITHHELD. */
#pragma once

#include "analysis/cohort/generate.h"
#include "analysis/report/figure.h"
#include "analysis/report/report.h"

#define WITHHELD "*"

static inline bool count_is_small(size_t count, size_t least)
{
    return count > 0 && count < least;
}

/* Whether a part of a whole, or the rest of it, is small. */
static inline bool count_splits_small(size_t part, size_t whole, size_t least)
{
    return count_is_small(part, least) || count_is_small(whole - part, least);
}

struct figure count_shown(size_t count, size_t least);
void count_add_cell(struct report *report, size_t count, size_t least);
/* The part as a count, or as a share of the whole. */
void count_add_part_cell(struct report *report, size_t part, size_t whole, size_t least);
void count_add_share_cell(struct report *report, size_t part, size_t whole, size_t least);

/* Starts a table of attrition, and adds one cohort's lines to it. */
void count_start_attrition(struct report *report);
void count_add_attrition(struct report *report, const char *name, const struct attrition *attrition,
                         size_t least);
void count_json_attrition(struct json *json, const struct attrition *attrition);

/* Ends a report with the cautions about the data, and a note on small counts. */
struct report *count_finish(struct report *report, const struct dataset *data, size_t least);
