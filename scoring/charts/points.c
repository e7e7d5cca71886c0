#include "scoring/charts/points.h"

#include <limits.h>

enum { ROOM_AIR_PERCENT = 21 };

static bool overlap(struct range a, struct range b)
{
    return a.least <= b.most && b.least <= a.most;
}

bool conditions_may_hold(const struct conditions *conditions, const struct conditions *patient)
{
    for (size_t i = 0; i < conditions->count; i++) {
        for (size_t k = 0; k < patient->count; k++) {
            if (patient->items[k].concept == conditions->items[i].concept &&
                !overlap(patient->items[k].range, conditions->items[i].range))
                return false;
        }
    }
    return true;
}

/* The level that a Glasgow coma score stands in for. The rule is acuityd's own. */
static int64_t acvpu_of(int64_t coma_score)
{
    return coma_score >= 15   ? ACVPU_ALERT
           : coma_score == 14 ? ACVPU_CONFUSED
           : coma_score >= 9  ? ACVPU_VOICE
           : coma_score >= 4  ? ACVPU_PAIN
                              : ACVPU_UNRESPONSIVE;
}

/* A value of any concept of the parameter's family, as one of the parameter's own. */
static int64_t in_own_terms(const struct parameter *parameter, enum concept concept, int64_t value)
{
    if (concept == parameter->concept)
        return value;
    if (concept == CONCEPT_GCS)
        return acvpu_of(value);
    return value > (concept == CONCEPT_FIO2 ? ROOM_AIR_PERCENT * MILLIONTHS : 0);
}

static void take_values(const struct parameter *parameter, struct scored_reading *scored)
{
    const struct reading *reading = &scored->reading;
    int64_t step = reading->concept == parameter->concept ? parameter->step
                   : reading->concept == CONCEPT_FIO2     ? MILLIONTHS
                                                          : 1;
    int64_t raised = reading->value + step / 2;
    int64_t over = raised % step;
    int64_t value = raised - (over < 0 ? over + step : over); /* down, even if it is negative */
    int64_t lowest = LESSER(0, concepts[reading->concept].least);
    int64_t beyond = reading->flags & READING_OR_EQUAL ? 0 : step;
    struct range range = {value, value};

    if (reading->flags & READING_BELOW)
        range = (struct range){LESSER(lowest, value - beyond), GREATER(value - beyond, lowest)};
    else if (reading->flags & READING_ABOVE)
        range = (struct range){value + beyond, NO_LIMIT};

    int64_t first = in_own_terms(parameter, reading->concept, range.least);
    int64_t last = in_own_terms(parameter, reading->concept, range.most);
    scored->values = (struct range){LESSER(first, last), GREATER(first, last)};
    scored->value = parameter->concept == CONCEPT_ON_OXYGEN
                        ? scored->values.least
                        : in_own_terms(parameter, reading->concept, value);
}

void score_reading(const struct parameter *parameter, const struct conditions *patient,
                   struct scored_reading *scored)
{
    const struct reading *reading = &scored->reading;

    scored->found = true;
    scored->value = 0;
    scored->values = (struct range){0, NO_LIMIT};
    scored->least = INT_MAX;
    scored->most = 0;
    scored->flags = 0;
    if (!reading->rejection)
        take_values(parameter, scored);
    for (size_t i = 0; i < parameter->table_count && !reading->rejection; i++) {
        const struct points_table *table = &parameter->tables[i];

        if (!conditions_may_hold(&table->when, patient))
            continue;
        for (size_t k = 0; k < table->row_count; k++) {
            if (overlap(table->rows[k].range, scored->values)) {
                scored->least = LESSER(scored->least, table->rows[k].points);
                scored->most = GREATER(scored->most, table->rows[k].points);
            }
        }
    }
    if (scored->least == INT_MAX) {
        scored->reading.rejection = reading->rejection ? reading->rejection : REJECTED_IMPLAUSIBLE;
        scored->least = 0;
        scored->most = parameter->most_points;
    }
}

void finding_add_parameter(struct finding *finding, const struct parameter *parameter,
                           const struct scored_reading *scored)
{
    struct input *input = finding_add_input(finding, parameter->concept);
    const struct reading *reading = &scored->reading;

    input->missing = true;
    finding->value += scored->found ? scored->least : 0;
    finding->value_max += scored->found ? scored->most : parameter->most_points;
    if (!scored->found)
        return;
    reading_fill_input(reading, input);
    input->flags |= scored->flags;
    if (reading->rejection)
        return;
    input->value = scored->value;
    input->points = scored->least;
    if (reading->concept == CONCEPT_GCS && parameter->concept != CONCEPT_GCS)
        input->flags |= FLAG_BIT(FLAG_FROM_GCS);
    if (reading->flags & (READING_BELOW | READING_ABOVE) && scored->least != scored->most) {
        input->missing = true;
        input->rejection = REJECTED_INEXACT;
    }
}

void chart_add_parameters(const struct chart *chart, struct conditions *patient,
                          reading_finder find, const void *context, struct finding *finding)
{
    struct scored_reading scored[MOST_PARAMETERS];
    bool is_scored[MOST_PARAMETERS] = {0};

    /* Those that other tables depend on come first. */
    for (size_t i = 0; i < chart->parameter_count; i++) {
        const struct parameter *parameter = &chart->parameters[i];

        if (!parameter->is_condition)
            continue;
        scored[i] = find(context, parameter, patient);
        is_scored[i] = true;
        if (scored[i].found)
            patient->items[patient->count++] =
                (struct condition){parameter->concept, scored[i].values};
    }
    for (size_t i = 0; i < chart->parameter_count; i++) {
        if (!is_scored[i])
            scored[i] = find(context, &chart->parameters[i], patient);
        finding_add_parameter(finding, &chart->parameters[i], &scored[i]);
    }
    finding->has_value = true;
}

const struct chart_band *chart_band_of(const struct chart *chart, const struct finding *finding)
{
    const struct chart_band *fitting = NULL;
    int highest = 0;

    for (size_t i = 0; i < finding->input_count; i++)
        highest = GREATER(highest, finding->inputs[i].points);
    for (size_t i = 0; i < chart->band_count; i++) {
        const struct chart_band *band = &chart->bands[i];

        if (band->any_parameter
                ? highest >= band->any_parameter
                : overlap(band->totals, (struct range){finding->value, finding->value}))
            fitting = band;
    }
    return fitting && (finding->status == STATUS_COMPLETE || fitting->band.escalates) ? fitting
                                                                                      : NULL;
}

void chart_conclude(const struct chart *chart, struct finding *finding)
{
    /* A range with every input there is still not a total: a table's condition was unknown. */
    bool is_exact = finding_missing_count(finding) == 0 && finding->value == finding->value_max;

    finding->status = is_exact ? STATUS_COMPLETE : STATUS_INCOMPLETE;

    const struct chart_band *band = chart_band_of(chart, finding);
    finding->band = band ? band->band : INCOMPLETE_BAND;
}
