"""The public KTAS emergency visits (Moon et al., PLoS ONE 2019), written as an HL7 feed.
The data has no dates, so the visits are spread evenly over a year."""

import csv

from messages import adt, oru, pid, pv1, segment, stamp
from programs import public

CONFIG = {"timezone": "UTC", "history_since": "2020-01-01",
          "mapping": {"fields": {"referral_source": {"default": "other"}}}}
MINUTES_APART = 400
VITAL_SIGNS = ("resp_rate", "spo2", "systolic_bp", "pulse", "temperature", "consciousness")
# PV1-36 for those who were not admitted to a bed.
DISPOSITIONS = {"discharged": "01", "left_against_advice": "07", "transferred": "02", "died": "20"}


def rows():
    with open(public("data/ed/ktas.csv"), newline="") as file:
        return list(csv.DictReader(file))


def visit_messages(row):
    at = int(row["visit"]) * MINUTES_APART
    born = f"{int(stamp(at)[:4]) - int(float(row['age']))}0101"
    who = pid(f"K{row['visit']}", born, fields={8: row["sex"]})

    def visit(patient_class="E", ward=row["unit"], fields=None):
        return pv1(f"E{row['visit']}", patient_class, ward, {44: stamp(at)} | (fields or {}))

    arrival = segment("PV2", {38: "A" if row["ambulance"] == "1" else "O"})
    readings = {name: row[name] or None for name in ("triage_category", *VITAL_SIGNS)}
    yield adt("A04", at, arrival, who=who, visit=visit())
    yield oru(at + 5, readings, who=who, visit=visit())
    if row["disposition"] in DISPOSITIONS:
        leaving = {36: DISPOSITIONS[row["disposition"]], 45: stamp(at + 180)}
        yield adt("A03", at + 180, who=who, visit=visit(fields=leaving))
    else:
        yield adt("A06", at + 180, who=who, visit=visit("I", "W1"))
        yield adt("A03", at + 360, who=who, visit=visit("I", "W1", {36: "01", 45: stamp(at + 360)}))


def feed():
    """A list of messages, in time order."""
    return [message for row in rows() for message in visit_messages(row)]
