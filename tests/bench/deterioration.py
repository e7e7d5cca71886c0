"""Measures `acuity train deterioration` against scikit-learn, and what its model costs the daemon.

    deterioration.py train FEED.hl7 OUTCOMES.csv -o MODEL
    deterioration.py live MODEL

`train` gives acuity's whole run, which logs the processor time of its last fit. scikit-learn then
fits once to the latest values and trends of the same sets, from a ready matrix and on one thread.
`live` runs the daemon in turn without the model and with it, on the feed of `make bench`. The time
to load the model is given apart, since it is spent once and not on each message."""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import live  # noqa: E402

BUILD = Path(__file__).resolve().parents[2] / "build"


def time_scikit_learn(acuity: Path, model: Path, feed: Path, outcomes: Path, hours: int) -> None:
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingClassifier

    with tempfile.NamedTemporaryFile("w") as config:
        print(f"models: {{deterioration: {model.resolve()}}}", file=config, flush=True)
        with subprocess.Popen([acuity, "score", "--json", "-c", config.name, feed],
                              stdout=subprocess.PIPE) as scoring:
            assert scoring.stdout
            results = (json.loads(line) for line in scoring.stdout if b'"deterioration"' in line)
            sets = pd.DataFrame(
                {"visit": result["visit"], "time": result["time"]}
                | {name: each["value"] for name, each in result.get("inputs", {}).items()}
                for result in results).drop_duplicates(["visit", "time"], keep="last")
    events = pd.to_datetime(pd.read_csv(outcomes, dtype=str).set_index("visit").time, utc=True)
    ahead = sets.visit.map(events) - pd.to_datetime(sets.time, utc=True)
    latest = sets.select_dtypes("number")
    x = pd.concat([latest, *(latest.groupby(sets.visit).diff(back) for back in (6, 12))], axis=1)
    before = ~(ahead <= pd.Timedelta(0))
    x, y = x[before].to_numpy(), (ahead <= pd.Timedelta(hours=hours))[before].to_numpy()
    for name, peer in {
        "its defaults": HistGradientBoostingClassifier(random_state=0),
        "200 trees of depth 4": HistGradientBoostingClassifier(
            max_iter=200, learning_rate=0.04, max_depth=4, min_samples_leaf=200,
            l2_regularization=10, early_stopping=False),
    }.items():
        start = time.process_time()
        peer.fit(x, y)
        print(f"scikit-learn, {name}: {time.process_time() - start:.1f} s for {peer.n_iter_} "
              f"trees, on {x.shape[0]:,} sets of {x.shape[1]} inputs", flush=True)


def train(args: argparse.Namespace) -> None:
    start = time.perf_counter()
    report = json.loads(subprocess.check_output(
        [args.build / "acuity", "train", "deterioration", "--json", "--outcomes", args.outcomes,
         f"--horizon-hours={args.horizon_hours}", "-o", args.output, args.feed]))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"acuity: {time.perf_counter() - start:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s "
          f"of processor time and {usage.ru_maxrss / 1024:.0f} MB, for {report['sets']:,} sets",
          flush=True)
    time_scikit_learn(args.build / "acuity", args.output, args.feed, args.outcomes,
                      args.horizon_hours)


def seconds_to_load(acuity: Path, model: Path) -> float:
    def seconds(config: str) -> float:
        with tempfile.NamedTemporaryFile("w") as file:
            print(config, file=file, flush=True)
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run([acuity, "score", "-c", file.name, "-"], input=b"", capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(seconds(f"models: {{deterioration: {model.resolve()}}}") for _ in range(3)) \
        - min(seconds("timezone: UTC") for _ in range(3))


def serve(args: argparse.Namespace) -> None:
    site = live.SITE.read_text()
    with_model = f"models: {{deterioration: {args.model.resolve()}}}\n"
    loading = seconds_to_load(args.build / "acuity", args.model)
    print(f"loading the model: {1000 * loading:.0f} ms", flush=True)
    with tempfile.TemporaryDirectory(dir=args.build, prefix="bench-") as folder:
        bench = live.prepare(args.build.resolve(), Path(folder).resolve(), args.messages, seed=1)
        live.SITE = bench.folder / "site.yaml"
        for connections in 1, 16:
            runs: tuple[list[live.Figures], ...] = [], []
            for _ in range(args.runs):
                for models, seen in zip(["", with_model], runs):
                    live.SITE.write_text(site + models)
                    seen.append(live.run_once(bench, live.ACUITYD, connections))
                runs[1][-1]["cpu_us"] -= 1e6 * loading / len(bench.messages)
            for name in "finished_per_s", "cpu_us":
                without, with_it = (statistics.median(run[name] for run in seen) for seen in runs)
                print(f"{connections:2} connections, {name}: {without:,.0f} without the model, "
                      f"{with_it:,.0f} with it ({with_it / without - 1:+.0%})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BUILD)
    commands = parser.add_subparsers(required=True)
    training = commands.add_parser("train")
    training.set_defaults(run=train)
    training.add_argument("feed", type=Path)
    training.add_argument("outcomes", type=Path)
    training.add_argument("-o", "--output", type=Path, required=True)
    training.add_argument("--horizon-hours", type=int, default=12)
    serving = commands.add_parser("live")
    serving.set_defaults(run=serve)
    serving.add_argument("model", type=Path)
    serving.add_argument("--messages", type=int, default=40_000)
    serving.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
