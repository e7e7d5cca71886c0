/* config.h - the store's settings. settings/ fills them in. */
#pragma once

#include "base/hash.h"

#include <stdbool.h>
#include <stdint.h>

struct scoring_config;

/* The key of the destination that first had this name. It is stored, so it can never change. */
static inline uint32_t route_key_of(const char *name)
{
    uint32_t key = (uint32_t)hash_text(text_of(name), 0);

    return key ? key : 1;
}

struct retention_config {
    /* Days since receipt. 0 keeps everything. */
    int64_t messages_days, results_days;
};

/* For a store of an older format. */
struct upgrade_config {
    const struct scoring_config *scoring; /* by which its messages are read again */
    /* Called about once a second, unless it is NULL. False gives the upgrade up. */
    bool (*progress)(int percent);
};

struct store_config {
    const char *state_dir;
    const char *postgresql; /* a libpq string, or NULL for SQLite in state_dir */
    /* The most records kept in memory, beside those that wait to be written. 0 is the default,
     * which is bounded by size instead. No value changes a result. */
    int64_t cache_records;
    struct retention_config retention;
    struct upgrade_config upgrade;

    /* These two are for whoever opens it. */
    bool must_exist;
    bool stands_by; /* in PostgreSQL, store_open() leaves connecting to store_recover() */
};
