/* Many erasures from a store whose rows retention has moved about. ACUITY_TORTURE makes it more. */
#include "admin/requests.h"
#include "base/memory.h"
#include "store/tables/row.h"
#include "tests/unit/live_store.h"

enum { SECRET_BYTES = 32 };

static struct buffer read_files(void)
{
    static const char *const names[] = {MAIN_FILE, MAIN_FILE "-wal"};
    struct buffer all = {0};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct path path = path_in(folder.text, names[i]);
        size_t size = (size_t)file_size(path.text);
        FILE *file = fopen(path.text, "rbe");

        if (!file)
            continue;
        all.length += fread(buffer_reserve(&all, size), 1, size, file);
        fclose(file);
    }
    return all;
}

/* Adds every live key to the buffer. */
static void read_secrets(struct buffer *secrets)
{
    struct rows *rows = db_query(store->db, "SELECT secret FROM keys WHERE live = 1", NULL);

    while (db_next(store->db, rows))
        buffer_add(secrets, column_bytes(rows, 0));
}

static int by_secret(const void *a, const void *b)
{
    return memcmp(a, b, SECRET_BYTES);
}

/* How often any of the secrets is in the bytes. */
static int64_t count_secrets(struct text bytes, struct buffer *secrets)
{
    static bool may_start[1 << 16];
    size_t count = secrets->length / SECRET_BYTES;
    int64_t found = 0;
    uint16_t start = 0;

    if (!count)
        return 0;
    qsort(secrets->bytes, count, SECRET_BYTES, by_secret);
    for (size_t i = 0; i < count; i++) {
        memcpy(&start, secrets->bytes + i * SECRET_BYTES, sizeof start);
        may_start[start] = true;
    }
    for (size_t i = 0; i + SECRET_BYTES <= bytes.length; i++) {
        memcpy(&start, bytes.at + i, sizeof start);
        found += may_start[start] &&
                 bsearch(bytes.at + i, secrets->bytes, count, SECRET_BYTES, by_secret);
    }
    return found;
}

static bool is_spared(long patient)
{
    return patient % 5 == 0;
}

static void assert_only_the_spared_are_named(struct text bytes, int patients)
{
    bool *named = xcalloc((size_t)patients, sizeof *named);

    for (const char *at = bytes.at, *end = at + bytes.length;
         (at = memmem(at, (size_t)(end - at), "QX00", 4)); at++) {
        char digits[7] = "";

        memcpy(digits, at + 2, 6);
        if (strspn(digits, "0123456789") == 6)
            named[strtol(digits, NULL, 10) % patients] = true;
    }
    for (int patient = 0; patient < patients; patient++)
        assert_int_equal(named[patient], is_spared(patient));
    free(named);
}

static void fill(int patients)
{
    uint64_t seed = 1;

    for (int patient = 0; patient < patients; patient++) {
        receive_pulse(ON(0), patient);
        if (draw(&seed, 4) == 0)
            receive(ON(0), "SIU^S12", patient, "SCH|1");
    }
    deliver(patients / 2);
    for (int i = 0; i < patients / 2; i++)
        receive(ON(100), "ORU^R01", (int)draw(&seed, (uint64_t)patients), VISIT("I", "V2") PULSE);
    run_retention(100);
    for (int i = 0; i < patients / 8; i++)
        receive(ON(100), "SIU^S12", (int)draw(&seed, (uint64_t)patients), "SCH|2");
    assert_true(store_sync(store, &err));
}

static void erase_most(int patients)
{
    struct settings *defaults = settings_load(NULL, &err);
    struct admin_client *client =
        admin_connect(&(struct store_config){folder.text}, &defaults->scoring, 0, false, &err);
    struct erasure_report report;
    char number[16];

    assert_non_null(client);
    for (int i = 0; i < patients; i++) {
        int patient = i * 7 % patients;

        if (is_spared(patient))
            continue;
        snprintf(number, sizeof number, "QX%06d", patient);
        assert_true(
            request_erase(client, (struct patient_number){text_of(number)}, true, &report, &err));
        assert_int_equal(report.numbers, 1);
    }
    admin_disconnect(client);
    settings_free(defaults);
}

TEST(erasures_after_retention_leave_no_number_and_no_key)
{
    int patients = getenv("ACUITY_TORTURE") ? 6000 : 600;
    struct buffer secrets = {0};

    start((struct retention_config){30, 30});
    fill(patients);
    read_secrets(&secrets);
    stop();
    erase_most(patients);

    struct buffer files = read_files();
    int64_t live = ask("SELECT count(*) FROM keys WHERE live = 1");

    assert_only_the_spared_are_named(buffer_text(&files), patients);
    assert_int_equal(count_secrets(buffer_text(&files), &secrets), live);
    assert_int_equal(ask("SELECT count(*) FROM keys WHERE live = 1 AND owner IS NOT NULL AND owner"
                         " NOT IN (SELECT key FROM records)"),
                     0);
    assert_true(live > 0 && (size_t)live < secrets.length / SECRET_BYTES / 4);
    buffer_free(&files);
    buffer_free(&secrets);
}

TEST(an_audit_line_outlives_its_patients_name)
{
    static const char name_sql[] = "SELECT count(*) FROM audit a JOIN identities i"
                                   " ON i.number = a.identity WHERE patient = 'QX000002'";

    start((struct retention_config){0});
    receive_pulse(ON(0), 2);
    receive_pulse(ON(0), 1);
    row_insert(
        store, TABLE_AUDIT,
        ROW(NUMBER(1), NUMBER(START), WORDS(TEXT("root")), WORDS(TEXT("explain")), NUMBER(1)));
    stop();
    assert_int_equal(ask(name_sql), 1);
    erase_most(3);
    assert_int_equal(ask(name_sql), 0);
    assert_int_equal(ask("SELECT count(*) FROM audit WHERE command = 'explain'"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(erasures_after_retention_leave_no_number_and_no_key),
        IN_NEW_FOLDER(an_audit_line_outlives_its_patients_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
