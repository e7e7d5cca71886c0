#include "analysis/phenotype/scan.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* A longer result is free text, not a category. */
enum { LONGEST_CATEGORY = 40 };

/* What a distinct code means to the study, worked out when it is first seen. */
struct code {
    const char *label;
    struct index_list sets;
    bool gives_features;
    uint32_t present, high, low; /* features, or NOT_FOUND until one is needed */
};

struct scan {
    struct scan_context *context;
    struct extract *extract;
    enum omop_table table;
    struct csv *csv;
    unsigned columns;
    struct text_lookup keys;
    struct {
        struct code *items; /* by the number of the key */
        size_t count, capacity;
    } codes;
    struct buffer scratch;
    size_t rows, strangers;
};

static bool gives_features(const struct scan *scan)
{
    return scan->context->feature_tables >> scan->table & 1;
}

static const char *label_code(struct scan *scan, struct text source, struct text concept)
{
    unsigned kinds = scan->table == OMOP_VISIT ? omop_visit_kinds(omop_id(concept)) : 0;

    scan->scratch.length = 0;
    if (kinds)
        omop_add_visit_kinds(&scan->scratch, kinds, " and ");
    else if (source.length)
        buffer_add(&scan->scratch, source);
    else
        buffer_printf(&scan->scratch, "concept %.*s", TEXT_ARGS(concept));
    return arena_copy(&scan->keys.arena, buffer_text(&scan->scratch)).at;
}

static struct code learn_code(struct scan *scan, struct text source, struct text concept)
{
    const struct study *study = scan->extract->study;
    struct code code = {label_code(scan, source, concept), .gives_features = gives_features(scan),
                        .present = NOT_FOUND, .high = NOT_FOUND, .low = NOT_FOUND};

    for (uint32_t i = 0; i < study->set_count; i++) {
        const struct code_set *set = &study->sets[i];

        if (set->table == scan->table && code_set_has_code(set, source, concept)) {
            ARENA_APPEND(&scan->keys.arena, &code.sets, i);
            /* Whatever the result: that the test was done at all gives the definition away. */
            code.gives_features &= !set->hidden_from_model;
        }
    }
    return code;
}

static struct code *find_code(struct scan *scan)
{
    struct text source = omop_text(scan->csv, COLUMN_SOURCE), key = source;
    struct text concept = csv_text(scan->csv, COLUMN_CONCEPT);

    if (!source.length || scan->columns >> COLUMN_CONCEPT & 1) {
        scan->scratch.length = 0;
        buffer_add(&scan->scratch, source);
        buffer_add_char(&scan->scratch, '\0');
        buffer_add(&scan->scratch, concept);
        key = buffer_text(&scan->scratch);
    }

    uint32_t number = text_lookup_add(&scan->keys, key);

    if (number == scan->codes.count)
        LIST_APPEND(&scan->codes, learn_code(scan, source, concept));
    return &scan->codes.items[number];
}

static void mark(struct scan *scan, const struct code *code, uint32_t *feature, const char *suffix,
                 uint32_t person)
{
    struct features *features = &scan->extract->features;

    if (*feature == NOT_FOUND)
        *feature = features_name(features, "%s %s%s", omop_nouns[scan->table], code->label, suffix);
    features_mark(features, *feature, person);
}

static void add_features(struct scan *scan, struct code *code, uint32_t person)
{
    struct features *features = &scan->extract->features;

    mark(scan, code, &code->present, "", person);
    if (!omop_has_values(scan->table))
        return;

    double number = csv_number(scan->csv, COLUMN_NUMBER);
    struct text value = omop_text(scan->csv, COLUMN_VALUE);

    if (number > csv_number(scan->csv, COLUMN_RANGE_HIGH))
        mark(scan, code, &code->high, " above range", person);
    if (number < csv_number(scan->csv, COLUMN_RANGE_LOW))
        mark(scan, code, &code->low, " below range", person);
    if (isnan(number) && value.length && value.length <= LONGEST_CATEGORY) {
        uint32_t feature = features_name(features, "%s %s: %.*s", omop_nouns[scan->table],
                                         code->label, TEXT_ARGS(value));

        features_mark(features, feature, person);
    }
}

static void add_coded_row(struct scan *scan, uint32_t set_number, uint32_t person)
{
    const struct code_set *set = &scan->extract->study->sets[set_number];
    uint64_t status = omop_id(csv_text(scan->csv, COLUMN_STATUS));
    uint64_t visit = omop_id(csv_text(scan->csv, COLUMN_VISIT));
    struct coded_row row = {
        .person = person,
        .visit = NOT_FOUND,
        .primary = status >= OMOP_PRIMARY_AT_ADMISSION && status <= OMOP_PRIMARY_AT_DISCHARGE,
    };

    if (!code_set_has_result(set, scan->csv))
        return;
    row.day = omop_day(scan->csv, COLUMN_DATE);
    if (set->columns >> COLUMN_VISIT & 1 && visit != OMOP_NO_ID)
        row.visit = id_lookup_add(&scan->context->visits, visit);
    LIST_APPEND(&scan->extract->rows[set_number], row);
}

static void add_visit(struct scan *scan, uint32_t person, size_t *capacity)
{
    struct extract *extract = scan->extract;
    struct id_lookup *visits = &scan->context->visits;
    uint32_t visit = id_lookup_find(visits, omop_id(csv_text(scan->csv, COLUMN_VISIT)));

    if (extract->first_visits) {
        int32_t day = omop_day(scan->csv, COLUMN_DATE);

        extract->first_visits[person] = LESSER(extract->first_visits[person], day);
    }
    if (visit == NOT_FOUND)
        return;
    /* A code set on this very table names more visits as it goes. */
    if (visit >= *capacity) {
        extract->visit_kinds = xreallocarray(extract->visit_kinds, 2 * visits->count, 1);
        memset(extract->visit_kinds + *capacity, 0, 2 * visits->count - *capacity);
        *capacity = 2 * visits->count;
    }
    extract->visit_kinds[visit] =
        (uint8_t)omop_visit_kinds(omop_id(csv_text(scan->csv, COLUMN_CONCEPT)));
    scan->context->visits_found++;
}

static void read_rows(struct scan *scan)
{
    size_t visit_capacity = scan->context->visits.count;

    if (scan->table == OMOP_VISIT)
        scan->extract->visit_kinds = xcalloc(visit_capacity + 1, 1);
    for (; csv_next(scan->csv); scan->rows++) {
        uint32_t person = people_find(&scan->extract->people, csv_text(scan->csv, COLUMN_PERSON));

        if (person == NOT_FOUND) {
            scan->strangers++;
            continue;
        }

        struct code *code = find_code(scan);

        for (size_t i = 0; i < code->sets.count; i++)
            add_coded_row(scan, code->sets.items[i], person);
        if (code->gives_features)
            add_features(scan, code, person);
        if (scan->table == OMOP_VISIT)
            add_visit(scan, person, &visit_capacity);
    }
}

/* Says what the table holds instead, which usually shows the mistake: another vocabulary. */
static void explain_no_match(struct scan *scan, uint32_t set_number, struct buffer *out)
{
    enum { EXAMPLES = 5 };
    const struct code_set *set = &scan->extract->study->sets[set_number];

    buffer_printf(out, "code set '%s' (", set->name);
    code_set_describe(set, out);
    buffer_printf(out, ") matches nothing in %s", omop_table_names[scan->table]);
    for (size_t i = 0; i < scan->codes.count; i++) {
        for (size_t k = 0; k < scan->codes.items[i].sets.count; k++) {
            if (scan->codes.items[i].sets.items[k] == set_number) {
                buffer_add_string(out, ": the code is there, but never with that result");
                return;
            }
        }
    }
    buffer_add_string(out, scan->rows ? ", whose codes include " : ", which is empty");
    for (size_t i = 0; i < LESSER(scan->codes.count, (size_t)EXAMPLES); i++)
        buffer_printf(out, "%s%.40s", i ? ", " : "", scan->codes.items[i].label);
}

static bool check_matches(struct scan *scan, const char *path, struct error *err)
{
    struct extract *extract = scan->extract;

    if (scan->strangers && scan->strangers == scan->rows)
        return FAIL(err, "%s: no person_id in it is in the person table", path);
    if (scan->strangers)
        extract_caution(extract,
                        "%zu of the rows of %s were left out: their person_id is not in "
                        "the person table.",
                        scan->strangers, omop_table_names[scan->table]);
    for (uint32_t i = 0; i < extract->study->set_count; i++) {
        const struct code_set *set = &extract->study->sets[i];

        if (set->table != scan->table || extract->rows[i].count || set->optional)
            continue;
        scan->scratch.length = 0;
        explain_no_match(scan, i, &scan->scratch);
        return YAML_FAIL(set->node, err, "%s", buffer_string(&scan->scratch));
    }
    return true;
}

/* The columns that the table must have; none if it is not needed at all. */
static unsigned needed_columns(const struct scan *scan)
{
    const struct study *study = scan->extract->study;
    unsigned columns = (unsigned)gives_features(scan) << COLUMN_SOURCE;

    for (size_t i = 0; i < study->set_count; i++)
        columns |= study->sets[i].table == scan->table ? study->sets[i].columns : 0;
    if (scan->table == OMOP_VISIT && study->needs_visit_kinds)
        columns |= 1 << COLUMN_VISIT | 1 << COLUMN_SOURCE;
    if (scan->table == OMOP_VISIT && scan->extract->first_visits)
        columns |= 1 << COLUMN_DATE;
    return columns;
}

bool scan_table(struct scan_context *context, enum omop_table table, struct error *err)
{
    struct scan scan = {context, context->extract, table};
    struct omop_file file;

    scan.columns = needed_columns(&scan);
    if (!scan.columns)
        return true;
    if (!omop_open_events(&file, scan.extract->folder, table, scan.columns, err))
        return false;
    scan.csv = file.csv;
    read_rows(&scan);

    bool ok = csv_close(file.csv, err) && check_matches(&scan, file.path, err);

    text_lookup_free(&scan.keys);
    free(scan.codes.items);
    buffer_free(&scan.scratch);
    return ok;
}
