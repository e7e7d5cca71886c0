#include "scoring/alerts/alerts.h"

#include "scoring/alerts/look.h"
#include "scoring/alerts/wards.h"
#include "scoring/engine_state.h"
#include "scoring/state/patients/recent.h"

enum { LATEST_MERGES = 8 };
#define ENTERED_LATE HOUR
#define SLOW_WAIT MINUTE

static enum alert_fate always_delivered(UNUSED void *context,
                                        UNUSED const struct alert_ticket *ticket)
{
    return ALERT_GONE;
}

const struct alert_outbox perfect_outbox = {NULL, always_delivered};

/* One look */

static void begin_look(struct look *look, struct engine *engine, struct patient *patient,
                       int64_t now)
{
    struct workspace *workspace = &engine->workspace;
    const struct feed *feed = feed_load(workspace);
    /* A clock that has jumped ahead must not make every stay lapse. */
    int64_t as_of = feed->latest == NO_TIME ? now : LESSER(now, feed->latest + DAY);

    *look = (struct look){
        workspace,           engine->config,
        &engine->output,     .feed = feed,
        .now = now,          .present = present_open(workspace, engine->config, patient, as_of),
        .wake = END_OF_TIME, .check_overdue = END_OF_TIME};
    watch_load(workspace, patient, &look->watch);

    struct visit *last =
        look->watch.visit_key ? visit_find(workspace, look->watch.visit_key) : NULL;
    if (last)
        present_add_visit(&look->present, last);
}

static void absorb_merged(struct look *look)
{
    const struct patient *patient = look->present.patient;
    size_t count = patient->merged_keys.count;

    for (size_t i = count - LESSER(count, (size_t)LATEST_MERGES); i < count; i++)
        watch_absorb(look->workspace, &look->watch,
                     patient_record(look->workspace, patient->merged_keys.items[i]));
}

/* A discharge or a death can be sent before it takes effect. */
static void wake_at_end(struct look *look)
{
    const struct present *present = &look->present;
    const int64_t ends[] = {present->stay ? present->stay->end : NO_TIME,
                            present->patient->death_time};

    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (ends[i] >= look->now)
            look->wake = LESSER(look->wake, ends[i] + 1 + REST_OF_SET_SECONDS);
    }
    for (size_t i = 0; i < present->visit_count; i++) {
        if (present->visits[i]->end >= look->now)
            look->wake = LESSER(look->wake, present->visits[i]->end + 1 + REST_OF_SET_SECONDS);
    }
}

static void look_for_each_pager(struct look *look)
{
    const struct scoring_config *config = look->config;

    for (const struct route *route = config->routes; route < config->routes + config->route_count;
         route++) {
        for (size_t i = 0; route->pager.is_on && i < config->score_count; i++) {
            if (route->scores >> i & 1)
                look_at_episode(look, route, i);
        }
        if (route->pager.is_on)
            look_for_overdue(look, route);
    }
    wake_at_end(look);
}

static struct timer timer_in(enum timer_kind kind, int64_t now, int64_t seconds)
{
    return (struct timer){kind, now + seconds * MILLISECONDS};
}

static struct timer first_wait(const struct look *look, int64_t now)
{
    return look->wants_feed && !feed_has_caught_up(look->feed, look->now)
               ? timer_in(TIMER_FEED, now, SLOW_WAIT)
               : timer_in(TIMER_REST_OF_SET, now, REST_OF_SET_SECONDS);
}

/* For a patient who needs no wait. */
static struct timer next_look(const struct look *look)
{
    if (look->wake != END_OF_TIME)
        return timer_in(TIMER_WAKE, 0,
                        LESSER(look->wake, GREATER(look->check_overdue, look->now + MINUTE)));
    return look->check_overdue == END_OF_TIME ? (struct timer){0}
                                              : timer_in(TIMER_OVERDUE, 0, look->check_overdue);
}

static void end_look(struct look *look, struct timer timer)
{
    struct watch *watch = &look->watch;
    struct patient *patient = look->present.patient;

    if (!timer_is_wait(timer))
        watch->waits_since = 0;
    else if (!look->is_waiting)
        watch->waits_since = look->now;
    if (timer.kind != watch->timer.kind || timer.at != watch->timer.at)
        timer_move(look->workspace, patient->record.key, &watch->timer, timer);
    watch_save(look->workspace, patient, watch);
}

/* After a message */

/* What the message in hand is to one patient. */
struct news {
    struct patient *patient;
    bool is_stale;
    int64_t set_time; /* of its latest vital sign, or NO_TIME */
    bool is_late;
    struct visit_list touched;
};

static struct timer wait_after(const struct look *look, const struct news *news, int64_t now)
{
    struct timer waiting = look->watch.timer;
    struct timer wait = news->is_late    ? timer_in(TIMER_NEXT_LATE_SET, now, SLOW_WAIT)
                        : news->is_stale ? timer_in(TIMER_FEED, now, SLOW_WAIT)
                                         : first_wait(look, now);

    if (!look->is_waiting)
        return wait;
    if (news->set_time == NO_TIME || waiting.kind == TIMER_REST_OF_SET)
        return waiting;
    if (news->is_late)
        return look->now + SLOW_WAIT <= look->watch.waits_since + LONGEST_WAIT ? wait : waiting;
    return wait.at < waiting.at ? wait : waiting;
}

/* A timer that is merely too soon is left to fire, which spares most messages any writing. */
static struct timer timer_after(const struct look *look, const struct news *news, int64_t now)
{
    struct timer set = look->watch.timer, next = next_look(look);

    if (look->wants_wait || look->is_waiting)
        return look->wants_wait ? wait_after(look, news, now) : set;
    if (!set.kind || (next.kind && next.at < set.at))
        return next;
    return next.kind == TIMER_WAKE ? (struct timer){TIMER_WAKE, set.at} : set;
}

static void glance(struct engine *engine, const struct changes *changes, const struct news *news,
                   int64_t now)
{
    struct look look;
    struct timer *timer = &look.watch.timer;

    begin_look(&look, engine, news->patient, now / MILLISECONDS);
    if (event_is_adt(changes->facts->event) || engine->output.is_job)
        absorb_merged(&look);
    for (size_t i = 0; i < news->touched.count; i++)
        present_add_visit(&look.present, news->touched.items[i]);
    look.rebuilds = engine->output.is_job;
    /* It may have been given up. */
    if (timer->kind && timer->at < now &&
        !timer_is_set(look.workspace, news->patient->record.key, *timer))
        *timer = (struct timer){0};
    look.is_waiting = timer_is_wait(*timer);
    look_for_each_pager(&look);
    look_at_timeliness(&look);
    end_look(&look, timer_after(&look, news, now));
}

struct news_list {
    struct news *items;
    size_t count, capacity;
};

static struct news *news_of(struct workspace *workspace, struct news_list *list, int64_t key)
{
    struct patient *patient = patient_find(workspace, key);

    if (!patient)
        return NULL;
    if (!patient->news_place) {
        ARENA_APPEND(&workspace->arena, list, ((struct news){patient, .set_time = NO_TIME}));
        patient->news_place = list->count;
    }
    return &list->items[patient->news_place - 1];
}

static void hear_vital_signs(struct workspace *workspace, struct visit *visit, struct news *news,
                             int64_t sent, int64_t now)
{
    int64_t latest = NO_TIME;
    bool is_charted = false;

    for (size_t i = 0; i < visit->changes.readings.count; i++) {
        const struct changed_reading *reading = &visit->changes.readings.items[i];

        if (!reading->is_removed && concept_is_vital_sign(reading->concept)) {
            latest = GREATER(latest, reading->time);
            is_charted |= reading->charted;
        }
    }
    if (latest == NO_TIME)
        return;
    news->set_time = GREATER(news->set_time, latest);
    news->is_late = is_charted && news->set_time < sent - ENTERED_LATE;
    ward_hear(ward_of(workspace, visit), latest, is_charted, now);
}

void alerts_notice(struct engine *engine, const struct changes *changes, int64_t arrived)
{
    struct workspace *workspace = &engine->workspace;
    const struct engine_output *output = &engine->output;
    int64_t now = engine->clock / MILLISECONDS == arrived ? engine->clock : arrived * MILLISECONDS;
    int64_t sent = changes->facts->sent;
    struct news_list list = {0};
    bool has_vital_signs = false;

    for (size_t i = 0; i < changes->touched.count; i++) {
        struct news *news = news_of(workspace, &list, changes->touched.items[i]->patient_key);

        if (news)
            ARENA_APPEND(&workspace->arena, &news->touched, changes->touched.items[i]);
        if (news && !output->is_job)
            hear_vital_signs(workspace, changes->touched.items[i], news, sent, arrived);
        has_vital_signs |= news && news->set_time != NO_TIME;
    }
    for (size_t i = 0; i < output->mentions.count; i++)
        news_of(workspace, &list, output->mentions.items[i].patient_key);
    for (size_t i = 0; i < output->results.count; i++)
        news_of(workspace, &list, output->results.items[i]->patient_key);
    if (!output->is_job)
        feed_hear(feed_load(workspace), sent, arrived, has_vital_signs);
    for (size_t i = 0; i < list.count && !workspace->failed; i++) {
        list.items[i].is_stale = !output->is_job && sent < arrived - FRESH_WITHIN;
        glance(engine, changes, &list.items[i], now);
    }
}

void alerts_set_clock(struct engine *engine, int64_t now)
{
    engine->clock = now;
}

/* A change of settings */

void alerts_note_settings(struct engine *engine)
{
    struct workspace *workspace = &engine->workspace;
    struct feed *feed = feed_load(workspace);

    if (feed->pager_digest == engine->config->pager_digest)
        return;
    /* With no pager the feed was not followed, so its last message is unknown. */
    if (!feed->pager_digest)
        feed->latest = NO_TIME;
    feed->pager_digest = engine->config->pager_digest;
    feed->sweep_place = feed->pager_digest && recent_latest(workspace, END_OF_TIME) != NO_TIME
                            ? recent_place(NO_TIME)
                            : 0;
    feed->record.changed = true;
}

/* So that neither a ward nor the feed is called silent for want of having been listened to. */
static void recall_last_set(struct look *look, struct feed *feed)
{
    struct due due;

    if (!present_due(&look->present, UINT64_MAX, &due) || !due.set)
        return;
    if (look->present.stay)
        ward_hear(ward_of(look->workspace, look->present.stay), due.interval.from, true, look->now);
    if (!due.set->chain.was_imported)
        feed->observed = GREATER(feed->observed, LESSER(due.interval.from, look->now));
}

/* A new pager hears of those who are in hospital, and not of a clinic's patients of last week. */
static void sweep_one(struct engine *engine, struct feed *feed, int64_t now)
{
    struct workspace *workspace = &engine->workspace;
    int64_t heard = recent_latest(workspace, now / MILLISECONDS);
    struct look look;

    feed->record.changed = true;
    feed->sweep_place = GREATER(feed->sweep_place, recent_place(heard - DAY - LONGEST_SILENCE));

    int64_t key = recent_next(workspace, &feed->sweep_place);
    struct patient *patient = key ? patient_find(workspace, key) : NULL;
    if (!key)
        feed->sweep_place = 0;
    if (!patient)
        return;
    begin_look(&look, engine, patient, now / MILLISECONDS);
    if (!look.present.stay && patient->listed_day < heard / DAY - 1)
        return;
    look.is_waiting = timer_is_wait(look.watch.timer);
    look.wants_feed = true;
    recall_last_set(&look, feed);
    look_for_each_pager(&look);
    end_look(&look, timer_after(&look, &(struct news){patient, .set_time = NO_TIME}, now));
}

/* Timers */

static void decide(struct engine *engine, int64_t key, int64_t now,
                   const struct alert_outbox *outbox)
{
    struct workspace *workspace = &engine->workspace;
    struct patient *patient = patient_find(workspace, key);
    struct look look;

    if (!patient)
        return;
    begin_look(&look, engine, patient, now / MILLISECONDS);
    absorb_merged(&look);
    if (key != patient->record.key)
        watch_absorb(workspace, &look.watch, patient_record(workspace, key));
    timer_move(workspace, patient->record.key, &look.watch.timer, (struct timer){0});
    look.outbox = outbox;
    look_for_each_pager(&look);
    end_look(&look, look.wants_wait ? first_wait(&look, now) : next_look(&look));
}

bool alerts_status(struct engine *engine, int64_t now, struct alert_status *status,
                   struct error *err)
{
    struct workspace *workspace = engine_begin(engine).workspace;
    const struct feed *feed = feed_load(workspace);
    struct next_timer next = timers_next(workspace, now);

    *status = (struct alert_status){next.fires, next.patient_key,
                                    feed_is_silent(feed, now / MILLISECONDS) &&
                                        timers_has_overdue(workspace, now)};
    if (next.fires > now && feed->sweep_place) {
        int64_t place = feed->sweep_place;

        status->next = now;
        status->patient_key = recent_next(workspace, &place);
    }
    return workspace_commit(workspace, err);
}

const struct engine_output *alerts_work(struct engine *engine, int64_t now,
                                        const struct alert_outbox *outbox)
{
    struct changes changes = engine_begin_job(engine);
    struct next_timer next = timers_next(changes.workspace, now);
    struct feed *feed = feed_load(changes.workspace);

    if (next.fires <= now) {
        timer_move(changes.workspace, next.patient_key, &next.timer, (struct timer){0});
        decide(engine, next.patient_key, now, outbox);
    } else if (feed->sweep_place) {
        sweep_one(engine, feed, now);
    }
    return engine_finish(engine, &changes);
}

const struct engine_output *alerts_skip(struct engine *engine, int64_t now)
{
    struct changes changes = engine_begin_job(engine);
    struct next_timer next = timers_next(changes.workspace, now);
    struct feed *feed = feed_load(changes.workspace);

    if (next.fires <= now) {
        timer_move(changes.workspace, next.patient_key, &next.timer, (struct timer){0});
    } else if (feed->sweep_place) {
        feed->sweep_place =
            recent_next(changes.workspace, &feed->sweep_place) ? feed->sweep_place : 0;
        feed->record.changed = true;
    }
    return engine_finish(engine, &changes);
}

const struct engine_output *alerts_refresh(struct engine *engine, int64_t patient_key, int64_t now,
                                           const struct alert_outbox *outbox)
{
    struct changes changes = engine_begin_job(engine);

    decide(engine, patient_key, now, outbox);
    return engine_finish(engine, &changes);
}
