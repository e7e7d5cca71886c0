/* audit.h - the trail of who ran which command, on whom and when.
 *
 * A line names a patient only by key. So it holds no patient data, and an erasure leaves it with
 * nobody to point to. Only the holder of the lock writes to the store, so a command that reads
 * leaves its line in the spool (audit_spool.h), from which the holder takes it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

struct store;
struct store_reader;

/* The spool stores this as it is. */
struct audit_line {
    int64_t number;      /* nanoseconds since 1970, by which a line that comes twice is known */
    int64_t patient_key; /* 0 if the command was not about one patient */
    char login[64];      /* "" for what the daemon did unasked */
    char command[168];
};

_Static_assert(sizeof(struct audit_line) == 248, "this layout is stored");

/* Timed now. Texts that are too long are cut. */
struct audit_line audit_line_new(struct text login, struct text command, int64_t patient_key);
int64_t audit_line_time(const struct audit_line *line);

/* It is saved by the next commit. Adding a line again changes nothing. */
void store_add_audit(struct store *store, const struct audit_line *line);

/* Return false to end the walk early. */
typedef bool (*audit_visitor)(void *context, const struct audit_line *line);

/* Gives every line in order of time, spooled ones too, and then checks the reader. */
MUST_CHECK bool store_reader_each_audit(struct store_reader *reader, audit_visitor visitor,
                                        void *context, struct error *err);
