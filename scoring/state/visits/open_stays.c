#include "scoring/state/visits/open_stays.h"

bool open_stays_include(const struct visit *visit)
{
    return visit->has_own_number && visit->stage == STAGE_OPEN && visit_is_registered_stay(visit);
}

void open_stays_add(struct workspace *workspace, const struct visit *visit)
{
    if (!open_stays_include(visit))
        return;

    struct numbers *entry = numbers_load_visit(workspace, visit->number);
    entry->holders.count = 0;
    ARENA_APPEND(&workspace->arena, &entry->holders,
                 ((struct holder){.patient_key = visit->patient_key}));
    entry->record.changed = true;
    entry->record.deleted = false;
}

void open_stays_remove(struct workspace *workspace, const struct visit *visit)
{
    struct numbers *entry =
        open_stays_include(visit) ? numbers_load_visit(workspace, visit->number) : NULL;

    if (entry && entry->holders.count && entry->holders.items->patient_key == visit->patient_key) {
        entry->holders.count = 0;
        record_delete(&entry->record);
    }
}

/* A rebuild can close a stay and leave its entry, so the patient's own history has the last word.
 */
const struct holder *open_stays_find(struct workspace *workspace, struct text number)
{
    const struct numbers *entry = numbers_load_visit(workspace, number);
    const struct patient *patient =
        entry->holders.count ? patient_find(workspace, entry->holders.items->patient_key) : NULL;
    const struct visit *visit =
        patient ? history_find(workspace, patient, VISIT_NUMBER, number) : NULL;

    return visit && open_stays_include(visit) ? entry->holders.items : NULL;
}
