/* orders.h - a clinician's settings, such as the SpO2 scale: ordering them, and which is in force.
 *
 * An order is a reading with an end. A setting holds while any of its orders does, and a later
 * order or reading for another value ends them all. */
#pragma once

#include "scoring/state/changes.h"

void file_order(struct changes *changes, struct visit *visit, const struct order *order);

struct setting_in_force {
    struct reading reading; /* its time is NO_TIME if it is the site's default */
    bool carried;           /* from the stay before */
};

/* False if nothing has set it. */
bool stay_setting(const struct stay *stay, enum concept concept, int64_t time,
                  struct setting_in_force *setting);

/* The value of a setting that has none while nothing has set it, such as a pregnancy. */
bool stay_setting_is_on(const struct stay *stay, enum concept concept, int64_t time);

/* Notes the later stays to which the visit's orders are carried. */
void orders_note_carried(struct changes *changes, const struct visit *visit);
