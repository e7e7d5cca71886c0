"""Writes small ATLAS definitions and OMOP tables, and runs the one on the other.

Days are numbers, from 1 January 2020.
"""

import json
from datetime import date

from omop import day, read_rows, write_rows
from programs import acuity

# A domain's table, and the stems of its concept and date columns.
DOMAINS = {
    "ConditionOccurrence": ("condition_occurrence", "condition", "condition_start",
                            "condition_end"),
    "ProcedureOccurrence": ("procedure_occurrence", "procedure", "procedure", "procedure_end"),
    "DrugExposure": ("drug_exposure", "drug", "drug_exposure_start", "drug_exposure_end"),
    "Measurement": ("measurement", "measurement", "measurement", None),
    "Observation": ("observation", "observation", "observation", None),
    "DeviceExposure": ("device_exposure", "device", "device_exposure_start", "device_exposure_end"),
    "VisitOccurrence": ("visit_occurrence", "visit", "visit_start", "visit_end"),
    "VisitDetail": ("visit_detail", "visit_detail", "visit_detail_start", "visit_detail_end"),
    "Specimen": ("specimen", "specimen", "specimen", None),
    "Death": ("death", "cause", "death", None),
    "ConditionEra": ("condition_era", "condition", "condition_era_start", "condition_era_end"),
    "DrugEra": ("drug_era", "drug", "drug_era_start", "drug_era_end"),
    "DoseEra": ("dose_era", "drug", "dose_era_start", "dose_era_end"),
    "PayerPlanPeriod": ("payer_plan_period", "payer", "payer_plan_period_start",
                        "payer_plan_period_end"),
    "ObservationPeriod": ("observation_period", "period_type", "observation_period_start",
                          "observation_period_end"),
}
CONCEPTS = range(1, 10)
EXACTLY, AT_MOST, AT_LEAST = range(3)


def concepts(*ids):
    return [{"CONCEPT_ID": number} for number in ids]


def item(concept, **flags):
    return {"concept": {"CONCEPT_ID": concept}} | flags


def condition(concept=1, **more):
    return {"ConditionOccurrence": {"CodesetId": concept} | more}


def window(first=None, last=None, **more):
    def bound(days, open_sign):
        if days is None:
            return {"Coeff": open_sign}
        return {"Days": abs(days), "Coeff": -1 if days < 0 else 1}

    return {"Start": bound(first, -1), "End": bound(last, 1)} | more


def having(criterion, first=None, last=None, kind=AT_LEAST, count=1, distinct=None, **more):
    counted = {"IsDistinct": True, "CountColumn": distinct} if distinct else {}
    return {"Criteria": criterion, "StartWindow": window(first, last),
            "Occurrence": {"Type": kind, "Count": count} | counted} | more


def group(*criteria, **more):
    return {"Type": "ALL", "CriteriaList": list(criteria)} | more


def rules(*groups):
    return [{"name": f"rule {n + 1}", "expression": each} for n, each in enumerate(groups)]


def offset(days, field="StartDate"):
    return {"DateOffset": {"DateField": field, "Offset": days}}


def definition(*entry, limit="All", prior=0, post=0, sets=None, **more):
    """Unless `sets` says otherwise, concept set N holds concept N. An event lasts its one day."""
    items = {number: [item(number)] for number in CONCEPTS} | (sets or {})
    return {
        "ConceptSets": [{"id": number, "name": f"set {number}", "expression": {"items": each}}
                        for number, each in items.items()],
        "PrimaryCriteria": {"CriteriaList": list(entry or [condition()]),
                            "ObservationWindow": {"PriorDays": prior, "PostDays": post},
                            "PrimaryCriteriaLimit": {"Type": limit}},
        "QualifiedLimit": {"Type": "All"}, "ExpressionLimit": {"Type": "All"},
        "EndStrategy": offset(0),
    } | more


class Cdm:
    """A table has the columns that any of its rows has."""

    def __init__(self, folder):
        self.folder, self.omop = folder, folder / "omop"
        self.omop.mkdir(parents=True)
        self.tables = {"concept": [{"concept_id": number, "concept_name": f"Concept {number}"}
                                   for number in CONCEPTS]}

    def row(self, table, **cells):
        self.tables.setdefault(table, []).append(cells)

    def person(self, *periods, born=1960, gender=8532, **cells):
        number = len(self.tables.get("person", [])) + 1
        self.row("person", person_id=number, year_of_birth=born, gender_concept_id=gender, **cells)
        for start, end in periods or [(0, 1000)]:
            self.event("ObservationPeriod", number, 0, start, end)
        return number

    def event(self, domain, person, concept, start, end=None, source=None, **cells):
        table, stem, starts, ends = DOMAINS[domain]
        own = {f"{table}_id": len(self.tables.get(table, [])) + 1, "person_id": person,
               f"{stem}_concept_id": concept, f"{stem}_source_concept_id": source,
               f"{starts}_date": day(start), "visit_occurrence_id": None}
        if table == "visit_occurrence":
            own["visit_occurrence_id"] = len(self.tables.get(table, [])) + 1
        if ends:
            own[f"{ends}_date"] = None if end is None else day(end)
        self.row(table, **own | cells)
        return (own | cells)[f"{table}_id"]

    def diagnose(self, person, *days, concept=1, **cells):
        for on in days:
            self.event("ConditionOccurrence", person, concept, on, **cells)
        return person

    def grids(self):
        for table, rows in self.tables.items():
            names = list(dict.fromkeys(name for row in rows for name in row))
            yield table, names, [[row.get(name) for name in names] for row in rows]

    def save(self):
        for table, names, rows in self.grids():
            write_rows(self.omop / f"{table}.csv", [names, *rows])

    def write(self, definitions):
        paths = [self.folder / f"{name}.json" for name in definitions]
        for path, each in zip(paths, definitions.values()):
            path.write_bytes(each if isinstance(each, bytes) else json.dumps(each).encode())
        return paths

    def run(self, definitions, *more, omop=None, status=0):
        if not omop:
            self.save()
        return acuity("phenotype", "cohort", *self.write(definitions), "--omop", omop or self.omop,
                      *more, status=status)

    def eras(self, definitions, *more, omop=None):
        """For each definition, its rows as (person, start, end)."""
        def number(text):
            return (date.fromisoformat(text) - date(2020, 1, 1)).days

        path, found = self.folder / "members.csv", {name: [] for name in definitions}
        path.unlink(missing_ok=True)
        self.run(definitions, "--members", path, *more, omop=omop)
        for row in read_rows(path):
            found[row["cohort_definition_id"]].append((
                int(row["subject_id"]), number(row["cohort_start_date"]),
                number(row["cohort_end_date"])))
        return found

    def starts(self, **definitions):
        return {name: [row[1] for row in rows] for name, rows in self.eras(definitions).items()}
