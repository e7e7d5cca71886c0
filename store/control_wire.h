/* control_wire.h - what the two ends of the control socket share.
 *
 * A frame is four bytes of length and then that many bytes. A request's are its packed name and its
 * body. A reply's are a byte that says whether it succeeded, and then its body or its error. */
#pragma once

#include "parsers/pack.h"
#include "store/control.h"

enum { LARGEST_FRAME = 1 << 30 };

#define OTHER_VERSION "the running acuityd is of another version; restart it"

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

/* For a request whose reply is a struct of numbers, as it lies in memory. */
MUST_CHECK bool control_ask_counts(struct control_client *client, const char *name,
                                   struct text body, void *counts, size_t size, struct error *err);

/* A server for one connected socket, which it takes over. */
struct control *control_adopt(struct store *store, int fd, struct error *err);

/* A request that is being served. Answer each exactly once, now or later. */
struct call;

struct store *call_store(const struct call *call);
/* Both may change with a reload, so ask again after a chore. */
struct engine *call_engine(const struct call *call);
uint64_t call_config_digest(const struct call *call);

/* With the failure if there is one, and otherwise with the body. */
void call_answer(struct call *call, const struct error *failure, struct text body);
#define BYTES_OF(value) ((struct text){(const char *)&(value), sizeof(value)})

/* The requests that change the store. The body lasts only for the call. */
void serve_import(struct call *call, struct text body);
void serve_erase(struct call *call, struct text body);
void serve_wipe(struct call *call, struct text body);
void serve_resend(struct call *call, struct text body);
void serve_park(struct call *call, struct text body);
