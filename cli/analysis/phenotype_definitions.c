/* acuity phenotype cohort, given ATLAS definitions in place of a study. */
#include "analysis/cohort/circe/circe.h"
#include "analysis/progress.h"
#include "base/calendar.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/analysis/phenotype.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct running {
    struct phenotyping *run;
    size_t count;
    struct definition *definitions;
    struct definition_result *results;
    struct arena arena;
    FILE *members; /* or NULL */
};

/* Names every file that is refused, so that one run finds them all. */
static bool load_all(struct running *running, char **paths)
{
    struct error *err = &running->run->error;
    struct text_lookup names = {0};
    size_t refused = 0;

    for (size_t i = 0; i < running->count; i++) {
        struct definition *definition = &running->definitions[i];
        size_t known = names.count;

        progress_show("Reading definition %zu of %zu", i + 1, running->count);
        if (circe_load(definition, paths[i], &running->arena, err) &&
            (text_lookup_add(&names, text_of(definition->name)) == known ||
             FAIL(err, "%s: another definition is called %s too", paths[i], definition->name)))
            continue;
        refused++;
        progress_end();
        if (running->count > 1)
            log_error("%s", err->text);
    }
    text_lookup_free(&names);
    if (refused && running->count > 1)
        error_set(err, "%zu of the %zu definitions cannot be run, so none was", refused,
                  running->count);
    return !refused;
}

static bool read_data(struct running *running)
{
    struct phenotyping *run = running->run;
    struct dataset_options options = {run->allows_missing_tables, .admits_unlisted = true};
    struct needs needs = {0};

    for (size_t i = 0; i < running->count; i++)
        needs_add_definition(&needs, &running->definitions[i]);

    bool ok = phenotyping_open(run) &&
              dataset_read(&run->extract.data, run->source, &needs, &options, &run->error);

    needs_free(&needs);
    return ok;
}

static void write_members(const struct running *running, const char *name,
                          const struct cohort_eras *eras)
{
    enum { FLUSH_BYTES = 1 << 16 };
    struct buffer out = {0};
    struct csv_writer writer = {&out};

    for (size_t i = 0; i < eras->count; i++) {
        csv_write_id(&writer, name);
        csv_write_id(&writer, running->run->extract.data.people.items[eras->items[i].person].id);
        csv_write_date(&writer, eras->items[i].start * DAY);
        csv_write_date(&writer, eras->items[i].end * DAY);
        csv_end_row(&writer);
        if (out.length >= FLUSH_BYTES || i + 1 == eras->count) {
            fwrite(out.bytes, 1, out.length, running->members);
            out.length = 0;
        }
    }
    buffer_free(&out);
}

/* Only one definition's rows are in memory at a time. */
static void generate_all(struct running *running)
{
    if (running->members)
        fputs("cohort_definition_id,subject_id,cohort_start_date,cohort_end_date\n",
              running->members);
    for (size_t i = 0; i < running->count; i++) {
        const struct definition *definition = &running->definitions[i];

        progress_show("Running definition %zu of %zu", i + 1, running->count);

        struct generated generated = cohort_generate(&running->run->extract.data, definition);

        if (running->members)
            write_members(running, definition->name, &generated.eras);
        running->results[i] = (struct definition_result){definition->name, generated.people,
                                                         generated.eras.count, generated.attrition};
        free(generated.eras.items);
    }
}

static bool run_all(struct running *running, const char *members)
{
    struct phenotyping *run = running->run;

    /* The file is made last, so that an interrupted run leaves none in the way of the next. */
    if (members && access(members, F_OK) == 0)
        return FAIL(&run->error, "cannot create %s: %s", members, strerror(EEXIST));
    if (!read_data(running))
        return false;
    running->members = members ? phenotyping_create(run, members) : NULL;
    if (members && !running->members)
        return false;
    generate_all(running);
    return !members || phenotyping_close(run, members, running->members);
}

int phenotype_run_definitions(struct phenotyping *run, struct operands paths, const char *members)
{
    struct running running = {run, (size_t)paths.count};

    running.definitions = xcalloc(running.count, sizeof *running.definitions);
    running.results = xcalloc(running.count, sizeof *running.results);

    bool ok = load_all(&running, paths.items) && run_all(&running, members);
    int status =
        phenotyping_finish(run, ok ? definitions_report(&run->extract.data, running.results,
                                                        running.count, (size_t)run->least_shown)
                                   : NULL);

    for (size_t i = 0; i < running.count; i++)
        free(running.results[i].attrition.items);
    free(running.results);
    free(running.definitions);
    arena_free(&running.arena);
    return status;
}
