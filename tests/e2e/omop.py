"""Builds small OMOP exports of invented people, and runs `acuity phenotype` on them."""

import csv
import json
import sys
from datetime import date, timedelta

from programs import ROOT, acuity

sys.path.append(str(ROOT / "tests/bench"))

STUDIES = ROOT / "conf/studies"
INPATIENT, OUTPATIENT, EMERGENCY, EMERGENCY_THEN_INPATIENT = 9201, 9202, 9203, 262
MI = {"mi": {"table": "condition_occurrence", "prefixes": ["I21", "I22"]}}
HEADERS = {
    "person": "person_id gender_concept_id year_of_birth care_site_id person_source_value",
    "visit_occurrence": "visit_occurrence_id person_id visit_concept_id visit_start_date "
                        "visit_end_date",
    "condition_occurrence": "person_id condition_start_date condition_source_value "
                            "visit_occurrence_id condition_status_concept_id condition_concept_id",
    "procedure_occurrence": "person_id procedure_date procedure_source_value",
    "drug_exposure": "person_id drug_exposure_start_date drug_source_value",
    "measurement": "person_id measurement_date measurement_source_value value_as_number range_high "
                   "value_source_value unit_source_value value_as_concept_id",
    "observation_period": "person_id observation_period_start_date",
    "concept": "concept_id concept_name",
}


def day(number):
    return (date(2020, 1, 1) + timedelta(number)).isoformat()


def read_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, encoding="utf-8", **form):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **form).writerows(rows)
    return path


class Export:
    """Rows follow HEADERS, and may stop short. The last two tables are written only if used."""

    def __init__(self, folder):
        self.folder, self.omop = folder, folder / "omop"
        self.omop.mkdir(parents=True)
        self.tables = {table: [] for table in HEADERS}
        self.saved = False

    def add(self, table, *cells):
        self.tables[table].append([*cells] + [""] * (len(HEADERS[table].split()) - len(cells)))

    def person(self, born=1960, site=1):
        number = len(self.tables["person"]) + 1
        self.add("person", number, 8532, born, site, f"MRN{number}")
        return number

    def visit(self, person, kind, on, nights=0):
        number = len(self.tables["visit_occurrence"]) + 1
        self.add("visit_occurrence", number, person, kind, day(on), day(on + nights))
        return number

    def diagnose(self, person, code, on, kind=OUTPATIENT, status="", concept=0):
        visit = self.visit(person, kind, on) if kind else ""
        self.add("condition_occurrence", person, day(on), code, visit, status, concept)
        return person

    def save(self):
        for table, rows in self.tables.items():
            if rows or table not in ("observation_period", "concept"):
                write_rows(self.omop / f"{table}.csv", [HEADERS[table].split(), *rows])
        self.saved = True

    def run(self, command, study, *more, status=0):
        """`study` is laid over the code set `mi`. JSON is YAML."""
        if not self.saved:
            self.save()
        path = self.folder / "study.yaml"
        path.write_text(study if isinstance(study, str)
                        else json.dumps({"code_sets": MI} | study, indent=1))
        return acuity("phenotype", command, path, "--omop", self.omop, *more, status=status)

    def json(self, command, study, *more):
        return json.loads(self.run(command, study, "--json", *more).stdout)

    def error(self, command, study, *more):
        done = self.run(command, study, *more, status=1)
        assert done.stdout == ""
        return done.stderr

    def members(self, algorithms, **study):
        """The set of people that each algorithm flags."""
        path = self.folder / "members.csv"
        path.unlink(missing_ok=True)
        self.run("cohort", {"algorithms": algorithms} | study, "--members", path)
        rows = read_rows(path)
        return {name: {int(row["person_id"]) for row in rows if row["algorithm"] == name}
                for name in algorithms}
