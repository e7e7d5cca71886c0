#include "store/format1/records.h"

#include "base/memory.h"
#include "scoring/scores/score.h"
#include "scoring/state/chain.h"
#include "scoring/state/patients/numbers.h"
#include "scoring/state/patients/recent.h"
#include "scoring/state/visits/listing.h"
#include "store/format1/results.h"

#include <stdlib.h>

/* The kinds in a visit's timeline. A charted reading's is its concept. */
enum { FIRST_MONITORED = 48, COMPLETE_NEWS2 = 58, OTHER_NEWS2 = 59 };
enum { HAD_FINAL = 1, WAS_HISTORICAL = 2 };
enum { ID_BYTES = 10, MOST_LEVELS = 32, LEAVES_IN_COMMIT = 64 };

struct conversion {
    struct record_source old;
    struct workspace workspace; /* over the new records */
    int64_t patient_key;
    struct {
        int64_t *items;
        size_t count, capacity;
    } visit_keys;
    int64_t visit_key, last_heard; /* of the visit in hand */
    int leaves;
};

static void check(struct conversion *conversion, const struct unpacker *in, int64_t key)
{
    if (in->damaged || in->rest.length)
        workspace_report_damage(&conversion->workspace, key);
}

/* The record's bytes after its type, or none if it is absent. */
static struct unpacker read_old(struct conversion *conversion, struct arena *arena, int64_t key,
                                enum record_type type)
{
    struct workspace *workspace = &conversion->workspace;
    struct text bytes = NO_TEXT;

    workspace->failed = workspace->failed || !conversion->old.get(conversion->old.context, key,
                                                                  &bytes, &workspace->error);

    struct unpacker in = {workspace->failed ? NO_TEXT : arena_copy(arena, bytes)};
    if (in.rest.length && unpack_unsigned(&in) != type)
        in = (struct unpacker){NO_TEXT, true};
    return in;
}

/* Stores what has been converted so far. Records that were loaded must be loaded again. */
static void flush(struct conversion *conversion)
{
    struct error err;

    if (workspace_commit(&conversion->workspace, &err))
        workspace_begin(&conversion->workspace);
}

static int64_t unpack_time(struct unpacker *in)
{
    int64_t packed = unpack_signed(in);

    in->damaged |= packed < NO_TIME || packed > END_OF_TIME;
    return packed == 0 || in->damaged ? NO_TIME : packed - (packed > 0);
}

static size_t unpack_count(struct unpacker *in)
{
    return unpack_below(in, in->rest.length);
}

/* What to do with a timeline: its nodes are copied as they are, and its entries are visited. */
struct walk {
    bool copies;
    void (*visit)(struct conversion *conversion, struct entry entry);
};

static void walk_leaf(struct conversion *conversion, struct unpacker *in, const struct walk *walk)
{
    for (uint64_t time = 0; in->rest.length;) {
        time += unpack_unsigned(in);

        struct entry entry = {(int64_t)time, .kind = unpack_below(in, 64)};
        entry.payload = unpack_text(in);
        if (walk->visit && !in->damaged)
            walk->visit(conversion, entry);
    }
    if (++conversion->leaves % LEAVES_IN_COMMIT == 0)
        flush(conversion);
}

static void walk_timeline(struct conversion *conversion, int64_t key, const struct walk *walk,
                          int depth)
{
    struct record_source *new = &conversion->workspace.source;
    struct arena arena = {0};
    struct unpacker in = read_old(conversion, &arena, key, RECORD_TIMELINE);

    in.damaged |= depth > MOST_LEVELS || (depth > 0 && in.rest.length == 0);
    if (in.rest.length && !in.damaged) {
        if (walk->copies)
            new->put(new->context, key, 0, (struct text){in.rest.at - 1, in.rest.length + 1});
        if (unpack_below(&in, MOST_LEVELS) == 0)
            walk_leaf(conversion, &in, walk);
        while (in.rest.length) {
            unpack_word(&in);

            int64_t child = (int64_t)unpack_word(&in);
            unpack_word(&in);
            if (!in.damaged)
                walk_timeline(conversion, child, walk, depth + 1);
        }
    }
    check(conversion, &in, key);
    arena_free(&arena);
}

/* Returns the time of its result. */
static int64_t convert_chain(struct conversion *conversion, struct text packed, unsigned score,
                             enum kind_group group)
{
    struct workspace *workspace = &conversion->workspace;
    struct unpacker in = {packed};
    struct chain chain = {unpack_time(&in), .patient_key = conversion->patient_key};
    struct finding finding;

    chain.id = unpack_bytes(&in, ID_BYTES);
    chain.series = unpack_unsigned(&in) ? chain.id : unpack_bytes(&in, ID_BYTES);

    uint64_t marks = unpack_unsigned(&in);
    chain.had_final = marks & HAD_FINAL;
    chain.was_historical = marks & WAS_HISTORICAL;
    chain.status = unpack_below(&in, STATUS_COUNT);
    chain.reported = GREATER(chain.time, conversion->last_heard);

    struct unpacker old_finding = {unpack_text(&in)};
    format1_finding_unpack(&old_finding, &finding, chain.time);
    workspace->scratch.length = 0;
    finding_pack(&workspace->scratch, &finding, chain.time);
    chain.finding = arena_copy(&workspace->arena, buffer_text(&workspace->scratch));
    for (size_t left = unpack_count(&in); left > 0; left--) {
        struct recipient recipient = {unpack_hash(&in)};

        recipient.had_final = unpack_unsigned(&in);
        ARENA_APPEND(&workspace->arena, &chain.recipients, recipient);
    }
    /* A chain that has been sent keeps its OBR-3. */
    if (chain.recipients.count == 0)
        chain.series = text_head(chain.series, SERIES_LENGTH / 2);
    check(conversion, &in, conversion->visit_key);
    check(conversion, &old_finding, conversion->visit_key);
    timeline_add(timeline_open(workspace, conversion->visit_key + 1, conversion->visit_key),
                 chain.time, kind_of(group, score_number(format1_score_name(score))),
                 chain_pack(workspace, &chain));
    return chain.time;
}

static void convert_entry(struct conversion *conversion, struct entry entry)
{
    struct workspace *workspace = &conversion->workspace;
    bool is_monitored = entry.kind >= FIRST_MONITORED;

    if (entry.kind >= COMPLETE_NEWS2) {
        convert_chain(conversion, entry.payload, 0,
                      entry.kind == OTHER_NEWS2 ? GROUP_OTHER_RESULT : GROUP_COMPLETE_RESULT);
        return;
    }
    /* A reading's own fields are where they were. Its one flag for OBX-11 R is now two. */
    entry.kind = kind_of(GROUP_OTHER_READING, entry.kind - (is_monitored ? FIRST_MONITORED : 0));

    struct reading reading = reading_unpack(workspace, &entry);
    reading.flags |= reading.flags & READING_DEVICE ? READING_PRELIMINARY : 0;
    reading_add(timeline_open(workspace, conversion->visit_key + 1, conversion->visit_key),
                &reading);
}

/* A visit's members, by type and in stored order. */
#define AT(member) offsetof(struct visit, member)
static const size_t texts[] = {
    AT(number),   AT(account),       AT(number_echo),    AT(account_echo), AT(class_echo),
    AT(facility), AT(arrival_ward),  AT(admission_type), AT(service),      AT(source),
    AT(ward),     AT(location_echo), AT(disposition),
};
static const size_t switches[] = {
    AT(has_own_number),    AT(was_emergency),     AT(was_assessed), AT(is_admission),
    AT(admission_planned), AT(discharge_pending), AT(retired),      AT(continues_partner),
};
static const size_t times[] = {
    AT(start),        AT(admitted),   AT(end),           AT(coded),     AT(staged),
    AT(listed_start), AT(listed_end), AT(waiting_since), AT(described), AT(last_heard),
};
#define MEMBER(type, visit, offset) (*(type *)((char *)(visit) + (offset)))

static void unpack_lists(struct unpacker *in, struct visit *visit, struct arena *arena,
                         struct text *chains)
{
    for (size_t left = unpack_count(in); left > 0; left--)
        ARENA_APPEND(arena, &visit->names, unpack_signed(in));
    for (size_t left = unpack_count(in); left > 0; left--) {
        struct diagnosis diagnosis = {.code = unpack_text(in)};

        diagnosis.system = unpack_below(in, CODE_SYSTEM_COUNT);
        diagnosis.rank = (int)unpack_signed(in);
        ARENA_APPEND(arena, &visit->diagnoses, diagnosis);
    }
    for (size_t i = 0, count = unpack_below(in, FORMAT1_SCORE_COUNT + 1); i < count; i++)
        chains[i] = unpack_text(in);
}

static void unpack_visit(struct unpacker *in, struct visit *visit, struct arena *arena,
                         struct text *chains)
{
    visit->patient_key = unpack_signed(in);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        MEMBER(struct text, visit, texts[i]) = unpack_text(in);
    unpack_lists(in, visit, arena, chains);

    uint64_t bits = unpack_unsigned(in);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        MEMBER(bool, visit, switches[i]) = bits >> i & 1;
    visit->stage = unpack_below(in, STAGE_COUNT);
    visit->class = unpack_below(in, CLASS_COUNT);
    visit->class_before_admission = unpack_below(in, CLASS_COUNT);
    visit->start_source = unpack_below(in, START_SOURCE_COUNT);
    visit->partner_key = unpack_signed(in);
    visit->procedure_count = (int)unpack_signed(in);
    visit->listed_kinds = unpack_unsigned(in);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        MEMBER(int64_t, visit, times[i]) = unpack_time(in);
    for (size_t left = unpack_count(in); left > 0; left--) {
        struct shown shown = {unpack_hash(in), score_number(format1_score_name(0)),
                              .falling_since = NO_TIME};
        struct band band = format1_band(in);

        shown.rank = band.rank;
        shown.escalates = band.escalates;
        shown.time = unpack_time(in);
        ARENA_APPEND(arena, &visit->shown, shown);
    }
}

static void convert_visit(struct conversion *conversion, int64_t key)
{
    struct workspace *workspace = &conversion->workspace;
    struct unpacker in = read_old(conversion, &workspace->arena, key, RECORD_VISIT);
    struct visit *visit = visit_create_at(workspace, key);
    struct text chains[FORMAT1_SCORE_COUNT] = {0};

    unpack_visit(&in, visit, &workspace->arena, chains);
    in.damaged |= visit->patient_key != conversion->patient_key;
    check(conversion, &in, key);
    if (workspace->failed)
        return;
    conversion->visit_key = key;
    conversion->last_heard = visit->last_heard;
    for (unsigned score = 0; score < FORMAT1_SCORE_COUNT; score++) {
        if (chains[score].length)
            chain_place(workspace, visit, score_number(format1_score_name(score)),
                        convert_chain(conversion, chains[score], score, GROUP_VISIT_RESULT));
    }
    visit->heard_live = true;
    /* Retention had marked visits that were only planned, which then went unscored. */
    visit->retired &= visit->stage != STAGE_PLANNED;
    visit->waiting_since = NO_TIME;
    listing_update_waiting(workspace, visit);
    history_list(workspace, visit, visit->listed_kinds | history_kinds(visit));
    recent_note(workspace, patient_record(workspace, conversion->patient_key), visit->last_heard);
    flush(conversion);
    walk_timeline(conversion, key + 1, &(struct walk){.visit = convert_entry}, 0);
}

static void note_visit(struct conversion *conversion, struct entry entry)
{
    if (entry.kind == HISTORY_ANY)
        LIST_APPEND(&conversion->visit_keys, visit_referred_to(&entry));
}

static struct patient *create_patient(struct workspace *workspace, int64_t key,
                                      struct patient_number id)
{
    numbers_add(workspace, id, key)->is_read = true;
    return patient_create_at(workspace, key, id);
}

static struct patient_number unpack_number(struct unpacker *in)
{
    struct text number = unpack_text(in);

    return (struct patient_number){number, unpack_text(in)};
}

/* Each retired number stood beside the key of the record that had it, which was then deleted. */
static void convert_merged(struct workspace *workspace, struct unpacker *in,
                           struct patient *patient)
{
    size_t count = unpack_count(in);
    struct patient_number *numbers = arena_alloc(&workspace->arena, count * sizeof *numbers);

    for (size_t i = 0; i < count; i++)
        numbers[i] = unpack_number(in);
    in->damaged |= unpack_count(in) != count;
    for (size_t i = 0; i < count && !in->damaged; i++) {
        int64_t key = unpack_signed(in);

        create_patient(workspace, key, numbers[i])->merged_into = patient->record.key;
        ARENA_APPEND(&workspace->arena, &patient->merged_keys, key);
    }
}

static void convert_patient(struct conversion *conversion, int64_t key)
{
    struct workspace *workspace = &conversion->workspace;

    conversion->patient_key = key;
    walk_timeline(conversion, key + 1, &(struct walk){true, note_visit}, 0);

    struct unpacker in = read_old(conversion, &workspace->arena, key, RECORD_PATIENT);
    struct patient *patient = create_patient(workspace, key, unpack_number(&in));
    patient->numbers.items[0].echo = unpack_text(&in);
    patient->name_echo = unpack_text(&in);
    patient->birth_date = (int)unpack_signed(&in);
    patient->sex = (char)unpack_signed(&in);
    patient->death_time = unpack_time(&in);
    patient->described = unpack_time(&in);
    patient->quarantined = unpack_time(&in);
    patient->removed = unpack_unsigned(&in);
    patient->visit_count = (int64_t)conversion->visit_keys.count;
    for (size_t left = unpack_count(&in); left > 0; left--)
        ARENA_APPEND(&workspace->arena, &patient->birth_dates, (int)unpack_signed(&in));
    convert_merged(workspace, &in, patient);
    check(conversion, &in, key);
    if (patient->described != NO_TIME)
        authorities_note(workspace, holder_for(patient->numbers.items[0].id).authority, true);
    for (size_t i = conversion->visit_keys.count; i-- > 0 && !workspace->failed;)
        convert_visit(conversion, conversion->visit_keys.items[i]);
}

static void convert_counter(struct conversion *conversion)
{
    struct workspace *workspace = &conversion->workspace;
    struct unpacker in = read_old(conversion, &workspace->arena, KEY_COUNTER, RECORD_COUNTER);

    workspace_reserve(workspace, unpack_signed(&in));
    check(conversion, &in, KEY_COUNTER);
}

bool format1_convert_record(struct record_source old, struct record_source new, int64_t key,
                            struct error *err)
{
    struct conversion conversion = {old, {.source = new}};
    struct text bytes = NO_TEXT;

    /* The index of numbers and the list of those waiting are made anew, from patients and visits.
     */
    if (key < 0 || key == KEY_WAITING_VISITS)
        return true;
    if (!old.get(old.context, key, &bytes, err))
        return false;

    bool is_patient = bytes.length && bytes.at[0] == RECORD_PATIENT;
    if (!is_patient && key >= FIRST_FREE_KEY)
        return true;
    workspace_begin(&conversion.workspace);
    if (is_patient)
        convert_patient(&conversion, key);
    else if (key == KEY_COUNTER)
        convert_counter(&conversion);
    else
        walk_timeline(&conversion, key, &(struct walk){.copies = true}, 0);

    bool is_converted = workspace_commit(&conversion.workspace, err);
    workspace_free(&conversion.workspace);
    free(conversion.visit_keys.items);
    return is_converted;
}
