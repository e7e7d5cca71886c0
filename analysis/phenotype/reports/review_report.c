#include "analysis/phenotype/reports/model_section.h"
#include "analysis/phenotype/reports/ranking_section.h"
#include "analysis/phenotype/review_estimates.h"
#include "base/memory.h"

#include <stdlib.h>

/* The conventional border between moderate and substantial agreement (Landis and Koch 1977). */
static const double least_good_kappa = 0.6;

static size_t decided_notes(const struct review *review)
{
    return review->count - review->states[NOTE_MISSING] - review->states[NOTE_DISPUTED];
}

static void add_case_notes(struct report *report, const struct review *review,
                           struct disclosure disclosure)
{
    static const struct {
        const char *key, *label;
    } states[NOTE_STATE_COUNT] = {
        [NOTE_AGREED] = {"agreed", "Reviewers agreed on case or not"},
        [NOTE_SINGLE] = {"rated_once", "Rated by one reviewer"},
        [NOTE_ADJUDICATED] = {"adjudicated", "Decided by adjudication"},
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
        count_add_cell(report, review->states[i], disclosure);
    }
    json_close_object(json);
}

static void add_kappa(struct report *report, const char *key, const char *label,
                      const struct rating_table *table, struct disclosure disclosure)
{
    struct json *json = report_json(report);
    struct agreement agreement = kappa_measure(table);
    size_t agreed = 0;

    for (size_t i = 0; i < table->categories; i++)
        agreed += table->counts[i][i];
    report_cell(report, "%s", label);
    count_add_cell(report, agreement.pairs, disclosure);
    count_add_share_cell(report, agreed, agreement.pairs, disclosure);
    if (count_splits_small(agreed, agreement.pairs, disclosure) && !isnan(agreement.kappa.value))
        report_cell(report, "%.1f or more", floor(10 * agreement.kappa.value) / 10);
    else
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

static void add_agreement(struct report *report, const struct review *review,
                          struct disclosure disclosure)
{
    if (!kappa_measure(&review->four_way).pairs)
        return;
    report_heading(report, "Agreement between reviewers");
    report_table(report, "Verdicts|>Case notes|>Agreement|>Cohen's kappa");
    json_open_object(report_json(report), "kappa");
    add_kappa(report, "case_or_not", "Case or not", &review->case_or_not, disclosure);
    add_kappa(report, "four_way", "All four", &review->four_way, disclosure);
    json_close_object(report_json(report));
    report_page_only(report, true);
    report_table(report, "First reviewer, by second|>definite|>probable|>no|>unable");
    for (size_t i = 0; i < NOT_RATED; i++) {
        report_cell(report, "%s", rating_names[i]);
        for (size_t j = 0; j < NOT_RATED; j++)
            count_add_cell(report, review->four_way.counts[i][j], disclosure);
    }
    report_page_only(report, false);
    report_note(report,
                "From the verdicts before any discussion. Definite and probable are cases.");
}

static void add_disputes(struct report *report, const struct review *review,
                         struct disclosure disclosure)
{
    struct json *json = report_json(report);
    struct buffer verdicts = {0};
    size_t disputed = review->states[NOTE_DISPUTED];
    bool listed = disputed && !count_is_small(disputed, disclosure);

    if (listed) {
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
        if (listed) {
            report_cell(report, "%s", note->id);
            report_cell(report, "%s", buffer_string(&verdicts));
        }
    }
    json_close_array(json);
    buffer_free(&verdicts);
}

static void add_strata(struct report *report, const struct cohorts *cohorts,
                       const struct strata *strata, struct disclosure disclosure)
{
    struct json *json = report_json(report);

    report_heading(report, "Strata");
    report_table(report, ">People|>Case notes|>Cases|>Share (exact 95%)|Flagged by");
    json_open_array(json, "strata");
    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        struct estimate share = estimate_proportion((double)at->cases, (double)at->reviewed);
        struct estimate rounded =
            estimate_proportion((double)count_rounded(at->cases, disclosure),
                                (double)count_rounded(at->reviewed, disclosure));

        count_add_cell(report, at->people, disclosure);
        count_add_cell(report, at->reviewed, disclosure);
        count_add_part_cell(report, at->cases, at->reviewed, disclosure);
        report_cell(report, "%s",
                    count_estimate_shown(rounded, at->cases, at->reviewed, disclosure).text);
        parts_stratum_cell(report, cohorts, at);
        parts_json_open_stratum(json, at);
        json_count(json, "reviewed", at->reviewed);
        json_count(json, "cases", at->cases);
        estimate_json(json, "share", share);
        json_close_object(json);
    }
    json_close_array(json);
}

/* The strata of one kind that have no decided case note, and the people in them. */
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
                         const struct review *review, struct disclosure disclosure)
{
    struct agreement agreement = kappa_measure(&review->case_or_not);
    size_t people, unseen = unseen_strata(strata, true, &people);

    if (review->states[NOTE_DISPUTED])
        report_verdict(report, VERDICT_CAUTION, "Not final: reviewers disagree",
                       "Disputed case notes are left out, and they are the hard ones. Write them "
                       "to a sheet with --disagreements, record one verdict for each, and give it "
                       "back with --adjudicated.");
    if (review->states[NOTE_MISSING])
        report_verdict(report, VERDICT_CAUTION, "Some case notes have no verdict",
                       "%s of the %s sampled are left out. If they differ from the rest, every "
                       "figure is biased.",
                       count_shown(review->states[NOTE_MISSING], disclosure).text,
                       count_shown(review->count, disclosure).text);
    if (unseen)
        report_verdict(report, VERDICT_POOR, "Some strata have no decided case note",
                       "Nothing is known of %s people, in %zu of the strata. Half of them are "
                       "taken to be cases, and the intervals allow for anything from none to all.",
                       count_shown(people, disclosure).text, unseen);
    if (agreement.kappa.value < least_good_kappa)
        report_verdict(report, VERDICT_CAUTION, "The reviewers agree poorly",
                       "Kappa for case or not is %s. The case criteria may be unclear, or the "
                       "evidence too thin.",
                       figure_estimate(agreement.kappa, 2).text);
    if (decided_notes(review) == review->count)
        report_verdict(report, VERDICT_GOOD, "Every case note is decided",
                       "The PPVs rest on all %s sampled case notes, and on no model.%s",
                       count_shown(review->count, disclosure).text,
                       agreement.pairs ? ""
                                       : " No case note was rated twice, so there is no kappa.");
}

static void add_doubts(struct report *report, const struct review *review)
{
    json_open_array(report_json(report), "suspected_copies");
    for (size_t i = 0; i < review->doubts.count; i++) {
        json_text(report_json(report), NULL, review->doubts.items[i]);
        report_verdict(report, VERDICT_CAUTION, "The reviewers may not have worked apart", "%s",
                       review->doubts.items[i].at);
    }
    json_close_array(report_json(report));
}

/* The figures by one way of counting the cases among people with no codes. */
struct basis {
    const char *key, *heading, *method, *caveat;
};

static const struct basis bases[] = {
    [UNCODED_FROM_REVIEW] =
        {"weighted", "From case notes alone",
         "People with no codes were sampled too, so no model is needed. For a rare condition, "
         "each case found among them stands for very many.",
         "This rests on case notes alone."},
    [UNCODED_FROM_MODEL] =
        {"combined", "Combined estimate",
         "Case notes where there are codes, and the diagnostic model where there are none. The "
         "model misses cases that leave no trace in these records, and takes some look-alikes for "
         "cases. The intervals allow for anything from no such cases to about as many as have "
         "codes, which is why those of sensitivity are wide. Sample with --outside to measure it.",
         "This rests on case notes, and on a model for the people who have no codes."},
    [UNCODED_LEFT_OUT] =
        {"coded_only", NULL,
         "Cases who have no codes are not counted, so sensitivity and F1 are upper limits. To "
         "count them, the study needs a good diagnostic model (xspec and xsens), or a sample drawn "
         "with --outside.",
         "Cases who have no codes are not counted; if they are many, an algorithm that flags more "
         "people gains."},
};

struct findings {
    const struct extract *extract;
    const struct cohorts *cohorts;
    const struct strata *strata;
    struct disclosure disclosure;
    struct review_estimates by[COUNT_OF(bases)]; /* zeroed where a basis is not available */
    enum uncoded_source leading;
};

static struct measured measured_by(const struct findings *findings, enum uncoded_source basis)
{
    return (struct measured){findings->cohorts, findings->by[basis].performances,
                             findings->disclosure, .counts_people = true,
                             .reviewed = findings->strata};
}

static void add_ranking(struct report *report, const struct findings *findings,
                        const struct review *review)
{
    const struct basis *basis = &bases[findings->leading];
    const struct ranking_section section = {
        measured_by(findings, findings->leading),
        &findings->by[findings->leading].ranking,
        basis->key,
        basis->caveat,
        "More case notes may tell them apart.",
        .is_provisional = review->states[NOTE_DISPUTED] > 0,
    };

    ranking_section_add_verdict(report, &section);
    report_heading(report, "Performance");
    report_paragraph(report, "%s Brackets hold 95%% intervals.",
                     basis->heading ? basis->caveat : basis->method);
    ranking_section_add_table(report, &section);
    measures_add_plots(report, &section.measured);
}

static void add_algorithm_json(struct json *json, const struct findings *findings, size_t a,
                               struct reviewed_flags flags)
{
    parts_json_open_algorithm(json, &findings->cohorts->algorithms[a]);
    json_count(json, "reviewed", flags.case_notes);
    json_count(json, "cases", flags.cases);
    estimate_json(json, "ppv", findings->by[findings->leading].performances[a].measures[PPV]);
    json_bool(json, "ppv_is_exact", reviewed_flags_are_exact(flags));
    for (size_t basis = 0; basis < COUNT_OF(bases); basis++) {
        if (findings->by[basis].performances)
            performance_json(json, bases[basis].key, &findings->by[basis].performances[a]);
    }
    json_close_object(json);
}

static void add_ppv(struct report *report, const struct findings *findings)
{
    const struct cohorts *cohorts = findings->cohorts;
    const struct measured measured = measured_by(findings, findings->leading);

    report_heading(report, "PPV from the case notes");
    report_table(report, "Algorithm|>Flagged|>Case notes|>Cases|>PPV|Interval");
    json_open_object(report_json(report), "algorithms");
    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        struct reviewed_flags flags = review_of_flags(findings->strata, &cohorts->algorithms[a]);

        report_cell(report, "%s", parts_label(cohorts, a).text);
        count_add_cell(report, parts_evaluated(findings->extract, cohorts, &cohorts->algorithms[a]),
                       findings->disclosure);
        count_add_cell(report, flags.case_notes, findings->disclosure);
        count_add_part_cell(report, flags.cases, flags.case_notes, findings->disclosure);
        report_cell(report, "%s", measures_shown(&measured, a, PPV).text);
        report_cell(report, "%s", reviewed_flags_are_exact(flags) ? "exact" : "stratified");
        add_algorithm_json(report_json(report), findings, a, flags);
    }
    json_close_object(report_json(report));
    report_note(report,
                "Each case note stands for the people of its stratum, so a PPV need not equal "
                "cases over case notes. Within one stratum the 95%% interval is exact "
                "(Clopper-Pearson); across several it is drawn by simulation.");
}

static void add_other_measures(struct report *report, const struct findings *findings)
{
    for (enum uncoded_source basis = 0; basis < COUNT_OF(bases); basis++) {
        const struct measured measured = measured_by(findings, basis);

        if (!measured.performances || !bases[basis].heading)
            continue;
        report_heading(report, "%s", bases[basis].heading);
        report_paragraph(report, "%s", bases[basis].method);
        measures_add_table(report, &measured);
        measures_add_confusion(report, &measured);
    }
}

/* The basis that assumes least leads. */
static void estimate(struct findings *findings, const struct diagnostic_model *model, uint64_t seed)
{
    size_t people;

    if (!unseen_strata(findings->strata, false, &people))
        findings->leading = UNCODED_FROM_REVIEW;
    else
        findings->leading = model && !model->is_weak ? UNCODED_FROM_MODEL : UNCODED_LEFT_OUT;
    for (enum uncoded_source basis = 0; basis < COUNT_OF(bases); basis++) {
        if (basis == findings->leading || (basis == UNCODED_FROM_MODEL && model))
            findings->by[basis] =
                review_estimates(findings->strata, findings->cohorts, basis, seed);
    }
}

static void protect_verdicts(struct disclosure *disclosure, const struct review *review)
{
    for (size_t i = 0; i < NOTE_STATE_COUNT; i++)
        disclosure_protect(disclosure, review->states[i]);
    for (size_t i = 0; i < NOT_RATED; i++) {
        for (size_t j = 0; j < NOT_RATED; j++)
            disclosure_protect(disclosure, review->four_way.counts[i][j]);
    }
}

struct report *review_report(const struct extract *extract, const struct cohorts *cohorts,
                             const struct strata *strata, const struct review *review,
                             const struct diagnostic_model *model, uint64_t seed)
{
    struct disclosure disclosure = parts_disclosure(extract, cohorts, strata);

    protect_verdicts(&disclosure, review);

    struct report *report = parts_start("Case note review", extract, disclosure);
    struct findings findings = {extract, cohorts, strata, disclosure};

    estimate(&findings, model, seed);
    add_ranking(report, &findings, review);
    add_doubts(report, review);
    add_verdicts(report, strata, review, disclosure);
    if (model)
        model_section_add_warning(report, model);
    add_ppv(report, &findings);
    add_other_measures(report, &findings);
    add_case_notes(report, review, disclosure);
    add_agreement(report, review, disclosure);
    add_strata(report, cohorts, strata, disclosure);
    add_disputes(report, review, disclosure);
    for (size_t basis = 0; basis < COUNT_OF(bases); basis++)
        review_estimates_free(&findings.by[basis]);
    return count_finish(report, &extract->data, disclosure);
}
