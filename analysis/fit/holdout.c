#include "analysis/fit/holdout.h"

#include "analysis/stats/distributions.h"
#include "analysis/stats/folds.h"
#include "base/memory.h"
#include "scoring/models/deterioration_model.h"
#include "scoring/models/log_odds.h"

#include <stdlib.h>
#include <time.h>

#define LATEST_SHARE 0.2
enum { FEWEST_EARLIER = 50, FEWEST_LATEST = 10, MOST_EXPLAINED = 20000 };

/* Kinds of patient, for the dealer. It gives those set aside a fold after the last. */
enum { SET_ASIDE = 0, WITHOUT_EVENT = 1, WITH_EVENT = 2, LATEST = HOLDOUT_FOLDS };

struct trial_ground {
    struct holdout *holdout;
    struct sets *sets;
    const struct holdout_options *options;
    struct random random;
    struct set_sample sample;
    size_t fits_done;

    struct arena arena;
    uint8_t *folds;        /* by patient */
    bool *learners;        /* by patient: those in the next fit */
    bool *others, *latest; /* by stay */
    double *risks;         /* by row; logits until they are calibrated */
};

static void place_stay(struct trial_ground *ground, double *starts, uint32_t *patients,
                       uint32_t stay, uint32_t patient, int64_t time)
{
    ground->holdout->stays += isnan(starts[stay]) != 0;
    starts[stay] = fmin(starts[stay], (double)time);
    patients[stay] = patient;
}

/* When each stay was first watched, or NAN; and whose it is. */
static void find_stays(struct trial_ground *ground, double *starts, uint32_t *patients)
{
    const struct target_cases *own = ground->sets->own;

    for (size_t stay = 0; stay < ground->sets->cases.stays.count; stay++)
        starts[stay] = NAN;
    for (const struct feed_case *item = sets_first(ground->sets); item < sets_end(ground->sets);
         item++)
        place_stay(ground, starts, patients, item->stay, item->prediction.patient, item->time);
    for (size_t s = 0; s < own->watch.spells.count; s++) {
        const struct spell *spell = &own->watch.spells.items[s].spell;

        place_stay(ground, starts, patients, own->places.items[s].stay, spell->patient,
                   spell->start);
    }
}

static double latest_from(struct trial_ground *ground, const double *starts)
{
    double *sorted = arena_zeroed(&ground->arena, ground->holdout->stays + 1, sizeof *sorted);
    size_t count = 0;

    for (size_t stay = 0; stay < ground->sets->cases.stays.count; stay++) {
        if (!isnan(starts[stay]))
            sorted[count++] = starts[stay];
    }
    sort_numbers(sorted, count);
    return sorted[(size_t)((1 - LATEST_SHARE) * (double)count)];
}

/* A patient with a stay in the latest period is set aside whole, and only that stay is judged. */
static void divide(struct trial_ground *ground)
{
    size_t stay_count = ground->sets->cases.stays.count,
           patient_count = ground->sets->cases.patients;
    double *starts = arena_zeroed(&ground->arena, stay_count + 1, sizeof *starts);
    uint32_t *patients = arena_zeroed(&ground->arena, stay_count + 1, sizeof *patients);
    uint8_t *kinds = arena_zeroed(&ground->arena, patient_count + 1, 1);

    find_stays(ground, starts, patients);
    ground->holdout->latest_from = (int64_t)latest_from(ground, starts);
    for (size_t stay = 0; stay < stay_count; stay++) {
        if (!isnan(starts[stay]))
            kinds[patients[stay]] = WITHOUT_EVENT;
    }
    for (const struct feed_case *item = sets_first(ground->sets); item < sets_end(ground->sets);
         item++) {
        if (item->prediction.outcome)
            kinds[item->prediction.patient] = WITH_EVENT;
    }
    for (size_t patient = 0; patient < patient_count; patient++) {
        ground->holdout->patients += kinds[patient] != SET_ASIDE;
        ground->holdout->patients_with_event += kinds[patient] == WITH_EVENT;
    }
    for (size_t stay = 0; stay < stay_count; stay++) {
        ground->latest[stay] = starts[stay] >= (double)ground->holdout->latest_from;
        if (ground->latest[stay])
            kinds[patients[stay]] = SET_ASIDE;
    }
    folds_deal(kinds, patient_count, HOLDOUT_FOLDS, &ground->random, ground->folds);
    for (size_t stay = 0; stay < stay_count; stay++)
        ground->others[stay] = !isnan(starts[stay]) && kinds[patients[stay]] != SET_ASIDE;
}

static size_t patients_with(const struct trial_ground *ground, const bool *stays, bool outcome)
{
    bool *seen = xcalloc(ground->sets->cases.patients, sizeof *seen);
    size_t count = 0;

    for (const struct feed_case *item = sets_first(ground->sets); item < sets_end(ground->sets);
         item++) {
        if (stays[item->stay] && item->prediction.outcome == outcome) {
            count += !seen[item->prediction.patient];
            seen[item->prediction.patient] = true;
        }
    }
    free(seen);
    return count;
}

static bool has_enough(const struct trial_ground *ground, struct error *err)
{
    size_t earlier = patients_with(ground, ground->others, true);
    size_t latest = patients_with(ground, ground->latest, true);

    if (earlier < FEWEST_EARLIER || latest < FEWEST_LATEST)
        return FAIL(err,
                    "too few events to fit a model: it takes %d patients with an event in the "
                    "earlier stays and %d in the latest fifth, and there are %zu and %zu, in %zu "
                    "stays with %zu sets of observations",
                    FEWEST_EARLIER, FEWEST_LATEST, earlier, latest, ground->holdout->stays,
                    ground->sets->own->counted.count);
    if (patients_with(ground, ground->others, false) < FEWEST_EARLIER ||
        patients_with(ground, ground->latest, false) < FEWEST_LATEST)
        return FAIL(err, "too few patients were without an event: the feed, and any outcomes file, "
                         "must have the stays that went well too");
    return true;
}

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* To the patients of the folds below `end`, but for one. */
static struct set_fit fit_folds(struct trial_ground *ground, unsigned end, unsigned left_out,
                                const char *label, struct arena *arena)
{
    double start = processor_seconds();

    ground->options->progress(label, ground->fits_done++,
                              HOLDOUT_FOLDS + 1U + ground->options->refits);
    for (size_t patient = 0; patient < ground->sets->cases.patients; patient++)
        ground->learners[patient] =
            ground->folds[patient] < end && ground->folds[patient] != left_out;

    struct set_fit fit =
        set_fit_new(ground->sets, &ground->sample, ground->learners, &ground->random, arena);

    ground->holdout->fit_seconds = processor_seconds() - start;
    return fit;
}

/* Returns whether the result would have been complete. */
static bool predict_row(struct trial_ground *ground, const struct term_model *model, size_t row)
{
    struct deterioration_risk risk;

    deterioration_assess(model, &ground->sets->rows.items[row], &risk);
    ground->risks[row] = risk.logit;
    return !risk.missing;
}

/* By the code that serves the live score. A pager's episode ends only on a complete result, so the
 * results that it is shown are given the status that they would have had. */
static void predict_fold(struct trial_ground *ground, const struct term_model *model, unsigned fold)
{
    const struct watch *watch = &ground->sets->own->watch;

    for (size_t s = 0; s < watch->spells.count; s++) {
        const struct watched_spell *watched = &watch->spells.items[s];

        if (ground->folds[watched->spell.patient] != fold)
            continue;
        for (size_t i = watched->first, row; i < watched->first + watched->count; i++) {
            struct result_version *version = (struct result_version *)watch->versions.items[i];

            if (row_of_version(version, &row) && !predict_row(ground, model, row))
                version->status = STATUS_INCOMPLETE;
        }
    }
    for (const struct feed_case *item = sets_first(ground->sets); item < sets_end(ground->sets);
         item++) {
        if (ground->folds[item->prediction.patient] == fold &&
            isnan(ground->risks[row_of_case(item)]))
            predict_row(ground, model, row_of_case(item));
    }
}

/* Leaves the logits of the earlier patients, and returns the line that calibrates them. */
static struct platt cross_validate(struct trial_ground *ground)
{
    struct predictions raw = {0};

    for (unsigned fold = 0; fold < HOLDOUT_FOLDS; fold++) {
        struct arena arena = {0};
        struct set_fit fit = fit_folds(ground, LATEST, fold, "holding out patients", &arena);
        struct term_model model = set_fit_model(&fit, (struct platt){0, 1}, &arena);

        predict_fold(ground, &model, fold);
        arena_free(&arena);
    }
    for (const struct feed_case *item = sets_first(ground->sets); item < sets_end(ground->sets);
         item++) {
        if (ground->others[item->stay])
            LIST_APPEND(&raw, ((struct prediction){logistic(ground->risks[row_of_case(item)]), 0,
                                                   item->prediction.outcome}));
    }
    predictions_sort(&raw);

    struct platt line = platt_fit_rising(&raw);

    predictions_free(&raw);
    return line;
}

static const char *shortfall_of(const struct holdout *holdout)
{
    const struct match *others = &holdout->others;
    const struct paging *paging = &others->pagings[PACE_OF_HORIZON];

    if (!(others->gain.low > 0))
        return "it does not clearly rank other patients better than NEWS2";
    if (paging->matched.caught < paging->news2.caught || !(paging_saves(paging) > 0))
        return "it needs as many alerts as NEWS2 to catch as many episodes";
    return holdout->latest.gain.value > 0 ? NULL
                                          : "it does not rank the latest stays better than NEWS2";
}

static void describe_model(struct trial_ground *ground)
{
    struct holdout *holdout = ground->holdout;
    const struct sets *sets = ground->sets;
    uint64_t *keys = arena_zeroed(&ground->arena, sets->cases.stays.count, sizeof *keys);
    size_t count = 0, stride = sets->own->counted.count / MOST_EXPLAINED + 1;
    uint32_t last = UINT32_MAX;
    double total = 0;

    for (const struct feed_case *item = sets_first(sets); item < sets_end(sets); item++) {
        if (ground->learners[item->prediction.patient] && item->stay != last)
            keys[count++] = sets->cases.stays.items[item->stay].training_key;
        last = item->stay;
    }
    holdout->training_stays = training_stays_of(keys, count, &holdout->arena);
    for (size_t i = 0; i < sets->own->counted.count; i += stride) {
        double effects[MOST_FEATURES], measures[MEASURE_COUNT] = {0};

        term_model_walk(&holdout->model,
                        sets->rows.items[row_of_case(&sets->own->counted.items[i])].levels,
                        effects);
        for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++)
            measures[deterioration_feature_rows[feature].measure] += effects[feature];
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            holdout->importance[measure] += fabs(measures[measure]);
            total += fabs(measures[measure]);
        }
    }
    for (enum measure measure = 0; measure < MEASURE_COUNT && total > 0; measure++)
        holdout->importance[measure] /= total;
}

static void fit_and_test(struct trial_ground *ground)
{
    struct holdout *holdout = ground->holdout;
    size_t rows = ground->sets->rows.count;

    ground->sample = set_sample_draw(ground->sets, &ground->random);
    ground->risks = arena_alloc(&ground->arena, rows * sizeof *ground->risks);
    for (size_t row = 0; row < rows; row++)
        ground->risks[row] = NAN;

    struct platt line = cross_validate(ground);
    struct set_fit fit =
        fit_folds(ground, LATEST, LATEST, "holding out the latest stays", &holdout->arena);

    for (size_t row = 0; row < rows; row++)
        ground->risks[row] = line.intercept + line.slope * ground->risks[row];
    holdout->model = set_fit_model(&fit, line, &holdout->arena);
    predict_fold(ground, &holdout->model, LATEST);
    for (size_t row = 0; row < rows; row++)
        ground->risks[row] = logistic(ground->risks[row]);

    holdout->others = match_play(&(struct held_out){ground->sets, ground->others, ground->risks},
                                 ground->options->cutoff);
    holdout->cutoff = holdout->others.cutoff;
    holdout->latest = match_play(&(struct held_out){ground->sets, ground->latest, ground->risks},
                                 holdout->cutoff);
    holdout->latest_calibration = calibration_measure(&holdout->latest.predictions);
    holdout->shortfall = shortfall_of(holdout);
    if (holdout->shortfall)
        return;
    if (ground->options->refits) {
        fit = fit_folds(ground, LATEST + 1, LATEST + 1, "every stay", &holdout->arena);
        holdout->model = set_fit_model(&fit, line, &holdout->arena);
    }
    describe_model(ground);
}

bool holdout_run(struct holdout *holdout, struct sets *sets, const struct holdout_options *options,
                 struct error *err)
{
    struct trial_ground ground = {holdout, sets, options, random_seeded(options->seed)};

    *holdout = (struct holdout){0};
    ground.folds = arena_zeroed(&ground.arena, sets->cases.patients + 1, 1);
    ground.learners = arena_zeroed(&ground.arena, sets->cases.patients + 1, sizeof(bool));
    ground.others = arena_zeroed(&ground.arena, sets->cases.stays.count + 1, sizeof(bool));
    ground.latest = arena_zeroed(&ground.arena, sets->cases.stays.count + 1, sizeof(bool));
    divide(&ground);

    bool enough = has_enough(&ground, err);

    if (enough) {
        fit_and_test(&ground);
        options->progress("done", 1, 1);
    }
    free(ground.sample.items);
    arena_free(&ground.arena);
    return enough;
}

void holdout_free(struct holdout *holdout)
{
    predictions_free(&holdout->others.predictions);
    predictions_free(&holdout->latest.predictions);
    arena_free(&holdout->arena);
}
