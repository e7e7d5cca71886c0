/* Applies the messages that were set aside for a birth date which ADT has since confirmed. */
#include "scoring/rebuild/past.h"
#include "scoring/rebuild/rebuild.h"
#include "scoring/rescore.h"
#include "scoring/state/events.h"

static struct set_aside *first_confirmed(const struct patient *patient)
{
    for (size_t i = 0; patient && i < patient->set_aside.count; i++) {
        if (patient->set_aside.items[i].confirmed_by)
            return &patient->set_aside.items[i];
    }
    return NULL;
}

/* Returns whether any part of the message was for the patient under that birth date. */
static bool apply_parts(struct changes *changes, struct patient *patient, int birth_date)
{
    const struct facts *facts = changes->facts;
    bool any = false;

    for (size_t i = 0; i < facts->subjects.count && !event_is_adt(facts->event); i++) {
        const struct subject *subject = &facts->subjects.items[i];

        if (subject->person.birth_date != birth_date ||
            identity_find(changes, subject).patient != patient)
            continue;
        events_reapply(&(struct party){changes, subject, patient, patient});
        any = true;
    }
    return any;
}

static void publish(struct engine *engine, struct changes *changes, const struct set_aside *held,
                    int64_t now)
{
    const struct facts *facts = changes->facts;
    struct publisher publisher =
        engine_publisher(engine, job_mode(now, changes->imported || !held->confirmed_live),
                         (struct job_cause){facts->control_id, changes->number,
                                            GREATER(facts->sent, held->confirmed_at)});

    memcpy(publisher.fingerprint, facts->fingerprint, sizeof publisher.fingerprint);
    publisher.arrived = changes->arrived;
    publisher.follows_import = publisher.mode != ENGINE_IMPORT;
    engine->output.cause_number = changes->number;
    engine->output.facts.sent = engine->output.facts.recorded = engine->output.facts.occurred =
        publisher.cause.sent;
    rescore(&publisher, changes);
}

/* A slice applies one message, so that its results have one cause. */
bool apply_set_aside(struct engine *engine, struct changes *changes, int64_t key, int64_t now)
{
    struct workspace *workspace = changes->workspace;
    struct patient *patient = patient_find(workspace, key);
    struct set_aside *held = first_confirmed(patient);
    struct mapped_message *mapped = arena_alloc(&workspace->arena, sizeof *mapped);
    struct past_message message;

    if (!held)
        return true;

    struct past_walk walk = past_walk(workspace, patient, held->after);
    patient->record.changed = true;
    if (!past_next(&walk, &workspace->arena, &message, &key) ||
        message.number >= held->confirmed_by) {
        *held = patient->set_aside.items[--patient->set_aside.count];
        return first_confirmed(patient) == NULL;
    }
    held->after = message.number;
    engine_map(engine->config->mapping, message.bytes, &workspace->arena, mapped);
    if (mapped->outcome != MAPPING_READ)
        return false;
    changes->facts = &mapped->facts;
    changes->number = message.number;
    changes->imported = message.imported || mapped->facts.is_from_archive;
    changes->arrived = changes->imported ? NO_TIME : message.arrived;
    engine_choose_occurrence(changes, patient, mapped);
    if (apply_parts(changes, patient, held->birth_date))
        publish(engine, changes, held, now);
    return false;
}
