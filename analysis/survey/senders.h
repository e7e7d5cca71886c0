/* senders.h - how each sending system behaves, for drafting the key `senders`. */
#pragma once

#include "analysis/survey/tally.h"
#include "scoring/config.h"
#include "scoring/facts.h"

enum { MOST_SENDERS = 200, CLOCK_SAMPLES = 200 };

/* Its MSH-7 less that of the ADT message on one side of it in the sample. */
struct clock_samples {
    int64_t seconds[CLOCK_SAMPLES];
    size_t count;
};

struct surveyed_sender {
    struct text application, facility;
    uint64_t messages, adt_messages, with_offset;

    uint64_t reports;                       /* messages with an OBX */
    uint64_t marked_as_device;              /* by OBX-11, their codes or `senders` */
    uint64_t with_consciousness;            /* which only a person can judge */
    uint64_t follow_ups, prompt_follow_ups; /* reports on a patient whom it had reported on */

    struct tally authorities; /* of its patient numbers; the key is empty for none */
    struct tally numbers;     /* the first of them under no authority, or one not then in ADT */

    struct clock_samples after_adt, before_adt;
    int64_t last_sent;
    uint64_t last_message;
};

struct sender_survey {
    struct tally_pool pool;
    struct tally senders; /* the detail is a struct surveyed_sender */
    struct tally adt_authorities;
    struct tally adt_numbers; /* the detail is its authority's row, or NULL if it has several */
    struct lexicon last_reports;
    uint64_t messages, last_adt_message;
    int64_t last_adt_sent;
};

/* A zeroed survey is ready for use. Give it each message that was applied. */
void sender_survey_add(struct sender_survey *survey, const struct facts *facts);
void sender_survey_free(struct sender_survey *survey);

enum device_finding { DEVICE_NO_SIGN, DEVICE_MARKED, DEVICE_UNMARKED, DEVICE_SPOT_CHECKS };
enum authority_finding { AUTHORITY_SOUND, AUTHORITY_MISSING, AUTHORITY_FOREIGN };

struct sender_findings {
    enum device_finding device;
    enum authority_finding authority;
    struct text sent_authority;   /* its commonest that ADT does not use */
    struct text likely_authority; /* under which ADT knows its patients; or empty */
    bool authority_is_plain;      /* ADT knows most of them, and under no other */
    int64_t clock_offset;         /* from the clock of ADT, if that is beyond doubt; else 0 */
    int64_t zone_offset;          /* the same in half hours, if a time zone would explain it */
};

/* Call it after the last message. */
struct sender_findings sender_findings(const struct sender_survey *survey,
                                       const struct surveyed_sender *sender);

/* Writes the key `senders`, with whatever is doubtful as a comment; or nothing. */
void sender_draft_add(struct buffer *out, const struct sender_survey *survey,
                      const struct scoring_config *config);
