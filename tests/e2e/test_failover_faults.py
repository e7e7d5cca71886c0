"""Under load, whatever befalls a daemon, its links or PostgreSQL's leader, a destination ends with
the results of an unbroken run. These mostly wait, so they are left to `make test-failover` and
`make torture`. Only the second holds the pauses to their limits, as a busy machine lengthens them.
"""

import collections
import contextlib
import os
import random
import signal
import time

import pytest

from daemon import frame, wait_until
from messages import NORMAL, oru, pid, pv1
from pairs import (LONGEST_PAUSE, Engine, Pair, TimedDestination, cancel_waits,
                   check_against_unbroken_run, longest_pause, site_for, stalled_replication,
                   wait_for_flow)
from patroni import Cluster, haproxy
from postgres import Server, shared_server
from relay import Relay
from traffic import SEED, TORTURE, accepts, scale, site

pytestmark = pytest.mark.skipif(not TORTURE and not os.environ.get("ACUITY_FAILOVER"),
                                reason="it is run by make test-failover")


class Scene:
    """What a fault acts on. Each daemon has its own links to the database and the destination."""

    def __init__(self, server, pair, links, engine, ward, rng):
        self.server, self.engine, self.ward, self.rng = server, engine, ward, rng
        self.active, self.standby = pair.settled()
        self.to_database, self.to_ward = links[pair.both.index(self.active)]

    def wait_for_takeover(self):
        wait_until(self.standby.is_active, "the takeover", LONGEST_PAUSE)
        wait_for_flow(self.engine, self.ward)

    def linger(self, most_seconds):
        time.sleep(self.rng.uniform(0, most_seconds))


def kill(scene):
    scene.active.kill()
    scene.wait_for_takeover()
    scene.active.start()


def stop(scene):
    scene.active.stop()
    scene.wait_for_takeover()
    scene.active.start()


def kill_the_standby(scene):
    scene.standby.kill()
    scene.standby.start()


def kill_both(scene):
    for daemon in scene.active, scene.standby:
        daemon.kill()
    for daemon in scene.active, scene.standby:
        daemon.start()


def freeze(scene):
    scene.active.signal(signal.SIGSTOP)
    scene.wait_for_takeover()
    scene.active.signal(signal.SIGCONT)
    wait_until(lambda: not scene.active.is_active(), "it to step down")


def freeze_briefly(scene):
    scene.active.signal(signal.SIGSTOP)
    scene.linger(16)
    scene.active.signal(signal.SIGCONT)


def freeze_and_lose_the_session(scene):
    scene.active.signal(signal.SIGSTOP)
    scene.to_database.cut_and_tell_target()
    scene.wait_for_takeover()
    scene.active.signal(signal.SIGCONT)
    scene.linger(2)
    scene.to_database.mend()


def cut_from_the_database(scene):
    scene.to_database.cut()
    scene.wait_for_takeover()
    scene.to_database.mend()


def cut_from_everything(scene):
    scene.to_ward.cut()
    cut_from_the_database(scene)
    scene.to_ward.mend()


def lose_the_session_unawares(scene):
    scene.to_database.cut_and_tell_target()
    scene.wait_for_takeover()
    scene.to_database.mend()


def reset_the_links(scene):
    scene.to_database.reset()
    scene.to_ward.reset()


def kill_in_mid_commit(scene):
    with stalled_replication(scene.server.sql):
        scene.active.kill()
        cancel_waits(scene.server.sql)
        scene.linger(1)
    scene.wait_for_takeover()
    scene.active.start()


def freeze_in_mid_commit(scene):
    with stalled_replication(scene.server.sql):
        scene.active.signal(signal.SIGSTOP)
    scene.wait_for_takeover()
    scene.active.signal(signal.SIGCONT)


def cancel_in_mid_commit(scene):
    with stalled_replication(scene.server.sql):
        cancel_waits(scene.server.sql)
        scene.linger(1)


LIMITS = {kill: 5, stop: 5, kill_the_standby: 5, kill_both: 5, reset_the_links: 5,
          kill_in_mid_commit: 5, cancel_in_mid_commit: 5, freeze: 30, freeze_briefly: 30,
          freeze_and_lose_the_session: 30, freeze_in_mid_commit: 30, cut_from_the_database: 30,
          cut_from_everything: 30, lose_the_session_unawares: 30}  # in seconds


def faults_of(run):
    if TORTURE:
        return random.Random(SEED * 100 + run).choices([kill, kill, *LIMITS], k=50)
    return [[kill, freeze_in_mid_commit, kill_in_mid_commit, freeze_and_lose_the_session],
            [stop, cut_from_everything, cancel_in_mid_commit, lose_the_session_unawares]][run]


def report(pauses, limits):
    for name, seconds in sorted(pauses.items()):
        print(f"{name}: {len(seconds)} times, with a pause of at most {max(seconds):.1f} seconds")
    assert not TORTURE or all(max(pauses[name]) <= limits[name] for name in pauses)


@pytest.mark.parametrize("run", range(scale(2, 4)))
def test_faults_of_the_daemons_and_their_links(tmp_path, run):
    rng, faults, pauses = random.Random(SEED + run), faults_of(run), collections.defaultdict(list)
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Server())
        stack.enter_context(server.synchronous_standby())
        ward = stack.enter_context(TimedDestination())
        links = [[stack.enter_context(contextlib.closing(Relay(target.port)))
                  for target in (server, ward)] for _ in range(2)]
        pair = Pair(tmp_path, {}, *(f"{server.address} port={link.port}" for link, _ in links))
        for daemon, (_, to_ward) in zip(pair.both, links):
            daemon.configure(site_for(ward, to_ward.port))
        stack.enter_context(pair)
        engine = stack.enter_context(
            Engine([daemon.port for daemon in pair.both], 1000 * len(faults) + 2000, SEED + run))
        for fault in faults:
            scene = Scene(server, pair, links, engine, ward, rng)
            wait_for_flow(engine, ward)
            scene.linger(0.5)
            began = time.monotonic()
            fault(scene)
            wait_for_flow(engine, ward)
            pauses[fault.__name__].append(longest_pause(engine, ward, began))
        check_against_unbroken_run(tmp_path, engine, ward, pair.first)
    report(pauses, {fault.__name__: seconds for fault, seconds in LIMITS.items()})


def kill_the_leader(cluster, leader, _):
    cluster.kill(leader)


def kill_the_leader_in_mid_commit(cluster, leader, _):
    with stalled_replication(leader.sql):
        cluster.kill(leader)


def kill_the_leader_once_an_unreplicated_commit_shows(cluster, leader, active):
    """The next daemon can read that commit, and is sent its messages again."""
    with stalled_replication(leader.sql):
        active.kill()
        cancel_waits(leader.sql)
        time.sleep(3)
        cluster.kill(leader)
    active.start()


def test_the_loss_of_the_leader_behind_haproxy(tmp_path):
    faults = [kill_the_leader_once_an_unreplicated_commit_shows, kill_the_leader,
              kill_the_leader_in_mid_commit] * 4
    pauses = collections.defaultdict(list)
    with contextlib.ExitStack() as stack:
        cluster, ward = stack.enter_context(Cluster()), stack.enter_context(TimedDestination())
        pair = stack.enter_context(Pair(tmp_path, site_for(ward), cluster.address))
        port = stack.enter_context(haproxy(tmp_path, pair))
        engine = stack.enter_context(Engine([port], scale(10_000, 100_000), SEED, patience=60))
        leader = None
        for fault in faults[:scale(1, 10)]:
            if leader:
                cluster.start(leader)
            leader, (active, _) = cluster.safe_leader(), pair.settled()
            wait_for_flow(engine, ward)
            began = time.monotonic()
            fault(cluster, leader, active)
            wait_for_flow(engine, ward)
            pauses[fault.__name__].append(longest_pause(engine, ward, began))
        check_against_unbroken_run(tmp_path, engine, ward, pair.first)
        assert not any("has lost messages" in daemon.log() for daemon in pair.both)
    report(pauses, dict.fromkeys(pauses, 45))


def test_a_daemon_that_is_busy_with_one_huge_message_is_not_taken_for_dead(tmp_path):
    """Each patient in it needs reads, and there can be no heartbeat until its commit."""
    parts = [oru(5, NORMAL, who=pid(number), visit=pv1(number)) for number in range(600)]
    message = parts[0] + "".join(part.partition("\r")[2] for part in parts[1:])
    address, link = shared_server().place(tmp_path), Relay(shared_server().port)
    with (Pair(tmp_path, site(), f"{address} port={link.port}", address) as pair,
          pair.first.connect() as sender):
        link.delay = 0.1
        sender.write(frame(message))
        time.sleep(18)
        assert pair.second.stored_ids() == []
        link.delay = 0
        assert accepts(sender.read(), message) and "being ended" not in pair.second.log()
    link.close()
