/* deliveries.h - what had become of each queued result of format 1. */
#pragma once

#include "store/format1/old_store.h"

enum old_state { OLD_WAITING, OLD_DELIVERED, OLD_PARKED, OLD_DROPPED };

/* Its texts last until the next call. */
struct old_delivery {
    enum old_state state;
    int64_t position; /* its last: one that was parked and queued again has had several */
    int64_t since;    /* when it was queued or parked, or NO_TIME once it is neither */
    int64_t parkings;
    struct text reason; /* why it was parked, unless it has been queued again */
    struct text oru;    /* while it is waiting or parked */
};

/* Ask once for each place of each result. `id` is the result's. */
struct old_delivery old_delivery_find(struct old_store *store, struct old_place place,
                                      const char *id);

/* Afterwards: the store is damaged unless all that its routes count have been found. */
void old_deliveries_verify(struct old_store *store);
