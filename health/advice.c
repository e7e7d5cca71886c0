#include "health/advice.h"

#include "base/arena.h"
#include "base/embed.h"
#include "base/log.h"
#include "parsers/csv/csv.h"

#include <stdlib.h>

EMBED_FILE(problems_table, "conf/problems.csv")

const struct advice_list *advice_all(void)
{
    enum { NAME, ADVICE };
    static const struct csv_column columns[] = {{"name"}, {"advice"}, {0}};
    static struct advice_list list;
    static struct arena arena;
    struct error err;

    if (list.count)
        return &list;

    struct csv *csv = csv_open_text("problems.csv", problems_table(), columns, &err);

    while (csv && csv_next(csv)) {
        struct advice advice = {arena_copy(&arena, csv_text(csv, NAME)).at,
                                arena_copy(&arena, csv_text(csv, ADVICE)).at};

        ARENA_APPEND(&arena, &list, advice);
    }
    if (!csv || !csv_close(csv, &err)) {
        log_error("%s", err.text);
        abort();
    }
    return &list;
}

const char *advice_for(const char *problem)
{
    const struct advice_list *list = advice_all();

    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].problem, problem) == 0)
            return list->items[i].words;
    }
    return "";
}
