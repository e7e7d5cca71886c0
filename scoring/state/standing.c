#include "scoring/state/standing.h"

#include "scoring/state/reading.h"
#include "scoring/state/stated.h"

/* The numbers are stored. */
enum { HAD_FINAL = 1 << 0, WAS_HISTORICAL = 1 << 1 };

void id_from_bytes(char *id, const unsigned char *bytes)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < ID_BYTES; i++) {
        *id++ = digits[bytes[i] >> 4];
        *id++ = digits[bytes[i] & 15];
    }
    *id = '\0';
}

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static void pack_id(struct buffer *out, const char *id)
{
    for (size_t i = 0; i < RESULT_ID_LENGTH; i += 2)
        buffer_add_char(out, (char)(digit_value(id[i]) << 4 | digit_value(id[i + 1])));
}

static void unpack_id(struct unpacker *in, char *id)
{
    static const unsigned char zeros[ID_BYTES];
    struct text bytes = unpack_bytes(in, ID_BYTES);

    id_from_bytes(id, bytes.length ? (const unsigned char *)bytes.at : zeros);
}

static void pack_standing(struct buffer *out, const struct standing *standing)
{
    bool is_first = strcmp(standing->id, standing->series) == 0;

    pack_time(out, standing->time);
    pack_id(out, standing->id);
    pack_unsigned(out, is_first);
    if (!is_first)
        pack_id(out, standing->series);
    pack_unsigned(out, (standing->had_final ? HAD_FINAL : 0) |
                           (standing->was_historical ? WAS_HISTORICAL : 0));
    pack_unsigned(out, standing->status);
    pack_text(out, standing->finding);
    pack_unsigned(out, standing->recipient_count);
    for (size_t i = 0; i < standing->recipient_count; i++) {
        pack_hash(out, standing->recipients[i].route_key);
        pack_unsigned(out, standing->recipients[i].had_final);
    }
}

void standing_unpack(struct workspace *workspace, struct text packed, struct standing *standing)
{
    struct unpacker in = {packed};

    standing->time = unpack_time(&in);
    unpack_id(&in, standing->id);
    if (unpack_unsigned(&in))
        memcpy(standing->series, standing->id, sizeof standing->series);
    else
        unpack_id(&in, standing->series);

    uint64_t marks = unpack_unsigned(&in);
    standing->had_final = marks & HAD_FINAL;
    standing->was_historical = marks & WAS_HISTORICAL;
    standing->status = unpack_below(&in, STATUS_COUNT);
    standing->finding = unpack_text(&in);
    standing->recipient_count = unpack_below(&in, COUNT_OF(standing->recipients) + 1);
    for (size_t i = 0; i < standing->recipient_count; i++) {
        standing->recipients[i].route_key = unpack_hash(&in);
        standing->recipients[i].had_final = unpack_unsigned(&in);
    }
    if (in.damaged)
        workspace_report_damage(workspace, 0);
}

void standing_finding(struct workspace *workspace, const struct standing *standing,
                      struct finding *finding)
{
    struct unpacker in = {standing->finding};

    finding_unpack(&in, finding, standing->time);
    if (in.damaged)
        workspace_report_damage(workspace, 0);
}

bool standing_find(struct workspace *workspace, const struct visit *visit, enum score_id score,
                   int64_t time, struct standing *standing)
{
    struct text packed = visit->standings[score];

    if (score == SCORE_NEWS2) {
        struct moment moment =
            timeline_latest(visit_timeline(workspace, visit), NEWS2_KINDS, time, time);

        packed = moment.count ? moment.entries[moment_find(moment, NEWS2_KINDS)].payload : NO_TEXT;
    }
    if (packed.length)
        standing_unpack(workspace, packed, standing);
    return packed.length > 0;
}

int64_t standing_time(const struct visit *visit, enum score_id score)
{
    return unpack_time(&(struct unpacker){visit->standings[score]});
}

void standing_save(struct workspace *workspace, struct visit *visit, enum score_id score,
                   const struct standing *standing, bool supersedes)
{
    workspace->scratch.length = 0;
    pack_standing(&workspace->scratch, standing);
    if (score != SCORE_NEWS2) {
        visit->standings[score] = arena_copy(&workspace->arena, buffer_text(&workspace->scratch));
        visit->record.changed = true;
        return;
    }

    struct timeline timeline = visit_timeline(workspace, visit);
    struct moment moment = timeline_latest(timeline, NEWS2_KINDS, standing->time, standing->time);
    if (moment.count) {
        size_t index = moment_find(moment, NEWS2_KINDS);

        visit->changes.uncovers |= moment.entries[index].kind == KIND_COMPLETE_NEWS2 && !supersedes;
        timeline_remove(timeline, standing->time, index);
    }
    timeline_add(timeline, standing->time, supersedes ? KIND_COMPLETE_NEWS2 : KIND_OTHER_NEWS2,
                 buffer_text(&workspace->scratch));
}
