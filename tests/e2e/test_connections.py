"""Who may connect to the daemon, for how long, and who goes when room runs short."""

import contextlib
import resource
import socket
import subprocess
import sys

import pytest

from daemon import HOST, PATIENCE, Daemon, Link, field, frame, wait_until
from messages import adt
from programs import ACUITY, SANITIZED


def is_served(link):
    return field(link.ask(adt("A08", 0)) or "MSH|", "MSA", 1) == "AA"


def dial_from(source, daemon):
    return Link(socket.create_connection((HOST, daemon.port), PATIENCE, (source, 0)))


def test_the_allow_list_decides_and_a_new_one_drops_nobody(tmp_path):
    with Daemon(tmp_path, {"listen": [{"allow": ["127.0.0.2/31"]}]}) as daemon:
        with dial_from("127.0.0.3", daemon) as friend, dial_from("127.0.0.4", daemon) as other:
            assert is_served(friend) and not is_served(other)
            daemon.wait_for_log("its address is not in the listener's allow list")
            daemon.reload({"listen": [{"allow": ["127.0.0.4"]}]})
            assert is_served(friend)
        with dial_from("127.0.0.3", daemon) as friend, dial_from("127.0.0.4", daemon) as other:
            assert is_served(other) and not is_served(friend)


def test_an_idle_timeout_set_by_reload_applies_to_open_connections(tmp_path):
    with Daemon(tmp_path) as daemon, daemon.connect() as link:
        assert is_served(link)
        daemon.reload({"listen": [{"idle_timeout_seconds": 0.25}]})
        assert link.read() is None
        daemon.wait_for_log("it was idle for 0.25 seconds")


def test_dribbling_does_not_put_off_the_message_timeout(tmp_path):
    with Daemon(tmp_path, {"listen": [{"message_timeout_seconds": 0.5}]}) as daemon:
        with daemon.connect() as link:
            def dribble():
                with contextlib.suppress(ConnectionError):
                    link.write(b"x")
                return "a frame was not finished in 0.5 seconds" in daemon.log()

            link.write(b"\x0bMSH|")
            wait_until(dribble, "the timeout")


def test_at_the_cap_the_silent_go_first_and_then_the_longest_idle(tmp_path):
    with Daemon(tmp_path, {"max_connections": 3}) as daemon:
        with daemon.connect() as oldest, daemon.connect() as idlest, daemon.connect() as silent:
            assert is_served(idlest) and is_served(oldest)
            with daemon.connect() as fourth:
                assert is_served(fourth) and silent.read() is None
                with daemon.connect() as fifth:
                    assert is_served(fifth) and idlest.read() is None
                    assert is_served(oldest) and is_served(fourth)


def test_a_thousand_half_frames_neither_fill_memory_nor_stop_a_large_message(tmp_path):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    config = {"max_buffered_bytes": 8 << 20}
    with Daemon(tmp_path, config) as daemon, contextlib.ExitStack() as stack:
        healthy = stack.enter_context(daemon.connect())
        assert is_served(healthy)
        before = daemon.memory()

        def add_half_frames(count):
            for _ in range(count):
                stack.enter_context(daemon.connect()).write(b"\x0bMSH|" + b"x" * 100_000)
            with daemon.connect() as behind_them:
                assert is_served(behind_them)

        add_half_frames(1000)
        daemon.wait_for_log("memory for half frames and unread replies ran short")
        assert SANITIZED or daemon.memory() - before < 24 << 20
        large = frame(adt("A08", 1, "NTE|1||" + "x" * (4 << 20)))
        healthy.write(large[:-10])
        add_half_frames(100)
        healthy.write(large[-10:])
        assert field(healthy.read(), "MSA", 1) == "AA"


# Runs in a network of its own, where it is the name server: it knows ward.test, and never answers
# for silent.test.
WITH_NAME_SERVER = r"""
import fcntl, socket, struct, subprocess, sys, threading
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
fcntl.ioctl(server, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
server.bind(("127.0.0.1", 53))
ward = socket.create_server(("127.0.0.9", 2575))

def answer():
    while True:
        query, client = server.recvfrom(512)
        known, wants_v4 = b"\4ward\4test\0" in query, query[-4:-2] == b"\0\1"
        record = b"\xc0\x0c\0\1\0\1\0\0\0\1\0\4\x7f\0\0\x09" * (known and wants_v4)
        header = struct.pack(">5H", 0x8180 if known else 0x8183, 1, bool(record), 0, 0)
        if b"silent" not in query:
            server.sendto(query[:2] + header + query[12:] + record, client)

threading.Thread(target=answer, daemon=True).start()
for name in "ward.test", "absent.test", "silent.test":
    subprocess.run([sys.argv[1], "send", "--timeout=1", name + ":2575", sys.argv[2]])
ward.setblocking(False)
print(ward.accept()[0].recv(4))
"""


def test_names_are_looked_up_without_blocking(tmp_path):
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    (tmp_path / "feed.hl7").write_text(adt("A01", 0))
    isolated = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c",
                'mount --bind "$0" /etc/resolv.conf && exec "$@"', tmp_path / "resolv.conf"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("this machine cannot make a network namespace")
    done = subprocess.run([*isolated, sys.executable, "-c", WITH_NAME_SERVER, ACUITY,
                           tmp_path / "feed.hl7"], capture_output=True, text=True, timeout=PATIENCE)
    assert "Sanitizer" not in done.stderr
    _, absent, silent, received = done.stdout.splitlines()
    assert received == r"b'\x0bMSH'"
    assert absent.endswith("cannot look up the name: Domain name not found")
    assert silent.endswith("no reply in 1 seconds")
