#include "cli/phenotype.h"
#include "parsers/csv_writer.h"

static bool save_members(struct phenotyping *run, const char *path)
{
    const struct people *people = &run->extract.people;
    struct buffer out = {0};
    struct csv_writer writer = {&out};

    buffer_add_string(&out, "algorithm,person_id,person_source_value\n");
    for (size_t a = 0; a < run->cohorts.algorithm_count; a++) {
        for (size_t person = 0; person < people->count; person++) {
            if (!run->cohorts.algorithms[a].has[person])
                continue;
            csv_write_string(&writer, run->cohorts.algorithms[a].name);
            csv_write_string(&writer, people->items[person].id);
            csv_write_string(&writer, people->items[person].source);
            csv_end_row(&writer);
        }
    }

    bool saved = phenotyping_save(run, path, buffer_text(&out));

    buffer_free(&out);
    return saved;
}

int phenotype_cohort(int argc, char **argv)
{
    struct phenotyping run = {0};
    const char *members = NULL;
    const struct option_row options[] = {
        OMOP_OPTION_ROW(&run),
        {"members", 'o', "FILE", "write each algorithm's people to this new CSV file",
         .string = &members},
        PUBLISH_OPTION_ROWS(&run.publish),
        {0},
    };
    const struct usage usage = {
        "acuity phenotype cohort",
        "STUDY.yaml",
        "Applies the study's rules to an OMOP export. Shows how many people each one\n"
        "picks out, and at which criterion the others drop out.",
        options,
        1,
        1};
    struct operands operands = phenotyping_options(&run, &usage, argc, argv);
    bool ok = study_load(&run.study, operands.items[0], &run.error) &&
              phenotyping_read(&run, (struct extract_needs){.sources = members != NULL}) &&
              (!members || save_members(&run, members));

    return phenotyping_finish(&run, ok ? cohort_report(&run.extract, &run.cohorts) : NULL);
}
