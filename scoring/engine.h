/* engine.h - message in, results out. The daemon and every command run this same code.
 *
 * Results depend on the messages, their order and the configuration, never on a clock. An engine
 * holds no patient state between calls, so a new one can take over the same records at any time.
 * Use an engine from one thread. Whatever a call returns lasts until the next call. */
#pragma once

#include "scoring/config.h"
#include "scoring/records.h"

struct engine;

/* Borrows the configuration. */
struct engine *engine_new(const struct scoring_config *config, struct record_source records);
void engine_free(struct engine *engine);

enum engine_mode {
    ENGINE_LIVE,
    ENGINE_REPLAY, /* from a file: any MSH-11, and nothing is routed */
    ENGINE_IMPORT, /* history: any MSH-11, and only replacements of sent results are routed */
};

enum verdict {
    VERDICT_APPLIED,
    VERDICT_UNUSED,     /* a type that acuityd does not use */
    VERDICT_OWN_RESULT, /* routed back by the integration engine */
    VERDICT_RESENT,     /* seen before */

    /* Refused: no record changed, and `error` names the cause without patient data. */
    VERDICT_NOT_HL7,
    VERDICT_NO_PATIENT,
    VERDICT_NO_TIME,
    VERDICT_WRONG_PROCESSING_ID,
    VERDICT_OVER_LIMIT,

    /* A record could not be read. No record changed, and the message must not be acknowledged. */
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
struct visit;

/* One message can cause tens of thousands, so each is allocated only as far as its last input, and
 * so is `replaced`. Use them through their pointers, and do not copy them whole. */
struct issued_result {
    const struct patient *patient; /* see scoring/state/patient.h */
    const struct visit *visit;     /* see scoring/state/visit.h */
    int64_t patient_key;
    const struct finding *replaced; /* or NULL */
    bool corrects_final;            /* an earlier result in its chain was final */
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

struct engine_output {
    enum verdict verdict;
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
};

/* Applies one message, and puts the records that it changed. The output also borrows the bytes. */
const struct engine_output *engine_process(struct engine *engine, struct text bytes,
                                           enum engine_mode mode);

/* engine_process() in two halves. The first needs no engine, so another thread may run it. */
struct mapped_message {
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
