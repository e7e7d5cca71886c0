/* concept_file.h - reads a table of concepts. The program reads conf/concepts.csv by itself. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "scoring/concept.h"

/* Fills in CONCEPT_COUNT zeroed rows, whose texts live in the arena. It fails if a row is faulty,
 * or if the concepts and answers that C names do not have their numbers. */
MUST_CHECK bool concept_file_read(struct text contents, struct concept_row *rows,
                                  struct arena *arena, struct error *err);
