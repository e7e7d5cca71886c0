"""Times `acuity phenotype cohort` on a folder of ATLAS definitions, reading included: on an export,
and on copies of it with ten and a hundred times the people. The exit status is 1 if the cohorts
do not grow by just as much.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SHARED_TABLES = ("concept", "provider", "care_site")


class Run(NamedTuple):
    cpu_seconds: float
    megabytes: float
    people: int
    eras: int


def repeat_export(source: Path, target: Path, times: int) -> None:
    """Copies of the same people, and their visits, under new ids. No cell may hold a comma."""
    target.mkdir()
    for path in source.glob("*.csv"):
        if path.name.startswith(SHARED_TABLES):
            (target / path.name).symlink_to(path.resolve())
            continue
        header, *lines = path.read_text().splitlines()
        is_id = [name in ("person_id", "visit_occurrence_id") for name in header.split(",")]
        marked = "".join(",".join(f"\0{cell:0>8}" if flag and cell else cell for flag, cell
                                  in zip(is_id, line.split(","))) + "\n" for line in lines)
        with (target / path.name).open("w") as out:
            out.write(header + "\n")
            out.writelines(marked.replace("\0", str(copy + 1)) for copy in range(times))


def run_once(acuity: Path, definitions: Path, omop: Path, members: Path) -> Run:
    members.unlink(missing_ok=True)
    with subprocess.Popen([acuity, "phenotype", "cohort", *definitions.glob("*.json"), "--omop",
                           omop, "--members", members, "--json"],
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        found = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, found["people"],
               sum(each["eras"] for each in found["definitions"].values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("definitions", type=Path)
    parser.add_argument("omop", type=Path, help="a folder of plain CSV files")
    parser.add_argument("--acuity", type=Path, default=ROOT / "build/acuity")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10, 100])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    eras_of_one = set()
    print(f"{'people':>12}{'eras':>12}{'CPU':>8}{'MB':>8}")
    for times in options.times:
        with tempfile.TemporaryDirectory() as folder:
            omop, members = Path(folder, "omop"), Path(folder, "members.csv")
            repeat_export(options.omop, omop, times)
            run = sorted(run_once(options.acuity, options.definitions, omop, members)
                         for _ in range(options.runs))[options.runs // 2]
        print(f"{run.people:>12,}{run.eras:>12,}{run.cpu_seconds:>8.2f}{run.megabytes:>8.0f}",
              flush=True)
        eras_of_one.add(run.eras / times)
    return 0 if len(eras_of_one) == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
