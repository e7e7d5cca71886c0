/* chart.h - lines, points and intervals on two linear axes, drawn as SVG. */
#pragma once

#include "base/buffer.h"

struct chart_point {
    double x, y;       /* a point with a NAN is left out */
    double low, high;  /* an interval, drawn if high > low: along y, or along x for CHART_ROWS */
    const char *label; /* written beside the point, or NULL */
};

enum chart_style {
    CHART_LINE,
    CHART_GUIDE, /* a grey, dashed line to compare with */
    CHART_POINTS,
    CHART_BARS, /* a histogram: each x is the middle of a bar */
    CHART_ROWS, /* a forest plot: a row for each point, named by its label, with y unused */
};

struct chart_series {
    const char *name; /* for the legend, or NULL */
    enum chart_style style;
    const struct chart_point *points;
    size_t count;
};

struct chart_axis {
    const char *label;
    double low, high; /* if equal, the axis is fitted to the data */
    bool percent;     /* the values are fractions, to be marked as percentages */
};

enum { CHART_MOST_SERIES = 8 };

struct chart {
    const char *title;
    const char *caption; /* how to read it, or NULL */
    struct chart_axis x, y;
    struct chart_series series[CHART_MOST_SERIES]; /* those without points are skipped */
};

/* Writes a <figure>, which needs the report page's style sheet. */
void chart_add_html(struct buffer *out, const struct chart *chart);
