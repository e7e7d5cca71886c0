#include "scoring/rebuild/copy.h"

#include "base/memory.h"

#include <stdlib.h>

enum { MOST_LISTED = 16 };

struct patient *copy_stand_in(struct copy *copy, struct workspace *real, int64_t key)
{
    struct workspace *workspace = &copy->workspace;
    struct timeline stand_ins = timeline_open(workspace, copy->stand_ins_key, 0);
    struct moment known = timeline_at(stand_ins, key);

    if (known.count)
        return patient_record(workspace, unpack_signed(&(struct unpacker){known.entries->payload}));

    struct patient *stand_in =
        patient_create(workspace, patient_record(real, key)->numbers.items[0].id);
    workspace->scratch.length = 0;
    pack_signed(&workspace->scratch, stand_in->record.key);
    timeline_add(stand_ins, key, 0, buffer_text(&workspace->scratch));
    return stand_in;
}

bool key_list_add_patient(struct key_list *list, struct workspace *real, int64_t key)
{
    const struct patient *patient = key ? patient_find(real, key) : NULL;

    if (!patient || list->count == MOST_LISTED)
        return false;
    for (size_t i = 0; i < list->count; i++) {
        if (patient_find(real, list->items[i]) == patient)
            return false;
    }
    LIST_APPEND(list, patient->record.key);
    return true;
}

static void start(struct copy *copy, struct workspace *real, const struct patient *patient,
                  struct key_list donors)
{
    struct workspace *workspace = &copy->workspace;
    struct error err;

    *copy = (struct copy){
        .workspace.source = memory_records_new(), .latest_sent = NO_TIME, .donors = donors};
    workspace_begin(workspace);
    copy->stand_ins_key = workspace_reserve(workspace, 1);
    copy->traces_key = workspace_reserve(workspace, 1);
    copy->patient_key = copy_stand_in(copy, real, patient->record.key)->record.key;
    if (!workspace_commit(workspace, &err))
        assert(!"records in memory cannot fail");
}

void copy_begin(struct copy *copy, struct workspace *real, const struct patient *patient)
{
    struct history_walk visits =
        history_walk(real, patient, KIND_BIT(HISTORY_ANY), NO_TIME, END_OF_TIME);

    start(copy, real, patient, (struct key_list){0});
    key_list_add_patient(&copy->donors, real, patient->parted_from);
    for (int count = 0; count < MOST_LISTED && history_next(&visits); count++)
        key_list_add_patient(&copy->donors, real,
                             visit_load(real, visits.visit_key)->former_patient_key);
}

void copy_rewind(struct copy *copy, struct workspace *real, const struct patient *patient)
{
    struct key_list donors = copy->donors;

    copy->donors = (struct key_list){0};
    copy_free(copy);
    start(copy, real, patient, donors);
}

void copy_free(struct copy *copy)
{
    memory_records_free(copy->workspace.source);
    workspace_free(&copy->workspace);
    free(copy->donors.items);
    free(copy->takers.items);
    free(copy->strays.items);
}
