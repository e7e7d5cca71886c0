"""`acuity inspect`: what it counts, and whether its guessed mapping connects a site."""

import csv
import json
import random
import re

import pytest
import yaml

from messages import NORMAL, adt, message, obx, oru, pid, pv1, score, segment
from programs import acuity, public


def inspect(messages, *options, status=0):
    return acuity("inspect", *options, "-", stdin="".join(messages).encode(), status=status).stdout


def survey(messages, *options):
    return json.loads(inspect(messages, "--json", *options))


def local(code, value, unit=""):
    return segment("OBX", {3: code, 5: value, 6: unit, 11: "F"})


def rules(messages):
    block = yaml.safe_load(inspect(messages, "--mapping"))["mapping"]
    return {rule["code"]: rule for rule in block["observations"]}


def test_counts():
    first = oru(0, NORMAL, local("NA^Sodium^L", 139, "mmol/L"))
    found = survey([
        adt("A01", 0), first, first, message("SIU^S12", 1), message("ADT^A01", 2),
        oru(100, NORMAL | {"pulse": 999}), oru(200, NORMAL | {"pulse": "irregular"}),
        oru(300, NORMAL | {"temperature": None}), oru(300, {"temperature": 37}, sent=310),
        oru(400, NORMAL, who=pid("2", born="20200101"), visit=pv1("V2"))])
    codes = {code["code"]: code for code in found["codes"]}
    assert found["types"] == {"ORU^R01": 7, "ADT^A01": 2, "SIU^S12": 1}
    assert found["outcomes"] == {"applied": 7, "unused": 1, "resent": 1, "no_patient": 1}
    assert codes["NA"] == {"code": "NA", "system": "L", "name": "Sodium", "count": 1,
                           "concept": None, "values": ["139"], "units": ["mmol/L"]}
    assert (codes["8867-4"]["count"], codes["8867-4"]["usable"]) == (5, 3)
    assert {why: entry["values"] for why, entry in codes["8867-4"]["rejected"].items()} == {
        "implausible": ["999"], "unreadable": ["irregular"]}
    assert found["scores"]["news2"] == {"complete": 2, "incomplete": 2, "not_scored": 1,
                                        "share_complete": 0.5, "missing": {"pulse": 2}}


FLOWSHEET = [  # name, value, unit, and the concept that it is
    ("BP", "98/60", "", "blood_pressure"), ("Temp", "101.3", "", "temperature"),
    ("Pulse", "118", "", "pulse"), ("Resp", "21", "", "resp_rate"), ("SpO2", "93", "%", "spo2"),
    ("R OXYGEN DEVICE", "Nasal cannula", "", "oxygen_device"),
    ("Level of Consciousness", "Muddled", "", "consciousness")]
OTHERS = [
    ("HeartRateMonitored", "80", "bpm", "pulse"), ("O2 Sat", "95", "%", "spo2"),
    ("Pulse Oximetry", "95", "%", "spo2"), ("SpO2 Pulse Rate", "95", "/min", "pulse"),
    ("Systolic Blood Pressure", "120", "mmHg", "systolic_bp"), ("NBPs", "120", "", "systolic_bp"),
    ("O2 Flow Rate (L/min)", "2", "", "oxygen_flow"), ("FiO2 (%)", "28", "", "fio2"),
    ("Air or Oxygen?", "Air", "", "on_oxygen"), ("Supplemental O2", "Yes", "", "on_oxygen"),
    ("Glasgow Coma Scale Score", "14", "", "gcs"), ("SpO2 Scale", "Scale 2", "", None),
    ("Triage Category", "Orange", "", "triage_category"), ("BUN", "18", "mg/dL", "urea_nitrogen"),
    ("Urea", "6", "mmol/L", "urea"), ("Neutrophils", "5", "x10*9/L", "neutrophils"),
    ("Diastolic Blood Pressure", "80", "mmHg", None), ("Mean BP", "90", "mmHg", None),
    ("Pulse Pressure", "40", "mmHg", None), ("Fetal Heart Rate", "140", "bpm", None),
    ("HR Alarm High", "120", "bpm", None), ("Temp Source", "Oral", "", None),
    ("Skin Temperature", "33", "Cel", None), ("GCS Motor", "6", "", None),
    ("Resp Rate Score", "2", "", None), ("Set Resp Rate", "14", "/min", None),
    ("Target SpO2", "94", "%", None), ("Transferrin Saturation", "30", "%", None),
    ("Neutrophils %", "65", "%", None), ("Urine Creatinine", "8", "mmol/L", None),
    ("Peak Flow", "60", "L/min", None), ("PR Interval", "160", "ms", None),
    ("COVID-19 Antigen", "Positive", "", None), ("Weight", "72", "kg", None),
    ("Loss of consciousness", "No", "", None), ("Urine output 24 hr", "90", "", None)]


MONITOR = [
    *((name, "118", "mmHg", "systolic_bp") for name in (
        "ART(S)", "ABP(S)", "ARTs", "ABPs", "NIBP(S)", "NBP-S", "Art Sys", "Ao(S)", "IBP1 Sys")),
    *((name, "36.6", "Cel", "temperature") for name in (
        "T1", "T2", "Temp 1", "Tcore", "Tesoph", "T-Rect", "Tblad")),
    *((name, "75", "", "pulse") for name in ("PR(SpO2)", "SpO2 PR", "Pulse (SpO2)", "NIBP PR")),
    ("awRR", "14", "/min", "resp_rate"), ("RR(CO2)", "14", "/min", "resp_rate"),
    ("Resp rate (/min)", "14", "", "resp_rate"), ("Pulse/minute", "70", "", "pulse"),
    ("O2 Insp", "45", "%", "fio2"),
    *((name, "60", "mmHg", None) for name in (
        "ART(D)", "ART(M)", "NIBP(M)", "PAP(S)", "CVP Sys", "ICP Sys", "P2 Sys", "NIBP Sys High")),
    *((name, "45", "%", None) for name in (
        "EtO2", "ET O2", "End-tidal oxygen", "O2 Exp", "Expired O2 concentration", "O2(E)",
        "Oxygen consumption", "SpO2 Low", "SpO2 PI", "Fetal SpO2", "Mixed venous saturation")),
    *((name, "60", "/min", None) for name in (
        "HR Hi Lim", "HR Low", "Maternal heart rate", "MHR", "FHR1", "Baby pulse", "Apnea RR",
        "RR setpoint", "Backup resp rate", "Pacer HR", "Notify if pulse above", "HR trigger",
        "Heart rate reserve", "Mum HR", "HR Min", "MDC_PRESS_BLD_ART_PULM_SYS")),
    *((name, "37.0", "Cel", None) for name in (
        "Tskin", "Temp Diff", "Temperature set point", "Mattress temp", "Blood gas temperature")),
    ("T4", "38", "", None), ("O2", "95", "%", None),
    ("Not on oxygen", "Yes", "", None), ("Oxygen discontinued", "Yes", "", None),
    ("Could need oxygen?", "Yes", "", None), ("Home oxygen", "Yes", "", None)]


def sheet(rows):
    return oru(0, {}, *(local(f"{number}^{name}^EHR", value, unit)
                        for number, (name, value, unit, _) in enumerate(rows)))


def test_guesses_and_their_look_alikes():
    rows = FLOWSHEET + OTHERS + MONITOR
    guessed = rules([sheet(rows)])
    assert [(row[0], guessed.get(str(number), {}).get("concept"))
            for number, row in enumerate(rows)] == [(row[0], row[3]) for row in rows]


def drafted(messages):
    """The concept of each line, be it a comment or not, by its code."""
    return dict(re.findall(r'- {code: "(.*?)".*? concept: (\w+)', inspect(messages, "--mapping")))


@pytest.mark.parametrize("name, value, concept", [
    ("End of life care plan", "Yes", "end_of_life"), ("Is the patient pregnant?", "Y", "pregnant"),
    ("SpO2 Scale", "2", "spo2_scale"), ("Age", "7", "age"),
    ("Discontinue end of life care plan", "Yes", None), ("Not for end of life care", "Y", None),
    ("End of life care discussed", "Yes", None), ("End of life referral", "Yes", None),
    ("Could the patient be pregnant?", "Yes", None), ("Not pregnant", "Yes", None),
    ("Ever been pregnant", "Yes", None), ("Stop SpO2 scale 2", "Yes", None),
    ("Pain scale 2", "2", None), ("Mother's age", "15", None)])
def test_what_stops_scoring_or_changes_the_scale_is_at_most_a_comment(name, value, concept):
    feed = [oru(0, {}, local(f"Q^{name}^L", value)),
            message("OMG^O19", 9, pid(), "ORC|NW", f"OBR|1|||O^{name}^L")]
    lines = drafted(feed)
    assert rules(feed) == {}
    assert lines.get("Q") == concept
    assert lines.get("O") == (concept if concept in ("end_of_life", "spo2_scale") else None)


def test_an_idle_channel_is_only_a_comment():
    """The first values of each are sound, and differ, so that a few samples would mislead."""
    feed = [oru(at, {}, local("A^HR", 40 + at), local("B^PR(ART)", 40 + at if at < 45 else 0),
                local("C^T1", 36.6), local("D^T2", 35 + at / 10 if at < 45 else 20 + at / 25),
                local("E^Temp 3", 75.2, "[degF]"), local("F^O2 flow", 0, "L/min"),
                obx("resp_rate", 0, at)) for at in range(100)]
    assert set(rules(feed)) == {"A", "C", "F"}
    assert drafted(feed) == {"A": "pulse", "B": "pulse", "C": "temperature", "D": "temperature",
                             "E": "temperature", "F": "oxygen_flow", "9279-1": "ignore"}


def test_only_plain_words_are_taken_for_alert():
    words = ["Wide awake", "Hard to keep awake", "Barely conscious", "Muddled", "A", "V", "P"]
    feed = [oru(at, {}, local("C^Conscious level", word)) for at, word in enumerate(words)]
    assert rules(feed)["C"]["values"] == {"Wide awake": "A", "Muddled": "C"}


def hospital_of_many_senders():
    """In order of arrival: ADT every ten minutes, and other systems in between."""
    def other(application, at, readings, *more, authority="GENERAL", late=0, **options):
        text = oru(at + late, readings, *more, who=pid(at // 50, authority=authority), **options)
        return text.replace("|EHR|", f"|{application}|").replace("+0000", "")

    for at in range(0, 300, 2):
        if at % 10 == 0:
            yield adt("A08", at, who=pid(at // 50))
            yield other("LAB", at, {}, local("NA", 139), authority="LIMS")
            yield other("WEST", at, NORMAL, late=-120)
            yield other("EAST", at, NORMAL, late=60)
            yield other("DRIFT", at, NORMAL, late=17)
            yield other("SPOT", at, NORMAL, status="R")
            yield from (other("CHART", at, {sign: value}) for sign, value in NORMAL.items())
        yield other("MON", at, {}, local("X1", 70), authority="")


def test_senders_are_drafted(tmp_path):
    feed = list(hospital_of_many_senders())
    (tmp_path / "site.yaml").write_text("timezone: UTC\n")
    draft = inspect(feed, "--mapping", "-c", tmp_path / "site.yaml")
    sure = {"application": "MON", "facility": "GENERAL", "device": True, "authority": "GENERAL"}
    assert yaml.safe_load(draft)["senders"] == [sure]
    accepted = re.sub(r"(?m)^( *)# ", r"\1", draft)
    assert yaml.safe_load(accepted)["senders"] == [sure, *(
        {"application": name, "facility": "GENERAL", key: value} for name, key, value in [
            ("LAB", "authority", "GENERAL"), ("WEST", "timezone", "Etc/GMT+2"),
            ("EAST", "timezone", "Etc/GMT-1"), ("SPOT", "device", False)])]
    (tmp_path / "site.yaml").write_text("timezone: UTC\n" + accepted)
    again = survey(feed, "-c", tmp_path / "site.yaml")
    assert "senders" not in again["mapping"]
    assert [each["text"].split()[2] for each in again["status"]
            if each["name"] == "ClockAhead"] == ["DRIFT"]


def test_files_that_are_not_in_order_of_arrival_show_no_wrong_clock():
    feed = [each for each in hospital_of_many_senders() if re.search(r"\|(EHR|SPOT)\|", each)]
    for order in sorted(feed, key=lambda each: each[:14]), random.Random(1).sample(feed, len(feed)):
        assert [sender["clock_offset_seconds"] for sender in survey(order)["senders"]] == [0, 0]


@pytest.mark.parametrize("command", [["inspect"], ["score"], ["validate", "feed"]])
def test_a_file_prints_only_so_many_warnings(tmp_path, command):
    for name in "ab":
        (tmp_path / name).write_text("MSH|\r" * 300 + oru(0, NORMAL))
    lines = acuity(*command, tmp_path / "a", tmp_path / "b", status=1).stderr.splitlines()
    for name in "ab":
        about = [line for line in lines if f"{tmp_path / name}:" in line]
        assert len(about) == 21 and "280 more not shown, of 300" in about[-1]


def test_every_draft_for_the_public_corpus_loads(tmp_path):
    for folder in filter(lambda path: path.is_dir(), public("hl7/corpus").iterdir()):
        draft = acuity("inspect", "--mapping", *folder.glob("*.hl7"), status=None).stdout
        (tmp_path / "site.yaml").write_text(draft)
        acuity("score", "-c", tmp_path / "site.yaml", "-", stdin=oru(0, NORMAL).encode())
        assert not re.search(r"(?m)^ *- .*concept: (pregnant|end_of_life|spo2_scale|age)", draft)


def test_the_report_ends_with_a_block_that_connects_the_site():
    feed = [sheet(FLOWSHEET)]
    report = inspect(feed)
    block = report[report.index("\nmapping:"):]
    assert score(feed) == []
    [result] = score(feed, block)
    assert (result["status"], result["value"]) == ("complete", 2 + 1 + 2 + 2 + 2 + 2 + 3)


def test_a_unit_is_proposed_only_when_the_values_settle_it():
    feed = [oru(at, {}, local("T^Temp", 97 + at), local("U^Urea", 5 + at)) for at in range(3)]
    assert {code: rule.get("unit") for code, rule in rules(feed).items()} == {
        "T": "[degF]", "U": None}
    assert "no unit is sent" in inspect(feed)


def test_fields_and_orders_are_guessed():
    feed = [adt("A04", at, f"ZED|{at}|{colour}", visit=pv1(at, "E", fields={14: source}))
            for at, (colour, source) in enumerate([("Red", "3^GP"), ("Green", "1^Self")] * 2, 1)]
    feed.append(message("OMG^O19", 9, pid(), "ORC|NW", "OBR|1|||77^NEWS2 SpO2 Scale 2^L"))
    assert yaml.safe_load(inspect(feed, "--mapping"))["mapping"] == {
        "observations": [],
        "fields": {"triage_category": {"from": "ZED-2"},
                   "referral_source": {"from": "PV1-14", "values": {"3": "gp"},
                                       "default": "other"}}}
    assert '# - {code: "77", system: "L", concept: spo2_scale}' in inspect(feed, "--mapping")
    assert "ZED-1" not in survey(feed)["fields"]


def test_a_senders_text_stays_text(tmp_path):
    odd = ['a"}, {x: \\E\\', "#\\X0A\\b: c", "\x1b[2J\u2028\u0085d", "007", "No"]
    feed = [oru(0, {}, *(local(f"{code}^Pulse {code}^{code}", 70) for code in odd),
                local("P^Pulse^LN", 70), local("p^Pulse^LOINC", 70))]
    assert "\x1b" not in inspect(feed)
    (tmp_path / "site.yaml").write_text(inspect(feed, "--mapping"))
    again = survey(feed, "--config", tmp_path / "site.yaml")
    assert [code["concept"] for code in again["codes"]] == ["pulse"] * 7


def test_a_feed_with_nothing_to_guess_still_gives_a_valid_block():
    assert score([oru(0, NORMAL)], inspect([oru(0, {}, obx("pulse", 70, 0))], "--mapping"))
    assert survey([])["messages"] == 0


def test_a_simulated_hospital_is_connected_by_its_guesses(tmp_path):
    feed = public("hl7/corpus/simhospital/messages.hl7")
    (tmp_path / "site.yaml").write_text(acuity("inspect", "--mapping", feed).stdout)
    found = json.loads(acuity("inspect", "--json", "-c", tmp_path / "site.yaml", feed).stdout)
    assert {code["name"]: code["concept"] for code in found["codes"] if code["concept"]} == {
        "AVPU": "consciousness", "InsOxy": "fio2", "MDC_PRESS_BLD_NONINV_SYS": "systolic_bp",
        "MDC_PULS_OXIM_SAT_O2": "spo2", "MDC_PULS_RATE_NON_INV": "pulse", "OxyL": "oxygen_flow",
        "MDC_RESP_RATE": "resp_rate", "MDC_TEMP": "temperature", "OxygenDev": "oxygen_device",
        "Creatinine": "creatinine", "Urea": "urea", "eGFR (MDRD)": "egfr",
        "Neutrophils": "neutrophils", "Lymphocytes": "lymphocytes"}


def test_every_published_code_and_unit_is_known_and_no_look_alike_is():
    with public("clinical/codes.csv").open() as file:
        rows = [row for row in csv.DictReader(file)
                if row["role"] in ("observation", "do_not_map") and row["code"]]
    found = survey([oru(0, {}, *(local(f"{row['code']}^^{row['system']}", "40/20" if "blood_p" in
                                       row["concept"] else 40, unit.removeprefix("MDC "))
                                 for row in rows for unit in row["usual_units"].split("|")))])
    codes = {code["code"]: code for code in found["codes"]}
    variants = {"urea_nitrogen": "urea", "oxygen_device": "on_oxygen"}
    for row in rows:
        code = codes[row["code"]]
        assert variants.get(code["concept"], code["concept"]) == (
            row["concept"] if row["role"] == "observation" else None), row
        assert "unknown_unit" not in code.get("rejected", {}), row
