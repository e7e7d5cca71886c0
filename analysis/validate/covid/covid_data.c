#include "analysis/validate/covid/covid_data.h"

#include "analysis/stats/distributions.h"
#include "analysis/stats/random.h"
#include "analysis/validate/patient_column.h"
#include "base/hash.h"
#include "base/memory.h"
#include "parsers/csv/csv.h"

#include <stdlib.h>

enum { FIRST_FLAG = COVID_INPUT_COUNT, COLUMN_COUNT = FIRST_FLAG + COVID_FLAG_COUNT };

/* Finding the nearest patients takes more than linear time. */
enum { MOST_PATIENTS = 250000 };

/* All may be absent, since a model that lacks a column is skipped. */
static const struct csv_column columns[COLUMN_COUNT + 1] = {
    [COVID_NEWS2] = {"news2", true},
    [COVID_OXYGEN_FLOW] = {"oxlt", true},
    [COVID_SPO2] = {"oxsat", true},
    [COVID_AGE] = {"age", true},
    [COVID_CRP] = {"crp", true},
    [COVID_EGFR] = {"estimatedgfr", true},
    [COVID_UREA] = {"urea", true},
    [COVID_NEUTROPHILS] = {"neutrophils", true},
    [COVID_NLR] = {"nlr", true},
    [FIRST_FLAG + COVID_BY_DAY_3] = {"y3", true},
    [FIRST_FLAG + COVID_BY_DAY_14] = {"y14", true},
    [FIRST_FLAG + COVID_NOSOCOMIAL] = {"nosoc", true},
};

const char *covid_input_column(enum covid_input input)
{
    return columns[input].name;
}

const char *covid_flag_column(enum covid_flag flag)
{
    return columns[FIRST_FLAG + flag].name;
}

static void winsorise_input(struct covid_data *data, enum covid_input input, double *known)
{
    size_t count = 0;

    for (size_t i = 0; i < data->count; i++) {
        if (!isnan(data->items[i].inputs[input]))
            known[count++] = data->items[i].inputs[input];
    }
    if (!count)
        return;
    sort_numbers(known, count);
    double least = sorted_quantile(known, count, 0.01), most = sorted_quantile(known, count, 0.99);

    for (size_t i = 0; i < data->count; i++) {
        double *value = &data->items[i].inputs[input];

        *value = *value < least ? least : *value > most ? most : *value;
    }
}

/* The script leaves NEWS2 and age alone, whatever its README says. */
static void winsorise(struct covid_data *data)
{
    double *known = xcalloc(data->count, sizeof *known);

    for (enum covid_input input = 0; input < COVID_INPUT_COUNT && !data->transformed; input++) {
        if (input != COVID_NEWS2 && input != COVID_AGE)
            winsorise_input(data, input, known);
    }
    free(known);
}

/* As the authors did, takes a result beyond the laboratory's range, such as >90, at that limit. */
static double read_input(struct csv *csv, const struct covid_data *data, int input)
{
    const double most_news2 = 20, most = 1e6;
    double value = csv_measurement(csv, input);

    if (value < 0 && !(data->transformed && input == COVID_NLR))
        csv_fail(csv, input, "is negative; leave a missing value empty%s",
                 input == COVID_NLR ? ", or give --transformed if it is a logarithm" : "");
    else if (fabs(value) > (input == COVID_NEWS2 ? most_news2 : most))
        csv_fail(csv, input, "is too large; leave a missing value empty");
    return value;
}

static void read_patient(struct csv *csv, struct covid_data *data, struct patient_column *ids)
{
    struct covid_patient patient = {.row = csv_row_number(csv)};
    size_t known = ids->ids.count;
    bool lacks_flag = false;

    if (patient_column_read(ids, csv) < known)
        csv_fail(csv, CSV_WHOLE_ROW,
                 "%s is that of an earlier row, and this method takes one row "
                 "for each patient; keep each one's first admission",
                 ids->column.name);
    for (int input = 0; input < COVID_INPUT_COUNT; input++)
        patient.inputs[input] = read_input(csv, data, input);
    for (enum covid_flag flag = 0; flag < COVID_FLAG_COUNT; flag++) {
        int value = csv_flag(csv, FIRST_FLAG + (int)flag);

        lacks_flag |= value < 0 && data->has_flag[flag];
        patient.flags[flag] = value == 1;
        if (flag == COVID_BY_DAY_14 && value == 0 && patient.flags[COVID_BY_DAY_3])
            csv_fail(csv, CSV_WHOLE_ROW,
                     "y3 is 1 but y14 is 0, and an outcome within 3 days is also within 14");
    }
    data->left_out += lacks_flag;
    if (lacks_flag)
        return;
    LIST_APPEND(data, patient);
    LIST_APPEND(&data->keys,
                hash_text((struct text){(const char *)patient.inputs, sizeof patient.inputs}, 0));
}

bool covid_data_read(struct covid_data *data, const char *path, const char *patient_column,
                     struct error *err)
{
    struct csv *csv = csv_open(path, columns, err);
    struct patient_column ids;

    if (!csv)
        return false;
    for (int flag = 0; flag < COVID_FLAG_COUNT; flag++)
        data->has_flag[flag] = csv_has(csv, FIRST_FLAG + flag);
    patient_column_find(&ids, csv, patient_column);
    while (csv_next(csv)) {
        if (data->count == MOST_PATIENTS)
            csv_fail(csv, CSV_WHOLE_ROW, "there are more than %d patients; take a sample",
                     MOST_PATIENTS);
        read_patient(csv, data, &ids);
    }
    patient_column_free(&ids);
    if (!csv_close(csv, err))
        return false;
    winsorise(data);
    for (size_t i = 0; i < data->count && !data->transformed; i++) {
        if (data->items[i].inputs[COVID_NLR] == 0)
            return FAIL(err,
                        "%s, row %zu: nlr is 0, which has no logarithm; leave a missing "
                        "value empty",
                        csv_file_name(path), data->items[i].row);
    }
    return data->count ||
           FAIL(err, "%s has no rows %s", csv_file_name(path),
                data->left_out ? "with a value in each of y3, y14 and nosoc" : "under its header");
}

void covid_data_simulate(struct covid_data *data, uint64_t seed)
{
    enum { ROWS = 500 };
    static const double chances[COVID_FLAG_COUNT] = {0.6, 0.6, 0.2};
    struct random random = random_seeded(seed);

    data->simulated = true;
    for (size_t row = 1; row <= ROWS; row++) {
        struct covid_patient patient = {.row = row};

        for (int input = 0; input < COVID_INPUT_COUNT; input++)
            patient.inputs[input] = random_uniform(&random);
        for (int flag = 0; flag < COVID_FLAG_COUNT; flag++) {
            patient.flags[flag] = random_uniform(&random) < chances[flag];
            data->has_flag[flag] = true;
        }
        LIST_APPEND(data, patient);
    }
    winsorise(data);
}

void covid_data_free(struct covid_data *data)
{
    free(data->items);
    free(data->keys.items);
}
