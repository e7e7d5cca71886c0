#include "analysis/phenotype/export/export.h"
#include "cli/commands.h"
#include "cli/operations/stored.h"
#include "cli/replay/replay.h"

#include <inttypes.h>
#include <stdlib.h>

struct destination {
    const char *folder;
    bool replace;
};

static bool finish(struct export_tables *tables, struct error *err)
{
    if (!tables->files[EXPORT_PERSON].rows)
        return FAIL(err, "there is no patient with a visit, so nothing was written");
    if (!export_tables_commit(tables, err))
        return false;
    for (size_t table = 0; table < EXPORT_TABLE_COUNT; table++)
        printf("%10" PRId64 "  %s.csv\n", tables->files[table].rows, tables->files[table].name);
    return true;
}

/* A message that cannot be read is reported and left out, and the rest are still exported. */
static int from_files(const char *config, struct operands files, struct destination to)
{
    struct settings *settings = configuration_load(config);
    struct replay replay = replay_begin(&settings->scoring);
    struct export_tables tables;
    struct error err;
    bool ok = export_tables_open(&tables, to.folder, to.replace, &err);
    bool all_read = ok && replay_files(&replay, files, configuration_largest_message(settings));

    ok = ok && export_patients(&tables, replay.engine, &settings->scoring, &err) &&
         finish(&tables, &err);
    export_tables_close(&tables);
    replay_end(&replay);
    settings_free(settings);
    return all_read || !ok ? exit_status(ok, &err) : EXIT_FAILURE;
}

static int from_store(const char *config, struct destination to)
{
    struct stored_view view = view_open(config, NULL, NULL);
    struct scoring_config *scoring = &view.settings->scoring;
    struct export_tables tables = {0};

    if (!view.failed) {
        if (scoring->history_since == NO_TIME)
            scoring->history_since = store_reader_first_live_day(view.reader);
        view.engine = engine_new(scoring, store_reader_records(view.reader));
    }
    view.failed = view.failed || !export_tables_open(&tables, to.folder, to.replace, &view.error) ||
                  !export_patients(&tables, view.engine, scoring, &view.error) ||
                  !finish(&tables, &view.error);
    export_tables_close(&tables);
    return view_close(&view);
}

int command_export_omop(int argc, char **argv)
{
    const char *config = NULL;
    struct destination to = {0};
    const struct option_row options[] = {
        {"output", 'o', "DIR", "where to write the tables; required", .string = &to.folder},
        {"replace", 0, NULL, "write over an earlier export in that folder", .flag = &to.replace},
        {"config", 'c', "FILE", "default: none with files, else " SETTINGS_DEFAULT_PATH,
         .string = &config},
        {0},
    };
    const struct usage usage = {
        "acuity export omop",
        "[FILE...]",
        "Writes the patients in the store, or in HL7 files, as OMOP CDM 5.4 CSV tables\n"
        "for 'acuity phenotype', and prints the rows of each. They hold patient numbers\n"
        "and dates, but no names.",
        options,
        0,
        ANY_NUMBER};
    struct operands files = options_read(&usage, argc, argv);

    if (!to.folder)
        usage_error(&usage, "--output DIR is required");
    return files.count ? from_files(config, files, to) : from_store(config, to);
}
