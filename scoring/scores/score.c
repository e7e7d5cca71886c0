#include "scoring/scores/score.h"

#include "scoring/scores/news2.h"

extern const struct score gaps_score;

const struct score *const scores[SCORE_COUNT] = {
    [SCORE_NEWS2] = &news2_score,
    [SCORE_GAPS] = &gaps_score,
};

bool score_find(struct text name, enum score_id *id)
{
    for (*id = 0; *id < SCORE_COUNT; ++*id) {
        if (scores[*id] && text_is_any_case(name, scores[*id]->name))
            return true;
    }
    return false;
}
