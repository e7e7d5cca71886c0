/* smote.h - evens out the outcomes of a training fold with invented rows, each on the line between
 * a row of the rarer outcome and one of its five nearest (Chawla 2002). */
#pragma once

#include "analysis/fit/design_matrix.h"
#include "analysis/stats/random.h"

struct smote;

/* Borrows the matrix, and each row's fold, which is below `fold_count`. */
struct smote *smote_new(const struct design_matrix *all, const uint8_t *folds, unsigned fold_count);
void smote_free(struct smote *smote);

/* Adds rows to `training` until its outcomes are even. No row of the fold `held_out` has a part in
 * any of them. */
void smote_add_rows(const struct smote *smote, unsigned held_out, struct design_matrix *training,
                    struct random *random, struct arena *arena);
