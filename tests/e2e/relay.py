"""A TCP link on loopback that can be broken in the ways that a network breaks."""

import contextlib
import socket
import threading
import time

from sockets import HOST, free_port


def hang_up(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


class Relay:
    """Passes what comes to `port` on to the `target` port. Each reply is `delay` seconds late."""

    def __init__(self, target, delay=0):
        self.target, self.delay, self.port = target, delay, free_port()
        self.cut_at = None  # bytes on whose passing it is cut
        self._links, self._silenced, self._is_cut = [], set(), False
        self._server = socket.create_server((HOST, self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Nothing passes, and neither end is told."""
        self._is_cut = True
        self._silenced.update(self._links)

    def cut_and_tell_target(self):
        """As when only the target's end of a broken link has timed out."""
        self.cut()
        for _, far in self._links[:]:
            hang_up(far)

    def mend(self):
        """Connections that were cut have lost bytes, so they end."""
        self._is_cut = False
        for link in list(self._silenced):
            self._end(link)

    def reset(self):
        for link in self._links[:]:
            self._end(link)

    def close(self):
        hang_up(self._server)
        self._server.close()
        self.reset()

    def _end(self, link):
        self._silenced.discard(link)
        with contextlib.suppress(ValueError):
            self._links.remove(link)
        for end in link:
            hang_up(end)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                link = near, far = self._server.accept()[0], socket.socket()
                self._links.append(link)
                if self._is_cut:
                    self._silenced.add(link)
                elif far.connect_ex((HOST, self.target)):
                    self._end(link)
                else:
                    for ends in (near, far), (far, near):
                        threading.Thread(target=self._pass, args=[link, *ends], daemon=True).start()

    def _pass(self, link, source, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if self.cut_at and self.cut_at in data:
                    self.cut()
                if self.delay and sink is link[0]:
                    time.sleep(self.delay)
                if link not in self._silenced:
                    sink.sendall(data)
        if link not in self._silenced:
            self._end(link)
