/* snapshot.h - the service's health at one moment, as tables and a list of problems. A column is
 * declared once, and forms.h gives it to people, to scripts and to Prometheus alike.
 * Nothing in a snapshot may be patient data. */
#pragma once

#include "base/arena.h"
#include "base/compiler.h"
#include "parsers/timezone.h"

#include <math.h>
#include <stdint.h>

enum cell_kind {
    CELL_NAME, /* words that tell the rows apart, and so a label of their metrics */
    CELL_WORDS,
    CELL_COUNT,
    CELL_BYTES,
    CELL_SECONDS,
    CELL_TIME,  /* seconds since 1970 */
    CELL_SHARE, /* from 0 to 1 */
    CELL_YES_NO,
    CELL_RANGE,
};

struct health_column {
    const char *key;     /* in JSON */
    const char *heading; /* for people; NULL leaves it to the other forms */
    enum cell_kind kind;
    /* Follows "acuityd_", or is NULL. A name that ends in _total is a counter. */
    const char *metric;
    /* NULL if the column carries on the metric of the one before. The two then differ by `part`. */
    const char *help;
    const char *part; /* a label, as in outcome="refused" */
};

struct health_layout {
    const char *key, *title;
    const struct health_column *columns; /* ends with a zeroed row */
    const char *note;                    /* or NULL */
    const char *if_empty;                /* NULL for a table that always has exactly one row */
    bool leads;                          /* the page shows it at the top, and folds the others */
};

struct health_cell {
    const char *words;
    double number, most; /* NAN if there is none; `most` is a range's upper end */
};

#define WORDS(string) ((struct health_cell){.words = (string)})
#define NUMBER(value) ((struct health_cell){.number = (double)(value)})
#define RANGE(least, most) ((struct health_cell){NULL, (double)(least), (double)(most)})
#define NO_NUMBER NUMBER(NAN)

/* Both 0 and NO_TIME are "never". */
static inline struct health_cell time_cell(int64_t time)
{
    return time > 0 ? NUMBER(time) : NO_NUMBER;
}

struct health_row {
    struct health_cell *cells;
    bool troubled;
    bool has_no_metrics;
};

struct health_table {
    const struct health_layout *layout;
    size_t column_count;
    struct {
        struct health_row *items;
        size_t count, capacity;
    } rows;
};

enum { PLOT_STEPS = 48, PLOT_STEP_SECONDS = DAY / PLOT_STEPS };

/* A figure over the last day, up to the step that is in progress. Only the page shows it. */
struct health_plot {
    const char *title;
    double values[PLOT_STEPS]; /* NAN where the daemon was not running */
};

/* From best to worst. */
enum health_state { HEALTH_OK, HEALTH_WARNING, HEALTH_FAILING, HEALTH_STOPPED, HEALTH_STATE_COUNT };

extern const char *const health_state_names[HEALTH_STATE_COUNT];

struct health_problem {
    enum health_state severity;
    const char *name; /* that of its alert, and of its row in conf/problems.csv */
    const char *words;
};

/* Zero it, and set `now`. */
struct health {
    int64_t now;
    const struct timezone_rules *zone; /* the site's, which the page needs */
    bool awaits_first_message, is_standby;
    enum health_state state; /* that of its worst problem */
    struct {
        struct health_table **items;
        size_t count, capacity;
    } tables;
    struct {
        struct health_problem *items;
        size_t count, capacity;
    } problems;
    struct {
        struct health_plot *items;
        size_t count, capacity;
    } plots;
    struct arena arena;
};

/* That of its state, or "standby" for a standby that could take over. */
const char *health_verdict(const struct health *health);

void health_free(struct health *health);

/* Borrows the layout. Rows go to the table that was added last. */
void health_add_table(struct health *health, const struct health_layout *layout);

/* Takes one cell for each column, and copies their words. */
#define HEALTH_ADD_ROW(health, ...)                                                                \
    health_add_row(health, (struct health_cell[]){__VA_ARGS__},                                    \
                   COUNT_OF(((struct health_cell[]){__VA_ARGS__})))
/* The row lasts until the next is added. */
struct health_row *health_add_row(struct health *health, const struct health_cell *cells,
                                  size_t count);

bool health_has_problem(const struct health *health, const char *name);
/* Whether the next problem has another name, so that advice on this one is due. */
bool health_ends_a_run(const struct health *health, size_t problem);

/* Also marks the row that was added last, if its table has one. */
PRINTF_LIKE(4)
void health_add_problem(struct health *health, enum health_state severity, const char *name,
                        const char *format, ...);
