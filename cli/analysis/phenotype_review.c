#include "cli/analysis/phenotype.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const sheet_formats[] = {"xlsx", "csv"};

struct reviewing {
    struct phenotyping run;
    const char *key, *adjudicated, *disagreements;
    struct buffer sheet_paths[MOST_REVIEWERS][COUNT_OF(sheet_formats)];
    char *sheets_found[MOST_REVIEWERS * COUNT_OF(sheet_formats) + 1]; /* and the adjudication */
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

static bool read_named_sheets(struct reviewing *reviewing, char **paths, int count)
{
    struct error *err = &reviewing->run.error;

    for (int i = 0; i < count; i++) {
        for (int k = 0; k < i; k++) {
            if (same_file(paths[k], paths[i]))
                return FAIL(err, "%s is given twice, and would agree with itself", paths[i]);
        }
        if (!review_read_worksheet(&reviewing->review, paths[i], NULL, err))
            return false;
    }
    return true;
}

/* The sheets that `sample` wrote beside the key, filled in where they lie. Saving one as a workbook
 * leaves the CSV file there too. */
static bool read_sheets_beside_key(struct reviewing *reviewing)
{
    struct error *err = &reviewing->run.error;
    const char *slash = strrchr(reviewing->key, '/');
    int folder_length = slash ? (int)(slash + 1 - reviewing->key) : 0;

    for (int i = 0; i < MOST_REVIEWERS; i++) {
        const char *found[COUNT_OF(sheet_formats)] = {0};
        size_t count = 0;

        for (size_t k = 0; k < COUNT_OF(sheet_formats); k++) {
            struct buffer *path = &reviewing->sheet_paths[i][k];

            buffer_printf(path, "%.*sworksheets/reviewer-%d.%s", folder_length, reviewing->key,
                          i + 1, sheet_formats[k]);
            if (access(buffer_string(path), F_OK) != 0)
                continue;
            found[count++] = path->bytes;
            reviewing->sheets_found[reviewing->run.made.more_files.count++] = path->bytes;
        }
        if (count && !review_read_worksheet(&reviewing->review, found[0], found[1], err))
            return false;
    }
    return reviewing->review.reviewers ||
           FAIL(err, "there are no worksheets beside %s: name the filled-in ones", reviewing->key);
}

static bool read_sheets(struct reviewing *reviewing, char **paths, int count)
{
    struct error *err = &reviewing->run.error;

    return review_read_key(&reviewing->review, reviewing->key, err) &&
           (count ? read_named_sheets(reviewing, paths, count)
                  : read_sheets_beside_key(reviewing)) &&
           (!reviewing->adjudicated ||
            review_read_adjudication(&reviewing->review, reviewing->adjudicated, err));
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
        !read_sheets(reviewing, operands.items + 1, operands.count - 1))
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
        "STUDY.yaml [WORKSHEET...]",
        "Reads the reviewers' filled-in worksheets, as CSV or .xlsx. Says which algorithm\n"
        "is best, and gives each one's PPV, the reviewers' agreement and the case notes\n"
        "to adjudicate. With the diagnostic model, or with case notes of people who have\n"
        "no codes, it also gives sensitivity, specificity and NPV.\n"
        "With no WORKSHEET, it reads those that were written beside the key.",
        options,
        1,
        1 + MOST_REVIEWERS};
    struct operands operands = phenotyping_options(&reviewing.run, &usage, argc, argv);
    struct report *report = review(&reviewing, operands);
    struct provenance_of_report *made = &reviewing.run.made;

    made->other_file = reviewing.key;
    made->more_files.items = reviewing.sheets_found;
    if (reviewing.adjudicated)
        made->more_files.items[made->more_files.count++] = (char *)reviewing.adjudicated;
    review_free(&reviewing.review);
    strata_free(&reviewing.strata);

    int status = phenotyping_finish(&reviewing.run, report);

    for (int i = 0; i < MOST_REVIEWERS; i++) {
        for (size_t k = 0; k < COUNT_OF(sheet_formats); k++)
            buffer_free(&reviewing.sheet_paths[i][k]);
    }
    return status;
}
