#include "analysis/fit/holdout_report.h"
#include "base/log.h"
#include "cli/analysis/provenance.h"
#include "cli/analysis/train.h"
#include "cli/configuration.h"
#include "cli/replay/replay.h"
#include "scoring/alerts/rules.h"

#include <stdio.h>
#include <stdlib.h>

struct training {
    struct train_options options;
    int64_t horizon_hours, repeat_minutes;
    double cutoff;
    bool no_refit;
    struct sets sets;
    size_t messages;
};

static void observe(void *context, const struct engine_output *output)
{
    struct training *training = context;

    feed_log_add(&training->sets.log, output);
    if (!output->is_job)
        train_show_reading(++training->messages);
}

static bool read_outcomes(const char *path, const struct settings *settings,
                          struct outcome_file *outcomes, struct error *err)
{
    if (!outcome_file_read(path, settings->scoring.zone, outcomes, err))
        return false;
    return outcomes->has_times ||
           FAIL(err,
                "%s has no `time` column, so the sets before an event cannot be told from "
                "those after it",
                path);
}

/* Sets *all_read, and returns whether the sets can be used. */
static bool read_sets(struct training *training, const struct settings *settings,
                      struct operands files, bool *all_read, struct error *err)
{
    const char *path = training->options.outcomes;
    struct outcome_file outcomes = {0};
    bool ready = !path || read_outcomes(path, settings, &outcomes, err);

    sets_begin(&training->sets, &settings->scoring, training->horizon_hours * HOUR);
    if (ready) {
        struct replay replay = replay_begin(&training->sets.config);

        replay.observe = observe;
        replay.context = training;
        replay.retires = true;
        *all_read = replay_files(&replay, files, configuration_largest_message(settings));
        train_show_progress("");
        ready = sets_collect(&training->sets, replay.engine, path ? &outcomes : NULL,
                             training->repeat_minutes * MINUTE, err);
        replay_end(&replay);
    }
    outcome_file_free(&outcomes);
    return ready;
}

static bool save(const struct training *training, const struct holdout *holdout,
                 struct model *model, struct error *err)
{
    const struct match *others = &holdout->others;
    const struct paging *paging = &others->pagings[PACE_OF_PAGER];
    const struct model_figure figures[] = {
        {"auc", others->auc.value},
        {"auc_low", others->auc.low},
        {"auc_high", others->auc.high},
        {"news2_auc", others->news2_auc.value},
        {"repeat_minutes", (double)training->repeat_minutes},
        {"share_caught", paging->own.share_caught.value},
        {"alerts_per_100_patient_days", paging->own.alerts_per_100_days},
        {"news2_share_caught", paging->news2.share_caught.value},
        {"news2_alerts_per_100_patient_days", paging->news2.alerts_per_100_days},
        {"latest_auc", holdout->latest.auc.value},
        {"latest_news2_auc", holdout->latest.news2_auc.value},
    };
    char data[200], measured[160];

    snprintf(data, sizeof data, "%zu stays of %zu patients, of whom %zu had %s", holdout->stays,
             holdout->patients, holdout->patients_with_event,
             training->options.outcomes ? "the event in an outcomes file"
                                        : "intensive care or died");
    snprintf(measured, sizeof measured,
             "%d-fold cross-validation by patient, then a test on the latest fifth of the stays",
             HOLDOUT_FOLDS);
    *model = (struct model){
        .score = built_in_score(SCORE_DETERIORATION)->name,
        .provenance = {data, NULL, measured, figures, COUNT_OF(figures), holdout->training_stays},
        .kind = MODEL_TERMS,
        .terms = holdout->model,
        .horizon = training->sets.horizon,
        .cutoff = holdout->cutoff,
    };
    return train_save(&training->options, model, err);
}

static int fit_and_report(struct training *training, const struct provenance_of_report *made)
{
    const struct holdout_options options = {(uint64_t)training->options.seed, training->cutoff,
                                            !training->no_refit, train_show_fit};
    struct holdout holdout;
    struct holdout_run run = {&training->sets, &holdout, training->options.outcomes != NULL,
                              options.refits};
    struct model model;
    struct error err;

    if (!holdout_run(&holdout, &training->sets, &options, &err)) {
        bool may_lack_wards = !run.outcomes_from_file && !training->sets.log.saw_intensive_care;

        log_error("%s%s", err.text,
                  may_lack_wards ? ". No transfer to intensive care was seen: set "
                                   "intensive_care_wards, or give --outcomes"
                                 : "");
        holdout_free(&holdout);
        return EXIT_FAILURE;
    }
    log_info("the last fit took %.1f seconds of processor time", holdout.fit_seconds);
    if (holdout.shortfall) {
        log_error("no model was saved: %s", holdout.shortfall);
    } else if (!save(training, &holdout, &model, &err)) {
        log_error("%s", err.text);
    } else {
        run.path = training->options.output;
        run.name = model.name;
    }

    struct report *report = holdout_report(&run);

    provenance_add(report, made);

    int status = publish_report(report, &training->options.publish);

    holdout_free(&holdout);
    return run.path ? status : EXIT_FAILURE;
}

static void check_options(const struct usage *usage, const struct training *training)
{
    if (training->horizon_hours < 1 || training->horizon_hours > MOST_HORIZON_HOURS)
        usage_error(usage, "--horizon-hours runs from 1 to %d", MOST_HORIZON_HOURS);
    if (training->repeat_minutes > MOST_HORIZON_HOURS * HOUR / MINUTE)
        usage_error(usage, "--repeat-minutes can be at most a week");
    if (training->cutoff <= 0 || training->cutoff >= 1)
        usage_error(usage, "--cutoff is a risk between 0 and 1, such as 0.05");
}

int train_deterioration(int argc, char **argv)
{
    struct training training = {TRAIN_DEFAULTS, 24, DEFAULT_ALERT_RULES.repeat_after / MINUTE, NAN};
    const struct option_row options[] = {
        TRAIN_OPTION_ROWS(&training.options, "a CSV of visit, outcome and time, in place of ADT's"),
        {"horizon-hours", 0, "N", "how far ahead it predicts; default: 24",
         .integer = &training.horizon_hours},
        {"repeat-minutes", 0, "N", "the pager's, for counting alerts; default: 60",
         .integer = &training.repeat_minutes},
        {"cutoff", 0, "RISK", "default: that which catches as many as NEWS2 5",
         .real = &training.cutoff},
        {"no-refit", 0, NULL, "keep the latest stays out of the saved model",
         .flag = &training.no_refit},
        {0},
    };
    const struct usage usage = {
        "acuity train deterioration",
        "FILE...",
        "Fits a model of intensive care or death to the vital signs and tests in HL7\n"
        "files. Outcomes come from the feed, unless --outcomes gives them. The model is\n"
        "saved only if it beats NEWS2 on patients, and on the latest stays, that it was\n"
        "not fitted to.",
        options,
        1,
        ANY_NUMBER};
    struct operands files = train_read_options(&usage, argc, argv, &training.options);
    struct error err;
    bool all_read = false;
    int status = EXIT_FAILURE;

    check_options(&usage, &training);

    struct settings *settings = configuration_load(training.options.config);
    const struct provenance_of_report made = {
        usage.command, argc, argv, files, training.options.outcomes, .settings = settings};

    if (model_may_replace(training.options.output, &err) &&
        read_sets(&training, settings, files, &all_read, &err))
        status = fit_and_report(&training, &made);
    else
        log_error("%s", err.text);
    sets_free(&training.sets);
    settings_free(settings);
    return all_read ? status : EXIT_FAILURE;
}
