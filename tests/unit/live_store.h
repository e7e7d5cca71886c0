/* live_store.h - a store with the real engine over it, and a clock that the tests set. */
#pragma once

#include "database/database.h"
#include "settings/settings.h"
#include "store/store.h"
#include "tests/unit/store_folder.h"

#include <inttypes.h>

enum { WARD = 7 };
/* 10 March 2026, at 08:00. */
static const int64_t START = 20522 * DAY + 8 * HOUR;

static struct settings *settings;
static struct store *store;
static struct engine *engine;

static inline void start(struct retention_config retention)
{
    settings = settings_load(NULL, &err);
    settings->scoring.routes[0] = (struct route){WARD, 1U << SCORE_NEWS2, SEND_ALWAYS};
    settings->scoring.route_count = 1;
    store = store_open(&(struct store_config){folder.text, .retention = retention}, &err);
    assert_non_null(store);
    engine = engine_new(&settings->scoring, store_records(store));
}

static inline void stop(void)
{
    engine_free(engine);
    store_close(store);
    settings_free(settings);
}

/* In days after START, by the machine's clock and by the feed's. */
struct when {
    int64_t wall, feed;
};

#define ON(day) ((struct when){day, day})
#define VISIT(class, number) "PV1|1|" class "|||||||||||||||||" number
#define PULSE "\rOBX|1|NM|8867-4^^LN||115|/min|||||F"

/* The message depends on nothing but these arguments. Its patient's number is QX and six digits. */
static inline const struct engine_output *receive(struct when when, const char *type, int patient,
                                                  const char *rest)
{
    static char bytes[4096];
    struct civil_time date = calendar_split(START + when.feed * DAY);
    int length = snprintf(bytes, sizeof bytes,
                          "MSH|^~\\&|EHR|G|||%04d%02d%02d0800+0000||%s|M%" PRId64 "|P|2.5.1\r"
                          "PID|1||QX%06d^^^G^MR||SAMPLE^ALEX||19580412\r%s\r",
                          date.year, date.month, date.day, type, when.feed, patient, rest);
    struct arrival arrival = {{bytes, (size_t)length}, START + when.wall * DAY};
    const struct engine_output *output =
        engine_process(engine, arrival.bytes, ENGINE_LIVE, arrival.received);

    store_add(store, &arrival, output);
    return output;
}

/* It gives one result, and its visit soon lapses. */
static inline enum verdict receive_pulse(struct when when, int patient)
{
    return receive(when, "ORU^R01", patient, VISIT("E", "E1") PULSE)->verdict;
}

static inline void deliver(int count)
{
    struct queued head;

    assert_true(store_sync(store, &err));
    for (; count > 0; count--) {
        assert_true(store_queue_head(store, WARD, &head));
        store_queue_delivered(store, WARD, head.position, START);
    }
}

static inline void run_retention(int64_t wall_day)
{
    assert_true(store_sync(store, &err));
    while (store_expire(store, engine, START + wall_day * DAY))
        continue;
    assert_true(store_sync(store, &err));
}

/* As another program would see it. */
static inline int64_t ask(const char *sql)
{
    struct path path = path_in(folder.text, MAIN_FILE);
    struct database *db = db_open(path.text, DATABASE_READER);
    int64_t number = db_number(db, sql, NULL);

    assert_true(db_check(db, &err));
    db_close(db);
    return number;
}
