#include "analysis/validate/feed/feed_log.h"

#include "base/memory.h"
#include "scoring/scores/score.h"
#include "scoring/state/patients/patient.h"
#include "scoring/state/stated.h"
#include "scoring/state/visits/lifecycle.h"
#include "scoring/state/visits/visit.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

struct visit_log *feed_log_visit(struct feed_log *log, int64_t key)
{
    const struct visit_log empty = {
        .admitted = NEVER_KNOWN, .ended = NEVER_KNOWN, .died = NEVER_KNOWN};
    uint32_t number = id_lookup_add(&log->visit_keys, (uint64_t)key);

    if (number == log->visits.count)
        LIST_APPEND(&log->visits, empty);
    return &log->visits.items[number];
}

struct patient_log *feed_log_patient(struct feed_log *log, int64_t key)
{
    uint32_t number = id_lookup_add(&log->patient_keys, (uint64_t)key);

    if (number == log->patients.count)
        LIST_APPEND(&log->patients, ((struct patient_log){NEVER_KNOWN, NO_TIME}));
    return &log->patients.items[number];
}

/* Returns whether it has only now become so. */
static bool track(const struct feed_log *log, uint32_t *since, bool is_so)
{
    bool is_new = is_so && *since == NEVER_KNOWN;

    if (is_new || !is_so)
        *since = is_so ? log->messages : NEVER_KNOWN;
    return is_new;
}

static struct ward_move make_move(struct feed_log *log, struct text ward, struct text facility,
                                  int64_t time)
{
    struct ward_move move = {time, log->messages};

    log->scratch.length = 0;
    buffer_add(&log->scratch, ward.length ? ward : TEXT("unknown"));
    if (facility.length) {
        text_lookup_add(&log->facilities, facility);
        buffer_add(&log->scratch, TEXT(" ("));
        buffer_add(&log->scratch, facility);
        buffer_add_char(&log->scratch, ')');
    }
    move.unit = text_lookup_add(&log->units, buffer_text(&log->scratch));
    move.intensive = name_list_has(&log->config->intensive_care_wards, ward);
    log->saw_intensive_care |= move.intensive;
    return move;
}

static bool cancels_transfer(const struct facts *facts)
{
    const struct hl7_message *message = &facts->message;

    return facts->event == EVENT_TRANSFER &&
           text_is_any_case(hl7_component(message, hl7_field(&message->segments[0], 9), 2), "A12");
}

/* What the message itself says of this visit, or NULL. */
static const struct visit_facts *stated_of(const struct facts *facts, const struct visit *visit)
{
    for (size_t i = 0; i < facts->subjects.count; i++) {
        const struct visit_facts *stated = &facts->subjects.items[i].visit;

        if (text_equal(stated->number, visit->number) && is_stated(stated->ward))
            return stated;
    }
    return NULL;
}

/* A transfer that arrives after a later one does not change the visit, but it did happen. */
static void note_ward(struct feed_log *log, const struct facts *facts, const struct visit *visit,
                      struct visit_log *entry)
{
    bool is_move = (facts->event == EVENT_TRANSFER && !cancels_transfer(facts)) ||
                   facts->event == EVENT_TO_INPATIENT || facts->event == EVENT_ADMIT;
    const struct visit_facts *stated = is_move ? stated_of(facts, visit) : NULL;
    struct text ward = stated ? stated->ward : visit->ward;
    int64_t latest = NO_TIME;
    uint32_t unit = NOT_FOUND;

    if (!ward.length && !visit->facility.length)
        return;
    for (size_t i = 0; i < entry->moves.count; i++) {
        if (entry->moves.items[i].time >= latest) {
            latest = entry->moves.items[i].time;
            unit = entry->moves.items[i].unit;
        }
    }
    struct ward_move move = make_move(log, ward, visit->facility, facts->occurred);

    if (!entry->moves.count && facts->event != EVENT_TRANSFER && facts->event != EVENT_TO_INPATIENT)
        move.time = NO_TIME;
    else if (!stated)
        move.time = GREATER(move.time, latest);
    if (move.unit != unit || move.time < latest)
        LIST_APPEND(&entry->moves, move);
}

static void undo_moves(const struct facts *facts, const struct visit *visit,
                       struct visit_log *entry)
{
    size_t *count = &entry->moves.count;

    if (*count && cancels_transfer(facts) && (stated_of(facts, visit) || !visit->has_own_number))
        --*count;
    while (facts->event == EVENT_CANCEL_ADMIT && !visit->is_admission && *count &&
           entry->moves.items[*count - 1].arrival >= entry->admitted)
        --*count;
}

static void note_visit(struct feed_log *log, const struct facts *facts, const struct visit *visit)
{
    struct visit_log *entry = feed_log_visit(log, visit->record.key);
    bool took_place = visit_took_place(visit);

    if (visit->record.deleted)
        return;
    undo_moves(facts, visit, entry);
    if (took_place && (event_is_adt(facts->event) || !entry->moves.count))
        note_ward(log, facts, visit, entry);
    track(log, &entry->admitted, took_place && visit->class == CLASS_INPATIENT);
    track(log, &entry->ended, visit->stage == STAGE_ENDED);
    if (track(log, &entry->died, visit_departure(visit) == DEPARTURE_DIED))
        entry->death_told = facts->occurred;
}

static void note_deaths(struct feed_log *log, const struct engine_output *output)
{
    for (size_t i = 0; i < output->mentions.count; i++) {
        const struct mention *mention = &output->mentions.items[i];
        const struct person_facts *person = &output->facts.subjects.items[mention->subject].person;
        bool dead = person->dead == 'Y' || is_time(person->death_time);

        if (mention->birth_date_conflict || (!dead && person->dead != 'N'))
            continue;
        struct patient_log *patient = feed_log_patient(log, mention->patient_key);

        if (track(log, &patient->died, dead))
            patient->death_told = output->facts.occurred;
    }
}

static uint8_t place_of(const struct scoring_config *config, const struct score *score)
{
    uint8_t place = 0;

    while (place < config->score_count && config->scores[place] != score)
        place++;
    assert(place < config->score_count);
    return place;
}

static void note_inputs(struct result_version *version, const struct finding *finding)
{
    for (size_t i = 0; i < finding->input_count; i++) {
        const struct input *input = &finding->inputs[i];
        int64_t after = LESSER(input->time - version->time, INT32_MAX);

        version->latest_input = GREATER(version->latest_input, input->time);
        version->has_uncharted |= input->uncharted;
        if (!input->uncharted && after > version->charted_after)
            version->charted_after = (int32_t)after;
    }
}

static struct result_version version_of(const struct feed_log *log,
                                        const struct issued_result *issued, int64_t now)
{
    const struct finding *finding = &issued->result.finding;
    struct result_version version = {
        .time = issued->result.time,
        .issued = now,
        .latest_input = NO_TIME,
        .probability = finding->has_probability ? finding->probability : NAN,
        .flags = finding->flags,
        .arrival = log->messages,
        .charted_after = NONE_CHARTED,
        .points = (int16_t)(finding->has_value ? finding->value : NO_POINTS),
        .score = place_of(log->config, issued->score),
        .status = (uint8_t)finding->status,
        .reason = (uint8_t)finding->reason,
        .rank = (uint8_t)finding->band.rank,
        .repeats = issued->score->cadence != EACH_VISIT,
        .band_escalates = finding->band.escalates,
        .escalates = finding_escalates(finding),
    };

    note_inputs(&version, finding);
    return version;
}

void version_restore(const struct result_version *version, struct finding *finding)
{
    finding->status = version->status;
    finding->reason = version->reason;
    finding->band.rank = version->rank;
    finding->band.escalates = version->band_escalates;
    finding->has_value = version->points != NO_POINTS;
    finding->value = finding->has_value ? version->points : 0;
    finding->flags = version->flags;
    finding->input_count = 0;
    if (version->charted_after != NONE_CHARTED)
        finding_add_input(finding, 0)->time = version->time + version->charted_after;
    if (version->has_uncharted)
        finding_add_input(finding, 0)->uncharted = true;
}

static void join_logs(struct visit_log *into, struct visit_log *from)
{
    for (size_t i = 0; i < from->versions.count; i++)
        LIST_APPEND(&into->versions, from->versions.items[i]);
    for (size_t i = 0; i < from->moves.count; i++)
        LIST_APPEND(&into->moves, from->moves.items[i]);
    from->versions.count = from->moves.count = 0;
    into->admitted = LESSER(into->admitted, from->admitted);
    into->ended = LESSER(into->ended, from->ended);
}

/* The visit that has taken in one that the message deleted, or NULL. */
static const struct visit *heir_of(const struct engine_output *output, const struct visit *gone)
{
    const struct visit *heir = NULL;

    if (output->facts.event < EVENT_MERGE_PATIENT)
        return NULL;
    for (size_t i = 0; i < output->visits.count; i++) {
        const struct visit *visit = output->visits.items[i];

        if (visit->record.deleted)
            continue;
        if (text_equal(visit->number, gone->number))
            return visit;
        for (size_t j = 0; j < output->facts.subjects.count; j++) {
            const struct visit_facts *stated = &output->facts.subjects.items[j].visit;

            if (stated->number.length ? text_equal(stated->number, visit->number)
                                      : text_equal(stated->account, visit->account))
                heir = visit;
        }
    }
    return heir;
}

/* Results that named no visit pass to one that turns out to cover their time. */
static void place_results(struct feed_log *log, const struct visit *unplaced,
                          const struct visit *visit)
{
    struct visit_log *from = feed_log_visit(log, unplaced->record.key);
    struct visit_log *into = feed_log_visit(log, visit->record.key);
    size_t kept = 0;

    for (size_t i = 0; i < from->versions.count; i++) {
        struct result_version version = from->versions.items[i];

        if (version.time >= visit->start && version.time <= visit_last_moment(visit))
            LIST_APPEND(&into->versions, version);
        else
            from->versions.items[kept++] = version;
    }
    from->versions.count = kept;
}

static bool is_unplaced(const struct visit *visit)
{
    return !visit->number.length && visit->described == NO_TIME;
}

/* Each of these visits has a log already, so that getting one moves no other. */
static void follow_merges(struct feed_log *log, const struct engine_output *output)
{
    for (size_t i = 0; i < output->visits.count; i++) {
        const struct visit *gone = output->visits.items[i];
        const struct visit *heir = gone->record.deleted ? heir_of(output, gone) : NULL;

        for (size_t j = 0; is_unplaced(gone) && j < output->visits.count; j++) {
            const struct visit *visit = output->visits.items[j];

            if (visit_took_place(visit) && !is_unplaced(visit) &&
                (visit->patient_key == gone->patient_key || output->facts.subjects.count == 1))
                place_results(log, gone, visit);
        }
        if (heir)
            join_logs(feed_log_visit(log, heir->record.key), feed_log_visit(log, gone->record.key));
    }
}

void feed_log_add(struct feed_log *log, const struct engine_output *output)
{
    if (output->verdict != VERDICT_APPLIED)
        return;
    if (!output->is_job) {
        log->messages++;
        feed_span_add(&log->span, output->facts.recorded);
    }
    for (size_t i = 0; i < output->visits.count; i++)
        note_visit(log, &output->facts, output->visits.items[i]);
    note_deaths(log, output);
    for (size_t i = 0; i < output->results.count; i++) {
        const struct issued_result *issued = output->results.items[i];
        struct visit_log *entry = feed_log_visit(log, issued->visit->record.key);

        /* A merge withdraws only duplicates, whose twins live on. */
        if (issued->result.finding.reason == REASON_MERGED)
            continue;
        struct result_version version = version_of(log, issued, output->facts.recorded);

        LIST_APPEND(&entry->versions, version);
        log->scores_seen |= (uint64_t)1 << version.score;
    }
    follow_merges(log, output);
}

void feed_log_free(struct feed_log *log)
{
    for (size_t i = 0; i < log->visits.count; i++) {
        free(log->visits.items[i].versions.items);
        free(log->visits.items[i].moves.items);
    }
    free(log->visits.items);
    free(log->patients.items);
    id_lookup_free(&log->visit_keys);
    id_lookup_free(&log->patient_keys);
    text_lookup_free(&log->units);
    text_lookup_free(&log->facilities);
    buffer_free(&log->scratch);
}
