"""Measures alerts in a full hospital: the ward list, what a pager costs the live path, and how soon
an alert leaves while another destination has a long backlog."""

import argparse
import json
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path

from hospital_feed import report, segment, stamp, vitals
from live import Figures, reserve_port, usage_of

BEDS_IN_A_WARD, SETS_IN_A_MESSAGE = 28, 100
DAY = 24 * 60
SICK = 1.5  # for vitals()


def message(kind: str, number: str, patient: int, segments: Iterable[str] = (),
            days_ago: float = 0) -> str:
    sent, admitted = stamp(ago(days_ago * DAY)), stamp(ADMITTED - timedelta(days=days_ago))
    place = f"W{patient // BEDS_IN_A_WARD}^^{patient % BEDS_IN_A_WARD}^GENERAL"
    return "\r".join([
        f"MSH|^~\\&|EHR|GENERAL|ACUITYD|GENERAL|{sent}||{kind}|{number}|P|2.5.1",
        f"PID|1||{1_000_000 + patient}^^^GENERAL^MR||SAMPLE^ALEX||19500101|F",
        segment("PV1", {1: 1, 2: "I", 3: place, 19: f"V{patient}", 44: admitted}),
        *segments]) + "\r\n"


def ago(minutes: float) -> datetime:
    return datetime.now(timezone.utc) - timedelta(minutes=minutes)


ADMITTED = ago(4 * DAY)


def sets(patient: int, minutes_ago: Iterable[float], turn: int = 0, ill: float = -1) -> str:
    """A fifth of patients escalate, and a patient's readings are drawn afresh every fourth turn."""
    times = [ago(minutes) for minutes in minutes_ago]
    illness = random.Random(patient).random() ** 5 if ill < 0 else ill
    rows = vitals(random.Random(f"{patient} {(patient + turn) // 4}"), illness)
    return message("ORU^R01", f"{patient}-{stamp(times[0])}", patient,
                   [line for when in times for line in report("VITALS", when, rows)])


class Site:
    def __init__(self, build: Path, folder: Path, stack: ExitStack) -> None:
        self.build, self.folder, self.config = build, folder, folder / "acuityd.yaml"
        self.port, self.record, self.pager = (
            stack.enter_context(reserve_port()).getsockname()[1] for _ in range(3))

    @contextmanager
    def running(self, *command: object) -> Iterator[int]:
        with (self.folder / "log").open("ab") as log, subprocess.Popen(
                [str(self.build / str(command[0])), *map(str, command[1:])], stderr=log) as process:
            try:
                yield process.pid
            finally:
                process.terminate()

    @contextmanager
    def daemon(self, with_pager: bool, state: str = "state") -> Iterator[int]:
        destinations = [{"name": "record", "address": f"127.0.0.1:{self.record}"},
                        {"name": "pager", "address": f"127.0.0.1:{self.pager}", "alerts": True}]
        self.config.write_text(json.dumps({
            "timezone": "UTC", "state_dir": state, "listen": f"127.0.0.1:{self.port}",
            "destinations": destinations[:1 + with_pager]}))
        with self.running("acuityd", "--config", self.config) as pid:
            yield pid

    def play(self, messages: Iterable[str], links: int = 16, to_record: bool = True) -> Figures:
        feed = self.folder / "feed.hl7"
        with feed.open("w", newline="") as file:
            file.writelines(messages)
        figures: Figures = json.loads(subprocess.check_output([
            self.build / "bench/mllp_load", "-c", str(links),
            *(["-s", str(self.record)] if to_record else []), feed, str(self.port)]))
        return figures

    def acuity(self, *arguments: str) -> bytes:
        return subprocess.run([self.build / "acuity", *arguments, "--config", self.config],
                              stdout=subprocess.PIPE, check=False).stdout

    def alerts_made(self) -> int:
        rows = json.loads(self.acuity("status", "--json")).get("alerts", [])
        return sum(row[kind] for row in rows
                   for kind in ("new", "worse", "repeat", "overdue", "cleared"))

    def waiting(self) -> int:
        queues = json.loads(self.acuity("status", "--json"))["queues"]
        return int(sum(queue["waiting"] for queue in queues))


def fill(site: Site, patients: int) -> None:
    """A month of past stays, and those in hospital with two days of sets, six hours apart."""
    past = 6 * patients
    for with_pager in False, True:
        with site.daemon(with_pager, f"full-{with_pager}"):
            site.play((message(f"ADT^{event}", f"{event}-{number}", -1 - number,
                               days_ago=30 * (1 - number / past))
                       for number in range(past) for event in ("A01", "A03")), to_record=False)
            site.play(message("ADT^A01", f"A{patient}", patient) for patient in range(patients))
            site.play(sets(patient, range(30 + 7 * 360, 0, -360)) for patient in range(patients))
            time.sleep(3 * with_pager)


def restore(site: Site, with_pager: bool) -> None:
    shutil.rmtree(site.folder / "state", ignore_errors=True)
    shutil.copytree(site.folder / f"full-{with_pager}", site.folder / "state")


def time_ward_list(site: Site, patients: int) -> None:
    restore(site, True)
    with site.daemon(True):
        for arguments, count in (["--json"], patients), (["--json", "W1"], BEDS_IN_A_WARD):
            seconds = []
            for _ in range(7):
                start = time.perf_counter()
                assert site.acuity("ward", *arguments).count(b"\n") == count
                seconds.append(time.perf_counter() - start)
            print(f"acuity ward, listing {count:,}: {1000 * statistics.median(seconds):.0f} ms")


def compare_rates(site: Site, patients: int, runs: int) -> None:
    for links, rounds in (1, 2), (16, 5):
        seen: dict[bool, list[Figures]] = {False: [], True: []}
        for _ in range(runs):
            for with_pager, figures in seen.items():
                restore(site, with_pager)
                with site.daemon(with_pager) as pid:
                    played = site.play((sets(patient, [25 - 5 * turn], turn + 1)
                                        for turn in range(rounds)
                                        for patient in range(patients)), links)
                    time.sleep(with_pager)  # for the last timers, whose work counts too
                    figures.append(played | usage_of(pid, rounds * patients))
                    alerts = site.alerts_made()
        print(f"On {links:2} links, alerts for each 100 sets: "
              f"{100 * alerts / (rounds * patients):.0f}")
        for name, unit in ("finished_per_s", "messages a second"), ("cpu_us", "CPU us a message"):
            plain, paged = (statistics.median(each[name] for each in seen[key]) for key in seen)
            print(f"On {links:2} links, {unit}: {plain:,.0f} with no pager, and {paged:,.0f} with "
                  f"one ({paged / plain - 1:+.1%})")


def seconds_to_page(site: Site, server: socket.socket, patients: range) -> float:
    """The longest time from sending a sick patient's set to reading its alert."""
    longest, unread, link = 0.0, b"", None
    for patient in patients:
        start = time.perf_counter()
        with socket.create_connection(("127.0.0.1", site.port)) as feed:
            feed.sendall(b"\x0b" + sets(patient, [0], ill=SICK).encode()[:-1] + b"\x1c\r")
            feed.recv(1000)
        link, page = link or server.accept()[0], b""
        while f"|{1_000_000 + patient}^".encode() not in page:
            while b"\x1c\r" not in unread:
                unread += link.recv(1 << 16)
            page, _, unread = unread.partition(b"\x1c\r")
            link.sendall(b"\x0bMSH|^~\\&|||||||ACK|1|P|2.5.1\rMSA|AA|" + page.split(b"|")[9]
                         + b"\r\x1c\r")
        longest = max(longest, time.perf_counter() - start)
    if link:
        link.close()
    return longest


def time_alerts(site: Site, patients: int, backlog: int) -> None:
    restore(site, True)
    with site.daemon(True), socket.create_server(("127.0.0.1", site.pager)) as server:
        server.settimeout(60)
        minutes = [step / 2 for step in range(SETS_IN_A_MESSAGE, 0, -1)]
        rows = sets(patients, minutes, ill=0).rstrip().split("\r")[3:]
        site.play((message("ORU^R01", f"B{number}", patients + number, rows)
                   for number in range(backlog // SETS_IN_A_MESSAGE)), to_record=False)
        first = patients + backlog
        print(f"Slowest of 4 alerts, beside {site.waiting():,} results whose destination is down: "
              f"{seconds_to_page(site, server, range(first, first + 4)):.2f} s")
        with site.running("acuity", "receive", "--quiet", f"127.0.0.1:{site.record}"):
            site.acuity("reload")  # which ends its back-off
            seconds = seconds_to_page(site, server, range(first + 4, first + 8))
            print(f"The same while they are being sent, with {site.waiting():,} left: "
                  f"{seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--patients", type=int, default=5000)
    parser.add_argument("--backlog", type=int, default=1_000_000, help="0 leaves that part out")
    parser.add_argument("--runs", type=int, default=3, help="0 leaves the rates out")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.build) as folder, ExitStack() as stack:
        site = Site(args.build.resolve(), Path(folder).resolve(), stack)
        with site.running("acuity", "receive", "--quiet", f"127.0.0.1:{site.pager}"):
            print("admitting", file=sys.stderr)
            fill(site, args.patients)
            time_ward_list(site, args.patients)
            if args.runs:
                compare_rates(site, args.patients, args.runs)
        if args.backlog:
            time_alerts(site, args.patients, args.backlog)


if __name__ == "__main__":
    main()
