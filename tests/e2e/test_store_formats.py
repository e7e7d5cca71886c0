"""Every store that a released version wrote must open and carry on. store_fixture.py makes them,
and test_upgrade.py has more tests of format 1."""

import json
import tarfile
from pathlib import Path

import pytest

from daemon import Daemon, Destination, wait_until
from messages import NORMAL, oru, pid, pv1
from postgres import shared_server
from programs import json_lines
from store_fixture import configuration
from stores import explained, exported, ids, person, states
from test_upgrade import assert_has_all_of

OLD_STORES = Path(__file__).with_name("old_stores")


def test_there_is_a_store_of_the_present_format(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.stop()
    number = int.from_bytes((daemon.state_dir / "store.db").read_bytes()[60:64], "big")
    assert (OLD_STORES / f"format-{number}-hospital.tar.xz").exists()


@pytest.mark.parametrize("form", ["stopped", "killed", "backup.db", "moved to PostgreSQL"])
@pytest.mark.parametrize("archive", sorted(OLD_STORES.glob("format-[!1]-*")),
                         ids=lambda archive: archive.name)
def test_a_later_format_gives_what_its_own_version_gave(tmp_path, archive, form):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    with Destination() as ward, Destination() as second:
        daemon = Daemon(tmp_path, configuration(ward, second))
        if "PostgreSQL" in form:
            address = shared_server().place(tmp_path)
            daemon.configure(daemon.config | {"store": {"postgresql": address}})
        if not (tmp_path / form).is_dir():
            daemon.acuity("restore", tmp_path / "backup.db")
        else:
            (tmp_path / form).rename(daemon.state_dir)
        assert (daemon.acuity("export", "messages", "--all").stdout
                == expected["export messages --all"])
        old = json_lines(expected["export results --audit"])
        assert_has_all_of(exported(daemon, "--audit"), old)
        with daemon:
            daemon.acuity("resend")
            wait_until(lambda: not {"waiting", "parked"} & set(states(daemon)))
            assert set(ward.received) == set(expected["backlog"]["ward"])
            assert set(second.received) == set(expected["backlog"]["archive"])
            daemon.feed(expected["erased"] + expected["later_feed"])
            assert_has_all_of(exported(daemon)[len(old):], expected["later_results"])


def test_a_small_store_of_the_first_format_gives_what_the_charts_say(tmp_path):
    with tarfile.open(OLD_STORES / "format-1.tar.xz") as packed:
        packed.extractall(tmp_path)
    feed = (tmp_path / "feed.hl7").read_bytes().decode()
    with Destination() as ward:
        daemon = Daemon(tmp_path, {"destinations": [ward.config()]})
        assert daemon.acuity("export", "messages").stdout == feed
        assert states(daemon) == ["delivered", "parked", "waiting", "waiting"]
        old = exported(daemon)
        assert [(result["patient"], result["value"]) for result in old] == [
            ("2", 2), ("3", 3), ("2", 1), ("2", 1)]
        with daemon:
            daemon.acuity("resend")
            assert sorted(ids(ward.wait_for(3))) == sorted(result["id"] for result in old[1:])
            assert [sent for sent in ids(ward.distinct()) if sent != old[1]["id"]] == [
                old[2]["id"], old[3]["id"]]
            daemon.feed(feed.split("\n")[:-1])
            assert exported(daemon) == old

            daemon.feed([oru(at, {"pulse": 135}, status="C", sent=300, **person(2))
                         for at in (5, 200)])
            assert [(result["replaces"], result["value"]) for result in exported(daemon)[4:]] == [
                (old[0]["id"], 3), (old[3]["id"], 4)]

            daemon.feed([oru(400, NORMAL | {"triage_category": 3}, who=pid(1),
                             visit=pv1("E1", "E", "ED"))])
            gaps, = (result for result in explained(daemon, "11") if result["score"] == "gaps")
            assert gaps["inputs"]["prior_admission"]["points"] == 5
