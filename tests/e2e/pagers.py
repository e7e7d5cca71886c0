"""What the tests of alerts share: a daemon whose clocks move only when told, and its pager."""

import json

from daemon import Daemon, Destination, field, wait_until
from faults import preloaded
from messages import NORMAL, START, adt, message, oru, pid, pv1
from programs import acuity, json_lines
from wards import SITE, Sent

LOW = NORMAL | {"pulse": 95}  # 1
SIX = NORMAL | {"resp_rate": 22, "spo2": 93, "pulse": 112}
SEVEN = SIX | {"temperature": "38.5"}
NINE = SEVEN | {"oxygen_flow": 2}


def at(patient, ward="W4", patient_class="I", **person):
    """The PID and PV1 of a patient who has one visit."""
    return {"who": pid(patient, **person), "visit": pv1(f"V{patient}", patient_class, ward)}


def admit(minute, patient, ward="W4", **more):
    return adt("A01", minute, **at(patient, ward, **more))


def observe(minute, patient, readings, ward="W4", **options):
    return oru(minute, readings, order=f"{patient}-{minute}", **at(patient, ward), **options)


class Page(Sent):
    def __init__(self, text):
        super().__init__(text)
        self.kind, self.line = self.lines["ALERT"], self.lines["ALERT_TEXT"]
        self.patient = field(text, "PID", 3).split("^")[0]


def rehearsed(tmp_path, messages, *options, pagers=({},), **settings):
    """What `acuity alerts --json` prints. Each of `pagers` holds a destination's settings."""
    path = tmp_path / "rehearsal.yaml"
    path.write_text(json.dumps(SITE | settings | {"destinations": [
        {"name": f"pager{number}", "address": "127.0.0.1:9", "alerts": True} | pager
        for number, pager in enumerate(pagers)]}))
    return json_lines(acuity("alerts", "--config", path, "--json", *options, "-",
                             stdin="".join(messages).encode()).stdout)


def heartbeat(start, end):
    """Keeps the feed alive, from a ward of its own."""
    return [observe(minute, "HEART", NORMAL, "ELSEWHERE") for minute in range(start, end + 1, 4)]


class Paged:
    """A daemon and its pager. Time is in minutes after START, and passes only in `go_to`."""

    def __init__(self, folder, pager=None, script=None, listening=True, **settings):
        self.pager = Destination(script, listening=listening)
        self.entry = {"alerts": True} | (pager or {})
        self.clocks = folder / "clocks"
        self.second, self.steady, self.seen = 0, 0, 0
        self.daemon = Daemon(folder, self.config(**settings), preloaded(CLOCKS=self.clocks))
        self.set_clocks(0)
        self._nothing = message("ADT^A20", 0, pid("NOBODY"))

    def __enter__(self):
        self.daemon.start()
        self.turn()
        return self

    def __exit__(self, *failure):
        try:
            self.daemon.__exit__(*failure)
        finally:
            self.pager.stop()

    def config(self, **settings):
        return SITE | {"destinations": [self.pager.config("pager", **self.entry)]} | settings

    def set_clocks(self, second):
        """The monotonic clock moves on by a second at least, whichever way the other goes."""
        self.steady += max(1, min(second - self.second, 3))
        self.second = second
        self.clocks.with_suffix(".new").write_text(
            f"{int(START.timestamp()) + second} {self.steady}")
        self.clocks.with_suffix(".new").replace(self.clocks)

    def turn(self):
        """Returns once the daemon has seen the time, and fired the timers that are due."""
        with self.daemon.connect() as link:
            assert link.ask(self._nothing) and link.ask(self._nothing)

    def go_to(self, minute, second=0):
        self.set_clocks(round(minute * 60) + second)
        self.turn()

    def send(self, *messages):
        with self.daemon.connect() as link:
            for text in messages:
                assert field(link.ask(text), "MSA", 1) == "AA"

    def status(self):
        return json.loads(self.daemon.acuity("status", "--json", status=None).stdout)

    def wait(self, seconds=6):
        for _ in range(0, seconds, 3):
            self.go_to(0, self.second + 3)

    def news(self, seconds=6):
        """Lets that long pass, and gives the pages since the last call, without their repeats."""
        self.wait(seconds)

        def is_drained():
            queue, = self.status()["queues"]
            if queue["waiting"] or queue["parked"]:
                self.go_to(0, self.second + 1)
            return not queue["waiting"] and not queue["parked"]
        wait_until(is_drained, "the pager's queue to empty")
        pages = [Page(text) for text in self.pager.distinct()]
        assert len({page.id for page in pages}) == len(pages), "an id has two contents"
        pages, self.seen = pages[self.seen:], len(pages)
        return pages

    def kinds(self, seconds=6):
        return [(page.patient, page.kind) for page in self.news(seconds)]

    def tell(self, minute, *messages):
        """Sends the messages at that time, and gives who is then paged, and why."""
        self.go_to(minute)
        self.send(*messages)
        return self.kinds()
