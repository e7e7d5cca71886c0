#include "analysis/phenotype/reports/model_section.h"
#include "analysis/phenotype/reports/parts.h"
#include "analysis/phenotype/review_estimates.h"
#include "base/memory.h"

#include <stdlib.h>

/* The conventional border between moderate and substantial agreement (Landis and Koch 1977). */
static const double least_good_kappa = 0.6;

static size_t decided_notes(const struct review *review)
{
    return review->count - review->states[NOTE_MISSING] - review->states[NOTE_DISPUTED];
}

static void add_case_notes(struct report *report, const struct review *review)
{
    static const struct {
        const char *key, *label;
    } states[NOTE_STATE_COUNT] = {
        [NOTE_AGREED] = {"agreed", "Reviewers agreed on case or not"},
        [NOTE_SINGLE] = {"rated_once", "Rated by one reviewer"},
        [NOTE_ADJUDICATED] = {"adjudicated", "Settled by adjudication"},
        [NOTE_DISPUTED] = {"unsettled", "Left out: reviewers disagree"},
        [NOTE_MISSING] = {"missing", "Left out: no verdict"},
    };
    struct json *json = report_json(report);

    report_heading(report, "Case notes");
    report_table(report, "Outcome|>Case notes");
    json_open_object(json, "charts");
    json_count(json, "sampled", review->count);
    json_count(json, "reviewed", decided_notes(review));
    for (size_t i = 0; i < NOTE_STATE_COUNT; i++) {
        json_count(json, states[i].key, review->states[i]);
        report_cell(report, "%s", states[i].label);
        report_cell(report, "%s", figure_count(review->states[i]).text);
    }
    json_close_object(json);
}

static void add_kappa(struct report *report, const char *key, const char *label,
                      const struct rating_table *table)
{
    struct json *json = report_json(report);
    struct agreement agreement = kappa_measure(table);

    report_cell(report, "%s", label);
    report_cell(report, "%s", figure_count(agreement.pairs).text);
    report_cell(report, "%s", figure_percent(agreement.observed).text);
    report_cell(report, "%s", figure_estimate(agreement.kappa, 3).text);
    json_open_object(json, key);
    json_open_array(json, "table");
    for (size_t i = 0; i < table->categories; i++) {
        json_open_array(json, NULL);
        for (size_t j = 0; j < table->categories; j++)
            json_count(json, NULL, table->counts[i][j]);
        json_close_array(json);
    }
    json_close_array(json);
    json_number(json, "agreement", agreement.observed);
    json_number(json, "kappa", agreement.kappa.value);
    estimate_json_members(json, agreement.kappa);
    json_close_object(json);
}

static void add_agreement(struct report *report, const struct review *review, size_t least)
{
    if (!kappa_measure(&review->four_way).pairs)
        return;
    report_heading(report, "Agreement between reviewers");
    report_table(report, "Verdicts|>Case notes|>Agreement|>Cohen's kappa");
    json_open_object(report_json(report), "kappa");
    add_kappa(report, "case_or_not", "Case or not", &review->case_or_not);
    add_kappa(report, "four_way", "All four", &review->four_way);
    json_close_object(report_json(report));
    report_page_only(report, true);
    report_table(report, "First reviewer, by second|>definite|>probable|>no|>unable");
    for (size_t i = 0; i < NOT_RATED; i++) {
        report_cell(report, "%s", rating_names[i]);
        for (size_t j = 0; j < NOT_RATED; j++)
            count_add_cell(report, review->four_way.counts[i][j], least);
    }
    report_page_only(report, false);
    report_note(report,
                "From the verdicts before any discussion. Definite and probable are cases.");
}

static void add_disputes(struct report *report, const struct review *review)
{
    struct json *json = report_json(report);
    struct buffer verdicts = {0};

    if (review->states[NOTE_DISPUTED]) {
        report_heading(report, "Disagreements to adjudicate");
        report_table(report, "Case note|Verdicts");
    }
    json_open_array(json, "disagreements");
    for (const struct reviewed_note *note = review->items; note < review->items + review->count;
         note++) {
        if (note->state != NOTE_DISPUTED)
            continue;
        verdicts.length = 0;
        json_open_object(json, NULL);
        json_string(json, "chart", note->id);
        json_open_array(json, "verdicts");
        for (size_t i = 0; i < review->reviewers; i++) {
            const char *name = rating_names[note->ratings[i]];

            json_string(json, NULL, name);
            buffer_printf(&verdicts, "%s%s", i ? ", " : "", *name ? name : "(none)");
        }
        json_close_array(json);
        json_close_object(json);
        report_cell(report, "%s", note->id);
        report_cell(report, "%s", buffer_string(&verdicts));
    }
    json_close_array(json);
    buffer_free(&verdicts);
}

static void add_strata(struct report *report, const struct strata *strata, size_t least)
{
    struct json *json = report_json(report);

    report_heading(report, "Strata");
    report_table(report, ">People|>Case notes|>Cases|>Share (exact 95%)|Flagged by");
    json_open_array(json, "strata");
    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        struct estimate share = estimate_proportion((double)at->cases, (double)at->reviewed);

        count_add_cell(report, at->people, least);
        count_add_cell(report, at->reviewed, least);
        count_add_part_cell(report, at->cases, at->reviewed, least);
        report_cell(report, "%s",
                    count_splits_small(at->cases, at->reviewed, least)
                        ? WITHHELD
                        : figure_percent_estimate(share).text);
        parts_stratum_cell(report, at);
        parts_json_open_stratum(json, at);
        json_count(json, "reviewed", at->reviewed);
        json_count(json, "cases", at->cases);
        estimate_json(json, "share", share);
        json_close_object(json);
    }
    json_close_array(json);
}

/* The strata of one kind that have no settled case note, and the people in them. */
static size_t unseen_strata(const struct strata *strata, bool coded, size_t *people)
{
    size_t count = 0;

    *people = 0;
    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        if (at->coded == coded && !at->reviewed) {
            count++;
            *people += at->people;
        }
    }
    return count;
}

static void add_verdicts(struct report *report, const struct strata *strata,
                         const struct review *review)
{
    struct agreement agreement = kappa_measure(&review->case_or_not);
    size_t people, unseen = unseen_strata(strata, true, &people);

    if (review->states[NOTE_DISPUTED])
        report_verdict(
            report, VERDICT_CAUTION, "Not final: reviewers disagree",
            "Disputed case notes (%zu) are left out, and they are the hard ones. Write them "
            "to a sheet with --disagreements, record one verdict for each, and give it "
            "back with --adjudicated.",
            review->states[NOTE_DISPUTED]);
    if (review->states[NOTE_MISSING])
        report_verdict(report, VERDICT_CAUTION, "Some case notes have no verdict",
                       "%zu of the %zu sampled are left out. If they differ from the rest, every "
                       "figure is biased.",
                       review->states[NOTE_MISSING], review->count);
    if (unseen)
        report_verdict(report, VERDICT_POOR, "Some strata have no settled case note",
                       "Nothing is known of %s people, in %zu of the strata. Half of them are "
                       "taken to be cases, and the intervals allow for anything from none to all.",
                       figure_count(people).text, unseen);
    if (agreement.kappa.value < least_good_kappa)
        report_verdict(report, VERDICT_CAUTION, "The reviewers agree poorly",
                       "Kappa for case or not is %s. The case criteria may be unclear, or the "
                       "evidence too thin.",
                       figure_estimate(agreement.kappa, 2).text);
    if (decided_notes(review) == review->count)
        report_verdict(
            report, VERDICT_GOOD, "Every case note is settled",
            "The PPVs rest on all %zu sampled case notes, and on no model.%s", review->count,
            agreement.pairs ? "" : " No case note was rated twice, so there is no kappa.");
}

/* NULL where that basis is not available. */
struct findings {
    struct review_estimate *from_review, *combined;
    const struct review_estimate *weighted;
    size_t least_shown;
};

static void json_basis(struct json *json, const char *key, const struct review_estimate *estimate)
{
    json_open_object(json, key);
    performance_json_members(json, &estimate->performance);
    json_close_object(json);
}

static void add_ppv(struct report *report, const struct cohorts *cohorts,
                    const struct findings *findings)
{
    struct json *json = report_json(report);

    report_heading(report, "PPV from the case notes");
    report_table(report, "Algorithm|>Flagged|>Case notes|>Cases|>PPV|Interval");
    json_open_object(json, "algorithms");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        const struct review_estimate *estimate = &findings->from_review[a];

        report_cell(report, "%s", cohorts->algorithms[a].name);
        count_add_cell(report, cohorts->algorithms[a].size, findings->least_shown);
        count_add_cell(report, estimate->case_notes, findings->least_shown);
        count_add_part_cell(report, estimate->cases, estimate->case_notes, findings->least_shown);
        report_cell(report, "%s",
                    count_is_small(estimate->case_notes, findings->least_shown)
                        ? WITHHELD
                        : figure_percent_estimate(estimate->performance.measures[PPV]).text);
        report_cell(report, "%s", estimate->ppv_is_exact ? "exact" : "stratified");
        parts_json_open_algorithm(json, &cohorts->algorithms[a]);
        json_count(json, "reviewed", estimate->case_notes);
        json_count(json, "cases", estimate->cases);
        estimate_json(json, "ppv", estimate->performance.measures[PPV]);
        json_bool(json, "ppv_is_exact", estimate->ppv_is_exact);
        if (findings->combined)
            json_basis(json, "combined", &findings->combined[a]);
        if (findings->weighted)
            json_basis(json, "weighted", &findings->weighted[a]);
        json_close_object(json);
    }
    json_close_object(json);
    report_note(report,
                "Each case note stands for the people of its stratum, so a PPV need not equal "
                "cases over case notes. Within one stratum the 95%% interval is exact "
                "(Clopper-Pearson); across several it is drawn by simulation.");
}

static void add_basis(struct report *report, const struct cohorts *cohorts,
                      const struct review_estimate *estimates, bool with_plots, size_t least)
{
    struct performance *performances = xcalloc(cohorts->algorithm_count, sizeof *performances);

    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        performances[a] = estimates[a].performance;
    parts_add_measures(report, cohorts, performances, least);
    if (with_plots) {
        parts_add_forest(report, cohorts, performances, SENSITIVITY, least);
        parts_add_forest(report, cohorts, performances, PPV, least);
    }
    parts_add_confusion(report, cohorts, performances, least);
    free(performances);
}

static void add_other_measures(struct report *report, const struct cohorts *cohorts,
                               const struct findings *findings)
{
    if (findings->combined) {
        report_heading(report, "Combined estimate");
        report_paragraph(
            report,
            "Case notes where there are codes, and the diagnostic model where there are none. The "
            "model misses cases that leave no trace in these records, and takes some mimics for "
            "cases. The intervals leave out that error, so those of sensitivity and NPV are too "
            "narrow: in some simulations, sensitivity is out by over 15 points.");
        add_basis(report, cohorts, findings->combined, true, findings->least_shown);
    }
    if (findings->weighted) {
        report_heading(report, "From case notes alone");
        report_paragraph(report,
                         "People with no codes were sampled too, so no model is needed. "
                         "For a rare condition, each case found among them stands for very many.");
        add_basis(report, cohorts, findings->weighted, !findings->combined, findings->least_shown);
    }
    if (!findings->combined && !findings->weighted)
        report_paragraph(report,
                         "Case notes of coded people give PPV alone. Sensitivity, specificity "
                         "and NPV also need the diagnostic model (xspec and xsens in the study), "
                         "or a sample drawn with --outside.");
}

struct report *review_report(const struct extract *extract, const struct cohorts *cohorts,
                             const struct strata *strata, const struct review *review,
                             const struct diagnostic_model *model, uint64_t seed)
{
    struct report *report = parts_start("Case note review", extract);
    struct findings findings = {
        review_estimates(strata, cohorts, UNCODED_FROM_REVIEW, seed),
        model ? review_estimates(strata, cohorts, UNCODED_FROM_MODEL, seed) : NULL,
        .least_shown = extract->least_shown,
    };
    size_t people;

    if (!unseen_strata(strata, false, &people))
        findings.weighted = findings.from_review;
    add_verdicts(report, strata, review);
    if (model)
        model_section_add_warning(report, model);
    add_ppv(report, cohorts, &findings);
    add_other_measures(report, cohorts, &findings);
    add_case_notes(report, review);
    add_agreement(report, review, extract->least_shown);
    add_strata(report, strata, extract->least_shown);
    add_disputes(report, review);
    free(findings.from_review);
    free(findings.combined);
    return count_finish(report, &extract->data, extract->least_shown);
}
