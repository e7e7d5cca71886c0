#include "scoring/alerts/wards.h"

#include "base/hash.h"

enum { MOST_OVERDUE = 200, WARD_SEED = 3 };
#define SENDS_WITHIN (7 * DAY)
#define SILENT_AFTER HOUR

#define IN(type, member) offsetof(struct type, member)

static const struct field overdue_fields[] = {
    [0] = {FIELD_HASH, IN(overdue_patient, route_key)},
    [1] = {FIELD_INT64, IN(overdue_patient, patient_key)},
    [2] = {FIELD_TIME, IN(overdue_patient, due)},
};
static const struct layout overdue_layout = LAYOUT(struct overdue_patient, overdue_fields);

static const struct field ward_fields[] = {
    [0] = {FIELD_TIME, IN(ward, charted)},
    [1] = {FIELD_TIME, IN(ward, observed)},
    [2] = {FIELD_TIME, IN(ward, resumed)},
    [3] = {FIELD_LIST, IN(ward, overdue), .item = &overdue_layout},
    [4] = {FIELD_LIST, IN(ward, told), .item = &int64_layout},
};
static const struct record_class ward_class = {RECORD_WARD, LAYOUT(struct ward, ward_fields)};

struct ward *ward_load(struct workspace *workspace, int64_t key)
{
    return workspace_load(workspace, key, &ward_class);
}

struct ward *ward_of(struct workspace *workspace, const struct visit *visit)
{
    uint64_t hash = hash_text(visit->ward, hash_text(visit->facility, WARD_SEED));

    return ward_load(workspace, -1 - (int64_t)(hash >> 1));
}

/* To the minute, so that most sets leave the record as it is. */
static void advance(struct ward *ward, int64_t *known, int64_t time, int64_t now)
{
    if (time < *known + MINUTE && *known <= now)
        return;
    *known = time;
    ward->record.changed = true;
}

void ward_hear(struct ward *ward, int64_t time, bool is_charted, int64_t now)
{
    advance(ward, &ward->observed, LESSER(time, now), now);
    if (is_charted)
        advance(ward, &ward->charted, LESSER(time, now), now);
    if (ward->told.count && !ward_is_silent(ward, now)) {
        ward->told.count = 0;
        ward->resumed = now;
        ward->record.changed = true;
    }
}

bool ward_sends_observations(const struct ward *ward, int64_t now)
{
    return now - ward->observed <= SENDS_WITHIN;
}

bool ward_is_silent(const struct ward *ward, int64_t now)
{
    return now - ward->charted >= SILENT_AFTER;
}

static void remove_at(struct ward *ward, size_t index)
{
    struct overdue_patient *items = ward->overdue.items;

    memmove(items + index, items + index + 1, (--ward->overdue.count - index) * sizeof *items);
    ward->record.changed = true;
}

void ward_add_overdue(struct arena *arena, struct ward *ward, struct overdue_patient patient)
{
    if (ward->overdue.count == MOST_OVERDUE)
        remove_at(ward, 0);
    ARENA_APPEND(arena, &ward->overdue, patient);
    ward->record.changed = true;
}

void ward_remove_overdue(struct ward *ward, uint32_t route_key, int64_t patient_key)
{
    for (size_t i = ward->overdue.count; i-- > 0;) {
        if (ward->overdue.items[i].route_key == route_key &&
            ward->overdue.items[i].patient_key == patient_key)
            remove_at(ward, i);
    }
}

size_t ward_count_overdue(const struct ward *ward, uint32_t route_key, int64_t since)
{
    size_t count = 0;

    for (size_t i = 0; i < ward->overdue.count; i++)
        count +=
            ward->overdue.items[i].route_key == route_key && ward->overdue.items[i].due >= since;
    return count;
}

static size_t find_told(const struct ward *ward, uint32_t route_key)
{
    size_t index = 0;

    while (index < ward->told.count && ward->told.items[index] != route_key)
        index++;
    return index;
}

bool ward_is_told(const struct ward *ward, uint32_t route_key)
{
    return find_told(ward, route_key) < ward->told.count;
}

void ward_set_told(struct arena *arena, struct ward *ward, uint32_t route_key, bool is_told)
{
    size_t index = find_told(ward, route_key);

    if (is_told == (index < ward->told.count))
        return;
    if (is_told)
        ARENA_APPEND(arena, &ward->told, route_key);
    else
        ward->told.items[index] = ward->told.items[--ward->told.count];
    ward->record.changed = true;
}
