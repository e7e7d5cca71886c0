/* Time is cut into hours, counting back from the set, and each hour gives a measure one value: that
 * of its last reading. So a monitor weighs no more than a nurse, and costs no more to read. */
#include "scoring/scores/deterioration_inputs.h"

#include <math.h>

/* How many moments of one hour are looked through, when some have only rejected readings. */
enum { MOST_MOMENTS = 16 };

#define ROOM_AIR 21.0

struct series {
    uint64_t hours; /* a bit for each that has a value; the lowest is the set's own */
    double values[TEST_HOURS];
};

struct gathering {
    const struct stay *stay;
    int64_t time;
    struct deterioration_inputs *inputs;
    struct series series[MEASURE_COUNT];
};

/* The readings of some measures from one origin. */
struct search {
    enum measure first, end;
    enum origin origin;
    int hours;
};

static bool has_hour(const struct series *series, int hour)
{
    return series->hours >> hour & 1;
}

/* Returns whether the value counts. A normal reading never hides an abnormal one. */
static bool note(struct gathering *gathering, enum measure measure, int hour, double value)
{
    struct series *series = &gathering->series[measure];
    double usual = measure_rows[measure].usual;

    if (has_hour(series, hour)) {
        double excess = fabs(value - usual) - fabs(series->values[hour] - usual);

        if (excess < 0 || (excess == 0 && value <= series->values[hour]))
            return false;
    }
    series->hours |= (uint64_t)1 << hour;
    series->values[hour] = value;
    return true;
}

/* A sample that was not obtained is a test not done, and a blank flow is what air looks like. */
static bool rejection_matters(enum measure measure, const struct reading *reading)
{
    return measure_rows[measure].is_core || reading->rejection != REJECTED_UNOBTAINABLE;
}

/* A rejected reading stands as the latest until a usable one follows it. */
static void note_latest(struct gathering *gathering, enum measure measure, int hour,
                        const struct reading *reading)
{
    struct deterioration_inputs *inputs = gathering->inputs;
    struct reading *latest = &inputs->latest[measure];
    const struct series *series = &gathering->series[measure];
    bool is_first = !(inputs->found & MEASURE_BIT(measure));

    if (hour >= measure_rows[measure].fresh_hours)
        return;
    if (is_first || (reading->rejection || latest->rejection
                         ? reading->time + (reading->rejection != NOT_REJECTED) > latest->time
                         : __builtin_ctzll(series->hours) == hour)) {
        *latest = *reading;
        inputs->found |= MEASURE_BIT(measure);
    }
}

/* Returns whether it had a value. */
static bool take(struct gathering *gathering, enum measure measure, int hour,
                 struct reading *reading)
{
    bool is_quantity = concepts[reading->concept].type == VALUE_QUANTITY;
    double value = (double)reading->value / (is_quantity ? (double)MILLIONTHS : 1);

    if (!reading->rejection && !concept_is_plausible(reading->concept, reading->value, -1))
        reading->rejection = REJECTED_IMPLAUSIBLE;
    if (measure == MEASURE_NOT_ALERT)
        value = reading->value != ACVPU_ALERT;
    if (reading->rejection ? rejection_matters(measure, reading)
                           : note(gathering, measure, hour, value))
        note_latest(gathering, measure, hour, reading);
    return !reading->rejection;
}

/* Returns the MEASURE_BITs of those wanted that had a value. */
static uint32_t take_moment(struct gathering *gathering, const struct search *search,
                            struct readings *found, int hour, uint32_t wanted)
{
    struct reading reading;
    uint32_t taken = 0;

    while (readings_next(found, &reading)) {
        enum measure measure = search->first;

        while (measure_rows[measure].concept != reading.concept)
            measure++;
        if (wanted & MEASURE_BIT(measure) && take(gathering, measure, hour, &reading))
            taken |= MEASURE_BIT(measure);
    }
    return taken;
}

static struct kind_list kinds_for(uint32_t measures, enum origin origin)
{
    struct kind_list kinds = {0};

    for (; measures; measures &= measures - 1)
        kind_list_add_readings(&kinds, measure_rows[__builtin_ctz(measures)].concept, origin);
    return kinds;
}

static void gather(struct gathering *gathering, const struct search *search)
{
    const uint32_t all = MEASURE_BIT(search->end) - MEASURE_BIT(search->first);
    const struct kind_list kinds = kinds_for(all, search->origin);
    const int64_t time = gathering->time, from = time - search->hours * HOUR + 1;
    struct readings found;
    bool any = stay_latest(gathering->stay, kinds_in(&kinds), from, time, &found);

    while (any) {
        int hour = (int)((time - found.time) / HOUR);
        int64_t start = time - (hour + 1) * HOUR + 1, seen = found.time;
        uint32_t wanted = all & ~take_moment(gathering, search, &found, hour, all);

        any = stay_latest(gathering->stay, kinds_in(&kinds), from, seen - 1, &found);
        if (!any || found.time < start)
            continue;
        /* The hour has more. Seeking only what it still lacks skips most of a monitor's. */
        for (int step = 0; wanted && step < MOST_MOMENTS; step++) {
            const struct kind_list rest = kinds_for(wanted, search->origin);

            if (!stay_latest(gathering->stay, kinds_in(&rest), start, seen - 1, &found))
                break;
            seen = found.time;
            wanted &= ~take_moment(gathering, search, &found, hour, wanted);
        }
        any = stay_latest(gathering->stay, kinds_in(&kinds), from, start - 1, &found);
    }
}

static double latest_from(const struct series *series, enum measure measure, int hour)
{
    uint64_t earlier = series->hours >> hour;

    return earlier && __builtin_ctzll(earlier) < measure_rows[measure].fresh_hours
               ? series->values[hour + __builtin_ctzll(earlier)]
               : NAN;
}

static double value_at(const struct gathering *gathering, enum measure measure, int hour)
{
    return latest_from(&gathering->series[measure], measure, hour);
}

/* A flow, a concentration and a coma score say the same as the plainer readings beside them. */
static void complete_families(struct gathering *gathering, int hour)
{
    const struct series *series = gathering->series;

    if (has_hour(&series[MEASURE_OXYGEN_FLOW], hour))
        note(gathering, MEASURE_ON_OXYGEN, hour, series[MEASURE_OXYGEN_FLOW].values[hour] > 0);
    if (has_hour(&series[MEASURE_FIO2], hour))
        note(gathering, MEASURE_ON_OXYGEN, hour,
             series[MEASURE_FIO2].values[hour] > ROOM_AIR + 0.5);
    if (has_hour(&series[MEASURE_GCS], hour))
        note(gathering, MEASURE_NOT_ALERT, hour, series[MEASURE_GCS].values[hour] < 15);
    if (has_hour(&series[MEASURE_ON_OXYGEN], hour) && series[MEASURE_ON_OXYGEN].values[hour] == 0) {
        note(gathering, MEASURE_OXYGEN_FLOW, hour, 0);
        note(gathering, MEASURE_FIO2, hour, ROOM_AIR);
    }
}

/* Without a concentration, each litre a minute is taken to add 3 points to that of air. */
static double inspired_oxygen(const struct gathering *gathering, int hour)
{
    double fio2 = value_at(gathering, MEASURE_FIO2, hour);
    double flow = value_at(gathering, MEASURE_OXYGEN_FLOW, hour);

    return fmin(fmax(fio2, ROOM_AIR + 3 * fmax(flow, 0)), 100);
}

static void note_ratio(struct gathering *gathering, enum measure measure, int hour, double above,
                       double below)
{
    if (!isnan(above) && !isnan(below))
        note(gathering, measure, hour, above / fmax(below, 0.01));
}

/* Hours are taken oldest first, since each can use what the earlier ones were given. */
static void derive(struct gathering *gathering, uint64_t observed)
{
    for (int hour = VITAL_SIGN_HOURS; hour-- > 0;) {
        if (!(observed >> hour & 1))
            continue;
        complete_families(gathering, hour);
        note_ratio(gathering, MEASURE_SHOCK_INDEX, hour, value_at(gathering, MEASURE_PULSE, hour),
                   value_at(gathering, MEASURE_SYSTOLIC_BP, hour));
        note_ratio(gathering, MEASURE_ROX_INDEX, hour, value_at(gathering, MEASURE_SPO2, hour),
                   inspired_oxygen(gathering, hour) / 100 *
                       value_at(gathering, MEASURE_RESP_RATE, hour));
    }
    note_ratio(gathering, MEASURE_UREA_TO_CREATININE, 0, value_at(gathering, MEASURE_UREA, 0),
               value_at(gathering, MEASURE_CREATININE, 0) / 1000);
}

struct totals {
    double sum, highest, lowest;
    int count;
};

static double share_of_hours(uint64_t hours, uint64_t observed)
{
    return 100.0 * __builtin_popcountll(hours) / GREATER(__builtin_popcountll(observed), 1);
}

/* The series must have a value. */
static void summarise(const struct series *series, enum measure measure, uint64_t observed,
                      double statistics[STATISTIC_COUNT])
{
    const uint64_t share_hours = ((uint64_t)1 << SHARE_HOURS) - 1;
    const uint64_t earlier = series->hours & (series->hours - 1);
    const double latest = latest_from(series, measure, 0);
    struct totals all = {0, -INFINITY, INFINITY}, recent = {NAN, NAN, NAN, 1};
    double squares = 0, steps = 0, later = series->values[__builtin_ctzll(series->hours)];

    for (uint64_t hours = series->hours; hours; hours &= hours - 1) {
        int hour = __builtin_ctzll(hours);
        double value = series->values[hour];

        all = (struct totals){all.sum + value, GREATER(all.highest, value),
                              LESSER(all.lowest, value), all.count + 1};
        if (hour < measure_rows[measure].recent_hours)
            recent = all;
        squares += value * value;
        steps += fabs(value - later);
        later = value;
    }

    double mean = all.sum / all.count;

    statistics[STATISTIC_LATEST] = latest;
    statistics[STATISTIC_RECENT_MEAN] = recent.sum / recent.count;
    statistics[STATISTIC_MEAN] = mean;
    statistics[STATISTIC_HIGHEST] = all.highest;
    statistics[STATISTIC_LOWEST] = all.lowest;
    statistics[STATISTIC_RECENT_HIGHEST] = recent.highest;
    statistics[STATISTIC_RECENT_LOWEST] = recent.lowest;
    statistics[STATISTIC_TREND] = latest - mean;
    statistics[STATISTIC_CHANGE] =
        latest - (earlier ? series->values[__builtin_ctzll(earlier)] : latest);
    statistics[STATISTIC_SHARE] = share_of_hours(series->hours, observed);
    statistics[STATISTIC_RECENT_SHARE] =
        share_of_hours(series->hours & share_hours, observed & share_hours);
    statistics[STATISTIC_SPREAD] = sqrt(GREATER(squares / all.count - mean * mean, 0));
    statistics[STATISTIC_SWING] = steps / GREATER(all.count - 1, 1);
}

static void set_features(const struct gathering *gathering, uint64_t observed)
{
    struct deterioration_inputs *inputs = gathering->inputs;
    double statistics[STATISTIC_COUNT] = {0};

    /* Every level starts as unknown. Padding is cleared too, so that features compare as bytes. */
    memset(&inputs->features, 0, sizeof inputs->features);
    for (uint32_t found = inputs->found; found; found &= found - 1) {
        if (inputs->latest[__builtin_ctz(found)].rejection)
            inputs->features.rejected |= found & -found;
    }
    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        const struct deterioration_feature *row = &deterioration_feature_rows[feature];
        const struct series *series = &gathering->series[row->measure];

        inputs->values[feature] = NAN;
        if (!series->hours)
            continue;
        if (row->statistic == STATISTIC_LATEST)
            summarise(series, row->measure, observed, statistics);
        inputs->values[feature] = statistics[row->statistic];
        inputs->features.levels[feature] = deterioration_level(feature, inputs->values[feature]);
    }
}

void deterioration_features(const struct stay *stay, int64_t time, int news2,
                            struct deterioration_inputs *inputs)
{
    static const struct search searches[] = {
        {0, MEASURE_FIRST_TEST, CHARTED, VITAL_SIGN_HOURS},
        {0, MEASURE_FIRST_TEST, UNCHARTED, VITAL_SIGN_HOURS},
        {MEASURE_FIRST_TEST, MEASURE_FIRST_DERIVED, CHARTED, TEST_HOURS},
    };
    struct gathering gathering;
    uint64_t observed = 0;
    int age;

    gathering.stay = stay;
    gathering.time = time;
    gathering.inputs = inputs;
    inputs->found = 0;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        gathering.series[measure].hours = 0;
    for (size_t i = 0; i < COUNT_OF(searches); i++)
        gather(&gathering, &searches[i]);
    for (enum measure measure = 0; measure < MEASURE_FIRST_TEST; measure++)
        observed |= gathering.series[measure].hours;
    derive(&gathering, observed);
    note(&gathering, MEASURE_NEWS2, 0, news2);
    if (stay_age(stay, time, &age))
        note(&gathering, MEASURE_AGE, 0, age);
    set_features(&gathering, observed);
}
