/* An export's tables, with form feeds between them: they are refused by name, or else a study's
 * rules and the model's features can be worked out, and no count exceeds the people. */
#include "analysis/phenotype/cohort.h"
#include "tests/fuzz/files.h"

static const char *const tables[] = {
    "person.csv",           "observation_period.csv",
    "visit_occurrence.csv", "condition_occurrence.csv",
    "drug_exposure.csv",    "measurement.csv",
    "concept.csv",
};

static void check_cohort(const struct cohort *cohort, size_t everyone)
{
    size_t members = 0;

    for (size_t person = 0; person < everyone; person++)
        members += cohort->has[person];
    REQUIRE(members == cohort->size);
    for (size_t i = 1; i < cohort->attrition.count; i++)
        REQUIRE(cohort->attrition.items[i].people <= cohort->attrition.items[i - 1].people);
}

static void check(const struct extract *extract)
{
    struct cohorts cohorts = cohorts_build(extract);
    size_t everyone = extract->data.people.count;

    for (size_t i = 0; i < cohorts.algorithm_count; i++)
        check_cohort(&cohorts.algorithms[i], everyone);
    for (size_t i = 0; i < extract->features.all.count; i++)
        REQUIRE(extract->features.all.items[i].people.count <= everyone);
    cohorts_free(&cohorts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct extract_needs needs = {.features = true, .allows_missing_tables = true};
    struct text input = {(const char *)data, size};
    struct study study = {0};
    struct extract extract;
    struct error err;

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        scratch_file(tables[i], text_split(&input, '\f'));

    struct omop_source *source = omop_source_open(scratch_folder(), NULL, &err);

    REQUIRE(source && study_load(&study, "tests/fuzz/study.yaml", &err));
    if (extract_read(&extract, &study, source, needs, &err))
        check(&extract);
    else
        REQUIRE(names_scratch_file(&err) || strstr(err.text, study.path));
    extract_free(&extract);
    study_free(&study);
    omop_source_close(source);
    return 0;
}
