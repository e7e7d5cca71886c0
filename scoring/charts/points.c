#include "scoring/charts/points.h"

#include <limits.h>

enum { ROOM_AIR_PERCENT = 21 };
/* This leaves room for the settings, the age and the time of birth. */
enum { MOST_OTHER_INPUTS = MOST_INPUTS - MOST_CHART_SETTINGS - 2 };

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

    /* Some infants are given less oxygen than air has, which takes a device too. */
    if (parameter->concept == CONCEPT_ON_OXYGEN && reading->concept == CONCEPT_FIO2 &&
        range.least == range.most && value < ROOM_AIR_PERCENT * MILLIONTHS)
        range = (struct range){NO_LIMIT, NO_LIMIT};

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
    int omitted = parameter->omitted_points[omission_in(reading->flags)];

    scored->found = true;
    scored->value = 0;
    scored->values = (struct range){0, NO_LIMIT};
    scored->least = INT_MAX;
    scored->most = 0;
    scored->flags = 0;
    scored->note = NULL;
    scored->is_omitted = reading->rejection && omitted != NO_POINTS;
    if (scored->is_omitted) {
        scored->least = scored->most = omitted;
        return;
    }
    if (!reading->rejection)
        take_values(parameter, scored);
    for (size_t i = 0; i < parameter->table_count && !reading->rejection; i++) {
        const struct points_table *table = &parameter->tables[i];

        if (!conditions_may_hold(&table->when, patient))
            continue;
        for (size_t k = 0; k < table->row_count; k++) {
            if (overlap(table->rows[k].range, scored->values)) {
                if (table->rows[k].points < scored->least)
                    scored->note = table->rows[k].note;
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

static void fill_input(struct input *input, const struct scored_reading *scored)
{
    const struct reading *reading = &scored->reading;

    reading_fill_input(reading, input);
    input->flags |= scored->flags;
    if (scored->is_omitted) {
        input->missing = false;
        input->value = omission_in(reading->flags);
    }
    if (reading->rejection)
        return;
    input->value = scored->value;
    if (reading->concept == CONCEPT_GCS && input->concept != CONCEPT_GCS)
        input->flags |= FLAG_BIT(FLAG_FROM_GCS);
}

void finding_add_other_input(struct finding *finding, const struct parameter *parameter,
                             const struct scored_reading *scored)
{
    if (scored->found && (!scored->reading.rejection || scored->is_omitted) &&
        finding->input_count < MOST_OTHER_INPUTS && !finding_input(finding, parameter->concept))
        fill_input(finding_add_input(finding, parameter->concept), scored);
}

void finding_add_parameter(struct finding *finding, const struct parameter *parameter,
                           const struct scored_reading *scored)
{
    struct input *input = finding_add_input(finding, parameter->concept);
    const struct reading *reading = &scored->reading;

    input->missing = true;
    finding->value += scored->found || parameter->alternative_count ? scored->least : 0;
    finding->value_max += scored->found ? scored->most : parameter->most_points;
    if (!scored->found)
        return;
    fill_input(input, scored);
    if (input->missing)
        return;
    input->points = scored->least;
    if (reading->flags & (READING_BELOW | READING_ABOVE) && scored->least != scored->most) {
        input->missing = true;
        input->rejection = REJECTED_INEXACT;
    }
}

void finding_add_reason(struct finding *finding, const char *words, size_t room)
{
    if (finding->detail_count + room < MOST_DETAILS)
        finding_add_text(finding, DETAIL_TRIGGERS, text_of(words));
}

/* The alternatives that were found for a chart's parameters. */
struct alternatives {
    struct alternative {
        const struct parameter *parameter;
        struct scored_reading scored;
    } items[MOST_PARAMETERS * MOST_ALTERNATIVES];
    size_t count;
};

/* Raises a parameter's points to those of one of its alternatives. Returns whether that says how
 * much is given. */
static bool take_higher(struct scored_reading *scored, const struct alternative *other)
{
    bool is_support = other->parameter->concept == CONCEPT_RESPIRATORY_SUPPORT;

    if (is_support && other->scored.value)
        scored->value = scored->values.least = scored->values.most = 1;
    scored->least = GREATER(scored->least, other->scored.least);
    scored->most = GREATER(scored->most, other->scored.most);
    return !is_support || other->scored.value;
}

/* Returns the alternative that gives the points, or NULL if the parameter's own reading does. */
static const struct parameter *weigh_alternatives(const struct parameter *parameter,
                                                  const struct conditions *patient,
                                                  reading_finder find, const void *context,
                                                  struct scored_reading *scored,
                                                  struct alternatives *found)
{
    bool is_oxygen = parameter->concept == CONCEPT_ON_OXYGEN;
    bool is_air = is_oxygen && scored->found && scored->values.most == 0;
    bool has_amount = false;
    const struct parameter *highest = NULL;

    for (size_t i = 0; i < parameter->alternative_count; i++) {
        const struct parameter *other = &parameter->alternatives[i];
        struct alternative *next = &found->items[found->count];

        if (is_air && other->concept != CONCEPT_RESPIRATORY_SUPPORT)
            continue;
        *next = (struct alternative){other, find(context, other, patient)};
        if (next->scored.found) {
            highest = next->scored.least > scored->least ? other : highest;
            has_amount |= take_higher(scored, next);
            found->count++;
        }
    }
    /* Oxygen with no amount may be any amount. */
    if (is_oxygen && !is_air && !has_amount)
        scored->most = parameter->most_points;
    return highest;
}

/* Names what keeps a parameter's points from being exact, though it has a reading of its own. */
static void add_lacking_alternative(struct finding *finding, const struct parameter *parameter,
                                    const struct alternatives *found)
{
    const struct alternative *doubtful = NULL;
    const struct parameter *end = parameter->alternatives + parameter->alternative_count;

    for (const struct alternative *other = found->items; other < found->items + found->count;
         other++) {
        if (other->parameter >= parameter->alternatives && other->parameter < end &&
            other->scored.least != other->scored.most)
            doubtful = other;
    }

    enum concept concept = (doubtful ? doubtful->parameter : parameter->alternatives)->concept;
    if (finding->input_count >= MOST_OTHER_INPUTS || finding_input(finding, concept) ||
        (!doubtful && parameter->concept != CONCEPT_ON_OXYGEN))
        return;

    struct input *input = finding_add_input(finding, concept);
    if (doubtful) {
        fill_input(input, &doubtful->scored);
        input->rejection = input->rejection ? input->rejection : REJECTED_INEXACT;
    }
    input->missing = true;
}

void chart_add_parameters(const struct chart *chart, struct conditions *patient,
                          reading_finder find, const void *context, struct finding *finding)
{
    struct scored_reading scored[MOST_PARAMETERS];
    bool is_scored[MOST_PARAMETERS] = {0};
    struct alternatives found;

    found.count = 0;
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

        const struct parameter *other = chart->parameters[i].alternative_count
                                            ? weigh_alternatives(&chart->parameters[i], patient,
                                                                 find, context, &scored[i], &found)
                                            : NULL;
        if (other && !is_oxygen_detail(other->concept))
            finding_add_reason(finding, other->reason, MOST_CHART_SETTINGS + 1);
        finding_add_parameter(finding, &chart->parameters[i], &scored[i]);
    }
    for (size_t i = 0; i < chart->parameter_count; i++) {
        if (chart->parameters[i].alternative_count && !finding->inputs[i].missing &&
            scored[i].least != scored[i].most)
            add_lacking_alternative(finding, &chart->parameters[i], &found);
    }
    for (size_t i = 0; i < found.count; i++)
        finding_add_other_input(finding, found.items[i].parameter, &found.items[i].scored);
    finding->has_value = true;
}

const struct chart_band *chart_band_by_points(const struct chart *chart,
                                              const struct finding *finding)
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
    return fitting;
}

const struct chart_band *chart_band_of(const struct chart *chart, const struct finding *finding)
{
    const struct chart_band *fitting = chart_band_by_points(chart, finding);

    /* A trigger may have raised it. */
    for (size_t i = 0; i < chart->band_count && chart->trigger_count && fitting; i++) {
        if (chart->bands[i].band.rank == finding->band.rank &&
            finding->band.rank > fitting->band.rank)
            fitting = &chart->bands[i];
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
