"""What the tests of ward rules share: sets with known totals, orders, monitors, and the record
that a receiving system would keep. Points are from the RCP's chart (2017)."""

import itertools
import json
import re
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from daemon import Daemon, Destination, control_id, field, wait_until
from messages import NORMAL, START, adt, message, oru, pid, pv1, replay, score, segment, stamp
from traffic import patient_of

HOUR, DAY = 60, 24 * 60

MEDIUM = NORMAL | {"resp_rate": 22, "spo2": 94, "pulse": 112}  # 5
SICK = {"resp_rate": 30, "spo2": 88, "oxygen_flow": 2, "systolic_bp": 85, "pulse": 135,
        "temperature": "39.5", "consciousness": "V"}  # 19
ON_OXYGEN = NORMAL | {"oxygen_flow": 2}  # 2 on SpO2 scale 1, and 5 on scale 2

ORDER_CODES = [{"code": "SCALE2", "concept": "spo2_scale"},
               {"code": "SCALE1", "concept": "spo2_scale", "values": {"SCALE1": "1"}},
               {"code": "EOL", "concept": "end_of_life"}]
SITE = {"timezone": "UTC", "mapping": {"observations": ORDER_CODES}}

MDC = {  # IEEE 11073-10101 code and unit
    "resp_rate": ("151562", "264928"), "spo2": ("150456", "262688"),
    "pulse": ("147842", "264864"), "oximeter_pulse": ("149530", "264864"),
    "systolic_bp": ("150021", "266016"), "temperature": ("150364", "268192")}

_markers = itertools.count(1)


def minutes_to(moment):
    """The time of a datetime, as the message builders count it."""
    return (moment - START) // timedelta(minutes=1)


def now():
    return minutes_to(datetime.now(timezone.utc))


# Clocks in London went back from 02:00 to 01:00 at this time.
CLOCKS_GO_BACK = minutes_to(datetime(2025, 10, 26, 1, tzinfo=timezone.utc))


def in_local_time(text, zone="Europe/London"):
    """The same, with each time as the zone's clocks show it, and no offset."""
    def local(match):
        moment = datetime.strptime(match[0], "%Y%m%d%H%M%S%z")
        return moment.astimezone(ZoneInfo(zone)).strftime("%Y%m%d%H%M%S")
    return re.sub(r"\d{14}\+0000", local, text)


def sent_by(application, text):
    return text.replace("|EHR|", f"|{application}|", 1)


def known_as(*numbers, born="19580412", fields=None):
    """A PID that lists these whole identifiers."""
    return pid(born=born, fields={3: "~".join(numbers)} | (fields or {}))


def discharge(at, leaves=None, who=pid(), visit="V1", disposition="01"):
    stated = {36: disposition, 45: stamp(at if leaves is None else leaves)}
    return adt("A03", at, who=who, visit=pv1(visit, fields=stated))


def order(at, code, control="NW", placer="P1", *more, fields=None, who=pid(), visit=pv1()):
    """An ORM. `more` goes between its ORC and its OBR, and with no code there is no OBR."""
    return message("ORM^O01", at, who, visit,
                   segment("ORC", {1: control, 2: placer} | (fields or {})), *more,
                   code and segment("OBR", {1: 1, 2: placer, 4: f"{code}^^L"}))


def coded(code, value, unit="", status="F", fields=None):
    """An OBX with any code, which takes its time from its OBR."""
    return segment("OBX", {1: 1, 2: "ST", 3: code, 5: value, 6: unit, 11: status} | (fields or {}))


def mdc(channel, value, status="R", fields=None):
    code, unit = MDC[channel]
    return coded(f"{code}^^MDC", value, f"{unit}^^MDC", status, fields)


def monitor(at, readings, status="R", **options):
    """A bedside monitor's message, in MDC codes."""
    lines = [mdc(channel, value, status) for channel, value in readings.items()]
    return sent_by("MONITOR", oru(at, {}, *lines, order=f"MONITOR{at}", **options))


class Sent:
    """An ORU, as its receiver reads it."""

    def __init__(self, text):
        self.text, self.id, self.patient = text, control_id(text), patient_of(text)
        self.chain, self.score = field(text, "OBR", 3), field(text, "OBR", 4).split("^")[0]
        self.time, self.reported = (
            minutes_to(datetime.strptime(field(text, "OBR", number), "%Y%m%d%H%M%S%z"))
            for number in (7, 22))
        self.ward = field(text, "PV1", 3).split("^")[0]
        rows = [line.split("|") for line in text.split("\r") if line.startswith("OBX")]
        self.withdrawn = {row[3].split("^")[0] for row in rows if row[11] == "W"}
        self.lines = {row[3].split("^")[0]: row[5] for row in rows if row[11] != "W"}
        self.alert = next((row[8] for row in rows if row[11] != "W" and row[8]), "")
        self.total = int(self.lines["NEWS2"]) if "NEWS2" in self.lines else None

    def __repr__(self):
        return f"<{self.patient} at {self.time}: {self.total} {self.alert!r}>"


def chains(results):
    """The results, grouped by OBR-3."""
    grouped = {}
    for result in results:
        grouped.setdefault(result.chain, []).append(result)
    return list(grouped.values())


def on_file(results):
    """The NEWS2 results that a receiver holds once it has replaced each by its OBR-3."""
    return [chain[-1] for chain in chains(results)
            if chain[-1].lines and chain[-1].score == "NEWS2"]


def on_show(results):
    """For each patient, the result on file with the latest time."""
    return {result.patient: result
            for result in sorted(on_file(results), key=lambda result: result.time)}


def totals_on_show(results):
    return {patient: result.total for patient, result in on_show(results).items()}


def news2(*messages, **settings):
    """The NEWS2 results of `acuity score`, with `alert`, `ward` and `due` from their ORUs."""
    config = json.dumps(SITE | settings)
    printed = [Sent(text) for text in replay(messages, config, "--hl7").split("\n") if text]
    shown = {sent.id: {"alert": sent.alert, "ward": sent.ward,
                       "due": sent.lines.get("NEWS2_NEXT_DUE")} for sent in printed}
    return [result | shown.get(result["id"], {"alert": ""})
            for result in score(messages, config, only="news2")]


def last(*messages, **settings):
    return news2(*messages, **settings)[-1]


def outcome(result):
    """The total or the known points, and OBX-8."""
    return result.get("value"), result["alert"]


class Hospital:
    """A daemon and the record that it sends to. `record` holds that destination's settings."""

    def __init__(self, folder, record=None, **settings):
        self.destination = Destination()
        self._record = record or {}
        self.daemon = Daemon(folder, self.config(**settings))

    def __enter__(self):
        self.daemon.start()
        return self

    def __exit__(self, *failure):
        try:
            self.daemon.__exit__(*failure)
        finally:
            self.destination.stop()

    def config(self, **settings):
        return SITE | {"destinations": [self.destination.config(**self._record)]} | settings

    def mend(self, **settings):
        self.daemon.reload(self.config(**settings))

    def load(self, messages, **options):
        """Runs `acuity import`."""
        path = self.daemon.folder / "extract.hl7"
        path.write_bytes("".join(messages).encode())
        return self.daemon.acuity("import", path, **options)

    def received(self):
        return [Sent(text) for text in self.destination.distinct() if "|MARKER" not in text]

    def feed(self, *messages):
        """Returns all that the record has had, once it has had the results of these. A last
        result, for another patient, shows when that is."""
        marker = f"MARKER{next(_markers)}"
        ward = self._record.get("only", {}).get("wards", ["W4"])[0]
        self.daemon.feed([*messages,
                          oru(now(), NORMAL, who=pid(marker), visit=pv1(marker, ward=ward))])
        wait_until(lambda: any(f"|{marker}^" in text for text in self.destination.received[::-1]),
                   "the last result")
        return self.received()

    def wait_to_show(self, totals):
        """For what is worked out in the background."""
        try:
            wait_until(lambda: totals_on_show(self.received()) == totals)
        except AssertionError:
            assert totals_on_show(self.received()) == totals
        return self.feed()


def delivered(folder, *messages, record=None, **settings):
    """What a destination is sent for the messages."""
    with Hospital(folder, record, **settings) as hospital:
        return hospital.feed(*messages)
