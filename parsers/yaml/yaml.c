/* Builds the tree from libyaml's events, so that each limit applies before the cost is paid. */
#include "parsers/yaml/yaml.h"

#include "base/hash.h"
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <yaml.h>

#define NO_BREAK_SPACE TEXT("\xc2\xa0")

struct anchor {
    const char *name;
    struct yaml_node node;
    size_t weight; /* the nodes that it stands for */
};

struct node_list {
    struct yaml_node *items;
    size_t count, capacity;
};

/* A list or a map whose end has not been read. A map's children are keys and values in turn. */
struct open_node {
    struct yaml_node node;
    const char *anchor;
    size_t first_child;
    size_t weight_before;
};

struct loader {
    struct arena *arena;
    const char *file;
    struct error *err;
    struct node_list children; /* of every open node; at the end, the root alone */
    struct open_node open[YAML_MOST_DEPTH];
    size_t depth;
    struct anchor anchors[YAML_MOST_ANCHORS];
    size_t anchor_count;
    size_t weight;
};

static const char *copy_string(struct loader *loader, const yaml_char_t *string)
{
    return string ? arena_copy(loader->arena, text_of((const char *)string)).at : NULL;
}

static bool awaits_key(const struct loader *loader)
{
    const struct open_node *parent = loader->depth ? &loader->open[loader->depth - 1] : NULL;

    return parent && parent->node.kind == YAML_MAP &&
           (loader->children.count - parent->first_child) % 2 == 0;
}

/* What errors call the next node: its key, or that of the list around it. */
static const char *next_key(const struct loader *loader)
{
    if (loader->depth == 0)
        return "the file";
    const struct yaml_node *parent = &loader->open[loader->depth - 1].node;
    if (parent->kind == YAML_LIST || awaits_key(loader))
        return parent->key;
    return loader->children.items[loader->children.count - 1].text;
}

static bool add_node(struct loader *loader, struct yaml_node node, const char *anchor,
                     size_t weight_before)
{
    if (awaits_key(loader) && node.kind != YAML_SCALAR)
        return YAML_FAIL(&node, loader->err, "a key must be a word, not a list or a map");
    if (++loader->weight > YAML_MOST_NODES)
        return YAML_FAIL(&node, loader->err, "more than %d values", YAML_MOST_NODES);
    if (anchor && loader->anchor_count == YAML_MOST_ANCHORS)
        return YAML_FAIL(&node, loader->err, "more than %d anchors", YAML_MOST_ANCHORS);
    if (anchor)
        loader->anchors[loader->anchor_count++] =
            (struct anchor){anchor, node, loader->weight - weight_before};
    LIST_APPEND(&loader->children, node);
    return true;
}

/* Text pasted from a document or a web page can have these, and YAML takes them for letters. */
static bool fail_no_break_space(const struct yaml_node *node, struct error *err)
{
    return YAML_FAIL(node, err, "this line has a no-break space; type its spaces again");
}

static bool add_scalar(struct loader *loader, struct yaml_node node, const yaml_event_t *event)
{
    struct text text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    bool empty = plain && !awaits_key(loader) &&
                 (text.length == 0 || text_is(text, "~") || text_is_any_case(text, "null"));

    if (memchr(text.at, '\0', text.length))
        return YAML_FAIL(&node, loader->err, "a value holds a NUL character");
    if (plain && (text_starts_with(text, NO_BREAK_SPACE) ||
                  text_equal(text_skip(text, GREATER(text.length, 2) - 2), NO_BREAK_SPACE)))
        return fail_no_break_space(&node, loader->err);
    if (!empty) {
        node.kind = YAML_SCALAR;
        node.text = arena_copy(loader->arena, text).at;
    }
    return add_node(loader, node, copy_string(loader, event->data.scalar.anchor), loader->weight);
}

/* An anchor is known only once its node has ended, so no alias can form a cycle. */
static bool add_alias(struct loader *loader, struct yaml_node place, const char *name)
{
    for (size_t i = loader->anchor_count; i-- > 0;) {
        struct yaml_node node = loader->anchors[i].node;

        if (strcmp(loader->anchors[i].name, name) != 0)
            continue;
        node.key = place.key;
        node.line = place.line;
        loader->weight += loader->anchors[i].weight - 1;
        return add_node(loader, node, NULL, 0);
    }
    return YAML_FAIL(&place, loader->err, "*%s refers to no earlier &%s", name, name);
}

static bool open_node(struct loader *loader, struct yaml_node node, enum yaml_kind kind,
                      const yaml_char_t *anchor)
{
    if (loader->depth == YAML_MOST_DEPTH)
        return YAML_FAIL(&node, loader->err, "nested more than %d deep", YAML_MOST_DEPTH);
    node.kind = kind;
    loader->open[loader->depth++] = (struct open_node){node, copy_string(loader, anchor),
                                                       loader->children.count, loader->weight};
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct yaml_node *a = left, *b = right;
    int order = strcmp(a->key, b->key);

    return order ? order : a->line - b->line;
}

/* Sorts the entries. */
static bool check_unique(struct yaml_node *entries, size_t count, struct error *err)
{
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(entries[i - 1].key, entries[i].key) == 0)
            return YAML_FAIL(&entries[i], err, "the key '%s' is already set on line %d",
                             entries[i].key, entries[i - 1].line);
    }
    return true;
}

/* Turns alternating keys and values into just the values. Returns how many there are. */
static size_t join_pairs(struct yaml_node *children, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        int line = children[2 * i].line;

        children[i] = children[2 * i + 1];
        children[i].line = line;
    }
    return count / 2;
}

static bool close_node(struct loader *loader)
{
    struct open_node open = loader->open[--loader->depth];
    size_t count = loader->children.count - open.first_child;

    if (count) {
        struct yaml_node *children = &loader->children.items[open.first_child];

        if (open.node.kind == YAML_MAP)
            count = join_pairs(children, count);
        open.node.count = count;
        open.node.items = memcpy(arena_alloc(loader->arena, count * sizeof *children), children,
                                 count * sizeof *children);
        if (open.node.kind == YAML_MAP && !check_unique(children, count, loader->err))
            return false;
    }
    loader->children.count = open.first_child;
    return add_node(loader, open.node, open.anchor, open.weight_before);
}

static struct yaml_node empty_node(const struct loader *loader, size_t line_from_0)
{
    return (struct yaml_node){YAML_EMPTY, (int)line_from_0 + 1, loader->file, next_key(loader), ""};
}

static bool take_event(struct loader *loader, const yaml_event_t *event)
{
    struct yaml_node node = empty_node(loader, event->start_mark.line);

    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        return loader->children.count == 0 ||
               YAML_FAIL(&node, loader->err, "a second document starts here; remove the '---'");
    case YAML_SCALAR_EVENT:
        return add_scalar(loader, node, event);
    case YAML_ALIAS_EVENT:
        return add_alias(loader, node, (const char *)event->data.alias.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return open_node(loader, node, YAML_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return open_node(loader, node, YAML_MAP, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return close_node(loader);
    default:
        return true;
    }
}

static int line_at(struct text bytes, size_t offset)
{
    int line = 1;

    for (size_t i = 0; i < LESSER(offset, bytes.length); i++)
        line += bytes.at[i] == '\n';
    return line;
}

static bool line_has_tab(struct text bytes, int line)
{
    struct text text = NO_TEXT;

    while (line-- > 0)
        text = text_split(&bytes, '\n');
    return text.length && memchr(text.at, '\t', text.length);
}

static bool fail_syntax(const struct loader *loader, const yaml_parser_t *parser, struct text bytes)
{
    struct yaml_node place = empty_node(loader, parser->problem_mark.line);
    struct error *err = loader->err;

    if (parser->error == YAML_MEMORY_ERROR)
        out_of_memory();
    if (parser->error == YAML_READER_ERROR) {
        place.line = line_at(bytes, parser->problem_offset);
        return YAML_FAIL(&place, err, "%s; save the file as UTF-8 text", parser->problem);
    }
    if (parser->error == YAML_SCANNER_ERROR && line_has_tab(bytes, place.line))
        return YAML_FAIL(&place, err, "%s; indent with spaces, not tabs", parser->problem);
    if (text_starts_with(bytes, TEXT("```")))
        return YAML_FAIL(&place, err, "remove the lines of ``` that were copied with the text");
    /* libyaml may notice a mistake only some lines after it. */
    const char *pasted = memmem(bytes.at, bytes.length, ":\xc2\xa0", 3);
    if (pasted) {
        place.line = line_at(bytes, (size_t)(pasted - bytes.at));
        return fail_no_break_space(&place, err);
    }
    if (!parser->context)
        return YAML_FAIL(&place, err, "not valid YAML: %s", parser->problem);
    return YAML_FAIL(&place, err, "not valid YAML: %s, %s that starts on line %zu", parser->problem,
                     parser->context, parser->context_mark.line + 1);
}

static bool take_events(struct loader *loader, struct text bytes)
{
    yaml_parser_t parser;
    yaml_event_t event;
    bool ok = true, ended = false;

    if (!yaml_parser_initialize(&parser))
        out_of_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)(bytes.length ? bytes.at : ""),
                                 bytes.length);
    while (ok && !ended) {
        ok = yaml_parser_parse(&parser, &event) ? take_event(loader, &event)
                                                : fail_syntax(loader, &parser, bytes);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return ok;
}

const struct yaml_node *yaml_load(struct arena *arena, const char *name, struct text bytes,
                                  struct error *err)
{
    struct loader loader = {arena, arena_copy(arena, text_of(name)).at, err};
    struct yaml_node *root = NULL;

    if (bytes.length > YAML_MOST_BYTES) {
        error_set(err, "%s: larger than %d MiB", name, YAML_MOST_BYTES >> 20);
    } else if (take_events(&loader, bytes)) {
        root = arena_alloc(arena, sizeof *root);
        *root = loader.children.count ? loader.children.items[0] : empty_node(&loader, 0);
    }
    free(loader.children.items);
    return root;
}

/* Stops just past the limit, so that an endless file is refused too. */
static bool read_stream(FILE *file, struct buffer *bytes)
{
    while (!feof(file) && !ferror(file) && bytes->length <= YAML_MOST_BYTES) {
        char *room = buffer_reserve(bytes, BUFSIZ);

        bytes->length += fread(room, 1, BUFSIZ, file);
    }
    return !ferror(file);
}

const struct yaml_node *yaml_load_file(struct arena *arena, const char *path, struct error *err)
{
    FILE *file = fopen(path, "rbe");
    struct buffer bytes = {0};
    const struct yaml_node *root = NULL;

    if (file && read_stream(file, &bytes))
        root = yaml_load(arena, path, buffer_text(&bytes), err);
    else
        error_set(err, "%s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    buffer_free(&bytes);
    return root;
}

uint64_t yaml_digest(const struct yaml_node *node, uint64_t seed)
{
    return yaml_digest_without(node, seed, NULL);
}

uint64_t yaml_digest_without(const struct yaml_node *node, uint64_t seed, const char *key)
{
    struct node_list pending = {0};

    LIST_APPEND(&pending, *node);
    while (pending.count) {
        struct yaml_node next = pending.items[--pending.count];
        const struct yaml_node *left_out = key ? yaml_find(&next, key) : NULL;

        seed = hash_text(text_of(next.key), seed + next.kind);
        seed = hash_text(text_of(next.text), seed + next.count - (left_out != NULL));
        for (size_t i = 0; i < next.count; i++) {
            if (&next.items[i] != left_out)
                LIST_APPEND(&pending, next.items[i]);
        }
    }
    free(pending.items);
    return seed;
}
