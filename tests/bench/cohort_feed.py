"""Writes an invented HL7 feed in which it is known who has diabetes and who has COVID-19.

Coders miss some cases and code some people wrongly, and the PCR has both kinds of error, so the
live cohorts have an error rate to measure. Every rate is invented.
"""

import argparse
import random
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

START = datetime(2025, 1, 6)
OTHER_DIAGNOSES = "I50.9 J44.1 N39.0 I21.4 S72.00 K92.2 I63.9 K35.8 L03.9 A41.9 J18.9".split()
WITH_DIABETES = {"N18.3": 0.2, "H36.0": 0.15, "G63.2": 0.12, "E66.9": 0.3, "I10": 0.4}

Result = tuple[str, str, str]  # OBX-3, value, unit


class Patient(NamedTuple):
    number: int
    has_diabetes: bool
    has_covid: bool
    messages: list[tuple[datetime, str]]


def stamp(when: datetime) -> str:
    return when.strftime("%Y%m%d%H%M%S+0000")


def diabetes_results(rng: random.Random, has: bool) -> Iterator[Result]:
    if rng.random() < (0.9 if has else 0.6):
        yield "14749-6^Glucose^LN", f"{max(2, rng.gauss(*(12, 4) if has else (6, 1.5))):.1f}", \
            "mmol/L"
    if rng.random() < (0.6 if has else 0.08):
        yield "59261-8^HbA1c^LN", f"{max(20, rng.gauss(*(64, 13) if has else (38, 4))):.0f}", \
            "mmol/mol"
    if rng.random() < (0.8 if has else 0.005):
        yield "diabetes_medication^^L", "1", ""
    if rng.random() < (0.4 if has else 0.005):
        yield "insulin^^L", "Steady", ""


def infection_results(rng: random.Random, ill: float, covid: bool) -> Iterator[Result]:
    yield "59408-5^SpO2^LN", f"{min(100, rng.gauss(98 - 7 * ill, 1.2)):.0f}", "%"
    yield "8310-5^Temperature^LN", f"{rng.gauss(36.8 + 1.8 * ill, 0.4):.1f}", "Cel"
    yield "3151-8^Oxygen flow^LN", "2" if rng.random() < ill else "0", "L/min"
    yield "1988-5^CRP^LN", f"{rng.uniform(1, 12 + 150 * ill):.0f}", "mg/L"
    yield "731-0^Lymphocytes^LN", f"{max(0.1, rng.gauss(0.7 if covid else 1.9, 0.4)):.2f}", "10*9/L"
    if rng.random() < 0.95:
        positive = rng.random() < (0.85 if covid else 0.004)
        yield "94500-6^SARS-CoV-2 RNA^LN", "Detected" if positive else "Not detected", ""


def diagnoses(rng: random.Random, diabetes: bool, covid: bool, pneumonia: bool) -> list[str]:
    codes = ["J18.9" if pneumonia else rng.choice(OTHER_DIAGNOSES)]
    codes += [code for code, p in WITH_DIABETES.items()
              if rng.random() < (p if diabetes else p / 4)]
    if rng.random() < (0.7 if diabetes else 0.012):
        codes.insert(0 if diabetes and rng.random() < 0.15 else 1, rng.choice(["E11.9", "E10.9"]))
    if rng.random() < (0.75 if covid else 0.003):
        codes.insert(0, "U07.1")
    return codes


def stay(rng: random.Random, patient: Patient, pid: str, visit: str, admitted: datetime,
         covid: bool) -> None:
    left = admitted + timedelta(days=rng.randint(1, 9))
    pv1 = f"PV1|1|I|W4^^^GENERAL{'|' * 16}{visit}{'|' * 25}{stamp(admitted)}"
    pneumonia = rng.random() < (0.5 if covid else 0.05)
    ill = rng.uniform(0.4, 1) if covid or pneumonia else rng.uniform(0, 0.5) ** 2
    results = [*diabetes_results(rng, patient.has_diabetes), *infection_results(rng, ill, covid)]
    tested = admitted + timedelta(hours=1)
    obx = [f"OBX|{n}|ST|{code}||{value}|{unit}|||||F|||{stamp(tested)}"
           for n, (code, value, unit) in enumerate(results, 1)]
    dg1 = [f"DG1|{n}||{code}^^I10|||F{'|' * 9}{n}"
           for n, code in enumerate(diagnoses(rng, patient.has_diabetes, covid, pneumonia), 1)]
    for when, kind, rest in (
            (admitted, "ADT^A01", [pv1]),
            (tested, "ORU^R01", [pv1, f"OBR|1||{visit}|LAB^^L|||{stamp(tested)}", *obx]),
            (left, "ADT^A03", [f"{pv1}|{stamp(left)}", *dg1])):
        msh = f"MSH|^~\\&|EHR|GENERAL|||{stamp(when)}||{kind}|{visit}{kind[4:]}|P|2.5.1"
        patient.messages.append((when, "\r".join([msh, pid, *rest]) + "\r"))


def invent(count: int, seed: int) -> list[Patient]:
    rng = random.Random(seed)
    patients = [Patient(number, rng.random() < 0.18, rng.random() < 0.1, [])
                for number in range(1, count + 1)]
    for patient in patients:
        pid = (f"PID|1||{patient.number}^^^GENERAL^MR||SAMPLE^ALEX||{rng.randint(1930, 2000)}0412|"
               f"{rng.choice('FM')}")
        admitted = START
        for n in range(rng.choice([1, 1, 1, 2, 2, 3])):
            admitted += timedelta(days=rng.randint(12, 120), hours=rng.randint(0, 23))
            stay(rng, patient, pid, f"V{patient.number}-{n}", admitted,
                 patient.has_covid and n == 0)
    return patients


def feed(patients: list[Patient]) -> list[str]:
    return [text for _, text in sorted(m for patient in patients for m in patient.messages)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--truth", type=argparse.FileType("w"), help="write who has what here")
    options = parser.parse_args()
    patients = invent(options.patients, options.seed)
    sys.stdout.writelines(text + "\n" for text in feed(patients))
    if options.truth:
        print("patient,diabetes,covid", file=options.truth)
        for patient in patients:
            print(f"{patient.number},{patient.has_diabetes:d},{patient.has_covid:d}",
                  file=options.truth)


if __name__ == "__main__":
    main()
