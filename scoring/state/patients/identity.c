#include "scoring/state/patients/identity.h"

#include "scoring/state/patients/lookalikes.h"
#include "scoring/state/stated.h"

bool identity_is_shared(struct workspace *workspace, const struct holder *holder)
{
    const struct patient *other =
        holder->shared_with ? patient_find(workspace, holder->shared_with) : NULL;

    return other && other != patient_load(workspace, holder->patient_key);
}

static bool types_differ(const struct query *query, const struct holder *holder)
{
    return holder->type && query->asked.type && holder->type != query->asked.type;
}

static bool are_both_bare(const struct query *query, const struct holder *holder)
{
    return !query->asked.authority.name && !holder->authority.name;
}

/* Whether a message under a number that has been given out again is about its earlier owner. */
static bool means_former(const struct query *query, const struct holder *holder)
{
    return !query_born_otherwise(query, holder) &&
           (query_same_visit(query, holder) || query_same_birth(query, holder) ||
            query->changes->facts->sent <=
                patient_record(query->workspace, holder->patient_key)->merged_at);
}

/* Systems disagree on what to call a record number, so types matter only if a number was merely
 * listed, or if the birth dates say that it is somebody else. */
static bool can_lead(const struct query *query, const struct holder *holder)
{
    if (holder->check != query->asked.check ||
        (holder->is_former && !means_former(query, holder)) ||
        (are_both_bare(query, holder) && query_other_hospital(query, holder)))
        return false;
    if (!holder->is_read)
        return !types_differ(query, holder) && !identity_is_shared(query->workspace, holder);
    return !types_differ(query, holder) || !query_born_otherwise(query, holder);
}

static bool is_known(const struct query *query UNUSED, const struct holder *holder UNUSED)
{
    return true;
}

typedef bool (*holder_test)(const struct query *query, const struct holder *holder);

/* The holder that passes, if all that do are one patient's. `except` is passed over, as are those
 * that exact_holder() has weighed against it. */
static struct holder *only_one(const struct query *query, holder_test passes,
                               const struct holder *except)
{
    struct holder *found = NULL;

    for (size_t i = 0; i < query->numbers->holders.count; i++) {
        struct holder *holder = &query->numbers->holders.items[i];

        if (holder == except || are_both_bare(query, holder) || !can_lead(query, holder) ||
            !passes(query, holder))
            continue;
        if (found && query_patient(query, found) != query_patient(query, holder))
            return NULL;
        found = found ? found : holder;
    }
    return found;
}

static int closeness(const struct query *query, const struct holder *holder)
{
    return 8 * holder->is_former + 4 * query_same_visit(query, holder) +
           2 * (holder->type == query->asked.type) + holder->is_read;
}

static bool is_candidate(const struct query *query, const struct holder *holder)
{
    return query_same_authority(query, holder) && can_lead(query, holder);
}

static struct holder *exact_holder(const struct query *query)
{
    struct holder *best = NULL;

    for (size_t i = 0; i < query->numbers->holders.count; i++) {
        struct holder *holder = &query->numbers->holders.items[i];

        if (is_candidate(query, holder) &&
            (!best || closeness(query, holder) > closeness(query, best)))
            best = holder;
    }
    return best;
}

/* Each test outweighs all those after it. */
static int likeness(const struct query *query, const struct holder *holder)
{
    static const holder_test tests[] = {query_same_visit, query_same_birth, query_same_bed,
                                        query_same_registrar, query_in_hospital};
    int weight = 0;

    for (size_t i = 0; i < COUNT_OF(tests); i++)
        weight = 2 * weight + tests[i](query, holder);
    return weight;
}

/* Hospitals that name no authority can each have given out the number. If nothing tells their
 * patients apart, it leads only to a record that ADT has never described. */
static struct holder *bare_holder(const struct query *query, bool *is_ambiguous)
{
    struct holder *best = NULL;
    struct holder *undescribed = NULL;

    *is_ambiguous = false;
    for (size_t i = 0; i < query->numbers->holders.count; i++) {
        struct holder *holder = &query->numbers->holders.items[i];

        if (!is_candidate(query, holder))
            continue;
        if (query_patient(query, holder)->described == NO_TIME) {
            if (!undescribed || closeness(query, holder) > closeness(query, undescribed))
                undescribed = holder;
            continue;
        }

        int lead = best ? likeness(query, holder) - likeness(query, best) : 1;
        if (lead > 0) {
            best = holder;
            *is_ambiguous = false;
        } else if (lead == 0 && query_patient(query, holder) != query_patient(query, best)) {
            *is_ambiguous = true;
        }
    }
    if (!best || *is_ambiguous)
        return undescribed;
    return undescribed && query_same_visit(query, undescribed) && !query_same_visit(query, best) &&
                   !query_same_birth(query, best)
               ? undescribed
               : best;
}

struct holder *identity_bare_holder(struct changes *changes, const struct subject *subject)
{
    const struct query query = query_about(changes, subject);
    bool is_ambiguous = false;

    return bare_holder(&query, &is_ambiguous);
}

struct holder *identity_holder(struct workspace *workspace, struct patient_number id)
{
    const struct query query = query_for(workspace, id);
    struct holder *best = NULL;

    for (size_t i = 0; i < query.numbers->holders.count; i++) {
        struct holder *holder = &query.numbers->holders.items[i];

        if (holder->check == query.asked.check && !holder->is_former &&
            query_same_authority(&query, holder) && !types_differ(&query, holder) &&
            (!best || (!best->type && holder->type)))
            best = holder;
    }
    return best;
}

static struct identity led_by(const struct query *query, struct holder *holder, bool is_certain)
{
    return (struct identity){query_patient(query, holder), holder, .is_certain = is_certain};
}

/* For a number that is not known to ADT as it stands. `exact` is its own holder, or NULL. */
static struct identity find_by_evidence(const struct query *query, const struct holder *exact,
                                        bool is_doubtful)
{
    bool is_adt = event_is_adt(query->changes->facts->event);
    struct holder *holder = is_doubtful ? only_one(query, query_same_visit, exact) : NULL;

    if (!holder && (!exact || query_patient(query, exact)->described == NO_TIME)) {
        holder = lookalike_listed(query);
        if (holder)
            return (struct identity){query_patient(query, holder), holder, .is_certain = true,
                                     .is_listed = true};
        holder = is_adt ? NULL : lookalike_padded(query);
    }
    if (holder || !is_doubtful)
        return holder ? led_by(query, holder, true) : (struct identity){0};
    holder = only_one(query, query_same_bed, exact);
    if (holder || query->asked.authority.name)
        return holder ? led_by(query, holder, false) : (struct identity){0};
    holder = only_one(query, query_in_hospital, exact);
    if (!holder && !exact)
        holder = only_one(query, is_known, NULL);
    else if (!holder && !is_adt && query_patient(query, exact)->described == NO_TIME)
        holder = only_one(query, query_same_birth, exact);
    if (!holder || query_elsewhere(query, holder) ||
        (!is_adt && query_born_otherwise(query, holder)))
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
    return !holder->authority.name && !query_elsewhere(query, holder);
}

struct identity identity_find(struct changes *changes, const struct subject *subject)
{
    struct workspace *workspace = changes->workspace;
    const struct query query = query_about(changes, subject);
    bool is_adt = event_is_adt(changes->facts->event);
    bool is_bare = !query.asked.authority.name;
    bool is_ambiguous = false;
    struct holder *exact = is_bare ? bare_holder(&query, &is_ambiguous) : exact_holder(&query);
    struct identity own = {exact ? query_patient(&query, exact) : NULL, exact, true, true};
    bool is_described = exact && own.patient->described != NO_TIME;

    if (is_described &&
        (!is_bare || query.numbers->holders.count == 1 || query_same_visit(&query, exact)))
        return own;

    bool is_foreign = !is_adt && !authorities_adt_uses(workspace, query.asked.authority);
    struct identity other = is_foreign ? by_sender_authority(query) : (struct identity){0};
    if (!other.patient && !is_ambiguous)
        other = find_by_evidence(&query, exact, is_foreign || is_bare);
    if (other.patient)
        return other;
    if (!exact && !is_bare && (exact = only_one(&query, awaits_authority, NULL)))
        return led_by(&query, exact, false);
    own.is_certain = !is_foreign && (!is_bare || query.numbers->holders.count == 1);
    own.is_unmatched = !is_adt && !is_described && authorities_adt_has_come(workspace) &&
                       (is_foreign || lookalike_exists(&query));
    return own;
}

struct patient *identity_but_for_birth_date(struct changes *changes, const struct subject *subject,
                                            const struct patient *own)
{
    enum { MOST_NAMESAKES = 8 };

    if (own->described != NO_TIME || subject->person.birth_date <= 0)
        return NULL;

    const struct numbers *numbers = numbers_load(changes->workspace, subject->person.id.number);
    for (size_t i = 0; i < LESSER(numbers->holders.count, (size_t)MOST_NAMESAKES); i++) {
        struct patient *other =
            patient_load(changes->workspace, numbers->holders.items[i].patient_key);
        struct subject redated = *subject;

        redated.person.birth_date = other->birth_date;
        if (other->described != NO_TIME && patient_contradicts(other, subject->person.birth_date) &&
            identity_find(changes, &redated).patient == other)
            return other;
    }
    return NULL;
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
    if (is_adt)
        authorities_note_padding(workspace, id.number);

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
        bool is_wanted = holder->check == query.asked.check && !holder->is_former &&
                         (!id.authority.length || query_same_authority(&query, holder));

        for (size_t k = 0; k < found.count && is_wanted; k++)
            is_wanted = found.items[k] != query_patient(&query, holder);
        if (is_wanted)
            ARENA_APPEND(&workspace->arena, &found, query_patient(&query, holder));
    }
    return found;
}
