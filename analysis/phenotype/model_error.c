#include "analysis/phenotype/model_error.h"

#include <math.h>

double model_error_draw(struct random *random, double least, double middle, double most)
{
    double triangular = random_uniform(random) - random_uniform(random);

    return middle + fabs(triangular) * ((triangular < 0 ? least : most) - middle);
}
