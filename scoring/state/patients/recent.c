#include "scoring/state/patients/recent.h"

#include "scoring/state/visits/history.h"

/* The numbers are stored. */
enum { KIND_MAY_BE_IN = 0, KIND_AWAY = 1 };

/* No fewer than alerts/present.c looks at. */
enum { LATEST_STAYS = 4 };

#define KEYS_A_DAY ((int64_t)1 << 38)

static struct timeline open_list(struct workspace *workspace)
{
    return timeline_open(workspace, KEY_RECENT_PATIENTS, 0);
}

int64_t recent_place(int64_t time)
{
    return GREATER(time, 0) / DAY * KEYS_A_DAY + 1;
}

static int64_t place_of(const struct patient *patient)
{
    return patient->listed_day * KEYS_A_DAY + patient->record.key;
}

static unsigned kind_for(const struct patient *patient)
{
    return patient->is_listed_away ? KIND_AWAY : KIND_MAY_BE_IN;
}

void recent_forget(struct workspace *workspace, struct patient *patient)
{
    if (patient->listed_day != NO_TIME)
        timeline_remove_equal(open_list(workspace), place_of(patient), kind_for(patient), NO_TEXT);
    patient->listed_day = NO_TIME;
    patient->record.changed = true;
}

void recent_note(struct workspace *workspace, struct patient *patient, int64_t time)
{
    int64_t day = GREATER(time, 0) / DAY;

    if (day <= patient->listed_day)
        return;
    recent_forget(workspace, patient);
    patient->listed_day = day;
    timeline_add(open_list(workspace), place_of(patient), kind_for(patient), NO_TEXT);
}

/* A discharge that was sent early has yet to end its stay. */
static bool is_away(struct workspace *workspace, const struct patient *patient)
{
    struct history_walk walk =
        history_walk(workspace, patient, KIND_BIT(HISTORY_REGISTERED_STAY), NO_TIME, END_OF_TIME);

    for (int count = 0; count < LATEST_STAYS && history_next(&walk); count++) {
        const struct visit *visit = visit_load(workspace, walk.visit_key);

        if (visit->stage != STAGE_ENDED || visit->end > visit->last_heard + HOUR)
            return false;
    }
    return true;
}

void recent_note_stays(struct workspace *workspace, struct patient *patient)
{
    int64_t day = patient->listed_day;

    if (patient->is_listed_away == is_away(workspace, patient))
        return;
    recent_forget(workspace, patient);
    patient->is_listed_away = !patient->is_listed_away;
    if (day != NO_TIME)
        recent_note(workspace, patient, day * DAY);
}

int64_t recent_latest(struct workspace *workspace, int64_t now)
{
    struct moment last =
        timeline_latest(open_list(workspace), ALL_KINDS, 0, recent_place(now + DAY) - 1);

    return last.count ? (last.time / KEYS_A_DAY + 1) * DAY - 1 : NO_TIME;
}

int64_t recent_next(struct workspace *workspace, int64_t *place)
{
    struct moment next = timeline_earliest(open_list(workspace), ALL_KINDS, *place, INT64_MAX);

    if (next.count == 0)
        return 0;
    *place = next.time + 1;
    return next.time % KEYS_A_DAY;
}

int64_t recent_next_in_hospital(struct workspace *workspace, int64_t *place, int64_t until)
{
    if (*place < until) {
        struct moment next = timeline_earliest(
            open_list(workspace), KINDS_WITH(KIND_BIT(KIND_MAY_BE_IN)), *place, until - 1);

        *place = next.count ? next.time : until;
    }
    return recent_next(workspace, place);
}
