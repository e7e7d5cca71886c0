#include "health/words.h"

#include "base/calendar.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(1) static struct short_words words_of(const char *format, ...)
{
    struct short_words words;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

struct short_words duration_words(int64_t seconds)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{DAY, "days"}, {HOUR, "h"}, {MINUTE, "min"}};

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (seconds >= 2 * units[i].seconds)
            return words_of("%" PRId64 " %s", seconds / units[i].seconds, units[i].name);
    }
    return words_of("%" PRId64 " s", seconds);
}

struct short_words size_words(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return words_of("%.*f %s", unit > 0, bytes, units[unit]);
}

static struct short_words range_words(double least, double most)
{
    least = round(least * 10) / 10;
    most = round(most * 10) / 10;
    return least < most ? words_of("%g to %g", least, most) : words_of("%g", least);
}

static struct short_words number_words(const struct health_cell *cell, enum cell_kind kind,
                                       int64_t now)
{
    int64_t whole = (int64_t)cell->number;

    switch (kind) {
    case CELL_BYTES:
        return size_words(cell->number);
    case CELL_SECONDS:
        return duration_words(whole);
    case CELL_TIME:
        return whole > now ? words_of("in %s", duration_words(whole - now).text)
                           : words_of("%s ago", duration_words(now - whole).text);
    case CELL_SHARE:
        return words_of("%.0f%%", 100 * cell->number);
    case CELL_YES_NO:
        return words_of(whole ? "yes" : "no");
    case CELL_RANGE:
        return range_words(cell->number, cell->most);
    default:
        return words_of("%" PRId64, whole);
    }
}

const char *cell_words(const struct health_cell *cell, enum cell_kind kind, int64_t now,
                       struct short_words *scratch)
{
    if (cell_is_words(kind))
        return cell->words[0] ? cell->words : "-";
    if (isnan(cell->number))
        return kind == CELL_RANGE ? "not known" : "-";
    *scratch = number_words(cell, kind, now);
    return scratch->text;
}
