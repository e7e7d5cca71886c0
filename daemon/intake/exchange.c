#include "daemon/intake/exchange.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/crash_guard.h"
#include "parsers/hl7/hl7_split.h"
#include "scoring/alerts/alerts.h"

#include <inttypes.h>
#include <stdlib.h>

/* With each further crash, less of the program is trusted with the message. */
enum { CRASHES_TO_QUARANTINE = 2, CRASHES_TO_SKIP_ENGINE = 3 };

/* Results and segments. The memory of a larger output is freed before the commit needs more. */
enum { LARGE_OUTPUT = 5000 };

enum { LONGEST_SENDER_NAME = 40 };

static const enum ack_error refusal_codes[VERDICT_COUNT] = {
    [VERDICT_NOT_HL7] = ACK_SEGMENT_ORDER,        [VERDICT_NO_PATIENT] = ACK_FIELD_MISSING,
    [VERDICT_NO_TIME] = ACK_FIELD_MISSING,        [VERDICT_WRONG_PROCESSING_ID] = ACK_PROCESSING_ID,
    [VERDICT_OVER_LIMIT] = ACK_APPLICATION_ERROR,
};

struct exchange *exchange_new(struct connection *connection, struct feed *feed,
                              struct mllp_frame frame)
{
    struct exchange *exchange = xmalloc(sizeof *exchange + frame.bytes.length);

    *exchange = (struct exchange){.connection = connection,
                                  .feed = feed,
                                  .frame = {exchange->bytes, frame.bytes.length},
                                  .oversized = frame.oversized};
    if (frame.bytes.length)
        memcpy(exchange->bytes, frame.bytes.at, frame.bytes.length);
    connection_hold(connection);
    return exchange;
}

void exchange_free(struct exchange *exchange)
{
    connection_release(exchange->connection);
    buffer_free(&exchange->reply);
    free(exchange);
}

void exchange_context_free(struct exchange_context *context)
{
    arena_free(&context->arena);
    buffer_free(&context->tidied);
}

static struct arrival arrival_of(const struct exchange_context *context, struct text bytes)
{
    return (struct arrival){.bytes = bytes,
                            .received = runtime_now(context->runtime),
                            .config_digest = context->runtime->settings->digest};
}

static void note_refusal(struct exchange *exchange, enum ack_error error, const struct error *cause)
{
    if (exchange->refused++)
        return;
    exchange->first_refused = exchange->message;
    exchange->error = error;
    exchange->cause = *cause;
}

/* Only the head is kept, as the record of what was turned away. */
static void refuse_frame(struct exchange_context *context, struct exchange *exchange,
                         const struct error *cause)
{
    struct arrival arrival = arrival_of(context, text_head(exchange->frame, MLLP_KEPT_HEAD));

    arrival.refusal = cause->text;
    exchange->ticket = store_add(storage_store(context->storage), &arrival, NULL);
    exchange->feed->counters.over_limit++;
    note_refusal(exchange, ACK_APPLICATION_ERROR, cause);
}

static void quarantine(struct exchange_context *context, struct exchange *exchange,
                       struct arrival *arrival, unsigned crashes)
{
    const struct engine_output *output =
        crashes < CRASHES_TO_SKIP_ENGINE
            ? engine_quarantine(storage_engine(context->storage), arrival->bytes)
            : NULL;
    bool flagged = output && output->mentions.count;

    arrival->quarantined = true;
    exchange->ticket = store_add(storage_store(context->storage), arrival,
                                 output && output->verdict == VERDICT_FAILED ? NULL : output);
    if (output && output->verdict == VERDICT_RESENT)
        return;
    exchange->feed->counters.quarantined++;
    log_error("connection %" PRIu64 " from %s: quarantined a message that has crashed acuityd %u "
              "times: it is stored but not scored, and %s",
              connection_id(exchange->connection), connection_peer(exchange->connection), crashes,
              flagged ? "its patient's results are flagged" : "no patient could be flagged");
}

static bool apply(struct exchange_context *context, struct exchange *exchange,
                  const struct arrival *arrival, struct error *err)
{
    alerts_set_clock(storage_engine(context->storage), runtime_milliseconds(context->runtime));

    const struct engine_output *output = engine_process(
        storage_engine(context->storage), arrival->bytes, ENGINE_LIVE, arrival->received);

    exchange->feed->counters.messages[output->verdict]++;
    if (output->verdict == VERDICT_ACK) {
        exchange->acks++;
        return true;
    }
    monitor_see(context->monitor, output);
    if (output->verdict == VERDICT_FAILED) {
        *err = output->error;
        return false;
    }
    exchange->ticket = store_add(storage_store(context->storage), arrival, output);
    if (verdict_is_refusal(output->verdict)) {
        struct error cause = output->error;

        if (exchange->message_count > 1)
            error_prefix(&cause, "message %zu", exchange->taken);
        note_refusal(exchange, refusal_codes[output->verdict], &cause);
    }
    if (output->results.count + output->facts.message.segment_count > LARGE_OUTPUT)
        storage_renew_engine(context->storage);
    return true;
}

static bool take(struct exchange_context *context, struct exchange *exchange, struct text message,
                 struct error *err)
{
    struct arrival arrival = arrival_of(context, message);
    unsigned crashes = crash_guard_enter(message, arrival.config_digest);

    exchange->taken++;
    storage_update_history_since(context->storage);
    if (crashes < CRASHES_TO_QUARANTINE)
        return apply(context, exchange, &arrival, err);
    quarantine(context, exchange, &arrival, crashes);
    return true;
}

static size_t count_messages(struct text unread)
{
    struct hl7_piece piece;
    size_t count = 0;

    while (count <= MOST_MESSAGES_IN_FRAME && hl7_split_next_message(&unread, &piece))
        count++;
    return count;
}

/* The same bytes as the commands read from a file. */
static struct text tidy_bytes(const struct hl7_piece *piece, struct exchange_context *context)
{
    if (piece->tidy)
        return (struct text){piece->bytes.at, piece->bytes.length + 1};
    context->tidied.length = 0;
    hl7_add_tidied(&context->tidied, piece->bytes);
    return buffer_text(&context->tidied);
}

/* An empty batch is accepted. Anything else goes to the engine, which says what is wrong. */
static bool take_frame_without_message(struct exchange_context *context, struct exchange *exchange,
                                       struct error *err)
{
    struct text rest = exchange->frame;
    struct hl7_piece stray;

    return !hl7_split_next(&rest, &stray) || take(context, exchange, exchange->frame, err);
}

static bool take_first(struct exchange_context *context, struct exchange *exchange,
                       struct error *err)
{
    struct hl7_piece piece;
    struct error cause;

    exchange->started = true;
    exchange->unread = exchange->frame;

    bool found = hl7_split_next_message(&exchange->unread, &piece);
    size_t count = found + count_messages(exchange->unread);
    exchange->message = exchange->answered = found ? piece.bytes : exchange->frame;
    if (exchange->oversized) {
        error_set(&cause, "the message is larger than the limit of %zu bytes",
                  exchange->feed->largest_message);
    } else if (count > MOST_MESSAGES_IN_FRAME) {
        error_set(&cause, "the frame holds more than the limit of %d messages",
                  MOST_MESSAGES_IN_FRAME);
    } else {
        exchange->message_count = count;
        return found ? take(context, exchange, tidy_bytes(&piece, context), err)
                     : take_frame_without_message(context, exchange, err);
    }
    refuse_frame(context, exchange, &cause);
    return true;
}

static bool take_next(struct exchange_context *context, struct exchange *exchange,
                      struct error *err)
{
    struct hl7_piece piece;

    if (!hl7_split_next_message(&exchange->unread, &piece))
        return true;
    exchange->message = piece.bytes;
    if (exchange->acks == exchange->taken)
        exchange->answered = piece.bytes;
    return take(context, exchange, tidy_bytes(&piece, context), err);
}

static struct text header_name(const struct hl7_message *header, size_t field)
{
    struct text name = hl7_component(header, hl7_field(header->segments, field), 1);

    return text_head(hl7_text(header, name), LONGEST_SENDER_NAME);
}

/* Behind an integration engine all senders have one address, so the header has to name this one. */
static void log_refusal(const struct exchange *exchange, struct text message, struct arena *arena)
{
    struct error sender = {"with no readable header"};
    struct hl7_message header;
    struct error ignored;

    if (hl7_parse(&header, text_head(message, MLLP_KEPT_HEAD), arena, &ignored))
        error_set(&sender, "from sender '%.*s' at '%.*s'", TEXT_ARGS(header_name(&header, 3)),
                  TEXT_ARGS(header_name(&header, 4)));
    log_warning("connection %" PRIu64 " from %s: refused a message %s: %s",
                connection_id(exchange->connection), connection_peer(exchange->connection),
                sender.text, exchange->cause.text);
}

/* It answers the frame's first message that is no ACK, and is an error if any was refused. */
static void write_reply(struct exchange_context *context, struct exchange *exchange)
{
    struct ack_answer answer = {.error = exchange->error,
                                .cause = exchange->cause.text,
                                .strict = exchange->feed->strict_acks,
                                .now = runtime_now(context->runtime),
                                .serial = ++context->replies};
    /* Crashes in reading the header have a count of their own, so that they are not blamed on the
     * last message of a batch. */
    bool readable = crash_guard_enter(exchange->answered, ~context->runtime->settings->digest) <
                    CRASHES_TO_QUARANTINE;

    if (exchange->refused && exchange->message_count > 1)
        error_prefix(&exchange->cause, "%zu of %zu messages refused, and the rest stored",
                     exchange->refused, exchange->message_count);
    if (exchange->refused)
        log_refusal(exchange, readable ? exchange->first_refused : NO_TEXT, &context->arena);
    ack_add_frames(&exchange->reply, readable ? exchange->answered : NO_TEXT, &answer,
                   &context->arena);
    arena_reset(&context->arena);
}

enum exchange_progress exchange_step(struct exchange_context *context, struct exchange *exchange,
                                     struct error *err)
{
    bool taken =
        exchange->started ? take_next(context, exchange, err) : take_first(context, exchange, err);
    bool finished = exchange->taken >= exchange->message_count;
    bool holds_only_acks = exchange->acks && exchange->acks == exchange->taken;

    if (taken && finished && !holds_only_acks)
        write_reply(context, exchange);
    crash_guard_leave();
    if (!taken)
        return EXCHANGE_FAILED;
    return finished ? EXCHANGE_FINISHED : EXCHANGE_UNFINISHED;
}
