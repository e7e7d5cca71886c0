#include "analysis/stats/auc.h"

#include "analysis/stats/random.h"
#include "base/memory.h"

#include <stdlib.h>

struct totals {
    double events, others, auc;
};

static struct totals take_totals(const struct predictions *predictions)
{
    struct totals totals = {0};
    double wins = 0;

    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        wins += (double)tie.events * (totals.others + (double)tie.others / 2);
        totals.events += (double)tie.events;
        totals.others += (double)tie.others;
    }
    totals.auc = wins / (totals.events * totals.others);
    return totals;
}

/* How far one event, and one other, of a tie pull the AUC from its value. */
struct pulls {
    double of[2]; /* by outcome */
    double events_below, others_below;
};

static void pulls_at(struct pulls *pulls, const struct tie *tie, const struct totals *totals)
{
    double events = (double)tie->events, others = (double)tie->others;
    double beats = (pulls->others_below + others / 2) / totals->others;
    double beaten_by = 1 - (pulls->events_below + events / 2) / totals->events;

    pulls->of[true] = (beats - totals->auc) / totals->events;
    pulls->of[false] = (beaten_by - totals->auc) / totals->others;
    pulls->events_below += events;
    pulls->others_below += others;
}

static double unbiased(double sum_of_squares, double count)
{
    return count > 1 ? sum_of_squares * count / (count - 1) : NAN;
}

static double independent_variance(const struct predictions *predictions, struct totals totals)
{
    struct pulls pulls = {0};
    double of_events = 0, of_others = 0;

    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        pulls_at(&pulls, &tie, &totals);
        of_events += (double)tie.events * pulls.of[true] * pulls.of[true];
        of_others += (double)tie.others * pulls.of[false] * pulls.of[false];
    }
    return unbiased(of_events, totals.events) + unbiased(of_others, totals.others);
}

struct patient_pull {
    double pull[2]; /* by outcome */
    bool has[2];
};

static void add_pulls(struct patient_pull *patients, const struct predictions *predictions,
                      struct totals totals, double sign)
{
    struct pulls pulls = {0};

    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        pulls_at(&pulls, &tie, &totals);
        for (size_t i = tie.start; i < tie.end; i++) {
            const struct prediction *row = &predictions->items[i];

            patients[row->patient].pull[row->outcome] += sign * pulls.of[row->outcome];
            patients[row->patient].has[row->outcome] = true;
        }
    }
}

/* Obuchowski, Biometrics 1997. With one row for each patient it is DeLong's. */
static double variance_of_pulls(const struct patient_pull *patients, size_t count)
{
    double squares[2] = {0}, having[2] = {0}, products = 0, present = 0;

    for (size_t i = 0; i < count; i++) {
        for (int outcome = 0; outcome <= 1; outcome++) {
            squares[outcome] += patients[i].pull[outcome] * patients[i].pull[outcome];
            having[outcome] += patients[i].has[outcome];
        }
        products += patients[i].pull[0] * patients[i].pull[1];
        present += patients[i].has[0] || patients[i].has[1];
    }
    return unbiased(squares[0], having[0]) + unbiased(squares[1], having[1]) +
           2 * unbiased(products, present);
}

static double clustered_variance(const struct predictions *predictions, struct totals totals)
{
    struct patient_pull *patients = xcalloc(predictions->patients, sizeof *patients);

    add_pulls(patients, predictions, totals, 1);
    double variance = variance_of_pulls(patients, predictions->patients);

    free(patients);
    return variance;
}

struct estimate auc_difference(const struct predictions *first, const struct predictions *second)
{
    size_t count = first->patients ? first->patients : first->count;
    struct patient_pull *patients = xcalloc(count, sizeof *patients);
    double difference = 0;

    for (int sign = 1; sign >= -1; sign -= 2) {
        struct predictions sorted = predictions_copy(sign > 0 ? first : second);

        for (size_t i = 0; !first->patients && i < count; i++)
            sorted.items[i].patient = (uint32_t)i;
        predictions_sort(&sorted);
        struct totals totals = take_totals(&sorted);

        add_pulls(patients, &sorted, totals, sign);
        difference += sign * totals.auc;
        predictions_free(&sorted);
    }
    double variance = variance_of_pulls(patients, count);

    free(patients);
    return estimate_normal(difference, sqrt(variance < 0 ? 0 : variance));
}

struct estimate auc_delong(const struct predictions *predictions)
{
    struct totals totals = take_totals(predictions);

    if (isnan(totals.auc))
        return NO_ESTIMATE;
    double variance = predictions->patients ? clustered_variance(predictions, totals)
                                            : independent_variance(predictions, totals);
    struct estimate auc = estimate_normal(totals.auc, sqrt(variance));

    auc.low = auc.low < 0 ? 0 : auc.low;
    auc.high = auc.high > 1 ? 1 : auc.high;
    return auc;
}

/* A resample needs no sorting: it is a count for each rank. Neighbouring values that have only
 * one outcome between them share a rank, since their order cannot change the AUC. */
struct ranks {
    uint32_t *of[2]; /* by outcome: each row's rank */
    uint32_t *patient[2];
    size_t rows[2];
    size_t count;
    uint32_t *tally;  /* others in the resample, by rank */
    uint32_t *copies; /* by patient */
};

static struct ranks rank_rows(const struct predictions *predictions)
{
    struct ranks ranks = {0};
    int last_kind = 0;

    for (int outcome = 0; outcome <= 1; outcome++) {
        ranks.of[outcome] = xcalloc(predictions->count, sizeof(uint32_t));
        ranks.patient[outcome] = xcalloc(predictions->count, sizeof(uint32_t));
    }
    for (struct tie tie = {0}; predictions_next_tie(predictions, &tie);) {
        int kind = (tie.events ? 1 : 0) + (tie.others ? 2 : 0);

        ranks.count += kind != last_kind || kind == 3;
        last_kind = kind;
        for (size_t i = tie.start; i < tie.end; i++) {
            bool outcome = predictions->items[i].outcome;

            ranks.patient[outcome][ranks.rows[outcome]] = predictions->items[i].patient;
            ranks.of[outcome][ranks.rows[outcome]++] = (uint32_t)ranks.count - 1;
        }
    }
    ranks.tally = xcalloc(ranks.count, sizeof(uint32_t));
    ranks.copies = xcalloc(predictions->patients, sizeof(uint32_t));
    return ranks;
}

static void free_ranks(struct ranks *ranks)
{
    for (int outcome = 0; outcome <= 1; outcome++) {
        free(ranks->of[outcome]);
        free(ranks->patient[outcome]);
    }
    free(ranks->tally);
    free(ranks->copies);
}

/* Turns each rank's tally into twice the wins of an event there, and returns the sum of tallies. */
static double tally_to_wins(const struct ranks *ranks)
{
    uint32_t below = 0;

    for (size_t rank = 0; rank < ranks->count; rank++) {
        uint32_t here = ranks->tally[rank];

        ranks->tally[rank] = 2 * below + here;
        below += here;
    }
    return below;
}

static double resample_rows(const struct ranks *ranks, struct random *shared)
{
    struct random random = *shared; /* a copy can stay in registers */
    size_t others = ranks->rows[false], events = ranks->rows[true];
    uint64_t wins = 0;

    for (size_t i = 0; i < others; i++)
        ranks->tally[ranks->of[false][random_below(&random, others)]]++;
    tally_to_wins(ranks);
    for (size_t i = 0; i < events; i++)
        wins += ranks->tally[ranks->of[true][random_below(&random, events)]];
    *shared = random;
    return (double)wins / (2 * (double)events * (double)others);
}

/* NAN if the resample lacks one of the outcomes. */
static double resample_patients(const struct ranks *ranks, size_t patients, struct random *random)
{
    uint64_t wins = 0, events = 0;

    memset(ranks->copies, 0, patients * sizeof(uint32_t));
    for (size_t i = 0; i < patients; i++)
        ranks->copies[random_below(random, patients)]++;
    for (size_t i = 0; i < ranks->rows[false]; i++)
        ranks->tally[ranks->of[false][i]] += ranks->copies[ranks->patient[false][i]];
    double others = tally_to_wins(ranks);

    for (size_t i = 0; i < ranks->rows[true]; i++) {
        uint64_t copies = ranks->copies[ranks->patient[true][i]];

        wins += copies * ranks->tally[ranks->of[true][i]];
        events += copies;
    }
    return (double)wins / (2 * (double)events * others);
}

struct estimate auc_bootstrap(const struct predictions *predictions, size_t replicates,
                              uint64_t seed)
{
    double auc = take_totals(predictions).auc;

    if (isnan(auc))
        return NO_ESTIMATE;
    struct random random = random_seeded(seed);
    struct ranks ranks = rank_rows(predictions);
    double *draws = xcalloc(replicates, sizeof *draws);
    size_t count = 0;

    for (size_t i = 0; i < replicates; i++) {
        memset(ranks.tally, 0, ranks.count * sizeof(uint32_t));
        draws[count] = predictions->patients
                           ? resample_patients(&ranks, predictions->patients, &random)
                           : resample_rows(&ranks, &random);
        if (!isnan(draws[count]))
            count++;
    }
    struct estimate estimate = estimate_from_draws(auc, draws, count);

    free(draws);
    free_ranks(&ranks);
    return estimate;
}
