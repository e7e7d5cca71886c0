#include "analysis/cohort/events.h"

#include "analysis/cohort/counting.h"
#include "analysis/cohort/event_tests.h"
#include "base/memory.h"

#include <stdlib.h>

static int by_person_and_start(const void *a, const void *b)
{
    const struct event *left = a, *right = b;

    if (left->person != right->person)
        return left->person < right->person ? -1 : 1;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    if (left->id != right->id)
        return left->id < right->id ? -1 : 1;
    return (left->end > right->end) - (left->end < right->end);
}

void events_sort(struct events *events)
{
    if (events->count)
        qsort(events->items, events->count, sizeof *events->items, by_person_and_start);
}

size_t events_people(const struct events *events)
{
    size_t people = 0;

    for (size_t i = 0; i < events->count; i++)
        people += i == 0 || events->items[i].person != events->items[i - 1].person;
    return people;
}

size_t events_find(const struct events *events, uint32_t person, int32_t day)
{
    size_t low = 0, high = events->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct event *event = &events->items[middle];

        if (event->person < person || (event->person == person && event->start < day))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void events_add_observed(const struct dataset *dataset, struct events *events, struct event event,
                         int32_t prior_days, int32_t post_days)
{
    const uint32_t *starts = &dataset->period_starts[event.person];

    for (size_t i = starts[0]; i < starts[1]; i++) {
        const struct row *period = row_store_at(&dataset->tables[OMOP_PERIOD], i);

        if (period->start + prior_days <= event.start && event.start + post_days <= period->end) {
            event.period_start = period->start;
            event.period_end = period->end;
            LIST_APPEND(events, event);
        }
    }
}

/* The making of one criterion's events, from candidates that come in order of person. */
struct selecting {
    struct scope scope;
    const struct criterion *criterion;
    const struct events *among;
    size_t next_among;
    uint32_t last_person;
    struct events found;
};

static bool is_wanted(struct selecting *selecting, uint32_t person)
{
    const struct events *among = selecting->among;
    bool is_first = person != selecting->last_person;

    selecting->last_person = person;
    if (selecting->criterion->first && !is_first)
        return false;
    while (among && selecting->next_among < among->count &&
           among->items[selecting->next_among].person < person)
        selecting->next_among++;
    return !among || (selecting->next_among < among->count &&
                      among->items[selecting->next_among].person == person);
}

static int32_t shifted(const struct event *event, struct shifted_date date)
{
    return (date.from_end ? event->end : event->start) + date.days;
}

static void consider(struct selecting *selecting, struct event event, const struct row_store *store,
                     const struct row *row)
{
    const struct criterion *criterion = selecting->criterion;
    const struct dataset *dataset = selecting->scope.dataset;
    size_t count = selecting->found.count;

    if (criterion->supply_days > 0)
        event.end = event.start + criterion->supply_days;
    if (criterion->adjusts_dates) {
        int32_t start = shifted(&event, criterion->new_start);

        event.end = shifted(&event, criterion->new_end);
        event.start = start;
        if (event.end < event.start)
            return;
    }
    if (!tests_pass(&criterion->tests,
                    &(struct candidate){&event, &dataset->people.items[event.person], store, row}))
        return;
    event.start = criterion->fixed_start == NO_DAY ? event.start : criterion->fixed_start;
    event.end = criterion->fixed_end == NO_DAY ? event.end : criterion->fixed_end;
    if (!criterion->correlated || selecting->scope.whole_record) {
        LIST_APPEND(&selecting->found, event);
        return;
    }
    /* It is the index of its own criteria, in the one period that holds it. */
    events_add_observed(dataset, &selecting->found, event, 0, 0);
    selecting->found.count = LESSER(selecting->found.count, count + 1);
}

static void consider_rows(struct selecting *selecting)
{
    const struct selection *selection = &selecting->criterion->selection;
    const struct row_store *store = &selecting->scope.dataset->tables[selection->table];
    uint64_t *selected = row_store_select(store, selection);

    for (size_t word = 0; word <= store->count / 64; word++) {
        for (uint64_t bits = selected[word]; bits; bits &= bits - 1) {
            const struct row *row = row_store_at(store, word * 64 + (size_t)__builtin_ctzll(bits));

            if (!is_wanted(selecting, row->person))
                continue;

            struct event event = {row->person,
                                  row->start,
                                  row->end,
                                  -ENDLESS,
                                  ENDLESS,
                                  (uint32_t)store->codes.items[row->code].concept,
                                  row_id(store, row, COLUMN_VISIT),
                                  (int64_t)row_id(store, row, COLUMN_ID)};

            consider(selecting, event, store, row);
        }
    }
    free(selected);
}

static void consider_eras(struct selecting *selecting, const struct cohort_eras *eras)
{
    for (size_t i = 0; i < eras->count; i++) {
        const struct era *era = &eras->items[i];
        struct event event = {era->person, era->start, era->end,  -ENDLESS,
                              ENDLESS,     NO_CONCEPT, OMOP_NO_ID};

        if (is_wanted(selecting, era->person))
            consider(selecting, event, NULL, NULL);
    }
}

static void count_demographics(struct scope scope, const struct events *index,
                               const struct test_list *tests, uint32_t *held)
{
    const struct people *people = &scope.dataset->people;

    for (size_t i = 0; i < index->count; i++) {
        const struct event *event = &index->items[i];

        held[i] += event->person < people->listed &&
                   tests_pass(tests, &(struct candidate){event, &people->items[event->person]});
    }
}

/* NOLINTBEGIN(misc-no-recursion): the readers limit how deeply criteria nest. */
struct events events_select(struct scope scope, const struct criterion *criterion,
                            const struct events *among)
{
    struct selecting selecting = {scope, criterion, among, .last_person = NOT_FOUND};

    if (criterion->cohort)
        consider_eras(&selecting, criterion->cohort);
    else
        consider_rows(&selecting);
    if (criterion->adjusts_dates)
        events_sort(&selecting.found);
    if (criterion->correlated)
        events_keep_meeting(scope, &selecting.found, criterion->correlated);
    return selecting.found;
}

static void count_correlation(struct scope scope, const struct events *index,
                              const struct correlation *correlation, uint32_t *held)
{
    struct events events = events_select(scope, &correlation->criterion, index), own = {0};
    struct counting counting = {correlation, &own};
    size_t next = 0;

    for (size_t i = 0; i < index->count; i++) {
        uint32_t person = index->items[i].person;

        if (i == 0 || person != index->items[i - 1].person) {
            own = (struct events){next < events.count ? &events.items[next] : NULL};
            for (; next < events.count && events.items[next].person == person; next++)
                own.count++;
        }
        held[i] += counting_holds(&counting, &index->items[i]);
    }
    free(counting.seen.items);
    free(events.items);
}

/* Adds 1 to `total` for each index event that the group holds for. */
static void count_group(struct scope scope, const struct events *index, const struct group *group,
                        uint32_t *total)
{
    uint32_t *held = xcalloc(index->count, sizeof *held);

    for (size_t i = 0; i < group->correlations.count; i++)
        count_correlation(scope, index, &group->correlations.items[i], held);
    for (size_t i = 0; i < group->demographics.count; i++)
        count_demographics(scope, index, &group->demographics.items[i], held);
    for (size_t i = 0; i < group->groups.count; i++)
        count_group(scope, index, &group->groups.items[i], held);
    for (size_t i = 0; i < index->count; i++)
        total[i] += !group_size(group) || (held[i] >= group->least && held[i] <= group->most);
    free(held);
}

void events_keep_meeting(struct scope scope, struct events *events, const struct group *group)
{
    if (!events->count)
        return;

    uint32_t *holds = xcalloc(events->count, sizeof *holds);
    size_t kept = 0;

    count_group(scope, events, group, holds);
    for (size_t i = 0; i < events->count; i++) {
        if (holds[i])
            events->items[kept++] = events->items[i];
    }
    events->count = kept;
    free(holds);
}
/* NOLINTEND(misc-no-recursion) */
