"""The readmission features and model arithmetic, worked out from rows of the Diabetes 130-US
Hospitals data with no HL7 and none of acuityd's code."""

import csv
import gzip
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import diabetes_feed as feed
import numpy as np
from diabetes_feed import Row

Features = dict[str, Any]
TABLES = Path(__file__).resolve().parents[2] / "conf/diagnoses"
GLUCOSE = {"Norm": ("NORMAL", 0), ">200": ("HIGH", 1), ">300": ("VERY_HIGH", 3)}
HBA1C = {"Norm": ("NORMAL", 0), ">7": ("HIGH", 1), ">8": ("VERY_HIGH", 10)}
NOT_STATED = "NOT_STATED"


def read_cohort(path: Path) -> list[Row]:
    with gzip.open(path, "rt") as source:
        return [row for row in csv.DictReader(source) if feed.in_cohort(row)]


@cache
def table(name: str) -> list[Row]:
    with open(TABLES / f"{name}.csv") as source:
        return list(csv.DictReader(source))


@cache
def names_of(table_name: str, code: str) -> frozenset[str]:
    def holds(entry: str) -> bool:
        first, last = entry.split("-")[0], entry.split("-")[-1]
        return first <= code and code[:len(last)] <= last

    return frozenset(row["name"] for row in table(table_name)
                     if any(map(holds, row["icd9"].split())))


def charlson(codes: list[str]) -> int:
    present = {name for code in codes for name in names_of("charlson", code)}
    return sum(int(row["weight"]) for row in table("charlson")
               if row["name"] in present and row["superseded_by"] not in present)


def diagnosis_group(codes: list[str]) -> str:
    groups = [min(names_of("groups", code), default="other") for code in codes]
    return (groups[1] if len(groups) > 2 and groups[1] == groups[2] else groups[0]).upper()


def recent_emergencies(row: Row) -> int:
    """The data has no dates, so these are the ones that the converter invents."""
    admitted = datetime(2008, 1, 1)
    return sum(kind == feed.A04 and segments[-1].startswith("PV1|1|E|")
               and admitted - time <= timedelta(days=183)
               for time, kind, segments in feed.history(row, "", admitted))


def lace(days: int, acute: bool, comorbidity: int, emergencies: int) -> int:
    length = days if days < 4 else 4 if days < 7 else 5 if days < 14 else 7
    return length + 3 * acute + (comorbidity if comorbidity < 4 else 5) + min(emergencies, 4)


def features(row: Row) -> Features:
    days, procedures = int(row["time_in_hospital"]), int(row["num_procedures"])
    stays, emergencies, clinics = (min(int(row[column]), 50)
                                   for column in feed.PRIOR_VISITS.values())
    age = int(row["age"][1:].split("-")[0]) + 5
    acute = row["admission_type_id"] == "1"
    codes = [code.replace(".", "") for _, code in feed.diagnoses(row)]
    glucose = GLUCOSE.get(row["max_glu_serum"], (NOT_STATED, 0))
    hba1c = HBA1C.get(row["A1Cresult"], (NOT_STATED, 0))
    cells = list(row.values())
    return {
        "age": age, "length_of_stay": days, "procedures": procedures,
        "inpatient_stays": stays, "emergency_visits": emergencies, "outpatient_visits": clinics,
        "total_visits": stays + emergencies + clinics,
        "coded_diagnoses": len(codes), "charlson": charlson(codes),
        "lae": days + 3 * acute + min(emergencies, 4),
        "lace": lace(days, acute, charlson(codes), emergencies and recent_emergencies(row)),
        "glucose": glucose[0], "glucose_level": glucose[1],
        "hba1c": hba1c[0], "hba1c_level": hba1c[1],
        "against_advice": int(row["discharge_disposition_id"] == "7"),
        "total_procedures": int(row["num_lab_procedures"]) + procedures,
        "num_medications": int(row["num_medications"]),
        "num_diagnoses": int(row["number_diagnoses"]),
        "dose_change": cells.count("Up") - cells.count("Down"),
        "medication_changed": int(row["change"] == "Ch"),
        "diabetes_medication": int(row["diabetesMed"] == "Yes"),
        "insulin": row["insulin"].upper(),
        "sex": row["gender"][0],
        "age_group": "UNDER_30" if age < 30 else "30_TO_59" if age < 60 else "60_OR_OVER",
        "admission_type": feed.ADMISSION_TYPE.get(int(row["admission_type_id"]), NOT_STATED),
        "admission_source": feed.ADMIT_SOURCE.get(int(row["admission_source_id"]), NOT_STATED),
        "service": feed.service(row) or NOT_STATED,
        "discharge": feed.disposition(row) or NOT_STATED,
        "discharge_number": int(feed.disposition(row)) if feed.disposition(row) else None,
        "diagnosis_group": diagnosis_group(codes),
        "principal_condition": names_of("conditions", codes[0]),
        "conditions": {name for code in codes[:3] for name in names_of("conditions", code)}}


def factor_values(factor: str, inputs: dict[str, Any], stays: list[Features]) -> Any:
    name, *words = factor.split()
    values = [float(inputs[name]["mean"]) if stay[name] is None else stay[name] for stay in stays]
    if words[0] in ("has", "lacks"):
        passes = np.array([words[1] in value for value in values], float)
    elif words[0] in ("is", "is_not"):
        levels = inputs[name]
        passes = np.array([value == words[1] if value in levels else float(levels[words[1]])
                           for value in values], float)
    elif words[0] in (">", "<="):
        passes = (np.array(values) > float(words[1])).astype(float)
    else:
        start, end = float(words[0]), float(words[2])
        passes = np.clip((np.array(values) - start) / (end - start), 0, 1)
    return 1 - passes if words[0] in ("lacks", "is_not", "<=") else passes


def term_values(model: dict[str, Any], stays: list[Features]) -> Any:
    """A row for each stay and a column for each term. `model` is a file read by BaseLoader."""
    terms = model["model"]["terms"]
    factors = {factor: factor_values(factor, model["model"]["inputs"], stays)
               for factor in {factor for term in terms for factor in term[1:]}}
    return np.column_stack([np.prod([factors[factor] for factor in term[1:]], axis=0)
                            for term in terms])


def probabilities(model: dict[str, Any], stays: list[Features]) -> Any:
    weights = np.array([float(term[0]) for term in model["model"]["terms"]])
    logits = float(model["model"]["intercept"]) + term_values(model, stays) @ weights
    return 1 / (1 + np.exp(-logits))
