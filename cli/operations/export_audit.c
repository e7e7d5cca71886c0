/* export_audit.c - acuity export audit. */
#include "cli/commands.h"
#include "cli/operations/stored.h"

#include <stdlib.h>

struct audit_export {
    struct stored_view view;
    struct engine *engine; /* the view's own holds the chosen patient */
};

static void add_patient(struct audit_export *export, struct json *json, int64_t key)
{
    struct patient_number id;
    struct error ignored; /* the reader reports damage at the end */

    json_integer(json, "patient_key", key);
    if (!registry_number(export->engine, key, &id, &ignored))
        return;
    if (!id.number.length) {
        json_bool(json, "erased", true);
        return;
    }
    json_text(json, "patient", id.number);
    if (id.authority.length)
        json_text(json, "authority", id.authority);
}

static bool add_line(void *context, const struct audit_line *line)
{
    struct audit_export *export = context;
    struct json json = {.out = &export->view.out};

    if (!view_has_patient(&export->view, line->patient_key))
        return true;
    json_open_object(&json, NULL);
    json_time(&json, "time", audit_line_time(line));
    if (*line->login)
        json_string(&json, "login", line->login);
    json_string(&json, "command", line->command);
    if (line->patient_key)
        add_patient(export, &json, line->patient_key);
    json_close_object(&json);
    buffer_add_char(json.out, '\n');
    return view_flush(&export->view);
}

int command_export_audit(int argc, char **argv)
{
    const char *config = NULL;
    const char *number = NULL;
    const char *authority = NULL;
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&config),
        {"patient", 0, "NUMBER", "only the commands that named this patient", .string = &number},
        AUTHORITY_OPTION(&authority),
        {0},
    };
    const struct usage usage = {
        "acuity export audit", "",
        "Prints, as JSON Lines, who ran each command that reads or changes patient data,\n"
        "on which patient and when, and each reload of the configuration.",
        options};

    options_read(&usage, argc, argv);
    if (authority && !number)
        usage_error(&usage, "--authority needs --patient");

    struct audit_export export = {view_open(config, number, authority)};
    struct stored_view *view = &export.view;

    if (!view->failed) {
        export.engine = engine_new(&view->settings->scoring, store_reader_records(view->reader));
        view->failed = !store_reader_each_audit(view->reader, add_line, &export, &view->error);
        engine_free(export.engine);
    }
    return view_close(view);
}
