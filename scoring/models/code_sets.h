/* code_sets.h - who has diabetes and who has COVID-19. The live scores and the built-in study files
 * both take this from conf/code_sets.csv, so a study measures the cohort that is scored. */
#pragma once

#include "scoring/facts.h"

/* With the system icd9 or icd10, `code` is a prefix in capitals and without its dot. With the
 * system concept, it is a concept's name, and `value` is the answer that counts. */
struct code_set_row {
    const char *set, *system, *code, *value;
};

const struct code_set_row *code_set_rows(size_t *count);

bool code_sets_is_diabetes(const struct diagnosis *diagnosis);

/* Whether this answer of a SARS-CoV-2 test shows COVID-19. */
bool code_sets_is_covid(int64_t value);
