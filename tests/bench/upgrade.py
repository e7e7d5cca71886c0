"""Measures the time, memory and space that the daemon takes to upgrade an earlier release's store.

The earlier build fills the store with `acuity import`. The exit status is 1 unless the messages and
results that it exports are, byte for byte, those that this build exports after the upgrade.
"""

import argparse
import hashlib
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from live import ACUITYD, HERE, Bench, reserve_port, server_command, usage_of


def acuity(build: Path, bench: Bench, *arguments: str) -> list[str]:
    return [str(build / "acuity"), *arguments, f"--config={bench.folder / 'acuityd.yaml'}"]


def fill(old: Path, bench: Bench, messages: int, seed: int) -> None:
    print(f"storing {messages:,} messages, seed {seed}", file=sys.stderr)
    with subprocess.Popen([sys.executable, HERE / "hospital_feed.py", f"--messages={messages}",
                           f"--seed={seed}"], stdout=subprocess.PIPE) as feed:
        subprocess.run(acuity(old, bench, "import", "-"), stdin=feed.stdout,
                       stdout=subprocess.DEVNULL, check=True)


def export_digest(build: Path, bench: Bench, kind: str) -> str:
    digest = hashlib.sha256()
    with subprocess.Popen(acuity(build, bench, "export", kind), stdout=subprocess.PIPE) as export:
        assert export.stdout
        while chunk := export.stdout.read(1 << 20):
            digest.update(chunk)
    if export.returncode:
        sys.exit(f"{build}/acuity could not export the {kind}")
    return digest.hexdigest()


def megabytes(bench: Bench) -> float:
    return sum(path.stat().st_size for path in bench.state.iterdir()) / 1e6


def upgrade(command: list[str]) -> None:
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            for line in daemon.stderr or []:
                print(line, end="", file=sys.stderr)
                if "ready:" in line:
                    usage = usage_of(daemon.pid, 1)
                    print(f"ready after {time.perf_counter() - start:,.1f} s, of which "
                          f"{usage['cpu_us'] / 1e6:,.1f} s on the processor; "
                          f"peak memory {usage['peak_mb']:,.0f} MB")
                    return
            sys.exit("acuityd did not start")
        finally:
            daemon.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", type=Path, required=True, help="the earlier build's folder")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--messages", type=int, default=5_000_000, help="needs 3 kB of disk each")
    parser.add_argument("--seed", type=int, default=random.randrange(1, 1_000_000))
    parser.add_argument("--store", type=Path, help="a stopped store.db to use a copy of, instead")
    args = parser.parse_args()
    old, kinds = args.old.resolve(), ("messages", "results")
    with (tempfile.TemporaryDirectory(dir=args.build, prefix="bench-") as folder,
          reserve_port() as first, reserve_port() as second):
        bench = Bench(args.build.resolve(), Path(folder).resolve(), [])
        port, sink = (str(holder.getsockname()[1]) for holder in (first, second))
        command = server_command(bench, ACUITYD, port, sink)
        if args.store:
            bench.state.mkdir(mode=0o700)
            shutil.copy(args.store, bench.state / "store.db")
        else:
            fill(old, bench, args.messages, args.seed)
        before, size = [export_digest(old, bench, kind) for kind in kinds], megabytes(bench)
        upgrade(command)
        print(f"{size:,.0f} MB before, {megabytes(bench):,.0f} MB after")
        same = [export_digest(bench.build, bench, kind) == digest
                for kind, digest in zip(kinds, before)]
    for kind, equal in zip(kinds, same):
        print(f"the exported {kind} {'are the same' if equal else 'DIFFER'}")
    return 0 if all(same) else 1


if __name__ == "__main__":
    sys.exit(main())
