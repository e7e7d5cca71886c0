#include "scoring/charts/chart.h"
#include "settings/keys.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct settings *load(const char *source)
{
    char path[] = "/tmp/acuityd-settings-XXXXXX";
    int file = mkstemp(path);
    struct error err;

    assert_true(dprintf(file, "%s", source) >= 0);
    close(file);
    struct settings *settings = settings_load(path, &err);
    unlink(path);
    if (!settings)
        fail_msg("%s", err.text);
    return settings;
}

static int64_t window_of(const struct scoring_config *config, const char *name)
{
    const struct chart *chart = chart_of(config->scores[SCORE_NEWS2]);

    for (size_t i = 0; i < chart->parameter_count; i++) {
        if (strcmp(concepts[chart->parameters[i].concept].name, name) == 0)
            return chart->parameters[i].window;
    }
    return -1;
}

TEST(the_defaults_listen_on_loopback_and_send_nothing)
{
    struct error err;
    struct settings *settings = settings_load(NULL, &err);

    assert_int_equal(settings->listener_count, 1);
    assert_string_equal(address_format(&settings->listeners[0].config.address).text,
                        "127.0.0.1:2575");
    assert_int_equal(settings->destination_count, 0);
    assert_false(settings->http.enabled);
    assert_int_equal(settings->store.retention.messages_days, 0);
    assert_false(settings_require_store(settings, &err));
    settings_free(settings);
}

TEST(clinical_keys_reach_the_engine)
{
    struct settings *settings =
        load("history_since: 2025-07-01\ntimezone: Europe/London\ntriage_scale: Manchester\n"
             "news2: {window_minutes: {temperature: 240}, oxygen_carried_hours: 1.5}\n"
             "gaps: {assessment_units: AMU, likely_over: 17}\n");
    const struct scoring_config *config = &settings->scoring;

    /* date +%s -d '2025-07-01 00:00 +0100' */
    assert_int_equal(config->history_since, 1751324400);
    assert_int_equal(window_of(config, "temperature"), 4 * HOUR);
    assert_int_equal(window_of(config, "pulse"), HOUR);
    assert_int_equal(chart_of(config->scores[SCORE_NEWS2])->oxygen_carried, 90 * MINUTE);
    assert_true(config->gaps.manchester_triage);
    assert_true(name_list_has(&config->gaps.assessment_units, TEXT("AMU")));
    assert_int_equal(config->gaps.likely_over, 17);
    assert_int_equal(config->gaps.very_likely_over, 25);
    settings_free(settings);
}

TEST(each_window_is_named_after_its_parameter)
{
    const struct chart *chart = built_in_chart(CHART_NEWS2);

    for (size_t i = 0; i < chart->parameter_count; i++) {
        const char *name = concepts[chart->parameters[i].concept].name;
        char source[100];

        snprintf(source, sizeof source, "news2: {window_minutes: {%s: 7}}", name);
        struct settings *settings = load(source);
        assert_int_equal(window_of(&settings->scoring, name), 7 * MINUTE);
        settings_free(settings);
    }
}

TEST(a_destination_becomes_a_route)
{
    struct settings *settings =
        load("destinations:\n"
             "- {name: a, address: 'h:1', scores: readmission, send_incomplete: never,\n"
             "   only: {classes: [E]}, tls: {ca: ca.pem},\n"
             "   oru: {withdraw_with: D, lines: {NEWS2: {code: X}, GAPS_BAND: drop}}}\n"
             "- {name: b, address: 'h:2', tls: }\n"
             "- {name: c, address: 'h:3', tls: false}\n");
    const struct route *routes = settings->scoring.routes;

    assert_int_equal(settings->scoring.route_count, 3);
    assert_int_equal(routes[0].scores, 1 << SCORE_READMISSION);
    assert_int_equal(routes[0].send_incomplete, SEND_NEVER);
    assert_true(name_list_has(&routes[0].only.classes, TEXT("E")));
    assert_true(routes[0].format.withdraw_with_d);
    assert_string_equal(routes[0].format.lines[0].code, "X");
    assert_true(routes[0].format.lines[1].drop);
    assert_string_equal(settings->destinations[0].tls_config.ca, "/tmp/ca.pem");
    assert_int_equal(routes[1].scores, 1 << SCORE_NEWS2 | 1 << SCORE_GAPS);
    assert_true(settings->destinations[1].tls_config.enabled);
    assert_false(settings->destinations[2].tls_config.enabled);
    settings_free(settings);
}

/* The low 32 bits of XXH3_64bits("engine"). Stores hold it, so it must never change. */
TEST(a_renamed_destination_keeps_its_key)
{
    struct settings *before = load("destinations: {name: engine, address: 'h:1'}");
    struct settings *after = load("destinations: {name: new, former_name: engine, address: 'h:2'}");

    assert_int_equal(before->scoring.routes[0].key, 0x5367c5ad);
    assert_int_equal(after->scoring.routes[0].key, 0x5367c5ad);
    assert_true(before->digest != after->digest);
    settings_free(before);
    settings_free(after);
}

/* The manual */

struct section {
    const char *path;
    const struct key *keys;
};

/* Adds "`a.b`\n" for each key that has no keys of its own. The mapped fields share one entry. */
static void list_keys(struct buffer *list)
{
    struct section pending[64] = {{"", settings_keys}};
    struct arena arena = {0};
    struct buffer path = {0};

    for (size_t count = 1; count > 0;) {
        struct section section = pending[--count];
        bool is_field = strcmp(section.path, "mapping.fields.") == 0;

        for (const struct key *key = section.keys; key->name; key++) {
            path.length = 0;
            buffer_printf(&path, "%s%s%s", section.path, is_field ? "CONCEPT" : key->name,
                          key->keys ? "." : "");
            if (key->keys)
                pending[count++] =
                    (struct section){arena_copy(&arena, buffer_text(&path)).at, key->keys};
            else
                buffer_printf(list, "`%s`\n", buffer_string(&path));
        }
    }
    buffer_free(&path);
    arena_free(&arena);
}

/* Adds the first cell of each row of the manual's tables. */
static void list_documented_keys(struct buffer *list)
{
    FILE *manual = fopen("docs/configuration.md", "r");
    char line[1000], key[100];

    assert_non_null(manual);
    while (fgets(line, sizeof line, manual)) {
        if (sscanf(line, "| `%99[^`]", key) == 1)
            buffer_printf(list, "`%s`\n", key);
    }
    fclose(manual);
}

static void assert_all_within(struct text lines, const char *others, const char *fault)
{
    assert_true(lines.length > 0);
    while (lines.length) {
        struct text line = text_split(&lines, '\n');

        if (!memmem(others, strlen(others), line.at, line.length))
            fail_msg("%.*s %s", TEXT_ARGS(line), fault);
    }
}

TEST(the_manual_lists_every_key_and_no_other)
{
    struct buffer known = {0}, documented = {0};

    list_keys(&known);
    list_documented_keys(&documented);
    assert_all_within(buffer_text(&known), buffer_string(&documented),
                      "is missing from docs/configuration.md");
    assert_all_within(buffer_text(&documented), buffer_string(&known),
                      "is in docs/configuration.md, but is no key");
    buffer_free(&known);
    buffer_free(&documented);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_listen_on_loopback_and_send_nothing),
        cmocka_unit_test(clinical_keys_reach_the_engine),
        cmocka_unit_test(each_window_is_named_after_its_parameter),
        cmocka_unit_test(a_destination_becomes_a_route),
        cmocka_unit_test(a_renamed_destination_keeps_its_key),
        cmocka_unit_test(the_manual_lists_every_key_and_no_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
