#include "analysis/cohort/event_tests.h"

#include "base/calendar.h"

#include <assert.h>
#include <math.h>

static union cell cell_of(const struct candidate *candidate, int field)
{
    assert(candidate->row && candidate->store->places[field] >= 0);
    return candidate->row->cells[candidate->store->places[field]];
}

static double age_on(const struct person *person, int32_t day)
{
    return person->birth_year ? (double)(calendar_split(day * DAY).year - person->birth_year) : NAN;
}

/* SQL divides decimals exactly, so 0.3 over 0.1 must be 3. */
static double ratio_to(const struct candidate *candidate, enum omop_column limit)
{
    double divisor = cell_of(candidate, (int)limit).number;

    return divisor == 0 ? NAN
                        : round(cell_of(candidate, COLUMN_NUMBER).number / divisor * 1e10) / 1e10;
}

static double number_of(const struct candidate *candidate, int field)
{
    const struct event *event = candidate->event;

    switch (field) {
    case FIELD_START:
        return event->start;
    case FIELD_END:
        return event->end;
    case FIELD_LENGTH:
        return event->end - event->start;
    case FIELD_AGE:
        return age_on(candidate->person, event->start);
    case FIELD_AGE_AT_END:
        return age_on(candidate->person, event->end);
    case FIELD_LOW_RATIO:
        return ratio_to(candidate, COLUMN_RANGE_LOW);
    case FIELD_HIGH_RATIO:
        return ratio_to(candidate, COLUMN_RANGE_HIGH);
    case FIELD_BELOW_RANGE:
        return cell_of(candidate, COLUMN_NUMBER).number <
               cell_of(candidate, COLUMN_RANGE_LOW).number;
    case FIELD_ABOVE_RANGE:
        return cell_of(candidate, COLUMN_NUMBER).number >
               cell_of(candidate, COLUMN_RANGE_HIGH).number;
    default:
        return cell_of(candidate, field).number;
    }
}

static uint64_t id_of(const struct candidate *candidate, int field)
{
    const struct person *person = candidate->person;

    if (field < STORED_FIELD_COUNT)
        return cell_of(candidate, field).id;

    uint32_t concept = field == FIELD_GENDER ? person->gender
                       : field == FIELD_RACE ? person->race
                                             : person->ethnicity;

    return concept == NO_CONCEPT ? OMOP_NO_ID : concept;
}

static bool matches_word(enum test_kind kind, struct text cell, struct text word)
{
    switch (kind) {
    case TEST_STARTS_WITH:
        return text_starts_with(cell, word);
    case TEST_CONTAINS:
        return memmem(cell.at, cell.length, word.at, word.length) != NULL;
    case TEST_ENDS_WITH:
        return cell.length >= word.length &&
               text_equal(text_skip(cell, cell.length - word.length), word);
    default:
        return text_equal_any_case(cell, word);
    }
}

static bool matches_any_word(const struct test *test, struct text cell)
{
    for (size_t i = 0; i < test->words.count; i++) {
        if (matches_word(test->kind, cell, text_of(test->words.items[i])))
            return true;
    }
    return false;
}

static bool passes(const struct test *test, const struct candidate *candidate)
{
    if (test->kind == TEST_RANGE) {
        double number = number_of(candidate, test->field);

        return !isnan(number) && (number >= test->low && number <= test->high) != test->negated;
    }

    uint64_t id = id_of(candidate, test->field);

    if (id == OMOP_NO_ID)
        return false;
    if (test->kind == TEST_CONCEPTS)
        return concept_set_has(test->concepts, id) != test->negated;
    return matches_any_word(test, candidate->store->words.items[id]) != test->negated;
}

bool tests_pass(const struct test_list *tests, const struct candidate *candidate)
{
    bool passed = false;

    for (size_t i = 0; i < tests->count; i++) {
        passed = passed || passes(&tests->items[i], candidate);
        if (tests->items[i].or_next)
            continue;
        if (!passed)
            return false;
        passed = false;
    }
    return true;
}
