/* kinds.h - the kinds of entry in a visit's timeline, which are stored.
 *
 * A kind is made of a group and a number, which is a concept's or a score's. Each group has its own
 * range of a branch's 64 bits, so a search for something rare is never slowed by a monitor. */
#pragma once

#include "scoring/concept.h"
#include "scoring/state/records/timeline.h"

/* Each is the group's first bit. */
enum kind_group {
    GROUP_CHARTED_VITAL = 0,
    GROUP_UNCHARTED_VITAL = 14, /* a device's or a laboratory's */
    GROUP_OTHER_READING = 28,
    GROUP_COMPLETE_RESULT = 52, /* of a score that repeats; it can make earlier ones history */
    GROUP_OTHER_RESULT = 56,
    GROUP_VISIT_RESULT = 60, /* of a score that has one result in a visit */
    GROUP_END = 64,
};

#define GROUP_BITS(first, next) (UINT64_MAX >> (GROUP_END - ((next) - (first))) << (first))

#define CHARTED_VITAL_KINDS KINDS_WITH(GROUP_BITS(GROUP_CHARTED_VITAL, GROUP_UNCHARTED_VITAL))
#define UNCHARTED_KINDS KINDS_WITH(GROUP_BITS(GROUP_UNCHARTED_VITAL, GROUP_OTHER_READING))
#define VITAL_KINDS KINDS_WITH(GROUP_BITS(GROUP_CHARTED_VITAL, GROUP_OTHER_READING))
#define OTHER_READING_KINDS KINDS_WITH(GROUP_BITS(GROUP_OTHER_READING, GROUP_COMPLETE_RESULT))
#define CHARTED_KINDS KINDS_WITH(CHARTED_VITAL_KINDS.bits | OTHER_READING_KINDS.bits)
#define READING_KINDS KINDS_WITH(GROUP_BITS(GROUP_CHARTED_VITAL, GROUP_COMPLETE_RESULT))
#define REPEATING_RESULT_KINDS KINDS_WITH(GROUP_BITS(GROUP_COMPLETE_RESULT, GROUP_VISIT_RESULT))
#define VISIT_RESULT_KINDS KINDS_WITH(GROUP_BITS(GROUP_VISIT_RESULT, GROUP_END))
#define RESULT_KINDS KINDS_WITH(GROUP_BITS(GROUP_COMPLETE_RESULT, GROUP_END))

static inline enum kind_group kind_group(uint32_t kind)
{
    uint32_t bit = kind % GROUP_END;

    return bit >= GROUP_COMPLETE_RESULT   ? (enum kind_group)(bit - bit % 4)
           : bit >= GROUP_OTHER_READING   ? GROUP_OTHER_READING
           : bit >= GROUP_UNCHARTED_VITAL ? GROUP_UNCHARTED_VITAL
                                          : GROUP_CHARTED_VITAL;
}

static inline uint32_t group_width(enum kind_group group)
{
    return group >= GROUP_COMPLETE_RESULT ? 4 : group == GROUP_OTHER_READING ? 24 : 14;
}

static inline uint32_t kind_of(enum kind_group group, uint32_t number)
{
    uint32_t width = group_width(group);

    return number < width ? group + number : number / width * GROUP_END + group + number % width;
}

static inline uint32_t kind_number(uint32_t kind)
{
    enum kind_group group = kind_group(kind);

    return kind / GROUP_END * group_width(group) + kind % GROUP_END - group;
}

/* Who made a reading of a vital sign. Any other reading counts as charted. */
enum origin { CHARTED = 1, UNCHARTED = 2, ANY_ORIGIN = CHARTED | UNCHARTED };

static inline void kind_list_add_readings(struct kind_list *list, enum concept concept,
                                          enum origin origin)
{
    bool is_vital = concept_is_vital_sign(concept);

    if (origin & CHARTED)
        kind_list_add(list, is_vital ? kind_of(GROUP_CHARTED_VITAL, concept)
                                     : kind_of(GROUP_OTHER_READING, concept));
    if (origin & UNCHARTED && is_vital)
        kind_list_add(list, kind_of(GROUP_UNCHARTED_VITAL, concept));
}

static inline struct kind_list readings_of(enum concept concept, enum origin origin)
{
    struct kind_list list = {0};

    kind_list_add_readings(&list, concept, origin);
    return list;
}

/* The concept that stands for all those which say the same thing: a flow says "on oxygen". */
static inline enum concept concept_family(enum concept concept)
{
    if (concept == CONCEPT_OXYGEN_FLOW || concept == CONCEPT_FIO2)
        return CONCEPT_ON_OXYGEN;
    return concept == CONCEPT_GCS ? CONCEPT_CONSCIOUSNESS : concept;
}

/* The concepts of one family, the one that stands for them first. */
struct family {
    size_t count;
    enum concept members[3];
};

static inline struct family family_of(enum concept concept)
{
    switch (concept_family(concept)) {
    case CONCEPT_ON_OXYGEN:
        return (struct family){3, {CONCEPT_ON_OXYGEN, CONCEPT_OXYGEN_FLOW, CONCEPT_FIO2}};
    case CONCEPT_CONSCIOUSNESS:
        return (struct family){2, {CONCEPT_CONSCIOUSNESS, CONCEPT_GCS}};
    default:
        return (struct family){1, {concept}};
    }
}

static inline void kind_list_add_family(struct kind_list *list, enum concept concept,
                                        enum origin origin)
{
    struct family family = family_of(concept);

    for (size_t i = 0; i < family.count; i++)
        kind_list_add_readings(list, family.members[i], origin);
}

static inline struct kind_list readings_of_family(enum concept concept, enum origin origin)
{
    struct kind_list list = {0};

    kind_list_add_family(&list, concept, origin);
    return list;
}
