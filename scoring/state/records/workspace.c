#include "scoring/state/records/workspace.h"

#include <inttypes.h>

struct counter {
    struct record record;
    int64_t keys_issued;
};

static const struct field counter_fields[] = {
    [0] = {FIELD_INT64, offsetof(struct counter, keys_issued)},
};
static const struct record_class counter_class = {RECORD_COUNTER,
                                                  LAYOUT(struct counter, counter_fields)};

static struct record *find_held(const struct workspace *workspace, int64_t key)
{
    return hash_table_get(&workspace->by_key, (uint64_t)key).item;
}

void workspace_begin(struct workspace *workspace)
{
    arena_reset(&workspace->arena);
    workspace->failed = false;
    workspace->records.items = NULL;
    workspace->records.count = workspace->records.capacity = 0;
    workspace->first_new_key = INT64_MAX;
    workspace->by_key = (struct hash_table){.arena = &workspace->arena};
}

void workspace_free(struct workspace *workspace)
{
    arena_free(&workspace->arena);
    buffer_free(&workspace->scratch);
}

void workspace_report_damage(struct workspace *workspace, int64_t key)
{
    if (!workspace->failed)
        error_set(&workspace->error, "the store is damaged: record %" PRId64 " is unreadable", key);
    workspace->failed = true;
}

static struct text fetch(struct workspace *workspace, int64_t key)
{
    struct text bytes = NO_TEXT;

    if (workspace->failed || key >= workspace->first_new_key)
        return NO_TEXT;
    workspace->failed =
        !workspace->source.get(workspace->source.context, key, &bytes, &workspace->error);
    return workspace->failed ? NO_TEXT : bytes;
}

static struct record *zeroed_record(struct workspace *workspace, int64_t key,
                                    const struct record_class *class)
{
    struct record *record = arena_zeroed(&workspace->arena, 1, class->layout.size);

    record->class = class;
    record->key = key;
    return record;
}

static struct record *blank_record(struct workspace *workspace, int64_t key,
                                   const struct record_class *class)
{
    struct record *record = zeroed_record(workspace, key, class);

    fields_set_defaults(&class->layout, record);
    return record;
}

static struct record *read_record(struct workspace *workspace, int64_t key,
                                  const struct record_class *class)
{
    struct text bytes = fetch(workspace, key);

    if (bytes.length == 0)
        return blank_record(workspace, key, class);

    struct record *record = zeroed_record(workspace, key, class);
    struct unpacker in = {arena_copy(&workspace->arena, bytes)};

    record->before = in.rest;
    if (unpack_unsigned(&in) == class->type) {
        if (class->unpack)
            class->unpack(&in, record, &workspace->arena);
        else
            fields_unpack(&in, &class->layout, record, &workspace->arena);
        if (!in.damaged && in.rest.length == 0)
            return record;
    }
    workspace_report_damage(workspace, key);
    return blank_record(workspace, key, class);
}

static void hold(struct workspace *workspace, struct record *record)
{
    hash_table_put(&workspace->by_key, (uint64_t)record->key, (union hash_value){record});
    ARENA_APPEND(&workspace->arena, &workspace->records, record);
}

/* Apart, so that finding a record that is already held stays a few instructions. */
static NEVER_INLINE struct record *load(struct workspace *workspace, bool is_held, int64_t key,
                                        const struct record_class *class)
{
    if (is_held) {
        workspace_report_damage(workspace, key);
        return blank_record(workspace, key, class);
    }

    struct record *record = read_record(workspace, key, class);
    hold(workspace, record);
    return record;
}

void *workspace_load(struct workspace *workspace, int64_t key, const struct record_class *class)
{
    struct record *held = find_held(workspace, key);

    return held && held->class == class ? held : load(workspace, held != NULL, key, class);
}

void workspace_discard(struct workspace *workspace, int64_t key, int64_t owner,
                       const struct record_class *class)
{
    struct record *record = find_held(workspace, key);

    if (!record) {
        record = blank_record(workspace, key, class);
        record->before = TEXT("unread");
        hold(workspace, record);
    }
    record->owner = owner;
    record_delete(record);
}

struct text workspace_pack(struct workspace *workspace, const struct layout *layout,
                           const void *object)
{
    workspace->scratch.length = 0;
    fields_pack(&workspace->scratch, layout, object);
    return buffer_text(&workspace->scratch);
}

void workspace_unpack(struct workspace *workspace, const struct layout *layout, struct text packed,
                      void *object)
{
    struct unpacker in = {packed};

    fields_unpack(&in, layout, object, &workspace->arena);
    if (in.damaged)
        workspace_report_damage(workspace, 0);
}

void *workspace_require(struct workspace *workspace, int64_t key, const struct record_class *class)
{
    struct record *record = workspace_load(workspace, key, class);

    if (record->before.length == 0 && !record->changed)
        workspace_report_damage(workspace, key);
    return record;
}

int64_t workspace_key_limit(struct workspace *workspace)
{
    const struct counter *counter = workspace_load(workspace, KEY_COUNTER, &counter_class);

    return FIRST_FREE_KEY + counter->keys_issued;
}

int64_t workspace_reserve(struct workspace *workspace, int64_t count)
{
    struct counter *counter = workspace_load(workspace, KEY_COUNTER, &counter_class);
    int64_t key = FIRST_FREE_KEY + counter->keys_issued;

    counter->keys_issued += count;
    counter->record.changed = true;
    workspace->first_new_key = LESSER(workspace->first_new_key, key);
    return key;
}

void *workspace_create(struct workspace *workspace, const struct record_class *class, int64_t key)
{
    struct record *record = workspace_load(workspace, key, class);

    record->changed = true;
    return record;
}

void *workspace_add(struct workspace *workspace, const struct record_class *class)
{
    int64_t key = workspace_reserve(workspace, 1);
    const struct record *held = find_held(workspace, key);

    if (!held || !record_exists(held))
        return workspace_create(workspace, class, key);
    workspace_report_damage(workspace, KEY_COUNTER);
    return blank_record(workspace, key, class);
}

enum record_type workspace_peek(struct workspace *workspace, int64_t key)
{
    struct text bytes = fetch(workspace, key);

    return bytes.length ? (enum record_type)bytes.at[0] : RECORD_NONE;
}

static void put_record(struct workspace *workspace, const struct record *record)
{
    struct buffer *packed = &workspace->scratch;

    packed->length = 0;
    if (!record->deleted) {
        pack_unsigned(packed, record->class->type);
        if (record->class->pack)
            record->class->pack(packed, record);
        else
            fields_pack(packed, &record->class->layout, record);
    }
    if (!text_equal(buffer_text(packed), record->before))
        workspace->source.put(workspace->source.context, record->key, record->owner,
                              buffer_text(packed));
}

bool workspace_commit(struct workspace *workspace, struct error *err)
{
    if (workspace->failed) {
        *err = workspace->error;
        return false;
    }
    /* An owner is deleted after all that it owns. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < workspace->records.count; i++) {
            const struct record *record = workspace->records.items[i];

            if (record->changed && pass == (record->deleted && record->owner == record->key))
                put_record(workspace, record);
        }
    }
    return true;
}
