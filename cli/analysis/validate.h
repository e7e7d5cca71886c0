/* validate.h - what the forms of `acuity validate` share. */
#pragma once

#include "analysis/validate/recalibration.h"
#include "cli/analysis/publish.h"
#include "scoring/models/models.h"

int validate_feed(int argc, char **argv);
int validate_predictions(int argc, char **argv);
int validate_covid(int argc, char **argv);

struct validate_options {
    struct publish_options publish;
    int64_t replicates, seed;
    const char *thresholds;
    const char *score, *recalibrated, *patient;
};

#define VALIDATE_DEFAULTS ((struct validate_options){.replicates = -1, .seed = 1})

/* Without --bootstrap, there is one only for a set of at most `most_rows`, given as text. */
#define VALIDATE_OPTION_ROWS(options, most_rows)                                                   \
    {"bootstrap", 0, "N", "replicates; default: 10000, or none over " most_rows " rows",           \
     .integer = &(options)->replicates},                                                           \
        {"seed", 0, "N", "for everything random; default: 1", .integer = &(options)->seed},        \
        PUBLISH_OPTION_ROWS(&(options)->publish)

#define THRESHOLDS_OPTION_ROW(options)                                                             \
    {                                                                                              \
        "thresholds", 0, "LIST", "risks to alert at; default: 0.1,0.2,0.5",                        \
            .string = &(options)->thresholds                                                       \
    }

#define PATIENT_OPTION_ROW(name)                                                                   \
    {                                                                                              \
        "patient", 0, "COLUMN", "says whose each row is, or none; default: by its name",           \
            .string = (name)                                                                       \
    }

#define RECALIBRATION_OPTION_ROWS(options)                                                         \
    {"score", 0, "NAME", "validate this score alone", .string = &(options)->score},                \
    {                                                                                              \
        "save-recalibrated", 0, "FILE", "write its model, fitted to these patients",               \
            .string = &(options)->recalibrated                                                     \
    }

/* Exits after a mistake in the options. */
struct assessment_plan validate_plan(const struct usage *usage,
                                     const struct validate_options *options, size_t most_rows);

struct recalibration_request validate_recalibration(const struct validate_options *options);

/* Publishes the report, and then logs the error, if there is one. Returns the exit status. */
int validate_finish(struct report *report, const struct validate_options *options,
                    const struct error *err);
