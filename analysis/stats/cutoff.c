#include "analysis/stats/cutoff.h"

#include "base/memory.h"

#include <stdlib.h>

/* A row's cell is 2 * alerted + outcome. */
enum { TN, FN, FP, TP, CELLS };

#define CELL(cell) (1U << (cell))

struct cells {
    size_t all[CELLS];
    uint32_t (*by_patient)[CELLS]; /* NULL if the rows are independent */
    size_t patients;
};

static struct cells count_cells(const struct predictions *predictions, double threshold)
{
    struct cells cells = {.patients = predictions->patients};

    if (cells.patients)
        cells.by_patient = xcalloc(cells.patients, sizeof *cells.by_patient);
    for (size_t i = 0; i < predictions->count; i++) {
        const struct prediction *row = &predictions->items[i];
        int cell = 2 * (row->value >= threshold) + row->outcome;

        cells.all[cell]++;
        if (cells.by_patient)
            cells.by_patient[row->patient][cell]++;
    }
    return cells;
}

static double patient_sum(const struct cells *cells, size_t patient, unsigned which)
{
    double sum = 0;

    for (int cell = 0; cell < CELLS; cell++)
        sum += which & CELL(cell) ? cells->by_patient[patient][cell] : 0;
    return sum;
}

/* How many independent rows would give this share as precisely. */
static double effective_rows(const struct cells *cells, struct share share, unsigned part,
                             unsigned whole)
{
    double n = (double)share.n, p = (double)share.x / n, squares = 0, patients = 0;

    for (size_t i = 0; i < cells->patients; i++) {
        double rows = patient_sum(cells, i, whole), excess = patient_sum(cells, i, part) - p * rows;

        squares += excess * excess;
        patients += rows > 0;
    }
    if (patients < 2 || share.x == 0 || share.x == share.n || patients == n)
        return patients;
    return fmin(n, p * (1 - p) * n * n / (squares * patients / (patients - 1)));
}

static struct share share_in(const struct cells *cells, unsigned part, unsigned rest)
{
    struct share share = {.estimate = NO_ESTIMATE};

    for (int cell = 0; cell < CELLS; cell++) {
        share.x += part & CELL(cell) ? cells->all[cell] : 0;
        share.n += (part | rest) & CELL(cell) ? cells->all[cell] : 0;
    }
    if (share.n) {
        double n = (double)share.n;
        double rows = cells->by_patient ? effective_rows(cells, share, part, part | rest) : n;

        share.estimate = estimate_proportion((double)share.x / n * rows, rows);
    }
    return share;
}

/* As share_in(), but of the patients who have any row in those cells. */
static struct share patients_in(const struct cells *cells, unsigned part, unsigned rest)
{
    struct share share = {0};

    if (!cells->by_patient)
        return share_in(cells, part, rest);
    for (size_t i = 0; i < cells->patients; i++) {
        share.x += patient_sum(cells, i, part) > 0;
        share.n += patient_sum(cells, i, part | rest) > 0;
    }
    share.estimate = estimate_proportion((double)share.x, (double)share.n);
    return share;
}

struct cutoff cutoff_measure(const struct predictions *predictions, double threshold)
{
    struct cells cells = count_cells(predictions, threshold);
    struct cutoff cutoff = {
        .threshold = threshold,
        .tp = cells.all[TP],
        .fp = cells.all[FP],
        .fn = cells.all[FN],
        .tn = cells.all[TN],
        .sensitivity = share_in(&cells, CELL(TP), CELL(FN)),
        .specificity = share_in(&cells, CELL(TN), CELL(FP)),
        .ppv = share_in(&cells, CELL(TP), CELL(FP)),
        .npv = share_in(&cells, CELL(TN), CELL(FN)),
        .alerted = patients_in(&cells, CELL(TP) | CELL(FP), CELL(TN) | CELL(FN)),
        .patients_caught = patients_in(&cells, CELL(TP), CELL(FN)),
    };

    for (size_t i = cutoff.fn + cutoff.tn;
         i < predictions->count && predictions->items[i].value == threshold; i++)
        cutoff.rows_equal++;
    free(cells.by_patient);
    return cutoff;
}

struct share event_rate(const struct predictions *predictions)
{
    struct cells cells = count_cells(predictions, INFINITY);
    struct share share = share_in(&cells, CELL(FN), CELL(TN));

    free(cells.by_patient);
    return share;
}

double net_benefit(size_t tp, size_t fp, size_t rows, double risk)
{
    return ((double)tp - (double)fp * risk / (1 - risk)) / (double)rows;
}

void decision_curve(const struct predictions *predictions,
                    struct decision_point curve[DECISION_POINTS])
{
    size_t rows = predictions->count, events = predictions_events(predictions);
    size_t below = 0, tp = events;

    for (int i = 0; i < DECISION_POINTS; i++) {
        double risk = (i + 1) / 100.0;

        for (; below < rows && predictions->items[below].value < risk; below++)
            tp -= predictions->items[below].outcome;
        curve[i] = (struct decision_point){risk, net_benefit(tp, rows - below - tp, rows, risk),
                                           net_benefit(events, rows - events, rows, risk)};
    }
}
