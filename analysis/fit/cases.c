#include "analysis/fit/cases.h"

#include "analysis/validate/feed/follow_up.h"
#include "analysis/validate/outcome_file.h"
#include "base/memory.h"
#include "scoring/models/models.h"
#include "scoring/registry.h"
#include "scoring/scores/readmission_features.h"

#include <stdlib.h>

enum { FEWEST_PATIENTS = 50 };

/* A model that uses a local observation gives no result without it, so nearly all stays need it. */
#define LEAST_LOCAL_SHARE 0.95

struct collector {
    const struct case_source *source;
    struct cases *cases;
    uint32_t *matches; /* how many stays have each row's visit number */
    int64_t patient_key;
    uint32_t patient; /* the file's patients come first, then the feed's */
    uint32_t patient_limit;
};

/* Returns EXCLUSION_COUNT if the outcome is known. */
static enum exclusion find_outcome(struct collector *collector, const struct stay *stay,
                                   struct training_case *item)
{
    const struct outcome_file *file = collector->source->outcomes;
    int64_t when;

    if (!file) {
        /* Keeping the early readmissions of these stays would overstate the rate. */
        if (stay->visit->end + READMISSION_HORIZON > collector->source->feed_end)
            return EXCLUDED_FOLLOW_UP;
        item->readmitted = readmission_followed(stay, &when);
        return follow_lost_after(stay, item->readmitted, stay_death_time(stay),
                                 stay->visit->end + READMISSION_HORIZON)
                   ? EXCLUDED_LOST
                   : EXCLUSION_COUNT;
    }
    item->outcome_row = outcome_file_find(file, stay->visit->number);
    if (item->outcome_row == NOT_FOUND)
        return EXCLUDED_NO_OUTCOME;
    item->readmitted = file->items[item->outcome_row].happened;
    collector->matches[item->outcome_row]++;
    return EXCLUSION_COUNT;
}

/* The file may join patients whom the feed keeps apart, but never splits one. */
static uint32_t find_patient(struct collector *collector, const struct stay *stay,
                             const struct training_case *item)
{
    const struct outcome_file *file = collector->source->outcomes;

    if (stay->patient->record.key != collector->patient_key) {
        collector->patient_key = stay->patient->record.key;
        collector->patient = file ? file->items[item->outcome_row].patient : NOT_FOUND;
        if (collector->patient == NOT_FOUND)
            collector->patient = collector->patient_limit++;
    }
    return collector->patient;
}

static double risk_now(const struct stay *stay, const struct features *features)
{
    const struct model *model = models_get(stay->config->models, SCORE_READMISSION);
    struct encoded encoded;

    term_model_encode(&model->terms, features, &encoded);
    return model_probability(model, term_model_logit(&model->terms, &encoded));
}

static void collect(void *context, struct stay *stay)
{
    struct collector *collector = context;
    struct training_case item = {0};
    struct finding finding;

    if (!readmission_applies(stay))
        return;

    enum exclusion exclusion =
        readmission_exclusion(stay) ? EXCLUDED_NOT_SCORED : find_outcome(collector, stay, &item);

    if (exclusion != EXCLUSION_COUNT) {
        collector->cases->excluded[exclusion]++;
        return;
    }
    finding_clear(&finding);
    readmission_features(stay, UINT64_MAX, &item.features, &finding);
    item.risk_now = risk_now(stay, &item.features);
    item.short_history = finding.flags & FLAG_BIT(FLAG_SHORT_HISTORY);
    item.stay_key = training_stay_key(stay->visit->number, stay->visit->start);
    item.patient = find_patient(collector, stay, &item);
    LIST_APPEND(collector->cases, item);
}

static uint64_t usable_features(const struct cases *cases, bool standard_fields)
{
    uint64_t usable = 0;

    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        size_t known = 0;

        for (size_t i = 0; feature_rows[feature].local && i < cases->count; i++)
            known += features_know(&cases->items[i].features, feature);
        if (!feature_rows[feature].local ||
            (!standard_fields && (double)known >= LEAST_LOCAL_SHARE * (double)cases->count))
            usable |= FEATURE_BIT(feature);
    }
    return usable;
}

/* Drops the stays that the live score would call incomplete, and those whose outcome could be that
 * of another stay with the same number. */
static void drop_unusable(const struct collector *collector)
{
    struct cases *cases = collector->cases;
    size_t kept = 0;

    for (size_t i = 0; i < cases->count; i++) {
        const struct training_case *item = &cases->items[i];

        if (collector->matches && collector->matches[item->outcome_row] > 1)
            cases->excluded[EXCLUDED_AMBIGUOUS]++;
        else if (features_lacking(&item->features, cases->usable))
            cases->excluded[EXCLUDED_INCOMPLETE]++;
        else
            cases->items[kept++] = *item;
    }
    cases->count = kept;
}

/* Numbers the patients without gaps, and counts those with each outcome. */
static void take_stock(struct cases *cases, uint32_t patient_limit, size_t patients_with[2])
{
    struct {
        uint32_t number; /* from 1 */
        bool has[2];
    } *patients = xcalloc(patient_limit + 1, sizeof *patients);

    for (size_t i = 0; i < cases->count; i++) {
        struct training_case *item = &cases->items[i];

        if (!patients[item->patient].number)
            patients[item->patient].number = (uint32_t)++cases->patients;
        patients_with[item->readmitted] += !patients[item->patient].has[item->readmitted];
        patients[item->patient].has[item->readmitted] = true;
        item->patient = patients[item->patient].number - 1;
        cases->readmissions += item->readmitted;
        cases->short_histories += item->short_history;
    }
    free(patients);
}

const struct wording exclusion_wording[EXCLUSION_COUNT] = {
    [EXCLUDED_NOT_SCORED] = {"died_or_hospice", "died or went to a hospice"},
    [EXCLUDED_NO_OUTCOME] = {"no_outcome", "visit number not in the outcomes file"},
    [EXCLUDED_AMBIGUOUS] = {"ambiguous", "visit number shared with another stay"},
    [EXCLUDED_FOLLOW_UP] = {"follow_up", "under 30 days of feed after discharge"},
    [EXCLUDED_LOST] = {"lost", "went to another hospital, or died before any readmission"},
    [EXCLUDED_INCOMPLETE] = {"incomplete", "age, admission time or another input missing"},
};

static bool has_enough(const struct cases *cases, const size_t patients_with[2], struct error *err)
{
    struct buffer left_out = {0};

    if (patients_with[0] >= FEWEST_PATIENTS && patients_with[1] >= FEWEST_PATIENTS)
        return true;
    for (size_t i = 0; i < EXCLUSION_COUNT; i++) {
        if (cases->excluded[i])
            buffer_printf(&left_out, "%s%zu (%s)",
                          left_out.length ? ", " : ". Left out: ", cases->excluded[i],
                          exclusion_wording[i].label);
    }
    error_set(
        err,
        "too few events to fit a model: it takes %d patients who were readmitted and %d who "
        "were not, and there are %zu and %zu, in %zu discharges of inpatients with diabetes%s",
        FEWEST_PATIENTS, FEWEST_PATIENTS, patients_with[1], patients_with[0], cases->count,
        buffer_string(&left_out));
    buffer_free(&left_out);
    return false;
}

bool cases_collect(const struct case_source *source, struct cases *cases, struct error *err)
{
    const struct outcome_file *file = source->outcomes;
    struct collector collector = {source, cases,
                                  file ? xcalloc(file->count, sizeof(uint32_t)) : NULL,
                                  .patient_limit = file ? (uint32_t)file->patients.count : 0};
    size_t patients_with[2] = {0};

    *cases = (struct cases){.outcomes_from_file = file != NULL};

    bool read = registry_each_visit(source->engine, collect, &collector, err);

    cases->usable = usable_features(cases, source->standard_fields);
    drop_unusable(&collector);
    take_stock(cases, collector.patient_limit, patients_with);
    cases->unused_outcomes = file ? file->count - cases->count : 0;
    free(collector.matches);
    return read && has_enough(cases, patients_with, err);
}

void cases_free(struct cases *cases)
{
    free(cases->items);
}
