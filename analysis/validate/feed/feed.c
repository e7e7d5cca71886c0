#include "analysis/validate/feed/feed.h"

#include "analysis/report/figure.h"
#include "analysis/validate/feed/feed_comparison.h"
#include "analysis/validate/feed/feed_rows.h"
#include "base/memory.h"

#include <stdlib.h>

struct validation {
    struct feed_request *request;
    struct feed_log *log;
    struct feed_cases cases, earlier;
    struct feed_target targets[MOST_TARGETS]; /* set for those that are wanted */
};

static bool has_versions(const struct feed_log *log, const struct target *target)
{
    return log->scores_seen >> target->place & 1;
}

static bool aim_by_column(struct feed_request *request, bool *aimed, struct error *err)
{
    static const struct {
        const char *prefix, *target;
    } columns[] = {{"readmi", "readmission"}, {"admitted", "gaps"}, {"returned", "gaps_return"}};

    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct target *target = targets_find(&request->targets, text_of(columns[i].target));

        if (!text_starts_with(request->outcomes->column, text_of(columns[i].prefix)))
            continue;
        if (!target->wanted)
            return FAIL(err, "the column \"%.*s\" is the outcome of %s, not of %s",
                        TEXT_ARGS(request->outcomes->column), target->name, request->only->name);
        *aimed = target->from_file = true;
    }
    return true;
}

/* Says which targets take their outcome from the file. With no --score, times point to the scores
 * that repeat; failing that, it is the only other score that has results. */
static bool aim_outcomes(struct feed_request *request, const struct feed_log *log,
                         struct error *err)
{
    struct target *first = request->targets.items, *end = first + request->targets.count;
    struct target *lone = NULL;
    size_t others = 0, repeating = 0;
    bool aimed = false;

    if (!aim_by_column(request, &aimed, err) || aimed)
        return aimed;
    for (struct target *target = first; target < end; target++) {
        if (!has_versions(log, target) || target->follow == follow_return)
            continue;
        repeating += target_repeats(target);
        others += !target_repeats(target);
        lone = target_repeats(target) ? lone : target;
    }
    bool for_repeating = repeating && (request->outcomes->has_times || !others);

    if (!request->only && !for_repeating && others != 1)
        return FAIL(err, "say with --score which score the outcomes are for");
    for (struct target *target = first; target < end; target++)
        target->from_file = request->only   ? target->wanted
                            : for_repeating ? target_repeats(target)
                                            : target == lone;
    return true;
}

static struct figure date_of(const struct feed_log *log, int64_t time)
{
    return figure_date(time + timezone_offset(log->config->zone, time));
}

static void add_opening(struct report *report, const struct validation *validation)
{
    const struct feed_request *request = validation->request;
    const struct feed_log *log = validation->log;
    int64_t from = GREATER(log->span.start, request->since);
    int64_t to = LESSER(feed_span_end(&log->span), request->until);
    struct json *json = report_json(report);

    report_subtitle(report, "From %s to %s, going by the %s messages that acuityd uses.",
                    date_of(log, from).text, date_of(log, to).text,
                    figure_count(log->messages).text);
    json_count(json, "messages", log->messages);
    json_time(json, "from", from);
    json_time(json, "to", to);
    if (request->earlier_since != NO_TIME) {
        report_subtitle(report, "The earlier period is from %s to %s.",
                        date_of(log, request->earlier_since).text,
                        date_of(log, request->since - 1).text);
        json_time(json, "earlier_from", request->earlier_since);
    }
    report_note(report,
                "Each result counts as it stood before its outcome was known. Staff who act "
                "on a score can prevent what it predicts, which makes it look worse than it "
                "is. The feed does not show what happened at home or in other hospitals.");
}

/* Returns how many had results. */
static size_t add_targets(struct report *report, const struct validation *validation)
{
    const struct feed_request *request = validation->request;
    struct buffer silent = {0};
    size_t added = 0;

    json_open_object(report_json(report), "scores");
    for (size_t i = 0; i < request->targets.count; i++) {
        const struct feed_target *target = &validation->targets[i];

        if (!target->target)
            continue;
        if (!target_cases_has_results(target->cases)) {
            buffer_printf(&silent, "%s%s", silent.length ? ", " : "", target->target->name);
            continue;
        }
        feed_target_add(report, target);
        if (request->result_rows)
            feed_rows_add_results(request->result_rows, target);
        if (request->spell_rows)
            feed_rows_add_spells(request->spell_rows, target);
        added++;
    }
    json_close_object(report_json(report));
    if (silent.length)
        report_subtitle(report, "Not checked, for want of any result: %s.", buffer_string(&silent));
    buffer_free(&silent);
    return added;
}

static const struct feed_target *part_of(const struct validation *validation,
                                         const struct target *target)
{
    return &validation->targets[target - validation->request->targets.items];
}

/* A model that repeats has a cut-off on its risks, which a new line would move. */
static bool can_recalibrate(const struct feed_target *target)
{
    return target->target && target->target->follow != follow_return &&
           !target_repeats(target->target) && target_model(target->target, target->log->config);
}

static const struct feed_target *choose_for_recalibration(const struct validation *validation,
                                                          struct error *err)
{
    const struct target *only = validation->request->only;
    const struct feed_target *chosen = only ? part_of(validation, only) : NULL;
    size_t fit = 0;

    if (chosen && can_recalibrate(chosen))
        return chosen;
    if (chosen) {
        error_set(err, "%s has no model to recalibrate%s", only->name,
                  target_repeats(only) && target_model(only, validation->log->config)
                      ? " apart from its cut-off; train it again"
                      : "");
        return NULL;
    }
    for (const struct feed_target *target = validation->targets;
         target < validation->targets + MOST_TARGETS; target++) {
        if (!can_recalibrate(target))
            continue;
        struct predictions rows =
            target_cases_predictions(target->cases, target->all->patients, false);

        if (recalibration_has_enough(&rows)) {
            chosen = target;
            fit++;
        }
        predictions_free(&rows);
    }
    if (!fit)
        error_set(err,
                  "too few events to recalibrate: a score needs %d patients with the outcome "
                  "and %d without",
                  ENOUGH_TO_RECALIBRATE, ENOUGH_TO_RECALIBRATE);
    else if (fit > 1)
        error_set(err, "say with --score which score to recalibrate");
    return fit == 1 ? chosen : NULL;
}

/* Only a complete result shows one risk, so those are preferred while they are most of the data. */
static bool recalibrate(struct report *report, const struct validation *validation,
                        struct error *err)
{
    const struct feed_request *request = validation->request;
    const struct feed_target *target = choose_for_recalibration(validation, err);

    if (!target)
        return false;
    if (feed_target_misses_intensive_care(target))
        return FAIL(err, "no patient was in any of the intensive_care_wards, so a model fitted to "
                         "these outcomes would understate the risk");
    size_t all = target->cases->counted.count, patients = target->all->patients;
    struct predictions rows = target_cases_predictions(target->cases, patients, true);
    struct recalibration_data data = {"complete results from the local feed"};
    bool complete_only =
        rows.count == all || (2 * rows.count >= all && recalibration_has_enough(&rows));

    if (!complete_only) {
        predictions_free(&rows);
        rows = target_cases_predictions(target->cases, patients, false);
        data.words = "results from the local feed, with incomplete ones at their least value";
    }
    uint64_t *keys =
        feed_cases_training_keys(target->all, target->cases, complete_only, &data.key_count);

    data.keys = keys;
    bool saved =
        recalibration_save(report, &rows, target_model(target->target, target->log->config), &data,
                           &request->recalibration, request->plan.resampling.seed, err);

    free(keys);
    predictions_free(&rows);
    return saved;
}

static bool describe(struct report **report, const struct validation *validation, struct error *err)
{
    const struct feed_request *request = validation->request;

    *report = report_new("Validation of the scores on this hospital's patients");
    add_opening(*report, validation);
    if (!add_targets(*report, validation)) {
        report_free(*report);
        *report = NULL;
        return FAIL(err, "there are no results to validate; 'acuity inspect' shows what a feed "
                         "lacks");
    }
    if (request->rival)
        feed_comparison_add(*report, part_of(validation, request->only),
                            part_of(validation, request->rival));
    bool done = !request->recalibration.path || recalibrate(*report, validation, err);

    assessment_add_glossary(*report);
    return done;
}

static bool collect(struct validation *validation, struct engine *engine, struct error *err)
{
    const struct feed_request *request = validation->request;
    struct feed_scope scope = {&request->targets, request->since,
                               request->until,    request->until,
                               request->outcomes, request->fields,
                               request->repeat,   request->result_rows || request->spell_rows};

    if (!feed_cases_collect(&validation->cases, validation->log, engine, &scope, err))
        return false;
    scope.since = request->earlier_since;
    scope.last = request->since - 1;
    scope.keeps_rows = false;
    return scope.since == NO_TIME ||
           feed_cases_collect(&validation->earlier, validation->log, engine, &scope, err);
}

static void prepare_targets(struct validation *validation)
{
    const struct feed_request *request = validation->request;

    for (size_t i = 0; i < request->targets.count; i++) {
        const struct target *target = &request->targets.items[i];
        struct feed_target *part = &validation->targets[i];

        if (!target->wanted)
            continue;
        *part = (struct feed_target){
            target,
            validation->log,
            &validation->cases,
            &validation->cases.targets[i],
            request->earlier_since == NO_TIME ? NULL : &validation->earlier.targets[i],
            validation->earlier.patients,
            request->outcomes && request->outcomes->has_times,
            request->outcomes ? request->outcomes->events : 0};
        target_choose_cutoffs(&part->chosen, target, validation->log, &request->plan);
        if (!feed_target_has_episodes(part) &&
            isnan(part->chosen.plan.thresholds[part->chosen.plan.main_threshold]))
            part->chosen.plan.main_threshold = 0;
    }
}

bool feed_validate(struct report **report, struct feed_log *log, struct engine *engine,
                   struct feed_request *request, struct error *err)
{
    struct validation *validation = xcalloc(1, sizeof *validation);

    validation->request = request;
    validation->log = log;
    *report = NULL;
    for (size_t i = 0; i < request->targets.count && request->only; i++) {
        struct target *target = &request->targets.items[i];

        target->wanted = target == request->only || target == request->rival;
    }
    bool done =
        (!request->outcomes || aim_outcomes(request, log, err)) && collect(validation, engine, err);

    if (done) {
        prepare_targets(validation);
        done = describe(report, validation, err);
    }
    feed_cases_free(&validation->cases);
    feed_cases_free(&validation->earlier);
    free(validation);
    return done;
}
