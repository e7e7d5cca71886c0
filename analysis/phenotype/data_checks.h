/* data_checks.h - holds a study against the export that was read for it. A rule that asks for what
 * the export never records would otherwise just look strict. */
#pragma once

#include "analysis/phenotype/extract.h"

/* Sets extract->set_sizes and adds cautions. If some visit is of no known kind, it first asks the
 * vocabulary. Fails if the study cannot be meant for this export. */
MUST_CHECK bool data_check(struct extract *extract, const struct needs *needs, struct error *err);
