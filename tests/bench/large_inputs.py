"""Shows whether the daemon's time grows in proportion to very large inputs.

Each kind is sent to a fresh daemon at a quarter of its full size and at its full size. The time is
that of the processor, until the daemon is idle, so a ratio near 4 means proportion.
"""

import argparse
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from hospital_feed import START, stamp
from live import SITE, reserve_port

VITALS = {"9279-1": "16", "59408-5": "98", "3151-8": "0", "8480-6": "120", "8867-4": "70",
          "8310-5": "37.0", "67775-7": "A"}


def at(seconds: int) -> str:
    return stamp(START + timedelta(seconds=seconds))


def message(kind: str, seconds: int, visit: int, segments: list[str]) -> str:
    return "\r".join([f"MSH|^~\\&|EHR|GENERAL|||{at(seconds)}||{kind}|M{seconds}|P|2.5.1",
                      "PID|1||1001^^^GENERAL^MR||SAMPLE^ALEX||19580412|F",
                      f"PV1|1|{'EI'[visit % 2]}|W4{'|' * 16}V{visit}", *segments, ""])


def readings(seconds: int, values: dict[str, str]) -> list[str]:
    return [f"OBX|1|ST|{code}^^LN||{value}||||||F|||{at(seconds)}"
            for code, value in values.items()]


def long_note(size: int) -> list[str]:
    return [message("ORU^R01", 0, 1, [*readings(0, VITALS), "NTE|1||" + "x" * (size - 1024)])]


def whole_sets(count: int) -> list[str]:
    lines = [line for n in range(count // len(VITALS)) for line in readings(600 * n, VITALS)]
    return [message("ORU^R01", 600 * count, 1, lines)]


def one_parameter(count: int) -> list[str]:
    lines = [line for n in range(count) for line in readings(n, {"8867-4": str(60 + n % 30)})]
    return [message("ORU^R01", count, 1, lines)]


def visits(count: int) -> list[str]:
    triage = VITALS | {"11283-9": "3"}
    return [text for n, began in enumerate(range(0, count * 200_000, 200_000)) for text in (
        message("ADT^A04", began, n, []),
        message("ORU^R01", began + 60, n, readings(began + 60, triage)),
        message("ADT^A03", began + 3600, n, []))]


KINDS: list[tuple[str, int, Callable[[int], list[str]]]] = [
    ("bytes in one message", 16 << 20, long_note),
    ("OBX, in whole sets", 50_000, whole_sets),
    ("OBX, of one parameter", 50_000, one_parameter),
    ("visits of one patient", 5000, visits),
]


def busy_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def busy_seconds_once_idle(pid: int) -> float:
    """A message that reaches many results leaves a job, which runs after its reply."""
    before, after = -1.0, busy_seconds(pid)
    while after - before > 0.005:
        time.sleep(0.5)
        before, after = after, busy_seconds(pid)
    return after


def send(port: int, messages: list[str]) -> None:
    with socket.create_connection(("127.0.0.1", port)) as link:
        for text in messages:
            link.sendall(b"\x0b" + text.encode() + b"\x1c\r")
            reply = b""
            while not reply.endswith(b"\x1c\r") and (more := link.recv(4096)):
                reply += more
            if b"MSA|AA|" not in reply:
                sys.exit(f"not accepted: {reply!r}")


def measure(build: Path, messages: list[str]) -> tuple[float, int]:
    """Processor seconds and peak MiB. Results are queued for a destination that is down."""
    with (tempfile.TemporaryDirectory(dir=build) as folder, reserve_port() as listener,
          reserve_port() as sink):
        port, config = listener.getsockname()[1], Path(folder, "acuityd.yaml")
        config.write_text(f"{SITE.read_text()}state_dir: state\nlisten: ['127.0.0.1:{port}']\n"
                          f"destinations: [{{name: sink, address: "
                          f"'127.0.0.1:{sink.getsockname()[1]}'}}]\n")
        with subprocess.Popen([build / "acuityd", "--config", config], text=True,
                              stderr=subprocess.PIPE) as daemon:
            try:
                if not any("ready" in line for line in daemon.stderr or []):
                    sys.exit("acuityd did not start")
                before = busy_seconds(daemon.pid)
                send(port, messages)
                seconds = busy_seconds_once_idle(daemon.pid) - before
                peak = Path(f"/proc/{daemon.pid}/status").read_text().split("VmHWM:")[1].split()[0]
                return seconds, int(peak) // 1024
            finally:
                daemon.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    build = parser.parse_args().build
    print(f"{'Input':32}{'A quarter':>12}{'Whole':>12}{'Ratio':>8}{'Peak':>12}")
    for name, size, make in KINDS:
        (quarter, _), (whole, peak) = (measure(build, make(part)) for part in (size // 4, size))
        print(f"{f'{size:,} {name}':32}{quarter:10.3f} s{whole:10.3f} s{whole / quarter:8.1f}"
              f"{peak:8} MiB", flush=True)


if __name__ == "__main__":
    main()
