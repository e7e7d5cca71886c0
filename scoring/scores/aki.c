/* NHS England's warning of acute kidney injury. docs/models/aki.md gives the rules and sources. */
#include "base/memory.h"
#include "base/order.h"
#include "scoring/scores/score.h"
#include "scoring/state/readings/earlier_readings.h"

#include <math.h>
#include <stdlib.h>

#define TWO_DAYS (2 * DAY)
#define WEEK (7 * DAY)
#define YEAR (365 * DAY)

/* In umol/L. */
#define NOTABLE_RISE (26 * MILLIONTHS)
#define ADULT_CEILING (354 * MILLIONTHS)
#define NO_VALUE INT64_MAX

enum { ADULT_AGE = 18, HIGHEST_STAGE = 3, MOST_BASELINES = 2000 };

static const struct band stages[HIGHEST_STAGE + 1] = {
    {"no-warning", "", false, 1},
    {"stage-1", "A", true, 2},
    {"stage-2", "H", true, 3},
    {"stage-3", "HH", true, 4},
};

/* Each is NO_VALUE if there is none. */
struct baselines {
    int64_t two_days, week; /* the lowest */
    int64_t doubled;        /* twice the baseline, so that a median between two is exact */
    bool is_doubtful;
};

struct sample {
    struct reading reading;
    int age;              /* or -1 */
    int64_t lower, upper; /* the reference interval; each 0 if unknown */
    struct baselines baselines;
};

static struct baselines baselines_at(const struct stay *stay, int64_t time)
{
    struct reading_list earlier = readings_in_any_visit(
        stay, CONCEPT_CREATININE, (struct span){time - YEAR, time - 1}, MOST_BASELINES);
    struct baselines found = {NO_VALUE, NO_VALUE, NO_VALUE};
    int64_t *older = xcalloc(earlier.count + 1, sizeof *older);
    const struct reading *last = NULL;
    size_t count = 0;

    for (const struct reading *reading = earlier.items; earlier.count--; reading++) {
        found.is_doubtful |= reading->rejection && reading->rejection != REJECTED_UNOBTAINABLE;
        /* The true baseline may be lower than such a limit as "<20". */
        found.is_doubtful |= (reading->flags & READING_BELOW) != 0;
        /* One sample may have come twice, under two codes or two visits. */
        if (reading->rejection ||
            (last && last->time == reading->time && last->value == reading->value))
            continue;
        last = reading;
        if (reading->time < time - WEEK)
            older[count++] = reading->value;
        else
            found.week = LESSER(found.week, reading->value);
        if (reading->time >= time - TWO_DAYS)
            found.two_days = LESSER(found.two_days, reading->value);
    }
    if (count) {
        qsort(older, count, sizeof *older, by_leading_int64);
        found.doubled = older[(count - 1) / 2] + older[count / 2];
    }
    if (found.week != NO_VALUE)
        found.doubled = LESSER(found.doubled, 2 * found.week);
    free(earlier.items);
    free(older);
    return found;
}

static int64_t limit_sent(const struct stay *stay, enum concept concept, int64_t time)
{
    struct reading limit;

    return stay_first_usable(stay, concept, time, time, PREFER_LOWEST, &limit) ? limit.value : 0;
}

/* The laboratory's own, or else the first row of the site's table that fits. */
static void find_interval(const struct stay *stay, struct sample *sample)
{
    const struct aki_config *site = &stay->config->aki;

    sample->lower = limit_sent(stay, CONCEPT_CREATININE_LOWER_LIMIT, sample->reading.time);
    sample->upper = limit_sent(stay, CONCEPT_CREATININE_UPPER_LIMIT, sample->reading.time);
    for (size_t i = 0; i < site->interval_count && !sample->upper; i++) {
        const struct reference_interval *row = &site->intervals[i];

        if ((!row->under_age || (sample->age >= 0 && sample->age < row->under_age)) &&
            (!row->sex || row->sex[0] == stay->patient->sex)) {
            sample->lower = llround(row->low * MILLIONTHS);
            sample->upper = llround(row->high * MILLIONTHS);
        }
    }
}

/* `ceiling` is the level over which a rise by half is stage 3. */
static int stage_of(int64_t value, const struct baselines *baselines, int64_t ceiling)
{
    if (4 * value < 3 * baselines->doubled)
        return value - baselines->two_days > NOTABLE_RISE;
    if (value > ceiling || 2 * value >= 3 * baselines->doubled)
        return HIGHEST_STAGE;
    return value >= baselines->doubled ? 2 : 1;
}

static void add_quantity(struct finding *finding, enum concept concept, int64_t value)
{
    finding_add_input(finding, concept)->value = value;
}

/* A child's ceiling is three times the upper reference limit. The stage is a range where that, or
 * the age, is unknown and matters. */
static void add_stage(const struct sample *sample, struct finding *finding)
{
    const struct reading *reading = &sample->reading;
    bool is_child = sample->age >= 0 && sample->age < ADULT_AGE;
    int64_t of_child = 3 * sample->upper;
    int64_t highest = is_child && of_child ? of_child : ADULT_CEILING;
    int64_t lowest = is_child                      ? of_child
                     : sample->age < 0 && of_child ? LESSER(of_child, highest)
                                                   : highest;
    int least = stage_of(reading->value, &sample->baselines, highest);
    int most = stage_of(reading->value, &sample->baselines, lowest);

    if (least != most)
        finding_add_input(finding, is_child ? CONCEPT_CREATININE_UPPER_LIMIT : CONCEPT_AGE)
            ->missing = true;
    else if (is_child && sample->upper)
        add_quantity(finding, CONCEPT_CREATININE_UPPER_LIMIT, sample->upper);
    finding->has_value = true;
    finding->value = reading->flags & READING_BELOW ? 0 : least;
    finding->value_max = reading->flags & READING_ABOVE ? HIGHEST_STAGE : most;
    if (finding->value != finding->value_max && least == most) {
        finding->inputs[0].missing = true;
        finding->inputs[0].rejection = REJECTED_INEXACT;
    }
    if (finding->value == finding->value_max)
        finding->status = STATUS_COMPLETE;
    if (finding->status == STATUS_COMPLETE || finding->value > 0)
        finding->band = stages[finding->value];
}

static void compare_with_baselines(const struct sample *sample, struct finding *finding)
{
    const struct baselines *baselines = &sample->baselines;
    int64_t value = sample->reading.value;
    int64_t hundredths = 200 * value / baselines->doubled; /* down, so that 1.499 is not 1.5 */

    add_quantity(finding, CONCEPT_CREATININE_BASELINE, baselines->doubled / 2);
    if (value - baselines->two_days > NOTABLE_RISE)
        add_quantity(finding, CONCEPT_CREATININE_LOWEST_48H, baselines->two_days);
    finding_add_number(finding, DETAIL_RATIO, (double)hundredths / 100);
    add_stage(sample, finding);
    if (finding->value_max == 0 && value - baselines->week > NOTABLE_RISE)
        finding->flags |= FLAG_BIT(FLAG_CREATININE_RISE);
}

static void compare_with_interval(const struct sample *sample, struct finding *finding)
{
    int64_t upper = sample->upper ? sample->upper
                                  : llround(concepts[CONCEPT_CREATININE].normal_high * MILLIONTHS);

    finding_add_input(finding, CONCEPT_CREATININE_BASELINE)->missing = true;
    if (sample->reading.value > upper)
        finding->flags |= FLAG_BIT(FLAG_CREATININE_HIGH);
    else if (sample->reading.value < sample->lower)
        finding->flags |= FLAG_BIT(FLAG_CREATININE_LOW);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is that of every score. */
static bool evaluate(const struct score *score UNUSED, const struct stay *stay,
                     struct finding *finding, int64_t *time)
{
    const struct stay own = stay_own_part(stay);
    struct sample sample = {0};

    if (!stay_first_usable(&own, CONCEPT_CREATININE, *time, *time, PREFER_HIGHEST,
                           &sample.reading)) {
        finding->reason = REASON_NO_INPUTS;
        return false;
    }
    finding->status = STATUS_INCOMPLETE;
    finding->band = INCOMPLETE_BAND;
    reading_fill_input(&sample.reading, finding_add_input(finding, CONCEPT_CREATININE));
    if (sample.reading.rejection)
        return true;
    if (!stay_age(stay, *time, &sample.age)) {
        sample.age = -1;
        finding->flags |= FLAG_BIT(FLAG_AGE_UNKNOWN);
    }
    find_interval(&own, &sample);
    sample.baselines = baselines_at(stay, *time);
    if (sample.baselines.is_doubtful)
        finding->flags |= FLAG_BIT(FLAG_BASELINE_DOUBTFUL);
    (sample.baselines.doubled == NO_VALUE ? compare_with_interval
                                          : compare_with_baselines)(&sample, finding);
    return true;
}

static bool has_creatinine(const struct score *score UNUSED, const struct stay *stay)
{
    const struct kind_list kinds = readings_of(CONCEPT_CREATININE, ANY_ORIGIN);
    struct readings found;

    return stay_latest(stay, kinds_in(&kinds), NO_TIME, END_OF_TIME, &found);
}

static bool minds_person(const struct score *score, const struct stay *stay,
                         const struct patient *before)
{
    return (before->birth_date != stay->patient->birth_date ||
            (before->sex != stay->patient->sex && stay->config->aki.interval_count)) &&
           has_creatinine(score, stay);
}

static bool is_superseded(const struct stay *stay, int64_t time, int64_t now)
{
    struct reading_list later = readings_in_any_visit(
        stay, CONCEPT_CREATININE, (struct span){time + 1, now}, MOST_WEAK_READINGS);
    bool has_usable = false;

    for (size_t i = 0; i < later.count; i++)
        has_usable |= !later.items[i].rejection;
    free(later.items);
    return has_usable;
}

static const struct band *band_at(const struct score *score UNUSED, size_t index)
{
    return index < COUNT_OF(stages) ? &stages[index] : NULL;
}

/* `argument` is a concept. */
static bool line_input(struct buffer *out, const struct line *line,
                       const struct line_source *source)
{
    const struct input *input = finding_input(source->finding, (enum concept)line->argument);

    if (!input || input->missing)
        return false;
    buffer_add_decimal(out, (input->value + MILLIONTHS / 20) / (MILLIONTHS / 10), 1);
    return true;
}

static const struct source sources[] = {
    {CONCEPT_CREATININE, YEAR, .triggers = true, .needed = true, .across_visits = true},
    {CONCEPT_AGE, ANY_TIME, ANY_TIME, .is_replaced = true},
};

static const struct line lines[] = {
    {"AKI", "AKI warning stage", "NM", line_total, 0, "{stage}", .alerts = true},
    {"AKI_PARTIAL", "AKI warning, incomplete", "ST", line_partial, .alerts = true},
    {"AKI_BAND", "AKI warning", "ST", line_band, .alerts = true},
    {"AKI_CREATININE", "Creatinine", "NM", line_input, CONCEPT_CREATININE, "umol/L"},
    {"AKI_BASELINE", "Baseline creatinine", "NM", line_input, CONCEPT_CREATININE_BASELINE,
     "umol/L"},
    {"AKI_RATIO", "Creatinine over baseline", "NM", line_detail, DETAIL_RATIO},
    {0},
};

const struct score aki_score = {
    .name = "aki",
    .code = "AKI",
    .title = "Acute kidney injury warning",
    .note = "A warning from creatinine alone, and not a diagnosis. It does not apply on dialysis.",
    .id = SCORE_AKI,
    .outcome = OUTCOME_DETERIORATION,
    .horizon = WEEK,
    .cadence = EACH_READING,
    SOURCES(sources),
    .looks_across_visits = true,
    .evaluate = evaluate,
    .minds_person = minds_person,
    .may_apply = has_creatinine,
    .is_superseded = is_superseded,
    .band_at = band_at,
    .lines = lines,
};
