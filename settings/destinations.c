/* The destinations section. */
#include "scoring/models/models.h"
#include "scoring/scores/score.h"
#include "settings/keys.h"

#define AT(member) offsetof(struct destination_settings, member)
#define SECONDS(member) setting_real, AT(member), 0.001, (double)DAY

static const char *const incomplete_choices[] = {[SEND_USEFUL] = "useful",
                                                 [SEND_ESCALATING] = "escalating",
                                                 [SEND_ALWAYS] = "always",
                                                 [SEND_NEVER] = "never",
                                                 NULL};

static bool setting_remote_address(struct setting setting)
{
    const char *text = NULL;

    return setting_string(setting_at(setting, setting.node, &text)) &&
           (address_parse(setting.target, text, setting.err) ||
            yaml_blame(setting.node, setting.err));
}

static bool setting_scores(struct setting setting)
{
    const struct scoring_config *config = &setting.settings->scoring;
    const char *names[MOST_SCORES + 1] = {0};
    struct yaml_list list = yaml_list(setting.node);
    uint64_t *sent = setting.target;

    if (setting.node->kind == YAML_EMPTY)
        return SETTING_FAIL(setting, "scores is empty: name some, or write [] to send none");
    for (size_t i = 0; i < config->score_count; i++)
        names[i] = config->scores[i]->name;
    *sent = 0;
    for (size_t i = 0; i < list.count; i++) {
        int score = 0;

        if (score_id_of(text_of(list.items[i].text)) == SCORE_DETERIORATION &&
            !models_get(config->models, SCORE_DETERIORATION))
            return SETTING_FAIL(setting,
                                "deterioration needs a model: train one with 'acuity train "
                                "deterioration', and name it under models");
        if (!yaml_choice(&list.items[i], names, &score, setting.err))
            return false;
        *sent |= (uint64_t)1 << score;
    }
    return true;
}

static bool setting_send_incomplete(struct setting setting)
{
    int choice = 0;
    bool ok = yaml_choice(setting.node, incomplete_choices, &choice, setting.err);

    *(enum send_incomplete *)setting.target = (enum send_incomplete)choice;
    return ok;
}

static bool setting_alerts(struct setting setting)
{
    const struct settings *settings = setting.settings;
    const struct yaml_node *entry = settings->destinations[settings->destination_count - 1].source;

    return setting_pager(setting, yaml_find(entry, "scores") != NULL);
}

static const struct key filter_keys[] = {
    {"wards", setting_names, offsetof(struct filter, wards)},
    {"facilities", setting_names, offsetof(struct filter, facilities)},
    {"classes", setting_names, offsetof(struct filter, classes)},
    {0},
};

const struct key destination_keys[] = {
    {"name", setting_string, AT(name), .required = true},
    {"former_name", setting_string, AT(former_name)},
    {"address", setting_remote_address, AT(address), .required = true},
    {"tls", setting_tls, AT(tls_config), .keys = client_tls_keys},
    {"scores", setting_scores, AT(route.scores)},
    {"send_incomplete", setting_send_incomplete, AT(route.send_incomplete)},
    {"alerts", setting_alerts, AT(route), .keys = pager_keys},
    {"only", setting_section, AT(route.only), .keys = filter_keys},
    {"except", setting_section, AT(route.except), .keys = filter_keys},
    {"oru", setting_section, AT(route.format), .keys = oru_format_keys},
    {"max_per_second", setting_real, AT(max_per_second), 0.01, 1e6},
    {"connect_timeout_seconds", SECONDS(limits.handshake_seconds)},
    {"reply_timeout_seconds", SECONDS(reply_seconds)},
    {"first_retry_seconds", SECONDS(first_retry_seconds)},
    {"longest_retry_seconds", SECONDS(longest_retry_seconds)},
    {"attempts_before_parking", setting_int, AT(attempts), 1, 1e6},
    {0},
};

static bool check_destination(const struct destination_settings *first,
                              const struct destination_settings *destination, struct error *err)
{
    for (const struct destination_settings *other = first; other < destination; other++) {
        if (strcmp(other->name, destination->name) == 0)
            return YAML_FAIL(destination->source, err,
                             "the destination on line %d is also named '%s'", other->source->line,
                             destination->name);
        if (other->route.key == destination->route.key)
            return YAML_FAIL(destination->source, err,
                             "'%s' would share the queue of '%s' on line %d; change a name or a "
                             "former_name",
                             destination->name, other->name, other->source->line);
    }
    return true;
}

static bool add_destination(struct setting setting, const struct yaml_node *entry)
{
    struct settings *settings = setting.target;
    struct destination_settings *destination =
        &settings->destinations[settings->destination_count++];

    *destination = (struct destination_settings){
        .route.scores = 1U << SCORE_NEWS2 | 1U << SCORE_GAPS,
        .limits = DEFAULT_CONNECTION_LIMITS,
        .reply_seconds = 30,
        .first_retry_seconds = 0.25,
        .longest_retry_seconds = 10,
        .attempts = 5,
        .source = entry,
    };
    if (!setting_read_map(setting, entry, destination))
        return false;
    destination->longest_retry_seconds =
        GREATER(destination->longest_retry_seconds, destination->first_retry_seconds);
    destination->route.key =
        route_key_of(destination->former_name ? destination->former_name : destination->name);
    settings->scoring.routes[settings->scoring.route_count++] = destination->route;
    return check_destination(settings->destinations, destination, setting.err);
}

bool setting_destinations(struct setting setting)
{
    struct settings *settings = setting.target;
    struct yaml_list list = yaml_list(setting.node);

    if (list.count > MOST_DESTINATIONS)
        return SETTING_FAIL(setting, "more than %d destinations", MOST_DESTINATIONS);
    settings->destinations =
        arena_zeroed(&settings->arena, list.count, sizeof *settings->destinations);
    for (size_t i = 0; i < list.count; i++) {
        if (!add_destination(setting, &list.items[i]))
            return false;
    }
    return true;
}
