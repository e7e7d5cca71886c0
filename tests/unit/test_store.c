/* The store, driven with invented records and results in place of an engine's. */
#include "base/memory.h"
#include "store/blocks.h"
#include "store/files.h"
#include "store/reader.h"
#include "tests/unit/store_folder.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WARD = 7, KEYS = 40, LONGEST_RECORD = 6000 };
static const int64_t NOON = 20000 * DAY + 12 * HOUR;

static struct store *open_store(int64_t cache_records)
{
    struct store *store = store_open(&(struct store_config){folder.text, cache_records}, &err);

    if (!store)
        fail_msg("%s", err.text);
    return store;
}

static void assert_refused(const char *cause)
{
    assert_null(store_open(&(struct store_config){folder.text}, &err));
    if (!strstr(err.text, cause))
        fail_msg("\"%s\" does not say \"%s\"", err.text, cause);
}

/* Runs the work in a process that ends without closing its store. */
static void crash_after(void (*work)(struct store *store))
{
    int status = -1;
    pid_t child = fork();

    if (child == 0) {
        struct store *store = store_open(&(struct store_config){folder.text}, &err);

        if (store)
            work(store);
        _exit(store && store_sync(store, &err) ? 0 : 1);
    }
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static struct text numbered(struct buffer *out, int64_t number)
{
    out->length = 0;
    buffer_printf(out, "%0*lld", 500 + (int)(number % 7) * 400, (long long)number);
    return buffer_text(out);
}

/* A message with one result for the ward. Both are the number, padded. */
static uint64_t add_numbered(struct store *store, int64_t number)
{
    static struct buffer bytes;
    static struct issued_result issued = {.delivery_count = 1};
    struct delivery delivery = {WARD, numbered(&bytes, number)};
    struct issued_result *results[] = {&issued};

    issued.deliveries = &delivery;
    issued.patient_key = 1 + number % 10;
    snprintf(issued.result.id, sizeof issued.result.id, "%020llx", (long long)number);
    return store_add(store, &(struct arrival){delivery.bytes, NOON + number},
                     &(struct engine_output){.results = {results, 1}});
}

static void deliver(struct store *store, int64_t first, int64_t last)
{
    struct buffer expected = {0};
    struct queued head;

    for (int64_t number = first; number <= last; number++) {
        assert_true(store_queue_head(store, WARD, &head));
        assert_true(text_equal(head.bytes, numbered(&expected, number)));
        assert_int_equal(head.since, NOON + number);
        store_queue_delivered(store, WARD, head.position);
    }
    buffer_free(&expected);
}

static void add_range(struct store *store, int64_t first, int64_t last)
{
    for (int64_t number = first; number <= last; number++) {
        add_numbered(store, number);
        if (number % 50 == 0 && !store_sync(store, &err))
            fail_msg("%s", err.text);
    }
}

static int64_t waiting(struct store *store)
{
    struct queue_status status;

    assert_true(store_queue_status(store, 0, &status));
    return status.waiting;
}

struct walk {
    int64_t next, step;
    struct buffer expected;
};

static bool expect_next(void *context, const struct stored_entry *entry)
{
    struct walk *walk = context;

    assert_int_equal(entry->number, walk->next);
    assert_true(text_equal(entry->message, numbered(&walk->expected, walk->next)));
    walk->next += walk->step;
    return true;
}

static void assert_holds_messages(int64_t count)
{
    struct store_reader *reader = store_reader_open(folder.text, &err);
    struct walk all = {1, 1};
    struct walk of_patient = {3, 10};

    assert_non_null(reader);
    assert_true(store_reader_each(reader, expect_next, &all, &err));
    assert_int_equal(all.next, count + 1);
    assert_true(store_reader_each_of(reader, &(int64_t){4}, 1, expect_next, &of_patient, &err));
    assert_true(of_patient.next > count);
    assert_int_equal(store_reader_status(reader).totals.messages, count);
    store_reader_close(reader);
    buffer_free(&all.expected);
    buffer_free(&of_patient.expected);
}

TEST(a_result_is_offered_only_once_it_is_durable)
{
    struct store *store = open_store(0);
    struct queued head;
    uint64_t ticket = add_numbered(store, 1);
    struct engine_output resent = {.verdict = VERDICT_RESENT};

    assert_int_equal(store_add(store, &(struct arrival){0}, &resent), ticket);
    assert_true(store_durable(store) < ticket);
    assert_false(store_queue_head(store, WARD, &head));
    assert_true(store_commit(store, true));
    assert_int_equal(store_durable(store), ticket);
    assert_int_equal(store_add(store, &(struct arrival){0}, &resent), ticket);
    deliver(store, 1, 1);

    ticket = add_numbered(store, 2);
    assert_false(store_commit(store, false));
    while (store_durable(store) < ticket) {
        assert_int_equal(poll(&(struct pollfd){store_fd(store), POLLIN}, 1, 60000), 1);
        assert_true(store_poll(store, &err));
    }
    deliver(store, 2, 2);
    assert_int_equal(store_first_live_day(store, NOON + 9 * DAY), NOON - 12 * HOUR);
    store_close(store);
}

TEST(a_backlog_keeps_its_order_across_journals_and_restarts)
{
    struct store *store = open_store(0);
    struct queued head;

    add_range(store, 1, 4000);
    assert_holds_messages(4000);
    deliver(store, 1, 1500);
    add_range(store, 4001, 4100);
    store_close(store);

    store = open_store(0);
    assert_int_equal(waiting(store), 2600);
    add_range(store, 4101, 4200);
    deliver(store, 1501, 4200);
    assert_false(store_queue_head(store, WARD, &head));
    assert_int_equal(waiting(store), 0);
    store_close(store);
    assert_holds_messages(4200);
}

static void queue_and_deliver_some(struct store *store)
{
    struct queued head;

    store_name_queue(store, WARD, "ward");
    add_range(store, 1, 2000);
    deliver(store, 1, 700);
    store_queue_head(store, WARD, &head);
    store_queue_park(store, WARD, head.position, TEXT("AE"), NOON);
    store_queue_park(store, WARD, head.position, TEXT("no longer the head"), NOON);
    add_numbered(store, 2001);
}

static void assert_deliveries_after_crash(void)
{
    static const enum delivery_state states[] = {DELIVERY_DELIVERED, DELIVERY_PARKED,
                                                 DELIVERY_WAITING};
    struct store_reader *reader = store_reader_open(folder.text, &err);
    struct delivery_report report;
    struct queue_status status;

    for (int64_t i = 0; i < 3; i++) {
        assert_true(
            store_reader_delivery(reader, (struct placement){WARD, 700 + i}, &report, &err));
        assert_int_equal(report.state, states[i]);
        assert_text(report.destination, "ward");
        assert_text(report.reason, i == 1 ? "AE" : "");
    }
    assert_true(store_reader_queue_status(reader, 0, &status));
    assert_true(status.waiting == 1300 && status.parked == 1 && status.oldest == NOON + 702);
    store_reader_close(reader);
}

TEST(a_crash_loses_no_commit_and_a_reader_sees_the_tail)
{
    crash_after(queue_and_deliver_some);
    assert_holds_messages(2001);
    assert_deliveries_after_crash();

    struct store *store = open_store(0);

    assert_deliveries_after_crash();
    deliver(store, 702, 2001);
    store_close(store);
    assert_holds_messages(2001);
}

static struct buffer model[KEYS];

static void assert_records(struct record_source source)
{
    struct text bytes;

    for (int64_t i = 0; i < KEYS; i++) {
        assert_true(source.get(source.context, i - KEYS / 2, &bytes, &err));
        assert_true(text_equal(bytes, buffer_text(&model[i])));
    }
}

/* Replaces some part of a record with bytes from a small alphabet, so that ends often match. */
static void edit_record(struct record_source source, uint64_t *seed)
{
    int64_t index = (int64_t)draw(seed, KEYS);
    struct text before = buffer_text(&model[index]);
    size_t head = draw(seed, 2) ? before.length : draw(seed, before.length + 1);
    struct buffer after = {0};
    struct text stored;

    assert_true(source.get(source.context, index - KEYS / 2, &stored, &err));
    assert_true(text_equal(stored, before));
    if (before.length < LONGEST_RECORD && draw(seed, 30)) {
        buffer_add(&after, text_head(before, head));
        for (uint64_t count = draw(seed, 900); count; count--)
            buffer_add_char(&after, (char)draw(seed, 2));
        buffer_add(&after, text_skip(before, head + draw(seed, 50)));
    }
    source.put(source.context, index - KEYS / 2, 0, buffer_text(&after));
    buffer_free(&model[index]);
    model[index] = after;
}

TEST(records_match_a_model_through_eviction_recovery_and_readers)
{
    uint64_t seed = 11;

    for (int64_t cache_records = 0; cache_records <= 1; cache_records++) {
        struct store *store = open_store(cache_records);

        for (int step = 1; step <= 1500; step++) {
            edit_record(store_records(store), &seed);
            if (draw(&seed, 8) == 0)
                store_commit(store, draw(&seed, 2));
            if (step % 250)
                continue;
            assert_true(store_sync(store, &err));

            struct store_reader *reader = store_reader_open(folder.text, &err);

            assert_records(store_reader_records(reader));
            store_reader_close(reader);
            if (step % 500 == 0)
                assert_true(store_recover(store, &err));
        }
        assert_records(store_records(store));
        assert_int_equal(store_status(store).cached_records, cache_records ? 1 : KEYS);
        store_close(store);
    }
}

TEST(a_failed_commit_is_never_durable_and_memory_is_discarded)
{
    struct store *store = open_store(0);
    struct record_source records = store_records(store);
    struct rlimit limit;
    struct text bytes;

    add_range(store, 1, 50);
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max});
    records.put(records.context, 1, 0, TEXT("lost"));

    uint64_t ticket = add_numbered(store, 99);
    bool synced = store_sync(store, &err);
    bool readable = records.get(records.context, 1, &bytes, &err);
    uint64_t durable = store_durable(store);
    bool recovered = store_recover(store, &err);

    setrlimit(RLIMIT_FSIZE, &limit);
    assert_false(synced || readable || recovered || durable >= ticket);
    assert_true(store_recover(store, &err));
    assert_true(records.get(records.context, 1, &bytes, &err));
    assert_text(bytes, "");
    assert_true(add_numbered(store, 51) > ticket);
    assert_true(store_sync(store, &err));
    deliver(store, 1, 51);
    store_close(store);
    assert_holds_messages(51);
}

static void run_sql(const char *sql)
{
    struct path path = path_in(folder.text, MAIN_FILE);
    struct database *db = db_open(path.text, DATABASE_MAIN);

    db_script(db, sql);
    assert_true(db_check(db, &err));
    db_close(db);
}

static void add_a_few(struct store *store)
{
    struct record_source records = store_records(store);

    records.put(records.context, 1, 0, TEXT("pulse 70"));
    add_range(store, 1, 50);
}

TEST(a_store_that_is_locked_newer_or_incomplete_is_refused)
{
    struct store *store = open_store(0);
    struct path journal = journal_path(folder.text, 0);
    struct path main = path_in(folder.text, MAIN_FILE);
    struct path aside = path_in(folder.text, "aside");

    assert_refused("in use by another process");
    store_close(store);
    run_sql("PRAGMA user_version = 2");
    assert_refused("newer acuityd");
    run_sql("PRAGMA user_version = 1");

    crash_after(add_a_few);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(rename(i ? main.text : journal.text, aside.text), 0);
        assert_refused("is missing");
        assert_null(store_reader_open(folder.text, &err));
        assert_int_equal(rename(aside.text, i ? main.text : journal.text), 0);
    }
    store_close(open_store(0));
    assert_holds_messages(50);
    assert_int_equal(truncate(main.text, 0), 0);
    assert_refused("damaged");
}

TEST(a_log_that_ends_early_is_reported)
{
    struct path log = path_with(journal_path(folder.text, 0).text, "-wal");
    struct path witness = path_in(folder.text, WITNESS_FILE);
    struct path main = path_in(folder.text, MAIN_FILE);

    crash_after(add_a_few);
    assert_int_equal(truncate(log.text, 20000), 0);
    assert_refused("acknowledged messages are missing");
    assert_refused("acknowledged messages are missing");
    assert_int_equal(unlink(witness.text), 0);
    store_close(open_store(0));
    assert_int_equal(unlink(main.text), 0);
    assert_refused("is missing");
}

TEST(changed_bytes_are_reported_and_never_used)
{
    struct text bytes;
    struct queued head;

    crash_after(add_a_few);
    store_close(open_store(0));
    run_sql("UPDATE records SET bytes = CAST('pulse 71' AS BLOB);"
            "UPDATE queue SET bytes = substr(bytes, 1, length(bytes) - 1);"
            "UPDATE blocks SET bytes = substr(bytes, 2)");

    struct store *store = open_store(0);
    struct record_source records = store_records(store);

    assert_false(records.get(records.context, 1, &bytes, &err));
    assert_non_null(strstr(err.text, "damaged"));
    assert_true(store_recover(store, &err));
    assert_false(store_queue_head(store, WARD, &head));
    assert_false(store_poll(store, &err));
    store_close(store);

    struct store_reader *reader = store_reader_open(folder.text, &err);

    assert_false(store_reader_each(reader, expect_next, &(struct walk){0}, &err));
    store_reader_close(reader);
}

static bool main_file_contains(const char *word)
{
    struct path path = path_in(folder.text, MAIN_FILE);
    FILE *file = fopen(path.text, "rb");
    char page[PAGE_BYTES];
    bool found = false;

    while (fread(page, sizeof page, 1, file))
        found |= memmem(page, sizeof page, word, strlen(word)) != NULL;
    fclose(file);
    return found;
}

/* Rows that grow in a random order make SQLite move them between pages. */
TEST(deleted_records_leave_no_copy_in_the_file)
{
    enum { ROUNDS = 6, RECORDS = 3000 };
    struct buffer bytes = {0};
    uint64_t seed = 5;

    for (int round = 1; round <= ROUNDS; round++) {
        struct store *store = open_store(0);
        struct record_source records = store_records(store);

        for (int64_t key = 1; key <= RECORDS; key++) {
            bytes.length = 0;
            for (uint64_t words = 1 + draw(&seed, 20 * (uint64_t)round); words; words--)
                buffer_add_string(&bytes, key % 2 ? "SECRET" : "public");
            if (round == ROUNDS && key % 2)
                records.put(records.context, key, 0, NO_TEXT);
            else if (round < ROUNDS && draw(&seed, 2))
                records.put(records.context, key, 0, buffer_text(&bytes));
        }
        store_close(store);
        assert_int_equal(main_file_contains("SECRET"), round < ROUNDS);
    }
    assert_true(main_file_contains("public"));
    buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(a_result_is_offered_only_once_it_is_durable),
        IN_NEW_FOLDER(a_backlog_keeps_its_order_across_journals_and_restarts),
        IN_NEW_FOLDER(a_crash_loses_no_commit_and_a_reader_sees_the_tail),
        IN_NEW_FOLDER(records_match_a_model_through_eviction_recovery_and_readers),
        IN_NEW_FOLDER(a_failed_commit_is_never_durable_and_memory_is_discarded),
        IN_NEW_FOLDER(a_store_that_is_locked_newer_or_incomplete_is_refused),
        IN_NEW_FOLDER(a_log_that_ends_early_is_reported),
        IN_NEW_FOLDER(changed_bytes_are_reported_and_never_used),
        IN_NEW_FOLDER(deleted_records_leave_no_copy_in_the_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
