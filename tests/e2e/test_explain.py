"""acuity explain: where a result was made, why it was history, and what stood at a time."""

import time
from datetime import datetime, timezone

import pytest

from daemon import Daemon
from messages import NORMAL, adt, iso, oru, pv1
from stores import explained
from wards import discharge, minutes_to, now

SICK = NORMAL | {"resp_rate": 26, "pulse": 135}


def test_it_shows_the_ward_and_times_in_the_sites_zone(tmp_path):
    noon = minutes_to(datetime(2026, 7, 1, 12, tzinfo=timezone.utc))
    with Daemon(tmp_path, {"timezone": "America/St_Johns"}) as daemon:
        daemon.feed([adt("A01", noon - 60), oru(noon, NORMAL),
                     adt("A02", noon + 30, visit=pv1(ward="HDU")),
                     oru(noon + 120, SICK, visit=pv1(ward="HDU"))])
        text = daemon.acuity("explain", "1001").stdout
        results = explained(daemon, "1001")
        assert explained(daemon, "1001", "--at", "2026-07-01 11:29") == [
            results[0] | {"stood": False}]
        assert [r["id"] for r in explained(daemon, "1001", "--at", "2026-07-01T14:00Z")] == [
            results[1]["id"]]
    assert "at 2026-07-01T09:30:00-02:30: 0" in text and "Z" not in text
    assert "on ward W4" in text and "on ward HDU" in text
    assert [(result["ward"], result["time"]) for result in results] == [
        ("W4", iso(noon)), ("HDU", iso(noon + 120))]


@pytest.mark.parametrize("messages, because, words", [
    ([oru(200, NORMAL), oru(60, SICK, sent=210)], ["later_result"], "a later complete result"),
    ([discharge(100), oru(60, SICK, sent=210)], ["visit_ended"], "after the visit had ended"),
    ([discharge(100, disposition="20"), oru(60, SICK, sent=210)], ["died_since"], "had died"),
    ([discharge(100, disposition="20"), oru(120, SICK, status="R")], ["died_before"],
     "no charted pulse"),
    ([oru(200, NORMAL), discharge(205), oru(60, SICK, sent=210)], ["later_result", "visit_ended"],
     "after the visit had ended"),
    ([oru(60, SICK)], None, None),
])
def test_it_says_which_reason_made_a_result_history(tmp_path, messages, because, words):
    with Daemon(tmp_path) as daemon:
        daemon.feed([adt("A01", 0), *messages])
        result = [r for r in explained(daemon, "1001") if r["score"] == "news2"][-1]
        text = daemon.acuity("explain", "1001").stdout
    assert result.get("historical_because") == because
    assert ("historical" in result["flags"]) == bool(because)
    assert words in text if words else "History, because" not in text


def test_at_gives_what_stood_then_beside_what_is_known_now(tmp_path):
    start = now() - 600
    with Daemon(tmp_path) as daemon:
        daemon.feed([adt("A01", start), oru(start + 10, NORMAL),
                     oru(start + 100, NORMAL | {"pulse": 95})])
        then = datetime.now(timezone.utc).isoformat(timespec="seconds")
        time.sleep(1.1)
        daemon.feed([oru(start + 100, {"pulse": 115}, status="C", sent=now()),
                     oru(start + 300, SICK, sent=now())])
        results = explained(daemon, "1001", "--at", then)
        text = daemon.acuity("explain", "1001", "--at", then).stdout
        before_any = daemon.acuity("explain", "1001", "--at", iso(start)).stdout
        unreadable = daemon.acuity("explain", "1001", "--at", "last night", status=2).stderr
    assert [(result["value"], result["stood"]) for result in results] == [
        (1, True), (2, False), (6, False)]
    assert text.count("[stood then] [replaced] ") == 1 and text.count("[made later] ") == 2
    assert "4 results; 0 for" in before_any and "2026-03-10 14:30" in unreadable
