#include "cli/replay/message_files.h"

#include "analysis/lookup.h"
#include "base/log.h"
#include "base/memory.h"

/* The files that have had a fault, and how many each has had. */
static struct text_lookup faulty_files;
static struct {
    size_t *items;
    size_t count, capacity;
} faults;

bool file_may_report(const char *path)
{
    uint32_t file = text_lookup_add(&faulty_files, text_of(path));

    if (file == faults.count)
        LIST_APPEND(&faults, 0);
    return ++faults.items[file] <= MOST_REPORTS_PER_FILE;
}

void files_report_the_rest(void)
{
    for (size_t file = 0; file < faults.count; file++) {
        size_t count = faults.items[file];

        if (count > MOST_REPORTS_PER_FILE)
            log_warning("%s: %zu more not shown, of %zu faults in all", faulty_files.items[file].at,
                        count - MOST_REPORTS_PER_FILE, count);
    }
}

struct walk {
    struct message_visitor visitor;
    bool all_read, stopped;
};

static void prepare_report(const struct walk *walk)
{
    if (walk->visitor.before_report)
        walk->visitor.before_report(walk->visitor.context);
}

/* A fault that ends the reading of a file is always shown. */
static void report(struct walk *walk, const char *path, const struct error *err, bool is_last)
{
    prepare_report(walk);
    if (is_last || file_may_report(path))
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
            report(walk, path, &err, step == HL7_FILE_FAILED);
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
            report(&walk, files.items[i], &err, true);
            continue;
        }
        walk_file(&walk, files.items[i], file);
        hl7_file_close(file);
    }
    return walk.all_read;
}
