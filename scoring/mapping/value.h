/* value.h - reads a value as senders write it. Whatever is doubtful is rejected, never guessed. */
#pragma once

#include "scoring/facts.h"
#include "scoring/mapping/vocabulary.h"

struct sent_value {
    struct concept_value values[MOST_VALUES];
    unsigned count; /* 0 if the text was empty */
    unsigned flags; /* those of enum reading_flag that a value's own text can give */
};

enum { UNIT_NAMES = 4 };

struct value_context {
    const struct vocabulary *vocabulary;
    const struct measure *measure;
    struct text unit_names[UNIT_NAMES]; /* OBX-6: code, text, alternate, and code^text */
    const struct unit *assumed_unit;    /* if it has none of them; may be NULL */
    const struct lexicon *site_values;  /* to struct sent_value, in space 0; may be NULL */
};

/* A whole field: a number, text, SN, CE or CWE, with any repetitions. OBX-2 is not needed. */
struct sent_value value_read_field(const struct value_context *context,
                                   const struct hl7_message *message, struct text field);

/* One decoded text, by the built-in forms alone. */
struct sent_value value_read_text(const struct value_context *context, struct text text);

/* What a site's `values` say of a field, by its code, its text or all of it. May be NULL. */
const struct sent_value *value_listed(const struct lexicon *site_values,
                                      const struct hl7_message *message, struct text field);

/* Whether a text mentions one of the concept's answers anywhere, as an order's name may. It is
 * unreadable if it mentions several, and unobtainable if it leaves the answer open. */
struct sent_value value_mentioned(const struct value_context *context, struct text text);

static inline struct sent_value value_of(enum concept concept, int64_t value)
{
    return (struct sent_value){{{concept, NOT_REJECTED, value}}, 1, 0};
}

static inline struct sent_value value_rejected(enum concept concept, enum rejection why)
{
    return (struct sent_value){{{concept, why, 0}}, 1, 0};
}

static inline bool value_is_usable(const struct sent_value *value)
{
    return value->count && value->values[0].rejection == NOT_REJECTED;
}

/* Whether it is a value, or says plainly that there is none. */
static inline bool value_is_understood(const struct sent_value *value)
{
    return value_is_usable(value) ||
           (value->count && value->values[0].rejection == REJECTED_UNOBTAINABLE);
}
