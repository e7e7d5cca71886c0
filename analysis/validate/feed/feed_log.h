/* feed_log.h - what the engine forgets as a feed plays: each version of each result, each move
 * between wards, and which message first told of each outcome.
 *
 * An arrival is a message's place in the feed, from 1. A zeroed log is ready for use. */
#pragma once

#include "analysis/feed_span.h"
#include "analysis/lookup.h"
#include "scoring/engine.h"

#define NEVER_KNOWN UINT32_MAX

struct result_version {
    int64_t time;
    int64_t issued;       /* by the clock of the message that caused it */
    int64_t latest_input; /* or NO_TIME */
    double probability;   /* NAN if it has none */
    uint64_t flags;
    uint32_t arrival;
    int32_t charted_after; /* its latest charted input's time, less its own; or NONE_CHARTED */
    int16_t points;
    uint8_t score; /* its place in the configuration */
    uint8_t status, reason, rank;
    bool repeats : 1, has_uncharted : 1;
    bool band_escalates : 1, escalates : 1; /* by its band, and by that or a flag */
};

#define NONE_CHARTED INT32_MIN

/* Sets as much of the finding as a pager's rules read. */
void version_restore(const struct result_version *version, struct finding *finding);

struct ward_move {
    int64_t time; /* NO_TIME for the ward in which the visit began */
    uint32_t arrival;
    uint32_t unit; /* in the log's `units` */
    bool intensive;
};

struct visit_log {
    struct {
        struct result_version *items;
        size_t count, capacity;
    } versions;
    struct {
        struct ward_move *items; /* in order of arrival */
        size_t count, capacity;
    } moves;
    /* The arrival since which each has been so without a break, or NEVER_KNOWN. */
    uint32_t admitted, ended, died;
    int64_t death_told; /* when that message's event occurred */
};

struct patient_log {
    uint32_t died;
    int64_t death_told;
};

struct feed_log {
    const struct scoring_config *config;
    uint32_t messages;
    struct feed_span span;
    bool saw_intensive_care;
    uint64_t scores_seen; /* a bit for each place in the configuration */
    bool is_sorted;       /* each visit's versions are, by score, time and arrival */

    struct text_lookup units; /* "ward (facility)" */
    struct text_lookup facilities;
    struct id_lookup visit_keys, patient_keys;
    struct {
        struct visit_log *items;
        size_t count, capacity;
    } visits;
    struct {
        struct patient_log *items;
        size_t count, capacity;
    } patients;
    struct buffer scratch;
};

void feed_log_add(struct feed_log *log, const struct engine_output *output);
void feed_log_free(struct feed_log *log);

/* Both make an empty log if there is none. The pointer lasts until the next such call. */
struct visit_log *feed_log_visit(struct feed_log *log, int64_t key);
struct patient_log *feed_log_patient(struct feed_log *log, int64_t key);
