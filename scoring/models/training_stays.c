#include "scoring/models/training_stays.h"

#include "base/hash.h"

#include <math.h>

#define HEX_DIGITS "0123456789abcdef"

/* 1 - exp(-1 / 2.5) of the bits are then set. */
#define BITS_PER_STAY 2.5
enum { BITS_PER_DIGIT = 4, MOST_DIGITS = 1 << 20 };

#define CHANCE_ALLOWED 1e-4
/* The share of a run's stays that may have been held out, or be of no use for fitting. */
#define OTHERS_IN_RUN 0.3

uint64_t training_stay_key(struct text visit_number, int64_t start)
{
    return hash_text(visit_number, (uint64_t)start);
}

static unsigned digit_value(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

static unsigned bit_in_digit(uint64_t key)
{
    return 1U << (key >> 62);
}

struct training_stays training_stays_of(const uint64_t *keys, size_t count, struct arena *arena)
{
    size_t length = (size_t)fmin((double)count * BITS_PER_STAY / BITS_PER_DIGIT + 1, MOST_DIGITS);
    char *digits = memset(arena_zeroed(arena, length + 1, 1), HEX_DIGITS[0], length);

    for (size_t i = 0; i < count; i++) {
        char *digit = &digits[keys[i] % length];

        *digit = HEX_DIGITS[digit_value(*digit) | bit_in_digit(keys[i])];
    }
    return (struct training_stays){{digits, length}};
}

bool training_stays_are_valid(struct training_stays stays)
{
    return !stays.digits.length || strspn(stays.digits.at, HEX_DIGITS) == stays.digits.length;
}

bool training_stays_may_have(struct training_stays stays, uint64_t key)
{
    return stays.digits.length &&
           digit_value(stays.digits.at[key % stays.digits.length]) & bit_in_digit(key);
}

/* The Kullback-Leibler divergence of one share from another, where found > expected. */
static double divergence(double found, double expected)
{
    return found * log(found / expected) +
           (found < 1 ? (1 - found) * log((1 - found) / (1 - expected)) : 0);
}

static double share_of_bits_set(struct training_stays stays)
{
    size_t bits_set = 0;

    for (size_t i = 0; i < stays.digits.length; i++)
        bits_set += (size_t)__builtin_popcount(digit_value(stays.digits.at[i]));
    return (double)bits_set / (double)(stays.digits.length * BITS_PER_DIGIT);
}

/* Page's CUSUM. From any one start, chance lifts the log of the likelihood ratio to h less than
 * once in exp(h) times. */
bool training_stays_have_run(struct training_stays stays, const uint64_t *keys, size_t count)
{
    double by_chance = share_of_bits_set(stays), in_run = 1 - (1 - by_chance) * OTHERS_IN_RUN;
    double hit = log(in_run / by_chance), miss = log(OTHERS_IN_RUN);
    double enough = log((double)count / CHANCE_ALLOWED), evidence = 0;

    for (size_t i = 0; i < count; i++) {
        evidence = fmax(0, evidence + (training_stays_may_have(stays, keys[i]) ? hit : miss));
        if (evidence > enough)
            return true;
    }
    return false;
}

struct training_overlap training_stays_overlap(struct training_stays stays, const uint64_t *keys,
                                               size_t count)
{
    size_t hits = 0;

    for (size_t i = 0; i < count; i++)
        hits += training_stays_may_have(stays, keys[i]);
    if (hits == 0)
        return (struct training_overlap){0};

    double by_chance = share_of_bits_set(stays);
    double found = (double)hits / (double)count;

    if (found <= by_chance)
        return (struct training_overlap){0};
    /* Chernoff's bound on the binomial tail, which holds for a few stays too. */
    return (struct training_overlap){(found - by_chance) / (1 - by_chance),
                                     exp(-(double)count * divergence(found, by_chance)) <
                                         CHANCE_ALLOWED};
}
