#include "net/address.h"
#include "parsers/hl7/ack.h"
#include "parsers/hl7/mllp.h"
#include "tests/unit/unit.h"

enum { LARGEST = 6000, WHOLE = 0 };

/* Lists the frames as "[text]", or "{head}" if oversized. A seed of WHOLE makes one read. */
static void list_frames(struct buffer *out, struct text stream, uint64_t seed)
{
    struct mllp_reader reader = {0};
    struct mllp_frame frame;
    uint64_t longest_read = seed ? 1 + draw(&seed, draw(&seed, 2) ? 4 : 9000) : 0;

    out->length = 0;
    while (stream.length) {
        struct text input =
            longest_read ? text_head(stream, 1 + draw(&seed, longest_read)) : stream;

        stream = text_skip(stream, input.length);
        while (mllp_read(&reader, &input, LARGEST, &frame)) {
            buffer_add_char(out, frame.oversized ? '{' : '[');
            buffer_add(out, frame.bytes);
            buffer_add_char(out, frame.oversized ? '}' : ']');
        }
        assert_int_equal(input.length, 0);
        assert_true(reader.partial.length <= LARGEST);
    }
    mllp_reader_free(&reader);
}

TEST(frames_are_found_in_any_split)
{
    static const char *const cases[][2] = {
        {"\vMSH|1\r\x1c\r\vMSH|2\x1c\r", "[MSH|1\r][MSH|2]"},
        {"noise\r\n\vMSH|1\x1c\r\n\x1c\rmore\vMSH|2\x1c\r", "[MSH|1][MSH|2]"},
        {"\v\x1c\r\vMSH|1\x1c\r", "[MSH|1]"},
        {"\vMSH|1\x1c\n", "[MSH|1]"},
        {"\vMSH|one\x1ctwo\x1c\x1c\r", "[MSH|one\x1ctwo\x1c]"},
        {"\vMSH|line\vbreak\x1c\r", "[MSH|line\vbreak]"},
        {"\vMSH|given up\vMSH|again\x1c\r", "[MSH|again]"},
        {"\v\vMSH|1\x1c\r", "[MSH|1]"},
        {"\vMSH|never ends\x1c", ""},
    };
    struct buffer found = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (uint64_t seed = WHOLE; seed < 50; seed++) {
            list_frames(&found, text_of(cases[i][0]), seed);
            assert_text(buffer_text(&found), cases[i][1]);
        }
    }
    buffer_free(&found);
}

static void add_random_frame(struct buffer *stream, struct buffer *expected, uint64_t *seed)
{
    static const char alphabet[] = "ab|\r\v\x1c";
    const size_t lengths[] = {1 + draw(seed, 20), LARGEST, LARGEST + 1, 1 + draw(seed, 20000)};
    size_t length = lengths[draw(seed, COUNT_OF(lengths))];
    struct buffer body = {0};

    while (body.length < length) {
        bool after_end_byte = body.length && body.bytes[body.length - 1] == '\x1c';

        buffer_add_char(&body, alphabet[draw(seed, after_end_byte ? 2 : sizeof alphabet)]);
    }
    mllp_add_frame(stream, buffer_text(&body));
    buffer_add_char(expected, length > LARGEST ? '{' : '[');
    buffer_add(expected, text_head(buffer_text(&body), length > LARGEST ? MLLP_KEPT_HEAD : length));
    buffer_add_char(expected, length > LARGEST ? '}' : ']');
    buffer_free(&body);
}

TEST(what_is_framed_is_read_back_and_an_oversized_frame_keeps_its_head)
{
    struct buffer stream = {0}, expected = {0}, found = {0};

    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;

        stream.length = expected.length = 0;
        for (int i = 0; i < 5; i++)
            add_random_frame(&stream, &expected, &seed);
        list_frames(&found, buffer_text(&stream), round % 10 ? seed : WHOLE);
        assert_true(text_equal(buffer_text(&found), buffer_text(&expected)));
    }
    buffer_free(&stream);
    buffer_free(&expected);
    buffer_free(&found);
}

/* The codes of the replies to a message with this MSH-15 and MSH-16. */
static void assert_replies(const char *modes, bool strict, bool failed, const char *expected)
{
    struct ack_answer answer = {failed ? ACK_DATA_TYPE : ACK_NO_ERROR, .strict = strict};
    struct buffer message = {0}, replies = {0}, codes = {0};
    struct mllp_reader reader = {0};
    struct mllp_frame frame;
    struct arena arena = {0};
    struct error err;
    struct ack ack;

    buffer_printf(&message, "MSH|^~\\&|A|B|C|D|20260101||ORU^R01|M1|P|2.5|||%s\rPID|1\r", modes);
    ack_add_frames(&replies, buffer_text(&message), &answer, &arena);
    for (struct text rest = buffer_text(&replies); mllp_read(&reader, &rest, LARGEST, &frame);) {
        assert_true(ack_read(&ack, frame.bytes, &arena, &err));
        assert_text(ack.control_id, "M1");
        buffer_add(&codes, ack.code);
    }
    assert_text(buffer_text(&codes), expected);
    buffer_free(&message);
    buffer_free(&replies);
    buffer_free(&codes);
    arena_free(&arena);
}

TEST(replies_follow_table_0155_only_when_strict)
{
    static const struct {
        const char *modes, *accepted, *failed, *strictly_accepted, *strictly_failed;
    } cases[] = {
        {"|", "AA", "AE", "AA", "AE"},       {"NE|AL", "AA", "AE", "AA", "AE"},
        {"AL|NE", "CA", "CE", "CA", "CE"},   {"AL|", "CA", "CE", "CA", "CE"},
        {"AL|AL", "CA", "CE", "CAAA", "CE"}, {"NE|NE", "CA", "CE", "", ""},
        {"ER|NE", "CA", "CE", "", "CE"},     {"SU|NE", "CA", "CE", "CA", ""},
        {"NE|ER", "CA", "CE", "", "AE"},     {"ER|SU", "CA", "CE", "AA", "CE"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_replies(cases[i].modes, false, false, cases[i].accepted);
        assert_replies(cases[i].modes, false, true, cases[i].failed);
        assert_replies(cases[i].modes, true, false, cases[i].strictly_accepted);
        assert_replies(cases[i].modes, true, true, cases[i].strictly_failed);
    }
}

TEST(a_reply_gives_its_reason_wherever_it_puts_it)
{
    static const char *const replies[] = {
        "MSH|^~\\&|WARD\rMSA|AR|7|no bed\r",
        "MSH|^~\\&|WARD\nMSA|ar| 7 \nERR|||207^Internal|E||||no bed",
        "MSH#:~\\&#WARD\rMSA#CR#7\rERR#:::207&no bed&HL70357\r",
    };
    static const char *const unreadable[] = {"", "ACK", "MSH|^~\\&|WARD\r",
                                             "MSH|^~\\&|WARD\rMSA|OK|7"};
    struct arena arena = {0};
    struct error err;
    struct ack ack;

    for (size_t i = 0; i < COUNT_OF(replies); i++) {
        assert_true(ack_read(&ack, text_of(replies[i]), &arena, &err));
        assert_int_equal(ack.verdict, ACK_REJECTED);
        assert_text(ack.control_id, "7");
        assert_text(ack.reason, "no bed");
    }
    for (size_t i = 0; i < COUNT_OF(unreadable); i++)
        assert_false(ack_read(&ack, text_of(unreadable[i]), &arena, &err));
    arena_free(&arena);
}

TEST(addresses_are_written_as_they_are_read)
{
    static const char *const good[] = {"10.1.2.3:2575", "[::1]:1", "engine.example.org:65535"};
    static const char *const bad[] = {
        "",         "2575",  ":2575", "host",      "host:",    "h:0",         "h:65536", "h:+1",
        "::1:2575", "[::1]", "[]:1",  "10.1.2:25", "a b:2575", "1.2.3.256:1", "[:1"};
    struct address address;
    struct error err;

    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(address_parse(&address, good[i], &err));
        assert_string_equal(address_format(&address).text, good[i]);
        assert_int_equal(address_is_loopback(&address), i == 1);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(address_parse(&address, bad[i], &err));
    assert_true(address_parse_local(&address, "localhost:0", &err));
    assert_string_equal(address_format(&address).text, "127.0.0.1:0");
    assert_false(address_parse_local(&address, "engine.example.org:2575", &err));
}

TEST(a_network_holds_exactly_its_addresses)
{
    static const struct {
        const char *network, *peer;
        bool allowed;
    } cases[] = {
        {"10.1.2.0/23", "10.1.3.255:1", true},  {"10.1.2.0/23", "10.1.4.0:1", false},
        {"10.1.2.0/23", "10.1.1.255:1", false}, {"10.1.2.0/23", "[::ffff:10.1.2.9]:1", true},
        {"10.1.2.3", "10.1.2.3:1", true},       {"10.1.2.3", "10.1.2.2:1", false},
        {"0.0.0.0/0", "192.0.2.1:1", true},     {"0.0.0.0/0", "[fd00::1]:1", false},
        {"fc00::/7", "[fd12::1]:1", true},      {"fc00::/7", "[fe00::1]:1", false},
    };
    static const char *const bad[] = {"", "10.1.2.3/24", "10.0.0.0/33", "10.0.0.0/", "host/8"};
    struct cidr cidr;
    struct address address;
    union socket_address peer;
    struct error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(cidr_parse(&cidr, cases[i].network, &err));
        assert_true(address_parse(&address, cases[i].peer, &err));
        assert_true(address_to_socket(&address, &peer));
        assert_int_equal(allow_list_allows(&(struct allow_list){&cidr, 1}, &peer),
                         cases[i].allowed);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(cidr_parse(&cidr, bad[i], &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_are_found_in_any_split),
        cmocka_unit_test(what_is_framed_is_read_back_and_an_oversized_frame_keeps_its_head),
        cmocka_unit_test(replies_follow_table_0155_only_when_strict),
        cmocka_unit_test(a_reply_gives_its_reason_wherever_it_puts_it),
        cmocka_unit_test(addresses_are_written_as_they_are_read),
        cmocka_unit_test(a_network_holds_exactly_its_addresses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
