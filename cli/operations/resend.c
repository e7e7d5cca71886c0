/* resend.c - acuity resend: lists parked results, and queues them again. */
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/operations/stored.h"

#include <inttypes.h>
#include <stdlib.h>

struct resend {
    struct stored_view view;
    const char *destination;
    struct operands ids;
    bool list, discard, waiting;
    struct {
        struct parked_choice *items;
        size_t count, capacity;
    } chosen;
    struct queue_status named;        /* the destination's, but for its name */
    const struct queue_status *queue; /* the one being listed */
};

static bool is_chosen(const struct resend *resend, const struct parked *parked)
{
    bool named = resend->ids.count == 0;

    for (int i = 0; i < resend->ids.count; i++)
        named |= strcmp(parked->id, resend->ids.items[i]) == 0;
    return named;
}

static void add_reason(void *context, const struct stored_delivery *delivery,
                       UNUSED struct text destination)
{
    struct resend *resend = context;

    if (delivery->route_key == resend->queue->route_key)
        buffer_add_printable(&resend->view.out, delivery->reason);
}

static void list_parked(struct resend *resend, const struct queue_status *queue)
{
    struct stored_view *view = &resend->view;
    struct parked parked = {0};

    resend->queue = queue;
    while (store_reader_parked_next(view->reader, queue->route_key, parked.number, &parked)) {
        if (!is_chosen(resend, &parked))
            continue;
        LIST_APPEND(&resend->chosen, ((struct parked_choice){queue->route_key, parked.number}));
        buffer_printf(&view->out, "%s  for ", parked.id);
        buffer_add_printable(&view->out, text_of(queue->name));
        buffer_add_string(&view->out, ", parked ");
        calendar_add_iso(&view->out, parked.parked);
        buffer_add_string(&view->out, ": ");
        store_reader_each_delivery(view->reader, parked.number, add_reason, resend);
        buffer_add_char(&view->out, '\n');
        view_flush(view);
    }
    resend->queue = NULL;
}

static bool act(struct resend *resend, struct admin_client *client, struct error *err)
{
    struct resend_report report = {0};

    if ((resend->waiting &&
         !request_discard(client, resend->named.route_key, resend->named.waiting, &report, err)) ||
        !request_resend(client, resend->chosen.items, resend->chosen.count, resend->discard,
                        &report, err))
        return false;
    if (resend->discard)
        buffer_printf(&resend->view.out, "%" PRId64 " discarded.\n", report.discarded);
    else
        buffer_printf(&resend->view.out,
                      "%" PRId64 " queued again; %" PRId64 " dropped, as since replaced.\n",
                      report.queued, report.replaced);
    return true;
}

static bool choose(struct resend *resend, struct error *err)
{
    struct queue_status queue;
    const char *name = resend->destination;
    bool found = !name;

    for (size_t i = 0; store_reader_queue_status(resend->view.reader, i, &queue); i++) {
        if (name && strcmp(name, queue.name) != 0)
            continue;
        if (!found)
            resend->named = queue;
        found = true;
        list_parked(resend, &queue);
    }
    return store_reader_check(resend->view.reader, err) &&
           (found || FAIL(err, "the store has no destination named '%s'", name));
}

static bool run(struct resend *resend, struct error *err)
{
    struct stored_view *view = &resend->view;

    if (!choose(resend, err))
        return false;
    store_reader_close(view->reader);
    view->reader = NULL;
    if (resend->chosen.count < (size_t)resend->ids.count)
        return FAIL(err, "not every result named is parked, so nothing was done");
    if (!resend->chosen.count && !resend->waiting)
        buffer_add_string(&view->out, "No results are parked.\n");
    if (resend->list || (!resend->chosen.count && !resend->waiting))
        return true;

    struct admin_client *client = stored_connect(view->settings, false, err);
    bool done = client && act(resend, client, err);

    admin_disconnect(client);
    return done;
}

int command_resend(int argc, char **argv)
{
    struct resend resend = {0};
    const char *config = NULL;
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&config),
        {"destination", 0, "NAME", "only this destination's", .string = &resend.destination},
        {"list", 0, NULL, "list them, and change nothing", .flag = &resend.list},
        {"discard", 0, NULL, "drop them, never to be sent", .flag = &resend.discard},
        {"waiting", 0, NULL, "with --discard and --destination: drop its whole queue too",
         .flag = &resend.waiting},
        {0},
    };
    const struct usage usage = {
        "acuity resend",
        "[ID]...",
        "Lists the results that were parked because a destination did not take them, and\n"
        "queues them now, without waiting for their next retry. One that has since been\n"
        "replaced or withdrawn is dropped instead. With ids, only those results.",
        options,
        0,
        ANY_NUMBER};

    resend.ids = options_read(&usage, argc, argv);
    if (resend.list && resend.discard)
        usage_error(&usage, "--list and --discard cannot be used together");
    if (resend.waiting && (!resend.discard || !resend.destination || resend.ids.count))
        usage_error(&usage, "--waiting needs --discard and --destination, and takes no ids");
    if (resend.destination && !*resend.destination)
        usage_error(&usage, "the destination's name is empty");
    resend.view = view_open(config, NULL, NULL);
    resend.view.failed = resend.view.failed || !run(&resend, &resend.view.error);
    free(resend.chosen.items);
    return view_close(&resend.view);
}
