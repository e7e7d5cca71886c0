#include "cli/analysis/phenotype.h"

static bool save_members(struct phenotyping *run, const char *path)
{
    const struct people *people = &run->extract.data.people;
    struct buffer out = {0};
    struct csv_writer writer = {&out};

    buffer_add_string(&out, "algorithm,person_id,person_source_value\n");
    for (size_t a = 0; a < run->cohorts.algorithm_count; a++) {
        for (size_t person = 0; person < people->count; person++) {
            if (!run->cohorts.algorithms[a].has[person])
                continue;
            csv_write_string(&writer, run->cohorts.algorithms[a].name);
            csv_write_id(&writer, people->items[person].id);
            csv_write_id(&writer, people->items[person].source);
            csv_end_row(&writer);
        }
    }

    bool saved = phenotyping_save(run, path, buffer_text(&out));

    buffer_free(&out);
    return saved;
}

/* JSON is YAML, so a study may have been saved under such a name too. It has algorithms. */
static bool is_definition(const char *path, bool alone)
{
    struct arena arena = {0};
    struct error ignored;
    bool definition = text_is_any_case(text_of(strrchr(path, '.')), ".json") &&
                      !(alone && yaml_find(yaml_load_file(&arena, path, &ignored), "algorithms"));

    arena_free(&arena);
    return definition;
}

int phenotype_cohort(int argc, char **argv)
{
    struct phenotyping run = {0};
    const char *members = NULL;
    const struct option_row options[] = {
        OMOP_OPTION_ROWS(&run),
        {"members", 'o', "FILE", "write each cohort's people to this new CSV file",
         .string = &members},
        PUBLISH_OPTION_ROWS(&run.publish),
        {0},
    };
    const struct usage usage = {
        "acuity phenotype cohort",
        "STUDY.yaml | DEFINITION.json...",
        "Applies a study's rules, or cohort definitions from ATLAS, to an OMOP export.\n"
        "Shows how many people each one picks out, and at which criterion the others\n"
        "drop out. For definitions, --members writes OHDSI's cohort table.",
        options,
        1,
        ANY_NUMBER};
    struct operands operands = phenotyping_options(&run, &usage, argc, argv);
    int definitions = 0;

    for (int i = 0; i < operands.count; i++)
        definitions += is_definition(operands.items[i], operands.count == 1);
    if (definitions == operands.count)
        return phenotype_run_definitions(&run, operands, members);
    if (operands.count > 1)
        usage_error(&usage, "give one study, or only definitions whose names end in .json");

    bool ok = study_load(&run.study, operands.items[0], &run.error) &&
              phenotyping_read(&run, (struct extract_needs){.sources = members != NULL}) &&
              (!members || save_members(&run, members));

    return phenotyping_finish(&run, ok ? cohort_report(&run.extract, &run.cohorts) : NULL);
}
