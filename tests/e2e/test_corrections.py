"""Corrections, deletions, late readings and resent messages."""

import pytest

from messages import NORMAL, adt, iso, message, obx, oru, pick, pid, pv1, score, stamp, standing

ILL = NORMAL | {"pulse": 135}


def test_a_correction_replaces_its_result_and_the_later_ones_that_used_it():
    results = score([oru(0, ILL), oru(30, {"temperature": 37}), oru(90, NORMAL),
                     oru(0, {"pulse": 75}, status="C", sent=95)])
    assert pick(results, "time", "value") == [
        (iso(0), 3), (iso(30), 3), (iso(90), 0), (iso(0), 0), (iso(30), 0)]
    assert pick(results[3:], "replaces") == pick(results[:2], "id")


def test_a_correction_stays_in_its_set():
    results = score([oru(0, ILL | {"spo2": None}, obx("spo2", 98, 3), sent=3),
                     oru(0, {"pulse": 75}, status="C", sent=10)])
    assert pick(results, "time", "value") == [(iso(3), 3), (iso(3), 0)]


@pytest.mark.parametrize("status, value", [("D", 135), ("W", 135), ("D", '""'), ("F", '""')])
def test_a_deletion_uncovers_the_reading_before(status, value):
    results = score([oru(0, NORMAL), oru(20, ILL), oru(20, {"pulse": value}, status=status)])
    assert pick(results[2:], "time", "status", "value") == [(iso(20), "complete", 0)]
    assert results[2]["inputs"]["pulse"]["time"] == iso(0)


def test_a_set_charted_on_the_wrong_patient_is_withdrawn():
    results = score([oru(0, NORMAL), oru(20, ILL), oru(20, ILL, status="W", sent=30)])
    assert pick(results[2:], "status", "reason", "replaces") == [
        ("withdrawn", "no_inputs", results[1]["id"])]
    assert list(standing(results).values()) == results[:1]


def test_a_corrected_time_is_matched_by_its_order():
    results = score([oru(100, ILL, order="A"), oru(10, ILL, order="A", status="C", sent=110)])
    assert pick(results[1:], "time", "status", "flags") == [
        (iso(10), "complete", []), (iso(100), "withdrawn", [])]


@pytest.mark.parametrize("order", ["A", ""])
def test_a_correction_with_no_time_keeps_that_of_its_value(order):
    def sent(at, *lines):
        return message("ORU^R01", at, pid(), pv1(), f"OBR|1||{order}", *lines)

    results = score([sent(0, *(obx(concept, value, 0) for concept, value in ILL.items())),
                     sent(300, obx("pulse", 75, 0, "C", {14: ""}))])
    assert pick(results, "time", "status", "value") == [
        (iso(0), "complete", 3), (iso(0), "complete", 0)]


def test_a_correction_that_could_mean_two_values_is_added():
    results = score([oru(0, ILL, order="A"), oru(100, ILL, order="A"),
                     oru(200, {"pulse": 75}, order="A", status="C")])
    assert pick(results[2:], "time", "replaces") == [(iso(200), None)]


def test_a_final_value_replaces_a_preliminary_one():
    results = score([oru(0, ILL, status="P"), oru(0, ILL, sent=5)])
    assert pick(results, "flags") == [["unverified"], []]


def test_correcting_oxygen_to_air_removes_the_flow_too():
    rest = NORMAL | {"oxygen_flow": None}
    results = score([oru(0, rest | {"on_oxygen": "2L NC"}),
                     oru(0, {"on_oxygen": "room air"}, status="C", sent=5)])
    assert pick(results, "value") == [2, 0]


def test_a_late_reading_completes_later_results():
    results = score([oru(30, NORMAL | {"pulse": None}), oru(10, {"pulse": 135}, sent=40)])
    assert pick(results, "time", "status", "value") == [
        (iso(30), "incomplete", 0), (iso(10), "incomplete", 3), (iso(30), "complete", 3)]


def test_the_same_values_again_change_nothing():
    assert len(score([oru(0, ILL), oru(0, ILL, sent=5), adt("A08", 9), adt("A03", 10)])) == 1


def test_a_resent_message_does_not_undo_its_correction():
    first = oru(0, ILL)
    resent = first.replace(stamp(0), stamp(50), 1)
    assert pick(score([first, oru(0, {"pulse": 75}, status="C"), resent]), "value") == [3, 0]


def test_a_reused_control_id_is_a_new_message():
    first = oru(0, ILL)
    assert pick(score([first, first.replace("|135|", "|75|")]), "value") == [3, 0]


def test_a_corrected_birth_date_withdraws_and_restores_results():
    results = score([adt("A01", 0), oru(5, ILL), adt("A08", 10, who=pid(born="20200101")),
                     adt("A08", 20)], only="news2")
    assert pick(results, "status") == ["complete", "withdrawn", "complete"]
    assert pick(results[1:], "replaces") == pick(results[:2], "id")


def test_a_result_with_a_stranger_s_birth_date_is_not_applied():
    other = pid(born="19300101")
    assert score([adt("A01", 0), oru(5, ILL, who=other)]) == []
    assert len(score([adt("A01", 0, who=other), adt("A08", 1), oru(5, ILL, who=other)])) == 1
    assert len(score([adt("A01", 0), oru(5, ILL, who=pid(born="1958"))])) == 1
