/* A stream gives the same frames however it is cut into reads, and each gets a readable reply. */
#include "base/pack.h"
#include "parsers/hl7/ack.h"
#include "parsers/hl7/mllp.h"
#include "tests/fuzz/fuzz.h"

static void answer(struct text message)
{
    struct arena arena = {0};
    struct buffer replies = {0};
    struct mllp_reader reader = {0};
    struct mllp_frame frame;
    struct ack ack;
    struct error err;

    ack_add_frames(&replies, message, &(struct ack_answer){.now = 1}, &arena);

    struct text rest = buffer_text(&replies);
    REQUIRE(mllp_read(&reader, &rest, MLLP_DEFAULT_LARGEST, &frame));
    REQUIRE(ack_read(&ack, frame.bytes, &arena, &err) && ack.verdict == ACK_ACCEPTED);
    REQUIRE(!mllp_read(&reader, &rest, MLLP_DEFAULT_LARGEST, &frame));
    if (ack_read(&ack, message, &arena, &err))
        REQUIRE(is_utf8(ack.reason));
    mllp_reader_free(&reader);
    buffer_free(&replies);
    arena_free(&arena);
}

static struct buffer frames_of(struct text stream, size_t read_size, size_t largest)
{
    struct buffer frames = {0};
    struct mllp_reader reader = {0};
    struct mllp_frame frame;

    for (; stream.length; stream = text_skip(stream, read_size)) {
        struct text input = text_head(stream, read_size);

        while (mllp_read(&reader, &input, largest, &frame)) {
            pack_unsigned(&frames, frame.oversized);
            pack_text(&frames, frame.bytes);
            if (read_size == SIZE_MAX)
                answer(frame.bytes);
        }
    }
    mllp_reader_free(&reader);
    return frames;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text stream = {(const char *)data, size};
    size_t largest = size % 2 ? MLLP_KEPT_HEAD : MLLP_DEFAULT_LARGEST;
    struct buffer whole = frames_of(stream, SIZE_MAX, largest);
    struct buffer cut = frames_of(stream, 1 + size % 37, largest);

    REQUIRE(text_equal(buffer_text(&whole), buffer_text(&cut)));
    buffer_free(&whole);
    buffer_free(&cut);
    return 0;
}
