#include "scoring/state/readings/adoption.h"

#include "base/hash.h"
#include "scoring/state/patients/moves.h"
#include "scoring/state/readings/transfer.h"
#include "scoring/state/visits/listing.h"

enum { MOST_GUESTS = 8, MOST_NEIGHBOURS = 8 };

static uint32_t guest_number(struct text number)
{
    return (uint32_t)hash_text(number, 0);
}

static struct guest *find_guest(const struct visit *host, struct text number)
{
    for (size_t i = 0; i < host->guests.count; i++) {
        if (host->guests.items[i].number == guest_number(number))
            return &host->guests.items[i];
    }
    return NULL;
}

void adoption_note_guest(struct changes *changes, struct visit *host, struct text number,
                         int64_t time)
{
    struct guest *guest = find_guest(host, number);

    changes_touch(changes, host);
    if (guest) {
        guest->first_time = LESSER(guest->first_time, time);
        return;
    }
    /* A laboratory may use a new number for each specimen, so the oldest is forgotten. */
    if (host->guests.count == MOST_GUESTS)
        memmove(host->guests.items, host->guests.items + 1, --host->guests.count * sizeof *guest);
    ARENA_APPEND(&changes->workspace->arena, &host->guests,
                 ((struct guest){guest_number(number), time}));
}

static void adopt_from_unplaced(struct changes *changes, struct visit *visit,
                                struct visit *unplaced)
{
    /* The readings that an emergency visit's GAPS rests on stay with it, named or not. */
    bool came_from_emergency = unplaced->was_emergency && !visit->was_emergency;
    int64_t first = came_from_emergency ? visit->start : visit_first_moment(visit);
    int64_t last = visit_last_moment(visit);

    if (unplaced->start >= first && unplaced->last_heard <= last)
        moves_merge_visits(changes, visit, unplaced);
    else
        transfer_span(changes, unplaced, visit, (struct span){first, last});
    listing_update(changes);
}

static void adopt_unplaced(struct changes *changes, const struct patient *patient,
                           struct visit *visit)
{
    for (int64_t until = visit_last_moment(visit); until >= visit_first_moment(visit);) {
        struct history_walk walk =
            history_walk(changes->workspace, patient, KIND_BIT(HISTORY_UNPLACED), NO_TIME, until);

        if (!history_next(&walk))
            return;
        until = walk.start - 1;
        adopt_from_unplaced(changes, visit, visit_load(changes->workspace, walk.visit_key));
    }
}

static void adopt_from_neighbour(struct changes *changes, struct visit *stay, struct visit *other)
{
    struct span span = {visit_first_moment(stay), visit_last_moment(stay)};
    struct guest *guest = find_guest(other, stay->number);

    if (guest) {
        span.from = GREATER(span.from, guest->first_time);
        *guest = other->guests.items[--other->guests.count];
        changes_touch(changes, other);
    } else if (other->described == NO_TIME && !other->was_emergency) {
        /* An extract may lack the discharge of an old stay. */
        if (changes->imported && other->heard_live && other->start > stay->last_heard + DAY)
            return;
        if (other->last_heard >= span.from)
            adoption_note_guest(changes, stay, other->number, GREATER(span.from, other->start));
    } else if (other->stage == STAGE_ENDED && other->record.key != stay->partner_key) {
        span.from = GREATER(span.from, other->end + 1);
    } else {
        return;
    }
    transfer_span(changes, other, stay, span);
}

static void adopt_between_stays(struct changes *changes, const struct patient *patient,
                                struct visit *stay)
{
    struct visit *neighbours[MOST_NEIGHBOURS];
    size_t count = 0;
    struct history_walk walk =
        history_walk(changes->workspace, patient,
                     KIND_BIT(HISTORY_REGISTERED_STAY) | KIND_BIT(HISTORY_RESULTS_ONLY), NO_TIME,
                     visit_last_moment(stay));

    while (count < MOST_NEIGHBOURS && history_next(&walk)) {
        if (walk.visit_key != stay->record.key)
            neighbours[count++] = visit_load(changes->workspace, walk.visit_key);
    }
    for (size_t i = 0; i < count; i++)
        adopt_from_neighbour(changes, stay, neighbours[i]);

    /* Its own discharge may have come after the next admission. */
    struct visit *next = stay->stage == STAGE_ENDED
                             ? history_first(changes->workspace, patient,
                                             KIND_BIT(HISTORY_REGISTERED_STAY), stay->start + 1)
                             : NULL;
    if (next)
        adopt_from_neighbour(changes, next, stay);
}

void adopt_readings(struct changes *changes, struct visit *visit)
{
    if (!visit_took_place(visit) || history_is_unplaced(visit))
        return;

    const struct patient *patient = patient_load(changes->workspace, visit->patient_key);
    adopt_unplaced(changes, patient, visit);
    if (event_is_adt(changes->facts->event) && visit_is_registered_stay(visit))
        adopt_between_stays(changes, patient, visit);
}
