#include "cli/phenotype.h"

#include "base/log.h"
#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct operands phenotyping_options(struct phenotyping *run, const struct usage *usage, int argc,
                                    char **argv)
{
    struct operands operands = options_read(usage, argc, argv);

    if (!run->folder)
        usage_error(usage, "--omop DIR is required");
    return operands;
}

bool phenotyping_read(struct phenotyping *run, struct extract_needs needs)
{
    if (!extract_read(&run->extract, &run->study, run->folder, needs, &run->error))
        return false;
    run->cohorts = cohorts_build(&run->extract);
    return true;
}

int phenotyping_finish(struct phenotyping *run, struct report *report)
{
    int status = report ? publish_report(report, &run->publish) : EXIT_FAILURE;

    for (size_t i = 0; !report && i < run->extract.cautions.count; i++)
        log_warning("%s", run->extract.cautions.items[i].at);
    if (!report)
        log_error("%s", run->error.text);
    cohorts_free(&run->cohorts);
    extract_free(&run->extract);
    study_free(&run->study);
    return status;
}

bool phenotyping_save(struct phenotyping *run, const char *path, struct text contents)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (descriptor < 0)
        return FAIL(&run->error, "cannot create %s: %s", path, strerror(errno));
    close(descriptor);
    if (publish_file(path, contents))
        return true;
    unlink(path);
    return FAIL(&run->error, "%s was not saved", path);
}

int command_phenotype(int argc, char **argv)
{
    static const struct command commands[] = {
        {"cohort", phenotype_cohort, "Count the people that each algorithm picks out"},
        {"evaluate", phenotype_evaluate, "Estimate how right each algorithm is, with no charts"},
        {"sample", phenotype_sample, "Draw charts, and write blinded worksheets for reviewers"},
        {"review", phenotype_review, "Measure each algorithm from the filled-in worksheets"},
        {0},
    };

    return command_dispatch("acuity phenotype", commands, argc, argv);
}
