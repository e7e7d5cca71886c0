#include "scoring/feed_check/unread_signs.h"

#include "parsers/decimal.h"
#include "scoring/mapping/rules.h"

enum {
    SIGNS_TO_TELL = 3,
    MOST_CANDIDATES = 64,
    MOST_IN_BARE_SET = 10, /* a blood count with no units has more */
    LONGEST_NAME = 100,
};

/* In order of `most`, so that giving each the least value that fits fills as many as can be. */
static const struct sign {
    const char *measure;
    int64_t least, most;
    bool is_rate; /* which no laboratory reports, unlike the other three on a blood gas */
    const char *codes, *name_parts;
} signs[] = {
    {"temperature", 34, 42, false, "t", "temp"},
    {"resp_rate", 6, 60, true, "rr", "resp|breath"},
    {"spo2", 70, 100, false, "", "spo2|sat|oxim"},
    {"pulse", 30, 190, true, "hr|pr|p", "puls|heart"},
    {"systolic_bp", 60, 240, false, "", "sys|bp|press"},
};

/* An OBX that has a number, and that was not read. */
struct candidate {
    struct decimal value;
    struct text code, name, unit;
    bool taken;
};

struct candidates {
    struct candidate items[MOST_CANDIDATES];
    size_t count;
};

static bool holds_any_case(struct text text, struct text part)
{
    for (; text.length >= part.length; text = text_skip(text, 1)) {
        if (text_equal_any_case(text_head(text, part.length), part))
            return true;
    }
    return false;
}

static bool is_named_as(const struct candidate *candidate, const struct sign *sign)
{
    for (struct text rest = text_of(sign->codes); rest.length;) {
        if (text_equal_any_case(candidate->code, text_split(&rest, '|')))
            return true;
    }
    for (struct text rest = text_of(sign->name_parts); rest.length;) {
        if (holds_any_case(candidate->name, text_split(&rest, '|')))
            return true;
    }
    return false;
}

static bool is_in_range(struct decimal value, const struct sign *sign)
{
    int64_t least = sign->least * MILLIONTHS, most = sign->most * MILLIONTHS;
    int64_t celsius = (value.millionths - 32 * MILLIONTHS) * 5 / 9;

    return (value.millionths >= least && value.millionths <= most) ||
           (sign == signs && celsius >= least && celsius <= most);
}

enum likeness { UNLIKE, LIKE_IN_SIZE, TOLD };

static enum likeness likeness(const struct mapping *mapping, const struct candidate *candidate,
                              const struct sign *sign)
{
    const struct vocabulary *vocabulary = &mapping->vocabulary;

    if (candidate->taken || !is_in_range(candidate->value, sign))
        return UNLIKE;
    if (is_named_as(candidate, sign))
        return TOLD;
    if (candidate->unit.length)
        return vocabulary_unit(vocabulary, vocabulary_measure(vocabulary, text_of(sign->measure)),
                               candidate->unit)
                   ? TOLD
                   : UNLIKE;
    /* Of these, only a temperature is written with a fraction. */
    return candidate->value.has_fraction == (sign == signs) ? LIKE_IN_SIZE : UNLIKE;
}

/* Takes the least value that is so like the sign. False if there is none. */
static bool take(const struct mapping *mapping, struct candidates *candidates,
                 const struct sign *sign, enum likeness wanted)
{
    struct candidate *least = NULL;

    for (size_t i = 0; i < candidates->count; i++) {
        struct candidate *candidate = &candidates->items[i];

        if (likeness(mapping, candidate, sign) == wanted &&
            (!least || candidate->value.millionths < least->value.millionths))
            least = candidate;
    }
    if (least)
        least->taken = true;
    return least;
}

static bool are_vital_signs(const struct mapping *mapping, struct candidates *candidates)
{
    bool is_told[COUNT_OF(signs)], has_rate = false;
    size_t told = 0, found = 0;

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        is_told[i] = take(mapping, candidates, &signs[i], TOLD);
        told += is_told[i];
        has_rate |= is_told[i] && signs[i].is_rate;
    }
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        found += is_told[i] || take(mapping, candidates, &signs[i], LIKE_IN_SIZE);
    return (told >= SIGNS_TO_TELL && has_rate) ||
           (found == COUNT_OF(signs) && candidates->count <= MOST_IN_BARE_SET);
}

static void add_candidate(struct candidates *candidates, const struct mapping *mapping,
                          const struct facts *facts, const struct hl7_segment *obx)
{
    const struct hl7_message *message = &facts->message;
    struct text value = text_trim(hl7_field(obx, 5)), code = hl7_field(obx, 3);
    struct candidate candidate = {.code = hl7_component(message, code, 1),
                                  .name = text_head(code, LONGEST_NAME),
                                  .unit = hl7_component(message, hl7_field(obx, 6), 1)};

    /* A structured number starts with an empty comparator. */
    if (value.length && value.at[0] == message->delimiters.component)
        value = text_skip(value, 1);
    if (!decimal_take(&value, &candidate.value))
        return;

    struct code_match match = mapping_match(mapping, message, code);

    /* A site silences a code with `concept: ignore`. In a type that is not used, none was read. */
    if (match.measure ? facts->event == EVENT_UNUSED : !match.site && !match.look_alike)
        candidates->items[candidates->count++] = candidate;
}

bool has_unread_signs(const struct mapping *mapping, const struct facts *facts)
{
    const struct hl7_message *message = &facts->message;
    struct candidates candidates;

    if ((facts->event != EVENT_UNUSED && facts->unmapped.count < SIGNS_TO_TELL) ||
        hl7_find(message, "SPM"))
        return false;
    candidates.count = 0;
    for (size_t i = 0; i < message->segment_count && candidates.count < MOST_CANDIDATES; i++) {
        if (hl7_segment_is(&message->segments[i], "OBX"))
            add_candidate(&candidates, mapping, facts, &message->segments[i]);
    }
    return are_vital_signs(mapping, &candidates);
}
