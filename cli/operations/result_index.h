/* result_index.h - which of a patient's stored results replaced which, and which stood at a time.
 */
#pragma once

#include "cli/operations/stored.h"

struct indexed_result {
    char id[RESULT_ID_LENGTH + 1], replaces[RESULT_ID_LENGTH + 1], series[RESULT_ID_LENGTH + 1];
    char score[LONGEST_SCORE_NAME + 1];
    int64_t number, time, made;
    bool is_withdrawal;
    const struct indexed_result *successor; /* or NULL */
    bool is_chosen;
    bool stood; /* it is what its score showed at the chosen time */
};

struct result_index {
    struct indexed_result *items; /* in the order made */
    size_t count, capacity;
};

/* All of them are chosen at first. Free the items. */
struct result_index result_index_read(struct stored_view *view);

/* Chooses, for each score, the result that stood at that time, and the one that is now known to
 * have been the latest then. Each comes with the results that it replaced or was replaced by. */
void result_index_choose_at(struct result_index *index, int64_t time);

/* Keeps only the last few of those chosen. */
void result_index_choose_last(struct result_index *index, size_t most);

size_t result_index_chosen(const struct result_index *index);
