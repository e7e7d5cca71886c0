#include "analysis/validate/covid/covid_run.h"

#include "analysis/stats/calibration.h"
#include "analysis/stats/distributions.h"
#include "analysis/stats/impute.h"
#include "base/memory.h"

#include <stdlib.h>

const char *const covid_variant_names[VARIANT_COUNT] = {"pretrained", "rescaled", "recal"};

static bool takes(const struct covid_run *run, const struct covid_patient *patient)
{
    return !run->community || !patient->flags[COVID_NOSOCOMIAL];
}

static size_t count_known(const struct covid_run *run, const struct covid_data *data,
                          enum covid_input input)
{
    size_t known = 0;

    for (size_t i = 0; i < data->count; i++)
        known += takes(run, &data->items[i]) && !isnan(data->items[i].inputs[input]);
    return known;
}

static void find_reason_to_skip(struct covid_run *run, const struct covid_data *data, size_t rows)
{
    const struct covid_model *model = &run->model->covid;
    struct buffer *out = &run->skipped;

    if (run->community && !data->has_flag[COVID_NOSOCOMIAL]) {
        buffer_add_string(out, "no values for nosoc");
        return;
    }
    if (run->community && (rows == data->count || !rows)) {
        buffer_printf(out, "no row has nosoc = %d", rows > 0);
        return;
    }
    if (!data->has_flag[run->outcome])
        buffer_printf(out, "no values for %s", covid_flag_column(run->outcome));
    for (size_t j = 0; j < model->term_count; j++) {
        if (!count_known(run, data, model->terms[j].input))
            buffer_printf(out, "%s%s", out->length ? ", " : "no values for ",
                          covid_input_column(model->terms[j].input));
    }
}

/* Returns the model's inputs, row after row, transformed and with no gaps. */
static double *prepare(struct covid_run *run, const struct covid_data *data, size_t rows)
{
    const struct covid_model *model = &run->model->covid;
    double *values = xcalloc(rows, model->term_count * sizeof *values), scales[COVID_INPUT_COUNT];

    for (size_t j = 0; j < model->term_count; j++) {
        const struct covid_term *term = &model->terms[j];
        size_t known = count_known(run, data, term->input), row = 0;

        for (size_t i = 0; i < data->count; i++) {
            if (!takes(run, &data->items[i]))
                continue;
            double value = covid_transform(data->transformed ? TRANSFORM_NONE : term->transform,
                                           data->items[i].inputs[term->input]);

            values[row++ * model->term_count + j] = value;
            if (!isnan(value))
                run->shift[term->input] += (value - term->mean) / term->scale / (double)known;
        }
        run->imputed[term->input] = rows - known;
        scales[j] = term->scale;
    }
    impute_nearest(values, rows, model->term_count, scales);
    return values;
}

static double weighted_sum(const struct covid_model *model, const double *values, bool clamp)
{
    double sum = 0;

    for (size_t j = 0; j < model->term_count; j++) {
        const struct covid_term *term = &model->terms[j];
        double value = clamp ? fmin(fmax(values[j], term->least), term->most) : values[j];

        sum += term->coefficient * (value - term->mean) / term->scale;
    }
    return sum;
}

static double served(const struct model *model, const double *values, bool clamp)
{
    const struct covid_model *covid = &model->covid;

    return model_probability(model, covid->intercept + covid->shrink_intercept +
                                        covid->shrink_slope * weighted_sum(covid, values, clamp));
}

static void add_row(struct covid_run *run, struct prediction row, const double *values)
{
    const struct covid_model *model = &run->model->covid;

    row.value = logistic(model->intercept + weighted_sum(model, values, false));
    LIST_APPEND(&run->variants[VARIANT_PRETRAINED], row);
    row.value = served(run->model, values, false);
    LIST_APPEND(&run->variants[VARIANT_RESCALED], row);
    row.value = served(run->model, values, true);
    LIST_APPEND(&run->live, row);
}

/* If every prediction is the same there is no line, and the best one is the event rate. */
static void add_recalibrated(struct covid_run *run)
{
    const struct predictions *pretrained = &run->variants[VARIANT_PRETRAINED];
    struct predictions sorted = predictions_copy(pretrained);
    double rate = (double)predictions_events(&sorted) / (double)sorted.count;

    predictions_sort(&sorted);
    struct platt line = platt_fit(&sorted, PLATT_ON_LOGIT);

    predictions_free(&sorted);
    run->variants[VARIANT_RECAL] = predictions_copy(pretrained);
    for (size_t i = 0; i < pretrained->count; i++) {
        double *value = &run->variants[VARIANT_RECAL].items[i].value;

        *value = isnan(line.slope) ? rate : platt_apply(line, *value);
    }
}

void covid_run_predict(struct covid_run *run, const struct covid_data *data)
{
    size_t rows = 0;

    for (size_t i = 0; i < data->count; i++)
        rows += takes(run, &data->items[i]);
    find_reason_to_skip(run, data, rows);
    if (run->skipped.length)
        return;
    double *values = prepare(run, data, rows);

    for (size_t i = 0, row = 0; i < data->count; i++) {
        if (takes(run, &data->items[i]))
            add_row(run, (struct prediction){0, (uint32_t)i, data->items[i].flags[run->outcome]},
                    values + row++ * run->model->covid.term_count);
    }
    free(values);
    add_recalibrated(run);
}

void covid_run_free(struct covid_run *run)
{
    for (int variant = 0; variant < VARIANT_COUNT; variant++)
        predictions_free(&run->variants[variant]);
    predictions_free(&run->live);
    buffer_free(&run->skipped);
}
