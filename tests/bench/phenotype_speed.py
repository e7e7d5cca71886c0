"""Times `acuity phenotype evaluate` against pandas with scikit-learn, reading included, and then on
ten times the patients. The exit status is 1 if the two disagree; a missed target is only reported.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from omop_simulator import simulate
from phenotype_accuracy import MEASURES, ROOT, STUDY

PEER = Path(__file__).with_name("phenotype_peer.py")


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    algorithms: Any


def run_once(command: list[object]) -> Run:
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return Run(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024,
               json.loads(output)["algorithms"])


def median_run(label: str, command: list[object], runs: int) -> Run:
    run = sorted((run_once(command) for _ in range(runs)), key=lambda r: r.seconds)[runs // 2]
    print(f"{label:<52}{run.seconds:>8.2f}{run.cpu_seconds:>8.2f}{run.megabytes:>8.0f}", flush=True)
    return run


def repeat_export(source: Path, target: Path, times: int) -> None:
    """Copies of the same people under new ids, which is far quicker than simulating more."""
    target.mkdir()
    for path in source.glob("*.csv"):
        with path.open() as file, (target / path.name).open("w") as out:
            header = file.readline()
            is_id = [name in ("person_id", "visit_occurrence_id")
                     for name in header.strip().split(",")]
            out.write(header)
            while lines := file.readlines(1 << 20):
                marked = "".join(",".join(f"\0{cell:0>8}" if flag else cell for flag, cell
                                          in zip(is_id, line.split(","))) for line in lines)
                out.writelines(marked.replace("\0", str(copy + 1)) for copy in range(times))


def largest_gap(ours: Run, theirs: Run) -> float:
    return max(100 * abs(float(mine[m]["estimate"] - theirs.algorithms[name][m]["estimate"]))
               for name, mine in ours.algorithms.items() for m in MEASURES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--acuity", type=Path, default=ROOT / "build/acuity")
    parser.add_argument("--patients", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3, help="the slow peer is run only once")
    options = parser.parse_args()
    people, runs = options.patients, options.runs
    if people < 150_000:
        parser.error("a tenth of the patients must hold 100 sure cases: give at least 150000")
    with tempfile.TemporaryDirectory() as folder:
        small, usual, large = (Path(folder, name) for name in ("small", "usual", "large"))
        simulate(people // 10, 31, small)
        simulate(people, 31, usual)
        repeat_export(usual, large, 10)
        acuity = [options.acuity, "phenotype", "evaluate", STUDY, "--json", "--omop"]
        print(f"{'':<52}{'seconds':>8}{'CPU':>8}{'MB':>8}")
        ours = median_run(f"acuity, {people:,} patients", [*acuity, usual], runs)
        peer = median_run("pandas and scikit-learn", [sys.executable, PEER, usual], 1)
        once = median_run("the same with one fit, and no cross-validation",
                          [sys.executable, PEER, usual, "--penalty", 3], runs)
        fewer = median_run(f"acuity, {people // 10:,} patients", [*acuity, small], runs)
        more = median_run(f"acuity, {people * 10:,} patients", [*acuity, large], runs)
    same_people = all(mine["flagged"] == peer.algorithms[name]["flagged"]
                      for name, mine in ours.algorithms.items())
    print(f"acuity takes {ours.seconds / peer.seconds:.3f} of the peer's time (target 0.5), and "
          f"{ours.seconds / once.seconds:.2f} of its time for one fit")
    print(f"Ten times the patients takes {ours.seconds / fewer.seconds:.1f} times as long, and ten "
          f"times more {more.seconds / ours.seconds:.1f} times")
    print(f"The cohorts {'are the same' if same_people else 'DIFFER'}; estimates are at most "
          f"{largest_gap(ours, peer):.2f} points apart")
    return 0 if same_people and largest_gap(ours, peer) < 3 else 1


if __name__ == "__main__":
    sys.exit(main())
