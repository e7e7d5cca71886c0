#include "scoring/scores/lace.h"

#include "base/compiler.h"

#include <limits.h>

enum { ACUTE_POINTS = 3, MOST_EMERGENCY_POINTS = 4 };

struct step {
    int up_to; /* inclusive; INT_MAX closes the table */
    int points;
};

static const struct step day_steps[] = {{0, 0}, {1, 1},  {2, 2},      {3, 3},
                                        {6, 4}, {13, 5}, {INT_MAX, 7}};
static const struct step charlson_steps[] = {{0, 0}, {1, 1}, {2, 2}, {3, 3}, {INT_MAX, 5}};

static int points(const struct step *step, int value)
{
    while (value > step->up_to)
        step++;
    return step->points;
}

int lae_index(int days, bool acute, int emergency_visits)
{
    return days + acute * ACUTE_POINTS + LESSER(emergency_visits, MOST_EMERGENCY_POINTS);
}

int lace_index(int days, bool acute, int charlson, int emergency_visits)
{
    return lae_index(points(day_steps, days), acute, emergency_visits) +
           points(charlson_steps, charlson);
}
