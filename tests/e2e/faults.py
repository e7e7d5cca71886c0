"""Ways to break a running acuityd from outside."""

import functools
import os
import select
import subprocess
from pathlib import Path

from daemon import wait_until
from programs import BUILD

# A preloaded library comes before the sanitizer's, and the crashes that it causes are meant.
BESIDE_SANITIZER = {"ASAN_OPTIONS": "verify_asan_link_order=0:handle_segv=0"}


@functools.cache
def _library():
    path = BUILD / "tests" / "faults.so"
    path.parent.mkdir(exist_ok=True)
    mine = path.with_suffix(f".{os.getpid()}")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", mine,
                    Path(__file__).with_suffix(".c")], check=True)
    return str(mine.replace(path))


def preloaded(**variables):
    """The environment for faults.c, which says what the variables do."""
    return BESIDE_SANITIZER | {"LD_PRELOAD": _library()} | {
        name: str(value) for name, value in variables.items()}


def poisoned(message):
    return (message.replace("|2.5.1\r", "|2.5.1||||||8859/2\r", 1)
            .replace("SAMPLE", "\u00e9POISON", 1))


class Injector:
    """Makes chosen calls of the C library fail, with libfiu. Give a Daemon its `wrapper`."""

    def __init__(self, folder):
        self._prefix = folder / "fiu"
        self.wrapper = ["fiu-run", "-x", "-f", self._prefix]

    def _command(self, daemon, line):
        """As fiu-ctrl does, but without hanging if the daemon ends."""
        fifo = f"{self._prefix}-{daemon.process.pid}"
        wait_until(lambda: Path(fifo + ".out").exists(), "libfiu to listen")
        with (open(fifo + ".out", "r+b", buffering=0) as replies,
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
