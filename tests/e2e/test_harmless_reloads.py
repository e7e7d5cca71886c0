"""A rebuild that has nothing to mend changes nothing, however tangled the patient's story."""

import random

import pytest

from messages import adt, oru, pid
from rebuilds import (an_account_of_two_stays, assert_a_rebuild_changes_nothing, at_visit, prior,
                      settled, unlink)
from traffic import SEED, scale
from wards import (HOUR, ON_OXYGEN, SICK, Hospital, known_as, now, on_file, order,
                   totals_on_show)


def a_visit_moved_and_moved_back(at):
    return [adt("A01", at, **at_visit("A", "V1")), oru(at + 3, SICK, **at_visit("A", "V1")),
            adt("A45", at + 5, prior("A", "V1"), **at_visit("B", "V1")),
            adt("A45", at + 8, prior("B", "V1"), **at_visit("A", "V1"))]


def a_visit_moved_twice(at):
    return [adt("A01", at, **at_visit("C", "V1")), oru(at + 3, SICK, **at_visit("C", "V1")),
            adt("A45", at + 5, prior("C", "V1"), **at_visit("B", "V1")),
            adt("A45", at + 8, prior("B", "V1"), **at_visit("A", "V1"))]


def a_cancelled_visit_with_no_number(at):
    return [adt("A01", at, **at_visit("A")), oru(at + 5, SICK, **at_visit("A")),
            adt("A11", at + 9, **at_visit("A"))]


def a_set_under_the_patient_that_its_visit_has_left(at):
    return [adt("A01", at, **at_visit("A", "V1")),
            adt("A45", at + 5, prior("A", "V1"), **at_visit("B", "V1")),
            oru(at + 9, SICK, **at_visit("A", "V1"))]


def a_deletion_before_a_merge(at):
    return [adt("A01", at, **at_visit("B", "V2")), oru(at + 3, SICK, **at_visit("B", "V2")),
            adt("A01", at + 4, **at_visit("A", "V1")), adt("A29", at + 5, **at_visit("A", "V1")),
            adt("A40", at + 9, prior("B"), **at_visit("A"))]


def an_order_for_a_duplicate_before_its_merge(at):
    return [adt("A01", at, **at_visit("A")), adt("A01", at, **at_visit("B")),
            order(at + 1, "EOL", **at_visit("B")), oru(at + 3, SICK, **at_visit("A")),
            adt("A40", at + 9, prior("B"), **at_visit("A"))]


def a_cancelled_twin_on_scale_2(at):
    return [adt("A01", at, **at_visit("B")), adt("A01", at, **at_visit("A")),
            order(at + 1, "SCALE2", **at_visit("B")), oru(at + 3, SICK, **at_visit("A")),
            adt("A40", at + 5, prior("B"), **at_visit("A")), adt("A11", at + 9, **at_visit("B"))]


def a_national_number_that_adt_lists_later(at):
    return [oru(at, SICK, who=known_as("A^^^GENERAL^MR", "9434765919^^^NHS^NH")),
            adt("A01", at + 5, who=known_as("B^^^GENERAL^MR", "9434765919^^^NHS^NH"))]


def a_deletion_before_a_merge_is_turned_round(at):
    return [order(at, "EOL", **at_visit("B")), adt("A40", at + 1, prior("B"), **at_visit("A")),
            adt("A29", at + 2, **at_visit("A")), oru(at + 3, SICK, **at_visit("A")),
            adt("A40", at + 9, prior("A"), **at_visit("B"))]


def a_merge_that_carries_scale_2_through_two_stays(at):
    return [order(at - 200, "SCALE2", **at_visit("B", "V1")),
            adt("A01", at - 190, **at_visit("A", "V2")), adt("A01", at, **at_visit("A", "V3")),
            oru(at + 3, SICK | {"spo2": 80}, **at_visit("A", "V3")),
            adt("A40", at + 9, prior("B"), **at_visit("A", "V3"))]


def a_pregnancy_that_is_backdated(at):
    names = {"who": pid("A", born="19980412")}
    return [adt("A01", at, **names), oru(at + 5, SICK, **names),
            oru(at + 1, {"pregnant": "yes"}, sent=at + 9, **names)]


@pytest.mark.parametrize("story", [
    an_account_of_two_stays, a_visit_moved_and_moved_back, a_visit_moved_twice,
    a_cancelled_visit_with_no_number, a_set_under_the_patient_that_its_visit_has_left,
    a_deletion_before_a_merge, an_order_for_a_duplicate_before_its_merge,
    a_cancelled_twin_on_scale_2, a_national_number_that_adt_lists_later,
    a_deletion_before_a_merge_is_turned_round, a_merge_that_carries_scale_2_through_two_stays,
    a_pregnancy_that_is_backdated], ids=lambda story: story.__name__)
def test_a_harmless_reload_leaves_a_sick_result_alone(tmp_path, story):
    with Hospital(tmp_path) as hospital:
        assert list(totals_on_show(hospital.feed(*story(now() - 60))).values()) == [19]
        assert_a_rebuild_changes_nothing(hospital)


def random_story(rng, name):
    """Two or three patients whose visits are named in one way, and who get mixed up."""
    at, style = now() - 15 * HOUR, rng.choice(["visit", "visit", "account", "neither"])
    visits = {f"{name}{letter}": f"{letter}1" for letter in "ABC"[:rng.randint(2, 3)]}

    def names(patient, visit=None):
        visit = visit or visits[patient]
        return at_visit(patient, visit if style == "visit" else "",
                        visit if style == "account" else "")

    yield from (adt("A01", at, **names(patient)) for patient in visits)
    for step in range(2, rng.randint(6, 14)):
        at += rng.choice([1, 5, 20, 65])
        patient, other = rng.sample(sorted(visits), 2)
        match rng.choice("set set set set order readmit update update merge unlink move".split()):
            case "set":
                yield oru(at, rng.choice([SICK, ON_OXYGEN]), **names(patient))
            case "order":
                yield order(at, rng.choice(["EOL", "SCALE2"]), rng.choice(["NW", "NW", "DC", "CA"]),
                            **names(patient))
            case "readmit":
                yield adt(rng.choice(["A03", "A11", "A23"]), at, **names(patient))
                visits[patient] = rng.choice([visits[patient], f"{patient[-1]}{step}"])
                yield adt("A01", at + 1, **names(patient))
            case "update":
                yield adt(rng.choice("A02 A03 A06 A07 A08 A13 A29".split()), at, **names(patient))
            case "merge":
                yield adt("A40", at, prior(other), **names(patient))
            case "unlink":
                yield unlink(at, patient, other)
            case "move" if style != "neither":
                moved = visits[patient] = visits[other]
                yield adt("A45" if style == "visit" else "A44", at,
                          prior(other, **{style: moved}), **names(patient))


@pytest.mark.parametrize("seed", range(1000 * SEED, 1000 * SEED + scale(2, 50)))
def test_a_harmless_reload_changes_nothing_whatever_came_before(tmp_path, seed):
    rng = random.Random(seed)
    stories = [list(random_story(rng, f"{number}")) for number in range(60)]
    with Hospital(tmp_path) as hospital:
        # In step, so that each rebuild that an A37 starts is done before its story goes on.
        for step in range(max(map(len, stories))):
            hospital.daemon.feed([story[step] for story in stories if step < len(story)])
            settled(hospital)
        assert len(on_file(hospital.received())) > len(stories)
        assert_a_rebuild_changes_nothing(hospital)
