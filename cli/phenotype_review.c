#include "cli/phenotype.h"

#include <sys/stat.h>
#include <unistd.h>

struct reviewing {
    struct phenotyping run;
    const char *key, *adjudicated, *disagreements;
    struct buffer sheet_paths[MOST_REVIEWERS];
    int64_t seed;
    struct review review;
    struct strata strata;
};

static bool same_file(const char *a, const char *b)
{
    struct stat left, right;

    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

static bool read_sheets(struct reviewing *reviewing, char **paths, int count)
{
    struct error *err = &reviewing->run.error;

    if (!review_read_key(&reviewing->review, reviewing->key, err))
        return false;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < i; k++) {
            if (same_file(paths[k], paths[i]))
                return FAIL(err, "%s is given twice, and would agree with itself", paths[i]);
        }
        if (!review_read_worksheet(&reviewing->review, paths[i], err))
            return false;
    }
    return !reviewing->adjudicated ||
           review_read_adjudication(&reviewing->review, reviewing->adjudicated, err);
}

/* The sheets that `sample` wrote beside the key, filled in where they lie. */
static bool read_sheets_beside_key(struct reviewing *reviewing)
{
    const char *slash = strrchr(reviewing->key, '/');
    int folder_length = slash ? (int)(slash + 1 - reviewing->key) : 0, count = 0;
    char *paths[MOST_REVIEWERS];

    for (int i = 0; i < MOST_REVIEWERS; i++) {
        struct buffer *path = &reviewing->sheet_paths[i];

        buffer_printf(path, "%.*sworksheets/reviewer-%d.csv", folder_length, reviewing->key, i + 1);
        if (access(buffer_string(path), F_OK) == 0)
            paths[count++] = path->bytes;
    }
    return read_sheets(reviewing, paths, count) &&
           (count > 0 ||
            FAIL(&reviewing->run.error,
                 "there are no worksheets beside %s: name the filled-in ones", reviewing->key));
}

static bool save_disagreements(struct reviewing *reviewing)
{
    struct buffer out = {0};

    review_write_disputes(&out, &reviewing->review);

    bool saved = phenotyping_save(&reviewing->run, reviewing->disagreements, buffer_text(&out));

    buffer_free(&out);
    return saved;
}

/* The case notes give a PPV even if the model cannot be fitted. */
static struct report *estimate(struct reviewing *reviewing, bool wants_model)
{
    struct phenotyping *run = &reviewing->run;
    uint64_t seed = (uint64_t)reviewing->seed;
    struct diagnostic_model model = {0};
    bool has_model =
        wants_model && diagnostic_fit(&model, &run->extract, &run->cohorts, seed, &run->error);

    if (has_model)
        strata_expect(&reviewing->strata, model.probability, run->extract.data.people.count);
    else if (wants_model)
        dataset_caution(&run->extract.data, "There is no combined estimate. %s.", run->error.text);

    struct report *report = review_report(&run->extract, &run->cohorts, &reviewing->strata,
                                          &reviewing->review, has_model ? &model : NULL, seed);

    diagnostic_free(&model);
    return report;
}

static struct report *review(struct reviewing *reviewing, struct operands operands)
{
    struct phenotyping *run = &reviewing->run;

    if (!study_load(&run->study, operands.items[0], &run->error) ||
        !(operands.count > 1 ? read_sheets(reviewing, operands.items + 1, operands.count - 1)
                             : read_sheets_beside_key(reviewing)))
        return NULL;

    struct extract_needs needs = {.features = run->study.xspec && run->study.xsens,
                                  .sites = reviewing->review.by_site};

    if (!phenotyping_read(run, needs))
        return NULL;
    reviewing->strata = strata_build(&run->extract, &run->cohorts, needs.sites);
    if (!review_count(&reviewing->review, &reviewing->strata, &run->error) ||
        (reviewing->disagreements && !save_disagreements(reviewing)))
        return NULL;
    return estimate(reviewing, needs.features);
}

int phenotype_review(int argc, char **argv)
{
    struct reviewing reviewing = {.key = REVIEW_FOLDER "/key.csv", .seed = 1};
    const struct option_row options[] = {
        OMOP_OPTION_ROWS(&reviewing.run),
        {"key", 0, "FILE", "the sample's key; default: " REVIEW_FOLDER "/key.csv",
         .string = &reviewing.key},
        {"disagreements", 0, "FILE", "write the case notes to adjudicate to this new CSV file",
         .string = &reviewing.disagreements},
        {"adjudicated", 0, "FILE", "that file, with its verdicts filled in",
         .string = &reviewing.adjudicated},
        {"seed", 0, "N", "for the model and the intervals; default: 1", .integer = &reviewing.seed},
        PUBLISH_OPTION_ROWS(&reviewing.run.publish),
        {0},
    };
    const struct usage usage = {
        "acuity phenotype review",
        "STUDY.yaml [WORKSHEET.csv...]",
        "Reads the reviewers' filled-in worksheets. Gives their agreement, the case notes to\n"
        "adjudicate and each algorithm's PPV. With the diagnostic model, or with case notes\n"
        "of people who have no codes, it also gives sensitivity, specificity and NPV.\n"
        "With no WORKSHEET, it reads those that were written beside the key.",
        options,
        1,
        1 + MOST_REVIEWERS};
    struct operands operands = phenotyping_options(&reviewing.run, &usage, argc, argv);
    struct report *report = review(&reviewing, operands);

    for (int i = 0; i < MOST_REVIEWERS; i++)
        buffer_free(&reviewing.sheet_paths[i]);
    review_free(&reviewing.review);
    strata_free(&reviewing.strata);
    return phenotyping_finish(&reviewing.run, report);
}
