/* mllp.h - MLLP frames: 0x0B, a message, then 0x1C 0x0D. However the stream is split into reads,
 * the frames are the same. Bytes between frames, and empty frames, are skipped. */
#pragma once

#include "base/buffer.h"

enum {
    MLLP_DEFAULT_LARGEST = 16 * 1024 * 1024,
    MLLP_KEPT_HEAD = 4096, /* of an oversized frame, so that it can be answered */
};

/* A zeroed reader is ready for use. It holds memory only while a frame spans reads. */
struct mllp_reader {
    struct buffer partial;
    bool inside, after_end_byte, oversized;
};

struct mllp_frame {
    struct text bytes; /* without the framing; only the head if oversized */
    bool oversized;
};

/* Consumes *input up to the end of the next frame, and is false if that takes all of it. The frame
 * points into the input or the reader, and lasts until the next call. */
MUST_CHECK bool mllp_read(struct mllp_reader *reader, struct text *input, size_t largest,
                          struct mllp_frame *frame);
void mllp_reader_free(struct mllp_reader *reader);

void mllp_start_frame(struct buffer *out);
void mllp_end_frame(struct buffer *out);
void mllp_add_frame(struct buffer *out, struct text message);
