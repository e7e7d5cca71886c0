"""ATLAS definitions and OMOP exports as they come: whole, in other wrappings, or broken."""

import json
import random
import sqlite3
import zipfile
from datetime import date

import pytest
from atlas import Cdm, concepts, condition, definition, group, having, item, rules
from omop import read_rows
from programs import acuity, public

TREE = {"a": definition(condition(Age={"Op": "gte", "Value": 18}),
                        sets={1: [item(1, includeDescendants=True)]})}
ROWS = {"a": [(1, -20000, -20000), (1, 5, 5), (2, 9, 9)]}


@pytest.fixture
def cdm(tmp_path):
    cdm = Cdm(tmp_path)
    cdm.diagnose(cdm.person((-30000, 100), born=1930), -20000, 5)
    cdm.diagnose(cdm.person(), 9, concept=2)
    cdm.diagnose(cdm.person(), 9, concept=3)
    cdm.row("concept_ancestor", ancestor_concept_id=1, descendant_concept_id=2)
    cdm.save()
    return cdm


def zipped(path, files, folder=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_STORED) as archive:
        for file in files:
            archive.write(file, folder + file.name.upper())
            archive.writestr(f"__MACOSX/{folder}._{file.name}", "\0")
    return path


def test_a_zip_is_read_and_damage_to_it_is_named(cdm):
    path = zipped(cdm.folder / "export.zip", cdm.omop.iterdir(), "export/")
    assert cdm.eras(TREE, omop=path) == ROWS
    assert cdm.eras(TREE, omop=zipped(cdm.folder / "w.zip", cdm.omop.iterdir(), "a\\b\\")) == ROWS
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"2020-01-06", b"2020-01-07"))
    assert "CONDITION_OCCURRENCE.CSV: cannot be unpacked" in cdm.run(TREE, omop=path,
                                                                     status=1).stderr
    path.write_bytes(whole[:len(whole) // 2])
    assert "cut or damaged" in cdm.run(TREE, omop=path, status=1).stderr


def since_1970(text):
    return (date.fromisoformat(text) - date(1970, 1, 1)).days


@pytest.mark.parametrize("written", [
    str, lambda text: since_1970(text) * 86400.0, lambda text: since_1970(text) * 86400000,
    lambda text: float(since_1970(text)), lambda text: since_1970(text) + 2440587.5,
    lambda text: int(text.replace("-", ""))],
    ids=["text", "seconds", "milliseconds", "days", "julian", "digits"])
def test_an_sqlite_file_is_read_however_it_holds_dates(cdm, written):
    path = cdm.folder / "cdm.sqlite"
    with sqlite3.connect(path) as database:
        for table, names, rows in cdm.grids():
            database.execute(f"CREATE TABLE {table.upper()}({', '.join(names).upper()})")
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", [
                [written(cell) if cell and name.endswith("_date")
                 else float(cell) if isinstance(cell, int) else cell
                 for name, cell in zip(names, row)] for row in rows])
    before = path.read_bytes()
    assert cdm.eras(TREE, omop=path) == ROWS and path.read_bytes() == before


def test_athenas_download_is_read_from_its_own_zip_with_its_bare_quotes(cdm):
    files = [cdm.omop / "concept.csv", cdm.omop / "concept_ancestor.csv"]
    files[0].write_text('concept_id\tconcept_name\tinvalid_reason\n7\t"edoxaban\t\n8\t"\t\n'
                        '1\t"Flu", or like it\t\n2\t5" nail\t\n')
    files[1].write_text(files[1].read_text().replace(",", "\t"))
    athena = zipped(cdm.folder / "athena.zip", files)
    for file in files:
        file.unlink()
    assert cdm.eras(TREE, "--vocabulary", athena, omop=cdm.omop) == ROWS
    study = cdm.folder / "study.yaml"
    study.write_text("code_sets: {flu: {table: condition_occurrence, concept_ids: 1,"
                     " descendants: true}}\nalgorithms: {a: {codes: flu}}")
    found = json.loads(acuity("phenotype", "cohort", study, "--omop", cdm.omop, "--vocabulary",
                              athena, "--json").stdout)
    assert found["algorithms"]["a"]["flagged"] == 2
    assert '"Flu", or like it (1), with descendants' in found["code_sets"]["flu"]["codes"]


def test_cpt4_concepts_count_though_athena_keeps_them_apart(cdm):
    apart = cdm.omop / "CONCEPT_CPT4.csv"
    apart.write_text("concept_id\tconcept_name\tinvalid_reason\n")
    assert cdm.eras(TREE) == ROWS
    del cdm.tables["concept"][1]
    apart.write_text(apart.read_text() + "2\t\t\n")
    assert cdm.eras(TREE) == ROWS


@pytest.mark.parametrize("null", ["NULL", "NA", "nan", "None"])
def test_a_word_for_null_is_no_invalid_reason_and_no_visit(cdm, null):
    for row in cdm.tables["concept"]:
        row["invalid_reason"] = null
    for row in cdm.tables["condition_occurrence"]:
        row["visit_occurrence_id"] = null
    same_visit = definition(AdditionalCriteria=group(having(condition(), RestrictVisit=True)))
    assert cdm.eras(TREE | {"b": same_visit}) == ROWS | {"b": []}


def test_json_does_not_pretend_to_withhold_small_counts(cdm):
    asked = ("--json", "--min-cell-count", 10)
    assert "exact counts" in cdm.run(TREE, *asked, status=2).stderr
    cdm.run(TREE, *asked, "--html", cdm.folder / "page.html")


def test_round_ids_are_read_as_r_writes_them(cdm):
    cdm.row("concept", concept_id=4000000)
    cdm.row("person", person_id="1e+05", year_of_birth=1960)
    cdm.event("ObservationPeriod", 100000, 0, 0, 9)
    cdm.diagnose("1e+05", 3, concept="4e+06")
    assert cdm.eras({"a": definition(sets={1: [item(4000000)]})}) == {"a": [(100000, 3, 3)]}


def test_a_table_with_no_rows_is_named(cdm):
    assert json.loads(cdm.run(TREE, "--json").stdout)["cautions"] == []
    del cdm.tables["condition_occurrence"]
    path = cdm.omop / "condition_occurrence.csv"
    path.write_text(path.read_text().splitlines()[0])
    assert json.loads(cdm.run(TREE, "--json").stdout)["cautions"] == [
        "The table condition_occurrence has no rows. Was it exported whole?"]


def test_a_missing_table_is_an_error_unless_it_is_allowed(cdm):
    both = {"b": definition(condition(), {"Specimen": {}})}
    error = cdm.run(both, "--members", cdm.folder / "members.csv", status=1).stderr
    assert "table specimen is missing" in error and "Definition b needs it" in error
    assert not (cdm.folder / "members.csv").exists()
    found = json.loads(cdm.run(both, "--allow-missing-tables", "--json").stdout)
    assert found["definitions"]["b"]["eras"] == 2 and "taken as empty" in found["cautions"][0]
    del cdm.tables["concept_ancestor"]
    (cdm.omop / "concept_ancestor.csv").write_text("ancestor_concept_id,descendant_concept_id\n")
    assert "has no rows" in cdm.run(TREE, status=1).stderr
    (cdm.omop / "concept_ancestor.csv").unlink()
    assert "--vocabulary" in cdm.run(TREE, status=1).stderr
    assert "concept sets may lack" in " ".join(
        cdm.run(TREE, "--allow-missing-tables").stdout.split())


def test_a_missing_column_or_a_wrong_kind_of_export_is_named(cdm):
    assert "condition_status_concept_id" in cdm.run(
        {"a": definition(condition(ConditionStatus=concepts(1)))}, status=1).stderr
    assert "not a folder, a zip or an SQLite file" in cdm.run(
        TREE, omop=cdm.omop / "person.csv", status=1).stderr


def test_definitions_are_read_as_editors_and_the_web_api_save_them(cdm):
    named = TREE["a"] | {"Title": "Ménière", "AdditionalCriteria": None, "Unheard": None}
    text = json.dumps(named, ensure_ascii=False, indent=1)
    forms = {"marked": text.replace("\n", "\r\n").encode("utf-8-sig"),
             "western": text.encode("cp1252"), "wrapped": {"id": 1, "expression": named},
             "quoted": {"id": 1, "expression": text}}
    assert cdm.eras(forms) == dict.fromkeys(forms, ROWS["a"])


def nested(depth):
    return group(Groups=[nested(depth - 1)] if depth else [])


REFUSED = {
    '"LocationRegion" is not supported': definition({"LocationRegion": {"CodesetId": 1}}),
    'ConditionOccurrence has "Unit"': definition(condition(Unit=concepts(1))),
    'has "PlaceOfServiceLocation"': definition({"VisitOccurrence": {"PlaceOfServiceLocation": 1}}),
    'the definition has "UseDatetime"': definition(UseDatetime=True),
    'EndStrategy has "Death"': definition(EndStrategy={"Death": {}}),
    'CountColumn "QUANTITY"': definition(InclusionRules=rules(group(
        having(condition(), distinct="QUANTITY")))),
    'Type "SOME"': definition(AdditionalCriteria=group(having(condition()), Type="SOME")),
    "needs a Count": definition(AdditionalCriteria=group(having(condition()), Type="AT_MOST")),
    "CodesetId is 44": definition(condition(44)),
    "Age lacks its Extent": definition(condition(Age={"Op": "bt", "Value": 1})),
    "wildcards": definition(condition(StopReason={"Op": "contains", "Text": "a%"})),
    '"2020-02-30" is not a date': definition(CensorWindow={"EndDate": "2020-02-30"}),
    "First must be true or false": definition(condition(First="yes")),
    "PlanConcept names no concept set": definition({"PayerPlanPeriod": {"PlanConcept": ""}}),
    "tests against the start date": definition({"DrugExposure": {
        "OccurrenceEndDate": {"Op": "lt", "Value": "2020-01-01"}}}),
    "uses the limits of EraLength": definition({"DrugEra": dict.fromkeys(
        ("GapDays", "EraLength"), {"Op": "lt", "Value": 9})}),
    "Specimen has DateAdjustment": definition({"Specimen": {"DateAdjustment": {"EndOffset": 1}}}),
    "Death has a StartWith": definition({"Death": {"DateAdjustment": {"EndWith": "START_DATE"}}}),
    "Death has First": definition({"Death": {"First": True}}),
    "orders it by another date": definition(condition(), {"ObservationPeriod": {
        "UserDefinedPeriod": {"StartDate": "2020-01-01"}}}, limit="First"),
    "nest more than 32": definition(AdditionalCriteria=nested(40)),
    "not an ATLAS cohort definition": {"items": [item(1)]},
    "is not JSON: on line 2": b'{"a":\n',
    "save it as UTF-8": json.dumps(definition()).encode("utf-16"),
    "duplicate object key": b'{"Title": "a", "Title": "b"}',
}


def test_what_is_not_understood_is_refused_by_name_and_nothing_runs(cdm):
    done = cdm.run(TREE | {str(n): each for n, each in enumerate(REFUSED.values())}, status=1)
    *lines, last = done.stderr.splitlines()
    assert done.stdout == "" and f"{len(REFUSED)} of the {len(REFUSED) + 1}" in last
    for n, (line, words) in enumerate(zip(lines, REFUSED, strict=True)):
        assert f"/{n}.json: " in line and words in line


def test_two_definitions_of_one_name_and_a_mixture_with_a_study_are_refused(cdm):
    path, = cdm.write(TREE)
    assert "is called a too" in acuity("phenotype", "cohort", path, path, "--omop", cdm.omop,
                                       status=1).stderr
    acuity("phenotype", "cohort", path, "study.yaml", "--omop", cdm.omop, status=2)


def spoil(value, rng):
    if rng.random() < 0.02:
        return rng.choice([None, [], {}, "", "x", -1, 2 ** 62, 1e300, 0.5, True, [[]], [1], 1])
    if isinstance(value, dict):
        return {key: spoil(each, rng) for key, each in value.items() if rng.random() > 0.01}
    return [spoil(each, rng) for each in value] if isinstance(value, list) else value


def test_spoilt_definitions_are_refused_or_run_and_never_crash(cdm):
    inner = group(having(condition(First=True), -5, 5, distinct="START_DATE", RestrictVisit=True),
                  DemographicCriteriaList=[{"Gender": concepts(8532)}])
    whole = definition(condition(CorrelatedCriteria=inner, DateAdjustment={"StartOffset": 1}),
                       InclusionRules=rules(group(Groups=[inner])), CensoringCriteria=[condition()],
                       CollapseSettings={"EraPad": 1})
    whole["ConceptSets"] = whole["ConceptSets"][:1]
    rng = random.Random(1)
    spoilt = {str(n): spoil(whole, rng) for n in range(600)}
    error = cdm.run(spoilt, status=1).stderr
    accepted = {name: each for name, each in spoilt.items() if f"/{name}.json: " not in error}
    assert 50 < len(accepted) < 550 and cdm.eras(accepted).keys() == accepted.keys()


def test_real_patients_with_signed_ids_keep_them(tmp_path):
    mimic, cdm = public("omop/mimic"), Cdm(tmp_path)
    members = tmp_path / "members.csv"
    cdm.run({"observed": definition({"ObservationPeriod": {}})}, "--members", members, omop=mimic)
    ids = {row["subject_id"] for row in read_rows(members)}
    assert len(ids) == 100 and "-3024822967781525875" in ids
