"""Studies that name ATLAS definitions, and exports that once misled a study's rules."""

import json

import pytest
from atlas import Cdm, concepts, condition, definition, group, having, rules
from omop import MI, STUDIES, read_rows, write_rows
from programs import acuity


@pytest.fixture
def cdm(tmp_path):
    return Cdm(tmp_path)


def run(cdm, study, *more, command="cohort", status=0):
    cdm.save()
    path = cdm.folder / "study.yaml"
    path.write_text(json.dumps(study))
    return acuity("phenotype", command, path, "--omop", cdm.omop, *more, status=status)


def findings(cdm, study, **options):
    return json.loads(run(cdm, study, "--json", **options).stdout)


def flagged(cdm, code_sets=MI, **algorithms):
    """How many each algorithm flags, and the cautions."""
    found = findings(cdm, {"code_sets": code_sets, "algorithms": algorithms})
    return ([each["flagged"] for each in found["algorithms"].values()], " ".join(found["cautions"]))


def coded(cdm, person, *days, code="I21", kind=None, **cells):
    for on in days:
        visit = cdm.event("VisitOccurrence", person, kind, on, on) if kind else None
        cdm.diagnose(person, on, condition_source_value=code, visit_occurrence_id=visit, **cells)
    return person


def test_a_definition_is_a_rule_whose_rows_are_its_entries(cdm):
    coded(cdm, cdm.person(), 400)
    coded(cdm, cdm.person(), 10, 500, 600)
    coded(cdm, cdm.person(), 10)
    cdm.diagnose(2, 505, concept=2)
    cdm.write({"new": definition(prior=365), "other": definition(condition(2), InclusionRules=rules(
        group(having(condition(), -9, 0))))})
    new, other = {"definition": "new.json"}, {"definition": "other.json"}
    assert flagged(cdm, plain=new, twice=new | {"min_count": 2},
                   outside={"codes": "mi", "none_of": new},
                   followed=new | {"with": other | {"days": [0, 5]}},
                   too_late=new | {"with": other | {"days": [0, 4]}})[0] == [2, 1, 1, 1, 0]
    steps = findings(cdm, {"algorithms": {"a": other}})["algorithms"]["a"]["attrition"]
    assert [step["criterion"] for step in steps] == ["everyone", "has an entry event", "rule 1"]
    error = run(cdm, {"algorithms": {"a": {"definition": "gone.json"}}}, status=1).stderr
    assert "study.yaml:1" in error and "gone.json: cannot be opened" in error


def test_definitions_train_the_model_and_are_hidden_from_it_and_from_reviewers(cdm):
    cdm.tables["concept"][2]["concept_name"] = "Aspirin"
    for n in range(400):
        person = cdm.person()
        cdm.diagnose(person, 5, concept=1 if n < 150 else 4)
        if n < 120 or n % 10 == 0:
            cdm.event("DrugExposure", person, 3, 5)
    cdm.write({"sure": definition(condition(Gender=concepts(8532))), "any": definition(),
               "everyone": definition({"ObservationPeriod": {}})})
    study = {"algorithms": {"a": {"definition": "any.json"}}, "xspec": {"definition": "sure.json"},
             "xsens": {"definition": "any.json"}, "evaluation": {"definition": "everyone.json"},
             "exclude": "filler", "model": {"tables": ["condition_occurrence", "drug_exposure"]},
             "code_sets": {"filler": {"table": "condition_occurrence", "concept_ids": 4}}}
    model = findings(cdm, study, command="evaluate")["model"]
    assert model["cases"] == 150 and "sex" in model["hidden"]
    assert [predictor["name"] for predictor in model["predictors"]] == ["drug Aspirin"]
    run(cdm, study, "-o", cdm.folder / "review", command="sample")
    sheet = (cdm.folder / "review/worksheets/reviewer-1.csv").read_text()
    assert "Drugs: Aspirin." in sheet and "Diagnoses" not in sheet


def test_definitions_serve_in_every_role_through_evaluate_sample_and_review(cdm):
    """Concept 1 is the code, 2 confirms it, and 4 marks the half who are evaluated."""
    for n in range(1000):
        person = cdm.person()
        for concept, has in (1, n < 300), (2, n < 200), (4, n % 2 == 0):
            if has:
                cdm.diagnose(person, 5, concept=concept)
        if n < 190 or n % 25 == 0:
            cdm.event("DrugExposure", person, 3, 5)
    cdm.write({"any": definition(), "sure": definition(condition(2)),
               "judged": definition(condition(4))})
    any_code, sure = {"definition": "any.json"}, {"definition": "sure.json"}
    study = {"algorithms": {"any": any_code, "sure": sure}, "xspec": sure, "xsens": any_code,
             "evaluation": {"definition": "judged.json"}, "model": {"tables": "drug_exposure"}}
    found = findings(cdm, study, command="evaluate")
    assert (found["evaluated"], found["model"]["cases"]) == (500, 200)
    assert found["ranking"]["best"] == "sure"
    run(cdm, study, "-o", cdm.folder / "review", command="sample")
    key = read_rows(cdm.folder / "review/key.csv")
    assert sorted(int(row["person_id"]) for row in key) == list(range(1, 301, 2))
    sheet = write_rows(cdm.folder / "filled.csv", [("chart", "verdict"), *(
        (row["chart"], "definite" if int(row["person_id"]) <= 200 else "no") for row in key)])
    found = json.loads(run(cdm, study, "--key", cdm.folder / "review/key.csv", sheet, "--json",
                           command="review").stdout)
    assert found["algorithms"]["any"]["ppv"]["estimate"] == pytest.approx(100 / 150)
    assert (found["ranking"]["best"], found["ranking"]["basis"]) == ("sure", "combined")


def test_the_books_xspec_needs_both_windows_around_one_code(cdm):
    def person(clinic, stays):
        return coded(cdm, coded(cdm, cdm.person(), *clinic, kind=9202), *stays, kind=9201,
                     condition_status_concept_id=32902)

    person([0, 100, 365], [5])
    person([0, 100, 365], [6])
    person([0, 100, 366], [5])
    person([0, 0, 100], [0, 5])
    cdm.save()
    found = json.loads(acuity("phenotype", "cohort", STUDIES / "myocardial_infarction.yaml",
                              "--omop", cdm.omop, "--json").stdout)
    assert [step["people"] for step in found["cohorts"]["xspec"]["attrition"]] == [4, 4, 4, 1]


def test_a_washout_needs_the_code_to_lie_in_the_observation_period(cdm):
    coded(cdm, cdm.person((0, 30)), 3000)
    coded(cdm, cdm.person((0, 399)), 400)
    coded(cdm, cdm.person((0, 400)), 400)
    assert flagged(cdm, new={"codes": "mi", "washout_days": 365})[0] == [1]


def test_visit_concepts_roll_up_and_unknown_ones_are_reported(cdm):
    for kind in (8870, 38004207, 8717, 2000000001, 42898160):
        coded(cdm, cdm.person(), 0, kind=kind)
    kinds = {kind: {"codes": "mi", "visit": kind} for kind in ("emergency", "outpatient",
                                                               "inpatient")}
    counts, cautions = flagged(cdm, **kinds)
    assert counts == [1, 1, 1] and "2 of the 5 rows of 'mi' are on visits that are not" in cautions
    cdm.row("concept_ancestor", ancestor_concept_id=9201, descendant_concept_id=2000000001)
    counts, cautions = flagged(cdm, **kinds)
    assert counts == [1, 1, 2] and "1 of the 5 rows" in cautions
    shown = " ".join(run(cdm, {"code_sets": MI, "algorithms": kinds}).stdout.split())
    assert "fewer than 5 of the 5 rows" in shown


def test_an_early_cdm_marks_the_primary_diagnosis_by_its_type(cdm):
    for kind in (38000200, 38000199, 44786627, 38000201, 44786629):  # the last two are secondary
        coded(cdm, cdm.person(), 0, condition_type_concept_id=kind)
    assert flagged(cdm, first={"codes": "mi", "primary": True}) == ([3], "")


@pytest.mark.parametrize("has_table", [False, True])
def test_an_optional_code_set_needs_neither_its_table_nor_its_columns(cdm, has_table):
    coded(cdm, cdm.person(), 0, kind=9201)
    if has_table:
        cdm.event("Measurement", 1, 1, 0, measurement_source_value="trop")
    test = {"table": "measurement", "codes": "trop", "above_range": True}
    algorithms = {"stay": {"codes": "mi", "visit": "inpatient"}, "tested": {"codes": "trop"}}
    counts, cautions = flagged(cdm, MI | {"trop": test | {"optional": True}}, **algorithms)
    assert counts == [1, 0] and "'trop' matches nothing" in cautions and "visit" not in cautions
    error = run(cdm, {"code_sets": MI | {"trop": test}, "algorithms": algorithms}, status=1).stderr
    assert "measurement" in error and "visit_occurrence" not in error


def test_negative_ids_are_written_so_that_they_join_and_formulas_are_not(cdm):
    for person in ("-1+1", "-3024822967781525875"):
        cdm.row("person", person_id=person)
        coded(cdm, person, 0)
    study = {"code_sets": MI, "algorithms": {"a": {"codes": "mi"}}}
    run(cdm, study, "--members", cdm.folder / "members.csv")
    run(cdm, study, "-o", cdm.folder / "review", command="sample")
    for name in ("members.csv", "review/key.csv"):
        assert {row["person_id"] for row in read_rows(cdm.folder / name)} == {
            "-3024822967781525875", "'-1+1"}


def icd_count(cdm, **keys):
    return flagged(cdm, {"e": {"table": "condition_occurrence"} | keys}, a={"codes": "e"})[0][0]


def icd_error(cdm, **keys):
    return run(cdm, {"code_sets": {"e": {"table": "condition_occurrence"} | keys},
                     "algorithms": {"a": {"codes": "e"}}}, status=1).stderr


def test_icd_9_and_icd_10_are_told_apart_by_their_form(cdm):
    for code in ("E87.1", "E87.6", "E871.0", "410.71", "V5861", "V586XXA", "E119", "E039"):
        coded(cdm, cdm.person(), 0, code=code)
    assert icd_count(cdm, prefixes="E87.1") == icd_count(cdm, prefixes="E87", icd=9) == 1
    assert icd_count(cdm, prefixes="E87", icd=10) == 2
    assert icd_count(cdm, prefixes="V58", icd=10) == icd_count(cdm, codes="V58.61") == 1
    assert icd_count(cdm, prefixes=["V58", "E11", "E03"], icd="any") == 4
    assert icd_count(cdm, prefixes=["V58", "E11"], icd=9) == 2
    for prefix in ("E87", "E8710", "V58"):
        assert "Give it icd: 10 or icd: 9" in icd_error(cdm, prefixes=prefix)


def test_an_icd_code_that_could_be_either_is_told_by_its_source_concept_or_refused(cdm):
    for code, source in (("E871", 1), ("E8710", 2), ("V103", 3), ("I214", 0)):
        cdm.diagnose(cdm.person(), 0, source=source, condition_source_value=code)
    assert icd_count(cdm, prefixes="E87") == 2  # nothing suggests a second revision
    cdm.diagnose(cdm.person(), 0, source=0, condition_source_value="41071")
    for keys in ({"prefixes": "E87"}, {"prefixes": "E87.1"}, {"codes": "V10.3", "icd": 9}):
        assert "could be ICD-9 or ICD-10" in icd_error(cdm, **keys)
    assert icd_count(cdm, prefixes="E87", icd="any") == 2
    for row, vocabulary in zip(cdm.tables["concept"], ("ICD10CM", "ICD9CM", "ICD9CM")):
        row["vocabulary_id"] = vocabulary
    assert icd_count(cdm, prefixes="E87.1") == icd_count(cdm, prefixes="E87", icd=9) == 1
    assert icd_count(cdm, prefixes=["E87", "V10"], icd=10) == icd_count(cdm, codes="V10.3") == 1
