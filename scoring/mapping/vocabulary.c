#include "scoring/mapping/vocabulary.h"

#include "base/embed.h"
#include "base/log.h"
#include "parsers/csv/csv.h"
#include "parsers/decimal.h"
#include "parsers/scan.h"
#include "scoring/facts.h"
#include "scoring/mapping/phrase.h"

#include <stdlib.h>

EMBED_FILE(built_in_measures, "conf/measures.csv")
EMBED_FILE(built_in_units, "conf/units.csv")
EMBED_FILE(built_in_words, "conf/words.csv")
EMBED_FILE(built_in_codes, "conf/codes.csv")

enum { LONGEST_UNIT = 40 };

static const char *const form_names[FORM_COUNT + 1] = {
    "quantity", "percentage", "pressure", "pressures", "category", "yes_no",
    "answer",   "oxygen",     "device",   "air",       "time",
};

static const char *const word_kind_names[] = {
    "", "unknown", "failed", "excused", "filler", "litres", "percent", "unreadable", NULL};

enum coding coding_named(struct text system)
{
    static const struct {
        struct text name;
        enum coding coding;
    } spellings[] = {
#define SPELLING(name, coding) {{name, sizeof(name) - 1}, coding}
        SPELLING("LN", CODING_LOINC),
        SPELLING("SCT", CODING_SNOMED),
        SPELLING("MDC", CODING_MDC),
        SPELLING("", CODING_NONE),
        SPELLING("L", CODING_LOCAL),
        SPELLING("LOINC", CODING_LOINC),
        SPELLING("http://loinc.org", CODING_LOINC),
        SPELLING("2.16.840.1.113883.6.1", CODING_LOINC),
        SPELLING("SNM", CODING_SNOMED),
        SPELLING("SNOMED", CODING_SNOMED),
        SPELLING("SNOMEDCT", CODING_SNOMED),
        SPELLING("SNOMED CT", CODING_SNOMED),
        SPELLING("SNOMED-CT", CODING_SNOMED),
        SPELLING("SNOMED_CT", CODING_SNOMED),
        SPELLING("http://snomed.info/sct", CODING_SNOMED),
        SPELLING("2.16.840.1.113883.6.96", CODING_SNOMED),
        SPELLING("urn:iso:std:iso:11073:10101", CODING_MDC),
        SPELLING("2.16.840.1.113883.6.24", CODING_MDC),
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (system.length == spellings[i].name.length &&
            text_equal_any_case(system, spellings[i].name))
            return spellings[i].coding;
    }
    return CODING_OTHER;
}

/* A unit less what does not change its meaning: spaces, brackets, UCUM's {annotations}, the "x" of
 * "x10^9/L" and the way that micro is written. Empty if it is too long to be one. */
static struct text unit_key(struct text spelling, char *key)
{
    size_t length = 0;

    if (spelling.length > LONGEST_UNIT)
        return NO_TEXT;
    if (!scan_char(&spelling, 'x') && !scan_char(&spelling, 'X'))
        scan_char(&spelling, '*');
    while (spelling.length) {
        char c = spelling.at[0];

        if (c == '{') {
            text_split(&spelling, '}');
        } else if (text_starts_with(spelling, TEXT("µ")) || text_starts_with(spelling, TEXT("μ"))) {
            key[length++] = 'u';
            spelling = text_skip(spelling, 2);
        } else {
            if (c != ' ' && c != '[' && c != ']' && c != '(' && c != ')')
                key[length++] = c;
            spelling = text_skip(spelling, 1);
        }
    }
    return (struct text){key, length};
}

const struct unit *vocabulary_unit(const struct vocabulary *vocabulary,
                                   const struct measure *measure, struct text spelling)
{
    char key[LONGEST_UNIT];

    if (measure->usual_unit_count && text_is(spelling, measure->usual_units[0]->name))
        return measure->usual_units[0];
    return lexicon_get(&vocabulary->units, measure->number, unit_key(spelling, key));
}

const struct measure *vocabulary_measure(const struct vocabulary *vocabulary, struct text name)
{
    for (size_t i = 0; i < vocabulary->measure_count; i++) {
        if (text_is_any_case(name, vocabulary->measures[i].name))
            return &vocabulary->measures[i];
    }
    return NULL;
}

const struct built_in_code *vocabulary_code(const struct vocabulary *vocabulary, struct text code,
                                            struct text system)
{
    const struct built_in_code *found = lexicon_get(&vocabulary->codes, 0, code);

    return found && (!system.length || coding_named(system) == found->coding) ? found : NULL;
}

/* The index of the cell's text among names that end with NULL, or -1. */
static int name_index(const char *const *names, struct text name)
{
    for (int i = 0; names && names[i]; i++) {
        if (text_is(name, names[i]))
            return i;
    }
    return -1;
}

static int64_t decimal_cell(struct csv *csv, int column)
{
    struct decimal number = {0};

    if (csv_text(csv, column).length && !decimal_parse(csv_text(csv, column), &number))
        csv_fail(csv, column, "is not a number");
    return number.millionths;
}

static struct measure *named_measure(struct vocabulary *vocabulary, struct csv *csv,
                                     struct text name)
{
    const struct measure *measure = vocabulary_measure(vocabulary, name);

    if (!measure)
        csv_fail(csv, CSV_WHOLE_ROW, "names an unknown measure");
    return &vocabulary->measures[measure ? measure->number : 0];
}

static struct measure *append_measure(struct vocabulary *vocabulary, struct text name,
                                      enum concept concept)
{
    if (vocabulary->measure_count == vocabulary->measure_capacity)
        vocabulary->measures =
            arena_grow(&vocabulary->arena, vocabulary->measures, vocabulary->measure_count,
                       &vocabulary->measure_capacity, sizeof *vocabulary->measures);

    struct measure *measure = &vocabulary->measures[vocabulary->measure_count];
    *measure = (struct measure){
        .name = arena_copy(&vocabulary->arena, name).at,
        .number = (unsigned)vocabulary->measure_count++,
        .concept = concept,
        .least = concepts[concept].least,
        .most = concepts[concept].most,
    };
    return measure;
}

static void put_word(struct vocabulary *vocabulary, unsigned space, struct text text,
                     struct word word)
{
    struct word *kept = arena_alloc(&vocabulary->arena, sizeof *kept);
    struct phrase phrase;

    *kept = word;
    if (phrase_split(&phrase, text))
        lexicon_put(&vocabulary->words, &vocabulary->arena, space,
                    phrase_words(&phrase, 0, phrase.count), kept);
}

/* Its row is all that a concept needs, to be read in its own unit or by its own answers. */
static void add_concept(struct vocabulary *vocabulary, enum concept concept)
{
    static const enum form forms[] = {[VALUE_QUANTITY] = FORM_QUANTITY,
                                      [VALUE_WHOLE] = FORM_CATEGORY,
                                      [VALUE_ANSWER] = FORM_ANSWER,
                                      [VALUE_TIME] = FORM_TIME};
    const struct concept_row *row = &concepts[concept];

    append_measure(vocabulary, text_of(row->name), concept)->form =
        row->is_yes_no ? FORM_YES_NO : forms[row->type];
    for (int i = 0; row->answers && row->answers[i]; i++)
        put_word(vocabulary, concept, text_of(row->answers[i]), (struct word){WORD_VALUE, i});
}

static void add_own_unit(struct vocabulary *vocabulary, struct measure *measure)
{
    const struct concept_row *row = &concepts[measure->concept];
    char key[LONGEST_UNIT];

    if (row->type != VALUE_QUANTITY || measure->usual_unit_count)
        return;

    struct unit *unit = arena_alloc(&vocabulary->arena, sizeof *unit);
    *unit = (struct unit){row->unit ? row->unit : "1", 0, 1, 1};
    measure->usual_units[measure->usual_unit_count++] = unit;
    lexicon_put(&vocabulary->units, &vocabulary->arena, measure->number,
                unit_key(text_of(unit->name), key), unit);
}

/* A row adds a measure, or gives a concept's own a special form. */
static void add_measure(struct vocabulary *vocabulary, struct csv *csv)
{
    enum { NAME, CONCEPT, FORM };
    struct text name = csv_text(csv, NAME);
    enum concept concept = named_measure(vocabulary, csv, csv_text(csv, CONCEPT))->concept;
    int form = name_index(form_names, csv_text(csv, FORM));
    struct measure *measure = vocabulary_measure(vocabulary, name)
                                  ? named_measure(vocabulary, csv, name)
                                  : append_measure(vocabulary, name, concept);

    if (form < 0 || measure->concept != concept)
        csv_fail(csv, CSV_WHOLE_ROW, "has an unknown form, or another concept's name");
    else
        measure->form = (enum form)form;
}

static void add_unit(struct vocabulary *vocabulary, struct csv *csv)
{
    enum { MEASURES, ADD, MULTIPLY, DIVIDE, USUAL, SPELLINGS };
    struct unit *unit = arena_alloc(&vocabulary->arena, sizeof *unit);
    struct text rest = csv_text(csv, SPELLINGS);
    char key[LONGEST_UNIT];

    *unit = (struct unit){arena_copy(&vocabulary->arena, text_split(&rest, '|')).at,
                          decimal_cell(csv, ADD), decimal_cell(csv, MULTIPLY),
                          decimal_cell(csv, DIVIDE)};
    /* In lowest decimal terms, so that converting the largest number cannot overflow. */
    while (unit->divide && unit->multiply % 10 == 0 && unit->divide % 10 == 0) {
        unit->multiply /= 10;
        unit->divide /= 10;
    }
    for (struct text names = csv_text(csv, MEASURES); names.length;) {
        struct measure *measure = named_measure(vocabulary, csv, text_split(&names, '|'));

        if (csv_flag(csv, USUAL) == 1 && measure->usual_unit_count < MOST_USUAL_UNITS)
            measure->usual_units[measure->usual_unit_count++] = unit;
        for (rest = csv_text(csv, SPELLINGS); rest.length;) {
            lexicon_put(&vocabulary->units, &vocabulary->arena, measure->number,
                        unit_key(text_split(&rest, '|'), key), unit);
        }
    }
}

/* What follows a plus sign in a word's meaning. */
static unsigned flags_named(struct csv *csv, int column, struct text name)
{
    if (text_is(name, "device"))
        return READING_NAMES_DEVICE;
    if (text_is(name, "support"))
        return READING_NAMES_DEVICE | READING_SUPPORT;
    if (name.length && !omission_named(name))
        csv_fail(csv, column, "has an unknown word after its +");
    return omission_flags(omission_named(name));
}

/* `phrases` are separated by bars. */
static void put_words(struct vocabulary *vocabulary, struct csv *csv, unsigned space,
                      int means_column, struct text phrases, bool alone)
{
    struct text rest = csv_text(csv, means_column);
    struct text means = text_split(&rest, '+');
    struct decimal number = {0};
    int kind = name_index(word_kind_names, means);
    int answer = space < CONCEPT_COUNT ? name_index(concepts[space].answers, means) : -1;
    struct word word = {kind < 0 ? WORD_VALUE : (enum word_kind)kind, answer, alone,
                        flags_named(csv, means_column, rest)};

    if (kind < 0 && answer < 0) {
        if (!decimal_parse(means, &number))
            csv_fail(csv, means_column, "is not a number");
        word.value = number.millionths / MILLIONTHS;
    }
    while (phrases.length)
        put_word(vocabulary, space, text_split(&phrases, '|'), word);
}

static void add_words(struct vocabulary *vocabulary, struct csv *csv)
{
    enum { CONCEPT, MEANS, ALONE, PHRASES };
    struct text name = csv_text(csv, CONCEPT);
    unsigned space = WORDS_ANY;

    if (text_is(name, "yes_no"))
        space = WORDS_YES_NO;
    else if (!text_is(name, "any"))
    space = named_measure(vocabulary, csv, name)->concept;
    put_words(vocabulary, csv, space, MEANS, csv_text(csv, PHRASES), csv_flag(csv, ALONE) == 1);
}

static void add_code(struct vocabulary *vocabulary, struct csv *csv)
{
    enum { MEASURE, SYSTEM, CODE, ROLE, MEANS, DESCRIPTION };
    const struct measure *measure = named_measure(vocabulary, csv, csv_text(csv, MEASURE));

    if (text_is(csv_text(csv, ROLE), "answer")) {
        put_words(vocabulary, csv, measure->concept, MEANS, csv_text(csv, CODE), true);
        return;
    }

    struct built_in_code *code = arena_alloc(&vocabulary->arena, sizeof *code);
    *code = (struct built_in_code){measure, coding_named(csv_text(csv, SYSTEM))};
    code->is_laboratory = text_is(csv_text(csv, ROLE), "laboratory");
    code->is_finding = text_is(csv_text(csv, ROLE), "finding");
    if (text_is(csv_text(csv, ROLE), "do_not_map"))
        code->look_alike = arena_copy(&vocabulary->arena, csv_text(csv, DESCRIPTION)).at;
    else if (code->is_laboratory || code->is_finding || text_is(csv_text(csv, ROLE), "observation"))
        vocabulary->coded_concepts[measure->concept] = true;
    else
        csv_fail(csv, ROLE, "is not a role");
    lexicon_put(&vocabulary->codes, &vocabulary->arena, 0, csv_text(csv, CODE), code);
}

#define COLUMNS(...) ((const struct csv_column[]){__VA_ARGS__, {0}})

/* A fault in a built-in table is a fault in the program. */
static void load_table(struct vocabulary *vocabulary, const char *name, struct text contents,
                       const struct csv_column *columns,
                       void (*add_row)(struct vocabulary *, struct csv *))
{
    struct error err;
    struct csv *csv = csv_open_text(name, contents, columns, &err);

    while (csv && csv_next(csv))
        add_row(vocabulary, csv);
    if (!csv || !csv_close(csv, &err)) {
        log_error("%s", err.text);
        abort();
    }
}

void vocabulary_load(struct vocabulary *vocabulary)
{
    *vocabulary = (struct vocabulary){0};
    for (size_t i = 0; i < CONCEPT_COUNT; i++) {
        if (concept_is_observed((enum concept)i))
            add_concept(vocabulary, (enum concept)i);
    }
    load_table(vocabulary, "measures.csv", built_in_measures(),
               COLUMNS({"measure"}, {"concept"}, {"form"}), add_measure);
    load_table(vocabulary, "units.csv", built_in_units(),
               COLUMNS({"measures"}, {"add"}, {"multiply"}, {"divide"}, {"usual"}, {"spellings"}),
               add_unit);
    for (size_t i = 0; i < vocabulary->measure_count; i++)
        add_own_unit(vocabulary, &vocabulary->measures[i]);
    load_table(vocabulary, "words.csv", built_in_words(),
               COLUMNS({"concept"}, {"means"}, {"alone"}, {"phrases"}), add_words);
    load_table(vocabulary, "codes.csv", built_in_codes(),
               COLUMNS({"measure"}, {"system"}, {"code"}, {"role"}, {"means"}, {"description"}),
               add_code);
    vocabulary->oxygen_flow = vocabulary_measure(vocabulary, TEXT("oxygen_flow"));
    vocabulary->fio2 = vocabulary_measure(vocabulary, TEXT("fio2"));
    vocabulary->diastolic = vocabulary_measure(vocabulary, TEXT("diastolic_bp"));
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    arena_free(&vocabulary->arena);
}
