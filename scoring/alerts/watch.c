#include "scoring/alerts/watch.h"

#include "scoring/alerts/wards.h"

#define IN(type, member) offsetof(struct type, member)

static const struct field paging_fields[] = {
    [0] = {FIELD_HASH, IN(paging, route_key)},
    [1] = {FIELD_HASH, IN(paging, score_number)},
    [2] = {FIELD_BOOL, IN(paging, episode.is_open)},
    [3] = {FIELD_INT, IN(paging, episode.rank)},
    [4] = {FIELD_INT, IN(paging, episode.value)},
    [5] = {FIELD_INT64, IN(paging, episode.flags)},
    [6] = {FIELD_INT64, IN(paging, episode.alerted_at)},
    [7] = {FIELD_INT64, IN(paging, episode.set_time)},
    [8] = {FIELD_INT, IN(paging, last.kind), ALERT_KIND_COUNT},
    [9] = {FIELD_TEXT, IN(paging, last.id)},
    [10] = {FIELD_TEXT, IN(paging, last.result_id)},
    [11] = {FIELD_INT64, IN(paging, last.message)},
    [12] = {FIELD_INT64, IN(paging, last.made)},
    [13] = {FIELD_INT, IN(paging, last.rank)},
    [14] = {FIELD_INT, IN(paging, last.value)},
    [15] = {FIELD_BOOL, IN(paging, is_told)},
    [16] = {FIELD_INT, IN(paging, told_rank)},
    [17] = {FIELD_INT, IN(paging, told_value)},
    [18] = {FIELD_TIME, IN(paging, placed)},
    [19] = {FIELD_TIME, IN(paging, unrecordable_since)},
    [20] = {FIELD_INT64, IN(paging, last.raised)},
    [21] = {FIELD_BOOL, IN(paging, episode.is_away)},
    [22] = {FIELD_INT64, IN(paging, episode.value_time)},
};
static const struct field chase_fields[] = {
    [0] = {FIELD_HASH, IN(chase, route_key)},
    [1] = {FIELD_INT, IN(chase, lateness), LATENESS_COUNT},
    [2] = {FIELD_INT64, IN(chase, from)},
    [3] = {FIELD_INT64, IN(chase, ward_key)},
    [4] = {FIELD_INT, IN(chase, last.kind), ALERT_KIND_COUNT},
    [5] = {FIELD_TEXT, IN(chase, last.id)},
    [6] = {FIELD_INT64, IN(chase, last.message)},
    [7] = {FIELD_INT64, IN(chase, last.made)},
};
static const struct layout paging_layout = LAYOUT(struct paging, paging_fields);
static const struct layout chase_layout = LAYOUT(struct chase, chase_fields);

static const struct field watch_fields[] = {
    [0] = {FIELD_INT, IN(watch, timer.kind), TIMER_KIND_COUNT},
    [1] = {FIELD_INT64, IN(watch, timer.at)},
    [2] = {FIELD_INT64, IN(watch, waits_since)},
    [3] = {FIELD_INT64, IN(watch, visit_key)},
    [4] = {FIELD_LIST, IN(watch, pagings), .item = &paging_layout},
    [5] = {FIELD_LIST, IN(watch, chases), .item = &chase_layout},
    [6] = {FIELD_TEXT, IN(watch, ward)},
    [7] = {FIELD_TEXT, IN(watch, location_echo)},
};
static const struct layout watch_layout = LAYOUT(struct watch, watch_fields);

void watch_load(struct workspace *workspace, const struct patient *patient, struct watch *watch)
{
    *watch = (struct watch){0};
    workspace_unpack(workspace, &watch_layout, patient->watch, watch);
}

static void drop_blanks(struct watch *watch)
{
    size_t kept = 0;

    for (size_t i = 0; i < watch->pagings.count; i++) {
        const struct paging *paging = &watch->pagings.items[i];

        if (paging->episode.is_open || paging->last.kind || paging->placed != NO_TIME ||
            paging->unrecordable_since != NO_TIME)
            watch->pagings.items[kept++] = *paging;
    }
    watch->pagings.count = kept;
    kept = 0;
    for (size_t i = 0; i < watch->chases.count; i++) {
        const struct chase *chase = &watch->chases.items[i];

        if (chase->lateness || chase->last.kind || chase->ward_key)
            watch->chases.items[kept++] = *chase;
    }
    watch->chases.count = kept;
}

void watch_save(struct workspace *workspace, struct patient *patient, struct watch *watch)
{
    drop_blanks(watch);

    struct text packed = workspace_pack(workspace, &watch_layout, watch);
    if (text_equal(packed, patient->watch))
        return;
    patient->watch = arena_copy(&workspace->arena, packed);
    patient->record.changed = true;
}

struct paging *watch_paging(struct arena *arena, struct watch *watch, uint32_t route_key,
                            uint32_t score_number)
{
    for (size_t i = 0; i < watch->pagings.count; i++) {
        struct paging *paging = &watch->pagings.items[i];

        if (paging->route_key == route_key && paging->score_number == score_number)
            return paging;
    }
    ARENA_APPEND(arena, &watch->pagings,
                 ((struct paging){route_key, score_number, .placed = NO_TIME,
                                  .unrecordable_since = NO_TIME}));
    return &watch->pagings.items[watch->pagings.count - 1];
}

struct chase *watch_chase(struct arena *arena, struct watch *watch, uint32_t route_key)
{
    for (size_t i = 0; i < watch->chases.count; i++) {
        if (watch->chases.items[i].route_key == route_key)
            return &watch->chases.items[i];
    }
    ARENA_APPEND(arena, &watch->chases, (struct chase){route_key});
    return &watch->chases.items[watch->chases.count - 1];
}

/* Where both have an episode the patient's own goes on, and the other's last alert stands. */
void watch_absorb(struct workspace *workspace, struct watch *watch, struct patient *merged)
{
    struct watch other;

    if (!merged->watch.length)
        return;
    watch_load(workspace, merged, &other);
    for (size_t i = 0; i < other.pagings.count; i++) {
        const struct paging *theirs = &other.pagings.items[i];
        struct paging *own =
            watch_paging(&workspace->arena, watch, theirs->route_key, theirs->score_number);

        if (!own->episode.is_open && theirs->episode.is_open)
            *own = *theirs;
    }
    for (size_t i = 0; i < other.chases.count; i++) {
        struct chase theirs = other.chases.items[i];
        struct chase *own = watch_chase(&workspace->arena, watch, theirs.route_key);

        /* A ward must not count one patient under two keys. */
        if (theirs.ward_key)
            ward_remove_overdue(ward_load(workspace, theirs.ward_key), theirs.route_key,
                                merged->record.key);
        theirs.ward_key = own->ward_key;
        if (!own->lateness)
            *own = theirs;
    }
    timer_move(workspace, merged->record.key, &other.timer, (struct timer){0});
    merged->watch = NO_TEXT;
    merged->record.changed = true;
}
