#include "scoring/concept.h"

#include "base/calendar.h"

#include <limits.h>

const struct rejection_row rejections[REJECTION_COUNT] = {
    [NOT_REJECTED] = {"", ""},
    [REJECTED_UNREADABLE] = {"unreadable", "unreadable"},
    [REJECTED_IMPLAUSIBLE] = {"implausible", "implausible"},
    [REJECTED_UNKNOWN_UNIT] = {"unknown_unit", "in an unknown unit"},
    [REJECTED_NO_UNIT] = {"no_unit", "sent with no unit"},
    [REJECTED_UNOBTAINABLE] = {"unobtainable", "unobtainable or refused"},
    [REJECTED_BAD_TIME] = {"bad_time", "sent with no usable time"},
    [REJECTED_INEXACT] = {"inexact", "given only as a limit"},
};

const struct omission_row omissions[OMISSION_COUNT] = {
    [OMISSION_NONE] = {""},
    [OMISSION_NOT_TRIED] = {"NCO", CONCEPT_SYSTOLIC_BP},
    [OMISSION_FAILED] = {"U0", CONCEPT_SYSTOLIC_BP},
    [OMISSION_FAILED_CONCERN] = {"U4", CONCEPT_SYSTOLIC_BP},
    [OMISSION_ASLEEP] = {"asleep", CONCEPT_CONSCIOUSNESS},
};

enum omission omission_named(struct text name)
{
    enum omission omission = OMISSION_COUNT - 1;

    while (omission && !text_is_any_case(name, omissions[omission].name))
        omission--;
    return omission;
}

bool concept_find(struct text name, enum concept *concept)
{
    for (size_t i = 0; i < CONCEPT_COUNT; i++) {
        if (concepts[i].name && text_is_any_case(name, concepts[i].name)) {
            *concept = (enum concept)i;
            return true;
        }
    }
    return false;
}

bool concept_is_plausible(enum concept concept, int64_t value, int age)
{
    const struct plausible_range *range = concepts[concept].ranges;

    if (!range)
        return true;
    while (range->under_age != INT_MAX && (age < 0 || age >= range->under_age))
        range++;
    return value >= range->least && value <= range->most;
}

static const char *answer_name(const char *const *answers, int64_t value)
{
    for (int64_t i = 0; answers[i]; i++) {
        if (i == value)
            return answers[i];
    }
    return "?";
}

void concept_add_value(struct buffer *out, enum concept concept, int64_t value)
{
    switch (concepts[concept].type) {
    case VALUE_QUANTITY:
        buffer_add_decimal(out, value, 6);
        break;
    case VALUE_WHOLE:
        buffer_add_integer(out, value);
        break;
    case VALUE_ANSWER:
        buffer_add_string(out, answer_name(concepts[concept].answers, value));
        break;
    case VALUE_TIME:
        calendar_add_iso(out, value);
        break;
    }
}
