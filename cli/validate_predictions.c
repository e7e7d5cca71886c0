#include "analysis/validate/prediction_file.h"
#include "cli/validate.h"

int validate_predictions(int argc, char **argv)
{
    struct validate_options options = VALIDATE_DEFAULTS;
    const struct option_row rows[] = {
        THRESHOLDS_OPTION_ROW(&options), VALIDATE_OPTION_ROWS(&options, "100,000"), {0}};
    const struct usage usage = {
        "acuity validate predictions",
        "FILE.csv",
        "Measures how well predictions rank patients, and how accurate their risks are.\n"
        "The columns are probability (0 to 1) and outcome (0 or 1). If a patient can have\n"
        "several rows, add the column patient, and the intervals will allow for it.",
        rows,
        1,
        1};
    const char *path = options_read(&usage, argc, argv).items[0];
    struct assessment_plan plan = validate_plan(&usage, &options, 100000);
    struct error err;
    struct report *report = prediction_file_validate(path, &plan, &err);

    return validate_finish(report, &options, report ? NULL : &err);
}
