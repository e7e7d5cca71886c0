"""Power cuts, worked out from a trace of a real run's system calls.

One run gives every state in which a cut could have left its folder. What was flushed is kept. Of
the rest, a cut keeps nothing, everything (which is a kill), or a random choice of sectors, names
and sizes, since a disk may write them in any order. Writes through mmap are never kept.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from daemon import Daemon

SECTOR = 512
TRACED = ("openat,mkdir,write,writev,pwrite64,ftruncate,fallocate,fsync,fdatasync,rename,renameat,"
          "renameat2,link,linkat,unlink,unlinkat,sendto,sendmsg")
FLUSHES = "fsync", "fdatasync"
KEEP_NOTHING, KEEP_HALF, KEEP_MOST, KEEP_ALL = SHARES = 0, 0.5, 0.95, 1


@dataclass
class Call:
    name: str
    arguments: str
    targets: list  # the path or socket behind each descriptor
    strings: list
    began: int  # the number of calls that had ended by then
    result: int = 0

    @property
    def numbers(self):
        return [int(number) for number in re.findall(r", (\d+)(?=[,)]| <)", self.arguments)]

    def path(self, index=0):
        return Path(*self.targets[index:index + 1], os.fsdecode(self.strings[index]))


def unhex(text):
    return bytes.fromhex(text.replace("\\x", ""))


def read_trace(path):
    """The calls that succeeded, in the order in which they ended."""
    calls, unfinished = [], {}
    for line in path.read_text().splitlines():
        thread, rest = line.split(maxsplit=1)
        if start := re.match(r"(\w+)\(", rest):
            arguments = rest.rpartition(" = ")[0] or rest
            targets = [os.fsdecode(unhex(text)) for text in re.findall(r"<([\\x0-9a-f]+)>",
                                                                       arguments)]
            strings = list(map(unhex, arguments.split('"')[1::2]))
            unfinished[thread] = Call(start[1], arguments, targets, strings, len(calls))
        if thread in unfinished and (result := re.match(r"\d+", rest.rpartition(" = ")[2])):
            unfinished[thread].result = int(result[0])
            calls.append(unfinished.pop(thread))
    return calls


@dataclass
class Node:
    """A file, whose content is a bytearray, or a folder, whose content maps names to nodes."""
    flushed: object
    changes: list = field(default_factory=list)  # when each was made, and a function that makes it

    def flush(self, before):
        while self.changes and self.changes[0][0] < before:
            self.changes.pop(0)[1](self.flushed)

    def content(self, keep=lambda: True):
        content = self.flushed.copy()
        for _, change in self.changes:
            if keep():
                change(content)
        return content

    def save(self, path, keep):
        content = self.content(keep)
        if isinstance(content, bytearray):
            path.write_bytes(content)
            return
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, node in content.items():
            node.save(path / name, keep)


def load(path):
    if path.is_dir():
        return Node({child.name: load(child) for child in path.iterdir() if not child.is_socket()})
    return Node(bytearray(path.read_bytes()))


def resize(size, may_shrink=True):
    def change(content):
        content.extend(bytes(max(0, size - len(content))))
        if may_shrink:
            del content[size:]
    return change


def overwrite(offset, data):
    def change(content):
        resize(offset, may_shrink=False)(content)
        content[offset:offset + len(data)] = data
    return change


def rename(old, new, node):
    def change(names):
        if names.get(old) is node:
            del names[old]
        if new:
            names[new] = node
    return change


class Disk:
    """A folder as the calls so far have left it, and what has been sent over sockets."""

    def __init__(self, folder):
        self.folder, self.root = folder, load(folder)
        self.sent = b""
        self.now = 0

    def find(self, path):
        node = self.root if path.is_relative_to(self.folder) else None
        for name in path.relative_to(self.folder).parts if node else ():
            node = node and node.content().get(name)
        return node

    def change(self, node, change):
        if node:
            node.changes.append((self.now, change))

    def name(self, old, new, node):
        """One change, since a name is replaced all at once."""
        self.change(self.find((new or old).parent),
                    rename(old and old.name, new and new.name, node))

    def write(self, node, offset, data):
        for start in range(offset - offset % SECTOR, offset + len(data), SECTOR):
            first = max(start, offset)
            self.change(node, overwrite(first, data[first - offset:start + SECTOR - offset]))

    def apply_to_names(self, call):
        node = self.find(call.path())
        if call.name == "mkdir":
            self.name(None, call.path(), Node({}))
        elif call.name == "openat" and not node and "O_CREAT" in call.arguments:
            self.name(None, call.path(), Node(bytearray()))
        elif call.name == "openat" and "O_TRUNC" in call.arguments:
            self.change(node, resize(0))
        elif node and call.name.startswith("unlink"):
            self.name(call.path(), None, node)
        elif node and call.name.startswith(("rename", "link")):
            self.name(call.path() if call.name.startswith("rename") else None, call.path(1), node)

    def apply_to_file(self, call, node):
        data = b"".join(call.strings)[:call.result]
        if call.name in FLUSHES:
            node.flush(call.began)
        elif call.name == "ftruncate":
            self.change(node, resize(call.numbers[-1]))
        elif call.name == "fallocate":
            self.change(node, resize(sum(call.numbers[-2:]), may_shrink=False))
        else:
            self.write(node, call.numbers[-1] if call.name == "pwrite64" else len(node.content()),
                       data)

    def apply(self, call):
        if call.name.startswith(("open", "mkdir", "rename", "link", "unlink")):
            self.apply_to_names(call)
        elif call.targets[0].startswith("socket:"):
            self.sent += b"".join(call.strings)
        elif node := self.find(Path(call.targets[0])):
            self.apply_to_file(call, node)
        self.now += 1


class TracedDaemon(Daemon):
    """Its store is in `disk`/state. Put any files there first, then start it once and stop it."""

    def __init__(self, folder, config, env=None):
        self.disk, self.trace = folder / "disk", folder / "trace"
        # The leak checker uses ptrace itself.
        options = (env or {}).get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        super().__init__(folder, config | {"state_dir": self.disk / "state"},
                         (env or {}) | {"ASAN_OPTIONS": options},
                         ["strace", "-f", "-y", "-xx", "-s", 1 << 20, "-o", self.trace,
                          "-e", "trace=" + TRACED])
        self.disk.mkdir(exist_ok=True)

    def spawn(self):
        self.model = Disk(self.disk)
        return super().spawn()

    def cuts(self, rng, most, folder, until=None):
        """Yields folders in which a cut has left `state`, each with what had been sent by then.
        The cuts come around flushes and changes of name, and stop once `until` has been sent."""
        calls, model = read_trace(self.trace), self.model
        last = next((index for index, call in enumerate(calls)
                     if until and until in b"".join(call.strings)), len(calls))
        moments = [(index + after, share) for index, call in enumerate(calls[:last + 1])
                   if call.name.startswith((*FLUSHES, "rename", "unlink", "send"))
                   for after in (0, 1) for share in SHARES]
        chosen = sorted(rng.sample(moments, min(most, len(moments))))
        for number, (moment, share) in enumerate(chosen):
            while model.now < moment:
                model.apply(calls[model.now])
            model.root.save(folder / f"cut{number}", lambda: rng.random() < share)
            yield folder / f"cut{number}", model.sent
        for call in calls[model.now:]:
            model.apply(call)
        main = self.disk / "state/store.db"
        assert model.find(main).content() == main.read_bytes(), "the trace has missed a write"
