/* hl7_file.h - finds the messages in a file, however it was saved: any line ends, blank lines,
 * byte-order marks, MLLP framing bytes and batch headers, gzipped or not. Memory follows the
 * largest message. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct hl7_file;

enum hl7_file_step {
    HL7_FILE_MESSAGE,
    HL7_FILE_SKIPPED, /* text that is no message, or one too large; err says which; read on */
    HL7_FILE_END,
    HL7_FILE_FAILED, /* err says why */
};

struct hl7_file_message {
    struct text bytes; /* segments end in CR; valid until the next call */
    size_t number;     /* from 1 */
    size_t line;       /* where it starts, from 1 */
};

/* "-" is standard input. Returns NULL on failure. Every error names the file. */
struct hl7_file *hl7_file_open(const char *path, size_t largest_message, struct error *err);
MUST_CHECK enum hl7_file_step hl7_file_next(struct hl7_file *file, struct hl7_file_message *message,
                                            struct error *err);
void hl7_file_close(struct hl7_file *file);
