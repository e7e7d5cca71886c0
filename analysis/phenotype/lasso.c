#include "analysis/phenotype/lasso.h"

#include "base/compiler.h"
#include "base/memory.h"
#include "scoring/models/log_odds.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { NO_FOLD = LASSO_FOLDS, MOST_NEWTON_STEPS = 100, MOST_SWEEPS = 200, MOST_HALVINGS = 30 };

/* Tolerances are gains in log likelihood, so they mean the same on data of any size. */
static const double search_tolerance = 0.2, final_tolerance = 1e-7;
static const double path_ratio = 0.6, least_penalty = 0.1, least_weight = 1e-9;

/* A model on its way down the path of penalties. */
struct fit {
    const struct lasso_data *data;
    size_t fold; /* the rows that it must not learn from */
    struct lasso_model model;
    double *log_odds, *residuals, *weights; /* for each row; the last two are 0 if held out */
    double loss, held_out_loss;
};

/* A Newton step: the least of the quadratic that matches the loss at the current model. */
struct step {
    struct coordinate {
        size_t column;
        double weight; /* of its rows */
        double change;
    } * coordinates;
    size_t count;
    double weight, intercept_change;
};

static double sum_over(const struct index_list *rows, const double *values)
{
    double even = 0, odd = 0;
    size_t i = 0;

    /* Two sums, so that one addition need not wait for the last. */
    for (; i + 1 < rows->count; i += 2) {
        even += values[rows->items[i]];
        odd += values[rows->items[i + 1]];
    }
    return even + odd + (i < rows->count ? values[rows->items[i]] : 0);
}

/* The loss is a sum of logarithms, which costs less as the logarithm of a product. No factor is
 * above 2, so a block's product cannot overflow. */
enum { BLOCK_ROWS = 1000 };

static void score_block(struct fit *fit, size_t start, size_t end)
{
    double sums[2] = {0, 0}, products[2] = {1, 1};

    for (size_t i = start; i < end; i++) {
        bool is_case = fit->data->is_case[i], held_out = fit->data->folds[i] == fit->fold;
        double z = fit->log_odds[i], odds = exp(-fabs(z));
        double p = (z > 0 ? 1 : odds) / (1 + odds);

        products[held_out] *= 1 + odds;
        sums[held_out] += GREATER(z, 0) - is_case * z;
        fit->residuals[i] = !held_out * (is_case - p);
        fit->weights[i] = !held_out * GREATER(p * (1 - p), least_weight);
    }
    fit->loss += sums[false] + log(products[false]);
    fit->held_out_loss += sums[true] + log(products[true]);
}

/* Works out everything that follows from the coefficients. */
static void refresh(struct fit *fit)
{
    const struct lasso_data *data = fit->data;

    for (size_t i = 0; i < data->row_count; i++)
        fit->log_odds[i] = fit->model.intercept;
    for (size_t j = 0; j < data->column_count; j++) {
        double coefficient = fit->model.coefficients[j];

        for (size_t k = 0; coefficient != 0 && k < data->columns[j].count; k++)
            fit->log_odds[data->columns[j].items[k]] += coefficient;
    }
    fit->loss = fit->held_out_loss = 0;
    for (size_t i = 0; i < data->row_count; i += BLOCK_ROWS)
        score_block(fit, i, LESSER(i + BLOCK_ROWS, data->row_count));
}

static double objective(const struct fit *fit)
{
    double size = 0;

    for (size_t j = 0; j < fit->data->column_count; j++)
        size += fabs(fit->model.coefficients[j]);
    return fit->loss + fit->model.penalty * size;
}

/* Starts a step over the columns that are in the model or are pulling hard enough to enter. */
static void start_step(const struct fit *fit, struct step *step)
{
    const struct lasso_data *data = fit->data;
    double residual = 0;

    step->count = 0;
    step->weight = 0;
    for (size_t i = 0; i < data->row_count; i++) {
        step->weight += fit->weights[i];
        residual += fit->residuals[i];
    }
    step->intercept_change = residual / step->weight;
    for (size_t j = 0; j < data->column_count; j++) {
        const struct index_list *rows = &data->columns[j];

        if (fit->model.coefficients[j] != 0 ||
            fabs(sum_over(rows, fit->residuals)) > fit->model.penalty)
            step->coordinates[step->count++] = (struct coordinate){j, sum_over(rows, fit->weights)};
    }
}

static double soft_threshold(double value, double threshold)
{
    return fabs(value) <= threshold ? 0 : value - copysign(threshold, value);
}

/* Moves one coefficient and the intercept together, which centres the column while it stays sparse.
 * Returns the gain. */
static double descend(struct fit *fit, struct step *step, struct coordinate *at)
{
    const struct index_list *rows = &fit->data->columns[at->column];
    double curvature = at->weight * (1 - at->weight / step->weight) + least_weight;
    double pull = sum_over(rows, fit->residuals) - at->weight * step->intercept_change;
    double start = fit->model.coefficients[at->column], now = start + at->change;
    double next = soft_threshold(curvature * now + pull, fit->model.penalty) / curvature;
    double move = next - now;

    if (move == 0)
        return 0;
    for (size_t k = 0; k < rows->count; k++)
        fit->residuals[rows->items[k]] -= move * fit->weights[rows->items[k]];
    step->intercept_change -= move * at->weight / step->weight;
    at->change = next - start;
    return curvature * move * move / 2;
}

static void solve_step(struct fit *fit, struct step *step, double tolerance)
{
    double first = 0;

    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        double gain = 0;

        for (size_t k = 0; k < step->count; k++)
            gain += descend(fit, step, &step->coordinates[k]);
        first = sweep ? first : gain;
        /* Far from the optimum the quadratic is rough, and not worth solving exactly. */
        if (gain < GREATER(tolerance / 4, first / 100))
            return;
    }
}

static void move_by(struct fit *fit, const struct step *step, double share)
{
    fit->model.intercept += share * step->intercept_change;
    for (size_t k = 0; k < step->count; k++)
        fit->model.coefficients[step->coordinates[k].column] += share * step->coordinates[k].change;
    refresh(fit);
}

static void optimise(struct fit *fit, double tolerance)
{
    struct step step = {xcalloc(fit->data->column_count + 1, sizeof *step.coordinates)};

    for (int n = 0; n < MOST_NEWTON_STEPS; n++) {
        double before = objective(fit);

        start_step(fit, &step);
        solve_step(fit, &step, tolerance);
        move_by(fit, &step, 1);
        for (int k = 1; k <= MOST_HALVINGS && objective(fit) > before + tolerance; k++)
            move_by(fit, &step, -ldexp(1, -k));
        if (before - objective(fit) < tolerance)
            break;
    }
    free(step.coordinates);
}

/* Starts at the model with no features. */
static struct fit fit_new(const struct lasso_data *data, size_t fold)
{
    struct fit fit = {data, fold};
    double cases = 0;

    for (size_t i = 0; i < data->row_count; i++)
        cases += data->is_case[i];
    fit.model.intercept = logit(cases / (double)data->row_count);
    fit.model.coefficients = xcalloc(data->column_count + 1, sizeof(double));
    fit.log_odds = xcalloc(data->row_count, sizeof(double));
    fit.residuals = xcalloc(data->row_count, sizeof(double));
    fit.weights = xcalloc(data->row_count, sizeof(double));
    refresh(&fit);
    return fit;
}

/* Frees all but the model. */
static struct lasso_model fit_finish(struct fit *fit)
{
    free(fit->log_odds);
    free(fit->residuals);
    free(fit->weights);
    return fit->model;
}

/* The penalty at which the first feature enters a fit that has none. */
static double greatest_penalty(const struct fit *fit)
{
    double greatest = least_penalty;

    for (size_t j = 0; j < fit->data->column_count; j++)
        greatest = fmax(greatest, fabs(sum_over(&fit->data->columns[j], fit->residuals)));
    return greatest;
}

static void *optimise_fold(void *fold)
{
    optimise(fold, search_tolerance);
    return NULL;
}

/* The folds share nothing that changes, so each has a thread. */
static double try_penalty(struct fit folds[], double penalty)
{
    pthread_t threads[LASSO_FOLDS];
    bool started[LASSO_FOLDS];
    double loss = 0;

    for (size_t f = 0; f < LASSO_FOLDS; f++) {
        /* The loss is a sum, so a fold with fewer rows takes that much less penalty. */
        folds[f].model.penalty = penalty * (LASSO_FOLDS - 1) / LASSO_FOLDS;
        started[f] = pthread_create(&threads[f], NULL, optimise_fold, &folds[f]) == 0;
    }
    for (size_t f = 0; f < LASSO_FOLDS; f++) {
        if (started[f])
            pthread_join(threads[f], NULL);
        else
            optimise_fold(&folds[f]);
        loss += folds[f].held_out_loss;
    }
    return loss / (double)folds->data->row_count;
}

/* Keeps the folds' predictions, and their mean model for the last fit to start from. */
static void keep_best(const struct fit folds[], double *held_out, struct lasso_model *mean)
{
    const struct lasso_data *data = folds->data;

    for (size_t i = 0; i < data->row_count; i++)
        held_out[i] = folds[data->folds[i]].log_odds[i];
    mean->intercept = 0;
    memset(mean->coefficients, 0, data->column_count * sizeof(double));
    for (size_t f = 0; f < LASSO_FOLDS; f++) {
        mean->intercept += folds[f].model.intercept / LASSO_FOLDS;
        for (size_t j = 0; j < data->column_count; j++)
            mean->coefficients[j] += folds[f].model.coefficients[j] / LASSO_FOLDS;
    }
}

struct lasso_choice lasso_cross_validate(const struct lasso_data *data, double penalty)
{
    struct lasso_choice choice = {.held_out = xcalloc(data->row_count, sizeof(double))};
    struct fit whole = fit_new(data, NO_FOLD), folds[LASSO_FOLDS];
    size_t most = penalty > 0 ? 1 : LASSO_MOST_TRIALS, best = 0;

    for (size_t f = 0; f < LASSO_FOLDS; f++)
        folds[f] = fit_new(data, f);
    if (!(penalty > 0))
        penalty = greatest_penalty(&whole);
    /* Down the path, until two penalties in a row have done worse than the best. */
    for (size_t n = 0; n < most && n <= best + 2 && (n == 0 || penalty >= least_penalty); n++) {
        choice.trials[choice.trial_count++] =
            (struct lasso_trial){penalty, try_penalty(folds, penalty)};
        if (n == 0 || choice.trials[n].loss < choice.trials[best].loss) {
            best = n;
            keep_best(folds, choice.held_out, &whole.model);
        }
        penalty *= path_ratio;
    }
    for (size_t f = 0; f < LASSO_FOLDS; f++)
        free(fit_finish(&folds[f]).coefficients);
    refresh(&whole);
    whole.model.penalty = choice.trials[best].penalty;
    optimise(&whole, final_tolerance);
    choice.model = fit_finish(&whole);
    return choice;
}

void lasso_choice_free(struct lasso_choice *choice)
{
    free(choice->model.coefficients);
    free(choice->held_out);
}
