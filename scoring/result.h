/* result.h - one score for one visit at one time. docs/results.md describes it for users.
 * The numbers of every enum here are stored: add to the end, and never renumber. */
#pragma once

#include "base/arena.h"
#include "parsers/pack.h"
#include "scoring/concept.h"

enum score_id {
    SCORE_NEWS2,
    SCORE_GAPS,
    SCORE_COVID_3D_NEWS2,
    SCORE_COVID_3D,
    SCORE_COVID_14D_NEWS2,
    SCORE_COVID_14D,
    SCORE_READMISSION,
    SCORE_COUNT
};

enum status {
    STATUS_COMPLETE,
    STATUS_INCOMPLETE,
    STATUS_NOT_SCORED,
    STATUS_WITHDRAWN,
    STATUS_COUNT
};

enum band {
    BAND_NONE,
    BAND_INCOMPLETE,
    BAND_LOW,
    BAND_LOW_MEDIUM,
    BAND_MEDIUM,
    BAND_HIGH,
    BAND_VERY_UNLIKELY,
    BAND_UNLIKELY,
    BAND_LIKELY,
    BAND_VERY_LIKELY,
    BAND_COUNT
};

enum reason {
    REASON_NONE,
    REASON_UNDER_AGE,
    REASON_PREGNANT,
    REASON_END_OF_LIFE,
    REASON_DIED,
    REASON_HOSPICE,
    REASON_NO_INPUTS,
    REASON_NOT_IN_COHORT,
    REASON_TIME_CHANGED,
    REASON_VISIT_CANCELLED,
    REASON_DISCHARGE_CANCELLED,
    REASON_DELETED,
    REASON_WRONG_PATIENT,
    REASON_MERGED,
    REASON_COUNT
};

enum flag {
    FLAG_UNVERIFIED,
    FLAG_AGE_UNKNOWN,
    FLAG_CARRIED,
    FLAG_HISTORICAL,
    FLAG_FUTURE_TIME,
    FLAG_FROM_GCS,
    FLAG_TRIAGE_SCALE,
    FLAG_REVIEW_DISCHARGE,
    FLAG_MESSAGE_QUARANTINED,
    FLAG_CLAMPED,
    FLAG_DERIVED,
    FLAG_NOSOCOMIAL,
    FLAG_SYMPTOMS_UNKNOWN,
    FLAG_STAY_OUT_OF_RANGE,
    FLAG_SHORT_HISTORY,
    FLAG_URGENCY_UNKNOWN,
    FLAG_DESTINATION_UNKNOWN,
    FLAG_UNCODED,
    FLAG_ASSUMED,
    FLAG_COUNT
};

#define FLAG_BIT(flag) ((uint32_t)1 << (flag))

enum detail_key {
    DETAIL_SPO2_SCALE,
    DETAIL_RETURN_PROBABILITY,
    DETAIL_MODEL,
    DETAIL_LACE,
    DETAIL_LAE,
    DETAIL_DRIVERS, /* one detail for each; they are written as a list */
    DETAIL_ASSUMED,
    DETAIL_COUNT
};

/* The word for programs, and the words for a clinician. */
struct wording {
    const char *name;
    const char *label;
};

extern const char *const status_names[STATUS_COUNT];
extern const char *const band_names[BAND_COUNT];
extern const struct wording reason_wording[REASON_COUNT];
extern const struct wording flag_wording[FLAG_COUNT];

enum { NO_POINTS = -1 };

struct input {
    enum concept concept;
    bool missing;
    enum rejection rejection; /* why it is missing, if a value did come */
    int64_t value;
    int points;          /* the least that it adds, or NO_POINTS */
    uint32_t flags;      /* FLAG_BITs that concern this input, such as clamped or carried */
    int64_t time;        /* NO_TIME unless it is a reading */
    struct text message; /* MSH-10 of the message that carried it */
};

struct detail {
    enum detail_key key;
    double number;
    struct text text; /* used if it is not empty */
};

enum { MOST_INPUTS = 24, MOST_DETAILS = 8, RESULT_ID_LENGTH = 20 };

/* What a score found. A result is replaced when this changes, input messages aside. */
struct finding {
    enum status status;
    enum reason reason;
    enum band band;
    bool has_value, has_probability;
    int value, value_max;
    double probability, probability_max; /* a range, when incomplete */
    uint32_t flags;                      /* FLAG_BITs */
    size_t input_count, detail_count;
    struct detail details[MOST_DETAILS];
    struct input inputs[MOST_INPUTS]; /* last, so that a finished finding can leave off the rest */
};

struct result {
    char id[RESULT_ID_LENGTH + 1];
    char replaces[RESULT_ID_LENGTH + 1]; /* or "" */
    char series[RESULT_ID_LENGTH + 1];   /* the id of the first result in its chain: OBR-3 */
    enum score_id score;
    struct text patient, authority, visit;
    int64_t time;
    struct text cause;
    struct finding finding;
};

/* As users know them. The band's is empty if the result has none. */
struct text result_score_name(const struct result *result);
struct text result_band_name(const struct result *result);

/* Empties a finding, leaving its arrays untouched. */
void finding_clear(struct finding *finding);

/* Returns a blank input for the caller to fill in: not missing, no points and no time. */
struct input *finding_add_input(struct finding *finding, enum concept concept);
void finding_add_number(struct finding *finding, enum detail_key key, double number);
void finding_add_text(struct finding *finding, enum detail_key key, struct text text);

/* Both return NULL if there is none. */
const struct input *finding_input(const struct finding *finding, enum concept concept);
const struct detail *finding_detail(const struct finding *finding, enum detail_key key);

size_t finding_missing_count(const struct finding *finding);

/* Whether it is complete or incomplete, and so has something to show. */
static inline bool finding_has_figures(const struct finding *finding)
{
    return finding->status == STATUS_COMPLETE || finding->status == STATUS_INCOMPLETE;
}

static inline bool finding_is_final(const struct finding *finding)
{
    return finding->status == STATUS_COMPLETE && !(finding->flags & FLAG_BIT(FLAG_UNVERIFIED));
}

/* Whether the known points already call for action. */
bool finding_escalates(const struct finding *finding);

/* Compact forms for storage. Unpacked text points into the bytes. */
void finding_pack(struct buffer *out, const struct finding *finding, int64_t time);
void finding_unpack(struct unpacker *in, struct finding *finding, int64_t time);
void result_pack(struct buffer *out, const struct result *result);
MUST_CHECK bool result_unpack(struct text bytes, struct result *result);
