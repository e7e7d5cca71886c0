#include "analysis/feed_span.h"
#include "analysis/fit/training_report.h"
#include "analysis/validate/outcome_file.h"
#include "base/log.h"
#include "cli/analysis/provenance.h"
#include "cli/analysis/train.h"
#include "cli/configuration.h"
#include "cli/replay/replay.h"
#include "scoring/scores/score.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct training {
    struct train_options options;
    const char *candidate;
    bool standard_fields;
    double threshold;
};

static void show_fits(const char *label, size_t done, size_t total)
{
    if (isatty(STDERR_FILENO) || done % (FOLDS + 1) == 0)
        train_show_fit(label, done, total);
}

struct reading_progress {
    size_t messages;
    struct feed_span span;
};

static void observe(void *context, const struct engine_output *output)
{
    struct reading_progress *progress = context;

    if (output->verdict == VERDICT_APPLIED && !output->is_job)
        feed_span_add(&progress->span, output->facts.recorded);
    train_show_reading(++progress->messages);
}

/* Sets *all_read, and returns whether there is enough to learn from. */
static bool read_cases(const struct training *training, struct settings *settings,
                       struct operands files, struct cases *cases, bool *all_read,
                       struct error *err)
{
    struct outcome_file outcomes = {0};
    bool ready =
        !training->options.outcomes ||
        outcome_file_read(training->options.outcomes, settings->scoring.zone, &outcomes, err);

    if (ready) {
        struct reading_progress progress = {0};
        struct replay replay = replay_begin(&settings->scoring);

        replay.observe = observe;
        replay.context = &progress;
        *all_read = replay_files(&replay, files, configuration_largest_message(settings));
        train_show_progress("");
        ready = cases_collect(
            &(struct case_source){replay.engine, training->options.outcomes ? &outcomes : NULL,
                                  feed_span_end(&progress.span), training->standard_fields},
            cases, err);
        replay_end(&replay);
    }
    outcome_file_free(&outcomes);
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
    char data[160], measured[160];
    struct arena arena = {0};

    snprintf(data, sizeof data, "%zu stays of %zu patients with diabetes, with %zu readmissions",
             cases->count, cases->patients, cases->readmissions);
    snprintf(measured, sizeof measured,
             "%d-fold cross-validation by patient of the candidate %s, %s %g", FOLDS,
             trial->candidate->name, trial->candidate->setting_name,
             trial->candidate->settings[trial->chosen]);
    *model = (struct model){
        .score = built_in_score(SCORE_READMISSION)->name,
        .provenance = {data, NULL, measured, figures, COUNT_OF(figures), stays_of(cases, &arena)},
        .kind = MODEL_TERMS,
        .terms = trial->model,
    };

    bool saved = train_save(&training->options, model, err);

    arena_free(&arena);
    return saved;
}

static int fit_and_report(const struct training *training, const struct candidate *only,
                          const struct cases *cases, const struct provenance_of_report *made)
{
    struct contest contest;
    struct training_run run = {cases, &contest, training->threshold};
    struct model model;
    struct error err;

    contest_run(&contest, cases,
                &(struct contest_options){(uint64_t)training->options.seed, only, show_fits});
    if (isnan(run.threshold))
        run.threshold = (double)cases->readmissions / (double)cases->count;
    if (!trial_beats_chance(contest.best)) {
        log_error("no model was saved: none does better than chance");
    } else if (!save(training, cases, contest.best, &model, &err)) {
        log_error("%s", err.text);
    } else {
        run.path = training->options.output;
        run.name = model.name;
    }

    struct report *report = training_report(&run);

    provenance_add(report, made);
    int status = publish_report(report, &training->options.publish);

    contest_free(&contest);
    return run.path ? status : EXIT_FAILURE;
}

/* Returns the one candidate to fit, or NULL for all. */
static const struct candidate *check_options(const struct usage *usage,
                                             const struct training *training)
{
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

int train_readmission(int argc, char **argv)
{
    struct training training = {TRAIN_DEFAULTS, .threshold = NAN};
    const struct option_row options[] = {
        TRAIN_OPTION_ROWS(&training.options, "a CSV of visit, outcome and, if known, patient"),
        {"candidate", 0, "NAME", "fit and save this one only", .string = &training.candidate},
        {"standard-fields", 0, NULL, "use no local observations",
         .flag = &training.standard_fields},
        {"threshold", 0, "RISK", "for the confusion matrix; default: the rate",
         .real = &training.threshold},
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
    struct operands files = train_read_options(&usage, argc, argv, &training.options);
    const struct candidate *only = check_options(&usage, &training);
    struct settings *settings = configuration_load(training.options.config);
    const struct provenance_of_report made = {
        usage.command, argc, argv, files, training.options.outcomes, .settings = settings};
    struct cases cases = {0};
    struct error err;
    bool all_read = false;
    int status = EXIT_FAILURE;

    if (model_may_replace(training.options.output, &err) &&
        read_cases(&training, settings, files, &cases, &all_read, &err))
        status = fit_and_report(&training, only, &cases, &made);
    else
        log_error("%s", err.text);
    cases_free(&cases);
    settings_free(settings);
    return all_read ? status : EXIT_FAILURE;
}
