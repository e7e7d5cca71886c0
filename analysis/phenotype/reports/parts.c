#include "analysis/phenotype/reports/parts.h"

#include "analysis/stats/distributions.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_LABEL = 24 };

struct report *parts_start(const char *title, const struct extract *extract,
                           struct disclosure disclosure)
{
    struct report *report = report_new(title);

    report_subtitle(report, "%s: %s people in %s", extract->study->name,
                    count_shown(extract->data.people.count, disclosure).text,
                    omop_source_path(extract->data.source));
    json_string(report_json(report), "study", extract->study->name);
    json_count(report_json(report), "people", extract->data.people.count);
    return report;
}

struct figure parts_label(const struct cohorts *cohorts, size_t algorithm)
{
    const char *name = cohorts->algorithms[algorithm].name;
    struct figure label;
    int kept = LONGEST_LABEL - (int)strlen("[200] ...");

    if (strlen(name) <= LONGEST_LABEL) {
        snprintf(label.text, sizeof label.text, "%s", name);
        return label;
    }
    while (kept && (name[kept] & 0xc0) == 0x80) /* inside a UTF-8 character */
        kept--;
    snprintf(label.text, sizeof label.text, "[%zu] %.*s...", algorithm + 1, kept, name);
    return label;
}

void parts_add_long_names(struct report *report, const struct cohorts *cohorts)
{
    bool started = false;

    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        if (strlen(cohorts->algorithms[a].name) <= LONGEST_LABEL)
            continue;
        if (!started)
            report_table(report, "Label|Full name");
        started = true;
        report_cell(report, "[%zu]", a + 1);
        report_cell(report, "%s", cohorts->algorithms[a].name);
    }
}

void parts_add_code_sets(struct report *report, const struct extract *extract,
                         struct disclosure disclosure)
{
    struct json *json = report_json(report);
    struct buffer codes = {0};

    report_heading(report, "Code sets");
    report_table(report, "Code set|Table|>Rows|>People|Code");
    json_open_object(json, "code_sets");
    for (size_t i = 0; i < extract->study->set_count; i++) {
        const struct code_set *set = &extract->study->sets[i];
        struct set_size size = extract->set_sizes[i];
        const struct omop_layout *table = &omop_tables[set->rows.selection.table];

        codes.length = 0;
        code_set_describe(set, &extract->names, &codes);
        report_cell(report, "%s%s", set->name, set->builtin ? " (as scored live)" : "");
        report_cell(report, "%s", table->noun);
        count_add_cell(report, size.rows, disclosure);
        count_add_cell(report, size.people, disclosure);
        report_cell(report, "%s", buffer_string(&codes));
        json_key(json, text_of(set->name));
        json_open_object(json, NULL);
        json_string(json, "table", table->name);
        json_text(json, "codes", buffer_text(&codes));
        json_count(json, "rows", size.rows);
        json_count(json, "people", size.people);
        json_bool(json, "hidden_from_model", set->hidden_from_model);
        json_close_object(json);
    }
    json_close_object(json);
    buffer_free(&codes);
}

enum { MOST_SUPPORTING = 4 };

/* The cohorts that the study defines beside its algorithms. */
static size_t list_supporting(const struct extract *extract, const struct cohorts *cohorts,
                              const struct cohort *list[MOST_SUPPORTING])
{
    const struct cohort *all[MOST_SUPPORTING] = {&cohorts->xspec, &cohorts->xsens,
                                                 &cohorts->prevalence, &cohorts->evaluation};
    size_t count = 0;

    for (size_t i = 0; i < MOST_SUPPORTING; i++) {
        if (all[i]->has && (all[i] != &cohorts->evaluation || extract->study->evaluation))
            list[count++] = all[i];
    }
    return count;
}

struct sizes {
    double *items;
    size_t count, capacity;
};

size_t parts_evaluated(const struct extract *extract, const struct cohorts *cohorts,
                       const struct cohort *cohort)
{
    size_t count = 0;

    for (size_t person = 0; person < extract->data.people.count; person++)
        count += cohort->has[person] && cohorts->evaluation.has[person];
    return count;
}

static void list_sizes(struct sizes *sizes, const struct extract *extract,
                       const struct cohorts *cohorts, const struct cohort *cohort)
{
    if (extract->study->evaluation)
        LIST_APPEND(sizes, (double)parts_evaluated(extract, cohorts, cohort));
    for (size_t i = 0; i < cohort->attrition.count; i++)
        LIST_APPEND(sizes, (double)cohort->attrition.items[i].people);
}

/* A report gives this as the rest: the model's non-cases. */
static size_t count_possible_cases(const struct extract *extract, const struct cohorts *cohorts)
{
    size_t count = 0;

    for (size_t person = 0; person < extract->data.people.count; person++)
        count += cohorts_possible_case(cohorts, person);
    return count;
}

/* One cohort often lies inside another, so any two sizes that are close may give a count away. */
static void protect_differences(struct disclosure *disclosure, const struct extract *extract,
                                const struct cohorts *cohorts)
{
    const struct cohort *supporting[MOST_SUPPORTING];
    size_t count = list_supporting(extract, cohorts, supporting);
    struct sizes sizes = {0};

    LIST_APPEND(&sizes, (double)extract->data.people.count);
    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        list_sizes(&sizes, extract, cohorts, &cohorts->algorithms[a]);
    for (size_t i = 0; i < count; i++)
        list_sizes(&sizes, extract, cohorts, supporting[i]);
    LIST_APPEND(&sizes, (double)count_possible_cases(extract, cohorts));
    for (size_t i = 0; i < extract->study->set_count; i++)
        LIST_APPEND(&sizes, (double)extract->set_sizes[i].people);
    sort_numbers(sizes.items, sizes.count);
    for (size_t i = 0; i < sizes.count; i++)
        disclosure_protect(disclosure, (size_t)(sizes.items[i] - (i ? sizes.items[i - 1] : 0)));
    free(sizes.items);
}

struct disclosure parts_disclosure(const struct extract *extract, const struct cohorts *cohorts,
                                   const struct strata *strata)
{
    struct disclosure disclosure = {extract->least_shown};

    protect_differences(&disclosure, extract, cohorts);
    for (size_t s = 0; strata && s < strata->count; s++) {
        const struct stratum *stratum = &strata->items[s];

        disclosure_protect(&disclosure, stratum->people);
        disclosure_protect(&disclosure, stratum->sampled);
        disclosure_protect(&disclosure, stratum->cases);
        disclosure_protect(&disclosure, stratum->reviewed - stratum->cases);
    }
    return disclosure;
}

void parts_add_attrition(struct report *report, const struct extract *extract,
                         const struct cohorts *cohorts, struct disclosure disclosure)
{
    const struct cohort *supporting[MOST_SUPPORTING];
    size_t count = list_supporting(extract, cohorts, supporting);

    count_start_attrition(report);
    for (size_t a = 0; a < cohorts->algorithm_count; a++)
        count_add_attrition(report, cohorts->algorithms[a].name, &cohorts->algorithms[a].attrition,
                            disclosure);
    for (size_t i = 0; i < count; i++)
        count_add_attrition(report, supporting[i]->name, &supporting[i]->attrition, disclosure);
    report_note(report, "Each cohort starts from everyone. A line counts the people who meet its "
                        "criterion and all those above it.");
}

static void json_open_cohort(struct json *json, const struct cohort *cohort, const char *size_key)
{
    json_key(json, text_of(cohort->name));
    json_open_object(json, NULL);
    json_count(json, size_key, cohort->size);
    count_json_attrition(json, &cohort->attrition);
}

void parts_json_open_algorithm(struct json *json, const struct cohort *algorithm)
{
    json_open_cohort(json, algorithm, "flagged");
}

void parts_json_cohorts(struct json *json, const struct extract *extract,
                        const struct cohorts *cohorts)
{
    const struct cohort *supporting[MOST_SUPPORTING];
    size_t count = list_supporting(extract, cohorts, supporting);

    json_open_object(json, "cohorts");
    for (size_t i = 0; i < count; i++) {
        json_open_cohort(json, supporting[i], "people");
        json_close_object(json);
    }
    json_close_object(json);
}

void parts_stratum_cell(struct report *report, const struct cohorts *cohorts,
                        const struct stratum *stratum)
{
    struct buffer labels = {0};

    for (size_t a = 0; a < cohorts->algorithm_count; a++) {
        if (stratum_is_flagged(stratum, &cohorts->algorithms[a]))
            buffer_printf(&labels, "%s%s", labels.length ? " + " : "",
                          parts_label(cohorts, a).text);
    }
    report_cell(report, "%s%s%s", labels.length ? buffer_string(&labels) : stratum->name,
                stratum->site ? ", at site " : "", stratum->site ? stratum->site : "");
    buffer_free(&labels);
}

void parts_json_open_stratum(struct json *json, const struct stratum *stratum)
{
    json_open_object(json, NULL);
    json_string(json, "name", stratum->name);
    if (stratum->site)
        json_string(json, "site", stratum->site);
    json_bool(json, "coded", stratum->coded);
    json_count(json, "people", stratum->people);
    json_count(json, "sampled", stratum->sampled);
}
