#include "analysis/phenotype/export/tables.h"

#include "analysis/omop/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE_BYTES = 1 << 16 };

static const struct {
    const char *name, *header;
} layouts[EXPORT_TABLE_COUNT] = {
    [EXPORT_PERSON] = {"person", "person_id,gender_concept_id,year_of_birth,race_concept_id,"
                                 "ethnicity_concept_id,care_site_id,person_source_value"},
    [EXPORT_PERIOD] = {"observation_period",
                       "observation_period_id,person_id,observation_period_start_date,"
                       "observation_period_end_date,period_type_concept_id"},
    [EXPORT_VISIT] = {"visit_occurrence",
                      "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,"
                      "visit_end_date,visit_type_concept_id,care_site_id,visit_source_value,"
                      "discharged_to_source_value"},
    [EXPORT_CONDITION] = {"condition_occurrence",
                          "condition_occurrence_id,person_id,condition_concept_id,"
                          "condition_start_date,condition_type_concept_id,visit_occurrence_id,"
                          "condition_source_value,condition_status_concept_id"},
    [EXPORT_PROCEDURE] = {"procedure_occurrence",
                          "procedure_occurrence_id,person_id,procedure_concept_id,procedure_date,"
                          "procedure_type_concept_id,visit_occurrence_id,procedure_source_value,"
                          "quantity"},
    [EXPORT_DRUG] = {"drug_exposure",
                     "drug_exposure_id,person_id,drug_concept_id,drug_exposure_start_date,"
                     "drug_type_concept_id,visit_occurrence_id,drug_source_value,"
                     "drug_exposure_end_date"},
    [EXPORT_MEASUREMENT] = {"measurement",
                            "measurement_id,person_id,measurement_concept_id,measurement_date,"
                            "measurement_type_concept_id,visit_occurrence_id,"
                            "measurement_source_value,value_as_number,unit_source_value,"
                            "value_source_value,range_low,range_high,measurement_datetime"},
    [EXPORT_OBSERVATION] = {"observation",
                            "observation_id,person_id,observation_concept_id,observation_date,"
                            "observation_type_concept_id,visit_occurrence_id,"
                            "observation_source_value,value_as_number,unit_source_value,"
                            "value_source_value"},
    [EXPORT_DEATH] = {"death", "person_id,death_date,death_type_concept_id"},
    [EXPORT_CARE_SITE] = {"care_site", "care_site_id,care_site_source_value"},
};

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const struct export_tables *tables, size_t table, bool partial)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s.csv%s", tables->folder, layouts[table].name,
             partial ? ".partial" : "");
    return path;
}

static bool open_file(struct export_tables *tables, size_t table, struct error *err)
{
    struct export_file *file = &tables->files[table];
    struct path path = path_of(tables, table, true);

    unlink(path.text); /* left by an export that was killed */

    int descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    file->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file->file)
        return FAIL(err, "cannot create %s: %s", path.text, strerror(errno));
    file->name = layouts[table].name;
    file->writer.out = &file->pending;
    buffer_add_string(&file->pending, layouts[table].header);
    return true;
}

static bool check_unused(const char *folder, struct error *err)
{
    struct omop_source *source = omop_source_open(folder, NULL, err);
    bool unused = source != NULL;

    for (size_t table = 0; unused && table < EXPORT_TABLE_COUNT; table++)
        unused =
            !omop_has_table(source, layouts[table].name) ||
            FAIL(err, "%s already holds the table %s: choose another folder, or give --replace",
                 folder, layouts[table].name);
    omop_source_close(source);
    return unused;
}

bool export_tables_open(struct export_tables *tables, const char *folder, bool replace,
                        struct error *err)
{
    *tables = (struct export_tables){folder};
    if (mkdir(folder, 0700) != 0 && errno != EEXIST)
        return FAIL(err, "cannot create %s: %s", folder, strerror(errno));
    if (!replace && !check_unused(folder, err))
        return false;
    for (size_t table = 0; table < EXPORT_TABLE_COUNT; table++) {
        if (!open_file(tables, table, err))
            return false;
    }
    return true;
}

static void write_pending(struct export_tables *tables, struct export_file *file)
{
    if (!tables->failure && fwrite(file->pending.bytes, file->pending.length, 1, file->file) != 1)
        tables->failure = errno;
    file->pending.length = 0;
}

struct csv_writer *export_row(struct export_tables *tables, enum export_table table, int64_t id)
{
    struct export_file *file = &tables->files[table];

    csv_end_row(&file->writer);
    if (file->pending.length >= WRITE_BYTES)
        write_pending(tables, file);
    file->rows++;
    csv_write_integer(&file->writer, id ? id : file->rows);
    return &file->writer;
}

bool export_tables_commit(struct export_tables *tables, struct error *err)
{
    for (struct export_file *file = tables->files; file < tables->files + EXPORT_TABLE_COUNT;
         file++) {
        csv_end_row(&file->writer);
        write_pending(tables, file);
        if (!tables->failure && fflush(file->file) != 0)
            tables->failure = errno;
    }
    for (size_t table = 0; !tables->failure && table < EXPORT_TABLE_COUNT; table++) {
        if (rename(path_of(tables, table, true).text, path_of(tables, table, false).text) != 0)
            tables->failure = errno;
    }
    return !tables->failure ||
           FAIL(err, "cannot write to %s: %s", tables->folder, strerror(tables->failure));
}

void export_tables_close(struct export_tables *tables)
{
    for (size_t table = 0; table < EXPORT_TABLE_COUNT; table++) {
        if (tables->files[table].file) {
            fclose(tables->files[table].file);
            unlink(path_of(tables, table, true).text);
        }
        buffer_free(&tables->files[table].pending);
    }
}
