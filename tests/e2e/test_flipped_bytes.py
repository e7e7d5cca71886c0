"""A flipped byte, in any table or index, never passes for the truth: whatever reads it either gives
what a sound store would, or says that the store is damaged."""

import json
import random
import shutil
import subprocess

import pytest

from daemon import Daemon, Destination, wait_until
from faults import flip_a_byte, pages_of_each_table
from messages import NORMAL, adt, message, oru
from programs import ACUITY
from stores import person, refuse_if, states
from traffic import HASTY, SEED, SITE, accepts, patient_of, scale

PATIENTS = range(1, 7)
READING_COMMANDS = ("export messages --all", "export results --audit", "export problems",
                    "explain --json 2", "resend --list")
LATER_FEED = [oru(5, {"pulse": 135}, status="C", sent=90, **person(n)) for n in PATIENTS]
TABLES = ["state", "keys", "identities", "records", "messages", "mentions", "stored_results",
          "destinations", "stored_deliveries", "outbox", "audit"]
INDEXES = ["keys_by_owner", "identities_by_patient", "replacements"]


def site(ward):
    return SITE | {"destinations": [ward.config(attempts_before_parking=1, **HASTY)]}


def attempt(daemon, *arguments):
    """What the command prints, or None if it fails and says why."""
    done = subprocess.run([ACUITY, *arguments, "--config", daemon.config_path],
                          capture_output=True, text=True, errors="replace")
    assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, done.stderr
    assert done.returncode == 0 or "damaged" in done.stderr, done.stderr
    return None if done.returncode else done.stdout


def copy_of(sound, folder, ward):
    daemon = Daemon(folder, site(ward))
    shutil.copytree(sound.state_dir, daemon.state_dir)
    return daemon


def shows_damage(daemon, table):
    """A destination's row is made again from its queue, which is unclaimed if its name is lost."""
    signs = {"StoreDamaged", "StoreFailing", table == "destinations" and "QueueUnclaimed"}
    status = attempt(daemon, "status", "--json")
    return status is None or any(problem["name"] in signs
                                 for problem in json.loads(status)["problems"])


def answered(daemon, text):
    with daemon.connect() as link:
        return accepts(link.ask(text), text)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A stopped store with results that are delivered, parked, waiting and replaced."""
    folder = tmp_path_factory.mktemp("sound")
    with Destination(refuse_if(lambda result: patient_of(result) == "2")) as ward:
        with Daemon(folder, site(ward)) as daemon:
            daemon.feed([adt("A01", 0, **person(n)) for n in PATIENTS])
            daemon.feed([oru(5, NORMAL, **person(n)) for n in PATIENTS[:3]])
            wait_until(lambda: states(daemon) == ["delivered", "parked", "delivered"])
            ward.stop()
            daemon.feed([oru(5, NORMAL, **person(n)) for n in PATIENTS[3:]])
            daemon.feed([oru(5, {"spo2": 93}, status="C", sent=9, **person(1))])
            assert not answered(daemon, message("ORU^R01", 10, "OBR|1"))
            daemon.acuity("explain", "1")
        daemon.start().stop()
    with Destination() as ward:
        twin = copy_of(daemon, folder / "twin", ward)
        daemon.outputs = {command: attempt(twin, *command.split()) for command in READING_COMMANDS}
        with twin:
            twin.acuity("resend")
            twin.feed(LATER_FEED)
            wait_until(lambda: set(states(twin)) == {"delivered"})
        daemon.results = set(ward.received)
    return daemon


def check_commands(sound, daemon):
    """Returns whether each succeeded."""
    outputs = {command: attempt(daemon, *command.split()) for command in READING_COMMANDS}
    for command, output in outputs.items():
        assert output in (None, sound.outputs[command]), command
    return [output is not None for output in outputs.values()]


def check_daemon(sound, daemon, ward, table):
    """Returns whether it starts."""
    daemon.spawn()
    wait_until(lambda: "READY=1" in daemon.read_notices() or not daemon.running())
    if not daemon.running():
        assert daemon.wait() == 1 and "damaged" in daemon.log()
        return False
    try:
        attempt(daemon, "resend")
        for text in LATER_FEED:
            answered(daemon, text)
        wait_until(lambda: set(ward.received) >= sound.results or shows_damage(daemon, table),
                   "every result, or the damage to show")
    finally:
        daemon.stop()
    assert set(ward.received) <= sound.results
    return True


def check_backup(sound, daemon):
    """Returns whether one is made. It has its own indexes, so a damaged one need not stop it."""
    path = daemon.folder / "backup.db"
    assert (attempt(daemon, "backup", path) is not None) == path.exists()
    if path.exists():
        restored = Daemon(daemon.folder / "restored")
        restored.acuity("restore", path)
        assert all(check_commands(sound, restored))
    return path.exists()


def test_every_table_that_has_rows_is_tried(sound):
    found = pages_of_each_table(sound.state_dir / "store.db")
    assert set(found) - {"sqlite_schema"} == {*TABLES, *INDEXES}


@pytest.mark.parametrize("table", TABLES + INDEXES)
def test_a_flipped_byte_never_passes_for_the_truth(tmp_path, sound, table):
    rng = random.Random(f"{SEED} {table}")
    pages = pages_of_each_table(sound.state_dir / "store.db")[table]
    caught = 0
    for turn in range(scale(3, 60)):
        with Destination() as ward:
            daemon = copy_of(sound, tmp_path / str(turn), ward)
            offset, bits = rng.choice(rng.choice(pages)), 1 << rng.randrange(8)
            print(f"offset {offset}, bits {bits}")
            flip_a_byte(daemon.state_dir / "store.db", offset, bits)
            caught += not check_backup(sound, daemon)
            succeeded = check_commands(sound, daemon)
            assert check_daemon(sound, daemon, ward, table) or not any(succeeded)
    assert caught or table in INDEXES
