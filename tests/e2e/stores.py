"""What the tests of the store's commands share."""

import contextlib
import random
import sqlite3

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from daemon import ack, control_id
from messages import NORMAL, adt, oru, pid, pv1
from postgres import sql as postgresql
from programs import json_lines

SEALED_COLUMNS = [("messages", "sealed"), ("records", "sealed"), ("stored_results", "sealed"),
                  ("outbox", "sealed"), ("stored_deliveries", "sealed_reason")]

running_or_stopped = pytest.mark.parametrize("stopped", [False, True], ids=["running", "stopped"])


@contextlib.contextmanager
def paused(daemon, stopped):
    """Runs the block with the daemon stopped, if so asked, and then starts it again."""
    if stopped:
        daemon.stop()
    yield
    if stopped:
        daemon.start()


def person(number, name="SAMPLE^ALEX", authority="GENERAL"):
    """The `who` and `visit` of a patient's messages."""
    return {"who": pid(number, authority=authority, fields={5: name}), "visit": pv1(f"V{number}")}


def ward_round(patients, rounds, seed=1, first=0):
    """Admissions, then a complete set of observations for each patient in each round."""
    draw = random.Random(seed)
    people = [person(2000 + index) for index in range(patients)]
    feed = [] if first else [adt("A01", 0, **who) for who in people]
    for turn in range(first, first + rounds):
        feed += [oru(90 * (turn + 1), NORMAL | {"pulse": draw.randint(40, 140)}, **who)
                 for who in people]
    return feed


def exported(daemon, *options):
    return json_lines(daemon.acuity("export", "results", *options).stdout)


def explained(daemon, *arguments):
    return json_lines(daemon.acuity("explain", "--json", *arguments).stdout)


def states(daemon):
    """The state of every delivery, in order."""
    return [delivery["state"] for result in exported(daemon, "--audit")
            for delivery in result["deliveries"]]


def ids(messages):
    return [control_id(message) for message in messages]


def refuse_if(condition):
    """A destination's script."""
    return lambda link, message: link.write(ack(message, "AE" if condition(message) else "AA"))


def query(daemon, sql, *values):
    """As another program would read the store."""
    if daemon.postgresql:
        return postgresql(daemon.postgresql, sql.replace("?", "%s"), *values)
    address = f"file:{daemon.state_dir}/store.db?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        return database.execute(sql, values).fetchall()


def file_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())


def row_bytes(daemon):
    """All that can be read from a store in PostgreSQL, the planner's samples included."""
    query(daemon, "ANALYZE keys, identities, requests")
    tables = query(daemon, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
    values = [value for name, in tables for row in query(daemon, f"SELECT * FROM {name}")
              for value in row]
    values += query(daemon, "SELECT s::text FROM pg_stats s WHERE schemaname = current_schema()")
    return b"".join(value if isinstance(value, bytes) else str(value).encode() for value in values)


def sealed_values(daemon):
    """The key, the sealed bytes and the plain bytes of each sealed value, as store/seal.c says."""
    keys = dict(query(daemon, "SELECT number, secret FROM keys WHERE live = 1"))
    for table, column in SEALED_COLUMNS:
        for value, in query(daemon, f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL"):
            size = next(index for index, byte in enumerate(value) if byte < 0x80) + 1
            number = sum((byte & 0x7f) << 7 * index for index, byte in enumerate(value[:size]))
            nonce, sealed = value[size:size + 12], value[size + 12:]
            if number:
                yield keys[number], sealed, AESGCM(keys[number]).decrypt(nonce, sealed, None)
            else:
                yield None, value[size:], value[size:]


class Traces:
    """Looks for words in a store: in its files, and in all that the keys in them could open."""

    def __init__(self, daemon, words):
        self.daemon, self.words, self.once_held = daemon, words, {}

    def found(self):
        assert self.daemon.postgresql or query(self.daemon, "PRAGMA integrity_check") == [("ok",)]
        for key, sealed, plain in sealed_values(self.daemon):
            if key and any(word in plain for word in self.words):
                self.once_held[key, sealed] = plain
        raw = file_bytes(self.daemon.state_dir)
        raw += row_bytes(self.daemon) if self.daemon.postgresql else b""
        opened = b"".join(
            plain for (key, sealed), plain in self.once_held.items()
            if key in raw
            and any(sealed[at:at + 16] in raw for at in range(0, len(sealed) - 15, 16)))
        return [word for word in self.words if word in raw or word in opened]
