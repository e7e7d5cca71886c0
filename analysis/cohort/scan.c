#include "analysis/cohort/scan.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct scan {
    const struct scan_plan *plan;
    enum omop_table table;
    const struct table_needs *needs;
    struct row_store *store;
    struct omop_events events;

    /* What any selection takes. A row that only one half of a selection takes is kept too. */
    bool keeps_all;
    struct id_lookup concepts, source_concepts;
    struct {
        const struct selection **items;
        size_t count, capacity;
    } patterned;
    struct {
        bool *items; /* by code */
        size_t count, capacity;
    } keeps;

    struct buffer key;
    size_t strangers, unended;
};

static void add_ids(struct id_lookup *lookup, const struct concept_set *set)
{
    for (size_t i = 0; set && i < set->ids.count; i++)
        id_lookup_add(lookup, set->ids.items[i]);
}

static void pool_selections(struct scan *scan)
{
    struct id_lookup lists = {0};

    for (size_t i = 0; i < scan->needs->selections.count; i++) {
        const struct selection *selection = scan->needs->selections.items[i];
        /* The selections of one code set share its lists. */
        const void *list =
            selection->prefixes.count ? selection->prefixes.items : selection->codes.items;

        scan->keeps_all |= selection_is_all(selection);
        add_ids(&scan->concepts, selection->concepts);
        add_ids(&scan->source_concepts, selection->source_concepts);
        if (selection_has_patterns(selection) &&
            id_lookup_add(&lists, (uintptr_t)list) == scan->patterned.count)
            LIST_APPEND(&scan->patterned, selection);
    }
    id_lookup_free(&lists);
}

static bool is_selected(const struct scan *scan, const struct code *code)
{
    for (size_t i = 0; i < scan->patterned.count; i++) {
        if (selection_matches_source(scan->patterned.items[i], code))
            return true;
    }
    return scan->keeps_all || id_lookup_find(&scan->concepts, code->concept) != NOT_FOUND ||
           id_lookup_find(&scan->source_concepts, code->source_concept) != NOT_FOUND;
}

/* What a code means is worked out once, when it is first seen. */
static uint32_t find_code(struct scan *scan)
{
    struct row_store *store = scan->store;
    const uint64_t ids[] = {omop_cell_id(&scan->events, COLUMN_CONCEPT),
                            omop_cell_id(&scan->events, COLUMN_SOURCE_CONCEPT)};

    scan->key.length = 0;
    buffer_add(&scan->key, (struct text){(const char *)ids, sizeof ids});
    buffer_add(&scan->key, omop_cell(&scan->events, COLUMN_SOURCE));

    uint32_t number = text_lookup_add(&store->code_keys, buffer_text(&scan->key));

    if (number == store->codes.count) {
        struct code code = {ids[0], ids[1], text_skip(store->code_keys.items[number], sizeof ids)};

        LIST_APPEND(&store->codes, code);
        LIST_APPEND(&scan->keeps, is_selected(scan, &code));
    }
    return number;
}

static void fail_date(struct scan *scan, enum omop_column column)
{
    csv_fail(scan->events.file.csv, scan->events.places[column], "is not a date");
}

/* The end that Circe gives an event. */
static int32_t end_of_event(struct scan *scan, int32_t start)
{
    int32_t end = omop_cell_day(&scan->events, COLUMN_END_DATE);
    bool must_end = scan->needs->required_columns & COLUMN_BIT(COLUMN_END_DATE) &&
                    omop_tables[scan->table].columns[COLUMN_END_DATE];

    if (end != NO_DAY)
        return end;
    if (scan->table == OMOP_PERIOD) {
        if (must_end)
            fail_date(scan, COLUMN_END_DATE);
        return ENDLESS;
    }
    if (must_end) {
        scan->unended++;
        return start;
    }

    double supply =
        scan->table == OMOP_DRUG ? omop_cell_number(&scan->events, COLUMN_DAYS_SUPPLY) : NAN;

    return start + (fabs(supply) <= MOST_OFFSET ? (int32_t)supply : 1);
}

/* Row ids are put in order, and some exports have negative ones. */
static uint64_t signed_id(struct text cell)
{
    return text_starts_with(cell, TEXT("-")) ? -omop_id(text_skip(cell, 1)) : omop_id(cell);
}

static union cell read_cell(struct scan *scan, int field)
{
    enum omop_column column = (enum omop_column)field;

    if (field == FIELD_VISIT_CONCEPT && scan->table == OMOP_VISIT)
        column = COLUMN_CONCEPT;
    else if (field >= OMOP_COLUMN_COUNT)
        return (union cell){OMOP_NO_ID};
    if (column == COLUMN_ID)
        return (union cell){signed_id(omop_cell(&scan->events, column))};
    if (omop_is_number(column))
        return (union cell){.number = omop_cell_number(&scan->events, column)};
    if (!omop_is_words(column))
        return (union cell){omop_cell_id(&scan->events, column)};

    struct text words = omop_cell(&scan->events, column);

    return (union cell){words.length ? text_lookup_add(&scan->store->words, words) : OMOP_NO_ID};
}

static void keep_row(struct scan *scan, uint32_t person, uint32_t code)
{
    int32_t start = omop_cell_day(&scan->events, COLUMN_DATE);

    if (start == NO_DAY) {
        if (csv_has(scan->events.file.csv, scan->events.places[COLUMN_DATE]))
            fail_date(scan, COLUMN_DATE);
        return;
    }
    if (scan->store->count == NOT_FOUND - 1) {
        csv_fail(scan->events.file.csv, CSV_WHOLE_ROW,
                 "too many rows match: run fewer definitions at once");
        return;
    }

    struct row *row = row_store_add(scan->store);
    union cell *cell = row->cells;

    *row = (struct row){person, start, end_of_event(scan, start), code};
    for (uint64_t fields = scan->needs->kept; fields; fields &= fields - 1)
        *cell++ = read_cell(scan, __builtin_ctzll(fields));
}

static uint32_t find_person(struct scan *scan)
{
    struct people *people = &scan->plan->dataset->people;
    struct text id = omop_cell(&scan->events, COLUMN_PERSON);
    uint32_t person = people_find(people, id);

    if (person == NOT_FOUND && scan->table == OMOP_PERIOD && scan->plan->options->admits_unlisted &&
        omop_id(id) != OMOP_NO_ID)
        return people_add_unlisted(people, id);
    return person;
}

static void read_rows(struct scan *scan)
{
    const struct row_observer *observer = &scan->plan->options->observer;
    struct joining *visits = scan->plan->visits;

    while (omop_next(&scan->events.file)) {
        uint32_t person = find_person(scan);

        if (person == NOT_FOUND) {
            scan->strangers++;
            continue;
        }

        uint32_t code = find_code(scan);

        if (scan->keeps.items[code])
            keep_row(scan, person, code);
        if (observer->see)
            observer->see(observer->context, scan->table, &scan->events, person, code);
        if (visits && visits->keys.count)
            joining_offer(visits, omop_cell_id(&scan->events, COLUMN_VISIT),
                          scan->store->codes.items[code].concept, person);
    }
}

static bool check_rows(const struct scan *scan, struct error *err)
{
    const char *name = omop_tables[scan->table].name;

    if (scan->strangers && scan->strangers == scan->events.file.rows)
        return FAIL(err, "%s: no person_id in it is in the person table", scan->events.file.path);
    if (!scan->events.file.rows)
        dataset_caution(scan->plan->dataset, "The table %s has no rows. Was it exported whole?",
                        name);
    if (scan->strangers)
        dataset_caution(scan->plan->dataset,
                        "Some rows of %s (" PEOPLE_COUNT
                        ") were left out: their person_id is not in the person table.",
                        name, scan->strangers);
    if (scan->unended)
        dataset_caution(scan->plan->dataset,
                        "Some rows of %s (" PEOPLE_COUNT
                        ") have no end date, and were taken to end on their first day.",
                        name, scan->unended);
    return true;
}

bool scan_table(const struct scan_plan *plan, enum omop_table table, struct error *err)
{
    const struct omop_source *source = plan->dataset->source;
    struct scan scan = {plan, table, &plan->needs->tables[table], &plan->dataset->tables[table]};

    if (!scan.needs->wanted || !omop_has_table(source, omop_tables[table].name))
        return true;
    if (!omop_open_events(&scan.events, source, table, scan.needs->wanted,
                          scan.needs->required_columns, err))
        return false;
    scan.store->found = true;
    for (int column = 0; column < OMOP_COLUMN_COUNT; column++) {
        if (csv_has(scan.events.file.csv, scan.events.places[column]))
            scan.store->columns_found |= COLUMN_BIT(column);
    }
    pool_selections(&scan);
    read_rows(&scan);
    id_lookup_free(&scan.concepts);
    id_lookup_free(&scan.source_concepts);
    free(scan.patterned.items);
    free(scan.keeps.items);
    buffer_free(&scan.key);
    return csv_close(scan.events.file.csv, err) && check_rows(&scan, err);
}
