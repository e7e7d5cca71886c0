"""Fills a small store and a large one, and compares the daemon and the commands on each.

Each store is filled with `acuity import`, and then takes the next messages of the same feed live.
The two are measured in turn, and the figures are medians.
"""

import argparse
import itertools
import json
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from live import ACUITYD, HERE, Bench, print_target, reserve_port, server_command, usage_of

LINKS = 1, 16


@dataclass
class Store:
    bench: Bench
    size: int
    received: int = 0
    slices: list[list[bytes]] = field(default_factory=list)
    figures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def command(self, *arguments: str) -> list[str]:
        return [str(self.bench.build / "acuity"), *arguments,
                f"--config={self.bench.folder / 'acuityd.yaml'}"]

    def time(self, name: str, *arguments: str) -> None:
        start = time.perf_counter()
        subprocess.run(self.command(*arguments), stdout=subprocess.DEVNULL, check=True)
        self.figures[f"{name}, ms"].append((time.perf_counter() - start) * 1000)

    def median(self, name: str) -> float:
        return statistics.median(self.figures[name])


def fill(store: Store, seed: int, slice_count: int, slice_size: int) -> None:
    total = store.size + slice_count * slice_size
    store.bench.folder.mkdir()
    server_command(store.bench, ACUITYD, "1", "1")
    with subprocess.Popen([sys.executable, str(HERE / "hospital_feed.py"), f"--messages={total}",
                           f"--seed={seed}"], stdout=subprocess.PIPE) as feed:
        assert feed.stdout
        with store.bench.feed.open("wb") as history:
            history.writelines(itertools.islice(feed.stdout, store.size))
        store.slices = [list(itertools.islice(feed.stdout, slice_size)) for _ in range(slice_count)]
    store.received = store.bench.feed.stat().st_size
    store.time("import", "import", str(store.bench.feed))


def wait_for_listener(port: int, daemon: "subprocess.Popen[bytes]") -> None:
    while daemon.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.001)
    sys.exit("acuityd did not start")


def a_patient(messages: list[bytes]) -> str:
    return messages[-1].split(b"\rPID|")[1].split(b"|")[2].split(b"^")[0].decode()


def run_live(store: Store, links: int) -> None:
    bench = store.bench
    bench.messages = store.slices.pop(0)
    store.received += bench.feed.write_bytes(b"".join(bench.messages))
    with reserve_port() as first, reserve_port() as second:
        port, sink = (str(holder.getsockname()[1]) for holder in (first, second))
        start = time.perf_counter()
        with subprocess.Popen(server_command(bench, ACUITYD, port, sink),
                              stderr=subprocess.DEVNULL) as daemon:
            try:
                wait_for_listener(int(port), daemon)
                store.figures["start-up, ms"].append((time.perf_counter() - start) * 1000)
                load = json.loads(subprocess.check_output([
                    str(bench.build / "bench/mllp_load"), "-c", str(links), "-s", sink,
                    str(bench.feed), port]))
                store.figures["peak memory, MB"].append(usage_of(daemon.pid, 1)["peak_mb"])
                store.time("status", "status")
                store.time("explain", "explain", a_patient(bench.messages))
            finally:
                daemon.terminate()
    if load["results"] < bench.due_results:
        sys.exit(f"{load['results']} of {bench.due_results} due results were delivered")
    store.figures[f"finished/s on {links}"].append(load["finished_per_s"])
    store.figures[f"longest ACK on {links}, ms"].append(load["ack_max_us"] / 1000)


def run_commands(store: Store) -> None:
    stored = sum(path.stat().st_size for path in store.bench.state.iterdir())
    store.figures["on disk, against received"].append(stored / store.received)
    store.time("export messages", "export", "messages")
    store.time("export results", "export", "results")
    store.time("backup", "backup", str(store.bench.folder / "backup.db"))
    store.time("erase", "erase", "--force", a_patient(store.bench.messages))


def report(small: Store, large: Store) -> None:
    print(f"\n{'messages stored':30}{small.size:14,}{large.size:14,}")
    for name in small.figures:
        print(f"{name:30}{small.median(name):14,.2f}{large.median(name):14,.2f}")
    print()
    targets = [(f"finished/s on {links}", "least", 0.75) for links in LINKS]
    targets += [(name, "most", 2)
                for name in ("peak memory, MB", "start-up, ms", "status, ms", "explain, ms")]
    for name, bound, target in targets:
        print_target(f"{name.partition(',')[0]}, large against small",
                     large.median(name) / small.median(name), bound, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--small", type=int, default=100_000)
    parser.add_argument("--large", type=int, default=5_000_000, help="needs 6 kB of disk each")
    parser.add_argument("--messages", type=int, default=20_000, help="in each live run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=random.randrange(1, 1_000_000))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.build, prefix="bench-") as folder:
        stores = [Store(Bench(args.build.resolve(), Path(folder, name).resolve(), []), size)
                  for name, size in (("small", args.small), ("large", args.large))]
        for store in stores:
            print(f"storing {store.size:,} messages, seed {args.seed}", file=sys.stderr)
            fill(store, args.seed, args.runs * len(LINKS), args.messages)
        for _, links, store in itertools.product(range(args.runs), LINKS, stores):
            run_live(store, links)
        for store in stores:
            run_commands(store)
    report(*stores)


if __name__ == "__main__":
    main()
