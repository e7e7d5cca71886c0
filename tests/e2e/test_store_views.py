"""The store's views, read as another program would, and the manual's queries on them."""

import re
from datetime import datetime, timedelta, timezone

import pytest

from daemon import Daemon, Destination, wait_until
from messages import NORMAL, START, adt, iso, oru, pid, pv1, score
from programs import ROOT
from stores import exported, query, states

pytestmark = pytest.mark.both_databases

MANUAL = (ROOT / "docs/store.md").read_text()
DAY = 24 * 60
# On the Royal College's chart these add 2 + 1 + 2, and 3 + 3 + 3.
MEDIUM = NORMAL | {"resp_rate": 22, "spo2": 94, "pulse": 112}
HIGH = NORMAL | {"resp_rate": 30, "spo2": 88, "pulse": 135}


def bed(patient, ward):
    return {"who": pid(patient), "visit": pv1(f"V{patient}", ward=ward)}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """It is running, and its destination went down before the last message."""
    a, b, c = bed("A", "W1"), bed("B", "W1"), bed("C", "W2")
    feed = [*(adt("A01", 0, **who) for who in (a, b, c)),
            oru(10, MEDIUM, **a), oru(10, NORMAL, **b), oru(10, HIGH, **c),
            oru(10, {"pulse": 135}, status="C", sent=15, **a),  # now 6
            oru(200, HIGH, **b), oru(200, HIGH, status="D", sent=205, **b),
            oru(DAY, NORMAL, **c), oru(600, HIGH, sent=DAY + 5, **c)]  # the second is a late entry
    last = oru(DAY + 10, HIGH, **a)
    with Destination() as ward, Daemon(tmp_path_factory.mktemp("views"),
                                       {"destinations": [ward.config()]}) as running:
        running.feed(feed)
        wait_until(lambda: set(states(running)) == {"delivered"})
        ward.stop()
        running.feed([last])
        running.messages = [*feed, last]
        yield running


def test_the_manuals_queries_give_what_they_say(daemon):
    alerts, highest, unaccepted = re.findall(r"(?s)```sql\n(.*?)```", MANUAL)
    assert query(daemon, alerts) == [
        ("W1", "2026-03-10", 1), ("W1", "2026-03-11", 1), ("W2", "2026-03-10", 1)]
    assert query(daemon, highest) == [
        ("A", "W1", 9, "high"), ("B", "W1", 0, "low"), ("C", "W2", 0, "low")]
    assert query(daemon, unaccepted) == [("A", 9, "ward", "waiting")]


def test_results_agree_with_the_json_form(daemon):
    keys = ("id score patient authority visit time status value probability band replaces").split()
    expected = score(daemon.messages, "timezone: UTC\n")
    assert query(daemon, f"SELECT {', '.join(keys)} FROM results ORDER BY number") == [
        tuple(result.get(key) for key in keys) for result in expected]
    assert dict(query(daemon, "SELECT id, replaced_by FROM results WHERE replaced_by NOTNULL")) == {
        result["replaces"]: result["id"] for result in expected if "replaces" in result}
    assert query(daemon, "SELECT historical FROM results WHERE time = ?", iso(600)) == [(1,)]


def test_deliveries_agree_with_the_export(daemon):
    assert query(daemon, "SELECT result_id, destination, state, queued, acknowledged"
                         " FROM deliveries ORDER BY result_number") == [
        (result["id"], "ward", delivery["state"], result["received"], delivery.get("acknowledged"))
        for result in exported(daemon, "--audit") for delivery in result["deliveries"]]


@pytest.mark.sqlite_only
def test_the_manual_names_every_table_view_and_column(daemon):
    names = query(daemon, "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') UNION"
                          " SELECT c.name FROM sqlite_schema v, pragma_table_info(v.name) c"
                          " WHERE v.type = 'view'")
    assert len(names) > 30 and [name for name, in names if f"`{name}`" not in MANUAL] == []


def test_a_set_from_a_fast_clock_does_not_hide_a_later_one(tmp_path):
    now = (datetime.now(timezone.utc) - START) // timedelta(minutes=1)
    with Daemon(tmp_path) as daemon:
        daemon.feed([adt("A01", now - 60), oru(now + 180, NORMAL), oru(now + 2, HIGH)])
        assert query(daemon, "SELECT value FROM current_scores WHERE score = 'news2'") == [(9,)]


def test_a_merge_leaves_one_current_score_for_a_visit_and_a_backup_has_the_views(tmp_path):
    old, new = bed("OLD", "W1"), bed("NEW", "W1") | {"visit": pv1("VOLD", ward="W1")}
    with Daemon(tmp_path) as daemon:
        daemon.feed([adt("A01", 0, **old), oru(10, HIGH, **old),
                     adt("A40", 20, "MRG|OLD^^^GENERAL^MR", who=pid("NEW"), visit=None),
                     oru(200, MEDIUM, **new)])
        daemon.state_dir = tmp_path / "backups"
        daemon.state_dir.mkdir()
        daemon.acuity("backup", daemon.state_dir / "store.db")
    daemon.config.pop("store", None)
    assert query(daemon, "SELECT patient, visit, value FROM current_scores") == [("NEW", "VOLD", 5)]
