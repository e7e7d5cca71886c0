#include "analysis/validate/feed/targets.h"

#include "scoring/charts/chart.h"
#include "scoring/models/models.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

static const follower followers[] = {
    [OUTCOME_ADMISSION] = follow_admission,
    [OUTCOME_DETERIORATION] = follow_deterioration,
    [OUTCOME_READMISSION] = follow_readmission,
};

/* Those of the first pager that takes the score. */
static struct alert_rules rules_for(const struct scoring_config *config, size_t place)
{
    for (size_t i = 0; i < config->route_count; i++) {
        const struct route *route = &config->routes[i];

        if (route->pager.is_on && route->scores >> place & 1)
            return (struct alert_rules){route->pager.from_ranks[place], route->pager.repeat_after};
    }
    return DEFAULT_ALERT_RULES;
}

void targets_list(struct targets *targets, const struct scoring_config *config, int64_t horizon)
{
    targets->count = 0;
    for (size_t place = 0; place < config->score_count; place++) {
        const struct score *score = config->scores[place];

        if (score->outcome >= COUNT_OF(followers) ||
            (score->outcome != OUTCOME_ADMISSION && !score->horizon))
            continue;
        struct target *target = &targets->items[targets->count++];

        *target =
            (struct target){score->name,    score->title,  score, place, followers[score->outcome],
                            score->horizon, .wanted = true};
        target->rules = rules_for(config, place);
        if (horizon && target_repeats(target))
            target->horizon = horizon;
        if (score->id != SCORE_GAPS)
            continue;
        target->risk_of_points = gaps_admission_probability;
        targets->items[targets->count++] = (struct target){
            "gaps_return", "GAPS after discharge",  score,         place, follow_return,
            28 * DAY,      gaps_return_probability, .wanted = true};
    }
}

struct target *targets_find(struct targets *targets, struct text name)
{
    for (size_t i = 0; i < targets->count; i++) {
        if (text_is_any_case(name, targets->items[i].name))
            return &targets->items[i];
    }
    return NULL;
}

const struct model *target_model(const struct target *target, const struct scoring_config *config)
{
    enum score_id id;

    return models_find_score(config->models, text_of(target->score->name), &id)
               ? models_get(config->models, id)
               : NULL;
}

double target_value(const struct target *target, const struct scoring_config *config,
                    const struct result_version *version)
{
    if (!target->risk_of_points && !isnan(version->probability))
        return version->probability;
    if (version->points == NO_POINTS)
        return NAN;
    if (target->risk_of_points)
        return target->risk_of_points(config->models, version->points);
    return target_model(target, config) ? NAN : (double)version->points;
}

void target_add_outcome(struct buffer *out, const struct target *target, bool timed)
{
    int hours = (int)(target->horizon / HOUR);

    if (target->from_file && !(timed && target->follow == follow_deterioration)) {
        buffer_add_string(out, "that in the outcomes file");
        return;
    }
    if (target->follow == follow_admission) {
        buffer_add_string(out, "admission, or death in the department");
        return;
    }
    buffer_add_string(out, target->from_file ? "the event in the outcomes file"
                           : target->follow == follow_deterioration ? "intensive care or death"
                           : target->follow == follow_return        ? "admission"
                                                                    : "readmission");
    if (hours > 24 && hours % 24 == 0)
        buffer_printf(out, " within %d days", hours / 24);
    else
        buffer_printf(out, " within %d hour%s", hours, hours == 1 ? "" : "s");
    if (target->follow == follow_return)
        buffer_add_string(out, " of being sent home");
}

PRINTF_LIKE(3)
static void add_cutoff(struct target_plan *chosen, double threshold, const char *name, ...)
{
    struct assessment_plan *plan = &chosen->plan;
    size_t at = plan->threshold_count++;
    va_list arguments;

    assert(at < CUTOFF_PLACES);
    va_start(arguments, name);
    vsnprintf(chosen->names[at], sizeof chosen->names[at], name, arguments);
    va_end(arguments);
    plan->thresholds[at] = threshold;
    plan->threshold_names[at] = chosen->names[at];
}

static void choose_gaps_cutoffs(struct target_plan *chosen, const struct target *target,
                                const struct scoring_config *config)
{
    const int points[] = {config->gaps.very_unlikely_under, config->gaps.likely_over + 1,
                          config->gaps.very_likely_over + 1};

    for (size_t i = 0; i < COUNT_OF(points); i++) {
        chosen->points[i] = points[i];
        add_cutoff(chosen, target->risk_of_points(config->models, points[i]), "%d points or more",
                   points[i]);
    }
    chosen->plan.main_threshold = 1;
}

static void add_total(struct target_plan *chosen, double total)
{
    const struct assessment_plan *plan = &chosen->plan;

    if (plan->threshold_count < MOST_CUTOFFS &&
        (!plan->threshold_count || total > plan->thresholds[plan->threshold_count - 1]))
        add_cutoff(chosen, total, "%g or more", total);
}

/* Each total that starts an escalating band. Returns the points at which one parameter escalates
 * alone, or 0. */
static int add_chart_totals(struct target_plan *chosen, const struct chart *chart)
{
    int alone = 0;

    for (size_t i = 0; i < chart->band_count; i++) {
        const struct chart_band *band = &chart->bands[i];

        if (band->band.escalates && band->any_parameter)
            alone = band->any_parameter;
        else if (band->band.escalates && band->totals.least > 0)
            add_total(chosen, (double)band->totals.least);
    }
    return alone;
}

enum { MOST_RANKS = 16 };

/* For a score that has no chart: the least value that the feed shows in each escalating band. */
static void find_band_starts(const struct target *target, const struct feed_log *log,
                             double starts[MOST_RANKS])
{
    for (size_t rank = 0; rank < MOST_RANKS; rank++)
        starts[rank] = NAN;
    for (size_t i = 0; i < log->visits.count; i++) {
        for (size_t j = 0; j < log->visits.items[i].versions.count; j++) {
            const struct result_version *version = &log->visits.items[i].versions.items[j];
            double *start = &starts[LESSER(version->rank, MOST_RANKS - 1)];

            if (version->score == target->place && version->band_escalates)
                *start = fmin(*start, target_value(target, log->config, version));
        }
    }
}

static const char *band_name(const struct score *score, int rank)
{
    const struct band *band;

    for (size_t i = 0; score->band_at && (band = score->band_at(score, i)); i++) {
        if (band->rank == rank)
            return band->name;
    }
    return "the pager's";
}

static void choose_totals(struct target_plan *chosen, const struct target *target,
                          const struct feed_log *log)
{
    struct assessment_plan *plan = &chosen->plan;
    double starts[MOST_RANKS];
    int alone = 0;

    plan->points = true;
    if (target->score->is_chart) {
        alone = add_chart_totals(chosen, chart_of(target->score));
    } else {
        find_band_starts(target, log, starts);
        for (size_t rank = 0; rank < MOST_RANKS; rank++) {
            if (starts[rank] > 0)
                add_total(chosen, starts[rank]);
        }
    }
    if (!plan->threshold_count)
        add_total(chosen, 1);
    /* The rule that a pager follows can be more than a total. That of the national score is known
     * by its first total, and is judged there unless a site pages otherwise. */
    bool is_national = target->score->id == SCORE_NEWS2 && !target->rules.from_rank;

    if (!is_national)
        plan->main_threshold = plan->threshold_count;
    if (target->rules.from_rank)
        add_cutoff(chosen, AS_IT_ALERTS, "band %s or worse",
                   band_name(target->score, target->rules.from_rank));
    else if (alone && is_national)
        add_cutoff(chosen, AS_IT_ALERTS, "%g or more, or any %d", plan->thresholds[0], alone);
    else
        add_cutoff(chosen, AS_IT_ALERTS, "any escalation");
}

static void choose_risks(struct target_plan *chosen, const struct target *target,
                         const struct feed_log *log, const struct assessment_plan *asked)
{
    struct assessment_plan *plan = &chosen->plan;
    double starts[MOST_RANKS], own = NAN;

    for (size_t i = 0; i < asked->threshold_count; i++)
        add_cutoff(chosen, asked->thresholds[i], "%g%% or more", 100 * asked->thresholds[i]);
    find_band_starts(target, log, starts);
    for (size_t rank = 0; rank < MOST_RANKS; rank++)
        own = fmin(own, starts[rank]);
    if (!isnan(own)) {
        plan->main_threshold = plan->threshold_count;
        add_cutoff(chosen, own, "its own cut-off (%.2g%%)", 100 * own);
    }
    chosen->risks_are_for_another_horizon = target->horizon != target->score->horizon;
    plan->points = chosen->risks_are_for_another_horizon;
}

void target_choose_cutoffs(struct target_plan *chosen, const struct target *target,
                           const struct feed_log *log, const struct assessment_plan *asked)
{
    *chosen = (struct target_plan){
        {.resampling = asked->resampling, .rows_share_outcomes = target_repeats(target)}};
    if (target->risk_of_points)
        choose_gaps_cutoffs(chosen, target, log->config);
    else if (!target_model(target, log->config))
        choose_totals(chosen, target, log);
    else if (target_repeats(target))
        choose_risks(chosen, target, log, asked);
    else
        chosen->plan = *asked;
}
