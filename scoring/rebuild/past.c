#include "scoring/rebuild/past.h"

enum { NONE = -1 };

struct past_walk past_walk(struct workspace *workspace, struct patient *patient, int64_t after)
{
    struct past_walk walk = {workspace, after};

    past_walk_add(&walk, patient);
    return walk;
}

void past_walk_add(struct past_walk *walk, struct patient *other)
{
    struct patient_list records = patient_records(walk->workspace, other);

    for (size_t i = 0; i < records.count; i++)
        ARENA_APPEND(&walk->workspace->arena, &walk->sources,
                     (struct past_source){records.items[i]->record.key});
}

static void read_next(struct past_walk *walk, struct past_source *source,
                      struct past_message *message)
{
    struct workspace *workspace = walk->workspace;

    *message = (struct past_message){0};
    if (!workspace->failed)
        workspace->failed = !workspace->source.next_message(
            workspace->source.context, source->key, walk->after, message, &workspace->error);
    source->next = message->number > walk->after && !workspace->failed ? message->number : NONE;
}

bool past_next(struct past_walk *walk, struct arena *arena, struct past_message *message,
               int64_t *key)
{
    struct past_source *first = NULL;
    const struct past_source *last_read = NULL;

    for (size_t i = 0; i < walk->sources.count; i++) {
        struct past_source *source = &walk->sources.items[i];

        if (source->next != NONE && source->next <= walk->after) {
            read_next(walk, source, message);
            last_read = source;
        }
        if (source->next != NONE && (!first || source->next < first->next))
            first = source;
    }
    if (first && first != last_read)
        read_next(walk, first, message);
    if (!first || first->next == NONE)
        return false;
    message->bytes = arena_copy(arena, message->bytes);
    walk->after = message->number;
    *key = first->key;
    return true;
}

bool past_has_more(struct past_walk *walk, size_t index)
{
    struct past_source *source = &walk->sources.items[index];
    struct past_message message;

    if (source->next != NONE && source->next <= walk->after)
        read_next(walk, source, &message);
    return source->next != NONE;
}
