#include "scoring/state/records/timeline_node.h"

/* A leaf is unpacked with room for the entries that a message usually adds. */
enum { MOST_LEVELS = 32, SPARE_ENTRIES = 10 };
enum { SHORT_ENTRY_BYTES = 12, WORD = sizeof(uint64_t), BRANCH_BYTES = 3 * WORD };

/* An entry's time is a step from the one before. Steps wrap round, since hashes serve as times. */
static void pack_entry(struct buffer *out, const struct entry *entry, int64_t previous)
{
    char *at = buffer_reserve(out, 3 * LONGEST_PACKED_NUMBER + entry->payload.length);

    at = put_unsigned(at, (uint64_t)entry->time - (uint64_t)previous);
    at = put_unsigned(at, entry->kind);
    buffer_end_at(out, put_text(at, entry->payload));
}

/* No count is stored, so an entry added at the end only lengthens the record. */
static void pack_leaf(struct buffer *out, const struct timeline_node *leaf)
{
    const struct entry *entries = leaf->entries.items;

    if (leaf->untouched) {
        struct text last = entries[leaf->untouched - 1].payload;

        buffer_add(out,
                   (struct text){leaf->packed, (size_t)(last.at - leaf->packed) + last.length});
    }
    for (size_t i = leaf->untouched; i < leaf->entries.count; i++)
        pack_entry(out, &entries[i], i ? entries[i - 1].time : 0);
}

static void pack_branches(struct buffer *out, struct branches branches)
{
    char *at = buffer_reserve(out, branches.count * BRANCH_BYTES);

    for (size_t i = 0; i < branches.count; i++) {
        at = put_word(at, (uint64_t)branches.items[i].time);
        at = put_word(at, (uint64_t)branches.items[i].key);
        at = put_word(at, branches.items[i].kinds);
    }
    buffer_end_at(out, at);
}

static void pack_node(struct buffer *out, const struct record *record)
{
    const struct timeline_node *node = (const struct timeline_node *)record;

    pack_unsigned(out, node->level);
    if (node->level == 0)
        pack_leaf(out, node);
    else
        pack_branches(out, node->branches);
}

/* It works on local copies, which the compiler can keep in registers. */
static void unpack_leaf(struct unpacker *source, struct timeline_node *leaf, struct arena *arena)
{
    struct unpacker in = *source;
    size_t capacity = in.rest.length / SHORT_ENTRY_BYTES + SPARE_ENTRIES;
    struct entry *entries = arena_alloc(arena, capacity * sizeof *entries);
    size_t count = 0;
    size_t payload_bytes = 0;
    uint64_t time = 0;
    uint64_t kinds = 0;

    leaf->packed = in.rest.at;
    for (; in.rest.length; count++) {
        if (count == capacity) {
            size_t larger = capacity;

            entries = arena_grow(arena, entries, count, &larger, sizeof *entries);
            capacity = larger;
        }
        time += unpack_unsigned(&in);

        uint32_t kind = unpack_below(&in, UINT32_MAX);
        struct text payload = unpack_text(&in);
        kinds |= KIND_BIT(kind);
        payload_bytes += payload.length;
        entries[count] = (struct entry){(int64_t)time, payload, kind};
    }
    leaf->entries = (struct entries){entries, count, capacity};
    leaf->untouched = count;
    leaf->payload_bytes = payload_bytes;
    leaf->kinds = kinds;
    *source = in;
}

static void unpack_branches(struct unpacker *in, struct timeline_node *node, struct arena *arena)
{
    size_t count = in->rest.length / BRANCH_BYTES;
    const char *at = unpack_bytes(in, count * BRANCH_BYTES).at;
    struct branch *branches = arena_alloc(arena, (count + 1) * sizeof *branches);
    uint64_t kinds = 0;

    for (size_t i = 0; i < count; i++, at += BRANCH_BYTES) {
        branches[i] = (struct branch){.time = (int64_t)word_at(at),
                                      .key = (int64_t)word_at(at + WORD),
                                      .kinds = word_at(at + 2 * WORD)};
        kinds |= branches[i].kinds;
    }
    node->branches = (struct branches){branches, count, count + 1};
    node->kinds = kinds;
    in->damaged |= count == 0;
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
