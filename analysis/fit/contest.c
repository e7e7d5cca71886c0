#include "analysis/fit/contest.h"

#include "analysis/fit/smote.h"
#include "base/memory.h"

#include <stdlib.h>

#define LOGISTIC                                                                                   \
    fit_logistic, "penalty",                                                                       \
    {                                                                                              \
        100, 10, 1                                                                                 \
    }
#define TREE                                                                                       \
    fit_tree, "depth",                                                                             \
    {                                                                                              \
        4, 6, 8                                                                                    \
    }
#define ADABOOST                                                                                   \
    fit_adaboost, "stumps",                                                                        \
    {                                                                                              \
        25, 50, 100                                                                                \
    }

const struct candidate candidates[CANDIDATE_COUNT] = {
    {"logistic", "Logistic", BASIS_PUBLISHED, false, LOGISTIC},
    {"logistic-smote", "Logistic, SMOTE", BASIS_PUBLISHED, true, LOGISTIC},
    {"tree", "Tree", BASIS_PUBLISHED, false, TREE},
    {"tree-smote", "Tree, SMOTE", BASIS_PUBLISHED, true, TREE},
    {"adaboost", "AdaBoost", BASIS_PUBLISHED, false, ADABOOST},
    {"adaboost-smote", "AdaBoost, SMOTE", BASIS_PUBLISHED, true, ADABOOST},
    {"spline", "Spline logistic", BASIS_SPLINE, false, fit_logistic, "penalty", {50, 15, 5}},
    {"blend", "Spline and boosting", BASIS_SPLINE, false, fit_blend, "trees", {25, 50, 100}},
};

enum { MOST_EXPLAINED = 5000, FITS_PER_CANDIDATE = FOLDS + 1 };

/* What all the candidates share. */
struct ground {
    const struct cases *cases;
    const struct contest_options *options;
    struct arena arena;
    struct term_model inputs;
    struct encoded *encoded;
    uint8_t *folds;
    struct design_matrix matrices[BASIS_COUNT];
    struct smote *smote; /* of the published basis */
    double *logits[GRID];
    size_t fits_done, fits_total;
};

/* Fits the settings on the stays outside a fold. FOLDS leaves out none. */
static void fit_without(struct ground *ground, const struct candidate *candidate, unsigned fold,
                        const double *settings, size_t count, struct fit *fits, struct arena *arena)
{
    const struct design_matrix *all = &ground->matrices[candidate->basis];
    struct design_matrix training = design_matrix_without_fold(all, ground->folds, fold);
    struct arena invented = {0};

    ground->options->progress(candidate->label, ground->fits_done++, ground->fits_total);
    if (candidate->smote) {
        struct random random = random_seeded(ground->options->seed + 1 + fold);

        if (!ground->smote)
            ground->smote = smote_new(all, ground->folds, FOLDS);
        smote_add_rows(ground->smote, fold, &training, &random, &invented);
    }
    candidate->learn(&training, settings, count, fits, arena);
    design_matrix_free(&training);
    arena_free(&invented);
}

/* The held-out stays are scored by the code that serves the live score. */
static void predict_fold(struct ground *ground, const struct candidate *candidate, unsigned fold)
{
    struct arena arena = {0};
    struct fit fits[GRID] = {0};

    fit_without(ground, candidate, fold, candidate->settings, GRID, fits, &arena);
    for (size_t s = 0; s < GRID; s++) {
        struct term_model model = fit_to_model(&fits[s], &ground->inputs, &arena);

        for (size_t i = 0; i < ground->cases->count; i++) {
            if (ground->folds[i] == fold)
                ground->logits[s][i] = term_model_logit(&model, &ground->encoded[i]);
        }
    }
    arena_free(&arena);
}

static void weigh_inputs(const struct ground *ground, struct trial *trial)
{
    size_t stride = ground->cases->count / MOST_EXPLAINED + 1;
    double total = 0;

    for (size_t i = 0; i < ground->cases->count; i += stride) {
        struct effects effects;

        term_model_effects(&trial->model, &ground->encoded[i], &effects);
        for (size_t feature = 0; feature < FEATURE_COUNT; feature++) {
            trial->importance[feature] += fabs(effects.features[feature]);
            total += fabs(effects.features[feature]);
        }
    }
    for (size_t feature = 0; feature < FEATURE_COUNT && total > 0; feature++)
        trial->importance[feature] /= total;
}

static void run_trial(struct ground *ground, struct trial *trial, struct arena *arena)
{
    const struct candidate *candidate = trial->candidate;

    for (unsigned fold = 0; fold < FOLDS; fold++)
        predict_fold(ground, candidate, fold);

    struct platt line = trial_judge(trial, ground->cases, ground->folds, ground->logits);
    struct fit whole = {0}, calibrated = {line.intercept};

    fit_without(ground, candidate, FOLDS, &candidate->settings[trial->chosen], 1, &whole, arena);
    fit_add(&calibrated, &whole, line.slope, arena);
    trial->model = fit_to_model(&calibrated, &ground->inputs, arena);
    weigh_inputs(ground, trial);
}

/* What the models point to goes in `lasting`. */
static void prepare(struct ground *ground, struct arena *lasting)
{
    const struct cases *cases = ground->cases;

    ground->inputs = basis_inputs(cases, lasting);
    ground->encoded = arena_zeroed(&ground->arena, cases->count, sizeof *ground->encoded);
    for (size_t i = 0; i < cases->count; i++)
        term_model_encode(&ground->inputs, &cases->items[i].features, &ground->encoded[i]);
    ground->folds = folds_by_patient(cases, ground->options->seed, &ground->arena);
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
        ground->matrices[basis] =
            design_matrix_build(basis_terms(basis, &ground->inputs, lasting), &ground->inputs,
                                cases, ground->encoded, &ground->arena);
    for (size_t s = 0; s < GRID; s++)
        ground->logits[s] = arena_zeroed(&ground->arena, cases->count, sizeof(double));
}

void contest_run(struct contest *contest, const struct cases *cases,
                 const struct contest_options *options)
{
    struct ground ground = {cases, options};

    *contest = (struct contest){.count = options->only ? 1 : CANDIDATE_COUNT};
    ground.fits_total = contest->count * FITS_PER_CANDIDATE;
    prepare(&ground, &contest->arena);
    for (size_t i = 0; i < contest->count; i++) {
        struct trial *trial = &contest->trials[i];

        trial->candidate = options->only ? options->only : &candidates[i];
        run_trial(&ground, trial, &contest->arena);
        if (!contest->best || trial->loss < contest->best->loss)
            contest->best = trial;
    }
    options->progress("done", ground.fits_total, ground.fits_total);
    smote_free(ground.smote);
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
        design_matrix_free(&ground.matrices[basis]);
    arena_free(&ground.arena);
}

void contest_free(struct contest *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        predictions_free(&contest->trials[i].predictions);
    arena_free(&contest->arena);
}
