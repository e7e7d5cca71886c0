#include "scoring/rebuild/rebuild.h"

#include "base/memory.h"
#include "scoring/rebuild/align.h"
#include "scoring/rebuild/details.h"
#include "scoring/rebuild/play.h"
#include "scoring/rescore.h"
#include "scoring/state/patients/links.h"
#include "scoring/state/visits/listing.h"

#include <stdlib.h>

enum { MOMENTS_IN_SLICE = 4 * SLICE_ALLOWANCE, STRAYS_IN_SLICE = 2 * SLICE_ALLOWANCE };

struct rebuild {
    int64_t patient_key, step;
    struct copy copy;
    bool is_paired;
    struct pairs pairs;
    size_t next_pair;
    int64_t next_time; /* how far the readings of that pair have been brought into line */
    size_t next_stray;
};

void rebuild_free(struct rebuild *rebuild)
{
    if (!rebuild)
        return;
    copy_free(&rebuild->copy);
    free(rebuild->pairs.items);
    free(rebuild);
}

/* NULL if a live message has since deleted it, or moved it to somebody else. */
static struct visit *real_visit(struct workspace *workspace, const struct patient *patient,
                                struct pair pair)
{
    struct visit *visit = visit_find(workspace, pair.real_key);

    return visit && !visit->leaving && patient_load(workspace, visit->patient_key) == patient
               ? visit
               : NULL;
}

static struct visit *copied_visit(struct copy *copy, struct pair pair)
{
    return pair.copy_key ? visit_find(&copy->workspace, pair.copy_key) : NULL;
}

/* Each of these two does a slice, and returns whether it has finished. */
static bool align(struct rebuild *rebuild, struct workspace *workspace,
                  const struct patient *patient)
{
    for (int left = MOMENTS_IN_SLICE; rebuild->next_pair < rebuild->pairs.count; left--) {
        struct pair pair = rebuild->pairs.items[rebuild->next_pair];
        const struct alignment alignment = {workspace,
                                            patient,
                                            real_visit(workspace, patient, pair),
                                            &rebuild->copy,
                                            copied_visit(&rebuild->copy, pair),
                                            &rebuild->pairs};

        if (left == 0)
            return false;
        if (!alignment.visit || !align_next(&alignment, &rebuild->next_time)) {
            rebuild->next_pair++;
            rebuild->next_time = NO_TIME;
        }
    }
    return true;
}

/* Only once their readings have gone: after a crash, nothing else would show whose those are. */
static bool hand_on_strays(struct rebuild *rebuild, struct engine *engine,
                           const struct patient *patient)
{
    struct workspace *workspace = &engine->workspace;
    const struct stray *strays = rebuild->copy.strays.items;

    for (int count = 0; rebuild->next_stray < rebuild->copy.strays.count; count++) {
        struct stray stray = strays[rebuild->next_stray];
        struct patient *owner = patient_find(workspace, stray.move.to_key);

        if (count >= STRAYS_IN_SLICE &&
            stray.move.number != strays[rebuild->next_stray - 1].move.number)
            return false;
        rebuild->next_stray++;
        if (!owner)
            continue;
        ARENA_APPEND(&workspace->arena, &engine->output.moved_messages, stray.move);
        links_queue_rebuild(workspace, owner, patient->rebuild_past_stays || stray.is_adt);
    }
    return true;
}

static void conclude(struct rebuild *rebuild, struct changes *changes, struct patient *patient)
{
    int64_t death = copy_patient(&rebuild->copy)->death_time;
    struct span span = {patient->rebuild_past_stays
                            ? NO_TIME
                            : GREATER(rebuild->copy.latest_sent - REBUILT_SPAN, NO_TIME),
                        END_OF_TIME};

    if (patient->death_time != NO_TIME && death != NO_TIME)
        patient->death_time = death;
    for (size_t i = 0; i < rebuild->pairs.count; i++) {
        struct pair pair = rebuild->pairs.items[i];
        struct visit *visit = real_visit(changes->workspace, patient, pair);
        struct visit *copied = copied_visit(&rebuild->copy, pair);

        if (visit && copied)
            details_update(changes, visit, copied, patient->rebuild_past_stays);
        if (visit && pair.is_reviewed) {
            visit->changes.afresh = true;
            changes_note_span(changes, visit, span);
        }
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
    copy_begin(&rebuild->copy, &engine->workspace, patient);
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

    enum play_outcome played = play_slice(&rebuild->copy, changes, patient);
    rebuild->is_paired &= played != PLAY_REWOUND;
    if (played != PLAY_CAUGHT_UP)
        return false;
    if (!rebuild->is_paired) {
        pairs_make(&rebuild->pairs, &rebuild->copy, changes, patient);
        rebuild->is_paired = true;
        rebuild->next_pair = rebuild->next_stray = 0;
        rebuild->next_time = NO_TIME;
    }

    bool is_done =
        align(rebuild, changes->workspace, patient) && hand_on_strays(rebuild, engine, patient);
    if (is_done)
        conclude(rebuild, changes, patient);
    queue_reviews(engine, changes, now);
    if (is_done) {
        rebuild_free(rebuild);
        engine->rebuild = NULL;
    }
    return is_done;
}
