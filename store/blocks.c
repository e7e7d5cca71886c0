#include "store/blocks.h"

#include "base/memory.h"
#include "parsers/calendar.h"
#include "store/compress.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 64 * 1024 };

unsigned entry_holds(const struct stored_entry *entry)
{
    bool problem = entry->flags & (ENTRY_REFUSED | ENTRY_QUARANTINED | ENTRY_CONFLICT);
    bool message = entry->message.length || entry->refusal.length;

    return (message ? HOLDS_MESSAGES : 0) | (message && problem ? HOLDS_PROBLEMS : 0) |
           (entry->result_count ? HOLDS_RESULTS : 0) |
           (entry->fingerprint[0] || entry->fingerprint[1] ? HOLDS_FINGERPRINTS : 0);
}

/* Index 0 and up, to mention_count + result_count. */
static int64_t patient_at(const struct stored_entry *entry, size_t index)
{
    return index < entry->mention_count ? entry->mentions[index].patient_key
                                        : entry->results[index - entry->mention_count].patient_key;
}

bool entry_concerns(const struct stored_entry *entry, const int64_t *patient_keys, size_t key_count)
{
    for (size_t i = 0; i < entry->mention_count + entry->result_count; i++) {
        if (keys_hold(patient_keys, key_count, patient_at(entry, i)))
            return true;
    }
    return false;
}

static void note_patients(struct block_writer *writer, const struct stored_entry *entry)
{
    for (size_t i = 0; i < entry->mention_count + entry->result_count; i++) {
        if (i == 0 || patient_at(entry, i) != patient_at(entry, i - 1))
            LIST_APPEND(&writer->patients, patient_at(entry, i));
    }
}

static void append(struct block_writer *writer, const struct stored_entry *entry)
{
    entry_pack(&writer->entries, entry);
    writer->holds |= entry_holds(entry);
    writer->received = GREATER(writer->received, entry->received);
    note_patients(writer, entry);
}

static void run_for_patients(const struct block_writer *writer, const char *sql)
{
    for (size_t i = 0; i < writer->patients.count; i++)
        db_run(writer->db, sql, VALUES(NUMBER(writer->patients.items[i]), NUMBER(writer->first)));
}

static void write_block(struct block_writer *writer)
{
    if (!writer->entries.length)
        return;

    struct text frame = compress_bytes(&writer->frame, buffer_text(&writer->entries));

    db_run(writer->db, "INSERT INTO blocks VALUES (?, ?, ?, ?)",
           VALUES(NUMBER(writer->first), NUMBER(writer->received), NUMBER(writer->holds),
                  BYTES(frame)));
    run_for_patients(writer, "INSERT OR IGNORE INTO mentions VALUES (?, ?)");
    writer->entries.length = writer->patients.count = 0;
    writer->received = 0;
    writer->holds = 0;
}

static void free_writer(struct block_writer *writer)
{
    buffer_free(&writer->entries);
    buffer_free(&writer->frame);
    free(writer->patients.items);
}

/* Retention goes by a block's newest entry, so a block never spans two days. */
void block_writer_add(struct block_writer *writer, const struct stored_entry *entry)
{
    if (writer->entries.length >= BLOCK_BYTES || entry->received / DAY != writer->received / DAY)
        write_block(writer);
    if (!writer->entries.length)
        writer->first = entry->number;
    append(writer, entry);
}

void block_writer_finish(struct block_writer *writer)
{
    write_block(writer);
    free_writer(writer);
}

int64_t block_load(struct block_reader *reader, struct database *db, int64_t from)
{
    struct rows *row =
        db_query(db, "SELECT first, bytes FROM blocks WHERE first >= ? ORDER BY first LIMIT 1",
                 VALUES(NUMBER(from)));
    int64_t first = 0;

    reader->db = db;
    reader->in = (struct unpacker){NO_TEXT};
    if (db_next(db, row)) {
        first = column_number(row, 0);
        reader->in.rest = expand_bytes(db, &reader->entries, column_bytes(row, 1));
    }
    db_finish(row);
    return db_failed(db) ? 0 : first;
}

bool block_next(struct block_reader *reader, struct stored_entry *entry)
{
    arena_reset(&reader->arena);
    if (entry_unpack(&reader->in, &reader->arena, entry))
        return true;
    if (reader->in.damaged)
        db_damaged(reader->db, "a stored message cannot be read");
    return false;
}

void block_reader_free(struct block_reader *reader)
{
    buffer_free(&reader->entries);
    arena_free(&reader->arena);
}

int64_t block_edit(struct database *db, int64_t from, entry_editor editor, void *context)
{
    struct block_reader reader = {0};
    struct block_writer old = {.db = db, .first = block_load(&reader, db, from)};
    struct block_writer edited = old;
    struct stored_entry entry;
    bool changed = false;

    while (block_next(&reader, &entry)) {
        note_patients(&old, &entry);
        changed |= editor(context, &entry);
        if (!(entry_holds(&entry) & (HOLDS_MESSAGES | HOLDS_RESULTS))) {
            entry.control_id = NO_TEXT;
            entry.mention_count = 0;
        }
        if (entry_holds(&entry))
            append(&edited, &entry);
    }
    if (changed) {
        db_run(db, "DELETE FROM blocks WHERE first = ?", VALUES(NUMBER(old.first)));
        run_for_patients(&old, "DELETE FROM mentions WHERE patient = ? AND block = ?");
        write_block(&edited);
    }
    free_writer(&old);
    free_writer(&edited);
    block_reader_free(&reader);
    return old.first;
}
