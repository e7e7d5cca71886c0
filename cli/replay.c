#include "cli/replay.h"

#include "base/log.h"

static bool each_in_file(const char *path, size_t largest_message, message_visitor visitor,
                         void *context, bool *go_on)
{
    struct error err;
    struct hl7_file *file = hl7_file_open(path, largest_message, &err);
    struct hl7_file_message message = {0};
    enum hl7_file_step step = file ? HL7_FILE_MESSAGE : HL7_FILE_FAILED;
    bool all_read = true;

    while (*go_on && step != HL7_FILE_FAILED &&
           (step = hl7_file_next(file, &message, &err)) != HL7_FILE_END) {
        if (step == HL7_FILE_MESSAGE)
            *go_on = visitor(context, path, &message);
        if (step == HL7_FILE_SKIPPED) {
            log_error("%s", err.text);
            all_read = false;
        }
    }
    if (step == HL7_FILE_FAILED)
        log_error("%s", err.text);
    if (step == HL7_FILE_END && all_read && message.number == 0)
        log_warning("%s holds no message", path);
    if (file)
        hl7_file_close(file);
    return all_read && step != HL7_FILE_FAILED;
}

bool files_each_message(struct operands files, size_t largest_message, message_visitor visitor,
                        void *context)
{
    bool all_read = true;
    bool go_on = true;

    for (int i = 0; i < files.count && go_on; i++)
        all_read &= each_in_file(files.items[i], largest_message, visitor, context, &go_on);
    return all_read;
}

struct replay replay_begin(const struct scoring_config *config)
{
    struct record_source records = memory_records_new();

    return (struct replay){engine_new(config, records), records};
}

static bool play(void *context, const char *path, const struct hl7_file_message *message)
{
    struct replay *replay = context;
    const struct engine_output *output =
        engine_process(replay->engine, message->bytes, ENGINE_REPLAY);

    if (verdict_is_refusal(output->verdict) || output->verdict == VERDICT_FAILED) {
        log_error("%s: line %zu: message %zu: %s", path, message->line, message->number,
                  output->error.text);
        replay->refused_any = true;
    }
    for (size_t i = 0; i < output->mentions.count; i++) {
        if (output->mentions.items[i].birth_date_conflict)
            log_warning("%s: line %zu: message %zu was not applied: PID-7 contradicts the "
                        "patient's birth date",
                        path, message->line, message->number);
    }
    if (replay->observe)
        replay->observe(replay->context, output);
    return true;
}

bool replay_files(struct replay *replay, struct operands files, size_t largest_message)
{
    bool all_read = files_each_message(files, largest_message, play, replay);

    return all_read && !replay->refused_any;
}

void replay_end(struct replay *replay)
{
    engine_free(replay->engine);
    memory_records_free(replay->records);
}
