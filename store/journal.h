/* journal.h - a small database that takes each commit as one row, until it is settled.
 * A running store has two: while one takes commits, the other is settled and emptied. */
#pragma once

#include "store/database.h"
#include "store/folder.h"

enum { JOURNAL_COUNT = 2 };

struct commit {
    uint64_t ticket;
    uint64_t follows; /* the ticket of the commit before it, so that a gap shows */
    struct text items;
};

struct path journal_path(const char *folder, size_t index);

/* Replaces any journal at the path with an empty one, with `room` for commits set aside on disk. */
struct database *journal_create(const char *path, int64_t id, size_t room, struct error *err);
int64_t journal_id(struct database *journal);

/* The commit is flushed when this returns, unless the connection has failed. */
void journal_append(struct database *journal, const struct commit *commit);
/* The tickets of the oldest and newest commits, or 0 if it is empty. */
uint64_t journal_oldest(struct database *journal);
uint64_t journal_newest(struct database *journal);

typedef void (*commit_visitor)(void *context, const struct commit *commit);

void journal_each(struct database *journal, commit_visitor visitor, void *context);
void journal_empty(struct database *journal);
/* Removes every trace of an emptied journal's commits. False if a reader is in the way. */
bool journal_wipe(struct database *journal, size_t room);
