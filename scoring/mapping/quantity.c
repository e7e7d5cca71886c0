#include "scoring/mapping/quantity.h"

#include "parsers/scan.h"
#include "scoring/mapping/words.h"

static bool is_plausible(const struct measure *measure, int64_t value)
{
    return value >= measure->least && value <= measure->most;
}

/* A percentage of 1 or less is a fraction, whatever its unit says. A bare "1" is not taken for a
 * saturation of 100%, since it is as likely a slip or a code. */
static bool is_fraction(const struct measure *measure, struct decimal number)
{
    return measure->form == FORM_PERCENTAGE && number.millionths <= MILLIONTHS &&
           (number.has_fraction || measure->concept != CONCEPT_SPO2);
}

static int64_t converted(const struct measure *measure, struct decimal number,
                         const struct unit *unit)
{
    if (unit->multiply == unit->divide)
        return (number.millionths + unit->add) * (is_fraction(measure, number) ? 100 : 1);

    int64_t product = (number.millionths + unit->add) * unit->multiply;
    return product / unit->divide - (product % unit->divide < 0);
}

struct concept_value quantity_convert(const struct measure *measure, struct decimal number,
                                      const struct unit *unit)
{
    const struct unit *const *units = unit ? &unit : measure->usual_units;
    size_t count = unit ? 1 : measure->usual_unit_count;
    enum rejection rejection = REJECTED_IMPLAUSIBLE;
    int64_t found = 0;

    for (size_t i = 0; i < count; i++) {
        int64_t value = converted(measure, number, units[i]);

        if (!is_plausible(measure, value))
            continue;
        rejection =
            rejection == REJECTED_IMPLAUSIBLE || value == found ? NOT_REJECTED : REJECTED_NO_UNIT;
        found = value;
    }
    return (struct concept_value){measure->concept, rejection, rejection ? 0 : found};
}

const struct unit *quantity_sent_unit(const struct value_context *context,
                                      const struct measure *measure)
{
    const struct unit *unit = NULL;

    for (size_t i = 0; i < UNIT_NAMES && !unit; i++) {
        if (context->unit_names[i].length)
            unit = vocabulary_unit(context->vocabulary, measure, context->unit_names[i]);
    }
    return unit;
}

static bool names_a_unit(const struct value_context *context)
{
    for (size_t i = 0; i < UNIT_NAMES; i++) {
        if (context->unit_names[i].length)
            return true;
    }
    return false;
}

static unsigned take_comparator(struct text *rest)
{
    static const struct {
        const char *sign;
        unsigned flags;
    } comparators[] = {
        {"<=", READING_BELOW | READING_OR_EQUAL},
        {">=", READING_ABOVE | READING_OR_EQUAL},
        {"≤", READING_BELOW | READING_OR_EQUAL},
        {"≥", READING_ABOVE | READING_OR_EQUAL},
        {"<", READING_BELOW},
        {">", READING_ABOVE},
        {"=", 0},
    };

    for (size_t i = 0; i < COUNT_OF(comparators) && !char_is_digit(rest->at[0]); i++) {
        struct text sign = text_of(comparators[i].sign);

        if (text_starts_with(*rest, sign)) {
            *rest = text_trim(text_skip(*rest, sign.length));
            return comparators[i].flags;
        }
    }
    return 0;
}

/* The lowest pressures are those that can only be felt, or found by Doppler. */
static bool is_missing_diastolic(struct text text)
{
    static const char *const marks[] = {"P", "D", "-", "--", "?", "X"};
    static const char *const starts[] = {"palp", "dop", "unrec", "unobt"};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (text_is_any_case(text, marks[i]))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_is_any_case(text_head(text, strlen(starts[i])), starts[i]))
            return true;
    }
    return false;
}

/* Takes what follows a systolic pressure: "/90", the mean as in "/90 (107)" or "/90/107", or "/P"
 * when it was palpated. */
static enum rejection take_diastolic(const struct measure *measure, struct decimal systolic,
                                     struct text *rest, struct decimal *diastolic)
{
    struct decimal mean = {0};

    if (!scan_char(rest, '/'))
        return measure->form == FORM_PRESSURES ? REJECTED_UNREADABLE : NOT_REJECTED;
    *rest = text_trim(*rest);
    if (!decimal_take(rest, diastolic)) {
        if (is_missing_diastolic(*rest))
            *rest = NO_TEXT;
        return NOT_REJECTED;
    }

    struct text after = *rest = text_trim(*rest);
    bool bracketed = scan_char(&after, '(');
    if ((bracketed || scan_char(&after, '/')) && decimal_take(&after, &mean) &&
        mean.millionths <= systolic.millionths && (!bracketed || scan_char(&after, ')')))
        *rest = text_trim(after);
    return diastolic->millionths > systolic.millionths ? REJECTED_IMPLAUSIBLE : NOT_REJECTED;
}

static bool is_range_end(struct text rest)
{
    struct decimal end;

    return scan_char(&rest, '-') && decimal_parse(text_trim(rest), &end);
}

static bool units_agree(const struct unit *a, const struct unit *b)
{
    return a->add == b->add && a->multiply == b->multiply && a->divide == b->divide;
}

/* Leaves out a remark that changes nothing, as in "132 bpm (irregular)". */
static struct text without_remark(const struct value_context *context, struct text text)
{
    enum { LONGEST_REMARK = 32 }; /* with the unit before it */

    for (size_t at = 0; at < text.length && text.length <= LONGEST_REMARK; at++) {
        if ((at == 0 || text.at[at - 1] == ' ') && words_are_filler(context, text_skip(text, at)))
            return text_trim(text_head(text, at));
    }
    return text;
}

/* A site's `unit` also stands for a spelling that is not known, where a wrong unit could only give
 * an implausible value. */
static bool can_assume_unit(const struct value_context *context)
{
    return context->assumed_unit && concept_is_vital_sign(context->measure->concept) &&
           !measure_is_oxygen(context->measure);
}

/* One row of a chart holds litres for a cannula and a percentage for a Venturi mask. */
static bool is_other_oxygen_unit(const struct value_context *context)
{
    return measure_is_oxygen(context->measure) &&
           (quantity_sent_unit(context, context->vocabulary->oxygen_flow) ||
            quantity_sent_unit(context, context->vocabulary->fio2));
}

bool quantity_read(const struct value_context *context, struct text text, struct sent_value *value)
{
    const struct measure *measure = context->measure;
    unsigned flags = take_comparator(&text);
    enum rejection rejection = NOT_REJECTED;
    struct decimal number;
    struct decimal diastolic = {0};

    if (!decimal_take(&text, &number))
        return false;
    if (text.length)
        text = text_trim(text);
    if (measure->form == FORM_PRESSURE || measure->form == FORM_PRESSURES)
        rejection = take_diastolic(measure, number, &text, &diastolic);
    if (!measure_is_oxygen(measure))
        text = without_remark(context, text);

    const struct unit *unit = quantity_sent_unit(context, measure);
    if (is_range_end(text)) {
        /* Oxygen is being given, whichever end is true. */
        if (measure_is_oxygen(measure) && !flags && (unit || !names_a_unit(context)))
            return false;
        rejection = REJECTED_INEXACT;
    } else if (text.length) {
        /* Digits after a number are a second number, not an MDC unit. */
        const struct unit *written =
            char_is_digit(text.at[0]) ? NULL : vocabulary_unit(context->vocabulary, measure, text);

        if (!written)
            return false;
        if (unit && !units_agree(unit, written))
            rejection = REJECTED_UNREADABLE;
        unit = written;
    } else if (!unit && is_other_oxygen_unit(context)) {
        return false;
    } else if (!unit && names_a_unit(context) && !can_assume_unit(context)) {
        rejection = REJECTED_UNKNOWN_UNIT;
    }
    if (!unit)
        unit = context->assumed_unit;
    value->values[0] = rejection ? (struct concept_value){measure->concept, rejection, 0}
                                 : quantity_convert(measure, number, unit);
    value->count = 1;
    value->flags = value_is_usable(value) ? flags : 0;
    if (measure->form == FORM_PRESSURES && value_is_usable(value) && !flags && diastolic.millionths)
        value->values[value->count++] =
            quantity_convert(context->vocabulary->diastolic, diastolic, unit);
    return true;
}
