/* message_files.h - walks the messages in the files of a command line. */
#pragma once

#include "base/options.h"
#include "parsers/hl7/hl7_file.h"

struct message_visitor {
    /* Returns false to stop. */
    bool (*visit)(void *context, const char *path, const struct hl7_file_message *message);
    void *context;
    /* Optional. Called before anything is written to standard error. */
    void (*before_report)(void *context);
};

/* A command reports at most this many of one file's messages on standard error. */
enum { MOST_REPORTS_PER_FILE = 20 };

/* Ask before each such line. The path is one of the operands. Use it from one thread at a time. */
bool file_may_report(const char *path);
/* For the end of a command: says how many lines were left out for each file. */
void files_report_the_rest(void);

/* Reports on standard error whatever cannot be read, and reads on. Returns whether all could be. */
MUST_CHECK bool files_each_message(struct operands files, size_t largest_message,
                                   struct message_visitor visitor);
