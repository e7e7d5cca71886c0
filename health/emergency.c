#include "health/emergency.h"

#include "base/memory.h"

#include <stdlib.h>

enum { MOST_DEPARTMENTS = 100, LONGEST_NAME = 60 };
static const double TAIL = 0.05; /* on each side of the likely range */

static const struct health_column columns[] = {
    {"facility", "Facility", CELL_NAME},
    {"department", "Department", CELL_NAME},
    {"waiting", "Waiting", CELL_COUNT, "emergency_waiting",
     "Emergency patients with no decision or departure, who came in the last 24 hours."},
    {"expected_admissions", "Expected admissions", CELL_RANGE, "emergency_expected_admissions",
     "The sum of their GAPS probabilities. Incomplete scores set the bounds apart."},
    {"likely_admissions", "90% range", CELL_RANGE, "emergency_likely_admissions",
     "The 5th and 95th percentiles of the number of them who will be admitted."},
    {"incomplete", "Incomplete", CELL_COUNT, "emergency_incomplete",
     "Those waiting whose GAPS is incomplete."},
    {"not_triaged", "Not yet triaged", CELL_COUNT, "emergency_not_triaged",
     "Those waiting who have not been triaged."},
    {"not_scored", "Not scored", CELL_COUNT, "emergency_not_scored",
     "Those waiting who have been triaged but have no GAPS, such as children."},
    {0},
};

static const struct health_layout layout = {
    "emergency", "Emergency departments", columns,
    "Patients who came in the last 24 hours and have no decision or departure yet. Expected "
    "admissions is the sum of their GAPS probabilities, from the least to the most that incomplete "
    "scores allow; the 90% range adds chance. Neither counts those not yet triaged, or not scored, "
    "such as children.",
    "The feed shows nobody waiting."};

static int compare_names(struct text a, struct text b)
{
    a = text_head(a, LONGEST_NAME);
    b = text_head(b, LONGEST_NAME);

    int order = a.length && b.length ? memcmp(a.at, b.at, LESSER(a.length, b.length)) : 0;

    return order ? order : (int)a.length - (int)b.length;
}

static int compare_places(const void *first, const void *second)
{
    const struct waiting_visit *a = first, *b = second;
    int order = compare_names(a->facility, b->facility);

    return order ? order : compare_names(a->ward, b->ward);
}

/* A percentile of the number admitted, if each is admitted independently. The exact distribution
 * is built a patient at a time, over only the counts whose chance is not vanishingly small. */
static size_t percentile(const struct waiting_visit *visits, size_t count, bool upper)
{
    const double negligible = 1e-15;
    double *chance = xcalloc(count + 2, sizeof *chance);
    size_t least = 0, most = 0;

    chance[0] = 1;
    for (const struct waiting_visit *visit = visits; visit < visits + count; visit++) {
        double p = !visit->scored ? 0 : upper ? visit->probability_max : visit->probability;

        chance[++most] = 0;
        for (size_t admitted = most; admitted > least; admitted--)
            chance[admitted] = chance[admitted] * (1 - p) + chance[admitted - 1] * p;
        chance[least] *= 1 - p;
        least += chance[least] < negligible;
        most -= most > least && chance[most] < negligible;
    }
    for (double left = upper ? 1 - TAIL : TAIL; least < most && chance[least] < left;)
        left -= chance[least++];
    free(chance);
    return least;
}

static void add_department(struct health *health, const struct waiting_visit *visits, size_t count,
                           struct text facility, struct text ward)
{
    size_t incomplete = 0, not_triaged = 0, not_scored = 0;
    double least = 0, most = 0;

    for (const struct waiting_visit *visit = visits; visit < visits + count; visit++) {
        if (visit->scored) {
            least += visit->probability;
            most += visit->probability_max;
            incomplete += visit->probability < visit->probability_max;
        } else {
            not_triaged += !visit->triaged;
            not_scored += visit->triaged;
        }
    }
    HEALTH_ADD_ROW(health, WORDS(arena_copy(&health->arena, text_head(facility, LONGEST_NAME)).at),
                   WORDS(arena_copy(&health->arena, text_head(ward, LONGEST_NAME)).at),
                   NUMBER(count), RANGE(least, most),
                   RANGE(percentile(visits, count, false), percentile(visits, count, true)),
                   NUMBER(incomplete), NUMBER(not_triaged), NUMBER(not_scored));
}

void health_add_emergency(struct health *health, struct waiting_list *waiting)
{
    const struct waiting_visit *visits = waiting->items;
    size_t start = 0;

    health_add_table(health, &layout);
    if (waiting->count)
        qsort(waiting->items, waiting->count, sizeof *visits, compare_places);
    for (int listed = 0; start < waiting->count && listed < MOST_DEPARTMENTS; listed++) {
        size_t end = start + 1;

        while (end < waiting->count && compare_places(&visits[start], &visits[end]) == 0)
            end++;
        add_department(health, &visits[start], end - start, visits[start].facility,
                       visits[start].ward);
        start = end;
    }
    if (start < waiting->count)
        add_department(health, &visits[start], waiting->count - start, NO_TEXT,
                       TEXT("(all the others)"));
}
