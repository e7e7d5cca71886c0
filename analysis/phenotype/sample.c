#include "analysis/phenotype/sample.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/order.h"
#include "parsers/csv/csv_writer.h"

#include <math.h>
#include <stdlib.h>

/* With one case note a stratum would show nothing of its own spread. */
enum { FEWEST_IN_STRATUM = 2 };

/* Case notes in proportion to these weights make the sum of the variances least: of each
 * algorithm's PPV, and of the share of cases among all coded people. It is Neyman's allocation, for
 * strata whose spreads are not yet known. */
static double *weigh_strata(const struct strata *strata, const struct cohorts *cohorts)
{
    double *weights = xcalloc(strata->count + 1, sizeof *weights);

    for (size_t a = 0; a <= cohorts->algorithm_count; a++) {
        double people = 0;

        for (int pass = 0; pass < 2; pass++) {
            for (size_t s = 0; s < strata->count; s++) {
                const struct stratum *stratum = &strata->items[s];

                if (a < cohorts->algorithm_count
                        ? !stratum_is_flagged(stratum, &cohorts->algorithms[a])
                        : !stratum->coded)
                    continue;
                if (pass == 0)
                    people += (double)stratum->people;
                else
                    weights[s] += pow((double)stratum->people / people, 2);
            }
        }
    }
    for (size_t s = 0; s < strata->count; s++)
        weights[s] = strata->items[s].coded ? sqrt(weights[s]) : (double)strata->items[s].people;
    return weights;
}

/* The stratum whose next case note takes most off the variance, or NULL if all are used up. */
static struct stratum *neediest(struct strata *strata, const double *weights, bool coded)
{
    struct stratum *best = NULL;
    double best_gain = 0;

    for (size_t s = 0; s < strata->count; s++) {
        struct stratum *stratum = &strata->items[s];
        double n = (double)stratum->sampled;

        if (stratum->coded != coded || stratum->sampled == stratum->people)
            continue;
        if (weights[s] / sqrt(n * (n + 1)) > best_gain) {
            best_gain = weights[s] / sqrt(n * (n + 1));
            best = stratum;
        }
    }
    return best;
}

/* Gives each stratum of one kind `least` case notes, and says how many that took. */
static size_t give_each(struct strata *strata, bool coded, size_t least)
{
    size_t given = 0;

    for (size_t s = 0; s < strata->count; s++) {
        if (strata->items[s].coded == coded)
            given += strata->items[s].sampled = LESSER(least, strata->items[s].people);
    }
    return given;
}

static bool share_out(struct strata *strata, const double *weights, bool coded, size_t case_notes,
                      struct error *err)
{
    size_t given = give_each(strata, coded, FEWEST_IN_STRATUM);

    if (given > case_notes)
        return FAIL(err,
                    "%zu case notes are too few to cover every stratum: ask for at least %zu "
                    "with --%s",
                    case_notes, given, coded ? "charts" : "outside");
    for (struct stratum *next; given < case_notes && (next = neediest(strata, weights, coded));
         given++)
        next->sampled++;
    return true;
}

static bool allocate(struct strata *strata, const struct cohorts *cohorts,
                     const struct sample_design *design, struct error *err)
{
    double *weights = weigh_strata(strata, cohorts);
    bool ok = true;

    if (!strata->count || !strata->items[0].coded)
        ok = FAIL(err, "nobody is flagged or in xsens, so there are no case notes to review");
    else if (!design->per_stratum)
        ok = share_out(strata, weights, true, (size_t)design->case_notes, err);
    else if (give_each(strata, true, (size_t)design->per_stratum) > MOST_CASE_NOTES)
        ok = FAIL(err, "that comes to over %d case notes", MOST_CASE_NOTES);
    if (ok && design->outside)
        ok = share_out(strata, weights, false, (size_t)design->outside, err);
    free(weights);
    return ok;
}

struct ticket {
    uint64_t number;
    uint32_t person;
};

static int by_id(const void *a, const void *b)
{
    return strcmp(((const struct sampled_note *)a)->id, ((const struct sampled_note *)b)->id);
}

static uint64_t scramble(uint64_t number, uint64_t seed)
{
    return hash_text((struct text){(const char *)&number, sizeof number}, seed);
}

static struct sampled_note name_note(struct ticket ticket, struct text_lookup *used)
{
    static const char letters[] = "BCDFGHJKLMNPQRSTVWXZ";
    struct sampled_note note = {.person = ticket.person};
    size_t before = used->count;

    for (uint64_t attempt = 0; used->count == before; attempt++) {
        uint64_t bits = scramble(ticket.number, attempt);

        for (size_t i = 0; i < NOTE_ID_LETTERS; i++, bits /= sizeof letters - 1)
            note.id[i] = letters[bits % (sizeof letters - 1)];
        text_lookup_add(used, text_of(note.id));
    }
    return note;
}

bool sample_draw(struct sample *sample, struct strata *strata, const struct extract *extract,
                 const struct cohorts *cohorts, const struct sample_design *design,
                 struct error *err)
{
    if (!allocate(strata, cohorts, design, err))
        return false;

    const struct people *people = &extract->data.people;
    struct ticket *tickets = xcalloc(people->count, sizeof *tickets);
    size_t *taken = xcalloc(strata->count, sizeof *taken), count = 0;
    struct text_lookup ids = {0};

    /* A lottery: the lowest tickets of each stratum are drawn. */
    for (uint32_t person = 0; person < people->count; person++) {
        uint32_t s = strata->of_person[person];

        if (s != NOT_FOUND && strata->items[s].sampled)
            tickets[count++] = (struct ticket){
                scramble(people->items[person].key, (uint64_t)design->seed), person};
    }
    qsort(tickets, count, sizeof *tickets, by_leading_uint64);
    for (size_t i = 0; i < count; i++) {
        uint32_t s = strata->of_person[tickets[i].person];

        if (taken[s]++ < strata->items[s].sampled)
            LIST_APPEND(sample, name_note(tickets[i], &ids));
    }
    if (sample->count)
        qsort(sample->items, sample->count, sizeof *sample->items, by_id);
    text_lookup_free(&ids);
    free(taken);
    free(tickets);
    return true;
}

void sample_write_key(struct buffer *out, const struct sample *sample, const struct strata *strata,
                      const struct people *people, const struct sample_design *design)
{
    struct csv_writer writer = {out};

    buffer_add_string(out, "chart,person_id,person_source_value,stratum,stratum_name,site,"
                           "stratum_people,seed\n");
    for (size_t i = 0; i < sample->count; i++) {
        const struct sampled_note *note = &sample->items[i];
        uint32_t s = strata->of_person[note->person];

        csv_write_string(&writer, note->id);
        csv_write_id(&writer, people->items[note->person].id);
        csv_write_id(&writer, people->items[note->person].source);
        csv_write_integer(&writer, s + 1);
        csv_write_string(&writer, strata->items[s].name);
        csv_write_string(&writer, design->by_site ? strata->items[s].site : "");
        csv_write_integer(&writer, (int64_t)strata->items[s].people);
        csv_write_integer(&writer, design->seed);
        csv_end_row(&writer);
    }
}
