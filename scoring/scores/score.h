/* score.h - what a score is. To add one, write a file that defines its `struct score`, and give it
 * an id in result.h and a row in score.c. */
#pragma once

#include "scoring/state/stay.h"

/* What a score predicts, and so what it is validated against. */
enum outcome {
    OUTCOME_ADMISSION,     /* from this visit, death in the department included */
    OUTCOME_DETERIORATION, /* intensive care or death */
    OUTCOME_READMISSION,
};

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
    int64_t argument;   /* for `write` */
    const char *unit;   /* UCUM, or NULL */
    const char *snomed; /* the alternate code, or NULL */
    bool alerts;        /* it carries the result's alert flag */
};

struct score {
    const char *name; /* as in results and in the configuration */
    const char *code; /* OBR-4.1 */
    const char *title;
    const char *note; /* a caution that goes with every result, or NULL */

    enum outcome outcome;
    int64_t horizon; /* from the result's time; 0 if the outcome is the visit's own */

    /* The CONCEPT_BITs without which it is never complete, beside what ADT gives. Each entry is a
     * set of alternatives, and 0 ends the list. */
    const uint64_t *needs;

    /* Works out the visit's one result, into a cleared finding, and sets its time. Returns false
     * if the visit has none, and may then set finding->reason for the withdrawal of an earlier one.
     * The flags of its inputs are added to the finding's afterwards. NEWS2, which has a result for
     * each set of observations, is given the time instead. */
    bool (*evaluate)(const struct stay *stay, struct finding *finding, int64_t *time);

    /* Whether stay->visit->changes, which holds only changes to readings, can affect it. `time` is
     * that of its standing result, or NO_TIME. After any other change it is always evaluated. */
    bool (*affected)(const struct stay *stay, int64_t time);

    /* Optional. Whether all the patient's later visits need to know of this one. Such visits are
     * listed under HISTORY_REMEMBERED plus the score's id. */
    bool (*remembers)(const struct visit *visit);

    const struct line *lines; /* ends with a zeroed row */
};

extern const struct score *const scores[SCORE_COUNT];

/* Returns false if no score has that name. */
bool score_find(struct text name, enum score_id *id);

/* Writers that suit the lines of any score. */
bool line_total(struct buffer *out, const struct line *line, const struct line_source *source);
bool line_band(struct buffer *out, const struct line *line, const struct line_source *source);
/* An incomplete result, as words. */
bool line_partial(struct buffer *out, const struct line *line, const struct line_source *source);
/* In %, when the result is complete. */
bool line_probability(struct buffer *out, const struct line *line,
                      const struct line_source *source);
/* For these two, `argument` is a detail's key. */
bool line_detail(struct buffer *out, const struct line *line, const struct line_source *source);
bool line_detail_percent(struct buffer *out, const struct line *line,
                         const struct line_source *source);
