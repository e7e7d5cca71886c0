#include "analysis/cohort/circe/circe.h"

#include "analysis/cohort/circe/reader.h"
#include "base/buffer.h"
#include "parsers/hl7/charset.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES = 256 << 20 };

static void read_concept_set(struct reader *reader, json_t *object, struct concept_set *set)
{
    json_t *expression =
        reader_required(reader, object, "a concept set", "expression", JSON_OBJECT);
    const json_t *items = reader_member(reader, expression, "items", JSON_ARRAY);

    set->name = reader_string(reader, object, "name", "");
    reader_check_keys(reader, expression, "a concept set's expression", "items ");
    set->items.items =
        arena_zeroed(reader->arena, json_array_size(items) + 1, sizeof *set->items.items);
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);

        reader_check_keys(reader, item, "a concept set's item",
                          "concept isExcluded includeDescendants includeMapped ");
        set->items.items[set->items.count++] =
            (struct concept_item){reader_concept(reader, json_object_get(item, "concept")),
                                  reader_flag(reader, item, "isExcluded"),
                                  reader_flag(reader, item, "includeDescendants"),
                                  reader_flag(reader, item, "includeMapped")};
    }
}

static void read_concept_sets(struct reader *reader, const json_t *list)
{
    reader->sets = arena_zeroed(reader->arena, json_array_size(list) + 1, sizeof *reader->sets);
    for (size_t i = 0; !reader->failed && i < json_array_size(list); i++) {
        json_t *object = json_array_get(list, i);
        int64_t id = reader_integer(reader, object, "id", -1);

        if (id < 0 || id_lookup_add(&reader->set_ids, (uint64_t)id) != i)
            reader_fail(reader, "each concept set needs an id of its own");
        read_concept_set(reader, object, &reader->sets[i]);
    }
}

static struct criterion_list read_criteria(struct reader *reader, const json_t *object,
                                           const char *key)
{
    const json_t *list = reader_member(reader, object, key, JSON_ARRAY);
    struct criterion_list criteria = {0};

    for (size_t i = 0; i < json_array_size(list); i++)
        ARENA_APPEND(reader->arena, &criteria,
                     circe_read_criterion(reader, json_array_get(list, i)));
    return criteria;
}

/* Circe's own default is First. */
static enum limit read_limit(struct reader *reader, const json_t *object, const char *key)
{
    json_t *limit = reader_member(reader, object, key, JSON_OBJECT);

    reader_check_keys(reader, limit, key, "Type ");
    return (enum limit)reader_choice(reader, limit, "Type", "All First Last ", LIMIT_FIRST);
}

static bool mixes_fixed_and_own_starts(const struct criterion_list *criteria)
{
    size_t fixed = 0;

    for (size_t i = 0; i < criteria->count; i++)
        fixed += criteria->items[i].fixed_start != NO_DAY;
    return fixed > 0 && fixed < criteria->count;
}

static void read_entry(struct reader *reader, json_t *object, struct definition *definition)
{
    json_t *window = reader_member(reader, object, "ObservationWindow", JSON_OBJECT);

    reader_check_keys(reader, object, "PrimaryCriteria",
                      "CriteriaList ObservationWindow PrimaryCriteriaLimit ");
    reader_check_keys(reader, window, "ObservationWindow", "PriorDays PostDays ");
    definition->entry = read_criteria(reader, object, "CriteriaList");
    definition->prior_days = reader_days(reader, window, "PriorDays");
    definition->post_days = reader_days(reader, window, "PostDays");
    definition->entry_limit = read_limit(reader, object, "PrimaryCriteriaLimit");
    if (!definition->entry.count)
        reader_fail(reader, "PrimaryCriteria lists no entry events");
    if (definition->entry_limit != LIMIT_ALL && mixes_fixed_and_own_starts(&definition->entry))
        reader_fail(reader,
                    "a PrimaryCriteriaLimit on a UserDefinedPeriod beside other entry events is "
                    "not supported: OHDSI's SQL orders it by another date than the one given");
}

static void read_rules(struct reader *reader, const json_t *root, struct definition *definition)
{
    json_t *additional = reader_member(reader, root, "AdditionalCriteria", JSON_OBJECT);
    const json_t *list = reader_member(reader, root, "InclusionRules", JSON_ARRAY);

    if (additional) {
        definition->additional = arena_alloc(reader->arena, sizeof *definition->additional);
        *definition->additional = circe_read_group(reader, additional);
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *object = json_array_get(list, i);

        reader_check_keys(reader, object, "an inclusion rule", "name description expression ");

        struct inclusion_rule rule = {
            reader_string(reader, object, "name", "(an unnamed rule)"),
            circe_read_group(reader, reader_required(reader, object, "an inclusion rule",
                                                     "expression", JSON_OBJECT))};

        ARENA_APPEND(reader->arena, &definition->rules, rule);
    }
    definition->qualified_limit = read_limit(reader, root, "QualifiedLimit");
    definition->final_limit = read_limit(reader, root, "ExpressionLimit");
}

static void read_custom_era(struct reader *reader, json_t *era, struct definition *definition)
{
    struct concept_set *drugs = reader_required_set(reader, era, "CustomEra", "DrugCodesetId");

    reader_check_keys(reader, era, "CustomEra", "DrugCodesetId GapDays Offset DaysSupplyOverride ");
    definition->exit = EXIT_AT_ERA_END;
    definition->exposures = criterion_of((struct selection){OMOP_DRUG, drugs, drugs, .any = true});
    definition->exposures.supply_days = (int32_t)GREATER(
        LESSER(reader_integer(reader, era, "DaysSupplyOverride", 0), MOST_OFFSET), 0);
    if (reader_integer(reader, era, "DaysSupplyOverride", 1) < 1)
        reader_fail(reader, "DaysSupplyOverride must be 1 or more");
    definition->gap_days = reader_days(reader, era, "GapDays");
    definition->exit_date.days = reader_days(reader, era, "Offset");
}

static void read_strategy(struct reader *reader, json_t *strategy, struct definition *definition)
{
    json_t *offset = reader_member(reader, strategy, "DateOffset", JSON_OBJECT);
    json_t *era = reader_member(reader, strategy, "CustomEra", JSON_OBJECT);

    reader_check_keys(reader, strategy, "EndStrategy", "DateOffset CustomEra ");
    reader_check_keys(reader, offset, "DateOffset", "DateField Offset ");
    if (offset && era)
        reader_fail(reader, "EndStrategy has both DateOffset and CustomEra");
    if (offset) {
        definition->exit = EXIT_AT_OFFSET;
        definition->exit_date = (struct shifted_date){
            reader_choice(reader, offset, "DateField", "StartDate EndDate ", 0),
            reader_days(reader, offset, "Offset")};
    }
    if (era)
        read_custom_era(reader, era, definition);
}

static void read_exit(struct reader *reader, const json_t *root, struct definition *definition)
{
    json_t *collapse = reader_member(reader, root, "CollapseSettings", JSON_OBJECT);
    json_t *window = reader_member(reader, root, "CensorWindow", JSON_OBJECT);

    read_strategy(reader, reader_member(reader, root, "EndStrategy", JSON_OBJECT), definition);
    definition->censoring = read_criteria(reader, root, "CensoringCriteria");
    reader_check_keys(reader, collapse, "CollapseSettings", "CollapseType EraPad ");
    reader_choice(reader, collapse, "CollapseType", "ERA ", 0);
    definition->era_pad = reader_days(reader, collapse, "EraPad");
    reader_check_keys(reader, window, "CensorWindow", "StartDate EndDate ");
    definition->censor_start = reader_date(reader, window, "StartDate", -ENDLESS);
    definition->censor_end = reader_date(reader, window, "EndDate", ENDLESS);
}

static void read_definition(struct reader *reader, json_t *root, struct definition *definition)
{
    json_t *primary = reader_member(reader, root, "PrimaryCriteria", JSON_OBJECT);

    if (!primary)
        reader_fail(reader, "is not an ATLAS cohort definition: it has no PrimaryCriteria");
    reader_check_keys(
        reader, root, "the definition",
        "Title cdmVersionRange ConceptSets PrimaryCriteria AdditionalCriteria QualifiedLimit "
        "InclusionRules ExpressionLimit EndStrategy CensoringCriteria CollapseSettings "
        "CensorWindow ");
    read_concept_sets(reader, reader_member(reader, root, "ConceptSets", JSON_ARRAY));
    read_entry(reader, primary, definition);
    read_rules(reader, root, definition);
    read_exit(reader, root, definition);
}

static bool read_file(const char *path, struct buffer *contents, struct error *err)
{
    enum { CHUNK = 1 << 16 };
    FILE *file = fopen(path, "rbe");

    if (!file)
        return FAIL(err, "cannot be opened: %s", strerror(errno));
    while (!feof(file) && !ferror(file) && contents->length <= MOST_BYTES)
        contents->length += fread(buffer_reserve(contents, CHUNK), 1, CHUNK, file);

    int cause = ferror(file) ? errno : 0;

    fclose(file);
    if (cause)
        return FAIL(err, "cannot be read: %s", strerror(cause));
    return contents->length <= MOST_BYTES || FAIL(err, "is over %d MB", MOST_BYTES >> 20);
}

/* Editors on Windows add a byte-order mark, and R there saves in the Western code page. */
static json_t *parse(struct text bytes, struct arena *scratch, struct error *err)
{
    json_error_t fault;

    if (memchr(bytes.at, '\0', bytes.length)) {
        error_set(err, "is not UTF-8 text: save it as UTF-8");
        return NULL;
    }
    if (text_starts_with(bytes, TEXT("\xef\xbb\xbf")))
        bytes = text_skip(bytes, 3);

    json_t *root = json_loadb(bytes.at, bytes.length, JSON_REJECT_DUPLICATES, &fault);

    if (!root && json_error_code(&fault) == json_error_invalid_utf8) {
        bytes = charset_to_utf8("CP1252", bytes, scratch);
        root = json_loadb(bytes.at, bytes.length, JSON_REJECT_DUPLICATES, &fault);
    }
    if (!root)
        error_set(err, "is not JSON: on line %d, %s", fault.line, fault.text);
    return root;
}

/* ATLAS's WebAPI wraps the definition, as an object or as text, in one with its name and history.
 */
static json_t *unwrap(json_t *root, struct arena *scratch, struct error *err)
{
    json_t *inner = json_object_get(root, "expression");

    if (json_is_string(inner))
        return parse(text_of(json_string_value(inner)), scratch, err);
    return inner ? inner : root;
}

/* jansson makes and frees several small blocks for each value, which was most of its time. So while
 * a file is read, it takes them from this arena, and they all end together. */
static struct arena json_blocks;

static void *take_block(size_t size)
{
    return arena_alloc(&json_blocks, size);
}

static void leave_block(void *block UNUSED)
{
}

static const char *name_of(const char *path, struct arena *arena)
{
    const char *slash = strrchr(path, '/');
    struct text name = text_of(slash ? slash + 1 : path);

    if (name.length > 5 && text_is_any_case(text_skip(name, name.length - 5), ".json"))
        name.length -= 5;
    return arena_copy(arena, name).at;
}

bool circe_load(struct definition *definition, const char *path, struct arena *arena,
                struct error *err)
{
    struct reader reader = {arena, err};
    struct buffer contents = {0};

    *definition = (struct definition){name_of(path, arena)};
    json_set_alloc_funcs(take_block, leave_block);

    json_t *root =
        read_file(path, &contents, err) ? parse(buffer_text(&contents), &json_blocks, err) : NULL;

    root = root ? unwrap(root, &json_blocks, err) : NULL;
    if (root)
        read_definition(&reader, root, definition);
    json_set_alloc_funcs(malloc, free);
    arena_free(&json_blocks);
    id_lookup_free(&reader.set_ids);
    buffer_free(&contents);
    if (root && !reader.failed)
        return true;
    error_prefix(err, "%s", path);
    return false;
}
