"""The ORU^R01, read by python-hl7, and which results each destination is sent."""

import hl7
import pytest

from daemon import Daemon, Destination, field, wait_until
from messages import NORMAL, adt, oru, pid, pv1, replay, stamp

HIGH = NORMAL | {"resp_rate": 26, "pulse": 135, "temperature": 38.5}
LAST = oru(10**5, HIGH, who=pid("LAST"), visit=pv1("LAST", "E", "ED"))


def printed(*messages, config=""):
    return [hl7.parse(text) for text in replay(messages, config, "--hl7").split("\n") if text]


def lines(result):
    """{OBX-3.1: (value, alert flag, status)}"""
    return {str(line[3]).split("^")[0]: (result.unescape(str(line[5])), str(line[8]), str(line[11]))
            for line in result.segments("OBX")}


def sent(folder, messages, **options):
    """What a destination with these options gets. A last result shows that it has had them all."""
    with Destination() as ward:
        with Daemon(folder, {"destinations": [ward.config(**options)]}) as daemon:
            daemon.feed([*messages, LAST])
            wait_until(lambda: any("PID|1||LAST" in text for text in ward.distinct()))
    return [hl7.parse(text) for text in ward.distinct() if "PID|1||LAST" not in text]


def times(results):
    return [result["OBR.7"] for result in results]


def test_a_complete_result():
    result, = printed(oru(0, HIGH, sent=2), config="timezone: Asia/Kolkata")
    assert [result[f"MSH.{n}"] for n in (9, 11, 12, 18)] == ["ORU", "P", "2.5.1", "UNICODE UTF-8"]
    assert (result["PID.3"], result["PID.3.1.4"], result["PV1.19"]) == ("1001", "GENERAL", "V1")
    assert (result["OBR.7"], result["OBR.25"]) == ("20260310133000+0530", "F")
    assert (result["OBX.3.1.4"], result["OBX.3.1.6"]) == ("1104051000000101", "SCT")
    found = lines(result)
    assert found.pop("NEWS2") == ("7", "HH", "F")
    assert found.pop("NEWS2_RESPONSE")[0].startswith("Emergency assessment")
    assert {code[6:]: value for code, (value, _, _) in found.items()} == {
        "BAND": "high", "RESP_RATE": "3", "SPO2": "0", "ON_OXYGEN": "0", "SYSTOLIC_BP": "0",
        "PULSE": "3", "CONSCIOUSNESS": "0", "TEMPERATURE": "1", "SCALE": "1",
        "NEXT_DUE": "20260310133000+0530", "OLDEST_INPUT": "0"}


@pytest.mark.parametrize("readings, alert, hours", [
    ({}, "", 12), ({"pulse": 95}, "", 4), ({"pulse": 135}, "A", 1),
    ({"pulse": 135, "spo2": 92}, "H", 1)])
def test_alert_flags_and_when_observations_are_next_due(readings, alert, hours):
    found = lines(printed(oru(0, NORMAL | readings))[0])
    assert (found["NEWS2"][1], found["NEWS2_NEXT_DUE"][0]) == (alert, stamp(60 * hours))


def test_history_raises_no_alert():
    result = printed(oru(100, NORMAL), oru(0, HIGH, sent=101))[1]
    assert {alert for _, alert, _ in lines(result).values()} == {""}
    assert "Not current" in result["NTE.3"]


def test_an_incomplete_result_is_never_under_the_total_s_code():
    partial, complete = printed(oru(0, HIGH | {"pulse": 120, "temperature": None}),
                                oru(0, {"temperature": 37}))
    assert "NEWS2" not in lines(partial)
    assert lines(partial)["NEWS2_PARTIAL"] == ("at least 5; missing: temperature", "H", "P")
    assert lines(complete)["NEWS2"] == ("5", "H", "F")
    assert lines(complete)["NEWS2_PARTIAL"][1:] == ("", "W")


def test_a_correction_and_a_withdrawal():
    first, corrected, withdrawn = printed(oru(0, HIGH), oru(0, {"pulse": 70}, status="C"),
                                          oru(0, HIGH, status="W"))
    assert str(first.segment("OBR")[3]) == str(withdrawn.segment("OBR")[3])
    assert (corrected["OBR.25"], lines(corrected)["NEWS2"]) == ("C", ("4", "A", "C"))
    assert lines(withdrawn) == {code: (value, "", "W")
                                for code, (value, _, _) in lines(corrected).items()}
    assert withdrawn["NTE.3"].startswith("Withdrawn")


def test_names_keep_their_delimiters_and_accents():
    name = "O\\T\\Brien\\F\\\\S\\\\E\\^Zoë"
    usual = oru(0, NORMAL, who=pid(fields={5: name}))
    other = usual.translate(str.maketrans("|^~\\&", "#$%!@")).replace("!T!", "&").replace(
        "!F!", "|").replace("!S!", "^").replace("!E!", "\\")
    for message in usual, other:
        result, = printed(message)
        assert (result["PID.5.1.1"], result["PID.5.1.2"]) == ("O&Brien|^\\", "Zoë")


INCOMPLETE = [oru(0, NORMAL | {"pulse": None, "spo2": None}), oru(100, {"pulse": 70}),
              oru(200, {"pulse": 135}), oru(300, {"pulse": 999}), oru(400, NORMAL),
              oru(500, NORMAL, who=pid("CHILD", "20200101"))]


@pytest.mark.parametrize("policy, minutes", [
    ("useful", [0, 200, 300, 400]), ("escalating", [200, 400]), ("never", [400]),
    ("always", [0, 100, 200, 300, 400])])
def test_which_incomplete_results_are_sent(tmp_path, policy, minutes):
    assert times(sent(tmp_path, INCOMPLETE, send_incomplete=policy)) == list(map(stamp, minutes))


def test_whoever_had_a_result_gets_what_replaces_it_whatever_the_filters(tmp_path):
    results = sent(tmp_path, [
        oru(0, HIGH, visit=pv1(ward="ED")), adt("A02", 10), oru(100, HIGH),
        oru(0, {"pulse": 135}, status="D", sent=110), adt("A08", 120, who=pid(born="20200101"))],
        send_incomplete="never", only={"wards": ["ED"]})
    assert times(results) == [stamp(0)] * 3
    assert [lines(result)["NEWS2_BAND"][::2] for result in results] == [
        ("high", "F"), ("low-medium", "C"), ("low-medium", "W")]


def test_a_first_result_withdraws_nothing_that_the_destination_never_had(tmp_path):
    result, = sent(tmp_path, [oru(0, {"pulse": 70}), oru(0, NORMAL)])
    assert {status for _, _, status in lines(result).values()} == {"F"}


def test_a_monitor_is_paced_by_band_and_hour_and_a_nurse_is_not(tmp_path):
    monitor = [oru(minute, HIGH if 30 <= minute < 50 else NORMAL, status="R")
               for minute in range(0, 130, 10)]
    results = sent(tmp_path, [*monitor, oru(125, NORMAL)])
    assert times(results) == list(map(stamp, [0, 30, 70, 125]))


def test_a_discharge_for_review_is_an_alert(tmp_path):
    emergency = pv1("E1", "E", "ED", {36: "01"})
    results = sent(tmp_path, [oru(0, {"triage_category": 1}, visit=emergency),
                              adt("A16", 60, visit=emergency)], send_incomplete="never")
    assert [lines(result)["GAPS_PARTIAL"][1] for result in results] == ["A"]


@pytest.mark.parametrize("version, for_ascii, for_accents", [  # HL7 table 0211
    ("2.2", "", ""), ("2.3", "", "UNICODE"), ("2.4", "", "UNICODE"),
    ("2.5", "UNICODE UTF-8", "UNICODE UTF-8")])
def test_the_character_set_is_one_that_the_version_has(tmp_path, version, for_ascii, for_accents):
    accented = oru(0, HIGH, who=pid("2", fields={5: "MÜLLER^ZOË"}), visit=pv1("V2"))
    results = sent(tmp_path, [oru(0, HIGH), accented], oru={"version": version})
    assert [field(str(result), "MSH", 18) for result in results] == [for_ascii, for_accents]
    assert results[1]["PID.5"] == "MÜLLER"
    with Daemon(tmp_path) as daemon, daemon.connect() as link:
        reply = link.ask(accented.replace("|2.5.1", f"|{version}").replace("|EHR|", "|ÉHR|"))
    assert (field(reply, "MSH", 5), field(reply, "MSH", 18)) == ("ÉHR", for_accents)


def test_a_site_s_own_codes_and_header(tmp_path):
    first, withdrawn = sent(tmp_path, [oru(0, HIGH), oru(0, HIGH, status="W")], oru={
        "receiving_application": "EHR^1.2.3^ISO", "version": "2.3", "withdraw_with": "D",
        "lines": {"NEWS2": {"code": "3|1", "system": "FLOW"}, "NEWS2_BAND": "drop"}})
    assert (first["MSH.5.1.2"], first["MSH.12"]) == ("1.2.3", "2.3")
    assert (first["OBX.3"], first["OBX.3.1.3"], first["OBX.5"]) == ("3|1", "FLOW", "7")
    assert "NEWS2_BAND" not in lines(first)
    assert {status for _, _, status in lines(withdrawn).values()} == {"D"}
