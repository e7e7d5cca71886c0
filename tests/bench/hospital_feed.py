"""Writes an invented hospital's HL7 feed to standard output: one message a line, in time order.

Emergency arrivals are triaged, some are admitted, observed every few hours, tested and
discharged. The mix is for load and soak runs; it has no clinical truth in it.
The site fields that it uses are mapped by hospital.yaml.
"""

import argparse
import heapq
import itertools
import random
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta

Event = tuple[datetime, str, list[str]]

START = datetime(2026, 1, 5)
AWAKE = ["A^Alert^L"] * 30 + ["C^New confusion^L", "V^Voice^L"]
DIAGNOSES = ["E11.9", "E11.65", "I50.9", "J18.9", "J44.1", "N39.0", "I21.4", "S72.00", "K92.2"]


def stamp(when: datetime) -> str:
    return when.strftime("%Y%m%d%H%M%S+0000")


def segment(name: str, fields: dict[int, object]) -> str:
    return "|".join([name] + [str(fields.get(i, "")) for i in range(1, max(fields) + 1)])


def report(order: str, when: datetime, rows: list[tuple[str, str, object, str]]) -> list[str]:
    obr = segment("OBR", {1: 1, 3: f"{order}-{when:%j%H%M%S}", 4: f"{order}^{order}^L",
                          7: stamp(when), 25: "F"})
    return [obr] + [
        segment("OBX", {1: i, 2: kind, 3: f"{code}^LN", 5: value, 6: unit, 11: "F",
                        14: stamp(when)})
        for i, (kind, code, value, unit) in enumerate(rows, 1)
    ]


def vitals(rng: random.Random, ill: float) -> list[tuple[str, str, object, str]]:
    return [
        ("NM", "9279-1^Respiratory rate", max(7, round(rng.gauss(16 + 9 * ill, 2))), "/min"),
        ("NM", "59408-5^Oxygen saturation", min(100, round(rng.gauss(98 - 7 * ill, 1.5))), "%"),
        ("NM", "3151-8^Inhaled oxygen flow rate",
         rng.choice([2, 4, 10]) if rng.random() < ill else 0, "L/min"),
        ("NM", "8480-6^Systolic blood pressure", round(rng.gauss(132 - 30 * ill, 13)), "mm[Hg]"),
        ("NM", "8462-4^Diastolic blood pressure", round(rng.gauss(74 - 15 * ill, 6)), "mm[Hg]"),
        ("NM", "8867-4^Heart rate", round(rng.gauss(76 + 42 * ill, 9)), "/min"),
        ("NM", "8310-5^Body temperature", f"{rng.gauss(36.8 + 1.6 * ill, 0.4):.1f}", "Cel"),
        ("CWE", "67775-7^Level of responsiveness", rng.choice(AWAKE), ""),
    ]


def bloods(rng: random.Random, ill: float) -> list[tuple[str, str, object, str]]:
    return [
        ("NM", "1988-5^C reactive protein", round(rng.uniform(2, 20 + 250 * ill)), "mg/L"),
        ("NM", "22664-7^Urea", f"{rng.uniform(3, 8 + 15 * ill):.1f}", "mmol/L"),
        ("NM", "62238-1^eGFR", round(rng.uniform(85 - 70 * ill, 90)), "mL/min/{1.73_m2}"),
        ("NM", "751-8^Neutrophils", f"{rng.uniform(2, 7 + 9 * ill):.2f}", "10*9/L"),
        ("NM", "731-0^Lymphocytes", f"{rng.uniform(0.4, 2.8):.2f}", "10*9/L"),
        ("NM", "2951-2^Sodium", round(rng.gauss(139, 3)), "mmol/L"),
        ("NM", "2823-3^Potassium", f"{rng.gauss(4.2, 0.4):.1f}", "mmol/L"),
        ("NM", "718-7^Haemoglobin", round(rng.gauss(130, 15)), "g/L"),
    ]


def attendance(rng: random.Random, visit: int, patient: int, arrived: datetime) -> Iterator[Event]:
    born = datetime(1930, 1, 1) + timedelta(days=patient * 7919 % 27000)
    pid = segment("PID", {1: 1, 3: f"{patient:08}^^^GENERAL^MR", 5: f"SAMPLE{patient}^ALEX",
                          7: f"{born:%Y%m%d}", 8: "FM"[patient % 2],
                          11: f"{patient % 200} Test Street^^Testville^^ZZ99 3VZ"})
    ill = rng.betavariate(1.2, 4)
    pv1: dict[int, object] = {1: 1, 2: "E", 3: "ED^^^GENERAL", 4: "E",
                              14: rng.choice(["GP", "SELF", "SELF", "SELF"]),
                              19: f"V{visit:09}^^^GENERAL^VN", 44: stamp(arrived)}

    def adt(trigger: str, when: datetime, *more: str) -> Event:
        event = f"EVN|{trigger}|{stamp(when)}"
        return when, f"ADT^{trigger}", [event, pid, segment("PV1", pv1), *more]

    def oru(order: str, when: datetime, rows: list[tuple[str, str, object, str]]) -> Event:
        return when, "ORU^R01", [pid, segment("PV1", pv1), *report(order, when, rows)]

    yield adt("A04", arrived, segment("PV2", {38: "A" if rng.random() < 0.15 + ill else "F"}))
    when = arrived + timedelta(minutes=rng.uniform(3, 20))
    category = max(1, min(5, round(rng.gauss(4.3 - 3.5 * ill, 0.6))))
    triage = ("NM", "11283-9^Acuity assessment", category, "")
    yield oru("TRIAGE", when, [triage, *vitals(rng, ill)])
    when += timedelta(hours=rng.uniform(1, 4))
    coded = []
    if rng.random() < 0.1 + ill:
        pv1.update({2: "I", 3: f"W{rng.randint(1, 30)}^^{rng.randint(1, 28)}^GENERAL"})
        yield adt("A06", when)
        if rng.random() < 0.05:
            yield oru("PCR", when + timedelta(minutes=5),
                      [("CWE", "94500-6^SARS-CoV-2 RNA", "260373001^Detected^SCT", "")])
        for round_number in range(rng.randint(3, 40)):
            when += timedelta(hours=rng.uniform(2, 6))
            ill = min(1, max(0, ill + rng.gauss(-0.01, 0.05)))
            yield oru("VITALS", when, vitals(rng, ill))
            if round_number % 6 == 0:
                yield oru("BLOODS", when + timedelta(minutes=40), bloods(rng, ill))
            if rng.random() < 0.1:
                pv1[3] = f"W{rng.randint(1, 30)}^^{rng.randint(1, 28)}^GENERAL"
                yield adt(rng.choice(["A02", "A08"]), when + timedelta(minutes=50))
        when += timedelta(hours=2)
        coded = [segment("DG1", {1: i, 3: f"{code}^^I10", 6: "F", 15: i})
                 for i, code in enumerate(rng.sample(DIAGNOSES, 3), 1)]
    pv1.update({36: "01", 45: stamp(when)})
    yield adt("A03", when, *coded)


def untidied(rng: random.Random, event: Event) -> list[Event]:
    """A set of observations is entered late, or has its pulse corrected or deleted afterwards."""
    when, kind, segments = event
    pulse = next((line.split("|") for line in segments if "|8867-4^" in line), None)
    later = when + timedelta(minutes=rng.uniform(10, 480))
    if not pulse:
        return [event]
    if rng.random() < 0.5:
        return [(later, kind, segments)]
    pulse[5], pulse[11] = str(rng.randint(40, 140)), rng.choice("CCCD")
    return [event, (later, kind, [*segments[:3], "|".join(pulse)])]


def events(seed: int, arrivals_per_day: int, untidy: float = 0) -> Iterator[Event]:
    rng, mishaps = random.Random(seed), random.Random(-seed - 1)
    queue: list[Event] = []
    free_from: dict[int, datetime] = {}
    now = START
    for visit in itertools.count(1):
        now += timedelta(days=rng.expovariate(arrivals_per_day))
        while queue and queue[0][0] <= now:
            yield heapq.heappop(queue)
        patient = rng.randint(1, visit) if rng.random() < 0.25 else visit
        if free_from.get(patient, START) > now:
            patient = visit
        for event in attendance(rng, visit, patient, now):
            for sent in untidied(mishaps, event) if mishaps.random() < untidy else [event]:
                heapq.heappush(queue, sent)
            free_from[patient] = event[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--arrivals-per-day", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--untidy", type=float, default=0,
                        help="the share of observations that are entered late or corrected")
    args = parser.parse_args()
    feed = itertools.islice(events(args.seed, args.arrivals_per_day, args.untidy), args.messages)
    for number, (when, kind, segments) in enumerate(feed, 1):
        msh = (f"MSH|^~\\&|EHR|GENERAL|ACUITYD|GENERAL|{stamp(when)}||{kind}"
               f"|S{args.seed}M{number}|P|2.5.1")
        sys.stdout.write("\r".join([msh, *segments]) + "\r\n")


if __name__ == "__main__":
    main()
