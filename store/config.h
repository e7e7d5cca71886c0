/* config.h - the store's settings. settings/ fills them in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct scoring_config;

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
    /* The most records kept in memory, beside those that wait to be written. 0 is the default,
     * which is bounded by size instead. No value changes a result. */
    int64_t cache_records;
    struct retention_config retention;
    struct upgrade_config upgrade;
};
