/* read_ahead.h - reads and maps the messages of files on a second thread. That needs no patient
 * state, so it can run ahead of the engine. */
#pragma once

#include "cli/replay/message_files.h"
#include "scoring/memory/memory_messages.h"

struct message_ahead {
    const char *path;
    size_t number, line;
    struct mapped_message mapped;
};

/* Calls `take` on this thread for each message in order. Otherwise as files_each_message(). */
MUST_CHECK bool read_ahead(struct operands files, size_t largest_message,
                           const struct mapping *mapping, struct memory_messages *kept,
                           void (*take)(void *context, const struct message_ahead *message),
                           void *context);
