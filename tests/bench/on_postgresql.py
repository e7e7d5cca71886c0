"""Measures acuityd on PostgreSQL with a synchronous standby, beside the peer script.

Both servers run on this machine, and share its processors with the daemon and the sender. A relay
adds the delay. A cold run restarts the daemon before the last fifth of the feed, and times that.
"""

import argparse
import dataclasses
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from live import ACUITYD, PEER, Bench, Figures, prepare, print_target, run_once

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
import postgres  # noqa: E402
import relay  # noqa: E402

TARGETS = {1: 0.4, 16: 0.8}  # against the peer, by the number of connections
NEAR, FAR, COLD, FAR_COLD = CASES = "loopback", "delayed", "loopback, cold", "delayed, cold"


def part(bench: Bench, name: str, messages: list[bytes]) -> Bench:
    smaller = dataclasses.replace(bench, folder=bench.folder / name, messages=messages)
    smaller.folder.mkdir(exist_ok=True)
    smaller.feed.write_bytes(b"\n".join(messages) + b"\n")
    return smaller


def run_case(bench: Bench, server: Any, slow_port: int, case: str, connections: int) -> Figures:
    near = server.place(bench.folder)
    address = f"{near} port={slow_port}" if case in (FAR, FAR_COLD) else near
    cut = len(bench.messages) * 4 // 5
    if case in (COLD, FAR_COLD):
        run_once(part(bench, "head", bench.messages[:cut]), ACUITYD, 16, near)
        bench = part(bench, "tail", bench.messages[cut:])
    elif case == FAR:
        bench = part(bench, "head", bench.messages[:-cut])
    figures = run_once(bench, ACUITYD, connections, address)
    postgres.sql(near, f"DROP SCHEMA {near.rpartition('=')[2]} CASCADE")
    return figures


def round_trip_ms(address: str) -> float:
    cursor = postgres.psycopg2.connect(address).cursor()
    start = time.perf_counter()
    for _ in range(200):
        cursor.execute("SELECT 1")
    cursor.connection.close()
    return (time.perf_counter() - start) / 200 * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--runs", type=int, default=3, help="of the peer and the first case")
    parser.add_argument("--seed", type=int, default=random.randrange(1, 1_000_000))
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    args = parser.parse_args()
    with (tempfile.TemporaryDirectory(dir=args.build, prefix="bench-") as folder,
          postgres.Server() as server, server.synchronous_standby()):
        bench = prepare(args.build.resolve(), Path(folder).resolve(), args.messages, args.seed)
        slow = relay.Relay(server.port, delay=0.0009)
        added = round_trip_ms(f"{server.address} port={slow.port}") - round_trip_ms(server.address)
        print(f"{args.messages:,} messages, seed {args.seed}; the relay adds {added:.2f} ms")
        print(f"{'':16}{'links':>6}{'finished/s':>12}{'ACK p50 ms':>12}{'p99 ms':>9}")
        rates = {}
        for connections in TARGETS:
            seen: dict[str, list[Figures]] = {case: [] for case in (PEER, *args.cases)}
            for run in range(args.runs):
                seen[PEER].append(run_once(bench, PEER, connections))
                for case in args.cases[:1 if run else None]:
                    seen[case].append(run_case(bench, server, slow.port, case, connections))
            for case, each in seen.items():
                rate, p50, p99 = (statistics.median(figures[name] for figures in each)
                                  for name in ("finished_per_s", "ack_p50_us", "ack_p99_us"))
                rates[case, connections] = rate
                print(f"{case:16}{connections:6}{rate:12,.0f}{p50 / 1000:12.2f}{p99 / 1000:9.2f}",
                      flush=True)
    for connections, target in TARGETS.items() if NEAR in args.cases else ():
        print_target(f"Rate against the peer, connections: {connections}",
                     rates[NEAR, connections] / rates[PEER, connections], "least", target)


if __name__ == "__main__":
    main()
