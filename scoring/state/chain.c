#include "scoring/state/chain.h"

#define IN(type, member) offsetof(struct type, member)

static const struct field recipient_fields[] = {
    [0] = {FIELD_HASH, IN(recipient, route_key)},
    [1] = {FIELD_BOOL, IN(recipient, had_final)},
};
static const struct field line_fields[] = {
    [0] = {FIELD_TEXT, IN(withdrawn_line, code)},
    [1] = {FIELD_TEXT, IN(withdrawn_line, value)},
};
static const struct layout recipient_layout = LAYOUT(struct recipient, recipient_fields);
static const struct layout line_layout = LAYOUT(struct withdrawn_line, line_fields);

static const struct field chain_fields[] = {
    [0] = {FIELD_TIME, IN(chain, time)},
    [1] = {FIELD_TEXT, IN(chain, id)},
    [2] = {FIELD_TEXT, IN(chain, series)},
    [3] = {FIELD_INT64, IN(chain, patient_key)},
    [4] = {FIELD_TEXT, IN(chain, finding)},
    [5] = {FIELD_INT, IN(chain, status), STATUS_COUNT},
    [6] = {FIELD_BOOL, IN(chain, had_final)},
    [7] = {FIELD_BOOL, IN(chain, was_historical)},
    [8] = {FIELD_BOOL, IN(chain, was_imported)},
    [9] = {FIELD_BOOL, IN(chain, is_ahead)},
    [10] = {FIELD_TIME, IN(chain, reported)},
    [11] = {FIELD_LIST, IN(chain, recipients), .item = &recipient_layout},
    [12] = {FIELD_LIST, IN(chain, withdrawn), .item = &line_layout},
    [13] = {FIELD_BOOL, IN(chain, is_misfiled)},
};
static const struct layout chain_layout = LAYOUT(struct chain, chain_fields);

void id_from_bytes(char *id, struct text bytes)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < bytes.length && i < RESULT_ID_LENGTH / 2; i++) {
        *id++ = digits[(unsigned char)bytes.at[i] >> 4];
        *id++ = digits[bytes.at[i] & 15];
    }
    *id = '\0';
}

struct kind_list chain_kinds(uint32_t score_number)
{
    struct kind_list kinds = {0};

    kind_list_add(&kinds, kind_of(GROUP_COMPLETE_RESULT, score_number));
    kind_list_add(&kinds, kind_of(GROUP_OTHER_RESULT, score_number));
    return kinds;
}

void chain_unpack(struct workspace *workspace, struct text packed, struct chain *chain)
{
    *chain = (struct chain){0};
    workspace_unpack(workspace, &chain_layout, packed, chain);
}

struct text chain_pack(struct workspace *workspace, const struct chain *chain)
{
    return workspace_pack(workspace, &chain_layout, chain);
}

void chain_finding(struct workspace *workspace, const struct chain *chain, struct finding *finding)
{
    struct unpacker in = {chain->finding};

    finding_unpack(&in, finding, chain->time);
    if (in.damaged)
        workspace_report_damage(workspace, 0);
}

static struct result_place *place_of(const struct visit *visit, uint32_t score_number)
{
    for (size_t i = 0; i < visit->result_places.count; i++) {
        if (visit->result_places.items[i].score_number == score_number)
            return &visit->result_places.items[i];
    }
    return NULL;
}

int64_t chain_visit_time(const struct visit *visit, uint32_t score_number)
{
    const struct result_place *place = place_of(visit, score_number);

    return place ? place->time : NO_TIME;
}

void chain_place(struct workspace *workspace, struct visit *visit, uint32_t score_number,
                 int64_t time)
{
    struct result_place *place = place_of(visit, score_number);

    if (place)
        place->time = time;
    else
        ARENA_APPEND(&workspace->arena, &visit->result_places,
                     ((struct result_place){score_number, time}));
    visit->record.changed = true;
}

/* The index of the score's entry in the moment, or its count. */
static size_t find_in(struct moment moment, uint32_t score_number)
{
    size_t index = 0;

    while (index < moment.count && !(kinds_have(RESULT_KINDS, moment.entries[index].kind) &&
                                     kind_number(moment.entries[index].kind) == score_number))
        index++;
    return index;
}

bool chain_find(struct workspace *workspace, const struct visit *visit, uint32_t score_number,
                int64_t time, struct chain *chain)
{
    struct moment moment =
        timeline_latest(visit_timeline(workspace, visit), RESULT_KINDS, time, time);
    size_t index = find_in(moment, score_number);

    if (index < moment.count)
        chain_unpack(workspace, moment.entries[index].payload, chain);
    return index < moment.count;
}

void chain_save(struct workspace *workspace, struct visit *visit, uint32_t score_number,
                enum kind_group group, int64_t old_time, const struct chain *chain)
{
    struct timeline timeline = visit_timeline(workspace, visit);
    struct moment moment = timeline_latest(timeline, RESULT_KINDS, old_time, old_time);
    size_t index = find_in(moment, score_number);

    if (index < moment.count) {
        visit->changes.uncovers |=
            kind_group(moment.entries[index].kind) == GROUP_COMPLETE_RESULT &&
            group != GROUP_COMPLETE_RESULT;
        timeline_remove(timeline, old_time, index);
    }
    timeline_add(timeline, chain->time, kind_of(group, score_number), chain_pack(workspace, chain));
    visit_note_results(visit, score_number);
    if (group == GROUP_VISIT_RESULT)
        chain_place(workspace, visit, score_number, chain->time);
}
