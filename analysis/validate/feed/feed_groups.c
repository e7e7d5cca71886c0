#include "analysis/validate/feed/feed_groups.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

/* In the order shown. */
static const char *const sex_labels[] = {"female", "male", "other or unknown"};
static const struct {
    int below;
    const char *label;
} age_bands[] = {
    {45, "under 45"}, {65, "45-64"}, {80, "65-79"}, {INT32_MAX, "80 and over"}, {0, "unknown"}};

void feed_groups_begin(struct feed_groups *groups, const struct group_fields *fields)
{
    *groups = (struct feed_groups){fields, BY_FIRST_FIELD + fields->count};
    for (size_t i = 0; i < COUNT_OF(sex_labels); i++)
        text_lookup_add(&groups->labels[BY_SEX], text_of(sex_labels[i]));
    for (size_t i = 0; i < COUNT_OF(age_bands); i++)
        text_lookup_add(&groups->labels[BY_AGE], text_of(age_bands[i].label));
}

void feed_groups_free(struct feed_groups *groups)
{
    for (size_t i = 0; i < groups->dimensions; i++)
        text_lookup_free(&groups->labels[i]);
    free(groups->memberships.items);
    id_lookup_free(&groups->membership_hashes);
}

const char *feed_groups_name(const struct feed_groups *groups, size_t dimension)
{
    static const char *const names[BY_FIRST_FIELD] = {"sex", "age", "unit", "month"};

    return dimension < BY_FIRST_FIELD ? names[dimension]
                                      : groups->fields->items[dimension - BY_FIRST_FIELD].name;
}

static uint32_t age_group(const struct stay *stay, int64_t time)
{
    uint32_t band = 0;
    int years;

    if (!stay_age(stay, time, &years))
        return COUNT_OF(age_bands) - 1;
    while (years >= age_bands[band].below)
        band++;
    return band;
}

/* The facility is named only if there are several. */
static struct text unit_label(const struct feed_log *log, uint32_t unit)
{
    if (unit == NOT_FOUND)
        return TEXT("unknown");
    struct text label = log->units.items[unit];
    size_t suffix = log->facilities.count == 1 ? log->facilities.items[0].length + 3 : 0;

    if (suffix && label.length > suffix && label.at[label.length - 1] == ')')
        label.length -= suffix;
    return label;
}

/* For the day, age and unit in `last`. */
static struct membership label(struct feed_groups *groups, const struct feed_log *log,
                               const struct stay *stay)
{
    struct text_lookup *labels = groups->labels;
    struct civil_time date = calendar_split(groups->last.day * DAY);
    struct membership membership = {0};
    char month[32];

    snprintf(month, sizeof month, "%04d-%02d", date.year, date.month);
    membership.of[BY_SEX] = stay->patient->sex == 'F' ? 0 : stay->patient->sex == 'M' ? 1 : 2;
    membership.of[BY_AGE] = (uint32_t)groups->last.age_band;
    membership.of[BY_UNIT] = text_lookup_add(&labels[BY_UNIT], unit_label(log, groups->last.unit));
    membership.of[BY_MONTH] = text_lookup_add(&labels[BY_MONTH], text_of(month));
    for (size_t i = BY_FIRST_FIELD; i < groups->dimensions; i++) {
        const struct group_field *field = &groups->fields->items[i - BY_FIRST_FIELD];
        uint32_t code = group_field_code(field, stay);

        membership.of[i] = text_lookup_add(
            &labels[i], text_of(code == NOT_FOUND ? "not recorded" : field->labels.items[code]));
    }
    return membership;
}

uint32_t feed_groups_place(struct feed_groups *groups, const struct course *course,
                           const struct stay *stay, int64_t time)
{
    int64_t day = (time + timezone_offset(stay->config->zone, time)) / DAY;
    uint32_t age_band = age_group(stay, time), unit = course_unit(course, stay, time);

    if (stay->visit->record.key == groups->last.stay && day == groups->last.day &&
        age_band == groups->last.age_band && unit == groups->last.unit)
        return groups->last.number;
    groups->last = (__typeof__(groups->last)){stay->visit->record.key, day, age_band, unit};
    struct membership membership = label(groups, course->log, stay);
    struct text bytes = {(const char *)&membership, sizeof membership};

    groups->last.number = id_lookup_add(&groups->membership_hashes, hash_text(bytes, 0));
    if (groups->last.number == groups->memberships.count)
        LIST_APPEND(&groups->memberships, membership);
    return groups->last.number;
}
