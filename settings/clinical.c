/* The keys that change scores, but for the mapping. */
#include "base/hash.h"
#include "scoring/charts/chart.h"
#include "scoring/models/models.h"
#include "scoring/scores/deterioration.h"
#include "settings/keys.h"

#include <time.h>

enum { MOST_WINDOW_MINUTES = 24 * 60, MOST_CARRIED_HOURS = 7 * 24, MOST_GAPS_POINTS = 100 };

bool setting_timezone(struct setting setting)
{
    struct settings *settings = setting.target;
    const char *name = NULL;

    if (setting.node && !setting_string(setting_at(setting, setting.node, &name)))
        return false;
    settings->has_timezone = name != NULL;
    settings->scoring.zone = settings->zone = timezone_open(name, setting.err);
    if (!settings->zone)
        return setting.node && yaml_blame(setting.node, setting.err);
    settings->scoring.mapping = settings->mapping = mapping_new(settings->zone);
    return true;
}

bool setting_date(struct setting setting)
{
    struct tm fields = {0};
    const char *end = strptime(setting.node->text, "%Y-%m-%d", &fields);
    struct civil_time day = {fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};

    /* strptime takes 01-02-03 as a day in the year 1. */
    if (!end || *end || day.year < 1900 || !calendar_is_valid(day))
        return SETTING_FAIL(setting, "%s must be a date written as 2025-01-31, not '%s'",
                            setting.key->name, setting.node->text);
    *(int64_t *)setting.target = timezone_resolve(setting.settings->zone, day, NO_TIME);
    return true;
}

bool setting_triage_scale(struct setting setting)
{
    const char *scale = "";

    if (!setting_word(setting_at(setting, setting.node, &scale)))
        return false;
    *(bool *)setting.target = strcmp(scale, "manchester") == 0;
    return true;
}

static bool setting_window(struct setting setting)
{
    enum concept concept = CONCEPT_COUNT;

    if (!concept_find(text_of(setting.key->name), &concept))
        return SETTING_FAIL(setting, "%s is not a concept", setting.key->name);
    return setting_period(
        setting_at(setting, setting.node, &chart_parameter(setting.target, concept)->window));
}

#define WINDOW setting_window, 0, 1, MOST_WINDOW_MINUTES, MINUTE

static const struct key window_keys[] = {
    {"resp_rate", WINDOW},   {"spo2", WINDOW},
    {"on_oxygen", WINDOW},   {"systolic_bp", WINDOW},
    {"pulse", WINDOW},       {"consciousness", WINDOW},
    {"temperature", WINDOW}, {0},
};

const struct key news2_keys[] = {
    {"window_minutes", setting_section, .keys = window_keys},
    {"oxygen_carried_hours", setting_period, offsetof(struct chart, oxygen_carried), 0,
     MOST_CARRIED_HOURS, HOUR},
    {0},
};

/* Whom it is for, and how long a reading counts, are the site's to say. Its points are not. */
static bool setting_built_in_chart(struct setting setting, enum built_in_chart which)
{
    struct settings *settings = setting.settings;
    struct chart *chart = chart_copy(&settings->arena, built_in_chart(which));

    if (!setting_read_map(setting, setting.node, chart))
        return false;
    chart_finish(&settings->arena, chart);
    settings->scoring.scores[chart->score.id] = &chart->score;
    return true;
}

bool setting_news2(struct setting setting)
{
    return setting_built_in_chart(setting, CHART_NEWS2);
}

static bool setting_under_age(struct setting setting)
{
    int64_t under = 0;

    if (!setting_int64(setting_at(setting, setting.node, &under)))
        return false;
    ((struct chart *)setting.target)->ages.most = under - 1;
    return true;
}

const struct key pews_keys[] = {{"under_age", setting_under_age, 0, 16, 18}, {0}};

bool setting_pews(struct setting setting)
{
    return setting_built_in_chart(setting, CHART_PEWS);
}

static bool setting_intervals(struct setting setting)
{
    struct aki_config *aki = setting.target;
    struct yaml_list list = yaml_list(setting.node);

    aki->intervals = arena_zeroed(&setting.settings->arena, list.count, sizeof *aki->intervals);
    for (; aki->interval_count < list.count; aki->interval_count++) {
        const struct yaml_node *node = &list.items[aki->interval_count];
        struct reference_interval *row = &aki->intervals[aki->interval_count];

        if (!setting_read_map(setting, node, row))
            return false;
        if (row->low >= row->high)
            return YAML_FAIL(node, setting.err, "low must be less than high");
    }
    return true;
}

#define IN_INTERVAL(member) offsetof(struct reference_interval, member)

/* The limits are in umol/L, and the least `high` keeps out a table in mg/dL. */
static const struct key interval_keys[] = {
    {"under_age", setting_int, IN_INTERVAL(under_age), 1, OLDEST_AGE},
    {"sex", setting_word, IN_INTERVAL(sex), .choices = (const char *const[]){"F", "M", NULL}},
    {"low", setting_real, IN_INTERVAL(low), 0, 200},
    {"high", setting_real, IN_INTERVAL(high), 10, 200, .required = true},
    {0},
};

const struct key aki_keys[] = {
    {"reference_intervals", setting_intervals, .keys = interval_keys},
    {0},
};

bool setting_charts(struct setting setting)
{
    struct settings *settings = setting.settings;
    struct yaml_list list = yaml_list(setting.node);

    if (list.count > MOST_SITE_CHARTS)
        return SETTING_FAIL(setting, "there can be at most %d charts", MOST_SITE_CHARTS);
    for (size_t i = 0; i < list.count; i++) {
        const char *path = NULL;

        if (!setting_path(setting_at(setting, &list.items[i], &path)))
            return false;

        const struct chart *chart = chart_load(&settings->arena, path, setting.err);
        if (!chart || !scores_add(&settings->scoring, &chart->score, setting.err))
            return yaml_blame(&list.items[i], setting.err);
    }
    charts_share_patients(&settings->arena, &settings->scoring);
    return true;
}

/* What is built in is left out, so that an upgrade rebuilds nobody. */
uint64_t scoring_digest(const struct yaml_node *root, const struct settings *settings)
{
    static const char *const keys[] = {
        "timezone", "history_since", "patient_id", "triage_scale", "news2",
        "gaps",     "mapping",       "senders",    "pews",         "aki"};
    const struct yaml_node *models = yaml_find(root, "models");
    const struct scoring_config *config = &settings->scoring;
    uint64_t hash = 0;

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (yaml_find(root, keys[i]))
            hash = yaml_digest(yaml_find(root, keys[i]), hash);
    }
    for (size_t i = 0; i < config->score_count; i++) {
        const struct score *score = config->scores[i];

        if (score->id == SCORE_OF_SITE)
            hash = hash_text(text_of(score->name), hash + score->checksum);
        else if (yaml_find(models, score->name))
            hash = hash_text(models_name(settings->models, score->id), hash);
    }
    return hash;
}

#define CUT_OFF(member) setting_int, offsetof(struct gaps_config, member), 0, MOST_GAPS_POINTS

const struct key gaps_keys[] = {
    {"assessment_units", setting_names, offsetof(struct gaps_config, assessment_units)},
    {"very_unlikely_under", CUT_OFF(very_unlikely_under)},
    {"likely_over", CUT_OFF(likely_over)},
    {"very_likely_over", CUT_OFF(very_likely_over)},
    {0},
};

bool setting_gaps(struct setting setting)
{
    const struct gaps_config *gaps = setting.target;

    if (!setting_section(setting))
        return false;
    if (gaps->very_unlikely_under > gaps->likely_over || gaps->likely_over > gaps->very_likely_over)
        return SETTING_FAIL(setting,
                            "the cut-offs must rise: very_unlikely_under is %d, likely_over is %d "
                            "and very_likely_over is %d",
                            gaps->very_unlikely_under, gaps->likely_over, gaps->very_likely_over);
    return true;
}

static bool setting_model(struct setting setting)
{
    struct models *models = setting.settings->models;
    enum score_id score = BUILT_IN_SCORES;
    const char *path = NULL;

    if (!models_find_score(models, text_of(setting.key->name), &score))
        return SETTING_FAIL(setting, "%s has no model", setting.key->name);
    return setting_path(setting_at(setting, setting.node, &path)) &&
           (models_replace(models, score, path, setting.err) ||
            yaml_blame(setting.node, setting.err));
}

/* There is no such score until it has a model. */
static bool setting_deterioration(struct setting setting)
{
    struct settings *settings = setting.settings;

    if (!setting_model(setting))
        return false;

    const struct deterioration_score *added = deterioration_score_new(
        &settings->scoring, models_get(settings->models, SCORE_DETERIORATION)->horizon,
        &settings->arena);
    return scores_add(&settings->scoring, &added->score, setting.err) ||
           yaml_blame(setting.node, setting.err);
}

const struct key model_keys[] = {
    {"gaps", setting_model},
    {"covid_3d_news2", setting_model},
    {"covid_3d", setting_model},
    {"covid_14d_news2", setting_model},
    {"covid_14d", setting_model},
    {"readmission", setting_model},
    {"deterioration", setting_deterioration},
    {0},
};
