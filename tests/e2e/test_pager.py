"""The rules of docs/alerts.md that the model in test_pager_model.py leaves out."""

import json
import urllib.request

import pytest

from daemon import HOST, Daemon, Destination, ack, field, free_port, wait_until
from messages import NORMAL, adt, message, obx, oru, pid, pv1
from pagers import LOW, NINE, SEVEN, SIX, Page, Paged, admit, at, heartbeat, observe, rehearsed
from programs import ROOT, acuity, json_lines
from stores import explained, exported, query
from wards import DAY, MEDIUM, SICK, coded, discharge, monitor, now, order


def listed(tmp_path, *messages, until=None, **settings):
    """The alerts for the messages, as their minute, patient and kind."""
    beats = heartbeat(0, until) if until else []
    return [(int(alert["made"][11:13]) * 60 - 480 + int(alert["made"][14:16]), alert["patient"],
             alert["alert"])
            for alert in rehearsed(tmp_path, [*messages, *beats], "--list", **settings)]


def texts(tmp_path, *messages, **settings):
    return [alert["text"] for alert in rehearsed(tmp_path, messages, "--list", **settings)]


@pytest.mark.both_databases
def test_a_pager_gets_an_episode_and_the_record_gets_every_result(tmp_path):
    bed = {"visit": pv1(fields={3: "W4^B^12^GENERAL"})}
    with Destination() as pager, Destination() as record, Daemon(tmp_path, {"destinations": [
            pager.config("pager", alerts=True), record.config()]}) as daemon:
        start = now()
        daemon.feed([oru(start - 3, NORMAL, sent=start, **bed),
                     *(oru(start - 2, {name: value}, sent=start, **bed)
                       for name, value in SICK.items())])
        daemon.kill()  # during the wait for the rest of the set
        daemon.start()
        pager.wait_for(1)
        daemon.feed([oru(start - 1, NORMAL, sent=start, **bed)])
        new, cleared = map(Page, pager.wait_for(2))
        wait_until(lambda: [state for state, in query(
            daemon, "SELECT state FROM deliveries WHERE alert IS NOT NULL")] == ["delivered"] * 2)
        told = [row for row in explained(daemon, "1001") if "alert" in row]
        shown = daemon.acuity("explain", "1001").stdout
        results = exported(daemon)

    assert (new.kind, new.total, new.alert) == ("new", 19, "HH")
    assert (cleared.kind, cleared.total, cleared.alert) == ("cleared", 0, "")
    assert new.line.startswith("W4 room B bed 12: NEW NEWS2 19 (high) at ")
    assert new.line.endswith(": respiration rate 30, oxygen saturation 88, systolic pressure 85.")
    assert field(new.text, "NTE", 3) == field(new.text, "OBX", 5) == new.line
    assert [(row["id"], row["deliveries"][0]["state"]) for row in told] == [
        (new.id, "delivered"), (cleared.id, "delivered")]
    assert told[0]["result"] in {result["id"] for result in results if result["value"] == 19}
    assert new.line in shown and shown.count("To pager: delivered, acknowledged") == 2
    assert not any("ALERT" in text for text in record.received)
    assert len(results) == 9 and not {new.id, cleared.id} & {row["id"] for row in results}


def test_a_monitor_raises_an_alert_but_cannot_clear_it(tmp_path):
    calm = {"resp_rate": 16, "spo2": 98, "pulse": 70, "systolic_bp": 120, "temperature": "37.0"}
    assert listed(
        tmp_path, oru(0, {"consciousness": "A", "oxygen_flow": 0}), monitor(1, calm),
        monitor(2, calm | {"pulse": 140}), *(monitor(minute, calm) for minute in range(3, 200)),
        oru(200, NORMAL)) == [(2, "1001", "new"), (200, "1001", "cleared")]


def test_a_lone_charted_reading_does_not_let_a_monitor_clear(tmp_path):
    calm = {"resp_rate": 16, "spo2": 98, "pulse": 70, "systolic_bp": 120}
    assert listed(
        tmp_path, oru(0, NORMAL), monitor(5, calm | {"pulse": 140}), monitor(6, calm),
        oru(10, {"temperature": "37.0"}), monitor(20, calm),
        oru(20, {"temperature": "37.0", "consciousness": "A", "oxygen_flow": 0})) == [
        (5, "1001", "new"), (20, "1001", "cleared")]


@pytest.mark.parametrize("mending", [
    [observe(0, "A", SIX, sent=5, status="C")],
    [observe(4, "A", SIX), observe(0, "A", SICK, sent=5, status="W")]])
def test_a_total_that_was_alerted_in_error_hides_no_rise(tmp_path, mending):
    assert listed(tmp_path, observe(0, "A", SICK), *mending, observe(20, "A", NINE)) == [
        (0, "A", "new"), (20, "A", "worse")]


def test_a_set_is_not_cleared_by_one_from_before_it(tmp_path):
    """The partial set lies behind more of the monitor's results than are looked at."""
    assert listed(tmp_path, oru(0, NORMAL), oru(100, {"resp_rate": 30}),
                  *(monitor(minute, {"spo2": 98}) for minute in range(101, 220)),
                  oru(50, LOW, sent=220), adt("A08", 221),
                  pagers=[{"alerts": {"overdue": False, "repeat_minutes": 600}}]) == [
        (100, "1001", "new")]


@pytest.mark.parametrize("ending, words", [
    (oru(0, {}, *(obx(name, value, 0, "D") for name, value in SICK.items()), sent=9),
     "the result was withdrawn"),
    (discharge(9), "the stay has ended"),
    (adt("A11", 9), "the stay has ended"),
    (adt("A23", 9), "the result was withdrawn"),
    (discharge(9, disposition="20"), "the patient is recorded as having died"),
    (order(9, "EOL"), "end-of-life care has begun")],
    ids=["deleted", "discharged", "cancelled", "removed", "died", "end of life"])
def test_a_clearing_says_why(tmp_path, ending, words):
    assert texts(tmp_path, adt("A01", 0), oru(0, SICK), ending)[1:] == [
        f"W4: CLEARED NEWS2 alert: {words}."]


def test_a_discharge_that_is_sent_early_clears_at_its_time(tmp_path):
    assert listed(tmp_path, adt("A01", 0), discharge(1, leaves=30), oru(5, SICK), oru(50, SICK),
                  until=60) == [(5, "1001", "new"), (30, "1001", "cleared"), (50, "1001", "new")]


def test_a_transfer_as_a_discharge_and_an_admission_is_one_episode(tmp_path):
    moved = {"visit": pv1("V2", ward="W5")}
    assert listed(tmp_path, adt("A01", 0), oru(0, SICK), discharge(10), adt("A01", 10, **moved),
                  adt("A08", 500, **moved), oru(510, NORMAL, **moved),
                  pagers=[{"alerts": {"overdue": False}}]) == [
        (0, "1001", "new"), (510, "1001", "cleared")]


def test_a_visit_that_moves_to_another_patient_takes_its_alert(tmp_path):
    move = message("ADT^A45", 5, "EVN|A45", pid("RIGHT"), "MRG|1001^^^GENERAL^MR||||V1", pv1())
    assert sorted(listed(tmp_path, adt("A01", 0), oru(0, SICK), move)) == [
        (0, "1001", "new"), (5, "1001", "cleared"), (5, "RIGHT", "new")]


def test_a_merge_keeps_the_episode(tmp_path):
    merge = message("ADT^A40", 5, "EVN|A40", pid("NEW"), "MRG|1001^^^GENERAL^MR")
    assert listed(tmp_path, adt("A01", 0), oru(0, SICK), adt("A28", 1, who=pid("NEW"), visit=None),
                  merge, oru(10, SICK, who=pid("NEW")), oru(20, NORMAL, who=pid("NEW"))) == [
        (0, "1001", "new"), (20, "NEW", "cleared")]


HIGH_ONLY = [{"alerts": {"from": "high"}}]
NO_PRESSURE = NORMAL | {"systolic_bp": "unrecordable"}


def test_rising_oxygen_alerts_whatever_from_is(tmp_path):
    assert texts(tmp_path, oru(0, NORMAL | {"oxygen_flow": 1}), oru(9, NORMAL | {"oxygen_flow": 8}),
                 pagers=HIGH_ONLY) == [
        "W4: NEW NEWS2 2 (low) at 08:09: oxygen need rising, on oxygen."]


def test_an_unrecordable_sign_alerts_unless_a_value_follows(tmp_path):
    assert listed(tmp_path, observe(0, "NEVER", NO_PRESSURE), observe(0, "SOON", NO_PRESSURE),
                  observe(4, "SOON", {"systolic_bp": 120}),
                  observe(3, "NEVER", {"systolic_bp": "unrecordable"}),
                  pagers=HIGH_ONLY, until=30) == [(5, "NEVER", "new")]


def test_a_pregnancy_never_clears_and_a_flagged_notice_alerts(tmp_path):
    her = {"who": pid(born="19950101")}
    story = [adt("A01", 0, **her), oru(0, MEDIUM, **her), oru(5, {"pregnant": "Y"}, **her),
             oru(70, NORMAL, **her), oru(80, SICK, **her)]
    assert listed(tmp_path, *story, until=900) == [(minute, "1001", "new") for minute in (0, 5, 80)]
    assert "pregnant, and the observations call for review" in texts(tmp_path, *story)[1]
    both = rehearsed(tmp_path, story, "--list", pagers=[{"scores": ["news2", "maternity"]}],
                     charts=[str(ROOT / "conf/charts/maternity.yaml")])
    assert [(alert["score"], alert["alert"]) for alert in both] == [
        ("news2", "new"), ("maternity", "new"), ("maternity", "overdue"), ("maternity", "worse")]


def test_a_child_is_paged_on_pews_and_is_not_overdue_for_news2(tmp_path):
    child = {"who": pid(born="20200101")}
    story = [adt("A01", 0, **child), oru(0, SICK | {"resp_rate": 70, "pulse": 190}, **child)]
    assert listed(tmp_path, *story, until=300) == [(0, "1001", "new")]  # a notice, with no total
    assert texts(tmp_path, *story, pagers=[{"scores": ["news2", "pews"]}])[0].startswith(
        "W4: NEW PEWS at least ")


def test_a_score_with_no_interval_alerts_and_never_goes_overdue(tmp_path):
    def creatinine(minute, value, **options):
        return oru(minute, {}, coded("14682-9^^LN", value, "umol/L"), **options)
    assert listed(tmp_path, adt("A01", 0), creatinine(0, 80), creatinine(100, 130),
                  creatinine(200, 250), creatinine(300, 85), discharge(400),
                  creatinine(390, 400, sent=420), pagers=[{"scores": ["aki"]}], until=900) == [
        (100, "1001", "new"), (200, "1001", "worse"), (300, "1001", "cleared"),
        (420, "1001", "new")]


def test_each_ward_s_pager_follows_the_patient(tmp_path):
    pagers = [{"only": {"wards": ["W4"]}}, {"except": {"wards": ["w4", "ICU"]}}]
    story = [admit(0, "A"), observe(0, "A", SICK), adt("A02", 5, **at("A", "W5")),
             observe(9, "A", NORMAL, "W5"), admit(10, "B", "ICU"), observe(10, "B", SICK, "ICU"),
             observe(12, "B", SICK, "W5")]  # the transfer has yet to be entered
    assert [(alert["destination"], alert["patient"], alert["alert"])
            for alert in rehearsed(tmp_path, story, "--list", pagers=pagers)] == [
        ("pager0", "A", "new"), ("pager1", "A", "new"), ("pager0", "A", "cleared"),
        ("pager1", "A", "cleared"), ("pager1", "B", "new")]


@pytest.mark.parametrize("back", [[adt("A02", 20, **at("A", "W5"))],
                                  [adt("A12", 20, **at("A", "W4"))],
                                  [observe(20, "A", SEVEN, "W5")]])
def test_a_patient_who_comes_back_ill_is_paged_again(tmp_path, back):
    assert listed(tmp_path, admit(0, "A"), observe(0, "A", SICK), adt("A02", 5, **at("A", "ICU")),
                  observe(10, "A", SEVEN, "ICU"), *back, observe(30, "A", SEVEN, "W5"),
                  pagers=[{"except": {"wards": ["ICU"]}}]) == [(0, "A", "new"), (20, "A", "new")]


def test_senders_that_disagree_about_the_ward_bring_no_storm(tmp_path):
    sets = [observe(minute, "A", SICK, "ICU" if minute % 2 else "W5") for minute in range(20)]
    for admission in [admit(0, "A", "ICU")], []:
        assert listed(tmp_path, *admission, *sets, pagers=[{"except": {"wards": ["ICU"]}}]) == [
            (0, "A", "new")]


def test_except_keeps_results_from_any_destination(tmp_path):
    with Destination() as record, Daemon(tmp_path, {"destinations": [
            record.config(**{"except": {"wards": ["ICU"], "classes": ["O"]}})]}) as daemon:
        daemon.feed([observe(0, "A", SICK, "ICU"), oru(0, SICK, **at("B", patient_class="O")),
                     observe(0, "C", SICK)])
        assert [field(text, "PID", 3)[0] for text in record.wait_for(1)] == ["C"]


def test_a_paper_chart_that_is_typed_up_gives_one_alert(tmp_path):
    typed = [oru(taken, readings, sent=300 + number / 2)
             for number, (taken, readings) in enumerate([(0, MEDIUM), (60, NORMAL), (120, NINE)])]
    assert texts(tmp_path, *typed) == [
        "W4: NEW NEWS2 9 (high) at 10:00, 3 h 2 min old: respiration rate 22, "
        "oxygen saturation 93, on oxygen."]


def test_a_lone_temperature_defers_nothing(tmp_path):
    assert listed(tmp_path, adt("A01", 0), oru(0, MEDIUM), oru(50, {"temperature": "37.0"}),
                  oru(90, {"temperature": "37.0"}), until=300) == [
        (0, "1001", "new"), (75, "1001", "overdue")]


def test_who_never_goes_overdue(tmp_path):
    assert listed(tmp_path, observe(0, "NO_ADT", LOW), admit(0, "QUIET_WARD", "W9"),
                  adt("A04", 0, **at("CLINIC", patient_class="O")),
                  oru(0, LOW, **at("CLINIC", patient_class="O")),
                  adt("A04", 0, **at("WAITING", patient_class="E")),
                  adt("A04", 0, **at("SEEN", patient_class="E")),
                  oru(0, LOW, **at("SEEN", patient_class="E")),
                  admit(-2 * DAY, "LONG_AGO"), observe(-2 * DAY, "LONG_AGO", LOW),
                  until=600) == [(375, "SEEN", "overdue")]


def test_one_alert_speaks_for_a_silent_ward_until_it_charts_again(tmp_path):
    beds = [f"P{bed}" for bed in range(7)]
    story = [text for bed in beds for text in (admit(0, bed), observe(0, bed, LOW))]
    story += [observe(500, bed, LOW) for bed in beds[1:]]
    alerts = rehearsed(tmp_path, story + heartbeat(0, 700), "--list")
    assert [alert["text"] for alert in alerts] == [
        "W4: OVERDUE for 7 patients, and nothing charted for 6 h 15 min.",
        "W4: OVERDUE by 3 h 30 min. Last NEWS2 1 (low) at 08:00, 9 h 30 min old."]
    assert alerts[1]["patient"] == "P0"
    # A ward that is charting is told of each.
    assert len(listed(tmp_path, *story, observe(350, "OTHER", LOW), until=400)) == 7


@pytest.mark.parametrize("count, expected",
                         [(4, ["OVERDUE by"] * 4), (6, ["OVERDUE for 6 patients"])])
def test_a_ward_counts_each_patient_once_after_the_feed_was_silent(tmp_path, count, expected):
    beds = [f"P{bed}" for bed in range(count)]
    lines = texts(
        tmp_path, *(text for bed in beds for text in (admit(0, bed), observe(0, bed, LOW))),
        *(adt("A08", minute, **at(bed)) for minute in (400, 410) for bed in beds),
        *heartbeat(420, 430))
    assert len(lines) == len(expected), lines
    assert all(words in line for words, line in zip(expected, lines)), lines


def test_the_line_is_short_and_stays_text(tmp_path):
    place = pv1(fields={3: "É" * 90 + "^R\\F\\1" + "x" * 90 + "^" + "9" * 90})
    with Paged(tmp_path) as paged:
        paged.send(oru(0, SICK, visit=place))
        page, = paged.news()
    assert page.line.startswith("É" * 10 + " room R\\F\\1xx") and "NEW NEWS2 19 (high)" in page.line
    assert len(page.line) <= 160


def test_a_backlog_alerts_only_on_how_it_ends(tmp_path):
    with Paged(tmp_path) as paged:
        assert paged.tell(100, observe(0, "BETTER", SICK), observe(0, "STILL", SIX)) == []
        assert paged.tell(100.5, observe(60, "BETTER", NORMAL), observe(60, "STILL", NINE)) == []
        paged.send(observe(100, "OTHER", NORMAL))
        page, = paged.news()
        assert (page.patient, page.kind, page.total) == ("STILL", "new", 9)
        assert "40 min old" in page.line
        assert paged.tell(200, observe(150, "BETTER", SICK)) == []
        assert paged.tell(201) == [("BETTER", "new")]


def test_overdue_alerts_are_held_while_the_feed_is_down(tmp_path):
    with Paged(tmp_path) as paged:
        paged.tell(0, *(text for bed in "AB" for text in (admit(0, bed), observe(0, bed, LOW))))
        assert paged.tell(400) == paged.tell(402) == []
        assert "OverdueAlertsHeld" in json.dumps(paged.status()["problems"])
        assert paged.tell(403, observe(300, "A", LOW), observe(403, "C", LOW)) == [("B", "overdue")]
        assert "OverdueAlertsHeld" not in json.dumps(paged.status()["problems"])


@pytest.mark.parametrize("days", [1, 400, -1])
def test_a_jump_of_the_clock_brings_no_storm_and_loses_nothing(tmp_path, days):
    with Paged(tmp_path) as paged:
        paged.tell(0, *(text for bed in "ABC" for text in (admit(0, bed), observe(0, bed, LOW))))
        paged.send(observe(0, "WAITING", SICK))
        assert paged.tell(days * DAY) == [("WAITING", "new")]
        paged.send(observe(1, "ILL", SICK), adt("A08", 1, **at("A")))
        assert paged.tell(days * DAY + 2) == [("ILL", "new")]
        assert paged.tell(370, observe(370, "C", LOW)) == []
        assert sorted(paged.tell(375)) == [("A", "overdue"), ("B", "overdue")]


def test_a_set_from_a_fast_clock_is_current_until_another_arrives(tmp_path):
    with Paged(tmp_path) as paged:
        assert paged.tell(0, adt("A01", 0), oru(600, NORMAL)) == []
        assert paged.tell(10, oru(10, SICK)) == [("1001", "new")]
        assert paged.tell(20, oru(620, MEDIUM), *heartbeat(20, 20)) == []
        assert paged.tell(96, *heartbeat(96, 96)) == [("1001", "overdue")]
        assert paged.tell(100, oru(100, {"temperature": "37.0"})) == []
        assert paged.tell(110, oru(110, NORMAL)) == [("1001", "cleared")]


def refuse(link, text):
    link.write(ack(text, "AE"))


@pytest.mark.parametrize("outage", ["down", "refusing", "hanging up"])
def test_after_an_outage_a_pager_gets_the_present_state(tmp_path, outage):
    with Paged(tmp_path, {"alerts": {"overdue": False}}) as paged:
        accept = paged.pager.script
        assert len(paged.tell(0, observe(0, "TOLD", SIX), observe(0, "RISING", MEDIUM))) == 2
        if outage == "down":
            paged.pager.stop()
        else:
            paged.pager.script = refuse if outage == "refusing" else lambda link, _: link.close()
        for minute, messages in enumerate([
                [observe(1, "BETTER", SICK), observe(1, "GONE", SICK), observe(1, "MEDIUM", MEDIUM),
                 observe(1, "FALLEN", SICK), observe(1, "TOLD", NORMAL)],
                [observe(2, "BETTER", NORMAL), adt("A03", 2, **at("GONE")),
                 observe(2, "FALLEN", SIX), observe(2, "RISING", SEVEN),
                 observe(2, "SICK", MEDIUM)],
                [observe(3, "SICK", SICK)]], 1):
            paged.go_to(minute)
            paged.send(*messages)
            paged.wait(45)
        paged.daemon.kill()
        paged.set_clocks(3 * 3600)
        paged.pager.stop()
        paged.pager.script, paged.pager.received[:], paged.seen = accept, [], 0
        paged.pager.start()
        paged.daemon.start()
        pages = paged.news()
        dropped = [row["deliveries"][0]["state"] for row in explained(paged.daemon, "BETTER")
                   if "alert" in row]

    expected = [("SICK", "new", 19), ("RISING", "worse", 7), ("FALLEN", "new", 6),
                ("MEDIUM", "new", 5), ("TOLD", "cleared", 0)]
    assert [(page.patient, page.kind, page.total) for page in pages] == expected
    assert all(" 2 h 5" in page.line and "min old" in page.line for page in pages)
    assert dropped == ["dropped"]


def test_a_missed_alert_follows_a_transfer_but_not_a_monitor(tmp_path):
    calm = {"resp_rate": 16, "spo2": 98, "pulse": 70, "systolic_bp": 120, "temperature": "37.0"}
    with Paged(tmp_path, {"alerts": {"overdue": False}, "except": {"wards": ["ICU"]}},
               listening=False) as paged:
        paged.send(admit(0, "MOVED"), observe(0, "MOVED", SICK),
                   oru(0, {"consciousness": "A", "oxygen_flow": 0}),
                   monitor(0, calm | {"pulse": 140}))
        paged.wait()
        paged.go_to(1)
        paged.send(adt("A02", 1, **at("MOVED", "ICU")), monitor(1, calm))
        paged.wait()
        paged.go_to(30)
        paged.pager.start()
        page, = paged.news()
        assert page.line == "W4: NEW NEWS2 3 (low-medium) at 08:00, 30 min old: pulse 140."
        assert paged.tell(31, adt("A02", 31, **at("MOVED"))) == [("MOVED", "new")]


def test_an_overdue_alert_that_was_missed_is_taken_back_by_a_set(tmp_path):
    with Paged(tmp_path, listening=False) as paged:
        paged.send(*(text for bed in "AB" for text in (admit(0, bed), observe(0, bed, LOW))))
        paged.go_to(380)
        paged.send(*heartbeat(380, 380))
        paged.wait(9)
        assert paged.status()["queues"][0]["waiting"] == 2
        paged.send(observe(380, "A", LOW))
        paged.wait()
        paged.go_to(3 * DAY)
        paged.pager.start()
        assert paged.kinds() == [("B", "overdue")]


def test_an_alert_that_is_refused_blocks_no_other(tmp_path):
    def refuse_one(link, text):
        link.write(ack(text, "AE" if "|BAD^" in text else "AA"))
    with Paged(tmp_path, script=refuse_one) as paged:
        paged.send(observe(0, "BAD", SICK), observe(0, "GOOD", MEDIUM))
        wait_until(lambda: paged.wait() or any("|GOOD^" in text for text in paged.pager.received))
        assert paged.status()["queues"][0]["parked"] + paged.status()["queues"][0]["waiting"] >= 1


def test_a_new_pager_is_told_of_the_present_but_not_of_imports(tmp_path):
    with Paged(tmp_path, {"alerts": False, "scores": []}) as paged:
        extract = tmp_path / "extract.hl7"
        extract.write_bytes((admit(0, "OLD") + observe(0, "OLD", SICK)).encode())
        paged.daemon.acuity("import", extract)
        paged.tell(0, observe(0, "ILL", SICK), admit(0, "LATE"), observe(0, "LATE", LOW))
        paged.entry = {"alerts": True}
        paged.daemon.reload(paged.config())
        assert paged.tell(1, *heartbeat(1, 1)) == [("ILL", "new")]
        extract.write_bytes((admit(0, "OLDER") + observe(0, "OLDER", SICK)).encode())
        paged.daemon.acuity("import", extract)
        assert paged.tell(380, *heartbeat(380, 380)) == [("LATE", "overdue")]
        assert paged.tell(381, observe(0, "OLDER", SICK, sent=381)) == []
        assert paged.tell(382) == [("OLDER", "new"), ("OLDER", "overdue")]


def test_a_first_pager_knows_that_observations_have_been_coming(tmp_path):
    with Paged(tmp_path, {"alerts": False, "scores": []}) as paged:
        paged.tell(0, admit(0, "UNSEEN"), admit(0, "ILL"))
        paged.tell(150, observe(150, "ILL", SICK))
        paged.entry = {"alerts": True}
        paged.daemon.reload(paged.config())
        paged.wait()
        assert "OverdueAlertsHeld" not in json.dumps(paged.status())
        assert sorted(paged.tell(152)) == [("ILL", "new"), ("UNSEEN", "overdue")]


def test_a_rebuild_pages_only_a_change(tmp_path):
    def local(minute, patient, pulse):
        return oru(minute, SIX | {"pulse": None}, coded("HR^^L", pulse, "/min"), **at(patient))
    with Paged(tmp_path, {"alerts": {"overdue": False}}) as paged:
        assert paged.tell(0, admit(0, "SAME"), observe(0, "SAME", SIX), admit(0, "HIDDEN"),
                          local(0, "HIDDEN", 140)) == [("SAME", "new")]
        paged.go_to(120)
        paged.daemon.reload(paged.config(mapping={"observations": [
            {"code": "HR", "concept": "pulse"}]}))
        wait_until(lambda: paged.status()["overview"]["jobs_waiting"] == 0)
        assert [(page.patient, page.kind, page.total) for page in paged.news()] == [
            ("HIDDEN", "new", 7)]
        assert "Caused by a rebuild" in paged.daemon.acuity("explain", "HIDDEN").stdout


def test_an_erased_patient_leaves_no_alert_or_timer(tmp_path):
    with Paged(tmp_path, listening=False) as paged:
        paged.send(admit(0, "ERASED"), observe(0, "ERASED", SICK))
        paged.wait()
        paged.daemon.acuity("erase", "--force", "ERASED")
        paged.pager.start()
        assert paged.tell(50, observe(50, "OTHER", SICK)) == [("OTHER", "new")]


def test_metrics_count_by_ward_and_name_no_lone_patient_s_ward(tmp_path):
    port = free_port()
    with Paged(tmp_path, http={"address": f"{HOST}:{port}"}) as paged:
        paged.tell(0, *(admit(0, bed) for bed in "ABC"), observe(0, "A", SIX), observe(0, "B", SIX),
                   observe(0, "D", SICK, "SURNAME"))
        paged.tell(70, observe(70, "A", NORMAL))
        paged.tell(80, observe(80, "B", NINE))
        metrics = urllib.request.urlopen(f"http://{HOST}:{port}/metrics").read().decode()
        burden = json_lines(paged.daemon.acuity("alerts", "--json", "--days", 9999).stdout)
    w4 = 'destination="pager",facility="GENERAL",ward="W4"'
    for line in (f'alerts_total{{{w4},kind="new"}} 2', f'alerts_total{{{w4},kind="worse"}} 1',
                 f'observation_sets_total{{{w4},timing="on_time"}} 1',
                 f'observation_sets_total{{{w4},timing="late"}} 1',
                 'ward="(all the others)",kind="new"} 1'):
        assert line + "\n" in metrics
    assert "SURNAME" not in metrics
    assert [(row.get("ward"), row["alerts"]["new"], row["sets"]) for row in burden] == [
        ("SURNAME", 1, 0), ("W4", 2, 2), (None, 3, 2)]


@pytest.mark.parametrize("entry, words", [
    ({"alerts": {"from": "meduim"}}, "medium"),
    ({"alerts": {"from": {"pews": "high"}}}, "pews"),
    ({"alerts": {"repeat_minutes": -1}}, "repeat_minutes"),
    ({"alerts": None}, "alerts: true"),
    ({"alerts": True, "scores": ["readmission"]}, "readmission has no bands")])
def test_a_wrong_setting_is_named(tmp_path, entry, words):
    path = tmp_path / "acuityd.yaml"
    path.write_text(json.dumps({"destinations": [{"name": "p", "address": "127.0.0.1:9"} | entry]}))
    assert words in acuity("alerts", "--config", path, "-", status=78).stderr
