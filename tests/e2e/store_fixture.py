"""Writes a small store in this build's format, for test_store_formats.py.

    /usr/bin/python3 -B tests/e2e/store_fixture.py tests/e2e/old_stores/format-N.tar.xz

Add one whenever the format changes, and never replace one that has been released. The daemon is
killed, so that the journals are part of it. The archive also holds the messages that made it.
"""

import sys
import tarfile
import tempfile

from daemon import Daemon, Destination, wait_until
from messages import NORMAL, adt, oru, pid, pv1
from stores import person, refuse_if, states

DAY = 24 * 60


def first_run():
    """Their results are delivered, but for patient 3's, which is parked."""
    return [adt("A01", -60 * DAY, **person(1)), adt("A03", -58 * DAY, **person(1)),
            adt("A01", 0, **person(2)), oru(5, NORMAL | {"pulse": 115}, **person(2)),
            oru(6, NORMAL | {"resp_rate": 26}, **person(3)),
            adt("A40", 7, "MRG|1^^^GENERAL^MR", who=pid(11), visit=None)]


def later_run(at):
    """Its result is left waiting."""
    return [oru(at, NORMAL | {"spo2": 95}, who=pid(2), visit=pv1("V2"))]


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def write(target, folder):
    feeds = first_run(), later_run(100), later_run(200)
    with Destination(refuse_if(lambda result: "|3^^^" in result)) as ward:
        daemon = Daemon(folder, {"destinations": [ward.config(attempts_before_parking=1)]})
        with daemon:
            daemon.feed(feeds[0])
            wait_until(lambda: states(daemon) == ["delivered", "parked"])
    with daemon:
        daemon.feed(feeds[1])
    with daemon:
        daemon.feed(feeds[2])
        daemon.kill()
    feed = daemon.folder / "feed.hl7"
    feed.write_text("\n".join(sum(feeds, [])) + "\n", newline="")
    with tarfile.open(target, "w:xz") as archive:
        for path in [feed, daemon.state_dir / "last-commit", *daemon.state_dir.glob("*.db"),
                     *daemon.state_dir.glob("*.db-wal")]:
            archive.add(path, str(path.relative_to(folder)), filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(sys.argv[1], scratch)
