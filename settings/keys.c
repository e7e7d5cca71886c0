#include "settings/keys.h"

#include <math.h>

static const char *const *key_names(struct arena *arena, const struct key *keys)
{
    size_t count = 0;

    while (keys[count].name)
        count++;
    const char **names = arena_zeroed(arena, count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = keys[i].name;
    return names;
}

bool setting_read_map(struct setting setting, const struct yaml_node *node, void *target)
{
    const struct key *keys = setting.key->keys;

    if (!yaml_check_keys(node, key_names(&setting.settings->arena, keys), setting.err))
        return false;
    for (const struct key *key = keys; key->name; key++) {
        struct setting entry = {setting.settings, key, yaml_find(node, key->name),
                                (char *)target + key->offset, setting.err};

        if (key->required && !yaml_require(node, key->name, setting.err))
            return false;
        if ((entry.node || key->always) && !key->read(entry))
            return false;
    }
    return true;
}

bool setting_section(struct setting setting)
{
    return setting_read_map(setting, setting.node, setting.target);
}

bool setting_string(struct setting setting)
{
    if (!yaml_string(setting.node, setting.target, setting.err))
        return false;
    return *setting.node->text || SETTING_FAIL(setting, "%s cannot be empty", setting.node->key);
}

bool setting_word(struct setting setting)
{
    int index = 0;

    if (!yaml_choice(setting.node, setting.key->choices, &index, setting.err))
        return false;
    *(const char **)setting.target = setting.key->choices[index];
    return true;
}

bool setting_path(struct setting setting)
{
    const char **path = setting.target;
    const char *file = setting.settings->path, *slash = strrchr(file, '/');
    struct buffer joined = {0};

    if (!setting_string(setting))
        return false;
    if (**path == '~')
        return SETTING_FAIL(setting, "%s: write the path in full, without ~", setting.node->key);
    if (**path != '/' && slash) {
        buffer_printf(&joined, "%.*s/%s", (int)(slash - file), file, *path);
        *path = arena_copy(&setting.settings->arena, buffer_text(&joined)).at;
        buffer_free(&joined);
    }
    return true;
}

/* An empty list could mean everyone or no one, so it is refused. */
bool setting_names(struct setting setting)
{
    struct yaml_list list = yaml_list(setting.node);
    struct name_list *names = setting.target;

    if (list.count == 0)
        return SETTING_FAIL(setting, "%s is empty: name at least one, or leave the key out",
                            setting.node->key);
    names->items = arena_zeroed(&setting.settings->arena, list.count, sizeof *names->items);
    names->count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        if (!setting_string(setting_at(setting, &list.items[i], &names->items[i])))
            return false;
        if (setting.node->kind == YAML_SCALAR && strchr(names->items[i], ','))
            return SETTING_FAIL(setting, "%s: put a list in brackets, as in [%s]",
                                setting.node->key, names->items[i]);
    }
    return true;
}

bool setting_bool(struct setting setting)
{
    return yaml_bool(setting.node, setting.target, setting.err);
}

bool setting_int64(struct setting setting)
{
    return yaml_integer(setting.node, (int64_t)setting.key->least, (int64_t)setting.key->most,
                        setting.target, setting.err);
}

bool setting_int(struct setting setting)
{
    int64_t number = 0;
    bool ok = setting_int64(setting_at(setting, setting.node, &number));

    *(int *)setting.target = (int)number;
    return ok;
}

bool setting_size(struct setting setting)
{
    int64_t number = 0;
    bool ok = setting_int64(setting_at(setting, setting.node, &number));

    *(size_t *)setting.target = (size_t)number;
    return ok;
}

bool setting_real(struct setting setting)
{
    const struct key *key = setting.key;
    double *number = setting.target;

    if (!yaml_number(setting.node, number, setting.err))
        return false;
    return (*number >= key->least && *number <= key->most) ||
           SETTING_FAIL(setting, "%s must be from %.10g to %.10g, not '%s'", key->name, key->least,
                        key->most, setting.node->text);
}

bool setting_period(struct setting setting)
{
    double number = 0;

    if (!setting_real(setting_at(setting, setting.node, &number)))
        return false;
    *(int64_t *)setting.target = llround(number * (double)setting.key->unit);
    return true;
}
