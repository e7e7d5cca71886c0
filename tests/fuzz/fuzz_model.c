/* A model file, with its checksum taken on trust: it is refused with a line, or else it can be
 * saved and loaded again, and a model of deterioration gives a probability. */
#include "scoring/models/model.h"
#include "tests/fuzz/files.h"

static void check_risks(const struct model *model)
{
    uint8_t levels[MOST_FEATURES];
    double effects[MOST_FEATURES];

    for (int level = 0; level < LEVEL_COUNT; level += 51) {
        memset(levels, level, sizeof levels);

        double risk = model_probability(model, term_model_walk(&model->terms, levels, effects));

        REQUIRE(risk >= 0 && risk <= 1);
    }
}

static void check_copy(struct model *model, struct arena *arena)
{
    const char *path = scratch_file("model.yaml", NO_TEXT);
    struct model copy;
    struct error err;

    unlink(path);
    if (model_save(model, path, &err))
        REQUIRE(model_load(path, arena, &copy, &err) && strcmp(copy.name, model->name) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct model model;
    struct error err;

    if (model_parse_built_in((struct text){(const char *)data, size}, &arena, &model, &err)) {
        if (model.kind == MODEL_TERMS && model.terms.table->level_value)
            check_risks(&model);
        check_copy(&model, &arena);
    } else {
        REQUIRE(text_starts_with(text_of(err.text), TEXT("built-in model:")));
    }
    arena_free(&arena);
    return 0;
}
