/* recalibration.h - fits a score's risks to a hospital's own patients, and saves the model. */
#pragma once

#include "analysis/validate/assessment.h"
#include "scoring/models/model.h"

struct recalibration_request {
    const char *path;
    char date[16]; /* today's */
};

struct recalibration_data {
    const char *words;    /* say what they are */
    const uint64_t *keys; /* of their stays: see training_stays.h */
    size_t key_count;
};

/* The predictions are what `model` serves; they are sorted here. The
 * saved line is fitted to all of them, and its gain is measured by cross-validation over patients.
 * Adds a section to the report, and "recalibration" to its open JSON object. False, with nothing
 * saved or added, if the data are too few or the file cannot be written. */
MUST_CHECK bool recalibration_save(struct report *report, struct predictions *predictions,
                                   const struct model *model, const struct recalibration_data *data,
                                   const struct recalibration_request *request, uint64_t seed,
                                   struct error *err);

/* The fewest patients with the outcome, and without it, that a line is fitted to. */
enum { ENOUGH_TO_RECALIBRATE = 50 };

bool recalibration_has_enough(const struct predictions *predictions);
