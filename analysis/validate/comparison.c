#include "analysis/validate/comparison.h"

#include "analysis/lookup.h"
#include "analysis/report/figure.h"
#include "analysis/stats/auc.h"
#include "analysis/validate/episodes_report.h"
#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>

struct comparison {
    struct contender *pair;
    struct assessment assessments[2];
    struct estimate auc, brier;
    bool has_episodes;
    struct episode_figures episodes[2];
    size_t caught_alone[2];
    struct estimate caught, alerts;
};

static uint64_t spell_hash(const struct watch *watch, size_t index)
{
    const struct spell *spell = &watch->spells.items[index].spell;

    return hash_text((struct text){(const char *)&spell->start, sizeof spell->start},
                     (uint64_t)spell->stay);
}

/* Gives each spell of the first its twin in the second, or NOT_FOUND. */
static uint32_t *match_spells(const struct watch *first, const struct watch *second)
{
    uint32_t *twins = xcalloc(first->spells.count, sizeof *twins);
    uint32_t *places = xcalloc(second->spells.count, sizeof *places);
    struct id_lookup seen = {0};

    for (uint32_t i = 0; i < second->spells.count; i++)
        places[id_lookup_add(&seen, spell_hash(second, i))] = i;
    for (size_t i = 0; i < first->spells.count; i++) {
        uint32_t number = id_lookup_find(&seen, spell_hash(first, i));

        twins[i] = number == NOT_FOUND ? NOT_FOUND : places[number];
    }
    id_lookup_free(&seen);
    free(places);
    return twins;
}

static void compare_episodes(struct comparison *comparison)
{
    struct contender *pair = comparison->pair;
    const struct watch *watch = pair[0].watch;
    size_t patients = watch_patient_limit(watch);
    struct ratio_terms *caught = xcalloc(patients, sizeof *caught);
    struct ratio_terms *alerts = xcalloc(patients, sizeof *alerts);
    struct spell_tally *shared = xcalloc(pair[1].watch->spells.count, sizeof *shared);
    uint32_t *twins = match_spells(watch, pair[1].watch);

    for (size_t i = 0; i < watch->spells.count; i++) {
        struct spell_tally *a = &pair[0].tallies[i];
        uint32_t patient = watch->spells.items[i].spell.patient;

        if (twins[i] == NOT_FOUND) {
            *a = (struct spell_tally){0};
            continue;
        }
        struct spell_tally *b = &shared[twins[i]];

        *b = pair[1].tallies[twins[i]];
        a->is_episode = b->is_episode = a->is_episode || b->is_episode;
        a->days = b->days = fmax(a->days, b->days);
        comparison->caught_alone[0] += tally_is_caught(a) && !tally_is_caught(b);
        comparison->caught_alone[1] += tally_is_caught(b) && !tally_is_caught(a);
        caught[patient].above += tally_is_caught(a) - tally_is_caught(b);
        caught[patient].below += a->is_episode;
        alerts[patient].above += 100 * ((double)a->alerts - (double)b->alerts);
        alerts[patient].below += a->days;
    }
    comparison->episodes[0] = episodes_sum(watch, pair[0].tallies);
    comparison->episodes[1] = episodes_sum(pair[1].watch, shared);
    comparison->caught = estimate_ratio(caught, patients);
    comparison->alerts = estimate_ratio(alerts, patients);
    comparison->has_episodes = comparison->episodes[0].episodes >= SMALL_COUNT;
    free(caught);
    free(alerts);
    free(shared);
    free(twins);
}

static const char *by_sign(struct estimate difference, const char *above, const char *below,
                           const char *neither)
{
    return difference.low > 0 ? above : difference.high < 0 ? below : neither;
}

static void add_findings(struct buffer *out, const struct comparison *comparison)
{
    const struct contender *pair = comparison->pair;

    buffer_printf(out, "On the same %s results of %s patients, %s %s %s.",
                  figure_count(pair[0].rows.count).text,
                  figure_count(comparison->assessments[0].patients).text, pair[0].name,
                  by_sign(comparison->auc, "ranks better than", "ranks worse than",
                          "is not shown to rank differently from"),
                  pair[1].name);
    if (comparison->has_episodes)
        buffer_printf(out, " At %s, against %s, it %s, and %s.", pair[0].cutoff, pair[1].cutoff,
                      by_sign(comparison->caught, "catches more episodes", "catches fewer episodes",
                              "is not shown to catch more or fewer episodes"),
                      by_sign(comparison->alerts, "sends more alerts", "sends fewer alerts",
                              "is not shown to send more or fewer alerts"));
}

static void add_row(struct report *report, const char *name, struct figure first,
                    struct figure second, struct figure difference)
{
    report_cell(report, "%s", name);
    report_cell(report, "%s", first.text);
    report_cell(report, "%s", second.text);
    report_cell(report, "%s", difference.text);
}

static void add_episode_rows(struct report *report, const struct comparison *comparison)
{
    const struct episode_figures *a = &comparison->episodes[0], *b = &comparison->episodes[1];
    const struct figure none = {""};

    add_row(report, "Episodes caught", figure_count_of(a->caught, a->episodes),
            figure_count_of(b->caught, b->episodes), figure_percent_estimate(comparison->caught));
    add_row(report, "  that the other missed", figure_count(comparison->caught_alone[0]),
            figure_count(comparison->caught_alone[1]), none);
    add_row(report, "Median hours of warning", figure_number(a->median_lead_hours, 1),
            figure_number(b->median_lead_hours, 1), none);
    add_row(report, "Alerts per 100 patient-days", figure_number(a->alerts_per_100_days, 1),
            figure_number(b->alerts_per_100_days, 1), figure_estimate(comparison->alerts, 1));
    add_row(report, "  with repeats after, in minutes",
            figure_count((size_t)(comparison->pair[0].watch->repeat / MINUTE)),
            figure_count((size_t)(comparison->pair[1].watch->repeat / MINUTE)), none);
    add_row(report, "Alerts for each one caught", figure_number(a->alerts_per_catch, 1),
            figure_number(b->alerts_per_catch, 1), none);
}

static void add_table(struct report *report, const struct comparison *comparison)
{
    const struct assessment *a = &comparison->assessments[0], *b = &comparison->assessments[1];
    struct buffer columns = {0};

    buffer_printf(&columns, "Measure|>%s|>%s|>Difference (95%% interval)", comparison->pair[0].name,
                  comparison->pair[1].name);
    report_table(report, buffer_string(&columns));
    buffer_free(&columns);
    add_row(report, "AUC", figure_number(a->auc.value, 3), figure_number(b->auc.value, 3),
            figure_estimate(comparison->auc, 3));
    if (!isnan(comparison->brier.value))
        add_row(report, "Brier score", figure_number(a->brier, 4), figure_number(b->brier, 4),
                figure_estimate(comparison->brier, 4));
    if (comparison->has_episodes)
        add_episode_rows(report, comparison);
}

static void add_json(struct json *json, const struct comparison *comparison)
{
    json_open_array(json, "scores");
    for (int i = 0; i < 2; i++) {
        json_open_object(json, NULL);
        json_string(json, "name", comparison->pair[i].name);
        estimate_json(json, "auc", comparison->assessments[i].auc);
        if (comparison->has_episodes) {
            json_string(json, "cutoff", comparison->pair[i].cutoff);
            episodes_json(json, &comparison->episodes[i]);
            json_count(json, "episodes_caught_alone", comparison->caught_alone[i]);
        }
        json_close_object(json);
    }
    json_close_array(json);
    json_open_object(json, "difference");
    estimate_json(json, "auc", comparison->auc);
    if (!isnan(comparison->brier.value))
        estimate_json(json, "brier", comparison->brier);
    if (comparison->has_episodes) {
        estimate_json(json, "share_of_episodes_caught", comparison->caught);
        estimate_json(json, "alerts_per_100_patient_days", comparison->alerts);
    }
    json_close_object(json);
}

void comparison_add(struct report *report, struct contender pair[2])
{
    struct comparison comparison = {pair, .brier = NO_ESTIMATE};
    struct json *json = report_json(report);
    struct buffer text = {0};

    predictions_renumber(&pair[0].rows);
    predictions_renumber(&pair[1].rows);
    comparison.auc = auc_difference(&pair[0].rows, &pair[1].rows);
    if (!pair[0].points && !pair[1].points)
        comparison.brier = brier_difference(&pair[0].rows, &pair[1].rows);
    for (int i = 0; i < 2; i++)
        assessment_make(&comparison.assessments[i], &pair[i].rows,
                        &(struct assessment_plan){pair[i].points});
    if (pair[0].watch)
        compare_episodes(&comparison);
    report_heading(report, "%s against %s", pair[0].name, pair[1].name);
    json_open_object(json, "comparison");
    json_count(json, "rows", pair[0].rows.count);
    if (comparison.assessments[0].measured) {
        add_findings(&text, &comparison);
    } else {
        buffer_printf(&text, "%s and %s cannot be compared. Of the results that both have, ",
                      pair[0].name, pair[1].name);
        assessment_add_shortage(&text, &comparison.assessments[0]);
        buffer_add_char(&text, '.');
    }
    report_subtitle(report, "%s", buffer_string(&text));
    report_paragraph(report, "%s", buffer_string(&text));
    json_text(json, "text", buffer_text(&text));
    if (comparison.assessments[0].measured) {
        add_table(report, &comparison);
        add_json(json, &comparison);
    }
    json_close_object(json);
    buffer_free(&text);
}
