#include "store/format1/tail.h"

#include "base/calendar.h"
#include "base/hash.h"
#include "store/folder.h"

#include <errno.h>
#include <stdio.h>

enum { JOURNAL_COUNT = 2 };

/* In the machine's own byte order. It was not flushed, so it may be behind, but is never ahead. */
struct witness {
    int64_t journal_id;
    uint64_t last_commit;
    uint64_t named_in_file; /* the main file named these journals even without its log */
};

struct tail {
    struct old_store *store;
    sqlite3_stmt *put_record, *put_slot, *put_parking;
    struct buffer patched;
};

/* What has been unpacked since `start` was the rest. */
static struct text unpacked_since(struct text start, const struct unpacker *in)
{
    return text_head(start, start.length - in->rest.length);
}

static void take_message(struct old_store *store, struct unpacker *in)
{
    struct text start = in->rest;
    struct old_message message;

    arena_reset(&store->lists);
    old_message_unpack(in, &store->lists, &message);
    buffer_add(&store->tail_messages, unpacked_since(start, in));
    in->damaged |= message.number != ++store->totals.messages;
    store->totals.results += (int64_t)message.result_count;
    store->totals.refused += (message.flags & OLD_REFUSED) != 0;
    store->totals.quarantined += (message.flags & OLD_QUARANTINED) != 0;
    store->totals.conflicts += (message.flags & OLD_CONFLICT) != 0;
    if (store->first_live_day == NO_TIME && !(message.flags & (OLD_IMPORTED | OLD_REFUSED)))
        store->first_live_day = message.received - message.received % DAY;
}

static void take_patch(struct tail *tail, struct unpacker *in)
{
    struct record_source records = old_store_records(tail->store);
    struct text before = NO_TEXT;
    struct old_patch patch;
    struct error sticks;

    old_patch_unpack(in, &patch);
    if (!records.get(records.context, patch.key, &before, &sticks) ||
        patch.head + patch.tail > before.length) {
        old_file_damaged(tail->store->main, "a change does not fit its patient record");
        return;
    }
    tail->patched.length = 0;
    buffer_add(&tail->patched, text_head(before, patch.head));
    buffer_add(&tail->patched, patch.middle);
    buffer_add(&tail->patched, text_skip(before, before.length - patch.tail));
    sqlite3_reset(tail->store->sql.changed_record);
    old_bind_bytes(old_query(tail->put_record, patch.key, 0), 2, buffer_text(&tail->patched));
    old_next(tail->store->main, tail->put_record);
}

/* Binds the next slot to a statement, as its route, its position and its bytes. */
static sqlite3_stmt *bind_slot(sqlite3_stmt *statement, struct unpacker *in)
{
    struct text start = in->rest;
    struct old_slot slot;

    old_slot_unpack(in, &slot);
    old_query(statement, slot.place.route_key, slot.place.position);
    old_bind_bytes(statement, 3, unpacked_since(start, in));
    return statement;
}

static void take_parking(struct tail *tail, struct unpacker *in)
{
    int64_t time = unpack_signed(in);
    struct text reason = unpack_text(in);

    sqlite3_bind_int64(bind_slot(tail->put_parking, in), 4, time);
    old_bind_bytes(tail->put_parking, 5, reason);
    old_next(tail->store->main, tail->put_parking);
}

static void take_route(struct old_store *store, struct unpacker *in)
{
    struct old_route route;

    old_route_unpack(in, &route);

    struct old_route *known = &old_store_queue(store, route.key)->route;

    route.name =
        text_equal(route.name, known->name) ? known->name : arena_copy(&store->names, route.name);
    *known = route;
}

static void take_commit(struct tail *tail, struct text items)
{
    struct old_store *store = tail->store;
    struct unpacker in = {items};

    while (in.rest.length && !in.damaged && !store->main->failed) {
        switch (unpack_unsigned(&in)) {
        case OLD_ITEM_MESSAGE:
            take_message(store, &in);
            break;
        case OLD_ITEM_PATCH:
            take_patch(tail, &in);
            break;
        case OLD_ITEM_SLOT:
            old_next(store->main, bind_slot(tail->put_slot, &in));
            break;
        case OLD_ITEM_ROUTE:
            take_route(store, &in);
            break;
        case OLD_ITEM_PARKING:
            take_parking(tail, &in);
            break;
        default:
            in.damaged = true;
        }
    }
    if (in.damaged)
        old_file_damaged(store->main, "a commit in its journals cannot be read");
}

static void take_journal(struct tail *tail, struct old_file *journal)
{
    struct old_store *store = tail->store;
    sqlite3_stmt *row =
        old_prepare(journal, "SELECT ticket, follows, checksum, items FROM commits ORDER BY 1");

    if (old_number(journal, "PRAGMA user_version") != store->journal_id)
        old_file_damaged(journal, "it is not of the same store as " MAIN_FILE);
    while (!store->main->failed && old_next(journal, row)) {
        uint64_t ticket = (uint64_t)sqlite3_column_int64(row, 0);
        struct text items = old_bytes(row, 3);

        if ((uint64_t)sqlite3_column_int64(row, 2) != hash_text(items, ticket)) {
            old_file_damaged(journal, "a commit fails its checksum");
        } else if (ticket > store->last_commit) {
            if ((uint64_t)sqlite3_column_int64(row, 1) != store->last_commit)
                old_file_damaged(store->main, "commits are missing between it and its journals");
            take_commit(tail, items);
            store->last_commit = ticket;
        }
    }
}

static int64_t oldest_commit(struct old_file *journal)
{
    return old_number(journal, "SELECT min(ticket) FROM commits");
}

static bool take_journals(struct old_store *store, struct old_file *const *journals,
                          struct error *err)
{
    struct tail tail = {
        store,
        old_prepare(store->main, "REPLACE INTO changed_records VALUES (?, ?)"),
        old_prepare(store->main, "REPLACE INTO tail_slots VALUES (?, ?, ?)"),
        old_prepare(store->main, "REPLACE INTO tail_parkings VALUES (?, ?, ?, ?, ?)"),
    };
    size_t older = oldest_commit(journals[1]) < oldest_commit(journals[0]);

    take_journal(&tail, journals[older]);
    take_journal(&tail, journals[!older]);
    buffer_free(&tail.patched);
    return old_file_check(journals[0], err) && old_file_check(journals[1], err) &&
           old_store_check(store, err);
}

/* One that is absent or cut short says nothing. */
static bool read_witness(const char *folder, struct witness *witness, struct error *err)
{
    struct path path = path_in(folder, OLD_WITNESS);
    FILE *file = fopen(path.text, "rbe");

    if (!file)
        return errno == ENOENT || FAIL(err, "cannot read %s: %s", path.text, strerror(errno));
    if (fread(witness, sizeof *witness, 1, file) != 1)
        *witness = (struct witness){0};

    bool read = !ferror(file) || FAIL(err, "cannot read %s: %s", path.text, strerror(errno));

    fclose(file);
    return read;
}

/* SQLite applies a log to whatever file has the right name, and says nothing. */
static bool main_was_replaced(const struct old_store *store, const struct witness *witness)
{
    if (witness->journal_id != store->journal_id)
        return witness->journal_id != 0;

    struct old_file *alone = old_file_open(store->main->path, false);
    bool replaced = witness->named_in_file && !old_number(alone, "SELECT journal_id FROM state") &&
                    !alone->failed;

    old_file_close(alone);
    return replaced;
}

static bool two_stores(const char *folder, struct error *err)
{
    return FAIL(err,
                "%s holds files of two stores, as when a copy is put over one that crashed; "
                "restore into an empty folder",
                folder);
}

static bool has_last_commit(const struct old_store *store, const struct witness *witness,
                            const char *folder, struct error *err)
{
    return witness->last_commit <= store->last_commit ||
           FAIL(err,
                "the store in %s is damaged: acknowledged messages are missing from its journals; "
                "restore a backup, or delete " OLD_WITNESS " to go on without them",
                folder);
}

/* A journal that the main file does not name was empty, or was still being made, and so may be no
 * database at all. */
static bool is_unused(const struct old_store *store, struct old_file *journal,
                      const struct witness *witness, const char *folder, struct error *err)
{
    if (!path_exists(journal->path))
        return true;
    if (oldest_commit(journal))
        return two_stores(folder, err);
    return journal->damaged ? has_last_commit(store, witness, folder, err)
                            : old_file_check(journal, err);
}

static bool load(struct old_store *store, struct old_file *const *journals,
                 const struct witness *witness, const char *folder, struct error *err)
{
    if (!store->journal_id)
        return is_unused(store, journals[0], witness, folder, err) &&
               is_unused(store, journals[1], witness, folder, err);
    if (main_was_replaced(store, witness))
        return two_stores(folder, err);
    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        if (!path_exists(journals[i]->path))
            return FAIL(err, "the store is damaged: %s is missing; restore a backup",
                        journals[i]->path);
    }
    return take_journals(store, journals, err) && has_last_commit(store, witness, folder, err);
}

bool old_tail_load(struct old_store *store, const char *folder, struct error *err)
{
    struct old_file *journals[JOURNAL_COUNT];
    struct witness witness = {0};

    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        struct path path = path_in(folder, i ? OLD_JOURNAL_B : OLD_JOURNAL_A);

        journals[i] = old_file_open(path.text, true);
    }

    bool loaded =
        read_witness(folder, &witness, err) && load(store, journals, &witness, folder, err);

    for (size_t i = 0; i < JOURNAL_COUNT; i++)
        old_file_close(journals[i]);
    return loaded;
}
