#include "store/audit.h"

#include "base/utf8.h"
#include "store/reader.h"
#include "store/tables/row.h"

#include <stdlib.h>
#include <time.h>

enum { NANOSECONDS = 1000000000 };
enum { AUDIT_LOGIN = 2, AUDIT_COMMAND = 3, AUDIT_PATIENT_KEY = 4 };

/* Into a zeroed string of `size` bytes. A database may refuse text that is not UTF-8. */
static void copy_words(char *string, size_t size, struct text text)
{
    struct buffer printable = {0};

    buffer_add_printable(&printable, text);

    struct text kept = utf8_head(buffer_text(&printable), size - 1);
    memcpy(string, kept.at, kept.length);
    buffer_free(&printable);
}

static struct audit_line line_of(int64_t number, struct text login, struct text command,
                                 int64_t patient_key)
{
    struct audit_line line = {number, patient_key};

    copy_words(line.login, sizeof line.login, login);
    copy_words(line.command, sizeof line.command, command);
    return line;
}

struct audit_line audit_line_new(struct text login, struct text command, int64_t patient_key)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return line_of(now.tv_sec * NANOSECONDS + now.tv_nsec, login, command, patient_key);
}

int64_t audit_line_time(const struct audit_line *line)
{
    return line->number / NANOSECONDS;
}

void store_add_audit(struct store *store, const struct audit_line *line)
{
    if (store->failed)
        return;
    row_write(store, TABLE_AUDIT,
              "INSERT INTO audit VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
              ROW(NUMBER(line->number), NUMBER(audit_line_time(line)),
                  optional_words(text_of(line->login)), WORDS(text_of(line->command)),
                  line->patient_key ? NUMBER(line->patient_key) : NO_VALUE));
}

void audit_add_all(struct store *store, const struct audit_lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        store_add_audit(store, &lines->items[i]);
}

bool audit_commit_spooled(struct store *store, const char *state_dir,
                          bool (*commit)(struct store *store))
{
    struct audit_lines spooled = audit_spool_read(state_dir);

    audit_add_all(store, &spooled);

    bool committed = commit(store);

    if (committed)
        audit_spool_remove(state_dir, &spooled);
    free(spooled.items);
    return committed;
}

static bool commit_only_rows(struct store *store)
{
    db_commit(store->db);
    return !db_failed(store->db);
}

void audit_spool_hand_in(const char *state_dir, struct database *db)
{
    audit_commit_spooled(&(struct store){.db = db}, state_dir, commit_only_rows);
}

void audit_spool_send(const struct store_config *config)
{
    if (!config->postgresql)
        return;

    struct database *db = db_connect(config->postgresql, DATABASE_WRITER);

    audit_spool_hand_in(config->state_dir, db);
    db_close(db);
}

bool store_reader_each_audit(struct store_reader *reader, audit_visitor visitor, void *context,
                             struct error *err)
{
    const struct audit_lines *spooled = &reader->spooled;
    struct cursor cursor;
    const struct row *row = &cursor.row;
    size_t next = 0;
    bool going = true;

    cursor_open_all(&cursor, &reader->store, TABLE_AUDIT);
    while (going && cursor_next(&cursor)) {
        struct audit_line line =
            line_of(cursor.number, row_bytes(row, AUDIT_LOGIN), row_bytes(row, AUDIT_COMMAND),
                    row_number(row, AUDIT_PATIENT_KEY));

        for (; going && next < spooled->count && spooled->items[next].number <= line.number; next++)
            going = spooled->items[next].number == line.number ||
                    visitor(context, &spooled->items[next]);
        going = going && visitor(context, &line);
    }
    cursor_close(&cursor);
    for (; going && next < spooled->count; next++)
        going = visitor(context, &spooled->items[next]);
    return store_reader_check(reader, err);
}
