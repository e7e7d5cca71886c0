/* The worked examples of a chart file, which must all come out as they say. */
#include "scoring/charts/chart_file.h"
#include "scoring/charts/points.h"

enum { MOST_READINGS = MOST_PARAMETERS * (1 + MOST_ALTERNATIVES) + MOST_TRIGGERS };

struct example {
    struct reading readings[MOST_READINGS];
    size_t reading_count;
    struct conditions patient;
};

static struct scored_reading find_in_example(const void *context, const struct parameter *parameter,
                                             const struct conditions *patient)
{
    const struct example *example = context;
    struct scored_reading scored = {0};

    for (size_t i = 0; i < example->reading_count && !scored.found; i++) {
        if (example->readings[i].concept == parameter->concept) {
            scored.reading = example->readings[i];
            score_reading(parameter, patient, &scored);
        }
    }
    return scored;
}

static bool read_input(const struct chart_file *file, const struct yaml_node *node,
                       struct example *example)
{
    enum omission omission = omission_named(text_of(node->text));
    struct reading reading = {0};

    if (!chart_read_concept(file, node, node->key, &reading.concept))
        return false;
    if (omission && omissions[omission].concept == reading.concept) {
        reading.rejection = REJECTED_UNOBTAINABLE;
        reading.flags = omission_flags(omission);
    } else if (!chart_read_possible_value(file, node, reading.concept, &reading.value)) {
        return false;
    }
    for (size_t i = 0; i < example->patient.count; i++) {
        if (example->patient.items[i].concept == reading.concept) {
            example->patient.items[i].range = (struct range){reading.value, reading.value};
            return true;
        }
    }
    if (!chart_reads(file->chart, reading.concept, false) ||
        example->reading_count == MOST_READINGS)
        return CHART_FAIL(file, node, "%s is not an input of this chart", node->key);
    example->readings[example->reading_count++] = reading;
    return true;
}

static bool read_inputs(const struct chart_file *file, const struct yaml_node *map,
                        struct example *example)
{
    const struct chart *chart = file->chart;
    struct conditions *patient = &example->patient;

    patient->items[patient->count++] = (struct condition){CONCEPT_AGE, chart->ages};
    if (chart->minds_birth)
        patient->items[patient->count++] = (struct condition){CONCEPT_HOURS_SINCE_BIRTH};
    for (size_t i = 0; i < chart->setting_count; i++) {
        int64_t value = chart->settings[i].fallback;

        patient->items[patient->count++] =
            (struct condition){chart->settings[i].concept, {value, value}};
    }
    for (size_t i = 0; i < map->count; i++) {
        if (!read_input(file, &map->items[i], example))
            return false;
    }
    return true;
}

static bool run_example(const struct chart_file *file, const struct yaml_node *node)
{
    static const char *const keys[] = {"inputs", "total", "band", NULL};
    const struct yaml_node *inputs = yaml_find(node, "inputs");
    struct example example = {0};
    struct finding finding;
    const char *band = "";
    int64_t total = 0;

    if (!yaml_check_keys(node, keys, file->err) || !yaml_require(node, "inputs", file->err) ||
        !yaml_require(node, "total", file->err) || !yaml_require(node, "band", file->err) ||
        !yaml_integer(yaml_find(node, "total"), 0, INT16_MAX, &total, file->err) ||
        !yaml_string(yaml_find(node, "band"), &band, file->err) || !yaml_map(inputs, file->err) ||
        !read_inputs(file, inputs, &example))
        return false;
    finding_clear(&finding);
    chart_add_parameters(file->chart, &example.patient, find_in_example, &example, &finding);
    chart_conclude(file->chart, &finding);
    chart_apply_triggers(file->chart, &example.patient, find_in_example, &example, &finding);
    return (finding.value == total && strcmp(finding.band.name, band) == 0) ||
           CHART_FAIL(file, node, "this example should total %d (%s), but the tables give %d (%s)",
                      (int)total, band, finding.value, finding.band.name);
}

bool chart_run_examples(const struct chart_file *file, const struct yaml_node *list)
{
    struct yaml_list examples = yaml_list(list);

    for (size_t i = 0; i < examples.count; i++) {
        if (!run_example(file, &examples.items[i]))
            return false;
    }
    return examples.count || CHART_FAIL(file, list, "a chart needs at least one worked example");
}
