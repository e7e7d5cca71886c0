/* A chart file as a whole: what it is called, who it is for, and its bands. */
#include "scoring/charts/chart_file.h"

#include "base/embed.h"
#include "base/log.h"

#include <pthread.h>
#include <stdlib.h>

EMBED_FILE(news2_chart_file, "conf/charts/news2.yaml")
EMBED_FILE(news_chart_file, "conf/charts/news.yaml")
EMBED_FILE(pews_chart_file, "conf/charts/pews.yaml")

enum {
    LONGEST_CODE = 40,
    MOST_BANDS = 32,
    MOST_DUE_MINUTES = 7 * 24 * 60,
    MOST_CARRIED_HOURS = 7 * 24,
    MOST_POSTNATAL_DAYS = 365
};

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static bool read_word(const struct chart_file *file, const struct yaml_node *node,
                      const char *letters, size_t longest, const char **word)
{
    if (!node || !yaml_string(node, word, file->err))
        return !node;

    size_t length = strlen(*word);
    return (length > 0 && length <= longest && strspn(*word, letters) == length) ||
           CHART_FAIL(file, node, "%s must be at most %zu %s, digits and %s", node->key, longest,
                      letters[0] == 'a' ? "small letters" : "letters",
                      strchr(letters, '-') ? "the signs - and _" : "underscores");
}

bool chart_read_code(const struct chart_file *file, const struct yaml_node *node, const char **code)
{
    return read_word(file, node, CAPITALS LOWER_CASE DIGITS "-_", LONGEST_CODE, code);
}

static bool read_names(const struct chart_file *file, const struct yaml_node *root)
{
    struct score *score = &file->chart->score;

    return read_word(file, yaml_find(root, "name"), LOWER_CASE DIGITS "_", LONGEST_SCORE_NAME,
                     &score->name) &&
           chart_read_code(file, yaml_find(root, "code"), &score->code) &&
           yaml_string(yaml_find(root, "title"), &score->title, file->err) &&
           yaml_string(yaml_find(root, "note"), &score->note, file->err);
}

static bool read_requirement(const struct chart_file *file, const struct yaml_node *node,
                             enum requirement *requirement)
{
    bool yes = false;

    if (!yaml_bool(node, &yes, file->err))
        return false;
    *requirement = !node ? EITHER_WAY : yes ? MUST_BE : MUST_NOT_BE;
    return true;
}

static bool read_age_hints(const struct chart_file *file, const struct yaml_node *node)
{
    struct chart *chart = file->chart;
    struct yaml_list list = yaml_list(node);

    if (node && (chart->ages.most == OLDEST_AGE || list.count > MOST_AGE_HINTS))
        return CHART_FAIL(file, node,
                          "unknown_age_with needs under_age, and takes at most %d concepts",
                          MOST_AGE_HINTS);
    for (; chart->age_hint_count < list.count; chart->age_hint_count++) {
        const struct yaml_node *item = &list.items[chart->age_hint_count];

        if (!chart_read_concept(file, item, item->text, &chart->age_hints[chart->age_hint_count]))
            return false;
    }
    return true;
}

static bool read_postnatal(const struct chart_file *file, const struct yaml_node *node)
{
    int64_t days = 0;

    if (node && file->chart->pregnant != MUST_BE)
        return CHART_FAIL(file, node, "postnatal_days needs pregnant: yes");
    if (!yaml_integer(node, 0, MOST_POSTNATAL_DAYS, &days, file->err))
        return false;
    file->chart->postnatal = days * DAY;
    return true;
}

static bool read_population(const struct chart_file *file, const struct yaml_node *map)
{
    static const char *const keys[] = {"from_age", "under_age",      "unknown_age_with",
                                       "pregnant", "postnatal_days", "end_of_life",
                                       NULL};
    struct chart *chart = file->chart;
    int64_t under = OLDEST_AGE + 1;

    if (!yaml_check_keys(map, keys, file->err) ||
        !yaml_integer(yaml_find(map, "from_age"), 0, OLDEST_AGE, &chart->ages.least, file->err) ||
        !yaml_integer(yaml_find(map, "under_age"), chart->ages.least + 1, OLDEST_AGE, &under,
                      file->err) ||
        !read_requirement(file, yaml_find(map, "pregnant"), &chart->pregnant) ||
        !read_requirement(file, yaml_find(map, "end_of_life"), &chart->end_of_life))
        return false;
    chart->ages.most = under - 1;
    chart->valid_from_age = chart->ages.least;
    if (!read_age_hints(file, yaml_find(map, "unknown_age_with")) ||
        !read_postnatal(file, yaml_find(map, "postnatal_days")))
        return false;
    return chart->end_of_life != MUST_BE || CHART_FAIL(file, yaml_find(map, "end_of_life"),
                                                       "end_of_life can only be no, or left out");
}

bool chart_has_setting(const struct chart *chart, enum concept concept)
{
    for (size_t i = 0; i < chart->setting_count; i++) {
        if (chart->settings[i].concept == concept)
            return true;
    }
    return false;
}

static bool read_settings(const struct chart_file *file, const struct yaml_node *list)
{
    static const char *const keys[] = {"input", "default", "line", NULL};
    struct chart *chart = file->chart;
    struct yaml_list entries = yaml_list(list);

    if (entries.count > MOST_CHART_SETTINGS)
        return CHART_FAIL(file, list, "there can be at most %d settings", MOST_CHART_SETTINGS);
    for (; chart->setting_count < entries.count; chart->setting_count++) {
        const struct yaml_node *node = &entries.items[chart->setting_count];
        const struct yaml_node *input = yaml_find(node, "input");
        struct chart_setting *setting = &chart->settings[chart->setting_count];

        if (!yaml_check_keys(node, keys, file->err) || !yaml_require(node, "input", file->err) ||
            !yaml_require(node, "default", file->err) ||
            !chart_read_concept(file, input, input->text, &setting->concept))
            return false;
        if (concepts[setting->concept].type == VALUE_QUANTITY ||
            concept_is_vital_sign(setting->concept) || !concept_is_observed(setting->concept))
            return CHART_FAIL(file, input, "%s is measured, so it cannot be a setting",
                              input->text);
        if (chart_has_setting(chart, setting->concept))
            return CHART_FAIL(file, input, "%s is a setting twice", input->text);
        if (!chart_read_possible_value(file, yaml_find(node, "default"), setting->concept,
                                       &setting->fallback))
            return false;
    }
    return true;
}

/* It changes no result, so it is no part of the checksum. */
#define OVERDUE_KEY "overdue_after_minutes"

/* How often a set is expected of a patient who is to be monitored continuously. */
enum { CONTINUOUS_MINUTES = 30 };

static bool read_band(const struct chart_file *file, const struct yaml_node *node,
                      struct chart_band *band)
{
    static const char *const keys[] = {"name",
                                       "from",
                                       "to",
                                       "any_parameter_scores",
                                       "alert",
                                       "response",
                                       "observe_within_minutes",
                                       OVERDUE_KEY,
                                       NULL};
    static const char *const alerts[] = {"A", "AA", "H", "HH", NULL};
    const char *name = "";
    int64_t any = 0;
    int64_t minutes = -1;
    int alert = -1;

    if (!yaml_check_keys(node, keys, file->err) || !yaml_require(node, "name", file->err) ||
        !read_word(file, yaml_find(node, "name"), LOWER_CASE DIGITS "-_", LONGEST_BAND_NAME,
                   &name) ||
        !chart_read_range(file, node, CONCEPT_OF_TOTAL, 1, &band->totals) ||
        !yaml_integer(yaml_find(node, "any_parameter_scores"), 1, INT16_MAX, &any, file->err) ||
        !yaml_choice(yaml_find(node, "alert"), alerts, &alert, file->err) ||
        !yaml_integer(yaml_find(node, "observe_within_minutes"), 0, MOST_DUE_MINUTES, &minutes,
                      file->err) ||
        !yaml_string(yaml_find(node, "response"), &band->response, file->err))
        return false;
    if (any && (yaml_find(node, "from") || yaml_find(node, "to")))
        return CHART_FAIL(file, node, "a band has either totals or any_parameter_scores, not both");
    if (strcmp(name, INCOMPLETE_BAND.name) == 0)
        return CHART_FAIL(file, node, "'%s' is the band of a result that lacks an input", name);
    stpcpy(band->band.name, name);
    stpcpy(band->band.alert, alert < 0 ? "" : alerts[alert]);
    band->band.escalates = alert >= 0;
    band->any_parameter = (int)any;
    band->due_within = minutes < 0 ? -1 : minutes * MINUTE;
    minutes = minutes ? minutes : CONTINUOUS_MINUTES;
    if (!yaml_integer(yaml_find(node, OVERDUE_KEY), 1, MOST_DUE_MINUTES, &minutes, file->err))
        return false;
    band->overdue_after = minutes < 0 ? -1 : minutes * MINUTE;
    return true;
}

/* A doubled letter is HL7's mark of a critical result. */
static int urgency_of(const struct band *band)
{
    return band->alert[0] && band->alert[1] ? 3 : band->alert[0] == 'H' ? 2 : band->escalates;
}

/* The last band that fits applies, so one that stood out of order would hide a worse one. */
static bool rank_band(const struct chart_file *file, const struct yaml_node *node,
                      struct chart_band *band)
{
    const struct chart_band *first = file->chart->bands;

    band->band.rank =
        band == first ? 1 : band[-1].band.rank + (strcmp(band[-1].band.name, band->band.name) != 0);
    for (const struct chart_band *earlier = first; earlier < band; earlier++) {
        if (earlier->band.escalates && !band->band.escalates)
            return CHART_FAIL(file, node, "this band has no alert, but a lower one has");
        if (band->any_parameter ? earlier->any_parameter >= band->any_parameter
                                : earlier->totals.least > band->totals.least)
            return CHART_FAIL(file, node,
                              "bands must be listed from the least serious to the most");
        if (urgency_of(&earlier->band) > urgency_of(&band->band))
            return CHART_FAIL(file, node, "this band's alert, %s, is milder than a lower one's, %s",
                              band->band.alert, earlier->band.alert);
        if (band->due_within > earlier->due_within && earlier->due_within >= 0)
            return CHART_FAIL(file, node, "this band is observed less often than a lower one");
    }
    return true;
}

/* One that nobody can reach is a slip, which would leave its alert silent. */
static bool check_reachable(const struct chart_file *file, const struct yaml_node *node,
                            const struct chart_band *band, struct range totals)
{
    int highest = 0;

    for (size_t i = 0; i < file->chart->parameter_count; i++)
        highest = GREATER(highest, file->chart->parameters[i].most_points);
    if (band->any_parameter > highest)
        return CHART_FAIL(file, node, "no parameter can score %d", band->any_parameter);
    return (band->totals.least <= totals.most && band->totals.most >= totals.least) ||
           CHART_FAIL(file, node, "no total can reach this band: they run from 0 to %d",
                      (int)totals.most);
}

static bool read_bands(const struct chart_file *file, const struct yaml_node *list)
{
    struct chart *chart = file->chart;
    struct yaml_list entries = yaml_list(list);
    struct ranged totals[MOST_BANDS];
    struct range domain = {0, 0};
    size_t count = 0;

    if (entries.count > MOST_BANDS)
        return CHART_FAIL(file, list, "there can be at most %d bands", MOST_BANDS);
    for (size_t i = 0; i < chart->parameter_count; i++)
        domain.most += chart->parameters[i].most_points;
    chart->bands = arena_zeroed(file->arena, entries.count, sizeof *chart->bands);
    for (; chart->band_count < entries.count; chart->band_count++) {
        const struct yaml_node *node = &entries.items[chart->band_count];
        struct chart_band *band = &chart->bands[chart->band_count];

        if (!read_band(file, node, band) || !rank_band(file, node, band) ||
            !check_reachable(file, node, band, domain))
            return false;
        if (!band->any_parameter)
            totals[count++] = (struct ranged){band->totals, node};
    }
    return count ? chart_check_cover(file, totals, count, CONCEPT_OF_TOTAL, 1, domain)
                 : CHART_FAIL(file, list, "no band covers any total");
}

static bool read_oxygen_rules(const struct chart_file *file, const struct yaml_node *root)
{
    static const char *const triggers[] = {"oxygen_rising", NULL};
    struct yaml_list list = yaml_list(yaml_find(root, "escalate_if"));
    int64_t hours = 24;
    int trigger = 0;

    for (size_t i = 0; i < list.count; i++) {
        if (!yaml_choice(&list.items[i], triggers, &trigger, file->err))
            return false;
        file->chart->watches_oxygen = true;
    }
    if (!yaml_integer(yaml_find(root, "oxygen_carried_hours"), 0, MOST_CARRIED_HOURS, &hours,
                      file->err))
        return false;
    file->chart->oxygen_carried = hours * HOUR;
    return true;
}

struct chart *chart_read(struct arena *arena, const struct yaml_node *root, struct error *err)
{
    static const char *const required[] = {"name",       "code",  "title",   "for",
                                           "parameters", "bands", "examples"};
    static const char *const keys[] = {
        "name",     "code",       "title", "note",     "snomed",      "for",
        "settings", "parameters", "bands", "triggers", "escalate_if", "oxygen_carried_hours",
        "examples", NULL};
    const struct chart_file file = {arena, arena_zeroed(arena, 1, sizeof(struct chart)), err};
    bool is_whole = root && yaml_check_keys(root, keys, err);

    for (size_t i = 0; i < COUNT_OF(required); i++)
        is_whole = is_whole && yaml_require(root, required[i], err);
    if (!is_whole || !read_names(&file, root) || !read_population(&file, yaml_find(root, "for")) ||
        !read_settings(&file, yaml_find(root, "settings")) ||
        !chart_read_parameters(&file, yaml_find(root, "parameters")) ||
        !read_bands(&file, yaml_find(root, "bands")) ||
        !chart_read_triggers(&file, yaml_find(root, "triggers")) ||
        !read_oxygen_rules(&file, root) || !chart_read_lines(&file, root) ||
        !chart_run_examples(&file, yaml_find(root, "examples")))
        return NULL;
    file.chart->score.id = SCORE_OF_SITE;
    file.chart->score.checksum = (uint32_t)yaml_digest_without(root, 0, OVERDUE_KEY) | 1;
    chart_finish(arena, file.chart);
    return file.chart;
}

struct chart *chart_load(struct arena *arena, const char *path, struct error *err)
{
    return chart_read(arena, yaml_load_file(arena, path, err), err);
}

static struct chart *built_in[BUILT_IN_CHART_COUNT];

/* A fault in one of these is a bug. */
static struct chart *load_built_in(const char *name, struct text contents)
{
    static struct arena arena;
    struct error err;
    struct chart *chart = chart_read(&arena, yaml_load(&arena, name, contents, &err), &err);

    if (!chart) {
        log_error("%s", err.text);
        abort();
    }
    return chart;
}

static void load_all_built_in(void)
{
    built_in[CHART_NEWS2] = load_built_in("conf/charts/news2.yaml", news2_chart_file());
    built_in[CHART_NEWS2]->score.id = SCORE_NEWS2;
    built_in[CHART_NEWS_2012] = load_built_in("conf/charts/news.yaml", news_chart_file());
    built_in[CHART_PEWS] = load_built_in("conf/charts/pews.yaml", pews_chart_file());
    built_in[CHART_PEWS]->score.id = SCORE_PEWS;
}

const struct chart *built_in_chart(enum built_in_chart which)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;

    pthread_once(&loaded, load_all_built_in);
    return built_in[which];
}
