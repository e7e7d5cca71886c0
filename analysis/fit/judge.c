/* Turns a candidate's out-of-fold logits into its figures. */
#include "analysis/fit/contest.h"

#include "analysis/stats/auc.h"
#include "analysis/stats/distributions.h"
#include "base/memory.h"
#include "scoring/models/model.h"

struct scored {
    const struct cases *cases;
    const uint8_t *folds;
    const double *logits;
};

static double calibrate(struct platt line, double raw)
{
    return line.intercept + line.slope * raw;
}

/* The cases outside a fold, sorted. FOLDS leaves out none. */
static struct predictions gather(const struct scored *scored, unsigned left_out)
{
    const struct cases *cases = scored->cases;
    struct predictions predictions = {.patients = cases_clusters(cases)};

    for (size_t i = 0; i < cases->count; i++) {
        struct prediction prediction = {logistic(scored->logits[i]), cases->items[i].patient,
                                        cases->items[i].readmitted};

        if (scored->folds[i] != left_out)
            LIST_APPEND(&predictions, prediction);
    }
    predictions_sort(&predictions);
    return predictions;
}

static double mean_loss(const struct scored *scored, struct platt line)
{
    double loss = 0;

    for (size_t i = 0; i < scored->cases->count; i++)
        loss += log_loss(calibrate(line, scored->logits[i]), scored->cases->items[i].readmitted);
    return loss / (double)scored->cases->count;
}

static struct platt choose_setting(struct trial *trial, struct scored scored,
                                   double *const logits[GRID])
{
    struct platt lines[GRID];

    for (size_t s = 0; s < GRID; s++) {
        scored.logits = logits[s];

        struct predictions predictions = gather(&scored, FOLDS);

        lines[s] = platt_fit_rising(&predictions);
        trial->grid[s].auc = auc_delong(&predictions).value;
        trial->grid[s].loss = mean_loss(&scored, lines[s]);
        if (trial->grid[s].loss < trial->grid[trial->chosen].loss)
            trial->chosen = s;
        predictions_free(&predictions);
    }
    return lines[trial->chosen];
}

static void calibrate_across_folds(const struct scored *scored, double *logits)
{
    struct platt lines[FOLDS];

    for (unsigned fold = 0; fold < FOLDS; fold++) {
        struct predictions others = gather(scored, fold);

        lines[fold] = platt_fit_rising(&others);
        predictions_free(&others);
    }
    for (size_t i = 0; i < scored->cases->count; i++)
        logits[i] = calibrate(lines[scored->folds[i]], logits[i]);
}

struct platt trial_judge(struct trial *trial, const struct cases *cases, const uint8_t *folds,
                         double *const logits[GRID])
{
    struct scored scored = {cases, folds};
    struct platt line = choose_setting(trial, scored, logits);

    scored.logits = logits[trial->chosen];

    struct predictions raw = gather(&scored, FOLDS);

    trial->auc = auc_delong(&raw);
    trial->uncalibrated = calibration_measure(&raw);
    predictions_free(&raw);

    calibrate_across_folds(&scored, logits[trial->chosen]);
    trial->predictions = gather(&scored, FOLDS);
    trial->calibration = calibration_measure(&trial->predictions);
    trial->brier = brier_score(&trial->predictions);
    trial->loss = mean_loss(&scored, (struct platt){0, 1});
    return line;
}
