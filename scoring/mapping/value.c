#include "scoring/mapping/value.h"

#include "parsers/scan.h"
#include "scoring/mapping/phrase.h"
#include "scoring/mapping/quantity.h"
#include "scoring/mapping/words.h"

/* The components of a CWE, from 0. An SN has its comparator, number, separator and number first. */
enum { CODE, WORDS, ALTERNATE_CODE = 3, ALTERNATE_WORDS, ORIGINAL_WORDS = 8, COMPONENTS };

/* "E3 V4 M6", and any total before it, which must be their sum. */
static bool read_coma_parts(struct text text, int64_t *total)
{
    static const struct {
        char letter, most;
    } parts[] = {{'e', '4'}, {'v', '5'}, {'m', '6'}};
    struct phrase phrase;
    struct decimal stated;
    size_t words = 2 * COUNT_OF(parts);

    if (!phrase_split(&phrase, text) || phrase.count < words || phrase.count > words + 1)
        return false;
    *total = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct text part = phrase_words(&phrase, phrase.count - words + 2 * i, 2);

        if (part.length != 3 || part.at[0] != parts[i].letter || part.at[2] < '1' ||
            part.at[2] > parts[i].most)
            return false;
        *total += part.at[2] - '0';
    }
    return phrase.count == words || (decimal_parse(phrase_words(&phrase, 0, 1), &stated) &&
                                     stated.millionths == *total * MILLIONTHS);
}

static struct sent_value read_category(const struct value_context *context, struct text text)
{
    const struct measure *measure = context->measure;
    struct decimal number;
    int64_t total = 0;

    if (measure->concept == CONCEPT_GCS) {
        if (text.length > 3 && text_is(text_skip(text, text.length - 3), "/15"))
            text.length -= 3;
        else if (read_coma_parts(text, &total))
            return value_of(CONCEPT_GCS, total);
    }
    /* Plain numbers come first, for speed and because only they may be negative. */
    if (decimal_parse(text, &number) && number.millionths % MILLIONTHS == 0 &&
        number.millionths / MILLIONTHS >= measure->least &&
        number.millionths / MILLIONTHS <= measure->most)
        return value_of(measure->concept, number.millionths / MILLIONTHS);
    return words_read(context, text);
}

/* Codes of SNOMED CT are numbers too, but far longer than any reading. */
static bool is_long_code(struct text text)
{
    return text.length >= 8 && text.at[0] != '0' && scan_digits(&text).length >= 8 && !text.length;
}

struct sent_value value_read_text(const struct value_context *context, struct text text)
{
    struct sent_value value = {0};

    if (!text.length)
        return value;
    if (context->measure->form == FORM_CATEGORY)
        return read_category(context, text);
    if (concepts[context->measure->concept].type == VALUE_QUANTITY && !is_long_code(text) &&
        quantity_read(context, text, &value))
        return value;
    return words_read(context, text);
}

static bool values_agree(const struct sent_value *a, const struct sent_value *b)
{
    for (size_t i = 0; i < LESSER(a->count, b->count); i++) {
        if (a->values[i].concept != b->values[i].concept ||
            a->values[i].rejection != b->values[i].rejection ||
            a->values[i].value != b->values[i].value)
            return false;
    }
    if (omission_in(a->flags) && omission_in(b->flags) &&
        omission_in(a->flags) != omission_in(b->flags))
        return false;
    return !((a->flags ^ b->flags) & (READING_BELOW | READING_ABOVE | READING_OR_EQUAL));
}

/* Two statements of one value: the fuller if they agree. */
static struct sent_value reconcile(const struct value_context *context, struct sent_value a,
                                   struct sent_value b)
{
    if (!values_agree(&a, &b) && a.count && b.count)
        return value_rejected(context->measure->concept, REJECTED_UNREADABLE);
    a.flags |= b.flags;
    b.flags = a.flags;
    return a.count >= b.count ? a : b;
}

static bool is_number(struct text text)
{
    struct decimal number;

    return decimal_parse(text, &number) && !is_long_code(text);
}

/* A letter or a small number is a site's own code, and "A^Asleep" is not "alert". With words that
 * are not understood, it stands only as a category's number, or where it adds points. */
static bool stands_without_words(const struct measure *measure, struct text code,
                                 const struct sent_value *value)
{
    if (measure->form == FORM_CATEGORY || (code.length > 2 && !is_number(code)))
        return true;
    return (measure->concept == CONCEPT_CONSCIOUSNESS || measure_is_oxygen(measure)) &&
           !is_number(code) && value->values[0].value != 0;
}

static struct sent_value read_triplet(const struct value_context *context, struct text code,
                                      struct text words)
{
    const struct measure *measure = context->measure;
    struct sent_value by_code = value_read_text(context, code);

    if (!words.length)
        return by_code;

    struct sent_value by_words = value_read_text(context, words);
    bool number_is_value =
        measure->form == FORM_CATEGORY ||
        (concepts[measure->concept].type == VALUE_QUANTITY && !measure_is_oxygen(measure));
    /* "U0^Unsuccessful attempt (no concern)": the code says more than any words for it. */
    if (omission_in(by_code.flags) && !value_is_usable(&by_words))
        return by_code;
    if (!value_is_understood(&by_code) || (!number_is_value && is_number(code)))
        return by_words;
    if (!value_is_understood(&by_words))
        return stands_without_words(measure, code, &by_code) ? by_code : by_words;
    return value_is_usable(&by_words) ? reconcile(context, by_code, by_words) : by_words;
}

static struct sent_value read_coded(const struct value_context *context, const struct text *parts)
{
    struct sent_value value = read_triplet(context, parts[CODE], parts[WORDS]);

    if (parts[ALTERNATE_CODE].length || parts[ALTERNATE_WORDS].length) {
        struct sent_value other =
            read_triplet(context, parts[ALTERNATE_CODE], parts[ALTERNATE_WORDS]);

        if (value_is_understood(&other))
            value = value_is_understood(&value) ? reconcile(context, value, other) : other;
        else if (!value.count)
            value = other;
    }
    if (!value_is_understood(&value) && parts[ORIGINAL_WORDS].length) {
        struct sent_value original = value_read_text(context, parts[ORIGINAL_WORDS]);

        if (!value.count || value_is_understood(&original))
            value = original;
    }
    return value;
}

static bool is_structured_number(const struct text *parts)
{
    return parts[0].length <= 2 && (!parts[0].length || strchr("<>=", parts[0].at[0])) &&
           parts[2].length <= 1 && is_number(parts[1]) &&
           (!parts[2].length || !char_is_letter(parts[2].at[0]));
}

/* An SN says what its parts would say as one text. */
static struct sent_value read_structured_number(const struct value_context *context,
                                                const struct text *parts)
{
    char joined[LONGEST_PHRASE];
    size_t length = 0;

    if (parts[3].length && !parts[2].length)
        return value_rejected(context->measure->concept, REJECTED_UNREADABLE);
    for (size_t i = text_is(parts[0], "="); i < 4; i++) {
        if (parts[i].length > sizeof joined - length)
            return value_rejected(context->measure->concept, REJECTED_UNREADABLE);
        memcpy(joined + length, parts[i].at, parts[i].length);
        length += parts[i].length;
    }
    return value_read_text(context, (struct text){joined, length});
}

/* Takes a repetition's components, decoded, and with each null made empty. */
static void take_components(const struct hl7_message *message, struct text *rest,
                            struct text *parts)
{
    *rest = hl7_components(message, *rest, parts, COMPONENTS);
    for (size_t i = 0; i < COMPONENTS; i++) {
        if (parts[i].length)
            parts[i] = hl7_is_null(parts[i]) ? NO_TEXT : hl7_text(message, parts[i]);
    }
}

static const struct sent_value *find_listed(const struct lexicon *site_values,
                                            const struct text *parts)
{
    static const size_t order[] = {CODE, WORDS, ALTERNATE_CODE, ALTERNATE_WORDS, ORIGINAL_WORDS};
    const struct sent_value *listed = NULL;

    for (size_t i = 0; site_values && i < COUNT_OF(order) && !listed; i++) {
        if (parts[order[i]].length)
            listed = lexicon_get(site_values, 0, parts[order[i]]);
    }
    return listed;
}

const struct sent_value *value_listed(const struct lexicon *site_values,
                                      const struct hl7_message *message, struct text field)
{
    const struct sent_value *listed = lexicon_get(site_values, 0, hl7_text(message, field));
    struct text parts[COMPONENTS];

    while (field.length && !listed) {
        take_components(message, &field, parts);
        listed = find_listed(site_values, parts);
    }
    return listed;
}

static bool is_one_part(const struct hl7_message *message, struct text field)
{
    for (size_t i = 0; i < field.length; i++) {
        if (field.at[i] == message->delimiters.component ||
            field.at[i] == message->delimiters.repetition)
            return false;
    }
    return true;
}

struct sent_value value_read_field(const struct value_context *context,
                                   const struct hl7_message *message, struct text field)
{
    struct text whole = hl7_text(message, field);
    const struct sent_value *listed =
        context->site_values ? lexicon_get(context->site_values, 0, whole) : NULL;
    struct sent_value value = {0};

    if (listed)
        return *listed;
    if (is_one_part(message, field))
        return value_read_text(context, whole);
    while (field.length) {
        struct text parts[COMPONENTS];

        take_components(message, &field, parts);
        listed = find_listed(context->site_values, parts);
        if (listed)
            value = reconcile(context, value, *listed);
        else if (is_structured_number(parts))
            value = reconcile(context, value, read_structured_number(context, parts));
        else
            value = reconcile(context, value, read_coded(context, parts));
    }
    return value;
}
