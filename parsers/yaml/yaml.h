/* yaml.h - a YAML file as a small tree whose nodes know their file and line.
 *
 * Every error reads "FILE:LINE: cause". A getter given NULL, which is what yaml_find() returns for
 * an absent key, succeeds and leaves its result alone, so a default is set before the call:
 *
 *     yaml_check_keys(root, known, err) && yaml_require(root, "name", err) &&
 *         yaml_string(yaml_find(root, "name"), &name, err)
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum {
    YAML_MOST_BYTES = 16 << 20,
    YAML_MOST_DEPTH = 32,
    YAML_MOST_ANCHORS = 256,
    YAML_MOST_NODES = 1 << 20, /* with every alias written out */
};

/* YAML_EMPTY is a file with nothing in it, or a value that is blank, ~ or null. */
enum yaml_kind { YAML_EMPTY, YAML_SCALAR, YAML_LIST, YAML_MAP };

struct yaml_node {
    enum yaml_kind kind;
    int line; /* from 1; in a map, that of the key */
    const char *file;
    const char *key;               /* its key in a map, or else the key of the list that holds it */
    const char *text;              /* a scalar, in UTF-8; otherwise "" */
    const struct yaml_node *items; /* of a list or a map, in the file's order */
    size_t count;
};

/* These return the root, which lives in the arena with all its strings, or NULL. They refuse
 * duplicate keys and a second document. `name` stands for the file in errors. */
const struct yaml_node *yaml_load_file(struct arena *arena, const char *path, struct error *err);
const struct yaml_node *yaml_load(struct arena *arena, const char *name, struct text bytes,
                                  struct error *err);

/* A hash of the keys and values, which comments and layout do not change. */
uint64_t yaml_digest(const struct yaml_node *node, uint64_t seed);
/* The same, as if no map had that key. */
uint64_t yaml_digest_without(const struct yaml_node *node, uint64_t seed, const char *key);

/* NULL if `map` is NULL, is no map, or lacks the key. */
const struct yaml_node *yaml_find(const struct yaml_node *map, const char *key);

/* Puts the node's file and line before the cause in err, and is false. */
bool yaml_blame(const struct yaml_node *node, struct error *err);

/* Sets an error at the node, and is false. */
#define YAML_FAIL(node, err, ...) (error_set(err, __VA_ARGS__), yaml_blame(node, err), false)

/* Checks that the node is a map, or empty. Its items are then its entries. */
MUST_CHECK bool yaml_map(const struct yaml_node *node, struct error *err);

/* The same, and that each key is among `known`, which ends with NULL. The error for one that is not
 * names the nearest. */
MUST_CHECK bool yaml_check_keys(const struct yaml_node *map, const char *const *known,
                                struct error *err);
MUST_CHECK bool yaml_require(const struct yaml_node *map, const char *key, struct error *err);

MUST_CHECK bool yaml_string(const struct yaml_node *node, const char **value, struct error *err);
MUST_CHECK bool yaml_integer(const struct yaml_node *node, int64_t least, int64_t most,
                             int64_t *value, struct error *err);
/* Always finite. */
MUST_CHECK bool yaml_number(const struct yaml_node *node, double *value, struct error *err);
/* true, yes or on, and their opposites, in any letter case. */
MUST_CHECK bool yaml_bool(const struct yaml_node *node, bool *value, struct error *err);
/* The index of the word among `choices`, which ends with NULL, in any letter case. */
MUST_CHECK bool yaml_choice(const struct yaml_node *node, const char *const *choices, int *index,
                            struct error *err);

struct yaml_list {
    const struct yaml_node *items;
    size_t count;
};

/* A scalar or a map is taken as a list of one, and NULL or an empty node as a list of none. */
struct yaml_list yaml_list(const struct yaml_node *node);

/* Writes text so that it reads back as itself, as a key or a value, in block or flow style. Bytes
 * that are not UTF-8 become U+FFFD. */
void yaml_add_scalar(struct buffer *out, struct text text);
