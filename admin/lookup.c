#include "admin/lookup.h"

bool lookup_patient(struct engine *engine, struct patient_number id,
                    const struct patient_match **match, struct error *err)
{
    struct patient_matches matches = {0};
    struct buffer list = {0};

    if (!registry_find(engine, id, &matches, err))
        return false;
    *match = matches.count ? &matches.items[0] : NULL;
    if (matches.count <= 1)
        return true;
    for (size_t i = 0; i < matches.count; i++) {
        buffer_add_string(&list, i ? ", " : "");
        buffer_add_printable(&list, matches.items[i].id.authority);
    }
    error_set(err, "%zu patients have that number; choose one with --authority (%s)", matches.count,
              buffer_string(&list));
    buffer_free(&list);
    return false;
}
