/* rescore.c - acuity rescore: rebuilds open stays, or lists what that would change. */
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/operations/stored.h"
#include "scoring/output/result_words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 50000 };

/* The store as a trial sees it: with the messages that have changed patient, but in memory. */
struct trial {
    struct record_source stored;
    struct {
        struct moved_message *items;
        size_t count, capacity;
    } moved;
    int64_t changes;
};

static bool trial_get(void *context, int64_t key, struct text *bytes, struct error *err)
{
    const struct record_source *stored = &((struct trial *)context)->stored;

    return stored->get(stored->context, key, bytes, err);
}

static void trial_put(void *context, int64_t key, int64_t owner, struct text bytes)
{
    const struct record_source *stored = &((struct trial *)context)->stored;

    stored->put(stored->context, key, owner, bytes);
}

static int by_patient_then_number(const void *a, const void *b)
{
    const struct moved_message *first = a;
    const struct moved_message *second = b;
    int64_t order = first->to_key != second->to_key ? first->to_key - second->to_key
                                                    : first->number - second->number;

    return (order > 0) - (order < 0);
}

/* The first that has been moved to the patient, after that number; or NULL. */
static const struct moved_message *next_moved(const struct trial *trial, int64_t key, int64_t after)
{
    const struct moved_message last = {after, .to_key = key};
    size_t low = 0;

    for (size_t high = trial->moved.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (by_patient_then_number(&trial->moved.items[middle], &last) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < trial->moved.count && trial->moved.items[low].to_key == key
               ? &trial->moved.items[low]
               : NULL;
}

static bool trial_next_message(void *context, int64_t key, int64_t after,
                               struct past_message *message, struct error *err)
{
    const struct record_source *stored = &((struct trial *)context)->stored;
    const struct moved_message *moved = next_moved(context, key, after);

    return stored->next_message(stored->context, key, after, message, err) &&
           (!moved || (message->number && message->number <= moved->number) ||
            stored->next_message(stored->context, moved->from_key, moved->number - 1, message,
                                 err));
}

static void add_change(struct buffer *out, const struct issued_result *issued)
{
    const struct result *result = &issued->result;

    buffer_add_printable(out, result->patient);
    buffer_add_string(out, result->authority.length ? " of " : "");
    buffer_add_printable(out, result->authority);
    buffer_printf(out, ": %s at ", result->score_name);
    calendar_add_iso(out, result->time);
    buffer_add_string(out, issued->replaced ? " was " : " is new");
    if (issued->replaced)
        finding_add_summary(out, issued->replaced);
    buffer_add_string(out, ", and would be ");
    result_add_summary(out, result);
    buffer_add_string(out, finding_alert(&result->finding)[0] ? ", with an alert\n" : "\n");
}

static void note_slice(struct trial *trial, struct stored_view *view,
                       const struct engine_output *output)
{
    for (size_t i = 0; i < output->results.count; i++)
        add_change(&view->out, output->results.items[i]);
    trial->changes += (int64_t)output->results.count;
    for (size_t i = 0; i < output->moved_messages.count; i++)
        LIST_APPEND(&trial->moved, output->moved_messages.items[i]);
    if (output->moved_messages.count)
        qsort(trial->moved.items, trial->moved.count, sizeof *trial->moved.items,
              by_patient_then_number);
    view->failed = output->verdict == VERDICT_FAILED;
    if (view->failed)
        view->error = output->error;
}

static void try_rebuild(struct stored_view *view)
{
    struct trial trial = {store_reader_records(view->reader)};
    struct scoring_config config = view->settings->scoring;
    int64_t first_live_day = store_reader_first_live_day(view->reader);
    struct job_status jobs = {0};

    if (config.history_since == NO_TIME)
        config.history_since = first_live_day == NO_TIME ? time(NULL) / DAY * DAY : first_live_day;

    struct engine *engine = engine_new(
        &config, (struct record_source){&trial, trial_get, trial_put, trial_next_message});
    note_slice(&trial, view,
               engine_queue_rebuild(engine, view->patient ? view->patient->keys[0] : 0));
    while (view_flush(view) && !(view->failed = !engine_jobs(engine, &jobs, &view->error)) &&
           jobs.waiting)
        note_slice(&trial, view, engine_work(engine, time(NULL)));
    if (!view->failed)
        buffer_printf(&view->out, "%" PRId64 " %s would change. Nothing has been changed.\n",
                      trial.changes, trial.changes == 1 ? "result" : "results");
    engine_free(engine);
    free(trial.moved.items);
}

static bool rebuild(struct admin_client *client, struct patient_number id, struct error *err)
{
    struct job_status jobs = {0};

    if (!request_rescore(client, id, err) || !admin_finish_jobs(client, err))
        return false;
    while (request_jobs(client, &jobs, err)) {
        if (!jobs.waiting && jobs.abandoned)
            return FAIL(err,
                        "%" PRId64 " patients could not be rebuilt, and are left as they were; "
                        "the daemon's log says why",
                        jobs.abandoned);
        if (!jobs.waiting)
            return puts("Rebuilt. Any result that changed has been queued for its destinations.") >=
                   0;
        usleep(POLL_MICROSECONDS);
    }
    return false;
}

int command_rescore(int argc, char **argv)
{
    const char *config = NULL;
    const char *authority = NULL;
    bool dry_run = false;
    const struct option_row options[] = {
        STORE_CONFIG_OPTION(&config),
        AUTHORITY_OPTION(&authority),
        {"dry-run", 0, NULL, "list what would change under --config, and change nothing",
         .flag = &dry_run},
        {0},
    };
    const struct usage usage = {
        "acuity rescore",
        "[PATIENT]",
        "Works out every open stay again from its stored messages, or one patient's, and\n"
        "sends the differences. The daemon does this by itself when a reload changes the\n"
        "scoring, so run it with --dry-run on the new file first. Without --dry-run, a\n"
        "running daemon uses the configuration that it has.",
        options,
        0,
        1};
    struct operands operands = options_read(&usage, argc, argv);
    const char *number = operands.count ? operands.items[0] : NULL;

    if (dry_run) {
        struct stored_view view = view_open(config, number, authority);

        if (!view.failed)
            try_rebuild(&view);
        return view_close(&view);
    }

    struct settings *settings = configuration_load_for_store(config);
    struct error err;
    struct patient_number id = {text_of(number), text_of(authority)};
    struct admin_client *client = stored_begin_change(settings, false, id, &err);
    bool rebuilt = client && rebuild(client, id, &err);

    admin_disconnect(client);
    settings_free(settings);
    return exit_status(rebuilt, &err);
}
