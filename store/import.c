/* import.c - both ends of the request that loads past messages. */
#include "base/memory.h"
#include "store/control_wire.h"
#include "store/internal.h"
#include "store/requests.h"

#include <stdlib.h>
#include <time.h>

struct import_reply {
    struct chore chore;
    struct call *call;
    struct buffer outcomes;
};

static void outcome_pack(struct buffer *out, const struct engine_output *output)
{
    bool refused = verdict_is_refusal(output->verdict);
    bool about_visit = output->facts.event >= EVENT_ADMIT && output->facts.event < EVENT_PERSON;
    bool conflict = false;
    size_t deliveries = 0;

    for (size_t i = 0; i < output->mentions.count; i++)
        conflict |= output->mentions.items[i].birth_date_conflict;
    for (size_t i = 0; i < output->results.count; i++)
        deliveries += output->results.items[i]->delivery_count;
    pack_unsigned(out, output->verdict);
    pack_text(out, refused ? text_of(output->error.text) : NO_TEXT);
    pack_unsigned(out, conflict);
    pack_signed(out, about_visit && !refused ? output->facts.occurred : NO_TIME);
    pack_unsigned(out, deliveries);
}

static void outcome_unpack(struct unpacker *in, struct import_outcome *outcome)
{
    outcome->verdict = unpack_below(in, VERDICT_COUNT);
    outcome->refusal = unpack_text(in);
    outcome->birth_date_conflict = unpack_unsigned(in);
    outcome->adt_time = unpack_signed(in);
    outcome->deliveries = unpack_unsigned(in);
}

static bool import_all(struct call *call, struct text body, struct buffer *outcomes,
                       struct error *err)
{
    struct unpacker in = {body};
    struct arrival arrival = {
        .received = time(NULL), .config_digest = call_config_digest(call), .imported = true};

    while (in.rest.length) {
        arrival.bytes = unpack_text(&in);

        const struct engine_output *output =
            engine_process(call_engine(call), arrival.bytes, ENGINE_IMPORT, NO_TIME);

        if (output->verdict == VERDICT_FAILED) {
            *err = output->error;
            return false;
        }
        store_add(call_store(call), &arrival, output);
        outcome_pack(outcomes, output);
    }
    return store_sync(call_store(call), err);
}

static bool take_turn(UNUSED struct chore *chore, UNUSED struct database *main)
{
    return false;
}

static void send_reply(struct chore *chore, const struct error *failure)
{
    struct import_reply *reply = (struct import_reply *)chore;

    call_answer(reply->call, failure, buffer_text(&reply->outcomes));
    buffer_free(&reply->outcomes);
    free(reply);
}

/* If the writer is behind, the reply waits its turn there. So it is the import that slows down,
 * before the journals are so full that live commits have to. */
void serve_import(struct call *call, struct text body)
{
    struct import_reply *reply = xmalloc(sizeof *reply);
    struct store *store = call_store(call);
    struct error err;

    *reply = (struct import_reply){{take_turn, send_reply}, call};
    if (!import_all(call, body, &reply->outcomes, &err))
        send_reply(&reply->chore, &err);
    else if (store->progress.behind)
        pipeline_add_chore(store->pipeline, &reply->chore);
    else
        send_reply(&reply->chore, NULL);
}

bool request_import(struct control_client *client, const struct text *messages, size_t count,
                    struct import_outcome *outcomes, struct buffer *reply, struct error *err)
{
    struct buffer body = {0};

    for (size_t i = 0; i < count; i++)
        pack_text(&body, messages[i]);

    bool answered = control_ask(client, "import", buffer_text(&body), 0, reply, err);
    struct unpacker in = {buffer_text(reply)};

    buffer_free(&body);
    for (size_t i = 0; i < count; i++)
        outcome_unpack(&in, &outcomes[i]);
    return answered && (!in.damaged || FAIL(err, OTHER_VERSION));
}
