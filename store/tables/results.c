/* results.c - the table `stored_results`, and `identities`, which holds the texts in it that can
 * identify a patient. */
#include "base/hash.h"
#include "base/hash_table.h"
#include "base/memory.h"
#include "scoring/alerts/rules.h"
#include "store/damage.h"
#include "store/erasing.h"
#include "store/seal.h"
#include "store/tables/entries.h"

#include <math.h>
#include <stdlib.h>

enum {
    RESULT_PATIENT_KEY = 3,
    RESULT_VISIT_KEY = 4,
    RESULT_IDENTITY = 5,
    RESULT_ID = 6,
    RESULT_SEALED = 19,
};

enum { IDENTITY_FIRST_TEXT = 3, IDENTITY_WARD = 6, IDENTITY_TEXTS = 4 };

/* Several times as many as a large hospital has in use. */
enum { MOST_KNOWN_IDENTITIES = 32768 };

/* A second row for one identity does no harm, so one that is not known here is never looked up. */
struct identities {
    int64_t last_number;
    struct hash_table number_by_hash;
};

static struct identities *identities_of(struct store *store)
{
    if (store->identities)
        return store->identities;
    store->identities = xcalloc(1, sizeof *store->identities);
    store->identities->last_number =
        db_number(store->db, "SELECT max(number) FROM identities", NULL);
    return store->identities;
}

void identities_forget(struct store *store)
{
    if (store->identities)
        hash_table_free(&store->identities->number_by_hash);
    free(store->identities);
    store->identities = NULL;
}

static uint64_t hash_identity(int64_t patient_key, const struct text texts[IDENTITY_TEXTS])
{
    uint64_t hash = (uint64_t)patient_key;

    for (size_t i = 0; i < IDENTITY_TEXTS; i++)
        hash = hash_text(texts[i], hash);
    return hash;
}

static int64_t identity_of(struct store *store, const struct stored_result *stored)
{
    const struct result *result = stored->result;
    const struct text texts[] = {result->patient, result->authority, result->visit, stored->ward};
    struct identities *identities = identities_of(store);
    struct hash_table *known = &identities->number_by_hash;
    uint64_t hash = hash_identity(stored->patient_key, texts);
    uintptr_t number = hash_table_get(known, hash).number;

    if (number)
        return (int64_t)number;
    if (known->count == MOST_KNOWN_IDENTITIES)
        hash_table_free(known);
    number = (uintptr_t)++identities->last_number;
    hash_table_put(known, hash, (union hash_value){.number = number});
    row_insert(store, TABLE_IDENTITIES,
               ROW(NUMBER(number), NUMBER(stored->patient_key), NUMBER(1), WORDS(texts[0]),
                   WORDS(texts[1]), WORDS(texts[2]), WORDS(texts[3])));
    return (int64_t)number;
}

static void forget_identity(struct store *store, uint64_t hash)
{
    if (store->identities && hash_table_get(&store->identities->number_by_hash, hash).number)
        hash_table_remove(&store->identities->number_by_hash, hash);
}

/* A damaged row is overwritten too, so this does not go through a cursor. */
static bool erase_next_identity(struct store *store, int64_t patient_key, int64_t *number)
{
    struct rows *found =
        db_query(store->db,
                 "SELECT * FROM identities WHERE patient_key = ?1 AND number > ?2 ORDER BY number",
                 VALUES(NUMBER(patient_key), NUMBER(*number)));
    struct buffer *blanks = &store->plain;

    if (!db_next(store->db, found))
        return false;
    *number = column_number(found, 0);

    struct row *row = ROW(NUMBER(*number), NUMBER(patient_key), NUMBER(0));
    struct text texts[IDENTITY_TEXTS];

    for (int i = 0; i < IDENTITY_TEXTS; i++) {
        texts[i] = column_bytes(found, IDENTITY_FIRST_TEXT + i);
        blanks->length = 0;
        buffer_reserve(blanks, texts[i].length);
    }
    forget_identity(store, hash_identity(patient_key, texts));
    db_finish(found);
    memset(blanks->bytes, ' ', blanks->capacity);
    for (int i = 0; i < IDENTITY_TEXTS; i++)
        row->values[IDENTITY_FIRST_TEXT + i] =
            WORDS(((struct text){blanks->bytes, texts[i].length}));
    row_write(store, TABLE_IDENTITIES,
              "UPDATE identities SET live = ?3, patient = ?4, authority = ?5, visit = ?6,"
              " ward = ?7, checksum = ?8 WHERE number = ?1",
              row);
    return true;
}

void identities_erase(struct store *store, int64_t patient_key)
{
    for (int64_t number = 0; erase_next_identity(store, patient_key, &number);)
        continue;
}

static struct db_value number_if(bool known, int64_t number)
{
    return known ? NUMBER(number) : NO_VALUE;
}

void result_add(struct store *store, const struct stored_entry *entry,
                const struct stored_result *stored)
{
    const struct result *result = stored->result;
    const struct finding *finding = &result->finding;
    int64_t identity = identity_of(store, stored);

    store->plain.length = 0;
    result_pack(&store->plain, result);

    struct text sealed = seal(store, stored->patient_key, buffer_text(&store->plain));

    /* Adding 0 turns -0 into the 0 that the database would give back. */
    row_insert(store, TABLE_RESULTS,
               ROW(NUMBER(stored->number), NUMBER(entry->number), NUMBER(entry->received),
                   NUMBER(stored->patient_key), number_if(stored->visit_key, stored->visit_key),
                   NUMBER(identity), WORDS(text_of(result->id)),
                   optional_words(text_of(result->replaces)), WORDS(result_score_name(result)),
                   time_value(result->time), WORDS(text_of(status_names[finding->status])),
                   number_if(finding->has_value, finding->value),
                   number_if(finding->has_value, finding->value_max),
                   finding->has_probability && !isnan(finding->probability)
                       ? REAL(finding->probability + 0.0)
                       : NO_VALUE,
                   optional_words(result_band_name(result)), NUMBER(finding_escalates(finding)),
                   NUMBER((finding->flags & FLAG_BIT(FLAG_HISTORICAL)) != 0),
                   optional_words(text_of(alert_kind_names[result->alert.kind])),
                   optional_words(text_of(result->alert.result_id)), BYTES(sealed)));
    store->backlog += sealed.length;
    for (size_t i = 0; i < stored->delivery_count; i++)
        delivery_add(store, stored, stored->deliveries[i]);
}

bool result_read(struct store *store, int64_t number, struct stored_result *stored,
                 struct result *result, struct buffer *plain)
{
    struct cursor cursor;

    cursor_open_at(&cursor, store, TABLE_RESULTS, number);
    if (!cursor_next(&cursor))
        return false;
    *stored = (struct stored_result){number, row_number(&cursor.row, RESULT_PATIENT_KEY),
                                     row_number(&cursor.row, RESULT_VISIT_KEY), .result = result};

    bool opened = unseal(store, row_bytes(&cursor.row, RESULT_SEALED), plain);

    cursor_close(&cursor);
    if (opened && !result_unpack(buffer_text(plain), result)) {
        damage_note(store, TABLE_RESULTS, number);
        return false;
    }
    return opened;
}

void result_add_ward(struct store *store, int64_t number, struct buffer *out)
{
    struct cursor cursor;

    cursor_open_at(&cursor, store, TABLE_RESULTS, number);
    if (!cursor_next(&cursor))
        return;

    int64_t identity = row_number(&cursor.row, RESULT_IDENTITY);
    cursor_close(&cursor);
    cursor_open_at(&cursor, store, TABLE_IDENTITIES, identity);
    if (cursor_next(&cursor))
        buffer_add(out, row_bytes(&cursor.row, IDENTITY_WARD));
    cursor_close(&cursor);
}

bool results_remain(struct store *store, const struct stored_entry *entry)
{
    return entry->result_count &&
           db_number(store->db, "SELECT 1 FROM stored_results WHERE number >= ?1 AND number < ?2",
                     VALUES(NUMBER(entry->first_result),
                            NUMBER(entry->first_result + entry->result_count)));
}

bool result_is_replaced(struct store *store, struct text id)
{
    return db_number(store->db, "SELECT 1 FROM stored_results WHERE replaces = ?1",
                     VALUES(WORDS(id)));
}

/* What deleting a result needs to know of it. */
struct result_note {
    int64_t patient_key;
    char id[RESULT_ID_LENGTH + 1];
};

static bool read_note(struct store *store, int64_t number, struct result_note *note)
{
    struct cursor cursor;

    cursor_open_at(&cursor, store, TABLE_RESULTS, number);
    if (!cursor_next(&cursor))
        return false;

    struct text id = text_head(row_bytes(&cursor.row, RESULT_ID), RESULT_ID_LENGTH);

    note->patient_key = row_number(&cursor.row, RESULT_PATIENT_KEY);
    *(char *)mempcpy(note->id, id.at, id.length) = '\0';
    cursor_close(&cursor);
    return true;
}

/* Returns how many of its deliveries were still to be made. */
static int64_t delete_result(struct store *store, int64_t number)
{
    db_run(store_writing(store), "DELETE FROM stored_results WHERE number = ?1",
           VALUES(NUMBER(number)));
    store->state.changed = true; /* this may have been the last number */
    return deliveries_delete(store, number);
}

bool results_expire(struct store *store, const struct stored_entry *entry, int64_t now,
                    int64_t *deleted)
{
    struct result_note note;
    bool all = true;

    for (int64_t i = 0, number = entry->first_result; i < entry->result_count; i++, number++) {
        if (!read_note(store, number, &note))
            continue;
        /* Its replacement, the only evidence that it is stale, expires next. */
        if (result_is_replaced(store, text_of(note.id)))
            deliveries_drop(store, number, now);
        if (deliveries_are_over(store, number)) {
            delete_result(store, number);
            ++*deleted;
        } else {
            all = false;
        }
    }
    return all;
}

void store_erase_results(struct store *store, const struct stored_entry *entry,
                         struct patient_keys keys, struct erased_results *erased)
{
    struct result_note note;

    for (int64_t i = 0, number = entry->first_result; i < entry->result_count; i++, number++) {
        if (!read_note(store, number, &note) ||
            !keys_hold(keys.items, keys.count, note.patient_key))
            continue;
        erased->results++;
        erased->deliveries += delete_result(store, number);
    }
}
