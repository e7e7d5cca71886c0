#include "scoring/scores/news2.h"

#include "scoring/scores/news_chart.h"

/* The RCP's thresholds and responses. The first row that fits applies. */
static const struct risk {
    enum band band;
    int from_total;
    bool needs_a_three, needs_all;
    int64_t due_within;
    const char *response;
} risks[] = {
    {BAND_HIGH, 7, false, false, 0,
     "Emergency assessment by a team with critical care skills; monitor continuously"},
    {BAND_MEDIUM, 5, false, false, HOUR,
     "Urgent assessment by a clinician; observe at least hourly"},
    {BAND_LOW_MEDIUM, 0, true, false, HOUR,
     "The medical team reviews and decides on escalation; observe at least hourly"},
    {BAND_LOW, 1, false, true, 4 * HOUR,
     "A registered nurse assesses; observe at least every 4 to 6 hours"},
    {BAND_LOW, 0, false, true, 12 * HOUR, "Routine monitoring; observe at least every 12 hours"},
    {BAND_INCOMPLETE, 0, false, false, 0, "Complete the set of observations"},
};

static const struct risk *risk_of(const struct finding *finding)
{
    const struct risk *risk = risks;
    bool has_three = false;

    for (size_t i = 0; i < finding->input_count; i++)
        has_three |= finding->inputs[i].points == 3;
    while (finding->value < risk->from_total || (risk->needs_a_three && !has_three) ||
           (risk->needs_all && finding->status != STATUS_COMPLETE))
        risk++;
    return risk;
}

/* How far back a reading of the parameter can count. */
static int64_t longest_window(const struct news2_config *config, enum parameter parameter)
{
    return GREATER(config->windows[parameter],
                   parameter == PARAMETER_OXYGEN ? config->oxygen_carried : 0);
}

static struct scored_reading latest(const struct stay *stay, const struct chart *chart,
                                    enum parameter parameter, uint64_t kinds, int64_t from,
                                    int64_t to)
{
    struct readings found;

    if (!stay_latest(stay, kinds, from, to, &found))
        return (struct scored_reading){0};

    struct scored_reading scored = chart_pick(chart, parameter, &found);
    chart_prefer_acvpu(stay, chart, from, to, &scored);
    return scored;
}

static bool is_carried(const struct stay *stay, enum parameter parameter,
                       const struct scored_reading *scored, int64_t time)
{
    return scored->found && scored->reading.time < time - stay->config->news2.windows[parameter];
}

/* Past its window only "on oxygen" is found at all; "air" expires like any reading. */
static void expire(const struct stay *stay, enum parameter parameter, struct scored_reading *scored,
                   int64_t time)
{
    if (is_carried(stay, parameter, scored, time) && scored->least == 0)
        scored->found = false;
}

/* A monitor never lowers the points of a charted reading. At equal points the later counts, or else
 * the more doubtful. */
static bool monitor_counts(const struct scored_reading *monitored,
                           const struct scored_reading *charted)
{
    if (!monitored->found || !charted->found)
        return monitored->found;
    if (monitored->least != charted->least)
        return monitored->least > charted->least;
    return monitored->reading.time != charted->reading.time || monitored->most > charted->most;
}

static struct scored_reading reading_in_force(const struct stay *stay, const struct chart *chart,
                                              enum parameter parameter, int64_t time)
{
    uint64_t sources = parameter_sources[parameter];
    int64_t from = time - longest_window(&stay->config->news2, parameter);
    struct scored_reading charted = latest(stay, chart, parameter, CHARTED(sources), from, time);
    struct scored_reading monitored = latest(stay, chart, parameter, MONITORED(sources),
                                             charted.found ? charted.reading.time : from, time);

    expire(stay, parameter, &charted, time);
    expire(stay, parameter, &monitored, time);
    return monitor_counts(&monitored, &charted) ? monitored : charted;
}

static bool has_set_at(const struct stay *stay, int64_t time)
{
    struct stay own = stay_own_part(stay);
    struct readings found = {.time = time + 1};
    struct reading reading;

    while (stay_latest(&own, READINGS_OF(VITAL_SIGNS), time - SET_SPAN, found.time - 1, &found)) {
        while (readings_next(&found, &reading)) {
            if (reading.set_time == time)
                return true;
        }
    }
    return false;
}

/* A pregnancy that is recorded later in the stay was already there. */
static bool is_pregnant(const struct stay *stay, int64_t time)
{
    struct reading reading;
    struct readings first;

    if (!stay_earliest(stay, CONCEPT_BIT(CONCEPT_PREGNANT), NO_TIME, END_OF_TIME, &first))
        first.time = time;
    return stay_setting(stay, CONCEPT_PREGNANT, GREATER(time, first.time), &reading) &&
           reading.value == 1;
}

static enum reason exclusion(const struct stay *stay, struct finding *finding, int64_t time)
{
    struct reading reading;
    int age = 0;
    bool knows_age = stay_age(stay, time, &age);

    if (knows_age && age < ADULT_FROM)
        return REASON_UNDER_AGE;
    if (is_pregnant(stay, time))
        return REASON_PREGNANT;
    if (stay_setting(stay, CONCEPT_END_OF_LIFE, time, &reading) && reading.value == 1)
        return REASON_END_OF_LIFE;
    if (!knows_age)
        finding->flags |= FLAG_BIT(FLAG_AGE_UNKNOWN);
    return REASON_NONE;
}

static void add_parameters(const struct stay *stay, struct finding *finding, int64_t time)
{
    struct reading order = {.value = 1};
    bool unreadable = stay_setting(stay, CONCEPT_SPO2_SCALE, time, &order) && order.rejection;
    struct chart chart = {.scale_1 = order.value != 2, .scale_2 = order.value == 2 || unreadable};
    struct scored_reading oxygen = reading_in_force(stay, &chart, PARAMETER_OXYGEN, time);

    chart.air = !oxygen.found || oxygen.least == 0;
    chart.oxygen = !oxygen.found || oxygen.most > 0;
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        struct scored_reading scored = parameter == PARAMETER_OXYGEN
                                           ? oxygen
                                           : reading_in_force(stay, &chart, parameter, time);
        struct input *input = chart_add_input(finding, parameter, &scored);

        if (is_carried(stay, parameter, &scored, time))
            input->flags |= FLAG_BIT(FLAG_CARRIED);
    }
    if (unreadable)
        reading_fill_input(&order, finding_add_input(finding, CONCEPT_SPO2_SCALE));
    else
        finding_add_number(finding, DETAIL_SPO2_SCALE, chart.scale_2 ? 2 : 1);
}

static bool evaluate(const struct stay *stay, struct finding *finding, int64_t *time)
{
    if (!has_set_at(stay, *time)) {
        finding->reason = REASON_NO_INPUTS;
        return false;
    }
    finding->reason = exclusion(stay, finding, *time);
    if (finding->reason) {
        finding->status = STATUS_NOT_SCORED;
        return true;
    }
    finding->has_value = true;
    add_parameters(stay, finding, *time);
    finding->status = finding_missing_count(finding) ? STATUS_INCOMPLETE : STATUS_COMPLETE;
    finding->band = risk_of(finding)->band;
    return true;
}

/* Cuts the span short where a later reading of those kinds takes over. */
static struct span until_next(const struct stay *stay, uint64_t kinds, struct span span)
{
    struct readings next;

    if (stay_earliest(stay, kinds, span.from + 1, span.to, &next))
        span.to = next.time - 1;
    return span;
}

struct span news2_reach(const struct stay *stay, struct changed_reading changed)
{
    enum concept concept = kind_concept(changed.kind);
    struct span span = {changed.time, END_OF_TIME};
    struct readings earlier;

    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        uint64_t sources = parameter_sources[parameter];

        if (!(sources & CONCEPT_BIT(concept)))
            continue;
        span.to = changed.time + longest_window(&stay->config->news2, parameter);
        /* ACVPU outlasts the coma score of its own set. */
        return concept == CONCEPT_CONSCIOUSNESS && changed.kind == concept
                   ? until_next(stay, CHARTED(CONCEPT_BIT(concept)), span)
                   : until_next(stay,
                                changed.kind == concept ? CHARTED(sources) : READINGS_OF(sources),
                                span);
    }
    if (concept != CONCEPT_SPO2_SCALE && concept != CONCEPT_END_OF_LIFE &&
        concept != CONCEPT_PREGNANT && concept != CONCEPT_AGE)
        return (struct span){END_OF_TIME, NO_TIME};
    span = until_next(stay, CONCEPT_BIT(concept), span);
    if (CONCEPT_BIT(concept) & NEWS2_LOOKS_FORWARD_TO &&
        !stay_latest(stay, CONCEPT_BIT(concept), NO_TIME, changed.time - 1, &earlier))
        span.from = NO_TIME;
    return span;
}

bool news2_is_historical(const struct stay *stay, int64_t time)
{
    struct readings later;

    /* Observations taken after a recorded death put that record in doubt, and still alert. */
    return stay_has_ended(stay) || time <= stay->patient->death_time ||
           stay_earliest(stay, KIND_BIT(KIND_COMPLETE_NEWS2), time + 1, END_OF_TIME, &later);
}

/* `argument` is a concept. */
static bool line_points(struct buffer *out, const struct line *line,
                        const struct line_source *source)
{
    const struct input *input = finding_input(source->finding, (enum concept)line->argument);

    if (!input || input->missing)
        return false;
    buffer_add_integer(out, input->points);
    return true;
}

/* `argument` is the scale, since each has a code of its own. */
static bool line_spo2_points(struct buffer *out, const struct line *line,
                             const struct line_source *source)
{
    const struct detail *scale = finding_detail(source->finding, DETAIL_SPO2_SCALE);

    return scale && (int)scale->number == line->argument &&
           line_points(out, &(struct line){.argument = CONCEPT_SPO2}, source);
}

static bool line_response(struct buffer *out, const struct line *line UNUSED,
                          const struct line_source *source)
{
    buffer_add_string(out, risk_of(source->finding)->response);
    return true;
}

static bool line_next_due(struct buffer *out, const struct line *line UNUSED,
                          const struct line_source *source)
{
    bool complete = source->finding->status == STATUS_COMPLETE;
    int64_t due = source->time + (complete ? risk_of(source->finding)->due_within : 0);

    calendar_add_hl7(out, due, timezone_offset(source->config->zone, due));
    return true;
}

static bool line_oldest_input(struct buffer *out, const struct line *line UNUSED,
                              const struct line_source *source)
{
    int64_t oldest = source->time;

    for (size_t i = 0; i < source->finding->input_count; i++) {
        if (!source->finding->inputs[i].missing)
            oldest = LESSER(oldest, source->finding->inputs[i].time);
    }
    buffer_add_integer(out, (source->time - oldest) / MINUTE);
    return true;
}

#define POINTS "{score}"

static const struct line lines[] = {
    {"NEWS2", "NEWS2 total", "NM", line_total, 0, POINTS, "1104051000000101", .alerts = true},
    {"NEWS2_PARTIAL", "NEWS2, incomplete", "ST", line_partial, .alerts = true},
    {"NEWS2_BAND", "NEWS2 risk", "ST", line_band, .alerts = true},
    {"NEWS2_RESP_RATE", "Respiration points", "NM", line_points, CONCEPT_RESP_RATE, POINTS,
     "1104301000000104"},
    {"NEWS2_SPO2", "SpO2 points, scale 1", "NM", line_spo2_points, 1, POINTS, "1104311000000102"},
    {"NEWS2_SPO2_SCALE_2", "SpO2 points, scale 2", "NM", line_spo2_points, 2, POINTS,
     "1104321000000108"},
    {"NEWS2_ON_OXYGEN", "Air or oxygen points", "NM", line_points, CONCEPT_ON_OXYGEN, POINTS,
     "1104331000000105"},
    {"NEWS2_SYSTOLIC_BP", "Systolic pressure points", "NM", line_points, CONCEPT_SYSTOLIC_BP,
     POINTS, "1104341000000101"},
    {"NEWS2_PULSE", "Pulse points", "NM", line_points, CONCEPT_PULSE, POINTS, "1104351000000103"},
    {"NEWS2_CONSCIOUSNESS", "Consciousness points", "NM", line_points, CONCEPT_CONSCIOUSNESS,
     POINTS, "1104361000000100"},
    {"NEWS2_TEMPERATURE", "Temperature points", "NM", line_points, CONCEPT_TEMPERATURE, POINTS,
     "1104371000000107"},
    {"NEWS2_SCALE", "SpO2 scale", "NM", line_detail, DETAIL_SPO2_SCALE},
    {"NEWS2_RESPONSE", "Response", "ST", line_response},
    {"NEWS2_NEXT_DUE", "Next observations due", "TS", line_next_due},
    {"NEWS2_OLDEST_INPUT", "Age of the oldest reading", "NM", line_oldest_input, 0, "min"},
    {0},
};

const struct score news2_score = {
    .name = "news2",
    .code = "NEWS2",
    .title = "National Early Warning Score 2",
    .outcome = OUTCOME_DETERIORATION,
    .horizon = DAY,
    .needs = (const uint64_t[]){NEWS_NEEDS, 0},
    .evaluate = evaluate,
    .lines = lines,
};
