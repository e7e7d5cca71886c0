"""Gives each cmocka test its own place in pytest's count."""

import functools
import os
import re
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
ROOT = FOLDER.parents[1]
CASES = [(source.stem, name) for source in sorted(FOLDER.glob("test_*.c"))
         for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)]


@functools.cache
def run(program):
    path = ROOT / os.environ.get("ACUITY_BUILD", "build") / "tests" / program
    return subprocess.run([path], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", timeout=600)


@pytest.mark.parametrize("program, name", CASES)
def test_unit(program, name):
    done = run(program)
    assert f"[       OK ] {name}\n" in done.stdout, done.stdout
    # A sanitizer's report at exit belongs to no one test, so it fails them all.
    assert done.returncode == 0 or "[  FAILED  ]" in done.stdout, done.stdout
