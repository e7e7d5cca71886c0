#include "admin/lookup.h"

/* An empty authority means any, so this stands for none. */
#define NO_AUTHORITY TEXT("-")

static void keep_those_without_authority(struct patient_matches *matches)
{
    size_t kept = 0;

    for (size_t i = 0; i < matches->count; i++) {
        if (!matches->items[i].id.authority.length)
            matches->items[kept++] = matches->items[i];
    }
    matches->count = kept;
}

bool lookup_patient(struct engine *engine, struct patient_number id,
                    const struct patient_match **match, struct error *err)
{
    struct patient_matches matches = {0};
    struct buffer list = {0};
    bool wants_none = text_equal(id.authority, NO_AUTHORITY);

    id.authority = wants_none ? NO_TEXT : id.authority;
    if (!registry_find(engine, id, &matches, err))
        return false;
    if (wants_none)
        keep_those_without_authority(&matches);
    *match = matches.count ? &matches.items[0] : NULL;
    if (matches.count <= 1)
        return true;
    for (size_t i = 0; i < matches.count; i++) {
        struct text authority = matches.items[i].id.authority;

        buffer_add_string(&list, i ? ", " : "");
        buffer_add_printable(&list, authority.length ? authority : NO_AUTHORITY);
    }
    error_set(err, "%zu patients have that number; choose one with --authority (%s)", matches.count,
              buffer_string(&list));
    buffer_free(&list);
    return false;
}
