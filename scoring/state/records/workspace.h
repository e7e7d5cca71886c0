/* workspace.h - the records that one message reads and changes, unpacked.
 *
 * Nothing reaches the source until workspace_commit(). If a record cannot be read, loading goes on
 * with a blank one and the commit fails, so no caller in between needs a failure path. */
#pragma once

#include "base/hash_table.h"
#include "scoring/records.h"
#include "scoring/state/records/fields.h"

/* A record's first byte. The numbers are stored. */
enum record_type {
    RECORD_NONE = 0,
    RECORD_COUNTER = 1,
    RECORD_NUMBERS = 2,
    RECORD_PATIENT = 3,
    RECORD_VISIT = 4,
    RECORD_TIMELINE = 5,
    RECORD_AUTHORITIES = 6,
    RECORD_JOB_TOTALS = 7,
    RECORD_FEED = 8,
    RECORD_WARD = 9,
};
_Static_assert(RECORD_WARD == 9, "record types are stored");

/* The records that there is one of. Those added later count down, among the hashed keys. */
enum {
    KEY_COUNTER = 1,
    KEY_SEEN_MESSAGES = 2,
    KEY_WAITING_VISITS = 3,
    FIRST_FREE_KEY = 4,
    KEY_AUTHORITIES = -1,
    KEY_JOBS = -2,
    KEY_JOB_TOTALS = -3,
    KEY_RECENT_PATIENTS = -4,
    KEY_ALERT_TIMERS = -5,
    KEY_FEED = -6,
};

struct workspace;

/* The first member of every unpacked record. */
struct record {
    const struct record_class *class;
    int64_t key;
    int64_t owner; /* see records.h; whoever loads or creates the record sets it */
    struct text before;
    bool changed; /* set it after a change; a record that packs as before is not put */
    bool deleted;
};

struct record_class {
    enum record_type type;
    struct layout layout;
    /* In place of the layout's fields, for a record that is one long sequence. */
    void (*pack)(struct buffer *out, const struct record *record);
    void (*unpack)(struct unpacker *in, struct record *record, struct arena *arena);
};

struct workspace {
    struct arena arena;
    struct record_source source;
    struct buffer scratch; /* for any function's use, until it calls another */
    bool failed;
    struct error error;
    bool has_no_jobs; /* as was last seen; it outlasts workspace_begin() */

    struct {
        struct record **items;
        size_t count, capacity;
    } records;
    struct hash_table by_key; /* the same records */
    int64_t first_new_key;
};

/* Forgets the last message's records, and everything else in the arena. */
void workspace_begin(struct workspace *workspace);
MUST_CHECK bool workspace_commit(struct workspace *workspace, struct error *err);
void workspace_free(struct workspace *workspace);

/* An absent record loads with its defaults. One key gives one object for as long as the message
 * lasts. */
void *workspace_load(struct workspace *workspace, int64_t key, const struct record_class *class);

/* For a key that another record refers to: its absence means damage. */
void *workspace_require(struct workspace *workspace, int64_t key, const struct record_class *class);

/* The first of that many new keys. */
int64_t workspace_reserve(struct workspace *workspace, int64_t count);

/* A blank record under a key that holds none. */
void *workspace_create(struct workspace *workspace, const struct record_class *class, int64_t key);

/* The same under a new key. If that is seen to be in use, the count of keys is damaged. */
void *workspace_add(struct workspace *workspace, const struct record_class *class);

/* Deletes a record without reading it. */
void workspace_discard(struct workspace *workspace, int64_t key, int64_t owner,
                       const struct record_class *class);

/* The object's tagged form, in the scratch buffer; and the reverse, into a zeroed object. */
struct text workspace_pack(struct workspace *workspace, const struct layout *layout,
                           const void *object);
void workspace_unpack(struct workspace *workspace, const struct layout *layout, struct text packed,
                      void *object);

void workspace_report_damage(struct workspace *workspace, int64_t key);

/* For walking every record: the first key not yet in use, and what a key holds. */
int64_t workspace_key_limit(struct workspace *workspace);
enum record_type workspace_peek(struct workspace *workspace, int64_t key);

static inline bool record_exists(const struct record *record)
{
    return !record->deleted && (record->before.length || record->changed);
}

static inline void record_delete(struct record *record)
{
    record->changed = record->deleted = true;
}
