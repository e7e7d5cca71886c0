/* advice.h - every problem that the status can show, and what to do about it. The table is
 * conf/problems.csv, which a test holds against the manual and the alert rules. */
#pragma once

#include <stddef.h>

struct advice {
    const char *problem;
    const char *words; /* with commands and keys between backticks */
};

struct advice_list {
    struct advice *items;
    size_t count, capacity;
};

/* It is read at the first call, and lasts as long as the program. Use it from one thread. */
const struct advice_list *advice_all(void);

/* Empty for a name that is not in the table. */
const char *advice_for(const char *problem);
