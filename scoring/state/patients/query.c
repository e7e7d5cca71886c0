#include "scoring/state/patients/query.h"

#include "scoring/state/stated.h"
#include "scoring/state/visits/visit_match.h"

/* A stay that is still open can lie behind a few that began after it. */
enum { MOST_OPEN_STAYS = 4 };

struct query query_for(struct workspace *workspace, struct patient_number id)
{
    return (struct query){.workspace = workspace,
                          .asked = holder_for(id),
                          .numbers = numbers_load(workspace, id.number)};
}

struct query query_about(struct changes *changes, const struct subject *subject)
{
    struct query query = query_for(changes->workspace, subject->person.id);

    query.changes = changes;
    query.subject = subject;
    return query;
}

struct patient *query_patient(const struct query *query, const struct holder *holder)
{
    return patient_load(query->workspace, holder->patient_key);
}

bool query_same_authority(const struct query *query, const struct holder *holder)
{
    struct authority held = holder->authority;
    struct authority asked = query->asked.authority;

    return authority_is_same(held, asked) ||
           ((held.oid || asked.oid) && held.name && asked.name &&
            authority_is_same(authorities_complete(query->workspace, held),
                              authorities_complete(query->workspace, asked)));
}

bool query_born_otherwise(const struct query *query, const struct holder *holder)
{
    return patient_contradicts(query_patient(query, holder), query->subject->person.birth_date);
}

bool query_same_visit(const struct query *query, const struct holder *holder)
{
    const struct visit_facts *stated = &query->subject->visit;
    const struct patient *patient = query_patient(query, holder);

    return (is_stated(stated->number) &&
            history_find(query->workspace, patient, VISIT_NUMBER, stated->number)) ||
           (is_stated(stated->account) &&
            history_find(query->workspace, patient, ACCOUNT_NUMBER, stated->account));
}

static const struct visit *present_visit(const struct query *query, const struct holder *holder)
{
    return visit_match_covering(query->changes, query_patient(query, holder),
                                query->changes->facts->occurred);
}

/* PV1-3's ward, room and bed, of which one system may leave out the room. */
bool query_same_bed(const struct query *query, const struct holder *holder)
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

bool query_in_hospital(const struct query *query, const struct holder *holder)
{
    struct history_walk walk =
        history_walk(query->workspace, query_patient(query, holder),
                     KIND_BIT(HISTORY_REGISTERED_STAY), NO_TIME, END_OF_TIME);

    for (int count = 0; count < MOST_OPEN_STAYS && history_next(&walk); count++) {
        if (visit_is_in_progress(visit_load(query->workspace, walk.visit_key),
                                 query->changes->facts->occurred))
            return true;
    }
    return false;
}

/* PV1-3.4 alone counts: a visit's facility may be its sender's name. */
bool query_elsewhere(const struct query *query, const struct holder *holder)
{
    struct history_walk walk = history_walk(query->workspace, query_patient(query, holder),
                                            KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);
    struct text stated = query->subject->visit.facility;
    const struct visit *visit = present_visit(query, holder);

    if (!visit && history_next(&walk))
        visit = visit_load(query->workspace, walk.visit_key);

    struct text rest = visit ? visit->location_echo : NO_TEXT;
    for (int part = 0; part < 3; part++)
        text_split(&rest, '^');
    return visit && is_stated(stated) && text_split(&rest, '^').length &&
           !text_equal_any_case(stated, visit->facility);
}

bool query_same_birth(const struct query *query, const struct holder *holder)
{
    int held = query_patient(query, holder)->birth_date;
    int stated = query->subject->person.birth_date;

    return held && stated > 0 && birth_dates_agree(held, stated);
}

bool query_same_registrar(const struct query *query, const struct holder *holder)
{
    const struct facts *facts = query->changes->facts;

    return event_is_adt(facts->event) &&
           query_patient(query, holder)->registrar == patient_registrar(facts);
}

/* An A28 or A31 names no place. Its sender alone proves nothing, as a master index may send it. */
static bool registers_stranger(const struct query *query, const struct holder *holder)
{
    const struct patient *patient = query_patient(query, holder);
    struct text name = query->subject->person.name_echo;

    return event_is_adt(query->changes->facts->event) && patient->registrar &&
           !query_same_registrar(query, holder) && is_stated(name) && patient->name_echo.length &&
           !text_equal_any_case(name, patient->name_echo) && !query_same_visit(query, holder);
}

bool query_other_hospital(const struct query *query, const struct holder *holder)
{
    if (query_same_birth(query, holder))
        return false;
    if (query_born_otherwise(query, holder))
        return query_elsewhere(query, holder) || registers_stranger(query, holder);
    return query_elsewhere(query, holder) && !query_same_visit(query, holder) &&
           !query_same_bed(query, holder);
}
