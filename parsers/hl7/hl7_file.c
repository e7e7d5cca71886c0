#include "parsers/hl7/hl7_file.h"

#include "base/memory.h"
#include "parsers/hl7/hl7_split.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* A piece is known to be whole once LOOK_AHEAD bytes follow it, which is more than any header that
 * the splitter needs to see. */
enum { READ_BYTES = 128 * 1024, LOOK_AHEAD = 1024 };

struct hl7_file {
    gzFile source;
    char *name;
    size_t largest_message;
    struct buffer window; /* read, and from `taken` on not yet split */
    size_t taken;
    struct buffer tidied;
    size_t line, number;
    bool at_end;
    bool discarding;      /* the rest of a piece that was too large */
    struct error failure; /* why the file ended early, or "" */
};

struct hl7_file *hl7_file_open(const char *path, size_t largest_message, struct error *err)
{
    bool standard_input = strcmp(path, "-") == 0;
    const char *name = standard_input ? "standard input" : path;
    int descriptor = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0) {
        error_set(err, "%s: %s", name, strerror(errno));
        return NULL;
    }

    struct hl7_file *file = xcalloc(1, sizeof *file);
    file->source = gzdopen(descriptor, "rb");
    if (!file->source)
        out_of_memory();
    file->name = xstrdup(name);
    file->largest_message = LESSER(largest_message, (size_t)INT32_MAX / 2);
    file->line = 1;
    return file;
}

void hl7_file_close(struct hl7_file *file)
{
    if (!file)
        return;
    gzclose(file->source);
    buffer_free(&file->window);
    buffer_free(&file->tidied);
    free(file->name);
    free(file);
}

static struct text unsplit(const struct hl7_file *file)
{
    return text_skip(buffer_text(&file->window), file->taken);
}

static void note_end(struct hl7_file *file)
{
    const char *cause = strerror(errno);
    int status = Z_OK;

    gzerror(file->source, &status);
    file->at_end = true;
    if (status == Z_BUF_ERROR)
        cause = "the compressed file is cut short";
    else if (status != Z_ERRNO)
        cause = "the compressed file is damaged";
    if (status != Z_OK)
        error_set(&file->failure, "%s: %s", file->name, cause);
}

/* Reads as much again as is waiting to be split, so that a long message is scanned only a few
 * times. */
static void read_more(struct hl7_file *file)
{
    buffer_drop(&file->window, file->taken);
    file->taken = 0;

    size_t held = file->window.length;
    size_t useful = file->largest_message - LESSER(held, file->largest_message);
    size_t wanted = LESSER(held, useful) + READ_BYTES;
    int count = gzread(file->source, buffer_reserve(&file->window, wanted), (unsigned)wanted);

    if (count > 0)
        file->window.length += (size_t)count;
    if (count < (int)wanted)
        note_end(file);
}

static void pass_over(struct hl7_file *file, size_t length, size_t lines)
{
    file->taken += length;
    file->line += lines;
}

/* Splits off the next piece, reading as far as it takes. Of one that is too large it gives only
 * the start, and says that it is `cut`. */
static bool next_piece(struct hl7_file *file, struct hl7_piece *piece, bool *cut)
{
    for (;; read_more(file)) {
        struct text held = unsplit(file);
        struct text rest = held;
        bool found = hl7_split_next(&rest, piece);

        *cut = false;
        if (rest.length >= LOOK_AHEAD || file->at_end) {
            pass_over(file, held.length - rest.length, piece->lines_taken);
            /* The last piece before a failure may be half a message. */
            return found && (rest.length || !file->failure.text[0]);
        }
        if (held.length <= file->largest_message + 2 * LOOK_AHEAD)
            continue;

        /* The window is full. Drop what comes before the piece, or else the piece itself. */
        size_t before = found ? (size_t)(piece->bytes.at - held.at) : 0;
        if (before) {
            pass_over(file, before, piece->lines_before);
            continue;
        }
        if (found && rest.length) {
            pass_over(file, held.length - rest.length, piece->lines_taken);
            return true;
        }
        *cut = found && piece->bytes.length > file->largest_message;
        held.length -= LOOK_AHEAD;
        held.length -= held.at[held.length - 1] == '\r'; /* keeps a CRLF whole */
        rest = held;
        found = hl7_split_next(&rest, piece);
        pass_over(file, held.length - rest.length, piece->lines_taken);
        if (found)
            return true;
    }
}

static enum hl7_file_step skip_stray_text(const struct hl7_file *file, struct text text,
                                          size_t line, struct error *err)
{
    bool utf_16 =
        text_starts_with(text, TEXT("\xFF\xFE")) || text_starts_with(text, TEXT("\xFE\xFF"));

    error_set(err, "%s: line %zu: %s", file->name, line,
              utf_16 ? "the text is in UTF-16; save it as UTF-8"
                     : "not HL7 v2: this text is in no message, which starts with MSH");
    return HL7_FILE_SKIPPED;
}

enum hl7_file_step hl7_file_next(struct hl7_file *file, struct hl7_file_message *message,
                                 struct error *err)
{
    struct hl7_piece piece;
    bool cut = false;

    do {
        if (!next_piece(file, &piece, &cut)) {
            *err = file->failure;
            return err->text[0] ? HL7_FILE_FAILED : HL7_FILE_END;
        }
    } while (file->discarding && !piece.is_message);

    file->discarding = cut;
    file->number += piece.is_message;
    *message = (struct hl7_file_message){NO_TEXT, file->number,
                                         file->line - piece.lines_taken + piece.lines_before};
    if (!piece.is_message)
        return skip_stray_text(file, piece.bytes, message->line, err);
    if (piece.bytes.length > file->largest_message) {
        error_set(err, "%s: line %zu: message %zu is larger than the limit of %zu bytes",
                  file->name, message->line, message->number, file->largest_message);
        return HL7_FILE_SKIPPED;
    }
    if (piece.tidy) {
        message->bytes = (struct text){piece.bytes.at, piece.bytes.length + 1};
    } else {
        file->tidied.length = 0;
        hl7_add_tidied(&file->tidied, piece.bytes);
        message->bytes = buffer_text(&file->tidied);
    }
    return HL7_FILE_MESSAGE;
}
