#include "analysis/validate/prediction_rows.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { PROBABILITY, OUTCOME, FIRST_GROUP };

static void add_groups(struct prediction_rows *rows, const struct csv *csv, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct group_column *group = &rows->groups[i];
        struct text label = csv_text(csv, FIRST_GROUP + (int)i);

        /* "None" can be a group, as of religion or of oxygen. */
        if (csv_means_empty(label) && !text_is_any_case(label, "None"))
            label = TEXT("not recorded");
        LIST_APPEND(group, text_lookup_add(&group->labels, label));
    }
}

static void read_row(struct prediction_rows *rows, struct csv *csv,
                     const struct prediction_columns *names)
{
    double probability = csv_probability(csv, PROBABILITY);
    double rival = names->rival ? csv_probability(csv, FIRST_GROUP + (int)names->group_count) : NAN;
    int outcome = csv_flag(csv, OUTCOME);
    struct prediction row = {probability, patient_column_read(&rows->patients, csv), outcome == 1};

    if (isnan(probability) || outcome < 0 || row.patient == NOT_FOUND) {
        rows->left_out++;
        return;
    }
    LIST_APPEND(&rows->all, row);
    add_groups(rows, csv, names->group_count);
    if (isnan(rival))
        return;
    LIST_APPEND(&rows->paired[0], row);
    row.value = rival;
    LIST_APPEND(&rows->paired[1], row);
}

bool prediction_rows_read(struct prediction_rows *rows, const char *path,
                          const struct prediction_columns *names, struct error *err)
{
    struct csv_column columns[FIRST_GROUP + MOST_GROUP_COLUMNS + 2] = {
        {names->probability ? names->probability : "probability", .may_be_empty = true},
        {"outcome", .may_be_empty = true}};

    *rows = (struct prediction_rows){0};
    for (size_t i = 0; i <= names->group_count; i++)
        columns[FIRST_GROUP + i] = (struct csv_column){
            i < names->group_count ? names->groups[i] : names->rival, .may_be_empty = true};
    struct csv *csv = csv_open(path, columns, err);

    if (!csv)
        return false;
    patient_column_find(&rows->patients, csv, names->patient);
    while (csv_next(csv))
        read_row(rows, csv, names);
    rows->all.patients = rows->paired[0].patients = rows->paired[1].patients =
        rows->patients.ids.count;
    return csv_close(csv, err);
}

void prediction_rows_free(struct prediction_rows *rows)
{
    predictions_free(&rows->all);
    predictions_free(&rows->paired[0]);
    predictions_free(&rows->paired[1]);
    patient_column_free(&rows->patients);
    for (size_t i = 0; i < MOST_GROUP_COLUMNS; i++) {
        text_lookup_free(&rows->groups[i].labels);
        free(rows->groups[i].items);
    }
}
