#include "cli/replay/replay.h"

#include "base/log.h"
#include "cli/replay/message_files.h"
#include "cli/replay/read_ahead.h"
#include "scoring/registry.h"

struct replay replay_begin(const struct scoring_config *config)
{
    struct record_source records = memory_records_new();

    return (struct replay){config, engine_new(config, records), records, .earliest = END_OF_TIME,
                           .now = NO_TIME};
}

static void follow(struct replay *replay, const struct engine_output *output)
{
    struct job_status jobs;
    struct error err;

    for (;;) {
        memory_messages_index(memory_records_messages(replay->records), output);
        if (replay->observe)
            replay->observe(replay->context, output);
        if (output->verdict == VERDICT_FAILED || !engine_may_have_jobs(replay->engine) ||
            !engine_jobs(replay->engine, &jobs, &err) || !jobs.waiting)
            return;
        output = engine_work(replay->engine, replay->now);
    }
}

void replay_follow(struct replay *replay, struct text bytes, const struct engine_output *output)
{
    memory_messages_add(memory_records_messages(replay->records), bytes);
    follow(replay, output);
}

/* It goes by the earliest of the recent messages, so neither a fast clock nor files that are out of
 * order can take a stay that is still being told of. Sweeps grow rarer as they grow longer. */
static void retire_old_stays(struct replay *replay, int64_t sent)
{
    enum { FEWEST_BETWEEN = 50000, KEPT_DAYS = 7 };
    int64_t cursor = 0;
    struct error err;

    if (sent != NO_TIME)
        replay->earliest = LESSER(replay->earliest, sent);
    if (++replay->messages < replay->next_sweep + FEWEST_BETWEEN)
        return;
    if (replay->earliest != END_OF_TIME &&
        !registry_retire(replay->engine, replay->earliest - KEPT_DAYS * DAY, &cursor, SIZE_MAX,
                         &err))
        log_warning("%s", err.text);
    replay->next_sweep = replay->messages + replay->messages / 16;
    replay->earliest = END_OF_TIME;
}

static void play(void *context, const struct message_ahead *message)
{
    struct replay *replay = context;
    const struct engine_output *output =
        engine_apply(replay->engine, &message->mapped, ENGINE_REPLAY);

    if (verdict_is_refusal(output->verdict) || output->verdict == VERDICT_FAILED) {
        if (file_may_report(message->path))
            log_error("%s: line %zu: message %zu: %s", message->path, message->line,
                      message->number, output->error.text);
        replay->refused_any = true;
    }
    for (size_t i = 0; i < output->mentions.count; i++) {
        if (output->mentions.items[i].birth_date_conflict && file_may_report(message->path))
            log_warning("%s: line %zu: message %zu was not applied: PID-7 contradicts the "
                        "patient's birth date",
                        message->path, message->line, message->number);
    }

    int64_t sent = output->verdict == VERDICT_APPLIED ? output->facts.recorded : NO_TIME;

    follow(replay, output);
    if (replay->retires)
        retire_old_stays(replay, sent);
}

bool replay_files(struct replay *replay, struct operands files, size_t largest_message)
{
    bool all_read = read_ahead(files, largest_message, replay->config->mapping,
                               memory_records_messages(replay->records), play, replay);

    return all_read && !replay->refused_any;
}

void replay_end(struct replay *replay)
{
    engine_free(replay->engine);
    memory_records_free(replay->records);
}
