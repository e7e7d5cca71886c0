#include "analysis/stats/random.h"

#include <math.h>

/* The state comes from SplitMix64, so that near seeds give unrelated streams. */
struct random random_seeded(uint64_t seed)
{
    struct random random;

    for (int i = 0; i < 4; i++) {
        uint64_t bits = seed += 0x9e3779b97f4a7c15U;

        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
        random.state[i] = bits ^ bits >> 31;
    }
    return random;
}

double random_uniform(struct random *random)
{
    return ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

double random_normal(struct random *random)
{
    double radius = sqrt(-2 * log(random_uniform(random)));

    return radius * cos(2 * M_PI * random_uniform(random));
}

/* Marsaglia and Tsang's method, which reaches a shape under 1 by way of shape + 1. */
static double random_gamma(struct random *random, double shape)
{
    double boost = shape < 1 ? pow(random_uniform(random), 1 / shape) : 1;
    double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;

    for (;;) {
        double x = random_normal(random), root = 1 + x / sqrt(9 * d), v = root * root * root;

        if (v > 0 && log(random_uniform(random)) < x * x / 2 + d - d * v + d * log(v))
            return boost * d * v;
    }
}

double random_beta(struct random *random, double a, double b)
{
    double x = random_gamma(random, a);

    return x / (x + random_gamma(random, b));
}

void random_shuffle(struct random *random, void *items, size_t count, size_t size)
{
    for (; count > 1; count--) {
        char *last = (char *)items + (count - 1) * size;
        char *chosen = (char *)items + random_below(random, count) * size;

        for (size_t i = 0; i < size; i++) {
            char byte = last[i];

            last[i] = chosen[i];
            chosen[i] = byte;
        }
    }
}
