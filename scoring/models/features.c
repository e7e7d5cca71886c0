#include "scoring/models/features.h"

#include "base/embed.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "scoring/models/tables.h"

#include <ctype.h>
#include <pthread.h>

EMBED_FILE(readmission_codes_file, "conf/readmission_codes.csv")

#define NEEDS(concept) .needs = (concept), .required = true
#define LOCAL(concept) NEEDS(concept), .local = true

const struct feature_row feature_rows[FEATURE_COUNT] = {
    [FEATURE_AGE] = {"age", "age", NEEDS(CONCEPT_AGE)},
    [FEATURE_LENGTH_OF_STAY] = {"length_of_stay", "days in hospital",
                                NEEDS(CONCEPT_LENGTH_OF_STAY)},
    [FEATURE_INPATIENT_STAYS] = {"inpatient_stays", "admissions in the past year"},
    [FEATURE_EMERGENCY_VISITS] = {"emergency_visits", "emergency visits in the past year"},
    [FEATURE_OUTPATIENT_VISITS] = {"outpatient_visits", "outpatient visits in the past year"},
    [FEATURE_TOTAL_VISITS] = {"total_visits", "hospital visits in the past year"},
    [FEATURE_PROCEDURES] = {"procedures", "procedures in this stay"},
    [FEATURE_CODED_DIAGNOSES] = {"coded_diagnoses", "diagnoses coded for this stay"},
    [FEATURE_CHARLSON] = {"charlson", "Charlson comorbidity index"},
    [FEATURE_LAE] = {"lae", "LAE index of days, urgency and emergency visits",
                     NEEDS(CONCEPT_LENGTH_OF_STAY)},
    [FEATURE_LACE] = {"lace", "LACE index", NEEDS(CONCEPT_LENGTH_OF_STAY)},
    [FEATURE_GLUCOSE_LEVEL] = {"glucose_level", "glucose level, from 0 to 3"},
    [FEATURE_HBA1C_LEVEL] = {"hba1c_level", "HbA1c level, from 0 to 10"},
    [FEATURE_AGAINST_ADVICE] = {"against_advice", "left against medical advice", .yes_or_no = true},
    [FEATURE_DISCHARGE_NUMBER] = {"discharge_number", "discharge code"},
    [FEATURE_TOTAL_PROCEDURES] = {"total_procedures", "tests and procedures in this stay",
                                  LOCAL(CONCEPT_NUM_LAB_TESTS)},
    [FEATURE_NUM_MEDICATIONS] = {"num_medications", "number of medicines",
                                 LOCAL(CONCEPT_NUM_MEDICATIONS)},
    [FEATURE_NUM_DIAGNOSES] = {"num_diagnoses", "number of diagnoses",
                               LOCAL(CONCEPT_NUM_DIAGNOSES)},
    [FEATURE_DOSE_CHANGE] = {"dose_change", "diabetes doses raised, less those lowered",
                             LOCAL(CONCEPT_DOSE_CHANGE_SUM)},
    [FEATURE_MEDICATION_CHANGED] = {"medication_changed", "diabetes medicine changed",
                                    LOCAL(CONCEPT_MEDICATION_CHANGED), .yes_or_no = true},
    [FEATURE_DIABETES_MEDICATION] = {"diabetes_medication", "on diabetes medicine",
                                     LOCAL(CONCEPT_DIABETES_MEDICATION), .yes_or_no = true},

    [FEATURE_SEX] = {"sex", "sex"},
    [FEATURE_AGE_GROUP] = {"age_group", "age group", NEEDS(CONCEPT_AGE)},
    [FEATURE_ADMISSION_TYPE] = {"admission_type", "type of admission"},
    [FEATURE_ADMISSION_SOURCE] = {"admission_source", "source of admission"},
    [FEATURE_SERVICE] = {"service", "hospital service"},
    [FEATURE_DISCHARGE] = {"discharge", "discharge destination"},
    [FEATURE_DIAGNOSIS_GROUP] = {"diagnosis_group", "group of diagnoses"},
    [FEATURE_GLUCOSE] = {"glucose", "highest glucose"},
    [FEATURE_HBA1C] = {"hba1c", "HbA1c"},
    [FEATURE_INSULIN] = {"insulin", "insulin", LOCAL(CONCEPT_INSULIN)},

    [FEATURE_PRINCIPAL_CONDITION] = {"principal_condition", "principal diagnosis"},
    [FEATURE_CONDITIONS] = {"conditions", "first three diagnoses"},
};

bool feature_find(struct text name, enum feature *feature)
{
    for (enum feature candidate = 0; candidate < FEATURE_COUNT; candidate++) {
        if (text_is(name, feature_rows[candidate].name)) {
            *feature = candidate;
            return true;
        }
    }
    return false;
}

uint64_t features_lacking(const struct features *features, uint64_t used)
{
    uint64_t lacking = 0;

    for (uint64_t unknown = used & ~features->known; unknown; unknown &= unknown - 1) {
        if (feature_rows[__builtin_ctzll(unknown)].required)
            lacking |= FEATURE_BIT(__builtin_ctzll(unknown));
    }
    return lacking;
}

struct spelling {
    struct code sent, usual;
    const char *label;
};

static pthread_once_t loaded = PTHREAD_ONCE_INIT;

static struct spellings {
    struct spelling *items;
    size_t count, capacity;
} spellings[FEATURE_COUNT];

/* A long code is cut between characters, so that it can be written to a model file. */
static struct code tidy(struct text sent)
{
    struct code code = {0};

    for (size_t at = 0; at < sent.length;) {
        unsigned char c = (unsigned char)sent.at[at];
        size_t length = c < 0x80 ? 1 : utf8_character_length(text_skip(sent, at));

        if (length == 0 || at + length >= sizeof code.text)
            break;
        if (length == 1)
            code.text[at] = (char)(isalnum(c) ? toupper(c) : '_');
        else
            memcpy(code.text + at, sent.at + at, length);
        at += length;
    }
    return code.text[0] ? code : (struct code){NOT_STATED};
}

enum { INPUT, CODE, LABEL, ALSO };

static void read_spellings(struct csv *csv)
{
    struct code usual = tidy(csv_text(csv, CODE));
    struct spelling spelling = {usual, usual, table_string(csv, LABEL)};
    enum feature feature;

    if (!feature_find(csv_text(csv, INPUT), &feature)) {
        csv_fail(csv, INPUT, "is not an input");
        return;
    }
    LIST_APPEND(&spellings[feature], spelling);
    for (struct text others = csv_text(csv, ALSO); others.length;) {
        spelling.sent = tidy(text_split(&others, ' '));
        LIST_APPEND(&spellings[feature], spelling);
    }
}

static void load(void)
{
    static const struct csv_column columns[] = {
        {"input"}, {"code"}, {"label"}, {"also", .may_be_empty = true}, {0}};

    table_read("conf/readmission_codes.csv", readmission_codes_file(), columns, read_spellings);
}

static const struct spelling *find_spelling(enum feature feature, const struct code *sent)
{
    pthread_once(&loaded, load);
    for (size_t i = 0; i < spellings[feature].count; i++) {
        if (memcmp(&spellings[feature].items[i].sent, sent, sizeof *sent) == 0)
            return &spellings[feature].items[i];
    }
    return NULL;
}

struct code code_of(enum feature feature, struct text sent)
{
    struct code code = tidy(text_trim(sent));
    const struct spelling *spelling = find_spelling(feature, &code);

    return spelling ? spelling->usual : code;
}

const char *code_label(enum feature feature, const struct code *code)
{
    const struct spelling *spelling = find_spelling(feature, code);

    return spelling ? spelling->label : NULL;
}
