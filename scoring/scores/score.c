#include "scoring/scores/score.h"

#include "base/hash.h"
#include "scoring/charts/chart.h"
#include "scoring/state/chain.h"

enum { SCORE_NUMBER_BITS = 20 };

extern const struct score gaps_score, covid_3d_news2_score, covid_3d_score, covid_14d_news2_score,
    covid_14d_score, readmission_score, aki_score, deterioration_score;

const struct score *built_in_score(enum score_id id)
{
    static const struct score *const written_in_c[BUILT_IN_SCORES] = {
        [SCORE_GAPS] = &gaps_score,
        [SCORE_COVID_3D_NEWS2] = &covid_3d_news2_score,
        [SCORE_COVID_3D] = &covid_3d_score,
        [SCORE_COVID_14D_NEWS2] = &covid_14d_news2_score,
        [SCORE_COVID_14D] = &covid_14d_score,
        [SCORE_READMISSION] = &readmission_score,
        [SCORE_AKI] = &aki_score,
        [SCORE_DETERIORATION] = &deterioration_score,
    };

    assert(id < BUILT_IN_SCORES);
    return written_in_c[id] ? written_in_c[id]
                            : &built_in_chart(id == SCORE_PEWS ? CHART_PEWS : CHART_NEWS2)->score;
}

enum score_id score_id_of(struct text name)
{
    enum score_id id = 0;

    while (id < BUILT_IN_SCORES && !text_is_any_case(name, built_in_score(id)->name))
        id++;
    return id;
}

uint32_t score_number(const char *name)
{
    return (uint32_t)(hash_text(text_of(name), 0) >> (64 - SCORE_NUMBER_BITS));
}

const struct score *score_numbered(const struct scoring_config *config, uint32_t number)
{
    for (size_t i = 0; i < config->score_count; i++) {
        if (score_number(config->scores[i]->name) == number)
            return config->scores[i];
    }
    return NULL;
}

/* A code that the two would both send, or NULL. */
static const char *code_in_common(const struct score *a, const struct score *b)
{
    if (text_is_any_case(text_of(a->code), b->code))
        return a->code;
    for (const struct line *own = a->lines; own->code; own++) {
        for (const struct line *other = b->lines; other->code; other++) {
            if (text_is_any_case(text_of(own->code), other->code))
                return own->code;
            if (own->snomed && text_is(text_of(own->snomed), other->snomed))
                return own->snomed;
        }
    }
    return NULL;
}

bool scores_add(struct scoring_config *config, const struct score *score, struct error *err)
{
    const struct score *namesake = score_numbered(config, score_number(score->name));

    if (config->score_count == MOST_SCORES)
        return FAIL(err, "there can be at most %d scores", MOST_SCORES);
    if (namesake)
        return FAIL(err, "the name '%s' cannot be told from that of %s; choose another",
                    score->name, namesake->title);
    for (size_t i = 0; i < config->score_count; i++) {
        const char *code = code_in_common(score, config->scores[i]);

        if (code)
            return FAIL(err,
                        "the code %s belongs to %s, and another chart must not go out under it",
                        code, config->scores[i]->name);
    }
    config->scores[config->score_count++] = score;
    return true;
}

bool score_is_triggered_by(const struct score *score, enum concept concept)
{
    for (size_t i = 0; i < score->source_count; i++) {
        if (score->sources[i].concept == concept && score->sources[i].triggers)
            return true;
    }
    return false;
}

bool stay_first_complete(const struct stay *stay, const char *score_name, int64_t from, int64_t to,
                         struct finding *finding, int64_t *time)
{
    struct kind_list complete = {0};
    struct readings found;
    struct chain chain;

    kind_list_add(&complete, kind_of(GROUP_COMPLETE_RESULT, score_number(score_name)));
    if (!stay_earliest(stay, kinds_in(&complete), from, to, &found))
        return false;
    chain_unpack(stay->workspace, readings_next_entry(&found)->payload, &chain);
    chain_finding(stay->workspace, &chain, finding);
    *time = chain.time;
    return true;
}

int score_band_rank(const struct score *score, const char *band_name)
{
    const struct band *band = NULL;

    for (size_t i = 0; score->band_at && (band = score->band_at(score, i)); i++) {
        if (text_is_any_case(text_of(band_name), band->name))
            return band->rank;
    }
    return 0;
}
