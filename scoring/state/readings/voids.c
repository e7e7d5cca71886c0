#include "scoring/state/readings/voids.h"

void void_add(struct changes *changes, struct visit *visit, struct reading gone, unsigned marks)
{
    gone.former_concept = gone.concept;
    gone.concept = CONCEPT_VOID;
    gone.marks = (gone.marks & MARK_IMPORTED) | marks;
    gone.sent = changes->facts->sent;
    reading_add(visit_timeline(changes->workspace, visit), &gone);
}

/* Reads the entry if it is a void of that code which an earlier message left. */
static bool read_old_void(struct workspace *workspace, const struct entry *entry, uint32_t code,
                          struct reading *held)
{
    if (entry->fresh || entry->kind != kind_of(GROUP_OTHER_READING, CONCEPT_VOID))
        return false;
    *held = reading_unpack(workspace, entry);
    return held->code == code;
}

void voids_forget(struct changes *changes, struct visit *visit, int64_t time, uint32_t code,
                  bool restores)
{
    struct timeline timeline = visit_timeline(changes->workspace, visit);
    struct reading held;

    for (size_t i = timeline_at(timeline, time).count; i-- > 0;) {
        if (!read_old_void(changes->workspace, &timeline_at(timeline, time).entries[i], code,
                           &held))
            continue;
        timeline_remove(timeline, time, i);
        if (restores && held.marks & MARK_DISPLACED) {
            held.concept = held.former_concept;
            held.marks &= MARK_IMPORTED;
            reading_add(timeline, &held);
            changes_note_reading(changes, visit, &held);
        }
    }
}

static bool is_for(const struct reading *held, const struct observation *observation)
{
    return held->order == observation->order && held->sub_id == observation->sub_id;
}

bool voids_show_replay(const struct changes *changes, const struct stay *stay,
                       const struct observation *observation)
{
    const struct kind_list kinds = readings_of(CONCEPT_VOID, CHARTED);
    struct readings found;
    struct reading held;

    stay_latest(stay, kinds_in(&kinds), observation->time, observation->time, &found);
    for (const struct entry *entry = NULL; (entry = readings_next_entry(&found));) {
        /* A replay may have a new MSH-7, but only a correction follows a correction. */
        if (read_old_void(stay->workspace, entry, observation->code, &held) &&
            is_for(&held, observation) &&
            observation_gives(observation, held.former_concept, held.value, held.rejection) &&
            (held.sent > changes->facts->sent ||
             (held.marks & MARK_CORRECTED && observation->action == OBSERVATION_STATE)))
            return true;
    }
    return false;
}

bool voids_take_deletion(struct changes *changes, const struct stay *stay,
                         const struct observation *observation)
{
    struct reading held;
    bool is_gone = false;

    for (size_t side = 0; side < stay->timeline_count; side++) {
        struct timeline timeline = stay->timelines[side];

        for (size_t i = timeline_at(timeline, observation->time).count; i-- > 0;) {
            if (!read_old_void(changes->workspace,
                               &timeline_at(timeline, observation->time).entries[i],
                               observation->code, &held) ||
                !is_for(&held, observation) || held.marks & MARK_CORRECTED)
                continue;
            is_gone = true;
            held.marks &= MARK_IMPORTED;
            timeline_remove(timeline, observation->time, i);
            timeline_add_old(
                timeline, observation->time, reading_kind(&held),
                arena_copy(&changes->workspace->arena, reading_pack(changes->workspace, &held)));
        }
    }
    return is_gone;
}
