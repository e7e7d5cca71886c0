/* compress.h - Zstandard frames with a checksum and no dictionary, so each stands alone. */
#pragma once

#include "store/database.h"

/* Both replace the contents of `out`. Bytes that cannot be expanded fail the connection. */
struct text compress_bytes(struct buffer *out, struct text plain);
struct text expand_bytes(struct database *db, struct buffer *out, struct text frame);
