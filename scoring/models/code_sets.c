#include "scoring/models/code_sets.h"

#include "base/embed.h"
#include "base/memory.h"
#include "scoring/models/tables.h"

#include <pthread.h>

EMBED_FILE(code_sets_file, "conf/code_sets.csv")

enum { SET, SYSTEM, CODE, VALUE };

static pthread_once_t loaded = PTHREAD_ONCE_INIT;

static struct {
    struct code_set_row *items;
    size_t count, capacity;
} rows;

static struct {
    struct diagnosis *items; /* prefixes */
    size_t count, capacity;
} diabetes;

static uint64_t covid_answers; /* a bit for each answer that counts */

static bool add_covid_answer(const struct code_set_row *row)
{
    enum concept concept;

    if (!concept_find(text_of(row->code), &concept) || concept != CONCEPT_SARS_COV_2)
        return false;
    for (unsigned i = 0; concepts[concept].answers[i]; i++) {
        if (strcmp(concepts[concept].answers[i], row->value) == 0) {
            covid_answers |= (uint64_t)1 << i;
            return true;
        }
    }
    return false;
}

static bool add_diabetes_prefix(const struct code_set_row *row)
{
    bool icd9 = strcmp(row->system, "icd9") == 0;
    struct diagnosis prefix = {text_of(row->code), icd9 ? CODES_ICD9 : CODES_ICD10};

    LIST_APPEND(&diabetes, prefix);
    return icd9 || strcmp(row->system, "icd10") == 0;
}

static void read_row(struct csv *csv)
{
    struct code_set_row row = {table_string(csv, SET), table_string(csv, SYSTEM),
                               table_string(csv, CODE), table_string(csv, VALUE)};

    LIST_APPEND(&rows, row);
    if ((strcmp(row.set, "diabetes") == 0 && !add_diabetes_prefix(&row)) ||
        (strcmp(row.set, "covid") == 0 && !add_covid_answer(&row)))
        csv_fail(csv, CODE, "is of a kind that the live score cannot use");
}

static void load(void)
{
    static const struct csv_column columns[] = {
        {"set"}, {"system"}, {"code"}, {"value", .may_be_empty = true}, {0}};

    table_read("conf/code_sets.csv", code_sets_file(), columns, read_row);
}

const struct code_set_row *code_set_rows(size_t *count)
{
    pthread_once(&loaded, load);
    *count = rows.count;
    return rows.items;
}

bool code_sets_is_diabetes(const struct diagnosis *diagnosis)
{
    pthread_once(&loaded, load);
    for (size_t i = 0; i < diabetes.count; i++) {
        if (diabetes.items[i].system == diagnosis->system &&
            text_starts_with(diagnosis->code, diabetes.items[i].code))
            return true;
    }
    return false;
}

bool code_sets_is_covid(int64_t value)
{
    pthread_once(&loaded, load);
    return value >= 0 && value < 64 && (covid_answers >> value & 1);
}
