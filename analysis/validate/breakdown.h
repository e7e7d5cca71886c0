/* breakdown.h - one score's figures for each sex, unit, month or other group.
 *
 * No row rests on fewer than SMALL_COUNT patients with the outcome, or without it. Blanking such a
 * row would let a reader work it back from the totals, so small groups are instead combined until
 * their row is large enough. */
#pragma once

#include "analysis/validate/assessment.h"

struct grouped_episode {
    uint32_t group, patient;
    bool caught;
};

struct grouping {
    const char *key; /* in JSON */
    const char *const *labels;
    size_t count;
    const uint32_t *of_row;
    /* Groups in a natural order join their neighbours. Others gather in one last row. */
    bool ordered;
    /* For ordered groups, or NULL: those that start a band, whose totals are shown elsewhere. A row
     * crosses an edge only to take in a whole band that is too small, and is large enough without
     * it. */
    const bool *starts_band;
    const char *title; /* of the first column; by default, the key with a capital */
    bool may_identify; /* a label could be one patient's, so those of small groups are not shown */

    /* For a score that repeats, whose sensitivity is the share of these that it caught. */
    bool has_episodes;
    const struct grouped_episode *episodes;
    size_t episode_count, patient_limit;
};

struct breakdown_row {
    char *label;
    bool combined;
    struct predictions predictions;
    struct assessment assessment;
    struct estimate sensitivity; /* at the main threshold, unless it is hidden */
    struct predictions catches;  /* a row for each episode, whose outcome is that it was caught */
};

struct breakdown {
    const char *key;
    char title[64];
    bool has_episodes;
    struct breakdown_row *items;
    size_t count, capacity;
};

/* `of_row` follows the predictions' order, which need not be sorted. With
 * too few patients in all, there are no rows. */
struct breakdown breakdown_make(const struct predictions *predictions,
                                const struct grouping *grouping,
                                const struct assessment_plan *plan);
void breakdown_free(struct breakdown *breakdown);

/* The predictions, sorted, with each at the mean risk of its row. Curves drawn from these tell no
 * more than the table does. */
struct predictions breakdown_pooled(const struct breakdown *breakdown);

static inline bool breakdown_compares(const struct breakdown *breakdown)
{
    return breakdown->count > 1;
}

/* Adds a table, if it compares anything, and an array to the open JSON object. */
void breakdown_add(struct report *report, const struct breakdown *breakdown);

/* Adds each, in "breakdowns", and names those that compare nothing. Returns whether any row is a
 * combined one. */
bool breakdowns_add(struct report *report, const struct breakdown *breakdowns, size_t count);

/* Adds a sentence, for the verdict, if some groups clearly fare worse than the whole. */
void breakdown_add_reservation(struct buffer *out, const struct breakdown *breakdown,
                               const struct assessment *whole);

/* The note explains the mark on combined rows. */
bool breakdown_has_combined(const struct breakdown *breakdown);
void breakdown_add_note(struct report *report);
