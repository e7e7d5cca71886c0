/* patient_id and the mapping section. scoring/mapping/ judges each rule; this adds its line. */
#include "settings/keys.h"

struct patient_id_rule {
    const char *type, *authority;
};

static bool setting_link_types(struct setting setting)
{
    struct name_list types = {0};

    if (!setting_names(setting_at(setting, setting.node, &types)))
        return false;
    for (size_t i = 0; i < types.count; i++) {
        if (!mapping_add_link_type(setting.settings->mapping, types.items[i], setting.err))
            return yaml_blame(setting.node, setting.err);
    }
    return true;
}

const struct key patient_id_keys[] = {
    {"type", setting_string, offsetof(struct patient_id_rule, type)},
    {"authority", setting_string, offsetof(struct patient_id_rule, authority)},
    {"link_types", setting_link_types},
    {0},
};

bool setting_patient_id(struct setting setting)
{
    struct patient_id_rule rule = {0};

    if (!setting_read_map(setting, setting.node, &rule))
        return false;
    mapping_set_patient_id(setting.settings->mapping, rule.type, rule.authority);
    return true;
}

static bool read_values(struct setting setting, const struct value_rule **values, size_t *count)
{
    const struct yaml_node *map = setting.node;

    if (!yaml_map(map, setting.err))
        return false;
    struct value_rule *rules = arena_zeroed(&setting.settings->arena, map->count, sizeof *rules);
    for (size_t i = 0; i < map->count; i++) {
        rules[i].sent = map->items[i].key;
        if (!setting_string(setting_at(setting, &map->items[i], &rules[i].meaning)))
            return false;
    }
    *values = rules;
    *count = map->count;
    return true;
}

static bool setting_observation_values(struct setting setting)
{
    struct observation_rule *rule = setting.target;

    return read_values(setting, &rule->values, &rule->value_count);
}

static const struct key observation_keys[] = {
    {"code", setting_string, offsetof(struct observation_rule, code), .required = true},
    {"system", setting_string, offsetof(struct observation_rule, system)},
    {"concept", setting_string, offsetof(struct observation_rule, concept), .required = true},
    {"unit", setting_string, offsetof(struct observation_rule, unit)},
    {"values", setting_observation_values},
    {0},
};

static bool setting_observations(struct setting setting)
{
    struct yaml_list list = yaml_list(setting.node);

    for (size_t i = 0; i < list.count; i++) {
        struct observation_rule rule = {0};

        if (!setting_read_map(setting, &list.items[i], &rule))
            return false;
        if (!mapping_add_observation(setting.settings->mapping, &rule, setting.err))
            return yaml_blame(&list.items[i], setting.err);
    }
    return true;
}

static bool setting_field_values(struct setting setting)
{
    struct field_rule *rule = setting.target;

    return read_values(setting, &rule->values, &rule->value_count);
}

static const struct key field_rule_keys[] = {
    {"from", setting_string, offsetof(struct field_rule, from)},
    {"values", setting_field_values},
    {"default", setting_string, offsetof(struct field_rule, fallback)},
    {0},
};

static bool setting_field(struct setting setting)
{
    struct field_rule rule = {.concept = setting.key->name};

    if (!setting_read_map(setting, setting.node, &rule))
        return false;
    if (!rule.from && !rule.fallback && !rule.value_count)
        return SETTING_FAIL(setting, "%s needs the key 'from' or 'default'", rule.concept);
    return mapping_add_field(setting.settings->mapping, &rule, setting.err) ||
           yaml_blame(setting.node, setting.err);
}

static const struct key field_keys[] = {
    {"triage_category", setting_field, .keys = field_rule_keys},
    {"arrival_mode", setting_field, .keys = field_rule_keys},
    {"referral_source", setting_field, .keys = field_rule_keys},
    {"spo2_scale", setting_field, .keys = field_rule_keys},
    {"pregnant", setting_field, .keys = field_rule_keys},
    {"end_of_life", setting_field, .keys = field_rule_keys},
    {"delivery_time", setting_field, .keys = field_rule_keys},
    {0},
};

static bool setting_dispositions(struct setting setting)
{
    const struct value_rule *rules = NULL;
    size_t count = 0;

    if (!read_values(setting, &rules, &count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!mapping_add_disposition(setting.settings->mapping, rules[i], setting.err))
            return yaml_blame(&setting.node->items[i], setting.err);
    }
    return true;
}

const struct key mapping_keys[] = {
    {"observations", setting_observations, .keys = observation_keys},
    {"fields", setting_section, .keys = field_keys},
    {"dispositions", setting_dispositions},
    {0},
};
