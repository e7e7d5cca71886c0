/* import.c - both ends of the request that loads past messages. */
#include "admin/requests.h"

#include <time.h>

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

static bool serve_import(const struct admin *admin, struct text body, struct buffer *outcomes,
                         struct error *err)
{
    struct unpacker in = {body};
    struct arrival arrival = {
        .received = time(NULL), .config_digest = admin->config_digest, .imported = true};

    while (in.rest.length) {
        arrival.bytes = unpack_text(&in);

        const struct engine_output *output =
            engine_process(admin->engine, arrival.bytes, ENGINE_IMPORT, NO_TIME);

        if (output->verdict == VERDICT_FAILED) {
            *err = output->error;
            return false;
        }
        store_add(admin->store, &arrival, output);
        outcome_pack(outcomes, output);
    }
    return true;
}

const struct admin_request import_request = {"import", serve_import};

bool request_import(struct admin_client *client, const struct text *messages, size_t count,
                    struct import_outcome *outcomes, struct buffer *reply, struct error *err)
{
    struct buffer body = {0};

    for (size_t i = 0; i < count; i++)
        pack_text(&body, messages[i]);

    bool answered = admin_ask(client, &import_request, buffer_text(&body), reply, err);
    struct unpacker in = {buffer_text(reply)};

    buffer_free(&body);
    for (size_t i = 0; i < count; i++)
        outcome_unpack(&in, &outcomes[i]);
    return answered && (!in.damaged || FAIL(err, OTHER_VERSION));
}
