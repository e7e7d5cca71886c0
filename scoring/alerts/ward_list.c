#include "scoring/alerts/ward_list.h"

#include "base/memory.h"
#include "base/order.h"
#include "scoring/alerts/due.h"
#include "scoring/alerts/rules.h"
#include "scoring/engine_state.h"
#include "scoring/publish/currency.h"
#include "scoring/state/patients/recent.h"
#include "scoring/state/readings/orders.h"

#include <stdlib.h>

/* Results that are closer than this are a monitor's, or rows of one set, and make no trend. */
#define TREND_SPACING (10 * MINUTE)

struct survey {
    struct ward_list *list;
    const struct scoring_config *config;
    const char *ward;
    int64_t now, grace;
    int64_t as_of; /* the present, unless the feed stopped long before */
};

static const struct current *worst_of(const struct current_results *currents)
{
    const struct current *worst = NULL;

    for (size_t i = 0; i < currents->results.count; i++) {
        const struct current *result = currents->results.items[i];

        if (!worst || finding_urgency(&result->finding) > finding_urgency(&worst->finding))
            worst = result;
    }
    return worst;
}

static struct ward_score summary_of(const struct score *score, const struct current *result)
{
    const struct finding *finding = &result->finding;

    return (struct ward_score){score,          result->chain.time,   finding->status,
                               finding->band,  finding->has_value,   finding->has_probability,
                               finding->value, finding->probability, finding->flags};
}

/* Charts that apply come first, then those that set intervals, then those with a result. */
static int fitness_of(const struct current_results *currents)
{
    if (currents->exclusion != REASON_NONE)
        return currents->exclusion == REASON_NOT_IN_COHORT ||
                       currents->exclusion == REASON_CHART_CHANGED
                   ? 0
               : currents->exclusion == REASON_UNDER_AGE ? 1
                                                         : 2;
    if (!currents->score->interval && !currents->score->is_for_pregnancy)
        return 1;
    return currents->results.count && finding_has_figures(&currents->results.items[0]->finding) ? 4
                                                                                                : 3;
}

static const struct current_results *main_results(struct present *present)
{
    const struct current_results *main = present_results(present, SCORE_NEWS2);

    for (size_t i = 0; i < present->config->score_count; i++) {
        if (present->config->scores[i]->is_chart &&
            fitness_of(present_results(present, i)) > fitness_of(main))
            main = present_results(present, i);
    }
    return main;
}

static void add_trend(struct ward_patient *row, const struct present *present,
                      const struct current *set)
{
    const struct stay stay = stay_open(present->workspace, present->config, set->visit);
    const struct score *score = row->main.score;
    int totals[TREND_SETS];

    while (set) {
        totals[row->trend_count++] = set->finding.value;

        int64_t time = row->trend_count == TREND_SETS
                           ? NO_TIME
                           : latest_complete_time(&stay, score_number(score->name), NO_TIME,
                                                  set->chain.time - TREND_SPACING);
        set = present_result_at(present, score, time);
    }
    for (size_t i = 0; i < row->trend_count; i++)
        row->trend[i] = totals[row->trend_count - 1 - i];
}

static bool has_spo2_scales(const struct score *score)
{
    for (size_t i = 0; i < score->source_count; i++) {
        if (score->sources[i].concept == CONCEPT_SPO2_SCALE)
            return true;
    }
    return false;
}

/* An order since the last set counts already. */
static int spo2_scale_of(const struct present *present, struct visit *place)
{
    const struct stay stay = stay_open(present->workspace, present->config, place);
    struct setting_in_force scale;

    if (!stay_setting(&stay, CONCEPT_SPO2_SCALE, present->now, &scale))
        return 1;
    return scale.reading.rejection ? 0 : (int)scale.reading.value;
}

static void add_main_score(struct ward_patient *row, struct present *present,
                           const struct current_results *main)
{
    const struct current *worst = worst_of(main);

    row->main = (struct ward_score){main->score, NO_TIME, STATUS_NOT_SCORED};
    row->reason = main->exclusion;
    if (worst && row->reason != REASON_NONE && row->reason != REASON_END_OF_LIFE &&
        !finding_has_figures(&worst->finding)) {
        row->main = summary_of(main->score, worst);
        row->urgency = finding_urgency(&worst->finding);
    }
    if (row->reason == REASON_NONE && !(worst && finding_has_figures(&worst->finding)))
        row->reason = REASON_NO_INPUTS;
    if (row->reason != REASON_NONE || !worst)
        return;
    row->main = summary_of(main->score, worst);
    row->urgency = finding_urgency(&worst->finding);
    if (current_complete(main))
        add_trend(row, present, current_complete(main));
}

static void add_other_scores(struct ward_patient *row, struct present *present)
{
    for (size_t i = 0; i < present->config->score_count && row->reason != REASON_END_OF_LIFE; i++) {
        const struct score *score = present->config->scores[i];
        const struct current_results *currents =
            score->cadence != EACH_VISIT && score != row->main.score ? present_results(present, i)
                                                                     : NULL;
        const struct current *worst = currents && !currents->exclusion ? worst_of(currents) : NULL;

        if (!worst || !worst->finding.band.escalates || row->other_count == MOST_OTHER_SCORES)
            continue;
        row->others[row->other_count++] = summary_of(score, worst);
        /* Its points are on another scale, so it only lifts the patient into its class. */
        row->urgency =
            GREATER(row->urgency, finding_urgency(&(struct finding){.band = worst->finding.band}));
    }
}

/* Whether the first set is overdue is left open, until it is known which wards send any. */
static void add_due(struct ward_patient *row, const struct survey *survey, struct present *present)
{
    struct due due;

    row->due = NO_TIME;
    if (!present_due(present, UINT64_MAX, &due) || (!due.cause && !due.is_expected))
        return;
    row->due = due.interval.due;
    row->is_overdue = due.is_expected && survey->now >= due_limit(&due, survey->grace);
}

static struct text kept(const struct survey *survey, struct text text)
{
    return arena_copy(&survey->list->arena, text);
}

static void add_names(struct ward_patient *row, const struct survey *survey,
                      const struct present *present, const struct visit *place)
{
    struct patient_number id = patient_number_for(present->patient, place->number_used)->id;
    struct bed bed = bed_of(&present->workspace->arena, place);

    row->id = (struct patient_number){kept(survey, id.number), kept(survey, id.authority)};
    row->name = kept(survey, name_of(&present->workspace->arena, present->patient));
    row->visit = kept(survey, place->number);
    row->facility = kept(survey, place->facility);
    row->ward = kept(survey, place->ward);
    row->bed = (struct bed){kept(survey, bed.room), kept(survey, bed.bed)};
    row->is_on_leave = place->leave_began != NO_TIME;
}

static bool is_asked_for(const struct survey *survey, const struct visit *place)
{
    return !survey->ward || text_is_any_case(place->ward, survey->ward);
}

/* With no stay from ADT, only a set in the last day shows that they are here, and an outpatient is
 * listed only if it escalates. */
static struct visit *unregistered_place(struct present *present)
{
    const struct current_results *main = main_results(present);
    const struct current *worst = worst_of(main);
    struct visit *place = worst ? present_place(present, main->results.items[0]) : NULL;

    return place && main->results.items[0]->chain.time > present->now - DAY &&
                   (place->class != CLASS_OUTPATIENT || finding_escalates(&worst->finding))
               ? place
               : NULL;
}

static void add_patient(const struct survey *survey, struct workspace *workspace, int64_t key)
{
    struct patient *patient = patient_find(workspace, key);

    if (!patient || patient->record.key != key)
        return;

    bool is_recent = patient->listed_day >= survey->as_of / DAY - 1;
    if (!is_recent && !present_stay(workspace, survey->config, patient, survey->as_of))
        return;

    struct present present = present_open(workspace, survey->config, patient, survey->as_of);
    struct visit *place = present.stay ? present.stay : unregistered_place(&present);
    struct ward_patient row = {0};

    if (!place || !is_asked_for(survey, place))
        return;
    add_names(&row, survey, &present, place);
    add_main_score(&row, &present, main_results(&present));
    add_other_scores(&row, &present);
    add_due(&row, survey, &present);
    if (has_spo2_scales(row.main.score) &&
        (row.reason == REASON_NONE || row.reason == REASON_NO_INPUTS))
        row.spo2_scale = spo2_scale_of(&present, place);
    if (!workspace->failed)
        LIST_APPEND(survey->list, row);
}

static int compare_texts(struct text a, struct text b)
{
    return strverscmp(a.at, b.at); /* they are copies, and so are strings */
}

static int by_place(const void *first, const void *second)
{
    const struct ward_patient *a = first, *b = second;
    const struct text keys[][2] = {{a->facility, b->facility},
                                   {a->ward, b->ward},
                                   {a->bed.room, b->bed.room},
                                   {a->bed.bed, b->bed.bed},
                                   {a->id.number, b->id.number}};
    int order = 0;

    for (size_t i = 0; !order && i < COUNT_OF(keys); i++)
        order = compare_texts(keys[i][0], keys[i][1]);
    return order;
}

static bool is_same_ward(const struct ward_patient *a, const struct ward_patient *b)
{
    return text_equal(a->facility, b->facility) && text_equal(a->ward, b->ward);
}

/* A ward that sends no observations at all is not late with them. */
static void excuse_silent_wards(struct ward_list *list)
{
    struct ward_patient *rows = list->items;

    qsort(rows, list->count, sizeof *rows, by_place);
    for (size_t start = 0, end = 0; start < list->count; start = end) {
        bool sends = false;

        for (; end < list->count && is_same_ward(&rows[start], &rows[end]); end++)
            sends |= rows[end].main.time != NO_TIME;
        for (size_t i = start; i < end && !sends; i++) {
            rows[i].due = NO_TIME;
            rows[i].is_overdue = false;
        }
    }
}

static int by_urgency(const void *first, const void *second)
{
    const struct ward_patient *a = first, *b = second;
    const int keys[] = {b->urgency - a->urgency, b->is_overdue - a->is_overdue,
                        (a->reason != REASON_NONE) - (b->reason != REASON_NONE)};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (keys[i])
            return keys[i];
    }
    return by_place(first, second);
}

static int64_t grace_of(const struct scoring_config *config)
{
    for (size_t i = 0; i < config->route_count; i++) {
        if (config->routes[i].pager.is_on && config->routes[i].pager.tells_overdue)
            return config->routes[i].pager.grace;
    }
    return DEFAULT_PAGER.grace;
}

struct keys {
    int64_t *items;
    size_t count, capacity;
};

bool ward_list_read(struct engine *engine, const char *ward, int64_t now, struct ward_list *list,
                    struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    int64_t heard = recent_latest(workspace, END_OF_TIME);
    const struct survey survey = {list, engine->config,           ward,
                                  now,  grace_of(engine->config), LESSER(now, heard + DAY)};
    int64_t place = recent_place(survey.as_of - DAY - LONGEST_SILENCE);
    struct keys keys = {0};

    *list = (struct ward_list){0};
    for (int64_t key = 0;
         (key = recent_next_in_hospital(workspace, &place, recent_place(survey.as_of - DAY)));)
        LIST_APPEND(&keys, key);

    bool is_whole = workspace_commit(workspace, err);
    /* In the order in which they are stored. */
    if (keys.count)
        qsort(keys.items, keys.count, sizeof *keys.items, by_leading_int64);
    for (size_t i = 0; i < keys.count; i++) {
        add_patient(&survey, engine_begin(engine).workspace, keys.items[i]);
        list->unread += !workspace_commit(workspace, err);
    }
    free(keys.items);
    if (list->count) {
        excuse_silent_wards(list);
        qsort(list->items, list->count, sizeof *list->items, by_urgency);
    }
    return is_whole && !list->unread;
}

void ward_list_free(struct ward_list *list)
{
    free(list->items);
    arena_free(&list->arena);
}
