"""PostgreSQL servers that cannot be used, or that have lost something."""

import os
import shutil
from pathlib import Path

import pytest

import certificates
from daemon import HOST, Daemon, Destination, wait_until
from faults import flip_a_byte
from pairs import Pair
from postgres import OWNER, Server, on, shared_server, sql
from stores import exported, ids, query
from test_status import Watched
from traffic import (patients, send_until_cut_off, send_with_retries, site, unbroken_run, vitals,
                     wait_for_last, ward_feed)


@pytest.fixture(scope="module")
def server():
    """Tests may change it, if they put it back."""
    with Server() as own:
        yield own


def test_only_a_site_on_postgresql_loads_its_library(tmp_path):
    for name, config in ("file", {}), ("server", on(shared_server().place(tmp_path))):
        with Daemon(tmp_path / name, config) as daemon:
            loaded = Path(f"/proc/{daemon.process.pid}/maps").read_text()
        assert ("libpq" in loaded) == bool(config)


def test_a_standby_does_not_start_afresh_when_the_tables_are_dropped(tmp_path):
    with Pair(tmp_path, {}, address := shared_server().place(tmp_path)) as pair:
        pair.second.kill()
        pair.first.kill()
        sql(address, f"DROP SCHEMA {address.rpartition('=')[2]} CASCADE")
        shared_server().place(tmp_path)
        assert not pair.second.start().is_active() and "holds no store" in pair.second.log()


def test_a_new_schema_ahead_of_the_store_s_makes_no_second_lock(tmp_path):
    address = shared_server().place(tmp_path)
    ahead = shared_server().place(tmp_path / "ahead")
    with Pair(tmp_path, {}, address, f"{ahead},{address.rpartition('=')[2]}") as pair:
        assert pair.second.status()["state"] == "standby"


def refused(daemon, cause):
    """The log, the status and a command all give the cause, and no message is taken."""
    daemon.wait_for_log(cause)
    wait_until(lambda: cause in str(daemon.status()["problems"]), f"{cause!r} in the status")
    assert daemon.get("/healthz", expect=503).startswith("failing")
    assert send_until_cut_off(daemon, [vitals("REFUSED")]) == 0
    assert cause in daemon.acuity("import", "-", status=1).stderr


def end_sessions(server):
    server.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
               " WHERE usename = 'acuityd'")


def wrong_password(server, _):
    rules = server.data / "pg_hba.conf"
    trusting = rules.read_text()
    server.sql("ALTER USER acuityd PASSWORD 'another'")
    rules.write_text("host all acuityd all scram-sha-256\n" + trusting)
    server.set("work_mem", "5MB")  # by which the reload is seen to be over
    end_sessions(server)
    yield "password authentication failed"
    rules.write_text(trusting)
    server.set("work_mem", "4MB")


def read_only(server, _):
    server.set("default_transaction_read_only", "on")
    yield "read-only"
    server.set("default_transaction_read_only", "off")


def unflushed(server, _):
    server.set("fsync", "off")
    yield "fsync = off"
    server.set("fsync", "on")


def newer_schema(server, address):
    sql(address, "UPDATE label SET format = format + 1")
    end_sessions(server)
    yield "written by a newer acuityd"
    sql(address, "UPDATE label SET format = format - 1")


def missing_tables(server, address):
    sql(address, "ALTER TABLE label RENAME TO hidden")
    end_sessions(server)
    yield "no store"
    sql(address, "ALTER TABLE hidden RENAME TO label")


def stopped(server, _):
    server.stop()
    yield "Connection refused"
    server.start()


@pytest.mark.parametrize("mishap", [wrong_password, read_only, unflushed, newer_schema,
                                    missing_tables, stopped])
def test_a_server_that_cannot_be_used_is_named_and_loses_nothing(tmp_path, server, mishap):
    address = server.place(tmp_path)
    with Watched(tmp_path, on(f"{address} password=SECRETWORD")) as daemon:
        daemon.feed([vitals(1)])
        for cause in mishap(server, address):
            refused(daemon, cause)
            assert "SECRETWORD" not in daemon.log() + str(daemon.status())
        send_with_retries(daemon, [vitals(2)])
        assert [result["patient"] for result in exported(daemon)] == ["1", "2"]


@pytest.mark.parametrize("kind, cause", [("unknown-ca", "certificate verify failed"),
                                         ("wrong-name", "does not match host name")])
def test_a_certificate_that_cannot_be_trusted_is_named(tmp_path, server, kind, cause):
    def present(shown):
        for path, name in zip(certificates.identity(shown).values(), ["server.crt", "server.key"]):
            shutil.copy(path, server.data / name)
            if OWNER:
                shutil.chown(server.data / name, OWNER)
        server.set("ssl", "off")
        server.set("ssl", "on")

    present(kind)
    address = (f"{server.place(tmp_path)} host=localhost hostaddr={HOST} sslmode=verify-full "
               f"sslrootcert={certificates.authority()}")
    with Watched(tmp_path, on(address)) as daemon:
        refused(daemon, cause)
        present("good")
        send_with_retries(daemon, [vitals(1)])
    server.set("ssl", "off")


def test_a_server_with_another_machines_name_must_prove_it_unless_told_otherwise(tmp_path):
    address = f"{shared_server().place(tmp_path)} host=db.example.org hostaddr={HOST}"
    daemon = Daemon(tmp_path, on(address))
    assert "SSL was required" in daemon.acuity("import", "-", status=1).stderr
    daemon.configure(on(f"{address} sslmode=disable"))
    daemon.acuity("import", "-")


@pytest.mark.parametrize("address", ["host=x password=TWO SECRETWORDS",
                                     "postgresql://me:SECRETWORD%zz@localhost/x",
                                     "postgresql://localhost:SECRETWORD/TWO@localhost/x",
                                     f"postgresql://me:TWO@SECRETWORD@localhost/x?hostaddr={HOST}",
                                     "host=/nowhere;Password=SECRETWORD",
                                     f"host={HOST} port=1,password=SECRETWORD"])
def test_a_malformed_address_is_a_bad_configuration_and_is_not_quoted(tmp_path, address):
    daemon = Daemon(tmp_path, on(address))
    assert daemon.spawn().wait() == 78
    assert "not a libpq connection string" in daemon.log() and "SECRETWORD" not in daemon.log()


@pytest.mark.parametrize("address", [f"postgresql://me%40site:a%40b%2Fc@{HOST}:1/x",
                                     f"host={HOST} port=1 dbname=a@b password=password=@/"])
def test_a_password_may_hold_anything_if_it_is_written_properly(tmp_path, address):
    daemon = Daemon(tmp_path, on(address))
    assert "Connection refused" in daemon.acuity("import", "-", status=1).stderr


def test_a_malformed_page_of_old_messages_shows_and_stops_nothing(tmp_path, server):
    with Destination() as ward:
        with Watched(tmp_path, on(server.place(tmp_path), site(ward))) as daemon:
            daemon.feed(map(vitals, range(60)))
            ward.wait_for(60)
        (name,), = query(daemon, "SELECT pg_relation_filepath('messages')")
        server.sql("CHECKPOINT")
        server.stop()
        flip_a_byte(server.data / name, 8192 + 4000)
        server.start()
        with daemon:
            wait_until(lambda: "StoreDamaged" in daemon.problems())
            daemon.feed([vitals(0, at=100)])
            assert patients(ward.wait_for(61))[-1] == "0"
            assert "damaged" in daemon.acuity("backup", tmp_path / "copy.db", status=1).stderr
    assert "no longer active" not in daemon.log()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give the server a small disk")
def test_a_full_database_is_named_can_be_read_and_loses_nothing(tmp_path):
    feed = ward_feed(200)
    with Server(small_disk="8m") as server, Destination() as ward, Watched(
            tmp_path, on(server.address, site(ward))) as daemon:
        filler = Path(f"/proc/{server.process.pid}/root{server.folder}/small/filler")
        daemon.feed(feed[:50])
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(8 << 20))
        accepted = send_until_cut_off(daemon, feed)
        assert accepted < len(feed)
        daemon.wait_for_log("is full: could not extend file")
        assert "is full" in str(daemon.status()["problems"])
        assert daemon.stored_ids() == ids(feed[:accepted])
        filler.unlink()
        send_with_retries(daemon, feed[accepted:])
        assert wait_for_last(ward) == unbroken_run(tmp_path, feed)


def test_asynchronous_replication_shows_and_so_does_the_loss_that_it_allows(tmp_path):
    feed = [vitals(number) for number in (1, 2, 3)]
    with Server() as primary, Server(primary) as standby, Destination() as ward, Watched(
            tmp_path, on(f"{primary.address} host={HOST},{HOST} port={primary.port},{standby.port}",
                         site(ward))) as daemon:
        daemon.feed(feed[:1])
        wait_until(lambda: "ReplicationAsynchronous" in daemon.problems())
        wait_until(lambda: sql(standby.address, "SELECT 1 FROM pg_views WHERE viewname = 'results'")
                   and sql(standby.address, "SELECT 1 FROM messages"))
        standby.stop()
        daemon.feed(feed[1:])
        primary.stop()
        standby.start()
        refused(daemon, "read-only")
        standby.sql("SELECT pg_promote()")
        wait_until(lambda: "MessagesLost" in daemon.problems())
        assert "has lost messages 2 to 3" in daemon.log()
        daemon.feed(feed)
        assert patients(ward.wait_for(3)) == ["1", "2", "3"] and len(daemon.stored_ids()) == 3
