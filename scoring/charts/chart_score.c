/* A chart as a score: who is scored at a time, and from what. */
#include "scoring/charts/inputs.h"
#include "scoring/charts/oxygen_trend.h"
#include "scoring/currency.h"
#include "scoring/state/orders.h"

enum { OLDEST_PREGNANCY = 60 };
#define RESUMES_WITHIN HOUR

/* The patient at one time. */
struct occasion {
    const struct chart *chart;
    const struct stay *stay;
    int64_t time;
    int age; /* or -1 */
};

static int age_at(const struct stay *stay, int64_t time)
{
    int years = 0;

    return stay_age(stay, time, &years) ? years : -1;
}

/* An unknown patient is often registered as born on the day that they arrive. */
static bool has_placeholder_birth_date(const struct stay *stay)
{
    int64_t start = stay_start(stay);
    struct civil_time day = calendar_split(start + timezone_offset(stay->config->zone, start));

    return (stay->visit->was_emergency || stay->partner) && !visit_is_newborn(stay->visit) &&
           stay->patient->birth_date == day.year * 10000 + day.month * 100 + day.day;
}

/* An age that would keep the patient off the chart counts as unknown if anything is against it. */
static int age_for(const struct chart *chart, const struct stay *stay, int64_t time)
{
    int age = age_at(stay, time);
    struct reading stated;

    if (age < 0 || age >= chart->ages.least)
        return age;
    if (stay_in_force(stay, CONCEPT_AGE, time, &stated) && !stated.rejection)
        return stated.value / MILLIONTHS > chart->ages.least ? -1 : age;
    return has_placeholder_birth_date(stay) ? -1 : age;
}

static bool is_parameter(const struct chart *chart, enum concept concept)
{
    for (size_t i = 0; i < chart->parameter_count; i++) {
        if (chart->parameters[i].concept == concept ||
            chart->parameters[i].concept == concept_family(concept))
            return true;
    }
    return false;
}

static bool has_set(const struct occasion *at)
{
    struct stay own = stay_own_part(at->stay);
    struct readings found = {.time = at->time + 1};
    struct reading reading;

    while (stay_latest(&own, READING_KINDS, at->time - SET_SPAN, found.time - 1, &found)) {
        while (readings_next(&found, &reading)) {
            if (reading.set_time == at->time && is_parameter(at->chart, reading.concept))
                return true;
        }
    }
    return false;
}

static bool can_be_pregnant(const struct patient *patient, int age)
{
    return patient->sex != 'M' && age <= OLDEST_PREGNANCY;
}

/* Whether a result with figures is the latest that stands, from one time to another. */
static bool has_figures_in(const struct occasion *at, int64_t from, int64_t to)
{
    struct chain chain;

    return latest_standing(at->stay, score_number(at->chart->score.name), (struct span){from, to},
                           &chain) &&
           chain.status != STATUS_NOT_SCORED;
}

/* When somebody ends end-of-life care, the sets that still count are scored after all. */
static bool is_about_to_resume(const struct occasion *at)
{
    struct setting_in_force later;

    return stay_setting(at->stay, CONCEPT_END_OF_LIFE, at->time + RESUMES_WITHIN, &later) &&
           later.reading.value == 0 &&
           (later.reading.marks & MARK_ENDED || !(later.reading.marks & MARK_ORDER)) && has_set(at);
}

/* REASON_NOT_IN_COHORT is for a patient whom nobody would expect on this chart. */
static enum reason exclusion(const struct occasion *at, uint64_t *flags)
{
    const struct chart *chart = at->chart;
    bool is_recorded = chart->pregnant && stay_setting_is_on(at->stay, CONCEPT_PREGNANT, at->time);
    bool is_pregnant = is_recorded && can_be_pregnant(at->stay->patient, at->age);

    if ((chart->pregnant == MUST_BE && !is_pregnant) ||
        (chart->ages.most < OLDEST_AGE && (at->age < 0 || at->age > chart->ages.most)))
        return REASON_NOT_IN_COHORT;
    if (at->age >= 0 && at->age < chart->ages.least)
        return REASON_UNDER_AGE;
    if (chart->end_of_life && stay_setting_is_on(at->stay, CONCEPT_END_OF_LIFE, at->time) &&
        !is_about_to_resume(at))
        return REASON_END_OF_LIFE;
    /* A result that went out before a pregnancy was known stands, whatever that is dated. */
    if (chart->pregnant == MUST_NOT_BE && is_pregnant &&
        (at->stay->visit->pregnancy_was_missed || !has_figures_in(at, at->time, at->time)))
        return REASON_PREGNANT;
    *flags |= (at->age < 0 ? FLAG_BIT(FLAG_AGE_UNKNOWN) : 0) |
              (is_recorded && !is_pregnant ? FLAG_BIT(FLAG_PREGNANCY_DOUBTFUL) : 0) |
              (chart->pregnant == MUST_NOT_BE && visit_is_obstetric(at->stay->visit)
                   ? FLAG_BIT(FLAG_OBSTETRIC)
                   : 0);
    return REASON_NONE;
}

/* Observations often stop when scoring does, so the moment at which it stops has a result of its
 * own, which takes the last total off show. One that lies ahead is left to the first set after it.
 */
static bool scoring_stops(const struct occasion *at, enum reason reason)
{
    const struct kind_list kinds =
        readings_of(reason == REASON_PREGNANT ? CONCEPT_PREGNANT : CONCEPT_END_OF_LIFE, CHARTED);
    struct stay own = stay_own_part(at->stay);
    struct readings found;

    return (reason == REASON_PREGNANT || reason == REASON_END_OF_LIFE) &&
           at->time <= at->stay->visit->last_heard + SET_SPAN &&
           stay_latest(&own, kinds_in(&kinds), at->time, at->time, &found) &&
           has_figures_in(at, NO_TIME, at->time - 1);
}

static struct scored_reading find_in_stay(const void *context, const struct parameter *parameter,
                                          const struct conditions *patient)
{
    const struct occasion *at = context;
    struct scored_reading scored =
        input_in_force(&(struct search_for){at->stay, parameter, patient, at->age}, at->time,
                       at->chart->oxygen_carried);

    if (scored.found && scored.reading.flags & READING_UNRECORDABLE)
        scored.flags |= FLAG_BIT(FLAG_UNRECORDABLE);
    return scored;
}

static void add_figures(const struct occasion *at, struct finding *finding)
{
    const struct chart *chart = at->chart;
    struct setting_in_force settings[MOST_CHART_SETTINGS] = {0};
    struct conditions patient;

    patient.count = 0;
    if (at->age >= 0)
        patient.items[patient.count++] = (struct condition){CONCEPT_AGE, {at->age, at->age}};
    for (size_t i = 0; i < chart->setting_count; i++) {
        const struct reading *reading = &settings[i].reading;

        if (!stay_setting(at->stay, chart->settings[i].concept, at->time, &settings[i]))
            settings[i].reading = (struct reading){.value = chart->settings[i].fallback};
        if (!reading->rejection)
            patient.items[patient.count++] =
                (struct condition){chart->settings[i].concept, {reading->value, reading->value}};
    }
    chart_add_parameters(chart, &patient, find_in_stay, at, finding);
    for (size_t i = 0; i < chart->setting_count; i++) {
        enum concept concept = chart->settings[i].concept;

        if (settings[i].reading.rejection)
            reading_fill_input(&settings[i].reading, finding_add_input(finding, concept));
        else
            finding_add_setting(finding, concept, settings[i].reading.value);
        finding->flags |= settings[i].carried ? FLAG_BIT(FLAG_CARRIED) : 0;
    }
    if (at->age < 0 && finding->value != finding->value_max && !finding_missing_count(finding))
        finding_add_input(finding, CONCEPT_AGE)->missing = true;
    if (chart->watches_oxygen && oxygen_is_rising(at->stay, at->time))
        finding->flags |= FLAG_BIT(FLAG_OXYGEN_RISING);
    chart_conclude(chart, finding);
}

static bool would_escalate(const struct occasion *at)
{
    struct finding trial;

    finding_clear(&trial);
    add_figures(at, &trial);
    finding_gather_flags(&trial);
    return finding_escalates(&trial);
}

static bool evaluate(const struct score *score, const struct stay *stay, struct finding *finding,
                     int64_t *time)
{
    const struct occasion at = {chart_of(score), stay, *time,
                                age_for(chart_of(score), stay, *time)};
    bool is_set = has_set(&at);
    enum reason reason = exclusion(&at, &finding->flags);

    if (!is_set && !scoring_stops(&at, reason)) {
        finding->reason = REASON_NO_INPUTS;
        return false;
    }
    finding->reason = reason;
    if (reason == REASON_NONE) {
        add_figures(&at, finding);
        return true;
    }
    finding->status = STATUS_NOT_SCORED;
    if (reason == REASON_PREGNANT && would_escalate(&at))
        finding->flags |= FLAG_BIT(FLAG_WOULD_ESCALATE);
    return reason != REASON_NOT_IN_COHORT;
}

/* Whether an age that is anywhere in the range is all the same to the chart. */
static bool is_one_age_group(const struct chart *chart, struct range ages, bool minds_pregnancy)
{
    const struct conditions youngest = {1, {{CONCEPT_AGE, {ages.least, ages.least}}}};
    const struct conditions oldest = {1, {{CONCEPT_AGE, {ages.most, ages.most}}}};

    if ((ages.least < chart->ages.least) != (ages.most < chart->ages.least) ||
        (ages.least > chart->ages.most) != (ages.most > chart->ages.most) ||
        (minds_pregnancy && (ages.least > OLDEST_PREGNANCY) != (ages.most > OLDEST_PREGNANCY)))
        return false;
    for (size_t i = 0; i < chart->parameter_count; i++) {
        const struct parameter *parameter = &chart->parameters[i];
        const struct plausible_range *limit = concepts[parameter->concept].ranges;

        for (; limit && limit->under_age <= ages.most; limit++) {
            if (limit->under_age > ages.least)
                return false;
        }
        for (size_t k = 0; k < parameter->table_count; k++) {
            if (conditions_may_hold(&parameter->tables[k].when, &youngest) !=
                conditions_may_hold(&parameter->tables[k].when, &oldest))
                return false;
        }
    }
    return true;
}

static bool minds_person(const struct score *score, const struct stay *stay,
                         const struct patient *before)
{
    const struct kind_list pregnancy = readings_of(CONCEPT_PREGNANT, CHARTED);
    struct patient former = *before;
    struct stay as_before = *stay;
    struct readings first;
    struct readings last;
    struct readings found;
    bool minds_pregnancy = stay_latest(stay, kinds_in(&pregnancy), NO_TIME, END_OF_TIME, &found);

    if (minds_pregnancy && before->sex != stay->patient->sex)
        return true;
    if (before->birth_date == stay->patient->birth_date ||
        !stay_earliest(stay, READING_KINDS, NO_TIME, END_OF_TIME, &first))
        return false;
    stay_latest(stay, READING_KINDS, NO_TIME, END_OF_TIME, &last);
    as_before.patient = &former;

    struct range now = {age_at(stay, first.time), age_at(stay, last.time)};
    struct range then = {age_at(&as_before, first.time), age_at(&as_before, last.time)};
    struct range all = {LESSER(now.least, then.least), GREATER(now.most, then.most)};
    return all.least < 0 || LESSER(now.most, then.most) < 0 ||
           !is_one_age_group(chart_of(score), all, minds_pregnancy);
}

static const struct band *band_at(const struct score *score, size_t index)
{
    return index < chart_of(score)->band_count ? &chart_of(score)->bands[index].band : NULL;
}

static bool interval_after(const struct score *score, const struct finding *finding, int64_t time,
                           struct interval *interval)
{
    const struct chart_band *band = chart_band_of(chart_of(score), finding);

    if (!band || band->overdue_after < 0)
        return false;
    interval->from = finding_oldest_charted(finding, time);
    interval->due = interval->from + band->overdue_after;
    return true;
}

static bool sets_intervals(const struct chart *chart)
{
    for (size_t i = 0; i < chart->band_count; i++) {
        if (chart->bands[i].overdue_after >= 0)
            return true;
    }
    return false;
}

static enum reason exclusion_at(const struct score *score, const struct stay *stay, int64_t time)
{
    uint64_t flags = 0;

    return exclusion(
        &(struct occasion){chart_of(score), stay, time, age_for(chart_of(score), stay, time)},
        &flags);
}

struct sources {
    struct source *items;
    size_t count, capacity;
};

static void add_parameter_sources(struct arena *arena, const struct chart *chart,
                                  const struct parameter *parameter, struct sources *sources)
{
    bool is_family = concept_family(parameter->concept) == parameter->concept;
    struct family family =
        is_family ? family_of(parameter->concept) : (struct family){1, {parameter->concept}};
    bool is_oxygen = parameter->concept == CONCEPT_ON_OXYGEN;

    for (size_t i = 0; i < family.count; i++)
        ARENA_APPEND(
            arena, sources,
            ((struct source){family.members[i],
                             GREATER(parameter->window, is_oxygen ? chart->oxygen_carried : 0),
                             .triggers = true, .needed = i == 0, .is_replaced = true}));
}

void chart_finish(struct arena *arena, struct chart *chart)
{
    const struct family oxygen = family_of(CONCEPT_ON_OXYGEN);
    struct sources sources = {0};

    for (size_t i = 0; i < chart->parameter_count; i++)
        add_parameter_sources(arena, chart, &chart->parameters[i], &sources);
    for (size_t i = 0; i < oxygen.count && chart->watches_oxygen; i++)
        ARENA_APPEND(arena, &sources,
                     ((struct source){oxygen.members[i], OXYGEN_RISE_SPAN + OXYGEN_RISE_STANDS,
                                      .charted_only = true}));
    for (size_t i = 0; i < chart->setting_count; i++)
        ARENA_APPEND(arena, &sources,
                     ((struct source){chart->settings[i].concept, ANY_TIME, .is_replaced = true}));

    const struct source others[] = {
        {CONCEPT_AGE, ANY_TIME, ANY_TIME, .is_replaced = true,
         .qualifies = chart->ages.most < OLDEST_AGE},
        {CONCEPT_PREGNANT, ANY_TIME, .triggers = chart->pregnant == MUST_NOT_BE,
         .is_replaced = true, .qualifies = chart->pregnant == MUST_BE},
        {CONCEPT_END_OF_LIFE, ANY_TIME, .triggers = chart->end_of_life, .is_replaced = true},
        {CONCEPT_END_OF_LIFE, 0, RESUMES_WITHIN},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ARENA_APPEND(arena, &sources, others[i]);

    struct score *score = &chart->score;
    score->sources = sources.items;
    score->source_count = sources.count;
    score->outcome = OUTCOME_DETERIORATION;
    score->horizon = DAY;
    score->cadence = EACH_SET;
    score->is_for_pregnancy = chart->pregnant == MUST_BE;
    score->evaluate = evaluate;
    score->minds_person = minds_person;
    score->band_at = band_at;
    score->interval = sets_intervals(chart) ? interval_after : NULL;
    score->exclusion = exclusion_at;
}

struct chart *chart_copy(struct arena *arena, const struct chart *chart)
{
    return memcpy(arena_alloc(arena, sizeof *chart), chart, sizeof *chart);
}

struct parameter *chart_parameter(struct chart *chart, enum concept concept)
{
    for (size_t i = 0; i < chart->parameter_count; i++) {
        if (chart->parameters[i].concept == concept)
            return &chart->parameters[i];
    }
    return NULL;
}
