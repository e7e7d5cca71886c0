"""Checks format, includes and types: of the files named, or else of the whole project."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# What each folder may include beside itself and base/.
LOWER = {"parsers", "scoring", "net", "database", "store", "control", "admin"}
MAY_USE: dict[str, set[str]] = {
    "base": set(),
    "parsers": set(),
    "scoring": {"parsers"},
    "net": {"parsers"},
    "database": set(),
    "store": {"parsers", "scoring", "database"},
    "control": {"parsers"},
    "admin": {"parsers", "scoring", "database", "store", "control"},
    "settings": LOWER,
    "health": LOWER | {"settings"},
    "daemon": LOWER | {"settings", "health"},
    "analysis": {"parsers", "scoring"},
    "cli": LOWER | {"settings", "health", "analysis"},
}
# Within each of these, too, includes go one way.
ONE_WAY_FOLDERS = ("daemon", "net")
UNTYPED_FOLDERS = ("tests/e2e/", "tests/unit/")


def project_files() -> list[str]:
    found = (path for path in Path().rglob("*") if path.parts[0] not in ("build", ".git"))
    return sorted(str(path) for path in found if path.is_file())


def is_shell_script(path: str) -> bool:
    with open(path, "rb") as file:
        return file.readline(100).startswith((b"#!/bin/sh", b"#!/bin/bash", b"# shellcheck"))


def include_faults(path: str) -> list[str]:
    folder = Path(path).parts[0]
    if folder not in MAY_USE:
        return [] if folder == "tests" else [f"{path}: {folder}/ has no place in MAY_USE"]
    text = Path(path).read_text()
    faults = [f"{path}: {folder}/ may not use {used}/"
              for used in re.findall(r'^#include "(\w+)/', text, re.MULTILINE)
              if used not in MAY_USE[folder] | {"base", folder}]
    if not path.startswith(("database/", "store/format1/", "analysis/omop/database.c")) \
            and "sqlite3" in text:
        faults.append(f"{path}: only database/ may use SQLite for the store")
    return faults


def circle_faults(folder: str) -> list[str]:
    """x.c and x.h are one module. A circle is a fault of the folder, whichever files are named."""
    uses: dict[str, set[str]] = {}
    for path in Path(folder).rglob("*.[ch]"):
        module = str(path.with_suffix(""))
        included = re.findall(r'^#include "(.+)\.h"', path.read_text(), re.MULTILINE)
        uses.setdefault(module, set()).update(set(included) - {module})
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return [f"{folder}/ has a circle of includes: {' -> '.join(reversed(error.args[1]))}"]
    return []


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout + done.stderr, end="", flush=True)
    return done.returncode == 0


def commands(c_files: list[str], python_files: list[str], scripts: list[str]) -> list[list[str]]:
    typed = [path for path in python_files if not path.startswith(UNTYPED_FOLDERS)]
    batches = [(["clang-format-14", "--dry-run", "--Werror"], c_files),
               ([sys.executable, "-m", "flake8"], python_files),
               ([sys.executable, "-m", "mypy"], typed),
               (["shellcheck"], scripts)]
    tidy = [["clang-tidy-14", "--quiet", path, "--", "-std=gnu11", "-D_GNU_SOURCE", "-I."]
            for path in c_files if path.endswith(".c")]
    return [command + files for command, files in batches if files] + tidy


def main() -> int:
    files = sys.argv[1:] or project_files()
    c_files = [path for path in files if path.endswith((".c", ".h"))]
    python_files = [path for path in files if path.endswith(".py")]
    scripts = list(filter(is_shell_script, files))
    faults = [fault for path in c_files for fault in include_faults(path)]
    faults += [fault for folder in ONE_WAY_FOLDERS for fault in circle_faults(folder)]
    for fault in faults:
        print(fault)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(passes, commands(c_files, python_files, scripts)))
    return 0 if all(outcomes) and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
