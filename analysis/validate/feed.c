#include "analysis/validate/feed.h"

#include "analysis/report/figure.h"
#include "analysis/validate/feed_target.h"
#include "scoring/models/models.h"

struct validation {
    const struct feed_request *request;
    struct feed_log *log;
    struct feed_scope scope;
    struct feed_cases cases;
};

bool feed_find_target(const char *name, int *target)
{
    for (*target = 0; *target < TARGET_COUNT; ++*target) {
        if (text_is_any_case(text_of(name), target_of(*target).name))
            return true;
    }
    return false;
}

static struct feed_target target_at(const struct validation *validation, int index)
{
    return (struct feed_target){index, &validation->cases, validation->log,
                                validation->scope.outcomes &&
                                    validation->scope.outcomes_target == index};
}

static bool is_wanted(const struct validation *validation, int index)
{
    return validation->request->only == EVERY_TARGET || validation->request->only == index;
}

/* The one score but NEWS2 that the feed gave results for, or EVERY_TARGET. */
static int lone_score(const struct feed_log *log)
{
    unsigned seen = 0;

    for (size_t i = 0; i < log->visits.count; i++) {
        for (size_t j = 0; j < log->visits.items[i].versions.count; j++)
            seen |= 1U << log->visits.items[i].versions.items[j].score;
    }
    seen &= ~(1U << SCORE_NEWS2);
    return __builtin_popcount(seen) == 1 ? __builtin_ctz(seen) : EVERY_TARGET;
}

static bool aim_outcomes(struct validation *validation, struct error *err)
{
    static const struct {
        const char *prefix;
        int target;
    } columns[] = {
        {"readmi", SCORE_READMISSION}, {"admitted", SCORE_GAPS}, {"returned", TARGET_GAPS_RETURN}};
    const struct feed_request *request = validation->request;
    int *target = &validation->scope.outcomes_target;

    *target = request->only;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!text_starts_with(request->outcomes->column, text_of(columns[i].prefix)))
            continue;
        if (!is_wanted(validation, columns[i].target))
            return FAIL(err, "the column \"%.*s\" is the outcome of %s, not of %s",
                        TEXT_ARGS(request->outcomes->column), target_of(columns[i].target).name,
                        target_of(request->only).name);
        *target = columns[i].target;
    }
    if (*target == EVERY_TARGET)
        *target = lone_score(validation->log);
    return *target != EVERY_TARGET ||
           FAIL(err, "say with --score which score the outcomes are for");
}

static struct figure date_of(const struct feed_log *log, int64_t time)
{
    return figure_date(time + timezone_offset(log->config->zone, time));
}

static void add_opening(struct report *report, const struct validation *validation)
{
    const struct feed_log *log = validation->log;
    int64_t from = GREATER(log->span.start, validation->scope.since);
    int64_t to = LESSER(feed_span_end(&log->span), validation->scope.until);
    struct json *json = report_json(report);

    report_subtitle(report, "From %s to %s, going by the %s messages that acuityd uses.",
                    date_of(log, from).text, date_of(log, to).text,
                    figure_count(log->messages).text);
    json_count(json, "messages", log->messages);
    json_time(json, "from", from);
    json_time(json, "to", to);
    report_note(report,
                "Each result counts as it stood before its outcome was known. Staff who act "
                "on a score can prevent what it predicts, which makes it look worse than it "
                "is. The feed does not show what happened at home or in other hospitals.");
}

/* Returns how many had results. */
static size_t add_targets(struct report *report, const struct validation *validation)
{
    struct buffer silent = {0};
    size_t added = 0;

    json_open_object(report_json(report), "scores");
    for (int i = 0; i < BUILT_IN_SCORES + 1; i++) {
        /* GAPS's two outcomes stand together. */
        int index = i <= SCORE_GAPS ? i : i == SCORE_GAPS + 1 ? TARGET_GAPS_RETURN : i - 1;
        struct feed_target target = target_at(validation, index);

        if (!is_wanted(validation, index))
            continue;
        if (feed_target_has_results(&target)) {
            feed_target_add(report, &target, &validation->request->plan);
            added++;
        } else {
            buffer_printf(&silent, "%s%s", silent.length ? ", " : "", target_of(index).name);
        }
    }
    json_close_object(report_json(report));
    if (silent.length)
        report_subtitle(report, "Not checked, for want of any result: %s.", buffer_string(&silent));
    buffer_free(&silent);
    return added;
}

static bool has_model(const struct validation *validation, int index)
{
    return index < BUILT_IN_SCORES &&
           models_get(validation->log->config->models, (enum score_id)index);
}

static bool choose_for_recalibration(const struct validation *validation, int *chosen,
                                     struct error *err)
{
    size_t fit = 0;

    *chosen = validation->request->only;
    if (*chosen != EVERY_TARGET)
        return has_model(validation, *chosen) ||
               FAIL(err, "%s has no model to recalibrate", target_of(*chosen).name);
    for (int i = 0; i < BUILT_IN_SCORES; i++) {
        struct feed_target target = target_at(validation, i);
        struct predictions rows = feed_target_predictions(&target, false);

        if (has_model(validation, i) && recalibration_has_enough(&rows)) {
            *chosen = i;
            fit++;
        }
        predictions_free(&rows);
    }
    if (!fit)
        return FAIL(err,
                    "too few events to recalibrate: a score needs %d patients with the outcome "
                    "and %d without",
                    ENOUGH_TO_RECALIBRATE, ENOUGH_TO_RECALIBRATE);
    return fit == 1 || FAIL(err, "say with --score which score to recalibrate");
}

/* Only a complete result shows one risk, so those are preferred while they are most of the data. */
static bool recalibrate(struct report *report, const struct validation *validation,
                        struct error *err)
{
    const struct feed_request *request = validation->request;
    int index;

    if (!choose_for_recalibration(validation, &index, err))
        return false;
    struct feed_target target = target_at(validation, index);

    if (feed_target_misses_intensive_care(&target))
        return FAIL(err, "no patient was in any of the intensive_care_wards, so a model fitted to "
                         "these outcomes would understate the risk");
    struct predictions rows = feed_target_predictions(&target, true);
    const char *data = "complete results from the local feed";

    if (rows.count < validation->cases.targets[index].count &&
        (2 * rows.count < validation->cases.targets[index].count ||
         !recalibration_has_enough(&rows))) {
        predictions_free(&rows);
        rows = feed_target_predictions(&target, false);
        data = "results from the local feed, with incomplete ones at their least value";
    }
    bool saved = recalibration_save(
        report, &rows, models_get(validation->log->config->models, (enum score_id)index), data,
        &request->recalibration, request->plan.resampling.seed, err);

    predictions_free(&rows);
    return saved;
}

static bool describe(struct report **report, const struct validation *validation, struct error *err)
{
    *report = report_new("Validation of the scores on this hospital's patients");
    add_opening(*report, validation);
    if (!add_targets(*report, validation)) {
        report_free(*report);
        *report = NULL;
        return FAIL(err, "there are no results to validate; 'acuity inspect' shows what a feed "
                         "lacks");
    }
    bool done = !validation->request->recalibration.path || recalibrate(*report, validation, err);

    assessment_add_glossary(*report);
    return done;
}

bool feed_validate(struct report **report, struct feed_log *log, struct engine *engine,
                   const struct feed_request *request, struct error *err)
{
    struct validation validation = {
        request, log, {request->since, request->until, request->outcomes}};

    *report = NULL;
    bool done = (!request->outcomes || aim_outcomes(&validation, err)) &&
                feed_cases_collect(&validation.cases, log, engine, &validation.scope, err) &&
                describe(report, &validation, err);

    feed_cases_free(&validation.cases);
    return done;
}
