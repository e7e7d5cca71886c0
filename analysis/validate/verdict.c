#include "analysis/validate/verdict.h"

#include "analysis/report/figure.h"
#include "analysis/validate/episodes_report.h"

#include <ctype.h>

/* Patients with the outcome, and without, that it takes to approve (Collins and others, Stat Med
 * 2016) and to condemn. With fewer than the second, the intervals themselves are doubtful. */
enum { ENOUGH_TO_APPROVE = 100, ENOUGH_TO_CONDEMN = 20 };

#define USELESS_AUC 0.6
#define FAIR_AUC 0.7
#define STRONG_AUC 0.8
#define ENOUGH_CAUGHT 0.5

struct judgement judge_ranking(struct estimate auc)
{
    if (auc.high < 0.5)
        return (struct judgement){VERDICT_POOR, "ranks patients the wrong way round"};
    if (auc.high < USELESS_AUC)
        return (struct judgement){VERDICT_POOR, "ranks patients little better than chance"};
    if (!(auc.low > 0.5))
        return (struct judgement){VERDICT_POOR, "is not shown to rank better than chance"};
    if (auc.low >= STRONG_AUC)
        return (struct judgement){VERDICT_GOOD, "ranks patients well"};
    if (auc.low >= FAIR_AUC)
        return (struct judgement){VERDICT_GOOD, "ranks patients fairly well"};
    return (struct judgement){VERDICT_CAUTION, auc.high < FAIR_AUC
                                                   ? "ranks patients only weakly"
                                                   : "may rank patients only weakly"};
}

static bool is_surely_accurate(struct estimate estimate)
{
    return estimate.low >= LEAST_ACCURATE && estimate.high <= MOST_ACCURATE;
}

/* A line can fit well overall while one part of the range is far out. */
static bool has_stray_tenth(const struct assessment *assessment)
{
    const struct hosmer_lemeshow *test = &assessment->hosmer_lemeshow;

    for (size_t i = 0, start = 0; i < test->group_count; start += test->groups[i++].count) {
        struct estimate rate = risk_group_rate(assessment->predictions, start, &test->groups[i]);
        double risk = test->groups[i].expected / (double)test->groups[i].count;

        if (rate.low > risk * MOST_ACCURATE + 0.005 || rate.high < risk * LEAST_ACCURATE - 0.005)
            return true;
    }
    return false;
}

static struct judgement judge_risks(const struct assessment *assessment)
{
    struct estimate ratio = assessment->calibration.ratio, slope = assessment->calibration.slope;

    if (ratio.low > MOST_ACCURATE)
        return (struct judgement){VERDICT_POOR, "understates the risk"};
    if (ratio.high < LEAST_ACCURATE)
        return (struct judgement){VERDICT_POOR, "overstates the risk"};
    if (slope.high < LEAST_ACCURATE)
        return (struct judgement){VERDICT_POOR, "gives risks that are too extreme"};
    if (slope.low > MOST_ACCURATE)
        return (struct judgement){VERDICT_POOR, "gives risks that are too alike"};
    if (is_surely_accurate(ratio) && is_surely_accurate(slope))
        return has_stray_tenth(assessment)
                   ? (struct judgement){VERDICT_CAUTION, "is off in part of the range of risk"}
                   : (struct judgement){VERDICT_GOOD, "gives accurate risks"};
    if (ratio.low > 1 && !is_surely_accurate(ratio))
        return (struct judgement){VERDICT_CAUTION, "understates the risk somewhat"};
    if (ratio.high < 1 && !is_surely_accurate(ratio))
        return (struct judgement){VERDICT_CAUTION, "overstates the risk somewhat"};
    return (struct judgement){VERDICT_CAUTION, "is not shown to give accurate risks"};
}

static struct judgement judge_episodes(const struct episode_figures *figures)
{
    struct estimate caught = figures->share_caught;
    bool beats_chance = caught.low > figures->caught_at_random;

    if (caught.high < ENOUGH_CAUGHT)
        return (struct judgement){beats_chance ? VERDICT_CAUTION : VERDICT_POOR,
                                  "misses most episodes"};
    if (!beats_chance)
        return (struct judgement){VERDICT_CAUTION,
                                  caught.high < figures->caught_at_random
                                      ? "catches fewer episodes than random alerts would"
                                      : "is not shown to catch more episodes than random alerts"};
    if (!(caught.low > ENOUGH_CAUGHT))
        return (struct judgement){VERDICT_CAUTION, "may miss half of the episodes"};
    return (struct judgement){VERDICT_GOOD, "catches most episodes"};
}

static void describe_risks(struct buffer *out, const struct assessment *assessment)
{
    const struct calibration *calibration = &assessment->calibration;

    buffer_printf(
        out,
        assessment->plan.rows_share_outcomes
            ? "It expected %s results to be followed by the outcome, and %s were: a ratio of %s. "
            : "It predicted %s outcomes, and there were %s: a ratio of %s. ",
        figure_count((size_t)llround(calibration->expected)).text,
        figure_count(assessment->events).text, figure_estimate(calibration->ratio, 2).text);
    if (isnan(calibration->slope.value))
        buffer_printf(out, "There is no calibration slope, since %s. ",
                      assessment->distinct_values == 1
                          ? "every prediction is the same"
                          : "the predictions split the outcomes perfectly; check that they were "
                            "made without knowing them");
    else
        buffer_printf(out, "The calibration slope, ideally 1, is %s. ",
                      figure_estimate(calibration->slope, 2).text);
    if (assessment->certain_and_wrong)
        buffer_add_string(out, "Some predictions of exactly 0 or 1 were wrong, and these weigh "
                               "heavily on the slope. ");
}

static void describe(struct buffer *out, const struct assessment *assessment)
{
    const struct cutoff *cutoff = &assessment->cutoffs[assessment->plan.main_threshold];
    const char *cutoff_name = assessment->plan.threshold_names[assessment->plan.main_threshold];

    if (assessment->episodes)
        episodes_describe(out, assessment);
    buffer_printf(out, "%s %.0f%% of the time: AUC %s. ",
                  assessment->plan.rows_share_outcomes
                      ? "A result that the outcome followed was higher than another"
                      : "A patient who had the outcome scored higher than one who did not",
                  100 * assessment->auc.value, figure_estimate(assessment->auc, 3).text);
    if (!assessment->plan.points)
        describe_risks(out, assessment);
    if (cutoff_name && cutoff->ppv.n && !assessment->plan.rows_share_outcomes)
        buffer_printf(out,
                      "Alerting at %s catches %s of outcomes, and %s of those alerts are right. ",
                      cutoff_name, figure_percent(cutoff->sensitivity.estimate.value).text,
                      figure_percent(cutoff->ppv.estimate.value).text);
}

static void publish(struct report *report, enum report_verdict rating, struct buffer *headline,
                    struct buffer *text)
{
    struct json *json = report_json(report);

    text->length = text_trim(buffer_text(text)).length;
    report_verdict(report, rating, buffer_string(headline), "%s", buffer_string(text));
    json_open_object(json, "verdict");
    json_string(json, "rating", report_verdict_name(rating));
    json_text(json, "headline", buffer_text(headline));
    json_text(json, "text", buffer_text(text));
    json_close_object(json);
    buffer_free(headline);
    buffer_free(text);
}

void verdict_add_unknown(struct report *report, const char *name, const char *why)
{
    struct buffer headline = {0}, text = {0};

    buffer_printf(&headline, "%s could not be checked", name);
    buffer_printf(&text, "%c%s", toupper((unsigned char)why[0]), why + 1);
    publish(report, VERDICT_UNKNOWN, &headline, &text);
}

/* Such as "A, and B, but C": a clause turns with "but" when it changes between praise and blame,
 * and back again with "though". */
static enum report_verdict join_judgements(struct buffer *headline,
                                           const struct judgement *judgements, size_t count)
{
    enum report_verdict worst = VERDICT_GOOD;
    const struct judgement *last = NULL;
    const char *turn = ", but";

    for (const struct judgement *next = judgements; next < judgements + count; next++) {
        if (!next->words)
            continue;
        bool turns = last && (last->rating == VERDICT_GOOD) != (next->rating == VERDICT_GOOD);

        buffer_printf(headline, "%s %s", turns ? turn : last ? ", and" : "", next->words);
        if (turns)
            turn = ", though";
        worst = GREATER(worst, next->rating);
        last = next;
    }
    return worst;
}

static enum report_verdict word_headline(struct buffer *headline, const char *name,
                                         const struct assessment *assessment)
{
    size_t fewer = LESSER(assessment->patients_with, assessment->patients_without);
    struct judgement ranking = judge_ranking(assessment->auc), risks = {VERDICT_GOOD};
    struct judgement episodes = {VERDICT_GOOD};

    if (!assessment->plan.points)
        risks = judge_risks(assessment);
    if (assessment->episodes)
        episodes = judge_episodes(&assessment->episodes[assessment->plan.main_threshold]);
    bool condemned = fewer >= ENOUGH_TO_CONDEMN &&
                     (risks.rating == VERDICT_POOR || episodes.rating == VERDICT_POOR ||
                      assessment->auc.high < USELESS_AUC);

    if (fewer < ENOUGH_TO_APPROVE && !condemned) {
        buffer_printf(headline, "%s cannot be judged yet: too few %s", name,
                      fewer == assessment->patients_with ? "events" : "non-events");
        return VERDICT_UNKNOWN;
    }
    struct judgement all[] = {ranking, risks, episodes};

    /* Too few patients can show a fault, but cannot earn praise. */
    for (size_t i = 0; i < COUNT_OF(all) && fewer < ENOUGH_TO_APPROVE; i++) {
        if (all[i].rating == VERDICT_GOOD)
            all[i].words = NULL;
    }
    buffer_add_string(headline, name);
    return join_judgements(headline, all, COUNT_OF(all));
}

void verdict_add(struct report *report, const struct verdict_subject *subject,
                 const struct assessment *assessment)
{
    const char *name = subject->name, *reservations = subject->reservations;
    const char *remarks = subject->remarks ? subject->remarks : "";
    struct buffer headline = {0}, text = {0};

    if (subject->outcome)
        buffer_printf(&text, "The outcome is %s. ", subject->outcome);
    if (!assessment->measured) {
        buffer_add_string(&text, "It cannot be measured: ");
        assessment_add_shortage(&text, assessment);
        buffer_printf(&text, ". %s%s", reservations, remarks);
        verdict_add_unknown(report, name, buffer_string(&text));
        buffer_free(&text);
        return;
    }
    enum report_verdict rating = word_headline(&headline, name, assessment);

    if (LESSER(assessment->patients_with, assessment->patients_without) < ENOUGH_TO_APPROVE)
        buffer_printf(&text,
                      "%s patients had the outcome and %s %s. A firm judgement needs %d of "
                      "each, so these figures are rough. ",
                      figure_count(assessment->patients_with).text,
                      figure_count(assessment->patients_without).text,
                      assessment->plan.rows_share_outcomes ? "had a result that it did not follow"
                                                           : "did not",
                      ENOUGH_TO_APPROVE);
    describe(&text, assessment);
    buffer_printf(&text, "%s%s", reservations, remarks);
    if (rating == VERDICT_GOOD && *reservations) {
        rating = VERDICT_CAUTION;
        buffer_add_string(&headline, ", with reservations");
    }
    publish(report, rating, &headline, &text);
}
