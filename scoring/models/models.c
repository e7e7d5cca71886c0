#include "scoring/models/models.h"

#include "base/embed.h"
#include "base/log.h"
#include "base/memory.h"

#include <stdlib.h>

EMBED_FILE(gaps_model_file, "conf/models/gaps.yaml")
EMBED_FILE(readmission_model_file, "conf/models/readmission.yaml")
EMBED_FILE(m1_model_file, "conf/models/covid_3d_news2.yaml")
EMBED_FILE(m2_model_file, "conf/models/covid_3d.yaml")
EMBED_FILE(m3_model_file, "conf/models/covid_14d_news2.yaml")
EMBED_FILE(m4_model_file, "conf/models/covid_14d.yaml")
EMBED_FILE(c1_model_file, "conf/models/covid_3d_news2.community.yaml")
EMBED_FILE(c2_model_file, "conf/models/covid_3d.community.yaml")
EMBED_FILE(c3_model_file, "conf/models/covid_14d_news2.community.yaml")
EMBED_FILE(c4_model_file, "conf/models/covid_14d.community.yaml")

static const struct {
    struct text (*served)(void);
    struct text (*community)(void);
} built_in[BUILT_IN_SCORES] = {
    [SCORE_GAPS] = {gaps_model_file},
    [SCORE_COVID_3D_NEWS2] = {m1_model_file, c1_model_file},
    [SCORE_COVID_3D] = {m2_model_file, c2_model_file},
    [SCORE_COVID_14D_NEWS2] = {m3_model_file, c3_model_file},
    [SCORE_COVID_14D] = {m4_model_file, c4_model_file},
    [SCORE_READMISSION] = {readmission_model_file},
};

struct models {
    struct arena arena;
    const struct model *served[BUILT_IN_SCORES];
    const struct model *community[BUILT_IN_SCORES];
};

static const struct model *parse_built_in(struct text (*file)(void), struct arena *arena)
{
    struct error err;

    if (!file)
        return NULL;

    struct model *model = arena_alloc(arena, sizeof *model);

    if (!model_parse_built_in(file(), arena, model, &err)) {
        log_error("%s", err.text);
        abort();
    }
    return model;
}

struct models *models_new(void)
{
    struct models *models = xcalloc(1, sizeof *models);

    for (size_t i = 0; i < BUILT_IN_SCORES; i++) {
        models->served[i] = parse_built_in(built_in[i].served, &models->arena);
        models->community[i] = parse_built_in(built_in[i].community, &models->arena);
    }
    return models;
}

void models_free(struct models *models)
{
    if (models)
        arena_free(&models->arena);
    free(models);
}

/* What a file for the score must be like, or NULL if it takes none. */
static const struct model *outline_of(const struct models *models, enum score_id score)
{
    static const struct model untrained = {.score = "deterioration", .kind = MODEL_TERMS};

    return score == SCORE_DETERIORATION ? &untrained : models->served[score];
}

bool models_find_score(const struct models *models, struct text name, enum score_id *score)
{
    for (enum score_id id = 0; id < BUILT_IN_SCORES; id++) {
        if (outline_of(models, id) && text_is_any_case(name, outline_of(models, id)->score)) {
            *score = id;
            return true;
        }
    }
    return false;
}

bool models_replace(struct models *models, enum score_id score, const char *path, struct error *err)
{
    const struct model *old = outline_of(models, score);
    struct model *model = arena_alloc(&models->arena, sizeof *model);

    if (!old)
        return FAIL(err, "%s: this score has no model to replace", path);
    if (!model_load(path, &models->arena, model, err))
        return false;
    if (strcmp(model->score, old->score) != 0)
        return FAIL(err, "%s: this is a model for %s, not for %s", path, model->score, old->score);
    if (model->kind != old->kind)
        return FAIL(err, "%s: %s cannot use a model of this kind", path, old->score);
    models->served[score] = model;
    return true;
}

const struct model *models_get(const struct models *models, enum score_id score)
{
    return models->served[score];
}

struct text models_name(const struct models *models, enum score_id score)
{
    return models->served[score] ? text_of(models->served[score]->name) : NO_TEXT;
}

const struct model *models_community(const struct models *models, enum score_id score)
{
    return models->community[score];
}
