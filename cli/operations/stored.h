/* stored.h - what the commands that use a store share. */
#pragma once

#include "admin/lookup.h"
#include "admin/requests.h"
#include "base/json.h"
#include "cli/configuration.h"
#include "store/reader.h"

#define AUTHORITY_OPTION(authority)                                                                \
    {                                                                                              \
        "authority", 0, "NAME", "the number's assigning authority, if several have it",            \
            .string = (authority)                                                                  \
    }

/* The exit status, after logging the error if there was one. */
int exit_status(bool succeeded, const struct error *err);

/* Reaches the daemon, or else opens its store. Returns NULL on failure. */
struct admin_client *stored_connect(const struct settings *settings, bool create,
                                    struct error *err);
/* As that, and notes the command in the audit trail. The number may be empty. */
struct admin_client *stored_begin_change(const struct settings *settings, bool create,
                                         struct patient_number id, struct error *err);

/* A snapshot of the store, or of one patient in it. */
struct stored_view {
    struct settings *settings;
    struct store_reader *reader;
    struct engine *engine;
    const struct patient_match *patient; /* NULL for everyone */
    struct buffer out;
    bool failed;
    struct error error;
};

/* Notes the command in the audit trail. `number` may be NULL. Whatever fails from here on is kept
 * in the view. */
struct stored_view view_open(const char *config_path, const char *number, const char *authority);
/* For a command that writes its own line, before it shows anything. */
struct stored_view view_open_unaudited(const char *config_path);
/* Writes out what is left, reports any failure and returns the exit status. */
int view_close(struct stored_view *view);

bool view_has_patient(const struct stored_view *view, int64_t patient_key);

void view_each_entry(struct stored_view *view, entry_visitor visitor, void *context);

struct viewed_result {
    const struct stored_entry *entry;
    const struct stored_result *stored;
};

typedef void (*result_visitor)(void *context, const struct viewed_result *viewed);

void view_each_result(struct stored_view *view, result_visitor visitor, void *context);
/* The same, with the alerts among them. */
void view_each_result_and_alert(struct stored_view *view, result_visitor visitor, void *context);

/* Writes `out` to standard output once there is enough of it. False if it is no use going on. */
bool view_flush(struct stored_view *view);

extern const char *const delivery_state_names[DELIVERY_STATE_COUNT];

/* Writes members that say when, where and by what a result was made, and where it has been sent. */
void view_add_origin(struct stored_view *view, struct json *json,
                     const struct viewed_result *viewed);
