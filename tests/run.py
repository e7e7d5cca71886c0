"""Runs the unit and end-to-end tests, and ends with one line that counts them all.
Arguments go to pytest."""

import sys
from collections import Counter
from typing import Any

import pytest


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.outcomes[report.outcome] += 1

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self.outcomes[report.outcome] += 1


def main() -> int:
    tally = Tally()
    status = pytest.main(sys.argv[1:] or ["--numprocesses=auto"], plugins=[tally])
    print(", ".join(f"{tally.outcomes[kind]} {kind}" for kind in ("passed", "failed", "skipped")))
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
