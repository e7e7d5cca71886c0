/* facts.h - what one message says, in the product's own terms. scoring/mapping/ fills these in,
 * and scoring/state/ applies them; neither knows how the other works.
 *
 * Text is UTF-8 with its escapes undone, unless it is marked as an echo: a whole field from
 * hl7_normalise(), to be repeated in results. An empty text, or NO_TIME, means "not stated". */
#pragma once

#include "base/calendar.h"
#include "base/hash.h"
#include "parsers/hl7/hl7.h"
#include "scoring/concept.h"

/* A longer identifier makes the message unusable. A longer echo is cut down to what identifies. */
enum { LONGEST_IDENTIFIER = 250, LONGEST_ECHO = 1000 };

/* So do more subjects or orders, or observations that change their time more often: each change can
 * make a result, and a message's results are all held in memory until they are stored. */
enum { MOST_SUBJECTS = 20000, MOST_ORDERS = 1000, MOST_OBSERVATION_TIMES = 60000 };

/* What stands for HL7's explicit null, "", in a text and in a time. */
#define CLEARED_TEXT TEXT("\"\"")
#define CLEARED_TIME (NO_TIME + 1)
enum { CLEARED_DATE = -1 };

/* OBR-3.2 of every result, by which one is known when an engine routes it back. */
#define OWN_NAMESPACE "ACUITYD"

enum event {
    EVENT_UNUSED, /* a type that acuityd stores and otherwise ignores */
    EVENT_OWN_RESULT,
    EVENT_ACK,          /* a reply, which is not a message to store or answer */
    EVENT_OBSERVATIONS, /* ORU and OUL */
    EVENT_ORDER,        /* ORM and OMG */
    EVENT_CODING,       /* BAR: late diagnoses and procedures */

    EVENT_ADMIT,             /* A01 */
    EVENT_REGISTER,          /* A04 */
    EVENT_PRE_ADMIT,         /* A05, A14 */
    EVENT_CANCEL_PRE_ADMIT,  /* A27, A38 */
    EVENT_CANCEL_ADMIT,      /* A11 */
    EVENT_TRANSFER,          /* A02, A12, A17, A21, A22, A52, A53: PV1-3 is the place */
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
    EVENT_MERGE_PATIENT,     /* A18, A30, A34, A36, A39, A40, A46, A47 */
    EVENT_UNLINK,            /* A37: its first two PIDs are different people */
    EVENT_MERGE_VISIT,       /* A42, A50 */
    EVENT_MERGE_ACCOUNT,     /* A35, A41, A49 */
    EVENT_MOVE_ACCOUNT,      /* A44 */
    EVENT_MOVE_VISIT,        /* A45 */
    EVENT_COUNT
};

/* One repetition of a CX. All but the number may be empty. */
struct patient_number {
    struct text number;
    struct text authority; /* CX-4's name, else its OID, else the one that `senders` gives */
    struct text oid;       /* CX-4.2 */
    struct text type;      /* CX-5 in capitals, with MRN as MR */
};

/* How many of one PID-3's numbers can be linked. */
enum { MOST_LINKED_NUMBERS = 16 };

/* The numbers are stored. */
enum visit_class {
    CLASS_UNKNOWN = 0,
    CLASS_INPATIENT = 1,
    CLASS_EMERGENCY = 2,
    CLASS_OUTPATIENT = 3,
    CLASS_PRE_ADMIT = 4,
    CLASS_OTHER = 5,
    CLASS_COUNT
};

_Static_assert(CLASS_UNKNOWN == 0 && CLASS_INPATIENT == 1 && CLASS_EMERGENCY == 2 &&
                   CLASS_OUTPATIENT == 3 && CLASS_PRE_ADMIT == 4 && CLASS_OTHER == 5,
               "classes are stored by number");

enum code_system { CODES_ICD10 = 0, CODES_ICD9 = 1, CODES_OTHER = 2, CODE_SYSTEM_COUNT };

_Static_assert(CODES_ICD10 == 0 && CODES_ICD9 == 1 && CODES_OTHER == 2,
               "code systems are stored by number");

struct diagnosis {
    struct text code; /* in capitals and without its dot; at most 16 bytes */
    enum code_system system;
    int rank;     /* DG1-15, 1 for the principal one; 0 if it has none */
    uint32_t id;  /* a hash of DG1-20, or 0 */
    bool deleted; /* DG1-21 D, in a message that updates_diagnoses. The code may then be empty. */
};

enum observation_action {
    OBSERVATION_STATE,
    OBSERVATION_CORRECT, /* OBX-11 C */
    OBSERVATION_DELETE,  /* OBX-11 D or W */
    OBSERVATION_CONFIRM, /* OBX-11 U with no value: makes the one that was sent final */
    OBSERVATION_CLEAR,   /* the value "" under any other status: removes only at its own time */
};

/* The numbers are stored. */
enum reading_flag {
    READING_PRELIMINARY = 1 << 0, /* OBX-11 P or R */
    READING_DEVICE = 1 << 1,      /* measured by a device, and not charted by a person */
    READING_BELOW = 1 << 2,       /* "<": the true value is less than this one */
    READING_ABOVE = 1 << 3,       /* ">" */
    READING_OR_EQUAL = 1 << 4,    /* with one of those two: "<=" or ">=" */
    READING_FUTURE = 1 << 5,      /* dated over an hour after its MSH-7 */
    READING_FROM_FIELD = 1 << 6,  /* from mapping.fields or PV2-38, so it repeats in each message */
    READING_LABORATORY = 1 << 7,  /* a vital sign's concept, as a laboratory reports it */
    READING_UNRECORDABLE = 1 << 8,  /* it is unobtainable, although staff tried */
    READING_TWIN_IGNORED = 1 << 9,  /* the message had an idle or invalid second source for it */
    READING_NAMES_DEVICE = 1 << 10, /* "on oxygen" says by what means */
    READING_SUPPORT = 1 << 11,      /* and that is high flow, or positive pressure */
    READING_OMISSION = 7 << 12,     /* holds an enum omission */
};

static inline unsigned omission_flags(enum omission omission)
{
    return (unsigned)omission << __builtin_ctz(READING_OMISSION);
}

static inline enum omission omission_in(unsigned flags)
{
    unsigned number = (flags & READING_OMISSION) >> __builtin_ctz(READING_OMISSION);

    return number < OMISSION_COUNT ? (enum omission)number : OMISSION_NONE;
}

_Static_assert(READING_PRELIMINARY == 1 && READING_DEVICE == 2 && READING_BELOW == 4 &&
                   READING_ABOVE == 8 && READING_OR_EQUAL == 16 && READING_FUTURE == 32 &&
                   READING_FROM_FIELD == 64 && READING_LABORATORY == 128 &&
                   READING_UNRECORDABLE == 256 && READING_TWIN_IGNORED == 512 &&
                   READING_NAMES_DEVICE == 1024 && READING_SUPPORT == 2048 &&
                   READING_OMISSION == 28672,
               "flags are stored by number");

struct concept_value {
    enum concept concept;
    enum rejection rejection;
    int64_t value; /* as the concept's type says; 0 if rejected */
};

enum { MOST_VALUES = 3 };

/* One OBX or site field with a mapped code. */
struct observation {
    enum observation_action action;
    unsigned flags; /* enum reading_flag */
    int64_t time;   /* never NO_TIME */
    bool untimed;   /* that is only the message's time */
    /* Hashes, which a correction is matched by. One code has one hash, with or without its coding
     * system and in whichever triplet it comes. The others are 0 when their field is empty. */
    uint32_t code;
    uint32_t order;  /* OBR-3 */
    uint32_t sub_id; /* OBX-4 */
    uint32_t issuer; /* the system that OBR-3 names */
    /* At least one, also for a removal. "2L NC" is two: on oxygen, and a flow. */
    struct concept_value values[MOST_VALUES];
    size_t value_count;
    const struct hl7_segment *segment; /* where it was read */
};

static inline bool observation_gives(const struct observation *observation, enum concept concept,
                                     int64_t value, enum rejection rejection)
{
    for (size_t i = 0; i < observation->value_count; i++) {
        const struct concept_value *own = &observation->values[i];

        if (own->concept == concept && own->value == value && own->rejection == rejection)
            return true;
    }
    return false;
}

enum order_action {
    ORDER_START,  /* a new, changed or released order */
    ORDER_AMEND,  /* a change of status alone: it starts nothing, but may give `until` */
    ORDER_END,    /* discontinued, held, replaced or completed */
    ORDER_CANCEL, /* it should never have held */
};

/* An ORC of an ORM or OMG. One that starts is listed only if the site maps it to a setting, such as
 * the SpO2 scale. Any other is listed if it has a setting or a number. */
struct order {
    enum order_action action;
    uint32_t placer, filler; /* hashes of the two numbers; 0 if not stated */
    uint32_t issuer;         /* the system that the placer number names, or 0 */
    bool restates;           /* it starts the order only if that has not been ended */
    bool has_setting;
    struct concept_value setting; /* what the order asks for, also when it ends */
    int64_t time;                 /* when it starts, or is ended; never NO_TIME */
    int64_t until;                /* when it runs out by itself, or NO_TIME */
    const struct hl7_segment *segment;
};

struct person_facts {
    struct patient_number id; /* the one that PID-3 is read by */
    /* PID-3's other record and national numbers, and those of the types that the site names. No
     * placeholder is among them, and there are none if `id` is one or has some other type. */
    struct {
        struct patient_number *items;
        size_t count, capacity;
    } other_numbers;
    /* The same of every type, but for accounts and visits. They link nobody. */
    struct {
        struct patient_number *items;
        size_t count, capacity;
    } listed_numbers;
    /* PID-3 is one such as 000000, so `id` has the visit or the bed added to it if there is one. */
    bool is_placeholder;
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
    struct text disposition;         /* PV1-36.1, or what the site maps it to */
    bool start_is_date, end_is_date; /* they hold no time of day */
    int64_t start, end;              /* PV1-44, PV1-45 */
};

/* MRG: what a merge or a move takes from. */
struct prior_facts {
    /* From MRG-1, with the PID-3 of its type; else MRG-4, with PID-2. The pair for person.id comes
     * first. Both are empty if MRG names nobody, or only numbers that pair with none. */
    struct patient_number id, successor;
    bool unpaired;       /* it names only such numbers */
    struct text account; /* MRG-3.1 */
    struct text visit;   /* MRG-5.1 */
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
    struct {
        struct order *items; /* in the message's order */
        size_t count, capacity;
    } orders;
    struct {
        struct cancelled_request {
            uint32_t order; /* as in struct observation; never 0 */
            int64_t time;   /* OBR-7, else the message's */
            uint32_t issuer;
        } * items; /* OBR-25 X with no OBX */
        size_t count, capacity;
    } cancelled_requests;
    bool updates_diagnoses; /* BAR^P12: they are changes to the list, and not all of it */
    bool states_diagnoses;  /* there was a DG1, if only to empty the list */
    int procedure_count;    /* PR1 segments */
};

/* An OBX-3 that nothing maps, so that it can be counted. */
struct unmapped_code {
    struct text code, system;
};

struct facts {
    struct hl7_message message; /* segment_count is 0 if the bytes were not HL7 */
    enum event event;
    struct text control_id;          /* MSH-10, cut to LONGEST_IDENTIFIER */
    struct text processing_id;       /* MSH-11.1 */
    bool is_from_archive;            /* MSH-11.2 is A, R or I: a load of old messages */
    struct text sending_application; /* MSH-3.1 */
    struct text sending_facility;    /* MSH-4.1 */
    /* The one that `senders` gives it, or empty. A number that came with none has it already. It
     * also stands for one that ADT has never used, such as a monitor's factory setting. */
    struct text sender_authority;
    int64_t sent;     /* MSH-7, else `occurred` */
    int64_t recorded; /* EVN-2, else MSH-7 */
    int64_t occurred; /* EVN-6, else EVN-2, else MSH-7 */
    /* MSH-7 has no offset and lies in the hour that autumn repeats, and was taken as the first
     * occurrence. mapping_read() can be asked for the second. */
    bool is_in_repeated_hour;
    bool begins_leave; /* A21, or an A53 that cancels the return */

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

/* Stands for MSH-3 and MSH-4. */
static inline uint64_t facts_sender(const struct facts *facts)
{
    return hash_text(facts->sending_application, hash_text(facts->sending_facility, 0));
}
