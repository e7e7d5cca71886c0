"""A power cut at any instant loses nothing that was acknowledged, and changes no result."""

import random
import re
import shutil

import pytest

from daemon import Daemon, Destination, control_id
from faults import preloaded
from power import TracedDaemon
from traffic import SEED, scale, send_with_retries, site, wait_for_last, ward_feed


def acknowledged(sent):
    return [found.decode() for found in re.findall(rb"\rMSA\|AA\|(\w+)", sent)]


def carry_on(folder, sent, feed, results):
    """As an engine does, this sends again only what was not acknowledged."""
    accepted = acknowledged(sent)
    with Destination() as ward, Daemon(folder, site(ward)) as daemon:
        assert daemon.stored_ids()[:len(accepted)] == accepted, "acknowledged messages were lost"
        send_with_retries(daemon, feed[len(accepted):], window=30)
        if results[-1].encode() not in sent:
            wait_for_last(ward)
    assert daemon.stored_ids() == list(map(control_id, feed))
    before = [result for result in results if result.encode() in sent]
    assert list(dict.fromkeys(before + ward.distinct())) == results
    shutil.rmtree(folder)


def cut_a_run(tmp_path, cuts, env=None, until=None, messages=60):
    feed = ward_feed(messages)
    with Destination() as ward, TracedDaemon(tmp_path, site(ward), env) as daemon:
        daemon.feed(feed[:messages // 2])
        send_with_retries(daemon, feed[messages // 2:], window=7)
        results = wait_for_last(ward)
    count = 0
    for count, (folder, sent) in enumerate(daemon.cuts(random.Random(SEED), cuts, tmp_path, until),
                                           1):
        carry_on(folder, sent, feed, results)
    print(f"{count} power cuts")
    assert count >= min(cuts, 16)


def test_power_cuts_under_a_live_feed(tmp_path):
    cut_a_run(tmp_path, scale(16, 500), messages=scale(60, 600))


def test_power_cuts_during_the_first_start(tmp_path):
    cut_a_run(tmp_path, scale(24, 500), until=b"MSA|AA|", messages=8)


@pytest.mark.parametrize("setting", ["OFF", "NORMAL"])
def test_the_cuts_catch_a_store_that_does_not_flush_each_commit(tmp_path, setting):
    with pytest.raises(AssertionError, match="acknowledged messages were lost|is damaged"):
        cut_a_run(tmp_path, 16, preloaded(SYNCHRONOUS=setting))
