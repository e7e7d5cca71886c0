"""Runs acuityd, the peer and the floor in turn on one fresh feed, and compares their medians.

acuityd-tls has mutual TLS on both links. every-score adds the maternity chart, MEWS, qSOFA and
creatinines, though the feed has no children. The longest ACK is the longest of any run. `acuity
score` is timed on the whole feed, and python-hl7 on 4,000 messages spread over it.

A shared machine is noisy, so only the ratios within one run mean anything. The exit status is 1 if
a due result did not arrive; a missed target is only reported.
"""

import argparse
import json
import os
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import hl7

HERE = Path(__file__).resolve().parent
SITE = HERE / "hospital.yaml"
ACUITYD, WITH_TLS, PEER, FLOOR = SERVERS = "acuityd", "acuityd-tls", "peer", "floor"
# Run only if named. Each has these charts on, and a creatinine in place of each sodium.
MORE_SCORES = {"national": ["maternity"], "every-score": ["maternity", "subbe_mews", "qsofa"]}
NEWS2_CODES = [b"9279-1", b"59408-5", b"3151-8", b"8480-6", b"8867-4", b"8310-5", b"67775-7"]
PARSED_BY_PYTHON = 4000  # messages, spread over the feed

Figures = dict[str, float]


@dataclass
class Bench:
    build: Path
    folder: Path
    messages: list[bytes]

    @property
    def feed(self) -> Path:
        return self.folder / "feed.hl7"

    @property
    def identity(self) -> Path:
        return self.folder / "identity.pem"

    @property
    def state(self) -> Path:
        return self.folder / "state"

    @property
    def due_results(self) -> int:
        return sum(all(b"|" + code + b"^" in message for code in NEWS2_CODES)
                   for message in self.messages)


def prepare(build: Path, folder: Path, count: int, seed: int) -> Bench:
    feed = subprocess.check_output([sys.executable, str(HERE / "hospital_feed.py"),
                                    f"--messages={count}", f"--seed={seed}"])
    bench = Bench(build, folder, feed.split(b"\n")[:-1])
    bench.feed.write_bytes(feed)
    bench.feed.with_suffix(".more").write_bytes(re.sub(
        rb"2951-2\^Sodium\^LN\|\|(\d+)\|mmol", rb"14682-9^Creatinine^LN||\1|umol", feed))
    bench.identity.write_bytes(subprocess.check_output(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout - -days 90 "
        "-subj /CN=bench -addext subjectAltName=IP:127.0.0.1".split(), stderr=subprocess.DEVNULL))
    return bench


def reserve_port() -> socket.socket:
    """While it is held no one else is given the port, yet a server can listen on it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def server_command(bench: Bench, server: str, port: str, sink: str,
                   postgresql: str = "") -> list[str]:
    journal = str(bench.state / "journal")
    if server == FLOOR:
        return [str(bench.build / "bench/floor"), port, journal]
    if server == PEER:
        return ["node", str(bench.build / "bench/peer.mjs"), port, journal, sink]
    listener: dict[str, object] = {"address": f"127.0.0.1:{port}"}
    destination: dict[str, object] = {"name": "sink", "address": f"127.0.0.1:{sink}",
                                      "scores": ["news2"]}
    if server == WITH_TLS:
        listener["tls"] = dict.fromkeys(["cert", "key", "client_ca"], str(bench.identity))
        destination["tls"] = dict.fromkeys(["cert", "key", "ca"], str(bench.identity))
    config = bench.folder / "acuityd.yaml"
    charts = [str(HERE / f"../../conf/charts/{name}.yaml") for name in MORE_SCORES.get(server, [])]
    config.write_text(f"{SITE.read_text()}state_dir: state\nlisten: [{json.dumps(listener)}]\n"
                      f"destinations: [{json.dumps(destination)}]\n"
                      + (f"charts: {json.dumps(charts)}\n" if charts else "")  # version 1 has none
                      + (f"store: {json.dumps({'postgresql': postgresql})}" if postgresql else ""))
    return [str(bench.build / "acuityd"), "--config", str(config)]


def usage_of(pid: int, message_count: int) -> Figures:
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    seconds = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return {"peak_mb": int(peak) / 1024, "cpu_us": seconds / message_count * 1e6}


def run_once(bench: Bench, server: str, connections: int, postgresql: str = "") -> Figures:
    bench.state.mkdir(mode=0o700)
    os.sync()
    log_path = bench.folder / "log"
    with reserve_port() as first, reserve_port() as second, log_path.open("wb") as log:
        port, sink = (str(holder.getsockname()[1]) for holder in (first, second))
        load = [str(bench.build / "bench/mllp_load"), "-c", str(connections)]
        load += [] if server == FLOOR else ["-s", sink]
        load += ["-t", str(bench.identity)] if server == WITH_TLS else []
        feed = bench.feed.with_suffix(".more") if server in MORE_SCORES else bench.feed
        command = server_command(bench, server, port, sink, postgresql)
        with subprocess.Popen(command, stderr=log) as process:
            try:
                figures: Figures = json.loads(
                    subprocess.check_output([*load, str(feed), port]))
                figures |= usage_of(process.pid, len(bench.messages))
            except subprocess.CalledProcessError:
                sys.exit(f"{server} failed:\n{log_path.read_text()}")
            finally:
                process.terminate()
    stored = sum(path.stat().st_size for path in bench.state.rglob("*"))
    shutil.rmtree(bench.state)
    if server != FLOOR and figures["results"] != bench.due_results:
        sys.exit(f"{server} delivered {figures['results']} of {bench.due_results} due results:\n"
                 + log_path.read_text())
    return figures | {"stored": stored / bench.feed.stat().st_size}


def rate(count: int, job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return count / (time.perf_counter() - start)


def score_rate(bench: Bench) -> float:
    command = [str(bench.build / "acuity"), "score", "--json", f"--config={SITE}", str(bench.feed)]
    return rate(len(bench.messages),
                lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def python_parse_rate(bench: Bench) -> float:
    step = max(1, len(bench.messages) // PARSED_BY_PYTHON)
    sample = [message.decode() for message in bench.messages[::step]]
    return rate(len(sample), lambda: sum(len(hl7.parse(message)) for message in sample))


def measure(bench: Bench, servers: list[str], runs: int) -> dict[tuple[str, int], Figures]:
    """The median of each figure, but for the longest ACK, which is the longest of any run."""
    seen: dict[tuple[str, int], list[Figures]] = defaultdict(list)
    for run in range(runs):
        print(f"run {run + 1} of {runs}", file=sys.stderr)
        for connections in 1, 16:
            for server in servers:
                seen[server, connections].append(run_once(bench, server, connections))
    return {key: {name: statistics.median(figures[name] for figures in each) for name in each[0]}
            | {"ack_max_us": max(figures["ack_max_us"] for figures in each)}
            for key, each in seen.items()}


def print_figures(medians: dict[tuple[str, int], Figures]) -> None:
    print(f"\n{'':12}{'links':>6}{'finished/s':>12}{'ACK p50 ms':>12}{'p99 ms':>9}"
          f"{'longest ms':>12}{'CPU us each':>13}{'peak MB':>9}{'on disk':>9}")
    for (server, connections), each in medians.items():
        print(f"{server:12}{connections:6}{each['finished_per_s']:12,.0f}"
              f"{each['ack_p50_us'] / 1000:12.2f}{each['ack_p99_us'] / 1000:9.2f}"
              f"{each['ack_max_us'] / 1000:12.1f}{each['cpu_us']:13.0f}{each['peak_mb']:9.1f}"
              f"{each['stored']:8.2f}x")


def print_target(measure_name: str, measured: float, bound: str, target: float) -> None:
    met = measured >= target if bound == "least" else measured <= target
    print(f"{measure_name:52}{measured:7.2f}   at {bound:5} {target:<5.3g}"
          f"{' met' if met else ' MISSED'}")


def print_targets(medians: dict[tuple[str, int], Figures]) -> None:
    targets = [  # what, which figure against the peer's, on how many connections
        ("Rate, 1 connection, against the peer", "finished_per_s", 1, "least", 1.1),
        ("Rate, 16 connections, against the peer", "finished_per_s", 16, "least", 2.2),
        ("Peak memory, 1 connection, against the peer", "peak_mb", 1, "most", 1 / 3),
        ("Peak memory, 16 connections, against the peer", "peak_mb", 16, "most", 1 / 3),
    ]
    ours = [each for (server, _), each in medians.items() if server == ACUITYD]
    for name, figure, connections, bound, target in targets:
        if ours and (PEER, connections) in medians:
            print_target(name, medians[ACUITYD, connections][figure]
                         / medians[PEER, connections][figure], bound, target)
    for (server, connections), each in medians.items():
        if ours and server in MORE_SCORES:
            print_target(f"Rate of {server} on {connections}, against acuityd alone",
                         each["finished_per_s"] / medians[ACUITYD, connections]["finished_per_s"],
                         "least", 0.85)
    if ours:
        print_target("Longest ACK, ms", max(each["ack_max_us"] for each in ours) / 1000, "most", 50)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=random.randrange(1, 1_000_000))
    parser.add_argument("--servers", nargs="*", choices=[*SERVERS, *MORE_SCORES],
                        default=list(SERVERS))
    parser.add_argument("--disk", type=Path, help="a folder on the disk to measure (the build's)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.disk or args.build, prefix="bench-") as folder:
        disk = subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True).strip()
        if disk in ("tmpfs", "ramfs"):
            sys.exit(f"{folder} is in memory, where a flush costs nothing: give --disk")
        bench = prepare(args.build.resolve(), Path(folder).resolve(), args.messages, args.seed)
        print(f"{args.messages:,} messages with {bench.due_results:,} results due, seed {args.seed}"
              f", {os.cpu_count()} cores, medians of {args.runs} runs", flush=True)
        medians = measure(bench, args.servers, args.runs)
        print_figures(medians)
        pairs = [(score_rate(bench), python_parse_rate(bench)) for _ in range(args.runs)]
    scored, parsed = (statistics.median(rates) for rates in zip(*pairs))
    print(f"\nacuity score --json: {scored:,.0f} a second; python-hl7 only parses {parsed:,.0f}\n")
    print_targets(medians)
    print_target("acuity score --json, against python-hl7", scored / parsed, "least", 50)


if __name__ == "__main__":
    main()
