"""A merge, a move or a deletion takes only what it names, and undoes no later message."""

import pytest

from messages import NORMAL, adt, iso, oru, pick, pid, pv1, segment, standing
from wards import DAY, ON_OXYGEN, SICK, Hospital, known_as, last, news2, now, order, outcome

NATIONAL, CORRECTED = "9990000018^^^NHS^NH", "9990000026^^^NHS^NH"
FIRST, SECOND, ROYAL = "1001^^^GENERAL^MR", "2002^^^GENERAL^MR", "77^^^ROYAL^MR"
ONE = {"who": pid(), "visit": pv1()}
TWO = {"who": pid("2002", "19700101"), "visit": pv1("V2")}


def merge(at, prior=SECOND, who=pid(), trigger="A40"):
    return adt(trigger, at, f"MRG|{prior}", who=who, visit="")


def unlink(at, second=TWO["who"]):
    return adt("A37", at, second, visit="")


def move(at, prior, to):
    return adt("A45", at, segment("MRG", {1: prior, 5: "V1"}), who=to)


def filed(*messages):
    return sorted(pick(standing(news2(*messages)).values(), "patient", "visit", "value"))


@pytest.mark.parametrize("born", ["19700101", "19580412"], ids=["strangers", "twins"])
@pytest.mark.parametrize("prior", [NATIONAL, f"{SECOND}~{NATIONAL}"])
@pytest.mark.parametrize("owner_came_first", [True, False])
def test_correcting_a_shared_national_number_merges_nobody(born, prior, owner_came_first):
    admissions = [adt("A01", 0, who=known_as(FIRST, NATIONAL)),
                  adt("A01", 0, who=known_as(SECOND, NATIONAL, born=born), visit=pv1("V2"))]
    corrected = known_as(SECOND, CORRECTED, born=born)
    assert filed(*admissions[::1 if owner_came_first else -1], merge(20, prior, corrected, "A47"),
                 oru(30, SICK), oru(35, NORMAL, who=known_as(CORRECTED, born=born), visit=""),
                 oru(200, ON_OXYGEN, who=known_as(NATIONAL), visit="")) == [
        ("1001", "V1", 2), ("1001", "V1", 19), ("2002", "V2", 0)]


@pytest.mark.parametrize("record, born, patient", [
    (SECOND, "19700101", "1001"), (SECOND, "19580412", "1001"), (ROYAL, "19700101", "1001"),
    (ROYAL, "19580412", "77")])
def test_a_merge_on_a_listed_number_needs_what_a_link_does(record, born, patient):
    survivor = known_as(record, CORRECTED, born=born)
    result = last(adt("A01", 0, who=known_as(FIRST, NATIONAL)),
                  oru(5, NORMAL, who=known_as(NATIONAL)),
                  adt("A01", 10, who=survivor, visit=pv1("V2")),
                  merge(20, NATIONAL, survivor, "A47"), oru(100, SICK, visit=pv1("V2")))
    assert result["patient"] == patient


def test_a_merge_of_another_site_s_listed_record_number_joins_its_patients():
    survivor = known_as("88^^^ROYAL^MR")
    result = last(adt("A01", 0, who=known_as(FIRST, ROYAL)), order(5, "SCALE2"),
                  merge(20, ROYAL, survivor), oru(30, ON_OXYGEN, who=survivor))
    assert outcome(result) == (5, "H")


@pytest.mark.parametrize("trigger", ["A23", "A29"])
@pytest.mark.parametrize("sent, expected", [
    (5, [("1001", "V1", 19)]), (20, [("1001", "V1", 19)]), (30, []), (40, [])])
def test_a_deletion_spares_a_visit_that_a_later_message_spoke_of(trigger, sent, expected):
    assert filed(adt("A01", 10), oru(30, SICK), adt(trigger, sent)) == expected


@pytest.mark.parametrize("old", [
    lambda at: adt("A29", at, **TWO), lambda at: adt("A23", at, **TWO), merge,
    lambda at: adt("A45", at, segment("MRG", {1: SECOND, 5: "V2"}), visit=pv1("V2"))],
    ids=["A29", "A23", "A40", "A45"])
def test_an_old_message_that_is_imported_leaves_the_present_stay_alone(tmp_path, old):
    at = now() - 300
    with Hospital(tmp_path) as hospital:
        hospital.feed(adt("A01", at, **ONE), adt("A01", at, **TWO), order(at + 5, "SCALE2", **TWO))
        hospital.load([old(at - 400 * DAY)])
        result, = hospital.feed(oru(at + 200, ON_OXYGEN, **TWO))
    assert (result.patient, result.total, result.alert) == ("2002", 5, "H")


@pytest.mark.parametrize("deleted, left", [(ROYAL, ("1001", "V1", 5)), (FIRST, ("77", "R1", 0))])
def test_an_a29_deletes_only_the_visits_that_go_by_its_number(deleted, left):
    royal = {"who": known_as(ROYAL, NATIONAL), "visit": pv1("R1", "O")}
    assert filed(adt("A01", 0, who=known_as(FIRST, NATIONAL)), order(2, "SCALE2"),
                 oru(10, ON_OXYGEN), adt("A04", 200, **royal), oru(210, NORMAL, **royal),
                 adt("A29", 300, who=known_as(deleted), visit="")) == [left]


def test_an_a29_deletes_the_visits_that_a_merge_brought():
    assert filed(adt("A01", 0, **TWO), oru(10, SICK, **TWO), merge(20), adt("A29", 30)) == []


def test_an_a29_that_overtakes_its_merge_loses_nothing():
    results = news2(adt("A01", 0, **TWO), oru(10, SICK, **TWO),
                    adt("A29", 21, who=TWO["who"], visit=""), merge(20))
    assert pick(standing(results).values(), "patient", "visit", "time", "value") == [
        ("1001", "V2", iso(10), 19)]


@pytest.mark.parametrize("events, patient", [
    ([merge(10), unlink(20), merge(11)], "2002"), ([unlink(20), merge(10)], "2002"),
    ([merge(10), unlink(20), merge(25)], "1001"), ([merge(20), unlink(10)], "1001"),
    ([merge(10), merge(20, FIRST, TWO["who"]), merge(11)], "2002"),
    ([merge(20, FIRST, TWO["who"]), merge(10)], "2002"),
], ids=["replayed", "overtaken", "made again", "old A37", "replayed after turning", "late"])
def test_merges_and_their_undoing_are_ordered_by_msh_7(events, patient):
    result = last(adt("A01", 0, **ONE), adt("A01", 0, **TWO), *events, oru(30, SICK, **TWO))
    assert (result["patient"], outcome(result)) == (patient, (19, "HH"))


def test_an_old_listing_does_not_link_again_what_an_a37_parted():
    both = known_as(FIRST, ROYAL)
    result = last(adt("A01", 0, who=both), order(5, "EOL"), unlink(20, known_as(ROYAL)),
                  adt("A08", 10, who=both), oru(30, SICK, who=known_as(ROYAL), visit=""))
    assert (result["patient"], outcome(result)) == ("77", (19, "HH"))


@pytest.mark.parametrize("moves", [
    [move(5, FIRST, pid("2002")), move(8, SECOND, pid()), move(6, FIRST, pid("2002"))],
    [move(8, SECOND, pid()), move(5, FIRST, pid("2002"))]], ids=["replayed", "overtaken"])
def test_an_older_move_does_not_undo_a_later_one(moves):
    assert filed(adt("A01", 0), oru(3, SICK), *moves) == [("1001", "V1", 19)]


@pytest.mark.parametrize("trigger, patient_class", [("A05", "P"), ("A08", "I")])
@pytest.mark.parametrize("retirement", ["A40", "A47"])
def test_a_retired_number_is_given_out_again_though_its_visit_was_announced(
        retirement, trigger, patient_class):
    result = last(adt("A01", 0), merge(5, trigger=retirement),
                  adt(trigger, 10, who=TWO["who"], visit=pv1("V2", patient_class)),
                  adt("A01", 20, **TWO), oru(30, SICK, **TWO))
    assert (result["patient"], result["visit"], outcome(result)) == ("2002", "V2", (19, "HH"))


@pytest.mark.parametrize("announced", [True, False])
@pytest.mark.parametrize("born, known", [("19580412", False), ("19500101", True)],
                         ids=["renumbered", "temporary"])
def test_a_number_that_is_given_to_a_third_person_brings_them_no_visits(born, known, announced):
    earlier = {"who": pid("2002", born), "visit": pv1()}
    assert filed(*[adt("A04", -900, visit=pv1("C1", "O"))] * known,
                 adt("A01", 0, **earlier), order(1, "SCALE2", **earlier),
                 oru(3, ON_OXYGEN, **earlier), merge(5), *[adt("A05", 10, **TWO)] * announced,
                 oru(19, SICK, **TWO), adt("A01", 20, **TWO),
                 oru(130, ON_OXYGEN, who=pid("2002", ""), visit=""),
                 oru(140, ON_OXYGEN, **earlier)) == [
        ("1001", "V1", 5), ("2002", "V1", 5), ("2002", "V2", 2), ("2002", "V2", 19)]
