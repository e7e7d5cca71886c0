/* reader.h - the reading of one message, shared by the files that each know some segments. */
#pragma once

#include "scoring/mapping/clock.h"
#include "scoring/mapping/rules.h"

enum { ORDERABLE_COUNT = 3, MOST_PARENTS = 32 };

/* What an order asks for, and the OBR or OBX that says so. */
struct order_setting {
    const struct hl7_segment *segment; /* NULL if none does */
    struct concept_value value;
};

/* The ORC, OBR and SPM above an OBX. Any may be NULL. */
struct request {
    const struct hl7_segment *control, *detail, *specimen;
    uint32_t control_placer,
        control_filler; /* hashes of ORC-2 and ORC-3, which many OBRs may share */

    /* In a message of results. */
    bool is_own;       /* one of acuityd's results, which has come back */
    bool is_cancelled; /* OBR-25 is X, and no OBX has followed */
    bool is_read;      /* the rest have been worked out */
    bool is_timed;     /* by OBR-7 or SPM-17 */
    struct timing time;
    uint32_t number, issuer;

    /* In a message of orders. */
    const struct hl7_segment *first_schedule, *last_schedule; /* TQ1 */
    struct order_setting settings[ORDERABLE_COUNT];
};

struct reader {
    const struct mapping *mapping;
    const struct hl7_message *message;
    struct facts *facts;
    struct arena *arena;
    struct sender sender;
    struct message_clock clock;
    struct timing occurred;

    struct subject *subject; /* NULL above the first PID, and under one that is unusable */
    struct patient_number outside_number; /* PID-2 */
    struct {
        struct patient_number *items; /* PID-3's usable numbers, but for the patient's own */
        size_t count, capacity;
    } listed;
    struct request request;
    /* The request's latest timed OBXs that others may lie under, as a ring. */
    const struct hl7_segment *parents[MOST_PARENTS];
    size_t parent_count;
    bool updates_diagnoses;
    size_t time_changes;  /* from one observation to the next */
    size_t order_count;   /* with the cancelled requests */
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

/* The start of a value that may be of any length, cut between characters. */
struct text reader_short_text(const struct hl7_message *message, struct text value);

/* identifiers.c, which fail in the same way. */
MUST_CHECK bool reader_take_identifiers(struct reader *reader, const struct hl7_segment *pid);
MUST_CHECK bool reader_take_mrg(struct reader *reader, const struct hl7_segment *mrg);
/* Once the subject is read: makes 000000 in visit E1 the number 000000/E1, in PID-3 and MRG. */
void reader_tell_placeholders_apart(struct reader *reader);
/* A visit's or an account's. */
MUST_CHECK bool reader_read_number(struct reader *reader, struct text field, struct text *number);

/* diagnoses.c */
void reader_take_dg1(struct reader *reader, const struct hl7_segment *dg1);
void reader_sort_diagnoses(struct reader *reader);

/* observations.c */
void reader_take_obx(struct reader *reader, const struct hl7_segment *obx);
/* A field that holds a time, as the value of a concept. */
struct sent_value reader_time_value(struct reader *reader, enum concept concept, struct text field);
/* Adds a blank observation of the value, for the caller to finish. */
struct observation *reader_add_observation(struct reader *reader, const struct hl7_segment *segment,
                                           const struct sent_value *value, int64_t time);

/* sources.c. Call it when the subject has all its OBXs. */
void reader_weigh_sources(struct reader *reader);

/* requests.c, for any message but an order */
void reader_take_request(struct reader *reader, const struct hl7_segment *segment);
void reader_finish_request(struct reader *reader);
/* Sees every OBX, mapped or not. */
void reader_note_obx(struct reader *reader, const struct hl7_segment *obx);
/* Also sets request.number. *untimed says that it is only the message's time. */
struct timing reader_obx_time(struct reader *reader, const struct hl7_segment *obx, bool *untimed);

/* These serve orders too. A number is a hash of the OBR's, else of the ORC's; 0 if both are empty.
 */
void reader_take_control(struct reader *reader, const struct hl7_segment *orc);
uint32_t reader_placer_number(const struct reader *reader);
uint32_t reader_filler_number(const struct reader *reader);
/* A hash of the system that field 2 or 3 of the OBR names, or else that of the ORC; or 0. */
uint32_t reader_issuer(const struct reader *reader, size_t field);
/* Never 0, but for an empty value. These hashes are stored. */
uint32_t reader_hash(const struct hl7_message *message, struct text value);

/* orders.c */
void reader_take_order_segment(struct reader *reader, const struct hl7_segment *segment);
/* An answer within an order shares its fate, and counts only for what an order can set. */
void reader_take_answer(struct reader *reader, const struct hl7_segment *segment,
                        const struct sent_value *value);
void reader_finish_order(struct reader *reader);

/* site_fields.c. `segments` has the source of each of the mapping's fields, or NULL. */
void reader_take_site_fields(struct reader *reader, const struct hl7_segment *const *segments);

/* header.c */
enum event header_event(const struct hl7_message *message);
bool header_is_own_request(const struct hl7_message *message, const struct hl7_segment *obr);
bool header_updates_diagnoses(const struct hl7_message *message);
bool header_begins_leave(const struct hl7_message *message);
void header_fingerprint(struct facts *facts);
