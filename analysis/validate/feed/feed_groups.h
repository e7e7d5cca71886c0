/* feed_groups.h - puts a result in its groups: by sex, age, unit, month and the site's fields. */
#pragma once

#include "analysis/validate/feed/follow_up.h"
#include "analysis/validate/feed/group_fields.h"

enum dimension { BY_SEX, BY_AGE, BY_UNIT, BY_MONTH, BY_FIRST_FIELD };
enum { MOST_DIMENSIONS = BY_FIRST_FIELD + MOST_GROUP_FIELDS };

struct membership {
    uint32_t of[MOST_DIMENSIONS]; /* numbers in each dimension's labels */
};

struct feed_groups {
    const struct group_fields *fields;
    size_t dimensions;
    struct text_lookup labels[MOST_DIMENSIONS];
    /* Each that has occurred. Results are many and these are few, so a result holds a number. */
    struct {
        struct membership *items;
        size_t count, capacity;
    } memberships;
    struct id_lookup membership_hashes;
    struct {
        int64_t stay, day, age_band;
        uint32_t unit, number;
    } last;
};

void feed_groups_begin(struct feed_groups *groups, const struct group_fields *fields);
void feed_groups_free(struct feed_groups *groups);

/* Returns a number in `memberships`. The course must be that of the stay's patient. */
uint32_t feed_groups_place(struct feed_groups *groups, const struct course *course,
                           const struct stay *stay, int64_t time);

/* Its key in JSON and in CSV. */
const char *feed_groups_name(const struct feed_groups *groups, size_t dimension);

static inline uint32_t feed_groups_label(const struct feed_groups *groups, uint32_t membership,
                                         size_t dimension)
{
    return groups->memberships.items[membership].of[dimension];
}
