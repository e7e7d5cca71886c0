"""Generated ward life, against a model of docs/alerts.md that shares no code with acuityd.

The model looks at every patient in every minute, and has no timers. A ward has four beds, so no
alert speaks for a whole ward: test_pager.py has that, and monitors, outages and wrong clocks."""

import collections
import dataclasses
import random
import time
from datetime import datetime

import pytest

import news2_reference
from daemon import ack, frame, wait_until
from messages import NORMAL, adt, obx, oru, pid, pv1
from pagers import Paged, heartbeat, rehearsed
from traffic import SEED, scale
from wards import DAY, discharge, minutes_to, order

BANDS = ["low", "low-medium", "medium", "high"]
STEPS = {"resp_rate": [16, 22, 26], "spo2": [98, 95, 93, 90], "systolic_bp": [120, 105, 95, 85],
         "pulse": [70, 95, 115, 135], "temperature": ["37.0", "38.5", "39.5"],
         "consciousness": ["A", "A", "V"], "oxygen_flow": [0, 2]}
SITE = {"intensive_care_wards": ["ICU"]}


def band_of(readings):
    total = news2_reference.total(readings)
    is_red = any(news2_reference.total(NORMAL | {name: value}) == 3
                 for name, value in readings.items())
    return 3 if total >= 7 else 2 if total >= 5 else int(is_red)


@dataclasses.dataclass
class Event:
    minute: int
    patient: str
    kind: str
    messages: list
    detail: object = None


def readings_for(rng, illness):
    return {name: steps[min(len(steps) - 1, int(rng.random() * illness * (len(steps) + 1)))]
            for name, steps in STEPS.items()}


def stay(rng, patient, ward, minute):
    """One admission's events, which are at least a minute apart."""
    number, place, illness, last = f"V{patient}-{minute}", ward, rng.random() * 0.6, None

    def where():
        return {"who": pid(patient), "visit": pv1(number, "I", place)}

    yield Event(minute, patient, "admit", [adt("A01", minute, **where())])
    for _ in range(rng.randrange(3, 30)):
        minute += rng.choice([rng.randrange(1, 40), rng.randrange(30, 130), rng.randrange(1, 200),
                              60, rng.randrange(1, 900)])
        chance = rng.random()
        if chance < 0.04:
            place = ward if place == "ICU" else "ICU"
            yield Event(minute, patient, "move", [adt("A02", minute, **where())], place)
        elif chance < 0.07:
            yield Event(minute, patient, "leave", [adt("A21", minute, **where())], True)
            minute += rng.randrange(30, 600)
            yield Event(minute, patient, "leave", [adt("A22", minute, **where())], False)
        elif chance < 0.08:
            yield Event(minute, patient, "end_of_life", [order(minute, "EOL", **where())])
        elif chance < 0.14:
            yield Event(minute, patient, "other", [adt("A08", minute, **where())])
        elif chance < 0.2 and last:
            taken, readings = last
            last = taken, readings | {"pulse": rng.choice(STEPS["pulse"])}
            yield Event(minute, patient, "set", [
                oru(taken, {}, obx("pulse", last[1]["pulse"], taken, "C"), sent=minute,
                    order=f"O{number}-{taken}", **where())], last)
        else:
            illness = min(1, max(0, illness + rng.gauss(-0.02, 0.22)))
            last = minute, readings_for(rng, illness)
            rows = [last[1]] if chance < 0.8 else [dict([row]) for row in last[1].items()]
            minute += rng.choice([0, 0, rng.randrange(30)])
            yield Event(minute, patient, "set", [
                oru(last[0], row, sent=minute, order=f"O{number}-{last[0]}", **where())
                for row in rows], last)
    minute += rng.randrange(2, 300)
    yield Event(minute, patient, "discharge", [discharge(minute, who=pid(patient), visit=number)])


def ward_life(seed, days, wards):
    rng, events = random.Random(seed), []
    for bed in range(4 * wards):
        ward, minute = f"W{bed // 4}", rng.randrange(1, 60)
        while minute < days * DAY:
            # Some come back.
            events += stay(rng, f"P{bed}x{rng.randrange(3)}", ward, minute)
            minute = events[-1].minute + rng.randrange(2, 200)
    events += [Event(0, "HEART", "other", [oru(0, NORMAL, who=pid("HEART"),
                                               visit=pv1("VHEART", "O", f"W{ward}"))])
               for ward in range(wards)]
    events += [Event(4 * beat, "HEART", "other", [text])
               for beat, text in enumerate(heartbeat(0, days * DAY))]
    return sorted((event for event in events if event.minute <= days * DAY),
                  key=lambda event: event.minute)


@dataclasses.dataclass
class Bed:
    admitted: int
    in_icu: bool = False
    on_leave: bool = False
    is_dying: bool = False
    taken: int = None
    readings: dict = None
    total: int = None
    band: int = None
    alerted: tuple = None  # the minute, total and band of the last alert
    is_chased: bool = False


class Model:
    def __init__(self, first_band="low-medium", repeat=60, grace=15):
        self.first_band, self.repeat, self.grace = BANDS.index(first_band), repeat, grace
        self.beds, self.left, self.alerts = {}, {}, []
        self.sets = self.sets_on_time = 0

    def run(self, events):
        """Gives each alert as its minute, patient, kind and total."""
        by_minute = collections.defaultdict(list)
        for event in events:
            by_minute[event.minute].append(event)
        for minute in range(events[-1].minute + 1):
            for event in by_minute[minute]:
                self.apply(event)
            for patient, bed in self.beds.items():
                self.chase(minute, patient, bed)
        return sorted(self.alerts)

    def clear(self, event, bed):
        if bed.alerted:
            self.alerts.append((event.minute, event.patient, "cleared", None))
        bed.alerted = None

    def admit(self, event):
        """Within an hour of a discharge it is a transfer, and the last set still counts."""
        left, old = self.left.get(event.patient, (-DAY, None))
        bed = self.beds[event.patient] = Bed(event.minute)
        if event.minute - left <= 60 and not old.is_dying and old.taken is not None:
            bed.taken, bed.is_chased = old.taken, old.is_chased
            self.score(event, bed, old.taken, old.readings)

    def apply(self, event):
        bed = self.beds.get(event.patient)
        if event.kind == "admit":
            self.admit(event)
        elif event.kind == "discharge":
            self.clear(event, self.beds.pop(event.patient))
            self.left[event.patient] = event.minute, bed
        elif event.kind == "end_of_life":
            self.clear(event, bed)
            bed.is_dying = True
        elif event.kind == "move":
            bed.in_icu = event.detail == "ICU"
        elif event.kind == "leave":
            bed.on_leave = event.detail
        elif event.kind == "set" and not bed.is_dying:
            self.score(event, bed, *event.detail)

    def score(self, event, bed, taken, readings):
        total, band, is_new = news2_reference.total(readings), band_of(readings), taken != bed.taken
        if is_new and bed.taken is not None and not bed.in_icu:
            self.sets += 1
            self.sets_on_time += taken <= self.due(bed) + self.grace
        bed.taken, bed.readings, bed.total, bed.band = taken, readings, total, band
        bed.is_chased &= not is_new
        if band < self.first_band:
            return self.clear(event, bed)
        if bed.alerted and bed.alerted[3] == taken:  # the set that alerted has been corrected
            bed.alerted = (bed.alerted[0], min(total, bed.alerted[1]), min(band, bed.alerted[2]),
                           taken)
        if not bed.alerted:
            kind = "new"
        elif band > bed.alerted[2] or total >= bed.alerted[1] + 2:
            kind = "worse"
        elif is_new and event.minute >= bed.alerted[0] + self.repeat:
            kind = "repeat"
        else:
            return None
        bed.alerted = event.minute, total, band, taken
        return self.alerts.append((event.minute, event.patient, kind, total))

    @staticmethod
    def due(bed):
        if bed.taken is None:
            return bed.admitted + 120
        return bed.taken + (720 if bed.total == 0 else [360, 60, 60, 30][bed.band])

    def chase(self, minute, patient, bed):
        limit = self.due(bed) + (0 if bed.taken is None else self.grace)
        if (limit <= minute <= self.due(bed) + DAY and not bed.is_chased
                and not (bed.in_icu or bed.on_leave or bed.is_dying)):
            bed.is_chased = True
            self.alerts.append((minute, patient, "overdue", None))


def without_late_corrections(events):
    """One that is entered over an hour late waits a minute, which the model leaves out."""
    kept, dropped = [], set()
    for event in events:
        if event.kind == "set" and event.minute - event.detail[0] > 60:
            dropped.add((event.patient, event.detail[0]))
        elif event.kind != "set" or (event.patient, event.detail[0]) not in dropped:
            kept.append(event)
    return kept


def summary(minute, patient, kind, total):
    return minute, patient, kind, total if kind in ("new", "worse", "repeat") else None


@pytest.mark.parametrize("seed", range(SEED, SEED + scale(2, 60)))
def test_weeks_of_ward_life_alert_as_the_model_does(tmp_path, seed):
    rng = random.Random(seed)
    band, repeat, grace = map(rng.choice, [BANDS[1:], [20, 60, 240], [0, 15, 40]])
    events = without_late_corrections(ward_life(seed, 14, 3))
    model = Model(band, repeat, grace)
    expected = model.run(events)
    messages = [text for event in events for text in event.messages]
    pagers = [{"alerts": {"from": band, "repeat_minutes": repeat, "grace_minutes": grace}}]

    listed = rehearsed(tmp_path, messages, "--list", pagers=pagers, **SITE)
    got = sorted(summary(minutes_to(datetime.fromisoformat(alert["made"])), alert["patient"],
                         alert["alert"], alert.get("value")) for alert in listed)
    end = events[-1].minute
    assert [alert for alert in got if alert[0] <= end] == expected
    assert {kind for _, _, kind, _ in expected} == {"new", "worse", "repeat", "overdue", "cleared"}
    assert all(len(alert["text"]) <= 160 for alert in listed)

    whole = rehearsed(tmp_path, messages, pagers=pagers, **SITE)[-1]
    assert whole["alerts"] == collections.Counter(kind for _, _, kind, _ in got)
    assert (whole["sets"], whole["sets_on_time"]) == (model.sets, model.sets_on_time)
    assert whole["alerts_per_day"]["new"] == pytest.approx(whole["alerts"]["new"] / 14)


@pytest.mark.sqlite_only
def test_kills_at_random_moments_change_nothing_but_repeats_with_the_same_id(tmp_path):
    rng = random.Random(SEED)
    events = without_late_corrections(ward_life(SEED, scale(1, 21), scale(1, 3)))
    expected = Model().run(events)
    due = collections.Counter(minute for minute, *_ in expected)
    by_minute = collections.defaultdict(list)
    for event in events:
        by_minute[event.minute] += event.messages
    kills = paged_so_far = 0

    def answer_slowly(link, text):
        time.sleep(rng.random() * 0.002)
        link.write(ack(text))

    def perhaps_kill(chance):
        nonlocal kills
        if rng.random() < chance:
            time.sleep(rng.random() * 0.003)
            paged.daemon.kill()
            paged.daemon.start()
            kills += 1

    def has_paged(count):
        if len(paged.pager.distinct()) < count and paged.second % 60 < 20:
            paged.go_to(0, paged.second + 1)
        return len(paged.pager.distinct()) >= count

    # An alert that a kill delays by some seconds must not defer the repeat an hour later.
    pager = {"alerts": {"repeat_minutes": 59.5}}
    with Paged(tmp_path, pager, script=answer_slowly, **SITE) as paged:
        for minute in sorted(by_minute | due):
            chance = 0.15 if due[minute] else 0.003
            paged.go_to(minute)
            with paged.daemon.connect() as link:
                link.write(b"".join(map(frame, by_minute[minute])))
                perhaps_kill(chance)
                paged.send(*by_minute[minute])
            paged_so_far += due[minute]
            for second in (2, 3) if due[minute] else (3,):
                paged.set_clocks(60 * minute + second)
                with paged.daemon.connect():
                    perhaps_kill(chance)
                paged.turn()
            wait_until(lambda: has_paged(paged_so_far), f"minute {minute}", interval=0.02)
            perhaps_kill(3 * chance)  # often before a delivery has been recorded
        pages = paged.news()
        repeats = len(paged.pager.received) - len(pages)

    assert sorted(summary(page.reported, page.patient, page.kind, page.total)
                  for page in pages) == expected
    assert kills > 10
    print(f"{len(pages)} alerts, {kills} kills, {repeats} repeats with the same id")
