#include "analysis/feed_span.h"
#include "analysis/fit/training_report.h"
#include "analysis/validate/outcome_file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/publish.h"
#include "cli/replay.h"
#include "scoring/models/model.h"
#include "scoring/scores/score.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MESSAGES_PER_UPDATE = 20000 };

struct training {
    const char *config, *outcomes, *output, *candidate, *title, *source;
    bool standard_fields;
    int64_t seed;
    double threshold;
    struct publish_options publish;
};

/* On a terminal each line replaces the last, and an empty one clears it. */
static void show_progress(const char *line)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%s\033[K\r", line);
    else if (*line)
        log_info("%s", line);
}

static void show_fits(const char *label, size_t done, size_t total)
{
    char line[80] = "";

    if (done < total)
        snprintf(line, sizeof line, "%2zu%% of %zu fits: %s", 100 * done / total, total, label);
    if (isatty(STDERR_FILENO) || done % (FOLDS + 1) == 0)
        show_progress(line);
}

struct reading_progress {
    size_t messages;
    struct feed_span span;
};

static void observe(void *context, const struct engine_output *output)
{
    struct reading_progress *progress = context;
    char line[80];

    if (output->verdict == VERDICT_APPLIED && !output->is_job)
        feed_span_add(&progress->span, output->facts.recorded);
    if (++progress->messages % MESSAGES_PER_UPDATE == 0 && isatty(STDERR_FILENO)) {
        snprintf(line, sizeof line, "read %zu messages", progress->messages);
        show_progress(line);
    }
}

/* Sets *all_read, and returns whether there is enough to learn from. */
static bool read_cases(const struct training *training, struct operands files, struct cases *cases,
                       bool *all_read, struct error *err)
{
    struct settings *settings = configuration_load(training->config);
    struct outcome_file outcomes = {0};
    bool ready = !training->outcomes ||
                 outcome_file_read(training->outcomes, settings->scoring.zone, &outcomes, err);

    if (ready) {
        struct reading_progress progress = {0};
        struct replay replay = replay_begin(&settings->scoring);

        replay.observe = observe;
        replay.context = &progress;
        *all_read = replay_files(&replay, files, configuration_largest_message(settings));
        show_progress("");
        ready = cases_collect(
            &(struct case_source){replay.engine, training->outcomes ? &outcomes : NULL,
                                  feed_span_end(&progress.span), training->standard_fields},
            cases, err);
        replay_end(&replay);
    }
    outcome_file_free(&outcomes);
    settings_free(settings);
    return ready;
}

static struct training_stays stays_of(const struct cases *cases, struct arena *arena)
{
    uint64_t *keys = arena_zeroed(arena, cases->count, sizeof *keys);

    for (size_t i = 0; i < cases->count; i++)
        keys[i] = cases->items[i].stay_key;
    return training_stays_of(keys, cases->count, arena);
}

static bool save(const struct training *training, const struct cases *cases,
                 const struct trial *trial, struct model *model, struct error *err)
{
    const struct model_figure figures[] = {
        {"auc", trial->auc.value},
        {"auc_low", trial->auc.low},
        {"auc_high", trial->auc.high},
        {"calibration_slope", trial->calibration.slope.value},
        {"mean_risk", trial->calibration.expected / (double)cases->count},
        {"observed_rate", (double)cases->readmissions / (double)cases->count},
        {"brier", trial->brier},
    };
    char data[160], measured[160], today[16];
    struct arena arena = {0};
    struct tm date;

    strftime(today, sizeof today, "%F", localtime_r(&(time_t){time(NULL)}, &date));
    snprintf(data, sizeof data, "%zu stays of %zu patients with diabetes, with %zu readmissions",
             cases->count, cases->patients, cases->readmissions);
    snprintf(measured, sizeof measured,
             "%d-fold cross-validation by patient of the candidate %s, %s %g", FOLDS,
             trial->candidate->name, trial->candidate->setting_name,
             trial->candidate->settings[trial->chosen]);
    *model = (struct model){
        .title = training->title,
        .score = built_in_score(SCORE_READMISSION)->name,
        .source = training->source,
        .provenance = {data, today, measured, figures, COUNT_OF(figures), stays_of(cases, &arena)},
        .kind = MODEL_TERMS,
        .terms = trial->model,
    };

    bool saved = model_save(model, training->output, err);

    arena_free(&arena);
    return saved;
}

static int fit_and_report(const struct training *training, const struct candidate *only,
                          const struct cases *cases)
{
    struct contest contest;
    struct training_run run = {cases, &contest, training->threshold};
    struct model model;
    struct error err;

    contest_run(&contest, cases,
                &(struct contest_options){(uint64_t)training->seed, only, show_fits});
    if (isnan(run.threshold))
        run.threshold = (double)cases->readmissions / (double)cases->count;
    if (!trial_beats_chance(contest.best)) {
        log_error("no model was saved: none does better than chance");
    } else if (!save(training, cases, contest.best, &model, &err)) {
        log_error("%s", err.text);
    } else {
        run.path = training->output;
        run.name = model.name;
    }

    int status = publish_report(training_report(&run), &training->publish);

    contest_free(&contest);
    return run.path ? status : EXIT_FAILURE;
}

/* Returns the one candidate to fit, or NULL for all. */
static const struct candidate *check_options(const struct usage *usage,
                                             const struct training *training)
{
    if (!training->output)
        usage_error(usage, "say where to save the model, with -o");
    if (!model_title_is_valid(training->title))
        usage_error(usage, "a title has up to %d letters, digits and dashes", LONGEST_MODEL_TITLE);
    if (training->threshold <= 0 || training->threshold >= 1)
        usage_error(usage, "--threshold is a risk between 0 and 1, such as 0.15");
    if (!training->candidate)
        return NULL;
    for (size_t i = 0; i < CANDIDATE_COUNT; i++) {
        if (text_is_any_case(text_of(training->candidate), candidates[i].name))
            return &candidates[i];
    }
    usage_error(usage, "there is no candidate \"%s\"", training->candidate);
}

static int train_readmission(int argc, char **argv)
{
    struct training training = {.title = "local", .seed = 1, .threshold = NAN};
    const struct option_row options[] = {
        {"output", 'o', "MODEL", "where to save the model", .string = &training.output},
        {"outcomes", 0, "FILE", "a CSV of visit, outcome and, if known, patient",
         .string = &training.outcomes},
        CONFIG_OPTION(&training.config),
        {"candidate", 0, "NAME", "fit and save this one only", .string = &training.candidate},
        {"standard-fields", 0, NULL, "use no local observations",
         .flag = &training.standard_fields},
        {"threshold", 0, "RISK", "for the confusion matrix; default: the rate",
         .real = &training.threshold},
        {"title", 0, "NAME", "starts the model's name; default: local", .string = &training.title},
        {"source", 0, "TEXT", "where the data came from, for the file", .string = &training.source},
        {"seed", 0, "N", "for the folds and SMOTE; default: 1", .integer = &training.seed},
        PUBLISH_OPTION_ROWS(&training.publish),
        {0},
    };
    const struct usage usage = {
        "acuity train readmission",
        "FILE...",
        "Fits a model of 30-day readmission to the inpatients with diabetes in HL7 files.\n"
        "Outcomes come from the feed, unless --outcomes gives them. It compares\n"
        "candidates by cross-validation, and saves the best one, calibrated. They are\n"
        "logistic, tree and adaboost, each also with -smote, then spline and blend.",
        options,
        1,
        ANY_NUMBER};
    struct operands files = options_read(&usage, argc, argv);
    const struct candidate *only = check_options(&usage, &training);
    struct cases cases = {0};
    struct error err;
    bool all_read = false;
    int status = EXIT_FAILURE;

    if (model_may_replace(training.output, &err) &&
        read_cases(&training, files, &cases, &all_read, &err))
        status = fit_and_report(&training, only, &cases);
    else
        log_error("%s", err.text);
    cases_free(&cases);
    return all_read ? status : EXIT_FAILURE;
}

int command_train(int argc, char **argv)
{
    static const struct command models[] = {
        {"readmission", train_readmission, "30-day readmission of inpatients with diabetes"},
        {0},
    };

    return command_dispatch("acuity train", models, argc, argv);
}
