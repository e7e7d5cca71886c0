"""Rules, code sets and the OMOP reader, through `acuity phenotype cohort`."""

import gzip
import html
import itertools
import json
import random

import pytest
from omop import (EMERGENCY, EMERGENCY_THEN_INPATIENT, INPATIENT, MI, OUTPATIENT, STUDIES, Export,
                  day, read_rows, write_rows)
from programs import acuity, public

ANY = {"algorithms": {"any": {"codes": "mi"}}}


@pytest.fixture
def export(tmp_path):
    return Export(tmp_path)


def coded_on(export, *days, **details):
    person = export.person()
    for on in days:
        export.diagnose(person, "I21.4", on, **details)
    return person


def test_counts_are_of_distinct_dates_and_windows_include_both_ends(export):
    coded_on(export, 5, 5)
    thirty, longer, late_pair = (coded_on(export, *days) for days in
                                 ((30, 0), (0, 31), (400, 0, 200, 401)))
    assert export.members({
        "two": {"codes": "mi", "min_count": 2},
        "close": {"codes": "mi", "min_count": 2, "within_days": 30},
        "three": {"codes": "mi", "min_count": 3, "within_days": 201},
        "tighter": {"codes": "mi", "min_count": 3, "within_days": 200},
    }) == {"two": {thirty, longer, late_pair}, "close": {thirty, late_pair},
           "three": {late_pair}, "tighter": set()}


def test_one_row_must_be_both_inpatient_and_primary(export):
    apart = export.diagnose(coded_on(export, 0, kind=INPATIENT), "I21.4", 9, status=32902)
    primary = {coded_on(export, 0, kind=INPATIENT, status=s) for s in (32901, 32902, 32903)}
    via_emergency = coded_on(export, 0, kind=EMERGENCY_THEN_INPATIENT, status=32908)
    assert export.members({
        "both": {"codes": "mi", "visit": "inpatient", "primary": True},
        "inpatient": {"codes": "mi", "visit": "inpatient"},
        "emergency": {"codes": "mi", "visit": "emergency"},
    }) == {"both": primary, "inpatient": primary | {apart, via_emergency},
           "emergency": {via_emergency}}


def test_windows_keep_the_rows_that_others_come_around(export):
    def stayed(person, *days):
        for on in days:
            export.diagnose(person, "I22.0", on, INPATIENT)
        return person

    soon, late = stayed(coded_on(export, 10), 15), stayed(coded_on(export, 10), 16)
    before, often = stayed(coded_on(export, 10), 9), stayed(coded_on(export, 10, 50), 51, 51, 52)
    stay, clinic = {"codes": "mi", "visit": "inpatient"}, {"codes": "mi", "visit": "outpatient"}
    assert export.members({
        "within": clinic | {"with": [stay | {"days": [0, 5]}]},
        "ever_before": clinic | {"with": stay | {"days": ["any", -1]}},
        "twice": clinic | {"with": stay | {"days": [0, "any"], "min_count": 2}},
        "thrice": clinic | {"with": stay | {"days": [0, "any"], "min_count": 3}},
        "without": clinic | {"without": stay | {"days": [-5, 5]}},
        "same_row": clinic | {"with": [stay | {"days": [0, 2]}, stay | {"days": [40, 45]}]},
        "chained": clinic | {"with": stay | {"days": [0, 9], "with": stay | {"days": [1, 1]}}},
        "then_counted": clinic | {"with": stay | {"days": [0, 5]}, "min_count": 2},
    }) == {"within": {soon, often}, "ever_before": {before}, "twice": {often}, "thrice": set(),
           "without": {late, often}, "same_row": set(), "chained": {often}, "then_counted": set()}


def test_washout_counts_from_the_observation_period_or_else_the_first_visit(export):
    def observed(person, *starts):
        for start in starts:
            export.add("observation_period", person, day(start))
        return person

    enough, by_visit = observed(coded_on(export, 365), 0), coded_on(export, 365)
    export.visit(by_visit, OUTPATIENT, 0)
    observed(coded_on(export, 364, 900), 0)  # only the first row counts
    observed(coded_on(export, 900), 0, 800)  # back after a gap
    export.visit(observed(coded_on(export, 400), 500), OUTPATIENT, 0)  # coded before it starts
    coded_on(export, 900, kind=None)  # never observed
    assert export.members({"new": {"codes": "mi", "washout_days": 365}}) == {
        "new": {enough, by_visit}}


def meets(rule, rows, born, first_visit):
    """The rules of docs/phenotypes.md, by brute force. A row is (day, visit, primary)."""
    def inner(key):
        return [meets(part, rows, born, first_visit) for part in rule.get(key, [])]

    if not all(inner("all_of")) or any(inner("none_of")):
        return False
    if "any_of" in rule and not any(inner("any_of")):
        return False
    if "codes" not in rule:
        return True
    kinds = {"inpatient": (9201, 262), "emergency": (9203, 262), "outpatient": (9202,)}
    days = sorted({on for on, kind, primary in rows
                   if ("visit" not in rule or any(kind in kinds[k] for k in rule["visit"]))
                   and (primary or not rule.get("primary"))
                   and rule.get("from", "") <= day(on) <= rule.get("until", "9")
                   and int(day(on)[:4]) - born >= rule.get("min_age", 0)})
    return any(chosen[-1] - chosen[0] <= rule.get("within_days", 9999)
               and days[0] - first_visit >= rule.get("washout_days", 0)
               for chosen in itertools.combinations(days, rule.get("min_count", 1)))


def random_rule(rng, depth=0):
    choices = {"visit": rng.sample(["inpatient", "emergency", "outpatient"], rng.randint(1, 2)),
               "primary": True, "min_count": rng.randint(2, 3), "min_age": rng.randint(17, 20),
               "within_days": rng.randint(0, 40), "washout_days": rng.randint(1, 20),
               "from": day(rng.randint(340, 370)), "until": day(rng.randint(370, 400))}
    lists = {key: [random_rule(rng, depth + 1) for _ in range(rng.randint(1, 2))]
             for key in ("all_of", "any_of", "none_of") if depth < 2 and rng.random() < 0.2}
    if lists and rng.random() < 0.5:
        return lists
    return {"codes": "mi"} | {k: v for k, v in choices.items() if rng.random() < 0.25} | lists


@pytest.mark.parametrize("seed", range(3))
def test_random_rules_match_brute_force_whatever_the_order_of_rows(export, seed):
    rng = random.Random(seed)
    people = {}
    for _ in range(200):
        born = rng.randint(2000, 2004)
        person = export.person(born)
        rows = [(rng.randint(340, 400), rng.choice([9201, 9202, 9203, 262]), rng.random() < 0.4)
                for _ in range(rng.randint(0, 6))]
        for on, kind, primary in rows:
            export.diagnose(person, "I22.0", on, kind, 32902 if primary else 0)
        other = rng.randint(330, 380)
        export.diagnose(person, "I20.0", other, INPATIENT, 32902)
        people[person] = rows, born, min([other] + [row[0] for row in rows])
    for rows in export.tables.values():
        rng.shuffle(rows)
    rules = {f"rule{n}": random_rule(rng) for n in range(60)}
    expected = {name: {person for person, facts in people.items() if meets(rule, *facts)}
                for name, rule in rules.items()}
    assert len({len(found) for found in expected.values()}) > 20
    assert export.members(rules) == expected


def test_attrition_shows_each_criterion(export):
    export.person()
    coded_on(export, 0, kind=EMERGENCY)
    coded_on(export, 0, kind=INPATIENT)
    coded_on(export, 0, 99, kind=INPATIENT)
    coded_on(export, 0, 9, kind=INPATIENT)
    study = {"algorithms": {"a": {"codes": "mi", "visit": "inpatient", "min_count": 2,
                                  "within_days": 30}}}
    steps = export.json("cohort", study)["algorithms"]["a"]["attrition"]
    assert [(step["criterion"], step["people"]) for step in steps] == [
        ("everyone", 5), ("has mi", 4), ("on an inpatient visit", 3), ("on at least 2 dates", 2),
        ("within 30 days", 1)]
    shown = export.run("cohort", study, "--min-cell-count", 0).stdout
    assert "2     1  66.7%  on at least 2 dates" in shown


def test_code_sets_select_by_code_concept_and_result(export):
    dotless, lower, concept, longer = (
        export.diagnose(export.person(), code, 0, concept=concept)
        for code, concept in (("I214", 0), ("i21.4", 0), ("", 4329847), ("I21.41", 0)))
    tests = [("pcr", "", "", "Positive", "", ""), ("pcr", "", "", "", "", 9191),
             ("pcr", "", "", "negative", "", 9189), ("a1c", 48, 47, "", "mmol/mol", ""),
             ("a1c", 47, 47, "", "mmol/mol", ""), ("a1c", 48, "", "", "%", ""),
             ("a1c", "", 47, "", "mmol/mol", "")]
    worded, coded, _, high, normal, percent, _ = people = [export.person() for _ in tests]
    for person, cells in zip(people, tests):
        export.add("measurement", person, day(0), *cells)
    condition, test = {"table": "condition_occurrence"}, {"table": "measurement"}
    sets = {"prefix": condition | {"prefixes": "I21.4"}, "exact": condition | {"codes": "I21.4"},
            "either": condition | {"codes": "I21.41", "concept_ids": [4329847]},
            "positive": test | {"codes": "pcr", "values": "positive", "value_concept_ids": 9191},
            "above": test | {"codes": "a1c", "above_range": True},
            "least": test | {"codes": "a1c", "at_least": 48},
            "in_unit": test | {"codes": "a1c", "at_most": 48, "unit": "mmol/mol"},
            "seen": {"table": "visit_occurrence", "concept_ids": OUTPATIENT}}
    rules = {name: {"codes": name} for name in sets}
    rules["seen"]["visit"] = "outpatient"
    assert export.members(rules, code_sets=sets) == {
        "prefix": {dotless, lower, longer}, "exact": {dotless, lower}, "either": {concept, longer},
        "positive": {worded, coded}, "above": {high}, "least": {high, percent},
        "in_unit": {high, normal}, "seen": {dotless, lower, concept, longer}}


def test_tables_are_read_as_databases_and_data_frames_write_them(export):
    inpatient = coded_on(export, 12, 20, kind=INPATIENT)
    unlinked = coded_on(export, 3, kind=None)
    export.save()
    for table, name in (("person", "Person.CSV"), ("visit_occurrence", "VISIT_OCCURRENCE.tsv"),
                        ("condition_occurrence", "condition_occurrence.csv.gz")):
        rows = read_rows(export.omop / f"{table}.csv")
        (export.omop / f"{table}.csv").unlink()
        if table == "condition_occurrence":
            for row in rows:
                visit = row["visit_occurrence_id"]
                row["visit_occurrence_id"] = f"{visit}.0" if visit else "NULL"
                row["condition_start_date"] += " 00:00:00"
        path = write_rows(export.omop / name, [[key.upper() for key in reversed(rows[0])],
                                               *(reversed(row.values()) for row in rows)],
                          "utf-8-sig", delimiter="\t" if "tsv" in name else ";")
        if name.endswith(".gz"):
            path.write_bytes(gzip.compress(path.read_bytes()))
    assert export.members({"any": {"codes": "mi"},
                           "two": {"codes": "mi", "visit": "inpatient", "min_count": 2}}) == {
        "any": {inpatient, unlinked}, "two": {inpatient}}


def test_ids_may_be_text_or_very_long(export):
    ids = ["a-1", "a-2", "9223372036854775807", "9223372036854775806", "-5", "1" * 30]
    for person in ids:
        export.add("person", person)
        export.add("visit_occurrence", f"v{person}", person, INPATIENT, day(0))
    for person in ids[::2]:
        export.add("condition_occurrence", person, day(0), "I21", f"v{person}")
    found = export.json("cohort", {"algorithms": {"a": {"codes": "mi", "visit": "inpatient"}}})
    assert (found["people"], found["algorithms"]["a"]["flagged"]) == (6, 3)


def test_doubtful_data_is_reported(export):
    coded_on(export, 0, kind=None)
    export.add("condition_occurrence", 1, day(0), "I21", 77)
    export.person(born="")
    export.add("condition_occurrence", 99, day(0), "I21")
    cautions = " ".join(export.json("cohort", {
        "code_sets": MI | {"rare": {"table": "drug_exposure", "codes": "x", "optional": True}},
        "algorithms": {"a": {"codes": "mi", "visit": "inpatient", "primary": True,
                             "min_age": 18}}})["cautions"])
    for words in ("person_id is not in the person table", "are not in visit_occurrence",
                  "1 of the 2 rows of 'mi' name no visit", "No row of 'mi' is marked as primary",
                  "'rare' matches nothing", "no year of birth (1)"):
        assert words in cautions


def without_column(path, column):
    rows = read_rows(path)
    names = [name for name in rows[0] if name != column]
    write_rows(path, [names, *([row[name] for name in names] for row in rows)])


def append(path, line):
    path.write_text(path.read_text() + line + "\n")


@pytest.mark.parametrize("spoil, words", [
    (lambda omop: (omop / "person.csv").unlink(), ["table person is missing"]),
    (lambda omop: (omop / "visit_occurrence.csv").unlink(), ["table visit_occurrence is missing"]),
    (lambda omop: (omop / "PERSON.csv").write_text("person_id\n1\n"), ["2 files could be"]),
    (lambda omop: omop.rename(omop.with_name("gone")), ["cannot read the folder"]),
    (lambda omop: (omop / "person.csv").write_text("person_id\n"), ["no people"]),
    (lambda omop: (omop / "person.csv").write_text("person_id\n7\n"), ["no person_id in it"]),
    (lambda omop: append(omop / "person.csv", "Total,,,,"), ['"Total", is not a person']),
    (lambda omop: append(omop / "person.csv", "1,,,,"), ["person.csv, row 3", "earlier row"]),
    (lambda omop: append(omop / "condition_occurrence.csv", "1,2020-02-30,I21,1,,"),
     ["condition_occurrence.csv, row 3", "2020-02-30"]),
    (lambda omop: append(omop / "condition_occurrence.csv", "1,,I21,1,,"), ["row 3", "date"]),
    *[(lambda omop, t=table, c=column: without_column(omop / f"{t}.csv", c), [table, column])
      for table, column in [("condition_occurrence", "condition_source_value"),
                            ("condition_occurrence", "condition_start_date"),
                            ("condition_occurrence", "condition_status_concept_id"),
                            ("condition_occurrence", "visit_occurrence_id"),
                            ("visit_occurrence", "visit_concept_id")]],
])
def test_a_bad_export_is_named(export, spoil, words):
    coded_on(export, 0)
    export.save()
    spoil(export.omop)
    error = export.error("cohort", {"algorithms": {
        "a": {"codes": "mi", "visit": "inpatient", "primary": True}}})
    assert all(part in error for part in words), error


def test_a_code_set_that_matches_nothing_says_what_is_there(export):
    export.diagnose(export.person(), "22298006", 0)
    export.add("measurement", 1, day(0), "pcr", "", "", "POS")
    error = export.error("cohort", ANY)
    assert "study.yaml:3: code set 'mi'" in error and "whose codes include 22298006" in error
    assert "never with that result" in export.error("cohort", ANY | {"code_sets": {
        "mi": {"table": "measurement", "codes": "pcr", "values": "positive"}}})


SETS = "code_sets:\n  mi: {table: condition_occurrence, prefixes: I21}\n"


@pytest.mark.parametrize("study, words", [
    (SETS, "algorithms"),
    (SETS + "algorithms: {}", ":3: algorithms lists no rules"),
    (SETS + "algorithms:\n  a: {codes: mi, min_cuont: 2}", "min_count"),
    (SETS + "algorithms:\n  a: {codes: stroke}", ":4: code_sets has no 'stroke'"),
    (SETS + "algorithms:\n  a: {codes: mi, min_count: 0}", ":4: "),
    (SETS + "algorithms:\n  a: {codes: mi, visit: ward}", "inpatient"),
    (SETS + "algorithms:\n  a: {codes: mi, from: 1/2/2020}", "a date such as"),
    (SETS + "algorithms:\n  a:", "codes"),
    (SETS + "algorithms:\n  a: {codes: mi, with: {codes: mi}}", "days"),
    (SETS + "algorithms:\n  a: {codes: mi, with: {codes: mi, days: 5}}", "a first and a last day"),
    (SETS + "algorithms:\n  a: {codes: mi, with: {codes: mi, days: [5, 0]}}", "earlier day first"),
    (SETS + "algorithms:\n  a: {codes: mi, definition: a.json}", "cannot have codes"),
    (SETS + "algorithms:\n  a: {all_of: []}", "lists no rules"),
    (SETS + "algorithms:\n  a: {all_of: [{codes: mi}], visit: inpatient}", "codes"),
    (SETS + "algorithms: {a: {codes: mi}}\nprevalence: 4", "below 1"),
    (SETS + "algorithms: {a: {codes: mi}}\nexclude: [im]", "no 'im'"),
    ("code_sets: {mi: {table: measurement}}\nalgorithms: {a: {codes: mi}}", "needs prefixes"),
    ("code_sets: {mi: {table: measurement, prefixes: ['']}}\nalgorithms: {a: {codes: mi}}",
     "empty"),
    ("code_sets: {mi: {builtin: gout}}\nalgorithms: {a: {codes: mi}}", "no built-in code set"),
    ("code_sets: {mi: {table: drug_exposure, codes: x, at_least: 1}}\nalgorithms: {a: {codes: mi}}",
     "holds no results"),
    ("code_sets: {mi: {builtin: covid}}\nalgorithms: {a: {codes: mi, primary: true}}",
     "only conditions can be primary"),
])
def test_a_bad_study_is_named(export, study, words):
    coded_on(export, 0)
    error = export.error("cohort", study)
    assert "study.yaml" in error and words in error, error


def test_names_stay_text_on_the_page(export):
    coded_on(export, 0)
    page = export.run("cohort", {"name": "<i>x", "algorithms": {"<script>": {"codes": "mi"}}},
                      "--html", "-").stdout
    assert "<script>" in html.unescape(page) and "<script>" not in page and "<i>" not in page


def test_the_public_sample_loads_and_gives_cohorts(tmp_path):
    sample = public("validation/omop_sample")
    conditions, drugs, tests, visits = (read_rows(sample / f"{table}.csv") for table in (
        "CONDITION_OCCURRENCE", "DRUG_EXPOSURE", "MEASUREMENT", "VISIT_OCCURRENCE"))
    outpatient = {row["visit_occurrence_id"] for row in visits if row["visit_concept_id"] == "9202"}
    expected = {
        "sinusitis": {row["person_id"] for row in conditions
                      if row["condition_source_value"] == "444814009"
                      and row["visit_occurrence_id"] in outpatient},
        "naproxen": {row["person_id"] for row in drugs if row["drug_concept_id"] == "19019979"},
        "heavy": {row["person_id"] for row in tests if row["measurement_source_value"] == "29463-7"
                  and float(row["value_as_number"]) >= 80}}
    study = tmp_path / "study.yaml"
    study.write_text("""
        code_sets:
          sinusitis: {table: condition_occurrence, codes: 444814009}
          naproxen: {table: drug_exposure, concept_ids: 19019979}
          heavy: {table: measurement, codes: 29463-7, at_least: 80}
        algorithms:
          sinusitis: {codes: sinusitis, visit: outpatient}
          naproxen: {codes: naproxen}
          heavy: {codes: heavy}""")
    found = json.loads(acuity("phenotype", "cohort", study, "--omop", sample, "--json").stdout)
    assert found["people"] == 28 and all(expected.values())
    assert {name: cohort["flagged"] for name, cohort in found["algorithms"].items()} == {
        name: len(people) for name, people in expected.items()}
    acuity("phenotype", "sample", study, "--omop", sample, "-o", tmp_path / "review")
    in_icd10 = STUDIES / "myocardial_infarction.yaml"
    assert "matches nothing" in acuity("phenotype", "cohort", in_icd10, "--omop", sample,
                                       status=1).stderr
