"""Runs the built programs, and finds the public data that some tests use."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("ACUITY_BUILD", "build")
ACUITY, ACUITYD = BUILD / "acuity", BUILD / "acuityd"
SANITIZED = "sanitize" in BUILD.name
PUBLIC_DATA = Path(os.environ.get("ACUITY_TEST_DATA", ROOT.parent / "shared"))


def public(path):
    """A public test file, or a skip if this machine has no copy."""
    if not (PUBLIC_DATA / path).exists():
        pytest.skip(f"the public test data {path} is not here (set ACUITY_TEST_DATA)")
    return PUBLIC_DATA / path


def acuity(*arguments, stdin=b"", status=0, timeout=300):
    """Runs acuity, checks its exit status unless that is None, and returns it with its output as
    text."""
    done = subprocess.run([ACUITY, *map(str, arguments)], input=stdin, capture_output=True,
                          timeout=timeout, env=os.environ | {"TZ": "UTC"})
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    assert status in (None, done.returncode), done.stderr
    return done


def acuityd(daemon, *arguments):
    return subprocess.run([ACUITYD, "--config", daemon.config_path, *arguments], text=True,
                          capture_output=True, timeout=60)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]
