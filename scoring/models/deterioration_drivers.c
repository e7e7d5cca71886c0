/* Puts into a clinician's words what raises one set's risk most. */
#include "scoring/models/deterioration_model.h"

#include <math.h>

/* What goes between a measure and its value, and after the value. */
static const struct {
    const char *before, *after;
    enum { NO_WINDOW, WHOLE_WINDOW, RECENT_WINDOW, SHARE_WINDOW } window;
} phrases[STATISTIC_COUNT] = {
    [STATISTIC_LATEST] = {" ", ""},
    [STATISTIC_RECENT_MEAN] = {" averaging ", " over ", RECENT_WINDOW},
    [STATISTIC_MEAN] = {" averaging ", " over ", WHOLE_WINDOW},
    [STATISTIC_HIGHEST] = {" as high as ", " in ", WHOLE_WINDOW},
    [STATISTIC_LOWEST] = {" as low as ", " in ", WHOLE_WINDOW},
    [STATISTIC_RECENT_HIGHEST] = {" as high as ", " in ", RECENT_WINDOW},
    [STATISTIC_RECENT_LOWEST] = {" as low as ", " in ", RECENT_WINDOW},
    [STATISTIC_TREND] = {" ", " from its average over ", WHOLE_WINDOW},
    [STATISTIC_CHANGE] = {" ", " since the test before"},
    [STATISTIC_SHARE] = {" recorded with ", " of the observations in ", WHOLE_WINDOW},
    [STATISTIC_RECENT_SHARE] = {" recorded with ", " of the observations in ", SHARE_WINDOW},
    [STATISTIC_SPREAD] = {" varying by ", " around its average over ", WHOLE_WINDOW},
    [STATISTIC_SWING] = {" swinging by ", " between observations"},
};

static int window_hours(const struct deterioration_feature *row)
{
    switch (phrases[row->statistic].window) {
    case RECENT_WINDOW:
        return measure_rows[row->measure].recent_hours;
    case SHARE_WINDOW:
        return SHARE_HOURS;
    default:
        return measure_is_test(row->measure) ? TEST_HOURS : VITAL_SIGN_HOURS;
    }
}

static void add_amount(struct buffer *out, double value, const struct measure_row *measure)
{
    int places = measure->step < 0.05 ? 2 : measure->step < 0.25 && measure->least < 40 ? 1 : 0;

    buffer_add_decimal(out, llround(value * (places == 2 ? 100 : places == 1 ? 10 : 1)), places);
    buffer_add_string(out, measure->unit);
}

static void add_yes_or_no(struct buffer *out, const struct deterioration_feature *row)
{
    buffer_add_string(out, measure_rows[row->measure].label);
    if (row->statistic != STATISTIC_LATEST)
        buffer_add_string(out, " in the last 24 hours");
}

static bool is_yes_or_no(enum measure measure)
{
    return measure == MEASURE_ON_OXYGEN || measure == MEASURE_NOT_ALERT;
}

static bool is_difference(enum statistic statistic)
{
    return statistic == STATISTIC_TREND || statistic == STATISTIC_CHANGE;
}

static bool is_share(enum statistic statistic)
{
    return statistic == STATISTIC_SHARE || statistic == STATISTIC_RECENT_SHARE;
}

/* That a test was asked for is itself a sign of concern, whatever it showed. */
static bool is_normal_test(const struct deterioration_feature *row, double value)
{
    const struct concept_row *concept = &concepts[measure_rows[row->measure].concept];

    return measure_is_test(row->measure) && !is_difference(row->statistic) &&
           !(value < concept->normal_low) && !(value > concept->normal_high);
}

static void add_words(struct buffer *out, const struct term_model *model, unsigned feature,
                      double value)
{
    const struct deterioration_feature *row = &deterioration_feature_rows[feature];
    const struct measure_row *measure = &measure_rows[row->measure];
    const char *before = phrases[row->statistic].before;

    if (is_yes_or_no(row->measure)) {
        add_yes_or_no(out, row);
        return;
    }
    buffer_add_string(out, measure->label);
    if (is_normal_test(row, value) && !term_model_usually_knows(model, feature)) {
        buffer_add_string(out, " was tested (");
        add_amount(out, value, measure);
        buffer_add_char(out, ')');
        return;
    }
    /* The lowest of a day can tell by being high, and the highest by being low. */
    if ((row->statistic == STATISTIC_LOWEST || row->statistic == STATISTIC_RECENT_LOWEST) &&
        value > model->inputs[feature].median)
        before = " never below ";
    if (row->statistic == STATISTIC_HIGHEST && value < model->inputs[feature].median &&
        term_model_usually_knows(model, feature))
        before = " never above ";
    if (is_difference(row->statistic))
        before = value > 0 ? " up " : " down ";
    buffer_add_string(out, before);
    add_amount(out, fabs(value),
               is_share(row->statistic) ? &(struct measure_row){.unit = "%", .step = 1} : measure);
    buffer_add_string(out, row->statistic == STATISTIC_CHANGE && !measure_is_test(row->measure)
                               ? " since the observation before"
                               : phrases[row->statistic].after);
    if (phrases[row->statistic].window == NO_WINDOW)
        return;
    buffer_add_integer(out, window_hours(row));
    buffer_add_string(out, " hours");
}

/* What is unknown is listed apart, and "up 0", "not on oxygen" or a steady pulse would only puzzle.
 */
static bool can_be_said(const struct term_model *model, unsigned feature, double value)
{
    const struct deterioration_feature *row = &deterioration_feature_rows[feature];

    if (row->statistic == STATISTIC_SPREAD || row->statistic == STATISTIC_SWING)
        return value > model->inputs[feature].median + measure_rows[row->measure].step;

    bool is_nothing = fabs(value) < measure_rows[row->measure].step * 2 &&
                      (is_yes_or_no(row->measure) || is_difference(row->statistic));

    return !isnan(value) && !is_nothing;
}

/* "Lactate 5" is plainer than "lactate as high as 5", when it says the same. */
static unsigned plainest(unsigned feature, const double *values)
{
    const struct deterioration_feature *rows = deterioration_feature_rows;
    unsigned latest = feature;

    while (rows[latest].statistic != STATISTIC_LATEST)
        latest--;
    /* A concentration is recorded often because the patient is being given it. */
    if (rows[feature].measure == MEASURE_FIO2 && is_share(rows[feature].statistic) &&
        values[latest] > measure_rows[MEASURE_FIO2].usual)
        return latest;
    return rows[feature].statistic <= STATISTIC_RECENT_LOWEST && values[latest] == values[feature]
               ? latest
               : feature;
}

/* Of the measure's features that can be said, the one that raises the risk most; or else -1. */
static int speaker_for(const struct term_model *model, enum measure measure, const double *effects,
                       const double *values)
{
    double strongest = 0;
    int speaker = -1;

    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        if (deterioration_feature_rows[feature].measure == measure &&
            effects[feature] > strongest && can_be_said(model, feature, values[feature])) {
            strongest = effects[feature];
            speaker = (int)feature;
        }
    }
    return speaker;
}

/* A measure's features are much alike, so their effects are summed, and the strongest speaks. */
size_t deterioration_drivers(const struct term_model *model, const struct deterioration_risk *risk,
                             const double *values, struct text drivers[MOST_DRIVERS],
                             struct arena *arena)
{
    double totals[MEASURE_COUNT] = {0};
    struct buffer words = {0};
    size_t count = 0;

    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++)
        totals[deterioration_feature_rows[feature].measure] += risk->effects[feature];
    while (count < MOST_DRIVERS) {
        enum measure measure = (enum measure)drivers_strongest(totals, MEASURE_COUNT);

        if (measure == MEASURE_COUNT)
            break;
        totals[measure] = 0;

        int speaker = speaker_for(model, measure, risk->effects, values);

        if (speaker < 0)
            continue;

        unsigned feature = plainest((unsigned)speaker, values);

        words.length = 0;
        add_words(&words, model, feature, values[feature]);
        drivers[count++] = arena_copy(arena, buffer_text(&words));
    }
    buffer_free(&words);
    return count;
}
