/* A vocabulary, as a zip or as three tables with form feeds between them: it is refused by name, or
 * else a concept set comes out in order, and without the concept that it excludes. */
#include "analysis/omop/vocabulary.h"
#include "tests/fuzz/files.h"

enum { WANTED = 1, EXCLUDED = 2 };

static void expand(const struct omop_source *source)
{
    struct concept_item items[] = {{WANTED, .descendants = true, .mapped = true},
                                   {EXCLUDED, .excluded = true}};
    struct concept_set set = {"set", {items, COUNT_OF(items)}}, *sets[] = {&set};
    struct arena arena = {0};
    struct error err;

    if (vocabulary_expand(&(struct concept_sets){sets, 1}, source, NULL, &arena, &err)) {
        for (size_t i = 0; i < set.ids.count; i++) {
            REQUIRE(!i || set.ids.items[i - 1] < set.ids.items[i]);
            REQUIRE(concept_set_has(&set, set.ids.items[i]));
        }
        REQUIRE(set.unknown || !concept_set_has(&set, EXCLUDED));
    } else {
        REQUIRE(names_scratch_file(&err));
    }
    arena_free(&arena);
}

static void read_names(const struct omop_source *source)
{
    struct concept_names names = {0};
    struct error err;

    id_lookup_add(&names.ids, WANTED);
    REQUIRE(concept_names_read(&names, source, &err) || names_scratch_file(&err));
    REQUIRE(!concept_name(&names, EXCLUDED));
    concept_names_free(&names);
}

static const char *save(struct text input)
{
    if (text_starts_with(input, TEXT("PK")))
        return scratch_file("vocabulary.zip", input);
    scratch_file("CONCEPT.csv", text_split(&input, '\f'));
    scratch_file("CONCEPT_ANCESTOR.csv", text_split(&input, '\f'));
    scratch_file("CONCEPT_RELATIONSHIP.csv", input);
    return scratch_folder();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct omop_source *source =
        omop_source_open(save((struct text){(const char *)data, size}), NULL, &err);

    REQUIRE(source || names_scratch_file(&err));
    if (source) {
        expand(source);
        read_names(source);
    }
    omop_source_close(source);
    return 0;
}
