#include "daemon/delivery/pager_queue.h"

#include "base/memory.h"

#include <stdlib.h>

/* At one go, which is more than a hospital has patients. */
enum { MOST_RANKED = 10000 };

struct ranked_alert {
    int urgency;
    int64_t position;
};

static bool goes_before(struct ranked_alert a, struct ranked_alert b)
{
    return a.urgency != b.urgency ? a.urgency > b.urgency : a.position < b.position;
}

static void push(struct pager_queue *queue, struct ranked_alert alert)
{
    LIST_APPEND(&queue->heap, alert);

    struct ranked_alert *items = queue->heap.items;
    size_t at = queue->heap.count - 1;

    for (; at > 0 && goes_before(alert, items[(at - 1) / 2]); at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = alert;
}

static void pop(struct pager_queue *queue)
{
    struct ranked_alert *items = queue->heap.items;
    size_t count = --queue->heap.count, at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && goes_before(items[child + 1], items[child]);
        if (!goes_before(items[child], items[count]))
            break;
        items[at] = items[child];
    }
    items[at] = items[count];
}

static void read_on(struct pager_queue *queue, struct store *store, uint32_t route_key)
{
    struct queued next;

    for (int count = 0;
         count < MOST_RANKED && store_queue_after(store, route_key, queue->read_to, &next);
         count++) {
        struct queued_alert alert;
        bool is_alert = store_alert_read(store, next.number, &alert);

        push(queue, (struct ranked_alert){is_alert ? alert.urgency : 0, next.position});
        queue->read_to = next.position;
    }
}

bool pager_queue_head(struct pager_queue *queue, struct store *store, uint32_t route_key,
                      struct queued *head)
{
    if (!store_queue_head(store, route_key, head)) {
        queue->heap.count = 0;
        queue->read_to = 0;
        return false;
    }
    for (read_on(queue, store, route_key); queue->heap.count; pop(queue)) {
        int64_t position = queue->heap.items[0].position;

        if (store_queue_after(store, route_key, position - 1, head) && head->position == position)
            return true;
    }
    /* Some are back after a failure of the store. */
    queue->read_to = 0;
    return store_queue_head(store, route_key, head);
}

void pager_queue_free(struct pager_queue *queue)
{
    free(queue->heap.items);
}
