/* hl7_escape.c - the part of hl7.h that undoes escapes and writes them again. */
#include "parsers/hl7/charset.h"
#include "parsers/hl7/hl7.h"
#include "parsers/hl7/hl7_writer.h"

static int hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Adds nothing unless the digits are all pairs of hexadecimal ones. */
static bool add_hex_bytes(struct buffer *out, struct text digits)
{
    for (size_t i = 0; i < digits.length; i++) {
        if (hex_digit(digits.at[i]) < 0)
            return false;
    }
    if (digits.length == 0 || digits.length % 2)
        return false;
    for (size_t i = 0; i < digits.length; i += 2)
        buffer_add_char(out, (char)(hex_digit(digits.at[i]) * 16 + hex_digit(digits.at[i + 1])));
    return true;
}

static char escaped_delimiter(const struct hl7_delimiters *delimiters, char letter)
{
    switch (letter) {
    case 'F':
        return delimiters->field;
    case 'S':
        return delimiters->component;
    case 'T':
        return delimiters->subcomponent;
    case 'R':
        return delimiters->repetition;
    case 'E':
        return delimiters->escape;
    case 'P':
        return (char)(delimiters->truncation == HL7_NO_DELIMITER ? '#' : delimiters->truncation);
    default:
        return HL7_NO_DELIMITER;
    }
}

/* Formatting commands, such as .br or .sp2, all come down to a space. */
static bool is_formatting(struct text code)
{
    static const char *const commands[] = {".br", ".sp", ".fi", ".nf", ".in", ".ti", ".sk", ".ce"};

    for (size_t i = 0; code.length <= 8 && i < COUNT_OF(commands); i++) {
        if (text_starts_with(code, text_of(commands[i])))
            return true;
    }
    return false;
}

/* `code` lay between two escape characters. Returns false if it means nothing. */
static bool add_named_escape(struct buffer *out, const struct hl7_message *message,
                             struct text code)
{
    char c = HL7_NO_DELIMITER;

    if (text_is(code, "H") || text_is(code, "N"))
        return true;
    if (code.length == 1)
        c = escaped_delimiter(&message->delimiters, code.at[0]);
    else if (is_formatting(code))
        c = ' ';
    if (c == HL7_NO_DELIMITER)
        return false;
    buffer_add_char(out, c);
    return true;
}

/* Takes the escape sequence that starts the text, if it is closed, and gives what is inside. */
static bool take_sequence(struct text *rest, char escape, struct text *code)
{
    if (rest->length < 2 || rest->at[0] != escape)
        return false;

    const char *close = memchr(rest->at + 1, escape, rest->length - 1);
    if (!close)
        return false;
    *code = (struct text){rest->at + 1, (size_t)(close - rest->at) - 1};
    *rest = text_skip(*rest, code->length + 2);
    return true;
}

/* Takes a whole run of \Xhh\, since one character's bytes may be spread over several. */
static bool take_hex_run(struct buffer *out, const struct hl7_message *message, struct text *rest)
{
    struct text after = *rest;
    struct text code = NO_TEXT;
    size_t start = out->length;

    while (take_sequence(&after, message->delimiters.escape, &code) &&
           text_starts_with(code, TEXT("X")) && add_hex_bytes(out, text_skip(code, 1)))
        *rest = after;
    if (out->length == start)
        return false;

    struct text bytes = text_skip(buffer_text(out), start);
    struct text converted = charset_to_utf8(message->charset, bytes, message->arena);
    if (converted.at != bytes.at) {
        out->length = start;
        buffer_add(out, converted);
    }
    return true;
}

/* An escape that is never closed, or means nothing, stays as text. */
static void add_decoded(struct buffer *out, const struct hl7_message *message, struct text rest)
{
    char escape = message->delimiters.escape;

    while (rest.length) {
        struct text after = rest;
        struct text code = text_split(&after, escape);

        buffer_add(out, code);
        rest = text_skip(rest, code.length);
        if (!rest.length || take_hex_run(out, message, &rest))
            continue;
        after = rest;
        if (take_sequence(&after, escape, &code) && add_named_escape(out, message, code)) {
            rest = after;
        } else {
            buffer_add_char(out, escape);
            rest = text_skip(rest, 1);
        }
    }
}

static struct text move_to_arena(struct buffer *buffer, struct arena *arena)
{
    struct text copy = arena_copy(arena, buffer_text(buffer));

    buffer_free(buffer);
    return copy;
}

struct text hl7_decode(const struct hl7_message *message, struct text value)
{
    if (message->plain || !value.length ||
        !memchr(value.at, message->delimiters.escape, value.length))
        return value;

    struct buffer decoded = {0};
    add_decoded(&decoded, message, value);
    return move_to_arena(&decoded, message->arena);
}

/* The usual delimiter for one of the message's own, or 0 for any other character. */
static char usual_delimiter(const struct hl7_delimiters *delimiters, char c)
{
    if (c == delimiters->component)
        return '^';
    if (c == delimiters->repetition)
        return '~';
    return c == delimiters->subcomponent ? '&' : '\0';
}

static bool is_normal(const struct hl7_message *message, struct text field)
{
    const struct hl7_delimiters *delimiters = &message->delimiters;

    if (delimiters->field != '|' || delimiters->component != '^' || delimiters->repetition != '~' ||
        delimiters->escape != '\\' || delimiters->subcomponent != '&')
        return false;
    for (size_t i = 0; !message->plain && i < field.length; i++) {
        if ((unsigned char)field.at[i] < ' ' || field.at[i] == '\\')
            return false;
    }
    return true;
}

struct text hl7_normalise(const struct hl7_message *message, struct text field)
{
    if (!field.length || is_normal(message, field))
        return field;

    struct buffer out = {0};
    struct buffer value = {0};
    while (field.length) {
        size_t length = 0;

        while (length < field.length && !usual_delimiter(&message->delimiters, field.at[length]))
            length++;
        value.length = 0;
        add_decoded(&value, message, text_head(field, length));
        hl7_add_escaped(&out, buffer_text(&value));
        if (length < field.length)
            buffer_add_char(&out, usual_delimiter(&message->delimiters, field.at[length]));
        field = text_skip(field, length + 1);
    }
    buffer_free(&value);
    return move_to_arena(&out, message->arena);
}
