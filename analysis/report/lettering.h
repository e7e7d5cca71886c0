/* lettering.h - fits text to a plot. SVG wraps nothing, and the reader's font is unknown, so widths
 * are generous guesses, in the SVG's units. */
#pragma once

#include "base/text.h"

enum { LINE_HEIGHT = 14 };

double lettering_width(struct text text);

/* Takes as much from the start of *rest as fits, and at least one letter. It breaks after a space,
 * a dash or an underscore if it can. */
struct text lettering_take_line(struct text *rest, double room);

size_t lettering_count_lines(struct text text, double room);
