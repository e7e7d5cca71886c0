/* facts.h - what one message says, in the product's own terms. scoring/mapping/ fills these in,
 * and scoring/state/ applies them; neither knows how the other works.
 *
 * Text is UTF-8 with its escapes undone, unless it is marked as an echo: a whole field from
 * hl7_normalise(), to be repeated in results. An empty text, or NO_TIME, means "not stated". */
#pragma once

#include "parsers/calendar.h"
#include "parsers/hl7.h"
#include "scoring/concept.h"

/* A longer identifier makes the message unusable. A longer echo is cut down to what identifies. */
enum { LONGEST_IDENTIFIER = 250, LONGEST_ECHO = 1000 };

/* So do more subjects, or observations that change their time more often: each change can make a
 * result, and a message's results are all held in memory until they are stored. */
enum { MOST_SUBJECTS = 20000, MOST_OBSERVATION_TIMES = 60000 };

/* What stands for HL7's explicit null, "", in a text and in a time. */
#define CLEARED_TEXT TEXT("\"\"")
#define CLEARED_TIME (NO_TIME + 1)
enum { CLEARED_DATE = -1 };

/* OBR-3.2 of every result, by which one is known when an engine routes it back. */
#define OWN_NAMESPACE "ACUITYD"

enum event {
    EVENT_UNUSED, /* a type that acuityd stores and otherwise ignores */
    EVENT_OWN_RESULT,
    EVENT_OBSERVATIONS, /* ORU and OUL */
    EVENT_ORDER,        /* ORM and OMG */
    EVENT_CODING,       /* BAR: late diagnoses and procedures */

    EVENT_ADMIT,             /* A01 */
    EVENT_REGISTER,          /* A04 */
    EVENT_PRE_ADMIT,         /* A05, A14 */
    EVENT_CANCEL_PRE_ADMIT,  /* A27, A38 */
    EVENT_CANCEL_ADMIT,      /* A11 */
    EVENT_TRANSFER,          /* A02, A12, A17, A21, A22: PV1-3 is the current place */
    EVENT_TO_INPATIENT,      /* A06 */
    EVENT_TO_OUTPATIENT,     /* A07 */
    EVENT_UPDATE,            /* A08 */
    EVENT_PENDING_DISCHARGE, /* A16 */
    EVENT_CANCEL_PENDING,    /* A25 */
    EVENT_DISCHARGE,         /* A03 */
    EVENT_CANCEL_DISCHARGE,  /* A13 */
    EVENT_DELETE_VISIT,      /* A23 */
    EVENT_PERSON,            /* A28, A31 */
    EVENT_DELETE_PERSON,     /* A29 */
    EVENT_MERGE_PATIENT,     /* A18, A30, A34, A36, A39, A40, A47 */
    EVENT_MERGE_VISIT,       /* A42, A50 */
    EVENT_MERGE_ACCOUNT,     /* A35, A41, A49 */
    EVENT_MOVE_ACCOUNT,      /* A44 */
    EVENT_MOVE_VISIT,        /* A45 */
    EVENT_COUNT
};

struct patient_number {
    struct text number;
    struct text authority; /* may be empty */
};

/* The numbers are stored. */
enum visit_class {
    CLASS_UNKNOWN,
    CLASS_INPATIENT,
    CLASS_EMERGENCY,
    CLASS_OUTPATIENT,
    CLASS_PRE_ADMIT,
    CLASS_OTHER,
    CLASS_COUNT
};

enum code_system { CODES_ICD10, CODES_ICD9, CODES_OTHER, CODE_SYSTEM_COUNT };

struct diagnosis {
    struct text code; /* in capitals and without its dot; at most 16 bytes */
    enum code_system system;
    int rank; /* DG1-15, 1 for the principal one; 0 if it has none */
};

enum observation_action {
    OBSERVATION_STATE,
    OBSERVATION_CORRECT, /* OBX-11 C */
    OBSERVATION_DELETE,  /* OBX-11 D or W, or a cancelled order */
    OBSERVATION_CLEAR,   /* the value "" under any other status: removes only at its own time */
};

/* The numbers are stored. */
enum reading_flag {
    READING_PRELIMINARY = 1 << 0, /* OBX-11 P */
    READING_MONITOR = 1 << 1,     /* OBX-11 R */
    READING_BELOW = 1 << 2,       /* "<": the true value is less than this one */
    READING_ABOVE = 1 << 3,       /* ">" */
    READING_OR_EQUAL = 1 << 4,    /* with one of those two: "<=" or ">=" */
    READING_FUTURE = 1 << 5,      /* dated over an hour after its MSH-7 */
    READING_FROM_FIELD = 1 << 6,  /* from mapping.fields or PV2-38, so it repeats in each message */
};

struct concept_value {
    enum concept concept;
    enum rejection rejection;
    int64_t value; /* as the concept's type says; 0 if rejected */
};

enum { MOST_VALUES = 3 };

/* One OBX, order or site field with a mapped code. */
struct observation {
    enum observation_action action;
    unsigned flags; /* enum reading_flag */
    int64_t time;   /* never NO_TIME */
    bool untimed;   /* that is only the message's time */
    /* Hashes, which a correction is matched by. One code has one hash, with or without its coding
     * system and in whichever triplet it comes. The other two are 0 when their field is empty. */
    uint32_t code;
    uint32_t order;  /* OBR-3 */
    uint32_t sub_id; /* OBX-4 */
    /* At least one, also for a removal. "2L NC" is two: on oxygen, and a flow. */
    struct concept_value values[MOST_VALUES];
    size_t value_count;
    const struct hl7_segment *segment; /* where it was read */
};

struct person_facts {
    struct patient_number id;
    struct text identifiers_echo; /* PID-3 */
    struct text name_echo;        /* PID-5 */
    int birth_date;               /* YYYYMMDD with 00 for a part not given; 0 if not stated */
    char sex;                     /* 'F', 'M', 'U' for any other; 0 if not stated */
    char dead;                    /* PID-30: 'Y' or 'N'; 0 if not stated */
    int64_t death_time;           /* PID-29 */
};

struct visit_facts {
    struct text number;  /* PV1-19.1 */
    struct text account; /* PID-18.1 */
    struct text number_echo, account_echo;
    struct text class_echo;    /* PV1-2.1 */
    struct text location_echo; /* PV1-3 */
    enum visit_class class;
    struct text ward;                /* PV1-3.1 */
    struct text facility;            /* PV1-3.4.1 */
    struct text admission_type;      /* PV1-4.1 */
    struct text service;             /* PV1-10.1 */
    struct text source;              /* PV1-14.1 */
    struct text disposition;         /* PV1-36.1 */
    bool start_is_date, end_is_date; /* they hold no time of day */
    int64_t start, end;              /* PV1-44, PV1-45 */
};

/* MRG: what a merge or a move takes from. */
struct prior_facts {
    struct patient_number id; /* MRG-1, else MRG-4 */
    struct text account;      /* MRG-3.1 */
    struct text visit;        /* MRG-5.1 */
};

/* A PID and the segments under it. Each MRG and PV1 pair of a move is a subject of its own. */
struct subject {
    struct person_facts person;
    struct visit_facts visit;
    struct prior_facts prior;
    struct {
        struct observation *items; /* in the message's order */
        size_t count, capacity;
    } observations;
    struct {
        struct diagnosis *items; /* by rank, then in the message's order */
        size_t count, capacity;
    } diagnoses;
    bool states_diagnoses; /* there was a DG1, if only to empty the list */
    int procedure_count;   /* PR1 segments */
};

/* An OBX-3 that nothing maps, so that it can be counted. */
struct unmapped_code {
    struct text code, system;
};

struct facts {
    struct hl7_message message; /* segment_count is 0 if the bytes were not HL7 */
    enum event event;
    struct text control_id;       /* MSH-10, cut to LONGEST_IDENTIFIER */
    struct text processing_id;    /* MSH-11.1 */
    struct text sending_facility; /* MSH-4.1 */
    int64_t sent;                 /* MSH-7, else `occurred` */
    int64_t recorded;             /* EVN-2, else MSH-7: orders what messages say of one thing */
    int64_t occurred;             /* EVN-6, else EVN-2, else MSH-7 */

    /* Both are the same for a resent message, whatever its MSH-7 and its line ends. */
    uint64_t fingerprint[2];
    int64_t content_time; /* the first event or observation time in it, or NO_TIME */

    struct {
        struct subject *items;
        size_t count, capacity;
    } subjects;
    size_t subjects_left_out; /* for want of a usable identifier */
    struct {
        struct unmapped_code *items;
        size_t count, capacity;
    } unmapped;
};
