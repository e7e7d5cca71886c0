"""`acuity ward`: who is on the list, in what order, and who is overdue."""

from daemon import Daemon
from messages import NORMAL, adt, iso, message, oru, pick, pid, pv1, segment, stamp
from pagers import LOW, SIX, admit, at, observe
from programs import json_lines
from wards import DAY, MEDIUM, SICK, SITE, discharge, now, order


def test_the_ward_list_finds_stays_that_have_been_quiet_for_days(tmp_path):
    then = now() - 5 * DAY
    person = {name: adt("A28", then, who=pid(name), visit=None) for name in ("MERGED", "MOVED")}
    with Daemon(tmp_path, SITE) as daemon:
        daemon.feed([
            *(admit(then, name) for name in ("OPEN", "GONE", "BACK", "EARLY", "OLD", "WRONG")),
            adt("A03", then + 1, **at("GONE")), adt("A03", then + 1, **at("BACK")),
            adt("A13", then + 2, **at("BACK")), *person.values(),
            discharge(then + 1, then + 9 * DAY, pid("EARLY"), "VEARLY"),
            message("ADT^A40", then + 3, "EVN|A40", pid("MERGED"), "MRG|OLD^^^GENERAL^MR"),
            message("ADT^A45", then + 3, "EVN|A45", pid("MOVED"),
                    "MRG|WRONG^^^GENERAL^MR||||VWRONG", pv1("VWRONG")),
            observe(now(), "TODAY", LOW)])
        rows = json_lines(daemon.acuity("ward", "--json").stdout)
    assert sorted(pick(rows, "patient")) == ["BACK", "EARLY", "MERGED", "MOVED", "OPEN", "TODAY"]


def test_the_ward_list(tmp_path):
    start = now()

    def stay(patient, *sets, ward="W4", **person):
        return [adt("A01", start - 900, **at(patient, ward, **person)),
                *(oru(start - ago, readings, **at(patient, ward, **person))
                  for ago, readings in sets)]

    with Daemon(tmp_path, SITE | {"intensive_care_wards": ["ICU"]}) as daemon:
        daemon.feed([
            *stay("WELL", (5, NORMAL)), *stay("LATE", (400, LOW)), *stay("NEVER"),
            *stay("SICK", (600, NORMAL), (400, LOW), (200, MEDIUM), (100, SIX), (5, SICK)),
            *stay("RED", (5, NORMAL | {"consciousness": "C"})),
            *stay("FOUR", (5, MEDIUM | {"spo2": 98})), order(start, "SCALE2", **at("FOUR")),
            *stay("PART", (100, NORMAL), (5, {"resp_rate": 30, "pulse": 140})),
            *stay("DYING", (300, SICK)), order(start - 60, "EOL", **at("DYING")),
            *stay("AWAY", (400, LOW)), adt("A21", start - 300, **at("AWAY")),
            *stay("HOME", (5, SICK)), adt("A03", start - 1, **at("HOME")),
            *stay("CHILD", (5, NORMAL), born="20200101", ward="W1"),
            *stay("ICU", (400, SICK), ward="ICU"), *stay("UNWIRED", ward="W9"),
            message("ADT^A05", start, segment("EVN", {2: stamp(start)}), *at("PLANNED").values())])
        rows = {row["patient"]: row for row in json_lines(daemon.acuity("ward", "--json").stdout)}
        w4 = json_lines(daemon.acuity("ward", "w4", "--json").stdout)
        shown = daemon.acuity("ward", "W4").stdout

    assert pick(w4, "patient", "value", "overdue", "reason") == [
        ("SICK", 19, False, None), ("PART", 6, False, None), ("RED", 3, False, None),
        ("FOUR", 4, False, None), ("LATE", 1, True, None), ("AWAY", 1, False, None),
        ("NEVER", None, True, "no_observations"), ("WELL", 0, False, None),
        ("DYING", None, False, "end_of_life")]
    assert set(rows) - {row["patient"] for row in w4} == {"CHILD", "ICU", "UNWIRED"}
    assert rows["SICK"]["trend"] == [1, 5, 6, 19] and rows["SICK"]["name"] == "SAMPLE, ALEX"
    assert (rows["FOUR"]["spo2_scale"], rows["WELL"]["spo2_scale"]) == (2, 1)
    assert rows["CHILD"]["score"] == "pews"
    assert not rows["ICU"]["overdue"] and not rows["UNWIRED"]["overdue"]
    assert rows["LATE"]["due"] == iso(start - 40)
    assert "NEWS2 6+ medium" in shown and shown.count("OVERDUE") == 2
    assert shown.endswith(": 2 overdue, 2 not scored.\n")
