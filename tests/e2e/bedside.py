"""Sets of observations for children and mothers, and results of creatinine, as HL7."""

import csv
import importlib.util
import json
from datetime import timedelta

from messages import START, oru, pid, pv1, score, stamp
from programs import ROOT, public
from wards import ORDER_CODES, coded

CHARTS = ROOT / "conf/charts"
CODES = [{"code": "DISTRESS", "concept": "respiratory_distress"},
         {"code": "CARER", "concept": "concern"}, {"code": "NURSE", "concept": "concern"},
         {"code": "SEPSIS", "concept": "sepsis_suspected"},
         {"code": "PUPILS", "concept": "abnormal_pupils"}]
SITE = {"timezone": "UTC", "mapping": {"observations": CODES + ORDER_CODES},
        "charts": [str(CHARTS / "maternity.yaml")]}
OTHER_CODES = {"distress": ("DISTRESS^^L", ""), "carer": ("CARER^^L", ""),
               "nurse": ("NURSE^^L", ""), "sepsis": ("SEPSIS^^L", ""), "pupils": ("PUPILS^^L", ""),
               "refill": ("44963-7^^LN", "s"), "diastolic_bp": ("8462-4^^LN", "mm[Hg]")}

# Each scores 0: at 1 to 4 years, at 13 or more, and in pregnancy.
TODDLER = {"resp_rate": 30, "distress": "none", "spo2": 98, "on_oxygen": "air", "pulse": 110,
           "systolic_bp": 90, "refill": 2, "consciousness": "A"}
TEENAGER = TODDLER | {"resp_rate": 18, "pulse": 80, "systolic_bp": 115, "temperature": 37}
MOTHER = {"resp_rate": 16, "spo2": 98, "on_oxygen": "air", "temperature": 36.8, "pulse": 80,
          "systolic_bp": 120, "diastolic_bp": 75, "consciousness": "A"}


def aged(months, at=0):
    """A birth date that makes the patient so old, to the day, that many minutes after START."""
    day = START + timedelta(minutes=at)
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return f"{year}{month + 1:02}{min(day.day, 28):02}"


def charted(at, values, *more, **options):
    """`values` may hold the names in OTHER_CODES too. None or "" leaves one out."""
    given = {name: value for name, value in values.items() if value not in (None, "")}
    others = [coded(OTHER_CODES[name][0], value, OTHER_CODES[name][1], options.get("status", "F"))
              for name, value in given.items() if name in OTHER_CODES]
    return oru(at, {name: value for name, value in given.items() if name not in OTHER_CODES},
               *others, *more, **options)


def gave_birth(at):
    return coded("93857-1^^LN", stamp(at))


def creatinine(at, value, unit="umol/L", limits="", status="F", **options):
    return oru(at, {}, coded("14682-9^^LN", value, unit, status, {7: limits}), **options)


def own(number, born="19580412"):
    """Options that give a message a patient and a visit of its own."""
    return {"who": pid(f"P{number}", born), "visit": pv1(f"V{number}")}


def scored(messages, only=None, **settings):
    return score(messages, json.dumps(SITE | settings), only)


def vectors(name):
    with public(f"clinical/more_scores/vectors/{name}.csv").open() as file:
        return list(csv.DictReader(file))


def reference():
    """The independent program that wrote the vectors."""
    spec = importlib.util.spec_from_file_location(
        "reference_scores", public("clinical/more_scores/reference_scores.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
