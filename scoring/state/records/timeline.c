#include "scoring/state/records/timeline.h"

#include "scoring/state/records/timeline_node.h"

/* A message unpacks a few nodes and repacks one or two, so small nodes are fast ones. An
 * entry counts for what it takes unpacked, since many short ones are slower than a few long. */
enum { LEAF_BYTES = 900, ENTRY_OVERHEAD = 32, MOST_BRANCHES = 24 };

/* The root holds the latest leaves itself, and all the older ones in a tree under its first branch.
 * So the end of a timeline, where a feed reads and writes, is always one step from the root. */
enum { MOST_ROOT_BRANCHES = 12, LEAVES_KEPT_AT_ROOT = 3 };

struct timeline timeline_open(struct workspace *workspace, int64_t root_key, int64_t owner)
{
    struct timeline_node *root = workspace_load(workspace, root_key, &timeline_node_class);

    root->is_root = true;
    root->record.owner = owner;
    return (struct timeline){workspace, root};
}

static struct timeline_node *new_node(struct workspace *workspace, const struct timeline_node *kin)
{
    struct timeline_node *node = workspace_add(workspace, &timeline_node_class);

    node->record.owner = kin->record.owner;
    return node;
}

static struct timeline_node *load_child(struct workspace *workspace, struct timeline_node *node,
                                        struct branch *branch)
{
    branch->node = workspace_require(workspace, branch->key, &timeline_node_class);
    branch->node->record.owner = node->record.owner;
    /* Levels must fall, or a damaged tree could be walked for ever. */
    if (branch->node->level + 1 != node->level && !(node->is_root && branch->node->level == 0)) {
        workspace_report_damage(workspace, branch->key);
        branch->node = new_node(workspace, node);
    }
    return branch->node;
}

static inline struct timeline_node *child(struct workspace *workspace, struct timeline_node *node,
                                          size_t index)
{
    struct branch *branch = &node->branches.items[index];

    return branch->node ? branch->node : load_child(workspace, node, branch);
}

/* Searches go from the end, where nearly all of a feed's times are. */
static size_t branch_for(const struct timeline_node *node, int64_t time)
{
    size_t index = node->branches.count - 1;

    while (index > 0 && node->branches.items[index].time > time)
        index--;
    return index;
}

static size_t count_up_to(const struct timeline_node *leaf, int64_t time)
{
    size_t count = leaf->entries.count;

    while (count > 0 && leaf->entries.items[count - 1].time > time)
        count--;
    return count;
}

static size_t moment_start(const struct timeline_node *leaf, size_t index)
{
    while (index > 0 && leaf->entries.items[index - 1].time == leaf->entries.items[index].time)
        index--;
    return index;
}

struct search {
    struct workspace *workspace;
    const struct kinds *kinds;
    int64_t from, to;
};

/* An entry in its leaf; or no leaf, if nothing was found. */
struct found {
    const struct timeline_node *leaf;
    size_t index;
};

static inline struct moment moment_of(struct found found)
{
    if (!found.leaf)
        return (struct moment){0};

    const struct entry *entries = found.leaf->entries.items;
    int64_t time = entries[found.index].time;
    size_t start = found.index;
    size_t end = found.index + 1;

    while (start > 0 && entries[start - 1].time == time)
        start--;
    while (end < found.leaf->entries.count && entries[end].time == time)
        end++;
    return (struct moment){time, entries + start, end - start};
}

static inline struct found latest_in_leaf(const struct search *search,
                                          const struct timeline_node *leaf)
{
    const struct entry *entries = leaf->entries.items;

    for (size_t i = count_up_to(leaf, search->to); i-- > 0 && entries[i].time >= search->from;) {
        if (kinds_have(*search->kinds, entries[i].kind))
            return (struct found){leaf, i};
    }
    return (struct found){0};
}

static inline struct found earliest_in_leaf(const struct search *search,
                                            const struct timeline_node *leaf)
{
    const struct entry *entries = leaf->entries.items;
    size_t i = search->from == INT64_MIN ? 0 : count_up_to(leaf, search->from - 1);

    for (; i < leaf->entries.count && entries[i].time <= search->to; i++) {
        if (kinds_have(*search->kinds, entries[i].kind))
            return (struct found){leaf, i};
    }
    return (struct found){0};
}

static struct found latest_in_branches(const struct search *search, struct timeline_node *node);
static struct found earliest_in_branches(const struct search *search, struct timeline_node *node);

static inline struct found find_latest(const struct search *search, struct timeline_node *node)
{
    return node->level ? latest_in_branches(search, node) : latest_in_leaf(search, node);
}

static inline struct found find_earliest(const struct search *search, struct timeline_node *node)
{
    return node->level ? earliest_in_branches(search, node) : earliest_in_leaf(search, node);
}

static struct found latest_in_branches(const struct search *search, struct timeline_node *node)
{
    struct found found = {0};

    for (size_t i = branch_for(node, search->to) + 1; i-- > 0 && !found.leaf;) {
        if (search->kinds->bits & node->branches.items[i].kinds)
            found = find_latest(search, child(search->workspace, node, i));
        if (node->branches.items[i].time <= search->from)
            break;
    }
    return found;
}

static struct found earliest_in_branches(const struct search *search, struct timeline_node *node)
{
    struct found found = {0};

    for (size_t i = branch_for(node, search->from); i < node->branches.count && !found.leaf; i++) {
        if (i > 0 && node->branches.items[i].time > search->to)
            break;
        if (search->kinds->bits & node->branches.items[i].kinds)
            found = find_earliest(search, child(search->workspace, node, i));
    }
    return found;
}

uint64_t timeline_kind_bits(struct timeline timeline)
{
    return timeline.root->kinds;
}

void timeline_find_latest(struct timeline timeline, const struct kinds *kinds, int64_t from,
                          int64_t to, struct moment *moment)
{
    struct found found = {0};

    if (kinds->bits & timeline.root->kinds)
        found = find_latest(&(struct search){timeline.workspace, kinds, from, to}, timeline.root);
    *moment = moment_of(found);
}

void timeline_find_earliest(struct timeline timeline, const struct kinds *kinds, int64_t from,
                            int64_t to, struct moment *moment)
{
    struct found found = {0};

    if (kinds->bits & timeline.root->kinds)
        found = find_earliest(&(struct search){timeline.workspace, kinds, from, to}, timeline.root);
    *moment = moment_of(found);
}

/* Brings what a node knows of itself up to date after it has lost entries or branches. */
static void refresh(struct timeline_node *node)
{
    node->kinds = 0;
    node->payload_bytes = 0;
    node->untouched = LESSER(node->untouched, node->entries.count);
    for (size_t i = 0; i < node->entries.count; i++) {
        node->kinds |= KIND_BIT(node->entries.items[i].kind);
        node->payload_bytes += node->entries.items[i].payload.length;
    }
    for (size_t i = 0; i < node->branches.count; i++)
        node->kinds |= node->branches.items[i].kinds;
    node->record.changed = true;
    node->record.deleted = node->kinds == 0;
    if (node->record.deleted)
        node->level = 0;
}

#define INSERT_AT(arena, list, index, value)                                                       \
    do {                                                                                           \
        ARENA_APPEND(arena, list, value);                                                          \
        if ((index) + 1 < (list)->count) {                                                         \
            memmove((list)->items + (index) + 1, (list)->items + (index),                          \
                    ((list)->count - 1 - (index)) * sizeof(value));                                \
            (list)->items[index] = (value);                                                        \
        }                                                                                          \
    } while (0)

#define REMOVE_AT(list, index)                                                                     \
    memmove((list)->items + (index), (list)->items + (index) + 1,                                  \
            (--(list)->count - (index)) * sizeof *(list)->items)

/* Moves a node's entries or branches from `index` on into a new node, and returns its branch. */
static struct branch split_off(struct workspace *workspace, struct timeline_node *node,
                               size_t index)
{
    struct timeline_node *right = new_node(workspace, node);
    int64_t time = node->level ? node->branches.items[index].time : node->entries.items[index].time;

    right->level = node->level;
    for (size_t i = index; i < node->entries.count; i++)
        ARENA_APPEND(&workspace->arena, &right->entries, node->entries.items[i]);
    for (size_t i = index; i < node->branches.count; i++)
        ARENA_APPEND(&workspace->arena, &right->branches, node->branches.items[i]);
    node->entries.count -= right->entries.count;
    node->branches.count -= right->branches.count;
    refresh(node);
    refresh(right);
    return (struct branch){time, right->kinds, right->record.key, right};
}

/* Where a full node should divide, or 0. A timeline that grows at its end leaves full nodes
 * behind it, and never rewrites them. */
static size_t split_point(const struct timeline_node *node, bool grew_at_end)
{
    size_t count = node->level ? node->branches.count : node->entries.count;

    if (node->level)
        return count <= MOST_BRANCHES ? 0 : grew_at_end ? count - 1 : count / 2;
    if (count * ENTRY_OVERHEAD + node->payload_bytes <= LEAF_BYTES)
        return 0;

    size_t middle = grew_at_end ? 0 : moment_start(node, count / 2);
    return middle ? middle : moment_start(node, count - 1);
}

static void note_kinds(struct timeline_node *node, size_t index, const struct timeline_node *below)
{
    node->record.changed |= node->branches.items[index].kinds != below->kinds;
    node->branches.items[index].kinds = below->kinds;
}

static void split_if_full(struct workspace *workspace, struct timeline_node *node, size_t index,
                          bool grew_at_end)
{
    struct timeline_node *below = child(workspace, node, index);
    size_t point = node->is_root && below->level ? 0 : split_point(below, grew_at_end);

    if (point) {
        struct branch right = split_off(workspace, below, point);

        INSERT_AT(&workspace->arena, &node->branches, index + 1, right);
        node->record.changed = true;
    }
    note_kinds(node, index, below);
}

/* Returns whether the entry is now the last under the node. */
static bool insert(struct workspace *workspace, struct timeline_node *node, struct entry entry,
                   bool rightmost)
{
    node->kinds |= KIND_BIT(entry.kind);
    if (node->level == 0) {
        size_t index = count_up_to(node, entry.time);

        INSERT_AT(&workspace->arena, &node->entries, index, entry);
        node->payload_bytes += entry.payload.length;
        node->untouched = LESSER(node->untouched, index);
        node->record.changed = true;
        node->record.deleted = false;
        return rightmost && index + 1 == node->entries.count;
    }

    size_t index = branch_for(node, entry.time);
    bool at_end = insert(workspace, child(workspace, node, index), entry,
                         rightmost && index + 1 == node->branches.count);
    split_if_full(workspace, node, index, at_end);
    return at_end;
}

/* The top of a tree keeps its key, so the tree grows by moving the top's contents down. */
static void deepen_if_full(struct workspace *workspace, struct timeline_node *top, bool grew_at_end)
{
    unsigned level = top->level;

    if (!split_point(top, grew_at_end))
        return;

    struct branch only = split_off(workspace, top, 0);
    ARENA_APPEND(&workspace->arena, &top->branches, only);
    top->level = level + 1;
    refresh(top);
    split_if_full(workspace, top, 0, grew_at_end);
}

static void append_leaf(struct workspace *workspace, struct timeline_node *node, struct branch leaf)
{
    node->kinds |= leaf.kinds;
    if (node->level <= 1) {
        ARENA_APPEND(&workspace->arena, &node->branches, leaf);
        node->record.changed = true;
        return;
    }

    size_t last = node->branches.count - 1;
    append_leaf(workspace, child(workspace, node, last), leaf);
    split_if_full(workspace, node, last, true);
}

/* The tree of older leaves, which is made from the root's first leaf if there is none yet. */
static struct timeline_node *archive_of(struct workspace *workspace, struct timeline_node *root)
{
    struct branch *first = &root->branches.items[0];

    if (child(workspace, root, 0)->level == 0) {
        struct timeline_node *archive = new_node(workspace, root);

        archive->level = 1;
        append_leaf(workspace, archive, *first);
        *first = (struct branch){first->time, archive->kinds, archive->record.key, archive};
    }
    return first->node;
}

static void archive_old_leaves(struct workspace *workspace, struct timeline_node *root)
{
    struct timeline_node *archive = archive_of(workspace, root);

    while (root->branches.count > 1 + LEAVES_KEPT_AT_ROOT) {
        append_leaf(workspace, archive, root->branches.items[1]);
        deepen_if_full(workspace, archive, true);
        REMOVE_AT(&root->branches, 1);
    }
    note_kinds(root, 0, archive);
    root->record.changed = true;
}

static void add_entry(struct timeline timeline, struct entry entry)
{
    struct workspace *workspace = timeline.workspace;
    struct timeline_node *root = timeline.root;
    bool at_end = insert(workspace, root, entry, true);

    if (root->level == 0) {
        deepen_if_full(workspace, root, at_end);
        return;
    }
    if (root->branches.count > MOST_ROOT_BRANCHES)
        archive_old_leaves(workspace, root);

    /* It is loaded if anything has been added under it. */
    struct timeline_node *first = root->branches.items[0].node;
    if (first && first->level) {
        deepen_if_full(workspace, first, at_end);
        root->record.changed |= root->level != first->level + 1;
        root->level = first->level + 1;
    }
}

void timeline_add(struct timeline timeline, int64_t time, unsigned kind, struct text payload)
{
    struct text copy = arena_copy(&timeline.workspace->arena, payload);

    add_entry(timeline, (struct entry){time, copy, kind, .fresh = true});
}

void timeline_add_old(struct timeline timeline, int64_t time, unsigned kind, struct text payload)
{
    add_entry(timeline, (struct entry){time, payload, kind});
}

static void remove_under(struct workspace *workspace, struct timeline_node *node, int64_t time,
                         size_t offset)
{
    if (node->level == 0) {
        size_t end = count_up_to(node, time);
        size_t index = end ? moment_start(node, end - 1) + offset : 0;

        if (index < end) {
            REMOVE_AT(&node->entries, index);
            node->untouched = LESSER(node->untouched, index);
        }
    } else {
        size_t index = branch_for(node, time);
        struct timeline_node *below = child(workspace, node, index);

        remove_under(workspace, below, time, offset);
        note_kinds(node, index, below);
        if (below->record.deleted)
            REMOVE_AT(&node->branches, index);
    }
    refresh(node);
}

void timeline_remove(struct timeline timeline, int64_t time, size_t index)
{
    remove_under(timeline.workspace, timeline.root, time, index);
}

bool timeline_has_equal(struct timeline timeline, int64_t time, unsigned kind, struct text payload)
{
    struct moment moment = timeline_at(timeline, time);

    return moment_find_equal(moment, kind, payload) < moment.count;
}

bool timeline_remove_equal(struct timeline timeline, int64_t time, unsigned kind,
                           struct text payload)
{
    struct moment moment = timeline_at(timeline, time);
    size_t index = moment_find_equal(moment, kind, payload);

    if (index < moment.count)
        timeline_remove(timeline, time, index);
    return index < moment.count;
}

/* Leaves are nearly all of a tree, and are not read. */
static void clear_under(struct workspace *workspace, struct timeline_node *node)
{
    for (size_t i = 0; i < node->branches.count; i++) {
        if (node->level == 1)
            workspace_discard(workspace, node->branches.items[i].key, node->record.owner,
                              &timeline_node_class);
        else
            clear_under(workspace, child(workspace, node, i));
    }
    node->entries.count = node->branches.count = 0;
    refresh(node);
}

void timeline_clear(struct timeline timeline)
{
    clear_under(timeline.workspace, timeline.root);
}
