/* resend.c - both ends of the requests about parked and waiting results. */
#include "admin/requests.h"

#include <time.h>

enum { RESULTS_A_REQUEST = 200 };

static void report_pack(struct buffer *out, struct resend_report report)
{
    pack_signed(out, report.queued);
    pack_signed(out, report.replaced);
    pack_signed(out, report.discarded);
}

/* Adds the reply's counts to the report, and frees the body. */
static bool ask(struct admin_client *client, const struct admin_request *request,
                struct buffer *body, struct resend_report *report, struct error *err)
{
    struct buffer reply = {0};
    bool answered = admin_ask(client, request, buffer_text(body), &reply, err);
    struct unpacker in = {buffer_text(&reply)};

    report->queued += unpack_signed(&in);
    report->replaced += unpack_signed(&in);
    report->discarded += unpack_signed(&in);
    buffer_free(&reply);
    buffer_free(body);
    return answered && (!in.damaged || FAIL(err, OTHER_VERSION));
}

/* The daemon may have dealt with one since it was listed, and then it is passed over. */
static bool serve_resend(const struct admin *admin, struct text body, struct buffer *reply,
                         UNUSED struct error *err)
{
    struct unpacker in = {body};
    struct resend_report report = {0};
    bool discard = unpack_unsigned(&in);

    while (in.rest.length) {
        uint32_t route_key = unpack_hash(&in);
        int64_t number = unpack_signed(&in);
        struct parked parked;

        if (!store_parked_next(admin->store, route_key, number - 1, &parked) ||
            parked.number != number)
            continue;
        if (discard) {
            store_parked_discard(admin->store, route_key, number, time(NULL));
            report.discarded++;
        } else if (store_parked_retry(admin->store, route_key, number, time(NULL))) {
            report.queued++;
        } else {
            report.replaced++;
        }
    }
    report_pack(reply, report);
    return true;
}

static bool serve_discard(const struct admin *admin, struct text body, struct buffer *reply,
                          UNUSED struct error *err)
{
    struct unpacker in = {body};
    struct resend_report report = {0};
    uint32_t route_key = unpack_hash(&in);
    int64_t most = unpack_signed(&in);

    while (report.discarded < most && store_queue_discard(admin->store, route_key, time(NULL)))
        report.discarded++;
    report_pack(reply, report);
    return true;
}

const struct admin_request resend_request = {"resend-parked", serve_resend};
const struct admin_request discard_request = {"discard-waiting", serve_discard};

bool request_resend(struct admin_client *client, const struct parked_choice *chosen, size_t count,
                    bool discard, struct resend_report *report, struct error *err)
{
    for (size_t first = 0; first < count; first += RESULTS_A_REQUEST) {
        struct buffer body = {0};

        pack_unsigned(&body, discard);
        for (size_t i = first; i < LESSER(count, first + RESULTS_A_REQUEST); i++) {
            pack_hash(&body, chosen[i].route_key);
            pack_signed(&body, chosen[i].number);
        }
        if (!ask(client, &resend_request, &body, report, err))
            return false;
    }
    return true;
}

bool request_discard(struct admin_client *client, uint32_t route_key, int64_t most,
                     struct resend_report *report, struct error *err)
{
    for (; most > 0; most -= RESULTS_A_REQUEST) {
        struct buffer body = {0};

        pack_hash(&body, route_key);
        pack_signed(&body, LESSER(most, RESULTS_A_REQUEST));
        if (!ask(client, &discard_request, &body, report, err))
            return false;
    }
    return true;
}
