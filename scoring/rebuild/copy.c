#include "scoring/rebuild/copy.h"

#include "base/hash.h"
#include "scoring/rebuild/past.h"
#include "scoring/state/events.h"
#include "scoring/state/links.h"
#include "scoring/state/stated.h"

#include <limits.h>

enum { MESSAGES_IN_SLICE = 200, BYTES_IN_SLICE = 1 << 20, MOST_DONORS = 16 };

/* One stored message on its way into the copy. */
struct playing {
    struct copy *copy;
    struct engine *engine;
    struct changes *real;
    struct patient *patient; /* the real one */
    struct changes changes;  /* the copy's */
    struct past_message message;
    int64_t source_key; /* the record that it was found under */
    bool is_own;        /* that is the patient's, and not a donor's */
};

void copy_begin(struct copy *copy, const struct patient *patient)
{
    struct workspace *workspace = &copy->workspace;
    struct error err;

    *copy = (struct copy){.workspace.source = memory_records_new(), .latest_sent = NO_TIME};
    workspace_begin(workspace);
    copy->patient_key = patient_create(workspace, patient->numbers.items[0].id)->record.key;
    copy->elsewhere_key = patient_create(workspace, patient->numbers.items[0].id)->record.key;
    if (!workspace_commit(workspace, &err))
        assert(!"records in memory cannot fail");
}

void copy_free(struct copy *copy)
{
    memory_records_free(copy->workspace.source);
    workspace_free(&copy->workspace);
}

static struct timeline control_ids(struct copy *copy)
{
    return timeline_open(&copy->workspace, KEY_SEEN_MESSAGES, 0);
}

static int64_t place_of(struct text control_id)
{
    return (int64_t)(hash_text(control_id, 0) >> 2);
}

bool copy_accounts_for(struct copy *copy, struct text control_id)
{
    return timeline_at(control_ids(copy), place_of(control_id)).count > 0;
}

static void account_for(struct copy *copy, struct text control_id)
{
    if (!copy_accounts_for(copy, control_id))
        timeline_add(control_ids(copy), place_of(control_id), 0, NO_TEXT);
}

/* The real patient whom a part of the message is about, as far as can now be told; or NULL. */
static struct patient *patient_of(const struct playing *playing, const struct subject *subject)
{
    struct identity identity = identity_find(playing->real, subject);
    bool is_alone = playing->real->facts->subjects.count == 1;
    bool is_believable =
        identity.patient && (event_is_adt(playing->real->facts->event) ||
                             !patient_contradicts(identity.patient, subject->person.birth_date));

    if ((identity.is_certain && is_believable) || !is_alone)
        return identity.patient;
    return patient_load(playing->real->workspace, playing->source_key);
}

static bool names_patient(const struct playing *playing, struct patient_number id)
{
    struct patient_list found = identity_search(playing->real->workspace, id);

    for (size_t i = 0; i < found.count; i++) {
        if (found.items[i] == playing->patient)
            return true;
    }
    return false;
}

/* Whether it names a visit that has since been moved to the patient from somebody else. */
static bool names_moved_visit(const struct playing *playing, const struct subject *subject)
{
    const struct visit_facts *stated = &subject->visit;
    bool has_number = is_stated(stated->number);
    const struct visit *visit = has_number || is_stated(stated->account)
                                    ? history_find(playing->real->workspace, playing->patient,
                                                   has_number ? VISIT_NUMBER : ACCOUNT_NUMBER,
                                                   has_number ? stated->number : stated->account)
                                    : NULL;

    return visit && visit->former_patient_key && playing->real->facts->event < EVENT_PERSON;
}

static bool moves_visits(enum event event)
{
    return event == EVENT_MERGE_VISIT || event == EVENT_MERGE_ACCOUNT ||
           event == EVENT_MOVE_ACCOUNT || event == EVENT_MOVE_VISIT;
}

/* Returns whether the patient has any part in it. */
static bool play_subject(struct playing *playing, const struct subject *subject,
                         const struct patient *about)
{
    struct workspace *workspace = &playing->copy->workspace;
    struct patient *copied = patient_load(workspace, playing->copy->patient_key);
    const struct known_number *number = identity_current(playing->patient, subject->person.id);
    struct party party = {&playing->changes, subject, copied, copied};
    enum event event = playing->real->facts->event;
    bool is_prior =
        is_stated(subject->prior.id.number) && names_patient(playing, subject->prior.id);

    if (about == playing->patient) {
        if (!event_is_adt(event) && patient_contradicts(about, subject->person.birth_date))
            return true;
        party.is_current = number != NULL;
        party.number_used = number ? patient_number_hash(number->id) : 0;
    } else if (is_prior && moves_visits(event)) {
        party.patient = patient_load(workspace, playing->copy->elsewhere_key);
    } else if (playing->is_own || !names_moved_visit(playing, subject)) {
        return is_prior;
    }
    events_reapply(&party);
    account_for(playing->copy, playing->real->facts->control_id);
    return true;
}

static void hand_on(const struct playing *playing, struct patient *to)
{
    struct workspace *workspace = playing->real->workspace;

    account_for(playing->copy, playing->real->facts->control_id);
    ARENA_APPEND(
        &workspace->arena, &playing->engine->output.moved_messages,
        ((struct moved_message){playing->message.number, playing->source_key, to->record.key}));
    links_queue_rebuild(workspace, to, playing->patient->rebuild_past_stays);
}

static void play(struct playing *playing, struct mapped_message *mapped)
{
    struct copy *copy = playing->copy;
    const struct facts *facts = &mapped->facts;
    struct changes *changes = &playing->changes;
    bool has_part = false;

    changes->imported = playing->message.imported || facts->is_from_archive;
    changes->arrived = changes->imported ? NO_TIME : playing->message.arrived;
    changes->moves_left = INT_MAX;
    engine_choose_occurrence(changes, patient_load(&copy->workspace, copy->patient_key), mapped);
    for (size_t i = 0; i < facts->subjects.count; i++) {
        const struct subject *subject = &facts->subjects.items[i];

        has_part |= play_subject(playing, subject, patient_of(playing, subject));
    }
    if (playing->patient->parted_from &&
        patient_find(playing->real->workspace, playing->patient->parted_from) ==
            patient_load(playing->real->workspace, playing->source_key))
        account_for(copy, facts->control_id);
    if (playing->is_own)
        copy->latest_sent = GREATER(copy->latest_sent, changes_now(changes));
    for (size_t i = 0; i < facts->subjects.count && playing->is_own && !has_part; i++) {
        struct patient *other = patient_of(playing, &facts->subjects.items[i]);

        if (other)
            hand_on(playing, other);
    }
}

static void add_donor(struct past_walk *walk, const struct patient *patient, int64_t key)
{
    struct patient *donor = key ? patient_find(walk->workspace, key) : NULL;

    if (donor && donor != patient)
        past_walk_add(walk, donor);
}

/* Those from whom the patient's latest visits came hold messages that were filed in those visits.
 */
static void add_donors(struct past_walk *walk, const struct patient *patient)
{
    struct history_walk visits =
        history_walk(walk->workspace, patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);

    add_donor(walk, patient, patient->parted_from);
    for (int count = 0; count < MOST_DONORS && history_next(&visits); count++)
        add_donor(walk, patient, visit_load(walk->workspace, visits.visit_key)->former_patient_key);
}

bool copy_catch_up(struct copy *copy, struct engine *engine, struct changes *real,
                   struct patient *patient)
{
    struct past_walk walk = past_walk(real->workspace, patient, copy->after);
    const struct facts *own_facts = real->facts;
    struct mapped_message mapped;
    bool has_more = true;
    size_t bytes = 0;

    add_donors(&walk, patient);
    real->facts = &mapped.facts;
    for (int count = 0; count < MESSAGES_IN_SLICE && bytes < BYTES_IN_SLICE; count++) {
        struct playing playing = {copy, engine, real, patient,
                                  changes_begin(&copy->workspace, engine->config, &mapped.facts)};

        has_more = past_next(&walk, &copy->workspace.arena, &playing.message, &playing.source_key);
        if (!has_more)
            break;
        bytes += playing.message.bytes.length;
        copy->after = playing.message.number;
        playing.is_own = patient_load(real->workspace, playing.source_key) == patient;
        engine_map(engine->config->mapping, playing.message.bytes, &copy->workspace.arena, &mapped);
        if (mapped.outcome == MAPPING_READ && mapped.facts.subjects.count)
            play(&playing, &mapped);
        real->workspace->failed |= !workspace_commit(&copy->workspace, &real->workspace->error);
    }
    real->facts = own_facts;
    return !has_more;
}
