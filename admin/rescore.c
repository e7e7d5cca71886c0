/* rescore.c - both ends of the requests that rebuild patients. */
#include "admin/lookup.h"
#include "admin/requests.h"

#include <time.h>

static bool serve_rescore(const struct admin *admin, struct text body, UNUSED struct buffer *reply,
                          struct error *err)
{
    struct unpacker in = {body};
    struct patient_number id = {unpack_text(&in)};
    const struct patient_match *match = NULL;

    id.authority = unpack_text(&in);
    if (id.number.length && !lookup_patient(admin->engine, id, &match, err))
        return false;
    if (id.number.length && !match)
        return FAIL(err, "no patient has that number");

    const struct engine_output *output =
        engine_queue_rebuild(admin->engine, match ? match->keys[0] : 0);
    if (output->verdict == VERDICT_FAILED) {
        *err = output->error;
        return false;
    }
    store_add(admin->store,
              &(struct arrival){.received = time(NULL), .config_digest = admin->config_digest},
              output);
    return true;
}

static bool serve_jobs(const struct admin *admin, UNUSED struct text body, struct buffer *reply,
                       struct error *err)
{
    struct job_status jobs;

    if (!engine_jobs(admin->engine, &jobs, err))
        return false;
    pack_signed(reply, jobs.waiting);
    pack_signed(reply, jobs.abandoned);
    return true;
}

const struct admin_request rescore_request = {"rescore", serve_rescore};
const struct admin_request jobs_request = {"count-jobs", serve_jobs};

bool request_rescore(struct admin_client *client, struct patient_number id, struct error *err)
{
    struct buffer body = {0};
    struct buffer reply = {0};

    pack_text(&body, id.number);
    pack_text(&body, id.authority);

    bool answered = admin_ask(client, &rescore_request, buffer_text(&body), &reply, err);
    buffer_free(&body);
    buffer_free(&reply);
    return answered;
}

bool request_jobs(struct admin_client *client, struct job_status *jobs, struct error *err)
{
    struct buffer reply = {0};
    bool answered = admin_ask(client, &jobs_request, NO_TEXT, &reply, err);
    struct unpacker in = {buffer_text(&reply)};

    jobs->waiting = unpack_signed(&in);
    jobs->abandoned = unpack_signed(&in);
    buffer_free(&reply);
    return answered && (!in.damaged || FAIL(err, OTHER_VERSION));
}
