#include "analysis/phenotype/evidence.h"

#include "analysis/report/figure.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_WORDS = 200 };

static const enum evidence_part part_of_table[OMOP_TABLE_COUNT] = {
    [OMOP_CONDITION] = PART_DIAGNOSES, [OMOP_PROCEDURE] = PART_PROCEDURES,
    [OMOP_DRUG] = PART_DRUGS,          [OMOP_MEASUREMENT] = PART_TESTS,
    [OMOP_OBSERVATION] = PART_TESTS,   [OMOP_DEVICE] = PART_PROCEDURES,
    [OMOP_VISIT] = PART_VISIT,
};

/* Texts are numbers in gathering.words. */
struct entry {
    uint32_t chart;
    int32_t day;
    enum evidence_part part;
    uint32_t code, detail; /* the detail is a unit, a result in words, or a length of stay */
    uint32_t concept;      /* in gathering.concepts, or NOT_FOUND */
    double least, most;    /* NAN without a number */
    bool high, low;
};

struct gathering {
    struct extract *extract;
    uint32_t *chart_of; /* for each person */
    struct {
        struct entry *items;
        size_t count, capacity;
    } entries;
    struct text_lookup words;
    struct id_lookup concepts;
    const char **concept_names; /* NULL where none is known */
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

static bool is_hidden(const struct study *study, enum omop_table table, const struct csv *csv)
{
    for (const struct code_set *set = study->sets; set < study->sets + study->set_count; set++) {
        if (set->table == table && table != OMOP_VISIT && !set->show_to_reviewers &&
            (set->defines_cohort || set->hidden_from_model) &&
            code_set_has_code(set, omop_text(csv, COLUMN_SOURCE), csv_text(csv, COLUMN_CONCEPT)))
            return true;
    }
    return false;
}

static void read_code(struct gathering *gathering, struct csv *csv, struct entry *entry)
{
    struct buffer *words = &gathering->scratch;
    struct text source = omop_text(csv, COLUMN_SOURCE);
    uint64_t concept = omop_id(csv_text(csv, COLUMN_CONCEPT));
    unsigned kinds = entry->part == PART_VISIT ? omop_visit_kinds(concept) : 0;

    words->length = 0;
    if (kinds)
        omop_add_visit_kinds(words, kinds, " and ");
    else if (source.length && entry->part != PART_VISIT)
        buffer_add(words, source);
    else
        buffer_printf(words, "concept %.*s", TEXT_ARGS(csv_text(csv, COLUMN_CONCEPT)));
    entry->code = keep_words(gathering, buffer_text(words));
    entry->concept = kinds || !concept || concept == OMOP_NO_ID
                         ? NOT_FOUND
                         : id_lookup_add(&gathering->concepts, concept);
}

static void read_detail(struct gathering *gathering, struct csv *csv, struct entry *entry)
{
    struct buffer *words = &gathering->scratch;

    words->length = 0;
    entry->least = entry->most = NAN;
    if (entry->part == PART_VISIT) {
        int64_t end = csv_date(csv, COLUMN_END_DATE);
        long long nights = end == NO_TIME || entry->day == NO_DAY ? 0 : end / DAY - entry->day;

        if (nights > 0)
            buffer_printf(words, "for %lld night%s", nights, nights > 1 ? "s" : "");
    } else if (entry->part == PART_TESTS) {
        double number = csv_number(csv, COLUMN_NUMBER);
        struct text value = omop_text(csv, COLUMN_VALUE), unit = omop_text(csv, COLUMN_UNIT);

        entry->high = number > csv_number(csv, COLUMN_RANGE_HIGH);
        entry->low = number < csv_number(csv, COLUMN_RANGE_LOW);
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
    const struct extract *extract = gathering->extract;
    struct omop_file file;

    if (!omop_has_table(extract->folder, omop_table_names[table]))
        return true;
    if (!omop_open_events(&file, extract->folder, table, 1 << COLUMN_DATE, err))
        return false;
    while (csv_next(file.csv)) {
        uint32_t person = people_find(&extract->people, csv_text(file.csv, COLUMN_PERSON));

        if (person == NOT_FOUND || gathering->chart_of[person] == NOT_FOUND ||
            is_hidden(extract->study, table, file.csv))
            continue;

        int64_t time = csv_date(file.csv, COLUMN_DATE);
        struct entry entry = {gathering->chart_of[person],
                              time == NO_TIME ? NO_DAY : (int32_t)(time / DAY),
                              part_of_table[table]};

        read_code(gathering, file.csv, &entry);
        read_detail(gathering, file.csv, &entry);
        LIST_APPEND(&gathering->entries, entry);
    }
    return csv_close(file.csv, err);
}

static bool read_concept_names(struct gathering *gathering, struct error *err)
{
    enum { ID, NAME };
    static const struct csv_column columns[] = {{"concept_id"}, {"concept_name"}, {0}};
    struct omop_file file;

    gathering->concept_names = xcalloc(gathering->concepts.count + 1, sizeof(const char *));
    if (!omop_has_table(gathering->extract->folder, "concept"))
        return true;
    if (!omop_open(&file, gathering->extract->folder, "concept", columns, err))
        return false;
    while (csv_next(file.csv)) {
        uint32_t concept = id_lookup_find(&gathering->concepts, omop_id(csv_text(file.csv, ID)));

        if (concept != NOT_FOUND) {
            uint32_t name = keep_words(gathering, csv_text(file.csv, NAME));

            gathering->concept_names[concept] = gathering->words.items[name].at;
        }
    }
    return csv_close(file.csv, err);
}

/* 0 for entries that read as one: a repeated code, or a day's values of one test. */
static int by_place(const void *a, const void *b, void *texts)
{
    const struct entry *left = a, *right = b;
    const struct text *words = texts;

    if (left->chart != right->chart)
        return left->chart < right->chart ? -1 : 1;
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
    const char *name =
        entry->concept == NOT_FOUND ? NULL : gathering->concept_names[entry->concept];

    if (out->length)
        buffer_add_string(out, ", ");
    if (name)
        buffer_printf(out, "%s (%s)", name, words[entry->code].at);
    else
        buffer_add(out, words[entry->code]);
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
    struct evidence_day day = {entry->chart, "undated"};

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

        if (i == 0 || entry->chart != entries[i - 1].chart || entry->day != entries[i - 1].day)
            LIST_APPEND(evidence, start_day(&evidence->arena, entry));
        add_entry(list, gathering, entry);
        if (i + 1 < gathering->entries.count && next->chart == entry->chart &&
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
    size_t size = extract->people.count * sizeof(uint32_t);
    struct gathering gathering = {extract, memset(xmalloc(size), 0xff, size)};
    bool ok = true;

    for (uint32_t i = 0; i < sample->count; i++)
        gathering.chart_of[sample->items[i].person] = i;
    for (enum omop_table table = 0; ok && table < OMOP_TABLE_COUNT; table++)
        ok = read_table(&gathering, table, err);
    if (ok) {
        if (!read_concept_names(&gathering, err))
            extract_caution(extract, "Some codes are shown without their names: %s.", err->text);
        merge_repeats(&gathering);
        put_in_words(evidence, &gathering);
    }
    free(gathering.chart_of);
    free(gathering.entries.items);
    free(gathering.concept_names);
    text_lookup_free(&gathering.words);
    id_lookup_free(&gathering.concepts);
    buffer_free(&gathering.scratch);
    return ok;
}

void evidence_free(struct evidence *evidence)
{
    free(evidence->items);
    arena_free(&evidence->arena);
}
