#include "analysis/validate/prediction_file.h"
#include "base/memory.h"
#include "cli/analysis/provenance.h"
#include "cli/analysis/validate.h"

#include <stdlib.h>

/* Splits the list where it lies. */
static void read_groups(const struct usage *usage, char *list, struct prediction_columns *columns)
{
    char *rest = NULL;

    for (char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        if (columns->group_count == MOST_GROUP_COLUMNS)
            usage_error(usage, "--by takes up to %d columns", MOST_GROUP_COLUMNS);
        columns->groups[columns->group_count++] = name + strspn(name, " ");
    }
}

int validate_predictions(int argc, char **argv)
{
    struct validate_options options = VALIDATE_DEFAULTS;
    struct prediction_request request = {0};
    struct prediction_columns *columns = &request.columns;
    const char *by = "";
    const struct option_row rows[] = {
        {"probability", 0, "COLUMN", "the model's risks; default: probability",
         .string = &columns->probability},
        PATIENT_OPTION_ROW(&options.patient),
        {"by", 0, "COLUMNS", "also give figures for each group, as in sex,ethnicity",
         .string = &by},
        {"compare", 0, "COLUMN", "another model's risks, to compare on the same rows",
         .string = &columns->rival},
        {"earlier", 0, "FILE", "an earlier period's predictions, to show the change",
         .string = &request.earlier_path},
        THRESHOLDS_OPTION_ROW(&options),
        VALIDATE_OPTION_ROWS(&options, "100,000"),
        {0}};
    const struct usage usage = {
        "acuity validate predictions",
        "FILE.csv",
        "Measures how well predictions rank patients, and how accurate their risks are.\n"
        "The columns are probability (0 to 1) and outcome (0 or 1). If a patient can have\n"
        "several rows, add the column patient, and the intervals will allow for it.",
        rows,
        1,
        1};
    struct operands files = options_read(&usage, argc, argv);
    struct error err;

    columns->patient = options.patient;
    request.path = files.items[0];
    request.plan = validate_plan(&usage, &options, 100000);
    if (strchr(by, '|') || (columns->rival && strchr(columns->rival, '|')) ||
        (columns->probability && strchr(columns->probability, '|')))
        usage_error(&usage, "a column's name cannot hold |");
    char *groups = xstrdup(by);

    read_groups(&usage, groups, columns);
    struct report *report = prediction_file_validate(&request, &err);

    if (report)
        provenance_add(report, &(struct provenance_of_report){usage.command, argc, argv, files,
                                                              request.earlier_path});
    free(groups);
    return validate_finish(report, &options, report ? NULL : &err);
}
