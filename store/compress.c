#include "store/compress.h"

#include "base/memory.h"

#include <zstd.h>

enum { LEVEL = 1, LARGEST_PLAIN = 1 << 30 };

struct text compress_bytes(struct buffer *out, struct text plain)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t room = ZSTD_compressBound(plain.length);

    if (!context)
        out_of_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    out->length = 0;

    size_t length =
        ZSTD_compress2(context, buffer_reserve(out, room), room, plain.at, plain.length);

    ZSTD_freeCCtx(context);
    if (ZSTD_isError(length))
        out_of_memory();
    out->length = length;
    return buffer_text(out);
}

struct text expand_bytes(struct database *db, struct buffer *out, struct text frame)
{
    /* The values that mean "unknown" and "error" are above the limit too. */
    unsigned long long length = ZSTD_getFrameContentSize(frame.at, frame.length);

    out->length = 0;
    if (length <= LARGEST_PLAIN &&
        ZSTD_decompress(buffer_reserve(out, length), length, frame.at, frame.length) == length)
        out->length = length;
    else
        db_damaged(db, "a compressed block fails its checksum");
    return buffer_text(out);
}
