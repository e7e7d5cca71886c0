#include "analysis/validate/outcome_file.h"

#include "base/memory.h"
#include "parsers/csv.h"

#include <ctype.h>
#include <stdlib.h>

enum { VISIT, OUTCOME, PATIENT };

static const struct csv_column columns[] = {
    {"visit|visit_number|visit_id|encounter|encounter_id"},
    {"outcome|readmitted|readmitted_30d|readmission|admitted|returned|y3|y14|event|label|y",
     .may_be_empty = true},
    {"patient|patient_id|patient_nbr|mrn", .optional = true},
    {0},
};

/* Spreadsheets and data frames drop a number's leading zeros, or add ".0". */
static struct text visit_key(struct text visit)
{
    struct text fraction = visit, whole = text_split(&fraction, '.');

    for (size_t i = 0; i < whole.length; i++) {
        if (!isdigit((unsigned char)whole.at[i]))
            return visit;
    }
    if (whole.length == 0 || (whole.length < visit.length && !text_is(fraction, "0")))
        return visit;
    while (whole.length > 1 && whole.at[0] == '0')
        whole = text_skip(whole, 1);
    return whole;
}

uint32_t outcome_file_find(const struct outcome_file *outcomes, struct text visit)
{
    return text_lookup_find(&outcomes->visits, visit_key(visit));
}

static void read_row(struct csv *csv, struct outcome_file *outcomes)
{
    struct text visit = csv_text(csv, VISIT), patient = csv_text(csv, PATIENT);
    int flag = csv_flag(csv, OUTCOME);

    if (flag < 0)
        return;
    if (visit.length == 0) {
        csv_fail(csv, CSV_WHOLE_ROW, "there is an outcome, but no visit");
        return;
    }

    uint32_t number = text_lookup_add(&outcomes->visits, visit_key(visit));
    struct known_outcome outcome = {
        flag, patient.length ? text_lookup_add(&outcomes->patients, patient) : NOT_FOUND};

    if (number == outcomes->count)
        LIST_APPEND(outcomes, outcome);
    else if (outcomes->items[number].happened != outcome.happened)
        csv_fail(csv, VISIT, "has the other outcome in an earlier row");
}

bool outcome_file_read(const char *path, struct outcome_file *outcomes, struct error *err)
{
    struct csv *csv = csv_open(path, columns, err);

    if (!csv)
        return false;
    outcomes->column = csv_column_name(csv, OUTCOME);
    while (csv_next(csv))
        read_row(csv, outcomes);
    return csv_close(csv, err) && (outcomes->count > 0 || FAIL(err, "%s holds no outcomes", path));
}

void outcome_file_free(struct outcome_file *outcomes)
{
    text_lookup_free(&outcomes->visits);
    text_lookup_free(&outcomes->patients);
    free(outcomes->items);
}
