/* pager_queue.h - a pager's waiting alerts, the sickest patient's first. It is only an index over
 * the store's queue, read as it grows, so nothing is lost with it. */
#pragma once

#include "store/store.h"

/* A zeroed one is ready for use. */
struct pager_queue {
    struct {
        struct ranked_alert *items; /* a binary heap */
        size_t count, capacity;
    } heap;
    int64_t read_to; /* the last position that has been put in it */
};

/* As store_queue_head(). */
bool pager_queue_head(struct pager_queue *queue, struct store *store, uint32_t route_key,
                      struct queued *head);
void pager_queue_free(struct pager_queue *queue);
