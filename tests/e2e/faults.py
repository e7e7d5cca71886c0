"""Ways to break a running acuityd from outside."""

import contextlib
import functools
import os
import re
import select
import sqlite3
import subprocess
from pathlib import Path

from daemon import wait_until
from programs import BUILD, SANITIZED

# A preloaded library comes before the sanitizer's, and the crashes that it causes are meant.
BESIDE_SANITIZER = {"ASAN_OPTIONS": "verify_asan_link_order=0:handle_segv=0"}


@functools.cache
def _library():
    path = BUILD / "tests" / "faults.so"
    path.parent.mkdir(exist_ok=True)
    mine = path.with_suffix(f".{os.getpid()}")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", mine,
                    Path(__file__).with_suffix(".c"), "-lsqlite3"], check=True)
    return str(mine.replace(path))


def preloaded(**variables):
    """The environment for faults.c, which says what the variables do."""
    return BESIDE_SANITIZER | {"LD_PRELOAD": _library()} | {
        name: str(value) for name, value in variables.items()}


def poisoned(message):
    return (message.replace("|2.5.1\r", "|2.5.1||||||8859/2\r", 1)
            .replace("SAMPLE", "\u00e9POISON", 1))


def flip_a_byte(path, offset, bits=0x10):
    with open(path, "r+b") as file:
        byte, = os.pread(file.fileno(), 1, offset)
        os.pwrite(file.fileno(), bytes([byte ^ bits]), offset)


def pages_of_each_table(path):
    """For each table and index of a database that is not in use: where each page has its rows."""
    content, tables = path.read_bytes(), {}
    with contextlib.closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
        for name, kind, start, size, used in database.execute(
                "SELECT name, pagetype, pgoffset, pgsize, payload FROM dbstat WHERE payload"):
            first_row = start + int.from_bytes(content[start + 5:start + 7], "big")
            rows = (range(start + 4, start + 4 + used) if kind == "overflow"
                    else range(first_row, start + size))
            if start:  # the first page has the file's header before its own
                tables.setdefault(name, []).append(rows)
    return tables


def _output(*command):
    return subprocess.check_output(command, text=True).strip()


class Injector:
    """Makes chosen calls of the C library fail, with libfiu. Give a Daemon its `env`."""

    def __init__(self, folder, seed=1):
        self._prefix = folder / "fiu"
        dry_run = _output("fiu-run", "-n", "-x", "true")
        libraries = re.search('LD_PRELOAD="(.*)"', dry_run)[1]
        # libfiu crashes unless the sanitizer's library comes before it.
        first = _output("cc", "-print-file-name=libasan.so") if SANITIZED else ""
        self.env = {"LD_PRELOAD": f"{first} {libraries}", "FIU_CTRL_FIFO": str(self._prefix),
                    "FIU_PRNG_SEED": str(seed)}

    def _command(self, daemon, line):
        """As fiu-ctrl does, but without hanging if the daemon ends."""
        fifo = f"{self._prefix}-{daemon.process.pid}"
        wait_until(lambda: Path(fifo + ".out").exists() or not daemon.running(), "libfiu")
        with (contextlib.suppress(FileNotFoundError),  # libfiu removes them on exit
              open(fifo + ".out", "r+b", buffering=0) as replies,
              open(fifo + ".in", "r+b", buffering=0) as requests):
            requests.write(line.encode() + b"\n")
            wait_until(lambda: select.select([replies], [], [], 0)[0] or not daemon.running())
            assert not daemon.running() or replies.read(16) == b"0\n"

    def fail(self, daemon, calls, error):
        self._command(daemon, f"enable name={calls},failinfo={error}")

    def fail_once(self, daemon, calls, error, probability):
        self._command(daemon, f"enable_random name={calls},failinfo={error},"
                              f"probability={probability},onetime")

    def mend(self, daemon, calls):
        self._command(daemon, f"disable name={calls}")
