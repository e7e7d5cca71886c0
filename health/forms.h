/* forms.h - writes a snapshot for each of its readers. */
#pragma once

#include "base/buffer.h"
#include "health/snapshot.h"

typedef void (*health_form)(struct buffer *out, const struct health *health);

void health_write_json(struct buffer *out, const struct health *health);
/* Prometheus's text format, version 0.0.4. */
void health_write_metrics(struct buffer *out, const struct health *health);
/* One HTML document, with no script and no outside asset. */
void health_write_page(struct buffer *out, const struct health *health);
/* The same with nothing folded away, since each refresh folds what a reader has opened. */
void health_write_unfolded_page(struct buffer *out, const struct health *health);
/* For a terminal: the problems with their advice, then the tables. */
void health_write_text(struct buffer *out, const struct health *health);
/* The state, and a line for each problem. */
void health_write_summary(struct buffer *out, const struct health *health);
