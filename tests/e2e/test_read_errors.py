"""A read error costs no message its score, and a bad sector blocks no feed for ever."""

import time

import pytest

from daemon import Daemon, Destination, control_id, wait_until
from faults import pages_of_each_table, preloaded
from stores import query
from traffic import (patients, send_until_cut_off, send_with_retries, site, unbroken_run, vitals,
                     wait_for_last)

PATIENTS = [f"P{number}" for number in range(60)]
FIRST = [vitals(patient) for patient in PATIENTS]
SECOND = [vitals(patient, 60, pulse=140) for patient in [*PATIENTS, "LAST"]]


def put(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


@pytest.fixture
def blocked(tmp_path):
    """A daemon that cannot read one page of its patients' records, its destination, and the
    messages from the first that needs that page. That one has been tried five times."""
    env = preloaded(UNREADABLE=tmp_path / "unreadable", CLOCKS=tmp_path / "clocks")
    put(tmp_path / "clocks", f"{int(time.time())} 0")
    with Destination() as ward, Daemon(tmp_path, site(ward), env) as daemon:
        daemon.feed(FIRST)
        ward.wait_for(len(FIRST))
        daemon.stop()
        pages = pages_of_each_table(daemon.state_dir / "store.db")["records"]
        (page_bytes,), = query(daemon, "PRAGMA page_size")
        put(tmp_path / "unreadable", str(pages[len(pages) // 2].start // page_bytes * page_bytes))
        daemon.start()
        unsent = list(SECOND)
        for tries in range(5):
            wait_until(lambda: daemon.log().count("has been recovered") >= tries)
            del unsent[:send_until_cut_off(daemon, unsent)]
        assert unsent and "disk I/O error" in daemon.log()
        yield daemon, ward, unsent


def test_a_read_error_that_passes_changes_no_result_however_often_it_is_met(tmp_path, blocked):
    daemon, ward, unsent = blocked
    (tmp_path / "unreadable").unlink()
    send_with_retries(daemon, unsent)
    assert wait_for_last(ward) == unbroken_run(tmp_path, FIRST + SECOND)
    assert "quarantined" not in daemon.log() and "damaged" not in daemon.log()


def test_a_bad_sector_stops_only_the_patients_on_it(tmp_path, blocked):
    daemon, ward, unsent = blocked
    put(tmp_path / "clocks", f"{int(time.time())} 31")
    send_with_retries(daemon, unsent)
    unscored = set(PATIENTS) - set(patients(wait_for_last(ward)[len(FIRST):]))
    assert 0 < len(unscored) < len(PATIENTS) / 4
    status = daemon.acuity("status", status=None).stdout
    assert "StoreDamaged" in status and "MessageQuarantined" in status
    assert daemon.stored_ids() == list(map(control_id, FIRST + SECOND))
