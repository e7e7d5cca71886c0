#include "scoring/state/timeline_node.h"

/* A leaf is unpacked with room for the entries that a message usually adds. */
enum { MOST_LEVELS = 32, SHORT_ENTRY_BYTES = 12, SPARE_ENTRIES = 10 };

/* An entry's time is a step from the one before. Steps wrap round, since hashes serve as times. */
static void pack_entry(struct buffer *out, const struct entry *entry, int64_t previous)
{
    struct text payload = entry->payload;
    size_t length = out->length;
    char *start = buffer_reserve(out, 3 * LONGEST_PACKED_NUMBER + payload.length);
    char *at = put_unsigned(start, (uint64_t)entry->time - (uint64_t)previous);

    at = put_unsigned(put_unsigned(at, entry->kind), payload.length);
    memcpy(at, payload.at, payload.length);
    out->length = length + (size_t)(at - start) + payload.length;
}

/* No count is stored, so an entry added at the end only lengthens the record. */
static void pack_node(struct buffer *out, const struct record *record)
{
    const struct timeline_node *node = (const struct timeline_node *)record;

    pack_unsigned(out, node->level);
    for (size_t i = 0; i < node->entries.count; i++)
        pack_entry(out, &node->entries.items[i], i ? node->entries.items[i - 1].time : 0);
    for (size_t i = 0; i < node->branches.count; i++) {
        pack_word(out, (uint64_t)node->branches.items[i].time);
        pack_word(out, (uint64_t)node->branches.items[i].key);
        pack_word(out, node->branches.items[i].kinds);
    }
}

/* These two work on local copies, which the compiler can keep in registers. */
static void unpack_leaf(struct unpacker *source, struct timeline_node *node, struct arena *arena)
{
    struct unpacker in = *source;
    struct entries entries = {.capacity = in.rest.length / SHORT_ENTRY_BYTES + SPARE_ENTRIES};
    uint64_t time = 0;
    uint64_t kinds = 0;

    entries.items = arena_alloc(arena, entries.capacity * sizeof *entries.items);
    while (in.rest.length) {
        time += unpack_unsigned(&in);

        uint32_t kind = unpack_below(&in, UINT32_MAX);
        struct text payload = unpack_text(&in);
        kinds |= KIND_BIT(kind);
        ARENA_APPEND(arena, &entries, ((struct entry){(int64_t)time, payload, kind}));
    }
    node->entries = entries;
    node->kinds = kinds;
    *source = in;
}

static void unpack_branches(struct unpacker *source, struct timeline_node *node,
                            struct arena *arena)
{
    struct unpacker in = *source;
    size_t count = GREATER(in.rest.length / (3 * sizeof(uint64_t)), 1);
    struct branch *branches = arena_alloc(arena, (count + 1) * sizeof *branches);
    uint64_t kinds = 0;

    for (size_t i = 0; i < count; i++) {
        branches[i].time = (int64_t)unpack_word(&in);
        branches[i].key = (int64_t)unpack_word(&in);
        kinds |= branches[i].kinds = unpack_word(&in);
        branches[i].node = NULL;
    }
    node->branches = (struct branches){branches, count, count + 1};
    node->kinds = kinds;
    *source = in;
}

static void unpack_node(struct unpacker *in, struct record *record, struct arena *arena)
{
    struct timeline_node *node = (struct timeline_node *)record;

    node->level = unpack_below(in, MOST_LEVELS);
    if (node->level == 0)
        unpack_leaf(in, node, arena);
    else
        unpack_branches(in, node, arena);
}

const struct record_class timeline_node_class = {
    RECORD_TIMELINE, {sizeof(struct timeline_node)}, pack_node, unpack_node};
