/* Values as senders write them, each read from an OBX. */
#include "scoring/mapping/mapping.h"
#include "tests/unit/unit.h"

struct row {
    const char *measure, *value, *unit, *expected;
};

static struct timezone_rules *zone;

static void add_reading(struct buffer *out, const struct observation *observation)
{
    buffer_add_string(out, observation->flags & READING_BELOW ? "<" : "");
    buffer_add_string(out, observation->flags & READING_ABOVE ? ">" : "");
    buffer_add_string(out, observation->flags & READING_OR_EQUAL ? "=" : "");
    for (size_t i = 0; i < observation->value_count; i++) {
        const struct concept_value *value = &observation->values[i];

        buffer_add_string(out, i ? " " : "");
        if (value->rejection)
            buffer_add_string(out, rejections[value->rejection].name);
        else
            concept_add_value(out, value->concept, value->value);
        if (observation->value_count > 1 || value->concept == CONCEPT_ON_OXYGEN)
            buffer_add_string(out, value->rejection || !concepts[value->concept].unit
                                       ? ""
                                       : concepts[value->concept].unit);
    }
}

/* Returns how many rows fail, having printed each. */
static int check(const struct row *row)
{
    struct mapping *mapping = mapping_new(zone);
    struct buffer text = {0};
    struct buffer found = {0};
    struct arena arena = {0};
    struct facts facts;
    struct error err;

    assert_true(mapping_add_observation(mapping,
                                        &(struct observation_rule){"X", NULL, row->measure}, &err));
    buffer_printf(&text, "MSH|^~\\&|||||202603100800||ORU\rPID|||1\rOBX|||X||%s|%s", row->value,
                  row->unit);
    assert_int_equal(
        mapping_read(mapping, buffer_text(&text), FIRST_OCCURRENCE, &arena, &facts, &err),
        MAPPING_READ);
    if (facts.subjects.items[0].observations.count)
        add_reading(&found, facts.subjects.items[0].observations.items);

    bool right = text_is(buffer_text(&found), row->expected);
    if (!right)
        print_error("%s \"%s\" in \"%s\" gave \"%s\", not \"%s\"\n", row->measure, row->value,
                    row->unit, buffer_string(&found), row->expected);
    buffer_free(&text);
    buffer_free(&found);
    arena_free(&arena);
    mapping_free(mapping);
    return !right;
}

static void check_all(const struct row *rows, size_t count)
{
    int failures = 0;

    for (size_t i = 0; i < count; i++)
        failures += check(&rows[i]);
    assert_int_equal(failures, 0);
}

static const struct row numbers[] = {
    {"pulse", "+0112.0", "/min", "112"},
    {"pulse", " 72 ", "{beats}/min", "72"},
    {"pulse", "72 bpm", "", "72"},
    {"pulse", "132 bpm (irregular)", "", "132"},
    {"pulse", "132 AF", "/min", "132"},
    {"pulse", "132 yesterday", "/min", "unreadable"},
    {"temperature", "39.4 oral", "celcius", "39.4"},
    {"systolic_bp", "70/doppler", "", "70"},
    {"systolic_bp", "70/?", "", "70"},
    {"systolic_bp", "88/50 mmHg lying, left arm", "", "88"},
    {"blood_pressure", "12/8", "cmHg", "120mm[Hg] 80mm[Hg]"},
    {"blood_pressure", "120/2", "", "120mm[Hg] implausible"},
    {"blood_pressure", "refused", "", "unobtainable unobtainable"},
    {"diastolic_bp", "120/80", "", "unreadable"},
    {"wbc", "12500", "/uL", "12.5"},
    {"lactate", "18.016", "mg/dL", "2"},
    {"bilirubin", "2", "mg/dL", "34.208"},
    {"bilirubin", "2", "", "no_unit"},
    {"ph", "7.21", "", "7.21"},
    {"paco2", "6", "", "45.00372"},
    {"oxygen_flow", "35", "%", "1 35%"},
    {"fio2", "4", "L/min", "1 4L/min"},
    {"resp_rate", "85", "/min", "85"},
    {"resp_rate", "151", "/min", "implausible"},
    {"pulse", "72", "CD:9^BPM", "72"},
    {"pulse", "72", "264864^MDC_DIM_BEAT_PER_MIN^MDC", "72"},
    {"pulse", "72~72", "", "72"},
    {"pulse", "", "/min", ""},
    {"pulse", "^^", "/min", ""},
    {"pulse", "72~140", "", "unreadable"},
    {"pulse", "72^140", "", "unreadable"},
    {"pulse", "72 1", "", "unreadable"},
    {"pulse", "7 2", "", "unreadable"},
    {"pulse", "72?", "", "unreadable"},
    {"pulse", "7O", "", "unreadable"},
    {"pulse", "1e2", "", "unreadable"},
    {"pulse", "72/140", "", "unreadable"},
    {"pulse", "NaN", "", "unreadable"},
    {"pulse", "60-130", "", "inexact"},
    {"pulse", "^60^-^130", "", "inexact"},
    {"pulse", "<>^60", "", "unreadable"},
    {"pulse", "-999", "", "implausible"},
    {"pulse", "321", "", "implausible"},
    {"pulse", "0018446744073709551688", "", "implausible"},
    {"pulse", "72", "Hz", "unknown_unit"},
    {"pulse", "Patient refused", "", "unobtainable"},
    {"pulse", "3^Refused^L", "", "unobtainable"},
    {"resp_rate", "=^22", "", "22"},
    {"resp_rate", "<= 8", "", "<=8"},
    {"spo2", ">90", "%", ">90"},
    {"spo2", ">^90", "%", ">90"},
    {"spo2", "≥96", "%", ">=96"},
    {"spo2", "94%", "", "94"},
    {"spo2", "0.94", "", "94"},
    {"spo2", "0,94", "%", "94"},
    {"spo2", ".94", "1", "94"},
    {"spo2", "1.0", "", "100"},
    {"spo2", "1", "%", "implausible"},
    {"spo2", "101", "%", "implausible"},
    {"fio2", "0.28", "", "28"},
    {"fio2", "1", "", "100"},
    {"temperature", "37,5", "Cel", "37.5"},
    {"temperature", "35.05", "CEL", "35.05"},
    {"temperature", "95.09", "[degF]", "35.05"},
    {"temperature", "102.2", "", "39"},
    {"temperature", "102.2°F", "", "39"},
    {"temperature", "38", "deg C", "38"},
    {"temperature", "310.15", "K", "37"},
    {"temperature", "98.6", "Cel", "implausible"},
    {"temperature", "37", "F", "implausible"},
    {"temperature", "98.6 F", "Cel", "unreadable"},
    {"temperature", "37.5.1", "Cel", "unreadable"},
    {"systolic_bp", "140/90", "mmHg", "140"},
    {"systolic_bp", "16", "kPa", "120.00992"},
    {"systolic_bp", "16", "", "implausible"},
    {"blood_pressure", "140 / 90 (107) mm Hg", "", "140mm[Hg] 90mm[Hg]"},
    {"blood_pressure", "^98^/^60", "mm[Hg]", "98mm[Hg] 60mm[Hg]"},
    {"blood_pressure", "80/palp", "", "80mm[Hg] unobtainable"},
    {"blood_pressure", "80/120", "", "implausible implausible"},
    {"blood_pressure", "120", "", "unreadable unreadable"},
    {"blood_pressure", "/80", "", "unreadable unreadable"},
};

static const struct row laboratory[] = {
    {"urea", "20", "", "no_unit"},
    {"urea", "60.06", "mg/dL", "10"},
    {"urea_nitrogen", "28.01", "MG/DL", "10"},
    {"crp", "<0.5", "mg/dl", "<5"},
    {"crp", "50", "", "no_unit"},
    {"crp", "150", "", "150"},
    {"creatinine", "1.0", "", "88.4"},
    {"creatinine", "90", "µmol/L", "90"},
    {"egfr", ">90", "mL/min/1.73m^2", ">90"},
    {"neutrophils", "5.2", "x10^9/L", "5.2"},
    {"neutrophils", "5.2", "10\\S\\9/L", "5.2"},
    {"neutrophils", "5200", "/uL", "5.2"},
    {"neutrophils", "1,234", "/uL", "unreadable"},
    {"neutrophils", "0,234", "10*9/L", "0.234"},
    {"neutrophils", "65", "%", "unknown_unit"},
    {"hba1c", "7.15", "%", "54.645"},
    {"glucose", "180.16", "mg/dL", "10"},
    {"age", "18", "mo", "1.5"},
    {"age", "67", "a^year^UCUM", "67"},
    {"age", "18", "", "no_unit"},
    {"dose_change_sum", "-2", "", "-2"},
    {"insulin", "No", "", "no"},
    {"symptom_onset", "20260307", "", "2026-03-07T00:00:00Z"},
    {"symptom_onset", "202603", "", "unreadable"},
    {"sars_cov_2", "260373001^^SCT", "", "positive"},
    {"sars_cov_2", "SARS-CoV-2 RNA NOT DETECTED", "", "negative"},
    {"sars_cov_2", "260373001^Not detected^SCT", "", "unreadable"},
    {"sars_cov_2", "419984006^Inconclusive^SCT", "", "unobtainable"},
    {"sars_cov_2", "Presumptive positive", "", "unreadable"},
};

/* On oxygen, then any flow and concentration. */
static const struct row oxygen[] = {
    {"on_oxygen", "RA", "", "0 0L/min"},
    {"on_oxygen", "None (Room air)", "", "0 0L/min"},
    {"on_oxygen", "no oxygen", "", "0 0L/min"},
    {"on_oxygen", "722742002^Breathing room air^SCT", "", "0 0L/min"},
    {"on_oxygen", "N", "", "0 0L/min"},
    {"on_oxygen", "Y^Yes^HL70136", "", "1"},
    {"on_oxygen", "2L NC", "", "1 2L/min"},
    {"on_oxygen", "O2 0.5 l/min via nasal cannula", "", "1 0.5L/min"},
    {"on_oxygen", "Venturi 28% @ 4L", "", "1 4L/min 28%"},
    {"on_oxygen", "4", "L/min", "1 4L/min"},
    {"on_oxygen", "1^Room air^L", "", "0 0L/min"},
    {"on_oxygen", "0^Nasal cannula^L", "", "1"},
    {"on_oxygen", "not on room air", "", "unreadable"},
    {"on_oxygen", "no air", "", "unreadable"},
    {"on_oxygen", "no mask", "", "unreadable"},
    {"on_oxygen", "RA 2L", "", "unreadable"},
    {"on_oxygen", "RA to 2L", "", "unreadable"},
    {"on_oxygen", "RA~NC", "", "unreadable"},
    {"on_oxygen", "air?", "", "unreadable"},
    {"on_oxygen", "A^Aerosol^L", "", "unreadable"},
    {"on_oxygen", "n/a", "", "unobtainable"},
    {"oxygen_device", "N", "", "unreadable"},
    {"oxygen_device", "N^Nasal cannula^L", "", "1"},
    {"oxygen_flow", "0", "L/min", "0"},
    {"oxygen_flow", "2L", "", "2"},
    {"oxygen_flow", "500", "mL/min", "0.5"},
    {"oxygen_flow", "2 NC", "", "1 2L/min"},
    {"oxygen_flow", "room air", "L/min", "0 0L/min"},
    {"oxygen_flow", "722742002", "", "0 0L/min"},
    {"oxygen_flow", "2^Nasal cannula^L", "", "1"},
    {"oxygen_flow", "-2L NC", "", "implausible"},
    {"room_air", "Y", "", "0 0L/min"},
    {"room_air", "false", "", "1"},
    {"room_air", "0", "", "unreadable"},
};

static const struct row answers[] = {
    {"consciousness", "a", "", "A"},
    {"consciousness", "A - Alert", "", "A"},
    {"consciousness", "A\\T\\Ox3", "", "A"},
    {"consciousness", "LA9340-6^Alert^LN", "", "A"},
    {"consciousness", "7^Awake^L^248234008^^SCT", "", "A"},
    {"consciousness", "^^^^^^^^New confusion", "", "C"},
    {"consciousness", "Alert but confused", "", "C"},
    {"consciousness", "Responds to voice", "", "V"},
    {"consciousness", "P^Rouses to pressure^L", "", "P"},
    {"consciousness", "UNRESPONSIVE", "", "U"},
    {"consciousness", "not alert", "", "unreadable"},
    {"consciousness", "less alert", "", "unreadable"},
    {"consciousness", "Alert?", "", "unreadable"},
    {"consciousness", "responsive", "", "unreadable"},
    {"consciousness", "unresponsive to voice", "", "unreadable"},
    {"consciousness", "A/V", "", "unreadable"},
    {"consciousness", "A^Asleep^L", "", "unreadable"},
    {"consciousness", "A^Unresponsive^L", "", "unreadable"},
    {"consciousness", "0", "", "unreadable"},
    {"consciousness", "U^Unknown^L", "", "unobtainable"},
    {"gcs", "15", "{score}", "15"},
    {"gcs", "14/15", "", "14"},
    {"gcs", "E3 V4 M6", "", "13"},
    {"gcs", "13 (E3V4M6)", "", "13"},
    {"gcs", "15 (E3V4M6)", "", "unreadable"},
    {"gcs", "<15", "", "unreadable"},
    {"gcs", "10T", "", "unreadable"},
    {"gcs", "14.5", "", "unreadable"},
    {"gcs", "2", "", "implausible"},
    {"triage_category", "1064911000000105^Very urgent^SCT", "", "2"},
    {"triage_category", "Category 3 (yellow)", "", "3"},
    {"triage_category", "4^Less urgent^L", "", "4"},
    {"triage_category", "Non-urgent", "", "5"},
    {"triage_category", "3+", "", "2"},
    {"triage_category", "2-3", "", "unreadable"},
    {"triage_category", "-1", "", "implausible"},
    {"spo2_scale", "SpO2 Scale 2 (88-92%)", "", "2"},
    {"spo2_scale", "not scale 2", "", "unreadable"},
    {"pregnant", "60001007^Not pregnant^SCT", "", "0"},
    {"pregnant", "possibly pregnant", "", "unreadable"},
    {"arrival_mode", "H^Helicopter^HL70430", "", "ambulance"},
    {"arrival_mode", "A^Ambulatory^L", "", "unreadable"},
    {"arrival_mode", "U", "", "unobtainable"},
};

TEST(numbers_and_their_units)
{
    check_all(numbers, COUNT_OF(numbers));
}

TEST(laboratory_results)
{
    check_all(laboratory, COUNT_OF(laboratory));
}

TEST(air_or_oxygen)
{
    check_all(oxygen, COUNT_OF(oxygen));
}

TEST(answers_in_codes_and_words)
{
    check_all(answers, COUNT_OF(answers));
}

/* Every hundredth of a degree Celsius is a finite decimal in Fahrenheit, and must come back. */
TEST(fahrenheit_is_converted_exactly)
{
    for (int hundredths = 3495; hundredths <= 3915; hundredths += 5) {
        struct buffer fahrenheit = {0};
        struct buffer celsius = {0};

        buffer_add_decimal(&fahrenheit, hundredths * 18 + 32000, 3);
        buffer_add_decimal(&celsius, hundredths, 2);
        assert_int_equal(check(&(struct row){"temperature", buffer_string(&fahrenheit), "[degF]",
                                             buffer_string(&celsius)}),
                         0);
        buffer_free(&fahrenheit);
        buffer_free(&celsius);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_their_units),
        cmocka_unit_test(laboratory_results),
        cmocka_unit_test(air_or_oxygen),
        cmocka_unit_test(answers_in_codes_and_words),
        cmocka_unit_test(fahrenheit_is_converted_exactly),
    };
    struct error err;

    zone = timezone_open("UTC", &err);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
