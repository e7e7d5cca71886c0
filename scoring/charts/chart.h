/* chart.h - a banded score as its file describes it: tables of points, and bands of their total.
 * docs/charts.md describes the file. Values are as their concepts hold them, but an age is in whole
 * years. */
#pragma once

#include "scoring/scores/score.h"

enum { MOST_PARAMETERS = 16, MOST_CHART_SETTINGS = 4, MOST_CONDITIONS = 4, OLDEST_AGE = 125 };
enum { MOST_ALTERNATIVES = 3, MOST_TRIGGERS = 8, MOST_AGE_HINTS = 4 };

/* Stands for "no limit" in a range, and leaves room to count past it. */
#define NO_LIMIT (INT64_MAX / 4)

/* Both ends are included. */
struct range {
    int64_t least, most;
};

struct condition {
    enum concept concept;
    struct range range;
};

/* All must hold. As a description of a patient, each is what a value may be. */
struct conditions {
    size_t count;
    struct condition items[2 + MOST_CHART_SETTINGS + MOST_PARAMETERS];
};

struct points_row {
    struct range range;
    int points;       /* of a trigger: the rank of the band that it calls for, or 0 */
    const char *note; /* of a trigger, or NULL */
};

struct points_table {
    struct conditions when;
    struct points_row *rows; /* in order, and with no gap */
    size_t row_count;
};

struct parameter {
    enum concept concept; /* it stands for its family */
    int64_t step;         /* what a value is rounded to */
    int64_t window;       /* how long a reading counts */
    int most_points;
    bool is_condition;           /* of another's tables */
    struct points_table *tables; /* exactly one applies to any patient */
    size_t table_count;
    int omitted_points[OMISSION_COUNT]; /* or NO_POINTS */
    struct parameter *alternatives;     /* the highest points of them all count */
    size_t alternative_count;
    const char *reason; /* words for when an alternative, or a trigger's row with no note, counts */
    enum role { EARNS_POINTS, IS_ALTERNATIVE, IS_TRIGGER } role;
};

/* That of the lowest band, which calls for nothing. */
enum { LOWEST_RANK = 1 };

/* Something that earns no points, but can raise the band. */
struct trigger {
    struct parameter parameter;
    bool is_expected;        /* so its absence is flagged */
    int64_t one_higher_from; /* the total from which it also lifts the band by one, or NO_LIMIT */
};

/* Something that a clinician sets, on which tables depend. */
struct chart_setting {
    enum concept concept;
    int64_t fallback;
};

struct chart_band {
    struct band band;
    struct range totals;
    int any_parameter;     /* if not 0, it fits when one parameter has this many points */
    int64_t due_within;    /* or -1 */
    int64_t overdue_after; /* or -1 */
    const char *response;
};

enum requirement { EITHER_WAY, MUST_BE, MUST_NOT_BE };

struct chart {
    struct score score;
    struct range ages;
    int64_t valid_from_age; /* under ages.least, if the site keeps some on a children's chart */
    /* With a reading of one of these, a patient of unknown age may be young enough. */
    enum concept age_hints[MOST_AGE_HINTS];
    size_t age_hint_count;
    enum requirement pregnant, end_of_life;
    int64_t postnatal; /* for how long after a birth the mother counts as pregnant */
    bool minds_birth;  /* some table depends on the hours since it */
    struct chart_setting settings[MOST_CHART_SETTINGS];
    size_t setting_count;
    struct parameter parameters[MOST_PARAMETERS];
    size_t parameter_count;
    struct trigger triggers[MOST_TRIGGERS];
    size_t trigger_count;
    struct chart_band *bands;
    size_t band_count;
    int64_t oxygen_carried; /* how long "on oxygen" counts */
    bool watches_oxygen;    /* a sharp rise escalates */
};

static inline const struct chart *chart_of(const struct score *score)
{
    return (const struct chart *)score;
}

/* Reads and checks a chart, and runs its examples. It lives in the arena. Returns NULL if anything
 * is wrong, and the error names the file and line. */
struct chart *chart_load(struct arena *arena, const char *path, struct error *err);

/* The same, from YAML that is in the arena, or from NULL if that could not be loaded. */
struct yaml_node;
struct chart *chart_read(struct arena *arena, const struct yaml_node *root, struct error *err);

enum built_in_chart { CHART_NEWS2, CHART_NEWS_2012, CHART_PEWS, BUILT_IN_CHART_COUNT };
const struct chart *built_in_chart(enum built_in_chart which);

/* A copy that a site may give other windows. Call chart_finish() after changing it. */
struct chart *chart_copy(struct arena *arena, const struct chart *chart);

/* NULL if the chart has no such parameter. */
struct parameter *chart_parameter(struct chart *chart, enum concept concept);

/* Whether a parameter, an alternative or a trigger has the concept; or else one of its family. */
bool chart_reads(const struct chart *chart, enum concept concept, bool by_family);

/* Works out what the engine needs to know of it. */
void chart_finish(struct arena *arena, struct chart *chart);

/* Once a site's charts are all there: makes each leave off where another takes over. */
void charts_share_patients(struct arena *arena, struct scoring_config *config);
