/* guess.h - what a local code probably is, by its name, and by trying its values as each likely
 * measure through the same reader that a configured rule would use. */
#pragma once

#include "analysis/survey/survey.h"

struct guesser;

struct guesser *guesser_new(const struct scoring_config *config);
void guesser_free(struct guesser *guesser);

struct guess {
    const struct measure *measure; /* NULL if there is no guess */
    bool by_name;                  /* else by its unit or its values alone */
    bool has_strange_word;         /* in its name */
    double fit;                    /* the share of its samples that could be read */
};

struct guess guess_code(struct guesser *guesser, const struct surveyed_code *code);
/* Only what an order can set. */
const struct measure *guess_order(struct guesser *guesser, const struct surveyed_code *code);

/* Why the guess must be left to a person, and so be drafted only as a comment; or NULL. */
const char *guess_doubt(const struct surveyed_code *code, struct guess guess);
/* The same for a channel that mostly reads as it would with no patient on it. */
const char *guess_idleness(const struct surveyed_code *code, const struct measure *measure);

/* The unit to assume for samples that have none, or NULL if they do not show it or need none. */
const char *guess_unit(struct guesser *guesser, const struct measure *measure,
                       const struct tally *samples);

/* What a word that is not built in may mean, or NULL. */
const char *guess_meaning(const struct guesser *guesser, const struct measure *measure,
                          struct text value);

/* Reads "value|unit" as the measure. Something that is no observation counts as unobtainable. */
struct concept_value guess_read(struct guesser *guesser, const struct measure *measure,
                                struct text sample);

const struct measure *guess_measure_named(const struct guesser *guesser, const char *name);

/* False if a rule for the code could not stand beside those already claimed. */
bool guess_claim(struct guesser *guesser, const struct code_match *match);
