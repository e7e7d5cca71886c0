"""Throw-away PostgreSQL servers on loopback. acuityd uses them as an ordinary user."""

import atexit
import contextlib
import functools
import glob
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg2

from sockets import HOST, free_port, wait_until

BIN = max(glob.glob("/usr/lib/postgresql/*/bin"), default="/usr/bin")
OWNER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
AS_OWNER = {"user": OWNER, "group": OWNER, "cwd": "/", "env": {"PATH": "/usr/bin:/bin"}}


def private_folder():
    folder = Path(tempfile.mkdtemp(prefix="acuityd-postgresql-"))
    if OWNER:
        shutil.chown(folder, OWNER, OWNER)
    return folder


def sql(address, statement, *values):
    """Runs one statement by itself, and returns any rows."""
    with contextlib.closing(psycopg2.connect(address, connect_timeout=5)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement, values or None)
        return [tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
                for row in (cursor if cursor.description else [])]


def answers(address):
    try:
        return sql(address, "SELECT 1")
    except psycopg2.OperationalError:
        return False


def children(pid):
    return [int(child) for child in subprocess.run(
        ["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()]


def power_off(postmaster):
    """It and every process of its own die at once."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(postmaster, signal.SIGSTOP)
        for pid in [*children(postmaster), postmaster]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


class Server:
    """A new server, or a streaming standby of `primary`. As a context it is removed at the end.
    With `small_disk`, acuityd's tables are on a file system of that size, which only it can see."""

    def __init__(self, primary=None, small_disk=None, **settings):
        self.small_disk = small_disk
        self.folder, self.port, self.process = private_folder(), free_port(), None
        self.data = self.folder / "data"
        self.superuser = f"host={HOST} port={self.port} user=postgres dbname=postgres"
        self.address = f"host={HOST} port={self.port} user=acuityd dbname=acuityd"
        self.settings = {"port": self.port, "listen_addresses": HOST,
                         "unix_socket_directories": ""} | settings
        atexit.register(self.remove)
        if primary:
            self._run("pg_basebackup", "-d", primary.superuser, "-R", "--checkpoint=fast")
        else:
            self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C",
                      "--data-checksums")
        self.start()
        if not primary:
            self.sql("CREATE USER acuityd")
            self.sql("CREATE DATABASE acuityd OWNER acuityd")
        if small_disk:
            self.sql(f"CREATE TABLESPACE small OWNER acuityd LOCATION '{self.folder}/small'")
            self.sql("ALTER USER acuityd SET default_tablespace = small")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()

    def _run(self, program, *arguments):
        subprocess.run([f"{BIN}/{program}", "-D", self.data, "--no-sync", *arguments], check=True,
                       stdout=subprocess.DEVNULL, **AS_OWNER)

    def start(self):
        command = [f"{BIN}/postgres", "-D", self.data,
                   *(f"--{name}={value}" for name, value in self.settings.items())]
        if self.small_disk:
            mount = (f"mount --mkdir -t tmpfs -o size={self.small_disk},mode=700,uid={OWNER} tmpfs "
                     f'{self.folder}/small && exec "$@"')
            command = ["unshare", "--mount", "sh", "-c", mount, "sh", "setpriv", "--clear-groups",
                       f"--reuid={OWNER}", f"--regid={OWNER}", *command]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log,
                                            **({"cwd": "/"} if self.small_disk else AS_OWNER))
        wait_until(lambda: self.process.poll() is not None or answers(self.superuser), "PostgreSQL")
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        """With no checkpoint, as in a crash."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        self.process = None

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def sql(self, statement, *values):
        """As the superuser."""
        return sql(self.superuser, statement, *values)

    def set(self, name, value):
        self.sql(f"ALTER SYSTEM SET {name} = %s", value)
        self.sql("SELECT pg_reload_conf()")
        wait_until(lambda: self.sql(f"SHOW {name}") == [(value,)], name)

    def synchronous_standby(self):
        standby = Server(self)
        self.set("synchronous_standby_names", "*")
        wait_until(lambda: self.sql("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"))
        return standby

    def place(self, owner):
        """The address of the owner's own schema, in which a store is apart from all others."""
        name = f"s{uuid.uuid5(uuid.NAMESPACE_URL, str(owner)).hex}"
        sql(self.address, f"CREATE SCHEMA IF NOT EXISTS {name}")
        return f"{self.address} options=--search_path={name}"


@functools.cache
def shared_server():
    """For the tests that leave their server as it is."""
    return Server(shared_buffers="32MB")


def on(address, config=None):
    """The configuration, with its store at that address."""
    return (config or {}) | {"store": {"postgresql": address}}
