/* A chart file: it is refused with its name and a line, or else every value has its points and
 * every total its band. */
#include "parsers/yaml/yaml.h"
#include "scoring/charts/points.h"
#include "tests/fuzz/fuzz.h"

static void check_tables(const struct parameter *parameter)
{
    const struct concept_row *concept = &concepts[parameter->concept];
    const struct conditions anyone = {0};

    for (int64_t part = 0; concept->ranges && part <= 100; part++) {
        const struct reading reading = {parameter->concept,
                                        .value = concept->least +
                                                 (concept->most - concept->least) * part / 100};
        struct scored_reading scored = {.reading = reading};

        score_reading(parameter, &anyone, &scored);
        REQUIRE(!scored.reading.rejection && scored.most <= parameter->most_points);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error err;
    const struct chart *chart = chart_read(
        &arena, yaml_load(&arena, "chart", (struct text){(const char *)data, size}, &err), &err);
    struct finding finding = {STATUS_COMPLETE};

    REQUIRE(chart || (strncmp(err.text, "chart:", 6) == 0 && strspn(err.text + 6, "0123456789")));
    for (size_t i = 0; chart && i < chart->parameter_count; i++) {
        const struct parameter *parameter = &chart->parameters[i];

        check_tables(parameter);
        for (size_t k = 0; k < parameter->alternative_count; k++)
            check_tables(&parameter->alternatives[k]);
        finding.value_max += parameter->most_points;
    }
    for (size_t i = 0; chart && i < chart->trigger_count; i++)
        check_tables(&chart->triggers[i].parameter);
    for (; chart && finding.value <= finding.value_max; finding.value++)
        REQUIRE(chart_band_of(chart, &finding) != NULL);
    arena_free(&arena);
    return 0;
}
