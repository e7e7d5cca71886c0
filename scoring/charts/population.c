#include "scoring/charts/population.h"

#include "scoring/charts/points.h"
#include "scoring/state/readings/earlier_readings.h"
#include "scoring/state/readings/orders.h"

#include <stdlib.h>

enum { YOUNGEST_PREGNANCY = 8, OLDEST_PREGNANCY = 60 };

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

/* An age that would keep the patient off the chart gives way to anything that is against it. */
static void find_age(struct occasion *at)
{
    const struct range ages = at->chart->ages;
    struct reading stated;
    int age = at->age = age_at(at->stay, at->time);

    if (age >= 0 && (age < ages.least || age > ages.most)) {
        bool is_stated =
            stay_in_force(at->stay, CONCEPT_AGE, at->time, &stated) && !stated.rejection;
        int years = is_stated ? (int)(stated.value / MILLIONTHS) : 0;

        if (age > ages.most)
            at->age = is_stated && years < ages.most && years < age - 1 ? years : age;
        else if (is_stated ? years > ages.least : has_placeholder_birth_date(at->stay))
            at->age = -1;
    }
    if (at->age < 0 || at->age != age ||
        (age == 0 && ages.most < OLDEST_AGE && has_placeholder_birth_date(at->stay)))
        at->flags |= FLAG_BIT(FLAG_AGE_UNKNOWN);
}

static bool has_age_hint(const struct occasion *at)
{
    struct kind_list kinds = {0};
    struct readings found;

    for (size_t i = 0; i < at->chart->age_hint_count; i++)
        kind_list_add_readings(&kinds, at->chart->age_hints[i], ANY_ORIGIN);
    return kinds.count && stay_latest(at->stay, kinds_in(&kinds), NO_TIME, at->time, &found);
}

static bool is_childbearing_age(int64_t age)
{
    return age < 0 || (age >= YOUNGEST_PREGNANCY && age <= OLDEST_PREGNANCY);
}

/* Every chart must agree on this, or one would leave her to another that does not take her. So it
 * goes by no chart's own view of her age. */
static bool can_be_pregnant(const struct stay *stay, int64_t time)
{
    int age = age_at(stay, time);
    struct reading stated;

    if (stay->patient->sex == 'M')
        return false;
    if (age < 0 || age >= YOUNGEST_PREGNANCY)
        return is_childbearing_age(age);
    if (stay_in_force(stay, CONCEPT_AGE, time, &stated) && !stated.rejection)
        return is_childbearing_age(stated.value / MILLIONTHS);
    return has_placeholder_birth_date(stay);
}

static bool mentions_pregnancy(const struct stay *stay)
{
    struct kind_list kinds = readings_of(CONCEPT_PREGNANT, CHARTED);
    struct readings found;

    kind_list_add_readings(&kinds, CONCEPT_DELIVERY_TIME, CHARTED);
    return stay_latest(stay, kinds_in(&kinds), NO_TIME, END_OF_TIME, &found);
}

/* A date that lay ahead when it was recorded is only the expected one. */
static bool is_birth_by(const struct reading *reading, int64_t time)
{
    return !reading->rejection && reading->value <= LESSER(time, reading->time + HOUR);
}

/* Of those that any visit has recorded since a time; or NO_TIME. */
static int64_t latest_birth(const struct occasion *at, int64_t since)
{
    struct reading_list earlier = readings_in_any_visit(
        at->stay, CONCEPT_DELIVERY_TIME, (struct span){since, at->time}, MOST_WEAK_READINGS);
    int64_t birth = NO_TIME;

    for (size_t i = 0; i < earlier.count; i++)
        birth = is_birth_by(&earlier.items[i], at->time) ? earlier.items[i].value : birth;
    free(earlier.items);
    return birth;
}

/* A birth is often entered hours late, and its mother may come back in another visit. Returns its
 * time, or NO_TIME. */
static int64_t find_birth(struct occasion *at)
{
    struct reading own;

    if (stay_in_force(at->stay, CONCEPT_DELIVERY_TIME, at->time, &own) ||
        stay_first_usable(at->stay, CONCEPT_DELIVERY_TIME, at->time, END_OF_TIME, PREFER_HIGHEST,
                          &own)) {
        if (is_birth_by(&own, at->time))
            return own.value;
        if (own.rejection && own.rejection != REJECTED_UNOBTAINABLE && own.time <= at->time)
            at->hours_since_birth = -1;
    }
    return at->chart->postnatal ? latest_birth(at, at->time - at->chart->postnatal - HOUR)
                                : NO_TIME;
}

/* A discharge does not end a pregnancy. Returns when one that still holds was last recorded in any
 * visit, or NO_TIME. */
static int64_t find_earlier_pregnancy(const struct occasion *at)
{
    struct reading_list earlier = readings_in_any_visit(
        at->stay, CONCEPT_PREGNANT, (struct span){at->time - LONGEST_PREGNANCY, at->time},
        MOST_WEAK_READINGS);
    int64_t recorded = NO_TIME;

    for (size_t i = 0; i < earlier.count; i++) {
        const struct reading *reading = &earlier.items[i];
        bool has_ended = reading->marks & MARK_ORDER && reading->until <= at->time;

        if (!reading->rejection)
            recorded = reading->value == 1 && !has_ended ? reading->time : NO_TIME;
    }
    free(earlier.items);

    int64_t since = recorded - at->chart->postnatal;
    return recorded != NO_TIME && latest_birth(at, since - HOUR) < since ? recorded : NO_TIME;
}

static void find_pregnancy(struct occasion *at)
{
    struct setting_in_force pregnancy;
    bool is_set = stay_setting(at->stay, CONCEPT_PREGNANT, at->time, &pregnancy);
    bool is_recorded = is_set && pregnancy.reading.value == 1;
    /* Neither a site's default nor an answer of "unknown" ends an earlier one. */
    bool is_denied = is_set && pregnancy.reading.time != NO_TIME && !pregnancy.reading.rejection;

    if (!can_be_pregnant(at->stay, at->time)) {
        at->flags |= is_recorded ? FLAG_BIT(FLAG_PREGNANCY_DOUBTFUL) : 0;
        return;
    }

    if (!is_recorded && !is_denied && at->stay->patient->has_maternity_history &&
        (pregnancy.reading.time = find_earlier_pregnancy(at)) != NO_TIME) {
        at->flags |= FLAG_BIT(FLAG_PREGNANCY_CARRIED);
        /* It may have ended unrecorded, so it starts one chart and does not stop the other. */
        is_recorded = at->chart->pregnant != MUST_NOT_BE;
    }

    int64_t birth = find_birth(at);
    int64_t over = birth + at->chart->postnatal;

    at->has_given_birth =
        birth != NO_TIME && (at->time < over || !is_recorded ||
                             (pregnancy.reading.time != NO_TIME && pregnancy.reading.time <= over));
    if (at->has_given_birth)
        at->hours_since_birth = (at->time - birth) / HOUR;
    /* Nobody may think to end the pregnancy, so the birth does. One recorded later is another. */
    at->is_pregnant = at->has_given_birth ? at->time < over : is_recorded;
}

struct occasion occasion_of(const struct chart *chart, const struct stay *stay, int64_t time)
{
    struct occasion at = {chart, stay, time};

    find_age(&at);
    if (chart->pregnant || chart->minds_birth)
        find_pregnancy(&at);
    if (!chart->pregnant)
        at.flags &= ~(FLAG_BIT(FLAG_PREGNANCY_DOUBTFUL) | FLAG_BIT(FLAG_PREGNANCY_CARRIED));
    if (chart->ages.most < OLDEST_AGE &&
        (at.age < 0 ? !has_age_hint(&at) : at.age > chart->ages.most))
        at.may_have_left = at.age == chart->ages.most + 1;
    else if (chart->pregnant == MUST_BE && !at.is_pregnant)
        at.may_have_left = true;
    else
        at.is_in_cohort = true;
    return at;
}

/* By the years alone, with some to spare. */
static bool is_surely_over(const struct stay *stay, int64_t age)
{
    const struct kind_list kinds = readings_of(CONCEPT_AGE, CHARTED);
    int64_t years = 1970 + stay_start(stay) / (365 * DAY) - stay->patient->birth_date / 10000;
    struct readings stated;

    return years > age + 3 && years < OLDEST_AGE - 10 &&
           !stay_latest(stay, kinds_in(&kinds), NO_TIME, END_OF_TIME, &stated);
}

bool chart_may_apply(const struct score *score, const struct stay *stay)
{
    const struct chart *chart = chart_of(score);

    if (chart->pregnant == MUST_BE)
        return stay->patient->sex != 'M' && !is_surely_over(stay, OLDEST_PREGNANCY);
    return !is_surely_over(stay, chart->ages.most);
}

static bool tells_ages_apart(const struct parameter *parameter, struct range ages)
{
    const struct conditions youngest = {1, {{CONCEPT_AGE, {ages.least, ages.least}}}};
    const struct conditions oldest = {1, {{CONCEPT_AGE, {ages.most, ages.most}}}};
    const struct plausible_range *limit = concepts[parameter->concept].ranges;

    for (; limit && limit->under_age <= ages.most; limit++) {
        if (limit->under_age > ages.least)
            return true;
    }
    for (size_t k = 0; k < parameter->table_count; k++) {
        if (conditions_may_hold(&parameter->tables[k].when, &youngest) !=
            conditions_may_hold(&parameter->tables[k].when, &oldest))
            return true;
    }
    return false;
}

/* Whether an age that is anywhere in the range is all the same to the chart. */
static bool is_one_age_group(const struct chart *chart, struct range ages, bool minds_pregnancy)
{
    if ((ages.least < chart->ages.least) != (ages.most < chart->ages.least) ||
        (ages.least < chart->valid_from_age) != (ages.most < chart->valid_from_age) ||
        (ages.least > chart->ages.most) != (ages.most > chart->ages.most) ||
        (minds_pregnancy && is_childbearing_age(ages.least) != is_childbearing_age(ages.most)))
        return false;
    if (ages.least > chart->ages.most)
        return true;
    for (size_t i = 0; i < chart->parameter_count; i++) {
        const struct parameter *parameter = &chart->parameters[i];

        if (tells_ages_apart(parameter, ages))
            return false;
        for (size_t k = 0; k < parameter->alternative_count; k++) {
            if (tells_ages_apart(&parameter->alternatives[k], ages))
                return false;
        }
    }
    for (size_t i = 0; i < chart->trigger_count; i++) {
        if (tells_ages_apart(&chart->triggers[i].parameter, ages))
            return false;
    }
    return true;
}

bool chart_minds_person(const struct score *score, const struct stay *stay,
                        const struct patient *before)
{
    struct patient former = *before;
    struct stay as_before = *stay;
    struct readings first;
    struct readings last;
    bool minds_pregnancy = mentions_pregnancy(stay) || chart_of(score)->postnatal ||
                           stay->patient->has_maternity_history;

    for (size_t i = 0; i < score->other_charts.count; i++) {
        if (chart_minds_person(score->other_charts.items[i], stay, before))
            return true;
    }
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
