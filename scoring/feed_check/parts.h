/* parts.h - the three judges behind feed_check.h. A zeroed one is ready for use. */
#pragma once

#include "scoring/feed_check/feed_check.h"

/* What a judge is told of one output of the engine. */
struct sighting {
    const struct scoring_config *config;
    const struct engine_output *output;
    int64_t now;
    enum feed_span span;
    size_t vital_signs; /* how many different ones were read */
    bool charted;       /* one of them is neither a device's nor a laboratory's */
};

/* Where a judge reports. */
struct judgement {
    enum feed_span span;
    int64_t now;
    struct arena *arena;
    struct feed_problems problems;
};

/* senders.c: wrong clocks, and vital signs under codes that nothing maps. */

enum { MOST_WATCHED_SENDERS = 200 };

struct sender_watch {
    uint64_t messages;
    uint64_t punctual;                     /* the last sender whose message came on time */
    int64_t punctual_at;                   /* and when, or 0 */
    uint64_t hashes[MOST_WATCHED_SENDERS]; /* of each item, close together for the search */
    struct watched_sender *items;
    size_t count, capacity;
};

void sender_watch_see(struct sender_watch *watch, const struct sighting *sighting);
void sender_watch_judge(const struct sender_watch *watch, struct judgement *judgement);
void sender_watch_clear(struct sender_watch *watch);

/* scores.c: scores that are mostly incomplete. */

struct score_watch {
    struct watched_score **items;
    size_t count, capacity;
};

void score_watch_see(struct score_watch *watch, const struct sighting *sighting);
void score_watch_judge(const struct score_watch *watch, struct judgement *judgement);
void score_watch_clear(struct score_watch *watch);

/* doubts.c: evidence that conflicts with what was known of a patient. */

enum { MOST_PATIENTS_IN_DOUBT = 100 };

struct doubt_watch {
    struct doubt_record {
        uint64_t messages;
        struct patient_in_doubt {
            int64_t key, last_seen;
        } patients[MOST_PATIENTS_IN_DOUBT]; /* the longest unseen first */
        size_t patient_count;
    } kinds[DOUBT_COUNT];
};

void doubt_watch_see(struct doubt_watch *watch, const struct sighting *sighting);
void doubt_watch_judge(const struct doubt_watch *watch, struct judgement *judgement);
