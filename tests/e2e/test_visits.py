"""Who a message is about: identity, visits and stays, merges, moves and deletions."""

import itertools

import pytest

from messages import (NORMAL, adt, iso, message, obx, oru, pick, pid, pv1, replay, score, segment,
                      stamp, standing)

PULSE = {"pulse": 135}
REST = NORMAL | {"pulse": None}
TEMPORARY = pid("9001", born="19600101")


def merge(trigger, at, prior, who=pid(), visit=""):
    return adt(trigger, at, segment("MRG", prior), visit, who=who, visit="")


def joined(*messages):
    """Whether the last message, which has REST, found the pulse of an earlier one."""
    return score(messages, only="news2")[-1]["status"] == "complete"


def order_numbers(messages):
    return [line.split("|")[3] for line in replay(messages, form="--hl7").split("\r")
            if line.startswith("OBR")]


@pytest.mark.parametrize("authorities, expected", [
    (["A", "A"], True), (["A", "B"], False), (["A", ""], True), (["", "A"], True),
    (["A", "B", ""], False), (["", "A", "B"], False)])
def test_a_patient_is_a_number_and_an_authority(authorities, expected):
    *earlier, last = [pid(authority=authority) for authority in authorities]
    assert joined(*(oru(0, PULSE, who=who, visit="") for who in earlier),
                  oru(9, REST, who=last, visit="")) == expected


def test_one_message_can_hold_several_patients_and_an_adt_can_hold_readings():
    results = score([oru(0, NORMAL, pid("1002"), pv1("V2"), obx("pulse", 135, 0)),
                     adt("A08", 9, obx("resp_rate", 30, 9))])
    assert pick(results, "patient", "value") == [("1001", 0), ("1002", 3), ("1001", 3)]


def test_a_visit_is_found_by_number_then_account_then_time():
    account = pid(fields={18: "AC1"})
    results = score([
        adt("A01", 0, who=account), adt("A03", 100), adt("A01", 1000, visit=pv1("V2")),
        oru(90, NORMAL, who=account, visit=""), oru(50, NORMAL, visit=""),
        oru(1200, NORMAL, visit=""),
        oru(800, NORMAL, who=pid("1002", fields={18: "AC9"}), visit="")])
    assert pick(results, "visit") == ["V1", "V1", "V2", "AC9"]


def test_readings_that_came_before_their_visit_are_taken_in():
    account = pid(fields={18: "AC1"})
    assert joined(oru(10, PULSE, visit=""), adt("A01", 0), oru(20, REST))
    assert joined(oru(10, PULSE, who=account, visit=""), adt("A01", 0, who=account), oru(20, REST))
    assert joined(oru(10, PULSE), adt("A01", 0), oru(20, REST, visit=""))
    assert joined(oru(10, PULSE, visit=""), oru(20, REST))
    assert joined(adt("A31", 10, obx("pulse", 135, 10), visit="PV1|1|N"), oru(20, REST))


@pytest.mark.parametrize("admitted, expected", [(60, True), (61, False)])
def test_a_visit_takes_the_readings_of_the_hour_before_it(admitted, expected):
    for messages in itertools.permutations([oru(0, PULSE, visit=""), adt("A01", admitted)]):
        assert joined(*messages, oru(30, REST, sent=70)) == expected


def test_a_lapsed_visit_that_is_named_again_takes_in_what_came_meanwhile():
    late, emergency = 4 * 1440, pv1("E1", "E")
    assert joined(adt("A04", 0, visit=emergency), oru(late, PULSE, visit=""),
                  oru(late + 9, REST, visit=emergency))


@pytest.mark.parametrize("account, flags", [("AC1", ["historical"]), ("AC2", [])])
def test_a_discharge_ends_only_its_own_account(account, flags):
    own = pid(fields={18: "AC1"})
    results = score([adt("A01", 0, who=own, visit=pv1("")),
                     adt("A03", 50, who=pid(fields={18: account}), visit=pv1("", "")),
                     oru(40, NORMAL, who=own, visit="", sent=60)])
    assert pick(results, "flags") == [flags]


def test_a_mistyped_event_time_does_not_shut_out_later_events():
    discharge = message("ADT^A03", 10, f"EVN|A03|{stamp(10**7)}||||{stamp(10)}", pid(), pv1())
    results = score([adt("A01", 0), discharge, adt("A13", 80), oru(90, NORMAL)])
    assert pick(results, "flags") == [[]]


def test_a_visit_that_is_never_discharged_stops_taking_readings_until_it_is_named():
    late = 4 * 1440
    results = score([adt("A04", 0, visit=pv1("E1", "E")), oru(late, NORMAL, visit=""),
                     oru(2 * late, NORMAL, visit=pv1("E1", "E"))])
    assert pick(results, "visit", "flags") == [(None, []), ("E1", [])]


EMERGENCY = [adt("A04", 0, visit=pv1("E1", "E")),
             oru(10, NORMAL | {"oxygen_flow": 2}, visit=pv1("E1", "E")),
             adt("A03", 60, visit=pv1("E1", "E"))]


def test_an_admission_under_a_new_number_continues_the_stay_in_any_order_of_arrival():
    ward = [adt("A01", 420, visit=pv1("I1")),
            oru(430, NORMAL | {"oxygen_flow": None}, visit=pv1("I1"))]
    for messages in itertools.islice(itertools.permutations(EMERGENCY + ward), 0, None, 7):
        result = standing(score(messages))["news2", "1001", "I1", iso(430)]
        assert (result["value"], result["flags"]) == (2, ["carried"])


def test_an_admission_over_six_hours_later_is_a_new_stay():
    results = score([*EMERGENCY, adt("A01", 421, visit=pv1("I1")),
                     oru(430, NORMAL | {"oxygen_flow": None}, visit=pv1("I1"))])
    assert results[-1]["missing"] == ["on_oxygen"]


def test_a_result_with_the_emergency_class_does_not_split_the_stay():
    results = score([*EMERGENCY, adt("A01", 61, visit=pv1("I1")),
                     oru(65, {"pulse": 70}, visit=pv1("I1", "E"))])
    assert pick(results[1:], "status", "value") == [("complete", 2)]


def test_a_correction_reaches_across_the_stay_and_its_old_number_still_alerts():
    results = score([*EMERGENCY, adt("A01", 61, visit=pv1("I1")),
                     oru(65, {"pulse": 70}, visit=pv1("I1")),
                     oru(10, {"oxygen_flow": 0}, status="C", visit=pv1("I1"), sent=70),
                     oru(200, NORMAL | PULSE, visit=pv1("E1", "E"))])
    assert pick(results[2:4], "visit", "value") == [("E1", 0), ("I1", 0)]
    assert results[4]["flags"] == []


@pytest.mark.parametrize("events, is_over", [
    ([("A01", 0), ("A03", 50)], True),
    ([("A03", 50), ("A01", 0)], True),
    ([("A01", 0), ("A08", 60), ("A03", 50)], True),
    ([("A01", 0), ("A03", 50), ("A08", 60)], True),
    ([("A01", 0), ("A03", 50), ("A13", 60)], False),
    ([("A01", 0), ("A13", 60), ("A03", 50)], False),
    ([("A01", 0), ("A21", 20), ("A22", 30), ("A16", 35)], False),
    ([("A01", 0), ("A11", 20)], False),
])
def test_when_a_visit_is_over(events, is_over):
    results = score([*(adt(*event) for event in events), oru(40, NORMAL, sent=70)])
    assert pick(results, "flags") == [["historical"] if is_over else []]


def test_leaving_the_emergency_department_does_not_end_the_admission():
    emergency = pv1("V1", "E")
    for messages in itertools.permutations([adt("A06", 50), adt("A03", 50, visit=emergency)]):
        assert pick(score([adt("A04", 0, visit=emergency), *messages, oru(90, NORMAL)]),
                    "flags") == [[]]


def test_nor_does_it_when_the_discharge_names_no_visit():
    results = score([EMERGENCY[0], adt("A01", 50), adt("A03", 60, visit=pv1("", "E")),
                     oru(90, NORMAL)])
    assert pick(results, "flags") == [[]]


def test_a_death_makes_earlier_readings_history():
    died = pid(fields={29: stamp(50), 30: "Y"})
    results = score([adt("A01", 0), adt("A08", 55, who=died), oru(40, NORMAL, sent=60)])
    assert pick(results, "flags") == [["historical"]]


def test_results_name_the_place_that_the_latest_adt_gave():
    swap = adt("A17", 30, pid("1002"), pv1("V2", ward="W4"), visit=pv1(ward="W9"))
    messages = [adt("A01", 0), swap, adt("A02", 20, visit=pv1(ward="OLD")), oru(40, NORMAL),
                adt("A12", 50, visit=pv1(ward="W5")), oru(60, NORMAL)]
    places = [line.split("|")[3] for line in replay(messages, form="--hl7").split("\r")
              if line.startswith("PV1")]
    assert places == ["W9^^^GENERAL", "W5^^^GENERAL"]


def test_a_cancelled_registration_withdraws_gaps_and_keeps_the_vital_signs():
    emergency = pv1("V1", "E")
    attended = [adt("A04", 0, visit=emergency),
                oru(5, NORMAL | {"triage_category": 3}, visit=emergency)]
    cancelled = score([*attended, adt("A11", 20, visit=emergency)])
    assert pick(cancelled[2:], "score", "status") == [("gaps", "withdrawn")]
    assert len(score([*attended, adt("A06", 10), adt("A11", 20)])) == 2


@pytest.mark.parametrize("trigger", ["A18", "A34", "A40", "A47"])
def test_a_merge_moves_everything_and_the_old_number_follows(trigger):
    merged = [oru(0, PULSE, who=TEMPORARY), merge(trigger, 5, {1: "9001^^^GENERAL^MR"})]
    for who in pid(), TEMPORARY:
        result = score([*merged, oru(10, REST, who=who)])[-1]
        assert pick([result], "patient", "status", "value") == [("1001", "complete", 3)]


def test_a_merge_replaces_only_what_it_changes_and_keeps_the_order_number():
    messages = [oru(0, PULSE, who=TEMPORARY), oru(10, REST), merge("A40", 20, {1: "9001"})]
    results = score(messages)
    assert pick(results[2:], "time", "value", "replaces") == [(iso(10), 3, results[1]["id"])]
    assert order_numbers(messages)[2] == order_numbers(messages)[1]


def test_a_merge_brings_the_other_s_history():
    emergency = pv1("E1", "E")
    results = score([adt("A01", -9000, who=TEMPORARY), adt("A03", -8000, who=TEMPORARY),
                     oru(0, NORMAL | {"triage_category": 4}, visit=emergency),
                     merge("A40", 20, {1: "9001"})], only="gaps")
    assert pick(results, "value") == [6, 11]


def test_merges_chain_and_can_be_turned_round():
    chain = [oru(0, PULSE, who=TEMPORARY), merge("A40", 1, {1: "9001"}),
             merge("A40", 2, {1: "1001"}, who=pid("2002"))]
    assert score([*chain, oru(9, REST, who=TEMPORARY)])[-1]["patient"] == "2002"
    turned = merge("A40", 3, {1: "2002"}, who=TEMPORARY)
    assert score([*chain, turned, oru(9, REST, who=pid("2002"))])[-1]["patient"] == "9001"


@pytest.mark.parametrize("trigger", ["A42", "A50"])
@pytest.mark.parametrize("exists", [False, True])
def test_a_visit_merge_or_rename(trigger, exists):
    messages = [oru(0, PULSE, visit=pv1("OLD")), *([adt("A01", 0)] if exists else []),
                merge(trigger, 5, {1: "1001", 5: "OLD"}, visit=pv1())]
    for visit in pv1(), pv1("OLD"):
        assert pick(score([*messages, oru(10, REST, visit=visit)])[1:], "visit", "value") == [
            ("V1", 3)]


def test_a_patient_merge_that_names_two_visits_merges_them():
    assert joined(adt("A01", 0), oru(0, PULSE, who=TEMPORARY, visit=pv1("OLD")),
                  merge("A40", 5, {1: "9001", 5: "OLD"}, visit=pv1()), oru(10, REST))


def test_deleting_the_number_that_a_merge_retired_deletes_nothing():
    assert joined(oru(0, PULSE, who=TEMPORARY), merge("A40", 5, {1: "9001"}),
                  adt("A29", 6, who=TEMPORARY, visit=""), oru(10, REST))
    assert joined(oru(0, PULSE, visit=pv1("OLD")), merge("A42", 5, {5: "OLD"}, visit=pv1()),
                  adt("A23", 6, visit=pv1("OLD")), oru(10, REST))


def test_merged_visits_with_results_for_one_time_end_with_one():
    results = score([oru(0, PULSE, visit=pv1("OLD")), oru(0, REST),
                     merge("A42", 5, {5: "OLD"}, visit=pv1())])
    assert pick(standing(results).values(), "visit", "status", "value") == [("V1", "complete", 3)]


@pytest.mark.parametrize("trigger, prior", [("A44", {1: "9001", 3: "AC1"}),
                                            ("A45", {1: "9001", 3: "AC1", 5: "V1"})])
def test_a_visit_moved_off_the_wrong_patient_is_withdrawn_and_issued_anew(trigger, prior):
    messages = [oru(0, NORMAL | PULSE, who=pid("9001", fields={18: "AC1"})),
                oru(0, NORMAL, who=pid("9001"), visit=pv1("KEPT")), merge(trigger, 5, prior)]
    results = score(messages)
    assert pick(results[2:], "patient", "status", "replaces", "value") == [
        ("9001", "withdrawn", results[0]["id"], None), ("1001", "complete", None, 3)]
    first, _, withdrawal, anew = order_numbers(messages)
    assert first == withdrawal != anew


@pytest.mark.parametrize("trigger, withdrawn", [("A23", ["V1"]), ("A29", ["V1", "V2"])])
def test_a_deletion_withdraws_results_and_forgets_readings(trigger, withdrawn):
    results = score([oru(0, PULSE), oru(1, PULSE, visit=pv1("V2")), adt(trigger, 5), oru(9, REST)])
    assert pick(results[2:-1], "visit", "status") == [(visit, "withdrawn") for visit in withdrawn]
    assert results[-1]["missing"] == ["pulse"]


def test_unused_types_and_acuityd_s_own_results_change_nothing():
    own = replay([oru(0, NORMAL)], form="--hl7") + obx("pulse", 135, 0) + "\r"
    assert score([own, message("SIU^S12", 0, pid(), obx("pulse", 135, 0))]) == []
