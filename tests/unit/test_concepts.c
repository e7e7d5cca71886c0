/* The table of concepts, and what it refuses. */
#include "base/embed.h"
#include "scoring/concept_file.h"
#include "tests/unit/unit.h"

EMBED_FILE(shipped_concepts, "conf/concepts.csv")

static struct concept_row rows[CONCEPT_COUNT];
static struct arena arena;
static struct error err;

/* The shipped file, with one text replaced by another. */
static bool read_changed(const char *old, const char *new)
{
    struct text whole = shipped_concepts();
    const char *at = old ? strstr(whole.at, old) : whole.at + whole.length;
    struct buffer changed = {0};

    assert_non_null(at);
    buffer_add(&changed, text_head(whole, (size_t)(at - whole.at)));
    buffer_printf(&changed, "%s%s", new, at + (old ? strlen(old) : 0));
    memset(rows, 0, sizeof rows);

    bool read = concept_file_read(buffer_text(&changed), rows, &arena, &err);
    buffer_free(&changed);
    return read;
}

TEST(what_is_plausible_depends_on_age)
{
    assert_true(concept_is_plausible(CONCEPT_RESP_RATE, 85 * MILLIONTHS, 0));
    assert_true(concept_is_plausible(CONCEPT_RESP_RATE, 85 * MILLIONTHS, 15));
    assert_false(concept_is_plausible(CONCEPT_RESP_RATE, 85 * MILLIONTHS, 16));
    assert_false(concept_is_plausible(CONCEPT_RESP_RATE, 85 * MILLIONTHS, -1));
    assert_true(concept_is_plausible(CONCEPT_RESP_RATE, 80 * MILLIONTHS, -1));
    assert_false(concept_is_plausible(CONCEPT_GCS, 2, 40));
    assert_true(concept_is_plausible(CONCEPT_CONSCIOUSNESS, ACVPU_PAIN, 40));
}

TEST(a_row_is_all_that_a_concept_needs)
{
    assert_true(read_changed(
        NULL,
        "900,girth,girth,vital_sign,quantity,cm,,9.5 to 60 under 2|30 to 250,measurement,,94\n"));
    assert_string_equal(rows[900].name, "girth");
    assert_true(rows[900].is_vital_sign && rows[900].table == IN_MEASUREMENT);
    assert_true(rows[900].least == 9500000 && rows[900].most == 250 * MILLIONTHS);
    assert_null(rows[899].name);
}

TEST(a_faulty_row_is_refused)
{
    static const char *const faulty[] = {
        "6,girth,girth,observed,whole,,,1 to 2,,,\n",
        "-1,girth,girth,observed,whole,,,1 to 2,,,\n",
        "99999,girth,girth,observed,whole,,,1 to 2,,,\n",
        "900,pulse,girth,observed,whole,,,1 to 2,,,\n",
        "900,Girth!,girth,observed,whole,,,1 to 2,,,\n",
        "900,girth,,observed,whole,,,1 to 2,,,\n",
        "900,girth,girth,seen,whole,,,1 to 2,,,\n",
        "900,girth,girth,observed,answer,,,,,,\n",
        "900,girth,girth,observed,whole,,,,,,\n",
        "900,girth,girth,observed,whole,,,2 to 1,,,\n",
        "900,girth,girth,observed,whole,,,1 to 2 under 5,,,\n",
        "900,girth,girth,observed,whole,,,1 to 2 under 5|1 to 2 under 3|1 to 2,,,\n",
    };

    for (size_t i = 0; i < COUNT_OF(faulty); i++)
        assert_false(read_changed(NULL, faulty[i]));
}

TEST(a_stored_number_cannot_be_changed)
{
    assert_false(read_changed("\n6,pulse,", "\n40,pulse,"));
    assert_non_null(strstr(err.text, "CONCEPT_PULSE"));
    assert_false(read_changed("A|C|V|P|U", "A|V|C|P|U"));
    assert_true(read_changed("A|C|V|P|U", "A|C|V|P|U|asleep"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_plausible_depends_on_age),
        cmocka_unit_test(a_row_is_all_that_a_concept_needs),
        cmocka_unit_test(a_faulty_row_is_refused),
        cmocka_unit_test(a_stored_number_cannot_be_changed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
