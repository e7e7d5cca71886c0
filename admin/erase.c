/* erase.c - both ends of the requests that remove a patient.
 *
 * It learns the patient's names from their own messages, and then searches all the others, since a
 * refused or unused one is in no index. Their own messages go next, and their records last. So an
 * erasure that was cut short still knows whom it is about when it is asked for again. */
#include "admin/lookup.h"
#include "admin/redact.h"
#include "admin/requests.h"
#include "base/clock.h"
#include "base/hash.h"
#include "store/erasing.h"

static const double SLICE_SECONDS = 0.002;

/* The command holds this between requests. */
struct progress {
    bool finished, force;
    uint64_t aim;             /* a hash of the patient's keys and numbers */
    size_t keys_learnt;       /* of the keys whose messages have all been read for names */
    int64_t learnt, searched; /* the last entry that each has reached */
    struct erasure_report report;
};

struct erasure {
    const struct admin *admin;
    struct patient_number id;
    struct progress progress;
    struct redactor redactor;
    struct patient_keys keys;
    double deadline;
};

static void progress_pack(struct buffer *out, const struct progress *progress,
                          const struct redactor *redactor)
{
    buffer_add(out, (struct text){(const char *)progress, sizeof *progress});
    for (size_t i = 0; redactor && i < redactor->names.count; i++) {
        pack_text(out, redactor->names.items[i].family);
        pack_text(out, redactor->names.items[i].given);
    }
}

static bool progress_unpack(struct unpacker *in, struct progress *progress)
{
    struct text bytes = unpack_bytes(in, sizeof *progress);

    if (!in->damaged)
        memcpy(progress, bytes.at, sizeof *progress);
    return !in->damaged;
}

/* Starts again if a merge, or its undoing, has changed who the patient is. */
static void aim_at(struct erasure *erasure, const struct patient_match *match)
{
    struct redactor *redactor = &erasure->redactor;
    struct progress *progress = &erasure->progress;
    struct text keys = {(const char *)match->keys, match->key_count * sizeof *match->keys};
    int64_t *copy = arena_alloc(&redactor->arena, keys.length);
    uint64_t aim = hash_text(keys, 0);

    for (size_t i = 0; i < match->key_count; i++)
        copy[i] = match->keys[i];
    erasure->keys = (struct patient_keys){copy, match->key_count};
    for (size_t i = 0; i < match->number_count; i++) {
        struct patient_number id = {arena_copy(&redactor->arena, match->numbers[i].number),
                                    arena_copy(&redactor->arena, match->numbers[i].authority),
                                    arena_copy(&redactor->arena, match->numbers[i].oid),
                                    arena_copy(&redactor->arena, match->numbers[i].type)};

        ARENA_APPEND(&redactor->arena, &redactor->numbers, id);
        aim = hash_text(id.authority, hash_text(id.number, aim));
    }
    progress->report.numbers = match->key_count ? (int64_t)match->number_count : 0;
    if (aim == progress->aim)
        return;
    *progress = (struct progress){.force = progress->force, .aim = aim, .report = progress->report};
    redactor->names.count = 0;
}

/* A number that no patient has may still be in refused messages. */
static bool identify(struct erasure *erasure, struct error *err)
{
    const struct patient_match nobody = {.numbers = &erasure->id, .number_count = 1};
    const struct patient_match *match = NULL;

    if (!erasure->id.number.length)
        return FAIL(err, "the patient's number is empty");
    if (!lookup_patient(erasure->admin->engine, erasure->id, &match, err))
        return false;
    if (match && match->in_hospital && !erasure->progress.force)
        return FAIL(err, "this patient is in hospital, and erasing them would lose the readings, "
                         "orders and waiting results of their stay; to do it anyway, add --force");
    aim_at(erasure, match ? match : &nobody);
    return true;
}

static bool has_time(const struct erasure *erasure)
{
    return monotonic_seconds() < erasure->deadline;
}

static const struct stored_entry *next_entry(struct erasure *erasure, int64_t key, int64_t *number)
{
    return store_next_entry(erasure->admin->store, key, number,
                            &erasure->progress.report.met_damage);
}

/* Each of the three stages returns whether it has come to its end. */
static bool learn_names(struct erasure *erasure)
{
    struct progress *progress = &erasure->progress;
    const struct stored_entry *entry = NULL;

    for (; progress->keys_learnt < erasure->keys.count; progress->keys_learnt++) {
        int64_t key = erasure->keys.items[progress->keys_learnt];

        while ((entry = next_entry(erasure, key, &progress->learnt))) {
            redactor_learn(&erasure->redactor, entry->message);
            if (!has_time(erasure))
                return false;
        }
        progress->learnt = 0;
    }
    return true;
}

struct mention_counts {
    size_t any_own, own, others; /* the last two leave out mentions by result only */
};

static struct mention_counts count_mentions(const struct erasure *erasure,
                                            const struct stored_entry *entry)
{
    struct mention_counts counts = {0};

    for (size_t i = 0; i < entry->mention_count; i++) {
        bool own =
            keys_hold(erasure->keys.items, erasure->keys.count, entry->mentions[i].patient_key);

        counts.any_own += own;
        if (!entry->mentions[i].by_result_only)
            ++*(own ? &counts.own : &counts.others);
    }
    return counts;
}

/* A message that was scored apart for its birth date mentions two patients, but is about one. */
static bool is_of_one_namesake(const struct stored_entry *entry, struct mention_counts counts)
{
    return entry->doubts & DOUBT_BIT(DOUBT_BIRTH_DATE) && !(entry->flags & ENTRY_CONFLICT) &&
           counts.own == 1 && counts.others == 1;
}

static void erase_from(struct erasure *erasure, const struct stored_entry *entry,
                       struct mention_counts counts)
{
    struct erasure_report *report = &erasure->progress.report;
    enum attribution attribution = !counts.others || is_of_one_namesake(entry, counts)
                                       ? ABOUT_UNKNOWN
                                   : counts.own ? ABOUT_PATIENT_AND_OTHERS
                                                : ABOUT_OTHERS;
    struct text left = counts.own && !counts.others
                           ? NO_TEXT
                           : redact(&erasure->redactor, entry->message, attribution);
    bool cut = !text_equal(left, entry->message);
    struct erased_results erased = {0};

    if (counts.any_own)
        store_erase_results(erasure->admin->store, entry, erasure->keys, &erased);
    if (counts.any_own || cut)
        store_cut_entry(erasure->admin->store, erasure->keys, left);
    report->messages_redacted += cut && left.length;
    report->messages_deleted += cut && !left.length;
    report->results_deleted += erased.results;
    report->deliveries_cancelled += erased.deliveries;
}

static bool search_others(struct erasure *erasure)
{
    const struct stored_entry *entry = NULL;

    while ((entry = next_entry(erasure, 0, &erasure->progress.searched))) {
        struct mention_counts counts = count_mentions(erasure, entry);

        if (!counts.any_own)
            erase_from(erasure, entry, counts);
        if (!has_time(erasure))
            return false;
    }
    return true;
}

/* What is erased leaves the index, so this needs no note of how far it has got. */
static bool erase_own(struct erasure *erasure)
{
    const struct stored_entry *entry = NULL;

    for (size_t i = 0; i < erasure->keys.count; i++) {
        for (int64_t number = 0; (entry = next_entry(erasure, erasure->keys.items[i], &number));) {
            struct mention_counts counts = count_mentions(erasure, entry);

            if (!counts.any_own)
                continue;
            erase_from(erasure, entry, counts);
            if (!has_time(erasure))
                return false;
        }
    }
    return true;
}

static bool take_slice(struct erasure *erasure, struct error *err)
{
    const struct admin *admin = erasure->admin;

    if (!identify(erasure, err))
        return false;
    erasure->deadline = monotonic_seconds() + SLICE_SECONDS;
    if (!learn_names(erasure) || !search_others(erasure) || !erase_own(erasure))
        return true;
    if (!store_check(admin->store, err) ||
        (erasure->keys.count && !registry_erase(admin->engine, erasure->keys.items[0], err)))
        return false;
    store_erase_identities(admin->store, erasure->keys);
    erasure->progress.finished = true;
    return true;
}

static bool serve_erase(const struct admin *admin, struct text body, struct buffer *reply,
                        struct error *err)
{
    struct unpacker in = {body};
    struct erasure erasure = {admin};
    struct redactor *redactor = &erasure.redactor;

    erasure.id.number = unpack_text(&in);
    erasure.id.authority = unpack_text(&in);
    if (!progress_unpack(&in, &erasure.progress))
        return FAIL(err, OTHER_VERSION);
    while (in.rest.length) {
        struct person_name name = {unpack_text(&in)};

        name.given = unpack_text(&in);
        ARENA_APPEND(&redactor->arena, &redactor->names, name);
    }

    bool served = take_slice(&erasure, err);

    progress_pack(reply, &erasure.progress, redactor);
    redactor_free(redactor);
    return served;
}

static bool serve_wipe(const struct admin *admin, UNUSED struct text body, struct buffer *reply,
                       struct error *err)
{
    bool wiped = false;
    bool sound = store_wipe(admin->store, &wiped, err);

    buffer_add_char(reply, (char)wiped);
    return sound;
}

const struct admin_request erase_request = {"erase-slice", serve_erase};
const struct admin_request wipe_request = {"wipe", serve_wipe};

bool request_erase(struct admin_client *client, struct patient_number id, bool force,
                   struct erasure_report *report, struct error *err)
{
    struct progress progress = {.force = force};
    struct buffer body = {0}, reply = {0};
    bool answered = true;

    progress_pack(&reply, &progress, NULL);
    while (answered && !progress.finished) {
        body.length = 0;
        pack_text(&body, id.number);
        pack_text(&body, id.authority);
        buffer_add(&body, buffer_text(&reply));
        answered = admin_ask(client, &erase_request, buffer_text(&body), &reply, err) &&
                   (progress_unpack(&(struct unpacker){buffer_text(&reply)}, &progress) ||
                    FAIL(err, OTHER_VERSION));
    }
    *report = progress.report;
    buffer_free(&body);
    buffer_free(&reply);
    return answered;
}

bool request_wipe(struct admin_client *client, bool *wiped, struct error *err)
{
    struct buffer reply = {0};
    bool answered = admin_ask(client, &wipe_request, NO_TEXT, &reply, err);

    *wiped = answered && reply.length && reply.bytes[0];
    buffer_free(&reply);
    return answered;
}
