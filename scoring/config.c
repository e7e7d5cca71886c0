#include "scoring/config.h"

const enum concept parameter_concepts[PARAMETER_COUNT] = {
    [PARAMETER_RESP_RATE] = CONCEPT_RESP_RATE,
    [PARAMETER_SPO2] = CONCEPT_SPO2,
    [PARAMETER_OXYGEN] = CONCEPT_ON_OXYGEN,
    [PARAMETER_SYSTOLIC_BP] = CONCEPT_SYSTOLIC_BP,
    [PARAMETER_PULSE] = CONCEPT_PULSE,
    [PARAMETER_CONSCIOUSNESS] = CONCEPT_CONSCIOUSNESS,
    [PARAMETER_TEMPERATURE] = CONCEPT_TEMPERATURE,
};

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
        .news2.oxygen_carried = DAY,
        /* The cut-offs that Cameron 2015 reports. */
        .gaps = {.very_unlikely_under = 8, .likely_over = 15, .very_likely_over = 25},
    };

    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        config.news2.windows[i] = HOUR;
    return config;
}
