/* random_alerts.h - what a score's alerts would catch if they said nothing about the patient.
 *
 * Each episode is given the alerts of a spell drawn by lot, at the same time since its start. These
 * are the pager's real alerts, so they come at the same rate and in the same runs. Alerts scattered
 * over single sets would reach far more patients than any score that stays high does. */
#pragma once

#include "analysis/validate/episodes.h"

/* The expected share of the episodes. The tallies and `paged` are from episodes_tally(). */
double random_alerts_share_caught(const struct watch *watch, const struct spell_tally *tallies,
                                  const bool *paged);
