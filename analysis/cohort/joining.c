#include "analysis/cohort/joining.h"

#include "base/memory.h"

#include <stdlib.h>

void joining_start(struct joining *joining, const struct dataset *dataset)
{
    for (size_t table = 0; table < OMOP_TABLE_COUNT; table++) {
        const struct row_store *store = &dataset->tables[table];

        for (size_t i = 0; store->places[joining->join->field] >= 0 && i < store->count; i++) {
            uint64_t key = row_id(store, row_store_at(store, i), (int)joining->join->via);

            if (key != OMOP_NO_ID)
                id_lookup_add(&joining->keys, key);
        }
    }
    joining->found = xcalloc(joining->keys.count + 1, sizeof *joining->found);
    for (size_t i = 0; i < joining->keys.count; i++)
        joining->found[i] = (struct joined){OMOP_NO_ID, NOT_FOUND};
}

void joining_offer(struct joining *joining, uint64_t key, uint64_t value, uint32_t person)
{
    uint32_t number = id_lookup_find(&joining->keys, key);

    if (number != NOT_FOUND)
        joining->found[number] = (struct joined){value, person};
}

void joining_finish(struct joining *joining, struct dataset *dataset)
{
    for (size_t table = 0; table < OMOP_TABLE_COUNT; table++) {
        struct row_store *store = &dataset->tables[table];
        int8_t place = store->places[joining->join->field];

        for (size_t i = 0; place >= 0 && i < store->count; i++) {
            struct row *row = row_store_at(store, i);
            uint32_t number =
                id_lookup_find(&joining->keys, row_id(store, row, (int)joining->join->via));
            const struct joined *found = number == NOT_FOUND ? NULL : &joining->found[number];

            if (found && (found->person == NOT_FOUND || found->person == row->person))
                row->cells[place].id = found->value;
        }
    }
    id_lookup_free(&joining->keys);
    free(joining->found);
}

static bool offer_table(struct joining *joining, const struct omop_source *source,
                        struct error *err)
{
    enum { KEY, VALUE };
    const struct csv_column columns[] = {{joining->join->key}, {joining->join->value}, {0}};
    struct omop_file file;

    if (!omop_open(&file, source, joining->join->table, columns, err))
        return false;
    while (omop_next(&file))
        joining_offer(joining, omop_id(csv_text(file.csv, KEY)), omop_id(csv_text(file.csv, VALUE)),
                      NOT_FOUND);
    return csv_close(file.csv, err);
}

bool joining_read(const struct join *join, struct dataset *dataset, struct error *err)
{
    struct joining joining = {join};

    joining_start(&joining, dataset);

    bool ok = !joining.keys.count || !omop_has_table(dataset->source, join->table) ||
              offer_table(&joining, dataset->source, err);

    joining_finish(&joining, dataset);
    return ok;
}
