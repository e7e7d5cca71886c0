/* chart_file.h - what the files that each read a part of a chart share. Private to this folder. */
#pragma once

#include "parsers/yaml/yaml.h"
#include "scoring/charts/chart.h"

struct chart_file {
    struct arena *arena;
    struct chart *chart;
    struct error *err;
};

#define CHART_FAIL(file, node, ...) YAML_FAIL(node, (file)->err, __VA_ARGS__)

/* chart_file.c. A code for OBR-4 or OBX-3. */
MUST_CHECK bool chart_read_code(const struct chart_file *file, const struct yaml_node *node,
                                const char **code);

/* chart_file.c. Among those read so far. */
bool chart_has_setting(const struct chart *chart, enum concept concept);

/* values.c */

/* A concept that messages carry, or one that a chart can work out, by the name given. */
MUST_CHECK bool chart_read_concept(const struct chart_file *file, const struct yaml_node *node,
                                   const char *name, enum concept *concept);
/* A number, an answer, or yes or no, as suits the concept. An age is in whole years. */
MUST_CHECK bool chart_read_value(const struct chart_file *file, const struct yaml_node *node,
                                 enum concept concept, int64_t *value);
/* The same, for a value that the concept must be able to have on this chart. */
MUST_CHECK bool chart_read_possible_value(const struct chart_file *file,
                                          const struct yaml_node *node, enum concept concept,
                                          int64_t *value);
void chart_add_value(struct buffer *out, enum concept concept, int64_t value);
/* The keys from, over, to and under of a map. `step` lies between one value and the next. */
MUST_CHECK bool chart_read_range(const struct chart_file *file, const struct yaml_node *map,
                                 enum concept concept, int64_t step, struct range *range);
MUST_CHECK bool chart_read_conditions(const struct chart_file *file, const struct yaml_node *map,
                                      struct conditions *conditions);
/* Every value that the concept can have on this chart. */
struct range chart_domain(const struct chart *chart, enum concept concept);

/* A range, and where the file has it. */
struct ranged {
    struct range range;
    const struct yaml_node *node;
    int points;
    const char *note;
};

/* Sorts them, and fails unless they cover the domain with no gap and no overlap. */
MUST_CHECK bool chart_check_cover(const struct chart_file *file, struct ranged *rows, size_t count,
                                  enum concept concept, int64_t step, struct range domain);

/* Stands for a total of points, in the calls above. */
#define CONCEPT_OF_TOTAL CONCEPT_NEWS2

/* tables.c. Triggers name bands, so they are read after those. */
MUST_CHECK bool chart_read_triggers(const struct chart_file *file, const struct yaml_node *list);
MUST_CHECK bool chart_read_parameters(const struct chart_file *file, const struct yaml_node *list);

/* table_choice.c */
MUST_CHECK bool chart_check_tables(const struct chart_file *file, const struct yaml_node *node,
                                   const struct parameter *parameter);

/* lines.c */
char *chart_join(struct arena *arena, const char *first, const char *second, const char *third);
MUST_CHECK bool chart_read_lines(const struct chart_file *file, const struct yaml_node *root);

/* examples.c */
MUST_CHECK bool chart_run_examples(const struct chart_file *file, const struct yaml_node *list);
