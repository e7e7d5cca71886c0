/* body.h - the part of a model file that differs by kind. Private to this folder. */
#pragma once

#include "parsers/yaml/yaml.h"
#include "scoring/models/model.h"

/* A writer puts its lines under `model:`, and must write all that a probability depends on. */
MUST_CHECK bool gaps_body_read(const struct yaml_node *body, struct arena *arena,
                               struct model *model, struct error *err);
void gaps_body_write(struct buffer *out, const struct model *model);

MUST_CHECK bool covid_body_read(const struct yaml_node *body, struct arena *arena,
                                struct model *model, struct error *err);
void covid_body_write(struct buffer *out, const struct model *model);

MUST_CHECK bool term_body_read(const struct yaml_node *body, struct arena *arena,
                               struct model *model, struct error *err);
void term_body_write(struct buffer *out, const struct model *model);

/* Small enough that no logit can overflow. */
#define LARGEST_NUMBER 1e9

/* The number under a key that must be there. */
MUST_CHECK bool body_number(const struct yaml_node *map, const char *key, double *value,
                            struct error *err);
MUST_CHECK bool body_line(const struct yaml_node *map, struct logit_line *line, struct error *err);

/* Writes `before`, then the shortest digits that read back as the same number. */
void body_add_number(struct buffer *out, const char *before, double number);
