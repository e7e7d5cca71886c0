/* reader.h - the reading of one message, shared by the files that each know some segments. */
#pragma once

#include "scoring/mapping/clock.h"
#include "scoring/mapping/rules.h"

/* The ORC, OBR and SPM above an OBX. Any may be NULL. */
struct request {
    const struct hl7_segment *control, *detail, *specimen;
    bool settled;  /* the rest has been worked out */
    bool is_timed; /* by OBR-7 or SPM-17 */
    struct timing time;
    uint32_t number;
};

struct reader {
    const struct mapping *mapping;
    const struct hl7_message *message;
    struct facts *facts;
    struct arena *arena;
    struct message_clock clock;
    struct timing occurred;

    struct subject *subject; /* NULL above the first PID, and under one that is unusable */
    struct request request;
    size_t time_changes;  /* from one observation to the next */
    const char *unusable; /* why a subject was left out, or NULL */
};

/* For a field that may be read again for each segment below it: a vast one must not make the work
 * grow with the square of the message's size. */
static inline struct text reader_shared_field(const struct hl7_segment *segment, size_t number)
{
    return text_head(hl7_field(segment, number), LONGEST_ECHO);
}

/* people.c. Those that can fail say why in reader->unusable. */
MUST_CHECK bool reader_take_pid(struct reader *reader, const struct hl7_segment *pid);
MUST_CHECK bool reader_take_pv1(struct reader *reader, const struct hl7_segment *pv1);
MUST_CHECK bool reader_take_mrg(struct reader *reader, const struct hl7_segment *mrg);

/* The start of a value that may be of any length, cut between characters. */
struct text reader_short_text(const struct hl7_message *message, struct text value);

/* diagnoses.c */
void reader_take_dg1(struct reader *reader, const struct hl7_segment *dg1);
void reader_sort_diagnoses(struct reader *reader);

/* observations.c */
void reader_take_obx(struct reader *reader, const struct hl7_segment *obx);
/* Adds a blank observation of the value, for the caller to finish. */
struct observation *reader_add_observation(struct reader *reader, const struct hl7_segment *segment,
                                           const struct sent_value *value, int64_t time);
/* Sets what a correction finds an observation by. */
void reader_identify_observation(struct reader *reader, struct observation *observation,
                                 const struct code_match *match);
void reader_settle_request(struct reader *reader);

/* orders.c */
void reader_take_order(struct reader *reader);
/* An answer within an order shares its fate, and counts only for what an order can set. */
void reader_add_ordered(struct reader *reader, const struct hl7_segment *segment,
                        const struct code_match *match, const struct sent_value *value);
struct timing reader_order_time(struct reader *reader);

/* site_fields.c. `segments` has the source of each of the mapping's fields, or NULL. */
void reader_take_site_fields(struct reader *reader, const struct hl7_segment *const *segments);

/* header.c */
enum event header_event(const struct hl7_message *message);
void header_fingerprint(struct facts *facts);
