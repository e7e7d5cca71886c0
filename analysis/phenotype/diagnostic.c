#include "analysis/phenotype/diagnostic.h"

#include "analysis/phenotype/visit_kinds.h"
#include "analysis/stats/auc.h"
#include "analysis/stats/distributions.h"
#include "analysis/stats/folds.h"
#include "base/memory.h"

#include <stdlib.h>

/* Kinds of person, for the dealer. It gives anyone else the fold after the last. */
enum kind { NON_CASE = 1, CASE = 2 };
enum { NOT_DRAWN = LASSO_FOLDS };

/* Below this AUC the probabilities are too near the prevalence to tell one person from another. */
static const double least_useful_auc = 0.9;

struct training {
    uint8_t *fold_of;         /* for each person, or NOT_DRAWN */
    struct index_list people; /* of each row */
    uint32_t *features;       /* of each column, in order of name */
    struct index_list *columns;
    bool *is_case;
    uint8_t *folds;
    struct lasso_data data;
};

/* Gives their kind to at most `most` of the cases, or of the non-cases, and says how many. */
static size_t draw_people(uint8_t *kinds, const struct cohorts *cohorts, size_t everyone,
                          enum kind kind, size_t most, struct random *random)
{
    uint32_t *people = xcalloc(everyone, sizeof *people);
    size_t count = 0;

    for (uint32_t person = 0; person < everyone; person++) {
        if (kind == CASE ? cohorts->xspec.has[person] : !cohorts_possible_case(cohorts, person))
            people[count++] = person;
    }
    random_shuffle(random, people, count, sizeof *people);
    count = LESSER(count, most);
    for (size_t i = 0; i < count; i++)
        kinds[people[i]] = (uint8_t)kind;
    free(people);
    return count;
}

/* Gives each person's fold, and counts the model's cases and non-cases. */
static uint8_t *draw_folds(struct diagnostic_model *model, const struct extract *extract,
                           const struct cohorts *cohorts, uint64_t seed)
{
    const struct study *study = extract->study;
    size_t everyone = extract->data.people.count;
    uint8_t *kinds = xcalloc(everyone, 1), *folds = xcalloc(everyone, 1);
    struct random random = random_seeded(seed);

    model->cases =
        draw_people(kinds, cohorts, everyone, CASE, (size_t)study->model.most_cases, &random);
    model->non_cases = draw_people(kinds, cohorts, everyone, NON_CASE,
                                   (size_t)study->model.most_non_cases, &random);
    folds_deal(kinds, everyone, LASSO_FOLDS, &random, folds);
    free(kinds);
    return folds;
}

/* Gives each person's row, or NOT_FOUND. Rows are in order of person, so the columns are too. */
static uint32_t *build_rows(struct training *training, const struct cohort *xspec, size_t everyone)
{
    uint32_t *row_of = xcalloc(everyone, sizeof *row_of);

    training->is_case = xcalloc(everyone, sizeof *training->is_case);
    training->folds = xcalloc(everyone, sizeof *training->folds);
    for (uint32_t person = 0; person < everyone; person++) {
        row_of[person] = NOT_FOUND;
        if (training->fold_of[person] == NOT_DRAWN)
            continue;
        row_of[person] = (uint32_t)training->people.count;
        training->is_case[row_of[person]] = xspec->has[person];
        training->folds[row_of[person]] = training->fold_of[person];
        LIST_APPEND(&training->people, person);
    }
    return row_of;
}

static void build_columns(struct training *training, const struct features *features,
                          const struct cohort *xspec)
{
    uint32_t *row_of = build_rows(training, xspec, features->people->count);
    size_t columns = features->all.count;

    training->features = text_lookup_order(&features->names);
    training->columns = xcalloc(columns, sizeof *training->columns);
    for (size_t j = 0; j < columns; j++) {
        const struct index_list *people = &features->all.items[training->features[j]].people;

        for (size_t k = 0; k < people->count; k++) {
            if (row_of[people->items[k]] != NOT_FOUND)
                LIST_APPEND(&training->columns[j], row_of[people->items[k]]);
        }
    }
    training->data = (struct lasso_data){training->columns, columns, training->is_case,
                                         training->folds, training->people.count};
    free(row_of);
}

static void training_free(struct training *training)
{
    for (size_t j = 0; j < training->data.column_count; j++)
        free(training->columns[j].items);
    free(training->columns);
    free(training->features);
    free(training->is_case);
    free(training->folds);
    free(training->fold_of);
    free(training->people.items);
}

static int by_size(const void *a, const void *b)
{
    const struct predictor *left = a, *right = b;
    double gap = fabs(right->coefficient) - fabs(left->coefficient);

    return gap != 0 ? (gap > 0) - (gap < 0) : strcmp(left->name, right->name);
}

static void list_predictors(struct diagnostic_model *model, const struct training *training,
                            const struct features *features, const double *coefficients)
{
    for (size_t j = 0; j < training->data.column_count; j++) {
        const struct index_list *rows = &training->columns[j];
        size_t cases = 0;

        if (coefficients[j] == 0)
            continue;
        for (size_t k = 0; k < rows->count; k++)
            cases += training->is_case[rows->items[k]];

        struct predictor predictor = {features->all.items[training->features[j]].title,
                                      coefficients[j], (double)cases / (double)model->cases,
                                      (double)(rows->count - cases) / (double)model->non_cases};

        LIST_APPEND(&model->predictors, predictor);
    }
    if (model->predictors.count)
        qsort(model->predictors.items, model->predictors.count, sizeof(struct predictor), by_size);
}

static void score_everyone(struct diagnostic_model *model, const struct training *training,
                           const struct features *features, const struct lasso_choice *choice,
                           bool hold_out)
{
    double *values = model->probability = xcalloc(features->people->count, sizeof *values);

    for (size_t j = 0; j < training->data.column_count; j++) {
        const struct index_list *people = &features->all.items[training->features[j]].people;

        for (size_t k = 0; choice->model.coefficients[j] != 0 && k < people->count; k++)
            values[people->items[k]] += choice->model.coefficients[j];
    }
    model->unseen_log_odds = xcalloc(features->people->count, sizeof(double));
    for (size_t person = 0; person < features->people->count; person++) {
        model->unseen_log_odds[person] = choice->model.intercept + values[person];
        values[person] = logistic(model->intercept + values[person]);
    }
    for (size_t row = 0; row < training->people.count; row++) {
        struct prediction prediction = {logistic(choice->held_out[row]),
                                        .outcome = training->is_case[row]};

        model->unseen_log_odds[training->people.items[row]] = choice->held_out[row];
        if (hold_out)
            values[training->people.items[row]] =
                logistic(choice->held_out[row] + model->correction);
        LIST_APPEND(&model->held_out, prediction);
    }
    predictions_sort(&model->held_out);
}

/* Hiding a stay in hospital does not hide the drugs and tests that come with one. So each case is
 * compared only with non-cases who had the same kinds of visit. */
static struct estimate auc_among_alike(const struct diagnostic_model *model,
                                       const struct training *training, const uint8_t *visit_kinds)
{
    struct predictions alike[1 << VISIT_KIND_COUNT] = {0};
    double cases = 0, sum = 0, variance = 0;

    for (size_t row = 0; row < training->people.count; row++) {
        uint32_t person = training->people.items[row];
        struct prediction prediction = {model->unseen_log_odds[person],
                                        .outcome = training->is_case[row]};

        LIST_APPEND(&alike[visit_kinds[person]], prediction);
    }
    for (size_t kinds = 0; kinds < COUNT_OF(alike); kinds++) {
        predictions_sort(&alike[kinds]);

        struct estimate auc = auc_delong(&alike[kinds]);
        double weight = (double)predictions_events(&alike[kinds]);

        if (isfinite(auc.se)) {
            cases += weight;
            sum += weight * auc.value;
            variance += pow(weight * auc.se, 2);
        }
        predictions_free(&alike[kinds]);
    }
    if (cases == 0)
        return NO_ESTIMATE;

    struct estimate auc = estimate_normal(sum / cases, sqrt(variance) / cases);

    auc.high = fmin(auc.high, 1);
    return auc;
}

static void judge_strength(struct diagnostic_model *model, const struct training *training,
                           const uint8_t *visit_kinds)
{
    model->auc = auc_delong(&model->held_out);
    model->auc_alike = visit_kinds ? auc_among_alike(model, training, visit_kinds) : NO_ESTIMATE;
    model->is_weak = fmin(model->auc.value, model->auc_alike.value) < least_useful_auc;
}

static void train(struct diagnostic_model *model, struct training *training,
                  const struct extract *extract, const struct cohorts *cohorts)
{
    build_columns(training, &extract->features, &cohorts->xspec);

    struct lasso_choice choice =
        lasso_cross_validate(&training->data, extract->study->model.penalty);

    model->feature_count = training->data.column_count;
    model->penalty = choice.model.penalty;
    model->correction =
        logit(model->prevalence) - logit((double)model->cases / (double)training->people.count);
    model->intercept = choice.model.intercept + model->correction;
    model->trial_count = choice.trial_count;
    memcpy(model->trials, choice.trials, sizeof model->trials);
    list_predictors(model, training, &extract->features, choice.model.coefficients);
    score_everyone(model, training, &extract->features, &choice, extract->study->model.hold_out);
    judge_strength(model, training, extract->features.visit_kinds);
    lasso_choice_free(&choice);
}

static double find_prevalence(const struct extract *extract, const struct cohorts *cohorts)
{
    const struct cohort *cohort = cohorts->prevalence.has ? &cohorts->prevalence : &cohorts->xsens;

    if (extract->study->stated_prevalence > 0)
        return extract->study->stated_prevalence;
    return (double)cohort->size / (double)extract->data.people.count;
}

/* A review's report quotes these errors, so they give no small count. */
static bool check_enough(const struct diagnostic_model *model, const struct extract *extract,
                         struct error *err)
{
    const char *path = extract->study->path;
    size_t fewest = LESSER(model->cases, model->non_cases);
    bool is_small = fewest > 0 && fewest < extract->least_shown;

    if (is_small && fewest < FEWEST_TO_TRAIN)
        return FAIL(err,
                    "%s: fewer than %zu people are %s, and the model needs at least %d. 'acuity "
                    "phenotype cohort' shows where people drop out",
                    path, extract->least_shown,
                    fewest == model->cases ? "in xspec" : "outside xsens", FEWEST_TO_TRAIN);
    if (model->cases < FEWEST_TO_TRAIN)
        return FAIL(err,
                    "%s: xspec finds %zu people, and the model needs at least %d xSpec cases. "
                    "Loosen the rule or use more data; 'acuity phenotype cohort' shows where "
                    "people drop out",
                    path, model->cases, FEWEST_TO_TRAIN);
    if (model->non_cases < FEWEST_TO_TRAIN)
        return FAIL(err,
                    "%s: %zu people are outside xsens, and the model needs at least %d "
                    "non-cases. The data must include people without the condition",
                    path, model->non_cases, FEWEST_TO_TRAIN);
    if (!(model->prevalence > 0 && model->prevalence < 1))
        return FAIL(err, "%s: the prevalence cohort holds %s", path,
                    model->prevalence > 0 ? "everyone" : "nobody");
    return true;
}

bool diagnostic_fit(struct diagnostic_model *model, const struct extract *extract,
                    const struct cohorts *cohorts, uint64_t seed, struct error *err)
{
    const struct study *study = extract->study;
    struct training training = {0};

    *model = (struct diagnostic_model){0};
    if (!study->xspec || !study->xsens)
        return FAIL(err, "%s: the model needs the rules xspec and xsens", study->path);
    model->prevalence = find_prevalence(extract, cohorts);
    training.fold_of = draw_folds(model, extract, cohorts, seed);

    bool ok = check_enough(model, extract, err);

    if (ok)
        train(model, &training, extract, cohorts);
    training_free(&training);
    return ok;
}

void diagnostic_free(struct diagnostic_model *model)
{
    free(model->probability);
    free(model->unseen_log_odds);
    free(model->predictors.items);
    predictions_free(&model->held_out);
}
