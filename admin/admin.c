#include "admin/admin.h"

#include "admin/requests.h"
#include "base/memory.h"

#include <stdlib.h>
#include <time.h>

const struct admin_request *const admin_requests[] = {
    &import_request, &erase_request,   &wipe_request,
    &resend_request, &discard_request, &rescore_request,
    &jobs_request,   &audit_request,   NULL,
};

struct admin_client {
    struct control_client *daemon;

    /* Only with no daemon. */
    struct admin admin;
    struct scoring_config scoring;
};

bool admin_serve(const struct admin *admin, const struct admin_request *request, struct text body,
                 struct buffer *reply, struct error *err)
{
    if (!store_check(admin->store, err))
        return false;

    bool served = request->serve(admin, body, reply, err);

    return store_sync(admin->store, err) && served;
}

struct admin_client *admin_connect(const struct store_config *config,
                                   const struct scoring_config *scoring, uint64_t config_digest,
                                   bool create, struct error *err)
{
    bool stopped = false;
    struct control_client *daemon = control_connect(config->state_dir, &stopped, err);
    struct store *store = NULL;

    if (stopped && !create && !store_exists(config->state_dir))
        error_set(err, "there is no store in %s", config->state_dir);
    else if (stopped)
        store = store_open(config, err);
    if (!daemon && !store)
        return NULL;

    struct admin_client *client = xmalloc(sizeof *client);

    *client = (struct admin_client){daemon, {store, NULL, config_digest}, *scoring};
    if (!store)
        return client;
    if (scoring->history_since == NO_TIME)
        client->scoring.history_since = store_first_live_day(store, time(NULL));
    client->admin.engine = engine_new(&client->scoring, store_records(store));
    return client;
}

void admin_disconnect(struct admin_client *client)
{
    if (!client)
        return;
    control_disconnect(client->daemon);
    engine_free(client->admin.engine);
    store_close(client->admin.store);
    free(client);
}

bool admin_ask(struct admin_client *client, const struct admin_request *request, struct text body,
               struct buffer *reply, struct error *err)
{
    if (client->daemon)
        return control_ask(client->daemon, request->name, body, 0, reply, err);
    reply->length = 0;
    /* With no ticks, this is what keeps the log short. */
    return admin_serve(&client->admin, request, body, reply, err) &&
           store_poll(client->admin.store, err);
}

bool admin_finish_jobs(struct admin_client *client, struct error *err)
{
    const struct admin *admin = &client->admin;
    struct job_status jobs = {0};

    while (!client->daemon) {
        struct arrival arrival = {.received = time(NULL), .config_digest = admin->config_digest};

        if (!engine_jobs(admin->engine, &jobs, err))
            return false;
        if (!jobs.waiting)
            break;

        const struct engine_output *output = engine_work(admin->engine, arrival.received);

        if (output->verdict == VERDICT_FAILED) {
            *err = output->error;
            return false;
        }
        store_add(admin->store, &arrival, output);
        if (!store_sync(admin->store, err) || !store_poll(admin->store, err))
            return false;
    }
    return true;
}
