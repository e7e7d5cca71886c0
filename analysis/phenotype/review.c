#include "analysis/phenotype/review.h"

#include "base/memory.h"
#include "parsers/csv_writer.h"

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
    enum { CHART, STRATUM, PEOPLE, SITE };
    static const struct csv_column columns[] = {
        {"chart"}, {"stratum"}, {"stratum_people"}, {"site", true}, {0}};
    struct csv *csv = csv_open(path, columns, err);

    if (!csv)
        return false;
    review->key_path = path;
    while (csv_next(csv)) {
        char room[64];
        uint32_t number = text_lookup_add(&review->ids, in_capitals(csv_text(csv, CHART), room));
        struct reviewed_chart chart = {review->ids.items[number].at, csv_row_number(csv),
                                       csv_integer(csv, STRATUM), csv_integer(csv, PEOPLE),
                                       .adjudicated = NOT_RATED};

        if (!*chart.id)
            csv_fail(csv, CSV_WHOLE_ROW, "there is no chart id");
        else if (number != review->count)
            csv_fail(csv, CHART, "is on an earlier row too");
        memset(chart.ratings, NOT_RATED, sizeof chart.ratings);
        review->by_site |= csv_text(csv, SITE).length > 0;
        LIST_APPEND(review, chart);
    }
    return csv_close(csv, err) && (review->count || FAIL(err, "%s: it lists no charts", path));
}

enum { SHEET_CHART, SHEET_VERDICT };

static enum rating read_rating(struct csv *csv)
{
    for (enum rating rating = 0; rating <= NOT_RATED; rating++) {
        if (text_is_any_case(csv_text(csv, SHEET_VERDICT), rating_names[rating]))
            return rating;
    }
    csv_fail(csv, SHEET_VERDICT,
             "is not definite, probable, no or unable. Leave it empty for a "
             "chart that was not seen");
    return NOT_RATED;
}

/* `reviewer` is MOST_REVIEWERS for the adjudication. A chart may have several rows. */
static bool read_sheet(struct review *review, const char *path, size_t reviewer, struct error *err)
{
    static const struct csv_column columns[] = {{"chart"}, {"verdict"}, {0}};
    struct csv *csv = csv_open(path, columns, err);
    size_t rated = 0;

    if (!csv)
        return false;
    while (csv_next(csv)) {
        char room[64];
        struct text id = in_capitals(csv_text(csv, SHEET_CHART), room);
        uint32_t number = text_lookup_find(&review->ids, id);
        enum rating rating = read_rating(csv);

        if (number == NOT_FOUND && (id.length || rating != NOT_RATED))
            csv_fail(csv, SHEET_CHART, "is not in %s", review->key_path);
        if (number == NOT_FOUND || rating == NOT_RATED)
            continue;

        struct reviewed_chart *chart = &review->items[number];
        uint8_t *slot = reviewer < MOST_REVIEWERS ? &chart->ratings[reviewer] : &chart->adjudicated;

        if (*slot != NOT_RATED && *slot != rating)
            csv_fail(csv, SHEET_CHART, "has the verdict %s on an earlier row", rating_names[*slot]);
        *slot = (uint8_t)rating;
        rated++;
    }
    return csv_close(csv, err) && (rated || FAIL(err, "%s: no verdict is filled in", path));
}

bool review_read_worksheet(struct review *review, const char *path, struct error *err)
{
    return read_sheet(review, path, review->reviewers++, err);
}

bool review_read_adjudication(struct review *review, const char *path, struct error *err)
{
    return read_sheet(review, path, MOST_REVIEWERS, err);
}

/* Sets the chart's state, and gives the rating that counts, if one does. */
static enum rating settle_chart(struct review *review, struct reviewed_chart *chart)
{
    enum rating given[MOST_REVIEWERS];
    size_t count = 0, cases = 0;

    for (size_t i = 0; i < review->reviewers; i++) {
        if (chart->ratings[i] != NOT_RATED) {
            given[count++] = chart->ratings[i];
            cases += is_case(chart->ratings[i]);
        }
    }
    if (count >= 2) {
        review->four_way.counts[given[0]][given[1]]++;
        review->case_or_not.counts[!is_case(given[0])][!is_case(given[1])]++;
    }
    if (chart->adjudicated != NOT_RATED) {
        chart->state = CHART_ADJUDICATED;
        return chart->adjudicated;
    }
    if (count == 0 || (cases > 0 && cases < count)) {
        chart->state = count ? CHART_DISPUTED : CHART_MISSING;
        return NOT_RATED;
    }
    chart->state = count > 1 ? CHART_AGREED : CHART_SINGLE;
    return given[0];
}

bool review_settle(struct review *review, struct strata *strata, struct error *err)
{
    review->four_way.categories = NOT_RATED;
    review->case_or_not.categories = 2;
    for (struct reviewed_chart *chart = review->items; chart < review->items + review->count;
         chart++) {
        bool known = chart->stratum >= 1 && (size_t)chart->stratum <= strata->count;
        struct stratum *stratum = known ? &strata->items[chart->stratum - 1] : NULL;

        if (!stratum || (int64_t)stratum->people != chart->stratum_people ||
            stratum->sampled == stratum->people)
            return FAIL(err,
                        "%s, row %zu: stratum %" PRId64 " had %" PRId64 " people when it was "
                        "sampled, and now has %zu. Use the study file and the export that the "
                        "sample was drawn from",
                        review->key_path, chart->key_row, chart->stratum, chart->stratum_people,
                        stratum ? stratum->people : 0);

        enum rating rating = settle_chart(review, chart);

        review->states[chart->state]++;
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
        if (review->items[c].state != CHART_DISPUTED)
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
}
