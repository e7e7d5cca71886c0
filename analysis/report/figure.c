#include "analysis/report/figure.h"

#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(1) static struct figure formatted(const char *format, ...)
{
    struct figure figure;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

struct figure figure_count(size_t count)
{
    struct figure digits = formatted("%zu", count), grouped = {0};
    size_t length = strlen(digits.text), at = 0;

    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            grouped.text[at++] = ',';
        grouped.text[at++] = digits.text[i];
    }
    return grouped;
}

struct figure figure_number(double value, int places)
{
    if (!isfinite(value))
        return formatted("n/a");
    if (fabs(value) >= 1e12)
        return formatted("%.2g", value);
    /* What rounds to zero has no sign. */
    return formatted("%.*f", places, fabs(value) * pow(10, places) < 0.5 ? 0 : value);
}

/* A share that is near either end takes one more. */
static int places_for(double share)
{
    double from_end = fmin(fabs(share), fabs(1 - share));

    return from_end > 0 && from_end < 0.00995 ? 2 : 1;
}

static struct figure percentage(double share, int places)
{
    double unit = pow(10, -places);

    if (share > 0 && 100 * share < unit / 2)
        return formatted("<%.*f", places, unit);
    if (share < 1 && 100 * (1 - share) <= unit / 2)
        return formatted(">%.*f", places, 100 - unit);
    return figure_number(100 * share, places);
}

struct figure figure_percent(double share)
{
    return formatted("%s%s", percentage(share, places_for(share)).text, isfinite(share) ? "%" : "");
}

struct figure figure_count_of(size_t count, size_t all)
{
    return formatted("%s (%s)", figure_count(count).text,
                     figure_percent((double)count / (double)all).text);
}

struct figure figure_date(int64_t local_time)
{
    struct civil_time date = calendar_split(local_time);

    return formatted("%04d-%02d-%02d", date.year, date.month, date.day);
}

struct figure figure_p_value(double p)
{
    return p < 0.001 ? formatted("p < 0.001") : formatted("p = %s", figure_number(p, 3).text);
}

static bool has_interval(struct estimate estimate)
{
    return isfinite(estimate.value) && isfinite(estimate.low) && isfinite(estimate.high);
}

struct figure figure_estimate(struct estimate estimate, int places)
{
    if (!has_interval(estimate))
        return figure_number(estimate.value, places);
    return formatted("%s (%s to %s)", figure_number(estimate.value, places).text,
                     figure_number(estimate.low, places).text,
                     figure_number(estimate.high, places).text);
}

struct figure figure_percent_estimate(struct estimate estimate)
{
    if (!has_interval(estimate))
        return figure_percent(estimate.value);
    return formatted("%s (%s to %s)", figure_percent(estimate.value).text,
                     percentage(estimate.low, places_for(estimate.value)).text,
                     percentage(estimate.high, places_for(estimate.value)).text);
}
