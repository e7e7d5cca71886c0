/* counts.h - counts of people as a report may show them. Reports get passed round, and a count of
 * one or two can point to a person. So a small one reads "<5", and a figure beside it that would
 * give it away reads WITHHELD. Where subtraction would give it away, the other counts are rounded.
 */
#pragma once

#include "analysis/cohort/generate.h"
#include "analysis/report/figure.h"
#include "analysis/report/report.h"

#define WITHHELD "*"

struct disclosure {
    size_t least; /* a count from 1 to one less than this is small */
    bool rounds;  /* the others go to the nearest multiple of `least` */
};

static inline bool count_is_small(size_t count, struct disclosure disclosure)
{
    return count > 0 && count < disclosure.least;
}

/* Whether a part of a whole, or the rest of it, is small. */
static inline bool count_splits_small(size_t part, size_t whole, struct disclosure disclosure)
{
    return count_is_small(part, disclosure) || count_is_small(whole - part, disclosure);
}

/* Call this for each count that a reader could work out, before showing any. */
static inline void disclosure_protect(struct disclosure *disclosure, size_t count)
{
    disclosure->rounds |= count_is_small(count, *disclosure);
}

size_t count_rounded(size_t count, struct disclosure disclosure);
struct figure count_shown(size_t count, struct disclosure disclosure);
void count_add_cell(struct report *report, size_t count, struct disclosure disclosure);
/* The part as a count, or as a share of the whole. */
void count_add_part_cell(struct report *report, size_t part, size_t whole,
                         struct disclosure disclosure);
void count_add_share_cell(struct report *report, size_t part, size_t whole,
                          struct disclosure disclosure);
/* An estimate of part / whole, or if that would give a small count away, such as "over 95%". */
struct figure count_estimate_shown(struct estimate estimate, size_t part, size_t whole,
                                   struct disclosure disclosure);

/* Starts a table of attrition, and adds one cohort's lines to it. */
void count_start_attrition(struct report *report);
void count_add_attrition(struct report *report, const char *name, const struct attrition *attrition,
                         struct disclosure disclosure);
void count_json_attrition(struct json *json, const struct attrition *attrition);

/* Ends a report with the cautions about the data, and a note on small counts. */
struct report *count_finish(struct report *report, const struct dataset *data,
                            struct disclosure disclosure);
