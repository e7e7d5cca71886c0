/* config.h - the store's settings. settings/ fills them in. */
#pragma once

#include <stdint.h>

struct retention_config {
    /* Days since receipt. 0 keeps everything. */
    int64_t messages_days, results_days;
};

struct store_config {
    const char *state_dir;
    /* The most records kept in memory, beside those that wait to be written. 0 is the default,
     * which is bounded by size instead. No value changes a result. */
    int64_t cache_records;
    struct retention_config retention;
};
