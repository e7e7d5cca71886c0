#include "scoring/rebuild/rebuild.h"

#include "base/memory.h"
#include "scoring/rebuild/copy.h"
#include "scoring/rescore.h"
#include "scoring/state/listing.h"
#include "scoring/state/visit_match.h"

#include <stdlib.h>

enum { MOMENTS_IN_SLICE = 4 * SLICE_ALLOWANCE };

/* Results are replaced this far back from the patient's latest message. */
#define REBUILT_SPAN DAY

/* A real visit, and one of the copy's that stands for it, or 0. */
struct pair {
    int64_t real_key, copy_key;
};

struct rebuild {
    int64_t patient_key, step;
    struct copy copy;
    bool is_paired;
    struct {
        struct pair *items; /* those of one real visit are together */
        size_t count, capacity;
    } pairs;
    size_t next_pair;
    int64_t next_time; /* how far the readings of that pair have been brought into line */
};

void rebuild_free(struct rebuild *rebuild)
{
    if (!rebuild)
        return;
    copy_free(&rebuild->copy);
    free(rebuild->pairs.items);
    free(rebuild);
}

#define AT(member) offsetof(struct visit, member)
#define TEXT_OF(visit, offset) (*(struct text *)((char *)(visit) + (offset)))

static const size_t numbering[] = {AT(number), AT(account), AT(number_echo), AT(account_echo)};
static const size_t description[] = {
    AT(class_echo),     AT(location_echo), AT(ward),   AT(facility),    AT(arrival_ward),
    AT(admission_type), AT(service),       AT(source), AT(disposition),
};

static void take_texts(struct arena *arena, struct visit *visit, struct visit *copied,
                       const size_t *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (TEXT_OF(copied, offsets[i]).length)
            TEXT_OF(visit, offsets[i]) = arena_copy(arena, TEXT_OF(copied, offsets[i]));
    }
}

/* Whether the messages that are still held tell all that is known of the visit. */
static bool knows_as_much(const struct visit *copied, const struct visit *visit)
{
    return text_equal(copied->number, visit->number) &&
           copied->start_source >= visit->start_source &&
           (copied->described != NO_TIME || visit->described == NO_TIME) &&
           copied->is_admission >= visit->is_admission &&
           copied->was_emergency >= visit->was_emergency &&
           (copied->stage == visit->stage || visit->stage == STAGE_OPEN);
}

static void take_details(struct changes *changes, struct visit *visit, struct visit *copied)
{
    take_texts(&changes->workspace->arena, visit, copied, description, COUNT_OF(description));
    visit->stage = copied->stage;
    visit->class = copied->class;
    visit->class_before_admission = copied->class_before_admission;
    visit->start_source = copied->start_source;
    visit->was_emergency = copied->was_emergency;
    visit->was_assessed = copied->was_assessed;
    visit->is_admission = copied->is_admission;
    visit->had_admit_event = copied->had_admit_event;
    visit->admission_planned = copied->admission_planned;
    visit->discharge_pending = copied->discharge_pending;
    visit->heard_live = copied->heard_live;
    visit->start = copied->start;
    visit->admitted = copied->admitted;
    visit->end = copied->end;
    visit->last_heard = copied->last_heard;
    visit->registered = copied->registered;
    visit->seen_after_end = copied->seen_after_end;
    visit->described = copied->described;
    visit->staged = copied->staged;
    visit->coded = LESSER(visit->coded, GREATER(copied->coded, copied->described));
    changes_note_visit(changes, visit);
}

static struct visit *create_like(struct changes *changes, const struct patient *patient,
                                 struct visit *copied)
{
    struct arena *arena = &changes->workspace->arena;
    struct visit *visit = visit_create(changes->workspace, patient->record.key, copied->start);

    take_texts(arena, visit, copied, numbering, COUNT_OF(numbering));
    visit->has_own_number = copied->has_own_number;
    visit->number_used = copied->number_used;
    visit->procedure_count = copied->procedure_count;
    for (size_t i = 0; i < copied->diagnoses.count; i++) {
        struct diagnosis diagnosis = copied->diagnoses.items[i];

        diagnosis.code = arena_copy(arena, diagnosis.code);
        ARENA_APPEND(arena, &visit->diagnoses, diagnosis);
    }
    history_give_names(changes->workspace, visit, copied->names);
    take_details(changes, visit, copied);
    listing_update(changes);
    return visit;
}

static struct visit *counterpart(struct changes *changes, const struct patient *patient,
                                 const struct visit *copied)
{
    if (copied->number.length)
        return history_find(changes->workspace, patient,
                            copied->has_own_number ? VISIT_NUMBER : ACCOUNT_NUMBER, copied->number);

    /* A change of zone moves every time, so the end may still overlap where the start does not. */
    struct visit *visit = visit_match_covering(changes, patient, copied->start);
    return visit ? visit : visit_match_covering(changes, patient, copied->last_heard);
}

static bool is_open(struct workspace *workspace, const struct visit *visit, int64_t now)
{
    const struct visit *last = visit->partner_key && !visit->continues_partner
                                   ? visit_load(workspace, visit->partner_key)
                                   : visit;

    return visit_is_in_progress(last, now) ||
           (last->stage != STAGE_ENDED && last->last_heard >= now - REBUILT_SPAN);
}

static void make_pairs(struct rebuild *rebuild, struct changes *changes,
                       const struct patient *patient)
{
    struct workspace *copy = &rebuild->copy.workspace;
    struct visit_list copied = history_all(copy, patient_load(copy, rebuild->copy.patient_key));
    struct visit_list real = history_all(changes->workspace, patient);
    int64_t now = rebuild->copy.latest_sent;

    for (size_t i = 0; i < real.count; i++)
        real.items[i]->changes.afresh =
            patient->rebuild_past_stays || is_open(changes->workspace, real.items[i], now);
    for (size_t i = 0; i < copied.count; i++) {
        bool is_wanted = patient->rebuild_past_stays || is_open(copy, copied.items[i], now);
        struct visit *visit = counterpart(changes, patient, copied.items[i]);

        if (!visit && is_wanted)
            visit = create_like(changes, patient, copied.items[i]);
        if (visit)
            visit->changes.afresh |= is_wanted;
    }
    for (size_t i = 0; i < copied.count; i++) {
        const struct visit *visit = counterpart(changes, patient, copied.items[i]);

        if (visit && visit->changes.afresh && !visit->retired)
            LIST_APPEND(&rebuild->pairs,
                        ((struct pair){visit->record.key, copied.items[i]->record.key}));
    }
    for (size_t i = 0; i < real.count; i++) {
        if (real.items[i]->changes.afresh && !real.items[i]->retired)
            LIST_APPEND(&rebuild->pairs, (struct pair){real.items[i]->record.key});
    }
    if (rebuild->pairs.count)
        qsort(rebuild->pairs.items, rebuild->pairs.count, sizeof(struct pair), by_leading_time);
    rebuild->is_paired = true;
}

/* A real visit's timeline, and those of the copy that it should match. */
struct alignment {
    struct copy *copy;
    struct timeline real;
    struct {
        struct timeline *items;
        size_t count, capacity;
    } copied;
};

static int64_t next_reading_time(const struct alignment *alignment, int64_t from)
{
    int64_t next = END_OF_TIME + 1;

    for (size_t i = 0; i <= alignment->copied.count; i++) {
        struct moment moment = timeline_earliest(
            i ? alignment->copied.items[i - 1] : alignment->real, READING_KINDS, from, next - 1);

        next = moment.count ? moment.time : next;
    }
    return next;
}

static bool is_outdated(const struct alignment *alignment, const struct entry *entry)
{
    if (!kinds_have(READING_KINDS, entry->kind))
        return false;
    for (size_t i = 0; i < alignment->copied.count; i++) {
        if (timeline_has_equal(alignment->copied.items[i], entry->time, entry->kind,
                               entry->payload))
            return false;
    }
    return copy_accounts_for(alignment->copy,
                             reading_unpack(alignment->real.workspace, entry).message);
}

static void align_moment(const struct alignment *alignment, int64_t time)
{
    for (size_t i = timeline_at(alignment->real, time).count; i-- > 0;) {
        if (is_outdated(alignment, &timeline_at(alignment->real, time).entries[i]))
            timeline_remove(alignment->real, time, i);
    }
    for (size_t i = 0; i < alignment->copied.count; i++) {
        struct moment moment = timeline_at(alignment->copied.items[i], time);

        for (const struct entry *entry = moment.entries; moment.count--; entry++) {
            if (!timeline_has_equal(alignment->real, time, entry->kind, entry->payload))
                timeline_add(alignment->real, time, entry->kind, entry->payload);
        }
    }
}

/* Works on the next real visit, and returns how much of the allowance is left. */
static int align_visit(struct rebuild *rebuild, struct workspace *workspace, int left)
{
    struct workspace *copy = &rebuild->copy.workspace;
    const struct pair *pairs = rebuild->pairs.items;
    const struct visit *visit = visit_find(workspace, pairs[rebuild->next_pair].real_key);
    struct alignment alignment = {&rebuild->copy};
    size_t end = rebuild->next_pair;

    for (; end < rebuild->pairs.count && pairs[end].real_key == pairs[rebuild->next_pair].real_key;
         end++) {
        const struct visit *copied =
            pairs[end].copy_key ? visit_find(copy, pairs[end].copy_key) : NULL;

        if (copied)
            ARENA_APPEND(&workspace->arena, &alignment.copied, visit_timeline(copy, copied));
    }
    if (visit && !visit->leaving) {
        alignment.real = visit_timeline(workspace, visit);
        for (int64_t time = 0;
             (time = next_reading_time(&alignment, rebuild->next_time)) <= END_OF_TIME; left--) {
            if (left <= 0)
                return 0;
            align_moment(&alignment, time);
            rebuild->next_time = time + 1;
        }
    }
    rebuild->next_pair = end;
    rebuild->next_time = NO_TIME;
    return left - 1;
}

static void conclude(struct rebuild *rebuild, struct changes *changes, struct patient *patient)
{
    struct workspace *copy = &rebuild->copy.workspace;
    int64_t death = patient_load(copy, rebuild->copy.patient_key)->death_time;
    struct span span = {patient->rebuild_past_stays
                            ? NO_TIME
                            : GREATER(rebuild->copy.latest_sent - REBUILT_SPAN, NO_TIME),
                        END_OF_TIME};

    if (patient->death_time != NO_TIME && death != NO_TIME)
        patient->death_time = death;
    for (size_t i = 0; i < rebuild->pairs.count; i++) {
        const struct pair *pair = &rebuild->pairs.items[i];
        struct visit *visit = visit_find(changes->workspace, pair->real_key);
        struct visit *copied = pair->copy_key ? visit_find(copy, pair->copy_key) : NULL;

        if (!visit || visit->leaving)
            continue;
        if (copied && knows_as_much(copied, visit))
            take_details(changes, visit, copied);
        changes_note_span(changes, visit, span);
    }
    listing_update(changes);
    patient->rebuild_past_stays = false;
    patient->parted_from = 0;
}

/* Every review is left to a job of the visit's own, which can resume without the copy. */
static void queue_reviews(struct engine *engine, struct changes *changes, int64_t now)
{
    int64_t sent = now == NO_TIME ? engine->rebuild->copy.latest_sent : now;
    struct publisher publisher =
        engine_publisher(engine, job_mode(now, false),
                         (struct job_cause){TEXT("rebuild"), 0, sent, .rebuilds = true});

    publisher.reviews_left = 0;
    rescore(&publisher, changes);
}

static struct rebuild *rebuild_for(struct engine *engine, const struct patient *patient)
{
    struct rebuild *rebuild = engine->rebuild;

    if (rebuild && rebuild->patient_key == patient->record.key &&
        rebuild->step == patient->rebuild_step)
        return rebuild;
    rebuild_free(rebuild);
    rebuild = engine->rebuild = xcalloc(1, sizeof *rebuild);
    rebuild->patient_key = patient->record.key;
    rebuild->next_time = NO_TIME;
    copy_begin(&rebuild->copy, patient);
    return rebuild;
}

bool rebuild_continue(struct engine *engine, struct changes *changes, int64_t key, int64_t now)
{
    struct patient *patient = patient_find(changes->workspace, key);

    if (!patient)
        return true;

    struct rebuild *rebuild = rebuild_for(engine, patient);
    rebuild->step = ++patient->rebuild_step;
    patient->record.changed = true;
    if (!copy_catch_up(&rebuild->copy, engine, changes, patient))
        return false;
    if (!rebuild->is_paired)
        make_pairs(rebuild, changes, patient);
    for (int left = MOMENTS_IN_SLICE; left > 0 && rebuild->next_pair < rebuild->pairs.count;)
        left = align_visit(rebuild, changes->workspace, left);

    bool is_done = rebuild->next_pair == rebuild->pairs.count;
    if (is_done)
        conclude(rebuild, changes, patient);
    queue_reviews(engine, changes, now);
    if (is_done) {
        rebuild_free(rebuild);
        engine->rebuild = NULL;
    }
    return is_done;
}
