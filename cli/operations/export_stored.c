/* export_stored.c - acuity export messages, results and problems. */
#include "cli/commands.h"
#include "cli/operations/stored.h"
#include "scoring/output/result_json.h"

#include <unistd.h>

#define PATIENT_OPTION(number)                                                                     \
    {                                                                                              \
        "patient", 0, "NUMBER", "only this patient's", .string = (number)                          \
    }

struct export
{
    struct stored_view view;
    const char *config, *number, *authority;
    bool to_terminal, all, audit;
};

static void start(struct export *export, const struct usage *usage, int argc, char **argv)
{
    options_read(usage, argc, argv);
    if (export->authority && !export->number)
        usage_error(usage, "--authority needs --patient");
    export->view = view_open(export->config, export->number, export->authority);
    export->to_terminal = isatty(STDOUT_FILENO);
}

static bool add_message(void *context, const struct stored_entry *entry)
{
    struct export *export = context;
    struct buffer *out = &export->view.out;
    struct text rest = entry->message;

    if (!rest.length || (!export->all && (entry->flags & (ENTRY_REFUSED | ENTRY_QUARANTINED))))
        return true;
    if (!export->to_terminal)
        buffer_add(out, rest);
    while (export->to_terminal && rest.length) {
        buffer_add_printable(out, text_split(&rest, '\r'));
        buffer_add_char(out, '\n');
    }
    buffer_add_char(out, '\n');
    return view_flush(&export->view);
}

int command_export_messages(int argc, char **argv)
{
    struct export export = {0};
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&export.config),
        PATIENT_OPTION(&export.number),
        AUTHORITY_OPTION(&export.authority),
        {"all", 0, NULL, "also those that were refused or quarantined", .flag = &export.all},
        {0},
    };
    const struct usage usage = {
        "acuity export messages", "",
        "Prints the stored messages as they were received, in order, with a line feed after\n"
        "each. 'acuity score' and 'acuity import' can read the output.",
        options};

    start(&export, &usage, argc, argv);
    view_each_entry(&export.view, add_message, &export);
    return view_close(&export.view);
}

static void add_result(void *context, const struct viewed_result *viewed)
{
    struct export *export = context;
    struct json json = {.out = &export->view.out};

    json_open_object(&json, NULL);
    result_add_json(&json, viewed->stored->result);
    if (export->audit)
        view_add_origin(&export->view, &json, viewed);
    json_close_object(&json);
    buffer_add_char(json.out, '\n');
}

int command_export_results(int argc, char **argv)
{
    struct export export = {0};
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&export.config),
        PATIENT_OPTION(&export.number),
        AUTHORITY_OPTION(&export.authority),
        {"audit", 0, NULL, "add the program version, configuration and deliveries",
         .flag = &export.audit},
        {0},
    };
    const struct usage usage = {
        "acuity export results", "",
        "Prints the stored results, sent or not, in order, as the JSON Lines of\n"
        "'acuity score --json'.",
        options};

    start(&export, &usage, argc, argv);
    view_each_result(&export.view, add_result, &export);
    return view_close(&export.view);
}

static const char *const doubt_names[DOUBT_COUNT] = {
    [DOUBT_AFTER_DISCHARGE] = "after_discharge",
    [DOUBT_AFTER_DEATH] = "after_death",
    [DOUBT_UNMATCHED] = "unmatched",
    [DOUBT_SHARED_NUMBER] = "shared_number",
    [DOUBT_BIRTH_DATE] = "birth_date",
    [DOUBT_PREGNANCY] = "pregnancy",
};

static void add_doubts(struct json *json, unsigned doubts)
{
    json_open_array(json, "doubts");
    for (size_t doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        if (doubts & DOUBT_BIT(doubt))
            json_string(json, NULL, doubt_names[doubt]);
    }
    json_close_array(json);
}

static bool add_problem(void *context, const struct stored_entry *entry)
{
    struct stored_view *view = context;
    struct json json = {.out = &view->out};

    if (!entry->message.length && !entry->refusal.length)
        return true;
    json_open_object(&json, NULL);
    json_string(&json, "problem",
                entry->flags & ENTRY_QUARANTINED ? "quarantined"
                : entry->flags & ENTRY_REFUSED   ? "refused"
                : entry->flags & ENTRY_CONFLICT  ? "birth_date_conflict"
                                                 : "doubt");
    if (entry->doubts)
        add_doubts(&json, entry->doubts);
    json_time(&json, "received", entry->received);
    if (entry->control_id.length)
        json_text(&json, "control_id", entry->control_id);
    if (entry->refusal.length)
        json_text(&json, "reason", entry->refusal);
    json_text(&json, "message", entry->message);
    json_close_object(&json);
    buffer_add_char(json.out, '\n');
    return view_flush(view);
}

int command_export_problems(int argc, char **argv)
{
    struct export export = {0};
    const struct option_row options[] = {STORE_CONFIG_OPTION(&export.config), {0}};
    const struct usage usage = {
        "acuity export problems", "",
        "Prints, as JSON Lines, the stored messages that were refused, quarantined, or not\n"
        "applied because their birth date contradicts the patient's, and those that were\n"
        "scored in spite of a doubt.",
        options};
    struct stored_view *view = &export.view;

    start(&export, &usage, argc, argv);
    view->failed =
        view->failed || !store_reader_each_problem(view->reader, add_problem, view, &view->error);
    return view_close(view);
}
