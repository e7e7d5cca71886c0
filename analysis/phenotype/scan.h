/* scan.h - one pass over one event table, on behalf of extract_read(). */
#pragma once

#include "analysis/phenotype/extract.h"

/* What the passes share. */
struct scan_context {
    struct extract *extract;
    unsigned feature_tables; /* a bit for each enum omop_table */
    struct id_lookup visits; /* those named by a row that a rule will ask the visit of */
    size_t visits_found;
};

/* Does nothing if the study has no use for the table. Scan the visits last. */
MUST_CHECK bool scan_table(struct scan_context *context, enum omop_table table, struct error *err);
