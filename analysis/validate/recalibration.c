#include "analysis/validate/recalibration.h"

#include "analysis/report/figure.h"
#include "analysis/stats/folds.h"
#include "base/memory.h"

#include <stdlib.h>

enum { FOLDS = 10 };

struct trial {
    struct platt line;           /* fitted to all */
    struct predictions held_out; /* each from a line that never saw its patient */
    struct assessment before, after;
    struct estimate gain; /* the fall in the Brier score */
};

bool recalibration_has_enough(const struct predictions *predictions)
{
    return predictions_patients_with(predictions, true) >= ENOUGH_TO_RECALIBRATE &&
           predictions_patients_with(predictions, false) >= ENOUGH_TO_RECALIBRATE;
}

static size_t patient_of(const struct predictions *predictions, size_t row)
{
    return predictions->patients ? predictions->items[row].patient : row;
}

static void predict_fold(const struct predictions *all, const uint8_t *folds, int fold,
                         struct prediction *held_out)
{
    struct predictions rest = {0};

    for (size_t i = 0; i < all->count; i++) {
        if (folds[patient_of(all, i)] != fold)
            LIST_APPEND(&rest, all->items[i]);
    }
    struct platt line = platt_fit(&rest, PLATT_ON_LOGIT);

    for (size_t i = 0; i < all->count && !isnan(line.slope); i++) {
        if (folds[patient_of(all, i)] == fold)
            held_out[i].value = platt_apply(line, all->items[i].value);
    }
    predictions_free(&rest);
}

/* Keeps the rows' order. */
static struct predictions cross_validate(const struct assessment *before, uint64_t seed)
{
    const struct predictions *all = before->predictions;
    struct predictions held_out = predictions_copy(all);
    struct random random = random_seeded(seed);
    uint8_t *folds = xmalloc(before->patients);
    uint8_t *kinds = memset(xmalloc(before->patients), 1, before->patients);

    /* Patients with the outcome are spread evenly, so that no fold lacks them. */
    for (size_t i = 0; i < all->count; i++)
        kinds[patient_of(all, i)] |= all->items[i].outcome ? 2 : 0;
    folds_deal(kinds, before->patients, FOLDS, &random, folds);
    free(kinds);
    for (int fold = 0; fold < FOLDS; fold++)
        predict_fold(all, folds, fold, held_out.items);
    free(folds);
    return held_out;
}

static bool save(const struct trial *trial, const struct model *model,
                 const struct recalibration_data *data, const struct recalibration_request *request,
                 struct error *err)
{
    const struct model_figure figures[] = {
        {"predictions", (double)trial->held_out.count},
        {"events", (double)trial->before.events},
        {"brier_before", trial->before.brier},
        {"brier_after", trial->after.brier},
    };
    struct arena arena = {0};
    struct provenance provenance = {
        data->words, request->date,     "by 10-fold cross-validation over patients",
        figures,     COUNT_OF(figures), training_stays_of(data->keys, data->key_count, &arena)};
    struct model saved = model_recalibrated(
        model, (struct logit_line){trial->line.intercept, trial->line.slope}, provenance);
    bool done = model_save(&saved, request->path, err);

    arena_free(&arena);
    return done;
}

static void add_json(struct json *json, const struct trial *trial, const char *path)
{
    json_open_object(json, "recalibration");
    json_string(json, "file", path);
    json_number(json, "intercept", trial->line.intercept);
    json_number(json, "slope", trial->line.slope);
    estimate_json(json, "brier_gain", trial->gain);
    json_open_object(json, "before");
    assessment_json(json, &trial->before);
    json_close_object(json);
    json_open_object(json, "held_out");
    assessment_json(json, &trial->after);
    json_close_object(json);
    json_close_object(json);
}

static void add_section(struct report *report, const struct trial *trial, const char *score,
                        const char *data, const char *path)
{
    report_heading(report, "Recalibration of %s", score);
    report_paragraph(
        report,
        "%s On patients that it was not fitted to, it lowers the Brier score by %s. It changes "
        "the risks, not the points or the order of patients.",
        trial->gain.low > 0 ? "The recalibrated model gives more accurate risks."
                            : "The recalibrated model is not shown to be better, so there is no "
                              "reason yet to use it.",
        figure_estimate(trial->gain, 4).text);
    assessment_add_measures(report, (const struct assessment *[]){&trial->before, &trial->after},
                            (const char *[]){"Now", "Recalibrated, held out"}, 2);
    report_paragraph(report,
                     "To use it, put \"models: {%s: %s}\" in the configuration. Then validate "
                     "again on later patients.",
                     score, path);
    report_note(report,
                "Fitted to %s: new log-odds = %.3f + %.3f × old. For the held-out figures, each "
                "tenth of the patients was predicted by a line fitted to the other nine tenths.",
                data, trial->line.intercept, trial->line.slope);
}

bool recalibration_save(struct report *report, struct predictions *predictions,
                        const struct model *model, const struct recalibration_data *data,
                        const struct recalibration_request *request, uint64_t seed,
                        struct error *err)
{
    const struct assessment_plan plan = {0};
    struct trial trial;

    if (!recalibration_has_enough(predictions))
        return FAIL(err,
                    "too few events to recalibrate %s: it takes %d patients with the outcome and "
                    "%d without",
                    model->score, ENOUGH_TO_RECALIBRATE, ENOUGH_TO_RECALIBRATE);
    assessment_make(&trial.before, predictions, &plan);
    trial.line = trial.before.platt_on_logit;
    if (!(trial.before.auc.low > 0.5 && trial.line.slope > 0))
        return FAIL(err,
                    "%s does not rank these patients better than chance, and recalibration "
                    "cannot mend that",
                    model->score);
    trial.held_out = cross_validate(&trial.before, seed);
    trial.gain = brier_difference(predictions, &trial.held_out);
    assessment_make(&trial.after, &trial.held_out, &plan);
    bool saved = save(&trial, model, data, request, err);

    if (saved) {
        add_json(report_json(report), &trial, request->path);
        add_section(report, &trial, model->score, data->words, request->path);
    }
    predictions_free(&trial.held_out);
    return saved;
}
