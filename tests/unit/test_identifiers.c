/* Which numbers name a patient, which are linked, and which a merge pairs. */
#include "tests/unit/mapped.h"

static const struct subject *with_segments(const char *pid_2_and_3, const char *mrg)
{
    struct buffer text = {0};

    buffer_printf(&text, MSH("ADT^A40") "PID||%s\rMRG|%s", pid_2_and_3, mrg);

    const char *kept = arena_copy(&arena, buffer_text(&text)).at;
    buffer_free(&text);
    return subjects(kept, 1);
}

/* The patient's number, and then those that are linked to it. */
static void assert_numbers(const char *pid_2_and_3, const char *expected)
{
    const struct person_facts *person = &with_segments(pid_2_and_3, "")->person;
    struct buffer found = {0};

    buffer_add(&found, person->id.number);
    for (size_t i = 0; i < person->other_numbers.count; i++)
        buffer_printf(&found, " %.*s", TEXT_ARGS(person->other_numbers.items[i].number));
    assert_string_equal(buffer_string(&found), expected);
    buffer_free(&found);
}

static void assert_merge(const char *pid_2_and_3, const char *mrg, const char *expected)
{
    const struct prior_facts *prior = &with_segments(pid_2_and_3, mrg)->prior;
    struct buffer found = {0};

    buffer_printf(&found, "%.*s>%.*s%s", TEXT_ARGS(prior->id.number),
                  TEXT_ARGS(prior->successor.number), prior->unpaired ? "unpaired" : "");
    assert_string_equal(buffer_string(&found), expected);
    buffer_free(&found);
}

TEST(a_number_has_an_authority_an_oid_and_a_type)
{
    const struct person_facts *person =
        &with_segments("|5^^^H&1.2&ISO^mrn~6^^^&1.3^pi", "")->person;

    assert_text(person->id.authority, "H");
    assert_text(person->id.oid, "1.2");
    assert_text(person->id.type, "MR");
    assert_text(person->other_numbers.items->authority, "1.3");
    assert_text(person->other_numbers.items->type, "PI");
}

TEST(only_record_and_national_numbers_are_linked)
{
    assert_numbers("|9990000018^^^NHS^NH~1^^^A^MR~2^^^B^MRN~3^^^A^PI", "1 9990000018 2 3");
    assert_numbers("|1^^^A^MR~2^^^A^AN~3^^^A^VN~4^^^US^SS~5^^^A~6^^^A^CHI", "1");
    assert_numbers("|1^^^A^MR~1^^^A^MRN~2^^^B^MR~2^^^B^MR", "1 2");
    assert_numbers("|1^^^A~9990000018^^^NHS^NH", "1 9990000018");
    assert_numbers("|4^^^US^SS~9990000018^^^NHS^NH", "4");
    assert_true(mapping_add_link_type(mapping, "chi", &err));
    assert_false(mapping_add_link_type(mapping, "an", &err));
    assert_numbers("|1^^^A^MR~6^^^A^CHI", "1 6");
}

TEST(a_placeholder_links_nobody)
{
    assert_numbers("|1^^^A^MR~9999999999^^^NHS^NH~000 000 0000^^^NHS^NH~0^^^B^MR", "1");
    assert_numbers("|1^^^A^MR~1234567890^^^NHS^NH~Unknown^^^B^MR~XXXX^^^C^MR~-^^^D^MR", "1");
    assert_numbers("|555555^^^A^MR~9990000018^^^NHS^NH", "555555");
    assert_numbers("|11^^^A^MR~22^^^B^MR", "11 22");
}

TEST(a_placeholder_or_an_account_names_the_patient_only_as_a_last_resort)
{
    assert_numbers("|0000000^^^A^MR~9990000018^^^NHS^NH", "9990000018");
    assert_numbers("|1111111111^^^NHS^NH~7^^^A^PI", "7");
    assert_numbers("|A1^^^A^AN~7^^^A^PI", "7");
    assert_numbers("|A1^^^A^AN", "A1");
}

TEST(pid_2_serves_when_pid_3_is_empty)
{
    assert_numbers("7^^^A|", "7");
    assert_text(facts.subjects.items->person.identifiers_echo, "7^^^A");
    assert_numbers("7^^^A|8^^^A", "8");
}

TEST(a_merge_pairs_numbers_of_one_type)
{
    assert_merge("|1^^^A^MR", "2^^^A^MRN", "2>1");
    assert_merge("|1^^^A^MR", "2", "2>1");
    assert_merge("|1^^^A^MR", "2^^^B^MR", "2>1");
    assert_merge("|1^^^A^MR", "", ">");
    assert_merge("|1^^^A^MR", "2^^^A^PI", ">unpaired");
    assert_merge("|1^^^A^MR~3^^^A^PI", "2^^^A^PI", "2>3");
    assert_merge("|1^^^A^MR~3^^^A^PI", "2^^^A^PI~4^^^A^MR", "4>1");
    assert_merge("|1^^^A^MR~3^^^A^PI", "1^^^A^MR~2^^^A^PI", "2>3");
    assert_merge("|1^^^A^MR~3^^^B^MR", "2^^^B^MR", "2>3");
    assert_merge("|1^^^A^MR~3^^^NHS^NH", "2^^^NHS", "2>3");
    assert_merge("|1^^^A^MR~3^^^NHS^NH", "9999999999^^^NHS^NH", ">unpaired");
    assert_merge("|1^^^A^MR~3^^^A^AN", "2^^^A^AN", ">unpaired");
}

TEST(mrg_4_pairs_with_pid_2)
{
    assert_merge("5^^^E|1^^^A^MR", "|||6^^^E", "6>5");
    assert_merge("5^^^E|1^^^A^MR", "2^^^A^MR|||6^^^E", "2>1");
    assert_merge("|1^^^A^MR", "|||6^^^E", ">unpaired");
    assert_merge("|1^^^A^MR", "|||6^^^A^MR", "6>1");
}

TEST(each_pid_of_an_unlink_is_a_subject)
{
    assert_text(subjects(MSH("ADT^A37") PID "PV1||I\rPID|||2^^^H^MR", 2)[1].person.id.number, "2");
    assert_int_equal(facts.event, EVENT_UNLINK);
    assert_text(subjects(MSH("ADT^A37") PID "MRG|2^^^H^MR", 1)->prior.id.number, "2");
}

TEST(a_senders_authority_fills_only_a_gap)
{
    assert_true(mapping_add_sender(mapping, &(struct sender_rule){"a", .authority = "GEN"}, &err));

    const struct subject *subject =
        with_segments("|1~2^^^B^MR~9990000018^^^^NH~3^^^^PI", "4^^^^PI");
    assert_text(subject->person.id.authority, "B");
    assert_text(subject->person.other_numbers.items[0].authority, "");
    assert_text(subject->prior.id.authority, "GEN");
    assert_text(subject->prior.successor.authority, "GEN");
    assert_text(with_segments("|1", "")->person.id.authority, "GEN");
    assert_text(facts.sender_authority, "GEN");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_MAPPING(a_number_has_an_authority_an_oid_and_a_type),
        WITH_MAPPING(only_record_and_national_numbers_are_linked),
        WITH_MAPPING(a_placeholder_links_nobody),
        WITH_MAPPING(a_placeholder_or_an_account_names_the_patient_only_as_a_last_resort),
        WITH_MAPPING(pid_2_serves_when_pid_3_is_empty),
        WITH_MAPPING(a_merge_pairs_numbers_of_one_type),
        WITH_MAPPING(mrg_4_pairs_with_pid_2),
        WITH_MAPPING(each_pid_of_an_unlink_is_a_subject),
        WITH_MAPPING(a_senders_authority_fills_only_a_gap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
