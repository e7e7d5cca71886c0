/* Ridge logistic regression by Newton's method. The rows are sparse and the columns few, so the
 * whole Hessian is cheap to sum, and LAPACK solves it. The intercept is the last coefficient, and
 * has no penalty. */
#include "analysis/fit/learners.h"

#include "scoring/models/model.h"

#include <lapack.h>

enum { MOST_STEPS = 50, MOST_HALVINGS = 30 };

/* Of the summed log loss. Newton's method squares its error, so the step that predicts this little
 * gain leaves next to none. */
#define SMALLEST_GAIN 0.01

struct problem {
    const struct matrix *matrix;
    size_t size; /* columns, and 1 */
    double *penalties, *weights, *trial, *gradient, *step;
    double *hessian; /* LAPACK's upper triangle, which is C's lower one */
    double *logits;  /* of each row, at the weights last given to loss_at() */
};

static double loss_at(struct problem *problem, const double *weights)
{
    double loss = 0;

    for (size_t k = 0; k < problem->size; k++)
        loss += problem->penalties[k] * weights[k] * weights[k] / 2;
    for (size_t i = 0; i < problem->matrix->rows.count; i++) {
        const struct row *row = &problem->matrix->rows.items[i];
        double logit = weights[problem->size - 1];

        for (size_t k = 0; k < row->count; k++)
            logit += weights[row->entries[k].column] * row->entries[k].value;
        problem->logits[i] = logit;
        loss += log_loss(logit, row->outcome);
    }
    return loss;
}

static void add_row(struct problem *problem, const struct row *row, double p)
{
    size_t size = problem->size;
    double residual = row->outcome - p, variance = p * (1 - p);
    double *intercept_row = problem->hessian + (size - 1) * size;

    for (size_t a = 0; a < row->count; a++) {
        struct nonzero entry = row->entries[a];
        double *hessian_row = problem->hessian + entry.column * size;
        double weighted = variance * entry.value;

        problem->gradient[entry.column] += residual * entry.value;
        intercept_row[entry.column] += weighted;
        for (size_t b = 0; b <= a; b++)
            hessian_row[row->entries[b].column] += weighted * row->entries[b].value;
    }
    problem->gradient[size - 1] += residual;
    intercept_row[size - 1] += variance;
}

/* Returns the fall in loss that the step should bring. */
static double find_step(struct problem *problem)
{
    size_t size = problem->size;
    lapack_int order = (lapack_int)size, one = 1, failed;
    double gain = 0;

    memset(problem->hessian, 0, size * size * sizeof *problem->hessian);
    for (size_t k = 0; k < size; k++) {
        problem->gradient[k] = -problem->penalties[k] * problem->weights[k];
        problem->hessian[k * size + k] = problem->penalties[k];
    }
    for (size_t i = 0; i < problem->matrix->rows.count; i++)
        add_row(problem, &problem->matrix->rows.items[i], logistic(problem->logits[i]));
    memcpy(problem->step, problem->gradient, size * sizeof *problem->step);
    LAPACK_dposv("U", &order, &one, problem->hessian, &order, problem->step, &order, &failed);
    for (size_t k = 0; k < size && !failed; k++)
        gain += problem->gradient[k] * problem->step[k] / 2;
    return gain;
}

/* Takes as much of the step as lowers the loss. */
static bool take_step(struct problem *problem, double *loss)
{
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        for (size_t k = 0; k < problem->size; k++)
            problem->trial[k] = problem->weights[k] + ldexp(problem->step[k], -halvings);

        double trial_loss = loss_at(problem, problem->trial);

        if (trial_loss <= *loss) {
            *loss = trial_loss;
            memcpy(problem->weights, problem->trial, problem->size * sizeof *problem->weights);
            return true;
        }
    }
    return false;
}

static void minimise(struct problem *problem)
{
    double loss = loss_at(problem, problem->weights);

    for (int steps = 0; steps < MOST_STEPS; steps++) {
        double gain = find_step(problem);

        if (!(gain > 0) || !take_step(problem, &loss) || gain < SMALLEST_GAIN)
            return;
    }
}

static double *numbers(struct arena *scratch, size_t count)
{
    return arena_zeroed(scratch, count, sizeof(double));
}

void fit_logistic(const struct matrix *matrix, const double *settings, size_t count,
                  struct fit *fits, struct arena *arena)
{
    const struct terms *columns = &matrix->columns;
    size_t size = columns->count + 1;
    struct arena scratch = {0};
    struct problem problem = {matrix,
                              size,
                              .penalties = numbers(&scratch, size),
                              .weights = numbers(&scratch, size),
                              .trial = numbers(&scratch, size),
                              .gradient = numbers(&scratch, size),
                              .step = numbers(&scratch, size),
                              .hessian = numbers(&scratch, size * size),
                              .logits = numbers(&scratch, matrix->rows.count)};

    problem.weights[size - 1] = matrix_base_logit(matrix);
    for (size_t s = 0; s < count; s++) {
        for (size_t k = 0; k < columns->count; k++)
            problem.penalties[k] = settings[s] / pow(columns->items[k].weight, 2);
        minimise(&problem);
        fits[s].intercept = problem.weights[size - 1];
        for (size_t k = 0; k < columns->count; k++) {
            struct term term = columns->items[k];

            term.weight = problem.weights[k];
            ARENA_APPEND(arena, &fits[s].terms, term);
        }
    }
    arena_free(&scratch);
}
