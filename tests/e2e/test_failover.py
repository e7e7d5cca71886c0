"""Two daemons on one store in PostgreSQL: their roles, their takeovers, and commands on either."""

import contextlib
import json
import os
import signal

import psycopg2
import pytest

from daemon import HOST, Daemon, Destination, ack, control_id, frame, wait_until
from faults import poisoned, preloaded
from messages import NORMAL, adt, oru, pid, pv1
from pagers import LOW, Page, Paged, admit, observe
from pairs import Pair, cancel_waits, stalled_replication, waiting_for_standby
from postgres import Server, shared_server, sql
from programs import json_lines
from relay import Relay
from stores import exported, ids, query, states, ward_round
from test_status import Watched
from traffic import HASTY, accepts, patients, send_until_cut_off, send_with_retries, site, vitals
from wards import SICK, now


@pytest.fixture
def address(tmp_path):
    return shared_server().place(tmp_path)


def wait_for_problems(daemon, *names):
    wait_until(lambda: daemon.problems() == set(names), f"{names} and no other problem")


def test_a_standby_says_so_takes_no_messages_and_is_missed(tmp_path, address):
    with Destination() as ward, Pair(tmp_path, site(ward), address) as pair:
        active, standby = pair.both
        for daemon in pair.both:
            wait_for_problems(daemon)
        assert standby.get("/healthz", expect=503) == "standby\n"
        assert active.get("/healthz") == "ok\n"
        assert [(metrics["active"], metrics["standbys"])
                for metrics in (active.metrics(), standby.metrics())] == [(1, 1), (0, 1)]
        assert standby.acuity("status", "--check").stdout.startswith("acuityd: standby\n")
        assert "Standing by" in standby.get("/") and standby.status()["daemon"]["role"] == "standby"
        listed = active.status()["daemons"]
        assert [(row["name"].split("/")[-2], row["role"]) for row in listed] == [
            ("first", "active"), ("second", "standby")]
        with pytest.raises(ConnectionRefusedError):
            standby.connect()

        standby.stop()
        wait_for_problems(active, "NoStandby")
        asked = standby.acuity("status", "--json")
        assert "not running here" in asked.stderr and json.loads(asked.stdout)["daemon"]["active"]


def test_a_clean_stop_hands_over_and_repeats_nothing(tmp_path, address):
    with Destination() as ward, Pair(tmp_path, site(ward), address) as pair:
        for turn, daemon in enumerate(pair.both * 2):
            daemon.feed([vitals(turn)])
            ward.wait_for(turn + 1)
            daemon.stop()
            pair.both[1 - turn % 2].wait_until_active()
            daemon.start()
        assert patients(ward.received) == ["0", "1", "2", "3"]
        assert not any("being ended" in daemon.log() for daemon in pair.both)


def test_after_a_kill_the_standby_has_the_patients_the_queue_and_the_troubles(tmp_path, address):
    half = oru(5, NORMAL | {"pulse": 135, "temperature": None})
    with Destination(listening=False) as ward, Pair(tmp_path, site(ward), address) as pair:
        pair.first.feed([adt("A01", 0), half])
        with pair.first.connect() as link:
            link.ask("junk")
        wait_until(lambda: "MessagesRefused" in pair.first.problems())
        signed = query(pair.first, "SELECT clock_timestamp()")[0][0]
        wait_until(lambda: query(pair.first, "SELECT 1 FROM daemons HAVING min(seen) > ?", signed))
        pair.first.kill()
        pair.second.wait_until_active()
        assert "MessagesRefused" in pair.second.problems()
        pair.second.feed([half, oru(5, {"temperature": "39.5"}, sent=7)])
        ward.start()
        old, new = exported(pair.second)
        assert (new["replaces"], new["value"]) == (old["id"], 5)
        assert ids(ward.wait_for(2)) == [old["id"], new["id"]]


def test_an_alert_that_had_yet_to_be_sent_comes_from_the_standby(tmp_path, address):
    with Destination(listening=False) as pager, Pair(
            tmp_path, site(pager.config(alerts=True, **HASTY)), address) as pair:
        pair.first.feed([oru(now() - 1, NORMAL | SICK, sent=now())])
        pair.first.kill()
        pager.start()
        page, = map(Page, pager.wait_for(1))
    assert (page.kind, page.total) == ("new", 19)


def test_a_queued_alert_and_an_overdue_timer_pass_to_the_standby(tmp_path, address):
    paged = Paged(tmp_path, HASTY, listening=False)
    with contextlib.ExitStack() as stack:
        stack.callback(paged.pager.stop)
        pair = stack.enter_context(Pair(tmp_path, paged.config(), address, env=paged.daemon.env))
        paged.daemon = pair.first
        paged.send(admit(0, "DUE"), observe(0, "DUE", LOW), observe(0, "ILL", SICK))
        paged.wait()
        (queued,), = wait_until(lambda: query(pair.first, "SELECT id FROM outbox"))
        pair.first.kill()
        pair.second.wait_until_active()
        paged.daemon = pair.second
        paged.pager.start()
        paged.pager.wait_for(1)
        assert [(page.id, page.patient, page.kind) for page in paged.news()] == [
            (queued, "ILL", "new")]
        assert paged.tell(370, observe(370, "OTHER", LOW)) == []
        assert paged.tell(375) == [("DUE", "overdue")]


def test_a_daemon_that_wakes_to_find_itself_replaced_does_nothing_more(tmp_path, address):
    """It holds a result to try again, whose correction its successor has delivered."""
    link = Relay(shared_server().port)
    ward = Destination(lambda link, _: link.close())
    config = site(ward.config(first_retry_seconds=0.05, longest_retry_seconds=0.05,
                              attempts_before_parking=1000))
    with ward, Pair(tmp_path, config, f"{address} port={link.port}", address) as pair:
        pair.first.feed([oru(5, NORMAL)])
        ward.wait_for(1)
        with pair.first.connect() as sender:
            pair.first.signal(signal.SIGSTOP)
            link.cut_and_tell_target()
            pair.second.wait_until_active()
            ward.script = lambda link, result: link.write(ack(result))
            pair.second.feed([oru(5, {"pulse": 140}, status="C", sent=9)])
            _, correction = ward.wait_for(2)
            sender.write(frame(vitals("LATE")))
            pair.first.signal(signal.SIGCONT)
            wait_until(lambda: "StoreFailing" in pair.first.problems())
            link.mend()
            assert sender.read() is None
        wait_until(lambda: pair.first.status()["state"] == "standby")
        assert ward.received[-1] == correction and len(pair.first.stored_ids()) == 2
    link.close()


def test_a_daemon_frozen_on_the_point_of_sending_does_not_send_when_it_wakes(tmp_path, address):
    with Destination() as ward:
        pair = Pair(tmp_path, site(ward), address)
        pair.first.env = preloaded(FREEZE=1)
        with pair:
            pair.first.feed([oru(5, NORMAL)])
            os.waitid(os.P_PID, pair.first.process.pid, os.WSTOPPED)
            sql(address, "SELECT pg_terminate_backend(backend) FROM daemons WHERE epoch = 1")
            pair.second.wait_until_active()
            pair.second.feed([oru(5, {"pulse": 140}, status="C", sent=9)])
            in_order = ward.wait_for(2)
            pair.first.signal(signal.SIGCONT)
            wait_until(lambda: pair.first.status()["state"] == "standby")
    assert ward.received == in_order


def test_every_commit_checks_the_epoch(tmp_path, address):
    with Daemon(tmp_path, {"store": {"postgresql": address}}) as daemon, daemon.connect() as link:
        sql(address, "UPDATE lease SET epoch = epoch + 1")
        assert link.ask(vitals(1)) is None
        daemon.wait_for_log("has been taken over by another process")
        assert daemon.stored_ids() == []


def test_a_commit_that_no_standby_has_is_not_acknowledged_even_if_it_shows(tmp_path):
    message = vitals(1)
    with Server() as server, server.synchronous_standby(), Destination() as ward, Watched(
            tmp_path, site(ward, store={"postgresql": server.address})) as daemon:
        with daemon.connect() as link, contextlib.ExitStack() as stall:
            with contextlib.closing(psycopg2.connect(server.address)) as blocker:
                blocker.cursor().execute("LOCK messages IN SHARE MODE")
                link.write(frame(message))
                wait_until(lambda: server.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
                stall.enter_context(stalled_replication(server.sql, blocker.close))
            cancel_waits(server.sql)
            assert link.read() is None
            assert query(daemon, "SELECT count(*) FROM messages") == [(1,)]
            wait_until(lambda: waiting_for_standby(server.sql), "it to take the lock again")
            assert "synchronous replication" in daemon.get("/healthz", expect=503)
            assert send_until_cut_off(daemon, [message]) == 0 and not ward.received
        send_with_retries(daemon, [message])
        assert patients(ward.wait_for(1)) == ["1"]


def test_the_status_the_watchdog_and_a_stop_answer_while_the_database_hangs(tmp_path, address):
    link = Relay(shared_server().port)
    with Watched(tmp_path, {"store": {"postgresql": f"{address} port={link.port}"}},
                 env={"WATCHDOG_USEC": "200000"}) as daemon, daemon.connect() as sender:
        link.cut()
        sender.write(frame(vitals(1)))
        wait_until(lambda: "StoreFailing" in daemon.problems())
        assert "has not answered for" in daemon.get("/healthz", expect=503)
        assert "has not answered for" in daemon.acuity("status").stdout
        daemon.wait_for_notice("WATCHDOG=1", daemon.read_notices().count("WATCHDOG=1") + 3)
        daemon.stop()
        assert sender.read() is None
    link.close()


def test_a_stop_does_not_wait_for_a_database_that_hangs_as_the_store_is_closed(tmp_path, address):
    link = Relay(shared_server().port)
    with Daemon(tmp_path, {"store": {"postgresql": f"{address} port={link.port}"}}) as daemon:
        daemon.feed([text := vitals(1)])
        link.cut_at = b"pg_advisory_unlock"
        daemon.stop()
        assert "stopping without waiting any longer for the database" in daemon.log()
        link.cut_at = None
        link.mend()
        assert daemon.stored_ids() == [control_id(text)]
    link.close()


def test_commands_on_the_standbys_machine_reach_the_active_daemon(tmp_path, address):
    ward = Destination(lambda link, result: link.write(ack(result, "AE")))
    config = site(ward.config(attempts_before_parking=1))
    with ward, Pair(tmp_path, config, address) as pair:
        active, standby = pair.both
        active.feed([vitals("GONE"), vitals("KEPT")])
        wait_until(lambda: states(standby) == ["parked"] * 2)
        standby.acuity("import", "-", stdin="".join(ward_round(2, 1)).encode())
        assert "--force" in standby.acuity("erase", "2000", status=1).stderr
        standby.acuity("erase", "--force", "GONE")
        assert standby.acuity("resend", "--discard").stdout.endswith("1 discarded.\n")
        standby.acuity("rescore")
        standby.acuity("explain", "KEPT")
        standby.acuity("reload")
        assert [result["patient"] for result in exported(active)] == ["KEPT", "2000", "2001"]
        assert query(active, "SELECT epoch FROM lease") == [(1,)]

        def audited():
            lines = json_lines(active.acuity("export", "audit").stdout)
            return {line["command"].replace(",", " ").split()[0] for line in lines}
        wait_until(lambda: audited() >= {"import", "erase", "resend", "explain", "reload"})


def test_configurations_that_differ_show_on_both_until_they_agree(tmp_path, address):
    with Pair(tmp_path, site(), address) as pair:
        changed = site(retention={"messages_days": 90})
        pair.second.reload(changed)
        for daemon in pair.both:
            wait_for_problems(daemon, "ConfigurationsDiffer")
        pair.first.reload(changed)
        for daemon in pair.both:
            wait_for_problems(daemon)
        pair.first.reload(changed | {"store": {"postgresql": f"host={HOST}"}})
        assert "store.postgresql has changed, which takes a restart" in pair.first.log()


def test_a_message_that_crashes_each_daemon_once_is_quarantined(tmp_path, address):
    poison = poisoned(vitals(1))
    with Pair(tmp_path, site(), address, env=preloaded(POISON="fault")) as pair:
        for daemon in pair.both:
            daemon.wait_until_active()
            with daemon.connect() as link:
                assert link.ask(poison) is None
            assert daemon.wait() == -signal.SIGSEGV
        third = Daemon(tmp_path / "third", site(store={"postgresql": address}))
        for daemon in pair.both:
            daemon.start().stop()
        with third:
            third.wait_until_active()
            third.feed([poison])
        assert "quarantined a message that has crashed acuityd 2 times" in third.log()


def test_text_that_postgresql_would_refuse_is_kept_and_stops_nothing(tmp_path, address):
    words = ["A\\X00\\B", "A\\XFF\\B", "A\U0010ff00B", "A'; DROP TABLE keys; --", "A?1\u00e9"]
    feed = [oru(5, NORMAL, who=pid(word if "XFF" not in word else 1), visit=pv1(index, ward=word))
            for index, word in enumerate(words)]
    printed = []
    for name, config in ("server", {"store": {"postgresql": address}}), ("file", {}):
        with Daemon(tmp_path / name, config) as daemon, daemon.connect() as link:
            assert all(accepts(link.ask(message), message) for message in feed)
            daemon.acuity("backup", daemon.folder / "copy.db")  # which checks every row
            printed.append([(result["id"], result["patient"], result["ward"])
                            for result in exported(daemon, "--audit")])
    assert printed[0] == printed[1] and len(printed[0]) == len(words)
