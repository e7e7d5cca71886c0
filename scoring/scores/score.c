#include "scoring/scores/score.h"

#include "scoring/scores/news2.h"

extern const struct score gaps_score, covid_3d_news2_score, covid_3d_score, covid_14d_news2_score,
    covid_14d_score, readmission_score;

const struct score *const scores[SCORE_COUNT] = {
    [SCORE_NEWS2] = &news2_score,
    [SCORE_GAPS] = &gaps_score,
    [SCORE_COVID_3D_NEWS2] = &covid_3d_news2_score,
    [SCORE_COVID_3D] = &covid_3d_score,
    [SCORE_COVID_14D_NEWS2] = &covid_14d_news2_score,
    [SCORE_COVID_14D] = &covid_14d_score,
    [SCORE_READMISSION] = &readmission_score,
};

bool score_find(struct text name, enum score_id *id)
{
    for (*id = 0; *id < SCORE_COUNT; ++*id) {
        if (text_is_any_case(name, scores[*id]->name))
            return true;
    }
    return false;
}
