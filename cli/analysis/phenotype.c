#include "cli/analysis/phenotype.h"

#include "analysis/progress.h"
#include "base/log.h"
#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct operands phenotyping_options(struct phenotyping *run, const struct usage *usage, int argc,
                                    char **argv)
{
    const int64_t unsaid = INT64_MIN;

    run->least_shown = unsaid;

    struct operands operands = options_read(usage, argc, argv);

    if (!run->omop)
        usage_error(usage, "--omop PATH is required");
    if (run->least_shown > 1 && run->publish.json && !run->publish.html)
        usage_error(usage, "--json gives exact counts, so --min-cell-count would hide nothing");
    if (run->least_shown == unsaid)
        run->least_shown = 5; /* as OHDSI's own tools have it */
    run->made = (struct provenance_of_report){usage->command, argc, argv, operands,
                                              .exports = {run->omop, run->vocabulary}};
    return operands;
}

bool phenotyping_open(struct phenotyping *run)
{
    run->source = omop_source_open(run->omop, run->vocabulary, &run->error);
    return run->source != NULL;
}

bool phenotyping_read(struct phenotyping *run, struct extract_needs needs)
{
    needs.allows_missing_tables = run->allows_missing_tables;
    if (!phenotyping_open(run) ||
        !extract_read(&run->extract, &run->study, run->source, needs, &run->error))
        return false;
    run->extract.least_shown = (size_t)run->least_shown;
    run->cohorts = cohorts_build(&run->extract);
    return true;
}

int phenotyping_finish(struct phenotyping *run, struct report *report)
{
    progress_end();
    if (report)
        provenance_add(report, &run->made);

    int status = report ? publish_report(report, &run->publish) : EXIT_FAILURE;

    for (size_t i = 0; !report && i < run->extract.data.cautions.count; i++) {
        struct buffer caution = {0};

        dataset_write_caution(&caution, run->extract.data.cautions.items[i], 0);
        log_warning("%s", buffer_string(&caution));
        buffer_free(&caution);
    }
    if (!report)
        log_error("%s", run->error.text);
    cohorts_free(&run->cohorts);
    extract_free(&run->extract);
    study_free(&run->study);
    omop_source_close(run->source);
    return status;
}

FILE *phenotyping_create(struct phenotyping *run, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");

    if (!file)
        error_set(&run->error, "cannot create %s: %s", path, strerror(errno));
    return file;
}

bool phenotyping_close(struct phenotyping *run, const char *path, FILE *file)
{
    bool failed = ferror(file);

    if (fclose(file) == 0 && !failed)
        return true;
    error_set(&run->error, "%s was not saved: %s", path, strerror(errno));
    unlink(path);
    return false;
}

bool phenotyping_save(struct phenotyping *run, const char *path, struct text contents)
{
    FILE *file = phenotyping_create(run, path);

    if (!file)
        return false;
    fwrite(contents.at, 1, contents.length, file);
    return phenotyping_close(run, path, file);
}

int command_phenotype(int argc, char **argv)
{
    static const struct command commands[] = {
        {"cohort", phenotype_cohort, "Count the people that each algorithm picks out"},
        {"evaluate", phenotype_evaluate, "Estimate how right each algorithm is, by a model"},
        {"sample", phenotype_sample, "Draw case notes, and write blinded sheets for reviewers"},
        {"review", phenotype_review, "Measure each algorithm from the filled-in worksheets"},
        {0},
    };

    return command_dispatch("acuity phenotype", commands, argc, argv);
}
