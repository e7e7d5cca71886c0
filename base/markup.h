/* markup.h - puts text, which may come from outside, into HTML or onto a terminal. */
#pragma once

#include "base/buffer.h"

/* Writes <tag attributes>text</tag>, where `opening` is the tag and any attributes. */
void markup_add_element(struct buffer *out, const char *opening, const char *text);

/* Safe between tags and inside a quoted attribute. */
void markup_add_html(struct buffer *out, const char *text);

/* The columns that the text takes on a terminal, at one for each character. */
size_t markup_width(struct text text);

/* For a terminal: wrapped lines, each after `indent` spaces. */
void markup_add_wrapped(struct buffer *out, const char *text, int indent);
