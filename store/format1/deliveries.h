/* deliveries.h - what had become of each queued result of format 1. */
#pragma once

#include "store/format1/old_store.h"

enum old_state { OLD_WAITING, OLD_DELIVERED, OLD_PARKED, OLD_DROPPED };

/* Its texts last until the next call. */
struct old_delivery {
    enum old_state state;
    struct old_place place; /* its last: one that was parked and sent again has had several */
    struct text bytes;      /* the ORU, if it is waiting or parked */
    int64_t since;          /* when that was queued, or else NO_TIME */
    int64_t parked_at;      /* NO_TIME unless it is parked or dropped */
    struct text reason;
    bool replaced; /* it is parked, and its replacement may since have been deleted */
};

/* Ask once for each place of each result. `id` is the result's. False if the store is damaged. */
bool old_delivery_find(struct old_store *store, struct old_place place, const char *id,
                       struct old_delivery *delivery);

/* Afterwards: the store is damaged unless all that its routes count have been found. */
void old_deliveries_verify(struct old_store *store);
