"""Runs a real acuityd on loopback, with senders to feed it and destinations to take its results.

    with Destination() as ward, Daemon(tmp_path, {"destinations": [ward.config()]}) as daemon:
        daemon.feed([adt("A01", 0), oru(5, NORMAL)])
        assert "NEWS2" in ward.wait_for(1)[0]
"""

import atexit
import json
import os
import select
import signal
import socket
import subprocess
import threading
import uuid
from pathlib import Path

import hl7.client

from postgres import shared_server
from programs import ACUITYD, BUILD, acuity
from sockets import HOST, PATIENCE, free_port, wait_until


def frame(message):
    return b"\x0b" + (message.encode() if isinstance(message, str) else message) + b"\x1c\r"


def field(message, name, number):
    """A field of the first such segment, numbered as in the standard; "" if it is absent."""
    for line in message.split("\r"):
        fields = line.split(message[3])
        if fields[0] == name:
            return (fields[number - (name == "MSH"):] or [""])[0]
    return ""


def control_id(message):
    return field(message, "MSH", 10)


def ack(message, code="AA", answers=None):
    """A framed reply to the message, or to the id `answers`."""
    answers = control_id(message) if answers is None else answers
    return frame(f"MSH|^~\\&|WARD||||20260310080000||ACK|R1|P|2.5.1\rMSA|{code}|{answers}\r")


class Link:
    """One end of an MLLP connection, on a plain socket."""

    def __init__(self, connected):
        self.socket = connected
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def write(self, data):
        self.socket.sendall(data)

    def has_data(self):
        return bool(self._unread or select.select([self.socket], [], [], 0)[0])

    def read(self):
        """The next frame as text, or None once the connection has closed."""
        while b"\x1c\r" not in self._unread:
            try:
                data = self.socket.recv(1 << 16)
            except ConnectionError:
                data = b""
            if not data:
                return None
            self._unread += data
        framed, _, self._unread = self._unread.partition(b"\x1c\r")
        assert framed.startswith(b"\x0b"), framed
        return framed[1:].decode(errors="surrogateescape")

    def ask(self, message):
        """Sends one message. Returns the reply, or None if the connection closed instead."""
        try:
            self.write(frame(message))
        except ConnectionError:
            return None
        return self.read()


class Destination:
    """Takes results, and keeps every one, repeats included, in `received`.

    `script(link, message)` answers each; the default accepts it. It may write anything or nothing
    to the link, or close it. `tls` is a server's ssl.SSLContext.
    """

    def __init__(self, script=None, tls=None, listening=True):
        self.script = script or (lambda link, message: link.write(ack(message)))
        self.port = free_port()
        self.received = []
        self.connections = 0
        self._tls = tls
        self._server = None
        self._sockets = []
        if listening:
            self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def config(self, name="ward", **more):
        """Its entry under `destinations`."""
        return {"name": name, "address": f"{HOST}:{self.port}"} | more

    def start(self):
        self._server = socket.create_server((HOST, self.port))
        self._acceptor = threading.Thread(target=self._accept, args=[self._server], daemon=True)
        self._acceptor.start()

    def stop(self):
        """Stops listening, and drops its connections."""
        if self._server:
            self._server.shutdown(socket.SHUT_RDWR)
            self._acceptor.join()
            self._server.close()
            self._server = None
        while self._sockets:
            try:
                self._sockets.pop().shutdown(socket.SHUT_RDWR)
            except OSError:
                pass

    def distinct(self):
        """What was received, in order, without identical repeats."""
        return list(dict.fromkeys(self.received[:]))

    def wait_for(self, count, patience=PATIENCE):
        """Waits for that many distinct results, and returns all that there are."""
        wait_until(lambda: len(self.received) >= count and len(self.distinct()) >= count,
                   f"{count} results", patience)
        return self.distinct()

    def _accept(self, server):
        try:
            while True:
                connected, _ = server.accept()
                self.connections += 1
                self._sockets.append(connected)
                threading.Thread(target=self._serve, args=[connected], daemon=True).start()
        except OSError:
            pass

    def _serve(self, connected):
        try:
            if self._tls:
                connected = self._tls.wrap_socket(connected, server_side=True)
                self._sockets.append(connected)
            with Link(connected) as link:
                while (message := link.read()) is not None:
                    self.received.append(message)
                    self.script(link, message)
        except OSError:
            pass


class Daemon:
    """acuityd, with its configuration, store and log in `folder`. As a context it is started, and
    must then stop cleanly. `config` is laid over a store, UTC and one listener on `port`; entries
    of `listen` with no address get that port. `wrapper` is a command that it runs under."""

    database = "sqlite"  # see conftest.py

    def __init__(self, folder, config=None, env=None, wrapper=()):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.state_dir = self.folder / "state"
        self.config_path = self.folder / "acuityd.yaml"
        self.port = free_port()
        self.env = env or {}
        self.wrapper = wrapper
        self.process = None
        self.notices = []  # what it has told the service manager since it started
        self._manager = None
        self.store = {}
        self.is_alone = self.database == "postgresql" and "store" not in (config or {})
        if store := (config or {}).get("store"):
            self.store = {"store": store}
        elif self.is_alone:
            self.store = {"store": {"postgresql": shared_server().place(self.folder)}}
        self.configure(config or {})

    @property
    def postgresql(self):
        """The address of its store, or None for SQLite."""
        return self.config.get("store", {}).get("postgresql")

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        if failure:
            self.kill()
            print(self.log()[-8000:])
        elif self.running():
            self.stop()
        else:
            assert self.process is None, f"acuityd ended by itself:\n{self.log()}"

    def configure(self, config):
        """Writes the configuration file. JSON is YAML."""
        self.config = {"state_dir": self.state_dir, "timezone": "UTC", "listen": [{}],
                       **self.store, **config}
        self.config["listen"] = [{"address": f"{HOST}:{self.port}"} | entry
                                 for entry in self.config["listen"]]
        self.config_path.write_text(json.dumps(self.config, indent=1, default=str))

    def spawn(self):
        """Starts it without waiting."""
        name = f"acuityd-test-{uuid.uuid4().hex}"
        self._manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._manager.bind("\0" + name)
        self.notices = []
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*map(str, self.wrapper), ACUITYD, "--config", self.config_path],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                env=os.environ | {"NOTIFY_SOCKET": "@" + name} | self.env)
        atexit.register(self.process.kill)  # in case a test fails outside a `with`
        return self

    def start(self):
        """Starts it, and waits until it says that it is ready."""
        try:
            self.spawn().wait_for_notice("READY=1")
            if self.is_alone:  # the server may not have seen the last run end
                self.wait_until_active()
            if BUILD.name == "sanitize-thread":
                # ThreadSanitizer can lose a signal that comes as a program first blocks.
                wait_until(self.is_waiting, "the event loop")
        except BaseException:
            self.kill()
            raise
        return self

    def is_active(self):
        said = [notice for notice in self.read_notices() if notice.startswith("STATUS=")]
        return self.running() and bool(said) and said[-1].startswith("STATUS=Running")

    def wait_until_active(self):
        wait_until(self.is_active, "the daemon to be active")

    def read_notices(self):
        while select.select([self._manager], [], [], 0)[0]:
            self.notices += self._manager.recv(4096).decode().splitlines()
        return self.notices

    def wait_for_notice(self, notice, count=1):
        def arrived():
            assert self.running(), f"acuityd ended:\n{self.log()}"
            return self.read_notices().count(notice) >= count
        wait_until(arrived, notice)

    def reload(self, config=None):
        """Sends SIGHUP, after writing `config` if there is one, and waits for the outcome."""
        if config is not None:
            self.configure(config)
        ready = self.read_notices().count("READY=1")
        self.signal(signal.SIGHUP)
        self.wait_for_notice("READY=1", ready + 1)

    def is_waiting(self):
        return not self.running() or Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(
            ")")[2].split()[0] == "S"

    def running(self):
        return self.process is not None and self.process.poll() is None

    def signal(self, number):
        """Signals the process group that spawn() made, so that a wrapper does not swallow it."""
        os.killpg(self.process.pid, number)

    def wait(self):
        """Waits for it to end, and returns its exit status, or minus its signal."""
        def ended():
            self.read_notices()
            return not self.running()
        try:
            wait_until(ended, "acuityd to end")
        finally:
            if self.running():
                self.signal(signal.SIGKILL)
        status, self.process = self.process.returncode, None
        self._manager.close()
        log = self.log()
        assert "Sanitizer" not in log and "runtime error" not in log, log
        return status

    def stop(self):
        self.signal(signal.SIGTERM)
        assert self.wait() == 0, self.log()

    def kill(self):
        if self.running():
            self.signal(signal.SIGKILL)
        if self.process:
            self.wait()

    def log(self):
        """Everything that it has written, over all its runs."""
        return (self.folder / "log").read_text(errors="replace")

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.log().count(text) >= count, f"{text!r} in the log")

    def memory(self, kind="VmHWM"):
        """Bytes, from /proc/PID/status: VmHWM is the peak, and VmRSS the present."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(kind + ":")[1].split()[0]) * 1024

    def busy_seconds(self):
        """The processor time of its main thread."""
        stat = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/stat").read_text()
        return sum(map(int, stat.rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")

    def connect(self, port=None, tls=None):
        """A raw Link to it. `tls` is a client's ssl.SSLContext, used with the name localhost."""
        connected = socket.create_connection((HOST, port or self.port), timeout=PATIENCE)
        return Link(tls.wrap_socket(connected, server_hostname="localhost") if tls else connected)

    def feed(self, messages):
        """Sends messages one at a time with python-hl7's client. Each must be accepted."""
        with hl7.client.MLLPClient(HOST, self.port) as client:
            client.socket.settimeout(PATIENCE)
            for message in messages:
                reply = hl7.parse(client.send_message(message).strip(b"\x0b\x1c\r").decode())
                assert reply["MSA.1"] in ("AA", "CA"), str(reply)
                assert reply["MSA.2"] == control_id(message), str(reply)

    def acuity(self, *arguments, **options):
        """Runs acuity with this daemon's configuration."""
        return acuity(*arguments, "--config", self.config_path, **options)

    def stored_ids(self):
        """MSH-10 of each stored message, in order."""
        lines = self.acuity("export", "messages", "--all").stdout.splitlines()
        return [control_id(line) for line in lines if line.startswith("MSH")]
