/* The tables' ranges overlap, so they are cut once into stretches of codes that all mean the same.
 * Classifying a code is then one binary search. */
#include "scoring/models/diagnoses.h"

#include "base/embed.h"
#include "base/memory.h"
#include "base/order.h"
#include "scoring/models/tables.h"

#include <pthread.h>
#include <stdlib.h>

EMBED_FILE(diagnosis_groups_file, "conf/diagnoses/groups.csv")
EMBED_FILE(charlson_file, "conf/diagnoses/charlson.csv")
EMBED_FILE(conditions_file, "conf/diagnoses/conditions.csv")

enum { NAME, LABEL, WEIGHT, SUPERSEDED_BY, ICD9, ICD10 };

struct range {
    uint64_t first, after;
    enum diagnosis_table table;
    size_t row;
};

/* It runs up to the start of the next. */
struct stretch {
    uint64_t first;
    struct diagnosis_classes classes;
};

static pthread_once_t loaded = PTHREAD_ONCE_INIT;

static struct {
    struct diagnosis_row rows[MOST_TABLE_ROWS];
    size_t count;
} tables[DIAGNOSIS_TABLE_COUNT];

static struct {
    struct stretch *items;
    size_t count, capacity;
} stretches;

static uint64_t superseders[MOST_TABLE_ROWS]; /* by Charlson row */

/* Only while loading. */
static enum diagnosis_table table_in_hand;
static struct {
    struct range *items;
    size_t count, capacity;
} ranges;

/* A number that sorts by system, then as the code's text does. */
static uint64_t code_key(enum code_system system, struct text code, unsigned char padding)
{
    uint64_t key = system;

    for (size_t i = 0; i < sizeof key - 1; i++)
        key = key << 8 | (i < code.length ? (unsigned char)code.at[i] : padding);
    return key;
}

static void add_ranges(enum code_system system, struct text list, size_t row)
{
    while (list.length) {
        struct text last = text_split(&list, ' ');
        struct text first = text_split(&last, '-');
        struct range range = {code_key(system, first, 0),
                              code_key(system, last.length ? last : first, 0xff) + 1, table_in_hand,
                              row};

        LIST_APPEND(&ranges, range);
        LIST_APPEND(&stretches, (struct stretch){range.first});
        LIST_APPEND(&stretches, (struct stretch){range.after});
    }
}

static void read_row(struct csv *csv)
{
    size_t row = tables[table_in_hand].count;

    if (row == MOST_TABLE_ROWS) {
        csv_fail(csv, CSV_WHOLE_ROW, "a table has at most %d rows", MOST_TABLE_ROWS);
        return;
    }
    tables[table_in_hand].rows[row] = (struct diagnosis_row){
        table_string(csv, NAME), table_string(csv, LABEL),
        csv_has(csv, WEIGHT) ? (int)csv_integer(csv, WEIGHT) : 0, table_string(csv, SUPERSEDED_BY)};
    tables[table_in_hand].count++;
    add_ranges(CODES_ICD9, csv_text(csv, ICD9), row);
    add_ranges(CODES_ICD10, csv_text(csv, ICD10), row);
}

static void read_table(enum diagnosis_table table, const char *name, struct text contents)
{
    static const struct csv_column columns[] = {{"name"},
                                                {"label", .optional = true},
                                                {"weight", .optional = true},
                                                {"superseded_by", .optional = true},
                                                {"icd9"},
                                                {"icd10"},
                                                {0}};

    table_in_hand = table;
    table_read(name, contents, columns, read_row);
}

/* The last stretch that starts at or before the key. The first starts at 0. */
static size_t stretch_at(uint64_t key)
{
    size_t low = 0, high = stretches.count;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;

        if (stretches.items[middle].first <= key)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static int find_row(enum diagnosis_table table, struct text name)
{
    for (size_t i = 0; i < tables[table].count; i++) {
        if (text_is(name, tables[table].rows[i].name))
            return (int)i;
    }
    return -1;
}

static void load(void)
{
    LIST_APPEND(&stretches, (struct stretch){0});
    read_table(TABLE_GROUPS, "conf/diagnoses/groups.csv", diagnosis_groups_file());
    read_table(TABLE_CHARLSON, "conf/diagnoses/charlson.csv", charlson_file());
    read_table(TABLE_CONDITIONS, "conf/diagnoses/conditions.csv", conditions_file());

    qsort(stretches.items, stretches.count, sizeof *stretches.items, by_leading_uint64);
    for (size_t r = 0; r < ranges.count; r++) {
        const struct range *range = &ranges.items[r];

        for (size_t i = stretch_at(range->first); stretches.items[i].first < range->after; i++)
            stretches.items[i].classes.rows[range->table] |= (uint64_t)1 << range->row;
    }
    free(ranges.items);

    for (size_t i = 0; i < tables[TABLE_CHARLSON].count; i++) {
        int other = find_row(TABLE_CHARLSON, text_of(tables[TABLE_CHARLSON].rows[i].superseded_by));

        superseders[i] = other < 0 ? 0 : (uint64_t)1 << other;
    }
}

const struct diagnosis_row *diagnosis_rows(enum diagnosis_table table, size_t *count)
{
    pthread_once(&loaded, load);
    *count = tables[table].count;
    return tables[table].rows;
}

int diagnosis_row_find(enum diagnosis_table table, struct text name)
{
    pthread_once(&loaded, load);
    return find_row(table, name);
}

struct diagnosis_classes diagnosis_classify(const struct diagnosis *diagnosis)
{
    pthread_once(&loaded, load);
    return stretches.items[stretch_at(code_key(diagnosis->system, diagnosis->code, 0))].classes;
}

int charlson_index(uint64_t rows)
{
    size_t count;
    const struct diagnosis_row *conditions = diagnosis_rows(TABLE_CHARLSON, &count);
    int index = 0;

    for (size_t i = 0; i < count; i++) {
        if ((rows >> i & 1) && !(rows & superseders[i]))
            index += conditions[i].weight;
    }
    return index;
}
