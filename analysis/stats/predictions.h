/* predictions.h - what a score said and what then happened: the input of every measure here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct prediction {
    double value;     /* a probability, or points; never NAN */
    uint32_t patient; /* matters only if `patients` is set */
    bool outcome;
};

/* Fill it with LIST_APPEND(), and call predictions_sort() before taking any measure. */
struct predictions {
    struct prediction *items;
    size_t count, capacity;
    /* 0 if the rows are independent. Otherwise each `patient` is below this, and the intervals
     * allow for the likeness of one patient's rows. */
    size_t patients;
};

/* By rising value. Equal values keep their order. */
void predictions_sort(struct predictions *predictions);
struct predictions predictions_copy(const struct predictions *predictions);
void predictions_free(struct predictions *predictions);

/* Numbers the patients who are present from 0, and sets `patients` to 0 if none has two rows. */
void predictions_renumber(struct predictions *predictions);

/* How many patients have a row with this outcome. */
size_t predictions_patients_with(const struct predictions *predictions, bool outcome);

size_t predictions_events(const struct predictions *predictions);

/* A run of rows with one value. */
struct tie {
    double value;
    size_t start, end;
    size_t events, others;
};

/* Steps through the runs, from a zeroed tie. False after the last. */
static inline bool predictions_next_tie(const struct predictions *predictions, struct tie *tie)
{
    const struct prediction *items = predictions->items;
    size_t start = tie->end, end = start, events = 0;

    if (start >= predictions->count)
        return false;
    for (; end < predictions->count && items[end].value == items[start].value; end++)
        events += items[end].outcome;
    *tie = (struct tie){items[start].value, start, end, events, end - start - events};
    return true;
}
