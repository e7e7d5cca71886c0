/* A configuration: it is refused by name, or else it has a listener, and destinations that can be
 * told apart. Nothing listens or connects. */
#include "base/hash_table.h"
#include "scoring/models/model.h"
#include "settings/settings.h"
#include "tests/fuzz/files.h"

/* Reading the built-in models for every input would take nearly all the time. So fuzz.mk has the
 * linker send those calls here, and each is read once. */
bool parse_model(struct text text, struct arena *arena, struct model *model,
                 struct error *err) __asm__("__real_model_parse_built_in");
bool parse_model_once(struct text text, struct arena *arena, struct model *model,
                      struct error *err) __asm__("__wrap_model_parse_built_in");

bool parse_model_once(struct text text, UNUSED struct arena *arena, struct model *model,
                      struct error *err)
{
    static struct arena kept;
    static struct hash_table models;
    struct model *known = hash_table_get(&models, (uintptr_t)text.at).item;

    if (!known) {
        known = arena_alloc(&kept, sizeof *known);
        REQUIRE(parse_model(text, &kept, known, err));
        hash_table_put(&models, (uintptr_t)text.at, (union hash_value){known});
    }
    *model = *known;
    return true;
}

static void check_settings(const struct settings *settings)
{
    REQUIRE(settings->listener_count >= 1 && settings->scoring.zone);
    for (size_t i = 0; i < settings->destination_count; i++) {
        for (size_t k = 0; k < i; k++)
            REQUIRE(strcmp(settings->destinations[i].name, settings->destinations[k].name) != 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text yaml = {(const char *)data, size};
    struct error err;

    if (may_name_other_files(yaml))
        return 0;

    struct settings *settings = settings_load(scratch_file("acuityd.yaml", yaml), &err);

    REQUIRE(settings || names_scratch_file(&err));
    if (settings)
        check_settings(settings);
    settings_free(settings);
    return 0;
}
