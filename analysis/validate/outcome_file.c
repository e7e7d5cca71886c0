#include "analysis/validate/outcome_file.h"

#include "base/memory.h"
#include "parsers/csv/csv.h"

#include <ctype.h>
#include <stdlib.h>

enum { VISIT, OUTCOME, PATIENT, TIME };

static const struct csv_column columns[] = {
    {"visit|visit_number|visit_id|encounter|encounter_id"},
    {"outcome|readmitted|readmitted_30d|readmission|admitted|returned|y3|y14|event|label|y",
     .may_be_empty = true},
    {"patient|patient_id|patient_nbr|person_id|subject_id|mrn", .optional = true},
    {"time|event_time|outcome_time|onset|onset_time|datetime|timestamp|event_datetime|"
     "outcome_datetime|onset_datetime|event_timestamp|time_of_event",
     .optional = true},
    {0},
};

enum { MOST_DIGITS = 32 };

/* So many events show what kind of file it is, and fewer give no figures. */
enum { TELLING_EVENTS = 5 };

static size_t leading_digits(struct text text)
{
    size_t count = 0;

    while (count < text.length && isdigit((unsigned char)text.at[count]))
        count++;
    return count;
}

/* Spreadsheets and data frames drop a number's leading zeros, group its digits, or add ".0". */
static struct text visit_key(struct text visit, char digits[MOST_DIGITS])
{
    size_t count = leading_digits(visit);
    struct text rest = text_skip(visit, count);

    if (count == 0 || visit.length > MOST_DIGITS)
        return visit;
    memcpy(digits, visit.at, count);
    while (rest.length && strchr(",. '", rest.at[0]) && leading_digits(text_skip(rest, 1)) == 3 &&
           leading_digits(visit) <= 3) {
        memcpy(digits + count, rest.at + 1, 3);
        count += 3;
        rest = text_skip(rest, 4);
    }
    if (rest.length && !text_is(rest, ".0"))
        return visit;

    struct text key = {digits, count};

    while (key.length > 1 && key.at[0] == '0')
        key = text_skip(key, 1);
    return key;
}

/* Such as 2.28E+06. */
static bool has_exponent(struct text visit)
{
    const char *plus = memchr(visit.at, '+', visit.length);

    return plus && leading_digits(visit) == 1 && toupper((unsigned char)plus[-1]) == 'E';
}

uint32_t outcome_file_find(const struct outcome_file *outcomes, struct text visit)
{
    char digits[MOST_DIGITS];

    return text_lookup_find(&outcomes->visits, visit_key(visit, digits));
}

static void read_row(struct csv *csv, const struct timezone_rules *zone,
                     struct outcome_file *outcomes)
{
    struct text visit = csv_text(csv, VISIT), patient = csv_text(csv, PATIENT);
    int flag = csv_flag(csv, OUTCOME);

    if (flag < 0)
        return;
    if (visit.length == 0) {
        csv_fail(csv, CSV_WHOLE_ROW, "there is an outcome, but no visit");
        return;
    }
    if (has_exponent(visit)) {
        csv_fail(csv, VISIT, "may have lost digits in a spreadsheet: format the column as text");
        return;
    }

    char digits[MOST_DIGITS];
    uint32_t number = text_lookup_add(&outcomes->visits, visit_key(visit, digits));
    struct known_outcome outcome = {
        flag, csv_means_empty(patient) ? NOT_FOUND : text_lookup_add(&outcomes->patients, patient),
        flag ? csv_time(csv, TIME, zone) : NO_TIME};

    outcomes->has_times |= outcome.time != NO_TIME;
    outcomes->events += number == outcomes->count && outcome.happened;
    if (number == outcomes->count)
        LIST_APPEND(outcomes, outcome);
    else if (outcomes->items[number].happened != outcome.happened)
        csv_fail(csv, VISIT, "has the other outcome in an earlier row");
    else
        outcomes->items[number].time = LESSER(outcomes->items[number].time, outcome.time);
}

/* Databases and data frames write a bare date as its midnight, here or in UTC. Taken as a time, it
 * would move each event back, to before the alerts that warned of it. */
static void drop_times_that_are_dates(struct outcome_file *outcomes,
                                      const struct timezone_rules *zone)
{
    size_t timed = 0, local_midnights = 0, utc_midnights = 0;

    for (size_t i = 0; i < outcomes->count; i++) {
        int64_t time = outcomes->items[i].time;

        if (time == NO_TIME)
            continue;
        timed++;
        local_midnights += (time + timezone_offset(zone, time)) % DAY == 0;
        utc_midnights += time % DAY == 0;
    }
    if (timed >= TELLING_EVENTS && GREATER(local_midnights, utc_midnights) == timed)
        outcomes->has_times = false;
}

static bool check_whole(const struct outcome_file *outcomes, const char *name, struct error *err)
{
    if (outcomes->count == 0)
        return FAIL(err, "%s holds no outcomes", name);
    /* Every other patient's alerts would go uncounted, and each alert would look far surer. */
    if (outcomes->has_times && outcomes->events == outcomes->count &&
        outcomes->events >= TELLING_EVENTS)
        return FAIL(err,
                    "%s lists only visits with the outcome: add a row with 0 for each other visit",
                    name);
    return true;
}

bool outcome_file_read(const char *path, const struct timezone_rules *zone,
                       struct outcome_file *outcomes, struct error *err)
{
    struct csv *csv = csv_open(path, columns, err);

    if (!csv)
        return false;
    outcomes->column = csv_column_name(csv, OUTCOME);
    while (csv_next(csv))
        read_row(csv, zone, outcomes);
    drop_times_that_are_dates(outcomes, zone);
    return csv_close(csv, err) && check_whole(outcomes, csv_file_name(path), err);
}

void outcome_file_free(struct outcome_file *outcomes)
{
    text_lookup_free(&outcomes->visits);
    text_lookup_free(&outcomes->patients);
    free(outcomes->items);
}
