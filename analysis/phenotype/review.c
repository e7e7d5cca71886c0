#include "analysis/phenotype/review.h"

#include "analysis/phenotype/workbook.h"
#include "base/hash.h"
#include "base/memory.h"
#include "parsers/csv/csv_writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

const char *const rating_names[] = {"definite", "probable", "no", "unable", ""};

static bool is_case(enum rating rating)
{
    return rating == RATED_DEFINITE || rating == RATED_PROBABLE;
}

static struct text in_capitals(struct text id, char room[static 64])
{
    id = text_head(id, 64);
    for (size_t i = 0; i < id.length; i++)
        room[i] = (char)toupper((unsigned char)id.at[i]);
    return (struct text){room, id.length};
}

bool review_read_key(struct review *review, const char *path, struct error *err)
{
    enum { ID, STRATUM, PEOPLE, SITE };
    static const struct csv_column columns[] = {
        {"chart"}, {"stratum"}, {"stratum_people"}, {"site", true}, {0}};
    struct csv *csv = workbook_or_csv_open(path, columns, err);

    if (!csv)
        return false;
    review->key_path = path;
    while (csv_next(csv)) {
        char room[64];
        uint32_t number = text_lookup_add(&review->ids, in_capitals(csv_text(csv, ID), room));
        struct reviewed_note note = {review->ids.items[number].at, csv_row_number(csv),
                                     csv_integer(csv, STRATUM), csv_integer(csv, PEOPLE),
                                     .adjudicated = NOT_RATED};

        if (!*note.id)
            csv_fail(csv, CSV_WHOLE_ROW, "there is no id under chart");
        else if (number != review->count)
            csv_fail(csv, ID, "is on an earlier row too");
        memset(note.ratings, NOT_RATED, sizeof note.ratings);
        review->by_site |= csv_text(csv, SITE).length > 0;
        LIST_APPEND(review, note);
    }
    return csv_close(csv, err) && (review->count || FAIL(err, "%s: it lists no case notes", path));
}

/* Enough of a remark to know it again, and less than a workbook's cells are cut to. */
enum { REMARK_BYTES = 100 };

enum { SHEET_ID, SHEET_VERDICT, SHEET_REMARK };

/* A sheet that has been through R has NA in its empty cells. */
static struct text read_cell(const struct csv *csv, int column)
{
    return text_is(csv_text(csv, column), "NA") ? NO_TEXT : csv_text(csv, column);
}

static enum rating read_rating(struct csv *csv)
{
    for (enum rating rating = 0; rating <= NOT_RATED; rating++) {
        if (text_is_any_case(read_cell(csv, SHEET_VERDICT), rating_names[rating]))
            return rating;
    }
    csv_fail(csv, SHEET_VERDICT,
             "is not definite, probable, no or unable. Leave it empty for a "
             "case note that was not seen");
    return NOT_RATED;
}

/* `reviewer` is MOST_REVIEWERS for the adjudication. A case note may have several rows. */
static bool read_sheet(struct review *review, const char *path, size_t reviewer, size_t *rated,
                       struct error *err)
{
    static const struct csv_column columns[] = {{"chart"}, {"verdict"}, {"notes", true}, {0}};
    struct csv *csv = workbook_or_csv_open(path, columns, err);

    if (!csv)
        return false;
    while (csv_next(csv)) {
        char room[64];
        struct text id = in_capitals(csv_text(csv, SHEET_ID), room);
        uint32_t number = text_lookup_find(&review->ids, id);
        enum rating rating = read_rating(csv);

        if (number == NOT_FOUND && (id.length || rating != NOT_RATED))
            csv_fail(csv, SHEET_ID, "is not in %s", review->key_path);
        if (number == NOT_FOUND || rating == NOT_RATED)
            continue;

        struct reviewed_note *note = &review->items[number];
        uint8_t *slot = reviewer < MOST_REVIEWERS ? &note->ratings[reviewer] : &note->adjudicated;

        if (*slot != NOT_RATED && *slot != rating)
            csv_fail(csv, SHEET_ID,
                     "has the verdict %s on an earlier row, or in the sheet's other file",
                     rating_names[*slot]);
        *slot = (uint8_t)rating;
        if (reviewer < MOST_REVIEWERS && read_cell(csv, SHEET_REMARK).length)
            note->remarks[reviewer] =
                (uint32_t)hash_text(text_head(read_cell(csv, SHEET_REMARK), REMARK_BYTES), 0) | 1;
        ++*rated;
    }
    return csv_close(csv, err);
}

static bool read_verdicts(struct review *review, const char *path, const char *other_form,
                          size_t reviewer, struct error *err)
{
    size_t rated = 0;

    return read_sheet(review, path, reviewer, &rated, err) &&
           (!other_form || read_sheet(review, other_form, reviewer, &rated, err)) &&
           (rated || FAIL(err, "%s: no verdict is filled in", path));
}

/* Counts of case notes, over two reviewers' sheets. */
struct likeness {
    size_t rated_by_both, same_verdict, rated_by_one;
    size_t remarked_on, same_remark;
};

static struct likeness compare_sheets(const struct review *review, size_t first, size_t second)
{
    struct likeness likeness = {0};

    for (const struct reviewed_note *note = review->items; note < review->items + review->count;
         note++) {
        int raters = (note->ratings[first] != NOT_RATED) + (note->ratings[second] != NOT_RATED);

        likeness.rated_by_one += raters == 1;
        if (raters < 2)
            continue;
        likeness.rated_by_both++;
        likeness.same_verdict += note->ratings[first] == note->ratings[second];
        likeness.remarked_on += note->remarks[first] || note->remarks[second];
        likeness.same_remark +=
            note->remarks[first] && note->remarks[first] == note->remarks[second];
    }
    return likeness;
}

static bool is_copy(struct likeness likeness)
{
    return !likeness.rated_by_one && likeness.same_verdict == likeness.rated_by_both &&
           likeness.same_remark == likeness.remarked_on;
}

/* Reviewers who agree nine times in ten give 30 verdicts alike less than one time in 20. */
static bool may_be_edited_copy(struct likeness likeness)
{
    enum { FEWEST_VERDICTS = 30, FEWEST_REMARKS = 3 };

    return (likeness.rated_by_both >= FEWEST_VERDICTS &&
            likeness.same_verdict == likeness.rated_by_both) ||
           (likeness.same_remark >= FEWEST_REMARKS &&
            2 * likeness.same_remark > likeness.remarked_on);
}

static PRINTF_LIKE(2) void add_doubt(struct review *review, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_lookup_format(&review->doubts, format, arguments);
    va_end(arguments);
}

static void forget_sheet(struct review *review, size_t reviewer)
{
    for (size_t i = 0; i < review->count; i++) {
        review->items[i].ratings[reviewer] = NOT_RATED;
        review->items[i].remarks[reviewer] = 0;
    }
}

bool review_read_worksheet(struct review *review, const char *path, const char *other_form,
                           struct error *err)
{
    size_t reviewer = review->reviewers;

    if (!read_verdicts(review, path, other_form, reviewer, err))
        return false;
    for (size_t earlier = 0; earlier < reviewer; earlier++) {
        if (is_copy(compare_sheets(review, earlier, reviewer))) {
            add_doubt(review,
                      "%s has the very same verdicts and notes as %s. It is taken for a copy, and "
                      "the two count as one reviewer.",
                      path, review->sheet_paths[earlier]);
            forget_sheet(review, reviewer);
            return true;
        }
    }
    for (size_t earlier = 0; earlier < reviewer; earlier++) {
        if (may_be_edited_copy(compare_sheets(review, earlier, reviewer)))
            add_doubt(review,
                      "%s and %s are so alike, in their verdicts or their notes, that one may have "
                      "been made from the other. If so, kappa means nothing.",
                      review->sheet_paths[earlier], path);
    }
    review->sheet_paths[review->reviewers++] = path;
    return true;
}

bool review_read_adjudication(struct review *review, const char *path, struct error *err)
{
    return read_verdicts(review, path, NULL, MOST_REVIEWERS, err);
}

/* Sets the case note's state, and gives the rating that counts, if one does. */
static enum rating decide_note(struct review *review, struct reviewed_note *note)
{
    enum rating given[MOST_REVIEWERS];
    size_t count = 0, cases = 0;

    for (size_t i = 0; i < review->reviewers; i++) {
        if (note->ratings[i] != NOT_RATED) {
            given[count++] = note->ratings[i];
            cases += is_case(note->ratings[i]);
        }
    }
    if (count >= 2) {
        review->four_way.counts[given[0]][given[1]]++;
        review->case_or_not.counts[!is_case(given[0])][!is_case(given[1])]++;
    }
    if (note->adjudicated != NOT_RATED) {
        note->state = NOTE_ADJUDICATED;
        return note->adjudicated;
    }
    if (count == 0 || (cases > 0 && cases < count)) {
        note->state = count ? NOTE_DISPUTED : NOTE_MISSING;
        return NOT_RATED;
    }
    note->state = count > 1 ? NOTE_AGREED : NOTE_SINGLE;
    return given[0];
}

bool review_count(struct review *review, struct strata *strata, struct error *err)
{
    review->four_way.categories = NOT_RATED;
    review->case_or_not.categories = 2;
    for (struct reviewed_note *note = review->items; note < review->items + review->count; note++) {
        bool known = note->stratum >= 1 && (size_t)note->stratum <= strata->count;
        struct stratum *stratum = known ? &strata->items[note->stratum - 1] : NULL;

        if (!stratum || (int64_t)stratum->people != note->stratum_people ||
            stratum->sampled == stratum->people)
            return FAIL(err,
                        "%s, row %zu: stratum %" PRId64 " had %" PRId64 " people when it was "
                        "sampled, and now has %zu. Use the study file and the export that the "
                        "sample was drawn from",
                        review->key_path, note->key_row, note->stratum, note->stratum_people,
                        stratum ? stratum->people : 0);

        enum rating rating = decide_note(review, note);

        review->states[note->state]++;
        stratum->sampled++;
        stratum->reviewed += rating != NOT_RATED;
        stratum->cases += is_case(rating);
    }
    return true;
}

void review_write_disputes(struct buffer *out, const struct review *review)
{
    struct csv_writer writer = {out};

    buffer_add_string(out, "chart,verdict,notes");
    for (size_t i = 0; i < review->reviewers; i++)
        buffer_printf(out, ",reviewer_%zu", i + 1);
    buffer_add_char(out, '\n');
    for (size_t c = 0; c < review->count; c++) {
        if (review->items[c].state != NOTE_DISPUTED)
            continue;
        csv_write_string(&writer, review->items[c].id);
        csv_write_string(&writer, "");
        csv_write_string(&writer, "");
        for (size_t i = 0; i < review->reviewers; i++)
            csv_write_string(&writer, rating_names[review->items[c].ratings[i]]);
        csv_end_row(&writer);
    }
}

void review_free(struct review *review)
{
    free(review->items);
    text_lookup_free(&review->ids);
    text_lookup_free(&review->doubts);
}
