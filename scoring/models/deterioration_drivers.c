/* Puts into a clinician's words what raises one set's risk most. */
#include "scoring/models/deterioration_model.h"

#include <math.h>

/* What goes between a measure and its value, and after the value. */
static const struct {
    const char *before, *after;
    bool names_window;
} phrases[STATISTIC_COUNT] = {
    [STATISTIC_LATEST] = {" ", ""},
    [STATISTIC_RECENT_MEAN] = {" averaging ", " over ", true},
    [STATISTIC_MEAN] = {" averaging ", " over ", true},
    [STATISTIC_HIGHEST] = {" as high as ", " in ", true},
    [STATISTIC_LOWEST] = {" as low as ", " in ", true},
    [STATISTIC_TREND] = {" ", " from its average over ", true},
    [STATISTIC_CHANGE] = {" ", " since the test before"},
    [STATISTIC_SHARE] = {" recorded with ", " of the observations in ", true},
};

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
    if (row->statistic == STATISTIC_LOWEST && value > model->inputs[feature].median)
        before = " never below ";
    if (row->statistic == STATISTIC_HIGHEST && value < model->inputs[feature].median &&
        term_model_usually_knows(model, feature))
        before = " never above ";
    if (is_difference(row->statistic))
        before = value > 0 ? " up " : " down ";
    buffer_add_string(out, before);
    add_amount(out, fabs(value),
               row->statistic == STATISTIC_SHARE ? &(struct measure_row){.unit = "%", .step = 1}
                                                 : measure);
    buffer_add_string(out, phrases[row->statistic].after);
    if (!phrases[row->statistic].names_window)
        return;
    buffer_add_integer(out, row->statistic == STATISTIC_RECENT_MEAN ? measure->recent_hours
                            : measure_is_test(row->measure)         ? TEST_HOURS
                                                                    : VITAL_SIGN_HOURS);
    buffer_add_string(out, " hours");
}

/* What is unknown is listed apart, and "up 0" or "not on oxygen" would only puzzle. */
static bool can_be_said(const struct deterioration_feature *row, double value)
{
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
    return rows[feature].statistic <= STATISTIC_LOWEST && values[latest] == values[feature]
               ? latest
               : feature;
}

/* A measure's features are much alike, so their effects are summed, and the strongest speaks. */
size_t deterioration_drivers(const struct term_model *model, const struct deterioration_risk *risk,
                             const double *values, struct text drivers[MOST_DRIVERS],
                             struct arena *arena)
{
    double totals[MEASURE_COUNT] = {0}, strongest[MEASURE_COUNT] = {0};
    unsigned speakers[MEASURE_COUNT] = {0};
    struct buffer words = {0};
    size_t count = 0;

    for (unsigned feature = 0; feature < DETERIORATION_FEATURES; feature++) {
        const struct deterioration_feature *row = &deterioration_feature_rows[feature];

        totals[row->measure] += risk->effects[feature];
        if (risk->effects[feature] > strongest[row->measure] && can_be_said(row, values[feature])) {
            strongest[row->measure] = risk->effects[feature];
            speakers[row->measure] = feature;
        }
    }
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (strongest[measure] == 0)
            totals[measure] = 0;
    }
    for (; count < MOST_DRIVERS; count++) {
        size_t measure = drivers_strongest(totals, MEASURE_COUNT);

        if (measure == MEASURE_COUNT)
            break;
        totals[measure] = 0;
        words.length = 0;
        add_words(&words, model, plainest(speakers[measure], values), values[speakers[measure]]);
        drivers[count] = arena_copy(arena, buffer_text(&words));
    }
    buffer_free(&words);
    return count;
}
