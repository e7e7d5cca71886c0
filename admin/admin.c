#include "admin/admin.h"

#include "admin/requests.h"
#include "base/memory.h"
#include "database/mailbox.h"

#include <stdlib.h>
#include <time.h>

const struct admin_request *const admin_requests[] = {
    &import_request, &erase_request,   &wipe_request,
    &resend_request, &discard_request, &rescore_request,
    &jobs_request,   &audit_request,   NULL,
};

struct admin_client {
    /* The way to the daemon: its socket, or else the server that it shares. */
    struct control_client *daemon;
    struct database *server;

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

/* False if it cannot be told whether a daemon is running. */
static bool look_for_daemon(struct admin_client *client, const struct store_config *config,
                            struct error *err)
{
    bool stopped = false;

    if (config->postgresql)
        return mailbox_open(config->postgresql, &client->server, err);
    client->daemon = control_connect(config->state_dir, &stopped, err);
    return client->daemon || stopped;
}

struct admin_client *admin_connect(const struct store_config *config,
                                   const struct scoring_config *scoring, uint64_t config_digest,
                                   bool create, struct error *err)
{
    struct admin_client *client = xmalloc(sizeof *client);
    struct store_config own = *config;

    *client = (struct admin_client){.admin.config_digest = config_digest, .scoring = *scoring};
    own.must_exist = !create;

    bool known = look_for_daemon(client, config, err);

    if (client->daemon || client->server)
        return client;

    struct store *store = client->admin.store = known ? store_open(&own, err) : NULL;

    if (!store) {
        free(client);
        return NULL;
    }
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
    mailbox_close(client->server);
    engine_free(client->admin.engine);
    store_close(client->admin.store);
    free(client);
}

bool admin_ask(struct admin_client *client, const struct admin_request *request, struct text body,
               struct buffer *reply, struct error *err)
{
    if (client->daemon)
        return control_ask(client->daemon, request->name, body, 0, reply, err);
    if (client->server)
        return mailbox_ask(client->server, request->name, body, reply, err);
    reply->length = 0;
    /* With no daemon to checkpoint the write-ahead log, store_poll() keeps it short. */
    return admin_serve(&client->admin, request, body, reply, err) &&
           store_poll(client->admin.store, err);
}

bool admin_finish_jobs(struct admin_client *client, struct error *err)
{
    const struct admin *admin = &client->admin;
    struct job_status jobs = {0};

    while (admin->store) {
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
