"""Properties of generated feeds, against a plain model of the rules that keeps no state."""

import random

import pytest

from messages import (NORMAL, adt, iso, message, obx, oru, pick, pid, pv1, score, segment, stamp,
                      standing)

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
            [oru(minute - 0.25, wrong, order=order),
             oru(minute, readings, order=order, status="C")],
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


SITE = """
history_since: 2020-01-01
mapping:
  observations: [{code: SCALE, concept: spo2_scale}, {code: EOL, concept: end_of_life}]
  fields: {referral_source: {from: PV1-14, values: {GP: gp}, default: other}}
"""


def any_chart_entry(rng, minute):
    """Readings of every sort, close enough in time to meet those of other messages."""
    values = {concept: [*points, "?"] for concept, points in POINTS.items()} | {
        "gcs": [15, 8], "on_oxygen": ["RA", "2L NC"], "triage_category": [1, 3, "?"]}
    at = minute - rng.choice([0, 0, 30, 90, 1400])
    lines = [obx(concept, rng.choice(values[concept]), at + rng.choice([0, 0, 0, 3]),
                 rng.choice("FFFFFRRCD")) for concept in rng.sample(sorted(values), 8)]
    code, value = rng.choice([("SCALE", 1), ("SCALE", 2), ("EOL", "N"), ("EOL", "Y"),
                              ("82810-3", "N"), ("82810-3", "Y"), *[("OTHER", "")] * 20])
    return oru(at, {}, *lines, f"OBX|1|ST|{code}||{value}||||||{rng.choice('FFD')}", sent=minute,
               who=pid(rng.choice("123"), "", rng.choice(["A", ""])), order=f"O{rng.randrange(40)}",
               visit=pv1(rng.choice(["V1", "V2", "V3", ""]), rng.choice(["E", "I", ""])))


@pytest.mark.parametrize("seed", SEEDS)
def test_under_any_events_working_everything_out_again_changes_nothing(seed):
    """A birth date that is cleared and given again has every result worked out twice more."""
    rng = random.Random(seed)
    messages = [rng.choice([any_event, any_chart_entry])(rng, 30 * n) for n in range(200)]
    messages = [text.replace("20200101", "").replace("19580412", "") for text in messages]

    def births(date, minute):
        return [message("ADT^A31", minute, pid(number, date, authority))
                for number in "123" for authority in ("A", "B", "")]

    def findings(feed):
        passing = {"historical", "after_discharge", "unmatched"}
        results = score(feed, SITE)
        replaced = set(pick(results, "replaces"))
        return sorted((result["score"], result["time"], result["value"], result["missing"],
                       sorted(set(result["flags"]) - passing))
                      for result in results if "value" in result and result["id"] not in replaced)

    messages = [*births("19580412", 10**5), *(text for text in messages if "^A29" not in text)]
    before = findings(messages)
    assert len(before) > 20
    assert findings([*messages, *births('""', 10**5 + 1), *births("19580412", 10**5 + 2)]) == before


def draw_attendances(rng):
    """One patient's visits: some admitted, under the same number or another, and some cancelled."""
    messages, minute = [], 0
    for number in range(6):
        minute += rng.choice([2000, 90000, 600000])
        emergency = pv1(f"E{number}", "E", fields={14: rng.choice(["GP", "SELF"])})
        ward = pv1(rng.choice([f"E{number}", f"I{number}"]), "I", fields={14: "ER"})
        mistake = pv1(f"X{number}", "I")
        messages += [adt("A04", minute, segment("PV2", {38: rng.choice("AF")}), visit=emergency),
                     oru(minute + 9, NORMAL | {"triage_category": 1, "oxygen_flow": 2},
                         visit=emergency)]
        admission = [adt("A06" if f"E{number}" in ward else "A01", minute + 200, visit=ward),
                     oru(minute + 210, NORMAL | {"oxygen_flow": None}, visit=ward),
                     adt("A03", minute + 900, visit=ward)]
        cancelled = [adt("A01", minute + 150, visit=mistake),
                     adt("A11", minute + 250, visit=mistake)]
        left = [adt("A03", minute + 180, visit=emergency)]
        messages += rng.choice([left, admission, left + admission, admission + cancelled])
    return messages


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_of_a_patient_s_attendances_ends_with_the_same_results(seed):
    def ending(messages):
        return {key: (result["value"], result["missing"], set(result["flags"]) - {"historical"})
                for key, result in standing(score(messages, SITE)).items()}

    rng = random.Random(seed)
    messages = draw_attendances(rng)
    assert ending(rng.sample(messages, len(messages))) == ending(messages)
