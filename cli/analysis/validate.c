#include "cli/analysis/validate.h"

#include "base/log.h"
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const struct command forms[] = {
    {"feed", validate_feed, "Every score against what then happened, from HL7 or the store"},
    {"predictions", validate_predictions, "Any model's predictions, from a CSV file"},
    {"covid", validate_covid, "The published NEWS2-COVID validation, from a CSV file"},
    {0},
};

int command_validate(int argc, char **argv)
{
    return command_dispatch("acuity validate", forms, argc, argv);
}

static void read_thresholds(const struct usage *usage, const char *list,
                            struct assessment_plan *plan)
{
    for (char *end;; list = end + 1) {
        double threshold = strtod(list, &end);

        if (!(threshold > 0 && threshold < 1) || (*end && *end != ',') ||
            plan->threshold_count == MOST_CUTOFFS)
            usage_error(usage, "--thresholds takes up to %d risks between 0 and 1, as in 0.1,0.25",
                        MOST_CUTOFFS);
        plan->thresholds[plan->threshold_count++] = threshold;
        if (!*end)
            return;
    }
}

struct assessment_plan validate_plan(const struct usage *usage,
                                     const struct validate_options *options, size_t most_rows)
{
    enum { LEAST_REPLICATES = 100, MOST_REPLICATES = 1000000 };
    struct assessment_plan plan = {
        .resampling = {USUAL_REPLICATES, most_rows, (uint64_t)options->seed}};

    if (options->replicates > MOST_REPLICATES ||
        (options->replicates > 0 && options->replicates < LEAST_REPLICATES))
        usage_error(usage, "--bootstrap takes 0, or %d to %d", LEAST_REPLICATES, MOST_REPLICATES);
    if (options->replicates >= 0) {
        plan.resampling.replicates = (size_t)options->replicates;
        plan.resampling.most_rows = SIZE_MAX;
    }
    read_thresholds(usage, options->thresholds ? options->thresholds : "0.1,0.2,0.5", &plan);
    return plan;
}

struct recalibration_request validate_recalibration(const struct validate_options *options)
{
    struct recalibration_request request = {options->recalibrated};
    time_t now = time(NULL);

    strftime(request.date, sizeof request.date, "%F", localtime(&now));
    return request;
}

int validate_finish(struct report *report, const struct validate_options *options,
                    const struct error *err)
{
    int status = report ? publish_report(report, &options->publish) : EXIT_FAILURE;

    if (!err)
        return status;
    fflush(stdout);
    log_error("%s", err->text);
    return EXIT_FAILURE;
}
