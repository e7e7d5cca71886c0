#include "cli/operations/stored.h"

#include "base/log.h"
#include "cli/operations/audit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *const delivery_state_names[DELIVERY_STATE_COUNT] = {
    [DELIVERY_WAITING] = "waiting",
    [DELIVERY_DELIVERED] = "delivered",
    [DELIVERY_PARKED] = "parked",
    [DELIVERY_DROPPED] = "dropped",
};

int exit_status(bool succeeded, const struct error *err)
{
    if (!succeeded)
        log_error("%s", err->text);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

struct admin_client *stored_connect(const struct settings *settings, bool create, struct error *err)
{
    return admin_connect(&settings->store, &settings->scoring, settings->digest, create, err);
}

struct admin_client *stored_begin_change(const struct settings *settings, bool create,
                                         struct patient_number id, struct error *err)
{
    struct admin_client *client = stored_connect(settings, create, err);
    struct audit_line line = audit_this_command(0);

    if (client && request_audit(client, &line, id, err))
        return client;
    admin_disconnect(client);
    return NULL;
}

static bool choose_patient(struct stored_view *view, struct patient_number id)
{
    view->engine = engine_new(&view->settings->scoring, store_reader_records(view->reader));
    return lookup_patient(view->engine, id, &view->patient, &view->error) &&
           (view->patient || FAIL(&view->error, "the store has no patient with that number"));
}

struct stored_view view_open_unaudited(const char *config_path)
{
    struct stored_view view = {.settings = configuration_load_for_store(config_path)};

    view.reader = store_reader_open(&view.settings->store, &view.error);
    view.failed = !view.reader;
    return view;
}

struct stored_view view_open(const char *config_path, const char *number, const char *authority)
{
    struct stored_view view = view_open_unaudited(config_path);
    struct patient_number id = {text_of(number), text_of(authority)};

    view.failed = view.failed || (number && !choose_patient(&view, id));
    if (view.reader)
        audit_reading(&view.settings->store, view.patient ? view.patient->keys[0] : 0);
    return view;
}

static void write_out(struct stored_view *view)
{
    if (view->out.length)
        fwrite(view->out.bytes, 1, view->out.length, stdout);
    view->out.length = 0;
}

bool view_flush(struct stored_view *view)
{
    enum { ENOUGH = 64 * 1024 };

    if (view->out.length >= ENOUGH)
        write_out(view);
    return !view->failed && !ferror(stdout);
}

int view_close(struct stored_view *view)
{
    if (view->reader && !view->failed)
        view->failed = !store_reader_check(view->reader, &view->error);
    write_out(view);
    buffer_free(&view->out);
    if (view->engine)
        engine_free(view->engine);
    store_reader_close(view->reader);
    settings_free(view->settings);
    return exit_status(!view->failed, &view->error);
}

void view_each_entry(struct stored_view *view, entry_visitor visitor, void *context)
{
    const struct patient_match *patient = view->patient;

    if (view->failed)
        return;
    if (patient ? !store_reader_each_of(view->reader,
                                        (struct patient_keys){patient->keys, patient->key_count},
                                        visitor, context, &view->error)
                : !store_reader_each(view->reader, visitor, context, &view->error))
        view->failed = true;
}

struct result_walk {
    struct stored_view *view;
    result_visitor visitor;
    void *context;
    bool with_alerts;
};

bool view_has_patient(const struct stored_view *view, int64_t patient_key)
{
    return !view->patient || keys_hold(view->patient->keys, view->patient->key_count, patient_key);
}

static bool visit_results(void *context, const struct stored_entry *entry)
{
    struct result_walk *walk = context;

    for (int64_t i = 0; i < entry->result_count; i++) {
        struct viewed_result viewed = {
            entry, store_reader_result(walk->view->reader, entry->first_result + i)};

        if (viewed.stored && (walk->with_alerts || !viewed.stored->result->alert.kind) &&
            view_has_patient(walk->view, viewed.stored->patient_key))
            walk->visitor(walk->context, &viewed);
    }
    return view_flush(walk->view);
}

void view_each_result(struct stored_view *view, result_visitor visitor, void *context)
{
    view_each_entry(view, visit_results, &(struct result_walk){view, visitor, context});
}

void view_each_result_and_alert(struct stored_view *view, result_visitor visitor, void *context)
{
    view_each_entry(view, visit_results, &(struct result_walk){view, visitor, context, true});
}

static void add_delivery(void *context, const struct stored_delivery *delivery,
                         struct text destination)
{
    struct json *json = context;

    json_open_object(json, NULL);
    json_text(json, "destination", destination);
    json_string(json, "state", delivery_state_names[delivery->state]);
    if (delivery->state == DELIVERY_DELIVERED && delivery->changed != NO_TIME)
        json_time(json, "acknowledged", delivery->changed);
    if (delivery->reason.length)
        json_text(json, "reason", delivery->reason);
    json_close_object(json);
}

static void add_circumstances(struct stored_view *view, struct json *json,
                              const struct stored_result *stored)
{
    struct text ward = store_reader_ward(view->reader, stored->number);

    if (ward.length)
        json_text(json, "ward", ward);
    if (!stored->result->historical)
        return;
    json_open_array(json, "historical_because");
    for (size_t reason = 0; reason < HISTORICAL_REASON_COUNT; reason++) {
        if (stored->result->historical & HISTORICAL_BIT(reason))
            json_string(json, NULL, historical_wording[reason].name);
    }
    json_close_array(json);
}

void view_add_origin(struct stored_view *view, struct json *json,
                     const struct viewed_result *viewed)
{
    char digest[sizeof "0123456789abcdef"];

    snprintf(digest, sizeof digest, "%016" PRIx64, viewed->entry->config_digest);
    add_circumstances(view, json, viewed->stored);
    json_time(json, "received", viewed->entry->received);
    json_bool(json, "imported", viewed->entry->flags & ENTRY_IMPORTED);
    json_text(json, "version", viewed->entry->version);
    json_string(json, "configuration", digest);
    json_open_array(json, "deliveries");
    store_reader_each_delivery(view->reader, viewed->stored->number, add_delivery, json);
    json_close_array(json);
}
