#include "scoring/state/recent.h"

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

void recent_forget(struct workspace *workspace, struct patient *patient)
{
    if (patient->listed_day != NO_TIME)
        timeline_remove_equal(open_list(workspace), place_of(patient), 0, NO_TEXT);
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
    timeline_add(open_list(workspace), place_of(patient), 0, NO_TEXT);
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
