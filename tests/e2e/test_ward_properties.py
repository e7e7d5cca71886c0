"""Seeded mixes of ward events, through a real daemon to a real destination."""

import contextlib
import itertools
import json
import random

import hl7
import pytest

from daemon import field, wait_until
from messages import NORMAL, adt, oru, pid, pv1, replay, score
from stories import EVENTS, Imported, Story
from traffic import SEED, scale
from wards import (HOUR, ORDER_CODES, SITE, Hospital, Sent, chains, coded, in_local_time, now,
                   on_file, on_show, order, sent_by)


def seeds(quick):
    return range(1000 * SEED, 1000 * SEED + scale(quick, 25 * quick))


def assert_well_formed(results):
    assert len({result.id for result in results}) == len(results), "an id carried two contents"
    for result in results:
        parsed = hl7.parse(result.text)
        assert (parsed["MSH.9"], parsed["MSH.10"]) == ("ORU", result.id)
        assert 0 < len(str(parsed.segment("OBR")[3])) <= 22
    for chain in chains(results):
        reported = [result.reported for result in chain]
        assert reported == sorted(reported), chain


def tell(hospital, stories, rng):
    """Each round takes every patient one chapter on, and may end in a restart."""
    for chapters in itertools.zip_longest(*(story.chapters() for story in stories), fillvalue=[]):
        runs = [[list(run) for _, run in itertools.groupby(chapter, type)] for chapter in chapters]
        for turn in itertools.zip_longest(*runs, fillvalue=[]):
            texts = [text for run in turn for text in run]
            if extract := [text for text in texts if isinstance(text, Imported)]:
                hospital.load(extract)
            hospital.daemon.feed(text for text in texts if not isinstance(text, Imported))
        if restart := rng.choice([None, hospital.daemon.stop, hospital.daemon.kill]):
            restart()
            hospital.daemon.start()


def lost(stories, results):
    """The stories whose sick set is not on file, flagged and right, with what is there instead."""
    held = {}
    for result in on_file(results):
        if "^^^GENERAL^MR" in field(result.text, "PID", 3).split("~")[0]:
            held.setdefault((result.patient, result.time), []).append(result)
    found = {story: [result for at in story.times for result in held.get((story.number, at), [])]
             for story in stories}
    return [f"{story}: wanted {story.total}, and has {results}" for story, results in found.items()
            if [(result.total, bool(result.alert)) for result in results] != [(story.total, True)]]


@pytest.mark.parametrize("seed", seeds(2))
def test_whatever_came_before_a_sick_set_arrives_flagged_and_right(tmp_path, seed):
    rng = random.Random(seed)
    mixes = [[each] for each in EVENTS]
    mixes += [rng.sample(EVENTS, rng.randint(2, 5)) for _ in range(220 - len(mixes))]
    stories = [Story(1000 + n, mix, random.Random(rng.random())) for n, mix in enumerate(mixes)]
    with Hospital(tmp_path, timezone="Europe/London") as hospital:
        tell(hospital, stories, rng)
        with contextlib.suppress(AssertionError):  # a rebuild may still be running
            wait_until(lambda: not lost(stories, hospital.feed()))
        results = hospital.feed()
    failures = lost(stories, results)
    assert not failures, f"{len(failures)} of {len(stories)}:\n" + "\n".join(failures)
    assert_well_formed(results)


PULSE = {"code": "HR", "concept": "pulse"}
PRESSURE = {"code": "SBP", "concept": "systolic_bp", "unit": "mm[Hg]"}
FAULTS = ["codes", "units", "orders", "senders", "timezone"]


def site_with(faults):
    rules = [PULSE | ({"concept": "resp_rate"} if "codes" in faults else {}),
             PRESSURE | ({"unit": "kPa"} if "units" in faults else {}),
             *([{"code": "REFERRAL", "concept": "end_of_life"}] if "orders" in faults
               else ORDER_CODES)]
    return {"mapping": {"observations": rules},
            "senders": [{"application": "BEDSIDE", "device": "senders" not in faults}],
            "timezone": "Asia/Dubai" if "timezone" in faults else "Asia/Kolkata"}


def stay_in_local_codes(number, faults, rng):
    names, at = {"who": pid(number), "visit": pv1(f"V{number}")}, now() - 20 * HOUR
    yield adt("A01", at, **names)
    for _ in range(rng.randint(1, 5)):
        at += rng.randint(20, 3 * HOUR)
        if rng.random() < 0.25:
            code = rng.choice(["SCALE2", "SCALE2", "REFERRAL", "EOL"])
            yield order(at - 10, code, placer=f"P{at}", **names)
        readings = NORMAL | {"resp_rate": rng.randint(10, 28), "spo2": rng.randint(86, 99),
                             "oxygen_flow": rng.choice([0, 2]), "pulse": None, "systolic_bp": None}
        yield oru(at, readings, coded("HR^^L", rng.randint(45, 140)),
                  coded("SBP^^L", rng.randint(85, 150)), **names)
        if rng.random() < 0.2:
            yield oru(at, {"spo2": rng.randint(86, 99)}, status="C", sent=at + 5, **names)
    if "senders" in faults and rng.random() < 0.5:
        yield sent_by("BEDSIDE", oru(at + 10, {"resp_rate": 16, "spo2": 92}, **names))


def figures(result):
    return result.time, result.total, result.lines.get("NEWS2_PARTIAL")


def current(results):
    """What is on show, but for notices that a patient is not scored."""
    return {patient: (*figures(result), result.alert)
            for patient, result in on_show(results).items()
            if "NEWS2_NOT_SCORED" not in result.lines}


@pytest.mark.parametrize("seed", seeds(8))
def test_after_a_mapping_is_mended_the_record_shows_what_a_fresh_run_would(tmp_path, seed):
    rng = random.Random(seed)
    faults = [FAULTS[seed % 8]] if seed % 8 < len(FAULTS) else rng.sample(FAULTS, rng.randint(2, 5))
    feed = [in_local_time(text, "Asia/Kolkata") for number in range(100)
            for text in stay_in_local_codes(number, faults, rng)]
    config = json.dumps(SITE | site_with([]))
    fresh = [Sent(text) for text in replay(feed, config, "--hl7").split("\n") if text]
    stopped = {each["patient"] for each in score(feed, config) if each["status"] == "not_scored"}
    expected = current([result for result in fresh if result.patient not in stopped])

    with Hospital(tmp_path, {"send_incomplete": "always"}, **site_with(faults)) as hospital:
        assert current(hospital.feed(*feed)) != expected
        before = len(hospital.destination.received)
        hospital.mend(**site_with([]))
        if (seed + seed // 8) % 2:
            wait_until(lambda: len(hospital.destination.received) > before, "the rebuild")
            hospital.daemon.kill()
            hospital.daemon.start()
        with contextlib.suppress(AssertionError):
            wait_until(lambda: current(hospital.feed()) == expected)
        results = hospital.feed()
    assert current(results) == expected, faults
    right = {(result.patient, figures(result)) for result in on_file(fresh)}
    assert [result for result in on_file(results) if "NEWS2_NOT_SCORED" not in result.lines
            and (result.patient, figures(result)) not in right] == []
    assert_well_formed(results)
