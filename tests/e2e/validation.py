"""Runs `acuity validate feed`, and makes feeds for it."""

import json
import tempfile
from pathlib import Path

import ktas
import numpy as np
from messages import NORMAL, adt, oru, pid, pv1, segment
from programs import acuity
from scipy.special import expit

HOUR, DAY = 60, 24 * 60
CONFIG = ktas.CONFIG | {"intensive_care_wards": ["ICU"]}
ILL = NORMAL | {"resp_rate": 26, "pulse": 135, "spo2": 92}  # NEWS2 8
MUCH_LATER = adt("A28", 400 * DAY, who=pid("LAST"), visit=None)


def run(messages, *options, config=CONFIG, status=0):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "acuityd.yaml")
        path.write_text(json.dumps(config))
        return acuity("validate", "feed", "--bootstrap", 0, "--config", path, *options, "-",
                      stdin="".join(messages).encode(), status=status)


def validate(messages, *options, **more):
    return json.loads(run(messages, "--json", *options, **more).stdout)


def fate(name, messages, *options, end=MUCH_LATER):
    """How many results were followed by the outcome, were not, or were left out and why."""
    found = validate([*messages, end], *options)["scores"].get(name)
    if not found:
        return {}
    counts = {"yes": found["all"]["events"], "no": found["all"]["rows"] - found["all"]["events"]}
    counts |= {reason: tally["results"] for reason, tally in found["left_out"].items()}
    return {name: count for name, count in counts.items() if count}


def ed(fields=None, number="V1"):
    return pv1(number, "E", "ED", fields)


def triaged(at=0, who=pid(), category=3, vitals=NORMAL, visit=ed()):
    return [adt("A04", at, segment("PV2", {38: "O"}), who=who, visit=visit),
            oru(at + 5, vitals | {"triage_category": category}, who=who, visit=visit)]


def moves(ward, at, trigger="A02", **more):
    return adt(trigger, at, visit=pv1(ward=ward), **more)


def attendance(n, admitted, sex="F", ward="ED", category=3, born="19580412", vitals=NORMAL):
    who, at, visit = pid(f"MRN{n}X", born, fields={8: sex}), n * 5 * HOUR, f"VISIT{n}X"
    decision = (adt("A06", at + HOUR, who=who, visit=pv1(visit)) if admitted else
                adt("A03", at + HOUR, who=who, visit=pv1(visit, "E", ward, {36: "01"})))
    return [*triaged(at, who, category, vitals, pv1(visit, "E", ward)), decision]


def department(visits=500, seed=1):
    """An invented department. Its unit <b>A&E admits more than the others, and two are tiny."""
    random = np.random.default_rng(seed)
    messages, rows = [], []
    for n in range(visits):
        decade, category = int(random.integers(2, 10)), int(random.integers(1, 6))
        ward = {7: "TINY1", 8: "TINY2"}.get(n % 100) or ("<b>A\\T\\E", "MINORS", "MAJORS")[n % 3]
        points = decade + {1: 20, 2: 10, 3: 5}.get(category, 0)
        admitted = random.random() < expit(-3.3 + 0.188 * points + 2.5 * ward.startswith("<"))
        complete = n % 4 > 0
        messages += attendance(n, admitted, "FM"[n % 2], ward, category,
                               f"{2021 - 10 * decade}0101",
                               NORMAL | {"spo2": 98 if complete else None})
        rows.append((points, admitted, complete, n % 2, ward.startswith("<")))
    return messages, *np.array(rows).T
