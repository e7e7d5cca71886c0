#include "scoring/state/visits/visit.h"

#define IN(type, member) offsetof(struct type, member)

static const struct field diagnosis_fields[] = {
    [0] = {FIELD_TEXT, IN(diagnosis, code)},
    [1] = {FIELD_INT, IN(diagnosis, system), CODE_SYSTEM_COUNT},
    [2] = {FIELD_INT, IN(diagnosis, rank)},
    [3] = {FIELD_HASH, IN(diagnosis, id)},
};
static const struct field result_place_fields[] = {
    [0] = {FIELD_HASH, IN(result_place, score_number)},
    [1] = {FIELD_TIME, IN(result_place, time)},
};
static const struct field shown_fields[] = {
    [0] = {FIELD_HASH, IN(shown, route_key)}, [1] = {FIELD_HASH, IN(shown, score_number)},
    [2] = {FIELD_TIME, IN(shown, time)},      [3] = {FIELD_INT, IN(shown, value)},
    [4] = {FIELD_INT, IN(shown, rank)},       [5] = {FIELD_BOOL, IN(shown, escalates)},
    [6] = {FIELD_BOOL, IN(shown, stopped)},   [7] = {FIELD_TIME, IN(shown, falling_since)},
    [8] = {FIELD_INT64, IN(shown, flags)},    [9] = {FIELD_INT64, IN(shown, past_told)},
};
static const struct field guest_fields[] = {
    [0] = {FIELD_HASH, IN(guest, number)},
    [1] = {FIELD_TIME, IN(guest, first_time)},
};
static const struct field transfer_fields[] = {
    [0] = {FIELD_INT64, IN(transfer, to_key)},
    [1] = {FIELD_TIME, IN(transfer, span.from)},
    [2] = {FIELD_TIME, IN(transfer, span.to)},
};
static const struct field reminder_fields[] = {
    [0] = {FIELD_INT, IN(reminder, kind), REMINDER_KIND_COUNT},
    [1] = {FIELD_HASH, IN(reminder, score_number)},
    [2] = {FIELD_TIME, IN(reminder, time)},
    [3] = {FIELD_TIME, IN(reminder, until)},
    [4] = {FIELD_TIME, IN(reminder, overtaken)},
    [5] = {FIELD_HASH, IN(reminder, sender)},
    [6] = {FIELD_INT, IN(reminder, urgency)},
    [7] = {FIELD_TIME, IN(reminder, arrived)},
    [8] = {FIELD_BOOL, IN(reminder, is_charted)},
};
static const struct layout diagnosis_layout = LAYOUT(struct diagnosis, diagnosis_fields);
static const struct layout result_place_layout = LAYOUT(struct result_place, result_place_fields);
static const struct layout shown_layout = LAYOUT(struct shown, shown_fields);
static const struct layout guest_layout = LAYOUT(struct guest, guest_fields);
static const struct layout transfer_layout = LAYOUT(struct transfer, transfer_fields);
static const struct layout reminder_layout = LAYOUT(struct reminder, reminder_fields);

static const struct field visit_fields[] = {
    [0] = {FIELD_INT64, IN(visit, patient_key)},
    [1] = {FIELD_INT64, IN(visit, former_patient_key)},
    [2] = {FIELD_HASH, IN(visit, number_used)},
    [3] = {FIELD_TEXT, IN(visit, number)},
    [4] = {FIELD_TEXT, IN(visit, account)},
    [5] = {FIELD_TEXT, IN(visit, number_echo)},
    [6] = {FIELD_TEXT, IN(visit, account_echo)},
    [7] = {FIELD_TEXT, IN(visit, former_account_echo)},
    [8] = {FIELD_TEXT, IN(visit, class_echo)},
    [9] = {FIELD_TEXT, IN(visit, location_echo)},
    [10] = {FIELD_TEXT, IN(visit, ward)},
    [11] = {FIELD_TEXT, IN(visit, facility)},
    [12] = {FIELD_TEXT, IN(visit, arrival_ward)},
    [13] = {FIELD_TEXT, IN(visit, admission_type)},
    [14] = {FIELD_TEXT, IN(visit, service)},
    [15] = {FIELD_TEXT, IN(visit, source)},
    [16] = {FIELD_TEXT, IN(visit, disposition)},
    [17] = {FIELD_INT, IN(visit, stage), STAGE_COUNT},
    [18] = {FIELD_INT, IN(visit, class), CLASS_COUNT},
    [19] = {FIELD_INT, IN(visit, class_before_admission), CLASS_COUNT},
    [20] = {FIELD_INT, IN(visit, start_source), START_SOURCE_COUNT},
    [21] = {FIELD_BOOL, IN(visit, has_own_number)},
    [22] = {FIELD_BOOL, IN(visit, was_emergency)},
    [23] = {FIELD_BOOL, IN(visit, was_assessed)},
    [24] = {FIELD_BOOL, IN(visit, is_admission)},
    [25] = {FIELD_BOOL, IN(visit, had_admit_event)},
    [26] = {FIELD_BOOL, IN(visit, admission_planned)},
    [27] = {FIELD_BOOL, IN(visit, discharge_pending)},
    [28] = {FIELD_BOOL, IN(visit, heard_live)},
    [29] = {FIELD_BOOL, IN(visit, retired)},
    [30] = {FIELD_BOOL, IN(visit, continues_partner)},
    [31] = {FIELD_TIME, IN(visit, start)},
    [32] = {FIELD_TIME, IN(visit, admitted)},
    [33] = {FIELD_TIME, IN(visit, end)},
    [34] = {FIELD_TIME, IN(visit, last_heard)},
    [35] = {FIELD_TIME, IN(visit, registered)},
    [36] = {FIELD_TIME, IN(visit, seen_after_end)},
    [37] = {FIELD_TIME, IN(visit, described)},
    [38] = {FIELD_TIME, IN(visit, staged)},
    [39] = {FIELD_TIME, IN(visit, coded)},
    [40] = {FIELD_TIME, IN(visit, listed_start)},
    [41] = {FIELD_TIME, IN(visit, listed_end)},
    [42] = {FIELD_TIME, IN(visit, waiting_since)},
    [43] = {FIELD_INT64, IN(visit, partner_key)},
    [44] = {FIELD_INT64, IN(visit, previous_key)},
    [45] = {FIELD_INT64, IN(visit, listed_kinds)},
    [46] = {FIELD_INT, IN(visit, procedure_count)},
    [47] = {FIELD_LIST, IN(visit, diagnoses), .item = &diagnosis_layout},
    [48] = {FIELD_LIST, IN(visit, names), .item = &int64_layout},
    [49] = {FIELD_LIST, IN(visit, result_places), .item = &result_place_layout},
    [50] = {FIELD_LIST, IN(visit, shown), .item = &shown_layout},
    [51] = {FIELD_LIST, IN(visit, guests), .item = &guest_layout},
    [52] = {FIELD_TIME, IN(visit, review_from)},
    [53] = {FIELD_TIME, IN(visit, review_to)},
    [54] = {FIELD_LIST, IN(visit, transfers), .item = &transfer_layout},
    [55] = {FIELD_INT, IN(visit, leaving), REASON_COUNT},
    [56] = {FIELD_TEXT, IN(visit, cause.control_id)},
    [57] = {FIELD_INT64, IN(visit, cause.number)},
    [58] = {FIELD_INT64, IN(visit, cause.sent)},
    [59] = {FIELD_BOOL, IN(visit, cause.imported)},
    [60] = {FIELD_BOOL, IN(visit, cause.rebuilds)},
    [66] = {FIELD_TIME, IN(visit, moved)},
    [70] = {FIELD_BOOL, IN(visit, pregnancy_was_missed)},
    [71] = {FIELD_TIME, IN(visit, leave_began)},
    [72] = {FIELD_TIME, IN(visit, last_set_time)},
    [73] = {FIELD_TIME, IN(visit, last_set_arrived)},
    [74] = {FIELD_TIME, IN(visit, counted_set)},
    [75] = {FIELD_TIME, IN(visit, next_set_due)},
    [76] = {FIELD_LIST, IN(visit, reminders), .item = &reminder_layout},
    [80] = {FIELD_INT64, IN(visit, scores_given)},
};
static const struct record_class visit_class = {RECORD_VISIT, LAYOUT(struct visit, visit_fields)};

static struct visit *self_owned(struct visit *visit)
{
    visit->record.owner = visit->record.key;
    return visit;
}

struct visit *visit_load(struct workspace *workspace, int64_t key)
{
    return self_owned(workspace_require(workspace, key, &visit_class));
}

struct visit *visit_find(struct workspace *workspace, int64_t key)
{
    struct visit *visit = workspace_load(workspace, key, &visit_class);

    return record_exists(&visit->record) ? self_owned(visit) : NULL;
}

struct visit *visit_create_at(struct workspace *workspace, int64_t key)
{
    return self_owned(workspace_create(workspace, &visit_class, key));
}

struct visit *visit_create(struct workspace *workspace, int64_t patient_key, int64_t start)
{
    struct visit *visit = visit_create_at(workspace, workspace_reserve(workspace, 2));

    visit->patient_key = patient_key;
    visit->start = visit->last_heard = start;
    visit->scores_given = SCORES_ARE_NOTED;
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

bool visit_is_registered_stay(const struct visit *visit)
{
    return visit_took_place(visit) && visit->described != NO_TIME &&
           (visit->class == CLASS_INPATIENT || visit->class == CLASS_EMERGENCY ||
            (visit->had_admit_event && visit->class != CLASS_OUTPATIENT));
}

bool visit_is_in_progress(const struct visit *visit, int64_t now)
{
    return visit_took_place(visit) &&
           (visit_last_moment(visit) > now || visit->seen_after_end + PRESENT_AFTER_SET >= now);
}

/* Observations are often taken before the paperwork is done. They are kept for as long as they can
 * count, and for longer if nothing has said when the visit began. A start that lies after
 * the news of it comes from a wrong clock. */
int64_t visit_first_moment(const struct visit *visit)
{
    int64_t start =
        visit->registered == NO_TIME ? visit->start : LESSER(visit->start, visit->registered);

    return start - (visit->start_source == START_FIRST_HEARD ? DAY : HOUR);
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
