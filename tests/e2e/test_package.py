"""The Debian package under real systemd, and an installation from a fresh clone.
These are slow, so only `make test-package` runs them."""

import contextlib
import functools
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import daemon as harness
from daemon import HOST, PATIENCE, Daemon, Destination, Link, wait_until
from messages import NORMAL, oru, pid, pv1
from postgres import Server
from programs import ROOT, json_lines
from test_upgrade import assert_has_all_of, expected, lay_out
from traffic import patient_of

DEB, OLD_DEB = os.environ.get("ACUITY_DEB"), os.environ.get("ACUITY_OLD_DEB")
UNDER_SYSTEMD = Path(__file__).with_name("under-systemd")
CONFIG, STORE = Path("/etc/acuityd/acuityd.yaml"), Path("/var/lib/acuityd")

pytestmark = pytest.mark.skipif(not DEB, reason="`make test-package` runs this")


def run(*command, ok=True, **options):
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT, **{"cwd": ROOT} | options)
    if (done.returncode == 0) != ok:
        pytest.fail(f"{command} exited with {done.returncode}:\n{done.stdout}")
    return done.stdout


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@functools.cache
def obstacle():
    done = subprocess.run([UNDER_SYSTEMD, "true"], capture_output=True, text=True, cwd=ROOT)
    return done.returncode and f"systemd cannot be booted here: {done.stderr}"


def installed(test, package=DEB):
    """Runs the test on a throw-away system, with its own network, after installing the package."""
    @functools.wraps(test)
    def wrapper():
        if socket.gethostname() == "under-systemd":
            run("dpkg", "--install", package)
            try:
                test()
            finally:
                print(journal())
        elif obstacle():
            pytest.skip(obstacle())
        else:
            run(UNDER_SYSTEMD, sys.executable, "-B", "-m", "pytest",
                f"tests/e2e/test_package.py::{test.__name__}", timeout=600)
    return wrapper


def old_version_installed(test):
    return pytest.mark.skipif(not OLD_DEB, reason="the history lacks the old version")(
        installed(test, OLD_DEB))


def service(name):
    return run("systemctl", "show", "--value", "--property", name, "acuityd").strip()


def journal():
    run("journalctl", "--sync")
    return run("journalctl", "--no-pager", "--unit", "acuityd")


def configure(text):
    CONFIG.write_text(CONFIG.read_text() + text + "\n")


def add_destination(ward):
    configure(f"destinations: [{json.dumps(ward.config())}]")
    run("systemctl", "reload", "acuityd")


def owners():
    return {path.owner() for path in STORE.rglob("*")}


def reading(number):
    return oru(0, NORMAL, who=pid(f"P{number}"), visit=pv1(f"V{number}"))


def connect():
    return Link(socket.create_connection((HOST, 2575), timeout=PATIENCE))


def send(message):
    """As an engine does: again and again, until it is acknowledged."""
    def accepted():
        try:
            with connect() as link:
                return "MSA|AA" in (link.ask(message) or "")
        except ConnectionError:
            return False
    wait_until(accepted, "an acknowledgement")


def wait_for_new_process(old):
    wait_until(lambda: service("MainPID") not in (old, "0") and service("SubState") == "running",
               "a restart")


def kill():
    old = service("MainPID")
    run("systemctl", "kill", "--signal=KILL", "acuityd")
    wait_for_new_process(old)


def upgrade_to(package):
    """With nobody there to answer a question, and no answer from this machine's dpkg.cfg."""
    old = service("MainPID")
    run("dpkg", "--refuse-confold,confnew,confdef", "--install", package,
        stdin=subprocess.DEVNULL)
    wait_for_new_process(old)


def upgrade():
    run("dpkg-deb", "--raw-extract", DEB, "/run/next")
    run("sed", "-i", "/^Version:/s/$/+1/", "/run/next/DEBIAN/control")
    run("dpkg-deb", "-Znone", "--build", "/run/next", "/run/next.deb")
    upgrade_to("/run/next.deb")


@contextlib.contextmanager
def feeding():
    """Sends a reading for one new patient after another, and gives the list of them."""
    sent, finished = [], threading.Event()

    def feed():
        while not finished.wait(0.002):
            sent.append(f"P{len(sent)}")
            send(reading(len(sent) - 1))

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    yield sent
    finished.set()
    feeder.join()


def wait_for_more(sent):
    enough = len(sent) + 20
    wait_until(lambda: len(sent) > enough, "the feed to carry on")


@needs("lintian")
def test_lintian_finds_no_fault():
    run("lintian", "--fail-on", "error,warning", DEB)


@needs("systemd-analyze")
def test_exposure_is_at_most_1_2(tmp_path):
    run("dpkg-deb", "--extract", DEB, tmp_path)
    run("systemd-analyze", "security", "--offline=true", "--threshold=12",
        tmp_path / "lib/systemd/system/acuityd.service")


@installed
def test_installing_starts_a_private_service_on_loopback():
    assert service("SubState") == "running" and service("UnitFileState") == "enabled"
    process = Path("/proc", service("MainPID"))
    assert re.search(r"Uid:\s+[1-9]", (process / "status").read_text())
    assert re.search(r"Max core file size\s+0\s+0", (process / "limits").read_text())
    assert (STORE.owner(), STORE.stat().st_mode & 0o777) == ("acuityd", 0o700)
    sockets = [line.split() for table in ("tcp", "tcp6")
               for line in Path("/proc/net", table).read_text().splitlines()]
    assert [row[1] for row in sockets if row[3] == "0A"] == [f"0100007F:{2575:04X}"]

    run("acuity", "send", "127.0.0.1:2575", "/usr/share/acuityd/demo/feed.hl7")
    assert "15 (high)" in run("acuity", "explain", "1001")
    assert "SAMPLE" not in journal()


@installed
def test_nothing_is_lost_through_reload_restart_kill_and_upgrade():
    with Destination() as ward:
        add_destination(ward)
        with feeding() as sent:
            for upset in (lambda: run("systemctl", "reload", "acuityd"),
                          lambda: run("systemctl", "restart", "acuityd"), kill, ward.stop, kill,
                          upgrade, ward.start):
                upset()
                wait_for_more(sent)
        assert [patient_of(result) for result in ward.wait_for(len(sent))] == sent
        print(len(sent), "messages")


@old_version_installed
def test_an_upgrade_from_the_old_package_keeps_the_store_the_queue_and_the_feed():
    with Destination() as ward:
        add_destination(ward)
        configuration = CONFIG.read_text()
        # Breathing 26 a minute scores 3, and the pulse that comes after the upgrade scores 2.
        staying = {"who": pid("S1"), "visit": pv1("VS1")}
        send(oru(0, NORMAL | {"resp_rate": 26}, **staying))
        with feeding() as sent:
            wait_for_more(sent)
            ward.stop()
            wait_for_more(sent)
            messages = run("acuity", "export", "messages", "--all")
            results = json_lines(run("acuity", "export", "results"))
            upgrade_to(DEB)
            wait_for_more(sent)
            ward.start()
        assert [patient_of(result) for result in ward.wait_for(len(sent) + 1)] == ["S1", *sent]
        send(oru(0, {"pulse": 115}, status="C", sent=1, **staying))
        assert "5 (medium)" in run("acuity", "explain", "S1")

    stored = run("acuity", "export", "messages", "--all")
    assert stored.startswith(messages) and stored.count("MSH|") == len(sent) + 2
    assert_has_all_of(json_lines(run("acuity", "export", "results"))[:len(results)], results)
    version = run("dpkg-deb", "--field", DEB, "Version").strip()
    assert version in run(Path("/proc", service("MainPID"), "exe"), "--version")
    assert (service("StatusText"), service("NRestarts")) == ("Running", "0")
    assert CONFIG.read_text() == configuration and owners() == {"acuityd"}


@installed
def test_the_service_upgrades_a_crashed_store_of_the_first_format():
    run("systemctl", "stop", "acuityd")
    shutil.rmtree(STORE)
    lay_out(STORE, "killed")
    run("chown", "-R", "acuityd:", STORE)
    run("acuity", "explain", "2")
    assert owners() == {"acuityd"}
    run("systemctl", "start", "acuityd")
    assert "upgraded the store" in journal() and service("StatusText") == "Running"
    assert (run("acuity", "export", "messages", "--all").split()
            == expected("export messages --all").split())
    send(reading(1))


@installed
def test_the_service_stands_by_and_takes_over_on_postgresql():
    run("systemctl", "stop", "acuityd")
    shutil.rmtree(STORE)
    with Server() as server:
        configure(f"store: {json.dumps({'postgresql': server.address})}")
        with Daemon("/run/other", {"store": {"postgresql": server.address}}) as other:
            other.feed([reading(1)])
            run("systemctl", "start", "acuityd")
            assert service("StatusText") == "Standing by"
            run("systemctl", "reload", "acuityd")
        with Destination() as ward:
            add_destination(ward)
            send(reading(2))
            assert "P2" in ward.wait_for(1)[0] and "0 (low)" in run("acuity", "explain", "P1")
        assert (service("StatusText"), service("NRestarts")) == ("Running", "0")


@installed
def test_a_refused_reload_fails_and_changes_nothing():
    good = CONFIG.read_text()
    with connect() as link, socket.create_server((HOST, 2576)):
        for text, cause in ((good + "lisetn: 1\n", "did you mean 'listen'"),
                            (good.replace("127.0.0.1:2575", "127.0.0.1:2576"), "in use")):
            CONFIG.write_text(text)
            run("systemctl", "reload", "acuityd", ok=False)
            wait_until(lambda: cause in journal(), cause)
            assert "MSA|AA" in link.ask(reading(1))
    CONFIG.write_text(good)
    run("systemctl", "reload", "acuityd")
    assert service("NRestarts") == "0"


@installed
def test_a_bad_configuration_does_not_restart_in_a_loop():
    configure("lisetn: 1")
    run("systemctl", "restart", "acuityd", ok=False)
    assert (service("SubState"), service("ExecMainStatus")) == ("failed", "78")


@installed
def test_a_hung_daemon_is_restarted():
    assert service("WatchdogUSec") == "1min"
    sooner = Path("/etc/systemd/system/acuityd.service.d/sooner.conf")
    sooner.parent.mkdir()
    sooner.write_text("[Service]\nWatchdogSec=5\n")
    run("systemctl", "daemon-reload")
    run("systemctl", "restart", "acuityd")
    old, fed = service("MainPID"), service("WatchdogTimestampMonotonic")
    wait_until(lambda: service("WatchdogTimestampMonotonic") != fed, "the watchdog to be fed")
    assert service("NRestarts") == "0"

    run("systemctl", "kill", "--signal=STOP", "acuityd")
    wait_for_new_process(old)
    assert "Watchdog timeout" in journal()
    send(reading(1))


@installed
def test_commands_run_as_root_leave_the_store_to_the_service():
    for number, state in enumerate(("start", "stop")):
        run("systemctl", state, "acuityd")
        for command in (["import", "-"], ["resend"], ["explain", f"P{number}"],
                        ["export", "results"], ["backup", f"/run/backup{number}"],
                        ["rescore"], ["erase", "--force", f"P{number}"]):
            run("acuity", *command, input=reading(number))
            assert owners() == {"acuityd"}, command
    STORE.rename(STORE.with_suffix(".old"))
    run("acuity", "restore", "/run/backup0")
    run("systemctl", "start", "acuityd")
    assert owners() == {"acuityd"}
    send(reading(2))


@installed
def test_removing_and_purging_keep_the_store():
    send(reading(7))
    configure("# The site's own")
    for action in "--remove", "--purge":
        run("dpkg", action, "acuityd")
        assert service("MainPID") == "0" and CONFIG.parent.exists() == (action == "--remove")
        run("dpkg", "--install", DEB)
        assert ("The site's own" in CONFIG.read_text()) == (action == "--remove")
        assert "0 (low)" in run("acuity", "explain", "P7")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_an_installation_outlives_its_checkout(tmp_path, monkeypatch):
    checkout, prefix, staging = tmp_path / "checkout", tmp_path / "prefix", tmp_path / "a stage"
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    make = functools.partial(run, "make", "PACKAGES=no", cwd=checkout, env=plain)
    run("git", "clone", ROOT.as_uri(), checkout)
    make("install", f"PREFIX={prefix}")
    make("install", f"DESTDIR={staging}")
    make("uninstall", f"DESTDIR={staging}")
    assert [path.name for path in staging.rglob("*") if not path.is_dir()] == ["acuityd.yaml"]
    assert run("git", "status", "--porcelain", cwd=checkout) == ""
    shutil.rmtree(checkout)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(harness, "ACUITYD", prefix / "bin/acuityd")
    with Destination() as ward, Daemon(tmp_path, {"destinations": [ward.config()]}) as daemon:
        run(prefix / "bin/acuity", "send", f"{HOST}:{daemon.port}",
            prefix / "share/acuityd/demo/feed.hl7", cwd=tmp_path)
        # Breathing 22 a minute scores 2, and a pulse of 96 scores 1.
        assert re.search(r"\rOBX\|\d+\|NM\|NEWS2\^[^|]*\|[^|]*\|3\|", "".join(ward.wait_for(2)))
