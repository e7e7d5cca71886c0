"""What ATLAS definitions mean: rows worked out by hand, by independent SQL, and by OHDSI's."""

import itertools
import json
import os
import random
import sqlite3
import subprocess
import sys
import tarfile

import atlas_sql
import pytest
from atlas import (AT_LEAST, AT_MOST, DOMAINS, EXACTLY, Cdm, concepts, condition, definition, group,
                   having, item, offset, rules, window)
from omop import day
from programs import acuity, public

TORTURE = bool(os.environ.get("ACUITY_TORTURE"))


@pytest.fixture
def cdm(tmp_path):
    return Cdm(tmp_path)


def test_concept_sets_take_descendants_and_mapped_codes_less_exclusions(cdm):
    """1 is above 2, 4 (invalid) and 50 (unlisted), and 2 is above 3. N is coded on day N."""
    cdm.tables["concept"][3]["invalid_reason"] = "D"
    for above, below in ((1, 1), (1, 2), (1, 3), (2, 3), (1, 4), (1, 50)):
        cdm.row("concept_ancestor", ancestor_concept_id=above, descendant_concept_id=below)
    for source, target, kind, invalid in ((6, 3, "Maps to", ""), (7, 1, "Maps to", "D"),
                                          (8, 1, "Is a", ""), (9, 1, "Maps to", "")):
        cdm.row("concept_relationship", concept_id_1=source, concept_id_2=target,
                relationship_id=kind, invalid_reason=invalid)
    person = cdm.person()
    for concept in (*range(1, 10), 50):
        cdm.diagnose(person, concept, concept=concept)
    tree, mapped = item(1, includeDescendants=True), {"includeMapped": True}
    sets = {"own": [item(1), item(4), item(50)], "tree": [tree], "mapped": [item(1) | mapped],
            "mapped_tree": [tree | mapped], "less_one": [tree, item(2, isExcluded=True)],
            "less_branch": [item(2, isExcluded=True, includeDescendants=True) | mapped,
                            tree | mapped], "empty": []}
    assert cdm.starts(**{name: definition(sets={1: items}) for name, items in sets.items()}) == {
        "own": [1, 4], "tree": [1, 2, 3], "mapped": [1, 9], "mapped_tree": [1, 2, 3, 6, 9],
        "less_one": [1, 3], "less_branch": [1, 9], "empty": []}
    assert "lacks 1 of the concepts" in cdm.run({"a": definition(sets={1: sets["own"]})}).stdout


def test_standard_and_source_concepts_must_both_match(cdm):
    person = cdm.person()
    for on, concept, source in ((1, 1, 2), (3, 1, 0), (5, 0, 2), (7, 0, 0)):
        cdm.diagnose(person, on, concept=concept, source=source)
    assert cdm.starts(both=definition(condition(ConditionSourceConcept=2)),
                      source=definition(condition(None, ConditionSourceConcept=2)),
                      neither=definition(condition(None))) == {
        "both": [1], "source": [1, 5], "neither": [1, 3, 5, 7]}


def test_each_domain_has_its_own_end(cdm):
    person = cdm.person()
    domains = [domain for domain in DOMAINS if domain != "ObservationPeriod"]
    for domain in domains:
        cdm.event(domain, person, 1, 10, 15)
    for domain in ("ConditionOccurrence", "DeviceExposure", "DrugExposure"):
        cdm.event(domain, person, 1, 20)
    cdm.event("DrugExposure", person, 1, 30, days_supply=7)
    cdm.event("DrugExposure", person, 1, 40, days_supply=0)
    found = cdm.eras({domain: definition({domain: {}}, EndStrategy=offset(0, "EndDate"))
                      for domain in domains})
    expected = dict.fromkeys(domains, [(1, 10, 15)]) | dict.fromkeys(
        ("ProcedureOccurrence", "Measurement", "Observation", "Specimen", "Death"), [(1, 10, 11)])
    for domain in ("ConditionOccurrence", "DeviceExposure"):
        expected[domain] = [(1, 10, 15), (1, 20, 21)]
    expected["DrugExposure"] = [(1, 10, 15), (1, 20, 21), (1, 30, 37), (1, 40, 40)]
    assert found == expected


def test_first_is_taken_before_any_test_and_regardless_of_observation(cdm):
    cdm.diagnose(cdm.person((10, 500)), 5, 20)
    cdm.diagnose(cdm.person(), 30, 400)
    late = {"OccurrenceStartDate": {"Op": "gte", "Value": day(100)}}
    assert cdm.starts(first=definition(condition(First=True)),
                      first_and_late=definition(condition(First=True, **late)),
                      limited=definition(limit="First"), last=definition(limit="Last")) == {
        "first": [30], "first_and_late": [], "limited": [20, 30], "last": [20, 400]}


def test_ties_go_to_the_lowest_row_id_even_if_it_is_negative(cdm):
    person = cdm.person()
    for number, end in ((3, 11), (-7, 12), (-2, 13)):
        cdm.diagnose(person, 5, end=end, condition_occurrence_id=number)
    assert cdm.eras({"a": definition(limit="First", EndStrategy=offset(0, "EndDate"))}) == {
        "a": [(1, 5, 12)]}


def test_entry_needs_observation_and_periods_are_not_joined(cdm):
    cdm.diagnose(cdm.person((0, 99), (100, 200)), 29, 30, 89, 91, 110, 130, 201)
    assert cdm.eras({"a": definition(prior=30, post=10, EndStrategy=None)}) == {
        "a": [(1, 30, 99), (1, 130, 200)]}


def test_the_qualified_limit_is_ignored_without_further_criteria(cdm):
    cdm.diagnose(cdm.person(), 1, 5, 9)
    cdm.diagnose(1, 5, 9, concept=2)
    first, same_day = {"Type": "First"}, group(having(condition(2), 0, 0))
    assert cdm.starts(
        ignored=definition(QualifiedLimit=first),
        applied=definition(QualifiedLimit=first, AdditionalCriteria=same_day),
        before_rules=definition(limit="First", InclusionRules=rules(same_day)),
        after_rules=definition(ExpressionLimit=first, InclusionRules=rules(same_day))) == {
        "ignored": [1, 5, 9], "applied": [5], "before_rules": [], "after_rules": [5]}


def test_windows_end_at_the_edges_of_the_period(cdm):
    """The index is on days 50 to 60, in a period from 40 to 100."""
    cdm.diagnose(cdm.person((0, 30), (40, 100)), 50, end=60)
    cdm.diagnose(1, 20, concept=2)
    cdm.diagnose(1, 65, end=120, concept=3)
    tests = {
        "other_period": (having(condition(2)), False),
        "anywhere": (having(condition(2), IgnoreObservationPeriod=True), True),
        "itself": (having(condition(1), 0, 0, EXACTLY, 1), True),
        "edge": (having(condition(3), 15, 15), True),
        "short": (having(condition(3), 0, 14), False),
        "from_end": (having(condition(3), StartWindow=window(5, 5, UseIndexEnd=True)), True),
        "ends_too_late": (having(condition(3), EndWindow=window(0)), False),
        "tests_start": (having(condition(3), EndWindow=window(0, UseEventEnd=False)), True),
        "no_visits_are_equal": (having(condition(3), RestrictVisit=True), False)}
    found = cdm.starts(**{name: definition(AdditionalCriteria=group(test))
                          for name, (test, _) in tests.items()})
    assert found == {name: [50] * holds for name, (_, holds) in tests.items()}


def test_exit_by_drug_era_censoring_and_collapse(cdm):
    cdm.diagnose(cdm.person((0, 300)), 10, 200, 290)
    for start, end, concept, source in ((5, 20, 2, 0), (33, 40, 0, 2), (54, 60, 2, 0),
                                        (280, 299, 2, 0)):
        cdm.event("DrugExposure", 1, concept, start, end, source)
    cdm.diagnose(1, 9, 15, 200, concept=3)
    era = {"DrugCodesetId": 2, "GapDays": 10, "Offset": 3}
    assert cdm.eras({
        "era": definition(EndStrategy={"CustomEra": era}),
        "supplied": definition(limit="First", EndStrategy={"CustomEra": era | {
            "DaysSupplyOverride": 4}}),
        "censored": definition(EndStrategy=offset(30), CensoringCriteria=[condition(3)]),
        "padded": definition(CollapseSettings={"CollapseType": "ERA", "EraPad": 90}),
        "apart": definition(CollapseSettings={"CollapseType": "ERA", "EraPad": 89}),
        "cut": definition(EndStrategy=offset(30), CensorWindow={"StartDate": day(20),
                                                                "EndDate": day(210)}),
    }) == {"era": [(1, 10, 43), (1, 200, 300)], "supplied": [(1, 10, 12)],
           "censored": [(1, 10, 15), (1, 200, 200), (1, 290, 300)],
           "padded": [(1, 10, 10), (1, 200, 290)],
           "apart": [(1, 10, 10), (1, 200, 200), (1, 290, 290)],
           "cut": [(1, 20, 40), (1, 200, 210)]}


def test_dates_can_be_fixed_or_moved(cdm):
    cdm.diagnose(cdm.person((0, 99), (200, 300)), 10, end=20)
    cdm.person((60, 99))
    cdm.event("ObservationPeriod", 77, 0, 0, 99)  # not in the person table
    fixed = {"ObservationPeriod": {"UserDefinedPeriod": {"StartDate": day(50), "EndDate": day(70)}}}
    moved = condition(DateAdjustment={"StartWith": "END_DATE", "StartOffset": -2, "EndOffset": 5})
    to_end = {"EndStrategy": offset(0, "EndDate")}
    anyone = rules(group(DemographicCriteriaList=[{"Age": {"Op": "gte", "Value": 0}}]))
    assert cdm.eras({"fixed": definition(fixed, **to_end), "moved": definition(moved, **to_end),
                     "known": definition(fixed, InclusionRules=anyone)}) == {
        "fixed": [(1, 50, 70), (77, 50, 70)], "moved": [(1, 18, 25)], "known": [(1, 50, 50)]}


def test_an_event_moved_to_end_before_it_starts_is_dropped(cdm):
    cdm.diagnose(cdm.diagnose(cdm.person(), 10, end=14), 20, end=25)
    assert cdm.starts(a=definition(condition(DateAdjustment={"StartOffset": 5}))) == {"a": [25]}


def test_a_first_plan_is_taken_before_its_payer_is_tested(cdm):
    for payers in ((1, 2), (2, 1)):
        person = cdm.person()
        for on, payer in zip((10, 20), payers):
            cdm.event("PayerPlanPeriod", person, payer, on, on + 5, source=payer)
    keys = ("PayerConcept", "PayerSourceConcept")
    assert cdm.eras({key: definition({"PayerPlanPeriod": {key: 1, "First": True}})
                     for key in keys}) == dict.fromkeys(keys, [(1, 10, 10)])


def test_ages_are_whole_and_a_visit_detail_has_that_of_its_end(cdm):
    person = cdm.person(born=2000)
    cdm.diagnose(person, 5)
    cdm.event("VisitDetail", person, 1, 360, 370)
    assert cdm.starts(cut=definition(condition(Age={"Op": "gte", "Value": 20.5})),
                      detail=definition({"VisitDetail": {"Age": {"Op": "eq", "Value": 21}}})) == {
        "cut": [5], "detail": [360]}


def test_periods_that_overlap_each_give_an_entry_and_a_caution(cdm):
    cdm.diagnose(cdm.person((0, 9), (10, 20)), 5)
    to_end = {"a": definition(EndStrategy=None)}
    assert "forbids" not in cdm.run(to_end).stdout
    cdm.diagnose(cdm.person((0, 50), (40, 90)), 45)
    assert cdm.eras(to_end) == {"a": [(1, 5, 9), (2, 45, 90)]}
    assert "forbids" in cdm.run(to_end).stdout


def over(value):
    return {"Op": "gt", "Value": value}


def test_results_are_tested_and_an_empty_cell_fails_every_test(cdm):
    person = cdm.person()
    for on, value, high, coded in ((1, 0.3, 0.1, None), (3, 5, 0, None), (5, None, 9, 4155143),
                                   (7, 2, 9, None), (9, 0.5, None, None)):
        cdm.event("Measurement", person, 1, on, value_as_number=value, range_low=1, range_high=high,
                  value_as_concept_id=coded)
    tests = {"over": {"ValueAsNumber": over(2)}, "typed": {"ValueAsNumber": over("2")},
             "outside": {"ValueAsNumber": {"Op": "!bt", "Value": 0.5, "Extent": 2}},
             "other": {"ValueAsNumber": {"Op": "!eq", "Value": 2}},
             "ratio": {"RangeHighRatio": {"Op": "gte", "Value": 3}},
             "low_ratio": {"RangeLowRatio": {"Op": "lt", "Value": 0.5}},
             "abnormal": {"Abnormal": True}, "either": {"Abnormal": False},
             "not_in_set": {"ValueAsConceptCS": {"CodesetId": 1, "IsExclusion": True}}}
    assert cdm.starts(**{name: definition({"Measurement": test}) for name, test in tests.items()}) \
        == {"over": [3], "typed": [3], "outside": [1, 3], "other": [1, 3, 9], "ratio": [1],
            "low_ratio": [1], "abnormal": [1, 3, 5, 9], "either": [1, 3, 5, 7, 9],
            "not_in_set": [5]}


LIST, NUMBER, WORDS = (concepts(5), 5, 6), (over(5), 6, 5), (
    {"Op": "endsWith", "Text": "bc"}, "abc", "bcd")
# A domain, a key, the column that it tests, then the test, a cell that passes and one that fails.
ATTRIBUTES = [
    ("ConditionOccurrence", "ConditionType", "condition_type_concept_id", LIST),
    ("ConditionOccurrence", "ConditionStatus", "condition_status_concept_id", LIST),
    ("ConditionOccurrence", "StopReason", "stop_reason", WORDS),
    ("ProcedureOccurrence", "Modifier", "modifier_concept_id", LIST),
    ("ProcedureOccurrence", "Quantity", "quantity", NUMBER),
    ("DrugExposure", "Refills", "refills", NUMBER),
    ("DrugExposure", "DaysSupply", "days_supply", NUMBER),
    ("DrugExposure", "RouteConcept", "route_concept_id", LIST),
    ("DrugExposure", "LotNumber", "lot_number", ({"Op": "!contains", "Text": "b"}, "ac", "abc")),
    ("Measurement", "Operator", "operator_concept_id", LIST),
    ("Measurement", "Unit", "unit_concept_id", LIST),
    ("Observation", "Qualifier", "qualifier_concept_id", LIST),
    ("Observation", "ValueAsString", "value_as_string", WORDS),
    ("DeviceExposure", "UniqueDeviceId", "unique_device_id",
     ({"Op": "startsWith", "Text": "b"}, "bc", "ab")),
    ("VisitOccurrence", "VisitType", "visit_type_concept_id", LIST),
    ("VisitDetail", "VisitDetailTypeCS", "visit_detail_type_concept_id", ({"CodesetId": 5}, 5, 6)),
    ("Specimen", "AnatomicSite", "anatomic_site_concept_id", LIST),
    ("Specimen", "DiseaseStatus", "disease_status_concept_id", LIST),
    ("Death", "DeathType", "death_type_concept_id", LIST),
    ("ConditionEra", "OccurrenceCount", "condition_occurrence_count", NUMBER),
    ("DrugEra", "GapDays", "gap_days", NUMBER),
    ("DoseEra", "DoseValue", "dose_value", NUMBER),
    ("PayerPlanPeriod", "PlanConcept", "plan_concept_id", (5, 5, 6)),
    ("PayerPlanPeriod", "SponsorSourceConcept", "sponsor_source_concept_id", (5, 5, 6)),
]


def test_each_attribute_tests_its_own_column(cdm):
    person = cdm.person()
    for n, (domain, _, column, (_, passes, fails)) in enumerate(ATTRIBUTES):
        cdm.event(domain, person, 1, 10 * n, 10 * n, **{column: passes})
        cdm.event(domain, person, 1, 10 * n + 5, 10 * n + 5, **{column: fails})
    found = cdm.starts(**{key: definition({domain: {key: test}})
                          for domain, key, _, (test, _, _) in ATTRIBUTES},
                       excluded=definition(condition(ConditionType=concepts(5),
                                                     ConditionTypeExclude=True)))
    assert found == {row[1]: [10 * n] for n, row in enumerate(ATTRIBUTES)} | {"excluded": [5]}


def test_visits_providers_sites_and_people_are_looked_up(cdm):
    own, other = cdm.person(race_concept_id=5, ethnicity_concept_id=6), cdm.person(born=2001)
    stay = cdm.event("VisitOccurrence", own, 9201, 0, 3, care_site_id=1)
    cdm.event("VisitOccurrence", own, 9202, 8, 8, care_site_id=2)
    cdm.row("care_site", care_site_id=2, place_of_service_concept_id=7)
    cdm.row("provider", provider_id=4, specialty_concept_id=8)
    cdm.diagnose(own, 1, visit_occurrence_id=stay)
    cdm.diagnose(own, 3, visit_occurrence_id=99, provider_id=4)
    cdm.diagnose(other, 365, 366, visit_occurrence_id=stay, provider_id=5)

    def demographic(**tests):
        return definition(InclusionRules=rules(group(DemographicCriteriaList=[tests])))

    assert cdm.starts(
        visit=definition(condition(VisitType=concepts(9201))),
        specialty=definition(condition(ProviderSpecialty=concepts(8))),
        place=definition({"VisitOccurrence": {"PlaceOfService": concepts(7)}}),
        length=definition({"VisitOccurrence": {"VisitLength": {"Op": "eq", "Value": 3}}}),
        age=definition(condition(Age={"Op": "lt", "Value": 20})),
        race=demographic(Race=concepts(5), Ethnicity=concepts(6)),
        men=demographic(Gender=concepts(8507))) == {
        "visit": [1], "specialty": [3], "place": [8], "length": [0], "age": [365], "race": [1, 3],
        "men": []}


def test_attrition_follows_the_inclusion_rules(cdm):
    for own in ((), (1,), (1, 2), (1, 2, 3)):
        person = cdm.person()
        for concept in own:
            cdm.diagnose(person, 1, 9, concept=concept)
    study = {"a": definition(InclusionRules=rules(
        group(having(condition(2))), group(having(condition(3), kind=EXACTLY, count=0))))}
    found = json.loads(cdm.run(study, "--json").stdout)["definitions"]["a"]
    assert (found["people"], found["eras"]) == (1, 2)
    assert [tuple(step.values()) for step in found["attrition"]] == [
        ("everyone", 4), ("has an entry event", 3), ("rule 1", 2), ("rule 2", 1)]


def test_a_small_loss_is_withheld_and_cannot_be_had_by_subtraction(cdm):
    for n in range(23):
        cdm.diagnose(cdm.diagnose(cdm.person(), 1), 1, concept=2 if n < 21 else 3)
    shown = cdm.run({"a": definition(InclusionRules=rules(group(having(condition(2))))),
                     "b": definition(condition(3))}).stdout
    lines = [line.split() for line in shown.splitlines()]
    assert ["20", "<5", "*", "rule", "1"] in lines and ["b", "<5", "*", "*"] in lines


RANDOM_DOMAINS = ["ConditionOccurrence", "DrugExposure", "Measurement", "VisitOccurrence"]


def some(rng, chance, **choices):
    return {key: value for key, value in choices.items() if rng.random() < chance}


def random_range(rng, low, high):
    value = rng.randint(low, high)
    return {"Op": rng.choice([*atlas_sql.OPERATORS, "bt", "!bt"]), "Value": value,
            "Extent": value + 1}


def random_criterion(rng, depth):
    domain = rng.choice(RANDOM_DOMAINS)
    tests = some(rng, 0.8, CodesetId=rng.randint(1, 2)) | some(
        rng, 0.1, First=True, Age=random_range(rng, 18, 21), Gender=concepts(8532))
    if domain == "Measurement":
        tests |= some(rng, 0.5, ValueAsNumber=random_range(rng, 0, 4))
    if depth < 2 and rng.random() < 0.2:
        tests["CorrelatedCriteria"] = random_group(rng, depth + 1)
    return {domain: tests}


def random_window(rng):
    bounds = sorted(rng.randint(-25, 25) for _ in range(2))
    return window(*(None if rng.random() < 0.3 else bound for bound in bounds),
                  **some(rng, 0.3, UseIndexEnd=True, UseEventEnd=rng.random() < 0.5))


def random_group(rng, depth):
    members = [having(random_criterion(rng, depth), kind=rng.choice([EXACTLY, AT_MOST, AT_LEAST]),
                      count=rng.randint(0, 2), StartWindow=random_window(rng),
                      distinct=rng.choice([None, None, "START_DATE", "DOMAIN_CONCEPT", "VISIT_ID"]),
                      **some(rng, 0.2, EndWindow=random_window(rng), RestrictVisit=True,
                             IgnoreObservationPeriod=True)) for _ in range(rng.randint(1, 2))]
    more = some(rng, 0.2, DemographicCriteriaList=[{"Age": random_range(rng, 18, 21)}])
    if depth < 2 and rng.random() < 0.2:
        more["Groups"] = [random_group(rng, depth + 1)]
    return group(*members, Type=rng.choice(["ALL", "ANY", "AT_LEAST", "AT_MOST"]),
                 Count=rng.randint(0, 2), **more)


def random_definition(rng):
    def limit():
        return rng.choice(["All", "All", "First", "Last"])

    era = {"DrugCodesetId": 1, "GapDays": rng.randint(0, 9), "Offset": rng.randint(0, 4)}
    return definition(
        *(random_criterion(rng, 0) for _ in range(rng.randint(1, 2))), limit=limit(),
        prior=rng.choice([0, 7]), post=rng.choice([0, 4]), QualifiedLimit={"Type": limit()},
        ExpressionLimit={"Type": limit()},
        InclusionRules=rules(*(random_group(rng, 0) for _ in range(rng.randint(0, 2)))),
        EndStrategy=rng.choice([None, {"CustomEra": era}, offset(rng.randint(0, 5)),
                                offset(rng.randint(0, 5), "EndDate")]),
        CollapseSettings={"CollapseType": "ERA", "EraPad": rng.choice([0, 1, 6])},
        **some(rng, 0.3, AdditionalCriteria=random_group(rng, 0),
               CensoringCriteria=[random_criterion(rng, 1)]))


def random_people(rng, cdm):
    """Fills the tables, and gives the same rows in a database. Their days span a new year."""
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    database.executescript("CREATE TABLE person(id INTEGER PRIMARY KEY, born, gender);"
                           "CREATE TABLE event(domain, id, person, concept, source, start, finish,"
                           " visit, value, supply); CREATE INDEX by_kind ON event(domain, person)")
    ids = iter(rng.sample(range(1, 9999), 999))
    for _ in range(12):
        edges, born = sorted(rng.sample(range(345, 390), 2)), rng.randint(2000, 2002)
        periods, gender = [(333, edges[0]), (edges[1], 397)], rng.choice([8507, 8532])
        person, visits = cdm.person(*periods, born=born, gender=gender), [next(ids), next(ids)]
        database.execute("INSERT INTO person VALUES (?, ?, ?)", (person, born, gender))
        database.executemany("INSERT INTO event(domain, person, start, finish)"
                             f" VALUES ('ObservationPeriod', {person}, ?, ?)", periods)
        for domain, n in itertools.product(RANDOM_DOMAINS, range(4)):
            is_visit, start = domain == "VisitOccurrence", rng.randrange(330, 400, 2)
            number = visits[n] if is_visit and n < 2 else next(ids)
            end = start + rng.randint(0, 12) if is_visit or rng.random() < 0.6 else None
            visit = number if is_visit else rng.choice([None, *visits])
            concept, source = rng.randint(1, 2), rng.randint(1, 4)
            value, supply = rng.choice([None, *range(5)]), rng.choice([None, 0, 9])
            cdm.event(domain, person, concept, start, end, source, value_as_number=value,
                      days_supply=supply, **{"visit_occurrence_id": visit,
                                             f"{DOMAINS[domain][0]}_id": number})
            database.execute("INSERT INTO event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                             (domain, number, person, concept, source, start, end, visit, value,
                              supply))
    for rows in cdm.tables.values():
        rng.shuffle(rows)
    return database


@pytest.mark.parametrize("seed", range(40 if TORTURE else 2))
def test_random_definitions_match_independent_sql(cdm, seed):
    rng = random.Random(seed)
    database = random_people(rng, cdm)
    definitions = {str(n): random_definition(rng) for n in range(100)}
    expected = {name: atlas_sql.cohort(database, each) for name, each in definitions.items()}
    assert sum(map(bool, expected.values())) > 50
    assert cdm.eras(definitions) == expected


@pytest.mark.parametrize("data", ["gibleed", "invented_seed1"][:2 if TORTURE else 1])
def test_the_phenotype_library_gives_the_rows_of_ohdsis_sql(tmp_path, data):
    omop, members = public("omop"), tmp_path / "members.csv"
    with tarfile.open(omop / "definitions.tar.gz") as archive:
        archive.extractall(tmp_path)
    tables = omop / data
    if data != "gibleed":
        tables = tmp_path / "cdm"
        subprocess.run([sys.executable, omop / "make_cdm.py", "--seed", "1", "-o", tables],
                       check=True)
    acuity("phenotype", "cohort", *tmp_path.glob("*.json"), "--omop", tables, "--members", members)
    subprocess.run([sys.executable, omop / "compare.py", members,
                    omop / f"expected/{data}.csv.gz"], check=True)
