#include "analysis/validate/patient_column.h"

#include "base/hash.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const people[] = {"patient", "person", "subject", "participant",
                                     "mrn",     "empi",   "pid"};
/* These need an ending: "pt" alone is a test of clotting. */
static const char *const short_forms[] = {"pat",        "pt",  "subj", "member",
                                          "individual", "nhs", "chi"};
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

static bool names_patient(struct text letters)
{
    return names_one_of(letters, people, COUNT_OF(people)) ||
           (names_one_of(letters, short_forms, COUNT_OF(short_forms)) &&
            !is_among(letters, short_forms, COUNT_OF(short_forms)));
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

        if (named ? csv_is_name(name, text_of(named)) : names_patient(word)) {
            patients->found = true;
            take(&patients->column, name, i);
        } else if (!csv_is_wanted(csv, i) && patients->doubtful_count < MOST_DOUBTFUL_COLUMNS &&
                   (names_one_of(word, hints, COUNT_OF(hints)) || ends_like_identifier(name))) {
            take(&patients->doubtful[patients->doubtful_count++].column, name, i);
        }
    }
    if (named && !patients->found)
        csv_fail(csv, CSV_WHOLE_ROW, "the header lacks the column \"%s\"", named);
}

static bool sorts_after(struct text id, struct text last)
{
    return id.length != last.length ? id.length > last.length
                                    : memcmp(id.at, last.at, id.length) > 0;
}

/* Such a column mostly numbers the rows. While it rises it cannot repeat, and needs no look-up. */
static bool repeats(struct doubtful_column *doubtful, struct text id)
{
    uint64_t hash = hash_text(id, 0);

    if (!doubtful->seen.count && sorts_after(id, buffer_text(&doubtful->last))) {
        doubtful->last.length = 0;
        buffer_add(&doubtful->last, id);
        LIST_APPEND(&doubtful->rising, hash);
        return false;
    }
    while (doubtful->rising.count)
        id_lookup_add(&doubtful->seen, doubtful->rising.items[--doubtful->rising.count]);
    size_t known = doubtful->seen.count;

    return id_lookup_add(&doubtful->seen, hash) < known;
}

uint32_t patient_column_read(struct patient_column *patients, struct csv *csv)
{
    if (patients->found) {
        struct text id = csv_cell(csv, patients->column.position);

        return csv_means_empty(id) ? NOT_FOUND : text_lookup_add(&patients->ids, id);
    }
    for (size_t i = 0; i < patients->doubtful_count; i++) {
        struct doubtful_column *doubtful = &patients->doubtful[i];
        struct text id = csv_cell(csv, doubtful->column.position);

        if (!csv_means_empty(id) && repeats(doubtful, id))
            csv_fail(csv, CSV_WHOLE_ROW,
                     "\"%s\" repeats an earlier row's, and may stand for a patient; give --patient "
                     "with the column that does, or --patient none if each row is another patient",
                     doubtful->column.name);
    }
    return 0;
}

void patient_column_free(struct patient_column *patients)
{
    text_lookup_free(&patients->ids);
    for (size_t i = 0; i < patients->doubtful_count; i++) {
        buffer_free(&patients->doubtful[i].last);
        free(patients->doubtful[i].rising.items);
        id_lookup_free(&patients->doubtful[i].seen);
    }
}
