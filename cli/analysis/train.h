/* train.h - what the subcommands of `acuity train` share. */
#pragma once

#include "cli/analysis/publish.h"
#include "scoring/models/model.h"

struct train_options {
    const char *config, *outcomes, *output, *title, *source;
    int64_t seed;
    struct publish_options publish;
};

#define TRAIN_DEFAULTS                                                                             \
    {                                                                                              \
        .title = "local", .seed = 1                                                                \
    }

/* clang-format off */
#define TRAIN_OPTION_ROWS(options, about_outcomes)                                                 \
    {"output", 'o', "MODEL", "where to save the model", .string = &(options)->output},             \
    {"outcomes", 0, "FILE", about_outcomes, .string = &(options)->outcomes},                       \
    CONFIG_OPTION(&(options)->config),                                                             \
    {"title", 0, "NAME", "starts the model's name; default: local", .string = &(options)->title},  \
    {"source", 0, "TEXT", "where the data came from, for the file", .string = &(options)->source}, \
    {"seed", 0, "N", "for the folds and samples; default: 1", .integer = &(options)->seed},        \
    PUBLISH_OPTION_ROWS(&(options)->publish)
/* clang-format on */

/* Returns the files. Exits if the options cannot be used. */
struct operands train_read_options(const struct usage *usage, int argc, char **argv,
                                   struct train_options *options);

/* On a terminal each line replaces the last, and an empty one clears it. */
void train_show_progress(const char *line);
/* For each message, with the number so far. */
void train_show_reading(size_t messages);
void train_show_fit(const char *label, size_t done, size_t total);

/* Gives the model its title, source and date. */
MUST_CHECK bool train_save(const struct train_options *options, struct model *model,
                           struct error *err);

int train_readmission(int argc, char **argv);
int train_deterioration(int argc, char **argv);
