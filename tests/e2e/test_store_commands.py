"""acuity import, explain, export, resend, backup and restore, on a real daemon's store."""

import os
import stat
import threading

import pytest

from daemon import Daemon, Destination, control_id, field, wait_until
from faults import preloaded
from messages import NORMAL, adt, iso, oru, pid, pv1, score
from programs import json_lines
from stores import (explained, exported, ids, paused, person, query, refuse_if,
                    running_or_stopped, states, ward_round)

pytestmark = pytest.mark.both_databases

DAY = 24 * 60
NO_RETRY = {"attempts_before_parking": 1}
UTC = "timezone: UTC\n"


def write(folder, messages):
    path = folder / "history.hl7"
    path.write_text("\n".join(messages), newline="")
    return path


@running_or_stopped
def test_explain_gives_inputs_points_sources_and_deliveries(tmp_path, stopped):
    first = oru(5, NORMAL | {"pulse": 135, "temperature": None})
    second = oru(5, {"temperature": "39.5"}, sent=7)
    with Destination() as ward, Daemon(tmp_path, {"destinations": [ward.config()]}) as daemon:
        daemon.feed([adt("A01", 0), first, *ward_round(2, 1), second])
        wait_until(lambda: states(daemon) == ["delivered"] * 4)
        with paused(daemon, stopped):
            old, new = explained(daemon, "1001")
            text = daemon.acuity("explain", "1001", "--last", 1).stdout
    assert old["status"] == "incomplete"
    assert (old["replaced_by"], new["replaces"]) == (new["id"], old["id"])
    assert new["value"] == 5 and "replaced_by" not in new
    assert new["inputs"]["pulse"] == {"value": 135, "unit": "/min", "points": 3, "time": iso(5),
                                      "message": control_id(first)}
    delivery, = new["deliveries"]
    assert (delivery["destination"], delivery["state"]) == ("ward", "delivered")
    assert new["received"] <= delivery["acknowledged"] and delivery["acknowledged"] in text
    assert ["135", "/min", "3", "points", iso(5), "from", "message", control_id(first)] in [
        line.split()[1:] for line in text.splitlines()]
    assert "2 results; the last 1" in text and "To ward: delivered" in text
    assert "[replaced]" not in text


def test_explain_follows_merges_and_keeps_a_feeds_text_off_the_terminal(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(5, NORMAL, who=pid("7"), visit=pv1("V\\X1B\\[2J")),
                     adt("A40", 9, "MRG|7^^^GENERAL^MR", who=pid("8"), visit=None)])
        assert explained(daemon, "7") == explained(daemon, "8") != []
        text = daemon.acuity("explain", "7").stdout
    assert "Patient 8 of GENERAL, also 7 of GENERAL" in text and "\x1b" not in text


def test_each_result_records_its_configuration(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.feed([oru(0, NORMAL), oru(100, NORMAL)])
        daemon.reload({"history_since": "2020-01-01"})
        daemon.feed([oru(200, NORMAL)])
        one, two, three = exported(daemon, "--audit")
    assert one["configuration"] == two["configuration"] != three["configuration"]
    assert one["version"] == daemon.acuity("--version").stdout.split()[-1]


@running_or_stopped
def test_exports_give_what_was_received_and_what_score_gives(tmp_path, stopped):
    feed = ward_round(5, 4) + [oru(900, NORMAL, who=pid("2000", born="19990101"))]
    with Daemon(tmp_path) as daemon:
        with daemon.connect() as link:
            codes = [field(link.ask(sent), "MSA", 1) for sent in [*feed, feed[7], "junk"]]
        assert codes[-2:] == ["AA", "AE"]
        with paused(daemon, stopped):
            assert daemon.acuity("export", "messages").stdout == "\n".join(feed) + "\n"
            assert daemon.acuity("export", "messages", "--all").stdout.endswith("\njunk\n")
            assert exported(daemon) == score(feed, UTC)
            assert len(exported(daemon, "--patient", "2001")) == 4
            conflict, junk = json_lines(daemon.acuity("export", "problems").stdout)
    assert (conflict["problem"], conflict["message"]) == ("birth_date_conflict", feed[-1])
    assert (junk["problem"], junk["message"]) == ("refused", "junk") and junk["reason"]


@running_or_stopped
def test_imported_admissions_count_and_nothing_is_sent(tmp_path, stopped):
    past = [adt("A01", -200 * DAY), oru(-200 * DAY + 5, NORMAL), adt("A03", -198 * DAY)]
    emergency = pv1("E1", "E", "ED")
    with Destination() as ward, Daemon(tmp_path, {"destinations": [ward.config()]}) as daemon:
        with paused(daemon, stopped):
            report = daemon.acuity("import", write(tmp_path, past)).stdout
            again = daemon.acuity("import", "-", stdin="".join(past).encode()).stdout
        daemon.feed([adt("A04", 0, visit=emergency),
                     oru(5, NORMAL | {"triage_category": 3}, visit=emergency)])
        results = exported(daemon, "--audit")
        assert ids(ward.wait_for(2)) == [result["id"] for result in results[1:]]
    assert report.startswith("3 imported, 0 already") and again.startswith("0 imported, 3 already")
    assert report.endswith("history_since: 2025-08-22\n")
    assert results[0]["imported"] and results[0]["deliveries"] == []
    gaps, = (result for result in results if result["score"] == "gaps")
    assert gaps["inputs"]["prior_admission"]["points"] == 5


def test_history_since_leaves_out_what_comes_before_a_break(tmp_path):
    def admissions(days):
        return [adt("A01", day * DAY, **person(f"{day}-{n}")) for day in days for n in range(4)]
    files = admissions([-9000]) + admissions(range(-90, -60)) + admissions(range(-30, 0))
    report = Daemon(tmp_path).acuity("import", write(tmp_path, files[::-1])).stdout
    assert "124 of them come before a break" in report
    assert report.endswith("history_since: 2026-02-08\n")


def test_import_names_what_it_cannot_use_and_loads_the_rest(tmp_path):
    daemon = Daemon(tmp_path)
    path = write(tmp_path, [adt("A01", 0, who=None), oru(5, NORMAL)])
    done = daemon.acuity("import", path, tmp_path / "absent", status=1)
    assert f"{path}: line 1: message 1" in done.stderr and "absent" in done.stderr
    assert len(exported(daemon)) == 1
    files = [path.name for path in daemon.state_dir.glob("store.db*")
             if path.stat().st_size and path.suffix != ".db-shm"]
    assert files == ([] if daemon.postgresql else ["store.db"])


@running_or_stopped
def test_resend_queues_parked_results_in_order_unless_replaced(tmp_path, stopped):
    ward = Destination(refuse_if(lambda _: True))
    with ward, Daemon(tmp_path, {"destinations": [ward.config(**NO_RETRY)]}) as daemon:
        daemon.feed([oru(at, NORMAL) for at in (0, 100, 200)])
        wait_until(lambda: states(daemon) == ["parked"] * 3)
        ward.script = refuse_if(lambda _: False)
        daemon.feed([oru(100, {"pulse": 140}, status="C", sent=210)])
        wait_until(lambda: states(daemon)[3:] == ["delivered"])
        first, stale, third, _ = ward.received
        daemon.reload({})  # so that nothing is retried by itself
        with paused(daemon, stopped):
            listing = daemon.acuity("resend", "--list").stdout
            assert "not every" in daemon.acuity("resend", "f" * 20, status=1).stderr
            assert "no destination" in daemon.acuity("resend", "--destination=x", status=1).stderr
            report = daemon.acuity("resend").stdout
        daemon.reload({"destinations": [ward.config()]})
        wait_until(lambda: states(daemon) == ["delivered", "dropped", "delivered", "delivered"])
        assert daemon.acuity("resend").stdout == "No results are parked.\n"
    assert [line.split()[0] for line in listing.splitlines()] == ids([first, stale, third])
    assert report == listing + "2 queued again; 1 dropped, as since replaced.\n"
    assert ward.received[4:] == [first, third]


def test_a_result_can_be_parked_twice_and_a_queue_discarded(tmp_path):
    ward = Destination(refuse_if(lambda _: True))
    with ward, Daemon(tmp_path, {"destinations": [ward.config(**NO_RETRY)]}) as daemon:
        daemon.feed([oru(0, NORMAL), oru(100, NORMAL)])
        wait_until(lambda: states(daemon) == ["parked"] * 2)
        daemon.acuity("resend", control_id(ward.received[1]))
        wait_until(lambda: len(ward.received) == 3 and states(daemon) == ["parked"] * 2)
        ward.stop()
        daemon.acuity("import", "-")
        with daemon.connect() as link:
            assert all(map(link.ask, ward_round(30, 40)))
        daemon.reload({})
        done = daemon.acuity("resend", "--discard", "--waiting", "--destination", "ward")
        assert done.stdout.endswith("1202 discarded.\n")
        assert states(daemon) == ["dropped"] * 1202


def test_a_backup_under_load_restores_and_carries_on(tmp_path):
    feed = ward_round(25, 40)
    expected = score(feed, UTC)
    copy, acknowledged, backed_up = tmp_path / "copy.db", [], threading.Event()

    def send(daemon):
        with daemon.connect() as link:
            for sent in feed[:-100]:
                acknowledged.append(link.ask(sent))
                backed_up.wait(0.002 if len(acknowledged) > 300 else 0)

    with Destination(listening=False) as ward:
        config = {"destinations": [ward.config()]}
        with Daemon(tmp_path / "old", config) as old:
            sender = threading.Thread(target=send, args=[old])
            sender.start()
            safe = wait_until(lambda: len(acknowledged) > 300 and len(acknowledged))
            old.acuity("backup", copy)
            backed_up.set()
            sender.join()
            assert "already exists" in old.acuity("backup", copy, status=1).stderr
            assert "in use" in old.acuity("restore", copy, status=1).stderr
        assert "already holds a store" in old.acuity("restore", copy, status=1).stderr
        assert stat.S_IMODE(copy.stat().st_mode) == 0o600
        new = Daemon(tmp_path / "new", config)
        new.acuity("restore", copy)
        assert new.acuity("export", "messages").stdout.startswith("\n".join(feed[:safe]))
        ward.start()
        with new, new.connect() as link:
            assert all(map(link.ask, feed[safe - 50:]))
            assert ids(ward.wait_for(len(expected))) == [result["id"] for result in expected]
            assert exported(new) == expected


def test_a_damaged_backup_is_not_restored(tmp_path):
    old, new, copy = Daemon(tmp_path / "old"), Daemon(tmp_path / "new"), tmp_path / "copy.db"
    old.acuity("import", write(tmp_path, ward_round(10, 20)))
    old.acuity("backup", copy)
    whole = copy.read_bytes()
    frame = whole.index(b"2003GENERAL")
    for damaged in (whole[:len(whole) // 2], b"", b"text" * 2000,
                    whole[:frame] + bytes([whole[frame] ^ 1]) + whole[frame + 1:]):
        copy.write_bytes(damaged)
        assert "damaged" in new.acuity("restore", copy, status=1).stderr
        assert "no store" in new.acuity("export", "messages", status=1).stderr


def test_the_daemon_applies_retention_once_both_clocks_agree_and_logs_it(tmp_path):
    with Daemon(tmp_path, {"retention": {"messages_days": 90}}) as daemon:
        daemon.feed([adt("A01", 0), oru(5, NORMAL), adt("A03", 10)])
    daemon.env = preloaded(AHEAD=100 * DAY * 60)
    with daemon:
        daemon.feed([kept := adt("A01", 100 * DAY, **person(2))])
        daemon.reload({"retention": {"messages_days": 91}})
        daemon.wait_for_log("messages deleted by retention")
        assert daemon.stored_ids() == ids([kept])
    assert daemon.log().count("deleted by retention") == 1 and "): 3\n" in daemon.log()
    assert exported(daemon, "--patient", "1001")


def test_import_refuses_another_processing_id(tmp_path):
    daemon, test = Daemon(tmp_path), oru(0, NORMAL).replace("|P|2.5.1", "|T|2.5.1")
    assert "MSH-11" in daemon.acuity("import", write(tmp_path, [test]), status=1).stderr
    assert exported(daemon) == []


def test_an_import_with_no_daemon_finishes_its_jobs(tmp_path):
    feed = [oru(10 * n, NORMAL) for n in range(1500)] + [adt("A29", 20_000)]
    daemon = Daemon(tmp_path)
    daemon.acuity("import", write(tmp_path, feed))
    assert [result["status"] for result in exported(daemon)].count("withdrawn") == 1500
    assert query(daemon, "SELECT jobs FROM state") > [(0,)]


def test_a_cache_of_one_changes_no_result(tmp_path):
    feed = ward_round(12, 6) + [oru(90, {"pulse": 140}, status="C", sent=999, **person(2003)),
                                adt("A40", 999, "MRG|2004^^^GENERAL^MR", **person(2005))]
    with Daemon(tmp_path, {"cache_records": 1}) as daemon:
        daemon.feed(feed + feed)
        assert exported(daemon) == score(feed, UTC)


def test_the_store_is_private_wherever_it_is(tmp_path):
    with Daemon(tmp_path / ("long" * 40)) as daemon:
        daemon.acuity("import", "-", stdin=oru(0, NORMAL).encode())
        assert len(exported(daemon)) == 1
        for path in [daemon.state_dir, *daemon.state_dir.iterdir()]:
            assert path.stat().st_mode & 0o077 == 0, path


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_root_leaves_the_services_files_to_the_service(tmp_path):
    daemon = Daemon(tmp_path)
    daemon.state_dir.mkdir()
    os.chown(daemon.state_dir, 4242, 4242)
    daemon.acuity("import", "-", stdin=oru(0, NORMAL).encode())
    daemon.acuity("erase", "--force", "1001")
    daemon.acuity("backup", tmp_path / "copy.db")
    daemon.start().stop()
    assert {path.stat().st_uid for path in daemon.state_dir.iterdir()} == {4242}
