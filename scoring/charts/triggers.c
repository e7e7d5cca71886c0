/* What raises a chart's band without earning points. */
#include "scoring/charts/points.h"

/* "Not asked" is an answer, unless the chart expects one. */
static bool is_in_doubt(const struct trigger *trigger, const struct scored_reading *scored)
{
    if (!scored->found ||
        (scored->reading.rejection == REJECTED_UNOBTAINABLE && !scored->is_omitted))
        return trigger->is_expected;
    return scored->most > GREATER(scored->least, LOWEST_RANK);
}

/* Staff charted something that is neither a value nor a reason for having none. */
static bool is_unreadable(const struct scored_reading *scored)
{
    const struct reading *reading = &scored->reading;

    return reading->rejection && reading->rejection != REJECTED_UNOBTAINABLE &&
           omission_in(reading->flags) == OMISSION_NONE && reading_is_charted(reading);
}

/* The first band of that rank, or else the highest. */
static const struct band *band_ranked(const struct chart *chart, int rank)
{
    size_t index = 0;

    while (index + 1 < chart->band_count && chart->bands[index].band.rank < rank)
        index++;
    return &chart->bands[index].band;
}

void chart_apply_triggers(const struct chart *chart, const struct conditions *patient,
                          reading_finder find, const void *context, struct finding *finding)
{
    if (!chart->trigger_count)
        return;

    const int by_points = chart_band_by_points(chart, finding)->band.rank;
    int rank = by_points;

    for (const struct trigger *trigger = chart->triggers;
         trigger < chart->triggers + chart->trigger_count; trigger++) {
        const struct scored_reading scored = find(context, &trigger->parameter, patient);

        finding_add_other_input(finding, &trigger->parameter, &scored);
        if (is_in_doubt(trigger, &scored))
            finding->flags |= FLAG_BIT(FLAG_TRIGGER_UNKNOWN);
        if (!scored.found)
            continue;
        if (is_unreadable(&scored) && band_ranked(chart, scored.most)->escalates)
            finding->flags |= FLAG_BIT(FLAG_TRIGGER_UNREADABLE);
        if (scored.note || scored.least > LOWEST_RANK)
            finding_add_reason(finding, scored.note ? scored.note : trigger->parameter.reason, 0);
        rank = GREATER(rank, scored.least);
        if (scored.least > LOWEST_RANK && finding->value >= trigger->one_higher_from)
            rank = GREATER(rank, by_points + 1);
    }

    const struct band *band = band_ranked(chart, rank);
    if (band->rank > by_points && (finding->status == STATUS_COMPLETE || band->escalates))
        finding->band = *band;
}
