/* plot.h - lines, points and intervals on two linear axes, drawn as SVG. */
#pragma once

#include "base/buffer.h"

struct plot_point {
    double x, y;       /* a point with a NAN is left out */
    double low, high;  /* an interval, drawn if high > low: along y, or along x for PLOT_ROWS */
    const char *label; /* written beside the point, or NULL */
};

enum plot_style {
    PLOT_LINE,
    PLOT_GUIDE, /* a grey, dashed line to compare with */
    PLOT_POINTS,
    PLOT_BARS, /* a histogram: each x is the middle of a bar */
    PLOT_ROWS, /* a forest plot: a row for each point, named by its label, with y unused */
};

struct plot_series {
    const char *name; /* for the legend, or NULL */
    enum plot_style style;
    const struct plot_point *points;
    size_t count;
};

struct plot_axis {
    const char *label;
    double low, high; /* if equal, the axis is fitted to the data */
    bool percent;     /* the values are fractions, to be marked as percentages */
};

enum { PLOT_MOST_SERIES = 8 };

struct plot {
    const char *title;
    const char *caption; /* how to read it, or NULL */
    struct plot_axis x, y;
    struct plot_series series[PLOT_MOST_SERIES]; /* those without points are skipped */
};

/* Writes a <figure>, which needs the report page's style sheet. */
void plot_add_html(struct buffer *out, const struct plot *plot);
