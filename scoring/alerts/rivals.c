#include "scoring/alerts/rivals.h"

#include "scoring/alerts/place.h"

/* When the record that the visit was opened under was merged away, or NO_TIME. */
static int64_t merged_at(struct workspace *workspace, const struct visit *visit)
{
    const struct patient *record = patient_record(workspace, visit->patient_key);

    return record->merged_into ? record->merged_at : NO_TIME;
}

static bool share_a_bed(struct arena *arena, const struct visit *a, const struct visit *b)
{
    struct bed first = bed_of(arena, a), second = bed_of(arena, b);

    return first.bed.length && text_equal(first.bed, second.bed) &&
           text_equal(first.room, second.room) && text_equal(a->ward, b->ward) &&
           text_equal(a->facility, b->facility);
}

bool visits_are_rivals(struct workspace *workspace, const struct visit *a, const struct visit *b)
{
    if (a->patient_key == b->patient_key || a->partner_key == b->record.key ||
        !visit_took_place(a) || !visit_took_place(b))
        return false;

    int64_t both_begun = GREATER(a->start, b->start);
    return both_begun <= GREATER(merged_at(workspace, a), merged_at(workspace, b)) &&
           both_begun < LESSER(visit_last_moment(a), visit_last_moment(b)) &&
           !share_a_bed(&workspace->arena, a, b);
}
