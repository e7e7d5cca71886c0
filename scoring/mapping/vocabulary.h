/* vocabulary.h - the built-in measures, units, words and codes, from the tables in conf/. */
#pragma once

#include "base/error.h"
#include "scoring/concept.h"
#include "scoring/mapping/lexicon.h"

/* How a measure's values are written. */
enum form {
    FORM_QUANTITY,
    FORM_PERCENTAGE, /* or a fraction */
    FORM_PRESSURE,   /* "140" or "140/90" */
    FORM_PRESSURES,  /* both, and only as "140/90": one number might be either, or the mean */
    FORM_CATEGORY,   /* a whole number, or a word for one */
    FORM_YES_NO,
    FORM_ANSWER,
    FORM_OXYGEN, /* "on oxygen?" */
    FORM_DEVICE, /* the same, but "N" may be the NEWS2 chart's nasal cannula */
    FORM_AIR,    /* "on air?" */
    FORM_TIME,
    FORM_COUNT
};

/* In the concept's own unit, x is (x + add) * multiply / divide. `add` is in millionths. */
struct unit {
    const char *name;
    int64_t add, multiply, divide;
};

enum { MOST_USUAL_UNITS = 2 };

/* What a code can be mapped to: a concept, and one way of sending it. Each concept that a message
 * can carry is a measure, and conf/measures.csv adds more: mg/dL of urea and of its nitrogen
 * differ. */
struct measure {
    const char *name;
    unsigned number;
    enum concept concept;
    enum form form;
    int64_t least, most; /* what is plausible at some age, as the concept's values are held */
    /* What a value sent with no unit might be in. The first is the concept's own. */
    const struct unit *usual_units[MOST_USUAL_UNITS];
    size_t usual_unit_count;
};

enum word_kind {
    WORD_VALUE,
    WORD_UNKNOWN,
    WORD_FAILED,  /* unknown, although staff tried */
    WORD_EXCUSED, /* unknown, for a reason that says nothing of the patient's state */
    WORD_FILLER,
    WORD_LITRES,
    WORD_PERCENT,
    WORD_UNREADABLE, /* it is no value, but some charts know it as an omission */
};

struct word {
    enum word_kind kind;
    int64_t value;
    bool alone;     /* it counts only as the whole text: "no" in "no air" must not */
    unsigned flags; /* enum reading_flag */
};

/* Spaces for words, beside one for each concept. */
enum { WORDS_ANY = CONCEPT_COUNT, WORDS_YES_NO };

enum coding { CODING_NONE, CODING_LOINC, CODING_SNOMED, CODING_MDC, CODING_LOCAL, CODING_OTHER };

struct built_in_code {
    const struct measure *measure;
    enum coding coding;
    const char *look_alike; /* why it must not feed the measure, or NULL if it does */
    bool is_laboratory;     /* with no other vital sign beside it */
    bool is_finding;        /* with no value, it is its own answer */
};

struct vocabulary {
    struct arena arena;
    struct measure *measures;
    size_t measure_count, measure_capacity;
    const struct measure *oxygen_flow, *fio2, *diastolic;
    struct lexicon units, words, codes;
    bool coded_concepts[CONCEPT_COUNT];
};

void vocabulary_load(struct vocabulary *vocabulary);
void vocabulary_free(struct vocabulary *vocabulary);

/* Each of these ignores letter case, and returns NULL for what it does not know. */
const struct measure *vocabulary_measure(const struct vocabulary *vocabulary, struct text name);
const struct unit *vocabulary_unit(const struct vocabulary *vocabulary,
                                   const struct measure *measure, struct text spelling);
/* A code is found with its own coding system or with none, and never under another. */
const struct built_in_code *vocabulary_code(const struct vocabulary *vocabulary, struct text code,
                                            struct text system);

/* Knows the ways in which senders spell LN, SCT and MDC. */
enum coding coding_named(struct text system);

static inline bool concept_is_oxygen(enum concept concept)
{
    return concept == CONCEPT_ON_OXYGEN || concept == CONCEPT_OXYGEN_FLOW ||
           concept == CONCEPT_FIO2;
}

static inline bool measure_is_oxygen(const struct measure *measure)
{
    return concept_is_oxygen(measure->concept);
}
