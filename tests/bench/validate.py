"""Times `acuity validate predictions` beside pandas with scikit-learn.

    python3 tests/bench/validate.py [--build DIR]

The peer is given the advantage: its time leaves out starting Python and its imports, it works out
fewer figures, and its bootstrap is also timed as hand-written NumPy that sorts only once. Both of
its bootstraps are timed on 200 replicates and scaled to 10,000.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from sklearn.calibration import calibration_curve  # noqa: E402
from sklearn.linear_model import LogisticRegression  # noqa: E402
from sklearn.metrics import brier_score_loss, roc_auc_score  # noqa: E402

REPLICATES, TIMED_REPLICATES, RUNS = 10_000, 200, 3


def write_predictions(path: Path, rows: int) -> None:
    random = np.random.default_rng(rows)
    log_odds = random.normal(-1.5, 1.3, rows)
    outcomes = random.random(rows) < 1 / (1 + np.exp(0.3 - 0.85 * log_odds))
    pd.DataFrame({"id": range(rows), "probability": 1 / (1 + np.exp(-log_odds)),
                  "outcome": outcomes.astype(int)}).to_csv(path, index=False)


def read(path: Path) -> tuple[Any, Any]:
    table = pd.read_csv(path, usecols=["probability", "outcome"])
    return table.probability.to_numpy(), table.outcome.to_numpy()


def peer_measures(path: Path) -> float:
    p, y = read(path)
    brier_score_loss(y, p)
    calibration_curve(y, p, n_bins=10, strategy="quantile")
    LogisticRegression(C=1e12).fit(np.log(p / (1 - p)).reshape(-1, 1), y)
    return float(roc_auc_score(y, p))


def scikit_bootstrap(path: Path) -> None:
    p, y = read(path)
    random = np.random.default_rng(1)
    for _ in range(TIMED_REPLICATES):
        rows = random.integers(0, y.size, y.size)
        roc_auc_score(y[rows], p[rows])


def numpy_bootstrap(path: Path) -> None:
    p, y = read(path)
    others = int((y == 0).sum())
    beaten = np.searchsorted(np.sort(p[y == 0]), p[y == 1], side="right")
    random = np.random.default_rng(1)
    for _ in range(TIMED_REPLICATES):
        below = np.bincount(random.integers(1, others + 1, others), minlength=others + 1).cumsum()
        below[random.choice(beaten, beaten.size)].mean()


def peer_seconds(job: Callable[[Path], object], path: Path, runs: int = RUNS) -> float:
    def once() -> float:
        start = time.process_time()
        job(path)
        return time.process_time() - start
    return min(once() for _ in range(runs))


def run_acuity(program: Path, path: Path, replicates: int) -> tuple[float, float, float]:
    """The processor time, peak megabytes and AUC. GNU time's child starts small; ours would not."""
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
    start = used()
    done = subprocess.run(["time", "-f", "%M", program, "validate", "predictions", "--json",
                           "--bootstrap", str(replicates), path], capture_output=True, check=True)
    return used() - start, int(done.stderr) / 1024, json.loads(done.stdout)["auc"]["estimate"]


def compare(job: str, ours: float, theirs: float) -> None:
    print(f"{job:48}{ours:8.2f} s{theirs:9.2f} s{theirs / ours:8.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times acuity validate predictions.")
    parser.add_argument("--build", type=Path, default=Path("build"))
    program = parser.parse_args().build.resolve() / "acuity"
    with tempfile.TemporaryDirectory() as folder:
        paths = {rows: Path(folder, f"{rows}.csv") for rows in (100_000, 300_000, 1_000_000)}
        for rows, path in paths.items():
            write_predictions(path, rows)
        runs = {rows: min(run_acuity(program, path, 0) for _ in range(RUNS))
                for rows, path in paths.items()}
        assert abs(runs[1_000_000][2] - peer_measures(paths[1_000_000])) < 1e-9

        print(f"{'Processor time':48}{'acuity':>10}{'peer':>11}{'faster':>9}")
        compare("1,000,000 predictions", runs[1_000_000][0],
                peer_seconds(peer_measures, paths[1_000_000]))
        ours, reading = run_acuity(program, paths[100_000], REPLICATES)[0], peer_seconds(
            read, paths[100_000])
        for name, job in ("scikit-learn", scikit_bootstrap), ("tuned NumPy", numpy_bootstrap):
            each = (peer_seconds(job, paths[100_000], 1) - reading) / TIMED_REPLICATES
            compare(f"10,000 replicates of 100,000, by {name}", ours, reading + each * REPLICATES)
        for rows, (seconds, megabytes, _) in runs.items():
            print(f"{rows:>9,} rows: {seconds:.2f} s and {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
