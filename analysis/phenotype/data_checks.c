#include "analysis/phenotype/data_checks.h"

#include "analysis/phenotype/feature_scan.h"
#include "analysis/phenotype/icd_revisions.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* The set's rows that also pass the tests. */
static struct set_size size_of(const struct extract *extract, struct criterion rows,
                               const struct test *tests, size_t count)
{
    struct test_list all = {0};

    for (size_t i = 0; i < rows.tests.count + count; i++)
        LIST_APPEND(&all, i < rows.tests.count ? rows.tests.items[i] : tests[i - rows.tests.count]);
    rows.tests = all;

    struct events events = events_select((struct scope){&extract->data, true}, &rows, NULL);
    struct set_size size = {events.count, events_people(&events)};

    free(events.items);
    free(all.items);
    return size;
}

static size_t rows_with(const struct extract *extract, const struct code_set *set, int field)
{
    struct concept_set nothing = {0};

    return size_of(extract, set->rows,
                   &(struct test){field, TEST_CONCEPTS, true, .concepts = &nothing}, 1)
        .rows;
}

/* Says what the table holds instead, which usually shows the mistake: another vocabulary. */
static bool explain_no_match(const struct extract *extract, const struct code_set *set,
                             struct error *err)
{
    enum { EXAMPLES = 5 };
    enum omop_table table = set->rows.selection.table;
    const struct row_store *store = &extract->data.tables[table];
    struct buffer out = {0};

    buffer_printf(&out, "code set '%s' (", set->name);
    code_set_describe(set, &extract->names, &out);
    buffer_printf(&out, ") matches nothing in %s", omop_tables[table].name);
    if (size_of(extract, criterion_of(set->rows.selection), NULL, 0).rows) {
        buffer_add_string(&out, ": the code is there, but never with that result");
    } else {
        buffer_add_string(&out, store->codes.count ? ", whose codes include " : ", which is empty");
        for (size_t i = 0; i < LESSER(store->codes.count, (size_t)EXAMPLES); i++) {
            struct code code = store->codes.items[i];

            code.source = text_head(code.source, 40);
            buffer_add_string(&out, i ? ", " : "");
            code_describe(&out, table, &code);
        }
    }
    (void)YAML_FAIL(set->node, err, "%s", buffer_string(&out));
    buffer_free(&out);
    return false;
}

static bool check_primary(struct extract *extract, const struct code_set *set, struct error *err)
{
    const struct test_list *tests = &extract->study->primary_tests;
    const struct row_store *store = &extract->data.tables[OMOP_CONDITION];

    if (!(store->columns_found & (COLUMN_BIT(COLUMN_STATUS) | COLUMN_BIT(COLUMN_TYPE))))
        return FAIL(err,
                    "%s: a rule asks for a primary diagnosis, and condition_occurrence has neither "
                    "condition_status_concept_id nor condition_type_concept_id",
                    omop_source_path(extract->data.source));
    if (!size_of(extract, set->rows, tests->items, tests->count).rows)
        dataset_caution(&extract->data,
                        "No row of '%s' is marked as primary, by its status or its type, so a rule "
                        "that asks for one finds nobody.",
                        set->name);
    return true;
}

/* The set's rows that are on a visit of no kind. */
static size_t rows_of_no_kind(const struct extract *extract, const struct code_set *set)
{
    struct test others[VISIT_KIND_COUNT];

    for (size_t kind = 0; kind < VISIT_KIND_COUNT; kind++)
        others[kind] = (struct test){FIELD_VISIT_CONCEPT, TEST_CONCEPTS, true,
                                     .concepts = &extract->study->visit_kinds[kind]};
    return size_of(extract, set->rows, others, VISIT_KIND_COUNT).rows;
}

/* concept_ancestor can have a hundred million rows, so it is read only if it can matter. */
static bool roll_up_visits(struct extract *extract, struct error *err)
{
    const struct study *study = extract->study;
    struct dataset *data = &extract->data;

    if (!visit_kinds_expand(study->visit_kinds, false, data->source, &data->arena, err))
        return false;
    for (size_t i = 0; i < study->set_count; i++) {
        if (study->sets[i].asked_for_visit && rows_of_no_kind(extract, &study->sets[i]))
            return visit_kinds_expand(study->visit_kinds, true, data->source, &data->arena, err);
    }
    return true;
}

static void check_visits(struct extract *extract, const struct code_set *set, size_t rows)
{
    size_t named = rows_with(extract, set, COLUMN_VISIT),
           found = rows_with(extract, set, FIELD_VISIT_CONCEPT);
    size_t other = rows_of_no_kind(extract, set);

    if (named < rows)
        dataset_caution(&extract->data,
                        "In all, " PEOPLE_COUNT " of the " PEOPLE_COUNT
                        " rows of '%s' name no visit, so a rule with a visit type leaves them out.",
                        rows - named, rows, set->name);
    if (found < named)
        dataset_caution(&extract->data,
                        "The visits of " PEOPLE_COUNT
                        " of the rows of '%s' are not in visit_occurrence for that person, so a "
                        "rule with a visit type leaves them out.",
                        named - found, set->name);
    if (other)
        dataset_caution(&extract->data,
                        "In all, " PEOPLE_COUNT " of the " PEOPLE_COUNT
                        " rows of '%s' are on visits that are not known to be inpatient, "
                        "outpatient or emergency, so a rule with a visit type leaves them out.%s",
                        other, rows, set->name,
                        omop_has_table(extract->data.source, "concept_ancestor")
                            ? ""
                            : " With concept_ancestor, more visit concepts would be known.");
}

static bool check_set(struct extract *extract, const struct code_set *set, size_t rows,
                      struct error *err)
{
    const struct selection *selection = &set->rows.selection;
    bool has_table = extract->data.tables[selection->table].found;

    if (!rows && !selection->optional && has_table)
        return explain_no_match(extract, set, err);
    if (!rows && !has_table)
        dataset_caution(&extract->data, "The code set '%s' matches nothing: there is no table %s.",
                        set->name, omop_tables[selection->table].name);
    else if (!rows)
        dataset_caution(&extract->data, "The optional code set '%s' matches nothing.", set->name);
    if (rows && set->asked_for_visit)
        check_visits(extract, set, rows);
    return !rows || !set->asked_for_primary || check_primary(extract, set, err);
}

static bool check_washout(const struct dataset *data, struct error *err)
{
    static const enum omop_table tables[] = {OMOP_PERIOD, OMOP_VISIT};

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct row_store *store = &data->tables[tables[i]];

        if (store->found && !(store->columns_found & COLUMN_BIT(COLUMN_DATE)))
            return FAIL(err, "%s: washout_days needs the start dates of %s",
                        omop_source_path(data->source), omop_tables[tables[i]].name);
    }
    return data->tables[OMOP_PERIOD].found || data->tables[OMOP_VISIT].found ||
           FAIL(err,
                "%s: washout_days needs the table observation_period or visit_occurrence, and both "
                "are missing",
                omop_source_path(data->source));
}

static void check_ages(struct dataset *data)
{
    size_t unknown = 0;

    for (size_t i = 0; i < data->people.count; i++)
        unknown += data->people.items[i].birth_year == 0;
    if (unknown)
        dataset_caution(
            data,
            "A rule that asks for an age leaves out the people with no year of birth (" PEOPLE_COUNT
            ").",
            unknown);
}

bool data_check(struct extract *extract, const struct needs *needs, struct error *err)
{
    const struct study *study = extract->study;

    extract->set_sizes = xcalloc(study->set_count + 1, sizeof *extract->set_sizes);
    if ((study->has_washout && !check_washout(&extract->data, err)) ||
        !roll_up_visits(extract, err) || !icd_revisions_infer(study, &extract->data, err))
        return false;
    for (size_t i = 0; i < study->set_count; i++) {
        extract->set_sizes[i] = size_of(extract, study->sets[i].rows, NULL, 0);
        if (!check_set(extract, &study->sets[i], extract->set_sizes[i].rows, err))
            return false;
    }
    if (needs->tests_age)
        check_ages(&extract->data);
    return true;
}
