/* The Glasgow Admission Prediction Score: Cameron et al., Emerg Med J 2015;32:174-179. */
#include "scoring/charts/inputs.h"
#include "scoring/models/models.h"
#include "scoring/state/readings/orders.h"

/* By Manchester category, from 1. */
static const int triage_points[] = {20, 10, 5, 0, 0};

enum { GP_POINTS = 10, AMBULANCE_POINTS = 5, PRIOR_ADMISSION_POINTS = 5, MOST_AGE_POINTS = 11 };

/* Vital signs count until this long after triage. */
#define TRIAGE_WINDOW HOUR

/* An input that is missing adds nothing to the least, and all it could to the most. */
static void add_points(struct finding *finding, struct input *input, int points, int most)
{
    if (!input->missing)
        input->points = points;
    finding->value += input->missing ? 0 : points;
    finding->value_max += input->missing ? most : points;
}

static void add_age(struct finding *finding, bool known, int age)
{
    struct input *input = finding_add_input(finding, CONCEPT_AGE);

    input->missing = !known;
    input->value = known ? age * MILLIONTHS : 0;
    finding->flags |= known ? 0 : FLAG_BIT(FLAG_AGE_UNKNOWN);
    add_points(finding, input, age / 10, MOST_AGE_POINTS);
}

static void add_triage(struct finding *finding, const struct reading *triage)
{
    struct input *input = finding_add_input(finding, CONCEPT_TRIAGE_CATEGORY);

    reading_fill_input(triage, input);
    input->missing |= triage->value < 1 || triage->value > (int64_t)COUNT_OF(triage_points);
    add_points(finding, input, input->missing ? 0 : triage_points[triage->value - 1],
               triage_points[0]);
}

/* The first reading that can be used; failing that, the first. */
static struct scored_reading first_reading(const struct search_for *search, int64_t until)
{
    struct kind_list room;
    const struct kinds kinds = input_kinds(search->parameter, ANY_ORIGIN, &room);
    struct scored_reading first = {0};
    struct readings found = {.time = NO_TIME};

    while (stay_earliest(search->stay, kinds, found.time + 1, until, &found)) {
        struct scored_reading scored = input_pick(search, &found, NO_TIME, until);

        if (!scored.reading.rejection)
            return scored;
        if (!first.found)
            first = scored;
    }
    return first;
}

/* An admission has a source of its own, often the emergency department, in the same fields. So what
 * is said from then on only fills a gap. */
static bool find_answer(const struct stay *stay, enum concept concept, struct reading *reading)
{
    const struct visit *visit = stay->visit;
    bool became_admission = visit->class_before_admission != CLASS_UNKNOWN;
    struct stay own = stay_own_part(stay);
    struct setting_in_force usual;

    if (stay_in_force(&own, concept, became_admission ? visit->admitted - 1 : END_OF_TIME,
                      reading) ||
        stay_first_usable(stay, concept, NO_TIME, END_OF_TIME, PREFER_HIGHEST, reading))
        return true;
    if (!stay_setting(stay, concept, END_OF_TIME, &usual))
        return false;
    *reading = usual.reading;
    return true;
}

static void add_answer(const struct stay *stay, struct finding *finding, enum concept concept,
                       int64_t scoring_answer, int points)
{
    struct input *input = finding_add_input(finding, concept);
    struct reading reading;

    if (find_answer(stay, concept, &reading))
        reading_fill_input(&reading, input);
    else
        input->missing = true;
    add_points(finding, input, input->value == scoring_answer ? points : 0, points);
}

static bool was_admitted_before(const struct stay *stay)
{
    int64_t arrival = stay_start(stay);
    struct history_walk walk = history_walk(stay->workspace, stay->patient,
                                            KIND_BIT(HISTORY_ADMISSION), NO_TIME, arrival - 1);

    while (history_next(&walk)) {
        const struct visit *earlier = visit_load(stay->workspace, walk.visit_key);
        bool was_over = earlier->stage == STAGE_ENDED && earlier->end <= arrival;

        /* One that began only hours before, and runs on, is this visit's own, badly dated. */
        if (was_over || earlier->start <= arrival - DAY)
            return GREATER(earlier->start, earlier->end) >= arrival - HISTORY_SPAN;
    }
    return false;
}

static void add_prior_admission(const struct stay *stay, struct finding *finding)
{
    struct input *input = finding_add_input(finding, CONCEPT_PRIOR_ADMISSION);

    input->value = was_admitted_before(stay);
    input->missing = !input->value && !stay_has_full_history(stay);
    add_points(finding, input, input->value ? PRIOR_ADMISSION_POINTS : 0, PRIOR_ADMISSION_POINTS);
}

enum { VERY_UNLIKELY, UNLIKELY, LIKELY, VERY_LIKELY };

static const struct band bands[] = {
    [VERY_UNLIKELY] = {"very-unlikely", .rank = 1},
    [UNLIKELY] = {"unlikely", .rank = 2},
    [LIKELY] = {"likely", .escalates = true, .rank = 3},
    [VERY_LIKELY] = {"very-likely", .escalates = true, .rank = 4},
};

static const struct band *band_at(const struct score *score UNUSED, size_t index)
{
    return index < COUNT_OF(bands) ? &bands[index] : NULL;
}

static struct band band_of(const struct gaps_config *cut_offs, const struct finding *finding)
{
    if (finding->value > cut_offs->very_likely_over)
        return bands[VERY_LIKELY];
    if (finding->value > cut_offs->likely_over)
        return bands[LIKELY];
    if (finding->status != STATUS_COMPLETE)
        return INCOMPLETE_BAND;
    return bands[finding->value < cut_offs->very_unlikely_under ? VERY_UNLIKELY : UNLIKELY];
}

/* An empty or local disposition counts: a needless review is the lesser harm. */
static bool is_going_home(const struct stay *stay)
{
    const struct visit *visit = stay->visit;
    enum departure departure = visit_departure(visit);
    bool admitted =
        stay->partner || (visit->class == CLASS_INPATIENT && visit->was_emergency) ||
        (visit->class == CLASS_INPATIENT && !text_equal(visit->ward, visit->arrival_ward));

    return (visit->stage == STAGE_ENDED || visit->discharge_pending) && !admitted &&
           !stay_ended_in_death(stay) &&
           (departure == DEPARTURE_HOME || departure == DEPARTURE_AGAINST_ADVICE ||
            departure == DEPARTURE_UNKNOWN);
}

static void conclude(const struct stay *stay, struct finding *finding)
{
    const struct scoring_config *config = stay->config;

    finding->status = finding_missing_count(finding) ? STATUS_INCOMPLETE : STATUS_COMPLETE;
    finding->band = band_of(&config->gaps, finding);
    finding->has_value = finding->has_probability = true;
    finding->probability = gaps_admission_probability(config->models, finding->value);
    finding->probability_max = gaps_admission_probability(config->models, finding->value_max);
    if (finding->status == STATUS_COMPLETE)
        finding_add_number(finding, DETAIL_RETURN_PROBABILITY,
                           gaps_return_probability(config->models, finding->value));
    finding_add_text(finding, DETAIL_MODEL, models_name(config->models, SCORE_GAPS));
    if (!config->gaps.manchester_triage)
        finding->flags |= FLAG_BIT(FLAG_TRIAGE_SCALE);
    if (finding->band.rank == bands[VERY_LIKELY].rank && is_going_home(stay))
        finding->flags |= FLAG_BIT(FLAG_REVIEW_DISCHARGE);
}

static bool is_first_contact(const struct stay *stay)
{
    return (stay->visit->was_emergency || stay->visit->was_assessed) &&
           !stay->visit->continues_partner;
}

static bool evaluate(const struct score *score UNUSED, const struct stay *stay,
                     struct finding *finding, int64_t *time)
{
    static const struct conditions anybody = {0};
    const struct chart *news = built_in_chart(CHART_NEWS_2012);
    struct reading triage;
    int age = 0;

    if (!is_first_contact(stay))
        return false;
    if (!stay_first_usable(stay, CONCEPT_TRIAGE_CATEGORY, NO_TIME, END_OF_TIME, PREFER_LOWEST,
                           &triage)) {
        finding->reason = REASON_NO_INPUTS;
        return false;
    }
    *time = triage.time;

    bool knows_age = stay_age(stay, triage.time, &age);
    if (knows_age && age < news->ages.least) {
        finding->status = STATUS_NOT_SCORED;
        finding->reason = REASON_UNDER_AGE;
        return true;
    }
    add_age(finding, knows_age, age);
    add_triage(finding, &triage);
    for (size_t i = 0; i < news->parameter_count; i++) {
        struct search_for search = {stay, &news->parameters[i], &anybody, knows_age ? age : -1};
        struct scored_reading scored = first_reading(&search, triage.time + TRIAGE_WINDOW);

        finding_add_parameter(finding, search.parameter, &scored);
    }
    add_answer(stay, finding, CONCEPT_REFERRAL_SOURCE, REFERRAL_GP, GP_POINTS);
    add_answer(stay, finding, CONCEPT_ARRIVAL_MODE, ARRIVAL_AMBULANCE, AMBULANCE_POINTS);
    add_prior_admission(stay, finding);
    conclude(stay, finding);
    return true;
}

static const struct source sources[] = {
    VITAL_SIGN_SOURCES(TRIAGE_WINDOW),
    {CONCEPT_TRIAGE_CATEGORY, ANY_TIME, ANY_TIME, .triggers = true, .needed = true},
    {CONCEPT_ARRIVAL_MODE, ANY_TIME, ANY_TIME, .needed = true},
    {CONCEPT_REFERRAL_SOURCE, ANY_TIME, ANY_TIME, .needed = true},
    {CONCEPT_AGE, ANY_TIME, ANY_TIME},
};

static const struct line lines[] = {
    {"GAPS", "GAPS total", "NM", line_total, 0, "{score}", .alerts = true},
    {"GAPS_PARTIAL", "GAPS, incomplete", "ST", line_partial, .alerts = true},
    {"GAPS_BAND", "Likelihood of admission", "ST", line_band, .alerts = true},
    {"GAPS_ADMISSION", "Probability of admission", "NM", line_probability, 0, "%"},
    {"GAPS_RETURN", "Probability of admission within 28 days, if discharged", "NM",
     line_detail_percent, DETAIL_RETURN_PROBABILITY, "%"},
    {0},
};

const struct score gaps_score = {
    .name = "gaps",
    .code = "GAPS",
    .title = "Glasgow Admission Prediction Score",
    .outcome = OUTCOME_ADMISSION,
    .id = SCORE_GAPS,
    SOURCES(sources),
    .evaluate = evaluate,
    .band_at = band_at,
    .lines = lines,
};
