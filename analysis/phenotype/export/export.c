#include "analysis/phenotype/export/export.h"

#include "analysis/lookup.h"
#include "analysis/omop/tables.h"
#include "base/log.h"
#include "scoring/registry.h"
#include "scoring/state/patients/patient.h"
#include "scoring/state/visits/stay.h"
#include "scoring/state/visits/visit.h"

#include <ctype.h>
#include <math.h>

enum { NO_CONCEPT = 0, FROM_EHR = 32817, SECONDARY_DIAGNOSIS = 32908 };

struct exporter {
    struct export_tables *tables;
    const struct scoring_config *config;
    struct text_lookup sites;
    struct hash_table birth_years; /* by patient key */
    struct id_lookup left_out;     /* the patients who have none */
    struct buffer scratch;
    int64_t patient_key;           /* of the person being written, or 0 */
    int64_t first_seen, last_seen; /* and the span of their visits so far */
};

static int64_t local_time(const struct exporter *exporter, int64_t time)
{
    return time + timezone_offset(exporter->config->zone, time);
}

static int64_t current_id(const struct exporter *exporter, enum export_table table)
{
    return exporter->tables->files[table].rows;
}

static void write_site(struct exporter *exporter, struct csv_writer *row, struct text facility)
{
    if (facility.length)
        csv_write_integer(row, text_lookup_add(&exporter->sites, facility) + 1);
    else
        csv_write_text(row, NO_TEXT);
}

/* An age that was stated in any one of the patient's visits will do. */
static void note_birth_year(void *context, struct stay *stay)
{
    struct exporter *exporter = context;
    int age, year = stay->patient->birth_date / 10000;
    uint64_t key = (uint64_t)stay->patient->record.key;

    if (hash_table_get(&exporter->birth_years, key).number ||
        !stay_age(stay, stay->visit->start, &age))
        return;
    if (!year)
        year = calendar_split(local_time(exporter, stay->visit->start)).year - age;
    if (year > 0)
        hash_table_put(&exporter->birth_years, key, (union hash_value){.number = (uintptr_t)year});
}

/* Or 0, if it is not known. */
static int64_t birth_year(const struct exporter *exporter, const struct patient *patient)
{
    return (int64_t)hash_table_get(&exporter->birth_years, (uint64_t)patient->record.key).number;
}

static void start_person(struct exporter *exporter, const struct stay *stay)
{
    const struct patient *patient = stay->patient;
    struct csv_writer *row = export_row(exporter->tables, EXPORT_PERSON, 0);

    exporter->patient_key = patient->record.key;
    exporter->first_seen = END_OF_TIME;
    exporter->last_seen = NO_TIME;
    csv_write_integer(row, patient->sex == 'F'   ? OMOP_FEMALE
                           : patient->sex == 'M' ? OMOP_MALE
                                                 : NO_CONCEPT);
    csv_write_integer(row, birth_year(exporter, patient));
    csv_write_integer(row, NO_CONCEPT);
    csv_write_integer(row, NO_CONCEPT);
    write_site(exporter, row, stay->visit->facility);
    exporter->scratch.length = 0;
    buffer_printf(&exporter->scratch, "%.*s%s%.*s", TEXT_ARGS(patient->numbers.items[0].id.number),
                  patient->numbers.items[0].id.authority.length ? "^^^" : "",
                  TEXT_ARGS(patient->numbers.items[0].id.authority));
    csv_write_text(row, buffer_text(&exporter->scratch));
    if (patient->death_time != NO_TIME) {
        row = export_row(exporter->tables, EXPORT_DEATH, current_id(exporter, EXPORT_PERSON));
        csv_write_date(row, local_time(exporter, patient->death_time));
        csv_write_integer(row, FROM_EHR);
    }
}

static void end_person(struct exporter *exporter)
{
    int64_t since = exporter->config->history_since;

    if (!exporter->patient_key)
        return;

    struct csv_writer *row = export_row(exporter->tables, EXPORT_PERIOD, 0);

    csv_write_integer(row, current_id(exporter, EXPORT_PERSON));
    csv_write_date(row,
                   local_time(exporter, since == NO_TIME ? exporter->first_seen
                                                         : LESSER(since, exporter->first_seen)));
    csv_write_date(row, local_time(exporter, exporter->last_seen));
    csv_write_integer(row, FROM_EHR);
}

/* Writes the columns that every event table starts with. */
static struct csv_writer *start_event(struct exporter *exporter, enum export_table table,
                                      int64_t time, struct text source)
{
    struct csv_writer *row = export_row(exporter->tables, table, 0);

    csv_write_integer(row, current_id(exporter, EXPORT_PERSON));
    csv_write_integer(row, NO_CONCEPT);
    csv_write_date(row, local_time(exporter, time));
    csv_write_integer(row, FROM_EHR);
    csv_write_integer(row, current_id(exporter, EXPORT_VISIT));
    csv_write_text(row, source);
    exporter->first_seen = LESSER(exporter->first_seen, time);
    exporter->last_seen = GREATER(exporter->last_seen, time);
    return row;
}

/* A study matches codes with no regard to their system. So a code that could be taken for one of
 * another system, such as ICD-9's E880 or a local 2501, is written after its system's name. */
static struct text diagnosis_source(struct buffer *out, const struct diagnosis *diagnosis)
{
    static const char *const systems[CODE_SYSTEM_COUNT] = {"ICD10:", "ICD9:", "other:"};
    struct text code = diagnosis->code;
    bool numeric = code.length && isdigit((unsigned char)code.at[0]);

    out->length = 0;
    if (diagnosis->system != (numeric ? CODES_ICD9 : CODES_ICD10))
        buffer_printf(out, "%s%.*s", systems[diagnosis->system], TEXT_ARGS(code));
    else
        buffer_printf(out, "%.*s%s%.*s", TEXT_ARGS(text_head(code, 3)), code.length > 3 ? "." : "",
                      TEXT_ARGS(text_skip(code, 3)));
    return buffer_text(out);
}

/* The feed does not date these, so they take the stay's start. */
static void write_coding(struct exporter *exporter, const struct visit *visit, int64_t start,
                         bool ranked)
{
    for (size_t i = 0; i < visit->diagnoses.count; i++) {
        const struct diagnosis *diagnosis = &visit->diagnoses.items[i];
        int rank = ranked ? diagnosis->rank : 0;

        csv_write_integer(start_event(exporter, EXPORT_CONDITION, start,
                                      diagnosis_source(&exporter->scratch, diagnosis)),
                          rank == 1 ? OMOP_PRIMARY
                          : rank    ? SECONDARY_DIAGNOSIS
                                    : NO_CONCEPT);
    }
    if (visit->procedure_count > 0)
        csv_write_integer(start_event(exporter, EXPORT_PROCEDURE, start, TEXT("unspecified")),
                          visit->procedure_count);
}

static void write_value(struct exporter *exporter, struct csv_writer *row,
                        const struct reading *reading)
{
    const struct concept_row *concept = &concepts[reading->concept];
    bool yes_or_no = concept->is_yes_no;
    struct buffer *words = &exporter->scratch;

    words->length = 0;
    if (yes_or_no) {
        buffer_add_string(words, reading->value ? "yes" : "no");
    } else if (concept->type == VALUE_ANSWER || concept->type == VALUE_TIME) {
        concept_add_value(words, reading->concept, reading->value);
    } else if (reading->flags & (READING_BELOW | READING_ABOVE)) {
        buffer_add_char(words, reading->flags & READING_BELOW ? '<' : '>');
        buffer_add_string(words, reading->flags & READING_OR_EQUAL ? "=" : "");
        concept_add_value(words, reading->concept, reading->value);
    }
    csv_write_text(row, NO_TEXT);
    if (!yes_or_no && (concept->type == VALUE_QUANTITY || concept->type == VALUE_WHOLE))
        concept_add_value(row->out, reading->concept, reading->value);
    csv_write_string(row, concept->unit ? concept->unit : "");
    csv_write_text(row, buffer_text(words));
}

/* The feed's own reference ranges are not kept, so those of conf/concepts.csv stand in. For vital
 * signs they are the bands that score 0 in NEWS2. HbA1c and glucose are high where they show
 * diabetes: from 48 mmol/mol (6.5%) and from 11.1 mmol/L. The rest are customary limits for adults.
 */
static void write_reading(struct exporter *exporter, const struct reading *reading)
{
    const struct concept_row *concept = &concepts[reading->concept];
    struct text name = text_of(concept->name);

    if (concept->table == IN_DRUG_EXPOSURE && reading->value)
        csv_write_date(start_event(exporter, EXPORT_DRUG, reading->time, name),
                       local_time(exporter, reading->time));
    if (concept->table == IN_OBSERVATION)
        write_value(exporter, start_event(exporter, EXPORT_OBSERVATION, reading->time, name),
                    reading);
    if (concept->table != IN_MEASUREMENT)
        return;

    struct csv_writer *row = start_event(exporter, EXPORT_MEASUREMENT, reading->time, name);

    write_value(exporter, row, reading);
    csv_write_number(row, concept->normal_low);
    csv_write_number(row, concept->normal_high);
    csv_write_text(row, NO_TEXT);
    calendar_add_iso(row->out, local_time(exporter, reading->time));
    row->out->length -= strlen("Z");
}

/* Those that were charted or reported. A monitor's are unverified, and far too many. */
static void write_readings(struct exporter *exporter, const struct stay *stay)
{
    struct readings found;
    struct reading reading;

    for (int64_t from = NO_TIME; stay_earliest(stay, CHARTED_KINDS, from, END_OF_TIME, &found);
         from = found.time + 1) {
        while (readings_next(&found, &reading)) {
            int age = 0;

            if (!reading.rejection && reading.concept != CONCEPT_VOID &&
                (concept_is_plausible(reading.concept, reading.value, -1) ||
                 (stay_age(stay, reading.time, &age) &&
                  concept_is_plausible(reading.concept, reading.value, age))))
                write_reading(exporter, &reading);
        }
    }
}

static int visit_concept(const struct stay *stay)
{
    switch (stay->visit->class) {
    case CLASS_INPATIENT:
        return stay->partner || stay->visit->was_emergency ? OMOP_EMERGENCY_THEN_INPATIENT
                                                           : OMOP_INPATIENT;
    case CLASS_EMERGENCY:
        return OMOP_EMERGENCY;
    case CLASS_OUTPATIENT:
        return OMOP_OUTPATIENT;
    default:
        return NO_CONCEPT;
    }
}

static void write_visit(struct exporter *exporter, const struct stay *stay)
{
    const struct visit *visit = stay->visit;
    struct csv_writer *row = export_row(exporter->tables, EXPORT_VISIT, 0);
    int64_t start = stay_start(stay), end = visit->end == NO_TIME ? visit->last_heard : visit->end;

    end = GREATER(start, end);
    exporter->first_seen = LESSER(exporter->first_seen, start);
    exporter->last_seen = GREATER(exporter->last_seen, end);
    csv_write_integer(row, current_id(exporter, EXPORT_PERSON));
    csv_write_integer(row, visit_concept(stay));
    csv_write_date(row, local_time(exporter, start));
    csv_write_date(row, local_time(exporter, end));
    csv_write_integer(row, FROM_EHR);
    write_site(exporter, row, visit->facility);
    csv_write_text(row, visit->number);
    csv_write_text(row, visit->disposition);
}

/* An emergency visit and the admission that continues it are one stay to the scores, and so one
 * visit here. Its primary diagnosis is the admission's. */
static void write_stay(void *context, struct stay *stay)
{
    struct exporter *exporter = context;

    if (!visit_took_place(stay->visit) || (stay->partner && !stay->visit->continues_partner))
        return;
    /* The CDM requires a year of birth. */
    if (!birth_year(exporter, stay->patient)) {
        id_lookup_add(&exporter->left_out, (uint64_t)stay->patient->record.key);
        return;
    }
    if (stay->patient->record.key != exporter->patient_key) {
        end_person(exporter);
        start_person(exporter, stay);
    }
    write_visit(exporter, stay);
    if (stay->partner)
        write_coding(exporter, stay->partner, stay_start(stay), false);
    write_coding(exporter, stay->visit, stay_start(stay), true);
    write_readings(exporter, stay);
}

bool export_patients(struct export_tables *tables, struct engine *engine,
                     const struct scoring_config *config, struct error *err)
{
    struct exporter exporter = {tables, config};
    bool ok = registry_each_visit(engine, note_birth_year, &exporter, err) &&
              registry_each_visit(engine, write_stay, &exporter, err);

    end_person(&exporter);
    for (size_t i = 0; i < exporter.sites.count; i++)
        csv_write_text(export_row(tables, EXPORT_CARE_SITE, 0), exporter.sites.items[i]);
    if (ok && exporter.left_out.count)
        log_warning("patients left out, as OMOP needs a birth date or an age: %zu",
                    exporter.left_out.count);
    hash_table_free(&exporter.birth_years);
    id_lookup_free(&exporter.left_out);
    text_lookup_free(&exporter.sites);
    buffer_free(&exporter.scratch);
    return ok;
}
