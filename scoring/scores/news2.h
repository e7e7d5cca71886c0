/* news2.h - the National Early Warning Score 2, which has a result for each set of observations. */
#pragma once

#include "scoring/scores/score.h"

/* The age from which NEWS2 and GAPS apply. */
enum { ADULT_FROM = 16 };

extern const struct score news2_score;

struct span {
    int64_t from, to;
};

/* The first reading of these also holds for the time before it. */
#define NEWS2_LOOKS_FORWARD_TO (CONCEPT_BIT(CONCEPT_PREGNANT) | CONCEPT_BIT(CONCEPT_AGE))

/* The times of the results that a change to one reading can alter. It is empty if from > to. */
struct span news2_reach(const struct stay *stay, struct changed_reading changed);

/* Whether a result for that time is already history, and so raises no alert. */
bool news2_is_historical(const struct stay *stay, int64_t time);

/* What the chart's parameters need, as in `needs`. GAPS and the COVID-19 models need them too. */
#define NEWS_NEEDS                                                                                 \
    CONCEPT_BIT(CONCEPT_RESP_RATE), CONCEPT_BIT(CONCEPT_SPO2), OXYGEN_CONCEPTS,                    \
        CONCEPT_BIT(CONCEPT_SYSTOLIC_BP), CONCEPT_BIT(CONCEPT_PULSE), ALERTNESS_CONCEPTS,          \
        CONCEPT_BIT(CONCEPT_TEMPERATURE)
