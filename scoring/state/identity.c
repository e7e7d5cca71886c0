#include "scoring/state/identity.h"

#include "scoring/state/stated.h"
#include "scoring/state/visit_match.h"

/* A stay that is still open can lie behind a few that began after it. */
enum { MOST_OPEN_STAYS = 4 };

/* A number that is being looked up. */
struct query {
    struct changes *changes;
    struct workspace *workspace;
    const struct subject *subject;
    struct holder asked;
    struct numbers *numbers;
};

static struct query query_for(struct workspace *workspace, struct patient_number id)
{
    return (struct query){.workspace = workspace,
                          .asked = holder_for(id),
                          .numbers = numbers_load(workspace, id.number)};
}

static struct patient *patient_of(const struct query *query, const struct holder *holder)
{
    return patient_load(query->workspace, holder->patient_key);
}

bool identity_is_shared(struct workspace *workspace, const struct holder *holder)
{
    const struct patient *other =
        holder->shared_with ? patient_find(workspace, holder->shared_with) : NULL;

    return other && other != patient_load(workspace, holder->patient_key);
}

static bool has_same_authority(const struct query *query, const struct holder *holder)
{
    struct authority held = holder->authority;
    struct authority asked = query->asked.authority;

    return authority_is_same(held, asked) ||
           ((held.oid || asked.oid) && held.name && asked.name &&
            authority_is_same(authorities_complete(query->workspace, held),
                              authorities_complete(query->workspace, asked)));
}

static bool types_differ(const struct query *query, const struct holder *holder)
{
    return holder->type && query->asked.type && holder->type != query->asked.type;
}

static bool is_born_otherwise(const struct query *query, const struct holder *holder)
{
    return patient_contradicts(patient_of(query, holder), query->subject->person.birth_date);
}

/* Systems disagree on what to call a record number, so types matter only if a number was merely
 * listed, or if the birth dates say that it is somebody else. */
static bool can_lead(const struct query *query, const struct holder *holder)
{
    if (holder->check != query->asked.check)
        return false;
    if (!holder->is_read)
        return !types_differ(query, holder) && !identity_is_shared(query->workspace, holder);
    return !types_differ(query, holder) || !is_born_otherwise(query, holder);
}

static bool has_same_visit(const struct query *query, const struct holder *holder)
{
    const struct visit_facts *stated = &query->subject->visit;
    const struct patient *patient = patient_of(query, holder);

    return (is_stated(stated->number) &&
            history_find(query->workspace, patient, VISIT_NUMBER, stated->number)) ||
           (is_stated(stated->account) &&
            history_find(query->workspace, patient, ACCOUNT_NUMBER, stated->account));
}

static const struct visit *present_visit(const struct query *query, const struct holder *holder)
{
    return visit_match_covering(query->changes, patient_of(query, holder),
                                query->changes->facts->occurred);
}

/* PV1-3's ward, room and bed, of which one system may leave out the room. */
static bool has_same_bed(const struct query *query, const struct holder *holder)
{
    const struct visit *visit = present_visit(query, holder);
    struct text stated = query->subject->visit.location_echo;
    struct text held = visit ? visit->location_echo : NO_TEXT;
    bool names_place = false;

    for (int part = 0; part < 3; part++) {
        struct text a = text_split(&stated, '^');
        struct text b = text_split(&held, '^');

        if (a.length && b.length ? !text_equal_any_case(a, b) : part == 0)
            return false;
        names_place |= part > 0 && a.length && b.length;
    }
    return names_place;
}

static bool is_in_hospital(const struct query *query, const struct holder *holder)
{
    struct history_walk walk =
        history_walk(query->workspace, patient_of(query, holder), KIND_BIT(HISTORY_REGISTERED_STAY),
                     NO_TIME, END_OF_TIME);

    for (int count = 0; count < MOST_OPEN_STAYS && history_next(&walk); count++) {
        if (visit_is_in_progress(visit_load(query->workspace, walk.visit_key),
                                 query->changes->facts->occurred))
            return true;
    }
    return false;
}

static bool is_known(const struct query *query UNUSED, const struct holder *holder UNUSED)
{
    return true;
}

/* PV1-3.4 alone counts: a visit's facility may be its sender's name. */
static bool is_elsewhere(const struct query *query, const struct holder *holder)
{
    struct history_walk walk = history_walk(query->workspace, patient_of(query, holder),
                                            KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);
    struct text stated = query->subject->visit.facility;
    const struct visit *visit = present_visit(query, holder);

    if (!visit && history_next(&walk))
        visit = visit_load(query->workspace, walk.visit_key);

    struct text rest = visit ? visit->location_echo : NO_TEXT;
    for (int part = 0; part < 3; part++)
        text_split(&rest, '^');
    return is_stated(stated) && text_split(&rest, '^').length &&
           !text_equal_any_case(stated, visit->facility);
}

typedef bool (*holder_test)(const struct query *query, const struct holder *holder);

/* The holder that passes, if all that do are one patient's. `except` is passed over. */
static struct holder *only_one(const struct query *query, holder_test passes,
                               const struct holder *except)
{
    struct holder *found = NULL;

    for (size_t i = 0; i < query->numbers->holders.count; i++) {
        struct holder *holder = &query->numbers->holders.items[i];

        if (holder == except || !can_lead(query, holder) || !passes(query, holder))
            continue;
        if (found && patient_of(query, found) != patient_of(query, holder))
            return NULL;
        found = found ? found : holder;
    }
    return found;
}

static int closeness(const struct query *query, const struct holder *holder)
{
    return 4 * has_same_visit(query, holder) + 2 * (holder->type == query->asked.type) +
           holder->is_read;
}

static struct holder *exact_holder(const struct query *query)
{
    struct holder *best = NULL;

    for (size_t i = 0; i < query->numbers->holders.count; i++) {
        struct holder *holder = &query->numbers->holders.items[i];

        if (has_same_authority(query, holder) && can_lead(query, holder) &&
            (!best || closeness(query, holder) > closeness(query, best)))
            best = holder;
    }
    return best;
}

struct holder *identity_holder(struct workspace *workspace, struct patient_number id)
{
    const struct query query = query_for(workspace, id);
    struct holder *best = NULL;

    for (size_t i = 0; i < query.numbers->holders.count; i++) {
        struct holder *holder = &query.numbers->holders.items[i];

        if (holder->check == query.asked.check && has_same_authority(&query, holder) &&
            !types_differ(&query, holder) && (!best || (!best->type && holder->type)))
            best = holder;
    }
    return best;
}

/* A laboratory may lead with a number of its own, and list the hospital's after it. */
static struct holder *by_other_numbers(const struct query *query)
{
    const struct person_facts *person = &query->subject->person;

    for (size_t i = 0; i < person->other_numbers.count; i++) {
        struct holder *holder = identity_holder(query->workspace, person->other_numbers.items[i]);
        const struct patient *patient = holder ? patient_of(query, holder) : NULL;

        if (patient && patient->described != NO_TIME && person->birth_date > 0 &&
            patient->birth_date && birth_dates_agree(patient->birth_date, person->birth_date) &&
            !identity_is_shared(query->workspace, holder) &&
            !identity_has_rival(patient, person->id))
            return holder;
    }
    return NULL;
}

static struct identity led_by(const struct query *query, struct holder *holder, bool is_certain)
{
    return (struct identity){patient_of(query, holder), holder, .is_certain = is_certain};
}

/* For a number that is not known to ADT as it stands. `exact` is its own holder, or NULL. */
static struct identity find_by_evidence(const struct query *query, const struct holder *exact,
                                        bool is_doubtful)
{
    bool is_adt = event_is_adt(query->changes->facts->event);
    struct holder *holder = is_doubtful ? only_one(query, has_same_visit, exact) : NULL;

    if (!holder && !is_adt)
        holder = by_other_numbers(query);
    if (holder || !is_doubtful)
        return holder ? led_by(query, holder, true) : (struct identity){0};
    holder = only_one(query, has_same_bed, exact);
    if (holder || query->asked.authority.name)
        return holder ? led_by(query, holder, false) : (struct identity){0};
    holder = only_one(query, is_in_hospital, exact);
    if (!holder && !exact)
        holder = only_one(query, is_known, NULL);
    if (!holder || is_elsewhere(query, holder) || (!is_adt && is_born_otherwise(query, holder)))
        return (struct identity){0};
    return led_by(query, holder, query->numbers->holders.count == 1);
}

/* `senders` can name the authority that a sender should have given. */
static struct identity by_sender_authority(struct query query)
{
    struct patient_number id = {query.subject->person.id.number,
                                query.changes->facts->sender_authority};

    query.asked.authority = holder_for(id).authority;

    struct holder *holder = id.authority.length ? exact_holder(&query) : NULL;
    return holder ? led_by(&query, holder, true) : (struct identity){0};
}

/* A patient who was first seen with no authority takes the first that comes. */
static bool awaits_authority(const struct query *query, const struct holder *holder)
{
    return !holder->authority.name && !is_elsewhere(query, holder);
}

struct identity identity_find(struct changes *changes, const struct subject *subject)
{
    struct workspace *workspace = changes->workspace;
    struct query query = query_for(workspace, subject->person.id);
    bool is_adt = event_is_adt(changes->facts->event);

    query.changes = changes;
    query.subject = subject;

    struct holder *exact = exact_holder(&query);
    struct identity own = {exact ? patient_of(&query, exact) : NULL, exact, true, true};
    if (exact && own.patient->described != NO_TIME &&
        (query.asked.authority.name || query.numbers->holders.count == 1 ||
         has_same_visit(&query, exact)))
        return own;

    bool is_foreign = !is_adt && !authorities_adt_uses(workspace, query.asked.authority);
    struct identity other = is_foreign ? by_sender_authority(query) : (struct identity){0};
    if (!other.patient)
        other = find_by_evidence(&query, exact, is_foreign || !query.asked.authority.name);
    if (other.patient)
        return other;
    if (!exact && query.asked.authority.name && (exact = only_one(&query, awaits_authority, NULL)))
        return led_by(&query, exact, false);
    own.is_certain = !is_foreign;
    own.is_unmatched = is_foreign && authorities_adt_has_come(workspace) &&
                       (!exact || own.patient->described == NO_TIME);
    return own;
}

struct patient *identity_but_for_birth_date(struct changes *changes, const struct subject *subject,
                                            const struct patient *own)
{
    if (own->described != NO_TIME || subject->person.birth_date <= 0 ||
        numbers_load(changes->workspace, subject->person.id.number)->holders.count < 2)
        return NULL;

    struct subject undated = *subject;
    undated.person.birth_date = 0;

    struct patient *other = identity_find(changes, &undated).patient;
    return other && other->described != NO_TIME &&
                   patient_contradicts(other, subject->person.birth_date)
               ? other
               : NULL;
}

struct known_number *identity_entry(const struct patient *record, struct patient_number id)
{
    struct known_number *found = NULL;

    for (size_t i = 0; i < record->numbers.count; i++) {
        struct known_number *entry = &record->numbers.items[i];

        if (patient_number_is_same(entry->id, id))
            return entry;
        if (!found && text_equal(entry->id.number, id.number) &&
            (!id.authority.length || !entry->id.authority.length))
            found = entry;
    }
    return found;
}

struct known_number *identity_current(const struct patient *patient, struct patient_number id)
{
    struct known_number *entry = identity_entry(patient, id);

    return entry && !entry->retired ? entry : NULL;
}

bool identity_has_rival(const struct patient *patient, struct patient_number id)
{
    for (size_t i = 0; i < patient->numbers.count && patient_number_is_record(id); i++) {
        struct patient_number own = patient->numbers.items[i].id;

        if (!patient->numbers.items[i].retired && patient_number_is_record(own) &&
            !text_equal(own.number, id.number) &&
            authority_is_same(holder_for(own).authority, holder_for(id).authority))
            return true;
    }
    return false;
}

struct known_number *identity_entry_of(const struct patient *record, const struct holder *holder)
{
    if (record->numbers.count == 1 && holder->patient_key == record->record.key)
        return record->numbers.items;
    for (size_t i = 0; i < record->numbers.count; i++) {
        struct holder listed = holder_for(record->numbers.items[i].id);

        if (listed.check == holder->check &&
            authority_is_same(listed.authority, holder->authority) &&
            (!listed.type || !holder->type || listed.type == holder->type))
            return &record->numbers.items[i];
    }
    return NULL;
}

static void fill_in(struct patient *record, const struct holder *holder, struct patient_number id)
{
    struct known_number *entry = identity_entry_of(record, holder);

    if (!entry)
        return;
    if (!entry->id.authority.length && id.authority.length)
        entry->echo = NO_TEXT;
    take_text(&entry->id.authority, id.authority, false);
    take_text(&entry->id.oid, id.oid, false);
    take_text(&entry->id.type, id.type, false);
    record->record.changed = true;
}

/* Takes whatever of the authority and type was not yet known. */
static void learn(struct workspace *workspace, struct identity *identity, struct patient_number id)
{
    struct holder *holder = identity->holder;
    const struct holder asked = holder_for(id);
    const struct holder known = *holder;

    holder->authority.name = known.authority.name ? known.authority.name : asked.authority.name;
    holder->authority.oid = known.authority.oid ? known.authority.oid : asked.authority.oid;
    holder->type = known.type ? known.type : asked.type;
    holder->is_read = identity->is_exact = true;
    if (known.is_read && known.type == holder->type &&
        known.authority.name == holder->authority.name &&
        known.authority.oid == holder->authority.oid)
        return;
    fill_in(patient_record(workspace, known.patient_key), &known, id);
    fill_in(identity->patient, &known, id);
    numbers_load(workspace, id.number)->record.changed = true;
}

struct identity identity_resolve(struct changes *changes, const struct subject *subject)
{
    struct workspace *workspace = changes->workspace;
    struct patient_number id = subject->person.id;
    bool is_adt = event_is_adt(changes->facts->event);

    if (is_adt || id.oid.length)
        authorities_note(workspace, holder_for(id).authority, is_adt);

    struct identity identity = identity_find(changes, subject);
    if (!identity.patient) {
        identity.patient = patient_create(workspace, id);
        identity.holder = numbers_add(workspace, id, identity.patient->record.key);
    }
    /* A sender's factory setting must not become the authority of a patient whom ADT knows. */
    if (identity.is_exact ||
        (!identity.holder->authority.name && identity.holder->check == holder_for(id).check &&
         (is_adt || identity.patient->described == NO_TIME)))
        learn(workspace, &identity, id);
    return identity;
}

struct patient_list identity_search(struct workspace *workspace, struct patient_number id)
{
    struct query query = query_for(workspace, id);
    struct patient_list found = {0};

    /* What a user gives as the authority may be its name or its OID. */
    for (size_t i = 0; i < query.numbers->holders.count; i++) {
        const struct holder *holder = &query.numbers->holders.items[i];
        bool is_wanted = holder->check == query.asked.check &&
                         (!id.authority.length || has_same_authority(&query, holder));

        for (size_t k = 0; k < found.count && is_wanted; k++)
            is_wanted = found.items[k] != patient_of(&query, holder);
        if (is_wanted)
            ARENA_APPEND(&workspace->arena, &found, patient_of(&query, holder));
    }
    return found;
}
