/* worksheet.h - what a reviewer is given: a sheet to fill in, and the same records as a page that
 * is easier to read. Neither names a person, a stratum or an algorithm. */
#pragma once

#include "analysis/phenotype/evidence.h"

/* CSV, with a row for each case note. A record too long for a cell runs on into further rows. */
void worksheet_write(struct buffer *out, const struct extract *extract, const struct sample *sample,
                     const struct evidence *evidence);

void worksheet_write_page(struct buffer *out, const struct extract *extract,
                          const struct sample *sample, const struct evidence *evidence);
