#include "analysis/phenotype/evidence.h"

#include "analysis/phenotype/feature_scan.h"
#include "analysis/report/figure.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_WORDS = 200 };

static const enum evidence_part part_of_table[OMOP_RECORD_TABLES] = {
    [OMOP_CONDITION] = PART_DIAGNOSES, [OMOP_PROCEDURE] = PART_PROCEDURES,
    [OMOP_DRUG] = PART_DRUGS,          [OMOP_MEASUREMENT] = PART_TESTS,
    [OMOP_OBSERVATION] = PART_TESTS,   [OMOP_DEVICE] = PART_PROCEDURES,
    [OMOP_VISIT] = PART_VISIT,
};

/* Texts are numbers in gathering.words. */
struct entry {
    uint32_t note;
    int32_t day;
    enum evidence_part part;
    uint32_t code, detail; /* the detail is a unit, a result in words, or a length of stay */
    uint64_t concept;      /* or 0, if it is not to be named */
    bool has_source;
    double least, most; /* NAN without a number */
    bool high, low;
};

struct gathering {
    struct extract *extract;
    uint32_t *note_of; /* for each person */
    struct {
        struct entry *items;
        size_t count, capacity;
    } entries;
    struct text_lookup words;
    struct hiding hiding;
    struct concept_names names;
    struct buffer scratch;
};

static uint32_t keep_words(struct gathering *gathering, struct text words)
{
    struct buffer printable = {0};

    buffer_add_printable(&printable, text_head(words, LONGEST_WORDS));

    uint32_t number = text_lookup_add(&gathering->words, buffer_text(&printable));

    buffer_free(&printable);
    return number;
}

static void read_code(struct gathering *gathering, enum omop_table table, const struct code *code,
                      struct entry *entry)
{
    bool is_kind = table == OMOP_VISIT && visit_kinds_of(code->concept);

    gathering->scratch.length = 0;
    code_describe(&gathering->scratch, table, code);
    entry->code = keep_words(gathering, buffer_text(&gathering->scratch));
    entry->has_source = code->source.length && table != OMOP_VISIT;
    entry->concept = is_kind || code->concept == OMOP_NO_ID ? 0 : code->concept;
    if (entry->concept)
        id_lookup_add(&gathering->names.ids, entry->concept);
}

static void read_detail(struct gathering *gathering, const struct omop_events *row,
                        struct entry *entry)
{
    struct buffer *words = &gathering->scratch;

    words->length = 0;
    entry->least = entry->most = NAN;
    if (entry->part == PART_VISIT) {
        int32_t end = omop_cell_day(row, COLUMN_END_DATE);
        int nights = end == NO_DAY || entry->day == NO_DAY ? 0 : end - entry->day;

        if (nights > 0)
            buffer_printf(words, "for %d night%s", nights, nights > 1 ? "s" : "");
    } else if (entry->part == PART_TESTS) {
        double number = omop_cell_number(row, COLUMN_NUMBER);
        struct text value = omop_cell(row, COLUMN_VALUE), unit = omop_cell(row, COLUMN_UNIT);

        entry->high = number > omop_cell_number(row, COLUMN_RANGE_HIGH);
        entry->low = number < omop_cell_number(row, COLUMN_RANGE_LOW);
        if (isnan(number) || text_starts_with(value, TEXT("<")) ||
            text_starts_with(value, TEXT(">")))
            buffer_printf(words, "%.*s%s", TEXT_ARGS(value),
                          value.length && unit.length ? " " : "");
        else
            entry->least = entry->most = number;
        buffer_add(words, unit);
    }
    entry->detail = keep_words(gathering, buffer_text(words));
}

static bool read_table(struct gathering *gathering, enum omop_table table, struct error *err)
{
    const uint64_t wanted = COLUMN_BIT(COLUMN_END_DATE) | COLUMN_BIT(COLUMN_CONCEPT) |
                            COLUMN_BIT(COLUMN_SOURCE_CONCEPT) | COLUMN_BIT(COLUMN_SOURCE) |
                            COLUMN_BIT(COLUMN_NUMBER) | COLUMN_BIT(COLUMN_RANGE_LOW) |
                            COLUMN_BIT(COLUMN_RANGE_HIGH) | COLUMN_BIT(COLUMN_VALUE) |
                            COLUMN_BIT(COLUMN_UNIT);
    const struct dataset *data = &gathering->extract->data;
    struct omop_events row;

    if (!omop_has_table(data->source, omop_tables[table].name))
        return true;
    if (!omop_open_events(&row, data->source, table, wanted, COLUMN_BIT(COLUMN_DATE), err))
        return false;
    while (omop_next(&row.file)) {
        uint32_t person = people_find(&data->people, omop_cell(&row, COLUMN_PERSON));

        if (person == NOT_FOUND || gathering->note_of[person] == NOT_FOUND)
            continue;

        struct code code = {omop_cell_id(&row, COLUMN_CONCEPT),
                            omop_cell_id(&row, COLUMN_SOURCE_CONCEPT),
                            omop_cell(&row, COLUMN_SOURCE)};

        if (hiding_covers(&gathering->hiding, table, &code))
            continue;

        struct entry entry = {gathering->note_of[person], omop_cell_day(&row, COLUMN_DATE),
                              part_of_table[table]};

        read_code(gathering, table, &code, &entry);
        read_detail(gathering, &row, &entry);
        LIST_APPEND(&gathering->entries, entry);
    }
    return csv_close(row.file.csv, err);
}

/* 0 for entries that read as one: a repeated code, or a day's values of one test. */
static int by_place(const void *a, const void *b, void *texts)
{
    const struct entry *left = a, *right = b;
    const struct text *words = texts;

    if (left->note != right->note)
        return left->note < right->note ? -1 : 1;
    if (left->day != right->day)
        return left->day < right->day ? -1 : 1;
    if (left->part != right->part)
        return left->part < right->part ? -1 : 1;
    if (left->code != right->code)
        return strcmp(words[left->code].at, words[right->code].at);
    return strcmp(words[left->detail].at, words[right->detail].at);
}

static void merge_repeats(struct gathering *gathering)
{
    struct entry *entries = gathering->entries.items;
    size_t kept = 1;

    if (!gathering->entries.count)
        return;
    qsort_r(entries, gathering->entries.count, sizeof *entries, by_place, gathering->words.items);
    for (size_t i = 1; i < gathering->entries.count; i++) {
        struct entry *last = &entries[kept - 1];

        if (by_place(last, &entries[i], gathering->words.items) != 0) {
            entries[kept++] = entries[i];
            continue;
        }
        last->least = fmin(last->least, entries[i].least);
        last->most = fmax(last->most, entries[i].most);
        last->high |= entries[i].high;
        last->low |= entries[i].low;
    }
    gathering->entries.count = kept;
}

static void add_entry(struct buffer *out, const struct gathering *gathering,
                      const struct entry *entry)
{
    const struct text *words = gathering->words.items;
    const char *name = concept_name(&gathering->names, entry->concept);

    if (out->length)
        buffer_add_string(out, ", ");
    if (name)
        buffer_add_printable(out, text_head(text_of(name), LONGEST_WORDS));
    else
        buffer_add(out, words[entry->code]);
    if (name && entry->has_source)
        buffer_printf(out, " (%s)", words[entry->code].at);
    if (!isnan(entry->least))
        buffer_printf(out, " %g", entry->least);
    if (entry->most > entry->least)
        buffer_printf(out, " to %g", entry->most);
    if (words[entry->detail].length)
        buffer_printf(out, " %s", words[entry->detail].at);
    buffer_printf(out, "%s%s", entry->low ? " LOW" : "", entry->high ? " HIGH" : "");
}

static struct evidence_day start_day(struct arena *arena, const struct entry *entry)
{
    struct evidence_day day = {entry->note, "undated"};

    if (entry->day != NO_DAY)
        day.date = arena_copy(arena, text_of(figure_date(entry->day * DAY).text)).at;
    for (size_t part = 0; part < PART_COUNT; part++)
        day.parts[part] = "";
    return day;
}

static void put_in_words(struct evidence *evidence, struct gathering *gathering)
{
    const struct entry *entries = gathering->entries.items;
    struct buffer *list = &gathering->scratch;

    list->length = 0;
    for (size_t i = 0; i < gathering->entries.count; i++) {
        const struct entry *entry = &entries[i], *next = entry + 1;

        if (i == 0 || entry->note != entries[i - 1].note || entry->day != entries[i - 1].day)
            LIST_APPEND(evidence, start_day(&evidence->arena, entry));
        add_entry(list, gathering, entry);
        if (i + 1 < gathering->entries.count && next->note == entry->note &&
            next->day == entry->day && next->part == entry->part)
            continue;
        evidence->items[evidence->count - 1].parts[entry->part] =
            arena_copy(&evidence->arena, buffer_text(list)).at;
        list->length = 0;
    }
}

bool evidence_gather(struct evidence *evidence, struct extract *extract,
                     const struct sample *sample, struct error *err)
{
    size_t size = extract->data.people.count * sizeof(uint32_t);
    struct gathering gathering = {extract, memset(xmalloc(size), 0xff, size),
                                  .hiding = hiding_start(extract->study, FROM_REVIEWERS)};
    bool ok = true;

    for (uint32_t i = 0; i < sample->count; i++)
        gathering.note_of[sample->items[i].person] = i;
    for (enum omop_table table = 0; ok && table <= OMOP_VISIT; table++)
        ok = read_table(&gathering, table, err);
    if (ok) {
        if (!concept_names_read(&gathering.names, extract->data.source, err))
            dataset_caution(&extract->data, "Some codes are shown without their names: %s.",
                            err->text);
        merge_repeats(&gathering);
        put_in_words(evidence, &gathering);
    }
    free(gathering.note_of);
    free(gathering.entries.items);
    concept_names_free(&gathering.names);
    text_lookup_free(&gathering.words);
    hiding_free(&gathering.hiding);
    buffer_free(&gathering.scratch);
    return ok;
}

void evidence_free(struct evidence *evidence)
{
    free(evidence->items);
    arena_free(&evidence->arena);
}
