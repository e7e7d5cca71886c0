#include "analysis/phenotype/worksheet.h"
#include "cli/analysis/phenotype.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct sampling {
    struct phenotyping run;
    struct sample_design design;
    const char *folder;
    int64_t reviewers;
    struct strata strata;
    struct sample sample;
    struct evidence evidence;
    struct buffer path;
};

static const char *path_of(struct sampling *sampling, const char *name, int64_t reviewer)
{
    sampling->path.length = 0;
    buffer_printf(&sampling->path, "%s/%s", sampling->folder, name);
    if (reviewer)
        buffer_printf(&sampling->path, "-%d.csv", (int)reviewer);
    return buffer_string(&sampling->path);
}

static bool make_folder(const char *path, struct error *err)
{
    return mkdir(path, 0700) == 0 || errno == EEXIST ||
           FAIL(err, "cannot create %s: %s", path, strerror(errno));
}

static bool check_unused(struct sampling *sampling)
{
    return (access(path_of(sampling, "key.csv", 0), F_OK) != 0 &&
            access(path_of(sampling, "worksheets", 0), F_OK) != 0) ||
           FAIL(&sampling->run.error,
                "%s already holds a sample, which may be under review: "
                "choose another folder",
                sampling->folder);
}

static bool save_all(struct sampling *sampling)
{
    struct phenotyping *run = &sampling->run;
    struct buffer key = {0}, sheet = {0}, page = {0};

    sample_write_key(&key, &sampling->sample, &sampling->strata, &run->extract.data.people,
                     &sampling->design);
    worksheet_write(&sheet, &run->extract, &sampling->sample, &sampling->evidence);
    worksheet_write_page(&page, &run->extract, &sampling->sample, &sampling->evidence);

    bool ok =
        make_folder(sampling->folder, &run->error) &&
        phenotyping_save(run, path_of(sampling, "key.csv", 0), buffer_text(&key)) &&
        make_folder(path_of(sampling, "worksheets", 0), &run->error) &&
        phenotyping_save(run, path_of(sampling, "worksheets/charts.html", 0), buffer_text(&page));

    for (int64_t reviewer = 1; ok && reviewer <= sampling->reviewers; reviewer++)
        ok = phenotyping_save(run, path_of(sampling, "worksheets/reviewer", reviewer),
                              buffer_text(&sheet));
    buffer_free(&key);
    buffer_free(&sheet);
    buffer_free(&page);
    return ok;
}

static struct report *draw(struct sampling *sampling)
{
    struct phenotyping *run = &sampling->run;
    struct extract_needs needs = {.sites = sampling->design.by_site, .sources = true};

    if (!check_unused(sampling) || !phenotyping_read(run, needs))
        return NULL;
    sampling->strata = strata_build(&run->extract, &run->cohorts, sampling->design.by_site);
    if (!sample_draw(&sampling->sample, &sampling->strata, &run->extract, &run->cohorts,
                     &sampling->design, &run->error) ||
        !evidence_gather(&sampling->evidence, &run->extract, &sampling->sample, &run->error) ||
        !save_all(sampling))
        return NULL;
    return sample_report(&run->extract, &run->cohorts, &sampling->strata, &sampling->design,
                         sampling->folder);
}

static void check_options(const struct usage *usage, struct sampling *sampling)
{
    enum { USUAL_CASE_NOTES = 300 };
    struct sample_design *design = &sampling->design;

    if (design->case_notes >= 0 && design->per_stratum)
        usage_error(usage, "give --charts or --per-stratum, not both");
    if (design->case_notes > MOST_CASE_NOTES || design->outside > MOST_CASE_NOTES)
        usage_error(usage, "a sample holds at most %d case notes", MOST_CASE_NOTES);
    if (sampling->reviewers < 1 || sampling->reviewers > MOST_REVIEWERS)
        usage_error(usage, "--reviewers must be from 1 to %d", MOST_REVIEWERS);
    if (design->case_notes < 0)
        design->case_notes = USUAL_CASE_NOTES;
}

int phenotype_sample(int argc, char **argv)
{
    struct sampling sampling = {
        .design = {.case_notes = -1, .seed = 1}, .folder = REVIEW_FOLDER, .reviewers = 2};
    struct sample_design *design = &sampling.design;
    struct phenotyping *run = &sampling.run;
    const struct option_row options[] = {
        OMOP_OPTION_ROWS(run),
        {"output", 'o', "DIR", "for the key and the worksheets; default: " REVIEW_FOLDER,
         .string = &sampling.folder},
        {"charts", 'n', "N", "of people who are flagged or in xSens; default: 300",
         .integer = &design->case_notes},
        {"per-stratum", 0, "N", "instead, this many from each of their strata",
         .integer = &design->per_stratum},
        {"outside", 0, "N", "case notes of everyone else as well; default: 0",
         .integer = &design->outside},
        {"by-site", 0, NULL, "also stratify by care_site_id", .flag = &design->by_site},
        {"reviewers", 0, "N", "worksheets to write; default: 2", .integer = &sampling.reviewers},
        {"seed", 0, "N", "for the draw; default: 1", .integer = &design->seed},
        PUBLISH_OPTION_ROWS(&run->publish),
        {0},
    };
    const struct usage usage = {
        "acuity phenotype sample",
        "STUDY.yaml",
        "Draws case notes at random from each pattern of algorithm flags, so that one review\n"
        "serves every algorithm. Writes a blinded worksheet for each reviewer, and a key\n"
        "to keep from them.",
        options,
        1,
        1};
    struct operands operands = phenotyping_options(run, &usage, argc, argv);

    check_options(&usage, &sampling);

    struct report *report =
        study_load(&run->study, operands.items[0], &run->error) ? draw(&sampling) : NULL;

    evidence_free(&sampling.evidence);
    free(sampling.sample.items);
    strata_free(&sampling.strata);
    buffer_free(&sampling.path);
    return phenotyping_finish(run, report);
}
