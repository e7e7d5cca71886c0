/* A sample's key, two worksheets and an adjudication, with form feeds between them: they are
 * refused by name, or else each case note is counted once, and the disputed ones can be read back.
 */
#include "analysis/phenotype/review.h"
#include "parsers/csv/csv.h"
#include "tests/fuzz/files.h"

enum { KEY, FIRST_SHEET, SECOND_SHEET, ADJUDICATION, FILE_COUNT };
enum { PEOPLE_IN_STRATUM = 10 };

static void check_counts(const struct review *review, const struct strata *strata)
{
    size_t notes = 0, sampled = 0;

    for (size_t state = 0; state < NOTE_STATE_COUNT; state++)
        notes += review->states[state];
    for (const struct stratum *at = strata->items; at < strata->items + strata->count; at++) {
        REQUIRE(at->cases <= at->reviewed && at->reviewed <= at->sampled);
        REQUIRE(at->sampled <= at->people);
        sampled += at->sampled;
    }
    REQUIRE(notes == review->count && sampled == review->count);
}

static void check_disputes(const struct review *review)
{
    static const struct csv_column columns[] = {{"chart"}, {0}};
    struct buffer sheet = {0};
    struct error err;
    size_t rows = 0;

    review_write_disputes(&sheet, review);

    struct csv *csv = csv_open(scratch_file("disputes.csv", buffer_text(&sheet)), columns, &err);

    while (csv && csv_next(csv))
        rows++;
    REQUIRE(csv && csv_close(csv, &err) && rows == review->states[NOTE_DISPUTED]);
    buffer_free(&sheet);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"key.csv", "1.csv", "2.csv", "adjudicated.csv"};
    static char paths[FILE_COUNT][PATH_MAX];
    struct text input = {(const char *)data, size}, contents = NO_TEXT;
    struct stratum items[] = {{.people = PEOPLE_IN_STRATUM}, {.people = PEOPLE_IN_STRATUM}};
    struct strata strata = {items, COUNT_OF(items)};
    struct review review = {0};
    struct error err;

    for (size_t i = 0; i < FILE_COUNT; i++) {
        contents = text_split(&input, '\f');
        stpcpy(paths[i], scratch_file(names[i], contents));
    }
    if (review_read_key(&review, paths[KEY], &err) &&
        review_read_worksheet(&review, paths[FIRST_SHEET], NULL, &err) &&
        review_read_worksheet(&review, paths[SECOND_SHEET], NULL, &err) &&
        (!contents.length || review_read_adjudication(&review, paths[ADJUDICATION], &err)) &&
        review_count(&review, &strata, &err)) {
        check_counts(&review, &strata);
        check_disputes(&review);
    } else {
        REQUIRE(names_scratch_file(&err));
    }
    review_free(&review);
    return 0;
}
