"""What the tests of the store's commands share."""

import contextlib
import ctypes
import random
import re
import sqlite3

import pytest

from daemon import ack, control_id
from messages import NORMAL, adt, oru, pid, pv1
from programs import json_lines

FRAME_START = b"\x28\xb5\x2f\xfd"  # of every Zstandard frame

running_or_stopped = pytest.mark.parametrize("stopped", [False, True], ids=["running", "stopped"])


@contextlib.contextmanager
def paused(daemon, stopped):
    """Runs the block with the daemon stopped, if so asked, and then starts it again."""
    if stopped:
        daemon.stop()
    yield
    if stopped:
        daemon.start()


def person(number, name="SAMPLE^ALEX", authority="GENERAL"):
    """The `who` and `visit` of a patient's messages."""
    return {"who": pid(number, authority=authority, fields={5: name}), "visit": pv1(f"V{number}")}


def ward_round(patients, rounds, seed=1, first=0):
    """Admissions, then a complete set of observations for each patient in each round."""
    draw = random.Random(seed)
    people = [person(2000 + index) for index in range(patients)]
    feed = [] if first else [adt("A01", 0, **who) for who in people]
    for turn in range(first, first + rounds):
        feed += [oru(90 * (turn + 1), NORMAL | {"pulse": draw.randint(40, 140)}, **who)
                 for who in people]
    return feed


def exported(daemon, *options):
    return json_lines(daemon.acuity("export", "results", *options).stdout)


def explained(daemon, *arguments):
    return json_lines(daemon.acuity("explain", "--json", *arguments).stdout)


def states(daemon):
    """The state of every delivery, in order."""
    return [delivery["state"] for result in exported(daemon, "--audit")
            for delivery in result["deliveries"]]


def ids(messages):
    return [control_id(message) for message in messages]


def refuse_if(condition):
    """A destination's script."""
    return lambda link, message: link.write(ack(message, "AE" if condition(message) else "AA"))


def expand(frame):
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_getFrameContentSize.restype = zstd.ZSTD_decompress.restype = ctypes.c_int64
    size = zstd.ZSTD_getFrameContentSize(frame, ctypes.c_size_t(len(frame)))
    plain = ctypes.create_string_buffer(size)
    assert zstd.ZSTD_decompress(plain, ctypes.c_size_t(size), frame,
                                ctypes.c_size_t(len(frame))) == size
    return plain.raw


def everything_in(state_dir):
    """Every byte of the folder's files, and every compressed value expanded. No compressed value
    may lie in the files but those that the tables hold, or it could be hiding something."""
    files = {path.name: path.read_bytes() for path in state_dir.iterdir() if path.is_file()}
    with contextlib.closing(sqlite3.connect(f"file:{state_dir}/store.db?mode=ro", uri=True)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        frames = [row[0] for row in db.execute("SELECT bytes FROM blocks UNION ALL "
                                               "SELECT bytes FROM queue")]
    raw = b"".join(files.values())
    starts = {raw[found.start():found.start() + 64]
              for found in re.finditer(re.escape(FRAME_START), raw)}
    strays = [start for start in starts
              if not any(start.startswith(frame[:64]) for frame in frames)]
    return raw + b"".join(map(expand, frames)), strays
