#include "scoring/feed_check/patient_text.h"

#include <ctype.h>

/* These bound the work for one message. */
enum { MOST_SEGMENTS_CHECKED = 2000, MOST_BYTES_CHECKED = 64 * 1024 };
enum { SHORTEST_TELLING_WORD = 3, MOST_SPACES_IN_NAME = 4 };

enum { MOST_COMPONENTS = 7, LAST_FIELD = 60 };

/* The first components of a run of fields. A list of them ends with a zeroed row. */
struct field_run {
    char segment[4];
    unsigned char first, last, components;
};

/* Later components name an authority or a town, which a sender or a site is often called after. */
static const struct field_run identifying_fields[] = {
    {"PID", 2, 4, 1},   {"PID", 5, 7, 3},   {"PID", 9, 9, 3},
    {"PID", 11, 11, 1}, {"PID", 13, 14, 7}, {"PID", 18, 21, 1},
    {"PV1", 19, 19, 1}, {"PV1", 50, 50, 1}, {"MRG", 1, 6, 1},
    {"MRG", 7, 7, 3},   {"NK1", 2, 2, 3},   {"NK1", 4, 6, 1},
    {"GT1", 2, 4, 3},   {"IN1", 16, 16, 3}, {{0}},
};

#define WHOLE(segment)                                                                             \
    {                                                                                              \
        segment, 1, LAST_FIELD, MOST_COMPONENTS                                                    \
    }

static const struct field_run patient_segments[] = {
    WHOLE("PID"), WHOLE("PD1"), WHOLE("PV1"), WHOLE("MRG"), WHOLE("NK1"),
    WHOLE("GT1"), WHOLE("IN1"), WHOLE("IN2"), {{0}},
};

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

static struct text take_word(struct text *rest)
{
    size_t length = 0;

    while (length < rest->length && is_word_byte(rest->at[length]))
        length++;

    struct text word = text_head(*rest, length);

    *rest = text_skip(*rest, length + 1);
    return word;
}

/* A word as short as "Li" counts only where it stands alone, and an initial not at all. */
static bool holds_word(struct text text, struct text word)
{
    if (word.length < SHORTEST_TELLING_WORD) {
        while (word.length > 1 && text.length) {
            if (text_equal_any_case(take_word(&text), word))
                return true;
        }
        return false;
    }
    for (; text.length >= word.length; text = text_skip(text, 1)) {
        if (text_equal_any_case(text_head(text, word.length), word))
            return true;
    }
    return false;
}

static bool shares_word(struct text text, const struct hl7_message *message, struct text field,
                        size_t components)
{
    struct text parts[MOST_COMPONENTS];

    while (field.length) {
        field = hl7_components(message, field, parts, components);
        for (size_t i = 0; i < components; i++) {
            for (struct text rest = hl7_decode(message, parts[i]); rest.length;) {
                if (holds_word(text, take_word(&rest)))
                    return true;
            }
        }
    }
    return false;
}

static bool repeats_any(struct text text, const struct hl7_message *message,
                        const struct field_run *runs)
{
    size_t checked = 0;

    if (message->segment_count > MOST_SEGMENTS_CHECKED)
        return true;
    for (size_t i = 0; i < message->segment_count; i++) {
        const struct hl7_segment *segment = &message->segments[i];

        for (const struct field_run *row = runs; row->first; row++) {
            for (size_t n = row->first; hl7_segment_is(segment, row->segment) && n <= row->last;
                 n++) {
                checked += hl7_field(segment, n).length;
                if (checked > MOST_BYTES_CHECKED ||
                    shares_word(text, message, hl7_field(segment, n), row->components))
                    return true;
            }
        }
    }
    return false;
}

bool repeats_patient_text(struct text text, const struct hl7_message *message)
{
    return repeats_any(text, message, patient_segments);
}

bool is_plain_name(struct text text, const struct hl7_message *message)
{
    size_t spaces = 0;

    for (size_t i = 0; i < text.length; i++)
        spaces += text.at[i] == ' ';
    return text.length <= LONGEST_PLAIN_NAME && spaces <= MOST_SPACES_IN_NAME &&
           (!text.length || !repeats_any(text, message, identifying_fields));
}
