#include "analysis/stats/predictions.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, FEW_ROWS = 48 };

/* An integer that sorts as the value does. */
static inline uint64_t sort_key(double value)
{
    uint64_t bits;

    value += 0.0; /* turns -0 into 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

static void insertion_sort(struct prediction *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct prediction item = items[i];
        size_t at = i;

        for (; at && items[at - 1].value > item.value; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* Deals the rows into buckets across the range of their keys, then sorts each bucket. The range
 * narrows at least sixteenfold each time, which bounds the depth. */
static void radix_sort(struct prediction *items, struct prediction *spare, // NOLINT(*-recursion)
                       size_t count)
{
    uint64_t least = UINT64_MAX, most = 0;
    int shift = 0;

    if (count <= FEW_ROWS) {
        insertion_sort(items, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key = sort_key(items[i].value);

        least = key < least ? key : least;
        most = key > most ? key : most;
    }
    if (least == most)
        return;
    size_t buckets = count < DIGIT_VALUES ? count : DIGIT_VALUES;
    size_t *ends = xcalloc(buckets + 1, sizeof *ends);

    while ((most - least) >> shift >= buckets)
        shift++;
    for (size_t i = 0; i < count; i++)
        ends[((sort_key(items[i].value) - least) >> shift) + 1]++;
    for (size_t i = 1; i < buckets; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++)
        spare[ends[(sort_key(items[i].value) - least) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t i = 0, start = 0; i < buckets; start = ends[i++])
        radix_sort(items + start, spare, ends[i] - start);
    free(ends);
}

void predictions_sort(struct predictions *predictions)
{
    struct prediction *spare = xreallocarray(NULL, predictions->count + 1, sizeof *spare);

    radix_sort(predictions->items, spare, predictions->count);
    free(spare);
}

struct predictions predictions_copy(const struct predictions *predictions)
{
    size_t count = predictions->count;
    struct prediction *items = xreallocarray(NULL, count, sizeof *items);

    if (count)
        memcpy(items, predictions->items, count * sizeof *items);
    return (struct predictions){items, count, count, predictions->patients};
}

void predictions_free(struct predictions *predictions)
{
    free(predictions->items);
    *predictions = (struct predictions){0};
}

size_t predictions_events(const struct predictions *predictions)
{
    size_t events = 0;

    for (size_t i = 0; i < predictions->count; i++)
        events += predictions->items[i].outcome;
    return events;
}

void predictions_renumber(struct predictions *predictions)
{
    if (!predictions->patients)
        return;
    uint32_t *numbers = xcalloc(predictions->patients, sizeof *numbers), present = 0;

    for (size_t i = 0; i < predictions->count; i++) {
        uint32_t *number = &numbers[predictions->items[i].patient];

        if (!*number)
            *number = ++present;
        predictions->items[i].patient = *number - 1;
    }
    predictions->patients = present < predictions->count ? present : 0;
    free(numbers);
}

size_t predictions_patients_with(const struct predictions *predictions, bool outcome)
{
    bool *seen = xcalloc(predictions->patients, sizeof *seen);
    size_t count = 0;

    for (size_t i = 0; i < predictions->count; i++) {
        const struct prediction *row = &predictions->items[i];

        if (row->outcome != outcome || (predictions->patients && seen[row->patient]))
            continue;
        count++;
        if (predictions->patients)
            seen[row->patient] = true;
    }
    free(seen);
    return count;
}
