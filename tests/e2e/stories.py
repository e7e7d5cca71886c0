"""Invented patients who meet ordinary ward events, and then fall ill.

Each event is a generator of messages. It also notes in the story what a person who had watched
would know: the patient's number, the SpO2 scale, and how the ward's charting system names them.
"""

import itertools

import news2_reference
from messages import NORMAL, adt, message, oru, pid, pv1, segment, stamp
from wards import (CLOCKS_GO_BACK, DAY, HOUR, ON_OXYGEN, coded, discharge, in_local_time, known_as,
                   monitor, now, order, sent_by)

EVENT_EVERY = 4 * HOUR
STEADY = {"resp_rate": 15, "spo2": 92, "pulse": 72, "systolic_bp": 125}
EVENTS = []


class Imported(str):
    """A message that is given to `acuity import`, and not sent."""


def event(function):
    EVENTS.append(function)
    return function


class Story:
    def __init__(self, serial, events, rng):
        self.rng, self.events = rng, events
        self._serials = (f"{serial}{n:02}" for n in itertools.count())
        self.number, self.born, self.visit = self.new("1"), "19580412", self.new("V")
        self.ward, self.stay_is_open = "W4", True
        self.scale_orders, self.scale_is_known, self.scale_is_carried = [], True, False
        self.charted_as = self.charted_visit = None  # as ADT has them, unless set
        self.needs_visit = False  # to be told from someone else
        self.habits = set()  # what happens around the sick set
        self.sent = []

        self.ends = CLOCKS_GO_BACK + 10 if the_autumn_hour in events else now() // 10 * 10 - 10
        self.at = self.ends - EVENT_EVERY * (len(events) + 1)

    def __str__(self):
        return f"{self.number}: {', '.join(each.__name__ for each in self.events)}"

    def new(self, prefix):
        return prefix + next(self._serials)

    def who(self):
        return pid(self.number, self.born)

    def place(self):
        return pv1(self.visit, ward=self.ward)

    def names(self):
        return {"who": self.who(), "visit": self.place()}

    def order(self, after, code, control, placer, *more, **options):
        return order(self.at + after, code, control, placer, *more, **options, **self.names())

    def discharge(self, after=0, leaves=None):
        self.stay_is_open = False
        return discharge(self.at + after, leaves, self.who(), self.visit)

    def doubt_the_scale(self):
        """The rules do not say whether scale 2 outlasts what has happened."""
        self.scale_is_known &= not self.scale_orders

    def passing_order(self):
        """The code of an order that will end. A carried scale may or may not end with it."""
        code = self.rng.choice(["SCALE2", "EOL"])
        if code == "SCALE2" and self.scale_is_carried:
            self.doubt_the_scale()
        return code

    def chapters(self):
        """Lists of messages: the admission, each event, and the sick set."""
        for chapter in admission, *self.events, falls_ill:
            texts = list(chapter(self))
            if the_autumn_hour in self.events:
                texts = [type(text)(in_local_time(text)) for text in texts]
            self.sent += [text for text in texts if not isinstance(text, Imported)]
            yield texts
            self.at += EVENT_EVERY


def admission(story):
    yield adt("A01", story.at, **story.names())
    yield oru(story.at + 20, NORMAL, **story.names())
    if story.rng.random() < 0.4:
        story.scale_orders.append(story.new("P"))
        yield story.order(30, "SCALE2", "NW", story.scale_orders[0])


def sick_set(rng, scale):
    """With no scale, one whose saturation scores the same on both."""
    while True:
        readings = {"resp_rate": rng.randint(6, 36), "spo2": rng.randint(78, 100 if scale else 83),
                    "oxygen_flow": rng.choice([0, 2]), "systolic_bp": rng.randint(70, 150),
                    "pulse": rng.randint(35, 150), "temperature": rng.randint(345, 400) / 10,
                    "consciousness": rng.choice("AAACVPU")}
        if (total := news2_reference.total(readings, scale or 1)) >= 5:
            return readings, total


def falls_ill(story):
    rng, habits, at = story.rng, story.habits, story.at + 3
    as_adt_has_it = story.needs_visit or story.charted_visit is None
    if not as_adt_has_it and not story.stay_is_open and len(story.events) * EVENT_EVERY >= DAY:
        story.doubt_the_scale()  # nothing need tie the set to a stay that ended a day ago
    scale = story.scale_is_known and (2 if story.scale_orders else 1)
    readings, story.total = sick_set(rng, scale)
    if "autumn" in habits:
        yield oru(at - 23, NORMAL, **story.names())
    elif "slow clock" in habits and "birth date" not in habits:  # or it is history once confirmed
        yield sent_by("SPOT", oru(at, NORMAL, **story.names()))
        at -= rng.choice([10, 50, 110])
    if "monitor" in habits:
        yield monitor(at - 2, STEADY, rng.choice("RF"), **story.names())
    if "blood gas" in habits:
        yield from blood_gas(story, at - 1)
    # A wrong clock leaves no order to keep, and so either occurrence of the hour will do.
    story.times = [at, at - HOUR] if {"autumn", "wrong clock"} <= habits else [at]

    born = "19581204" if "birth date" in habits else story.born
    visit = story.place() if as_adt_has_it else story.charted_visit
    names = {"who": known_as(story.charted_as or f"{story.number}^^^GENERAL^MR", born=born),
             "visit": visit, "order": story.new("F")}
    if "preliminary first" in habits:
        yield oru(at, NORMAL, status="P", **names)
    sick = oru(at, readings, sent=at + 1, **names)
    if "imported first" in habits:
        yield Imported(sick)
    yield sick
    if "preliminary last" in habits:
        yield oru(at, NORMAL, status="P", **names)
    if "birth date" in habits:
        yield adt("A31", story.at + 6, who=pid(story.number, born), visit="")


@event
def an_early_discharge(story):
    yield story.discharge()


@event
def a_future_discharge(story):
    yield story.discharge(leaves=story.at + story.rng.choice([HOUR, 8 * HOUR, 2 * DAY]))


@event
def a_cancelled_discharge(story):
    was_open = story.stay_is_open
    yield story.discharge()
    yield adt("A13", story.at + 30, **story.names())
    story.stay_is_open = was_open


@event
def a_cancelled_admission(story):
    story.stay_is_open = False
    yield adt("A11", story.at, **story.names())


@event
def a_new_visit_number(story):
    if not story.stay_is_open:
        story.doubt_the_scale()
    if story.rng.random() < 0.5:
        yield story.order(0, "EOL", "NW", story.new("P"))
    if story.rng.random() < 0.5:
        story.charted_visit = story.place()
    yield story.discharge(10)
    story.visit, story.stay_is_open, story.scale_is_carried = story.new("V"), True, True
    yield adt("A01", story.at + HOUR, **story.names())


@event
def a_fast_clock(story):
    story.habits.add("wrong clock")
    ahead = story.at + story.rng.choice([50, 9 * HOUR, DAY, 365 * DAY])
    yield sent_by("SPOT", oru(ahead, NORMAL, **story.names()))


@event
def a_slow_clock(story):
    story.habits.add("slow clock")
    yield from ()


@event
def a_mistyped_date(story):
    wrong = story.at + story.rng.choice([50, 20 * HOUR, 9 * DAY, 365 * DAY, -365 * DAY])
    yield oru(wrong, NORMAL, sent=story.at, **story.names())


@event
def an_adt_in_the_wrong_year(story):
    story.habits.add("wrong clock")
    yield adt("A08", now() + 365 * DAY, **story.names())


@event
def the_autumn_hour(story):
    story.habits.add("autumn")
    yield from ()


@event
def a_laboratory_s_visit_number(story):
    story.charted_visit = story.rng.choice([None, ""])
    yield sent_by("LAB", oru(story.at, {}, coded("2160-0^^LN", 96, "umol/L"), who=story.who(),
                             visit=pv1(story.new("LAB"), "I", "PATH")))


@event
def a_monitor_s_visit_number(story):
    visit = pv1(story.new("BED"))
    story.charted_visit = story.rng.choice([None, "", visit])
    yield monitor(story.at, STEADY, who=story.who(), visit=visit)


@event
def a_second_number(story):
    second = story.rng.choice([f"{story.new('S')}^^^SOUTH^MR", f"{story.new('9')}^^^NHS^NH"])
    both = known_as(f"{story.number}^^^GENERAL^MR", second, born=story.born)
    story.charted_as = second
    yield adt("A31", story.at, who=both, visit="")


@event
def a_bare_number(story):
    story.charted_as = story.number
    yield from ()


@event
def a_factory_authority(story):
    story.charted_as, story.needs_visit = f"{story.number}^^^Hospital^PI", True
    yield from ()


@event
def a_stranger_with_the_same_number(story):
    names = {"who": pid(story.number, "20200203", "NORTH"), "visit": pv1(story.new("V"))}
    story.needs_visit = True
    yield adt("A01", story.at, **names)


@event
def a_change_of_number(story):
    old, story.number = story.number, story.new("1")
    story.charted_as = story.rng.choice([None, f"{old}^^^GENERAL^MR"])
    yield adt("A40", story.at, f"MRG|{old}^^^GENERAL^MR", who=story.who(), visit="")


@event
def a_merged_past_record(story):
    old, visit = story.new("1"), story.new("V")
    yield adt("A01", story.at - 90 * DAY, who=pid(old), visit=pv1(visit))
    yield order(story.at - 89 * DAY, "EOL", who=pid(old), visit=pv1(visit))
    yield discharge(story.at - 88 * DAY, who=pid(old), visit=visit)
    yield adt("A40", story.at, f"MRG|{old}^^^GENERAL^MR", who=story.who(), visit="")


@event
def a_merge_that_is_undone(story):
    stranger, visit = story.new("1"), pv1(story.new("V"), ward="W8")
    yield adt("A01", story.at, who=pid(stranger), visit=visit)
    yield order(story.at + 10, "EOL", placer=story.new("P"), who=pid(stranger), visit=visit)
    survivor, retired = story.rng.sample([story.number, stranger], 2)
    yield adt("A40", story.at + 20, f"MRG|{retired}^^^GENERAL^MR", who=pid(survivor), visit="")
    yield adt("A37", story.at + HOUR, pid(retired), who=pid(survivor), visit="")


@event
def a_visit_moved_off_the_wrong_patient(story):
    story.doubt_the_scale()
    yield story.discharge()
    stranger, story.visit, story.stay_is_open = story.new("1"), story.new("V"), True
    yield adt("A01", story.at + 10, who=pid(stranger), visit=story.place())
    yield oru(story.at + 20, NORMAL, who=pid(stranger), visit=story.place())
    prior = segment("MRG", {1: f"{stranger}^^^GENERAL^MR", 5: story.visit})
    yield adt("A45", story.at + 30, prior, story.place(), who=story.who(), visit="")


@event
def a_renewed_order(story):
    old, story.scale_orders = story.scale_orders, [story.new("P")]
    yield story.order(0, "SCALE2", "NW", story.scale_orders[0])
    for placer in old:
        yield story.order(10, "SCALE2", "DC", placer)


@event
def an_ended_order(story):
    code, placer = story.passing_order(), story.new("P")
    yield story.order(0, code, "NW", placer)
    yield story.rng.choice([
        story.order(HOUR, None, "DC", placer), story.order(HOUR, code, "CA", placer),
        story.order(HOUR, code, "SC", placer, fields={5: "CM"})])


@event
def an_order_that_runs_out(story):
    timing = segment("TQ1", {1: 1, 7: stamp(story.at), 8: stamp(story.at + HOUR)})
    yield story.order(0, story.passing_order(), "NW", story.new("P"), timing)


@event
def a_doubtful_pregnancy(story):
    yield oru(story.at, {"pregnant": "yes"}, **story.names())


@event
def a_monitor_with_normal_values(story):
    story.habits.add("monitor")
    for after in 0, 10, 20:
        yield monitor(story.at + after, STEADY, **story.names())


def blood_gas(story, at):
    yield sent_by("GAS", oru(at, {}, coded("2708-6^^LN", 92, "%"), coded("3150-0^^LN", 21, "%"),
                             order=story.new("GAS"), **story.names()))


@event
def a_blood_gas(story):
    story.habits.add("blood gas")
    yield oru(story.at, ON_OXYGEN, **story.names())
    yield from blood_gas(story, story.at + 10)


@event
def a_late_transfer(story):
    yield adt("A08", story.at, **story.names())
    story.ward = "W7"
    if story.rng.random() < 0.5:
        yield message("ADT^A02", story.at + 30, f"EVN|A02|{stamp(story.at - HOUR)}", story.who(),
                      story.place())


@event
def preliminary_values(story):
    story.habits.add(story.rng.choice(["preliminary first", "preliminary last"]))
    yield from ()


@event
def a_corrected_birth_date(story):
    story.habits.add("birth date")
    yield from ()


@event
def a_resend_of_everything(story):
    yield from story.sent[:]


@event
def an_import(story):
    visit, long_ago = story.new("V"), story.at - 200 * DAY
    if story.rng.random() < 0.5:
        story.habits.add("imported first")
    yield Imported(adt("A01", long_ago, who=story.who(), visit=pv1(visit)))
    yield Imported(order(long_ago + 10, "EOL", who=story.who(), visit=pv1(visit)))
    yield Imported(discharge(long_ago + DAY, who=story.who(), visit=visit))
