/* engine_state.h - the inside of an engine, for the files beside this one alone. */
#pragma once

#include "scoring/publish/publisher.h"

/* How many results one message, and one slice of a job, may work out or move. These bound the
 * memory that any message takes, and how long it holds up other senders. */
enum { MESSAGE_ALLOWANCE = 500, SLICE_ALLOWANCE = 100 };

struct engine {
    const struct scoring_config *config;
    struct workspace workspace;
    struct engine_output output;
    int64_t clock;           /* see alerts_set_clock() */
    struct rebuild *rebuild; /* the one under way, which can be begun again at any time; or NULL */
};

/* Starts the work of one call, and ends whatever the last one returned. */
struct changes engine_begin(struct engine *engine);

/* The same, for work that no message brings. */
struct changes engine_begin_job(struct engine *engine);

/* The same, for other records than the engine's own. */
struct changes changes_begin(struct workspace *workspace, const struct scoring_config *config,
                             const struct facts *facts);

struct publisher engine_publisher(struct engine *engine, enum engine_mode mode,
                                  struct job_cause cause);

/* For a job, given the wall clock, which is NO_TIME when a file is being played. */
enum engine_mode job_mode(int64_t now, bool imported);

/* Puts the records that have changed, or else makes the verdict VERDICT_FAILED. */
const struct engine_output *engine_finish(struct engine *engine, const struct changes *changes);

/* Reads the message again, if it turns out to be from the second of a repeated hour. */
void engine_choose_occurrence(struct changes *changes, const struct patient *patient,
                              struct mapped_message *mapped);
