#include "analysis/phenotype/model_error.h"

#include <math.h>

double model_error_draw(struct random *random, double least, double middle, double most)
{
    double triangular = random_uniform(random) - random_uniform(random);

    return middle + fabs(triangular) * ((triangular < 0 ? least : most) - middle);
}

double model_error_in_uncoded(struct random *random, double expected, double coded_cases)
{
    return model_error_draw(random, 0, 1, expected > 0 ? fmax(2, coded_cases / expected) : 1);
}
