#include "cli/analysis/train.h"

#include "base/log.h"
#include "cli/commands.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { MESSAGES_PER_UPDATE = 20000, MESSAGES_PER_LOG_LINE = 10 * MESSAGES_PER_UPDATE };

struct operands train_read_options(const struct usage *usage, int argc, char **argv,
                                   struct train_options *options)
{
    struct operands files = options_read(usage, argc, argv);

    if (!options->output)
        usage_error(usage, "say where to save the model, with -o");
    if (!model_title_is_valid(options->title))
        usage_error(usage, "a title has up to %d letters, digits and dashes", LONGEST_MODEL_TITLE);
    return files;
}

void train_show_progress(const char *line)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%s\033[K\r", line);
    else if (*line)
        log_info("%s", line);
}

void train_show_reading(size_t messages)
{
    char line[80];

    if (messages % MESSAGES_PER_UPDATE ||
        (messages % MESSAGES_PER_LOG_LINE && !isatty(STDERR_FILENO)))
        return;
    snprintf(line, sizeof line, "read %zu messages", messages);
    train_show_progress(line);
}

void train_show_fit(const char *label, size_t done, size_t total)
{
    char line[80] = "";

    if (done < total)
        snprintf(line, sizeof line, "%2zu%% of %zu fits: %s", 100 * done / total, total, label);
    train_show_progress(line);
}

bool train_save(const struct train_options *options, struct model *model, struct error *err)
{
    char today[16];
    struct tm date;

    strftime(today, sizeof today, "%F", localtime_r(&(time_t){time(NULL)}, &date));
    model->title = options->title;
    model->source = options->source;
    model->provenance.date = today;

    bool saved = model_save(model, options->output, err);

    model->provenance.date = NULL;
    return saved;
}

int command_train(int argc, char **argv)
{
    static const struct command models[] = {
        {"deterioration", train_deterioration,
         "intensive care or death, from vital signs and tests"},
        {"readmission", train_readmission, "30-day readmission of inpatients with diabetes"},
        {0},
    };

    return command_dispatch("acuity train", models, argc, argv);
}
