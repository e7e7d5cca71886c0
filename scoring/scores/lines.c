/* The writers of OBX values that the scores share. */
#include "scoring/output/result_words.h"
#include "scoring/scores/score.h"

#include <math.h>

bool line_total(struct buffer *out, const struct line *line UNUSED,
                const struct line_source *source)
{
    if (source->finding->status != STATUS_COMPLETE)
        return false;
    buffer_add_integer(out, source->finding->value);
    return true;
}

bool line_band(struct buffer *out, const struct line *line UNUSED, const struct line_source *source)
{
    buffer_add_string(out, source->finding->band.name);
    return source->finding->band.name[0] != '\0';
}

bool line_partial(struct buffer *out, const struct line *line UNUSED,
                  const struct line_source *source)
{
    if (source->finding->status != STATUS_INCOMPLETE)
        return false;
    finding_add_shortfall(out, source->finding);
    return true;
}

bool line_not_scored(struct buffer *out, const struct line *line UNUSED,
                     const struct line_source *source)
{
    buffer_printf(out, "not scored: %s%s", reason_wording[source->finding->reason].label,
                  finding_escalates(source->finding) ? "; the observations call for review" : "");
    return true;
}

bool line_probability(struct buffer *out, const struct line *line UNUSED,
                      const struct line_source *source)
{
    if (source->finding->status != STATUS_COMPLETE || !source->finding->has_probability)
        return false;
    add_percent(out, source->finding->probability);
    return true;
}

bool line_detail(struct buffer *out, const struct line *line, const struct line_source *source)
{
    const struct detail *detail = finding_detail(source->finding, (enum detail_key)line->argument);

    if (detail && detail->text.length)
        buffer_add(out, detail->text);
    else if (detail)
        buffer_add_decimal(out, llround(detail->number * 100), 2);
    return detail != NULL;
}

bool line_detail_percent(struct buffer *out, const struct line *line,
                         const struct line_source *source)
{
    const struct detail *detail = finding_detail(source->finding, (enum detail_key)line->argument);

    if (detail)
        add_percent(out, detail->number);
    return detail != NULL;
}
