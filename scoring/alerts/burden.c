#include "scoring/alerts/burden.h"

#include "base/hash.h"
#include "base/memory.h"
#include "scoring/state/visits/visit.h"

#include <stdlib.h>

enum { MOST_PATIENTS_TO_NAME = 3, LONGEST_NAME = 60 };

struct known_ward {
    int64_t patients[MOST_PATIENTS_TO_NAME];
    size_t patient_count;
    const char *facility, *ward; /* NULL until it is named */
    struct {
        size_t *items; /* its places among the burden's rows */
        size_t count, capacity;
    } rows;
};

static struct known_ward *find_ward(struct burden *burden, uint64_t hash)
{
    struct known_ward *ward = hash_table_get(&burden->wards, hash).item;

    if (ward || (hash && burden->wards.count >= burden->most_wards))
        return ward;
    ward = arena_zeroed(&burden->arena, 1, sizeof *ward);
    hash_table_put(&burden->wards, hash, (union hash_value){ward});
    return ward;
}

/* Gives the entry whose hash is 0 for a ward that cannot be named yet. */
static struct known_ward *meet_ward(struct burden *burden, const struct visit *visit)
{
    struct known_ward *ward =
        find_ward(burden, hash_text(visit->ward, hash_text(visit->facility, 0)) | 1);
    bool is_new = ward && !ward->ward;

    for (size_t i = 0; is_new && i < ward->patient_count; i++)
        is_new = ward->patients[i] != visit->patient_key;
    if (is_new)
        ward->patients[ward->patient_count++] = visit->patient_key;
    if (is_new && ward->patient_count >= burden->patients_to_name) {
        ward->facility = arena_copy(&burden->arena, text_head(visit->facility, LONGEST_NAME)).at;
        ward->ward = arena_copy(&burden->arena, text_head(visit->ward, LONGEST_NAME)).at;
    }
    return ward && ward->ward ? ward : find_ward(burden, 0);
}

static struct ward_burden *row_for(struct burden *burden, uint32_t route_key,
                                   const struct visit *visit)
{
    struct known_ward *ward = meet_ward(burden, visit);

    for (size_t i = 0; i < ward->rows.count; i++) {
        if (burden->rows.items[ward->rows.items[i]].route_key == route_key)
            return &burden->rows.items[ward->rows.items[i]];
    }
    ARENA_APPEND(&burden->arena, &ward->rows, burden->rows.count);
    LIST_APPEND(&burden->rows, ((struct ward_burden){route_key, ward->facility, ward->ward}));
    return &burden->rows.items[burden->rows.count - 1];
}

void burden_see(struct burden *burden, const struct engine_output *output)
{
    for (size_t i = 0; i < output->visits.count && burden->patients_to_name > 1; i++) {
        if (visit_is_registered_stay(output->visits.items[i]))
            meet_ward(burden, output->visits.items[i]);
    }
    for (size_t i = 0; i < output->timed_sets.count; i++) {
        const struct timed_set *set = &output->timed_sets.items[i];
        struct ward_burden *row = row_for(burden, set->route_key, set->visit);

        row->sets++;
        row->sets_on_time += set->is_on_time;
    }
    for (size_t i = 0; i < output->results.count; i++) {
        const struct issued_result *issued = output->results.items[i];
        enum alert_kind kind = issued->result.alert.kind;

        if (kind)
            row_for(burden, issued->deliveries->route_key, issued->visit)->alerts[kind]++;
    }
}

static int compare_rows(const void *first, const void *second)
{
    const struct ward_burden *a = first, *b = second;

    if (a->route_key != b->route_key)
        return a->route_key < b->route_key ? -1 : 1;
    if (!a->ward || !b->ward)
        return !a->ward - !b->ward;

    int order = strcmp(a->facility, b->facility);
    return order ? order : strverscmp(a->ward, b->ward);
}

struct ward_burden *burden_sorted(const struct burden *burden, struct arena *arena)
{
    struct ward_burden *rows = arena_zeroed(arena, burden->rows.count + 1, sizeof *rows);

    for (size_t i = 0; i < burden->rows.count; i++)
        rows[i] = burden->rows.items[i];
    qsort(rows, burden->rows.count, sizeof *rows, compare_rows);
    return rows;
}

void burden_free(struct burden *burden)
{
    hash_table_free(&burden->wards);
    free(burden->rows.items);
    arena_free(&burden->arena);
}
