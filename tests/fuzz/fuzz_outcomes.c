/* A CSV file, read as outcomes and as predictions: it is refused by name, or else its counts add up
 * and every probability is one. */
#include "analysis/validate/outcome_file.h"
#include "analysis/validate/prediction_rows.h"
#include "tests/fuzz/files.h"

static void read_outcomes(const char *path)
{
    static struct timezone_rules *zone;
    struct outcome_file outcomes = {0};
    struct error err;
    size_t events = 0;

    zone = zone ? zone : timezone_open("Europe/London", &err);
    if (outcome_file_read(path, zone, &outcomes, &err)) {
        for (size_t i = 0; i < outcomes.count; i++) {
            uint32_t patient = outcomes.items[i].patient;

            REQUIRE(patient == NOT_FOUND || patient < outcomes.patients.count);
            events += outcomes.items[i].happened;
        }
        REQUIRE(outcomes.count == outcomes.visits.count && events == outcomes.events);
    } else {
        REQUIRE(names_scratch_file(&err));
    }
    outcome_file_free(&outcomes);
}

static void read_predictions(const char *path, const struct prediction_columns *columns)
{
    struct prediction_rows rows = {0};
    struct error err;

    if (prediction_rows_read(&rows, path, columns, &err)) {
        for (size_t i = 0; i < rows.all.count; i++) {
            const struct prediction *row = &rows.all.items[i];

            REQUIRE(row->value >= 0 && row->value <= 1);
            REQUIRE(!rows.all.patients || row->patient < rows.all.patients);
        }
        REQUIRE(rows.paired[0].count == rows.paired[1].count);
        REQUIRE(!columns->group_count || rows.groups[0].count == rows.all.count);
    } else {
        REQUIRE(names_scratch_file(&err));
    }
    prediction_rows_free(&rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = scratch_file("rows.csv", (struct text){(const char *)data, size});

    read_outcomes(path);
    read_predictions(path, &(struct prediction_columns){0});
    read_predictions(path, &(struct prediction_columns){.rival = "rival", {"ward"}, 1});
    return 0;
}
