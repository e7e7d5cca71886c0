/* pg_walk.c - walks a table a page at a time.
 *
 * An export or an erasure makes one short walk after another, each a little further on. So such a
 * run gets pages that reach beyond what was asked, which serve its next walks with no round trip.
 * That is sound because only this connection writes, or else it reads from a snapshot. */
#include "base/memory.h"
#include "database/postgresql.h"

/* Most walks end after one row. Each page that is used up is followed by a larger one. */
enum { FIRST_PAGE_ROWS = 2, PAGE_GROWTH = 4, MOST_PAGE_ROWS = 256, LARGE_PAGE_BYTES = 1 << 20 };

/* A walk carries on a run if it starts no further than this after the one before. */
enum { LONGEST_STRIDE = 16 };

static bool is_before(struct db_key a, struct db_key b)
{
    return a.first < b.first || (a.first == b.first && a.second < b.second);
}

static struct db_key key_of(const struct answer *answer, int row)
{
    return (struct db_key){pg_value(answer->result, row, 0, NULL).number,
                           answer->walk.table->has_two_keys
                               ? pg_value(answer->result, row, 1, NULL).number
                               : INT64_MIN};
}

static int row_count(const struct answer *answer)
{
    return answer->result ? pq.PQntuples(answer->result) : 0;
}

static bool is_last_page(const struct answer *answer)
{
    return row_count(answer) < answer->walk.page_rows;
}

static int next_page_rows(const struct answer *answer)
{
    if (answer->result && pq.PQresultMemorySize(answer->result) > LARGE_PAGE_BYTES)
        return GREATER(answer->walk.page_rows / PAGE_GROWTH, FIRST_PAGE_ROWS);
    return LESSER(answer->walk.page_rows * PAGE_GROWTH, MOST_PAGE_ROWS);
}

static void fetch_page(struct answer *answer, struct db_key from, int rows, bool reads_ahead)
{
    struct walk *walk = &answer->walk;

    pg_ask(answer->rows.db, walk->table->select_page,
           VALUES(NUMBER(from.first), NUMBER(from.second),
                  NUMBER(reads_ahead ? INT64_MAX : walk->last), NUMBER(rows)));
    walk->page_from = from;
    walk->page_rows = rows;
    walk->has_read_ahead = reads_ahead && answer->result;
}

/* Moves to the first row at or after the key, if the page in hand is sure to have that. */
static bool find_in_page(struct answer *answer, struct db_key key)
{
    int low = 0, high = row_count(answer);

    if (!answer->walk.has_read_ahead || is_before(key, answer->walk.page_from))
        return false;
    while (low < high) {
        int middle = (low + high) / 2;

        if (is_before(key_of(answer, middle), key))
            low = middle + 1;
        else
            high = middle;
    }
    answer->next_row = low;
    return low < row_count(answer) || is_last_page(answer);
}

struct rows *db_walk(struct database *db, const struct db_table *table, struct db_key from,
                     int64_t last)
{
    if (db->failed)
        return NULL;

    struct postgresql *server = server_of(db);
    struct answer *answer = &server->answers[statement_slot(db, table->select_page)];
    struct walk *walk = &answer->walk;
    bool is_in_run = walk->may_run_on && from.first > walk->first &&
                     (uint64_t)from.first - (uint64_t)walk->first <= LONGEST_STRIDE;

    if (!walk->table)
        LIST_APPEND(&server->walks, walk);
    answer->rows.db = db;
    walk->table = table;
    walk->first = from.first;
    walk->last = last;
    walk->may_run_on = true;
    if (!find_in_page(answer, from))
        fetch_page(answer, from, is_in_run ? next_page_rows(answer) : FIRST_PAGE_ROWS, is_in_run);
    return &answer->rows;
}

bool walk_has_next(struct answer *answer)
{
    const struct walk *walk = &answer->walk;

    if (answer->next_row == row_count(answer) && !is_last_page(answer)) {
        struct db_key key = key_of(answer, answer->next_row - 1);
        int64_t *part = walk->table->has_two_keys ? &key.second : &key.first;

        if (*part == INT64_MAX)
            return false;
        ++*part;
        fetch_page(answer, key, next_page_rows(answer), walk->has_read_ahead);
    }
    return answer->next_row < row_count(answer) &&
           key_of(answer, answer->next_row).first <= walk->last;
}

void walks_note_change(struct postgresql *server, const char *sql)
{
    for (size_t i = 0; i < server->walks.count; i++) {
        struct walk *walk = server->walks.items[i];

        if (walk->may_run_on && strstr(sql, walk->table->name))
            walk->may_run_on = walk->has_read_ahead = false;
    }
}
