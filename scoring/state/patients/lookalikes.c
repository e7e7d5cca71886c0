#include "scoring/state/patients/lookalikes.h"

#include "scoring/state/patients/identity.h"
#include "scoring/state/stated.h"
#include "scoring/state/visits/open_stays.h"

static bool is_registered(const struct query *query, const struct holder *holder)
{
    return holder && query_patient(query, holder)->described != NO_TIME;
}

/* A birth date alone does not tell twins apart. */
static bool is_confirmed(const struct query *query, const struct holder *holder, bool is_rival)
{
    return !identity_is_shared(query->workspace, holder) && !query_born_otherwise(query, holder) &&
           (query_same_visit(query, holder) || (!is_rival && query_same_birth(query, holder)));
}

static bool is_linkable(const struct person_facts *person, struct patient_number id)
{
    for (size_t i = 0; i < person->other_numbers.count; i++) {
        if (patient_number_is_same(person->other_numbers.items[i], id))
            return true;
    }
    return false;
}

/* A laboratory may lead with a number of its own, and any sender may change the order of PID-3.
 * ADT that can link the two does that instead, and ADT that merges or deletes must be exact. */
struct holder *lookalike_listed(const struct query *query)
{
    const struct person_facts *person = &query->subject->person;
    enum event event = query->changes->facts->event;

    if (event >= EVENT_DELETE_VISIT && event != EVENT_PERSON)
        return NULL;
    for (size_t i = 0; i < person->listed_numbers.count; i++) {
        struct patient_number id = person->listed_numbers.items[i];
        struct holder *holder = identity_holder(query->workspace, id);

        if (!is_registered(query, holder))
            continue;

        bool is_rival = identity_has_rival(query_patient(query, holder), person->id);
        if ((!event_is_adt(event) || is_rival || !is_linkable(person, id)) &&
            is_confirmed(query, holder, is_rival))
            return holder;
    }
    return NULL;
}

static struct holder *holder_of_spelling(const struct query *query, struct text number,
                                         bool must_confirm)
{
    struct patient_number id = query->subject->person.id;

    id.number = number;

    struct numbers *numbers = numbers_load(query->workspace, number);
    for (size_t i = 0; i < numbers->holders.count; i++) {
        struct holder *holder = &numbers->holders.items[i];

        if (holder->check != holder_for(id).check || holder->is_former ||
            !is_registered(query, holder))
            continue;
        if (query_same_authority(query, holder)
                ? !must_confirm || is_confirmed(query, holder, false)
                : !authorities_adt_uses(query->workspace, query->asked.authority) &&
                      is_confirmed(query, holder, true))
            return holder;
    }
    return NULL;
}

/* Tries the number with no leading zeros, and at each length to which ADT has padded one. */
static struct holder *find_padded(const struct query *query, bool must_confirm)
{
    struct text number = query->subject->person.id.number;
    struct text digits = number;
    uint32_t lengths = authorities_padded_lengths(query->workspace);
    struct holder *holder = NULL;
    char padded[LONGEST_PADDED];

    while (digits.length > 1 && digits.at[0] == '0')
        digits = (struct text){digits.at + 1, digits.length - 1};
    if (digits.length < number.length)
        holder = holder_of_spelling(query, digits, must_confirm);
    for (size_t length = digits.length + 1; !holder && length <= LONGEST_PADDED; length++) {
        if (!(lengths >> length & 1) || length == number.length)
            continue;
        memset(padded, '0', length);
        memcpy(padded + length - digits.length, digits.at, digits.length);
        holder = holder_of_spelling(query, (struct text){padded, length}, must_confirm);
    }
    return holder;
}

struct holder *lookalike_padded(const struct query *query)
{
    return find_padded(query, true);
}

static bool lists_registered_number(const struct query *query)
{
    const struct person_facts *person = &query->subject->person;

    for (size_t i = 0; i < person->listed_numbers.count; i++) {
        if (is_registered(query,
                          identity_holder(query->workspace, person->listed_numbers.items[i])))
            return true;
    }
    return false;
}

static bool has_registered_namesake(const struct query *query)
{
    for (size_t i = 0; i < query->numbers->holders.count && !query->asked.authority.name; i++) {
        if (is_registered(query, &query->numbers->holders.items[i]))
            return true;
    }
    return false;
}

static bool names_open_stay(const struct query *query)
{
    struct text number = query->subject->visit.number;
    const struct holder *holder =
        is_stated(number) ? open_stays_find(query->workspace, number) : NULL;

    return holder && !query_elsewhere(query, holder);
}

bool lookalike_exists(const struct query *query)
{
    return (query->subject->person.is_placeholder && !is_stated(query->subject->visit.number)) ||
           has_registered_namesake(query) || lists_registered_number(query) ||
           find_padded(query, false) || names_open_stay(query);
}
