/* Typed values from the tree of yaml.h, and scalars for writing. */
#include "base/utf8.h"
#include "parsers/spelling.h"
#include "parsers/yaml/yaml.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Errors quote no more of a value, and spelling is compared no further. */
enum { LONGEST_WORD = 64 };

static const char *const truth_words[] = {"false", "true", "no", "yes", "off", "on", NULL};

const struct yaml_node *yaml_find(const struct yaml_node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++) {
        if (strcmp(map->items[i].key, key) == 0)
            return &map->items[i];
    }
    return NULL;
}

bool yaml_blame(const struct yaml_node *node, struct error *err)
{
    error_prefix(err, "%s:%d", node->file, node->line);
    return false;
}

static bool fail_expecting(const struct yaml_node *node, const char *expected, struct error *err)
{
    static const char *const kinds[] = {
        [YAML_EMPTY] = "empty", [YAML_LIST] = "a list", [YAML_MAP] = "a map"};

    if (node->kind == YAML_SCALAR)
        return YAML_FAIL(node, err, "%s must be %s, not '%.*s'", node->key, expected, LONGEST_WORD,
                         node->text);
    return YAML_FAIL(node, err, "%s must be %s, not %s", node->key, expected, kinds[node->kind]);
}

bool yaml_map(const struct yaml_node *node, struct error *err)
{
    return !node || node->kind == YAML_MAP || node->kind == YAML_EMPTY ||
           fail_expecting(node, "a map of 'key: value' entries", err);
}

static bool check_key(const struct yaml_node *entry, const char *const *known, struct error *err)
{
    const char *nearest = known[0];
    struct buffer all = {0};

    for (const char *const *name = known; *name; name++) {
        if (strcmp(entry->key, *name) == 0)
            return true;
    }
    for (const char *const *name = known; *name; name++) {
        nearest = spelling_nearer(entry->key, nearest, *name);
        buffer_printf(&all, "%s%s", name == known ? "" : ", ", *name);
    }
    if (nearest && spelling_is_near(entry->key, nearest))
        error_set(err, "unknown key '%.*s'; did you mean '%s'?", LONGEST_WORD, entry->key, nearest);
    else
        error_set(err, "unknown key '%.*s'; the keys here are %s", LONGEST_WORD, entry->key,
                  buffer_string(&all));
    buffer_free(&all);
    yaml_blame(entry, err);
    return false;
}

bool yaml_check_keys(const struct yaml_node *map, const char *const *known, struct error *err)
{
    bool ok = yaml_map(map, err);

    for (size_t i = 0; ok && map && i < map->count; i++)
        ok = check_key(&map->items[i], known, err);
    return ok;
}

bool yaml_require(const struct yaml_node *map, const char *key, struct error *err)
{
    return !map || yaml_find(map, key) ||
           YAML_FAIL(map, err, "%s needs the key '%s'", map->key, key);
}

bool yaml_string(const struct yaml_node *node, const char **value, struct error *err)
{
    if (!node)
        return true;
    if (node->kind != YAML_SCALAR)
        return fail_expecting(node, "a single value", err);
    *value = node->text;
    return true;
}

bool yaml_integer(const struct yaml_node *node, int64_t least, int64_t most, int64_t *value,
                  struct error *err)
{
    struct error expected;
    char *end = NULL;

    if (!node)
        return true;
    errno = 0;
    int64_t number = strtoll(node->text, &end, 10);
    if (!errno && end != node->text && !*end && number >= least && number <= most) {
        *value = number;
        return true;
    }
    error_set(&expected, "a whole number from %" PRId64 " to %" PRId64, least, most);
    return fail_expecting(node, expected.text, err);
}

bool yaml_number(const struct yaml_node *node, double *value, struct error *err)
{
    char *end = NULL;

    if (!node)
        return true;
    double number = strtod(node->text, &end);
    if (end == node->text || *end || !isfinite(number))
        return fail_expecting(node, "a number", err);
    *value = number;
    return true;
}

static int word_index(struct text word, const char *const *names)
{
    for (int i = 0; names[i]; i++) {
        if (text_is_any_case(word, names[i]))
            return i;
    }
    return -1;
}

bool yaml_bool(const struct yaml_node *node, bool *value, struct error *err)
{
    if (!node)
        return true;
    int index = word_index(text_of(node->text), truth_words);
    if (index < 0)
        return fail_expecting(node, "true or false", err);
    *value = index % 2;
    return true;
}

bool yaml_choice(const struct yaml_node *node, const char *const *choices, int *index,
                 struct error *err)
{
    struct buffer expected = {0};

    if (!node)
        return true;
    int found = word_index(text_of(node->text), choices);
    if (found >= 0) {
        *index = found;
        return true;
    }
    for (int i = 0; choices[i]; i++)
        buffer_printf(&expected, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    fail_expecting(node, buffer_string(&expected), err);
    buffer_free(&expected);
    return false;
}

struct yaml_list yaml_list(const struct yaml_node *node)
{
    if (!node || node->kind == YAML_EMPTY)
        return (struct yaml_list){0};
    if (node->kind == YAML_LIST)
        return (struct yaml_list){node->items, node->count};
    return (struct yaml_list){node, 1};
}

/* Only words that no YAML reader takes for a number, a date, a truth value or nothing. */
static bool needs_quotes(struct text text)
{
    if (text.length == 0 || !(isalpha((unsigned char)text.at[0]) || text.at[0] == '/'))
        return true;
    for (size_t i = 0; i < text.length; i++) {
        if (!isalnum((unsigned char)text.at[i]) && !(text.at[i] && strchr("_-./", text.at[i])))
            return true;
    }
    return word_index(text, truth_words) >= 0 || text_is_any_case(text, "null");
}

/* Control characters, line separators, and what YAML does not allow in a file. */
static bool needs_escape(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
           code == 0xfeff || code == 0xfffe || code == 0xffff;
}

void yaml_add_scalar(struct buffer *out, struct text text)
{
    if (!needs_quotes(text)) {
        buffer_add(out, text);
        return;
    }
    buffer_add_char(out, '"');
    while (text.length) {
        struct text character = text_head(text, utf8_character_length(text));
        uint32_t code = character.length ? utf8_code_point(character) : 0;

        if (code == '"' || code == '\\')
            buffer_add_char(out, '\\');
        if (needs_escape(code))
            buffer_printf(out, "\\u%04" PRIX32, code ? code : 0xfffd);
        else
            buffer_add(out, character);
        text = text_skip(text, GREATER(character.length, 1));
    }
    buffer_add_char(out, '"');
}
