#include "cli/message_files.h"

#include "base/log.h"

struct walk {
    struct message_visitor visitor;
    bool all_read, stopped;
};

static void prepare_report(const struct walk *walk)
{
    if (walk->visitor.before_report)
        walk->visitor.before_report(walk->visitor.context);
}

static void report(struct walk *walk, const struct error *err)
{
    prepare_report(walk);
    log_error("%s", err->text);
    walk->all_read = false;
}

static void walk_file(struct walk *walk, const char *path, struct hl7_file *file)
{
    struct hl7_file_message message;
    struct error err;
    enum hl7_file_step step = HL7_FILE_END;

    for (bool is_first = true; !walk->stopped && step != HL7_FILE_FAILED; is_first = false) {
        step = hl7_file_next(file, &message, &err);
        if (step == HL7_FILE_END && is_first) {
            prepare_report(walk);
            log_warning("%s holds no message", path);
        }
        if (step == HL7_FILE_END)
            return;
        if (step == HL7_FILE_MESSAGE)
            walk->stopped = !walk->visitor.visit(walk->visitor.context, path, &message);
        else
            report(walk, &err);
    }
}

bool files_each_message(struct operands files, size_t largest_message,
                        struct message_visitor visitor)
{
    struct walk walk = {visitor, .all_read = true};

    for (int i = 0; i < files.count && !walk.stopped; i++) {
        struct error err;
        struct hl7_file *file = hl7_file_open(files.items[i], largest_message, &err);

        if (!file) {
            report(&walk, &err);
            continue;
        }
        walk_file(&walk, files.items[i], file);
        hl7_file_close(file);
    }
    return walk.all_read;
}
