/* charset.h - the character sets of HL7 table 0211, turned into UTF-8. */
#pragma once

#include "base/arena.h"

/* U+FFFD, which stands for each byte that does not decode. */
#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* iconv's name for MSH-18. NULL means UTF-8, which also serves for ASCII and for unknown names. */
const char *charset_named(struct text msh_18, char repetition);

/* Whether a byte within one of its characters can look like an ASCII delimiter. */
bool charset_hides_delimiters(const char *charset);

/* Always valid UTF-8. Bytes that need no change are returned as they are, not copied. */
struct text charset_to_utf8(const char *charset, struct text bytes, struct arena *arena);
