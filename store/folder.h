/* folder.h - the private state folder, its lock and the names of its files. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdint.h>

#define MAIN_FILE "store.db"
/* Of a main file that is still being made. One that is left over is removed. */
#define DRAFT_SUFFIX ".new"

struct path {
    char text[PATH_MAX];
};

struct path path_in(const char *folder, const char *name);
struct path path_folder(const char *path);
struct path path_with(const char *path, const char *suffix);
bool path_exists(const char *path);
/* 0 if there is no such file. */
int64_t file_size(const char *path);

/* Waits a moment, as a process that was just killed may not have let go yet. Sets errno. */
MUST_CHECK bool file_lock(int fd);

/* Makes the folder if need be, keeps others out of it and locks it. Returns a descriptor that holds
 * the lock until it is closed, or -1. */
int folder_lock(const char *folder, struct error *err);

/* Makes an empty private file, which must be new. Root gives it to the owner of its folder if
 * `for_service`, so that a command run with sudo leaves nothing that the daemon cannot open. */
MUST_CHECK bool file_create(const char *path, bool for_service, struct error *err);
/* For reading and writing, made if need be. Returns a descriptor, or -1. */
int file_open_for_service(const char *path, struct error *err);
/* The name is free, or is that of an empty file, such as mktemp makes. */
MUST_CHECK bool file_may_be_made(const char *path, struct error *err);
/* Makes the names in the file's folder durable. */
MUST_CHECK bool file_flush_folder(const char *path, struct error *err);
/* Gives a finished file its name, durably, if it may be made. */
MUST_CHECK bool file_publish(const char *from, const char *to, struct error *err);
/* As that, for an open file that has no name, and which this empties. Nothing of it has a name
 * until it is whole, on any file system that allows that. */
MUST_CHECK bool file_publish_nameless(int fd, const char *to, struct error *err);
/* Removes a database with the files that SQLite keeps beside it. */
void file_remove_database(const char *path);

struct folder_usage {
    int64_t used, free, total;
};

struct folder_usage folder_usage(const char *folder);
