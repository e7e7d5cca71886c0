#include "scoring/publish/reminders.h"

#include "scoring/alerts/rules.h"
#include "scoring/publish/currency.h"

enum { MOST_REMINDERS = 32 };
/* A wrong zone or yesterday's date. Anything older is taken for a replay. */
#define SLOWEST_CLOCK (DAY + 2 * HOUR)
/* No longer than an alert waits for the feed, since a later doubt must not clear it. */
#define BACKLOG_SHOWS_WITHIN MINUTE

/* A result that has just been issued. */
struct news {
    const struct stay *stay;
    const struct finding *finding;
    uint32_t score_number;
    int64_t time;
    const struct facts *message; /* if it brought a reading of this set; or NULL */
    int64_t arrived;             /* when that message came */
    int64_t lag;                 /* from that message's MSH-7 to its arrival, if stale; or 0 */
};

static bool brings_set(const struct visit *visit, int64_t time)
{
    for (size_t i = 0; i < visit->changes.readings.count; i++) {
        if (visit->changes.readings.items[i].set_time == time)
            return true;
    }
    return false;
}

/* Whether a complete result or a notice is surely the later. Two times can be compared if one clock
 * gave both, or both came in a backlog. A lone reading that is added to the set which overtook the
 * other proves nothing. */
static bool is_answered(const struct news *news, const struct reminder *reminder)
{
    if (reminder->kind == REMINDER_INCOMPLETE)
        return news->time >= reminder->time;

    bool is_comparable =
        news->message && (news->lag || (uint32_t)facts_sender(news->message) == reminder->sender);
    int64_t oldest = finding_oldest_charted(news->finding, news->time);

    return news->time > reminder->time && (is_comparable || oldest >= reminder->until) &&
           (news->time < reminder->overtaken || oldest > reminder->overtaken);
}

static bool is_charted(const struct news *news)
{
    for (size_t i = 0; i < news->finding->input_count; i++) {
        const struct input *input = &news->finding->inputs[i];

        if (input->time == news->time && !input->uncharted)
            return true;
    }
    return false;
}

/* A slow clock stays as far behind, and a backlog catches up. One sender can stand for a monitor
 * and several carts, so only a stale message of the same sort that follows closely is believed. */
static bool shows_backlog(const struct news *news, const struct reminder *reminder)
{
    int64_t lag_then = reminder->until - reminder->time;

    return reminder->kind == REMINDER_BEHIND && news->time > reminder->time &&
           (uint32_t)facts_sender(news->message) == reminder->sender &&
           is_charted(news) == reminder->is_charted &&
           news->arrived <= reminder->arrived + BACKLOG_SHOWS_WITHIN &&
           news->lag <= lag_then - CLOCK_TOLERANCE;
}

typedef bool (*reminder_test)(const struct news *news, const struct reminder *reminder);

static void drop(struct visit *visit, const struct news *news, reminder_test is_over)
{
    size_t kept = 0;

    for (size_t i = 0; i < visit->reminders.count; i++) {
        const struct reminder *reminder = &visit->reminders.items[i];

        if (reminder->score_number != news->score_number || !is_over(news, reminder))
            visit->reminders.items[kept++] = *reminder;
    }
    visit->record.changed |= kept != visit->reminders.count;
    visit->reminders.count = kept;
}

static void add(const struct news *news, struct reminder reminder)
{
    struct visit *visit = news->stay->visit;

    if (visit->reminders.count == MOST_REMINDERS)
        visit->reminders.count--;
    ARENA_APPEND(&news->stay->workspace->arena, &visit->reminders, reminder);
    visit->record.changed = true;
}

static bool is_same_incomplete(const struct news *news, const struct reminder *reminder)
{
    return reminder->kind == REMINDER_INCOMPLETE && reminder->time == news->time;
}

static void note_incomplete(const struct news *news, const struct score *score)
{
    const struct visit *visit = news->stay->visit;
    struct interval interval;

    if (!score->interval || !score->interval(score, news->finding, news->time, &interval))
        return;
    for (size_t i = 0; i < visit->reminders.count; i++) {
        const struct reminder *other = &visit->reminders.items[i];

        if (other->kind == REMINDER_INCOMPLETE && other->score_number == news->score_number &&
            other->until <= interval.due)
            return;
    }
    add(news, (struct reminder){REMINDER_INCOMPLETE, news->score_number, news->time, interval.due});
}

static bool is_outdone(const struct news *news, const struct reminder *reminder)
{
    return reminder->kind == REMINDER_BEHIND && reminder->time <= news->time &&
           reminder->urgency <= finding_urgency(news->finding);
}

/* A slow clock cannot be told from a backlog, so the set may have been taken that much later. */
static void note_behind(const struct news *news)
{
    drop(news->stay->visit, news, is_outdone);
    add(news,
        (struct reminder){REMINDER_BEHIND, news->score_number, news->time, news->time + news->lag,
                          latest_complete_time(news->stay, news->score_number, news->time + 1,
                                               news->time + news->lag + CLOCK_TOLERANCE),
                          (uint32_t)facts_sender(news->message), finding_urgency(news->finding),
                          news->arrived, is_charted(news)});
}

void reminders_note(const struct publisher *publisher, const struct stay *stay,
                    const struct score *score, const struct chain *chain,
                    const struct finding *finding, bool was_imported)
{
    struct news news = {stay, finding, score_number(score->name), chain->time};
    int64_t sent = publisher->cause.sent;

    if (score->cadence != EACH_SET)
        return;
    drop(stay->visit, &news, is_same_incomplete);
    if (chain->was_historical || chain->status == STATUS_WITHDRAWN)
        return;
    if (publisher->arrived != NO_TIME && brings_set(stay->visit, news.time)) {
        news.message = &publisher->output->facts;
        news.arrived = publisher->arrived;
        news.lag = sent < publisher->arrived - CLOCK_TOLERANCE ? publisher->arrived - sent : 0;
    }
    if (chain->status == STATUS_INCOMPLETE) {
        note_incomplete(&news, score);
    } else {
        drop(stay->visit, &news, is_answered);
        if (stay->partner)
            drop(stay->partner, &news, is_answered);
    }
    if (news.lag)
        drop(stay->visit, &news, shows_backlog);
    /* What was in an import has not just been taken. */
    if (news.lag && news.lag <= SLOWEST_CLOCK && !was_imported && finding_escalates(finding))
        note_behind(&news);
}
