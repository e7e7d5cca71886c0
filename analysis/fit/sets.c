#include "analysis/fit/sets.h"

#include "base/memory.h"
#include "scoring/scores/deterioration.h"

#include <stdlib.h>

enum { OWN_PLACE = SCORE_NEWS2 + 1 };

static void keep_row(const struct deterioration_score *score, const struct stay *stay UNUSED,
                     const struct deterioration_inputs *inputs, struct finding *finding)
{
    struct sets *sets = score->context;

    deterioration_set_risk(finding, (double)sets->rows.count, false, true);
    /* A pager asks who took the vital signs. */
    deterioration_add_inputs(inputs, MEASURE_BIT(MEASURE_FIRST_TEST) - 1, 0, finding);
    LIST_APPEND(&sets->rows, inputs->features);
}

void sets_begin(struct sets *sets, const struct scoring_config *config, int64_t horizon)
{
    struct deterioration_score *recorder = deterioration_score_new(config, horizon, &sets->arena);

    sets->horizon = horizon;
    recorder->conclude = keep_row;
    recorder->context = sets;
    sets->config = *config;
    sets->config.scores[OWN_PLACE] = &recorder->score;
    sets->config.score_count = OWN_PLACE + 1;
    sets->config.route_count = 0;
    sets->log.config = &sets->config;
}

static void time_rows(struct sets *sets)
{
    const struct watch *watch = &sets->own->watch;

    sets->timings = xcalloc(sets->rows.count, sizeof *sets->timings);
    for (size_t row = 0; row < sets->rows.count; row++)
        sets->timings[row] = (struct row_timing){NAN, NAN};
    for (size_t s = 0; s < watch->spells.count; s++) {
        const struct watched_spell *watched = &watch->spells.items[s];
        const struct spell *spell = &watched->spell;

        for (size_t i = watched->first, row; i < watched->first + watched->count; i++) {
            const struct result_version *version = watch->versions.items[i];

            if (row_of_version(version, &row))
                sets->timings[row] = (struct row_timing){
                    (float)(version->time - spell->start) / HOUR,
                    spell->event == END_OF_TIME ? INFINITY
                                                : (float)(spell->event - version->time) / HOUR};
        }
    }
}

bool sets_collect(struct sets *sets, struct engine *engine, const struct outcome_file *outcomes,
                  int64_t repeat, struct error *err)
{
    static const struct group_fields no_fields = {0};
    const struct feed_scope scope = {&sets->targets, NO_TIME,    END_OF_TIME, END_OF_TIME,
                                     outcomes,       &no_fields, repeat};

    targets_list(&sets->targets, sets->log.config, sets->horizon);
    assert(sets->targets.count == OWN_PLACE + 1);
    sets->targets.items[SCORE_NEWS2].from_file = sets->targets.items[OWN_PLACE].from_file =
        outcomes;
    sets->news2 = &sets->cases.targets[SCORE_NEWS2];
    sets->own = &sets->cases.targets[OWN_PLACE];
    if (!feed_cases_collect(&sets->cases, &sets->log, engine, &scope, err))
        return false;
    time_rows(sets);
    return true;
}

void sets_free(struct sets *sets)
{
    if (sets->own)
        feed_cases_free(&sets->cases);
    feed_log_free(&sets->log);
    free(sets->rows.items);
    free(sets->timings);
    arena_free(&sets->arena);
}

int sets_news2(const struct sets *sets, size_t row)
{
    return (int)deterioration_table.level_value(FEATURE_NEWS2,
                                                sets->rows.items[row].levels[FEATURE_NEWS2]);
}
