/* replay.h - plays HL7 files through an engine, for the commands that work on a feed. */
#pragma once

#include "base/options.h"
#include "parsers/hl7_file.h"
#include "scoring/engine.h"

/* Called for each message. Returns false to stop. */
typedef bool (*message_visitor)(void *context, const char *path,
                                const struct hl7_file_message *message);

/* Reports on standard error whatever cannot be read, and reads on. Returns whether all could be. */
MUST_CHECK bool files_each_message(struct operands files, size_t largest_message,
                                   message_visitor visitor, void *context);

/* An engine whose patients are in memory. */
struct replay {
    struct engine *engine;
    struct record_source records;
    /* Optional. Sees every message, whatever its verdict. */
    void (*observe)(void *context, const struct engine_output *output);
    void *context;
    bool refused_any;
};

struct replay replay_begin(const struct scoring_config *config);

/* Also reports each message that is refused or not applied. Returns whether all were read. */
MUST_CHECK bool replay_files(struct replay *replay, struct operands files, size_t largest_message);

void replay_end(struct replay *replay);
