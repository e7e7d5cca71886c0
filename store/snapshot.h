/* snapshot.h - what the parts of a reader share. Only store/ includes this. */
#pragma once

#include "store/journal.h"
#include "store/reader.h"
#include "store/record_cache.h"
#include "store/schema.h"

/* The main file in a read transaction, and a copy of the commits past its mark: the tail. */
struct store_reader {
    char *folder;
    struct database *db;
    struct arena arena;
    struct {
        struct commit *items;
        size_t count, capacity;
    } tail;

    /* These include the tail. */
    struct store_state state;
    struct {
        struct route_state *items;
        size_t count, capacity;
    } routes;
    struct {
        struct parking *items;
        size_t count, capacity;
    } tail_parkings;
    struct record_cache records;
    bool records_patched;
    struct buffer scratch;
};

/* Start it zeroed. */
struct tail_walk {
    size_t next_commit;
    struct unpacker in;
    struct arena lists;
};

/* Gives the tail's items in order, until it is false. Their text lasts as long as the reader, and
 * their lists until the next call. */
bool tail_next(struct store_reader *reader, struct tail_walk *walk, struct item *item);
/* Only for a walk that is left early. */
void tail_leave(struct tail_walk *walk);
