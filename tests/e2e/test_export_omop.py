"""`acuity export omop`, and the way from a feed to the error rate of the live cohorts."""

import json
from statistics import mean

import pytest
from daemon import Daemon
from messages import adt, message, obx, oru, pid, pv1, score, segment, stamp
from omop import STUDIES, read_rows
from phenotype_accuracy import Comparison, feed_trials
from programs import ACUITY, acuity

DAY = 24 * 60


def dg1(code, system="I10", rank=""):
    return segment("DG1", {1: 1, 3: f"{code}^^{system}", 15: rank})


def lab(code, value, unit, at):
    return obx("pulse", value, at, fields={2: "ST", 3: code, 6: unit})


def pcr(answer, at, code="94500-6"):
    return lab(f"{code}^SARS-CoV-2^LN", answer, "", at)


def tables(folder):
    return {path.stem: read_rows(path) for path in folder.iterdir()}


def export(folder, messages, config="", *more, status=0):
    (folder / "site.yaml").write_text(config)
    acuity("export", "omop", "-o", folder / "omop", "--config", folder / "site.yaml", *more, "-",
           stdin="".join(messages).encode(), status=status)
    return tables(folder / "omop")


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


STAY = [
    adt("A04", 0, dg1("R07.9", rank=1), visit=pv1("E1", "E")),
    oru(10, {"pulse": 112, "spo2": 900}, visit=pv1("E1", "E")),
    adt("A01", 120),
    oru(200, {}, lab("4548-4^HbA1c^LN", "6.5", "%", 200), lab("1988-5^CRP^LN", "<5", "mg/L", 200),
        pcr("Detected", 200), lab("insulin^^L", "Up", "", 200),
        lab("diabetes_medication^^L", "0", "", 200), lab("dose_change_sum^^L", "-1", "", 200)),
    oru(300, {"pulse": 99}, status="R"),
    adt("A03", 3 * DAY, dg1("I21.4", rank=1), dg1("250.00", "I9", 2), dg1("E880.9", "I9", 3),
        dg1("25064002", "SCT", 4), "PR1|1||stent",
        who=pid(fields={29: stamp(3 * DAY), 30: "Y"}), visit=pv1(fields={36: "20"})),
]


def test_a_stay_becomes_omop_rows(tmp_path):
    omop = export(tmp_path, STAY, "history_since: 2025-01-01")
    assert cells(omop["person"], "person_id", "gender_concept_id", "year_of_birth",
                 "person_source_value") == [("1", "8532", "1958", "1001^^^GENERAL")]
    assert cells(omop["visit_occurrence"], "visit_concept_id", "visit_start_date",
                 "visit_end_date") == [("262", "2026-03-10", "2026-03-13")]
    assert cells(omop["observation_period"], "observation_period_start_date",
                 "observation_period_end_date") == [("2025-01-01", "2026-03-13")]
    assert cells(omop["condition_occurrence"], "condition_source_value",
                 "condition_status_concept_id") == [
        ("R07.9", "0"), ("I21.4", "32902"), ("250.00", "32908"), ("ICD9:E8809", "32908"),
        ("other:25064002", "32908")]
    tests = {row["measurement_source_value"]: row for row in omop["measurement"]}
    assert len(omop["measurement"]) == 4  # not the impossible saturation, nor the monitor's pulse
    assert cells([tests["pulse"], tests["crp"], tests["sars_cov_2"]], "value_as_number",
                 "value_source_value", "measurement_datetime") == [
        ("112", "", "2026-03-10T08:10:00"), ("5", "<5", "2026-03-10T11:20:00"),
        ("", "positive", "2026-03-10T11:20:00")]
    assert float(tests["hba1c"]["value_as_number"]) == pytest.approx((6.5 - 2.15) * 10.929)
    assert float(tests["hba1c"]["value_as_number"]) > float(tests["hba1c"]["range_high"])
    assert cells(omop["drug_exposure"], "drug_source_value") == [("insulin",)]
    assert cells(omop["observation"], "value_as_number") == [("-1",)]
    assert cells(omop["procedure_occurrence"], "quantity") == [("1",)]
    assert cells(omop["death"], "person_id", "death_date") == [("1", "2026-03-13")]
    for path in (tmp_path / "omop").iterdir():
        assert path.stat().st_mode & 0o077 == 0 and "SAMPLE" not in path.read_text()
        assert all(None not in row and None not in row.values() for row in omop[path.stem])


def test_dates_are_the_sites_own(tmp_path):
    omop = export(tmp_path, STAY, "timezone: Pacific/Honolulu")
    assert omop["visit_occurrence"][0]["visit_start_date"] == "2026-03-09"
    assert omop["measurement"][0]["measurement_datetime"] == "2026-03-09T22:10:00"


def test_merges_corrections_and_cancellations_are_applied(tmp_path):
    omop = export(tmp_path, [
        adt("A01", 0), oru(10, {"pulse": 70}), oru(10, {"pulse": 77}, status="C", sent=20),
        adt("A03", DAY), adt("A01", 9 * DAY, who=pid("2002"), visit=pv1("V2")),
        message("ADT^A40", 10 * DAY, pid(), "MRG|2002^^^GENERAL^MR"),
        adt("A01", 11 * DAY, who=pid("3003"), visit=pv1("V3")),
        adt("A11", 12 * DAY, who=pid("3003"), visit=pv1("V3")),
        adt("A05", 13 * DAY, who=pid("4004"), visit=pv1("V4", "P"))])
    assert cells(omop["person"], "person_source_value") == [("1001^^^GENERAL",)]
    assert cells(omop["visit_occurrence"], "person_id", "visit_source_value") == [
        ("1", "V1"), ("1", "V2")]
    assert cells(omop["measurement"], "value_as_number") == [("77",)]


def test_everyone_exported_has_a_year_of_birth(tmp_path):
    aged, unknown = pid("AGED", ""), pid("2002", "")
    messages = [adt("A01", 0, who=aged, visit=pv1("A1")), adt("A03", 60, who=aged, visit=pv1("A1")),
                adt("A01", 9 * DAY, who=aged, visit=pv1("A2")),
                oru(9 * DAY + 5, {"age": 40}, who=aged, visit=pv1("A2")),
                adt("A01", 0, who=unknown, visit=pv1("U1")),
                adt("A01", 9 * DAY, who=unknown, visit=pv1("U2")),
                adt("A01", 0, who=pid("2003", "18000101"), visit=pv1("P1"))]
    done = acuity("export", "omop", "-o", tmp_path, "-", stdin="".join(messages).encode())
    omop = tables(tmp_path)
    assert cells(omop["person"], "person_source_value", "year_of_birth") == [
        ("AGED^^^GENERAL", "1986")]
    assert cells(omop["visit_occurrence"], "visit_source_value") == [("A1",), ("A2",)]
    assert "needs a birth date or an age: 2" in done.stderr


def test_the_store_gives_what_its_messages_give(tmp_path):
    config = {"history_since": "2025-01-01"}
    with Daemon(tmp_path / "daemon", config) as daemon:
        daemon.feed(STAY)
        daemon.acuity("export", "omop", "-o", tmp_path / "live")
    daemon.acuity("export", "omop", "-o", tmp_path / "stopped")
    from_files = export(tmp_path, STAY, json.dumps(config))
    assert tables(tmp_path / "live") == tables(tmp_path / "stopped") == from_files


def test_an_earlier_export_is_kept_unless_a_whole_new_one_replaces_it(tmp_path):
    first = export(tmp_path, STAY)
    assert export(tmp_path, STAY[:1], status=1) == first
    assert export(tmp_path, ["not HL7\n"], "", "--replace", status=1) == first
    nobody = message("ADT^A01", 5, pv1())
    partial = export(tmp_path, [nobody, STAY[0]], "", "--replace", status=1)
    assert cells(partial["visit_occurrence"], "visit_concept_id") == [("9203",)]


def test_the_ready_studies_flag_the_people_who_are_scored_live(tmp_path):
    def stay(number, *diagnoses, test=None, kind="I", born="19580412", arrival=None):
        who, visit = pid(number, born), pv1(f"V{number}", kind)
        first = pv1(f"E{number}", "E") if arrival else visit
        return [*([adt("A04", 0, who=who, visit=first)] if arrival else []),
                *([oru(30, {"pulse": 80}, test, who=who, visit=first)] if test else []),
                adt("A01" if kind == "I" else "A04", 90 if arrival else 20, who=who, visit=visit),
                adt("A03", 2 * DAY, *diagnoses, who=who, visit=visit)]

    codes = [("E11.9", "I10"), ("E08", "I10"), ("E14.0", "I10"), ("250.01", "I9"), ("249.0", "I9"),
             ("E15", "I10"), ("E07.9", "I10"), ("251.2", "I9"), ("25064002", "SCT"), ("E110", "I9")]
    feed = [text for n, code in enumerate(codes) for text in stay(f"D{n}", dg1(*code))]
    feed += stay("clinic", dg1("E11.9"), test=pcr("Detected", 30), kind="O")
    feed += stay("positive", test=pcr("Detected", 30)) + stay("negative", test=pcr("Negative", 30))
    feed += stay("antigen", test=pcr("Detected", 30, "94558-4")) + stay("coded", dg1("U07.1"))
    feed += stay("child", test=pcr("Detected", 30), born="20150101")
    feed += stay("arrival", test=pcr("Detected", 30), arrival=True)
    export(tmp_path, feed)
    results = score(feed)
    for study, live, expected in (("diabetes", "readmission", {"D0", "D1", "D2", "D3", "D4"}),
                                  ("covid", "covid_14d", {"positive", "arrival"})):
        acuity("phenotype", "cohort", STUDIES / f"{study}.yaml", "--omop", tmp_path / "omop",
               "--members", tmp_path / study)
        flagged = {row["person_source_value"].split("^")[0] for row in read_rows(tmp_path / study)
                   if row["algorithm"] == "live"}
        assert flagged == expected == {
            result["patient"] for result in results
            if result["score"] == live and result["status"] in ("complete", "incomplete")}


def test_from_a_feed_to_an_error_rate(tmp_path):
    for trial in feed_trials(ACUITY, tmp_path, 2500, 7):
        found = Comparison()
        found.add(trial, 7, 1)
        # PheValuator errs on the side that its report warns of, and the charts put it right.
        assert found.alone.points["ppv", "live"][0] < 0
        assert mean(found.combined.sizes("ppv")) < 4
        assert mean(found.combined.sizes("sensitivity")) < 20


def test_concepts_that_only_data_files_name_are_stored_and_exported(tmp_path):
    sent = [("6690-2", "14.2", "10*3/uL"), ("777-3", "88", "10*3/uL"), ("2524-7", "4.1", "mmol/L"),
            ("1975-2", "2", "mg/dL"), ("2744-1", "7.21", "[pH]"), ("2019-8", "58", "mm[Hg]")]
    results = oru(10, {}, *(lab(f"{code}^^LN", value, unit, 10) for code, value, unit in sent))
    omop = export(tmp_path, [adt("A01", 0), results])
    assert sorted(cells(omop["measurement"], "measurement_source_value", "value_as_number",
                        "unit_source_value")) == [
        ("bilirubin", "34.208", "umol/L"), ("lactate", "4.1", "mmol/L"), ("paco2", "58", "mm[Hg]"),
        ("ph", "7.21", "[pH]"), ("platelets", "88", "10*9/L"), ("wbc", "14.2", "10*9/L")]


@pytest.mark.parametrize("value, status, left", [
    ("150/95", "F", [("diastolic_bp", "95"), ("systolic_bp", "150")]),
    ("150/95", "C", [("diastolic_bp", "95"), ("systolic_bp", "150")]),
    ("70/palp", "C", [("systolic_bp", "70")]),
    ("", "D", [])])
def test_both_pressures_follow_a_correction(tmp_path, value, status, left):
    def pressure(sent, how):
        return oru(10, {}, obx("systolic_bp", sent, 10, how, {2: "ST", 3: "85354-9^^LN"}))

    omop = export(tmp_path, [adt("A01", 0), pressure("120/80", "F"), pressure(value, status)])
    assert sorted(cells(omop["measurement"], "measurement_source_value", "value_as_number")) == left
