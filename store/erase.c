/* erase.c - both ends of the requests that remove a patient.
 *
 * The writer edits every block in steps, since a refused or unused message is in no index. Then,
 * with the store paused, the blocks that came meanwhile are edited and undelivered results are
 * cancelled. The patient's records go last, so an erasure that was cut short can be asked again. */
#include "base/memory.h"
#include "store/blocks.h"
#include "store/control_wire.h"
#include "store/internal.h"
#include "store/lookup.h"
#include "store/queue_tables.h"
#include "store/redact.h"
#include "store/requests.h"

#include <stdlib.h>

enum { BLOCKS_A_STEP = 64, BLOCKS_FOR_NAMES = 64 };

struct erasure {
    struct chore chore;
    struct call *call;
    struct arena arena;
    struct patient_number id;
    int64_t *keys;
    size_t key_count;
    struct redactor redactor;
    struct erasure_report report;

    struct database *db;
    int64_t next_block;
    bool paused;    /* so the queues may be changed */
    bool postponed; /* the block in hand has a result that must wait for that */
    struct {
        int64_t *items;
        size_t count, capacity;
    } postponed_blocks;
};

static bool is_patient(const struct erasure *erasure, int64_t key)
{
    return keys_hold(erasure->keys, erasure->key_count, key);
}

/* Empties the patient's slots in the run that reaches `place`. */
static void cancel_in_run(struct erasure *erasure, struct placement place)
{
    struct database *db = erasure->db;
    struct buffer run = {0};
    struct buffer edited = {0};
    int64_t cursor = route_cursor(db, place.route_key);
    int64_t cancelled = 0;
    struct slot slot;

    place.position = run_load(db, place, &run);
    for (struct unpacker in = {buffer_text(&run)}; slot_unpack(&in, &slot);) {
        if (is_patient(erasure, slot.patient_key)) {
            cancelled += slot.place.position > cursor;
            slot = (struct slot){.place = slot.place};
        }
        slot_pack(&edited, &slot);
    }
    if (edited.length != run.length) {
        run_save(db, place, buffer_text(&edited));
        db_run(db, "UPDATE routes SET cancelled = cancelled + ? WHERE key = ?",
               VALUES(NUMBER(cancelled), NUMBER(place.route_key)));
    }
    erasure->report.deliveries_cancelled += cancelled;
    buffer_free(&run);
    buffer_free(&edited);
}

/* Returns whether the result can be deleted now. */
static bool release_result(struct erasure *erasure, const struct stored_result *result)
{
    struct database *db = erasure->db;

    if (!erasure->paused)
        return !result_is_undelivered(db, result);
    for (size_t i = 0; i < result->placement_count; i++) {
        struct placement place = result->placements[i];

        if (slot_state(db, &place, route_cursor(db, place.route_key), NULL) == DELIVERY_WAITING)
            cancel_in_run(erasure, place);
    }
    return true;
}

static bool erase_results(struct erasure *erasure, struct stored_entry *entry)
{
    size_t count = entry->result_count;

    entry->result_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool own = is_patient(erasure, entry->results[i].patient_key);

        if (own && release_result(erasure, &entry->results[i])) {
            erasure->report.results_deleted++;
        } else {
            erasure->postponed |= own;
            entry->results[entry->result_count++] = entry->results[i];
        }
    }
    return entry->result_count < count;
}

static bool erase_message(struct erasure *erasure, struct stored_entry *entry)
{
    size_t count = entry->mention_count;
    struct text left = NO_TEXT;

    entry->mention_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_patient(erasure, entry->mentions[i].patient_key))
            entry->mentions[entry->mention_count++] = entry->mentions[i];
    }

    bool mentioned = entry->mention_count < count;

    if (!count)
        left = redact(&erasure->redactor, entry->message, ABOUT_UNKNOWN);
    else if (entry->mention_count)
        left = redact(&erasure->redactor, entry->message,
                      mentioned ? ABOUT_PATIENT_AND_OTHERS : ABOUT_OTHERS);
    if (text_equal(left, entry->message))
        return mentioned;
    erasure->report.messages_redacted += left.length > 0;
    erasure->report.messages_deleted += left.length == 0;
    entry->flags |= ENTRY_REDACTED;
    entry->message = left;
    if (!left.length)
        entry->refusal = NO_TEXT;
    return true;
}

static bool erase_from_entry(void *context, struct stored_entry *entry)
{
    bool changed = erase_message(context, entry);

    return erase_results(context, entry) || changed;
}

static bool edit_next_block(struct erasure *erasure)
{
    erasure->postponed = false;

    int64_t block = block_edit(erasure->db, erasure->next_block, erase_from_entry, erasure);

    if (erasure->postponed)
        LIST_APPEND(&erasure->postponed_blocks, block);
    if (block)
        erasure->next_block = block + 1;
    return block;
}

static void learn_names(struct erasure *erasure, int64_t key)
{
    struct rows *rows =
        db_query(erasure->db, "SELECT block FROM mentions WHERE patient = ? ORDER BY block LIMIT ?",
                 VALUES(NUMBER(key), NUMBER(BLOCKS_FOR_NAMES)));
    struct block_reader reader = {0};
    struct stored_entry entry;

    while (db_next(erasure->db, rows)) {
        block_load(&reader, erasure->db, column_number(rows, 0));
        while (block_next(&reader, &entry)) {
            if (entry_concerns(&entry, &key, 1))
                redactor_learn(&erasure->redactor, entry.message);
        }
    }
    block_reader_free(&reader);
}

static bool edit_blocks(struct chore *chore, struct database *db)
{
    struct erasure *erasure = (struct erasure *)chore;
    bool more = true;

    erasure->db = db;
    for (size_t i = 0; !erasure->next_block && i < erasure->key_count; i++)
        learn_names(erasure, erasure->keys[i]);
    for (int i = 0; more && i < BLOCKS_A_STEP; i++)
        more = edit_next_block(erasure);
    return more;
}

static void erase_parked(struct erasure *erasure, int64_t key)
{
    struct rows *rows =
        db_query(erasure->db, "DELETE FROM parked WHERE patient = ? RETURNING route, state",
                 VALUES(NUMBER(key)));

    while (db_next(erasure->db, rows)) {
        if (column_number(rows, 1) != PARKED_HELD)
            continue;
        erasure->report.deliveries_cancelled++;
        db_run(erasure->db, "UPDATE routes SET parked = parked - 1 WHERE key = ?",
               VALUES(NUMBER(column_number(rows, 0))));
    }
}

static bool finish_tables(struct erasure *erasure, struct store *store, struct error *err)
{
    struct route_state route = {0};

    erasure->db = store_pause(store, err);
    if (!erasure->db)
        return false;
    erasure->paused = true;
    for (size_t i = 0; i < erasure->postponed_blocks.count; i++)
        block_edit(erasure->db, erasure->postponed_blocks.items[i], erase_from_entry, erasure);
    while (edit_next_block(erasure))
        continue;
    /* A queue's first run may still hold results that have been delivered. */
    while (route_load_next(erasure->db, &erasure->arena, &route))
        cancel_in_run(erasure, (struct placement){route.key, 0});
    for (size_t i = 0; i < erasure->key_count; i++)
        erase_parked(erasure, erasure->keys[i]);
    return store_resume(store, err);
}

static void aim_at(struct erasure *erasure, const struct patient_match *match)
{
    struct redactor *redactor = &erasure->redactor;

    erasure->key_count = match->key_count;
    erasure->keys = arena_alloc(&erasure->arena, match->key_count * sizeof *erasure->keys);
    for (size_t i = 0; i < match->key_count; i++)
        erasure->keys[i] = match->keys[i];
    redactor->numbers.count = 0;
    for (size_t i = 0; i < match->number_count; i++) {
        struct patient_number id = {arena_copy(&redactor->arena, match->numbers[i].number),
                                    arena_copy(&redactor->arena, match->numbers[i].authority)};

        ARENA_APPEND(&redactor->arena, &redactor->numbers, id);
    }
    erasure->report.numbers = match->key_count ? (int64_t)match->number_count : 0;
    erasure->next_block = 0;
    erasure->postponed_blocks.count = 0;
}

/* Finds the patient, and starts from the first block again if a merge has changed who that is. A
 * number that no patient has may still be in refused messages. */
static bool identify(struct erasure *erasure, bool *changed, struct error *err)
{
    const struct patient_match nobody = {.numbers = &erasure->id, .number_count = 1};
    const struct patient_match *match = NULL;

    if (!lookup_patient(call_engine(erasure->call), erasure->id, &match, err))
        return false;
    if (!match)
        match = &nobody;
    *changed = match->key_count != erasure->key_count ||
               match->number_count != erasure->redactor.numbers.count;
    for (size_t i = 0; i < match->key_count; i++)
        *changed |= !is_patient(erasure, match->keys[i]);
    if (*changed)
        aim_at(erasure, match);
    return true;
}

static bool erase_records(struct erasure *erasure, struct store *store, struct error *err)
{
    return !erasure->key_count ||
           (registry_erase(call_engine(erasure->call), erasure->keys[0], err) &&
            store_sync(store, err));
}

static void conclude(struct erasure *erasure, const struct error *failure)
{
    call_answer(erasure->call, failure, BYTES_OF(erasure->report));
    redactor_free(&erasure->redactor);
    arena_free(&erasure->arena);
    free(erasure->postponed_blocks.items);
    free(erasure);
}

static void move_on(struct chore *chore, const struct error *failure)
{
    struct erasure *erasure = (struct erasure *)chore;
    struct store *store = call_store(erasure->call);
    bool changed = false;
    struct error err;

    if (failure || !identify(erasure, &changed, &err))
        conclude(erasure, failure ? failure : &err);
    else if (!changed)
        conclude(erasure, finish_tables(erasure, store, &err) && erase_records(erasure, store, &err)
                              ? NULL
                              : &err);
    /* Settling brings the patient's latest messages, and so their names, into the main file. */
    else if (store_settle(store, &err))
        pipeline_add_chore(store->pipeline, chore);
    else
        conclude(erasure, &err);
}

void serve_erase(struct call *call, struct text body)
{
    struct erasure *erasure = xmalloc(sizeof *erasure);
    struct unpacker in = {body};

    *erasure = (struct erasure){{edit_blocks, move_on}, call};
    erasure->id.number = arena_copy(&erasure->arena, unpack_text(&in));
    erasure->id.authority = arena_copy(&erasure->arena, unpack_text(&in));
    if (erasure->id.number.length)
        move_on(&erasure->chore, NULL);
    else
        conclude(erasure, &(struct error){"the patient's number is empty"});
}

void serve_wipe(struct call *call, UNUSED struct text body)
{
    struct error err;
    bool wiped = false;
    bool sound = store_wipe(call_store(call), &wiped, &err);

    call_answer(call, sound ? NULL : &err, BYTES_OF(wiped));
}

bool request_erase(struct control_client *client, struct patient_number id,
                   struct erasure_report *report, struct error *err)
{
    struct buffer body = {0};

    pack_text(&body, id.number);
    pack_text(&body, id.authority);

    bool answered =
        control_ask_counts(client, "erase", buffer_text(&body), report, sizeof *report, err);

    buffer_free(&body);
    return answered;
}

bool request_wipe(struct control_client *client, bool *wiped, struct error *err)
{
    return control_ask_counts(client, "wipe", NO_TEXT, wiped, sizeof *wiped, err);
}
