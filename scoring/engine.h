/* engine.h - message in, results out. The daemon and every command run this same code.
 *
 * A score's value depends on the messages, their order and the configuration, never on a clock. An
 * engine holds no patient state between calls, so a new one can take over the same records at any
 * time. Use an engine from one thread. Whatever a call returns lasts until the next call. */
#pragma once

#include "scoring/config.h"
#include "scoring/doubt.h"
#include "scoring/records.h"

struct engine;

/* Borrows the configuration. */
struct engine *engine_new(const struct scoring_config *config, struct record_source records);
void engine_free(struct engine *engine);

/* How far a sender's clock may be from this machine's, before its times are in doubt. */
#define CLOCK_TOLERANCE (5 * MINUTE)

enum engine_mode {
    ENGINE_LIVE,
    ENGINE_REPLAY, /* from a file: any MSH-11, and nothing is routed */
    ENGINE_IMPORT, /* history: only replacements of sent results are routed */
};

enum verdict {
    VERDICT_APPLIED,
    VERDICT_UNUSED,     /* a type that acuityd does not use */
    VERDICT_OWN_RESULT, /* routed back by the integration engine */
    VERDICT_RESENT,     /* seen before */
    VERDICT_ACK,        /* a reply: it is neither stored nor answered */

    /* Refused: no record changed, and `error` names the cause without patient data. */
    VERDICT_NOT_HL7,
    VERDICT_NO_PATIENT,
    VERDICT_NO_TIME,
    VERDICT_WRONG_PROCESSING_ID,
    VERDICT_OVER_LIMIT,

    /* A record could not be read. No record changed, and the message has not been applied. */
    VERDICT_FAILED,
    VERDICT_COUNT
};

static inline bool verdict_is_refusal(enum verdict verdict)
{
    return verdict >= VERDICT_NOT_HL7 && verdict < VERDICT_FAILED;
}

/* An ORU for one destination, without MLLP framing. Its MSH-10 is the result's id. */
struct delivery {
    uint32_t route_key;
    struct text bytes;
};

struct patient;
struct score;
struct visit;

struct issued_result {
    const struct score *score;     /* see scoring/scores/score.h */
    const struct patient *patient; /* see scoring/state/patients/patient.h */
    const struct visit *visit;     /* see scoring/state/visits/visit.h */
    int64_t patient_key, visit_key;
    struct text ward;               /* where the patient is */
    bool held_back;                 /* from a destination, by its `send_incomplete` */
    const struct finding *replaced; /* or NULL */
    bool corrects_final;            /* an earlier result in its chain was final */
    struct withdrawn_lines withdrawn;
    int64_t reported; /* OBR-22, which never runs backwards in a chain */
    struct delivery *deliveries;
    size_t delivery_count;
    struct result result;
};

/* A patient whom the message is about. */
struct mention {
    int64_t patient_key;
    /* The subject in facts.subjects. A merge mentions two patients under one subject. */
    size_t subject;
    bool birth_date_conflict; /* so the subject was not applied */
};

/* A stored message that has turned out to be about another patient. Several may name one message:
 * it loses its mention of `from_key`, and gains one of each `to_key`. */
struct moved_message {
    int64_t number;
    int64_t from_key, to_key;
};

/* Leads to an alert in the store. */
struct alert_ticket {
    uint32_t route_key;
    int64_t message; /* the number of the entry that holds it */
    int64_t made;
    char id[RESULT_ID_LENGTH + 1];
};

/* A set of observations on one of a pager's wards. */
struct timed_set {
    uint32_t route_key;
    const struct visit *visit;
    bool is_on_time;
};

struct engine_output {
    enum verdict verdict;
    bool is_job;     /* it is a slice of one, so its facts hold nothing but times */
    unsigned doubts; /* DOUBT_BITs */
    /* For a slice of a job: the number of the message that began it, or 0 if none did. */
    int64_t cause_number;
    struct {
        struct moved_message *items;
        size_t count, capacity;
    } moved_messages;
    struct error error;
    struct facts facts;
    struct {
        struct issued_result **items; /* in time order */
        size_t count, capacity;
    } results;
    struct {
        struct mention *items;
        size_t count, capacity;
    } mentions;
    struct {
        struct visit **items; /* those that the message touched, as they now are */
        size_t count, capacity;
    } visits;
    /* See alerts/alerts.h. Alerts that are recalled must leave their queues unsent. */
    struct {
        struct alert_ticket *items;
        size_t count, capacity;
    } recalled;
    struct {
        struct timed_set *items;
        size_t count, capacity;
    } timed_sets;
};

/* Applies one message, and puts the records that it changed. The output also borrows the bytes.
 * `arrived` is by the wall clock, or NO_TIME for a message from a file. */
const struct engine_output *engine_process(struct engine *engine, struct text bytes,
                                           enum engine_mode mode, int64_t arrived);

/* engine_process() in two halves. The first needs no engine, so another thread may run it. */
struct mapped_message {
    struct text bytes;
    enum mapping_outcome outcome;
    struct facts facts;
    struct error error;
};

void engine_map(const struct mapping *mapping, struct text bytes, struct arena *arena,
                struct mapped_message *mapped);
const struct engine_output *engine_apply(struct engine *engine, const struct mapped_message *mapped,
                                         enum engine_mode mode);

/* For a message that has crashed engine_process(): applies nothing but a mark on its patients,
 * whose results then carry a caution until their visit ends. This still parses the message. */
const struct engine_output *engine_quarantine(struct engine *engine, struct text bytes);

/* For an upgrade: links the numbers that a past ADT message lists, and changes nothing else. */
MUST_CHECK bool engine_link_numbers(struct engine *engine, struct text bytes, struct error *err);

/* Jobs. A message that reaches very many results, and the rebuilding of a patient, leave work in
 * the records, so that it is committed with its cause and survives a crash. */

struct job_status {
    int64_t waiting;
    int64_t abandoned; /* rebuilds that were given up, and have not succeeded since */
    uint64_t next;     /* stands for the job that engine_work() would take, to count its crashes */
};

/* Reads nothing. It is false only if engine_jobs() has found none, and none has been added since.
 */
bool engine_may_have_jobs(const struct engine *engine);

MUST_CHECK bool engine_jobs(struct engine *engine, struct job_status *status, struct error *err);

/* Does a few milliseconds of the next job. The verdict is VERDICT_APPLIED or VERDICT_FAILED, and
 * the output has no facts. Store it like a message's. `now` is NO_TIME for a file. */
const struct engine_output *engine_work(struct engine *engine, int64_t now);

/* Gives up the next job, because it crashes or cannot be read. The search for open stays only
 * steps past the patient who stops it. */
const struct engine_output *engine_abandon_job(struct engine *engine, int64_t now);

/* Queues a rebuild of every open stay if the scoring settings differ from those last noted. Call it
 * before the first message, and after a reload. The first call on a store only notes them. */
const struct engine_output *engine_note_settings(struct engine *engine);

/* Queues a rebuild of one patient, or of every open stay if the key is 0. */
const struct engine_output *engine_queue_rebuild(struct engine *engine, int64_t patient_key);
