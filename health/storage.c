#include "health/storage.h"

#include "health/words.h"

#include <inttypes.h>
#include <stdio.h>

/* conf/alerts.yml has the same thresholds. */
static const int64_t LATE_SECONDS = 5 * MINUTE;
static const double LOW_DISK_SHARE = 0.1, NEAR_LIMIT_SHARE = 0.8;
static const int64_t BLOCKED_SECONDS = 10 * MINUTE;

static const struct health_column queue_columns[] = {
    {"destination", "Destination", CELL_NAME},
    {"waiting", "Waiting", CELL_COUNT, "queue_waiting", "Results not yet delivered."},
    {"oldest_seconds", "Oldest has waited", CELL_SECONDS, "queue_oldest_seconds",
     "The age of the oldest undelivered result, or 0."},
    {"parked", "Parked", CELL_COUNT, "queue_parked", "Results set aside after repeated refusals."},
    {"configured", NULL, CELL_YES_NO, "queue_configured",
     "Whether a configured destination claims the queue."},
    {0},
};

static const struct health_layout queues_layout = {
    "queues", "Results to deliver", queue_columns,
    .if_empty = "No destination is configured, so results are only stored."};

static const struct health_column store_columns[] = {
    {"messages", "Messages", CELL_COUNT, "store_messages_total", "Messages ever stored."},
    {"results", "Results", CELL_COUNT, "store_results_total", "Results ever stored."},
    {"refused", "Refused", CELL_COUNT, "store_refused_total", "Messages ever refused."},
    {"quarantined", "Quarantined", CELL_COUNT, "store_quarantined_total",
     "Messages ever set aside because they crashed the daemon."},
    {"birth_date_conflicts", "Birth-date conflicts", CELL_COUNT, "store_birth_date_conflicts_total",
     "Messages ever left unapplied because the birth date was not the patient's."},
    {"bytes", "Size", CELL_BYTES, "store_bytes", "The size of the store's files."},
    {"disk_free_bytes", "Disk left", CELL_BYTES, "disk_free_bytes",
     "Space left on the store's file system."},
    {"disk_bytes", "Disk size", CELL_BYTES, "disk_bytes", "The size of the store's file system."},
    {"limit_bytes", NULL, CELL_BYTES, "store_limit_bytes",
     "The size beyond which the store cannot grow, whatever room its disk has."},
    {"damaged_rows", NULL, CELL_COUNT, "store_damaged_rows",
     "Rows of the store that have been found damaged, and not mended."},
    {"blocked_seconds", NULL, CELL_SECONDS, "store_blocked_seconds",
     "How long a reader has kept the store's log from being emptied, or 0."},
    {0},
};

static const struct health_layout store_layout = {
    "store", "Store", store_columns,
    "Counted since the store began. 'acuity export problems' lists the refused, the quarantined "
    "and the conflicts."};

void health_add_queues(struct health *health)
{
    health_add_table(health, &queues_layout);
}

static const char *claimant_of(const struct queue_status *queue, const struct settings *settings)
{
    for (size_t i = 0; i < settings->destination_count; i++) {
        if (settings->destinations[i].route.key == queue->route_key)
            return settings->destinations[i].name;
    }
    return NULL;
}

static void report_parked(struct health *health, const struct queue_status *queue)
{
    struct buffer ids = {0};

    for (size_t i = 0; i < PARKED_IDS_SHOWN && *queue->parked_ids[i]; i++)
        buffer_printf(&ids, "%s%s", i ? ", " : "", queue->parked_ids[i]);
    health_add_problem(health, HEALTH_WARNING, "ResultsParked",
                       "Results that %s did not take are parked: %" PRId64 " (%.*s%s).",
                       queue->name, queue->parked, TEXT_ARGS(buffer_text(&ids)),
                       queue->parked > PARKED_IDS_SHOWN ? " and others" : "");
    buffer_free(&ids);
}

void health_add_queue(struct health *health, const struct queue_status *queue,
                      const struct settings *settings)
{
    const char *claimant = claimant_of(queue, settings);
    int64_t age = queue->oldest == NO_TIME ? 0 : GREATER(health->now - queue->oldest, 0);
    char name[256];

    if (!claimant && !queue->waiting && !queue->parked)
        return;
    /* A renamed destination may have taken the name of one that was removed. */
    snprintf(name, sizeof name, claimant ? "%s" : "%s (removed)",
             claimant ? claimant : queue->name);
    HEALTH_ADD_ROW(health, WORDS(name), NUMBER(queue->waiting), NUMBER(age), NUMBER(queue->parked),
                   NUMBER(claimant != NULL));
    if (!claimant && queue->waiting)
        health_add_problem(health, HEALTH_WARNING, "QueueUnclaimed",
                           "Results wait for %s, which is no longer configured: %" PRId64 ".",
                           queue->name, queue->waiting);
    else if (age > LATE_SECONDS)
        health_add_problem(health, HEALTH_WARNING, "DeliveryLate",
                           "The oldest result for %s has waited %s. Results waiting: %" PRId64 ".",
                           name, duration_words(age).text, queue->waiting);
    if (queue->parked)
        report_parked(health, queue);
}

static void add_problems(struct health *health, const struct store_status *store, int64_t blocked)
{
    if (store->damaged_rows)
        health_add_problem(health, HEALTH_WARNING, "StoreDamaged",
                           "Rows of the store are damaged: %" PRId64
                           ". A patient who needs one is not scored.",
                           store->damaged_rows);
    if ((double)store->bytes_free < LOW_DISK_SHARE * (double)store->bytes_total)
        health_add_problem(health, HEALTH_WARNING, "DiskLow", "The store's disk has %s left of %s.",
                           size_words((double)store->bytes_free).text,
                           size_words((double)store->bytes_total).text);
    if (store->bytes_limit &&
        (double)store->bytes_on_disk > NEAR_LIMIT_SHARE * (double)store->bytes_limit)
        health_add_problem(health, HEALTH_WARNING, "StoreNearLimit",
                           "The store takes %s, and cannot grow beyond %s.",
                           size_words((double)store->bytes_on_disk).text,
                           size_words((double)store->bytes_limit).text);
    if (store->lost.messages && health->now - store->lost.when < DAY)
        health_add_problem(health, HEALTH_WARNING, "MessagesLost",
                           "PostgreSQL has lost messages that had been acknowledged: at least "
                           "%" PRId64 ", found %s ago.",
                           store->lost.messages,
                           duration_words(GREATER(health->now - store->lost.when, 0)).text);
    if (blocked > BLOCKED_SECONDS)
        health_add_problem(health, HEALTH_WARNING, "StoreReaderBlocking",
                           "Another program has been reading the store for %s, so its log grows.",
                           duration_words(blocked).text);
}

/* A server's disk and its limits cannot be seen. */
static struct health_cell size_cell(const struct store_status *store, int64_t bytes)
{
    return store->bytes_limit ? NUMBER(bytes) : NO_NUMBER;
}

void health_add_store(struct health *health, const struct store_status *store)
{
    const struct store_totals *totals = &store->totals;
    int64_t blocked =
        store->blocked_since == NO_TIME ? 0 : GREATER(health->now - store->blocked_since, 0);

    health_add_table(health, &store_layout);
    HEALTH_ADD_ROW(health, NUMBER(totals->messages), NUMBER(totals->results),
                   NUMBER(totals->refused), NUMBER(totals->quarantined), NUMBER(totals->conflicts),
                   NUMBER(store->bytes_on_disk), size_cell(store, store->bytes_free),
                   size_cell(store, store->bytes_total), size_cell(store, store->bytes_limit),
                   NUMBER(store->damaged_rows), NUMBER(blocked));
    add_problems(health, store, blocked);
}
