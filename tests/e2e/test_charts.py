"""A site's own chart, from its file to a receiver. The chart is invented, and `model` says the same
in Python."""

import json
import random
import re
import subprocess
import textwrap
from decimal import ROUND_HALF_UP, Decimal

import pytest

from daemon import Destination, wait_until
from messages import NORMAL, adt, iso, oru, pick, pid, pv1, score, standing
from programs import ACUITYD, ROOT, acuity, json_lines
from wards import Hospital, Sent, chains, coded, now

CHART = """\
name: tide
code: TIDE
title: Tide & ebb score
note: Invented | not for patients
for: {from_age: 12, end_of_life: no}
settings:
  - {input: spo2_scale, default: 1}
parameters:
  - input: pulse
    round_to: 1
    tables:
      - when: {age: {under: 65}}
        rows:
          - {under: 45, points: 2}
          - {from: 45, to: 115, points: 0}
          - {over: 115, points: 3}
      - when: {age: {from: 65}}
        rows:
          - {to: 99, points: 0}
          - {from: 100, points: 4}
  - input: spo2
    round_to: 1
    lines: {code: TIDE_SATS, text: Saturation points}
    tables:
      - when: {spo2_scale: 1}
        rows: [{to: 93, points: 2}, {from: 94, points: 0}]
      - when: {spo2_scale: 2, on_oxygen: no}
        rows: [{to: 86, points: 2}, {from: 87, points: 0}]
      - when: {spo2_scale: 2, on_oxygen: yes}
        rows: [{to: 86, points: 2}, {from: 87, to: 94, points: 0}, {from: 95, points: 1}]
  - input: on_oxygen
    rows: [{is: no, points: 0}, {is: yes, points: 1}]
  - input: temperature
    round_to: 0.5
    rows: [{to: 37.5, points: 0}, {from: 38, points: 1}]
  - input: lactate
    window_minutes: 240
    rows: [{to: 2, points: 0}, {over: 2, under: 4, points: 1}, {from: 4, points: 2}]
bands:
  - {name: calm, to: 2, observe_within_minutes: 480}
  - {name: choppy, from: 3, to: 5, alert: A, observe_within_minutes: 120}
  - {name: rough, any_parameter_scores: 4, alert: H}
  - {name: storm, from: 6, alert: HH, observe_within_minutes: 15, response: Call for help}
examples:
  - inputs: {age: 70, pulse: 100, spo2: 98, on_oxygen: no, temperature: 37, lactate: 1}
    total: 4
    band: rough
"""

ALERTS = {"choppy": "A", "rough": "H", "storm": "HH"}
SCALE = {"observations": [{"code": "SCALE", "concept": "spo2_scale"}]}
CALM = {"pulse": "70", "spo2": "98", "oxygen_flow": "0", "temperature": "37", "lactate": "1"}
STORM = CALM | {"pulse": "120", "lactate": "4"}  # 6 at the age of 65 or more


def model(age, scale, values):
    """The least and most that the total can be, and the band."""
    def rounded(name, step):
        return (Decimal(values[name]) / step).quantize(1, ROUND_HALF_UP) * step

    def pulse():
        rate = rounded("pulse", 1)
        return [4 * (rate >= 100) if age >= 65 else 2 * (rate < 45) + 3 * (rate > 115)]

    def spo2():
        level = rounded("spo2", 1)
        return [2 * (level <= 93) if scale == 1 else 2 * (level <= 86) + (given and level >= 95)
                for given in oxygen]

    oxygen = [values["oxygen_flow"] != "0"] if "oxygen_flow" in values else [False, True]
    points = [
        pulse() if "pulse" in values else [0, 4], spo2() if "spo2" in values else [0, 2], oxygen,
        [rounded("temperature", Decimal("0.5")) >= 38] if "temperature" in values else [0, 1],
        [(Decimal(values["lactate"]) > 2) + (Decimal(values["lactate"]) >= 4)]
        if "lactate" in values else [0, 2]]
    least, most = sum(map(min, points)), sum(map(max, points))
    return least, most, ("storm" if least >= 6 else "rough" if max(map(min, points)) >= 4
                         else "choppy" if least >= 3 else "calm" if len(values) == 5
                         else "incomplete")


def lactate(value, status="F"):
    return coded("2524-7^^LN", value, "mmol/L", status)


def observed(at, values, *more, status="F", **options):
    vitals = {name: value for name, value in values.items() if name != "lactate"}
    return oru(at, vitals, "lactate" in values and lactate(values["lactate"], status), *more,
               status=status, **options)


def changed(old, new, text=CHART):
    assert text.count(old) == 1, old
    return text.replace(old, new)


def written(folder, text=CHART, name="tide.yaml"):
    (folder / name).write_text(text)
    return str(folder / name)


def tides(folder, *messages, chart=CHART):
    config = {"timezone": "UTC", "charts": [written(folder, chart)]}
    return score(messages, json.dumps(config), only="tide")


def of_chart(results):
    return [result for result in results if result.score == "TIDE"]


def site(folder):
    return {"charts": [written(folder)], "mapping": SCALE}


@pytest.fixture
def hospital(tmp_path):
    record = {"scores": ["news2", "tide"], "send_incomplete": "always"}
    with Hospital(tmp_path, record, **site(tmp_path)) as running:
        yield running


def test_seeded_patients_are_scored_as_the_model_says(hospital):
    draw, at, feed, expected = random.Random(7), now() - 5, [], {}
    choices = {"pulse": "44 44.5 45 80 99 99.4 99.5 115 115.5 116", "oxygen_flow": "0 0 2",
               "spo2": "86 86.5 87 93 93.5 94 94.5 99", "temperature": "36 37.74 37.75 38 40",
               "lactate": "0.8 2 2.01 3.99 4 9"}
    for number in range(300):
        age, scale = draw.choice([13, 64, 65, 90]), draw.choice([1, 2])
        values = {name: draw.choice(texts.split()) for name, texts in choices.items()}
        for name in draw.sample(sorted(values), draw.choice([0, 0, 1, 3])):
            del values[name]
        feed.append(observed(at, values, coded("21612-7^^LN", age, "a"), coded("SCALE^^L", scale),
                             who=pid(f"P{number}", born=""), visit=pv1(f"V{number}")))
        expected[f"P{number}"] = (*model(age, scale, values), len(values) == 5)
    sent = {result.patient: result for result in of_chart(hospital.feed(*feed))}
    stored = {result["patient"]: result
              for result in json_lines(hospital.daemon.acuity("export", "results").stdout)
              if result["score"] == "tide"}
    assert {band for _, _, band, _ in expected.values()} == {"calm", "incomplete", *ALERTS}
    for patient, (least, most, band, is_complete) in expected.items():
        result, lines = stored[patient], sent[patient].lines
        assert (result["value"], result.get("value_max", least), result["band"]) == (
            least, most, band), patient
        assert (lines["TIDE_BAND"], sent[patient].alert) == (band, ALERTS.get(band, ""))
        assert lines.get("TIDE") == (str(least) if is_complete else None)
        assert is_complete or f"at least {least};" in lines["TIDE_PARTIAL"]


def test_the_oru_has_the_chart_s_codes_and_words(hospital):
    sent, = of_chart(hospital.feed(observed(now() - 5, STORM)))
    del sent.lines["TIDE_NEXT_DUE"]
    assert sent.lines == {
        "TIDE": "6", "TIDE_BAND": "storm", "TIDE_PULSE": "4", "TIDE_SATS": "0",
        "TIDE_ON_OXYGEN": "0", "TIDE_TEMPERATURE": "0", "TIDE_LACTATE": "2", "TIDE_SPO2_SCALE": "1",
        "TIDE_RESPONSE": "Call for help", "TIDE_OLDEST_INPUT": "0"}
    assert "|TIDE^Tide \\T\\ ebb score^L|" in sent.text and "Invented \\F\\ not for" in sent.text


def test_a_correction_replaces_each_result_that_used_the_value(hospital):
    at = now() - 200
    later = {name: value for name, value in STORM.items() if name != "lactate"}
    results = hospital.feed(observed(at, STORM), observed(at + 180, later),
                            observed(at, {"lactate": "1"}, status="C", sent=at + 190))
    assert [[(result.lines["TIDE"], result.alert) for result in chain]
            for chain in chains(of_chart(results))] == [[("6", "HH"), ("4", "")],
                                                        [("6", "HH"), ("4", "H")]]


def test_explain_shows_the_chart_s_points(hospital):
    hospital.feed(observed(now() - 5, STORM))
    text = hospital.daemon.acuity("explain", "1001").stdout
    assert "storm" in text and re.search(r"(?i)lactate +4 mmol/L +2\b", text), text


def test_other_commands_work_beside_a_chart(hospital, tmp_path):
    feed = [adt("A01", now() - 60), observed(now() - 5, NORMAL | STORM)]
    hospital.feed(*feed)
    path = written(tmp_path, "".join(feed), "feed.hl7")
    assert '"tide"' in hospital.daemon.acuity("status", "--json").stdout
    assert '"tide"' in hospital.daemon.acuity("inspect", "--json", path).stdout
    assert "0 results would change" in hospital.daemon.acuity("rescore", "--dry-run").stdout


def test_only_a_destination_that_names_the_chart_gets_it(hospital, tmp_path):
    with Destination() as usual, Destination() as only:
        hospital.mend(**site(tmp_path), destinations=[usual.config("usual"),
                                                      only.config("only", scores=["tide"])])
        hospital.daemon.feed(observed(now() - ago, NORMAL | STORM) for ago in (9, 1))
        assert [Sent(text).score for text in usual.wait_for(2)] == ["NEWS2"] * 2
        assert [Sent(text).score for text in only.wait_for(2)] == ["TIDE"] * 2


def test_a_changed_chart_replaces_the_results_of_patients_in_hospital(hospital, tmp_path):
    hospital.feed(adt("A01", now() - 60), observed(now() - 5, CALM | {"lactate": "5"}))
    settings = site(tmp_path)
    written(tmp_path, changed("{from: 4, points: 2}", "{from: 4, points: 3}"))
    hospital.mend(**settings)
    wait_until(lambda: len(of_chart(hospital.received())) > 1, "the rebuild")
    chain, = chains(of_chart(hospital.feed()))
    assert [(result.lines["TIDE"], result.alert) for result in chain] == [("2", ""), ("3", "A")]


def test_a_wrong_chart_at_a_reload_leaves_the_old_one_in_force(hospital, tmp_path):
    written(tmp_path, changed("total: 4", "total: 5"))
    hospital.daemon.reload()
    assert "tide.yaml:45: this example should total 5" in hospital.daemon.log()
    assert of_chart(hospital.feed(observed(now() - 5, STORM)))[0].lines["TIDE"] == "6"


def test_a_removed_chart_says_no_more_and_its_results_stay_readable(hospital):
    at = now() - 30
    hospital.feed(adt("A01", at - 60), observed(at, NORMAL | STORM))
    hospital.mend(destinations=[hospital.destination.config()])
    assert "storm" in hospital.daemon.acuity("explain", "1001").stdout
    results = hospital.feed(observed(at, {"pulse": "70"}, status="C", sent=at + 5),
                            observed(at + 10, NORMAL | STORM), adt("A23", at + 20))
    assert len(of_chart(results)) == 1 and len(results) > 3
    stored = json_lines(hospital.daemon.acuity("export", "results", "--patient", "1001").stdout)
    assert pick([result for result in stored if result["score"] == "tide"], "value") == [6]


def test_the_checksum_follows_the_contents_and_not_the_layout(tmp_path):
    first, same, other = (tides(tmp_path, observed(0, CALM), chart=chart)[0]["chart"] for chart in (
        CHART, "# Reviewed\n" + CHART.replace(", ", ",  "), changed("240", "241")))
    assert first == same != other


def test_a_reading_counts_for_its_own_window(tmp_path):
    later = [observed(at, {"pulse": 70}) for at in (240, 241)]
    results = tides(tmp_path, observed(0, CALM), *later)
    assert ["lactate" in missing for missing in pick(results, "missing")] == [False, False, True]


def test_an_unknown_age_leaves_a_range_where_the_tables_disagree(tmp_path):
    result, = tides(tmp_path, observed(0, CALM | {"pulse": "105"}, who=pid(born="")))
    assert pick([result], "status", "value", "value_max", "missing") == [
        ("incomplete", 0, 4, ["age"])]


@pytest.mark.parametrize("group, fact", [
    ("{pregnant: yes}", coded("82810-3^^LN", "yes")),
    ("{under_age: 80}", coded("21612-7^^LN", 30, "a"))], ids=["pregnancy", "age"])
def test_a_set_is_scored_once_a_late_message_puts_the_patient_on_the_chart(tmp_path, group, fact):
    chart, who = changed("{from_age: 12, end_of_life: no}", group), pid(born="")
    feed = [adt("A01", 0, who=who), observed(20, CALM | {"pulse": "130"}, who=who)]
    assert tides(tmp_path, *feed, chart=chart) == []
    results = tides(tmp_path, *feed, oru(10, {}, fact, sent=30, who=who), chart=chart)
    assert pick(standing(results).values(), "time", "band") == [(iso(20), "choppy")]


def check(folder, *charts):
    names = [written(folder, text, f"chart{index}.yaml") for index, text in enumerate(charts)]
    config = written(folder, json.dumps({"state_dir": "state", "charts": names}), "acuityd.yaml")
    return subprocess.run([ACUITYD, "--check", "--config", config], capture_output=True, text=True)


def assert_refused(done, *causes):
    assert done.returncode == 78 and all(cause in done.stderr for cause in causes), done.stderr


ON_OXYGEN_ROWS = "[{is: no, points: 0}, {is: yes, points: 1}]"
SETTING = "  - {input: spo2_scale, default: 1}\n"
SATS = "{code: TIDE_SATS, text: Saturation points}"

# The text that is replaced, what replaces it, the line that is blamed, and the cause.
MISTAKES = [
    ("name: tide", "name: Tide", 1, "small letters"),
    ("name: tide", "name: " + "t" * 32, 1, "at most 31"),
    ("code: TIDE\n", "code: TI^DE\n", 2, "letters, digits"),
    ("code: TIDE\n", "", 1, "code"),
    ("title:", "titel:", 3, "title"),
    ("title: Tide & ebb score", "title:", 3, "title"),
    ("note:", "snomed: NEWS\nnote:", 4, "only digits"),
    ("from_age: 12", "from_age: 12, under_age: 12", 5, "under_age"),
    ("end_of_life: no", "end_of_life: yes", 5, "can only be no"),
    ("note:", "escalate_if: [worry]\nnote:", 4, "oxygen_rising"),
    ("note:", "oxygen_carried_hours: 169\nnote:", 4, "168"),
    ("default: 1", "default: 3", 7, "spo2_scale cannot be 3"),
    ("default: 1", "default: 1, line: {when: {spo2_scale: 1}}", 7, "when"),
    ("input: spo2_scale", "input: glucose", 7, "cannot be a setting"),
    (SETTING, SETTING * 2, 8, "a setting twice"),
    (SETTING, SETTING * 5, 6, "at most 4 settings"),
    ("input: lactate", "input: lactose", 36, "'lactose' is not a concept"),
    ("input: lactate", "input: news2", 36, "'news2' is not a concept"),
    ("input: lactate", "input: symptom_onset", 36, "is not a concept"),
    ("input: lactate", "input: age", 36, "earns no points"),
    ("input: lactate", "input: pulse", 36, "a parameter twice"),
    ("input: lactate", "input: spo2_scale", 36, "cannot earn points"),
    ("bands:", "  - {input: ph}\n" * 12 + "bands:", 8, "from 1 to 16 parameters"),
    ("window_minutes: 240", "window_minutes: 10081", 37, "10080"),
    ("round_to: 0.5", "round_to: 0", 34, "over 0"),
    ("    round_to: 0.5\n", "", 34, "unless round_to is set"),
    ("input: on_oxygen", "input: on_oxygen\n    round_to: 1", 32, "not rounded"),
    ("{from: 38, points", "{from: 38.2, points", 35, "finer than round_to"),
    ("{from: 38, points", "{is: 37.7, points: 0}, {from: 38, points", 35, "finer than round_to"),
    ("{from: 38, points", "{is: [], points", 35, "needs a value"),
    ("{from: 45,", "{from: 46,", 15, "nothing covers the value after 44"),
    ("{from: 45,", "{from: 44,", 15, "overlaps line 14"),
    ("{under: 45,", "{from: 20, under: 45,", 14, "nothing covers values under 20"),
    ("{over: 115,", "{over: 115, to: 200,", 16, "nothing covers values over 200"),
    ("{over: 115,", "{over: 115, from: 116,", 16, "not both"),
    ("from: 45, to: 115", "from: 115, to: 45", 15, "ends before it starts"),
    ("{from: 45,", "{from: fast,", 15, "must be a number"),
    ("100, points: 4", "100, points: 101", 20, "100"),
    ("100, points: 4", "100, points: -1", 20, "points"),
    ("100, points: 4", "100", 20, "points"),
    (ON_OXYGEN_ROWS, "[{is: no, points: 0}]", 32, "nothing covers values over no"),
    (ON_OXYGEN_ROWS, "[{is: maybe, points: 0}]", 32, "maybe"),
    (ON_OXYGEN_ROWS, "[]", 31, "has no rows"),
    (SATS, SATS + "\n    rows: [{points: 0}]", 25, "either rows, or from 1 to 32 tables"),
    ("{age: {from: 65}}", "{age: {from: 66}}", 9, "no table for pulse when age is 65"),
    ("{age: {from: 65}}", "{age: {from: 64}}", 9, "tables overlap for pulse when age is 64"),
    ("2, on_oxygen: yes", "1, on_oxygen: yes", 21, "spo2_scale is 1 and on_oxygen is yes"),
    ("{age: {from: 65}}", "{lactate: 2}", 17, "cannot be on a measurement"),
    ("{age: {from: 65}}", "{pregnant: yes}", 9, "cannot depend on pregnant"),
    ("{spo2_scale: 1}", "{spo2_scale: 0}", 25, "spo2_scale cannot be 0"),
    ("code: TIDE_SATS", "code: tide_band", 8, "two lines have the code"),
    ("code: TIDE_SATS", "when: {on_oxygen: yes}", 23, "only on a setting"),
    (SATS, f"[{', '.join([SATS] * 9)}]", 21, "at most 8 lines"),
    ("from: 3, to: 5", "from: 4, to: 5", 41, "nothing covers the value after 2"),
    ("from: 3, to: 5", "from: 2, to: 5", 41, "overlaps line 40"),
    ("calm, to: 2", "calm, from: 1, to: 2", 40, "nothing covers values under 1"),
    ("storm, from: 6", "storm, from: 6, to: 9", 43, "nothing covers values over 9"),
    ("storm, from: 6", "storm, from: 1", 43, "least serious to the most"),
    ("storm, from: 6", "storm, from: 60", 43, "they run from 0 to 10"),
    ("scores: 4", "scores: 5", 42, "no parameter can score 5"),
    ("scores: 4", "scores: 4, from: 4", 42, "not both"),
    (", alert: H}", "}", 42, "has no alert"),
    ("alert: HH", "alert: A", 43, "milder"),
    ("alert: HH", "alert: L", 43, "HH"),
    ("minutes: 15", "minutes: 150", 43, "less often"),
    ("name: calm", "name: incomplete", 40, "lacks an input"),
    ("examples:", "  - {name: x}\n" * 29 + "examples:", 39, "at most 32 bands"),
    ("total: 4", "total: 3", 45, "should total 3 (rough), but the tables give 4 (rough)"),
    ("band: rough", "band: choppy", 45, "should total 4 (choppy), but the tables give 4 (rough)"),
    ("age: 70", "age: 70, gcs: 15", 45, "gcs is not an input"),
    ("age: 70", "age: 7", 45, "age cannot be 7"),
    (CHART[CHART.index("examples:"):], "examples: []\n", 44, "at least one worked example"),
    ("total: 4", "total: [4", 47, ""),
    (CHART, "", 1, "name"),
]


@pytest.mark.parametrize("old, new, line, cause", MISTAKES,
                         ids=[f"{line} {cause}" for _, _, line, cause in MISTAKES])
def test_a_mistake_is_refused_with_its_file_line_and_cause(tmp_path, old, new, line, cause):
    assert_refused(check(tmp_path, changed(old, new)), f"chart0.yaml:{line}: ", cause)


@pytest.mark.parametrize("old, new, cause", [
    ("name: tide", "name: news2", "the name 'news2'"),
    ("name: tide", "name: gaps", "the name 'gaps'"),
    ("code: TIDE\n", "code: news2\n", "belongs to news2"),
    ("code: TIDE_SATS", "code: NEWS2_SPO2", "NEWS2_SPO2 belongs to news2"),
    ("note:", 'snomed: "1104051000000101"\nnote:', "1104051000000101 belongs to news2"),
    ("code: TIDE_SATS", 'snomed: "1104311000000102"', "1104311000000102 belongs to news2")])
def test_a_chart_cannot_pass_for_a_built_in_score(tmp_path, old, new, cause):
    assert_refused(check(tmp_path, changed(old, new)), "acuityd.yaml:1: ", cause)


def test_a_site_can_have_25_charts_that_differ(tmp_path):
    charts = [CHART.replace("tide", f"tide{n}").replace("TIDE", f"TIDE{n}") for n in range(26)]
    assert check(tmp_path, *charts[:25]).returncode == 0
    assert_refused(check(tmp_path, *charts), "at most 25 charts")
    assert_refused(check(tmp_path, CHART, CHART), "the name 'tide'")
    assert_refused(check(tmp_path, CHART, changed("name: tide", "name: ebb")), "belongs to tide")


def test_the_manual_s_example_works_as_it_says(tmp_path):
    page = (ROOT / "docs/charts.md").read_text()
    chart, settings = re.findall(r"(?s)```yaml\n(.*?)```", page)
    written(tmp_path, chart, "sample.yaml")
    config = written(tmp_path, "state_dir: state\n" + settings, "acuityd.yaml")
    subprocess.run([ACUITYD, "--check", "--config", config], check=True, capture_output=True)
    feed = oru(0, {"pulse": 105, "consciousness": "A"}, lactate("2.4"))
    printed = acuity("score", "--config", config, "--hl7", "-", stdin=feed.encode()).stdout
    sent, = [Sent(text) for text in printed.split("\n") if "|SAMPLE^Sample" in text]
    assert (sent.lines["SAMPLE"], sent.lines["SAMPLE_BAND"], sent.alert) == ("4", "high", "H")
    assert set(re.findall(r"`(SAMPLE\w*)`", page)) - set(sent.lines) == {
        "SAMPLE_PARTIAL", "SAMPLE_NOT_SCORED"}


def test_the_manual_explains_every_key():
    sources = "".join(path.read_text() for path in (ROOT / "scoring/charts").glob("*.c"))
    tables = re.findall(r"keys\[.*? = \{(.*?)\};", sources, re.S)
    keys = set(re.findall(r'"(\w+)"', "".join(tables)))
    page = (ROOT / "docs/charts.md").read_text()
    assert len(keys) > 30 and [key for key in keys if f"`{key}`" not in page] == []


def test_the_manual_s_additions_work_as_it_says(tmp_path):
    page = (ROOT / "docs/charts.md").read_text()
    breathing, triggers = (textwrap.dedent(block)
                           for block in re.findall(r"\n\n((?: {4}.*\n)+)", page))
    chart = changed("parameters:\n", "parameters:\n" + textwrap.indent(breathing, "  "),
                    re.search(r"(?s)```yaml\n(.*?)```", page)[1]) + triggers
    config = json.dumps({"charts": [written(tmp_path, chart)],
                         "mapping": {"observations": [{"code": "WORRY", "concept": "concern"}]}})
    result, = score([oru(0, NORMAL, lactate(1), coded("2019-8^^LN", 30, "mm[Hg]"),
                         coded("WORRY^^L", "Y"))], config, only="sample")
    assert pick([result], "status", "value", "band", "details") == [
        ("complete", 1, "high", {"triggers": [
            "The points for respiration rate come from arterial carbon dioxide",
            "Staff are worried"]})]


@pytest.mark.parametrize("name, old, new, cause", [
    ("maternity", "{is: yes, band: low-medium}", "{is: yes, band: mid}", "no band 'mid'"),
    ("maternity", "{is: yes, band: low-medium}", "{is: yes, points: 1}", "unknown key 'points'"),
    ("maternity", "[C, V, P, U], band", "[V, P, U], band", "gap"),
    ("maternity", "pregnant: yes, ", "", "postnatal_days needs pregnant: yes"),
    ("maternity", "pregnant: yes,", "pregnant: yes, unknown_age_with: pulse,", "needs under_age"),
    ("maternity", "- input: spo2", "- input: hours_since_birth", "earns no points"),
    ("maternity", "- input: spo2", "- input: respiratory_support", "or_higher of on_oxygen"),
    ("pews", "{is: U4, points: 4}", "{is: asleep, points: 4}", "cannot stand for systolic_bp"),
    ("pews", "{is: U4, points: 4}", "{is: U0, points: 4}", "U0 is there twice"),
    ("pews", "- input: fio2", "- input: lactate", "lactate cannot go under on_oxygen"),
])
def test_a_mistake_in_a_trigger_or_an_alternative_is_refused(tmp_path, name, old, new, cause):
    chart = (ROOT / f"conf/charts/{name}.yaml").read_text()
    line = chart[:chart.index(old)].count("\n") + 1
    done = check(tmp_path, changed(old, new, chart))
    assert_refused(done, cause)
    assert_refused(done, f".yaml:{line}:")
