/* blocks.h - entries in the main file, compressed some dozens at a time and indexed by patient.
 * A block is named by the number of the first entry that it ever held. */
#pragma once

#include "store/database.h"
#include "store/items.h"

/* The numbers are stored. */
enum block_content {
    HOLDS_MESSAGES = 1,
    HOLDS_RESULTS = 2,
    HOLDS_FINGERPRINTS = 4,
    HOLDS_PROBLEMS = 8,
};

/* A set of enum block_content. */
unsigned entry_holds(const struct stored_entry *entry);
bool entry_concerns(const struct stored_entry *entry, const int64_t *patient_keys,
                    size_t key_count);

/* Zero it, then set `db`. */
struct block_writer {
    struct database *db;
    int64_t first, received;
    unsigned holds;
    struct buffer entries, frame;
    struct {
        int64_t *items;
        size_t count, capacity;
    } patients;
};

/* Entries come in order. Each full block is written, and the last by block_writer_finish(). */
void block_writer_add(struct block_writer *writer, const struct stored_entry *entry);
void block_writer_finish(struct block_writer *writer);

/* A zeroed one is ready, and can be used for one block after another. */
struct block_reader {
    struct database *db;
    struct buffer entries;
    struct unpacker in;
    struct arena arena;
};

/* Loads the first block named `from` or above, and returns its name, or 0 if there is none. */
int64_t block_load(struct block_reader *reader, struct database *db, int64_t from);
/* The entry lasts until the next call. */
bool block_next(struct block_reader *reader, struct stored_entry *entry);
void block_reader_free(struct block_reader *reader);

/* Changes the entry, with whatever it points to lasting until the next call, and says if it did. */
typedef bool (*entry_editor)(void *context, struct stored_entry *entry);

/* Edits the block that block_load() would give, and returns its name, or 0. An entry or a block
 * that is left holding nothing is deleted. */
int64_t block_edit(struct database *db, int64_t from, entry_editor editor, void *context);
