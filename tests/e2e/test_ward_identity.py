"""Second numbers, bare numbers and merges file no result under a stranger."""

import pytest

from messages import NORMAL, adt, iso, oru, pick, pid, pv1, segment, standing
from programs import json_lines
from wards import (DAY, ON_OXYGEN, SICK, Hospital, discharge, known_as, last, monitor, news2, now,
                   order, outcome)

RECORD, SECOND, NATIONAL = "1001^^^GENERAL^MR", "S77^^^SOUTH^MR", "9990000018^^^NHS^NH"
OTHER, OTHER_VISIT = pid("1002"), pv1("V2", ward="W8")
COLLAPSE = {"resp_rate": 34, "spo2": 82, "pulse": 140}


def are_one(first, second, *before, visit="", **settings):
    """Whether a set under the second PID finds a pulse that was charted under the first."""
    result = last(*before, oru(100, {"pulse": 135}, who=first),
                  oru(110, NORMAL | {"pulse": None}, who=second, visit=visit), **settings)
    return result["status"] == "complete"


def are_linked(first, second, *before, **settings):
    return are_one(known_as(first), known_as(second), *before, **settings)


def merge(at, prior="1002^^^GENERAL^MR", who=pid(), trigger="A40"):
    return adt(trigger, at, f"MRG|{prior}", who=who, visit="")


def unlink(at, first=pid(), second=OTHER):
    return adt("A37", at, second, who=first, visit="")


def filed(results):
    return sorted(pick(standing(results).values(), "patient", "visit", "time", "value"))


def test_a_patient_with_a_number_at_each_site_keeps_their_orders():
    north, south = known_as(NATIONAL, RECORD, SECOND), known_as(NATIONAL, SECOND, RECORD)
    results = news2(adt("A01", 0, who=north), order(30, "SCALE2", who=north),
                    oru(DAY, ON_OXYGEN, who=north), adt("A02", DAY + 60, who=south),
                    oru(DAY + 120, ON_OXYGEN, who=south),
                    oru(DAY + 360, ON_OXYGEN, who=known_as(SECOND)))
    assert pick(results, "value", "alert") == [(5, "H")] * 3


@pytest.mark.parametrize("number, expected", [
    (SECOND, True), ("S77^^^SOUTH^MRN", True), ("S77^^^SOUTH^PI", True), (NATIONAL, True),
    ("S77^^^SOUTH^AN", False), ("S77^^^SOUTH^SS", False), ("S77^^^SOUTH^VN", False),
    ("9999999999^^^NHS^NH", False), ("0000000^^^SOUTH^MR", False), ("1002^^^GENERAL^MR", False)])
def test_adt_links_record_and_national_numbers_and_no_others(number, expected):
    assert are_linked(RECORD, number, adt("A01", 0, who=known_as(RECORD, number))) == expected


def test_a_type_that_the_site_names_links():
    number = "0101581234^^^SCOTLAND^CHI"
    listing = adt("A01", 0, who=known_as(RECORD, number))
    assert not are_linked(RECORD, number, listing)
    assert are_linked(RECORD, number, listing, patient_id={"link_types": ["CHI"]})


def test_a_result_links_nothing():
    assert not are_linked(RECORD, SECOND, adt("A01", 0),
                          oru(5, NORMAL | {"pulse": None}, who=known_as(RECORD, SECOND)))


@pytest.mark.parametrize("born, expected", [("19580412", True), ("19580413", False), ("", False)])
def test_two_patients_are_linked_only_if_their_birth_dates_are_known_and_agree(born, expected):
    second = known_as(SECOND, NATIONAL, born=born)
    assert are_one(pid(), known_as(SECOND, born=born),
                   adt("A01", 0, who=known_as(RECORD, NATIONAL)),
                   adt("A31", 10, who=second, visit="")) == expected


def test_twins_who_share_a_national_number_stay_apart():
    one, other = known_as(RECORD, NATIONAL), known_as("1002^^^GENERAL^MR", NATIONAL)
    results = news2(adt("A01", 0, who=one), adt("A01", 5, who=other, visit=OTHER_VISIT),
                    order(10, "EOL", who=one), oru(100, SICK, who=other, visit=OTHER_VISIT),
                    oru(200, SICK, who=known_as(NATIONAL), visit=""))
    assert pick(results, "patient", "value", "alert") == [
        ("1002", 19, "HH"), ("9990000018", 19, "HH")]


def test_a_result_goes_out_under_the_number_that_its_stay_s_adt_uses():
    results = news2(adt("A01", 0, who=known_as(RECORD, NATIONAL)),
                    oru(10, NORMAL, who=known_as(NATIONAL)), discharge(100),
                    adt("A01", DAY, who=known_as(SECOND, NATIONAL), visit=pv1("V2")),
                    oru(DAY + 10, SICK, visit=""))
    assert pick(results, "patient", "authority", "visit") == [
        ("1001", "GENERAL", "V1"), ("S77", "SOUTH", "V2")]


def test_a_moved_visit_s_results_go_out_under_the_number_that_the_move_gave():
    moved = adt("A45", 30, segment("MRG", {1: "1002^^^GENERAL^MR", 5: "V2"}), OTHER_VISIT, visit="")
    result = last(adt("A31", 0, who=known_as(RECORD, SECOND), visit=""),
                  adt("A01", 10, who=OTHER, visit=OTHER_VISIT), moved,
                  oru(100, SICK, who=known_as(SECOND), visit=OTHER_VISIT))
    assert (result["patient"], result["visit"]) == ("1001", "V2")


def test_commands_find_a_patient_by_any_number(tmp_path):
    with Hospital(tmp_path) as hospital:
        result, = hospital.feed(adt("A01", now() - 9, who=known_as(RECORD, SECOND, NATIONAL)),
                                oru(now(), SICK))
        for number in "1001", "S77", "9990000018":
            assert result.id in hospital.daemon.acuity("explain", number).stdout
            exported = hospital.daemon.acuity("export", "results", "--patient", number).stdout
            assert pick(json_lines(exported), "id") == [result.id]


@pytest.mark.parametrize("first, second, expected", [
    ("GENERAL&2.999.7&ISO", "&2.999.7&ISO", True), ("GENERAL&2.999.7&ISO", "GEN&2.999.7&ISO", True),
    ("&2.999.7&ISO", "GENERAL&2.999.7&ISO", True), ("GENERAL&2.999.7&ISO", "GENERAL", True),
    ("GENERAL&2.999.7&ISO", "GENERAL&2.999.8&ISO", False)])
def test_an_authority_is_known_by_its_oid(first, second, expected):
    first, second = pid(authority=first), pid(authority=second)
    assert are_one(first, second, adt("A01", 0, who=first)) == expected


@pytest.mark.parametrize("authority", ["", "Hospital"])
@pytest.mark.parametrize("visit, expected", [
    (pv1(ward=""), True), (pv1("", fields={3: "W4^2^7^GENERAL"}), True),
    (pv1("", fields={3: "W4^2^8^GENERAL"}), False), ("", False)],
    ids=["visit", "bed", "next bed", "neither"])
def test_a_number_with_no_known_authority_joins_by_its_visit_or_bed(authority, visit, expected):
    assert are_one(pid(), pid(authority=authority, born=""),
                   adt("A01", 0, visit=pv1(fields={3: "W4^2^7^GENERAL"})),
                   adt("A01", 0, who=pid(authority="SOUTH"), visit=OTHER_VISIT),
                   visit=visit) == expected


def test_an_authority_that_adt_uses_is_never_taken_for_another():
    assert not are_one(pid(), pid(authority="SOUTH"), adt("A01", 0),
                       adt("A01", 0, who=known_as(SECOND), visit=OTHER_VISIT), visit=pv1())


def test_a_child_on_a_monitor_with_its_factory_authority_is_not_scored_as_an_adult():
    result = last(adt("A01", 0, who=pid(born="20200203")),
                  oru(60, SICK, who=known_as("1001^^^Hospital^PI", born=""), status="R"))
    assert (result["authority"], result["status"]) == ("GENERAL", "not_scored")


@pytest.mark.parametrize("events, authority", [
    ([adt("A01", 0)], "GENERAL"), ([adt("A01", 0), discharge(50)], "GENERAL"),
    ([adt("A01", 0), discharge(50), adt("A01", 60, who=pid(authority="SOUTH"), visit=OTHER_VISIT)],
     "SOUTH"),
    ([adt("A01", 0), adt("A01", 60, who=pid(authority="SOUTH"), visit=OTHER_VISIT)], None),
], ids=["in hospital", "only one known", "only one in hospital", "two in hospital"])
def test_a_bare_number_joins_the_only_patient_that_it_can_be(events, authority):
    result = last(*events, oru(100, SICK, who=pid(authority=""), visit=""))
    assert (result.get("authority") or None, outcome(result)) == (authority, (19, "HH"))


@pytest.mark.parametrize("place, authority", [
    ("W3^9^1^SOUTH", None), ("W3^9^1^GENERAL", "GENERAL"), ("W3^9^1", "GENERAL")])
def test_a_bare_number_from_another_facility_is_scored_apart(place, authority):
    result = last(adt("A01", 0), oru(60, NORMAL),
                  monitor(70, COLLAPSE, who="PID|||1001", visit=f"PV1||I|{place}"))
    assert (result.get("authority") or None, outcome(result)) == (authority, (9, "HH"))


def test_a_sender_s_authority_stands_in_for_a_missing_one():
    result = last(adt("A01", 0), adt("A01", 0, who=pid(authority="SOUTH"), visit=OTHER_VISIT),
                  monitor(70, COLLAPSE, who="PID|||1001", visit=""),
                  senders=[{"application": "MONITOR", "authority": "SOUTH"}])
    assert (result["authority"], result["visit"]) == ("SOUTH", "V2")


@pytest.mark.parametrize("survivor, prior, patient", [
    ([RECORD], "1002^^^GENERAL^MR", "1001"), ([RECORD], "1002^^^GENERAL^MRN", "1001"),
    ([RECORD], "1002^^^GENERAL", "1001"),
    (["3003^^^GENERAL^PI", RECORD], "1002^^^GENERAL^MR", "1001"),
    ([RECORD, "3003^^^GENERAL^PI"], "1002^^^GENERAL^PI", "1002"),
    ([RECORD], "1002^^^GENERAL^AN", "1002")])
def test_a_merge_pairs_numbers_of_one_type(survivor, prior, patient):
    result = last(adt("A01", 0), adt("A01", 0, who=OTHER, visit=OTHER_VISIT),
                  merge(60, prior, known_as(*survivor), "A47"),
                  oru(120, SICK, who=OTHER, visit=OTHER_VISIT))
    assert (result["patient"], outcome(result)) == (patient, (19, "HH"))


@pytest.mark.parametrize("external, expected", [("3003^^^GENERAL^MR", True), ("", False)])
def test_mrg_4_is_paired_with_pid_2(external, expected):
    survivor = known_as("7^^^GENERAL^PI", fields={2: external})
    renumbering = adt("A39", 60, segment("MRG", {4: "1002^^^GENERAL^MR"}), who=survivor, visit="")
    assert are_one(OTHER, survivor, adt("A01", 0, who=OTHER), renumbering) == expected


MERGED_IN_ERROR = [adt("A01", 0), adt("A01", 0, who=OTHER, visit=OTHER_VISIT), oru(10, NORMAL),
                   oru(20, ON_OXYGEN, who=OTHER, visit=OTHER_VISIT), merge(100)]


def test_an_a37_gives_each_patient_their_own_visit_back():
    results = news2(*MERGED_IN_ERROR, oru(150, SICK, who=OTHER, visit=OTHER_VISIT), unlink(200),
                    adt("A28", 201, who=OTHER, visit=""), oru(300, SICK, who=OTHER, visit=""),
                    oru(310, NORMAL, visit=""))
    assert filed(results) == [
        ("1001", "V1", iso(10), 0), ("1001", "V1", iso(310), 0), ("1002", "V2", iso(20), 2),
        ("1002", "V2", iso(150), 19), ("1002", "V2", iso(300), 19)]
    assert pick(results, "patient", "alert")[-2] == ("1002", "HH")


def test_an_undone_merge_takes_back_a_stranger_s_order():
    results = news2(*MERGED_IN_ERROR, order(110, "EOL", visit=""), order(111, "EOL", placer="P2"),
                    unlink(200), oru(300, SICK, who=OTHER, visit=""))
    assert pick(results, "patient", "value", "alert")[-1] == ("1002", 19, "HH")


def test_an_a37_undoes_a_link():
    assert not are_linked(RECORD, SECOND, adt("A01", 0, who=known_as(RECORD, SECOND)),
                          unlink(50, second=known_as(SECOND)))


def test_a_patient_admitted_after_an_a37_is_scored_under_her_own_number():
    her = pid("1002", born="19880917")
    results = news2(adt("A01", 0), oru(10, NORMAL), merge(20), unlink(40, second=her),
                    adt("A01", 60, who=her, visit=OTHER_VISIT),
                    oru(120, SICK, who=her, visit=OTHER_VISIT))
    assert filed(results) == [("1001", "V1", iso(10), 0), ("1002", "V2", iso(120), 19)]


@pytest.mark.parametrize("trigger, sent, visit, born, patient", [
    ("A01", 200, "V3", "19880917", "1002"), ("A04", 200, "V3", "19880917", "1002"),
    ("A01", 200, "V3", "19580412", "1001"), ("A01", 50, "V3", "19880917", "1001"),
    ("A01", 200, "V2", "19880917", "1001"), ("A08", 200, "V3", "19880917", "1001")])
def test_a_new_visit_with_another_birth_date_undoes_a_merge(trigger, sent, visit, born, patient):
    result = last(*MERGED_IN_ERROR, adt(trigger, sent, who=pid("1002", born), visit=pv1(visit)),
                  oru(300, SICK, who=pid("1002", born=""), visit=pv1(visit)))
    assert (result["patient"], outcome(result)) == (patient, (19, "HH"))


@pytest.mark.parametrize("confirmed, expected", [("19581204", (19, "HH")), ("19600101", (0, ""))])
def test_a_set_that_beats_its_corrected_birth_date_is_applied_with_it(confirmed, expected):
    result = last(adt("A01", 0), oru(100, NORMAL), oru(300, SICK, who=pid(born="19581204")),
                  adt("A08", 301, who=pid(born=confirmed)))
    assert outcome(result) == expected


@pytest.mark.parametrize("authority", ["", "Hospital"])
def test_a_confirmed_birth_date_also_brings_in_a_set_with_no_known_authority(authority):
    results = news2(adt("A01", 0), order(10, "SCALE2"),
                    oru(300, ON_OXYGEN, who=pid(born="19581204", authority=authority)),
                    adt("A08", 301, who=pid(born="19581204")))
    assert pick(standing(results).values(), "authority", "value", "alert") == [("GENERAL", 5, "H")]


def at_site(facility, visit, born, name):
    """Patient 1001 of a hospital that names no authority."""
    return {"who": known_as("1001", born=born, fields={5: name}),
            "visit": pv1(visit, fields={3: f"W4^^^{facility}"})}


def from_south(text):
    return text.replace("|EHR|GENERAL|", "|EHR|SOUTH|")


NORTH = at_site("NORTH", "N1", "19580412", "SAMPLE^ALEX")
SOUTH = at_site("SOUTH", "S1", "19700101", "OTHER^SAM")
BOTH_SITES = [adt("A01", 0, **NORTH), order(1, "SCALE2", **NORTH),
              from_south(adt("A01", 5, **SOUTH))]


@pytest.mark.parametrize("visit", ["S1", "N1"])
@pytest.mark.parametrize("registered_first", [False, True])
def test_two_hospitals_that_name_no_authority_keep_their_own_patients(visit, registered_first):
    child = at_site("SOUTH", visit, "20200101", "OTHER^SAM")
    registration = [from_south(adt("A28", 4, who=child["who"], visit=""))] * registered_first
    results = news2(adt("A01", 0, **NORTH), *registration, from_south(adt("A01", 5, **child)),
                    oru(30, SICK, **NORTH), oru(40, SICK, **child))
    assert pick(results, "status", "value", "alert") == [
        ("complete", 19, "HH"), ("not_scored", None, "A")]  # the child escalates on PEWS


@pytest.mark.parametrize("born, visit, expected", [
    ("", "PV1||I|^^^NORTH", (5, False)), ("", "PV1||I|^^^SOUTH", (2, False)),
    ("19580412", "", (5, False)), ("19700101", "", (2, False)),
    ("", pv1("N1", fields={3: ""}), (5, False)),
    ("", "", (2, True)), ("", "PV1||I|^^^EAST", (2, True))])
def test_a_result_finds_its_own_hospital_s_patient_or_is_unmatched(born, visit, expected):
    result = last(*BOTH_SITES, oru(30, ON_OXYGEN, who=known_as("1001", born=born), visit=visit))
    assert (result["value"], "unmatched" in result["flags"]) == expected


def test_a_patient_with_one_bare_number_and_birth_date_is_one_at_every_site():
    moved = at_site("SOUTH", "S1", "19580412", "SAMPLE^ALEX")
    result = last(*BOTH_SITES[:2], discharge(10, who=NORTH["who"], visit="N1"),
                  from_south(adt("A01", 20, **moved)), oru(30, ON_OXYGEN, **moved))
    assert outcome(result) == (5, "H")


@pytest.mark.parametrize("south_has_one", [True, False])
def test_one_hospital_s_merge_or_deletion_leaves_the_other_s_patient_alone(south_has_one):
    survivor = known_as("3003", born="19700101")
    before = [*BOTH_SITES[:2 + south_has_one],
              from_south(adt("A01", 6, who=survivor, visit=pv1("S2", fields={3: "W1^^^SOUTH"})))]
    for event in merge(10, "1001", survivor), adt("A29", 10, who=SOUTH["who"], visit=""):
        result = last(*before, from_south(event), oru(30, ON_OXYGEN, **NORTH))
        assert (result["patient"], outcome(result)) == ("1001", (5, "H"))


TWO_RECORDS, UNTYPED = [RECORD, "2002^^^GENERAL^MR"], ["1001^^^GENERAL", "E55^^^INDEX"]


@pytest.mark.parametrize("registered, used, joins_by_birth_date", [
    (["0001001^^^GENERAL^MR"], [RECORD], True), ([RECORD], ["001001^^^GENERAL^MR"], True),
    (["0001001^^^GENERAL^MR"], ["01001^^^GENERAL^MR"], True),
    (TWO_RECORDS, TWO_RECORDS[::-1], False), (UNTYPED, UNTYPED[::-1], True)])
def test_a_number_in_another_form_joins_on_evidence_and_is_otherwise_unmatched(
        registered, used, joins_by_birth_date):
    def scored(born, visit):
        who = known_as(*registered)
        result = last(adt("A01", 0, who=who), order(5, "SCALE2", who=who),
                      oru(30, ON_OXYGEN, who=known_as(*used, born=born), visit=visit))
        return result["value"], "unmatched" in result["flags"]

    joined, apart = (5, False), (2, True)
    assert scored("", pv1()) == scored("19580412", pv1()) == joined
    assert scored("19580412", "") == (joined if joins_by_birth_date else apart)
    assert scored("", "") == scored("19700101", pv1()) == apart


@pytest.mark.parametrize("numbers", [TWO_RECORDS, UNTYPED])
def test_adt_that_changes_the_order_of_pid_3_is_about_the_same_patient(numbers):
    first, turned = known_as(*numbers), known_as(*numbers[::-1])
    result = last(adt("A01", 0, who=first), order(5, "SCALE2", who=first),
                  adt("A08", 10, who=turned), oru(30, ON_OXYGEN, who=turned))
    assert outcome(result) == (5, "H")


@pytest.mark.parametrize("events, visit, expected", [
    ([], pv1(), True), ([discharge(10)], pv1(), False), ([adt("A23", 10)], pv1(), False),
    ([adt("A50", 10, "MRG|||||V1", visit=pv1("V7"))], pv1("V7"), True),
    ([merge(10, RECORD, pid("3003"))], pv1(), True), ([], pv1(fields={3: "W4^^^SOUTH"}), False),
    ([], OTHER_VISIT, False), ([], pv1("C1", "O"), False), ([], "", False)],
    ids=["open", "ended", "deleted", "renumbered", "merged", "another site", "before its ADT",
         "outpatient", "no visit"])
def test_an_unknown_number_is_unmatched_if_it_names_somebody_s_open_stay(events, visit, expected):
    result = last(adt("A01", 0), *events, oru(30, SICK, who=OTHER, visit=visit))
    assert (result["patient"], outcome(result)) == ("1002", (19, "HH"))
    assert ("unmatched" in result["flags"]) == expected


def unknown(number, visit):
    return {"who": pid(number, born=""), "visit": pv1(visit, "E")}


@pytest.mark.parametrize("number", ["000000", "UNKNOWN"])
@pytest.mark.parametrize("prior_visit, visit, identified", [
    ("", pv1("E1", "E"), True), ("E1", "", True), ("", "", False)], ids=["PV1", "MRG-5", "neither"])
def test_people_under_one_placeholder_are_told_apart_by_their_visits(
        number, prior_visit, visit, identified):
    one, other = unknown(number, "E1"), unknown(number, "E2")
    results = news2(adt("A04", 0, **one), adt("A04", 1, **other),
                    adt("A40", 20, f"MRG|{number}^^^GENERAL^MR||||{prior_visit}", visit=visit),
                    oru(30, SICK, **other), oru(35, NORMAL, **one))
    assert pick(results, "patient", "visit", "value") == [
        (f"{number}/E2", "E2", 19), ("1001" if identified else f"{number}/E1", "E1", 0)]


def test_a_placeholder_goes_out_as_it_came(tmp_path):
    with Hospital(tmp_path) as hospital:
        result, = hospital.feed(oru(now(), SICK, **unknown("000000", "E1")))
        assert "|000000^^^GENERAL^MR|" in result.text
        assert result.id in hospital.daemon.acuity("explain", "000000/E1").stdout


def test_monitors_that_send_a_placeholder_are_told_apart_by_their_beds():
    def bed(number):
        return {"who": pid("000000", born=""), "visit": f"PV1||E|ED^1^{number}"}

    result = last(adt("A01", 0), oru(10, {"pulse": 70}, **bed(1)),
                  oru(11, SICK | {"pulse": None}, **bed(2)))
    assert (result["missing"], result["alert"]) == (["pulse"], "HH")
    assert "unmatched" in result["flags"]


def test_a_bare_number_joins_a_patient_who_has_left_once_adt_confirms_its_birth_date():
    sick = oru(30, SICK, who=known_as("1001", born="19581204"), visit="")
    result = last(adt("A01", 0), adt("A11", 10), sick,
                  adt("A31", 35, who=pid(born="19581204"), visit=""))
    assert (result["authority"], outcome(result)) == ("GENERAL", (19, "HH"))
