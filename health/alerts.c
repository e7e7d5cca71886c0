#include "health/alerts.h"

#define KIND(name, heading, help)                                                                  \
    {                                                                                              \
        name, heading, CELL_COUNT, "alerts_total", help, "kind=\"" name "\""                       \
    }

static const struct health_column columns[] = {
    {"destination", "Pager", CELL_NAME},
    {"facility", "Site", CELL_NAME},
    {"ward", "Ward", CELL_NAME},
    KIND("new", "New", "Alerts made."),
    KIND("worse", "Worse", NULL),
    KIND("repeat", "Repeat", NULL),
    KIND("overdue", "Overdue", NULL),
    KIND("cleared", "Cleared", NULL),
    {"sets_on_time", "Sets on time", CELL_COUNT, "observation_sets_total",
     "Complete sets that followed another in a stay.", "timing=\"on_time\""},
    {"sets_late", "Sets late", CELL_COUNT, "observation_sets_total", NULL, "timing=\"late\""},
    {0},
};

static const struct health_layout layout = {
    "alerts", "Alerts", columns,
    "Counted since the last start. A ward is named once it has had three patients.",
    "None since the last start."};

static void add_row(struct health *health, const char *pager, const struct ward_burden *row)
{
    HEALTH_ADD_ROW(health, WORDS(pager), WORDS(row->ward ? row->facility : ""),
                   WORDS(row->ward ? row->ward : "(all the others)"),
                   NUMBER(row->alerts[ALERT_NEW]), NUMBER(row->alerts[ALERT_WORSE]),
                   NUMBER(row->alerts[ALERT_REPEAT]), NUMBER(row->alerts[ALERT_OVERDUE]),
                   NUMBER(row->alerts[ALERT_CLEARED]), NUMBER(row->sets_on_time),
                   NUMBER(row->sets - row->sets_on_time));
}

void health_add_alerts(struct health *health, const struct burden *burden,
                       const struct settings *settings, struct alert_troubles troubles)
{
    const struct ward_burden *rows = burden_sorted(burden, &health->arena);

    health_add_table(health, &layout);
    if (troubles.holds_overdue)
        health_add_problem(health, HEALTH_WARNING, "OverdueAlertsHeld",
                           "No recent observations have come for an hour, so overdue alerts are "
                           "being held.");
    if (troubles.last_skipped && health->now - troubles.last_skipped < DAY)
        health_add_problem(health, HEALTH_WARNING, "AlertSkipped",
                           "In the last day, a patient's alerts could not be worked out.");
    for (size_t i = 0; i < settings->destination_count; i++) {
        const struct destination_settings *pager = &settings->destinations[i];

        for (size_t k = 0; k < burden->rows.count; k++) {
            if (rows[k].route_key == pager->route.key)
                add_row(health, pager->name, &rows[k]);
        }
    }
}
