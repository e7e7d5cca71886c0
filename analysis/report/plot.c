#include "analysis/report/plot.h"

#include "analysis/report/lettering.h"
#include "base/markup.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* In the SVG's own units. */
enum { WIDTH = 340, PLOT_HEIGHT = 250, ROW_HEIGHT = 22, TOP = 10, RIGHT = 20, BOTTOM = 42 };
enum { LEFT = 52, WIDEST_BESIDE_ROW = 150, COLOURS = 6 };

struct scale {
    double low, high, step; /* in the data */
    double from, to;        /* on the canvas */
    bool percent;
};

struct canvas {
    struct buffer *out;
    struct scale x, y;
    size_t rows;      /* of a forest plot, or 0 */
    bool names_above; /* they are too long to stand beside their rows */
    double row_top;   /* of the next to be drawn */
    struct {
        struct box {
            double left, right, baseline;
        } * items; /* the labels of points so far */
        size_t count, capacity;
    } labels;
};

static bool is_drawn(const struct plot_series *series, const struct plot_point *point)
{
    return isfinite(point->x) && (series->style == PLOT_ROWS || isfinite(point->y));
}

static void widen(struct scale *scale, double value)
{
    if (isfinite(value)) {
        scale->low = fmin(scale->low, value);
        scale->high = fmax(scale->high, value);
    }
}

static void fit_series(struct scale *scale, const struct plot_series *series, bool is_x)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct plot_point *point = &series->points[i];

        if (!is_drawn(series, point))
            continue;
        widen(scale, is_x ? point->x : point->y);
        if (point->high > point->low && is_x == (series->style == PLOT_ROWS)) {
            widen(scale, point->low);
            widen(scale, point->high);
        }
        if (series->style == PLOT_BARS && !is_x)
            widen(scale, 0);
    }
}

/* 1, 2 or 5 times a power of ten, giving at most six steps. */
static double tick_step(double span)
{
    double power = pow(10, floor(log10(span / 6))), least = span / 6 / power;

    return power * (least <= 1 ? 1 : least <= 2 ? 2 : least <= 5 ? 5 : 10);
}

static struct scale make_scale(const struct plot *plot, const struct plot_axis *axis)
{
    struct scale scale = {axis->low, axis->high, .percent = axis->percent};

    if (axis->high > axis->low) {
        scale.step = tick_step(scale.high - scale.low);
        return scale;
    }
    scale.low = INFINITY;
    scale.high = -INFINITY;
    for (size_t i = 0; i < PLOT_MOST_SERIES; i++)
        fit_series(&scale, &plot->series[i], axis == &plot->x);
    if (!(scale.high - scale.low > 1e-9 * fabs(scale.high))) {
        scale.low = isfinite(scale.low) ? floor(scale.low) : 0;
        scale.high = scale.low + fmax(1, fabs(scale.low));
    }
    scale.step = tick_step(scale.high - scale.low);
    scale.low = floor(scale.low / scale.step + 1e-9) * scale.step;
    scale.high = ceil(scale.high / scale.step - 1e-9) * scale.step;
    return scale;
}

static bool is_inside(const struct scale *scale, double value)
{
    return value >= scale->low && value <= scale->high;
}

/* A value beyond the axis is held at its end. */
static double place(const struct scale *scale, double value)
{
    double share = (value - scale->low) / (scale->high - scale->low);

    return scale->from + fmin(fmax(share, 0), 1) * (scale->to - scale->from);
}

static void add_line(struct buffer *out, const char *class, double x1, double y1, double x2,
                     double y2)
{
    buffer_printf(out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class, x1, y1, x2, y2);
}

static void add_label(struct buffer *out, double x, double y, const char *anchor, const char *text)
{
    buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    markup_add_html(out, text);
    buffer_add_string(out, "</text>");
}

static void add_ticks(const struct canvas *canvas, const struct scale *scale)
{
    long first = lround(ceil(scale->low / scale->step - 1e-6));
    long last = lround(floor(scale->high / scale->step + 1e-6));
    struct buffer mark = {0};

    for (long i = first; i <= last; i++) {
        double value = (double)i * scale->step, at = place(scale, value);

        mark.length = 0;
        buffer_printf(&mark, "%.8g%s", value * (scale->percent ? 100 : 1),
                      scale->percent ? "%" : "");
        if (scale == &canvas->x) {
            add_line(canvas->out, "grid", at, canvas->y.from, at, canvas->y.to);
            add_label(canvas->out, at, canvas->y.from + 15, "middle", buffer_string(&mark));
        } else {
            add_line(canvas->out, "grid", canvas->x.from, at, canvas->x.to, at);
            add_label(canvas->out, canvas->x.from - 5, at + 4, "end", buffer_string(&mark));
        }
    }
    buffer_free(&mark);
}

static void add_axes(const struct canvas *canvas, const struct plot *plot)
{
    const struct scale *x = &canvas->x, *y = &canvas->y;

    add_ticks(canvas, x);
    add_line(canvas->out, "axis", x->from, y->from, x->to, y->from);
    add_label(canvas->out, (x->from + x->to) / 2, y->from + 34, "middle", plot->x.label);
    if (canvas->rows)
        return;
    add_ticks(canvas, y);
    add_line(canvas->out, "axis", x->from, y->from, x->from, y->to);
    buffer_add_string(canvas->out, "<g transform=\"rotate(-90)\">");
    add_label(canvas->out, -(y->from + y->to) / 2, 11, "middle", plot->y.label);
    buffer_add_string(canvas->out, "</g>");
}

/* The line is lifted while it is off the plot. In a forest plot it runs from top to bottom. */
static void draw_line(const struct canvas *canvas, const struct plot_series *series)
{
    const struct scale *x = &canvas->x, *y = &canvas->y;
    bool down = false, was_inside = false;

    if (canvas->rows) {
        double at = place(x, series->points[0].x);

        add_line(canvas->out, "line", at, y->from, at, y->to);
        return;
    }
    buffer_add_string(canvas->out, "<path class=\"line\" d=\"");
    for (size_t i = 0; i < series->count; i++) {
        const struct plot_point *point = &series->points[i];
        bool inside = is_inside(y, point->y), drawn = is_drawn(series, point);

        if (drawn)
            buffer_printf(canvas->out, "%c%.1f %.1f", down && (inside || was_inside) ? 'L' : 'M',
                          place(x, point->x), place(y, point->y));
        down = drawn;
        was_inside = inside;
    }
    buffer_add_string(canvas->out, "\"/>");
}

static void add_dot(struct buffer *out, double x, double y)
{
    buffer_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.2\"/>", x, y);
}

static void add_text_label(struct buffer *out, double x, double y, const char *anchor,
                           struct text text, const char *ending)
{
    struct buffer label = {0};

    buffer_printf(&label, "%.*s%s", TEXT_ARGS(text), ending);
    add_label(out, x, y, anchor, buffer_string(&label));
    buffer_free(&label);
}

static bool is_free(const struct canvas *canvas, struct box box)
{
    for (size_t i = 0; i < canvas->labels.count; i++) {
        const struct box *other = &canvas->labels.items[i];

        if (box.left < other->right && other->left < box.right &&
            fabs(box.baseline - other->baseline) < LINE_HEIGHT)
            return false;
    }
    return box.baseline >= canvas->y.to && box.baseline <= canvas->y.from - 3;
}

/* Beside the point, on the nearest line that no other label has. One that fits neither side is cut.
 */
static void label_point(struct canvas *canvas, double x, double y, const char *label)
{
    enum { GAP = 6, MOST_TRIES = 16 };
    struct text rest = text_of(label);
    double right = WIDTH - x - GAP, left = x - GAP - canvas->x.from;
    bool to_left = lettering_width(rest) > right && left > right;
    double room = to_left ? left : right, ellipsis = lettering_width(TEXT("…"));
    struct text shown =
        lettering_take_line(&rest, lettering_width(rest) > room ? room - ellipsis : INFINITY);
    double width = lettering_width(shown) + (rest.length ? ellipsis : 0);
    double first = fmin(y + 12, canvas->y.from - 3), start = to_left ? x - GAP - width : x + GAP;
    struct box box = {start, start + width, first};

    for (int tries = 1; tries < MOST_TRIES && !is_free(canvas, box); tries++) {
        int lines = tries % 2 ? (tries + 1) / 2 : -tries / 2;

        box.baseline = first + lines * LINE_HEIGHT;
    }
    if (!is_free(canvas, box))
        box.baseline = first;
    if (box.baseline != first)
        add_line(canvas->out, "leader", x, y, to_left ? x - GAP + 1 : x + GAP - 1,
                 box.baseline - 4);
    LIST_APPEND(&canvas->labels, box);
    add_text_label(canvas->out, to_left ? x - GAP : x + GAP, box.baseline,
                   to_left ? "end" : "start", shown, rest.length ? "…" : "");
}

static void draw_point(struct canvas *canvas, const struct plot_point *point)
{
    double x = place(&canvas->x, point->x), y = place(&canvas->y, point->y);

    if (point->high > point->low)
        add_line(canvas->out, "range", x, place(&canvas->y, point->low), x,
                 place(&canvas->y, point->high));
    add_dot(canvas->out, x, y);
    if (point->label)
        label_point(canvas, x, y, point->label);
}

static void draw_bar(const struct canvas *canvas, const struct plot_series *series, size_t index)
{
    const struct plot_point *point = &series->points[index];
    double half = series->count > 1 ? fabs(series->points[1].x - series->points[0].x) * 0.45
                                    : canvas->x.step / 4;
    double left = place(&canvas->x, point->x - half), top = place(&canvas->y, point->y);
    double base = place(&canvas->y, 0);

    buffer_printf(canvas->out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>", left,
                  fmin(top, base), place(&canvas->x, point->x + half) - left, fabs(base - top));
}

static void draw_row(struct canvas *canvas, const struct plot_series *series, size_t index)
{
    const struct plot_point *point = &series->points[index];
    double room = canvas->x.to - canvas->x.from;

    for (struct text rest = text_of(point->label); canvas->names_above && rest.length;) {
        canvas->row_top += LINE_HEIGHT;
        add_text_label(canvas->out, canvas->x.from, canvas->row_top, "start",
                       lettering_take_line(&rest, room), "");
    }
    double y = canvas->row_top + ROW_HEIGHT / 2.0;

    canvas->row_top += ROW_HEIGHT;
    if (!canvas->names_above)
        add_label(canvas->out, canvas->x.from - 8, y + 4, "end", point->label);
    if (!is_drawn(series, point))
        return;
    if (point->high > point->low)
        add_line(canvas->out, "range", place(&canvas->x, point->low), y,
                 place(&canvas->x, point->high), y);
    add_dot(canvas->out, place(&canvas->x, point->x), y);
}

static void draw_series(struct canvas *canvas, const struct plot_series *series)
{
    if (series->style == PLOT_LINE || series->style == PLOT_GUIDE) {
        draw_line(canvas, series);
        return;
    }
    for (size_t i = 0; i < series->count; i++) {
        if (series->style == PLOT_ROWS)
            draw_row(canvas, series, i);
        else if (is_drawn(series, &series->points[i]) && series->style == PLOT_BARS)
            draw_bar(canvas, series, i);
        else if (is_drawn(series, &series->points[i]))
            draw_point(canvas, &series->points[i]);
    }
}

/* Guides and data each take the next look of their own kind. A nameless guide shares the last. */
static void open_series(struct buffer *out, const struct plot *plot, size_t index)
{
    bool guide = plot->series[index].style == PLOT_GUIDE;
    size_t look = 0;

    for (size_t i = 0; i < index; i++) {
        const struct plot_series *earlier = &plot->series[i];

        look +=
            earlier->count && (earlier->style == PLOT_GUIDE) == guide && (earlier->name || !guide);
    }
    if (guide && look && !plot->series[index].name)
        look--;
    buffer_printf(out, "<g class=\"%s%zu\">", guide ? "guide g" : "s", look % COLOURS);
}

static void add_legend(struct buffer *out, const struct plot *plot)
{
    buffer_add_string(out, "<div class=legend>");
    for (size_t i = 0; i < PLOT_MOST_SERIES; i++) {
        const struct plot_series *series = &plot->series[i];

        if (!series->count || !series->name)
            continue;
        buffer_add_string(out, "<span><svg viewBox=\"0 0 22 10\" aria-hidden=true>");
        open_series(out, plot, i);
        if (series->style == PLOT_LINE || series->style == PLOT_GUIDE)
            add_line(out, "line", 0, 5, 22, 5);
        else
            add_dot(out, 11, 5);
        buffer_add_string(out, "</g></svg>");
        markup_add_html(out, series->name);
        buffer_add_string(out, "</span> ");
    }
    buffer_add_string(out, "</div>\n");
}

static struct canvas lay_out(struct buffer *out, const struct plot *plot)
{
    struct canvas canvas = {out, make_scale(plot, &plot->x), make_scale(plot, &plot->y)};
    double widest = 0;
    size_t lines = 0;

    for (size_t i = 0; i < PLOT_MOST_SERIES; i++) {
        const struct plot_series *series = &plot->series[i];

        for (size_t j = 0; series->style == PLOT_ROWS && j < series->count; j++, canvas.rows++) {
            widest = fmax(widest, lettering_width(text_of(series->points[j].label)));
            lines += lettering_count_lines(text_of(series->points[j].label), WIDTH - 2 * RIGHT);
        }
    }
    canvas.names_above = widest > WIDEST_BESIDE_ROW;
    canvas.row_top = TOP;
    canvas.x.from = !canvas.rows ? LEFT : canvas.names_above ? RIGHT : fmax(RIGHT, 10 + widest);
    canvas.x.to = WIDTH - RIGHT;
    canvas.y.from = TOP + (canvas.rows ? ROW_HEIGHT * (double)canvas.rows : PLOT_HEIGHT) +
                    (canvas.names_above ? LINE_HEIGHT * (double)lines : 0);
    canvas.y.to = TOP;
    return canvas;
}

void plot_add_html(struct buffer *out, const struct plot *plot)
{
    struct canvas canvas = lay_out(out, plot);

    buffer_add_string(out, "<figure>");
    markup_add_element(out, "h4", plot->title);
    buffer_printf(out, "<svg role=img viewBox=\"0 0 %d %.0f\">", WIDTH, canvas.y.from + BOTTOM);
    markup_add_element(out, "title", plot->title);
    add_axes(&canvas, plot);
    for (size_t i = 0; i < PLOT_MOST_SERIES; i++) {
        if (!plot->series[i].count)
            continue;
        open_series(out, plot, i);
        draw_series(&canvas, &plot->series[i]);
        buffer_add_string(out, "</g>\n");
    }
    free(canvas.labels.items);
    buffer_add_string(out, "</svg>\n");
    add_legend(out, plot);
    if (plot->caption)
        markup_add_element(out, "figcaption", plot->caption);
    buffer_add_string(out, "</figure>\n");
}
