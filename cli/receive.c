#include "base/log.h"
#include "base/options.h"
#include "cli/commands.h"
#include "net/listener.h"
#include "parsers/hl7/ack.h"
#include "parsers/hl7/hl7_split.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct receiver {
    struct ev_loop *loop;
    struct listener *listener;
    int64_t wanted; /* or 0 for no end */
    bool quiet, refuses;
    const char *port_file;

    int64_t received;
    bool ending;
    struct buffer out;
    struct arena arena;
};

/* A segment to a line and a blank line after, which the other commands can read back. */
static bool print_message(struct receiver *receiver, struct text message)
{
    struct buffer *out = &receiver->out;

    out->length = 0;
    while (message.length) {
        for (struct text line = text_split(&message, '\r'); line.length;) {
            struct text segment = text_split(&line, '\n');

            buffer_add_printable(out, segment);
            if (segment.length)
                buffer_add_char(out, '\n');
        }
    }
    return puts(buffer_string(out)) != EOF && fflush(stdout) == 0;
}

static struct ack_answer answer_to(const struct receiver *receiver, struct mllp_frame frame)
{
    struct hl7_piece piece;

    if (frame.oversized)
        return (struct ack_answer){ACK_APPLICATION_ERROR, "the message is over 16 MiB"};
    if (!hl7_split_next_message(&frame.bytes, &piece))
        return (struct ack_answer){ACK_SEGMENT_ORDER, "not HL7 v2: it has no MSH segment"};
    if (receiver->refuses)
        return (struct ack_answer){ACK_APPLICATION_ERROR, "this receiver refuses every message"};
    return (struct ack_answer){ACK_NO_ERROR};
}

static void end_after_replies(struct receiver *receiver)
{
    receiver->ending = true;
    listener_finish_connections(receiver->listener);
}

static void on_frame(void *context, struct connection *connection, struct mllp_frame frame)
{
    struct receiver *receiver = context;
    struct ack_answer answer = answer_to(receiver, frame);

    /* What could not be printed is not acknowledged, so its sender keeps it. */
    if (!receiver->quiet && !frame.oversized && !print_message(receiver, frame.bytes)) {
        end_after_replies(receiver);
        return;
    }
    if (answer.error)
        log_warning("%s: refused: %s", connection_peer(connection), answer.cause);
    answer.now = time(NULL);
    answer.serial = (uint64_t)++receiver->received;
    receiver->out.length = 0;
    ack_add_frames(&receiver->out, frame.bytes, &answer, &receiver->arena);
    arena_reset(&receiver->arena);
    connection_write(connection, buffer_text(&receiver->out));
    if (receiver->received == receiver->wanted)
        end_after_replies(receiver);
}

static void on_opened(void *context, struct connection *connection)
{
    const struct receiver *receiver = context;

    if (receiver->ending)
        connection_finish(connection);
}

static void on_closed(void *context, struct connection *connection, const char *cause)
{
    const struct receiver *receiver = context;

    if (cause)
        log_warning("%s: closed: %s", connection_peer(connection), cause);
    if (receiver->ending && !listener_connection_count(receiver->listener))
        ev_break(receiver->loop, EVBREAK_ALL);
}

static void on_signal(struct ev_loop *loop, UNUSED ev_signal *watcher, UNUSED int events)
{
    ev_break(loop, EVBREAK_ALL);
}

static bool announce(const struct receiver *receiver, struct error *err)
{
    const struct address *address = listener_address(receiver->listener);

    if (receiver->port_file) {
        FILE *file = fopen(receiver->port_file, "we");

        if (file)
            fprintf(file, "%u\n", address->port);
        if (!file || fclose(file) != 0)
            return FAIL(err, "cannot write %s: %s", receiver->port_file, strerror(errno));
    }
    log_info("listening on %s", address_format(address).text);
    return true;
}

static bool serve(struct receiver *receiver, const struct listener_config *config,
                  struct tls_context *tls, struct error *err)
{
    static const struct connection_events events = {on_opened, on_frame, on_closed};
    struct ev_loop *loop = receiver->loop = ev_default_loop(EVFLAG_AUTO);
    struct network *network = network_new(loop, DEFAULT_NETWORK_LIMITS);
    ev_signal interrupt, terminate;

    ev_signal_init(&interrupt, on_signal, SIGINT);
    ev_signal_init(&terminate, on_signal, SIGTERM);
    ev_signal_start(loop, &interrupt);
    ev_signal_start(loop, &terminate);
    receiver->listener = listener_open(network, config, tls, &events, receiver, err);

    bool started = receiver->listener && announce(receiver, err);

    if (started) {
        ev_run(loop, 0);
        log_info("%lld received", (long long)receiver->received);
    }
    listener_close(receiver->listener);
    network_free(network);
    ev_loop_destroy(loop);
    buffer_free(&receiver->out);
    arena_free(&receiver->arena);
    return started;
}

int command_receive(int argc, char **argv)
{
    struct receiver receiver = {0};
    const char *name = NULL;
    struct listener_config config = {.limits = DEFAULT_CONNECTION_LIMITS, .tls.names = &name};
    struct tls_config *tls = &config.tls;
    const struct option_row options[] = {
        {"count", 'n', "N", "exit after N messages", .integer = &receiver.wanted},
        {"port-file", 0, "FILE", "once listening, write the port here",
         .string = &receiver.port_file},
        {"quiet", 'q', NULL, "do not print the messages", .flag = &receiver.quiet},
        {"refuse", 0, NULL, "answer AE, to try out a sender", .flag = &receiver.refuses},
        {"cert", 0, "FILE", "use TLS, with this certificate", .string = &tls->cert},
        {"key", 0, "FILE", "the certificate's key", .string = &tls->key},
        {"client-ca", 0, "FILE", "require a client certificate from these CAs", .string = &tls->ca},
        {"client-name", 0, "NAME", "require this name in it", .string = &name},
        {0},
    };
    const struct usage usage = {
        "acuity receive",
        "HOST:PORT",
        "A test destination: takes messages over MLLP, prints each with a segment to a\n"
        "line, and acknowledges it. Control characters are printed as \\xNN. Port 0 is\n"
        "any free port.",
        options,
        1,
        1};
    struct operands operands = options_read(&usage, argc, argv);
    struct tls_context *context;
    struct error err;

    if (!address_parse_local(&config.address, operands.items[0], &err))
        usage_error(&usage, "%s", err.text);
    tls->name_count = name != NULL;
    tls->enabled = tls->cert || tls->key || tls->ca || name;

    bool served = tls_context_load(&context, tls, TLS_SERVER, &err) &&
                  serve(&receiver, &config, context, &err);

    if (!served)
        log_error("%s", err.text);
    tls_context_free(context);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
