/* Ridge logistic regression. The rows are sparse and the columns few, so the whole information
 * matrix is cheap to sum. The intercept is the last coefficient, and has no penalty. */
#include "analysis/fit/learners.h"

#include "analysis/stats/newton.h"
#include "scoring/models/log_odds.h"

/* Of the summed log loss. Newton's method squares its error, so the step that predicts this little
 * gain leaves next to none. */
#define SMALLEST_GAIN 0.01

struct problem {
    const struct design_matrix *matrix;
    double penalty;
};

static void add_row(const struct newton *newton, const struct row *row, double *gradient)
{
    size_t size = newton->size;
    double *intercept_row = newton->information + (size - 1) * size;
    double logit = newton->coefficients[size - 1];

    for (size_t k = 0; k < row->count; k++)
        logit += newton->coefficients[row->entries[k].column] * row->entries[k].value;

    double p = logistic(logit), residual = row->outcome - p, variance = p * (1 - p);

    for (size_t a = 0; a < row->count; a++) {
        struct nonzero entry = row->entries[a];
        double *line = newton->information + entry.column * size;
        double weighted = variance * entry.value;

        gradient[entry.column] += residual * entry.value;
        intercept_row[entry.column] += weighted;
        for (size_t b = 0; b <= a; b++)
            line[row->entries[b].column] += weighted * row->entries[b].value;
    }
    gradient[size - 1] += residual;
    intercept_row[size - 1] += variance;
}

static void differentiate(const struct newton *newton, double *gradient)
{
    const struct problem *problem = newton->context;
    const struct design_matrix *matrix = problem->matrix;

    for (size_t k = 0; k < matrix->columns.count; k++) {
        double penalty = problem->penalty / pow(matrix->columns.items[k].weight, 2);

        gradient[k] = -penalty * newton->coefficients[k];
        newton->information[k * newton->size + k] = penalty;
    }
    for (size_t i = 0; i < matrix->rows.count; i++)
        add_row(newton, &matrix->rows.items[i], gradient);
}

void fit_logistic(const struct design_matrix *matrix, const double *settings, size_t count,
                  struct fit *fits, struct arena *arena)
{
    const struct terms *columns = &matrix->columns;
    size_t size = columns->count + 1;
    struct arena scratch = {0};
    struct problem problem = {matrix};
    const struct newton newton = {size,
                                  arena_zeroed(&scratch, size, sizeof(double)),
                                  arena_zeroed(&scratch, size * size, sizeof(double)),
                                  differentiate,
                                  &problem,
                                  SMALLEST_GAIN};

    newton.coefficients[size - 1] = design_matrix_base_logit(matrix);
    for (size_t s = 0; s < count; s++) {
        problem.penalty = settings[s];
        /* With a penalty there is always a top. */
        newton_maximise(&newton);
        fits[s].intercept = newton.coefficients[size - 1];
        for (size_t k = 0; k < columns->count; k++) {
            struct term term = columns->items[k];

            term.weight = newton.coefficients[k];
            ARENA_APPEND(arena, &fits[s].terms, term);
        }
    }
    arena_free(&scratch);
}
