#include "scoring/state/visit.h"

#include "scoring/state/stated.h"

/* The members that are stored, by type and in stored order. Those that change most come last. */
#define AT(member) offsetof(struct visit, member)
static const size_t texts[] = {
    AT(number),   AT(account),       AT(number_echo),    AT(account_echo), AT(class_echo),
    AT(facility), AT(arrival_ward),  AT(admission_type), AT(service),      AT(source),
    AT(ward),     AT(location_echo), AT(disposition),
};
static const size_t switches[] = {
    AT(has_own_number),    AT(was_emergency),     AT(was_assessed), AT(is_admission),
    AT(admission_planned), AT(discharge_pending), AT(retired),      AT(continues_partner),
};
static const size_t times[] = {
    AT(start),        AT(admitted),   AT(end),           AT(coded),     AT(staged),
    AT(listed_start), AT(listed_end), AT(waiting_since), AT(described), AT(last_heard),
};
#define MEMBER(type, visit, offset) (*(type *)((char *)(visit) + (offset)))

static void pack_lists(struct buffer *out, const struct visit *visit)
{
    pack_unsigned(out, visit->names.count);
    for (size_t i = 0; i < visit->names.count; i++)
        pack_signed(out, visit->names.items[i]);
    pack_unsigned(out, visit->diagnoses.count);
    for (size_t i = 0; i < visit->diagnoses.count; i++) {
        pack_text(out, visit->diagnoses.items[i].code);
        pack_unsigned(out, visit->diagnoses.items[i].system);
        pack_signed(out, visit->diagnoses.items[i].rank);
    }
    pack_unsigned(out, SCORE_COUNT);
    for (size_t i = 0; i < SCORE_COUNT; i++)
        pack_text(out, visit->standings[i]);
}

static void unpack_lists(struct unpacker *in, struct visit *visit, struct arena *arena)
{
    for (size_t left = unpack_count(in); left > 0; left--)
        ARENA_APPEND(arena, &visit->names, unpack_signed(in));
    for (size_t left = unpack_count(in); left > 0; left--) {
        struct diagnosis diagnosis = {.code = unpack_text(in)};

        diagnosis.system = unpack_below(in, CODE_SYSTEM_COUNT);
        diagnosis.rank = (int)unpack_signed(in);
        ARENA_APPEND(arena, &visit->diagnoses, diagnosis);
    }

    size_t scores = unpack_below(in, SCORE_COUNT + 1);
    for (size_t i = 0; i < scores; i++)
        visit->standings[i] = unpack_text(in);
}

static void pack_visit(struct buffer *out, const struct record *record)
{
    const struct visit *visit = (const struct visit *)record;
    uint64_t bits = 0;

    pack_signed(out, visit->patient_key);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        pack_text(out, MEMBER(const struct text, visit, texts[i]));
    pack_lists(out, visit);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        bits |= (uint64_t)MEMBER(const bool, visit, switches[i]) << i;
    pack_unsigned(out, bits);
    pack_unsigned(out, visit->stage);
    pack_unsigned(out, visit->class);
    pack_unsigned(out, visit->class_before_admission);
    pack_unsigned(out, visit->start_source);
    pack_signed(out, visit->partner_key);
    pack_signed(out, visit->procedure_count);
    pack_unsigned(out, visit->listed_kinds);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        pack_time(out, MEMBER(const int64_t, visit, times[i]));
    pack_unsigned(out, visit->last_sent.count);
    for (size_t i = 0; i < visit->last_sent.count; i++) {
        pack_hash(out, visit->last_sent.items[i].route_key);
        pack_unsigned(out, visit->last_sent.items[i].band);
        pack_time(out, visit->last_sent.items[i].time);
    }
}

static void unpack_visit(struct unpacker *in, struct record *record, struct arena *arena)
{
    struct visit *visit = (struct visit *)record;

    visit->patient_key = unpack_signed(in);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        MEMBER(struct text, visit, texts[i]) = unpack_text(in);
    unpack_lists(in, visit, arena);

    uint64_t bits = unpack_unsigned(in);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        MEMBER(bool, visit, switches[i]) = bits >> i & 1;
    visit->stage = unpack_below(in, STAGE_COUNT);
    visit->class = unpack_below(in, CLASS_COUNT);
    visit->class_before_admission = unpack_below(in, CLASS_COUNT);
    visit->start_source = unpack_below(in, START_SOURCE_COUNT);
    visit->partner_key = unpack_signed(in);
    visit->procedure_count = (int)unpack_signed(in);
    visit->listed_kinds = unpack_unsigned(in);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        MEMBER(int64_t, visit, times[i]) = unpack_time(in);
    for (size_t left = unpack_count(in); left > 0; left--) {
        struct last_sent sent = {.route_key = unpack_hash(in)};

        sent.band = unpack_below(in, BAND_COUNT);
        sent.time = unpack_time(in);
        ARENA_APPEND(arena, &visit->last_sent, sent);
    }
}

static const struct record_class visit_class = {RECORD_VISIT, sizeof(struct visit), pack_visit,
                                                unpack_visit};

struct visit *visit_load(struct workspace *workspace, int64_t key)
{
    return workspace_require(workspace, key, &visit_class);
}

struct visit *visit_create(struct workspace *workspace, int64_t patient_key, int64_t start)
{
    struct visit *visit = workspace_create(workspace, &visit_class, 2);

    for (size_t i = 0; i < COUNT_OF(times); i++)
        MEMBER(int64_t, visit, times[i]) = NO_TIME;
    visit->patient_key = patient_key;
    visit->start = visit->last_heard = start;
    return visit;
}

struct text visit_reference(struct workspace *workspace, const struct visit *visit)
{
    workspace->scratch.length = 0;
    pack_signed(&workspace->scratch, visit->record.key);
    return buffer_text(&workspace->scratch);
}

int64_t visit_referred_to(const struct entry *entry)
{
    return unpack_signed(&(struct unpacker){entry->payload});
}

int64_t visit_lapse(const struct visit *visit)
{
    return visit->class == CLASS_EMERGENCY ? 3 * DAY : 30 * DAY;
}

/* Observations are often taken before the paperwork is done. They are kept for as long as they can
 * count, and for longer if nothing has said when the visit began. */
int64_t visit_first_moment(const struct visit *visit)
{
    return visit->start - (visit->start_source == START_FIRST_HEARD ? DAY : HOUR);
}

int64_t visit_last_moment(const struct visit *visit)
{
    if (visit->stage == STAGE_ENDED)
        return visit->end;
    return GREATER(visit->start, visit->last_heard) + visit_lapse(visit);
}

/* HL7 table 0112, which holds the NUBC discharge codes, and the words that sites use instead. */
static const struct {
    const char *code;
    enum departure departure;
} departures[] = {
    {"1", DEPARTURE_HOME},
    {"6", DEPARTURE_HOME},
    {"8", DEPARTURE_HOME},
    {"81", DEPARTURE_HOME},
    {"86", DEPARTURE_HOME},
    {"HOME", DEPARTURE_HOME},
    {"7", DEPARTURE_AGAINST_ADVICE},
    {"AMA", DEPARTURE_AGAINST_ADVICE},
    {"LAMA", DEPARTURE_AGAINST_ADVICE},
    {"LWBS", DEPARTURE_AGAINST_ADVICE},
    {"9", DEPARTURE_ADMITTED},
    {"ADM", DEPARTURE_ADMITTED},
    {"ADMIT", DEPARTURE_ADMITTED},
    {"ADMITTED", DEPARTURE_ADMITTED},
    {"50", DEPARTURE_HOSPICE},
    {"51", DEPARTURE_HOSPICE},
    {"HOSPICE", DEPARTURE_HOSPICE},
    {"20", DEPARTURE_DIED},
    {"40", DEPARTURE_DIED},
    {"41", DEPARTURE_DIED},
    {"42", DEPARTURE_DIED},
    {"DIED", DEPARTURE_DIED},
    {"DECEASED", DEPARTURE_DIED},
    {"EXP", DEPARTURE_DIED},
    {"EXPIRED", DEPARTURE_DIED},
    {"TRANSFER", DEPARTURE_ELSEWHERE},
    {"TRANSFERRED", DEPARTURE_ELSEWHERE},
};

enum departure visit_departure(const struct visit *visit)
{
    struct text code = visit->disposition;

    if (text_starts_with(code, TEXT("0")))
        code = text_skip(code, 1);
    for (size_t i = 0; i < COUNT_OF(departures) && code.length; i++) {
        if (text_is_any_case(code, departures[i].code))
            return departures[i].departure;
    }

    bool numbered = code.length > 0 && code.length <= 2 && code.at[0] > '0' && code.at[0] <= '9';
    return numbered ? DEPARTURE_ELSEWHERE : DEPARTURE_UNKNOWN;
}
