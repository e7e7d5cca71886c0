/* joining.h - fills in the fields of kept rows that lie in another table, such as the type of a
 * row's visit. Only the keys that those rows name are held. */
#pragma once

#include "analysis/cohort/dataset.h"

struct joining {
    const struct join *join; /* set this, and zero the rest */
    struct id_lookup keys;
    struct joined {
        uint64_t value;
        uint32_t person; /* whose it is, or NOT_FOUND if it is anyone's */
    } * found;           /* by the number of the key */
};

/* Notes the keys that the rows kept so far name. */
void joining_start(struct joining *joining, const struct dataset *dataset);
/* Offers a row of the other table. */
void joining_offer(struct joining *joining, uint64_t key, uint64_t value, uint32_t person);
/* Writes what was found into the rows, and frees the joining. */
void joining_finish(struct joining *joining, struct dataset *dataset);

/* All three, for a table that is read for nothing else. */
MUST_CHECK bool joining_read(const struct join *join, struct dataset *dataset, struct error *err);
