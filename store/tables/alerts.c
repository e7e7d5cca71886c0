/* alerts.c - what the engine and a pager's sender ask of stored alerts. */
#include "scoring/alerts/rules.h"
#include "store/tables/entries.h"
#include "store/tables/outbox.h"

static int64_t alert_number(struct store *store, const struct alert_ticket *ticket)
{
    return db_number(
        store->db,
        "SELECT r.number FROM messages m JOIN stored_results r"
        "  ON r.number >= m.first_result AND r.number < m.first_result + m.result_count"
        " WHERE m.number = ?1 AND r.id = ?2",
        VALUES(NUMBER(ticket->message), WORDS(text_of(ticket->id))));
}

/* A delivery that is over stays so, and so that much can be known without waiting for a commit.
 * But of an alert that is not yet durable, a query that lags may see the row without its delivery.
 */
static bool is_long_over(struct store *store, const struct alert_ticket *ticket)
{
    if (ticket->message > store->witnessed.last_message)
        return false;
    store_allow_lag(store, 0);

    int64_t number = alert_number(store, ticket);
    bool is_over = number && deliveries_are_over(store, number);

    store_forbid_lag(store);
    return is_over;
}

bool store_alert_is_waiting(struct store *store, const struct alert_ticket *ticket)
{
    const struct queue *queue = queue_find(store, ticket->route_key);

    if (store->failed || !queue || (!queue->waiting && !queue->parked) ||
        is_long_over(store, ticket))
        return false;

    int64_t number = alert_number(store, ticket);
    return number && !deliveries_are_over(store, number);
}

void alert_recall(struct store *store, const struct alert_ticket *ticket, int64_t now)
{
    int64_t number = alert_number(store, ticket);

    if (number)
        deliveries_drop(store, number, now);
}

bool store_alert_read(struct store *store, int64_t number, struct queued_alert *alert)
{
    struct stored_result stored;
    struct result result;
    struct buffer plain = {0};

    /* A queue gives only what is durable. */
    store_allow_lag(store, 0);

    bool is_alert =
        !store->failed && result_read(store, number, &stored, &result, &plain) && result.alert.kind;

    store_forbid_lag(store);
    if (is_alert)
        *alert =
            (struct queued_alert){stored.patient_key, result.alert.made, alert_urgency(&result)};
    buffer_free(&plain);
    return is_alert;
}
