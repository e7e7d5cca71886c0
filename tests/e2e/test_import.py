"""Imported history stays history, until it comes live."""

import pytest

from messages import adt, oru, pid
from rebuilds import UNMAPPED
from wards import SICK, Hospital, now


@pytest.fixture
def hospital(tmp_path):
    with Hospital(tmp_path, mapping=UNMAPPED) as running:
        yield running


def test_an_import_sends_nothing_until_its_message_comes_live(hospital):
    sick = oru(now(), SICK)
    hospital.load([sick])
    assert hospital.feed() == []
    assert [(result.total, result.alert) for result in hospital.feed(sick, sick)] == [(19, "HH")]


def test_an_imported_set_is_sent_when_it_comes_live_under_another_control_id(hospital):
    at = now()
    hospital.load([adt("A01", at - 200), oru(at - 100, SICK), oru(at - 5, SICK)])
    assert hospital.feed(adt("A08", at - 4)) == []
    results = hospital.feed(oru(at - 5, SICK), oru(at - 5, SICK))
    assert [(result.time, result.total, result.alert) for result in results] == [(at - 5, 19, "HH")]


def test_an_import_that_comes_live_is_sent_once_its_birth_date_is_confirmed(hospital):
    at, corrected = now(), pid(born="19581204")
    sick = oru(at - 2, SICK, who=corrected)
    hospital.feed(adt("A01", at - 99))
    hospital.load([sick])
    hospital.feed(sick, adt("A08", at, who=corrected))
    assert hospital.wait_to_show({"1001": 19})[-1].alert == "HH"


@pytest.mark.parametrize("mode, sent", [("A", 0), ("R", 0), ("I", 0), ("T", 1)])  # HL7 table 0207
def test_a_load_from_an_archive_is_history_even_on_the_live_feed(hospital, mode, sent):
    assert len(hospital.feed(oru(now(), SICK).replace("|P|2.5.1", f"|P^{mode}|2.5.1"))) == sent
    assert '"patient":"1001"' in hospital.daemon.acuity("export", "results").stdout


def test_a_test_message_is_not_imported(hospital):
    refused = hospital.load([oru(now(), SICK).replace("|P|2.5.1", "|T|2.5.1")], status=None)
    assert refused.returncode and "processing" in (refused.stdout + refused.stderr).lower()
    assert hospital.daemon.acuity("export", "results").stdout == ""
