#include "analysis/validate/patient_column.h"

#include <ctype.h>
#include <stdio.h>

static const char *const people[] = {"patient",    "person", "subject", "participant", "member",
                                     "individual", "pat",    "pt",      "mrn",         "nhs",
                                     "chi",        "empi",   "pid"};
static const char *const endings[] = {"id", "ids", "identifier", "number", "num", "nbr",  "no",
                                      "nr", "key", "code",       "ref",    "uid", "uuid", "hash"};
/* Any of these in a name, or such an ending, makes it doubtful. */
static const char *const hints[] = {"patient",   "person", "subject",   "visit",
                                    "encounter", "stay",   "admission", "episode",
                                    "spell",     "case",   "record",    "cluster"};

enum { LONGEST_NAME = 63 };

/* Only its letters, in lower case, so that PatientID and patient_id are alike. */
static struct text letters_of(struct text name, char letters[LONGEST_NAME + 1])
{
    size_t count = 0;

    for (size_t i = 0; i < name.length && count < LONGEST_NAME; i++) {
        if (isalnum((unsigned char)name.at[i]))
            letters[count++] = (char)tolower((unsigned char)name.at[i]);
    }
    letters[count] = '\0';
    return (struct text){letters, count};
}

static bool is_among(struct text word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_is(word, words[i]))
            return true;
    }
    return false;
}

/* Such as "subject" or "subjectid", for one of the stems. */
static bool names_one_of(struct text letters, const char *const *stems, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct text rest = text_skip(letters, strlen(stems[i]));

        if (text_starts_with(letters, text_of(stems[i])) &&
            (!rest.length || is_among(rest, endings, COUNT_OF(endings))))
            return true;
    }
    return false;
}

/* Its last word, as in "study id", "study_id" or "StudyID", is that of an identifier. */
static bool ends_like_identifier(struct text name)
{
    char letters[LONGEST_NAME + 1];
    size_t start = name.length;

    while (start && isalpha((unsigned char)name.at[start - 1]) &&
           !(start < name.length && isupper((unsigned char)name.at[start]) &&
             islower((unsigned char)name.at[start - 1])))
        start--;
    struct text word = letters_of(text_skip(name, start), letters);

    return (is_among(word, endings, COUNT_OF(endings)) && !text_is(word, "code")) ||
           is_among(word, people, COUNT_OF(people));
}

static void take(struct id_column *column, struct text name, size_t position)
{
    snprintf(column->name, sizeof column->name, "%.*s", TEXT_ARGS(name));
    column->position = position;
}

void patient_column_find(struct patient_column *patients, struct csv *csv, const char *named)
{
    char letters[LONGEST_NAME + 1];

    *patients = (struct patient_column){0};
    if (named && strcmp(named, "none") == 0)
        return;
    for (size_t i = 0; i < csv_width(csv) && !patients->found; i++) {
        struct text name = csv_cell(csv, i), word = letters_of(name, letters);

        if (named ? csv_is_name(name, text_of(named))
                  : !csv_is_wanted(csv, i) && names_one_of(word, people, COUNT_OF(people))) {
            patients->found = true;
            take(&patients->column, name, i);
        } else if (!csv_is_wanted(csv, i) && patients->doubtful_count < MOST_DOUBTFUL_COLUMNS &&
                   (names_one_of(word, hints, COUNT_OF(hints)) || ends_like_identifier(name))) {
            take(&patients->doubtful[patients->doubtful_count++], name, i);
        }
    }
    if (named && !patients->found)
        csv_fail(csv, CSV_WHOLE_ROW, "the header lacks the column \"%s\"", named);
}

static uint32_t read_id(struct id_column *column, struct csv *csv)
{
    struct text id = csv_cell(csv, column->position);

    return csv_means_empty(id) ? NOT_FOUND : text_lookup_add(&column->ids, id);
}

uint32_t patient_column_read(struct patient_column *patients, struct csv *csv)
{
    if (patients->found)
        return read_id(&patients->column, csv);
    for (size_t i = 0; i < patients->doubtful_count; i++) {
        struct id_column *column = &patients->doubtful[i];
        size_t known = column->ids.count;

        if (read_id(column, csv) < known)
            csv_fail(csv, CSV_WHOLE_ROW,
                     "\"%s\" repeats an earlier row's, and may stand for a patient; give --patient "
                     "with the column that does, or --patient none if each row is another patient",
                     column->name);
    }
    return 0;
}

void patient_column_free(struct patient_column *patients)
{
    text_lookup_free(&patients->column.ids);
    for (size_t i = 0; i < patients->doubtful_count; i++)
        text_lookup_free(&patients->doubtful[i].ids);
}
