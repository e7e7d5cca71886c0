#include "scoring/config.h"

#include "scoring/scores/score.h"

bool name_list_has(const struct name_list *list, struct text name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (text_is_any_case(name, list->items[i]))
            return true;
    }
    return false;
}

struct scoring_config scoring_config_defaults(void)
{
    struct scoring_config config = {
        .processing_id = "P",
        .history_since = NO_TIME,
        /* The cut-offs that Cameron 2015 reports. */
        .gaps = {.very_unlikely_under = 8, .likely_over = 15, .very_likely_over = 25},
    };

    for (enum score_id id = 0; id < SCORE_DETERIORATION; id++)
        config.scores[config.score_count++] = built_in_score(id);
    return config;
}
