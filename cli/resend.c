/* resend.c - acuity resend: lists parked results, and queues them again. */
#include "cli/commands.h"
#include "cli/stored.h"

#include <inttypes.h>
#include <stdio.h>

struct resend {
    struct stored_view view;
    const char *destination;
    struct operands ids;
    bool list, discard, waiting;
    int64_t listed;
};

static bool is_chosen(const struct resend *resend, const struct parked_result *parked)
{
    bool named = resend->ids.count == 0;

    for (int i = 0; i < resend->ids.count; i++)
        named |= text_is(parked->id, resend->ids.items[i]);
    return named && (!resend->destination || text_is(parked->destination, resend->destination));
}

static void list_parked(void *context, const struct parked_result *parked)
{
    struct resend *resend = context;
    struct buffer *out = &resend->view.out;

    if (!is_chosen(resend, parked))
        return;
    resend->listed++;
    buffer_add_printable(out, parked->id);
    buffer_add_string(out, "  for ");
    buffer_add_printable(out, parked->destination);
    buffer_add_string(out, ", parked ");
    calendar_add_iso(out, parked->parked);
    buffer_add_string(out, ": ");
    buffer_add_printable(out, parked->reason);
    buffer_add_char(out, '\n');
    view_flush(&resend->view);
}

static bool act(struct resend *resend, struct control_client *client, struct error *err)
{
    struct resend_request request = {text_of(resend->destination), NO_TEXT, resend->discard};
    struct resend_report report = {0};

    if (resend->waiting && !request_park(client, request.destination, err))
        return false;
    for (int i = 0; i < GREATER(resend->ids.count, 1); i++) {
        if (resend->ids.count)
            request.id = text_of(resend->ids.items[i]);
        if (!request_resend(client, &request, &report, err))
            return false;
    }
    if (resend->discard)
        buffer_printf(&resend->view.out, "%" PRId64 " discarded.\n", report.discarded);
    else
        buffer_printf(&resend->view.out,
                      "%" PRId64 " queued again; %" PRId64 " dropped, as since replaced.\n",
                      report.queued, report.replaced);
    return true;
}

static bool run(struct resend *resend, struct error *err)
{
    struct stored_view *view = &resend->view;
    struct queue_status queue = {.name = ""};
    const char *name = resend->destination;

    for (size_t i = 0; name && strcmp(name, queue.name) != 0; i++) {
        if (!store_reader_queue_status(view->reader, i, &queue))
            return FAIL(err, "the store has no destination named '%s'", name);
    }
    if (!store_reader_each_parked(view->reader, list_parked, resend, err))
        return false;
    store_reader_close(view->reader);
    view->reader = NULL;
    if (resend->listed < resend->ids.count)
        return FAIL(err, "not every result named is parked, so nothing was done");
    if (!resend->listed && !resend->waiting)
        buffer_add_string(&view->out, "No results are parked.\n");
    if (resend->list || (!resend->listed && !resend->waiting))
        return true;

    struct control_client *client = stored_connect(view->settings, false, err);
    bool done = client && act(resend, client, err);

    control_disconnect(client);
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
        "Lists the results that were parked because a destination refused them, and puts\n"
        "them at the end of their queues. One that has since been replaced or withdrawn is\n"
        "dropped instead. With ids, only those results.",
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
    return view_close(&resend.view);
}
