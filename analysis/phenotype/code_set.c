#include "analysis/phenotype/code_set.h"

#include "scoring/models/code_sets.h"

#include <inttypes.h>
#include <math.h>

static bool read_words(const struct yaml_node *map, const char *key, struct word_list *words,
                       struct arena *arena, struct error *err)
{
    struct yaml_list list = yaml_list(yaml_find(map, key));

    for (size_t i = 0; i < list.count; i++) {
        const char *word = "";

        if (!yaml_string(&list.items[i], &word, err))
            return false;
        if (!word[strspn(word, ". ")])
            return YAML_FAIL(&list.items[i], err, "%s holds an empty entry", key);
        ARENA_APPEND(arena, words, word);
    }
    return true;
}

/* Leaves *set alone if the key lists none. */
static bool read_concepts(const struct yaml_node *map, const char *key, bool descendants,
                          struct concept_set **set, struct arena *arena, struct error *err)
{
    struct word_list ids = {0};

    if (!read_words(map, key, &ids, arena, err))
        return false;
    if (!ids.count)
        return true;
    *set = arena_alloc(arena, sizeof **set);
    **set = (struct concept_set){map->key, .as_given = true};
    for (size_t i = 0; i < ids.count; i++)
        ARENA_APPEND(
            arena, &(*set)->items,
            ((struct concept_item){omop_id(text_of(ids.items[i])), .descendants = descendants}));
    return true;
}

/* Takes the codes from the table that the live scores use, so that the two cannot differ. */
static bool read_builtin(struct code_set *set, struct arena *arena, struct error *err)
{
    struct selection *selection = &set->rows.selection;
    struct test result = {COLUMN_VALUE, TEST_WORDS};
    size_t count;
    const struct code_set_row *rows = code_set_rows(&count);

    for (const struct code_set_row *row = rows; row < rows + count; row++) {
        if (strcmp(row->set, set->builtin) != 0)
            continue;
        if (strcmp(row->system, "concept") == 0) {
            selection->table = OMOP_MEASUREMENT;
            ARENA_APPEND(arena, &selection->codes, row->code);
            ARENA_APPEND(arena, &result.words, row->value);
        } else {
            selection->table = OMOP_CONDITION;
            ARENA_APPEND(arena, &selection->prefixes, row->code);
        }
    }
    if (result.words.count)
        ARENA_APPEND(arena, &set->rows.tests, result);
    return selection_has_patterns(selection) ||
           YAML_FAIL(set->node, err, "no built-in code set is called '%s'; try diabetes or covid",
                     set->builtin);
}

static bool read_result(struct code_set *set, struct arena *arena, struct error *err)
{
    const struct yaml_node *node = set->node;
    struct test_list *tests = &set->rows.tests;
    struct test worded = {COLUMN_VALUE, TEST_WORDS}, coded = {COLUMN_VALUE_CONCEPT, TEST_CONCEPTS};
    struct test unit = {COLUMN_UNIT, TEST_WORDS},
                number = {COLUMN_NUMBER, .low = -INFINITY, .high = INFINITY};
    bool above_range = false;

    if (!read_words(node, "values", &worded.words, arena, err) ||
        !read_concepts(node, "value_concept_ids", false, &coded.concepts, arena, err) ||
        !read_words(node, "unit", &unit.words, arena, err) ||
        !yaml_number(yaml_find(node, "at_least"), &number.low, err) ||
        !yaml_number(yaml_find(node, "at_most"), &number.high, err) ||
        !yaml_bool(yaml_find(node, "above_range"), &above_range, err))
        return false;
    worded.or_next = coded.concepts != NULL;
    if (worded.words.count)
        ARENA_APPEND(arena, tests, worded);
    if (coded.concepts)
        ARENA_APPEND(arena, tests, coded);
    if (isfinite(number.low) || isfinite(number.high))
        ARENA_APPEND(arena, tests, number);
    if (unit.words.count)
        ARENA_APPEND(arena, tests, unit);
    if (above_range)
        ARENA_APPEND(arena, tests, ((struct test){FIELD_ABOVE_RANGE, .low = 1, .high = 1}));
    return !tests->count || omop_has_values(set->rows.selection.table) ||
           YAML_FAIL(node, err, "code set '%s' selects by result, but %s holds no results",
                     set->name, omop_tables[set->rows.selection.table].name);
}

static bool read_revision(struct code_set *set, struct error *err)
{
    enum { NINE, TEN, ANY, UNSAID };
    static const char *const choices[] = {"9", "10", "any", NULL};
    int choice = UNSAID;

    if (!yaml_choice(yaml_find(set->node, "icd"), choices, &choice, err))
        return false;
    set->rows.selection.icd_revision = choice == NINE ? 9 : choice == TEN ? 10 : 0;
    set->takes_any_revision = choice == ANY;
    return true;
}

static bool read_own(struct code_set *set, struct arena *arena, struct error *err)
{
    const struct yaml_node *node = set->node;
    struct selection *selection = &set->rows.selection;
    bool descendants = false;
    int table = 0;

    if (!yaml_require(node, "table", err) ||
        !yaml_choice(yaml_find(node, "table"), omop_record_table_names, &table, err) ||
        !read_words(node, "prefixes", &selection->prefixes, arena, err) ||
        !read_words(node, "codes", &selection->codes, arena, err) || !read_revision(set, err) ||
        !yaml_bool(yaml_find(node, "descendants"), &descendants, err) ||
        !read_concepts(node, "concept_ids", descendants, &selection->concepts, arena, err))
        return false;
    selection->table = (enum omop_table)table;
    if (selection_is_all(selection))
        return YAML_FAIL(node, err, "code set '%s' needs prefixes, codes or concept_ids",
                         set->name);
    if (descendants && !selection->concepts)
        return YAML_FAIL(node, err, "code set '%s' has no concept_ids to take descendants of",
                         set->name);
    return read_result(set, arena, err);
}

bool code_set_read(struct code_set *set, const struct yaml_node *node, struct arena *arena,
                   struct error *err)
{
    static const char *const builtin_keys[] = {"builtin", "optional", "show_to_reviewers", NULL};
    static const char *const own_keys[] = {"table",       "prefixes",          "codes",
                                           "concept_ids", "descendants",       "icd",
                                           "values",      "value_concept_ids", "unit",
                                           "at_least",    "at_most",           "above_range",
                                           "optional",    "builtin",           "show_to_reviewers",
                                           NULL};

    *set =
        (struct code_set){node->key, node, .rows = criterion_of((struct selection){.any = true})};
    return yaml_string(yaml_find(node, "builtin"), &set->builtin, err) &&
           yaml_check_keys(node, set->builtin ? builtin_keys : own_keys, err) &&
           yaml_bool(yaml_find(node, "optional"), &set->rows.selection.optional, err) &&
           yaml_bool(yaml_find(node, "show_to_reviewers"), &set->show_to_reviewers, err) &&
           (set->builtin ? read_builtin : read_own)(set, arena, err);
}

enum { MOST_SHOWN = 12 };

static void list_concepts(const struct concept_set *set, struct concept_names *names)
{
    for (size_t i = 0; set && i < LESSER(set->items.count, (size_t)MOST_SHOWN); i++)
        id_lookup_add(&names->ids, set->items.items[i].id);
}

void code_set_list_concepts(const struct code_set *set, struct concept_names *names)
{
    list_concepts(set->rows.selection.concepts, names);
    for (size_t i = 0; i < set->rows.tests.count; i++)
        list_concepts(set->rows.tests.items[i].concepts, names);
}

static void describe_rest(struct buffer *out, size_t count)
{
    if (count > MOST_SHOWN)
        buffer_printf(out, " and %zu more", count - MOST_SHOWN);
}

static void describe_words(struct buffer *out, const char *joint, const char *lead,
                           const struct word_list *words)
{
    if (words->count)
        buffer_printf(out, "%s%s ", joint, lead);
    for (size_t i = 0; i < LESSER(words->count, (size_t)MOST_SHOWN); i++)
        buffer_printf(out, "%s%s", i ? ", " : "", words->items[i]);
    describe_rest(out, words->count);
}

static void describe_concepts(struct buffer *out, const struct concept_set *set,
                              const struct concept_names *names)
{
    for (size_t i = 0; i < LESSER(set->items.count, (size_t)MOST_SHOWN); i++) {
        uint64_t id = set->items.items[i].id;
        const char *name = concept_name(names, id);

        buffer_add_string(out, i ? ", " : "");
        if (name)
            buffer_printf(out, "%s (%" PRIu64 ")", name, id);
        else
            buffer_printf(out, "%" PRIu64, id);
    }
    describe_rest(out, set->items.count);
    if (set->items.items[0].descendants)
        buffer_add_string(out, ", with descendants");
}

static void describe_test(struct buffer *out, const struct test *test, bool follows_or,
                          const struct concept_names *names)
{
    if (test->kind == TEST_WORDS) {
        describe_words(out, "; ", test->field == COLUMN_UNIT ? "in" : "result", &test->words);
    } else if (test->kind == TEST_CONCEPTS) {
        buffer_printf(out, "%sresult concept ", follows_or ? " or " : "; ");
        describe_concepts(out, test->concepts, names);
    } else if (test->field == FIELD_ABOVE_RANGE) {
        buffer_add_string(out, "; above its range");
    } else {
        if (isfinite(test->low))
            buffer_printf(out, "; at least %g", test->low);
        if (isfinite(test->high))
            buffer_printf(out, "; at most %g", test->high);
    }
}

void code_set_describe(const struct code_set *set, const struct concept_names *names,
                       struct buffer *out)
{
    const struct selection *selection = &set->rows.selection;
    const struct test_list *tests = &set->rows.tests;

    describe_words(out, "", "starts with", &selection->prefixes);
    describe_words(out, selection->prefixes.count ? "; or " : "", "is", &selection->codes);
    if (selection->icd_revision)
        buffer_printf(out, " in ICD-%d", selection->icd_revision);
    if (selection->concepts) {
        buffer_printf(out, "%shas concept id ", selection_has_patterns(selection) ? "; or " : "");
        describe_concepts(out, selection->concepts, names);
    }
    for (size_t i = 0; i < tests->count; i++)
        describe_test(out, &tests->items[i], i && tests->items[i - 1].or_next, names);
}
