/* A destination's `alerts`. */
#include "scoring/scores/score.h"
#include "settings/keys.h"

#define AT(member) offsetof(struct route, pager.member)
#define MINUTES(member) setting_period, AT(member), 0, 7 * 24 * 60, MINUTE

enum { MOST_BAND_NAMES = 64 };

struct band_names {
    const char *items[MOST_BAND_NAMES + 1];
    size_t count;
};

static void add_band_names(struct band_names *names, const struct score *score)
{
    const struct band *band = NULL;

    for (size_t i = 0; score->band_at && (band = score->band_at(score, i)); i++) {
        if (names->count < MOST_BAND_NAMES &&
            !name_list_has(&(struct name_list){names->items, names->count}, text_of(band->name)))
            names->items[names->count++] = band->name;
    }
}

/* For those of the scores that have a band of that name, which one of them must. */
static bool read_band(struct setting setting, const struct yaml_node *node, uint64_t scores)
{
    const struct scoring_config *config = &setting.settings->scoring;
    struct route *route = setting.target;
    struct band_names names = {0};
    int chosen = 0;

    for (size_t i = 0; i < config->score_count; i++) {
        if (scores >> i & 1)
            add_band_names(&names, config->scores[i]);
    }
    if (!names.count)
        return YAML_FAIL(node, setting.err, "there is no band for 'from' to name");
    if (!yaml_choice(node, names.items, &chosen, setting.err))
        return false;
    for (size_t i = 0; i < config->score_count; i++) {
        if (scores >> i & 1)
            route->pager.from_ranks[i] = score_band_rank(config->scores[i], names.items[chosen]);
    }
    return true;
}

/* A band, or a map from scores to bands. */
static bool setting_from(struct setting setting)
{
    const struct scoring_config *config = &setting.settings->scoring;
    const struct route *route = setting.target;
    const char *names[MOST_SCORES + 1] = {0};
    size_t count = 0;

    if (setting.node->kind != YAML_MAP)
        return read_band(setting, setting.node, route->scores);
    for (size_t i = 0; i < config->score_count; i++) {
        if (route->scores >> i & 1)
            names[count++] = config->scores[i]->name;
    }
    if (!yaml_check_keys(setting.node, names, setting.err))
        return false;
    for (size_t i = 0; i < config->score_count; i++) {
        const struct yaml_node *band = yaml_find(setting.node, config->scores[i]->name);

        if (band && !read_band(setting, band, (uint64_t)1 << i))
            return false;
    }
    return true;
}

const struct key pager_keys[] = {
    {"from", setting_from},
    {"repeat_minutes", MINUTES(repeat_after)},
    {"overdue", setting_bool, AT(tells_overdue)},
    {"grace_minutes", MINUTES(grace)},
    {0},
};

static bool check_scores(struct setting setting, const struct route *route)
{
    const struct scoring_config *config = &setting.settings->scoring;

    for (size_t i = 0; i < config->score_count; i++) {
        const struct score *score = config->scores[i];

        if (route->scores >> i & 1 && !score_can_alert(score))
            return SETTING_FAIL(setting,
                                "%s has no bands, so it cannot alert: send it to a destination "
                                "without 'alerts'",
                                score->name);
    }
    return true;
}

bool setting_pager(struct setting setting, bool names_scores)
{
    struct route *route = setting.target;
    bool is_on = true;

    if (setting.node->kind == YAML_EMPTY)
        return SETTING_FAIL(setting, "alerts is empty: write 'alerts: true' for the defaults");
    if (setting.node->kind != YAML_MAP && !yaml_bool(setting.node, &is_on, setting.err))
        return false;
    if (!is_on)
        return true;
    route->pager = DEFAULT_PAGER;
    /* A likely admission is no reason to page anyone who has not asked for it. */
    if (!names_scores)
        route->scores = 1U << SCORE_NEWS2;
    return check_scores(setting, route) &&
           (setting.node->kind != YAML_MAP || setting_section(setting));
}

uint64_t pager_digest(const struct yaml_node *root, const struct settings *settings)
{
    const struct yaml_node *wards = yaml_find(root, "intensive_care_wards");
    uint64_t hash = 0;

    for (size_t i = 0; i < settings->destination_count; i++) {
        if (settings->destinations[i].route.pager.is_on)
            hash = yaml_digest(settings->destinations[i].source, hash) | 1;
    }
    return hash && wards ? yaml_digest(wards, hash) | 1 : hash;
}
