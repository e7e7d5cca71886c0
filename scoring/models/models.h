/* models.h - the model that each score uses: the built-in one, or a site's own from a file.
 * Any thread may read a set once it is no longer being changed. */
#pragma once

#include "scoring/models/model.h"
#include "scoring/result.h"

struct models;

/* The built-in models. */
struct models *models_new(void);
void models_free(struct models *models);

/* Finds a score that has a model by its name, which is a key under `models:`. */
bool models_find_score(const struct models *models, struct text name, enum score_id *score);

/* Refuses a file that is damaged, cut short or made for another score, and then changes nothing.
 * The error names the file. */
MUST_CHECK bool models_replace(struct models *models, enum score_id score, const char *path,
                               struct error *err);

/* NULL for a chart, and for deterioration until a site gives it a model. */
const struct model *models_get(const struct models *models, enum score_id score);

/* For DETAIL_MODEL, such as "cameron-2015-1f0c6e2a". Empty for NEWS2. */
struct text models_name(const struct models *models, enum score_id score);

/* A COVID-19 score's twin that was fitted without hospital-acquired cases: c1 to c4, where the
 * built-in models are m1 to m4. They serve validation only. */
const struct model *models_community(const struct models *models, enum score_id score);

double gaps_admission_probability(const struct models *models, int points);
/* Of admission within 28 days, for a patient who is sent home. */
double gaps_return_probability(const struct models *models, int points);
