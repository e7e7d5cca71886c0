/* alerts.h - the alerts that each pager has had, and the sets that were on time, by ward. */
#pragma once

#include "health/snapshot.h"
#include "scoring/alerts/burden.h"
#include "settings/settings.h"

/* One that names a ward only once it has had several patients. */
#define ANONYMOUS_BURDEN ((struct burden){.patients_to_name = 3, .most_wards = 1000})

/* What is amiss. `last_skipped` is when a patient's alerts last could not be worked out, or 0. */
struct alert_troubles {
    bool holds_overdue;
    int64_t last_skipped;
};

void health_add_alerts(struct health *health, const struct burden *burden,
                       const struct settings *settings, struct alert_troubles troubles);
