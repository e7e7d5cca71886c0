/* workspace.h - the records that one message reads and changes, unpacked.
 *
 * Nothing reaches the source until workspace_commit(). If a record cannot be read, loading goes on
 * with a blank one and the commit fails, so no caller in between needs a failure path. */
#pragma once

#include "base/arena.h"
#include "parsers/pack.h"
#include "scoring/records.h"

/* A record's first byte. The numbers are stored. */
enum record_type {
    RECORD_NONE,
    RECORD_COUNTER,
    RECORD_NUMBERS,
    RECORD_PATIENT,
    RECORD_VISIT,
    RECORD_TIMELINE,
};

enum { KEY_COUNTER = 1, KEY_SEEN_MESSAGES, KEY_WAITING_VISITS, FIRST_FREE_KEY };

struct workspace;

/* The first member of every unpacked record. */
struct record {
    const struct record_class *class;
    int64_t key;
    struct text before;
    bool changed; /* set it after a change; a record that packs as before is not put */
    bool deleted;
};

struct record_class {
    enum record_type type;
    size_t size;
    void (*pack)(struct buffer *out, const struct record *record);
    void (*unpack)(struct unpacker *in, struct record *record, struct arena *arena);
};

struct workspace {
    struct arena arena;
    struct record_source source;
    struct buffer scratch; /* for any function's use, until it calls another */
    bool failed;
    struct error error;

    struct {
        struct record **items;
        size_t count, capacity;
    } records;
    struct record **slots; /* the same records, by key */
    size_t slot_count;
    int64_t first_new_key;
};

/* Forgets the last message's records, and everything else in the arena. */
void workspace_begin(struct workspace *workspace);
MUST_CHECK bool workspace_commit(struct workspace *workspace, struct error *err);
void workspace_free(struct workspace *workspace);

/* An absent record loads as zeros. One key gives one object for as long as the message lasts. */
void *workspace_load(struct workspace *workspace, int64_t key, const struct record_class *class);

/* For a key that another record refers to: its absence means damage. */
void *workspace_require(struct workspace *workspace, int64_t key, const struct record_class *class);

/* A zeroed record under a new key. The `keys` - 1 keys after it are reserved for its use. */
void *workspace_create(struct workspace *workspace, const struct record_class *class, int keys);

void workspace_report_damage(struct workspace *workspace, int64_t key);

/* For walking every record: the first key not yet in use, and what a key holds. */
int64_t workspace_key_limit(struct workspace *workspace);
enum record_type workspace_peek(struct workspace *workspace, int64_t key);

static inline void record_delete(struct record *record)
{
    record->changed = record->deleted = true;
}
