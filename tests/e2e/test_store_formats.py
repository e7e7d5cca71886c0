"""A crashed store of format 1, small enough that what it should give can be worked out from the
charts. test_upgrade.py has a fuller one."""

import tarfile
from pathlib import Path

from daemon import Daemon, Destination
from messages import NORMAL, oru, pid, pv1
from stores import explained, exported, ids, person, states

ARCHIVE = Path(__file__).with_name("old_stores") / "format-1.tar.xz"


def test_an_old_store_carries_on(tmp_path):
    with tarfile.open(ARCHIVE) as packed:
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
            assert ids(ward.wait_for(3)) == [old[index]["id"] for index in (2, 3, 1)]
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
