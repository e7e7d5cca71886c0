/* audit.c - both ends of the request that adds a line to the audit trail. */
#include "admin/lookup.h"
#include "admin/requests.h"

static bool serve_audit(const struct admin *admin, struct text body, UNUSED struct buffer *reply,
                        struct error *err)
{
    struct unpacker in = {body};
    struct text bytes = unpack_bytes(&in, sizeof(struct audit_line));
    struct patient_number id = {unpack_text(&in)};
    const struct patient_match *match = NULL;
    struct audit_line line;
    struct error ignored;

    id.authority = unpack_text(&in);
    if (in.damaged)
        return FAIL(err, OTHER_VERSION);
    memcpy(&line, bytes.at, sizeof line);
    line.login[sizeof line.login - 1] = line.command[sizeof line.command - 1] = '\0';
    /* The command itself says what is wrong with a number. */
    if (id.number.length && lookup_patient(admin->engine, id, &match, &ignored) && match)
        line.patient_key = match->keys[0];
    store_add_audit(admin->store, &line);
    return true;
}

const struct admin_request audit_request = {"audit", serve_audit};

bool request_audit(struct admin_client *client, const struct audit_line *line,
                   struct patient_number id, struct error *err)
{
    struct buffer body = {0};
    struct buffer reply = {0};

    buffer_add(&body, (struct text){(const char *)line, sizeof *line});
    pack_text(&body, id.number);
    pack_text(&body, id.authority);

    bool answered = admin_ask(client, &audit_request, buffer_text(&body), &reply, err);
    buffer_free(&body);
    buffer_free(&reply);
    return answered;
}
