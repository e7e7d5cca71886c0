/* A destination's oru section: how its results are written. */
#include "scoring/output/oru.h"
#include "settings/keys.h"

#include <ctype.h>

#define AT(member) offsetof(struct oru_format, member)

static const char *const versions[] = {"2.1", "2.2", "2.3",   "2.3.1", "2.4",   "2.5",   "2.5.1",
                                       "2.6", "2.7", "2.7.1", "2.8",   "2.8.1", "2.8.2", NULL};
static const char *const withdrawal_statuses[] = {"W", "D", NULL};

static bool setting_msh_address(struct setting setting)
{
    if (!setting_string(setting))
        return false;
    for (const char *c = setting.node->text; *c; c++) {
        if (strchr("|~\\&", *c) || iscntrl((unsigned char)*c))
            return SETTING_FAIL(setting, "%s cannot hold | ~ \\ & or a control character",
                                setting.key->name);
    }
    return true;
}

static bool setting_withdraw_with(struct setting setting)
{
    const char *status = "";

    if (!setting_word(setting_at(setting, setting.node, &status)))
        return false;
    *(bool *)setting.target = *status == 'D';
    return true;
}

static const struct key line_keys[] = {
    {"code", setting_string, offsetof(struct line_rule, code), .required = true},
    {"text", setting_string, offsetof(struct line_rule, text)},
    {"system", setting_string, offsetof(struct line_rule, system)},
    {0},
};

static bool read_line(struct setting setting, const struct yaml_node *entry, struct line_rule *rule)
{
    rule->line = entry->key;
    if (!oru_has_line(&setting.settings->scoring, rule->line))
        return YAML_FAIL(entry, setting.err,
                         "no result has a line '%s'; use its code in OBX-3, such as NEWS2_BAND",
                         rule->line);
    if (entry->kind == YAML_MAP)
        return setting_read_map(setting, entry, rule);
    rule->drop = text_is_any_case(text_of(entry->text), "drop");
    return rule->drop ||
           YAML_FAIL(entry, setting.err, "%s must be 'drop' or {code: ...}", entry->key);
}

/* Two lines under one code could pass a partial score off as a total. */
static bool check_code(struct setting setting, const struct line_rule *rules, size_t index)
{
    const struct yaml_node *map = setting.node;
    const char *code = rules[index].code;
    const char *holder =
        oru_has_line(&setting.settings->scoring, code) && !yaml_find(map, code) ? code : NULL;

    for (size_t i = 0; i < index; i++) {
        if (rules[i].code && strcmp(rules[i].code, code) == 0)
            holder = rules[i].line;
    }
    return !holder || YAML_FAIL(&map->items[index], setting.err,
                                "the line %s already has the code '%s'", holder, code);
}

static bool setting_lines(struct setting setting)
{
    struct oru_format *format = setting.target;
    const struct yaml_node *map = setting.node;

    if (!yaml_map(map, setting.err))
        return false;
    format->lines = arena_zeroed(&setting.settings->arena, map->count, sizeof *format->lines);
    format->line_count = map->count;
    for (size_t i = 0; i < map->count; i++) {
        if (!read_line(setting, &map->items[i], &format->lines[i]))
            return false;
        if (!format->lines[i].drop && !check_code(setting, format->lines, i))
            return false;
    }
    return true;
}

const struct key oru_format_keys[] = {
    {"sending_application", setting_msh_address, AT(sending_application)},
    {"sending_facility", setting_msh_address, AT(sending_facility)},
    {"receiving_application", setting_msh_address, AT(receiving_application)},
    {"receiving_facility", setting_msh_address, AT(receiving_facility)},
    {"version", setting_word, AT(version), .choices = versions},
    {"withdraw_with", setting_withdraw_with, AT(withdraw_with_d), .choices = withdrawal_statuses},
    {"lines", setting_lines, .keys = line_keys},
    {0},
};
