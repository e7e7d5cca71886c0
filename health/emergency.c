#include "health/emergency.h"

#include "base/hash.h"
#include "base/memory.h"
#include "scoring/feed_check/patient_text.h"

#include <stdlib.h>

enum { MOST_DEPARTMENTS = 100, LONGEST_NAME = 60, PATIENTS_TO_NAME_A_PLACE = 3 };
static const double TAIL = 0.05; /* on each side of the likely range */

static const struct health_column total_columns[] = {
    {"waiting", "Awaiting a decision", CELL_COUNT, "emergency_overall_waiting",
     "Emergency patients with no decision or departure, in all departments."},
    {"expected_admissions", "Beds likely to be needed", CELL_RANGE,
     "emergency_overall_expected_admissions", "The sum of their GAPS probabilities."},
    {"likely_admissions", "Range, 9 times in 10", CELL_RANGE, "emergency_overall_likely_admissions",
     "The 5th and 95th percentiles of the number of them who will be admitted."},
    {"not_estimated", "Not in the estimate", CELL_COUNT, "emergency_overall_not_estimated",
     "Those waiting who have no GAPS."},
    {0},
};

static const struct health_layout total_layout = {
    "emergency_total", "Emergency patients, whole hospital", total_columns,
    "Patients who came in the last 24 hours and have not yet been admitted or sent home. The "
    "estimate leaves out children and those not yet triaged.",
    .leads = true};

static const struct health_column columns[] = {
    {"facility", "Site", CELL_NAME},
    {"department", "Department", CELL_NAME},
    {"waiting", "Awaiting a decision", CELL_COUNT, "emergency_waiting",
     "Emergency patients with no decision or departure, who came in the last 24 hours."},
    {"expected_admissions", "Beds likely to be needed", CELL_RANGE, "emergency_expected_admissions",
     "The sum of their GAPS probabilities. Incomplete scores set the bounds apart."},
    {"likely_admissions", "Range, 9 times in 10", CELL_RANGE, "emergency_likely_admissions",
     "The 5th and 95th percentiles of the number of them who will be admitted."},
    {"incomplete", "Details missing", CELL_COUNT, "emergency_incomplete",
     "Those waiting whose GAPS is incomplete."},
    {"not_triaged", "Not yet triaged", CELL_COUNT, "emergency_not_triaged",
     "Those waiting who have not been triaged."},
    {"not_scored", "Children and others", CELL_COUNT, "emergency_not_scored",
     "Those waiting who have been triaged but have no GAPS, such as children."},
    {0},
};

static const struct health_layout layout = {
    "emergency", "Emergency patients, by department", columns,
    "Beds likely to be needed adds up each patient's chance of admission. It is a range where "
    "details are missing. The last two columns are patients who are not in the estimate.",
    "The feed shows nobody waiting."};

static uint64_t hash_place(struct text facility, struct text ward)
{
    return hash_text(ward, hash_text(facility, 0));
}

/* MOST_KNOWN_PLACES if it is not known. */
static size_t find_place(const struct known_places *places, uint64_t hash)
{
    for (size_t i = 0; i < LESSER(places->added, (size_t)MOST_KNOWN_PLACES); i++) {
        if (places->hashes[i] == hash)
            return i;
    }
    return MOST_KNOWN_PLACES;
}

void known_places_see(struct known_places *places, const struct facts *facts)
{
    if (facts->subjects.count != 1)
        return;

    const struct subject *subject = facts->subjects.items;
    const struct visit_facts *visit = &subject->visit;

    /* With no name in the message, there is nothing to hold the place against. */
    if (visit->class != CLASS_EMERGENCY || !subject->person.name_echo.length)
        return;

    uint64_t hash = hash_place(visit->facility, visit->ward);
    if (find_place(places, hash) < MOST_KNOWN_PLACES)
        return;

    size_t index = places->added++ % MOST_KNOWN_PLACES;
    places->hashes[index] = hash;
    places->is_plain[index] = is_plain_name(visit->facility, &facts->message) &&
                              is_plain_name(visit->ward, &facts->message);
}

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

struct estimate {
    struct health_cell expected, likely; /* with no number if nobody who waits has a GAPS */
    size_t incomplete, not_triaged, not_scored;
};

static struct estimate estimate_for(const struct waiting_visit *visits, size_t count)
{
    struct estimate estimate = {RANGE(0, 0)};

    for (size_t i = 0; i < count; i++) {
        if (visits[i].scored) {
            estimate.expected.number += visits[i].probability;
            estimate.expected.most += visits[i].probability_max;
            estimate.incomplete += visits[i].probability < visits[i].probability_max;
        } else {
            estimate.not_triaged += !visits[i].triaged;
            estimate.not_scored += visits[i].triaged;
        }
    }
    estimate.likely = RANGE(percentile(visits, count, false), percentile(visits, count, true));
    if (count && estimate.not_triaged + estimate.not_scored == count)
        estimate.expected = estimate.likely = RANGE(NAN, NAN);
    return estimate;
}

static struct health_row *add_department(struct health *health, const struct waiting_visit *visits,
                                         size_t count, struct text facility, struct text ward)
{
    struct estimate estimate = estimate_for(visits, count);

    return HEALTH_ADD_ROW(
        health, WORDS(arena_copy(&health->arena, text_head(facility, LONGEST_NAME)).at),
        WORDS(arena_copy(&health->arena, text_head(ward, LONGEST_NAME)).at), NUMBER(count),
        estimate.expected, estimate.likely, NUMBER(estimate.incomplete),
        NUMBER(estimate.not_triaged), NUMBER(estimate.not_scored));
}

static bool is_plain_place(const struct known_places *places, const struct waiting_visit *visit)
{
    size_t index = find_place(places, hash_place(visit->facility, visit->ward));

    return index < MOST_KNOWN_PLACES && places->is_plain[index];
}

static void add_departments(struct health *health, const struct waiting_list *waiting,
                            const struct known_places *places)
{
    const struct waiting_visit *visits = waiting->items;
    struct waiting_list others = {0};
    size_t listed = 0;

    health_add_table(health, &layout);
    for (size_t start = 0, end = 0; start < waiting->count; start = end) {
        while (end < waiting->count && compare_places(&visits[start], &visits[end]) == 0)
            end++;

        bool is_busy = end - start >= PATIENTS_TO_NAME_A_PLACE;
        if (listed < MOST_DEPARTMENTS && (is_busy || is_plain_place(places, &visits[start]))) {
            listed++;
            add_department(health, &visits[start], end - start, visits[start].facility,
                           visits[start].ward)
                ->has_no_metrics = !is_busy;
            continue;
        }
        for (size_t i = start; i < end; i++)
            ARENA_APPEND(&health->arena, &others, visits[i]);
    }
    if (others.count)
        add_department(health, others.items, others.count, NO_TEXT, TEXT("(all the others)"));
}

void health_add_emergency(struct health *health, struct waiting_list *waiting,
                          const struct known_places *places)
{
    struct estimate total = estimate_for(waiting->items, waiting->count);

    health_add_table(health, &total_layout);
    HEALTH_ADD_ROW(health, NUMBER(waiting->count), total.expected, total.likely,
                   NUMBER(total.not_triaged + total.not_scored));
    if (waiting->count)
        qsort(waiting->items, waiting->count, sizeof *waiting->items, compare_places);
    add_departments(health, waiting, places);
}
