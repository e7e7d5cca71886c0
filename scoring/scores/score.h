/* score.h - what a score is. A banded chart is a file: see charts/chart.h. To add any other, write
 * a file that defines its `struct score`, and give it an id in result.h and a row in score.c. */
#pragma once

#include "scoring/state/visits/stay.h"

/* What a score predicts, and so what it is validated against. */
enum outcome {
    OUTCOME_ADMISSION,     /* from this visit, death in the department included */
    OUTCOME_DETERIORATION, /* intensive care or death */
    OUTCOME_READMISSION,
};

/* How often it has a result. */
enum cadence {
    EACH_VISIT,
    EACH_SET,     /* of observations with a reading that triggers it */
    EACH_READING, /* that triggers it, at that reading's own time */
};

/* A concept whose readings a score uses. From these the engine knows which results a new or
 * corrected reading can alter, and which readings retention must keep. */
struct source {
    enum concept concept;
    /* A reading can count for results up to `back` after it, and `ahead` before it. */
    int64_t back, ahead;
    bool triggers; /* it can bring a result about */
    bool needed;   /* without it, or another of its family, no result is complete */
    /* It stops counting at the next reading of its concept, and only the first looks ahead. */
    bool is_replaced;
    bool charted_only;  /* other readings change results by it only when they are removed */
    bool across_visits; /* it counts in the patient's later visits too */
    /* It can give a result to a set that had none. With EACH_READING, any source can. */
    bool qualifies;
};

/* For `back` and `ahead`. */
#define ANY_TIME (2 * END_OF_TIME)

/* What an OBX line is written from. */
struct line_source {
    const struct scoring_config *config;
    const struct finding *finding;
    int64_t time;
};

/* One OBX line of a score's ORU. */
struct line {
    const char *code; /* OBX-3.1 */
    const char *text;
    const char *type; /* OBX-2 */
    /* Writes the value as plain text, or returns false if this result has no such line. */
    bool (*write)(struct buffer *out, const struct line *line, const struct line_source *source);
    int64_t argument;    /* for `write` */
    const char *unit;    /* UCUM, or NULL */
    const char *snomed;  /* the alternate code, or NULL */
    bool alerts;         /* it carries the result's alert flag */
    bool is_notice;      /* it is for a result that is not scored, and all others for figures */
    const void *context; /* for `write` */
};

/* When the set of observations after this one is wanted. */
struct interval {
    int64_t from; /* the time of its oldest charted reading */
    int64_t due;  /* after which, and any grace, it is overdue */
};

struct score {
    const char *name; /* as in results and in the configuration */
    const char *code; /* OBR-4.1 */
    const char *title;
    const char *note; /* a caution that goes with every result, or NULL */
    enum score_id id;
    uint32_t checksum; /* of its chart, or 0 */

    enum outcome outcome;
    int64_t horizon; /* from the result's time; 0 if the outcome is the visit's own */

    enum cadence cadence;
    const struct source *sources;
    size_t source_count;
    bool looks_across_visits; /* some source does */
    bool is_for_pregnancy;
    bool is_chart; /* so chart_of() can take it */
    /* The charts that have those who are too young for this one, or pregnant. This one gives notice
     * of each set that escalates there, so their sources bear on its results too. */
    struct other_charts {
        const struct score *const *items;
        size_t count;
    } other_charts;

    /* Works out a result, into a cleared finding. One that repeats is given its time; any other
     * sets it. Returns false if there is none, and may then set finding->reason for the withdrawal
     * of an earlier one. The flags of its inputs are added to the finding's afterwards. After any
     * change to a visit but for its readings, its one result is always worked out again. */
    bool (*evaluate)(const struct score *score, const struct stay *stay, struct finding *finding,
                     int64_t *time);

    /* In place of that, for one that scores the sets that NEWS2 does, and passes on its notices.
     * It is given NEWS2's status, band, total and flags, and turns that finding into its own. */
    void (*follow_news2)(const struct score *score, const struct stay *stay, int64_t time,
                         struct finding *finding);

    /* For one that repeats: whether its results can differ for the person as they were before. */
    bool (*minds_person)(const struct score *score, const struct stay *stay,
                         const struct patient *before);

    /* Optional, for one that repeats and that few patients have: a quick test, which is false only
     * if no time in the stay can have a result. */
    bool (*may_apply)(const struct score *score, const struct stay *stay);

    /* Optional, for one whose results outlast their visit, as a laboratory's do: whether the
     * patient has a later one, in any visit, that is timed up to `now`. */
    bool (*is_superseded)(const struct stay *stay, int64_t time, int64_t now);

    /* Optional. The KIND_BITs under which later visits need this one to be listed. */
    uint64_t (*remembers)(const struct visit *visit);

    /* These three are optional, and serve alerts and the ward list. The first gives its bands from
     * index 0 up, and then NULL. The second is false if that result's band sets no interval. The
     * third says why a set at that time would not be scored, or REASON_NONE. */
    const struct band *(*band_at)(const struct score *score, size_t index);
    bool (*interval)(const struct score *score, const struct finding *finding, int64_t time,
                     struct interval *interval);
    enum reason (*exclusion)(const struct score *score, const struct stay *stay, int64_t time);

    const struct line *lines; /* ends with a zeroed row */
};

#define SOURCES(list) .sources = (list), .source_count = COUNT_OF(list)

const struct score *built_in_score(enum score_id id);

/* In any letter case. It is SCORE_OF_SITE for a name that is not built in. */
enum score_id score_id_of(struct text name);

/* Stands for a score's name in patient records. */
uint32_t score_number(const char *name);

/* NULL if the configuration has none with that number. */
const struct score *score_numbered(const struct scoring_config *config, uint32_t number);

/* Adds a site's score, unless it could be taken for another. */
MUST_CHECK bool scores_add(struct scoring_config *config, const struct score *score,
                           struct error *err);

/* Whether a pager can take it. */
static inline bool score_can_alert(const struct score *score)
{
    return score->band_at || score->cadence != EACH_VISIT;
}

/* 0 if it has no band of that name. */
int score_band_rank(const struct score *score, const char *band_name);

/* Whether readings of the concept can bring a result about. */
bool score_is_triggered_by(const struct score *score, enum concept concept);

/* The first complete result of a score that repeats, from one time to another. */
bool stay_first_complete(const struct stay *stay, const char *score_name, int64_t from, int64_t to,
                         struct finding *finding, int64_t *time);

/* Writers that suit the lines of any score. */
bool line_total(struct buffer *out, const struct line *line, const struct line_source *source);
bool line_band(struct buffer *out, const struct line *line, const struct line_source *source);
/* An incomplete result, as words. */
bool line_partial(struct buffer *out, const struct line *line, const struct line_source *source);
/* Why there is no score. */
bool line_not_scored(struct buffer *out, const struct line *line, const struct line_source *source);
/* In %, when the result is complete. */
bool line_probability(struct buffer *out, const struct line *line,
                      const struct line_source *source);
/* For these two, `argument` is a detail's key. */
bool line_detail(struct buffer *out, const struct line *line, const struct line_source *source);
bool line_detail_percent(struct buffer *out, const struct line *line,
                         const struct line_source *source);

/* The vital signs of the National Early Warning Score, as sources that count up to a time after a
 * visit's one result. */
/* clang-format off */
#define VITAL_SIGN_SOURCES(window)                                                                 \
    {CONCEPT_RESP_RATE, ANY_TIME, window}, {CONCEPT_SPO2, ANY_TIME, window},                       \
    {CONCEPT_ON_OXYGEN, ANY_TIME, window}, {CONCEPT_OXYGEN_FLOW, ANY_TIME, window},                \
    {CONCEPT_FIO2, ANY_TIME, window}, {CONCEPT_SYSTOLIC_BP, ANY_TIME, window},                     \
    {CONCEPT_PULSE, ANY_TIME, window}, {CONCEPT_CONSCIOUSNESS, ANY_TIME, window},                  \
    {CONCEPT_GCS, ANY_TIME, window}, {CONCEPT_TEMPERATURE, ANY_TIME, window}
/* clang-format on */
