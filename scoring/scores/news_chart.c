#include "scoring/scores/news_chart.h"

#include <limits.h>

struct points_row {
    int up_to; /* inclusive; INT_MAX closes the table */
    int points;
};

#define REST INT_MAX

/* clang-format off */
static const struct points_row resp_rate[]     = {{8, 3}, {11, 1}, {20, 0}, {24, 2}, {REST, 3}};
static const struct points_row spo2_scale_1[]  = {{91, 3}, {93, 2}, {95, 1}, {REST, 0}};
static const struct points_row spo2_2_air[]    = {{83, 3}, {85, 2}, {87, 1}, {REST, 0}};
static const struct points_row spo2_2_oxygen[] = {{83, 3}, {85, 2}, {87, 1}, {92, 0}, {94, 1},
                                                  {96, 2}, {REST, 3}};
static const struct points_row any_oxygen[]    = {{0, 0}, {REST, 2}};
static const struct points_row fio2[]          = {{21, 0}, {REST, 2}};
static const struct points_row systolic_bp[]   = {{90, 3}, {100, 2}, {110, 1}, {219, 0}, {REST, 3}};
static const struct points_row pulse[]         = {{40, 3}, {50, 1}, {90, 0}, {110, 1}, {130, 2},
                                                  {REST, 3}};
/* In tenths of a degree. */
static const struct points_row temperature[]   = {{350, 3}, {360, 1}, {380, 0}, {390, 1}, {REST, 2}};
static const struct points_row acvpu[]         = {{ACVPU_ALERT, 0}, {REST, 3}};
/* The 2012 chart has no row for new confusion. */
static const struct points_row avpu[]          = {{ACVPU_CONFUSED, 0}, {REST, 3}};
static const struct points_row gcs[]           = {{14, 3}, {REST, 0}};
static const struct points_row gcs_2012[]      = {{13, 3}, {REST, 0}};

/* Here the "points" are the ACVPU level that a coma score stands in for. */
static const struct points_row gcs_levels[] = {
    {3, ACVPU_UNRESPONSIVE}, {8, ACVPU_PAIN}, {13, ACVPU_VOICE}, {14, ACVPU_CONFUSED},
    {REST, ACVPU_ALERT}};

static const struct {
    int64_t step; /* what a value is rounded to, and what its table counts in */
    const struct points_row *rows, *rows_2012;
} vital_signs[VITAL_SIGN_COUNT] = {
    [CONCEPT_RESP_RATE]     = {MILLIONTHS,        resp_rate},
    [CONCEPT_SPO2]          = {MILLIONTHS,        spo2_scale_1},
    [CONCEPT_ON_OXYGEN]     = {1,                 any_oxygen},
    [CONCEPT_OXYGEN_FLOW]   = {1,                 any_oxygen},
    [CONCEPT_FIO2]          = {MILLIONTHS,        fio2},
    [CONCEPT_SYSTOLIC_BP]   = {MILLIONTHS,        systolic_bp},
    [CONCEPT_PULSE]         = {MILLIONTHS,        pulse},
    [CONCEPT_TEMPERATURE]   = {MILLIONTHS / 10,   temperature},
    [CONCEPT_CONSCIOUSNESS] = {1,                 acvpu, avpu},
    [CONCEPT_GCS]           = {1,                 gcs, gcs_2012},
};
/* clang-format on */

const uint64_t parameter_sources[PARAMETER_COUNT] = {
    [PARAMETER_RESP_RATE] = CONCEPT_BIT(CONCEPT_RESP_RATE),
    [PARAMETER_SPO2] = CONCEPT_BIT(CONCEPT_SPO2),
    [PARAMETER_OXYGEN] = OXYGEN_CONCEPTS,
    [PARAMETER_SYSTOLIC_BP] = CONCEPT_BIT(CONCEPT_SYSTOLIC_BP),
    [PARAMETER_PULSE] = CONCEPT_BIT(CONCEPT_PULSE),
    [PARAMETER_CONSCIOUSNESS] = ALERTNESS_CONCEPTS,
    [PARAMETER_TEMPERATURE] = CONCEPT_BIT(CONCEPT_TEMPERATURE),
};

static int most_points(enum parameter parameter)
{
    return parameter == PARAMETER_OXYGEN ? 2 : 3;
}

/* Half up, in steps. */
static int rounded(const struct reading *reading)
{
    int64_t step = vital_signs[reading->concept].step;

    return (int)LESSER((reading->value + step / 2) / step, (int64_t)INT_MAX - 1);
}

static const struct points_row *row_for(const struct points_row *row, int value)
{
    while (value > row->up_to)
        row++;
    return row;
}

/* Widens the points to take in every row of the table that the reading may lie in. */
static void take_in(struct scored_reading *scored, const struct points_row *table)
{
    unsigned flags = scored->reading.flags;
    int value = rounded(&scored->reading);
    int beyond = flags & READING_OR_EQUAL ? 0 : 1;
    int lowest = flags & READING_BELOW ? 0 : flags & READING_ABOVE ? value + beyond : value;
    int highest = flags & READING_ABOVE ? REST : flags & READING_BELOW ? value - beyond : value;

    for (const struct points_row *row = row_for(table, lowest);; row++) {
        scored->least = LESSER(scored->least, row->points);
        scored->most = GREATER(scored->most, row->points);
        if (row->up_to >= highest)
            return;
    }
}

static struct scored_reading score_reading(const struct chart *chart, enum parameter parameter,
                                           const struct reading *reading)
{
    struct scored_reading scored = {true, *reading, .least = INT_MAX, .most = 0};
    const struct points_row *rows_2012 = vital_signs[reading->concept].rows_2012;

    if (reading->rejection) {
        scored.least = 0;
        scored.most = most_points(parameter);
    } else if (parameter != PARAMETER_SPO2 || chart->of_2012) {
        take_in(&scored,
                chart->of_2012 && rows_2012 ? rows_2012 : vital_signs[reading->concept].rows);
    } else {
        if (chart->scale_1)
            take_in(&scored, spo2_scale_1);
        if (chart->scale_2 && chart->air)
            take_in(&scored, spo2_2_air);
        if (chart->scale_2 && chart->oxygen)
            take_in(&scored, spo2_2_oxygen);
    }
    return scored;
}

static bool is_acvpu(const struct scored_reading *scored)
{
    return scored->reading.concept == CONCEPT_CONSCIOUSNESS && !scored->reading.rejection;
}

/* "Not applicable" is what a chart holds for the flow of a patient on air. */
static bool is_blank_amount(const struct scored_reading *scored)
{
    enum concept concept = scored->reading.concept;

    return (concept == CONCEPT_OXYGEN_FLOW || concept == CONCEPT_FIO2) &&
           scored->reading.rejection == REJECTED_UNOBTAINABLE;
}

/* At equal points the more doubtful counts, so that a normal value never hides an unreadable one.
 * The last comparisons only make the choice independent of the order of arrival. */
static bool outranks(const struct scored_reading *a, const struct scored_reading *b)
{
    unsigned first = a->reading.concept;
    unsigned second = b->reading.concept;

    if (first != second && is_acvpu(a) != is_acvpu(b))
        return is_acvpu(a);
    if (is_blank_amount(a) != is_blank_amount(b))
        return is_blank_amount(b);
    if (a->least != b->least)
        return a->least > b->least;
    if (a->most != b->most)
        return a->most > b->most;
    if (first != second)
        return first < second;
    if (a->reading.value != b->reading.value)
        return a->reading.value > b->reading.value;
    return a->reading.flags < b->reading.flags;
}

struct scored_reading chart_pick(const struct chart *chart, enum parameter parameter,
                                 struct readings *readings)
{
    struct scored_reading best = {0};
    struct reading reading;

    while (readings_next(readings, &reading)) {
        struct scored_reading scored = score_reading(chart, parameter, &reading);

        if (!best.found || outranks(&scored, &best))
            best = scored;
    }
    return best;
}

void chart_prefer_acvpu(const struct stay *stay, const struct chart *chart, int64_t from,
                        int64_t to, struct scored_reading *scored)
{
    int64_t set_time = scored->reading.set_time;
    struct readings found;

    if (!scored->found || scored->reading.concept != CONCEPT_GCS ||
        !stay_latest(stay, CHARTED(CONCEPT_BIT(CONCEPT_CONSCIOUSNESS)),
                     GREATER(from, set_time - SET_SPAN), LESSER(to, set_time), &found))
        return;

    struct scored_reading recorded = chart_pick(chart, PARAMETER_CONSCIOUSNESS, &found);
    if (is_acvpu(&recorded) && recorded.reading.set_time == set_time)
        *scored = recorded;
}

/* The value as the chart takes it: rounded, or in the parameter's own terms. */
static int64_t charted_value(enum parameter parameter, const struct scored_reading *scored)
{
    const struct reading *reading = &scored->reading;

    if (parameter == PARAMETER_OXYGEN)
        return scored->least > 0;
    if (reading->concept == CONCEPT_GCS)
        return row_for(gcs_levels, rounded(reading))->points;
    return rounded(reading) * vital_signs[reading->concept].step;
}

struct input *chart_add_input(struct finding *finding, enum parameter parameter,
                              const struct scored_reading *scored)
{
    struct input *input = finding_add_input(finding, parameter_concepts[parameter]);
    const struct reading *reading = &scored->reading;

    input->missing = true;
    finding->value += scored->found ? scored->least : 0;
    finding->value_max += scored->found ? scored->most : most_points(parameter);
    if (!scored->found)
        return input;
    reading_fill_input(reading, input);
    if (reading->rejection)
        return input;
    input->value = charted_value(parameter, scored);
    input->points = scored->least;
    if (reading->concept == CONCEPT_GCS)
        input->flags |= FLAG_BIT(FLAG_FROM_GCS);
    if (reading->flags & (READING_BELOW | READING_ABOVE) && scored->least != scored->most) {
        input->missing = true;
        input->rejection = REJECTED_INEXACT;
    }
    return input;
}
