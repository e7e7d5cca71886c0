/* review.h - a sample's key and its filled-in worksheets, read back and counted. */
#pragma once

#include "analysis/phenotype/kappa.h"
#include "analysis/phenotype/strata.h"

enum rating { RATED_DEFINITE, RATED_PROBABLE, RATED_NO, RATED_UNABLE, NOT_RATED };

/* The words of the verdict column, with "" for NOT_RATED. */
extern const char *const rating_names[NOT_RATED + 1];

enum { MOST_REVIEWERS = 20 };

enum note_state {
    NOTE_MISSING, /* nobody rated it */
    NOTE_SINGLE,  /* one reviewer did */
    NOTE_AGREED,  /* on whether it is a case */
    NOTE_ADJUDICATED,
    NOTE_DISPUTED,
    NOTE_STATE_COUNT
};

struct reviewed_note {
    const char *id;
    size_t key_row;
    int64_t stratum, stratum_people; /* as the key has them */
    uint8_t ratings[MOST_REVIEWERS], adjudicated;
    uint32_t remarks[MOST_REVIEWERS]; /* a hash of the notes column, or 0 if it is empty */
    enum note_state state;
};

struct review {
    struct reviewed_note *items; /* in the key's order */
    size_t count, capacity;
    struct text_lookup ids;
    const char *key_path;
    bool by_site;
    size_t reviewers;
    struct text_lookup doubts; /* for the report: signs that reviewers did not work apart */
    const char *sheet_paths[MOST_REVIEWERS];

    /* Set by review_count(). Kappa takes each case note's first two ratings. */
    size_t states[NOTE_STATE_COUNT];
    struct rating_table four_way, case_or_not;
};

/* `review` starts zeroed, and needs review_free() even after a failure. */
MUST_CHECK bool review_read_key(struct review *review, const char *path, struct error *err);
/* At most MOST_REVIEWERS times. `other_form` is NULL, or the same sheet saved in another format,
 * and either may then be blank. A copy of an earlier sheet is not counted. The paths are borrowed.
 */
MUST_CHECK bool review_read_worksheet(struct review *review, const char *path,
                                      const char *other_form, struct error *err);
MUST_CHECK bool review_read_adjudication(struct review *review, const char *path,
                                         struct error *err);

/* Counts the case notes and cases into the strata. Fails if they are not the ones that were
 * sampled. */
MUST_CHECK bool review_count(struct review *review, struct strata *strata, struct error *err);

/* A sheet of the disputed case notes, which review_read_adjudication() takes once it is filled in.
 */
void review_write_disputes(struct buffer *out, const struct review *review);
void review_free(struct review *review);
