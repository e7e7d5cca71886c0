"""Measures `acuity phenotype` against the truth of simulated exports, some with altered rates.

The answer files are moved out of each export before acuity sees it. The truth then stands in for
the reviewers of 300 case notes. The exit status is 1 if a cohort differs from the simulator's.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean
from typing import Any

import cohort_feed
from omop_simulator import World, simulate

ROOT = Path(__file__).resolve().parents[2]
STUDY = ROOT / "conf/studies/myocardial_infarction.yaml"
MEASURES = ("sensitivity", "ppv", "specificity", "npv", "f1")
WORLDS = {
    "standard": World(),
    "miscoding tripled": World(miscoding=3),
    "40% treated elsewhere": World(treated_elsewhere=0.4),
    "mild cases rarely coded": World(least_coded=0.2),
    "a third as common": World(mi_log_odds=-5.5),
    "look-alikes tripled": World(mimics=3),
    "many cases unrecognised": World(unrecognised=0.6),
}
DRAWN, FEED = "drawn", "feed"


def drawn_world(seed: int) -> World:
    """Every setting at once, over more than the span of those above."""
    uniform = random.Random(seed).uniform
    return World(miscoding=2 ** uniform(-2, 2), treated_elsewhere=uniform(0, 0.5),
                 mi_log_odds=uniform(-5.5, -3), least_coded=uniform(0.1, 0.95),
                 mimics=2 ** uniform(-1.6, 1.6), unrecognised=uniform(0, 0.6))


def true_performance(tp: float, fp: float, fn: float, tn: float) -> dict[str, float]:
    return {"tp": tp, "fp": fp, "sensitivity": tp / (tp + fn), "ppv": tp / (tp + fp),
            "specificity": tn / (tn + fp), "npv": tn / (tn + fn), "f1": 2 * tp / (2 * tp + fp + fn)}


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@dataclass
class Trial:
    """An export in folder/omop, a study of it, and the ids of the true cases."""

    acuity: Path
    folder: Path
    study: Path
    cases: set[str]
    truth: dict[str, dict[str, float]]  # by algorithm, then by cell or measure

    @property
    def omop(self) -> Path:
        return self.folder / "omop"

    def run(self, command: str, *more: object) -> Any:
        words = [self.acuity, "phenotype", command, self.study, "--omop", self.omop, *more]
        return json.loads(subprocess.check_output([*map(str, words), "--json"]))

    def members(self) -> dict[str, set[str]]:
        path, members = self.folder / f"{self.study.stem}-members.csv", defaultdict(set)
        self.run("cohort", "--members", path)
        for row in read_rows(path):
            members[row["algorithm"]].add(row["person_id"])
        path.unlink()
        return members

    def cohorts_are_exact(self) -> bool:
        members = self.members()
        return all((len(members[name] & self.cases), len(members[name] - self.cases))
                   == (truth["tp"], truth["fp"]) for name, truth in self.truth.items())

    def review(self, seed: int) -> Any:
        sample = self.folder / f"{self.study.stem}-{seed}"
        self.run("sample", "-o", sample, "--seed", seed)
        sheet = sample / "filled.csv"
        sheet.write_text("chart,verdict\n" + "".join(
            f"{row['chart']},{'definite' if row['person_id'] in self.cases else 'no'}\n"
            for row in read_rows(sample / "key.csv")))
        return self.run("review", "--key", sample / "key.csv", sheet)


def simulated_trial(acuity: Path, folder: Path, patients: int, seed: int, world: World) -> Trial:
    simulate(patients, seed, folder / "omop", world)
    people, table = (read_rows((folder / "omop" / name).rename(folder / name))
                     for name in ("truth.csv", "true_performance.csv"))
    return Trial(acuity, folder, STUDY,
                 {row["person_id"] for row in people if row["has_condition"] == "1"},
                 {row["algorithm"]: true_performance(*(float(row[key])
                                                       for key in ("tp", "fp", "fn", "tn")))
                  for row in table})


def feed_trials(acuity: Path, folder: Path, patients: int, seed: int) -> list[Trial]:
    """The ready studies of diabetes and of COVID-19, on the export of an invented feed."""
    invented = cohort_feed.invent(patients, seed)
    subprocess.run([acuity, "export", "omop", "-o", folder / "omop", "-"], check=True,
                   input="".join(cohort_feed.feed(invented)).encode(), stdout=subprocess.DEVNULL)
    ids = {int(row["person_source_value"].split("^")[0]): row["person_id"]
           for row in read_rows(folder / "omop/person.csv")}
    trials = [Trial(acuity, folder, STUDY.with_stem(name), cases, {}) for name, cases in (
        ("diabetes", {ids[patient.number] for patient in invented if patient.has_diabetes}),
        ("covid", {ids[patient.number] for patient in invented if patient.has_covid}))]
    for trial in trials:
        for name, flagged in trial.members().items():
            trial.truth[name] = true_performance(
                len(flagged & trial.cases), len(flagged - trial.cases), len(trial.cases - flagged),
                patients - len(flagged | trial.cases))
    return trials


@dataclass
class Errors:
    """Estimates less the truth, in points, by measure and then by algorithm."""

    points: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    covered: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    widths: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    choices: list[tuple[bool, bool]] = field(default_factory=list)  # rightly first; called clear
    ruled_out: int = 0  # reports that called the true best "behind"
    f1_lost: list[float] = field(default_factory=list)  # by taking the first and not the best

    def add_report(self, trial: Trial, report: Any, key: str | None) -> None:
        figures = {name: found[key] if key else found
                   for name, found in report["algorithms"].items()}
        for algorithm, estimates in figures.items():
            self.add(trial, algorithm, estimates)
        first = max(figures, key=lambda name: float(figures[name]["f1"]["estimate"]))
        best = max(trial.truth, key=lambda name: trial.truth[name]["f1"])
        ranking = report["ranking"] if key else {"lead_is_clear": False, "rivals": [best]}
        self.choices.append((first == best, ranking["lead_is_clear"]))
        self.ruled_out += best not in (first, *ranking["rivals"])
        self.f1_lost.append(trial.truth[best]["f1"] - trial.truth[first]["f1"])

    def add(self, trial: Trial, algorithm: str, estimates: Any) -> None:
        for measure in estimates.keys() & MEASURES:
            truth = trial.truth[algorithm][measure]
            low, high = estimates[measure]["ci"]
            self.points[measure, algorithm].append(100 * (estimates[measure]["estimate"] - truth))
            self.covered[measure].append(low <= truth <= high)
            self.widths[measure].append(100 * (high - low))

    def sizes(self, measure: str) -> list[float]:
        return [abs(error) for (m, _), errors in self.points.items() if m == measure
                for error in errors]

    def show(self, title: str) -> None:
        print(f"  {title:<24}" + "".join(f"{measure:>13}" for measure in MEASURES))
        rows = {name: [f"{mean(self.points[m, name]):+.2f}" for m in MEASURES]
                for name in dict.fromkeys(name for _, name in self.points)}
        rows["mean size"] = [f"{mean(self.sizes(m)):.2f}" for m in MEASURES]
        rows["worst"] = [f"{max(self.sizes(m)):.2f}" for m in MEASURES]
        rows["interval holds truth"] = [f"{mean(self.covered[m]):.0%}" for m in MEASURES]
        rows["its width"] = [f"{mean(self.widths[m]):.1f}" for m in MEASURES]
        for label, cells in rows.items():
            print(f"    {label:<22}" + "".join(f"{cell:>13}" for cell in cells))
        print(f"    the best came first in {sum(right for right, _ in self.choices)} of "
              f"{len(self.choices)}; {sum(clear for _, clear in self.choices)} leads were called "
              f"clear, {self.choices.count((False, True))} wrongly; the best was ruled out in "
              f"{self.ruled_out}")
        print(f"    taking the first cost {mean(self.f1_lost):.3f} of F1 on average, "
              f"and {max(self.f1_lost):.3f} at worst", flush=True)


@dataclass
class Comparison:
    alone: Errors = field(default_factory=Errors)
    corrected: Errors = field(default_factory=Errors)
    combined: Errors = field(default_factory=Errors)
    weak_models: int = 0

    def add(self, trial: Trial, seed: int, reviews: int) -> None:
        enough = trial.run("cohort")["cohorts"]["xspec"]["people"] >= 100
        report = trial.run("evaluate") if enough else {"model_is_weak": True}
        if report["model_is_weak"]:
            self.weak_models += 1
            return
        self.alone.add_report(trial, report, None)
        self.corrected.add_report(trial, report, "corrected")
        for draw in range(reviews):
            self.combined.add_report(trial, trial.review(1000 * seed + draw), "combined")

    def show(self, title: str) -> None:
        print(f"{title}; {self.weak_models} left out for want of a good model; errors in points")
        for errors, method in ((self.alone, "PheValuator"), (self.corrected, "corrected"),
                               (self.combined, "combined, 300 case notes")):
            if errors.choices:
                errors.show(method)


def measure_world(name: str, options: argparse.Namespace) -> bool:
    comparison, exact = Comparison(), True
    runs = {"standard": options.runs, DRAWN: 3 * options.runs}.get(name, options.altered_runs)
    for seed in range(options.first_seed, options.first_seed + runs):
        with tempfile.TemporaryDirectory() as path:
            trial = simulated_trial(options.acuity, Path(path), options.patients, seed,
                                    drawn_world(seed) if name == DRAWN else WORLDS[name])
            exact &= trial.cohorts_are_exact()
            comparison.add(trial, seed, options.reviews)
    comparison.show(f"{name}: cohorts {'are exact' if exact else 'DIFFER'}")
    return exact


def measure_feed(options: argparse.Namespace) -> None:
    comparisons: dict[str, Comparison] = defaultdict(Comparison)
    for seed in range(options.first_seed, options.first_seed + options.altered_runs):
        with tempfile.TemporaryDirectory() as path:
            for trial in feed_trials(options.acuity, Path(path), options.patients // 5, seed):
                comparisons[trial.study.name].add(trial, seed, options.reviews)
    for name, comparison in comparisons.items():
        comparison.show(f"{name}, from an HL7 feed")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--acuity", type=Path, default=ROOT / "build/acuity")
    parser.add_argument("--patients", type=int, default=50_000)
    parser.add_argument("--first-seed", type=int, default=301)
    parser.add_argument("--runs", type=int, default=6,
                        help="of the standard simulator; three times as many have drawn settings")
    parser.add_argument("--altered-runs", type=int, default=2, help="of each other kind of data")
    parser.add_argument("--reviews", type=int, default=2, help="samples of case notes in each run")
    parser.add_argument("--worlds", nargs="*", choices=[*WORLDS, DRAWN, FEED],
                        default=[*WORLDS, DRAWN, FEED])
    options = parser.parse_args()
    exact = [measure_world(name, options) for name in options.worlds if name != FEED]
    if FEED in options.worlds:
        measure_feed(options)
    return 0 if all(exact) else 1


if __name__ == "__main__":
    sys.exit(main())
