/* A chart as a score: when it has a result, and what that is. */
#include "scoring/charts/chart_score.h"

#include "scoring/charts/inputs.h"
#include "scoring/charts/oxygen_trend.h"
#include "scoring/charts/population.h"
#include "scoring/publish/currency.h"
#include "scoring/state/readings/orders.h"

#define JUST_OBSERVED HOUR

static bool has_set(const struct occasion *at)
{
    struct stay own = stay_own_part(at->stay);
    struct readings found = {.time = at->time + 1};
    struct reading reading;

    while (stay_latest(&own, READING_KINDS, at->time - SET_SPAN, found.time - 1, &found)) {
        while (readings_next(&found, &reading)) {
            if (reading.set_time == at->time && chart_reads(at->chart, reading.concept, true))
                return true;
        }
    }
    return false;
}

/* Whether a result with figures is the latest that stands, from one time to another. */
static bool has_figures_in(const struct occasion *at, int64_t from, int64_t to)
{
    struct chain chain;

    return latest_unwithdrawn(at->stay, score_number(at->chart->score.name),
                              (struct span){from, to}, &chain) &&
           chain.status != STATUS_NOT_SCORED;
}

/* When somebody ends end-of-life care, the sets that still count are scored after all. */
static bool is_about_to_resume(const struct occasion *at)
{
    struct setting_in_force later;

    return stay_setting(at->stay, CONCEPT_END_OF_LIFE, at->time + RESUMES_WITHIN, &later) &&
           later.reading.value == 0 &&
           (later.reading.marks & MARK_ENDED || !(later.reading.marks & MARK_ORDER)) && has_set(at);
}

static enum reason exclusion(const struct occasion *at, uint64_t *flags)
{
    const struct chart *chart = at->chart;

    if (at->age >= 0 && at->age < chart->ages.least)
        return REASON_UNDER_AGE;
    if (chart->end_of_life && stay_setting_is_on(at->stay, CONCEPT_END_OF_LIFE, at->time) &&
        !is_about_to_resume(at))
        return REASON_END_OF_LIFE;
    /* A result that went out before a pregnancy was known stands, whatever that is dated. */
    if (chart->pregnant == MUST_NOT_BE && at->is_pregnant &&
        (at->stay->visit->pregnancy_was_missed || !has_figures_in(at, at->time, at->time)))
        return REASON_PREGNANT;
    *flags |= at->flags | (chart->pregnant == MUST_NOT_BE && visit_is_obstetric(at->stay->visit)
                               ? FLAG_BIT(FLAG_OBSTETRIC)
                               : 0);
    return REASON_NONE;
}

/* A pregnancy takes the patient off her old chart at once. If she has just been observed, the new
 * one starts from those readings. */
static bool scoring_starts(const struct occasion *at)
{
    const struct kind_list kinds = readings_of(CONCEPT_PREGNANT, CHARTED);
    struct stay own = stay_own_part(at->stay);
    struct readings found;

    return at->chart->pregnant == MUST_BE &&
           stay_latest(&own, kinds_in(&kinds), at->time, at->time, &found) &&
           stay_latest(at->stay, CHARTED_VITAL_KINDS, at->time - JUST_OBSERVED, at->time, &found) &&
           !occasion_of(at->chart, at->stay, at->time - 1).is_pregnant;
}

/* Observations often stop when scoring does, so the moment at which it stops has a result of its
 * own, which takes the last total off show. One that lies ahead is left to the first set after it.
 */
static bool scoring_stops(const struct occasion *at, enum reason reason)
{
    const struct kind_list kinds =
        readings_of(reason == REASON_PREGNANT ? CONCEPT_PREGNANT : CONCEPT_END_OF_LIFE, CHARTED);
    struct stay own = stay_own_part(at->stay);
    struct readings found;

    return (reason == REASON_PREGNANT || reason == REASON_END_OF_LIFE) &&
           at->time <= at->stay->visit->last_heard + SET_SPAN &&
           stay_latest(&own, kinds_in(&kinds), at->time, at->time, &found) &&
           has_figures_in(at, NO_TIME, at->time - 1);
}

static struct scored_reading find_in_stay(const void *context, const struct parameter *parameter,
                                          const struct conditions *patient)
{
    const struct occasion *at = context;
    /* On a children's chart, an unknown age has the youngest's limits. */
    int plausible_age =
        at->age < 0 && at->chart->age_hint_count ? (int)at->chart->ages.least : at->age;
    struct scored_reading scored =
        input_in_force(&(struct search_for){at->stay, parameter, patient, plausible_age}, at->time,
                       at->chart->oxygen_carried);

    if (scored.found && scored.reading.flags & READING_UNRECORDABLE)
        scored.flags |= FLAG_BIT(FLAG_UNRECORDABLE);
    return scored;
}

/* What the tables depend on, when every reading is there and the total is still a range. */
static void add_unknown_conditions(const struct occasion *at, struct finding *finding)
{
    if (at->age < 0)
        finding_add_input(finding, CONCEPT_AGE)->missing = true;
    if (at->chart->minds_birth && at->hours_since_birth < 0)
        finding_add_input(finding, CONCEPT_DELIVERY_TIME)->missing = true;
}

static void add_figures(const struct occasion *at, struct finding *finding)
{
    const struct chart *chart = at->chart;
    struct setting_in_force settings[MOST_CHART_SETTINGS] = {0};
    struct conditions patient;

    patient.count = 0;
    if (at->age >= 0)
        patient.items[patient.count++] = (struct condition){CONCEPT_AGE, {at->age, at->age}};
    if (chart->minds_birth && at->hours_since_birth >= 0)
        patient.items[patient.count++] = (struct condition){
            CONCEPT_HOURS_SINCE_BIRTH, {at->hours_since_birth, at->hours_since_birth}};
    for (size_t i = 0; i < chart->setting_count; i++) {
        const struct reading *reading = &settings[i].reading;

        if (!stay_setting(at->stay, chart->settings[i].concept, at->time, &settings[i]))
            settings[i].reading = (struct reading){.value = chart->settings[i].fallback};
        if (!reading->rejection)
            patient.items[patient.count++] =
                (struct condition){chart->settings[i].concept, {reading->value, reading->value}};
    }
    chart_add_parameters(chart, &patient, find_in_stay, at, finding);
    for (size_t i = 0; i < chart->setting_count; i++) {
        enum concept concept = chart->settings[i].concept;

        if (settings[i].reading.rejection)
            reading_fill_input(&settings[i].reading, finding_add_input(finding, concept));
        else
            finding_add_setting(finding, concept, settings[i].reading.value);
        finding->flags |= settings[i].carried ? FLAG_BIT(FLAG_CARRIED) : 0;
    }
    if (chart->minds_birth && at->has_given_birth)
        finding_add_setting(finding, CONCEPT_HOURS_SINCE_BIRTH, at->hours_since_birth);
    if (finding->value != finding->value_max && !finding_missing_count(finding))
        add_unknown_conditions(at, finding);
    if (chart->watches_oxygen && oxygen_is_rising(at->stay, at->time))
        finding->flags |= FLAG_BIT(FLAG_OXYGEN_RISING);
    chart_conclude(chart, finding);
    chart_apply_triggers(chart, &patient, find_in_stay, at, finding);
}

static bool would_escalate(const struct occasion *at)
{
    struct finding trial;

    finding_clear(&trial);
    add_figures(at, &trial);
    finding_gather_flags(&trial);
    return finding_escalates(&trial);
}

static bool escalates_on_other_chart(const struct occasion *at)
{
    const struct other_charts *others = &at->chart->score.other_charts;

    for (size_t i = 0; i < others->count; i++) {
        const struct occasion there = occasion_of(chart_of(others->items[i]), at->stay, at->time);
        uint64_t flags = 0;

        if (there.is_in_cohort && !exclusion(&there, &flags) &&
            (has_set(&there) || scoring_starts(&there)) && would_escalate(&there))
            return true;
    }
    return false;
}

/* The first set on another chart takes this one's last total off show. */
static bool give_notice_of_change(const struct occasion *at, struct finding *finding)
{
    finding->reason = REASON_NOT_IN_COHORT;
    if (!at->may_have_left || !has_set(at) || !has_figures_in(at, NO_TIME, at->time - 1))
        return false;
    finding->status = STATUS_NOT_SCORED;
    finding->reason = REASON_CHART_CHANGED;
    return true;
}

/* Some destinations may not take the chart that has the patient instead. */
static void give_notice(const struct occasion *at, bool is_sick_elsewhere, struct finding *finding)
{
    bool could_be_scored =
        finding->reason == REASON_PREGNANT ||
        (finding->reason == REASON_UNDER_AGE && at->age >= at->chart->valid_from_age);
    bool is_sick_here = could_be_scored && would_escalate(at);

    finding->status = STATUS_NOT_SCORED;
    if (is_sick_here || is_sick_elsewhere)
        finding->flags |= FLAG_BIT(FLAG_WOULD_ESCALATE);
    if (is_sick_elsewhere && !is_sick_here && finding->reason == REASON_PREGNANT)
        finding->flags |= FLAG_BIT(FLAG_MATERNITY_ONLY);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is that of every score. */
bool chart_evaluate(const struct score *score, const struct stay *stay, struct finding *finding,
                    int64_t *time)
{
    const struct occasion at = occasion_of(chart_of(score), stay, *time);

    if (!at.is_in_cohort)
        return give_notice_of_change(&at, finding);

    enum reason reason = exclusion(&at, &finding->flags);
    uint64_t carried = at.flags & FLAG_BIT(FLAG_PREGNANCY_CARRIED);
    bool is_sick_elsewhere = reason != REASON_END_OF_LIFE &&
                             (reason == REASON_UNDER_AGE || at.is_pregnant || carried) &&
                             escalates_on_other_chart(&at);

    /* While a pregnancy is in doubt, or before it was known, no total may reassure falsely. */
    if (is_sick_elsewhere && reason == REASON_NONE && !would_escalate(&at))
        reason = REASON_PREGNANT;
    if (!is_sick_elsewhere && !has_set(&at) &&
        !(reason ? scoring_stops(&at, reason) : scoring_starts(&at))) {
        finding->reason = REASON_NO_INPUTS;
        return false;
    }
    finding->reason = reason;
    finding->flags |= carried;
    if (reason != REASON_NONE) {
        give_notice(&at, is_sick_elsewhere, finding);
        return true;
    }
    add_figures(&at, finding);
    /* The other chart may call for more than this one's band does. */
    if (carried && is_sick_elsewhere)
        finding->flags |= FLAG_BIT(FLAG_WOULD_ESCALATE);
    return true;
}

enum reason chart_exclusion(const struct score *score, const struct stay *stay, int64_t time)
{
    const struct occasion at = occasion_of(chart_of(score), stay, time);
    uint64_t flags = 0;
    /* A birthday at midnight must not take a sick child's last score off the ward list. */
    bool holds = at.is_in_cohort || (at.may_have_left && has_figures_in(&at, NO_TIME, time));

    return holds ? exclusion(&at, &flags) : REASON_NOT_IN_COHORT;
}
