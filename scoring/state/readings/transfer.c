#include "scoring/state/readings/transfer.h"

#include "scoring/state/chain.h"

#define MOVABLE_KINDS KINDS_WITH(READING_KINDS.bits | REPEATING_RESULT_KINDS.bits)

static bool has_counterpart(struct workspace *workspace, const struct visit *visit,
                            const struct entry *entry)
{
    struct timeline timeline = visit_timeline(workspace, visit);

    if (kinds_have(READING_KINDS, entry->kind))
        return timeline_has_equal(timeline, entry->time, entry->kind, entry->payload);
    if (kinds_have(VISIT_RESULT_KINDS, entry->kind))
        return chain_visit_time(visit, kind_number(entry->kind)) != NO_TIME;

    struct kind_list kinds = chain_kinds(kind_number(entry->kind));
    return timeline_latest(timeline, kinds_in(&kinds), entry->time, entry->time).count > 0;
}

static struct text as_misfiled(struct workspace *workspace, struct text packed)
{
    struct chain chain;

    chain_unpack(workspace, packed, &chain);
    chain.is_misfiled = true;
    return arena_copy(&workspace->arena, chain_pack(workspace, &chain));
}

static void move_entry(struct changes *changes, struct visit *from, struct visit *to,
                       struct entry entry)
{
    struct workspace *workspace = changes->workspace;

    if (to && !has_counterpart(workspace, to, &entry)) {
        if (from->described != NO_TIME && !from->leaving && kinds_have(RESULT_KINDS, entry.kind))
            entry.payload = as_misfiled(workspace, entry.payload);
        timeline_add_old(visit_timeline(workspace, to), entry.time, entry.kind, entry.payload);
        if (kinds_have(RESULT_KINDS, entry.kind))
            visit_note_results(to, kind_number(entry.kind));
        if (kinds_have(VISIT_RESULT_KINDS, entry.kind))
            chain_place(workspace, to, kind_number(entry.kind), entry.time);
    } else if (kinds_have(RESULT_KINDS, entry.kind)) {
        ARENA_APPEND(&workspace->arena, &changes->orphans,
                     ((struct orphan){kind_number(entry.kind), to ? REASON_MERGED : from->leaving,
                                      entry.payload, from}));
    }
}

/* Returns false if the allowance ran out first. */
static bool move_kinds(struct changes *changes, struct visit *from, struct visit *to,
                       struct kinds kinds, struct span span)
{
    struct timeline source = visit_timeline(changes->workspace, from);
    struct moment moment;

    while ((moment = timeline_latest(source, kinds, span.from, span.to)).count) {
        int64_t time = moment.time;

        if (changes->moves_left <= 0)
            return false;
        changes->moves_left--;
        for (size_t index; (index = moment_find(moment, kinds)) < moment.count;
             moment = timeline_at(source, time)) {
            struct entry entry = moment.entries[index];

            timeline_remove(source, time, index);
            move_entry(changes, from, to, entry);
        }
    }
    return true;
}

static bool run(struct changes *changes, struct visit *from, struct transfer transfer)
{
    struct visit *to = transfer.to_key ? visit_find(changes->workspace, transfer.to_key) : NULL;

    /* The other visit has been deleted meanwhile. */
    if (!to && !from->leaving)
        return true;
    if (to)
        changes_touch(changes, to);
    if ((from->leaving && !move_kinds(changes, from, to, VISIT_RESULT_KINDS, ALL_TIME)) ||
        (to && !move_kinds(changes, from, to, OTHER_READING_KINDS, transfer.span)) ||
        !move_kinds(changes, from, to, MOVABLE_KINDS, transfer.span))
        return false;

    /* Only now do the results that have moved have all their readings beside them. */
    if (to)
        changes_note_stay(changes, to, ALL_TIME);
    changes_note_stay(changes, from, ALL_TIME);
    return true;
}

void transfer_continue(struct changes *changes, struct visit *from)
{
    changes_touch(changes, from);
    while (from->transfers.count && run(changes, from, from->transfers.items[0]))
        memmove(from->transfers.items, from->transfers.items + 1,
                --from->transfers.count * sizeof *from->transfers.items);
    if (from->leaving && from->transfers.count == 0) {
        record_delete(&from->record);
        changes_note_visit(changes, from);
    }
}

static void begin(struct changes *changes, struct visit *from, struct transfer transfer)
{
    bool is_under_way = false;

    for (size_t i = 0; i < from->transfers.count; i++) {
        const struct transfer *other = &from->transfers.items[i];

        is_under_way |= other->to_key == transfer.to_key &&
                        other->span.from <= transfer.span.from &&
                        other->span.to >= transfer.span.to;
    }
    if (!is_under_way)
        ARENA_APPEND(&changes->workspace->arena, &from->transfers, transfer);
    transfer_continue(changes, from);
}

void transfer_span(struct changes *changes, struct visit *from, struct visit *to, struct span span)
{
    if (timeline_latest(visit_timeline(changes->workspace, from), MOVABLE_KINDS, span.from, span.to)
            .count)
        begin(changes, from, (struct transfer){to->record.key, span});
}

void transfer_all(struct changes *changes, struct visit *from, struct visit *to, enum reason reason)
{
    from->leaving = reason;
    begin(changes, from, (struct transfer){to ? to->record.key : 0, ALL_TIME});
}
