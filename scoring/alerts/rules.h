/* rules.h - which alert a patient's current result causes, given what a pager was last told. These
 * functions are pure, so the daemon, the count of alert burden and validation all share them.
 * docs/alerts.md gives the rules. */
#pragma once

#include "base/calendar.h"
#include "scoring/result.h"

extern const char *const alert_kind_names[ALERT_KIND_COUNT];

struct alert_rules {
    int from_rank; /* of the first band that alerts, or 0 for any that escalates */
    int64_t repeat_after;
    bool answers_for_news2; /* a model's pager, for a patient of whom no pager gets NEWS2 */
};

#define DEFAULT_ALERT_RULES ((struct alert_rules){0, HOUR})

/* One patient's run of alerts, for one score and one pager. A zeroed one has had none. */
struct episode {
    bool is_open;
    int rank, value;    /* as last alerted */
    uint64_t flags;     /* the FLAG_BITs that have alerted, and that no set has since disproved */
    int64_t alerted_at; /* the `now` of the last alert */
    int64_t set_time;   /* of the latest result that called for an alert, sent or not */
    bool is_away;       /* the patient has been off the pager's wards since the last alert */
    int64_t value_time; /* of the result that gave rank and value, or 0 if unknown */
};

/* Whether the finding's band reaches `from`; and whether that, or a flag, calls for an alert. */
bool alert_band_is_reached(const struct alert_rules *rules, const struct finding *finding);
/* Whether these FLAG_BITs call for an alert, whatever the band is. */
bool alert_flags_call(const struct alert_rules *rules, uint64_t flags);
bool alert_is_called_for(const struct alert_rules *rules, const struct finding *finding);

/* Whether its band is higher than that last alerted, or its total 2 higher. */
bool alert_is_worse(const struct episode *episode, const struct finding *finding);

/* For putting the sickest first, whatever their charts. Neither is ever negative. */
int finding_urgency(const struct finding *finding);
int alert_urgency(const struct result *alert);

/* Gives the alert, never ALERT_OVERDUE, for a current result timed at `time`, and brings the
 * episode up to date. A withdrawn finding stands for having no current result. Without a clock,
 * pass `time` as `now`. It reads only the finding's status, reason, band, value, flags and inputs,
 * and a finding with no inputs counts as charted. */
enum alert_kind alert_decide(const struct alert_rules *rules, struct episode *episode,
                             const struct finding *finding, int64_t time, int64_t now);
