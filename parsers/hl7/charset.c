#include "parsers/hl7/charset.h"

#include "base/buffer.h"
#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>

/* Names are compared as their letters and digits, less a leading "ISO", so that a sender's
 * "ISO-8859-1" finds HL7's "8859/1". */
static const struct {
    const char *hl7, *iconv;
} charsets[] = {
    {"88591", "ISO-8859-1"},   {"88592", "ISO-8859-2"},    {"88593", "ISO-8859-3"},
    {"88594", "ISO-8859-4"},   {"88595", "ISO-8859-5"},    {"88596", "ISO-8859-6"},
    {"88597", "ISO-8859-7"},   {"88598", "ISO-8859-8"},    {"88599", "ISO-8859-9"},
    {"885915", "ISO-8859-15"}, {"LATIN1", "ISO-8859-1"},   {"IR100", "ISO-8859-1"},
    {"CP1250", "CP1250"},      {"WINDOWS1250", "CP1250"},  {"CP1251", "CP1251"},
    {"WINDOWS1251", "CP1251"}, {"CP1252", "CP1252"},       {"WINDOWS1252", "CP1252"},
    {"IR87", "ISO-2022-JP-2"}, {"IR159", "ISO-2022-JP-2"}, {"GB180302000", "GB18030"},
    {"GB18030", "GB18030"},    {"KSX1001", "EUC-KR"},      {"CNS116431992", "EUC-TW"},
    {"BIG5", "BIG5"},
};

static const char *find_charset(struct text name)
{
    char letters[24];
    struct text key = {letters, 0};

    for (size_t i = 0; i < name.length && key.length < sizeof letters; i++) {
        if (!strchr(" /-_", name.at[i]))
            letters[key.length++] = name.at[i];
    }
    if (text_is_any_case(text_head(key, 3), "ISO"))
        key = text_skip(key, 3);
    for (size_t i = 0; i < COUNT_OF(charsets); i++) {
        if (text_is_any_case(key, charsets[i].hl7))
            return charsets[i].iconv;
    }
    return NULL;
}

const char *charset_named(struct text msh_18, char repetition)
{
    const char *charset = NULL;

    /* Japanese senders name ASCII first, and the set that they switch to in a later repetition. */
    while (msh_18.length && !charset)
        charset = find_charset(text_split(&msh_18, repetition));
    return charset;
}

bool charset_hides_delimiters(const char *charset)
{
    return strcmp(charset, "BIG5") == 0 || strcmp(charset, "GB18030") == 0 ||
           strcmp(charset, "ISO-2022-JP-2") == 0;
}

/* How many of the first bytes mean the same in UTF-8 as in the charset. */
static size_t unchanged_length(const char *charset, struct text bytes)
{
    enum { SHIFT = 0x1B };
    size_t at = 0;

    while (at < bytes.length) {
        unsigned char c = (unsigned char)bytes.at[at];
        size_t length = 1;

        if (c >= 0x80 || c == SHIFT)
            length = charset ? 0 : utf8_character_length(text_skip(bytes, at));
        if (!length)
            break;
        at += length;
    }
    return at;
}

static void add_repaired(struct buffer *out, struct text rest)
{
    while (rest.length) {
        size_t good = unchanged_length(NULL, rest);

        buffer_add(out, text_head(rest, good));
        if (good < rest.length)
            buffer_add(out, TEXT(REPLACEMENT_CHARACTER));
        rest = text_skip(rest, good + 1);
    }
}

/* A line at a time, so that a character or a shift that is cut short spoils no later segment. */
static void add_converted_line(struct buffer *out, iconv_t converter, struct text line)
{
    char *in = (char *)line.at;
    size_t left = line.length;

    iconv(converter, NULL, NULL, NULL, NULL);
    while (left) {
        /* Short runs, because iconv() decodes ahead as far as it may, even past a bad byte. */
        enum { RUN = 64, ROOM = 4 * RUN };
        size_t run = LESSER(left, (size_t)RUN);
        size_t unread = run;
        size_t room = ROOM;
        char *at = buffer_reserve(out, room);
        bool stopped = iconv(converter, &in, &unread, &at, &room) == (size_t)-1;
        bool bad = stopped && (errno == EILSEQ || unread == run);

        out->length += ROOM - room;
        left -= run - unread;
        if (bad)
            buffer_add(out, TEXT(REPLACEMENT_CHARACTER));
        if (bad && left) {
            in++;
            left--;
        }
    }
}

static void add_converted(struct buffer *out, iconv_t converter, struct text rest)
{
    while (rest.length) {
        size_t length = 0;

        while (length < rest.length && rest.at[length] != '\r' && rest.at[length] != '\n')
            length++;
        add_converted_line(out, converter, text_head(rest, length));
        buffer_add(out, text_head(text_skip(rest, length), 1));
        rest = text_skip(rest, length + 1);
    }
}

struct text charset_to_utf8(const char *charset, struct text bytes, struct arena *arena)
{
    size_t unchanged = unchanged_length(charset, bytes);

    if (unchanged == bytes.length)
        return bytes;

    struct buffer out = {0};
    iconv_t converter = charset ? iconv_open("UTF-8", charset) : NULL;
    buffer_add(&out, text_head(bytes, unchanged));
    if (charset && (intptr_t)converter != -1) {
        add_converted(&out, converter, text_skip(bytes, unchanged));
        iconv_close(converter);
    } else {
        add_repaired(&out, text_skip(bytes, unchanged));
    }

    struct text converted = arena_copy(arena, buffer_text(&out));
    buffer_free(&out);
    return converted;
}
