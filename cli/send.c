#include "base/log.h"
#include "base/options.h"
#include "cli/commands.h"
#include "cli/replay/message_files.h"
#include "net/connection.h"
#include "net/network.h"
#include "parsers/hl7/ack.h"

#include <stdio.h>
#include <stdlib.h>

/* Far above a receiver's limit, so that the refusal is the receiver's. */
enum { LARGEST_SENT = 16 * MLLP_DEFAULT_LARGEST };

struct sender {
    struct ev_loop *loop;
    struct network *network;
    struct address address;
    struct tls_context *tls;
    double timeout;
    bool quiet;

    struct connection *connection; /* or NULL */
    ev_timer deadline;
    struct arena arena;

    /* The message in flight. */
    const char *path;
    size_t line;
    struct text control_id;
    enum { WAITING, ANSWERED, CLOSED, TIMED_OUT } state;
    struct error failure;

    size_t accepted, refused, unanswered;
    bool refused_later;
};

static void print_outcome(const struct sender *sender, struct text code, struct text reason)
{
    struct buffer line = {0};

    buffer_printf(&line, "%.*s ", TEXT_ARGS(code));
    buffer_add_printable(&line, sender->control_id.length ? sender->control_id : TEXT("-"));
    buffer_add_char(&line, ' ');
    buffer_add_printable(&line, text_of(sender->path));
    buffer_printf(&line, ":%zu%s", sender->line, reason.length ? ": " : "");
    buffer_add_printable(&line, reason);
    puts(buffer_string(&line));
    buffer_free(&line);
}

static void on_reply(void *context, UNUSED struct connection *connection, struct mllp_frame frame)
{
    struct sender *sender = context;
    struct ack ack;
    struct error err;

    if (!ack_read(&ack, frame.bytes, &sender->arena, &err)) {
        error_set(&sender->failure, "%s", err.text);
    } else if (sender->state == WAITING && ack_answers(&ack, sender->control_id)) {
        bool accepted = ack.verdict == ACK_ACCEPTED;

        sender->state = ANSWERED;
        *(accepted ? &sender->accepted : &sender->refused) += 1;
        if (!accepted || !sender->quiet)
            print_outcome(sender, ack.code, accepted ? NO_TEXT : ack.reason);
    } else if (ack.verdict != ACK_ACCEPTED) {
        /* In enhanced mode a refusal can follow the first reply. */
        if (file_may_report(sender->path))
            log_error("'%.*s' was also answered %.*s: %.*s", TEXT_ARGS(ack.control_id),
                      TEXT_ARGS(ack.code), TEXT_ARGS(ack.reason));
        sender->refused_later = true;
    } else {
        error_set(&sender->failure, "a reply came for '%.*s' instead", TEXT_ARGS(ack.control_id));
    }
}

static void on_closed(void *context, UNUSED struct connection *connection, const char *cause)
{
    struct sender *sender = context;

    sender->connection = NULL;
    if (sender->state != WAITING)
        return;
    sender->state = CLOSED;
    error_set(&sender->failure, "%s", cause ? cause : "the peer closed the connection");
}

static void on_deadline(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct sender *sender = timer->data;

    if (sender->state == WAITING)
        sender->state = TIMED_OUT;
}

static void exchange(struct sender *sender, struct text message)
{
    static const struct connection_events events = {.frame = on_reply, .closed = on_closed};

    if (!sender->connection)
        sender->connection = connection_dial(sender->network, &sender->address, sender->tls,
                                             DEFAULT_CONNECTION_LIMITS, &events, sender);
    sender->state = WAITING;
    error_set(&sender->failure, "no reply in %g seconds", sender->timeout);
    ev_now_update(sender->loop);
    ev_timer_again(sender->loop, &sender->deadline);
    connection_send(sender->connection, message);
    /* A pass that waits would follow any event that is pending already. */
    ev_invoke_pending(sender->loop);
    while (sender->state == WAITING)
        ev_run(sender->loop, EVRUN_ONCE);
}

static bool send_message(void *context, const char *path, const struct hl7_file_message *message)
{
    struct sender *sender = context;
    bool reused = sender->connection != NULL;

    arena_reset(&sender->arena);
    sender->path = path;
    sender->line = message->line;
    sender->control_id = ack_control_id(message->bytes, &sender->arena);
    exchange(sender, message->bytes);
    /* Some receivers take one message to a connection. */
    if (sender->state == CLOSED && reused)
        exchange(sender, message->bytes);
    if (sender->state == ANSWERED)
        return true;
    sender->unanswered++;
    print_outcome(sender, TEXT("--"), text_of(sender->failure.text));
    fflush(stdout);
    log_error("%s: %s; stopping, so that no message overtakes this one",
              address_format(&sender->address).text, sender->failure.text);
    return false;
}

static int send_files(struct sender *sender, struct operands files)
{
    sender->loop = ev_loop_new(EVFLAG_AUTO);
    sender->network = network_new(sender->loop, DEFAULT_NETWORK_LIMITS);
    ev_timer_init(&sender->deadline, on_deadline, 0, sender->timeout);
    sender->deadline.data = sender;

    bool all_read =
        files_each_message(files, LARGEST_SENT, (struct message_visitor){send_message, sender});

    fflush(stdout);
    log_info("%zu accepted, %zu refused, %zu unanswered", sender->accepted, sender->refused,
             sender->unanswered);
    network_free(sender->network);
    ev_loop_destroy(sender->loop);
    tls_context_free(sender->tls);
    arena_free(&sender->arena);

    bool faulty = sender->refused || sender->unanswered || sender->refused_later;

    return all_read && sender->accepted && !faulty ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_send(int argc, char **argv)
{
    struct sender sender = {.timeout = 30};
    const char *name = NULL;
    struct tls_config tls = {.names = &name};
    const struct option_row options[] = {
        {"quiet", 'q', NULL, "list only the messages that are not accepted", .flag = &sender.quiet},
        {"timeout", 0, "SECONDS", "wait this long for each reply (30)", .real = &sender.timeout},
        {"tls", 0, NULL, "use TLS, as do all the options below", .flag = &tls.enabled},
        {"ca", 0, "FILE", "trust these CAs, and not the system's", .string = &tls.ca},
        {"cert", 0, "FILE", "present this client certificate", .string = &tls.cert},
        {"key", 0, "FILE", "the client certificate's key", .string = &tls.key},
        {"server-name", 0, "NAME", "the name in the server's certificate (HOST)", .string = &name},
        {0},
    };
    const struct usage usage = {
        "acuity send",
        "HOST:PORT FILE...",
        "Sends the messages in HL7 files over MLLP, one at a time, and lists each reply:\n"
        "its code, the message's MSH-10, file and line, and the reason for a refusal.\n"
        "Carries on after a refusal, and stops at a message that gets no reply. Exits\n"
        "with 1 unless there were messages, and every one was accepted.",
        options,
        2,
        ANY_NUMBER};
    struct operands operands = options_read(&usage, argc, argv);
    struct error err;

    if (!address_parse(&sender.address, operands.items[0], &err))
        usage_error(&usage, "%s", err.text);
    if (!(sender.timeout > 0))
        usage_error(&usage, "--timeout must be more than 0");
    tls.name_count = name != NULL;
    tls.enabled |= tls.ca || tls.cert || tls.key || name;
    if (!tls_context_load(&sender.tls, &tls, TLS_CLIENT, &err)) {
        log_error("%s", err.text);
        return EXIT_FAILURE;
    }
    return send_files(&sender,
                      (struct operands){.items = operands.items + 1, .count = operands.count - 1});
}
