/* The OBX lines of a chart's results. */
#include "parsers/scan.h"
#include "scoring/charts/chart_file.h"
#include "scoring/charts/points.h"

#define POINTS "{score}"

enum { MOST_LINES = 8 };

struct lines {
    struct line *items;
    size_t count, capacity;
};

/* `argument` is a concept, and `context` the settings under which the line is sent. */
static bool line_points(struct buffer *out, const struct line *line,
                        const struct line_source *source)
{
    const struct input *input = finding_input(source->finding, (enum concept)line->argument);
    const struct conditions *when = line->context;

    for (size_t i = 0; i < when->count; i++) {
        const struct detail *setting = finding_setting(source->finding, when->items[i].concept);

        if (!setting || (int64_t)setting->number < when->items[i].range.least ||
            (int64_t)setting->number > when->items[i].range.most)
            return false;
    }
    if (!input || input->missing)
        return false;
    buffer_add_integer(out, input->points);
    return true;
}

/* `argument` is a concept. */
static bool line_setting(struct buffer *out, const struct line *line,
                         const struct line_source *source)
{
    const struct detail *setting = finding_setting(source->finding, (enum concept)line->argument);

    if (setting)
        chart_add_value(out, setting->concept, (int64_t)setting->number);
    return setting != NULL;
}

/* For these two, `context` is the chart. */
static bool line_response(struct buffer *out, const struct line *line,
                          const struct line_source *source)
{
    const struct chart_band *band = chart_band_of(line->context, source->finding);
    const char *response = band ? band->response : "Complete the set of observations";

    /* The chart's own advice for these points would say that nothing need be done. */
    if (finding_escalates(source->finding) && !source->finding->band.escalates)
        response = "Review the patient now, whatever the total; the note says why";
    buffer_add(out, text_of(response));
    return response != NULL;
}

static bool line_next_due(struct buffer *out, const struct line *line,
                          const struct line_source *source)
{
    const struct finding *finding = source->finding;
    const struct chart_band *band = chart_band_of(line->context, finding);
    int64_t due = source->time;

    if (band && finding->status == STATUS_COMPLETE) {
        if (band->due_within < 0)
            return false;
        due = finding_oldest_charted(finding, source->time) + band->due_within;
    }
    calendar_add_hl7(out, due, timezone_offset(source->config->zone, due));
    return true;
}

static bool line_oldest_input(struct buffer *out, const struct line *line UNUSED,
                              const struct line_source *source)
{
    int64_t oldest = source->time;

    for (size_t i = 0; i < source->finding->input_count; i++) {
        if (!source->finding->inputs[i].missing && source->finding->inputs[i].points != NO_POINTS)
            oldest = LESSER(oldest, source->finding->inputs[i].time);
    }
    buffer_add_integer(out, (source->time - oldest) / MINUTE);
    return true;
}

char *chart_join(struct arena *arena, const char *first, const char *second, const char *third)
{
    char *all = arena_alloc(arena, strlen(first) + strlen(second) + strlen(third) + 1);

    stpcpy(stpcpy(stpcpy(all, first), second), third);
    return all;
}

static bool read_snomed(const struct chart_file *file, const struct yaml_node *node,
                        const char **code)
{
    return yaml_string(node, code, file->err) &&
           (!node || (node->text[0] && !node->text[strspn(node->text, "0123456789")]) ||
            CHART_FAIL(file, node, "a SNOMED CT code has only digits"));
}

/* A line for one concept. `node` may be NULL, or give its code and words. */
static bool read_line(const struct chart_file *file, const struct yaml_node *node, struct line line,
                      struct lines *lines)
{
    static const char *const keys[] = {"code", "text", "snomed", "when", NULL};
    static const char *const setting_keys[] = {"code", "text", "snomed", NULL};
    struct conditions *when = arena_alloc(file->arena, sizeof *when);
    const struct concept_row *concept = &concepts[line.argument];
    char *code = chart_join(file->arena, file->chart->score.code, "_", concept->name);
    char *text = chart_join(file->arena, concept->label, line.unit ? " points" : "", "");

    for (char *at = code; *at; at++)
        *at = char_upper(*at);
    text[0] = char_upper(text[0]);
    line.code = code;
    line.text = text;
    line.context = when;
    if (!yaml_check_keys(node, line.write == line_points ? keys : setting_keys, file->err) ||
        !chart_read_code(file, yaml_find(node, "code"), &line.code) ||
        !yaml_string(yaml_find(node, "text"), &line.text, file->err) ||
        !read_snomed(file, yaml_find(node, "snomed"), &line.snomed) ||
        !chart_read_conditions(file, yaml_find(node, "when"), when))
        return false;
    for (size_t i = 0; i < when->count; i++) {
        if (!chart_has_setting(file->chart, when->items[i].concept))
            return CHART_FAIL(file, yaml_find(node, "when"),
                              "a line can depend only on a setting, and %s is none",
                              concepts[when->items[i].concept].name);
    }
    ARENA_APPEND(file->arena, lines, line);
    return true;
}

static bool read_input_lines(const struct chart_file *file, const struct yaml_node *root,
                             struct lines *lines)
{
    const struct chart *chart = file->chart;
    struct yaml_list parameters = yaml_list(yaml_find(root, "parameters"));
    struct yaml_list settings = yaml_list(yaml_find(root, "settings"));

    for (size_t i = 0; i < parameters.count; i++) {
        struct yaml_list given = yaml_list(yaml_find(&parameters.items[i], "lines"));
        struct line line = {NULL, NULL, "NM", line_points, chart->parameters[i].concept, POINTS};

        if (given.count > MOST_LINES)
            return CHART_FAIL(file, &parameters.items[i], "a parameter has at most %d lines",
                              MOST_LINES);
        for (size_t k = 0; k < GREATER(given.count, 1); k++) {
            if (!read_line(file, given.count ? &given.items[k] : NULL, line, lines))
                return false;
        }
    }
    for (size_t i = 0; i < settings.count; i++) {
        const struct concept_row *concept = &concepts[chart->settings[i].concept];
        const char *type = concept->type == VALUE_WHOLE && !concept->is_yes_no ? "NM" : "ST";

        if (!read_line(file, yaml_find(&settings.items[i], "line"),
                       (struct line){NULL, NULL, type, line_setting, chart->settings[i].concept},
                       lines))
            return false;
    }
    return true;
}

/* Each code, and each text that starts with a space or a comma, follows the chart's code. */
static void add_standard(const struct chart_file *file, const struct line *standard, size_t count,
                         struct lines *lines)
{
    const char *code = file->chart->score.code;

    for (size_t i = 0; i < count; i++) {
        struct line line = standard[i];

        line.code = chart_join(file->arena, code, line.code, "");
        if (strchr(" ,", line.text[0]))
            line.text = chart_join(file->arena, code, line.text, "");
        line.context = file->chart;
        ARENA_APPEND(file->arena, lines, line);
    }
}

static bool check_codes_differ(const struct chart_file *file, const struct yaml_node *root,
                               const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        for (size_t k = 0; k < i; k++) {
            if (text_is_any_case(text_of(lines->items[i].code), lines->items[k].code))
                return CHART_FAIL(file, yaml_find(root, "parameters"), "two lines have the code %s",
                                  lines->items[i].code);
        }
    }
    return true;
}

bool chart_read_lines(const struct chart_file *file, const struct yaml_node *root)
{
    static const struct line first[] = {
        {"", " total", "NM", line_total, 0, POINTS, .alerts = true},
        {"_PARTIAL", ", incomplete", "ST", line_partial, .alerts = true},
        {"_NOT_SCORED", ", not scored", "ST", line_not_scored, .alerts = true, .is_notice = true},
        {"_BAND", " risk", "ST", line_band, .alerts = true},
    };
    static const struct line last[] = {
        {"_RESPONSE", "Response", "ST", line_response},
        {"_NEXT_DUE", "Next observations due", "TS", line_next_due},
        {"_OLDEST_INPUT", "Age of the oldest reading", "NM", line_oldest_input, 0, "min"},
    };
    struct lines lines = {0};

    add_standard(file, first, COUNT_OF(first), &lines);
    if (!read_snomed(file, yaml_find(root, "snomed"), &lines.items[0].snomed) ||
        !read_input_lines(file, root, &lines))
        return false;
    add_standard(file, last, COUNT_OF(last), &lines);
    if (!check_codes_differ(file, root, &lines))
        return false;
    ARENA_APPEND(file->arena, &lines, (struct line){0});
    file->chart->score.lines = lines.items;
    return true;
}
