"""Builds HL7 messages about invented patients, and scores them with `acuity score`."""

import itertools
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

from programs import acuity, json_lines

START = datetime(2026, 3, 10, 8, 0, tzinfo=timezone.utc)

CODES = {  # LOINC code and unit
    "resp_rate": ("9279-1", "/min"), "spo2": ("59408-5", "%"), "oxygen_flow": ("3151-8", "L/min"),
    "on_oxygen": ("107117-4", ""), "fio2": ("3150-0", "%"), "systolic_bp": ("8480-6", "mm[Hg]"),
    "pulse": ("8867-4", "/min"), "temperature": ("8310-5", "Cel"), "gcs": ("9269-2", ""),
    "consciousness": ("67775-7", ""), "triage_category": ("11283-9", ""),
    "pregnant": ("82810-3", ""), "age": ("21612-7", "a")}
NORMAL = {"resp_rate": 16, "spo2": 98, "oxygen_flow": 0, "systolic_bp": 120, "pulse": 70,
          "temperature": "37.0", "consciousness": "A"}

_numbers = itertools.count(1)


def stamp(minutes):
    """HL7's form of the time that many minutes after START."""
    return (START + timedelta(minutes=minutes)).strftime("%Y%m%d%H%M%S+0000")


def iso(minutes):
    return (START + timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")


def segment(name, fields):
    return "|".join([name, *(str(fields.get(n, "")) for n in range(1, max(fields) + 1))])


def message(kind, at, *segments, control_id=None):
    control_id = control_id or f"M{next(_numbers)}"
    msh = f"MSH|^~\\&|EHR|GENERAL|ACUITYD|GENERAL|{stamp(at)}||{kind}|{control_id}|P|2.5.1"
    return "\r".join([msh, *filter(None, segments)]) + "\r"


def pid(patient="1001", born="19580412", authority="GENERAL", fields=None):
    return segment("PID", {1: 1, 3: f"{patient}^^^{authority}^MR", 5: "SAMPLE^ALEX", 7: born,
                           8: "F"} | (fields or {}))


def pv1(visit="V1", patient_class="I", ward="W4", fields=None):
    return segment("PV1", {1: 1, 2: patient_class, 3: f"{ward}^^^GENERAL", 19: visit}
                   | (fields or {}))


def obx(concept, value, at, status="F", fields=None):
    code, unit = CODES[concept]
    return segment("OBX", {1: 1, 2: "NM" if unit else "ST", 3: f"{code}^{concept}^LN", 5: value,
                           6: unit, 11: status, 14: stamp(at)} | (fields or {}))


def adt(trigger, at, *more, who=pid(), visit=pv1()):
    return message(f"ADT^{trigger}", at, f"EVN|{trigger}|{stamp(at)}", who, visit, *more)


def oru(at, readings, *more, who=pid(), visit=pv1(), status="F", sent=None, order=None):
    """`readings` maps concepts to values, and None leaves one out."""
    obr = segment("OBR", {1: 1, 3: order or f"O{at}", 4: "VITALS^Vital signs^L", 7: stamp(at)})
    lines = [obx(concept, value, at, status) for concept, value in readings.items()
             if value is not None]
    return message("ORU^R01", at if sent is None else sent, who, visit, obr, *lines, *more)


def replay(messages, config="", form="--json"):
    """What `acuity score` prints for the messages."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "acuityd.yaml")
        path.write_text(config)
        return acuity("score", "--config", path, form, "-", stdin="".join(messages).encode()).stdout


def score(messages, config="", only=None):
    """The results for the messages, of one score or of all."""
    return [result for result in json_lines(replay(messages, config))
            if only in (None, result["score"])]


def standing(results):
    """The results that nothing has replaced or withdrawn, by score, patient, visit and time."""
    replaced = {result.get("replaces") for result in results}
    return {(result["score"], result["patient"], result.get("visit"), result["time"]): result
            for result in results
            if result["id"] not in replaced and result["status"] != "withdrawn"}


def pick(results, *keys):
    """Some members of each result: a value for one key, and a tuple for several."""
    rows = [tuple(result.get(key) for key in keys) for result in results]
    return [row[0] for row in rows] if len(keys) == 1 else rows
