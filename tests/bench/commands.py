"""Times each command on a small input and on one ten times the size, and shows any that grows
faster than its job.

The figures are processor time and peak memory, so other work on the machine hardly changes them.
The daemon is stopped, so a command on the store does all its own work.
"""

import argparse
import csv
import json
import math
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from alerts import Site, ago, message, sets
from live import HERE, SITE
from store_scale import wait_for_listener

ROOT = HERE.resolve().parents[1]
GROWTH = 10

# The small input.
MESSAGES, ARRIVALS_PER_DAY, IN_HOSPITAL, AUDIT_LINES = 20_000, 30, 200, 50
PREDICTIONS, WARD_STAYS, PEOPLE = 50_000, 600, 15_000
LONG_STAY, SETS_IN_LONG_STAY = 999_999, 500  # the patient's number, and their sets

STUDY = f"{shlex.quote(str(ROOT / 'conf/studies/myocardial_infarction.yaml'))} --omop omop"
DEFINITION = shlex.quote(str(ROOT / "tests/fuzz/seeds/circe/rules.json"))
FEED = "-c site.yaml history.hl7"
RISKS = "validate predictions risks.csv --bootstrap 0"

# Each finds the store as it was filled, and an empty folder out/.
COMMANDS = [
    "ward -c acuityd.yaml",
    "ward W1 -c acuityd.yaml",
    "explain 1000001 -c acuityd.yaml",
    "explain 1000001 --at '{an_hour_ago}' -c acuityd.yaml",
    f"explain {LONG_STAY} -c acuityd.yaml",
    f"explain {LONG_STAY} --at '{{an_hour_ago}}' -c acuityd.yaml",
    "alerts -c acuityd.yaml",
    f"alerts {FEED}",
    f"alerts --list {FEED}",
    "export audit -c acuityd.yaml",
    "export audit --patient 1000001 -c acuityd.yaml",
    "export problems -c acuityd.yaml",
    "export omop -o out/omop -c acuityd.yaml",
    "rescore --dry-run -c acuityd.yaml",
    "rescore -c acuityd.yaml",
    "rescore 1000001 -c acuityd.yaml",
    f"rescore {LONG_STAY} -c acuityd.yaml",
    "resend --list -c acuityd.yaml",
    "resend -c acuityd.yaml",
    "resend --discard -c acuityd.yaml",
    f"score --json {FEED}",
    f"inspect {FEED}",
    "validate feed --bootstrap 0 -c acuityd.yaml",
    "validate feed --bootstrap 1000 -c ward.yaml ward.hl7",
    f"validate feed --bootstrap 0 --html out/page.html {FEED}",
    f"validate feed --bootstrap 0 {FEED}",
    f"validate feed --bootstrap 0 --by race,source=PV1-14 {FEED}",
    f"validate feed --bootstrap 0 --since 2026-02-01 --earlier 2026-01-05 {FEED}",
    f"validate feed --bootstrap 0 --score news2 --compare qsofa {FEED}",
    f"validate feed --bootstrap 0 --rows out/rows.csv --episodes out/stays.csv {FEED}",
    f"{RISKS} --patient none",
    f"{RISKS} --patient patient",
    f"{RISKS} --by site",
    f"{RISKS} --by doctor",
    f"{RISKS} --compare other",
    f"{RISKS} --earlier risks.csv",
    f"{RISKS} --html out/page.html",
    "train deterioration -c ward.yaml ward.hl7 -o out/model.yaml",
    f"phenotype cohort {STUDY} --members out/members.csv",
    f"phenotype cohort {DEFINITION} --omop omop --allow-missing-tables",
    f"phenotype evaluate {STUDY}",
    f"phenotype sample {STUDY} -o out/review",
    f"phenotype review {STUDY}",
]


def generate(target: Path, script: str, *arguments: object) -> None:
    with target.open("wb") as out:
        subprocess.run([sys.executable, "-B", HERE / script, *map(str, arguments)], stdout=out,
                       check=True)


def write_risks(path: Path, rows: int) -> None:
    draw = random.Random(rows)
    with path.open("w") as out:
        out.write("patient,site,doctor,probability,other,outcome\n")
        for row in range(rows):
            log_odds = draw.gauss(-1.5, 1.3)
            risk, other = (1 / (1 + math.exp(-log_odds - draw.gauss(0, noise))) for noise in (0, 1))
            out.write(f"{row // 5},S{row // 5 % 20},D{row // 100},{risk:.6f},"
                      f"{other:.6f},{int(draw.random() < risk)}\n")


def fill_store(site: Site, times: int) -> None:
    """The feed as history, and then a full hospital, all of whose results are parked."""
    patients = range(IN_HOSPITAL * times)
    site.config.write_text((site.folder / "site.yaml").read_text() + f"""\
state_dir: state
listen: 127.0.0.1:{site.port}
destinations: [{{name: record, address: "127.0.0.1:{site.record}", attempts_before_parking: 1}}]
""")
    site.acuity("import", str(site.folder / "history.hl7"))
    with site.running("acuity", "receive", "--quiet", "--refuse", f"127.0.0.1:{site.record}"), \
            subprocess.Popen([site.build / "acuityd", "--config", site.config],
                             stderr=subprocess.DEVNULL) as daemon:
        try:
            wait_for_listener(site.port, daemon)
            site.play([*(message("ADT^A01", f"A{patient}", patient) for patient in patients),
                       *(sets(patient, range(60, 2940, 360)) for patient in patients)],
                      to_record=False)
            site.play((sets(LONG_STAY - 1_000_000, [minutes], minutes)
                       for minutes in range(SETS_IN_LONG_STAY * times, 0, -1)), to_record=False)
            while site.waiting():
                time.sleep(0.2)
            for patient in range(AUDIT_LINES * times):
                site.acuity("explain", str(1_000_000 + patient))
        finally:
            daemon.terminate()


def fill_worksheets(acuity: Path, folder: Path, times: int) -> None:
    subprocess.run([acuity, *shlex.split(f"phenotype sample {STUDY} --charts {100 * times}")],
                   cwd=folder, check=True, capture_output=True)
    draw = random.Random(times)
    for path in (folder / "review/worksheets").glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        if "verdict" in rows[0]:
            path.write_text("chart,verdict\n" + "".join(
                f"{chart},{draw.choice(['definite', 'definite', 'no'])}\n"
                for chart in dict.fromkeys(row["chart"] for row in rows)))


def prepare(build: Path, folder: Path, times: int, seed: int) -> None:
    folder.mkdir(parents=True)
    chart = json.dumps(str(ROOT / "conf/charts/qsofa.yaml"))
    (folder / "site.yaml").write_text(SITE.read_text() + f"charts: [{chart}]\n")
    generate(folder / "history.hl7", "hospital_feed.py", f"--messages={MESSAGES * times}",
             f"--arrivals-per-day={ARRIVALS_PER_DAY * times}", f"--seed={seed}", "--untidy=0.05")
    generate(folder / "ward.hl7", "ward_feed.py", WARD_STAYS * times, seed)
    (folder / "ward.yaml").write_text("intensive_care_wards: [ICU]\n")
    write_risks(folder / "risks.csv", PREDICTIONS * times)
    generate(folder / "log", "omop_simulator.py", f"--patients={PEOPLE * times}",
             f"--seed={seed}", f"--out={folder / 'omop'}")
    fill_worksheets(build / "acuity", folder, times)
    with ExitStack() as stack:
        fill_store(Site(build, folder, stack), times)


def measure(acuity: Path, folder: Path, command: str) -> tuple[float, float]:
    """In seconds and megabytes. GNU time starts it, as a child of ours would count our memory."""
    state, kept, out = folder / "state", folder / "kept", folder / "out"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    if command.startswith(("rescore", "resend")):
        shutil.copytree(state, kept)
    words = shlex.split(command.format(an_hour_ago=f"{ago(60):%Y-%m-%d %H:%M}"))
    with (folder / "log").open("wb") as log, subprocess.Popen(
            ["time", "--format=%M", "--output=out/peak", acuity, *words], cwd=folder,
            stdout=subprocess.DEVNULL, stderr=log) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if kept.exists():
        shutil.rmtree(state)
        kept.rename(state)
    if status:
        sys.exit(f"acuity {command} failed: {(folder / 'log').read_text()}")
    return usage.ru_utime + usage.ru_stime, int((out / "peak").read_text()) / 1024


def title(command: str) -> str:
    return re.sub(r" -c \S+| --omop omop| -o \S+| out/\S+|\S*/| '{\w+}'", "", command)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seed", type=int, default=random.randrange(1, 1_000_000))
    parser.add_argument("--only", default="", help="time only the commands that hold this text")
    parser.add_argument("--inputs", type=Path, help="keep the inputs here, or use those that are")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.build, prefix="bench-") as scratch:
        build, inputs = args.build.resolve(), Path(args.inputs or scratch).resolve()
        folders = {1: inputs / "small", GROWTH: inputs / "large"}
        for times, folder in folders.items():
            if not folder.exists():
                print(f"making the {folder.name} inputs, seed {args.seed}", file=sys.stderr)
                prepare(build, folder, times, args.seed)
        print(f"{'':80}{'small, s':>9}{'MB':>5}{'large, s':>10}{'MB':>5}{'growth':>8}")
        for command in (command for command in COMMANDS if args.only in command):
            small, large = (measure(build / "acuity", each, command) for each in folders.values())
            print(f"{title(command):80}{small[0]:9.3f}{small[1]:5.0f}"
                  f"{large[0]:10.3f}{large[1]:5.0f}{large[0] / small[0]:8.1f}", flush=True)


if __name__ == "__main__":
    main()
