#include "analysis/fit/contest.h"
#include "analysis/fit/smote.h"
#include "analysis/fit/tree.h"
#include "base/memory.h"
#include "scoring/models/models.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 600 };

/* Stays of three numbers and a code, with an outcome that depends on some of them. */
struct sample {
    struct arena arena;
    struct cases cases;
    struct term_model inputs;
    struct encoded encoded[ROWS];
    struct design_matrix matrix;
};

static struct sample *sample_new(uint64_t seed, enum basis basis)
{
    static const enum feature numbers[] = {FEATURE_AGE, FEATURE_LAE, FEATURE_INPATIENT_STAYS};
    struct sample *sample = xcalloc(1, sizeof *sample);

    sample->cases = (struct cases){.patients = ROWS / 3, .usable = UINT64_MAX};
    for (size_t i = 0; i < ROWS; i++) {
        struct training_case item = {.patient = (uint32_t)draw(&seed, ROWS / 3)};

        for (size_t k = 0; k < COUNT_OF(numbers); k++) {
            item.features.known |= FEATURE_BIT(numbers[k]);
            item.features.numbers[numbers[k]] = (double)draw(&seed, 100 >> (2 * k));
        }
        item.features.known |= FEATURE_BIT(FEATURE_SEX);
        item.features.codes[FEATURE_SEX - FEATURE_FIRST_CODE].text[0] = "FM"[draw(&seed, 2)];
        item.readmitted = (double)draw(&seed, 200) < item.features.numbers[FEATURE_AGE];
        LIST_APPEND(&sample->cases, item);
    }
    sample->inputs = basis_inputs(&sample->cases, &sample->arena);
    for (size_t i = 0; i < ROWS; i++)
        term_model_encode(&sample->inputs, &sample->cases.items[i].features, &sample->encoded[i]);
    sample->matrix =
        design_matrix_build(basis_terms(basis, &sample->inputs, &sample->arena), &sample->inputs,
                            &sample->cases, sample->encoded, &sample->arena);
    return sample;
}

static void sample_free(struct sample *sample)
{
    design_matrix_free(&sample->matrix);
    free(sample->cases.items);
    arena_free(&sample->arena);
    free(sample);
}

static double leaf_mean(struct moments sum, const struct tree_rules *rules UNUSED)
{
    return sum.pull / sum.weight;
}

/* A leaf's value is the mean of its rows, so those that share a value must average to it. */
static void assert_leaves_are_means(const struct moments *rows, const double *values)
{
    for (size_t i = 0; i < ROWS; i++) {
        double sum = 0, count = 0;

        for (size_t k = 0; k < ROWS; k++) {
            sum += values[k] == values[i] ? rows[k].pull : 0;
            count += values[k] == values[i];
        }
        assert_true(count >= 5);
        assert_near(sum / count, values[i], 1e-9);
    }
}

TEST(a_tree_as_terms_gives_each_row_its_leaf)
{
    for (size_t depth = 1; depth <= MOST_FACTORS; depth++) {
        struct sample *sample = sample_new(depth, depth % 2 ? BASIS_SPLINE : BASIS_PUBLISHED);
        struct forester *forester =
            forester_new(design_matrix_columns(&sample->matrix, &sample->arena));
        struct tree_rules rules = {depth, 5, 0, leaf_mean};
        struct moments rows[ROWS];
        double values[ROWS];

        for (size_t i = 0; i < ROWS; i++)
            rows[i] = (struct moments){sample->cases.items[i].readmitted, 1};

        struct fit fit = forester_grow(forester, rows, &rules, values, &sample->arena);
        struct term_model model = fit_to_model(&fit, &sample->inputs, &sample->arena);

        assert_true(model.term_count >= depth);
        for (size_t i = 0; i < ROWS; i++)
            assert_near(term_model_logit(&model, &sample->encoded[i]), values[i], 5e-4);
        assert_leaves_are_means(rows, values);
        forester_free(forester);
        sample_free(sample);
    }
}

TEST(an_effect_is_what_a_typical_value_would_take_away)
{
    struct sample *sample = sample_new(3, BASIS_SPLINE);
    struct fit fit = {0};

    fit_blend(&sample->matrix, (double[]){20}, 1, &fit, &sample->arena);

    struct term_model model = fit_to_model(&fit, &sample->inputs, &sample->arena);

    for (size_t i = 0; i < ROWS; i += 10) {
        struct effects effects;
        double logit = term_model_effects(&model, &sample->encoded[i], &effects);

        for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
            struct encoded typical = sample->encoded[i];
            double sum = model.intercept;

            if (feature < FEATURE_FIRST_CODE)
                typical.values[feature].number = model.inputs[feature].median;
            else
                typical.assumed |= FEATURE_BIT(feature);
            for (size_t t = 0; t < model.term_count; t++)
                sum += model.terms[t].weight * term_value(&model, &model.terms[t], &typical);
            assert_near(effects.features[feature], logit - sum, 1e-12);
        }
    }
    sample_free(sample);
}

TEST(folds_keep_patients_whole)
{
    struct sample *sample = sample_new(1, BASIS_PUBLISHED);
    const uint8_t *folds = folds_by_patient(&sample->cases, 7, &sample->arena);
    size_t sizes[FOLDS] = {0};

    for (size_t i = 0; i < ROWS; i++) {
        sizes[folds[i]]++;
        for (size_t k = 0; k < i; k++) {
            if (sample->cases.items[i].patient == sample->cases.items[k].patient)
                assert_int_equal(folds[i], folds[k]);
        }
    }
    for (size_t fold = 0; fold < FOLDS; fold++)
        assert_in_range(sizes[fold], ROWS / FOLDS * 3 / 4, ROWS / FOLDS * 5 / 4);
    sample_free(sample);
}

/* Each fold's rows have a column of their own, too slight to matter to distance. */
TEST(smote_takes_nothing_from_the_held_out_fold)
{
    struct arena arena = {0};
    struct design_matrix all = {.columns.count = FOLDS + 1};
    struct random random = random_seeded(1);
    uint8_t folds[ROWS];

    for (size_t i = 0; i < ROWS; i++) {
        folds[i] = (uint8_t)(i % FOLDS);
        design_matrix_add_row(
            &all, (struct nonzero[]){{folds[i], 1e-3F}, {FOLDS, (float)random_uniform(&random)}}, 2,
            i % 7 == 0, &arena);
    }

    struct smote *smote = smote_new(&all, folds, FOLDS);

    for (unsigned fold = 0; fold < FOLDS; fold++) {
        struct design_matrix training = design_matrix_without_fold(&all, folds, fold);

        smote_add_rows(smote, fold, &training, &random, &arena);
        assert_near(design_matrix_base_logit(&training), 0, 0);
        for (size_t i = 0; i < training.rows.count; i++) {
            for (size_t k = 0; k < training.rows.items[i].count; k++)
                assert_int_not_equal(training.rows.items[i].entries[k].column, fold);
        }
        design_matrix_free(&training);
    }
    smote_free(smote);
    design_matrix_free(&all);
    arena_free(&arena);
}

static void recalibrate(struct models *models, enum score_id score, struct logit_line platt)
{
    char path[] = "/tmp/acuity-model-XXXXXX";
    struct model model = model_recalibrated(models_get(models, score), platt,
                                            (struct provenance){"ours: \"all\"\n", "2027-01-01"});
    struct error err;

    close(mkstemp(path));
    assert_true(model_save(&model, path, &err));
    assert_string_not_equal(model.name, models_get(models, score)->name);
    assert_true(models_replace(models, score, path, &err));
    assert_text(models_name(models, score), model.name);
    unlink(path);
}

TEST(any_model_can_be_recalibrated_twice)
{
    struct models *models = models_new();

    for (enum score_id score = SCORE_GAPS; score <= SCORE_READMISSION; score++) {
        recalibrate(models, score, (struct logit_line){1, 0.5});
        recalibrate(models, score, (struct logit_line){-2, 3});
        assert_near(model_probability(models_get(models, score), 0.4), logistic(1.6), 1e-12);
    }
    assert_near(gaps_admission_probability(models, 10), logistic(1 + 1.5 * -1.42), 1e-12);
    models_free(models);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_as_terms_gives_each_row_its_leaf),
        cmocka_unit_test(an_effect_is_what_a_typical_value_would_take_away),
        cmocka_unit_test(folds_keep_patients_whole),
        cmocka_unit_test(smote_takes_nothing_from_the_held_out_fold),
        cmocka_unit_test(any_model_can_be_recalibrated_twice),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
