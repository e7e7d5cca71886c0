/* The store against models in memory, through crashes; and what it gives a rebuild. */
#include "base/memory.h"
#include "store/reader.h"
#include "tests/unit/live_store.h"

#include <poll.h>

static struct store_reader *open_reader(void)
{
    struct store_reader *reader = store_reader_open(&(struct store_config){folder.text}, &err);

    assert_non_null(reader);
    return reader;
}

/* Adds a message about the patient, or with no bytes a slice of a job, with `count` results. Each
 * ORU is its result's id. */
static uint64_t add(struct text bytes, int64_t patient_key, int count, int first_id)
{
    struct issued_result *results = xcalloc((size_t)count, sizeof *results);
    struct issued_result **pointers = xcalloc((size_t)count, sizeof(struct issued_result *));
    struct delivery *deliveries = xcalloc((size_t)count, sizeof *deliveries);
    struct engine_output output = {.is_job = !bytes.length,
                                   .facts.sent = START,
                                   .results = {pointers, (size_t)count},
                                   .mentions = {&(struct mention){patient_key}, 1}};

    for (int i = 0; i < count; i++) {
        pointers[i] = &results[i];
        snprintf(results[i].result.id, sizeof results[i].result.id, "%d", first_id + i);
        deliveries[i] = (struct delivery){WARD, text_of(results[i].result.id)};
        results[i].patient_key = patient_key;
        results[i].deliveries = &deliveries[i];
        results[i].delivery_count = 1;
    }

    uint64_t ticket = store_add(store, &(struct arrival){bytes, START}, &output);

    free(results);
    free(pointers);
    free(deliveries);
    return ticket;
}

/* As the daemon does it. */
static void await(uint64_t ticket)
{
    store_commit(store);
    while (store_durable(store) < ticket) {
        assert_int_equal(poll(&(struct pollfd){store_fd(store), POLLIN}, 1, 60000), 1);
        assert_true(store_poll(store, &err));
    }
}

TEST(nothing_is_durable_sent_or_seen_before_its_commit)
{
    struct queued head;

    start((struct retention_config){0});

    uint64_t ticket = add(TEXT("one"), 100, 1, 1);
    struct engine_output resent = {VERDICT_RESENT}, reply = {VERDICT_ACK};

    assert_true(store_add(store, &(struct arrival){TEXT("one")}, &resent) == ticket);
    store_add(store, &(struct arrival){TEXT("ack")}, &reply);
    assert_true(store_durable(store) < ticket);
    assert_false(store_queue_head(store, WARD, &head));
    assert_int_equal(ask("SELECT count(*) FROM messages"), 0);
    assert_true(store_commit(store) && store_durable(store) == ticket);
    assert_true(store_queue_head(store, WARD, &head));
    assert_int_equal(ask("SELECT count(*) FROM messages"), 1);
    assert_false(store_commit(store));

    /* A ticket that a failure has lost is never given again. */
    ticket = add(TEXT("two"), 100, 1, 2);
    assert_true(store_recover(store, &err));
    assert_true(store_durable(store) < ticket && add(TEXT("two"), 100, 1, 2) > ticket);
    stop();
}

enum { MOST_RESULTS = 20000, KEYS = 40 };

struct model {
    int made;
    int queue[2 * MOST_RESULTS], first, end;
    bool parked[MOST_RESULTS];
    int parked_count;
    int versions[KEYS]; /* of each record; 0 if it is absent */
};

static struct text record_of(int key, int version, char *bytes)
{
    memset(bytes, 'a' + key % 26, 3000);
    snprintf(bytes, 20, "%d", version);
    return (struct text){bytes, version ? 20 + (size_t)version * 131 % 2900 : 0};
}

static void change_record(struct model *model, uint64_t *seed)
{
    struct record_source records = store_records(store);
    int key = (int)draw(seed, KEYS);
    char bytes[3000];

    model->versions[key] = draw(seed, 5) ? 1 + (int)draw(seed, 1000) : 0;
    records.put(records.context, key - KEYS / 2, key % 3 ? 1000 + key % 3 : 0,
                record_of(key, model->versions[key], bytes));
}

static void take_head(struct model *model, bool park)
{
    struct queued head;

    assert_int_equal(store_queue_head(store, WARD, &head), model->first < model->end);
    if (model->first == model->end)
        return;

    int id = model->queue[model->first++];
    char expected[RESULT_ID_LENGTH];

    snprintf(expected, sizeof expected, "%d", id);
    assert_text(head.id, expected);
    assert_text(head.bytes, expected);
    if (park)
        store_queue_park(store, WARD, head.position, TEXT("AE"), START);
    else
        store_queue_delivered(store, WARD, head.position, START);
    model->parked[id] = park;
    model->parked_count += park;
}

static void retry_one(struct model *model, int after)
{
    struct parked parked;
    int id = after + 1;

    while (id <= model->made && !model->parked[id])
        id++;
    assert_int_equal(store_parked_next(store, WARD, after, &parked), id <= model->made);
    if (id > model->made)
        return;
    assert_int_equal(parked.number, id);
    assert_true(store_parked_retry(store, WARD, id, START));
    model->parked[id] = false;
    model->parked_count--;
    model->queue[model->end++] = id;
}

static void assert_agrees(const struct model *model, struct record_source records,
                          const struct queue_status *queue)
{
    char expected[3000];
    struct text bytes;

    assert_int_equal(queue->waiting, model->end - model->first);
    assert_int_equal(queue->parked, model->parked_count);
    for (int key = 0; key < KEYS; key++) {
        assert_true(records.get(records.context, key - KEYS / 2, &bytes, &err));
        assert_true(text_equal(bytes, record_of(key, model->versions[key], expected)));
    }
}

/* The queue grows long and drains again, and one transaction in four is lost. */
TEST(queues_and_records_agree_with_a_model_through_crashes)
{
    static struct model model, committed;
    uint64_t seed = 1;
    struct queue_status queue;
    int longest = 0;

    start((struct retention_config){0});
    store_name_queue(store, WARD, "ward");
    assert_true(store_sync(store, &err));
    for (int turn = 0; turn < 240; turn++) {
        int count = (int)draw(&seed, turn / 40 % 2 ? 5 : 70);

        for (uint64_t taken = draw(&seed, turn / 40 % 2 ? 70 : 20); taken > 0; taken--)
            take_head(&model, draw(&seed, 8) == 0);
        retry_one(&model, (int)draw(&seed, (uint64_t)model.made + 1));

        uint64_t ticket = add(TEXT("message"), 100 + turn % 7, count, model.made + 1);
        while (count--)
            model.queue[model.end++] = ++model.made;
        for (int i = 0; i < 5; i++)
            change_record(&model, &seed);
        if (draw(&seed, 4)) {
            await(ticket);
            committed = model;
        } else {
            assert_true(store_recover(store, &err));
            model = committed;
        }
        assert_true(store_queue_status(store, 0, &queue));
        assert_agrees(&model, store_records(store), &queue);

        struct store_reader *reader = open_reader();

        assert_true(store_reader_queue_status(reader, 0, &queue));
        assert_agrees(&model, store_reader_records(reader), &queue);
        store_reader_close(reader);
        longest = GREATER(longest, model.end - model.first);
    }
    assert_true(longest > 500 && model.end - model.first < 100);
    stop();
}

/* The cache holds few of the records, so reads reach the table while commits are under way. */
TEST(what_is_read_during_a_commit_is_never_stale_and_nothing_is_sent_before_it_ends)
{
    static struct model model;
    uint64_t seed = 2, ticket = 0, tickets[600] = {0};
    struct queued head;
    int overlaps = 0, sent = 0;

    start((struct retention_config){0});
    store_close(store);
    store = store_open(&(struct store_config){folder.text, .cache_records = KEYS / 4}, &err);
    for (int turn = 0; turn < (int)COUNT_OF(tickets); turn++) {
        for (uint64_t left = draw(&seed, 12); left > 0; left--)
            change_record(&model, &seed);
        add(TEXT("message"), 100 + turn % 7, 0, 0);
        tickets[turn] = ticket = add(TEXT("another"), 200 + turn, 1, turn);
        store_commit(store);
        overlaps += store_durable(store) < ticket;
        assert_true(store_add(store, &(struct arrival){TEXT("another")},
                              &(struct engine_output){VERDICT_RESENT}) >= ticket);
        assert_agrees(&model, store_records(store), &(struct queue_status){0});
        for (; store_queue_head(store, WARD, &head); sent++) {
            assert_true(tickets[sent] <= store_durable(store) && head.number == sent + 1);
            store_queue_delivered(store, WARD, head.position, START);
        }
        assert_true(store_poll(store, &err));
    }
    await(ticket);
    assert_true(overlaps > 300 && sent > 300);
    assert_true(store_recover(store, &err));
    assert_agrees(&model, store_records(store), &(struct queue_status){0});
    assert_int_equal(ask("SELECT count(*) FROM messages"), 2 * COUNT_OF(tickets));
    stop();
}

/* Joins the patient's messages. */
static void assert_messages(struct record_source records, int64_t patient_key, const char *expected)
{
    struct buffer all = {0};
    struct past_message message = {0};

    do {
        assert_true(
            records.next_message(records.context, patient_key, message.number, &message, &err));
        buffer_add(&all, message.bytes);
    } while (message.number);
    assert_text(buffer_text(&all), expected);
    buffer_free(&all);
}

TEST(a_rebuild_gets_a_patients_messages_indexed_committed_or_not)
{
    start((struct retention_config){0});

    struct record_source records = store_records(store);

    add(TEXT("a"), 100, 1, 1);
    for (int i = 0; i < 1500; i++)
        add(TEXT("other"), 200, 0, 0);
    add(NO_TEXT, 100, 1, 2);
    add(NO_TEXT, 100, 0, 0);
    store_add(store, &(struct arrival){TEXT("q"), .quarantined = true},
              &(struct engine_output){.mentions = {&(struct mention){100}, 1}});
    await(add(TEXT("b"), 100, 0, 0));
    add(TEXT("c"), 100, 0, 0);
    assert_messages(records, 100, "abc");
    assert_int_equal(records.last_message(records.context), 1505);
    assert_int_equal(store_status(store).totals.messages, 1504);

    struct store_reader *reader = open_reader();

    assert_messages(store_reader_records(reader), 100, "ab");
    store_reader_close(reader);
    assert_true(store_recover(store, &err));
    assert_messages(records, 100, "ab");
    stop();
}

TEST(a_message_that_is_moved_outlives_its_first_patients_key)
{
    struct moved_message moves[] = {{1, 100, 200}, {3, 100, 200}, {3, 100, 300}};

    start((struct retention_config){0});

    struct record_source records = store_records(store);

    records.put(records.context, 100, 100, TEXT("patient"));
    add(TEXT("a"), 100, 1, 1);
    add(TEXT("b"), 100, 0, 0);
    add(TEXT("c"), 100, 0, 0);
    store_add(store, &(struct arrival){0},
              &(struct engine_output){.is_job = true, .moved_messages = {moves, COUNT_OF(moves)}});
    assert_messages(records, 100, "b");
    records.put(records.context, 100, 100, NO_TEXT);
    assert_true(store_sync(store, &err) && store_recover(store, &err));
    assert_int_equal(ask("SELECT live FROM keys WHERE owner = 100"), 0);
    assert_messages(records, 200, "ac");
    assert_messages(records, 300, "c");
    stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(nothing_is_durable_sent_or_seen_before_its_commit),
        IN_NEW_FOLDER(queues_and_records_agree_with_a_model_through_crashes),
        IN_NEW_FOLDER(
            what_is_read_during_a_commit_is_never_stale_and_nothing_is_sent_before_it_ends),
        IN_NEW_FOLDER(a_rebuild_gets_a_patients_messages_indexed_committed_or_not),
        IN_NEW_FOLDER(a_message_that_is_moved_outlives_its_first_patients_key),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
