#include "analysis/phenotype/code_set.h"

#include "scoring/models/code_sets.h"

#include <ctype.h>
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

/* Takes the codes from the table that the live scores use, so that the two cannot differ. */
static bool read_builtin(struct code_set *set, struct arena *arena, struct error *err)
{
    size_t count;
    const struct code_set_row *rows = code_set_rows(&count);

    for (const struct code_set_row *row = rows; row < rows + count; row++) {
        if (strcmp(row->set, set->builtin) != 0)
            continue;
        if (strcmp(row->system, "concept") == 0) {
            set->table = OMOP_MEASUREMENT;
            ARENA_APPEND(arena, &set->codes, row->code);
            ARENA_APPEND(arena, &set->values, row->value);
        } else {
            set->table = OMOP_CONDITION;
            ARENA_APPEND(arena, &set->prefixes, row->code);
        }
    }
    return set->codes.count || set->prefixes.count ||
           YAML_FAIL(set->node, err, "no built-in code set is called '%s'; try diabetes or covid",
                     set->builtin);
}

static bool read_own(struct code_set *set, struct arena *arena, struct error *err)
{
    const struct yaml_node *node = set->node;
    int table = 0;

    if (!yaml_require(node, "table", err) ||
        !yaml_choice(yaml_find(node, "table"), omop_table_names, &table, err) ||
        !read_words(node, "prefixes", &set->prefixes, arena, err) ||
        !read_words(node, "codes", &set->codes, arena, err) ||
        !read_words(node, "concept_ids", &set->concept_ids, arena, err) ||
        !read_words(node, "values", &set->values, arena, err) ||
        !read_words(node, "value_concept_ids", &set->value_concept_ids, arena, err) ||
        !yaml_string(yaml_find(node, "unit"), &set->unit, err) ||
        !yaml_number(yaml_find(node, "at_least"), &set->at_least, err) ||
        !yaml_number(yaml_find(node, "at_most"), &set->at_most, err) ||
        !yaml_bool(yaml_find(node, "above_range"), &set->above_range, err))
        return false;
    set->table = (enum omop_table)table;
    return set->prefixes.count || set->codes.count || set->concept_ids.count ||
           YAML_FAIL(node, err, "code set '%s' needs prefixes, codes or concept_ids", set->name);
}

static bool has_bounds(const struct code_set *set)
{
    return isfinite(set->at_least) || isfinite(set->at_most);
}

static unsigned column_if(bool needed, enum event_column column)
{
    return (unsigned)needed << column;
}

static bool settle_columns(struct code_set *set, struct error *err)
{
    unsigned results = column_if(set->values.count, COLUMN_VALUE) |
                       column_if(set->value_concept_ids.count, COLUMN_VALUE_CONCEPT) |
                       column_if(set->unit, COLUMN_UNIT) |
                       column_if(has_bounds(set) || set->above_range, COLUMN_NUMBER) |
                       column_if(set->above_range, COLUMN_RANGE_HIGH);

    set->columns = results | column_if(true, COLUMN_DATE) |
                   column_if(set->prefixes.count || set->codes.count, COLUMN_SOURCE) |
                   column_if(set->concept_ids.count, COLUMN_CONCEPT);
    return !results || omop_has_values(set->table) ||
           YAML_FAIL(set->node, err, "code set '%s' selects by result, but %s holds no results",
                     set->name, omop_table_names[set->table]);
}

bool code_set_read(struct code_set *set, const struct yaml_node *node, struct arena *arena,
                   struct error *err)
{
    static const char *const builtin_keys[] = {"builtin", "optional", "show_to_reviewers", NULL};
    static const char *const own_keys[] = {"table",
                                           "prefixes",
                                           "codes",
                                           "concept_ids",
                                           "values",
                                           "value_concept_ids",
                                           "unit",
                                           "at_least",
                                           "at_most",
                                           "above_range",
                                           "optional",
                                           "builtin",
                                           "show_to_reviewers",
                                           NULL};

    *set = (struct code_set){node->key, node, .at_least = -INFINITY, .at_most = INFINITY};
    return yaml_string(yaml_find(node, "builtin"), &set->builtin, err) &&
           yaml_check_keys(node, set->builtin ? builtin_keys : own_keys, err) &&
           yaml_bool(yaml_find(node, "optional"), &set->optional, err) &&
           yaml_bool(yaml_find(node, "show_to_reviewers"), &set->show_to_reviewers, err) &&
           (set->builtin ? read_builtin : read_own)(set, arena, err) && settle_columns(set, err);
}

static bool code_matches(struct text code, const char *pattern, bool whole)
{
    size_t at = 0;

    for (;; at++, pattern++) {
        while (at < code.length && code.at[at] == '.')
            at++;
        while (*pattern == '.')
            pattern++;
        if (!*pattern)
            return !whole || at == code.length;
        if (at == code.length ||
            toupper((unsigned char)code.at[at]) != toupper((unsigned char)*pattern))
            return false;
    }
}

static bool lists_code(const struct word_list *patterns, struct text code, bool whole)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (code_matches(code, patterns->items[i], whole))
            return true;
    }
    return false;
}

static bool lists_id(const struct word_list *ids, struct text cell)
{
    for (size_t i = 0; i < ids->count; i++) {
        if (omop_id(cell) == omop_id(text_of(ids->items[i])))
            return true;
    }
    return false;
}

static bool lists_word(const struct word_list *words, struct text cell)
{
    for (size_t i = 0; i < words->count; i++) {
        if (text_is_any_case(cell, words->items[i]))
            return true;
    }
    return false;
}

bool code_set_has_code(const struct code_set *set, struct text source, struct text concept)
{
    return lists_code(&set->prefixes, source, false) || lists_code(&set->codes, source, true) ||
           lists_id(&set->concept_ids, concept);
}

bool code_set_has_result(const struct code_set *set, struct csv *row)
{
    if ((set->values.count || set->value_concept_ids.count) &&
        !lists_word(&set->values, csv_text(row, COLUMN_VALUE)) &&
        !lists_id(&set->value_concept_ids, csv_text(row, COLUMN_VALUE_CONCEPT)))
        return false;
    if (set->unit && !text_is_any_case(csv_text(row, COLUMN_UNIT), set->unit))
        return false;
    if (!has_bounds(set) && !set->above_range)
        return true;

    double number = csv_number(row, COLUMN_NUMBER);

    return number >= set->at_least && number <= set->at_most &&
           (!set->above_range || number > csv_number(row, COLUMN_RANGE_HIGH));
}

static void describe_words(struct buffer *out, size_t start, const char *joint, const char *lead,
                           const struct word_list *words)
{
    enum { MOST_SHOWN = 12 };

    if (words->count)
        buffer_printf(out, "%s%s ", out->length > start ? joint : "", lead);
    for (size_t i = 0; i < LESSER(words->count, (size_t)MOST_SHOWN); i++)
        buffer_printf(out, "%s%s", i ? ", " : "", words->items[i]);
    if (words->count > MOST_SHOWN)
        buffer_printf(out, " and %zu more", words->count - MOST_SHOWN);
}

void code_set_describe(const struct code_set *set, struct buffer *out)
{
    size_t start = out->length;

    describe_words(out, start, "; or ", "starts with", &set->prefixes);
    describe_words(out, start, "; or ", "is", &set->codes);
    describe_words(out, start, "; or ", "has concept id", &set->concept_ids);
    describe_words(out, start, "; ", "result", &set->values);
    describe_words(out, start, set->values.count ? " or " : "; ", "result concept",
                   &set->value_concept_ids);
    if (isfinite(set->at_least))
        buffer_printf(out, "; at least %g", set->at_least);
    if (isfinite(set->at_most))
        buffer_printf(out, "; at most %g", set->at_most);
    if (set->unit)
        buffer_printf(out, "; in %s", set->unit);
    if (set->above_range)
        buffer_add_string(out, "; above its range");
}
