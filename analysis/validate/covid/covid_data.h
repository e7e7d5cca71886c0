/* covid_data.h - the validation.csv of Carr and others' NEWS2-COVID script: a row a patient. */
#pragma once

#include "base/error.h"
#include "scoring/models/covid_model.h"

enum covid_flag { COVID_BY_DAY_3, COVID_BY_DAY_14, COVID_NOSOCOMIAL, COVID_FLAG_COUNT };

struct covid_patient {
    double inputs[COVID_INPUT_COUNT]; /* NAN if missing */
    bool flags[COVID_FLAG_COUNT];
    size_t row; /* in the file */
};

struct covid_data {
    struct covid_patient *items;
    size_t count, capacity;
    size_t left_out; /* rows that lack one of the file's flags */
    struct {
        uint64_t *items; /* stand for the patients of a file, as for stays in training_stays.h */
        size_t count, capacity;
    } keys;
    bool has_flag[COVID_FLAG_COUNT];
    bool transformed; /* the inputs are already winsorised, and on the models' scales */
    bool simulated;
};

const char *covid_input_column(enum covid_input input);
const char *covid_flag_column(enum covid_flag flag);

/* Both winsorise the inputs, unless `transformed` has been set. `patient_column` is as for
 * patient_column_find(). */
MUST_CHECK bool covid_data_read(struct covid_data *data, const char *path,
                                const char *patient_column, struct error *err);
/* The script's smoke test: 500 rows of noise. */
void covid_data_simulate(struct covid_data *data, uint64_t seed);

void covid_data_free(struct covid_data *data);
