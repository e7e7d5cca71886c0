/* result.h - one score for one visit at one time. docs/results.md describes it for users.
 * Where numbers are stored, add to the end, and never renumber. */
#pragma once

#include "base/arena.h"
#include "base/pack.h"
#include "scoring/concept.h"

/* The scores that are built in. A stored result names its score instead. */
enum score_id {
    SCORE_NEWS2,
    SCORE_GAPS,
    SCORE_COVID_3D_NEWS2,
    SCORE_COVID_3D,
    SCORE_COVID_14D_NEWS2,
    SCORE_COVID_14D,
    SCORE_READMISSION,
    SCORE_PEWS,
    SCORE_AKI,
    SCORE_DETERIORATION, /* last, since a configuration has it only if it names a model */
    BUILT_IN_SCORES,
    SCORE_OF_SITE = BUILT_IN_SCORES, /* any that a chart file adds */
};

enum status {
    STATUS_COMPLETE = 0,
    STATUS_INCOMPLETE = 1,
    STATUS_NOT_SCORED = 2,
    STATUS_WITHDRAWN = 3,
    STATUS_COUNT
};
_Static_assert(STATUS_WITHDRAWN == 3, "these numbers are stored");

enum { LONGEST_SCORE_NAME = 31, LONGEST_BAND_NAME = 23 };

/* A zeroed band is none. */
struct band {
    char name[LONGEST_BAND_NAME + 1];
    char alert[3]; /* OBX-8 */
    bool escalates;
    int rank; /* higher is worse; from 1, and 0 for an incomplete result */
};

#define INCOMPLETE_BAND ((struct band){"incomplete"})

enum reason {
    REASON_NONE = 0,
    REASON_UNDER_AGE = 1,
    REASON_PREGNANT = 2,
    REASON_END_OF_LIFE = 3,
    REASON_DIED = 4,
    REASON_HOSPICE = 5,
    REASON_NO_INPUTS = 6,
    REASON_NOT_IN_COHORT = 7,
    REASON_TIME_CHANGED = 8,
    REASON_VISIT_CANCELLED = 9,
    REASON_DISCHARGE_CANCELLED = 10,
    REASON_DELETED = 11,
    REASON_WRONG_PATIENT = 12,
    REASON_MERGED = 13,
    REASON_CHART_CHANGED = 14,
    REASON_COUNT
};
_Static_assert(REASON_CHART_CHANGED == 14, "these numbers are stored");

enum flag {
    FLAG_UNVERIFIED = 0,
    FLAG_AGE_UNKNOWN = 1,
    FLAG_CARRIED = 2,
    FLAG_HISTORICAL = 3,
    FLAG_FUTURE_TIME = 4,
    FLAG_FROM_GCS = 5,
    FLAG_TRIAGE_SCALE = 6,
    FLAG_REVIEW_DISCHARGE = 7,
    FLAG_MESSAGE_QUARANTINED = 8,
    FLAG_CLAMPED = 9,
    FLAG_DERIVED = 10,
    FLAG_NOSOCOMIAL = 11,
    FLAG_SYMPTOMS_UNKNOWN = 12,
    FLAG_STAY_OUT_OF_RANGE = 13,
    FLAG_SHORT_HISTORY = 14,
    FLAG_URGENCY_UNKNOWN = 15,
    FLAG_DESTINATION_UNKNOWN = 16,
    FLAG_UNCODED = 17,
    FLAG_ASSUMED = 18,
    FLAG_AFTER_DISCHARGE = 19,
    FLAG_AFTER_DEATH = 20,
    FLAG_UNMATCHED = 21,
    FLAG_UNRECORDABLE = 22,
    FLAG_OXYGEN_RISING = 23,
    FLAG_COMA_SCORE_WORSE = 24,
    FLAG_SOURCE_IGNORED = 25,
    FLAG_PREGNANCY_DOUBTFUL = 26,
    FLAG_OBSTETRIC = 27,
    FLAG_WOULD_ESCALATE = 28,
    FLAG_TRIGGER_UNKNOWN = 29,
    FLAG_CREATININE_HIGH = 30,
    FLAG_CREATININE_LOW = 31,
    FLAG_CREATININE_RISE = 32,
    FLAG_BASELINE_DOUBTFUL = 33,
    FLAG_TRIGGER_UNREADABLE = 34,
    FLAG_NEWS2_ESCALATES = 35,
    FLAG_PREGNANCY_CARRIED = 36,
    FLAG_MATERNITY_ONLY = 37,
    FLAG_COUNT
};
_Static_assert(FLAG_MATERNITY_ONLY == 37, "these numbers are stored");

#define FLAG_BIT(flag) ((uint64_t)1 << (flag))

/* Why a result is `historical`. Several can hold at once. */
enum historical_reason {
    HISTORICAL_LATER_RESULT = 0,
    HISTORICAL_VISIT_ENDED = 1,
    HISTORICAL_DIED_SINCE = 2,
    HISTORICAL_DIED_BEFORE = 3,
    HISTORICAL_LATER_ALERT = 4,
    HISTORICAL_END_OF_LIFE = 5,
    HISTORICAL_REASON_COUNT
};
_Static_assert(HISTORICAL_END_OF_LIFE == 5, "these numbers are stored");

#define HISTORICAL_BIT(reason) (1U << (reason))

enum detail_key {
    DETAIL_SETTING = 0, /* such as the SpO2 scale; `concept` says which */
    DETAIL_RETURN_PROBABILITY = 1,
    DETAIL_MODEL = 2,
    DETAIL_LACE = 3,
    DETAIL_LAE = 4,
    DETAIL_DRIVERS = 5, /* one detail for each; they are written as a list */
    DETAIL_ASSUMED = 6,
    DETAIL_TRIGGERS = 7, /* what raised the band, or prompts something; also a list */
    DETAIL_RATIO = 8,
    DETAIL_NOT_TESTED = 9,
    DETAIL_COUNT
};
_Static_assert(DETAIL_NOT_TESTED == 9, "these numbers are stored");

/* The word for programs, and the words for a clinician. */
struct wording {
    const char *name;
    const char *label;
};

extern const char *const status_names[STATUS_COUNT];
extern const struct wording reason_wording[REASON_COUNT];
extern const struct wording flag_wording[FLAG_COUNT];
extern const struct wording historical_wording[HISTORICAL_REASON_COUNT];

enum { NO_POINTS = -1 };

struct input {
    enum concept concept;
    bool missing;
    bool uncharted;           /* a device's or a laboratory's vital sign */
    enum rejection rejection; /* why it is missing, if a value did come */
    int64_t value;            /* an enum omission, if it is rejected and yet not missing */
    int points;               /* the least that it adds, or NO_POINTS */
    uint64_t flags;           /* FLAG_BITs that concern this input, such as clamped or carried */
    int64_t time;             /* NO_TIME unless it is a reading */
    struct text message;      /* MSH-10 of the message that carried it */
};

/* For an input that is rejected and yet not missing: what was charted in place of a value. */
static inline const char *input_omission(const struct input *input)
{
    return omissions[(uint64_t)input->value < OMISSION_COUNT ? input->value : 0].name;
}

struct detail {
    enum detail_key key;
    enum concept concept;
    double number;
    struct text text; /* used if it is not empty */
};

enum { MOST_INPUTS = 24, MOST_DETAILS = 8, RESULT_ID_LENGTH = 20 };

/* With its namespace, this much of an id fills the 22 characters that HL7 gives OBR-3. */
enum { SERIES_LENGTH = 14 };

/* What a score found. A result is replaced when this changes, input messages aside. */
struct finding {
    enum status status;
    enum reason reason;
    struct band band;
    bool has_value, has_probability;
    int value, value_max;
    double probability, probability_max; /* a range, when incomplete */
    uint64_t flags;                      /* FLAG_BITs */
    size_t input_count, detail_count;
    struct detail details[MOST_DETAILS];
    struct input inputs[MOST_INPUTS];
};

enum alert_kind {
    ALERT_NONE = 0,
    ALERT_NEW = 1,
    ALERT_WORSE = 2,
    ALERT_REPEAT = 3,
    ALERT_OVERDUE = 4,
    ALERT_CLEARED = 5,
    ALERT_KIND_COUNT
};
_Static_assert(ALERT_CLEARED == 5, "these numbers are stored");

/* An alert is a copy of the result that it carries, under an id of its own, and with this. */
struct alert {
    enum alert_kind kind;
    char result_id[RESULT_ID_LENGTH + 1]; /* or "", if the patient has no result */
    struct text line;                     /* for the pager's screen */
    int64_t made;
};

struct result {
    char id[RESULT_ID_LENGTH + 1];
    char replaces[RESULT_ID_LENGTH + 1]; /* or "" */
    char series[RESULT_ID_LENGTH + 1];   /* OBR-3: the start of the first id in its chain */
    char score_name[LONGEST_SCORE_NAME + 1];
    enum score_id score;
    uint32_t chart; /* the checksum of the chart that it was scored on, or 0 */
    struct text patient, authority, visit;
    int64_t time;
    struct text cause;
    unsigned historical; /* HISTORICAL_BITs; versions before 2.1.0 did not record them */
    struct alert alert;  /* zeroed, unless this is an alert */
    struct finding finding;
};

/* The OBX lines that earlier results of a chain had, and its latest lacks. */
struct withdrawn_lines {
    struct withdrawn_line {
        struct text code, value;
    } * items;
    size_t count, capacity;
};

/* As users know them. The band's is empty if the result has none. */
struct text result_score_name(const struct result *result);
struct text result_band_name(const struct result *result);

/* Writes the checksum of its chart in hexadecimal, and returns it. */
enum { CHECKSUM_LENGTH = 8 };
const char *result_checksum(const struct result *result, char digits[CHECKSUM_LENGTH + 1]);

/* Empties a finding, leaving its arrays untouched. */
void finding_clear(struct finding *finding);

/* Returns a blank input for the caller to fill in: not missing, no points and no time. */
struct input *finding_add_input(struct finding *finding, enum concept concept);
void finding_add_number(struct finding *finding, enum detail_key key, double number);
void finding_add_setting(struct finding *finding, enum concept concept, int64_t value);
void finding_add_text(struct finding *finding, enum detail_key key, struct text text);

/* Both return NULL if there is none. */
const struct input *finding_input(const struct finding *finding, enum concept concept);
const struct detail *finding_detail(const struct finding *finding, enum detail_key key);

/* The detail for a setting, or NULL. */
const struct detail *finding_setting(const struct finding *finding, enum concept concept);

/* Adds the flags of its inputs to its own. */
void finding_gather_flags(struct finding *finding);

size_t finding_missing_count(const struct finding *finding);

/* When a complete result's oldest charted vital sign was taken, or else the result's own time. The
 * next set is due from then, so a lone temperature defers nothing. */
int64_t finding_oldest_charted(const struct finding *finding, int64_t time);

/* Whether it is complete or incomplete, and so has something to show. */
static inline bool finding_has_figures(const struct finding *finding)
{
    return finding->status == STATUS_COMPLETE || finding->status == STATUS_INCOMPLETE;
}

/* Whether it has one probability to show, and not a range or none. */
static inline bool finding_has_risk(const struct finding *finding)
{
    return finding->has_probability &&
           (finding->status == STATUS_COMPLETE ||
            (!finding->has_value && finding->probability == finding->probability_max));
}

static inline bool finding_is_final(const struct finding *finding)
{
    return finding->status == STATUS_COMPLETE && !(finding->flags & FLAG_BIT(FLAG_UNVERIFIED));
}

/* Whether what is known already calls for action, whether or not it is history. */
bool finding_escalates(const struct finding *finding);

/* OBX-8, which is empty if the result raises no alert. */
const char *finding_alert(const struct finding *finding);

/* Compact forms for storage. Unpacked text points into the bytes. */
void finding_pack(struct buffer *out, const struct finding *finding, int64_t time);
void finding_unpack(struct unpacker *in, struct finding *finding, int64_t time);
void result_pack(struct buffer *out, const struct result *result);
MUST_CHECK bool result_unpack(struct text bytes, struct result *result);
