"""Corrections, deletions and replays touch only what they mean."""

import pytest

from messages import NORMAL, adt, message, oru, pick, pid, pv1, segment, standing
from wards import HOUR, ON_OXYGEN, SICK, last, news2, order, outcome


def struck(at, filler, status="W", sent=None):
    return oru(at, NORMAL, status=status, order=filler, sent=at + 20 if sent is None else sent)


def cancelled(at, filler):
    return message("ORU^R01", at + 20, pid(), pv1(), segment("OBR", {1: 1, 3: filler, 25: "X"}))


def on_file(*messages):
    return pick(list(standing(news2(*messages)).values()), "value")


@pytest.mark.parametrize("withdrawal", [struck, cancelled])
@pytest.mark.parametrize("step", [1, -1], ids=["wrong set first", "wrong set last"])
def test_withdrawing_one_set_leaves_another_of_the_same_time(withdrawal, step):
    sets = [oru(10, NORMAL, order="WRONG"), oru(10, SICK, order="RIGHT")][::step]
    assert on_file(*sets, withdrawal(10, "WRONG")) == [19]
    assert outcome(last(*sets, withdrawal(10, "WRONG"))) == (19, "HH")


@pytest.mark.parametrize("withdrawal", [struck, cancelled])
@pytest.mark.parametrize("step", [1, -1])
def test_withdrawing_both_leaves_nothing(withdrawal, step):
    sets = [oru(10, NORMAL, order="A"), oru(10, SICK, order="B")]
    assert on_file(*sets, *[withdrawal(10, "A"), withdrawal(10, "B")][::step]) == []


def test_a_sender_that_numbers_each_message_can_still_delete():
    assert on_file(oru(10, NORMAL, order="1"), oru(10, SICK, order="2"), struck(10, "3")) == []


def test_a_repeated_deletion_takes_no_other_set():
    assert on_file(oru(10, NORMAL, order="CHART"), oru(30, SICK, order="CHART"),
                   struck(10, "CHART", "W", 40), struck(10, "CHART", "D", 41)) == [19]


@pytest.mark.parametrize("filler, totals", [("5001^LAB", [19]), ("5001^VITALS", []), ("5001", [])])
def test_another_system_s_filler_number_cancels_nothing(filler, totals):
    assert on_file(oru(10, SICK, order="5001^VITALS"), cancelled(10, filler)) == totals


@pytest.mark.parametrize("placer, total", [("77^RIS", 5), ("77^EPR", 2), ("77", 2)])
def test_another_system_s_placer_number_ends_no_order(placer, total):
    assert last(order(0, "SCALE2", placer="77^EPR"), order(5, "CXR", "CA", placer),
                oru(10, ON_OXYGEN))["value"] == total


@pytest.mark.parametrize("status, replay_sent", [("C", 10), ("C", HOUR), ("F", 10)])
def test_a_replay_does_not_undo_a_correction(status, replay_sent):
    assert on_file(oru(10, NORMAL), oru(10, SICK, status=status, sent=15),
                   oru(10, NORMAL, sent=replay_sent)) == [19]


@pytest.mark.parametrize("status", ["C", "F"])
def test_a_value_can_be_changed_back(status):
    assert on_file(oru(10, SICK), oru(10, NORMAL, status=status, sent=15),
                   oru(10, SICK, status=status, sent=20)) == [19]


def test_a_deleted_set_can_be_entered_again_but_a_replay_does_not_bring_it_back():
    deleted = [oru(10, SICK), struck(10, "O10")]
    assert on_file(*deleted, oru(10, SICK, sent=40)) == [19]
    assert on_file(*deleted, oru(10, SICK)) == []


@pytest.mark.parametrize("orders", [
    [order(5, "EOL"), order(10, "EOL", "CA"), order(5, "EOL")],
    [order(10, None, "CA"), order(5, "EOL")],
    [order(10, None, "DC"), order(5, "EOL")],
    [order(5, "EOL"), order(10, "EOL", "DC"), order(15, "EOL", "RE")],
    [order(5, "EOL"), order(10, None, "CA"), order(15, "EOL", "XO")],
], ids=["replayed", "overtaken by CA", "overtaken by DC", "RE", "XO"])
def test_an_order_that_was_ended_stays_ended(orders):
    assert outcome(last(adt("A01", 0), *orders, oru(30, SICK))) == (19, "HH")


@pytest.mark.parametrize("ending, control", [("CA", "NW"), ("DC", "NW"), ("HD", "RL")])
def test_but_it_can_be_given_again(ending, control):
    orders = [order(5, "EOL"), order(10, None, ending), order(15, "EOL", control)]
    assert last(*orders, oru(30, SICK))["reason"] == "end_of_life"
