/* Which patient, time and code a message's facts belong to. */
#include "tests/unit/mapped.h"

TEST(events_come_from_msh_9_or_evn_1)
{
    subjects(MSH("ADT") "EVN|A03\r" PID, 1);
    assert_int_equal(facts.event, EVENT_DISCHARGE);
    subjects(MSH("ORU^R01") PID "OBR|1||9^" OWN_NAMESPACE, 0);
    assert_int_equal(facts.event, EVENT_OWN_RESULT);
    subjects(MSH("ORM^O01") "ORC|NW", 0);
    assert_int_equal(facts.event, EVENT_UNUSED);
    assert_int_equal(outcome(MSH("OUL^R22") "SPM|1"), MAPPING_NO_PATIENT);
    assert_int_equal(outcome(MSH("ADT^A01") "PID|||\"\"^^^H"), MAPPING_NO_PATIENT);
    assert_int_equal(outcome(MSH("ADT^A01") "PID|||M\xDC"
                                            "1"),
                     MAPPING_NO_PATIENT);
    assert_int_equal(outcome("MSH|^~\\&|||||soon||ADT^A01\r" PID), MAPPING_NO_TIME);
}

TEST(the_patient_is_the_preferred_repetition)
{
    const char *text = MSH("ADT^A40") "PID|||\"\"^^^H^MR~9^^^NHS^NH~5^^^&1.2&ISO^MRN~7^^^H^MR\r"
                                      "MRG|8^^^NHS^NH~4^^^&1.2&ISO^MRN~6^^^H^MR";
    const struct subject *subject = subjects(text, 1);

    assert_text(subject->person.id.number, "5");
    assert_text(subject->person.id.authority, "1.2");
    assert_text(subject->prior.id.number, "4");
    mapping_set_patient_id(mapping, "mr", "H");
    subject = subjects(text, 1);
    assert_text(subject->person.id.number, "7");
    assert_text(subject->prior.id.number, "6");
}

TEST(segments_under_a_pid_that_names_nobody_go_to_no_other_patient)
{
    const struct subject *subject =
        subjects(MSH("ORU^R01") PID "OBR|1||||||202603100700\rOBX|||8867-4||70\r"
                                    "PID|2\rOBX|||8867-4||180\rPID|3||3\rOBX|||8867-4||90",
                 2);

    assert_int_equal(facts.subjects_left_out, 1);
    assert_int_equal(subject[0].observations.count, 1);
    assert_int_equal(subject[1].observations.items[0].time, EIGHT_O_CLOCK);
}

TEST(each_pair_of_a_move_is_a_subject)
{
    const struct subject *subject =
        subjects(MSH("ADT^A45") PID "MRG|||A1||V1\rPV1||I\rMRG|||A1||V2\rPV1||E", 2);

    assert_text(subject[1].person.id.number, "1");
    assert_text(subject[1].prior.visit, "V2");
    assert_int_equal(subject[1].visit.class, CLASS_EMERGENCY);
}

TEST(a_placeholder_is_no_birth_date)
{
    assert_int_equal(subjects(MSH("ADT^A01") "PID|||1||||195804", 1)->person.birth_date, 19580400);
    assert_int_equal(subjects(MSH("ADT^A01") "PID|||1||||19000101", 1)->person.birth_date, 0);
    assert_int_equal(subjects(MSH("ADT^A01") "PID|||1||||99991231", 1)->person.birth_date, 0);
}

TEST(diagnoses_are_ranked_and_given_a_system)
{
    const struct diagnosis *items =
        subjects(MSH("BAR^P01") PID
                 "DG1|1||e11.9\rDG1|2|I9|V58.67||||||||||||2\r"
                 "DG1|3||44054006^^SCT^E11.2^^ICD-10||||||||||||1\rDG1|4||250.00",
                 1)
            ->diagnoses.items;
    const char *const codes[] = {"E112", "V5867", "E119", "25000"};

    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        assert_text(items[i].code, codes[i]);
        assert_int_equal(items[i].system, i % 2 ? CODES_ICD9 : CODES_ICD10);
    }
}

TEST(a_code_has_one_identity_in_any_triplet_or_spelling)
{
    const struct observation *found = observations(
        MSH("ORU^R01") PID "OBX|||8867-4^^LN||70\rOBX|||HR^^L^8867-4^^LOINC||70\rOBX|||8867-4||70\r"
                           "OBX|||8889-8^^LN||70\rOBX|||8867-4^^99LAB||70\r"
                           "OBX|||751-8^^LN^770-8^^LN||70|10*9/L",
        4);

    assert_true(found[0].code == found[1].code && found[1].code == found[2].code);
    assert_int_not_equal(found[0].code, found[3].code);
    assert_int_equal(facts.unmapped.count, 2);
}

TEST(a_vital_sign_needs_a_time_of_day)
{
    const struct observation *found =
        observations(MSH("ORU^R01") PID
                     "OBX|||8867-4||70|||||||||20260310\rOBX|||8867-4||70|||||||||20260301\r"
                     "OBX|||8867-4||70|||||||||10/03/26\rOBX|||1988-5||7|mg/L||||||||20260310\r"
                     "OBX|||8867-4||70|||||||||202603100901",
                     5);

    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(found[i].values[0].rejection,
                         i == 1 || i == 2 ? REJECTED_BAD_TIME : NOT_REJECTED);
        assert_int_equal(found[i].time,
                         i == 1 ? EIGHT_O_CLOCK - 8 * HOUR - 8 * DAY - 1 : EIGHT_O_CLOCK);
    }
    assert_int_equal(found[4].flags, READING_FUTURE);
}

TEST(a_specimen_dates_the_results_under_it)
{
    const struct observation *found =
        observations(MSH("OUL^R22") PID
                     "SPM|1||||||||||||||||202603100600\rOBR|1\rORC|SC\rOBX|||1988-5||7|mg/L\r"
                     "SPM|2\rOBR|2\rOBX|||1988-5||8|mg/L",
                     2);

    assert_int_equal(found[0].time, EIGHT_O_CLOCK - 2 * HOUR);
    assert_int_equal(found[1].time, EIGHT_O_CLOCK);
}

TEST(a_resend_has_the_same_fingerprint)
{
    static const char *const texts[] = {
        "MSH|^~\\&|A|B|||20260310080000||ORU|M1\rPID|||1\rOBR|1||||||202603100700\r",
        "MSH|^~\\&|A|B|||202603110900-0500||ORU|M1\r\n\r\nPID|||1\nOBR|1||||||202603100700",
        "MSH|^~\\&|A|B|||||ORU|M1\rPID|||1\rOBR|1||||||202603100700",
        "MSH|^~\\&|Z|B|||20260310080000||ORU|M1\rPID|||1\rOBR|1||||||202603100700",
        "MSH|^~\\&|A|B|||20260310080000||ORU|M1\rPID|||2\rOBR|1||||||202603100700",
    };
    uint64_t first[2];

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        subjects(texts[i], 1);
        if (i == 0)
            memcpy(first, facts.fingerprint, sizeof first);
        assert_int_equal(memcmp(first, facts.fingerprint, sizeof first) == 0, i < 3);
        assert_int_equal(facts.content_time, EIGHT_O_CLOCK - HOUR);
    }
}

TEST(an_order_for_a_test_is_not_its_result)
{
    const struct value_rule values[] = {{"POS", "yes"}};
    const struct observation_rule rule = {"HCG", NULL, "pregnant", NULL, values, 1};

    assert_true(mapping_add_observation(mapping, &rule, &err));
    assert_true(
        mapping_add_observation(mapping, &(struct observation_rule){"PT", NULL, "pregnant"}, &err));
    assert_int_equal(
        subjects(MSH("ORM^O01") PID "ORC|NW\rOBR|1|||PT^Pregnancy test", 1)->orders.count, 0);
    observations(MSH("ORM^O01") PID "ORC|NW\rOBR|1|||HCG^Urine hCG\rORC|NW\rOBR|2|||82810-3^^LN\r"
                                    "OBX|||8867-4||70",
                 0);
    assert_int_equal(facts.subjects.items->orders.count, 0);
}

TEST(bad_rules_are_refused)
{
    const struct value_rule muddled[] = {{"Muddled", "Q"}};
    const struct observation_rule observation_rules[] = {
        {"", NULL, "pulse"},
        {"1", NULL, "puls"},
        {"1", NULL, "news2"},
        {"1", NULL, "pulse", "kg"},
        {"1", NULL, "consciousness", NULL, muddled, 1},
    };
    const struct field_rule field_rules[] = {
        {"pulse", "ZVS-1"},
        {"pregnant"},
        {"pregnant", "PV1"},
        {"pregnant", "PV1-0"},
        {"pregnant", "PV1-2.x"},
        {"pregnant", "PV1-1000"},
        {"arrival_mode", NULL, "horse"},
    };

    for (size_t i = 0; i < COUNT_OF(observation_rules); i++)
        assert_false(mapping_add_observation(mapping, &observation_rules[i], &err));
    for (size_t i = 0; i < COUNT_OF(field_rules); i++)
        assert_false(mapping_add_field(mapping, &field_rules[i], &err));
    assert_true(
        mapping_add_observation(mapping, &(struct observation_rule){"1", "LN", "pulse"}, &err));
    assert_false(
        mapping_add_observation(mapping, &(struct observation_rule){"1", "LOINC", "gcs"}, &err));
}

TEST(a_reply_and_an_archive_are_known_by_their_header)
{
    subjects(MSH("ACK^R01") "MSA|AA|1", 0);
    assert_int_equal(facts.event, EVENT_ACK);
    subjects("MSH|^~\\&|PAS^1.2|B|||20260310||ADT^A01|1|P^R\r" PID, 1);
    assert_true(facts.is_from_archive);
    assert_text(facts.sending_application, "PAS");
    subjects("MSH|^~\\&|PAS|B|||20260310||ADT^A01|1|P^T\r" PID, 1);
    assert_false(facts.is_from_archive);
}

TEST(only_a_p12_changes_single_diagnoses)
{
#define DG1S "DG1|1||J18.9|||||||||||||||||D1^EHR|A\rDG1|2|||||||||||||||||||D1|D\r"
    const struct subject *subject = subjects(MSH("BAR^P12") PID DG1S, 1);

    assert_true(subject->updates_diagnoses && subject->diagnoses.count == 2);
    assert_true(!subject->diagnoses.items[0].deleted && subject->diagnoses.items[1].deleted);
    assert_int_not_equal(subject->diagnoses.items[0].id, 0);
    assert_int_equal(subject->diagnoses.items[0].id, subject->diagnoses.items[1].id);
    subject = subjects(MSH("BAR^P05") PID DG1S, 1);
    assert_true(!subject->updates_diagnoses && subject->diagnoses.count == 1);
}

TEST(a_site_gives_its_own_meaning_to_a_disposition)
{
#define LEFT(code) MSH("ADT^A03") PID "PV1||||||||||||||||||||||||||||||||||||" code
    assert_true(mapping_add_disposition(mapping, (struct value_rule){"4", "Died"}, &err));
    assert_true(mapping_add_disposition(mapping, (struct value_rule){"9", "unknown"}, &err));
    assert_false(mapping_add_disposition(mapping, (struct value_rule){"4", "home"}, &err));
    assert_false(mapping_add_disposition(mapping, (struct value_rule){"5", "away"}, &err));
    assert_text(subjects(LEFT("4^Patient died"), 1)->visit.disposition, "20");
    assert_text(subjects(LEFT("9"), 1)->visit.disposition, "");
    assert_text(subjects(LEFT("06"), 1)->visit.disposition, "06");
}

TEST(msh_18_is_found_behind_a_character_that_ends_in_a_bar)
{
    subjects("MSH|^~\\&|A|\xB0||||20260310||ADT^A01|1|P|2.5||||||BIG-5\r" PID, 1);
    assert_text(facts.sending_facility, "院");
    subjects("MSH|^~\\&|\x81||\x81||||20260310||ADT^A01|1|P|2.5||||||GB 18030-2000\r" PID, 1);
    assert_text(facts.sending_facility, "亅");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_MAPPING(events_come_from_msh_9_or_evn_1),
        WITH_MAPPING(the_patient_is_the_preferred_repetition),
        WITH_MAPPING(segments_under_a_pid_that_names_nobody_go_to_no_other_patient),
        WITH_MAPPING(each_pair_of_a_move_is_a_subject),
        WITH_MAPPING(a_placeholder_is_no_birth_date),
        WITH_MAPPING(diagnoses_are_ranked_and_given_a_system),
        WITH_MAPPING(a_code_has_one_identity_in_any_triplet_or_spelling),
        WITH_MAPPING(a_vital_sign_needs_a_time_of_day),
        WITH_MAPPING(a_specimen_dates_the_results_under_it),
        WITH_MAPPING(a_resend_has_the_same_fingerprint),
        WITH_MAPPING(an_order_for_a_test_is_not_its_result),
        WITH_MAPPING(bad_rules_are_refused),
        WITH_MAPPING(a_reply_and_an_archive_are_known_by_their_header),
        WITH_MAPPING(only_a_p12_changes_single_diagnoses),
        WITH_MAPPING(a_site_gives_its_own_meaning_to_a_disposition),
        WITH_MAPPING(msh_18_is_found_behind_a_character_that_ends_in_a_bar),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
