"""Times `acuity train readmission` against the same fits in scikit-learn.

    train_readmission.py ROWS.csv.gz

ROWS is the Diabetes 130-US Hospitals data. acuity's time includes reading the HL7 feed, its
statistics and its report. scikit-learn's is of fitting and predicting alone, on ready matrices of
the same columns."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import readmission_reference as reference
import yaml  # type: ignore[import]
from scipy.sparse import csr_matrix
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeClassifier

HERE = Path(__file__).resolve().parent
ACUITY = HERE.parents[1] / "build/acuity"
Learner = Callable[[Any, Any, Any, list[int]], Iterator[Any]]


def logistic(x: Any, y: Any, held_out: Any, penalties: list[int]) -> Iterator[Any]:
    for penalty in penalties:
        model = LogisticRegression(C=1 / penalty, solver="liblinear", intercept_scaling=10)
        yield model.fit(csr_matrix(x), y).decision_function(held_out)


def tree(x: Any, y: Any, held_out: Any, depths: list[int]) -> Iterator[Any]:
    for depth in depths:
        model = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=20, random_state=0)
        yield model.fit(x, y).predict_proba(held_out)[:, 1]


def stages(model: Any, held_out: Any, counts: list[int]) -> Iterator[Any]:
    """One fit serves every setting, as it does in acuity."""
    return (scores for count, scores in enumerate(model.staged_decision_function(held_out), 1)
            if count in counts)


def adaboost(x: Any, y: Any, held_out: Any, stumps: list[int]) -> Iterator[Any]:
    model = AdaBoostClassifier(n_estimators=stumps[-1], random_state=0)
    return stages(model.fit(x, y), held_out, stumps)


def blend(x: Any, y: Any, held_out: Any, trees: list[int]) -> Iterator[Any]:
    smooth = next(logistic(x, y, held_out, [10]))
    model = HistGradientBoostingClassifier(max_iter=trees[-1], max_depth=4, learning_rate=0.2,
                                           min_samples_leaf=100, l2_regularization=30,
                                           early_stopping=False)
    return (smooth + scores.ravel() for scores in stages(model.fit(x, y), held_out, trees))


LEARNERS: dict[str, tuple[Learner, str]] = {
    "logistic": (logistic, "penalty"), "tree": (tree, "depth"), "adaboost": (adaboost, "stumps"),
    "spline": (logistic, "penalty"), "blend": (blend, "trees")}


def smote(x: Any, y: Any) -> tuple[Any, Any]:
    random, rare = np.random.default_rng(0), x[y == 1]
    nearest = NearestNeighbors(n_neighbors=5).fit(rare).kneighbors(return_distance=False)
    start = random.integers(len(rare), size=len(y) - 2 * len(rare))
    end = nearest[start, random.integers(5, size=len(start))]
    invented = rare[start] + random.random((len(start), 1), np.float32) * (rare[end] - rare[start])
    return np.vstack([x, invented]), np.r_[y, np.ones(len(start), int)]


def peer_auc(name: str, trial: dict[str, Any], x: Any, y: Any, training_sets: list[Any]) -> float:
    learn, setting = LEARNERS[name.removesuffix("-smote")]
    grid = [point[setting] for point in trial["grid"]]
    scores = np.zeros((len(grid), len(y)))
    for fit_x, fit_y, held_out in training_sets[:-1]:
        scores[:, held_out] = list(learn(fit_x, fit_y, x[held_out], grid))
    fit_x, fit_y, _ = training_sets[-1]
    list(learn(fit_x, fit_y, x[:1], [trial[setting]]))
    return float(max(roc_auc_score(y, row) for row in scores))


def train(folder: Path, *options: str) -> tuple[dict[str, Any], dict[str, Any], Any]:
    """The report, the model, and what the process used."""
    with open(folder / "report.json", "w") as report:
        child = subprocess.Popen([ACUITY, "train", "readmission", "--json", *options, "--outcomes",
                                  folder / "labels.csv", "-o", folder / "model.yaml",
                                  folder / "feed.hl7"], stdout=report, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("acuity train failed")
    return (json.loads((folder / "report.json").read_text()),
            yaml.load((folder / "model.yaml").read_text(), yaml.BaseLoader), usage)


def run_peer(rows_path: Path, report: dict[str, Any], bases: dict[str, Any]) -> tuple[float, float]:
    rows = reference.read_cohort(rows_path)
    stays = [reference.features(row) for row in rows]
    y = np.array([row["readmitted"] == "<30" for row in rows], int)
    folds = [*GroupKFold(5).split(y, y, [row["patient_nbr"] for row in rows]), (slice(None), None)]
    matrices = {name: reference.term_values(model, stays).astype(np.float32)
                for name, model in bases.items()}
    resampled: list[Any] = []
    wall, cpu = time.monotonic(), time.process_time()
    print(f"{'AUC':16}{'acuity':>8}{'scikit-learn':>14}")
    for name, trial in report["candidates"].items():
        x = matrices["spline" if name in ("spline", "blend") else "logistic"]
        sets = [(x[fit], y[fit], held_out) for fit, held_out in folds]
        if name.endswith("-smote"):
            sets = resampled = resampled or [(*smote(a, b), held_out) for a, b, held_out in sets]
        print(f"{name:16}{trial['auc']['estimate']:8.4f}{peer_auc(name, trial, x, y, sets):14.4f}",
              flush=True)
    return time.monotonic() - wall, time.process_time() - cpu


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with open(folder / "feed.hl7", "w") as feed:
            subprocess.run([sys.executable, "-B", HERE / "diabetes_feed.py", sys.argv[1],
                            "--labels", folder / "labels.csv"], stdout=feed, check=True)
        started = time.monotonic()
        report, _, usage = train(folder)
        wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
        bases = {basis: train(folder, "--candidate", basis)[1] for basis in ("logistic", "spline")}
    peer_wall, peer_cpu = run_peer(Path(sys.argv[1]), report, bases)
    print(f"acuity:       {wall:6.1f} s, {cpu:6.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB")
    print(f"scikit-learn: {peer_wall:6.1f} s, {peer_cpu:6.1f} s of CPU")
    print(f"acuity takes {wall / peer_wall:.0%} of the time, and {cpu / peer_cpu:.0%} of the CPU")


if __name__ == "__main__":
    main()
