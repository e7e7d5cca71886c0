#include "parsers/hl7/ack.h"

#include "base/calendar.h"
#include "parsers/hl7/hl7.h"
#include "parsers/hl7/hl7_split.h"
#include "parsers/hl7/hl7_writer.h"
#include "parsers/hl7/mllp.h"

static const struct {
    enum ack_error code;
    const char *name;
} error_names[] = {
    {ACK_SEGMENT_ORDER, "Segment sequence error"},
    {ACK_FIELD_MISSING, "Required field missing"},
    {ACK_DATA_TYPE, "Data type error"},
    {ACK_PROCESSING_ID, "Unsupported processing id"},
    {ACK_APPLICATION_ERROR, "Application internal error"},
};

/* Parses only the first line that is an MSH, which may follow batch headers or stray text. With
 * none, every field is empty. */
static struct hl7_message read_header(struct text rest, struct arena *arena)
{
    struct hl7_message header;
    struct error ignored;

    while ((rest = hl7_skip_filler(rest)).length) {
        size_t length = 0;

        while (length < rest.length && rest.at[length] != '\r' && rest.at[length] != '\n')
            length++;
        if (text_starts_with(rest, TEXT("MSH")) &&
            hl7_parse(&header, text_head(rest, LESSER(length, MLLP_KEPT_HEAD)), arena, &ignored))
            return header;
        rest = text_skip(rest, length);
    }
    return (struct hl7_message){.arena = arena, .plain = true};
}

static struct text header_field(const struct hl7_message *header, size_t number)
{
    return hl7_field(header->segments, number);
}

static int version_of(const struct hl7_message *header)
{
    return hl7_version_number(text_trim(hl7_component(header, header_field(header, 12), 1)));
}

static void add_echo(struct buffer *out, const struct hl7_message *header, struct text value,
                     const char *fallback)
{
    buffer_add_char(out, '|');
    buffer_add(out, value.length ? hl7_normalise(header, value) : text_of(fallback));
}

static void add_type(struct buffer *out, const struct hl7_message *header)
{
    struct text trigger = hl7_component(header, header_field(header, 9), 2);
    int version = version_of(header);

    buffer_add(out, TEXT("|ACK"));
    if (!trigger.length || version < 220)
        return;
    buffer_add_char(out, '^');
    buffer_add(out, hl7_normalise(header, trigger));
    if (version >= 231)
        buffer_add(out, TEXT("^ACK"));
}

/* At most the 20 characters that every version allows. */
static void add_own_id(struct buffer *out, const struct ack_answer *answer, char mode)
{
    buffer_add_char(out, '|');
    buffer_add_integer(out, answer->now % 10000000000);
    buffer_add_char(out, mode);
    buffer_add_integer(out, (int64_t)(answer->serial % 1000000000));
}

static void add_header(struct buffer *out, const struct hl7_message *header,
                       const struct ack_answer *answer, char mode)
{
    buffer_add(out, TEXT("MSH|^~\\&"));
    add_echo(out, header, header_field(header, 5), "ACUITYD");
    add_echo(out, header, header_field(header, 6), "");
    add_echo(out, header, header_field(header, 3), "");
    add_echo(out, header, header_field(header, 4), "");
    buffer_add_char(out, '|');
    calendar_add_hl7(out, answer->now, 0);
    buffer_add_char(out, '|');
    add_type(out, header);
    add_own_id(out, answer, mode);
    add_echo(out, header, header_field(header, 11), "P");
    add_echo(out, header, hl7_component(header, header_field(header, 12), 1), "2.5.1");
    if (!header->plain)
        hl7_add_utf8_name(out, version_of(header));
    buffer_add_char(out, '\r');
}

/* Ends the MSA too. MSA-3 was withdrawn in 2.7, and ERR had only its first field before 2.5. */
static void add_error(struct buffer *out, int version, const struct ack_answer *answer)
{
    enum { LONGEST_MSA_TEXT = 80 };
    const char *name = "";

    for (size_t i = 0; i < COUNT_OF(error_names); i++) {
        if (error_names[i].code == answer->error)
            name = error_names[i].name;
    }

    struct text cause = text_of(answer->cause ? answer->cause : name);

    if (version < 270) {
        buffer_add_char(out, '|');
        hl7_add_escaped(out, text_head(cause, LONGEST_MSA_TEXT));
    }
    if (version < 250)
        buffer_printf(out, "\rERR|^^^%d&", answer->error);
    else
        buffer_printf(out, "\rERR|||%d^%s^HL70357|E||||", answer->error, name);
    hl7_add_escaped(out, cause);
    if (version < 250)
        buffer_add(out, TEXT("&HL70357"));
}

/* `mode` is A for an application's reply, or C for a commit. */
static void add_reply(struct buffer *out, const struct hl7_message *header,
                      const struct ack_answer *answer, char mode)
{
    mllp_start_frame(out);
    add_header(out, header, answer, mode);
    buffer_add(out, TEXT("MSA|"));
    buffer_add_char(out, mode);
    buffer_add_char(out, answer->error ? 'E' : 'A');
    add_echo(out, header, header_field(header, 10), "");
    if (answer->error)
        add_error(out, version_of(header), answer);
    buffer_add_char(out, '\r');
    mllp_end_frame(out);
}

/* HL7 table 0155. Where the sender's wish is unclear, it gets a reply. */
static bool is_asked_for(struct text condition, bool failed)
{
    return !text_is_any_case(condition, "NE") && !text_is_any_case(condition, failed ? "SU" : "ER");
}

static struct text condition_in(const struct hl7_message *header, size_t number)
{
    struct text condition = text_trim(header_field(header, number));

    return hl7_is_null(condition) ? NO_TEXT : condition;
}

void ack_add_frames(struct buffer *out, struct text message, const struct ack_answer *answer,
                    struct arena *arena)
{
    struct hl7_message header = read_header(message, arena);
    struct text commit = condition_in(&header, 15);
    struct text application = condition_in(&header, 16);
    bool failed = answer->error != ACK_NO_ERROR;
    bool original = (!commit.length && !application.length) ||
                    (text_is_any_case(commit, "NE") && text_is_any_case(application, "AL"));

    if (original || !answer->strict) {
        add_reply(out, &header, answer, original ? 'A' : 'C');
        return;
    }
    if (is_asked_for(commit, failed)) {
        add_reply(out, &header, answer, 'C');
        if (failed)
            return;
    }
    if (application.length && is_asked_for(application, failed))
        add_reply(out, &header, answer, 'A');
}

struct text ack_control_id(struct text message, struct arena *arena)
{
    struct hl7_message header = read_header(message, arena);

    return text_trim(hl7_decode(&header, header_field(&header, 10)));
}

static struct text reason_in(const struct hl7_message *reply, const struct hl7_segment *msa)
{
    const struct hl7_segment *error = hl7_find(reply, "ERR");
    const struct text places[] = {
        hl7_field(error, 8),
        hl7_field(error, 7),
        hl7_subcomponent(reply, hl7_component(reply, hl7_field(error, 1), 4), 2),
        hl7_field(msa, 3),
        hl7_component(reply, hl7_field(error, 3), 2),
    };

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (places[i].length)
            return hl7_decode(reply, places[i]);
    }
    return NO_TEXT;
}

bool ack_read(struct ack *ack, struct text reply, struct arena *arena, struct error *err)
{
    static const struct {
        const char *code;
        enum ack_verdict verdict;
    } codes[] = {
        {"AA", ACK_ACCEPTED}, {"CA", ACK_ACCEPTED}, {"AE", ACK_FAILED},
        {"CE", ACK_FAILED},   {"AR", ACK_REJECTED}, {"CR", ACK_REJECTED},
    };
    struct hl7_message message;

    if (!hl7_parse(&message, reply, arena, err))
        return FAIL(err, "the reply is not HL7");

    const struct hl7_segment *msa = hl7_find(&message, "MSA");

    if (!msa)
        return FAIL(err, "the reply has no MSA segment");
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (text_is_any_case(text_trim(hl7_field(msa, 1)), codes[i].code)) {
            *ack = (struct ack){codes[i].verdict, text_of(codes[i].code),
                                text_trim(hl7_decode(&message, hl7_field(msa, 2))),
                                reason_in(&message, msa)};
            return true;
        }
    }
    return FAIL(err, "MSA-1 of the reply is not an acknowledgement code");
}
