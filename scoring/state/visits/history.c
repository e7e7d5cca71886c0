#include "scoring/state/visits/history.h"

#include "base/hash.h"

/* It holds only times, keys and hashes, so it needs no owner and can pass to a survivor. */
static struct timeline open_history(struct workspace *workspace, const struct patient *patient)
{
    return timeline_open(workspace, patient->history_key, 0);
}

static struct timeline history_of(struct workspace *workspace, const struct visit *visit)
{
    return open_history(workspace, patient_load(workspace, visit->patient_key));
}

struct history_walk history_walk(struct workspace *workspace, const struct patient *patient,
                                 uint64_t kinds, int64_t from, int64_t to)
{
    struct timeline timeline = open_history(workspace, patient);

    return (struct history_walk){.timeline = timeline,
                                 .kinds = kinds,
                                 .from = from,
                                 .moment = timeline_latest(timeline, KINDS_WITH(kinds), from, to)};
}

bool history_next(struct history_walk *walk)
{
    while (walk->moment.count) {
        const struct entry *entry = &walk->moment.entries[--walk->moment.count];

        if (walk->moment.count == 0)
            walk->moment = timeline_latest(walk->timeline, KINDS_WITH(walk->kinds), walk->from,
                                           entry->time - 1);
        if (walk->kinds & KIND_BIT(entry->kind)) {
            walk->visit_key = visit_referred_to(entry);
            walk->start = entry->time;
            walk->kind = entry->kind;
            return true;
        }
    }
    return false;
}

static struct visit_list list_all(struct workspace *workspace, const struct patient *patient,
                                  uint64_t kinds)
{
    struct history_walk walk = history_walk(workspace, patient, kinds, NO_TIME, END_OF_TIME);
    struct visit_list visits = {0};

    while (history_next(&walk))
        ARENA_APPEND(&workspace->arena, &visits, visit_load(workspace, walk.visit_key));
    for (size_t i = 0; i < visits.count / 2; i++) {
        struct visit *later = visits.items[i];

        visits.items[i] = visits.items[visits.count - 1 - i];
        visits.items[visits.count - 1 - i] = later;
    }
    return visits;
}

struct visit_list history_all(struct workspace *workspace, const struct patient *patient)
{
    return list_all(workspace, patient, KIND_BIT(HISTORY_ANY));
}

struct visit_list history_every_record(struct workspace *workspace, const struct patient *patient)
{
    return list_all(workspace, patient, KIND_BIT(HISTORY_ANY) | KIND_BIT(HISTORY_LEAVING));
}

static struct visit *first_visit(struct timeline timeline, struct kinds kinds, int64_t from,
                                 int64_t to)
{
    struct moment moment = timeline_earliest(timeline, kinds, from, to);

    if (moment.count == 0)
        return NULL;
    return visit_load(timeline.workspace,
                      visit_referred_to(&moment.entries[moment_find(moment, kinds)]));
}

struct visit *history_first(struct workspace *workspace, const struct patient *patient,
                            uint64_t kinds, int64_t from)
{
    return first_visit(open_history(workspace, patient), KINDS_WITH(kinds), from, END_OF_TIME);
}

/* Names sort by their hash, below every time. */
static int64_t name_place(enum name_sort sort, struct text name)
{
    return INT64_MIN / 2 - (int64_t)(hash_text(name, sort) >> 3);
}

struct visit *history_find(struct workspace *workspace, const struct patient *patient,
                           enum name_sort sort, struct text name)
{
    int64_t place = name_place(sort, name);

    return first_visit(open_history(workspace, patient), ALL_KINDS, place, place);
}

static void remove_name(struct timeline timeline, int64_t place)
{
    if (timeline_at(timeline, place).count)
        timeline_remove(timeline, place, 0);
}

static bool leads_to(struct timeline timeline, int64_t place, const struct visit *visit)
{
    struct moment held = timeline_at(timeline, place);

    return held.count && visit_referred_to(held.entries) == visit->record.key;
}

static void give_name(struct workspace *workspace, struct visit *visit, int64_t place)
{
    struct timeline timeline = history_of(workspace, visit);

    if (leads_to(timeline, place, visit))
        return;
    remove_name(timeline, place);
    timeline_add(timeline, place, HISTORY_NAME, visit_reference(workspace, visit));
    visit->record.changed = true;
    for (size_t i = 0; i < visit->names.count; i++) {
        if (visit->names.items[i] == place)
            return;
    }
    ARENA_APPEND(&workspace->arena, &visit->names, place);
}

void history_name(struct workspace *workspace, struct visit *visit, enum name_sort sort,
                  struct text name)
{
    give_name(workspace, visit, name_place(sort, name));
}

struct visit_names history_take_names(struct workspace *workspace, struct visit *visit)
{
    struct timeline timeline = history_of(workspace, visit);
    struct visit_names taken = {0};

    for (size_t i = 0; i < visit->names.count; i++) {
        if (!leads_to(timeline, visit->names.items[i], visit))
            continue;
        remove_name(timeline, visit->names.items[i]);
        ARENA_APPEND(&workspace->arena, &taken, visit->names.items[i]);
    }
    visit->names.count = 0;
    visit->record.changed = true;
    return taken;
}

void history_give_names(struct workspace *workspace, struct visit *visit, struct visit_names names)
{
    for (size_t i = 0; i < names.count; i++)
        give_name(workspace, visit, names.items[i]);
}

uint64_t history_kinds(const struct visit *visit)
{
    static const enum history_kind class_kinds[CLASS_COUNT] = {
        [CLASS_UNKNOWN] = HISTORY_OTHER_CLASS,   [CLASS_INPATIENT] = HISTORY_INPATIENT,
        [CLASS_EMERGENCY] = HISTORY_EMERGENCY,   [CLASS_OUTPATIENT] = HISTORY_OUTPATIENT,
        [CLASS_PRE_ADMIT] = HISTORY_OTHER_CLASS, [CLASS_OTHER] = HISTORY_OTHER_CLASS,
    };
    uint64_t kinds = KIND_BIT(HISTORY_ANY);

    if (visit->record.deleted)
        return 0;
    if (visit->leaving)
        return KIND_BIT(HISTORY_LEAVING);
    if (!visit_took_place(visit))
        return kinds;
    if (visit->number.length == 0 && visit->described == NO_TIME)
        return kinds | KIND_BIT(HISTORY_UNPLACED);
    return kinds | KIND_BIT(class_kinds[visit->class]) |
           (visit_is_registered_stay(visit) ? KIND_BIT(HISTORY_REGISTERED_STAY) : 0) |
           (visit->described == NO_TIME ? KIND_BIT(HISTORY_RESULTS_ONLY) : 0) |
           (visit->is_admission ? KIND_BIT(HISTORY_ADMISSION) : 0) |
           (visit->was_emergency ? KIND_BIT(HISTORY_EMERGENCY) : 0) |
           (visit->was_assessed ? KIND_BIT(HISTORY_ASSESSED) : 0);
}

void history_list(struct workspace *workspace, struct visit *visit, uint64_t kinds)
{
    uint64_t kept = visit->listed_start == visit->start ? kinds & visit->listed_kinds : 0;
    uint64_t gone = visit->listed_kinds & ~kept;
    uint64_t added = kinds & ~kept;

    if (!gone && !added)
        return;

    struct patient *patient = patient_load(workspace, visit->patient_key);
    struct timeline timeline = open_history(workspace, patient);

    patient->visit_count += (kinds != 0) - (visit->listed_kinds != 0);
    patient->record.changed = true;
    for (; gone; gone &= gone - 1)
        timeline_remove_equal(timeline, visit->listed_start, (unsigned)__builtin_ctzll(gone),
                              visit_reference(workspace, visit));
    for (; added; added &= added - 1)
        timeline_add(timeline, visit->start, (unsigned)__builtin_ctzll(added),
                     visit_reference(workspace, visit));
    visit->listed_kinds = kinds;
    visit->listed_start = visit->start;
    visit->record.changed = true;
}
