"""Ports on loopback, and waiting for what listens on them."""

import collections
import os
import socket
import time

HOST = "127.0.0.1"
PATIENCE = int(os.environ.get("ACUITY_PATIENCE", 60))  # seconds; reached only when a test fails

_reserved = collections.deque(maxlen=300)  # so that a long run does not run out of descriptors


def free_port():
    """The port stays bound, so no other test gets it, yet a server with SO_REUSEADDR can listen."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    _reserved.append(holder)
    return holder.getsockname()[1]


def wait_until(condition, what="the condition", patience=PATIENCE, interval=0.005):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(interval)
    return value
