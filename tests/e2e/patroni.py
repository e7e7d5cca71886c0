"""A throw-away Patroni cluster and an HAProxy, on loopback, from the files in conf/failover/."""

import contextlib
import json
import re
import shutil
import subprocess
import urllib.request

import yaml

import certificates
from postgres import AS_OWNER, OWNER, power_off, private_folder, sql
from programs import ROOT
from sockets import HOST, free_port, wait_until

EXAMPLES = ROOT / "conf/failover"


class Node:
    def __init__(self, name):
        self.name, self.port, self.api, self.patroni = name, free_port(), free_port(), None

    def sql(self, statement):
        return sql(f"host={HOST} port={self.port} user=postgres password=change-this", statement)


class Cluster:
    """One etcd and three nodes. `address` is for acuityd, which checks their certificate."""

    def __init__(self):
        self.folder, self.etcd_port, self.etcd = private_folder(), free_port(), None
        self.nodes = [Node(f"db{number}") for number in (1, 2, 3)]
        for kind, path in certificates.identity().items():
            shutil.copy(path, self.folder / kind)
            if OWNER:
                shutil.chown(self.folder / kind, OWNER)
        self.address = (f"host=localhost,localhost,localhost hostaddr={HOST},{HOST},{HOST} "
                        f"port={','.join(str(node.port) for node in self.nodes)} dbname=acuityd "
                        f"user=acuityd password=secret sslmode=verify-full "
                        f"sslrootcert={certificates.authority()}")

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            undo.push(self)
            client, peer = (f"http://{HOST}:{port}" for port in (self.etcd_port, free_port()))
            self.etcd = self._spawn(
                "etcd", "etcd", "--data-dir", self.folder / "etcd", "--listen-client-urls", client,
                "--advertise-client-urls", client, "--listen-peer-urls", peer,
                "--initial-advertise-peer-urls", peer, "--initial-cluster", f"default={peer}")
            for node in self.nodes:
                self.start(node)
            leader = self.safe_leader()
            leader.sql("CREATE USER acuityd PASSWORD 'secret'")
            leader.sql("CREATE DATABASE acuityd OWNER acuityd")
            undo.pop_all()
        return self

    def __exit__(self, failure, *_):
        for node in self.nodes:
            self.kill(node)
            if failure:
                print((self.folder / f"{node.name}.log").read_text()[-1500:])
        self.etcd.kill()
        self.etcd.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _spawn(self, name, *command):
        with open(self.folder / f"{name}.log", "ab") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, **AS_OWNER)

    def start(self, node):
        data = self.folder / node.name
        config = yaml.safe_load((EXAMPLES / "patroni.yml").read_text()
                                .replace("10.1.2.21:8008", f"{HOST}:{node.api}")
                                .replace("10.1.2.21:5432", f"{HOST}:{node.port}")
                                .replace("10.1.2.0/24", f"{HOST}/32")
                                .replace("/var/lib/postgresql/acuityd", f"{data}")
                                .replace("/etc/patroni/db1.pem", f"{self.folder}/cert")
                                .replace("/etc/patroni/db1.key", f"{self.folder}/key"))
        config |= {"name": node.name, "etcd3": {"hosts": [f"{HOST}:{self.etcd_port}"]},
                   "watchdog": {"mode": "off"}}
        config["bootstrap"]["initdb"].append("no-sync")
        config["postgresql"]["parameters"]["unix_socket_directories"] = ""
        assert "10.1.2." not in (text := json.dumps(config))
        (path := self.folder / f"{node.name}.yaml").write_text(text)
        path.chmod(0o644)
        node.patroni = self._spawn(node.name, "patroni", path)

    def kill(self, node):
        """As if its machine had lost power."""
        if not node.patroni:
            return
        node.patroni.kill()
        node.patroni.wait()
        node.patroni = None
        with contextlib.suppress(FileNotFoundError):
            power_off(int((self.folder / node.name / "postmaster.pid").read_text().split()[0]))

    def _members(self):
        for node in self.nodes:
            with contextlib.suppress(OSError):
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with direct.open(f"http://{HOST}:{node.api}/cluster", timeout=2) as reply:
                    return json.load(reply)["members"]
        return []

    def safe_leader(self):
        """Waits until both other nodes follow a leader, one of them synchronously."""
        def leader():
            roles = {member["role"]: member["name"] for member in self._members()
                     if member["state"] == "running"}
            found = [node for node in self.nodes if node.name == roles.get("leader")]
            return ("sync_standby" in roles and found and found[0].sql(
                "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'") == [(2,)]
                and found[0])
        return wait_until(leader, "a leader with its standbys", 240, interval=0.5)


@contextlib.contextmanager
def haproxy(folder, pair):
    """Gives the port on which it takes the feed."""
    port = free_port()
    text = (EXAMPLES / "haproxy.cfg").read_text().replace("10.1.2.10:2575", f"{HOST}:{port}")
    for daemon in pair.both:
        text = re.sub(r"10\.1\.2\.1\d:2575 check port 9575",
                      f"{HOST}:{daemon.port} check port {daemon.http_port}", text, count=1)
    assert "10.1.2." not in text
    (folder / "haproxy.cfg").write_text("global\n    maxconn 100\n    noreuseport\n" + text)
    command = ["/usr/sbin/haproxy", "-q", "-db", "-f", folder / "haproxy.cfg"]
    with subprocess.Popen(command) as proxy:
        try:
            yield port
        finally:
            proxy.kill()
