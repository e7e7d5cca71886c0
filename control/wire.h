/* wire.h - what the two ends of the control socket share.
 *
 * A frame is four bytes of length and then that many bytes. A request's are its packed name and its
 * body. A reply's are a byte that says whether it succeeded, and then its body or its error. */
#pragma once

#include "base/pack.h"

enum { LARGEST_FRAME = 1 << 30, READ_SIZE = 64 * 1024, MOST_CLIENTS = 32 };

#define CONTROL_FILE "control.sock"

/* True once the bytes start with a whole frame. */
static inline bool frame_find(struct text bytes, struct text *frame)
{
    struct unpacker in = {bytes};

    *frame = unpack_bytes(&in, unpack_hash(&in));
    return !in.damaged;
}

static inline void frame_add(struct buffer *out, struct text head, struct text body)
{
    pack_hash(out, (uint32_t)(head.length + body.length));
    buffer_add(out, head);
    buffer_add(out, body);
}

/* Returns a socket that is listening in the folder, or connected to it; or -1, with errno set. */
int control_socket(const char *folder, bool listening);
