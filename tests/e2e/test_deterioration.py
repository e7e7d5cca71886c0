"""`acuity train deterioration`, and the score that serves its model."""

import json
import math
import random
import re
import sys
import tarfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import yaml
from daemon import Daemon, Destination
from messages import NORMAL, START, adt, iso, oru, pick, pid, replay, score, segment, standing
from pagers import rehearsed
from programs import ROOT, acuity, json_lines

sys.path.append(str(ROOT / "tests/bench"))
import ward_feed  # noqa: E402

HOUR = 60
SITE = "intensive_care_wards: [ICU]\n"
ADMIT = adt("A01", -10)


@dataclass
class Trained:
    folder: Path
    feed: list
    report: dict

    @property
    def config(self):
        return f"{SITE}models: {{deterioration: {self.folder / 'model.yaml'}}}\n"

    def score(self, messages):
        return score(messages, self.config, "deterioration")


def train(folder, feed, *options, status=0, config=SITE):
    (folder / "feed.hl7").write_text("".join(feed))
    (folder / "site.yaml").write_text(config)
    return acuity("train", "deterioration", "-c", folder / "site.yaml", "-o", folder / "model.yaml",
                  *options, folder / "feed.hl7", status=status)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, feed = tmp_path_factory.mktemp("trained"), ward_feed.feed(600, seed=1)
    done = train(folder, feed, "--no-refit", "--cutoff", 0.3, "--json",
                 "--html", folder / "report.html")
    return Trained(folder, feed, json.loads(done.stdout))


def lab(at, sent=None, status="F", unit=None, **values):
    lines = [segment("OBX", {1: 1, 2: "NM", 3: f"{ward_feed.CODES[name][0]}^^LN", 5: value,
                             6: unit or ward_feed.CODES[name][1], 11: status})
             for name, value in values.items()]
    return oru(at, {}, *lines, sent=sent, order=f"LAB{at}")


def worsening(hours=(0, 4, 8, 12)):
    return [oru(hour * HOUR, NORMAL | {"pulse": 80 + 3 * hour, "resp_rate": 17 + hour // 2})
            for hour in hours]


def transfers(feed):
    return {re.search(r"\|(V\d+)", text)[1]: datetime.strptime(text.split("|")[6], "%Y%m%d%H%M%S%z")
            for text in feed if "ADT^A02" in text}


def latest(results):
    return max(standing(results).values(), key=lambda result: result["time"])


def risks(results):
    return {key: result["probability"] for key, result in standing(results).items()}


def handmade(folder, terms, known=1):
    """The configuration for a model with these terms, and an intercept of -3."""
    names = {factor.split()[0] for term in terms for factor in term[1:]}
    summary = {"least": 0, "most": 1000, "mean": 1, "median": 1, "known": known}
    model = {"format": 1, "score": "deterioration", "title": "test", "kind": "terms",
             "fitted": {"data": "none", "date": "2026-01-01"}, "checksum": "0",
             "model": {"horizon_hours": 24, "cutoff": 0.5, "intercept": -3, "terms": terms,
                       "inputs": {name: dict(summary) for name in names}}}
    config = f"models: {{deterioration: {folder / 'model.yaml'}}}\n"
    (folder / "site.yaml").write_text(config)
    (folder / "model.yaml").write_text(yaml.safe_dump(model))
    refusal = acuity("score", "-c", folder / "site.yaml", "-", status=78).stderr
    model["checksum"] = re.search(r'now "(\w{8})"', refusal)[1]
    (folder / "model.yaml").write_text(yaml.safe_dump(model))
    return config


def logit_of(result):
    return math.log(result["probability"] / (1 - result["probability"]))


def test_there_is_no_such_score_without_a_model(tmp_path):
    assert pick(score([ADMIT, oru(0, NORMAL)]), "score") == ["news2"]
    (tmp_path / "site.yaml").write_text(
        'destinations: [{name: pager, address: "127.0.0.1:1", scores: [deterioration]}]')
    assert "needs a model" in acuity("score", "-c", tmp_path / "site.yaml", "-", status=78).stderr


def test_it_beats_news2_on_patients_from_another_feed(trained):
    metrics = pytest.importorskip("sklearn.metrics")
    feed = ward_feed.feed(300, seed=2, first=1000)
    moved, results = transfers(feed), standing(score(feed, trained.config)).values()
    own, news2 = ([result for result in results if result["score"] == name]
                  for name in ("deterioration", "news2"))

    def labels(results):
        return [result["visit"] in moved and moved[result["visit"]]
                <= datetime.fromisoformat(result["time"]) + timedelta(days=1) for result in results]

    assert (metrics.roc_auc_score(labels(own), pick(own, "probability"))
            > metrics.roc_auc_score(labels(news2), pick(news2, "value")) + 0.1)
    assert 0.8 < sum(labels(own)) / sum(pick(own, "probability")) < 1.25


def test_served_inputs_equal_trained_ones(trained):
    """The latest stays, served and validated, give the very figures that training gave them."""
    held_out = trained.report["latest_stays"]
    first = 600 - held_out["patients"]
    feed = [text for text in trained.feed if int(re.search(r"\|P(\d+)\^", text)[1]) >= first]
    (trained.folder / "latest.hl7").write_text("".join(feed))
    (trained.folder / "served.yaml").write_text(trained.config)
    served = json.loads(acuity("validate", "feed", "-c", trained.folder / "served.yaml", "--json",
                               "--thresholds", 0.3, trained.folder / "latest.hl7").stdout)
    own, news2 = (served["scores"][name]["all"] for name in ("deterioration", "news2"))
    assert own["auc"]["estimate"] == pytest.approx(held_out["auc"]["estimate"], abs=1e-12)
    assert own["calibration"]["slope"]["estimate"] == pytest.approx(
        held_out["calibration_slope"]["estimate"], abs=1e-9)
    for figures, name in (own, "model"), (news2, "news2"):
        expected = held_out["pager"][name]
        assert expected["episodes_caught"] > 5
        for key in "episodes", "episodes_caught", "alerts", "patient_days", "median_lead_hours":
            assert figures["thresholds"]["at"][0][key] == pytest.approx(expected[key]), key


@pytest.mark.parametrize("seed", range(3))
def test_cutting_a_feed_at_any_time_changes_no_earlier_probability(trained, seed):
    draw = random.Random(seed)
    feed = ward_feed.feed(12, seed)
    whole = trained.score(feed)
    for cut in draw.sample(range(20, len(feed)), 4):
        part = trained.score(feed[:cut])
        assert part and part == whole[:len(part)]
        # Nor does a reading that is timed later, though it was to hand when the set was scored.
        time = feed[cut].split("|")[6]
        taken_by_then = [text for text in feed if "OBR" not in text
                         or re.search(r"\rOBR.*\|(\d{14}\+0000)", text)[1] <= time]
        early = risks(trained.score(taken_by_then))
        assert early.items() <= risks(trained.score(sorted(feed, key=lambda text: "OBR" in text
                                                           and draw.random()))).items()


def test_time_since_admission_changes_nothing(trained):
    steady = NORMAL | {"pulse": 96, "resp_rate": 21}
    sets = [oru(hour * HOUR, steady) for hour in range(0, 120, 3)]
    assert len(set(pick(trained.score([ADMIT, *sets]), "probability"))) == 1
    recent = [lab(-HOUR, lactate=3), *worsening()]
    older = [oru(-hour * HOUR, NORMAL | {"pulse": 150}) for hour in range(200, 12, -4)]
    assert (latest(trained.score([adt("A01", -2 * HOUR), *recent]))["probability"]
            == latest(trained.score([adt("A01", -300 * HOUR), lab(-40 * HOUR, lactate=9), *older,
                                     *recent]))["probability"])


def test_each_statistic_is_what_its_name_says(tmp_path):
    """Each term holds only if its input is within a hair of what was worked out by hand."""
    expected = {
        "pulse": 120, "pulse_mean_6h": 110, "pulse_mean": 90, "pulse_highest": 120,
        "pulse_lowest": 60, "pulse_trend": 30, "temperature_share": 75,
        "shock_index": 1, "rox_index": 13.4, "oxygen_flow_trend": 3, "on_oxygen_mean": 0.25,
        "not_alert": 1, "lactate": 2, "lactate_mean_12h": 2,
        "lactate_highest": 5, "lactate_change": -3, "age": 67,
        "news2": 9, "pulse_spread": 22.25, "pulse_swing": 20, "resp_rate_change": 6,
        "temperature_highest_6h": 38, "temperature_lowest_6h": 37.5, "temperature_change": -0.5,
        "fio2_share_6h": 50, "rox_index_lowest_6h": 13.4}
    terms = [[2 ** -(n % 6), f"{name} > {value - 0.001}", f"{name} <= {value + 0.001}"]
             for n, (name, value) in enumerate(expected.items())]
    messages = [adt("A01", -60 * HOUR), lab(-48 * HOUR, lactate=9), lab(-47 * HOUR, lactate=5),
                oru(-24 * HOUR, NORMAL | {"pulse": 200}), oru(-23 * HOUR, NORMAL | {"pulse": 60}),
                oru(-6 * HOUR, NORMAL | {"pulse": 80, "temperature": None}),
                oru(-5 * HOUR, NORMAL | {"pulse": 100, "temperature": 38}), lab(-HOUR, lactate=2),
                oru(-30, {"pulse": 90}),
                oru(0, NORMAL | {"pulse": 120, "oxygen_flow": 4, "consciousness": None, "gcs": 13,
                                 "resp_rate": 22, "temperature": 37.5})]
    for start in range(0, len(terms), 6):
        some = terms[start:start + 6]
        result = latest(score(messages, handmade(tmp_path, some), "deterioration"))
        assert logit_of(result) + 3 == pytest.approx(sum(term[0] for term in some), abs=1e-5), some


def test_a_model_saved_by_a_released_version_gives_what_that_version_gave(tmp_path):
    """Version 2.1.0 trained it on invented patients, and scored the feed. Never make it again."""
    with tarfile.open(ROOT / "tests/e2e/old_models/deterioration-2.1.0.tar.xz") as archive:
        archive.extractall(tmp_path)
    results = json_lines(acuity("score", "--json", "-c", tmp_path / "site.yaml",
                                tmp_path / "feed.hl7").stdout)
    expected = json.loads((tmp_path / "results.json").read_text())
    assert [(result["probability"], result["band"]) for result in results
            if result["score"] == "deterioration"] \
        == [(pytest.approx(risk, rel=1e-12), band) for risk, band in expected]


def test_a_test_that_was_not_done_is_not_a_normal_one(tmp_path):
    config = handmade(tmp_path, [
        [1, "lactate is unknown"], [2, "lactate > 2"], [0.5, "lactate <= 2"],
        [0.25, "lactate <= 4 or unknown", "lactate > 1.5 or unknown"]], known=0.3)
    results = [latest(score([ADMIT, *tests, oru(10, NORMAL)], config, "deterioration"))
               for tests in ([], [lab(0, lactate=1)], [lab(0, lactate=3)])]
    assert list(map(logit_of, results)) == pytest.approx([-1.75, -2.5, -0.75], abs=1e-5)
    assert [result["details"].get("not_tested") for result in results] == ["lactate", None, None]
    assert pick(results, "status") == ["complete"] * 3


def test_a_missing_vital_sign_never_reassures(tmp_path):
    config = handmade(tmp_path, [[-2, "temperature is unknown"], [4, "pulse > 120"]])
    calm, ill = (latest(score([ADMIT, oru(0, NORMAL | {"temperature": None, "pulse": pulse})],
                              config, "deterioration")) for pulse in (70, 130))
    assert pick([calm, ill], "status", "band", "missing") == [
        ("incomplete", "incomplete", ["temperature"]), ("incomplete", "high", ["temperature"])]
    assert [logit_of(calm), logit_of(ill)] == pytest.approx([-3, 1], abs=1e-5)
    sent = replay([ADMIT, oru(0, NORMAL | {"temperature": None})], config, "--hl7")
    assert "4.7% on what is known; missing: temperature" in sent
    assert "|NM|DETERIORATION^" not in sent


@pytest.mark.parametrize("message, concept", [
    (lab(50, unit="furlong", lactate=9), "lactate"), (oru(50, {"pulse": 999}), "pulse"),
    (oru(50, {"oxygen_flow": "lots"}), "oxygen_flow")])
def test_a_value_that_cannot_be_read_makes_the_result_incomplete(trained, message, concept):
    result = latest(trained.score([ADMIT, lab(0, lactate=1), oru(0, NORMAL), message,
                                   oru(60, NORMAL | {concept: None})]))
    assert (result["status"], result["missing"]) == ("incomplete", [concept])
    assert concept in result["rejected"] and result["band"] != "below-cutoff"


@pytest.mark.parametrize("signs, band", [
    ({"pulse": 28}, "low-medium"), ({"pulse": 28, "temperature": None}, "low-medium"),
    ({"pulse": 28, "systolic_bp": 55, "resp_rate": 4}, "high"), ({}, None), ({"pulse": 140}, None)])
def test_a_small_risk_says_when_news2_escalates(tmp_path, signs, band):
    config, messages = handmade(tmp_path, [[4, "pulse > 120"]]), [ADMIT, oru(0, NORMAL | signs)]
    warnings = [f"NEWS2 is {band}: act on that, whatever this risk"] if band else []
    result = latest(score(messages, config, "deterioration"))
    assert result["details"].get("triggers", []) == warnings
    assert all(warning in replay(messages, config, "--hl7") for warning in warnings)
    assert ("news2_escalates" in result.get("flags", [])) == bool(signs)


def pages(folder, sets, *others):
    """The minute and kind of each alert of a model that minds only the pulse."""
    config = yaml.safe_load(handmade(folder, [[4, "pulse > 100"]]))
    own = {"scores": ["deterioration"], "alerts": {"repeat_minutes": 720}}
    messages = [ADMIT, *(oru(minute, signs) for minute, signs in sets.items())]
    return [((datetime.fromisoformat(alert["made"]) - START).seconds // 60, alert["alert"])
            for alert in rehearsed(folder, messages, "--list", pagers=(own, *others), **config)
            if alert["score"] == "deterioration"]


FAST, SHOCKED = NORMAL | {"pulse": 105}, NORMAL | {"systolic_bp": 70}


@pytest.mark.parametrize("others", [[], [{}]])
@pytest.mark.parametrize("sets", [
    {0: FAST, 20: SHOCKED}, {0: FAST, 20: NORMAL | {"oxygen_flow": 10}},
    {0: SHOCKED | {"pulse": 105}, 90: {"pulse": 70}}])
def test_a_models_pager_is_not_cleared_while_news2_escalates(tmp_path, sets, others):
    """With no other pager, it is also told when NEWS2 begins to escalate."""
    worse = [(20, "worse")] if 20 in sets and not others else []
    assert pages(tmp_path, sets | {200: NORMAL}, *others) == [(0, "new"), *worse, (200, "cleared")]


@pytest.mark.parametrize("others, speaks", [
    ([], True), ([{"only": {"wards": ["ELSEWHERE"]}}], True), ([{"alerts": False}], True),
    ([{"scores": ["pews"]}], True), ([{}], False)])
def test_a_models_pager_speaks_for_news2_where_no_other_does(tmp_path, others, speaks):
    assert pages(tmp_path, {0: SHOCKED, 30: SHOCKED, 70: SHOCKED, 90: NORMAL}, *others) == (
        [(0, "new"), (70, "repeat"), (90, "cleared")] if speaks else [])


@pytest.mark.parametrize("pulse", [70, 105], ids=["a low risk", "a high one"])
def test_a_models_pager_that_speaks_for_news2_hears_it_get_worse(tmp_path, pulse):
    ill = SHOCKED | {"pulse": pulse}
    worse = ill | {"consciousness": "U"}
    assert pages(tmp_path, {0: ill, 10: ill, 20: worse, 30: worse, 40: ill}) == [
        (0, "new"), (20, "worse")]


def test_a_monitor_does_not_hide_what_was_charted(tmp_path):
    config = handmade(tmp_path, [[4, "resp_rate > 25"], [1, "temperature > 38.5"]])
    monitor = [oru(minute, {"resp_rate": 14, "pulse": 80}, status="R") for minute in range(1, 55)]
    charted = oru(0, NORMAL | {"resp_rate": 32, "temperature": 39})
    assert logit_of(latest(score([ADMIT, charted, *monitor], config, "deterioration"))) \
        == pytest.approx(2, abs=1e-5)


def test_a_late_test_reaches_the_sets_of_the_next_48_hours(trained):
    sets = [oru(hour * HOUR, NORMAL) for hour in (0, 4, 30, 49, 50)]
    results = trained.score([ADMIT, *sets, lab(2 * HOUR, sent=51 * HOUR, lactate=6)])
    assert pick(results[5:], "time") == [iso(hour * HOUR) for hour in (4, 30, 49)]
    assert all(result["inputs"]["lactate"]["value"] == 6 for result in results[5:])


@pytest.mark.parametrize("seed", range(6))
def test_corrections_and_any_order_end_as_a_clean_feed_would(trained, seed):
    draw = random.Random(seed)
    clean, muddled, corrections = [], [], []
    for at in draw.sample(range(0, 70 * HOUR, 20), 25):
        if draw.random() < 0.3:
            right, wrong = (round(draw.uniform(0.5, 6), 1) for _ in range(2))
            made = [lab(at, sent, status, lactate=value) for sent, status, value in (
                (at, "F", right), (5000, "F", wrong), (5001, "C", right))]
        else:
            right, wrong = (NORMAL | {"pulse": draw.randrange(60, 140)} for _ in range(2))
            made = [oru(at, value, sent=sent, status=status) for sent, status, value in (
                (at, "F", right), (5000, "F", wrong), (5001, "C", right))]
        clean.append((at, made[0]))
        muddled.append(made[1])
        corrections.insert(draw.randrange(len(corrections) + 1), made[2])
    assert (risks(trained.score([ADMIT, *muddled, *corrections]))
            == risks(trained.score([ADMIT, *(text for _, text in sorted(clean))])))


def test_a_corrected_birth_date_changes_the_risk(tmp_path):
    config = handmade(tmp_path, [[1, "age > 80"]])
    results = score([ADMIT, oru(0, NORMAL), adt("A08", 5, who=pid(born="19380412"))], config,
                    "deterioration")
    assert [logit_of(result) for result in results] == pytest.approx([-3, -2], abs=1e-5)


def test_reasons_are_in_a_clinicians_words(trained):
    result = latest(trained.score([ADMIT, lab(11 * HOUR, lactate=5.2), *worsening()]))
    assert result["band"] == "high"
    assert {"lactate 5.2 mmol/L", "pulse up 18/min from its average over 24 hours"} \
        <= set(result["details"]["drivers"])


@pytest.mark.parametrize("name, drivers", [
    ("pulse_swing", ["pulse swinging by 30/min between observations"]),
    ("pulse_spread", ["pulse varying by 16/min around its average over 24 hours"]),
    ("temperature_highest_6h", ["temperature as high as 38.5 C in 6 hours"]),
    ("resp_rate_change", ["respiration rate up 4/min since the observation before"]),
    ("systolic_bp_spread", [])])
def test_a_reason_gives_the_figure_that_moved_the_model(tmp_path, name, drivers):
    config = handmade(tmp_path, [[1, f"{name} > {38 if 'temp' in name else 2}"],
                                 [1, f"{name} <= 0"]])
    sets = [oru(0, NORMAL | {"pulse": 70}), oru(HOUR, NORMAL | {"pulse": 110, "temperature": 38.5}),
            oru(2 * HOUR, NORMAL | {"pulse": 90, "resp_rate": 20})]
    result = latest(score([ADMIT, *sets], config, "deterioration"))
    assert logit_of(result) == pytest.approx(-2, abs=1e-5)
    assert result["details"].get("drivers", []) == drivers


def test_oxygen_that_is_often_recorded_is_given_as_its_concentration(tmp_path):
    config = handmade(tmp_path, [[1, "fio2_share_6h > 50"]])
    result = latest(score([ADMIT, oru(0, NORMAL | {"oxygen_flow": None, "fio2": 40})], config,
                          "deterioration"))
    assert result["details"]["drivers"] == ["inspired oxygen 40%"]


def test_news2_is_the_same_with_the_model_as_without(trained):
    feed = trained.feed[:600]
    assert score(feed, trained.config, "news2") == score(feed, SITE, "news2")


def test_those_whom_news2_leaves_out_are_not_scored(trained):
    child = pid(born="20200101")
    results = trained.score([adt("A01", 0, who=child), oru(5, NORMAL, who=child)])
    assert pick(results, "status", "reason") == [("not_scored", "under_age")]


def test_the_cut_off_drives_a_pager(trained, tmp_path):
    now = int((datetime.now(START.tzinfo) - START).total_seconds() // 60)
    with Destination() as pager, Daemon(tmp_path, yaml.safe_load(trained.config) | {
            "destinations": [pager.config("pager", scores=["deterioration"],
                                          alerts={"from": "high"})]}) as daemon:
        daemon.feed([adt("A01", now - 800), oru(now - 720, NORMAL), lab(now - 30, lactate=6),
                     oru(now, NORMAL | {"pulse": 118, "resp_rate": 24})])
        page = pager.wait_for(1)[0]
    assert re.search(r"ALERT\^[^|]*\|[^|]*\|new", page)
    assert re.search(r"DETERIORATION_BAND\^[^|]*\|[^|]*\|high\|\|\|H", page)
    assert "lactate 6 mmol/L" in page


def test_the_proposed_cut_off_catches_as_many_as_news2(trained, tmp_path):
    report = json.loads(train(tmp_path, trained.feed, "--json", "--horizon-hours", 12).stdout)
    model = yaml.safe_load((tmp_path / "model.yaml").read_text().split("  inputs:")[0])["model"]
    assert model == {"horizon_hours": 12, "cutoff": report["cutoff"]}
    assert min(paging["model"]["episodes_caught"] - paging["news2"]["episodes_caught"] for paging
               in map(report["held_out_patients"].get, ("pager", "once_per_horizon"))) == 0
    assert not re.search(r"\b[PV]\d+\b", (tmp_path / "model.yaml").read_text())


def test_the_verdict_counts_alerts_at_the_cut_off_that_was_saved(trained):
    pager = trained.report["held_out_patients"]["pager"]["model"]
    assert (f"a risk of 30%, it catches {pager['episodes_caught']} episodes with "
            f"{pager['alerts']:,} alerts") in (trained.folder / "report.html").read_text()


def test_the_file_does_not_give_the_age_of_the_oldest_patient(trained, tmp_path):
    feed = [re.sub(r"(\rPID[^\r]*\|)19\d{6}", r"\g<1>19100101", text) if "|P7^" in text else text
            for text in trained.feed]
    assert feed != trained.feed
    train(tmp_path, feed)
    age = re.search(r"\n    age: (.*)", (tmp_path / "model.yaml").read_text())[1]
    assert 70 < yaml.safe_load(age)["most"] < 105


def test_an_outcomes_file_gives_the_model_that_the_feed_does(trained, tmp_path):
    moved = transfers(trained.feed)
    rows = [f"V{n},1,{moved[f'V{n}'].isoformat()}" if f"V{n}" in moved else f"V{n},0,"
            for n in range(600)]
    (tmp_path / "outcomes.csv").write_text("\n".join(["visit,outcome,time", *rows]))
    report = json.loads(train(tmp_path, trained.feed, "--json", "--outcomes",
                              tmp_path / "outcomes.csv", config="").stdout)
    assert report["patients_with_event"] == len(moved) == trained.report["patients_with_event"]
    assert report["held_out_patients"]["auc"]["estimate"] == pytest.approx(
        trained.report["held_out_patients"]["auc"]["estimate"], abs=0.02)


@pytest.mark.parametrize("feed, why", [
    (lambda: ward_feed.feed(600, 3, signal=0), "does not clearly rank other patients better"),
    (lambda: ward_feed.feed(480, 4) + ward_feed.feed(120, 5, first=480, signal=-1),
     "does not rank the latest stays better"),
    (lambda: ward_feed.feed(100, 6), "too few events"), (list, "too few events")])
def test_nothing_is_saved_that_does_not_beat_news2(tmp_path, feed, why):
    assert why in train(tmp_path, feed(), status=1).stderr
    assert not (tmp_path / "model.yaml").exists()


def test_outcomes_with_no_time_are_refused(tmp_path):
    (tmp_path / "outcomes.csv").write_text("visit,outcome\nV1,1\n")
    assert "no `time` column" in train(tmp_path, [ADMIT], "--outcomes", tmp_path / "outcomes.csv",
                                       status=1).stderr


@pytest.mark.parametrize("old, new, complaint", [
    ("cutoff: 0.3", "cutoff: 0.9", "does not match its checksum"),
    ("cutoff: 0.3", "cutoff: 30", "between 0 and 1"),
    ("horizon_hours: 24", "horizon_hours: 0", "horizon_hours"),
    ("  terms:\n", '  terms:\n    - [1, "pulse 60 to 90"]\n', "is no test of that input"),
    ("score: deterioration", "score: readmission", "horizon_hours"),
    ('stays: "', 'stays: "z', "`stays` is damaged")])
def test_a_damaged_model_is_refused(trained, tmp_path, old, new, complaint):
    (tmp_path / "model.yaml").write_text(
        (trained.folder / "model.yaml").read_text().replace(old, new, 1))
    (tmp_path / "site.yaml").write_text("models: {deterioration: model.yaml}")
    assert complaint in acuity("score", "-c", tmp_path / "site.yaml", "-", status=78).stderr
