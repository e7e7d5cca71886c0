#include "analysis/stats/lowess.h"

#include "analysis/stats/distributions.h"
#include "base/memory.h"

#include <stdlib.h>

enum { REWEIGHTINGS = 3, COARSE_STEPS = 200 };

struct points {
    const double *x, *y;
    size_t count, span;
    double *trust; /* less for a point that the last pass fitted badly */
};

/* A weighted straight line through the span that starts at `first`, taken at one point. */
static double fit_at(const struct points *points, size_t at, size_t first)
{
    const double *x = points->x;
    double radius = fmax(x[at] - x[first], x[first + points->span - 1] - x[at]);
    double w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0;

    for (size_t i = first; i < first + points->span && radius > 0; i++) {
        double dx = x[i] - x[at], far = fabs(dx) / radius, near = 1 - far * far * far;
        double weight = near * near * near * points->trust[i];

        w += weight;
        wx += weight * dx;
        wy += weight * points->y[i];
        wxx += weight * dx * dx;
        wxy += weight * dx * points->y[i];
    }
    if (!(w > 0))
        return points->y[at];
    double spread = wxx - wx * wx / w;

    return spread > 1e-12 * wxx ? (wy - wx * (wxy - wx * wy / w) / spread) / w : wy / w;
}

static void smooth_once(const struct points *points, double *smooth)
{
    const double *x = points->x;
    size_t count = points->count, first = 0;
    double stride = count > LOWESS_EXACT_UP_TO ? (x[count - 1] - x[0]) / COARSE_STEPS : 0;

    smooth[0] = fit_at(points, 0, 0);
    for (size_t last = 0, at = 1; at < count; last = at++) {
        while (at + 1 < count && x[at + 1] <= x[last] + stride)
            at++;
        while (first + points->span < count && x[at] > (x[first] + x[first + points->span]) / 2)
            first++;
        smooth[at] = x[at] > x[last] ? fit_at(points, at, first) : smooth[last];
        for (size_t i = last + 1; i < at; i++) {
            double along = x[at] > x[last] ? (x[i] - x[last]) / (x[at] - x[last]) : 0;

            smooth[i] = smooth[last] + along * (smooth[at] - smooth[last]);
        }
    }
}

static void reweigh(const struct points *points, const double *smooth)
{
    for (size_t i = 0; i < points->count; i++)
        points->trust[i] = fabs(points->y[i] - smooth[i]);
    sort_numbers(points->trust, points->count);
    double limit = 6 * sorted_quantile(points->trust, points->count, 0.5);

    for (size_t i = 0; i < points->count; i++) {
        double error = fabs(points->y[i] - smooth[i]);
        double share = error < limit ? error / limit : error > 0;

        points->trust[i] = (1 - share * share) * (1 - share * share);
    }
}

void lowess(const double *x, const double *y, size_t count, double *smooth)
{
    struct points points = {x, y, count, count > 2 ? 2 * count / 3 : count,
                            xcalloc(count, sizeof(double))};

    for (size_t i = 0; i < count; i++)
        points.trust[i] = 1;
    for (int pass = 0; count && pass <= REWEIGHTINGS; pass++) {
        if (pass)
            reweigh(&points, smooth);
        smooth_once(&points, smooth);
    }
    free(points.trust);
}
