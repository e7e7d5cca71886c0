/* An ATLAS definition: it is refused by name, or else it runs on a small export, and gives eras
 * that are in order and an attrition that never rises. */
#include "analysis/cohort/circe/circe.h"
#include "analysis/cohort/generate.h"
#include "tests/fuzz/files.h"

static void check_cohort(const struct generated *cohort)
{
    const struct attrition *steps = &cohort->attrition;
    size_t people = 0;

    for (size_t i = 0; i < cohort->eras.count; i++) {
        const struct era *era = &cohort->eras.items[i];

        REQUIRE(!i || era[-1].person < era->person ||
                (era[-1].person == era->person && era[-1].start <= era->start));
        people += !i || era[-1].person != era->person;
    }
    REQUIRE(people == cohort->people && steps->items[steps->count - 1].people == people);
    for (size_t i = 1; i < steps->count; i++)
        REQUIRE(steps->items[i].people <= steps->items[i - 1].people);
}

static void run(struct definition *definition)
{
    static struct omop_source *source;
    const struct dataset_options options = {.allows_missing_tables = true, .admits_unlisted = true};
    struct dataset dataset = {0};
    struct needs needs = {0};
    struct error err;

    source = source ? source : omop_source_open("tests/fuzz/omop", NULL, &err);
    REQUIRE(source != NULL);
    needs_add_definition(&needs, definition);
    /* It may want a column that the export lacks. */
    if (dataset_read(&dataset, source, &needs, &options, &err)) {
        struct generated cohort = cohort_generate(&dataset, definition);

        check_cohort(&cohort);
        generated_free(&cohort);
    }
    dataset_free(&dataset);
    needs_free(&needs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = scratch_file("cohort.json", (struct text){(const char *)data, size});
    struct definition definition = {0};
    struct arena arena = {0};
    struct error err;

    if (circe_load(&definition, path, &arena, &err))
        run(&definition);
    else
        REQUIRE(names_scratch_file(&err));
    arena_free(&arena);
    return 0;
}
