"""PEWS, the maternity chart and the kidney warning, on a pager, a ward list and in validation."""

import json
import re
import subprocess
from datetime import timedelta

from bedside import MOTHER, SITE, TEENAGER, TODDLER, aged, charted, creatinine, gave_birth, own
from daemon import Daemon
from messages import START, adt, oru, pick
from programs import ACUITYD, acuity, json_lines
from wards import DAY, HOUR, discharge, now

SCORES = ["news2", "pews", "maternity", "aki"]
PRE_ECLAMPSIA = MOTHER | {"systolic_bp": 170, "diastolic_bp": 115}  # 4, and 0 on NEWS2


def run(tmp_path, feed, *command, **settings):
    (tmp_path / "site.yaml").write_text(json.dumps(SITE | settings))
    (tmp_path / "feed.hl7").write_text("".join(feed), newline="")
    return acuity(*command, "--config", tmp_path / "site.yaml", "--json",
                  tmp_path / "feed.hl7").stdout


def test_a_pager_is_told_of_each(tmp_path):
    child, mother, man = own(1, aged(30)), own(2, "19950101"), own(3)
    feed = [creatinine(-50 * DAY, 80, who=man["who"], visit="", sent=0),
            *(adt("A01", 0, **names) for names in (child, mother, man)),
            charted(1, TODDLER | {"consciousness": "V"}, **child),
            charted(2, PRE_ECLAMPSIA, **mother), creatinine(3, 130, **man),
            oru(10, {"pregnant": "yes"}, **mother),
            charted(20, TODDLER, **child), charted(25, MOTHER, **mother),
            discharge(26, who=man["who"], visit="V3"), creatinine(24, 300, sent=40, **man),
            charted(45, TODDLER, **child)]
    pager = {"name": "pager", "address": "127.0.0.1:9", "alerts": True, "scores": SCORES}
    alerts = json_lines(run(tmp_path, feed, "alerts", "--list", destinations=[pager]))
    assert pick(alerts, "score", "alert", "value") == [
        ("pews", "new", 0), ("aki", "new", 1), ("maternity", "new", 4),
        ("pews", "cleared", 0), ("maternity", "cleared", 0), ("aki", "worse", 3)]
    assert "consciousness (V)" in alerts[0]["text"]


def test_a_pager_is_told_of_an_unreadable_trigger_and_of_a_child_whatever_it_takes(tmp_path):
    child, mother = own(1, aged(30)), own(2, "19950101")
    feed = [charted(1, TODDLER | {"consciousness": "floppy"}, **child),
            charted(2, MOTHER | {"pregnant": "yes", "consciousness": "asleep"}, **mother),
            charted(30, MOTHER | {"consciousness": "fitting"}, **mother),
            charted(45, MOTHER, **own(3))]

    def alerts(scores):
        pager = {"name": "pager", "address": "127.0.0.1:9", "alerts": True, "scores": scores}
        return json_lines(run(tmp_path, feed, "alerts", "--list", destinations=[pager]))

    assert [(alert["score"], "a trigger cannot be read" in alert["text"])
            for alert in alerts(SCORES)] == [("pews", True), ("maternity", True)]
    assert pick(alerts(["news2"]), "score", "alert") == [("news2", "new")] * 2


def test_the_daemon_warns_of_a_chart_that_no_destination_takes(tmp_path):
    def warned(scores, **settings):
        record = {"name": "record", "address": "127.0.0.1:9", "scores": scores}
        path = tmp_path / "site.yaml"
        path.write_text(json.dumps(settings | {"state_dir": str(tmp_path), "destinations": [record],
                                               "listen": [{"address": "127.0.0.1:2575"}]}))
        done = subprocess.run([ACUITYD, "--check", "--config", path], capture_output=True,
                              text=True, timeout=60, check=True)
        return re.findall(r"no destination takes (\w+)", done.stderr)

    assert warned(["news2"], **SITE) == ["pews", "maternity"]
    assert warned(SCORES, **SITE) == warned(["news2"]) == []


def test_the_ward_list_keeps_a_score_until_the_next_chart_has_one(tmp_path):
    at = now()
    today = START + timedelta(minutes=at)  # 16 years before any 29 February there was another
    teenager, mother = own(1, f"{today.year - 16}{today:%m%d}"), own(2, "19950101")
    before = at - 30 * HOUR
    with Daemon(tmp_path, SITE) as daemon:
        daemon.feed([adt("A01", before, **teenager), adt("A01", before, **mother),
                     charted(before, TEENAGER | {"consciousness": "P"}, **teenager),
                     charted(at - 20, PRE_ECLAMPSIA, gave_birth(at - 10 - 28 * DAY), **mother)])
        assert pick(json_lines(daemon.acuity("ward", "--json").stdout), "score", "band") == [
            ("pews", "emergency"), ("maternity", "low-medium")]
        daemon.feed([charted(at, TEENAGER, **teenager), charted(at, MOTHER, **mother)])
        assert pick(json_lines(daemon.acuity("ward", "--json").stdout), "score", "band") == [
            ("news2", "low")] * 2


def test_each_is_validated(tmp_path):
    """Every patient who dies scores higher than every one who does not."""
    feed = []
    for number in range(240):
        dies, is_child = number % 4 < 2, number % 2
        names = own(number, aged(30) if is_child else "19950101")
        well = TODDLER if is_child else MOTHER | {"pregnant": "yes"}
        feed += [adt("A01", 0, **names), creatinine(5, 40, limits="20-90", **names),
                 charted(10, well | ({"resp_rate": 65, "spo2": 85} if dies else {}), **names),
                 creatinine(60, 90 if dies else 41, limits="20-90", **names),
                 discharge(400, who=names["who"], visit=f"V{number}",
                           disposition="20" if dies else "01")]
    feed.append(adt("A01", 20 * DAY, **own(999)))
    report = json.loads(run(tmp_path, feed, "validate", "feed"))
    assert [report["scores"][name]["all"]["auc"]["estimate"] for name in SCORES[1:]] == [1, 1, 1]
