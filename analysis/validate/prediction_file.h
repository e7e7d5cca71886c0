/* prediction_file.h - validates any model from a CSV file of its predictions. */
#pragma once

#include "analysis/validate/assessment.h"
#include "analysis/validate/prediction_rows.h"

struct prediction_request {
    const char *path;
    const char *earlier_path; /* of the same model in an earlier period, or NULL */
    struct prediction_columns columns;
    struct assessment_plan plan;
};

/* Returns NULL if a file is bad, or has too few of either outcome to measure. */
struct report *prediction_file_validate(const struct prediction_request *request,
                                        struct error *err);
