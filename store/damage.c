#include "store/damage.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"

#include <inttypes.h>

enum { MOST_DAMAGED_ROWS = 1000 };

static const double SEARCH_SECONDS = 0.001;

static bool add_to_list(struct store *store, struct damaged_row row)
{
    for (size_t i = 0; i < store->damage.count; i++) {
        if (store->damage.items[i].table == row.table &&
            store->damage.items[i].number == row.number)
            return false;
    }
    if (store->damage.count == MOST_DAMAGED_ROWS)
        return false;
    LIST_APPEND(&store->damage, row);
    return true;
}

static void take_off_list(struct store *store, enum table table)
{
    for (size_t i = store->damage.count; i-- > 0;) {
        if (store->damage.items[i].table != (int)table)
            continue;
        store->damage.items[i] = store->damage.items[--store->damage.count];
        store->damage.saved = SIZE_MAX;
    }
}

void damage_note(struct store *store, enum table table, int64_t number)
{
    struct error what = {"a page is malformed"};

    if (store->failed)
        return;
    if (table < TABLE_COUNT)
        error_set(&what, "row %" PRId64 " of the table %s", number, table_name(table));
    error_set(&store->error, "%s is damaged (%s); restore a backup", store->path, what.text);
    store->met_damage = true;
    if (add_to_list(store, (struct damaged_row){(int)table, number}) && store->holds_lock)
        log_error("%s", store->error.text);
}

void damage_load(struct store *store)
{
    struct cursor cursor;

    cursor_open_query(&cursor, store, TABLE_DAMAGE, "SELECT * FROM damage", NULL);
    while (cursor_next(&cursor)) {
        int table = 0;

        while (table < TABLE_COUNT &&
               !text_is(row_bytes(&cursor.row, 0), table_name((enum table)table)))
            table++;
        add_to_list(store, (struct damaged_row){table, row_number(&cursor.row, 1)});
    }
    store->damage.saved = store->damage.count ? SIZE_MAX : 0;
    /* The list is about to be written again. */
    take_off_list(store, TABLE_DAMAGE);
}

void damage_save(struct store *store)
{
    if (store->damage.saved == store->damage.count)
        return;
    db_run(store_writing(store), "DELETE FROM damage", NULL);
    for (size_t i = 0; i < store->damage.count; i++) {
        struct damaged_row row = store->damage.items[i];

        row_insert(store, TABLE_DAMAGE,
                   ROW(WORDS(text_of(table_name((enum table)row.table))), NUMBER(row.number)));
    }
    store->damage.saved = store->damage.count;
}

/* Returns whether it has come to the end of the table. */
static bool search_table(struct store *store, double deadline)
{
    struct damage_search *search = &store->search;
    struct cursor cursor;
    bool more = true;

    cursor_open_range(&cursor, store, (enum table)search->table,
                      search->has_begun ? search->last + 1 : INT64_MIN, INT64_MAX);
    do
        more = cursor_next(&cursor);
    while (more && monotonic_seconds() < deadline);
    cursor_close(&cursor);
    search->has_begun = true;
    search->last = cursor.number;
    search->has_found |= cursor.met_damage;
    return !more || cursor.number == INT64_MAX;
}

void damage_search(struct store *store)
{
    struct damage_search *search = &store->search;
    double deadline = monotonic_seconds() + SEARCH_SECONDS;

    while (search->table < TABLE_DAMAGE && search_table(store, deadline) && !store->failed) {
        if (!search->has_found)
            take_off_list(store, (enum table)search->table);
        *search = (struct damage_search){search->table + 1};
    }
    search->table %= TABLE_DAMAGE;
}

void damage_review_pages(struct store *store)
{
    bool listed = false;

    for (size_t i = 0; i < store->damage.count; i++)
        listed |= store->damage.items[i].table == TABLE_COUNT;
    if (!listed)
        return;
    db_verify(store->db);
    if (!db_failed(store->db))
        take_off_list(store, TABLE_COUNT);
    db_pass_damage(store->db);
}
