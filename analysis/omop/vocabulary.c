#include "analysis/omop/vocabulary.h"

#include "analysis/omop/tables.h"
#include "base/memory.h"
#include "base/order.h"

#include <stdlib.h>

/* A concept that some set names, or that descends from one. */
struct concept {
    uint64_t id;
    bool wants_descendants, listed, invalid;
    struct {
        uint32_t *items; /* numbers of concepts */
        size_t count, capacity;
    } descendants;
    struct id_list sources; /* the concepts that map to it */
};

struct vocabulary {
    struct id_lookup numbers;
    struct concept *items;
    size_t count, capacity;
    bool lists_all; /* there is no concept table to say otherwise */
};

static uint32_t add_concept(struct vocabulary *vocabulary, uint64_t id)
{
    uint32_t number = id_lookup_add(&vocabulary->numbers, id);

    if (number == vocabulary->count)
        LIST_APPEND(vocabulary, (struct concept){id});
    return number;
}

static struct concept *find_concept(const struct vocabulary *vocabulary, uint64_t id)
{
    uint32_t number = id_lookup_find(&vocabulary->numbers, id);

    return number == NOT_FOUND ? NULL : &vocabulary->items[number];
}

/* Each table is read through these, of which it may have only the first. */
enum { CONCEPT, OTHER, INVALID_REASON, RELATIONSHIP };

static bool is_invalid(const struct csv *row, int column)
{
    return !omop_is_missing(csv_text(row, column));
}

static void take_descendant(struct vocabulary *vocabulary, struct concept *ancestor,
                            const struct csv *row)
{
    size_t number = (size_t)(ancestor - vocabulary->items);

    if (!ancestor->wants_descendants)
        return;

    /* This may move the ancestor. */
    uint32_t descendant = add_concept(vocabulary, omop_id(csv_text(row, OTHER)));

    LIST_APPEND(&vocabulary->items[number].descendants, descendant);
}

static void take_listing(struct vocabulary *vocabulary UNUSED, struct concept *concept,
                         const struct csv *row)
{
    concept->listed = true;
    concept->invalid = is_invalid(row, OTHER);
}

static void take_source(struct vocabulary *vocabulary UNUSED, struct concept *concept,
                        const struct csv *row)
{
    if (text_is(csv_text(row, RELATIONSHIP), "Maps to") && !is_invalid(row, INVALID_REASON))
        LIST_APPEND(&concept->sources, omop_id(csv_text(row, OTHER)));
}

/* In the order of reading: the first adds the concepts that the others are asked about. */
enum { ANCESTORS, CONCEPTS, CPT4_CONCEPTS, RELATIONSHIPS, TABLE_COUNT };

static const struct {
    const char *name;
    void (*take)(struct vocabulary *vocabulary, struct concept *concept, const struct csv *row);
    struct csv_column columns[RELATIONSHIP + 2];
} tables[TABLE_COUNT] = {
    {"concept_ancestor", take_descendant, {{"ancestor_concept_id"}, {"descendant_concept_id"}}},
    {"concept", take_listing, {{"concept_id"}, {"invalid_reason", true}}},
    /* Athena keeps these apart until a licence holder has fetched their names. */
    {"concept_cpt4", take_listing, {{"concept_id"}, {"invalid_reason", true}}},
    {"concept_relationship",
     take_source,
     {{"concept_id_2"}, {"concept_id_1"}, {"invalid_reason", true}, {"relationship_id"}}},
};

static bool go_without(struct vocabulary *vocabulary, size_t table, const struct error *cause,
                       struct text_lookup *missing, struct error *err)
{
    if (!missing)
        return FAIL(err,
                    "%s. The concept sets need it: give Athena's download to --vocabulary, or go "
                    "without by --allow-missing-tables",
                    cause->text);
    text_lookup_add(missing, text_of(tables[table].name));
    vocabulary->lists_all |= table == CONCEPTS;
    return true;
}

static bool read_table(struct vocabulary *vocabulary, const struct omop_source *source,
                       size_t table, struct text_lookup *missing, struct error *err)
{
    struct omop_file file;
    struct error cause;

    if (!omop_require_table(source, tables[table].name, &cause))
        return go_without(vocabulary, table, &cause, missing, err);
    if (!omop_open(&file, source, tables[table].name, tables[table].columns, err))
        return false;
    while (omop_next(&file)) {
        struct concept *concept = find_concept(vocabulary, omop_id(csv_text(file.csv, CONCEPT)));

        if (concept)
            tables[table].take(vocabulary, concept, file.csv);
    }
    /* Many exports have the vocabulary's headers and none of its rows. */
    error_set(&cause, "%s: the table has no rows", file.path);
    return csv_close(file.csv, err) && (file.rows || table == CPT4_CONCEPTS ||
                                        go_without(vocabulary, table, &cause, missing, err));
}

static void add_with_sources(struct id_list *ids, const struct concept *concept, bool mapped)
{
    LIST_APPEND(ids, concept->id);
    for (size_t i = 0; mapped && i < concept->sources.count; i++)
        LIST_APPEND(ids, concept->sources.items[i]);
}

static void expand_item(const struct vocabulary *vocabulary, struct concept_set *set,
                        const struct concept_item *item, struct id_list *ids)
{
    const struct concept *concept = find_concept(vocabulary, item->id);
    bool all_listed = set->as_given || vocabulary->lists_all;

    if (all_listed || concept->listed)
        add_with_sources(ids, concept, item->mapped);
    else
        set->unknown++;
    for (size_t i = 0; item->descendants && i < concept->descendants.count; i++) {
        const struct concept *descendant = &vocabulary->items[concept->descendants.items[i]];

        if (all_listed || (descendant->listed && !descendant->invalid))
            add_with_sources(ids, descendant, item->mapped);
    }
}

static bool list_has(const struct id_list *ids, uint64_t id)
{
    return ids->count && bsearch(&id, ids->items, ids->count, sizeof id, by_leading_uint64);
}

static struct id_list expand_items(const struct vocabulary *vocabulary, struct concept_set *set,
                                   bool excluded)
{
    struct id_list ids = {0};

    for (size_t i = 0; i < set->items.count; i++) {
        if (set->items.items[i].excluded == excluded)
            expand_item(vocabulary, set, &set->items.items[i], &ids);
    }
    if (ids.count)
        qsort(ids.items, ids.count, sizeof *ids.items, by_leading_uint64);
    return ids;
}

static void expand_set(const struct vocabulary *vocabulary, struct concept_set *set,
                       struct arena *arena)
{
    struct id_list in = expand_items(vocabulary, set, false),
                   out = expand_items(vocabulary, set, true);

    set->ids = (struct id_list){arena_alloc(arena, (in.count + 1) * sizeof(uint64_t))};
    for (size_t i = 0; i < in.count; i++) {
        if ((i == 0 || in.items[i] != in.items[i - 1]) && !list_has(&out, in.items[i]))
            set->ids.items[set->ids.count++] = in.items[i];
    }
    free(in.items);
    free(out.items);
}

static void add_items(struct vocabulary *vocabulary, const struct concept_set *set,
                      bool needed[TABLE_COUNT])
{
    for (size_t i = 0; i < set->items.count; i++) {
        const struct concept_item *item = &set->items.items[i];
        uint32_t number = add_concept(vocabulary, item->id);

        vocabulary->items[number].wants_descendants |= item->descendants;
        needed[ANCESTORS] |= item->descendants;
        needed[CONCEPTS] |= !set->as_given;
        needed[RELATIONSHIPS] |= item->mapped;
    }
}

bool vocabulary_expand(const struct concept_sets *sets, const struct omop_source *source,
                       struct text_lookup *missing, struct arena *arena, struct error *err)
{
    struct vocabulary vocabulary = {0};
    bool needed[TABLE_COUNT] = {0}, ok = true;

    for (size_t i = 0; i < sets->count; i++)
        add_items(&vocabulary, sets->items[i], needed);
    needed[CPT4_CONCEPTS] = needed[CONCEPTS] && omop_has_table(source, tables[CPT4_CONCEPTS].name);
    for (size_t table = 0; ok && table < TABLE_COUNT; table++)
        ok = !needed[table] || read_table(&vocabulary, source, table, missing, err);
    for (size_t i = 0; ok && i < sets->count; i++)
        expand_set(&vocabulary, sets->items[i], arena);
    for (size_t i = 0; i < vocabulary.count; i++) {
        free(vocabulary.items[i].descendants.items);
        free(vocabulary.items[i].sources.items);
    }
    free(vocabulary.items);
    id_lookup_free(&vocabulary.numbers);
    return ok;
}

bool concept_set_has(const struct concept_set *set, uint64_t id)
{
    return list_has(&set->ids, id);
}

static bool read_names(struct concept_names *names, struct csv_column name,
                       const struct omop_source *source, struct error *err)
{
    const struct csv_column columns[] = {{"concept_id"}, name, {0}};
    struct omop_file file;

    names->names = arena_zeroed(&names->arena, names->ids.count + 1, sizeof *names->names);
    if (!names->ids.count || !omop_has_table(source, "concept"))
        return true;
    if (!omop_open(&file, source, "concept", columns, err))
        return false;
    while (omop_next(&file)) {
        uint64_t id = omop_id(csv_text(file.csv, CONCEPT));
        uint32_t number = id_lookup_find(&names->ids, id);

        /* Concept 0 is called "No matching concept". */
        if (number != NOT_FOUND && id != 0 && csv_text(file.csv, OTHER).length)
            names->names[number] = arena_copy(&names->arena, csv_text(file.csv, OTHER)).at;
    }
    return csv_close(file.csv, err);
}

bool concept_names_read(struct concept_names *names, const struct omop_source *source,
                        struct error *err)
{
    return read_names(names, (struct csv_column){"concept_name"}, source, err);
}

bool concept_vocabularies_read(struct concept_names *names, const struct omop_source *source,
                               struct error *err)
{
    return read_names(names, (struct csv_column){"vocabulary_id", true}, source, err);
}

const char *concept_name(const struct concept_names *names, uint64_t id)
{
    uint32_t number = id_lookup_find(&names->ids, id);

    return number == NOT_FOUND || !names->names ? NULL : names->names[number];
}

void concept_names_free(struct concept_names *names)
{
    id_lookup_free(&names->ids);
    arena_free(&names->arena);
}
