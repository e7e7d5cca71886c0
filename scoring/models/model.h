/* model.h - one model, as its file holds it. docs/models/training.md describes the files. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "scoring/models/covid_model.h"
#include "scoring/models/log_odds.h"
#include "scoring/models/term_model.h"
#include "scoring/models/training_stays.h"

#include <math.h>

/* intercept + slope * x, on the logit scale. */
struct logit_line {
    double intercept, slope;
};

struct gaps_model {
    struct logit_line admission, later_return; /* of the points */
};

struct model_figure {
    const char *name; /* such as "auc"; lower-case letters, digits and _ */
    double value;
};

/* What a model or a recalibration was fitted to, when, and how well it did. */
struct provenance {
    const char *data;
    const char *date;
    const char *measured; /* how the figures were measured */
    const struct model_figure *figures;
    size_t figure_count;
    struct training_stays stays;
};

enum model_kind { MODEL_GAPS, MODEL_COVID, MODEL_TERMS, MODEL_KIND_COUNT };

enum { LONGEST_MODEL_TITLE = 32, MODEL_CHECKSUM_LENGTH = 8, MOST_HORIZON_HOURS = 7 * 24 };

struct model {
    /* The title, then a checksum of everything that a probability depends on. Results carry it. */
    char name[LONGEST_MODEL_TITLE + 1 + MODEL_CHECKSUM_LENGTH + 1];
    const char *title; /* letters, digits and - */
    const char *score;
    const char *source, *licence; /* either may be NULL */
    struct provenance provenance;

    enum model_kind kind;
    union {
        struct gaps_model gaps;
        struct covid_model covid;
        struct term_model terms;
    };

    /* Of a deterioration model. The cut-off is of its own probability, before recalibration. */
    int64_t horizon;
    double cutoff;

    bool recalibrated;
    struct logit_line recalibration; /* of the logit; for GAPS, that of admission */
    struct provenance recalibration_provenance;
};

static inline double logit_line_at(struct logit_line line, double x)
{
    return line.intercept + line.slope * x;
}

/* The probability that is served for a logit of the model's own. */
static inline double model_probability(const struct model *model, double logit)
{
    return logistic(model->recalibrated ? logit_line_at(model->recalibration, logit) : logit);
}

/* A copy that serves logistic(platt(logit(p))) where `model` serves p, so one recalibration can
 * follow another. It borrows from both the model and the provenance, and is for model_save(). */
struct model model_recalibrated(const struct model *model, struct logit_line platt,
                                struct provenance provenance);

bool model_title_is_valid(const char *title);

/* What the model points to goes in the arena. */
MUST_CHECK bool model_load(const char *path, struct arena *arena, struct model *model,
                           struct error *err);

/* The same for embedded text. The tests verify its checksum, so a start need not wait for that. */
MUST_CHECK bool model_parse_built_in(struct text text, struct arena *arena, struct model *model,
                                     struct error *err);

/* False if the path holds something other than a model, such as a feed named by mistake. */
MUST_CHECK bool model_may_replace(const char *path, struct error *err);

/* Sets the name, and replaces the file in one step. A model that would not load again, such as one
 * whose recalibration has a slope of 0 or less, is refused. */
MUST_CHECK bool model_save(struct model *model, const char *path, struct error *err);
