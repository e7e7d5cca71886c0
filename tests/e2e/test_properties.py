"""Properties of generated feeds, against a plain model of the rules that keeps no state."""

import random

import pytest

from messages import (NORMAL, adt, iso, obx, oru, pick, pid, pv1, score, segment, stamp, standing)

# Values with their points on the RCP's chart.
POINTS = {"resp_rate": {16: 0, 10: 1, 22: 2, 28: 3}, "spo2": {98: 0, 94: 1, 92: 2, 85: 3},
          "oxygen_flow": {0: 0, 4: 2}, "systolic_bp": {120: 0, 105: 1, 95: 2, 80: 3},
          "pulse": {70: 0, 100: 1, 120: 2, 140: 3}, "temperature": {37: 0, 38.5: 1, 40: 2},
          "consciousness": {"A": 0, "V": 3}}
SEEDS = range(12)


def draw_sets(rng, count):
    """{minute: (status, readings)}, with gaps on both sides of each window."""
    sets, minute = {}, 0
    for _ in range(count):
        minute += rng.choice([1, 7, 20, 59, 60, 61, 300, 1400])
        concepts = rng.sample(sorted(POINTS), rng.choice([1, 3, 6, 7]))
        sets[minute] = (rng.choice("FFR"), {c: rng.choice(list(POINTS[c])) for c in concepts})
    return sets


def model_points(sets, concept, now):
    def latest(status):
        times = [t for t, (s, readings) in sets.items() if t <= now and s == status
                 and concept in readings]
        return (max(times), POINTS[concept][sets[max(times)][1][concept]]) if times else None

    charted, monitored = latest("F"), latest("R")
    if charted and monitored and monitored < charted:
        monitored = None
    return max((points for time, points in filter(None, (charted, monitored))
                if now - time <= (1440 if concept == "oxygen_flow" and points else 60)),
               default=None)


def model(sets):
    """{time: (least total, parameters missing)}"""
    points = {now: [model_points(sets, concept, now) for concept in POINTS] for now in sets}
    return {iso(now): (sum(filter(None, parts)), parts.count(None))
            for now, parts in points.items()}


def outcome(messages):
    return {key[3]: (result["value"], len(result["missing"]))
            for key, result in standing(score(messages)).items()}


def written(sets, **options):
    return [oru(minute, readings, status=status, sent=10**6, **options)
            for minute, (status, readings) in sets.items()]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_of_arrival_ends_with_the_model_s_results(seed):
    rng = random.Random(seed)
    sets = draw_sets(rng, 150)
    messages = [adt("A01", 0), *written(sets, visit=rng.choice([pv1(), ""]))]
    assert outcome(messages) == model(sets)
    rng.shuffle(messages)
    assert outcome(messages) == model(sets)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_feed_with_errors_and_their_corrections_ends_where_the_clean_feed_does(seed):
    rng = random.Random(seed)
    sets = {minute: ("F", readings) for minute, (_, readings) in draw_sets(rng, 80).items()}
    placed = []
    for index, (minute, (_, readings)) in enumerate(sets.items()):
        wrong = {concept: rng.choice([*POINTS[concept], "?"]) for concept in readings}
        order = f"SET{minute}"
        error, *repairs = rng.choice([
            [oru(minute, readings)],
            [oru(minute, wrong), oru(minute, readings, status="C")],
            [oru(minute + 0.5, wrong), oru(minute + 0.5, wrong, status="W"), oru(minute, readings)],
            [oru(minute - 0.25, wrong, order=order), oru(minute, readings, order=order, status="C")],
            [oru(minute, readings, visit=pv1(order)),
             adt("A42", minute, f"MRG|||||{order}")],
            [oru(minute, readings, who=pid(order)), adt("A40", minute, f"MRG|{order}", visit="")],
        ])
        delay = rng.uniform(0.1, 9)
        placed += [(index, error), *((index + delay, repair) for repair in repairs)]
        placed += [(index + 20, error)] * (rng.random() < 0.2)
    placed.sort(key=lambda pair: pair[0])
    assert outcome([adt("A01", 0), *(message for _, message in placed)]) == model(sets)


def any_event(rng, minute):
    def number(prefix):
        return rng.choice([f"{prefix}1", f"{prefix}2", f"{prefix}3", ""])

    at = minute + rng.choice([0, 0, 0, -500, -90000])
    who = pid(rng.choice("123"), rng.choice(["19580412"] * 8 + ["", "20200101"]),
              rng.choice(["A", "A", "B", ""]), {18: number("AC")})
    visit = pv1(number("V"), rng.choice(["E", "E", "I", "I", "O", "P", ""]),
                fields={44: rng.choice(["", stamp(at), stamp(at - 900)])})
    if rng.random() < 0.5:
        return oru(at - at % 30, NORMAL | {"pulse": rng.choice([70, 140]), "triage_category": 1},
                   who=who, visit=visit, status=rng.choice("FFFCDR"), order=number("O"))
    trigger = rng.choice("01 01 02 03 03 04 04 05 06 07 08 11 13 16 23 29 31 38 40 41 42 44 45 47"
                         " 50".split())
    prior = segment("MRG", {1: rng.choice("123"), 3: number("AC"), 5: number("V")})
    return adt(f"A{trigger}", at, prior, "DG1|1||E11.9^^I10", obx("pulse", 99, at),
               who=who, visit=visit)


@pytest.mark.parametrize("seed", SEEDS)
def test_under_any_events_each_result_is_replaced_at_most_once_and_deletion_leaves_none(seed):
    rng = random.Random(seed)
    messages = [any_event(rng, 100 * n) for n in range(500)]
    messages += [adt("A29", 10**6, who=pid(number, authority=authority), visit="")
                 for number in "123" for authority in ("A", "B", "")]
    results = score(messages)
    place = {result["id"]: index for index, result in enumerate(results)}
    replaced = [(result["replaces"], index) for index, result in enumerate(results)
                if "replaces" in result]
    assert len(place) == len(results) > 300
    assert len(dict(replaced)) == len(replaced)
    assert all(place[earlier] < index for earlier, index in replaced)
    assert standing(results) == {}
    assert pick(score(messages), "id") == list(place)
