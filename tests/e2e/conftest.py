"""Runs the tests that are marked `both_databases` on PostgreSQL too, but for any among them that
are marked `sqlite_only`. ACUITY_DATABASE=postgresql runs every test there instead."""

import os

import pytest

from daemon import Daemon


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "sqlite_only" in marks:
        return
    if chosen := os.environ.get("ACUITY_DATABASE"):
        metafunc.parametrize("database", [chosen], indirect=True, scope="module")
    elif "both_databases" in marks:
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True, scope="module")


@pytest.fixture(scope="module", autouse=True)
def database(request):
    """Where a Daemon keeps its store, unless its configuration says."""
    Daemon.database = getattr(request, "param", "sqlite")
    yield Daemon.database
    Daemon.database = "sqlite"
