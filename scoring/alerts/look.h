/* look.h - one look at one patient on behalf of every pager. Private to this folder.
 *
 * A message only has its patients glanced at: that makes no alert, but says whether to come back
 * after a wait. Alerts are made when a timer fires, from how the patient is then. So a set that is
 * filed row by row, or a backlog, gives one alert. */
#pragma once

#include "scoring/alerts/alerts.h"
#include "scoring/alerts/due.h"
#include "scoring/alerts/watch.h"

enum { REST_OF_SET_SECONDS = 2 };

struct look {
    struct workspace *workspace;
    const struct scoring_config *config;
    struct engine_output *output;
    const struct alert_outbox *outbox; /* NULL for a glance */
    const struct feed *feed;
    int64_t now;
    struct present present;
    struct watch watch;
    bool is_waiting; /* a wait is under way, so another look is coming */
    bool rebuilds;   /* a set whose time has moved is not a new one */

    /* What it finds. Times are END_OF_TIME if there is none. */
    bool wants_wait;
    bool wants_feed; /* and the wait should last until the feed has caught up */
    int64_t wake, check_overdue;
};

/* episodes.c; `score` is a place in config->scores. */
void look_at_episode(struct look *look, const struct route *route, size_t score);
/* overdue.c */
void look_for_overdue(struct look *look, const struct route *route);
/* timeliness.c */
void look_at_timeliness(struct look *look);

/* page.c */

/* What an alert is to say. */
struct page {
    enum alert_kind kind;
    const struct score *score;
    const struct current *result; /* or NULL */
    const char *cause;            /* of a clearing that is not for a lower result, or NULL */
    bool has_earlier;             /* the pager was last told these two */
    int earlier_rank, earlier_value;
    int64_t due;          /* if overdue */
    size_t ward_count;    /* of those overdue, if it speaks for the ward */
    int64_t ward_charted; /* and when it last did, or NO_TIME */
    int64_t raised;       /* when the alert that it repeats in new words was made, or 0 */
};

/* Makes the alert. It takes the place of *last, which must have gone or been recalled. */
void page_send(struct look *look, const struct route *route, const struct page *page,
               struct sent_alert *last);

/* An alert that is in flight has the look come back later. */
enum alert_fate page_fate(struct look *look, const struct route *route,
                          const struct sent_alert *last);
/* Takes it out of the pager's queue, if there is one. */
void page_recall(struct look *look, const struct route *route, struct sent_alert *last);

/* line.c; `place` may be NULL. */
void page_add_line(struct buffer *out, const struct look *look, const struct page *page,
                   const struct visit *place);
