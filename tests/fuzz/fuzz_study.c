/* A study file: it is refused by name, or else it keeps to its limits. */
#include "analysis/phenotype/study.h"
#include "tests/fuzz/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text yaml = {(const char *)data, size};
    struct study study = {0};
    struct error err;

    if (may_name_other_files(yaml))
        return 0;
    if (study_load(&study, scratch_file("study.yaml", yaml), &err)) {
        REQUIRE(study.set_count <= MOST_CODE_SETS && study.algorithms.count <= MOST_ALGORITHMS);
        REQUIRE(study.stated_prevalence >= 0 && study.stated_prevalence <= 1);
    } else {
        REQUIRE(names_scratch_file(&err));
    }
    study_free(&study);
    return 0;
}
