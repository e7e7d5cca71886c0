#include "health/snapshot.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

const char *const health_state_names[HEALTH_STATE_COUNT] = {"ok", "warning", "failing", "stopped"};

const char *health_verdict(const struct health *health)
{
    return health->is_standby && health->state < HEALTH_FAILING ? "standby"
                                                                : health_state_names[health->state];
}

void health_free(struct health *health)
{
    arena_free(&health->arena);
}

void health_add_table(struct health *health, const struct health_layout *layout)
{
    struct health_table *table = arena_zeroed(&health->arena, 1, sizeof *table);

    table->layout = layout;
    while (layout->columns[table->column_count].key)
        table->column_count++;
    ARENA_APPEND(&health->arena, &health->tables, table);
}

static struct health_table *last_table(const struct health *health)
{
    return health->tables.count ? health->tables.items[health->tables.count - 1] : NULL;
}

struct health_row *health_add_row(struct health *health, const struct health_cell *cells,
                                  size_t count)
{
    struct health_table *table = last_table(health);
    struct health_row row = {arena_zeroed(&health->arena, count, sizeof *cells)};

    assert(table && count == table->column_count);
    for (size_t i = 0; i < count; i++) {
        row.cells[i] = cells[i];
        row.cells[i].words = arena_copy(&health->arena, text_of(cells[i].words)).at;
    }
    ARENA_APPEND(&health->arena, &table->rows, row);
    return &table->rows.items[table->rows.count - 1];
}

bool health_has_problem(const struct health *health, const char *name)
{
    for (size_t i = 0; i < health->problems.count; i++) {
        if (strcmp(health->problems.items[i].name, name) == 0)
            return true;
    }
    return false;
}

bool health_ends_a_run(const struct health *health, size_t problem)
{
    const struct health_problem *items = health->problems.items;

    return problem + 1 == health->problems.count ||
           strcmp(items[problem].name, items[problem + 1].name) != 0;
}

void health_add_problem(struct health *health, enum health_state severity, const char *name,
                        const char *format, ...)
{
    struct health_table *table = last_table(health);
    char words[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);

    struct health_problem problem = {severity, name, arena_copy(&health->arena, text_of(words)).at};

    ARENA_APPEND(&health->arena, &health->problems, problem);
    health->state = GREATER(health->state, severity);
    if (table && table->rows.count)
        table->rows.items[table->rows.count - 1].troubled = true;
}
