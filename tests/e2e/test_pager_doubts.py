"""What pagers and the ward list do when the evidence is in doubt: slow clocks, merges that may be
wrong, and sets that are incomplete. Intervals are from the RCP's chart (2017)."""

import random

import pytest

from messages import NORMAL, adt, iso, message, oru, pid, pv1
from pagers import LOW, Paged, admit, at, heartbeat, observe, rehearsed
from programs import json_lines
from test_pager import listed
from traffic import SEED
from wards import (CLOCKS_GO_BACK, DAY, MEDIUM, SICK, discharge, in_local_time, monitor, now, order,
                   sent_by)

NO_OVERDUE = {"alerts": {"overdue": False}}


def slow(minute, behind, readings, sender="CART", patient="A"):
    """A set that is taken and sent at that minute, by a clock that is so many minutes slow."""
    return sent_by(sender, observe(minute - behind, patient, readings))


def problems(paged):
    return {each["name"]: each["text"] for each in paged.status()["problems"]}


@pytest.mark.parametrize("behind, readings", [(12, SICK), (60, SICK), (300, {"resp_rate": 30})])
def test_a_sick_set_from_a_slow_clock_pages_and_its_sender_is_named(tmp_path, behind, readings):
    with Paged(tmp_path, NO_OVERDUE) as paged:
        assert paged.tell(395, admit(0, "A"), observe(395, "A", NORMAL)) == []
        paged.go_to(400)
        paged.send(slow(400, behind, readings))
        assert "from CART at GENERAL is " in problems(paged)["ClockBehind"]
        paged.daemon.kill()
        paged.daemon.start()
        paged.go_to(401)
        page, = paged.news()
        assert page.kind == "new" and "its clock may be slow" in page.line
        # Neither shows that anybody has seen the patient since.
        assert paged.tell(405, observe(405, "A", {"temperature": "37.0"})) == []
        assert paged.tell(406, observe(397, "A", NORMAL, sent=406)) == []
        assert paged.tell(420, observe(420, "A", NORMAL)) == [("A", "cleared")]


def test_a_slow_clock_can_clear_its_own_alert_and_is_named_when_alone(tmp_path):
    with Paged(tmp_path, NO_OVERDUE) as paged:
        paged.tell(100, observe(100, "A", NORMAL))
        assert paged.tell(120, slow(120, 60, SICK)) + paged.tell(121.5) == [("A", "new")]
        assert "ClockBehind" not in problems(paged)
        assert paged.tell(135, slow(135, 60, LOW)) + paged.tell(136.5) == [("A", "cleared")]
        assert "CART at GENERAL is 60 min behind" in problems(paged)["ClockBehind"]
        paged.send(*(slow(137, 0, NORMAL, patient=f"P{number}") for number in range(3)))
        assert "ClockBehind" not in problems(paged)


@pytest.mark.parametrize("behind, is_named", [(0, False), (150, True)])
def test_the_hour_that_autumn_repeats_is_no_slow_clock(tmp_path, behind, is_named):
    with Paged(tmp_path, NO_OVERDUE, timezone="Europe/London") as paged:
        for minute in (CLOCKS_GO_BACK + 10, CLOCKS_GO_BACK + 25):
            paged.go_to(minute)
            paged.send(in_local_time(slow(minute, behind, NORMAL, patient=f"P{minute}")))
        assert ("ClockBehind" in problems(paged)) == is_named


def test_whatever_the_clocks_the_last_set_pages_if_it_is_sick(tmp_path):
    """Each patient has up to three senders, with clocks of their own."""
    draw = random.Random(SEED)
    clocks = {f"P{number}": [0, draw.randint(8, 50), draw.randint(51, 400)] for number in range(40)}
    with Paged(tmp_path, NO_OVERDUE) as paged:
        for minute in range(500, 560, 11):
            paged.go_to(minute)
            paged.send(*(slow(minute, (behind := draw.choice(own)), SICK if minute == 555 else LOW,
                              f"CART{own.index(behind)}", patient)
                         for patient, own in clocks.items()))
        assert sorted(paged.tell(557)) == sorted((patient, "new") for patient in clocks)


def test_a_backlog_from_two_senders_pages_nobody_who_has_recovered(tmp_path):
    with Paged(tmp_path, NO_OVERDUE) as paged:
        assert paged.tell(200, sent_by("CART", observe(10, "A", SICK)),
                          observe(60, "A", NORMAL, sent=80), observe(20, "B", SICK),
                          observe(170, "B", NORMAL, sent=200)) + paged.tell(202) == []


def test_a_monitor_s_backlog_pages_only_for_what_no_later_set_has_answered(tmp_path):
    dips = {"EARLY": (20, 80), "LATE": (180,)}
    backlog = [monitor(minute, {"spo2": 85 if minute in own else 98}, **at(patient))
               for minute in range(5, 201, 5) for patient, own in dips.items()]
    with Paged(tmp_path, NO_OVERDUE) as paged:
        paged.tell(100, *(observe(100, patient, NORMAL) for patient in dips))
        paged.go_to(200)
        paged.send(*backlog[:40])
        paged.daemon.kill()
        paged.daemon.start()
        assert paged.tell(200, *backlog[40:]) + paged.tell(202) == [("LATE", "new")]


@pytest.mark.parametrize("minute, later", [
    (400, monitor(392, {"spo2": 98}, **at("A")).replace("|MONITOR|", "|CART|")),
    (400, slow(400, 0, {"temperature": "37.0"})), (402, slow(402, 20, {"temperature": "37.0"})),
    (401, slow(401, 60, {"temperature": "37.0"}))],
    ids=["a monitor", "a cart on time", "a cart that is less slow", "the same cart"])
def test_a_sender_s_other_clocks_do_not_pass_for_a_backlog(tmp_path, minute, later):
    with Paged(tmp_path, NO_OVERDUE) as paged:
        paged.tell(395, observe(395, "A", NORMAL))
        assert (paged.tell(400, slow(400, 60, SICK)) + paged.tell(minute + 0.2, later)
                + paged.tell(minute + 2)) == [("A", "new")]


@pytest.mark.parametrize("behind, expected", [(DAY, [("A", "new")]), (5 * DAY, [])])
def test_yesterday_s_date_is_a_slow_clock_and_last_week_s_a_replay(tmp_path, behind, expected):
    with Paged(tmp_path, NO_OVERDUE) as paged:
        paged.tell(6 * DAY, admit(0, "A"), observe(6 * DAY, "A", NORMAL))
        assert (paged.tell(6 * DAY + 10, slow(6 * DAY + 10, behind, SICK))
                + paged.tell(6 * DAY + 12)) == expected


def test_an_import_that_then_comes_live_is_no_slow_clock(tmp_path):
    story = [admit(0, "A"), observe(10, "A", SICK), observe(60, "A", NORMAL)]
    (tmp_path / "extract.hl7").write_bytes("".join(story).encode())
    with Paged(tmp_path, NO_OVERDUE) as paged:
        paged.go_to(190)
        paged.daemon.acuity("import", tmp_path / "extract.hl7")
        assert paged.tell(200, *story) + paged.tell(202) == []


def merge(minute, kept, retired, **person):
    return message("ADT^A40", minute, "EVN|A40", pid(kept, **person),
                   f"MRG|{retired}^^^GENERAL^MR")


def pages(tmp_path, *story, until, pager=NO_OVERDUE):
    alerts = rehearsed(tmp_path, [*story, *heartbeat(0, until)], "--list", pagers=[pager])
    return [(alert["alert"], alert["text"].split(":")[0]) for alert in alerts]


WRONGLY_MERGED = {
    "an earlier set": lambda place: [observe(15, "WELL", NORMAL, "W5")],
    "a later set": lambda place: [oru(30, NORMAL, **place)],
    "a discharge": lambda place: [oru(30, NORMAL, **place),
                                  discharge(35, who=place["who"], visit="VWELL")],
    "a death": lambda place: [adt("A08", 30, who=pid(place["who"].split("|")[3].split("^")[0],
                                                     fields={29: "202603100830", 30: "Y"}),
                                  visit=place["visit"])],
    "end-of-life care": lambda place: [oru(25, NORMAL, **place), order(30, "EOL", **place)]}


@pytest.mark.parametrize("kept, retired", [("ILL", "WELL"), ("WELL", "ILL")])
@pytest.mark.parametrize("event", WRONGLY_MERGED)
def test_a_wrong_merge_clears_nobody(tmp_path, kept, retired, event):
    assert pages(tmp_path, admit(0, "ILL"), admit(1, "WELL", "W5"), observe(10, "ILL", SICK),
                 merge(20, kept, retired),
                 *WRONGLY_MERGED[event]({"who": pid(kept), "visit": pv1("VWELL", ward="W5")}),
                 until=120) == [("new", "W4")]


@pytest.mark.parametrize("ill, well", [("19950101", "20260301"), ("20260301", "19950101")],
                         ids=["the mother", "the baby"])
def test_a_merge_of_a_mother_and_her_baby_clears_neither(tmp_path, ill, well):
    sick = at("ILL", born=ill)
    signs = {"resp_rate": 30, "pulse": 135} if ill < well else {"resp_rate": 15, "pulse": 70}
    assert set(dict(pages(
        tmp_path, adt("A01", 0, **sick), admit(1, "WELL", "W5", born=well),
        oru(10, NORMAL | signs, **sick), merge(20, "WELL", "ILL", born=well), until=60,
        pager=NO_OVERDUE | {"scores": ["news2", "pews"]}))) == {"new"}


def test_after_a_wrong_merge_the_sick_bed_is_chased_once_and_its_own_set_clears(tmp_path):
    well, ill = ({"who": pid("WELL"), "visit": pv1(visit, ward=ward)}
                 for visit, ward in (("VWELL", "W5"), ("VILL", "W4")))
    assert pages(tmp_path, admit(0, "ILL"), admit(1, "WELL", "W5"), observe(10, "ILL", SICK),
                 merge(20, "WELL", "ILL"),
                 *(oru(minute, NORMAL, **well) for minute in (30, 70, 80)),
                 oru(100, NORMAL, **ill), until=120, pager={}) == [
        ("new", "W4"), ("overdue", "W4"), ("cleared", "W4")]


@pytest.mark.parametrize("kept, retired", [("ICU", "WARD"), ("WARD", "ICU")])
def test_a_sicker_patient_in_intensive_care_hides_nobody_merged_with_them(tmp_path, kept, retired):
    story = [admit(0, "ICU", "ICU"), admit(1, "WARD", "W5"), observe(10, "ICU", SICK, "ICU"),
             merge(20, kept, retired),
             oru(35, MEDIUM, who=pid(kept), visit=pv1("VWARD", ward="W5")), *heartbeat(0, 120)]
    alerts = rehearsed(tmp_path, story, "--list", pagers=[{"except": {"wards": ["ICU"]}}],
                       intensive_care_wards=["ICU"])
    assert [alert["text"].split()[:2] for alert in alerts] == [["W5:", "NEW"], ["W5:", "OVERDUE"]]


@pytest.mark.parametrize("first, cleared_at", [
    (pv1("V1", fields={3: "W4^^12"}), 30), (pv1("V1", "E", "ED"), 30), (pv1("V1"), 800)],
    ids=["one bed", "an admission from the emergency department", "never closed"])
def test_a_right_merge_still_clears(tmp_path, first, cleared_at):
    second = {"who": pid("KNOWN"), "visit": pv1("V2", fields={3: "W4^^12"})}
    assert listed(tmp_path, adt("A04", 0, visit=first), oru(10, SICK, visit=first),
                  adt("A01", 15, **second), merge(20, "KNOWN", "1001"), oru(30, NORMAL, **second),
                  oru(800, NORMAL, **second), pagers=[NO_OVERDUE]) == [
        (10, "1001", "new"), (cleared_at, "KNOWN", "cleared")]


HIGH = {"resp_rate": 30, "pulse": 135, "spo2": 93}  # at least 8


@pytest.mark.parametrize("story, due", [
    ([oru(0, NORMAL), oru(100, HIGH)], 130),
    ([oru(0, NORMAL), oru(100, {"resp_rate": 30})], 160),
    ([oru(0, NORMAL), oru(100, {"resp_rate": 22})], 460),
    ([oru(0, NORMAL), oru(100, {"resp_rate": 16})], 720),
    ([oru(0, NORMAL), oru(100, {"resp_rate": 30}), oru(110, HIGH)], 140),
    ([oru(0, NORMAL), oru(100, HIGH), oru(120, {"temperature": "37.0"})], 130),
    ([oru(0, NORMAL), oru(100, HIGH), *(monitor(100 + n, {"spo2": 98}) for n in range(1, 40))],
     130),
    ([oru(0, NORMAL), oru(100, HIGH), oru(100, {"resp_rate": 16, "pulse": 70, "spo2": 98},
                                          sent=105, status="C")], 720),
    ([oru(0, NORMAL), oru(100, HIGH), oru(110, LOW)], 470),
    ([oru(0, LOW), oru(350, HIGH)], 360),
    ([oru(10, HIGH)], 40)])
def test_an_incomplete_set_brings_the_next_one_forward(tmp_path, story, due):
    assert [minute for minute, _, kind in listed(tmp_path, adt("A01", 0), *story, until=800)
            if kind == "overdue"] == [due + 15]


def test_an_emergency_patient_with_only_an_incomplete_set_is_chased_and_listed(tmp_path):
    here, start = at("A", "ED", "E"), now() - 50
    with Paged(tmp_path) as paged:
        assert paged.tell(start, adt("A04", start, **here), oru(start, HIGH, **here)) == [
            ("A", "new")]
        paged.go_to(start + 45)
        paged.send(*heartbeat(start + 45, start + 45))
        page, = paged.news()
        row, = json_lines(paged.daemon.acuity("ward", "ED", "--json").stdout)
    assert page.line.startswith("ED: OVERDUE by 15 min. Last NEWS2 at least 8 (high)")
    assert (row["due"], row["overdue"]) == (iso(start + 30), True)


def test_a_silent_ward_s_alert_does_not_speak_for_a_sick_patient(tmp_path):
    beds = [f"P{bed}" for bed in range(6)]
    story = [text for bed in beds for text in (admit(0, bed), observe(0, bed, LOW))]
    story += [admit(310, "ILL"), observe(310, "ILL", MEDIUM), *heartbeat(0, 400)]
    assert [alert["text"].split(".")[0] for alert in rehearsed(tmp_path, story, "--list")][1:] == [
        "W4: OVERDUE for 6 patients, and nothing charted for 1 h 5 min", "W4: OVERDUE by 15 min"]
