#include "analysis/phenotype/ranking.h"

#include "base/memory.h"

#include <stdlib.h>

/* The 95% interval of the difference in F1 then lies above 0. */
static const double least_clear_share = 0.975;

static double f1_or_less_than_any(const struct performance *performance)
{
    return isnan(performance->measures[F1].value) ? -1 : performance->measures[F1].value;
}

struct ranking ranking_start(const struct performance *performances, size_t count)
{
    struct ranking ranking = {xcalloc(count, sizeof *ranking.order), count,
                              xcalloc(count, sizeof *ranking.beaten)};

    for (size_t a = 0; a < count; a++) {
        double f1 = f1_or_less_than_any(&performances[a]);
        size_t place = a;

        for (; place && f1_or_less_than_any(&performances[ranking.order[place - 1]]) < f1; place--)
            ranking.order[place] = ranking.order[place - 1];
        ranking.order[place] = a;
    }
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->order);
    free(ranking->beaten);
}

bool ranking_beats(struct confusion_matrix best, struct confusion_matrix other)
{
    return confusion_measure(best, F1) > confusion_measure(other, F1);
}

bool ranking_is_rival(const struct ranking *ranking, size_t algorithm)
{
    return algorithm != ranking->order[0] && ranking->beaten[algorithm] < least_clear_share;
}

size_t ranking_rivals(const struct ranking *ranking)
{
    size_t rivals = 0;

    for (size_t a = 0; a < ranking->count; a++)
        rivals += ranking_is_rival(ranking, a);
    return rivals;
}
