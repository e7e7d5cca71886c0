/* The HL7 parser, its escapes and character sets, and the splitting of files and frames. */
#include "parsers/hl7/hl7.h"
#include "parsers/hl7/hl7_file.h"
#include "parsers/hl7/hl7_split.h"
#include "parsers/hl7/hl7_writer.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEADER "MSH|^~\\&|A|B|C|D|20260310080000||ORU^R01|M1|P|2.5.1"

static struct arena arena;

static struct hl7_message parsed(struct text bytes)
{
    struct hl7_message message;
    struct error err;

    if (!hl7_parse(&message, bytes, &arena, &err))
        fail_msg("%s", err.text);
    return message;
}

TEST(fields_are_numbered_as_in_the_standard)
{
    struct hl7_message message = parsed(TEXT(HEADER "\r\n\n  PID|1||7^^^H&1.2&ISO^MR~8||"));
    const struct hl7_segment *pid = hl7_find(&message, "PID");
    struct text authority = hl7_component(&message, hl7_field(pid, 3), 4);

    assert_int_equal(message.segment_count, 2);
    assert_text(hl7_field(message.segments, 0), "MSH");
    assert_text(hl7_field(message.segments, 1), "|");
    assert_text(hl7_field(message.segments, 2), "^~\\&");
    assert_text(hl7_field(message.segments, 10), "M1");
    assert_text(hl7_field(message.segments, 13), "");
    assert_text(hl7_subcomponent(&message, authority, 2), "1.2");
    assert_text(hl7_component(&message, hl7_field(pid, 3), 5), "MR");
    assert_text(hl7_component(&message, hl7_field(pid, 3), 6), "");
    assert_text(hl7_field(hl7_find(&message, "PV1"), 1), "");
}

TEST(what_is_not_hl7_is_refused)
{
    static const char *const texts[] = {
        "",      "MSH",        "MSH|",    "MSH|^",   "MSH||A",
        "PID|1", "MSHX^~\\&X", "MSH|ab|", "MSH|$$|", "MSH|^~\\&#!%|",
    };
    struct hl7_message message;
    struct error err;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_false(hl7_parse(&message, text_of(texts[i]), &arena, &err));
        assert_int_equal(message.segment_count, 0);
    }
}

TEST(damaged_delimiters_keep_their_usual_meaning)
{
    static const char *const texts[] = {"MSH|^~&|a^b&c", "MSH|^\\&|a^b&c", "MSH|^~\\\\&|a^b&c"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct hl7_message message = parsed(text_of(texts[i]));
        struct text second = hl7_component(&message, hl7_field(message.segments, 3), 2);

        assert_text(hl7_subcomponent(&message, second, 2), "c");
    }
}

TEST(escapes_are_undone_once)
{
    static const char *const rows[][2] = {
        {"\\F\\\\S\\\\T\\\\R\\\\E\\\\P\\", "|^&~\\#"},
        {"\\E\\F\\E\\", "\\F\\"},
        {"a\\.br\\b \\H\\c\\N\\", "a b c"},
        {"2\\3 Lane", "2\\3 Lane"},
        {"L\\R \\T\\ x\\", "L\\R & x\\"},
        {"\\X41\\\\XC3\\\\XA9\\", "Aé"},
        {"\\XFF\\", "\uFFFD"},
        {"\\X4\\\\Zz\\", "\\X4\\\\Zz\\"},
    };
    struct hl7_message message = parsed(TEXT(HEADER "\rNTE|\\"));

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(hl7_decode(&message, text_of(rows[i][0])), rows[i][1]);
}

TEST(an_echo_has_the_usual_delimiters_and_no_controls)
{
    struct hl7_message message = parsed(TEXT("MSH!$*?%!A\rPID!a|b$c^d%e*f?F?\\\x0b\x1c?X0D?"));

    assert_text(hl7_normalise(&message, hl7_field(&message.segments[1], 1)),
                "a\\F\\b^c\\S\\d&e~f!\\E\\\\X0B\\\\X1C\\\\X0D\\");
}

TEST(character_sets_become_utf_8)
{
    static const char *const rows[][3] = {
        {"8859/1", "M\xFCller \\XE9\\", "Müller é"},
        {"ISO-8859-2", "\xA3\xF3\x64\xBC", "Łódź"},
        {"8859/15", "\xA4", "€"},
        {"UNICODE UTF-8", "Müller", "Müller"},
        {"UNICODE UTF-8", "M\xFCller\xC3", "M\uFFFDller\uFFFD"},
        {"", "M\xFCller", "M\uFFFDller"},
        {"windows-1252", "\x80\x81!", "€\uFFFD!"},
        {"BIG-5", "\xB3\x5C\xA5\x7C", "許四"}, /* second bytes that look like \ and | */
        {"ASCII~ISO IR87", "\x1B$B;3ED\x1B(B", "山田"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct buffer bytes = {0};

        buffer_printf(&bytes, HEADER "||||||%s\r\uFEFFPID|%s|after\rOBX|1", rows[i][0], rows[i][1]);

        struct hl7_message message = parsed(buffer_text(&bytes));
        assert_int_equal(message.segment_count, 3);
        assert_text(hl7_decode(&message, hl7_field(&message.segments[1], 1)), rows[i][2]);
        assert_text(hl7_field(hl7_find(&message, "PID"), 2), "after");
        buffer_free(&bytes);
    }
}

TEST(any_text_survives_writing_and_parsing)
{
    static const char alphabet[] = "|^~\\&#\r\n\x0b\x1c XFE0a";
    uint64_t seed = 1;

    for (int round = 0; round < 2000; round++) {
        char values[12][80];
        struct buffer bytes = {0};

        buffer_add_string(&bytes, HEADER "\rZZZ");
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            size_t length = draw(&seed, draw(&seed, 2) ? 3 : sizeof values[i]);

            for (values[i][length] = '\0'; length--;)
                values[i][length] = alphabet[draw(&seed, sizeof alphabet - 1)];
            buffer_add_char(&bytes, i % 3 ? '^' : '|');
            hl7_add_escaped(&bytes, text_of(values[i]));
        }

        struct hl7_message message = parsed(buffer_text(&bytes));
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            struct text field = hl7_field(&message.segments[1], i / 3 + 1);
            struct text parts[4];

            hl7_components(&message, field, parts, COUNT_OF(parts));
            assert_text(hl7_decode(&message, parts[i % 3]), values[i]);
            assert_text(hl7_decode(&message, hl7_component(&message, field, i % 3 + 1)), values[i]);
        }
        buffer_free(&bytes);
        arena_reset(&arena);
    }
}

TEST(limits_on_fields_and_segments)
{
    struct buffer bytes = {0};
    struct error err;

    buffer_add_string(&bytes, HEADER "\rZZZ");
    for (int i = 1; i < 2 * HL7_MOST_FIELDS; i++)
        buffer_printf(&bytes, "|%d", i);

    struct hl7_message message = parsed(buffer_text(&bytes));
    assert_text(hl7_field(&message.segments[1], HL7_MOST_FIELDS), "999");
    assert_text(hl7_field(&message.segments[1], HL7_MOST_FIELDS + 1), "");
    for (int i = 2; i < HL7_MOST_SEGMENTS; i++)
        buffer_add(&bytes, TEXT("\rZ"));
    assert_int_equal(parsed(buffer_text(&bytes)).segment_count, HL7_MOST_SEGMENTS);
    buffer_add(&bytes, TEXT("\rZ"));
    assert_false(hl7_parse(&message, buffer_text(&bytes), &arena, &err));
    buffer_free(&bytes);
}

TEST(a_frame_is_split_into_messages_and_stray_text)
{
    static const char *const expected[] = {
        "junk", HEADER "\rPID|1", HEADER "\nNTE|see MSH|^~\\&|x", HEADER "\rPID|3", HEADER, "tail",
    };
    struct text rest =
        TEXT("junk\rFHS|^~\\&\rBHS|^~\\&\r" HEADER "\rPID|1\r\n" HEADER
             "\nNTE|see MSH|^~\\&|x\rBTS|2\rFTS\r" HEADER "\rPID|3" HEADER "\x1c\rtail");
    struct hl7_piece piece;

    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(hl7_split_next(&rest, &piece));
        assert_text(piece.bytes, expected[i]);
        assert_int_equal(piece.is_message, expected[i][0] == 'M');
    }
    assert_false(hl7_split_next(&rest, &piece));
}

struct written_message {
    struct text segments; /* each ended by CR */
    size_t line;
};

static struct written_message write_message(struct buffer *file, size_t *line, uint64_t *seed)
{
    static const char *const ends[] = {"\r", "\n", "\r\n"};
    static const char *const starts[] = {"", "", "\x0b", "\xEF\xBB\xBF", "BHS|^~\\&\x0b", " "};
    const char *end = ends[draw(seed, COUNT_OF(ends))];
    struct buffer tidy = {0};
    struct written_message written = {.line = *line};

    buffer_add_string(file, starts[draw(seed, COUNT_OF(starts))]);
    for (uint64_t i = 0, count = 1 + draw(seed, 6); i < count; i++) {
        size_t from = tidy.length;
        int width = (int)draw(seed, draw(seed, 100) ? 200 : 300000);

        buffer_printf(&tidy, "%s|%0*d", i ? "OBX" : HEADER, width, 7);
        buffer_add(file, text_skip(buffer_text(&tidy), from));
        buffer_add_char(&tidy, '\r');
        for (uint64_t blanks = draw(seed, 9) ? 1 : 3; blanks--; ++*line)
            buffer_add_string(file, end);
    }
    written.segments = arena_copy(&arena, buffer_text(&tidy));
    buffer_free(&tidy);
    return written;
}

/* Far longer than the reader's window, with some messages over the limit. */
TEST(a_file_gives_each_message_however_it_was_saved)
{
    enum { LIMIT = 100000, COUNT = 3000 };
    static struct written_message written[COUNT];
    struct buffer bytes = {0};
    struct hl7_file_message message;
    struct error err;
    uint64_t seed = 2;
    char path[40];
    int descriptor = memfd_create("feed", 0);

    for (size_t i = 0, line = 1; i < COUNT; i++)
        written[i] = write_message(&bytes, &line, &seed);
    assert_int_equal(write(descriptor, bytes.bytes, bytes.length), bytes.length);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    struct hl7_file *file = hl7_file_open(path, LIMIT, &err);
    for (size_t i = 0; i < COUNT; i++) {
        bool fits = written[i].segments.length < LIMIT;

        assert_int_equal(hl7_file_next(file, &message, &err),
                         fits ? HL7_FILE_MESSAGE : HL7_FILE_SKIPPED);
        assert_int_equal(message.number, i + 1);
        assert_int_equal(message.line, written[i].line);
        assert_true(!fits || text_equal(message.bytes, written[i].segments));
    }
    assert_int_equal(hl7_file_next(file, &message, &err), HL7_FILE_END);
    hl7_file_close(file);
    close(descriptor);
    buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_numbered_as_in_the_standard),
        cmocka_unit_test(what_is_not_hl7_is_refused),
        cmocka_unit_test(damaged_delimiters_keep_their_usual_meaning),
        cmocka_unit_test(escapes_are_undone_once),
        cmocka_unit_test(an_echo_has_the_usual_delimiters_and_no_controls),
        cmocka_unit_test(character_sets_become_utf_8),
        cmocka_unit_test(any_text_survives_writing_and_parsing),
        cmocka_unit_test(limits_on_fields_and_segments),
        cmocka_unit_test(a_frame_is_split_into_messages_and_stray_text),
        cmocka_unit_test(a_file_gives_each_message_however_it_was_saved),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
