"""What a sender gets back, whatever it sends and however it sends it."""

import random
import socket
import threading

import hl7
import pytest

from daemon import Daemon, Destination, control_id, field, frame, wait_until
from messages import NORMAL, adt, message, oru, pv1, replay, score
from programs import SANITIZED, json_lines
from traffic import (SEED, accepts, patients, pipeline, scale, site, unbroken_run, vitals,
                     wait_for_last, ward_feed)

MIB = 1 << 20


@pytest.fixture
def ward():
    with Destination() as destination:
        yield destination


@pytest.fixture
def daemon(tmp_path, ward):
    with Daemon(tmp_path, site(ward)) as running:
        yield running


def enhanced(text, accept="AL", application="NE"):
    return text.replace("|2.5.1\r", f"|2.5.1|||{accept}|{application}\r", 1)


@pytest.mark.parametrize("kind", ["ACK", "ACK^R01^ACK"])
def test_an_ack_is_stored_nowhere_and_gets_no_reply(daemon, kind):
    stray, first, second = message(kind, 0, "MSA|AE|X"), vitals(1), vitals(2)
    with daemon.connect() as link:
        link.write(frame(stray) + frame(stray + stray) + frame(first) + frame(stray)
                   + frame(stray + second + stray))
        assert accepts(link.read(), first) and accepts(link.read(), second)
    assert daemon.stored_ids() == [control_id(first), control_id(second)]


def test_the_log_names_the_sender_of_a_refused_message(daemon):
    refused = vitals(2).replace("|EHR|GENERAL|", "|LAB^1.2|SOUTH\\X0A\\|").replace("|P|", "|T|")
    with daemon.connect() as link:
        assert [field(link.ask(text), "MSA", 1) for text in (vitals(1) + refused, "SAMPLE")] == [
            "AE", "AE"]
    named, nameless = [line for line in daemon.log().splitlines() if "refused a message" in line]
    assert "sender 'LAB' at 'SOUTH" in named and "MSH-11" in named
    assert "no readable header" in nameless and "SAMPLE" not in nameless


def test_observations_come_back_as_a_score(daemon, ward):
    # RCP 2017, chart 1: a rate of 25 scores 3, a pulse of 112 scores 2, and 38.5 scores 1.
    daemon.feed([adt("A01", 0), oru(5, NORMAL | {"resp_rate": 25, "pulse": 112,
                                                 "temperature": "38.5"})])
    lines = {obx[3][0][0][0]: str(obx[5]) for obx in hl7.parse(ward.wait_for(1)[0]).segments("OBX")}
    assert lines["NEWS2"] == "6"


def test_the_daemon_and_the_command_give_the_same_results(daemon, ward):
    feed = ward_feed(400)
    daemon.feed(feed)
    sent = wait_for_last(ward)
    config = daemon.config_path.read_text()
    offline = score(feed, config)
    stored = json_lines(daemon.acuity("export", "results").stdout)
    assert len(offline) > 300
    assert [{key: live[key] for key in result} for live, result in zip(stored, offline)] == offline
    assert len(stored) == len(offline)

    printed = replay(feed, config, "--hl7").replace("\n", "\r")
    firsts = [result for result in sent if field(result, "OBR", 25) == "F"]
    assert len(firsts) > 100 and all(result in printed for result in firsts)


@pytest.mark.parametrize("text, code, cause", [
    ("hello", "100", "MSH"),
    (message("ORU^R01", 0, pv1()), "101", "patient"),
    (vitals(1).replace("|P|2.5.1", "|T|2.5.1"), "202", "processing"),
], ids=["not HL7", "no patient", "test feed"])
def test_a_refusal_names_its_cause_and_the_connection_carries_on(daemon, ward, text, code, cause):
    with daemon.connect() as link:
        reply = link.ask(text)
        assert field(reply, "MSA", 1) == "AE"
        assert field(reply, "ERR", 3).startswith(code + "^")
        assert cause in field(reply, "ERR", 8)
        assert accepts(link.ask(good := vitals(2)), good)
    assert patients(ward.wait_for(1)) == ["2"]


def test_unused_types_bad_values_and_own_results_are_accepted(daemon, ward):
    daemon.feed([message("SIU^S12", 0, "SCH|1"), vitals(1, pulse="fast")])
    daemon.feed([ward.wait_for(1)[0], vitals(2)])
    assert patients(ward.wait_for(2)) == ["1", "2"]


def test_enhanced_mode_gets_one_commit_reply(daemon):
    asked = [enhanced(vitals(1), "AL", "AL"), enhanced(vitals(2), "NE", "NE"),
             enhanced(message("ORU^R01", 0, pv1())), vitals(3)]
    with daemon.connect() as link:
        replies = list(pipeline(link, asked))
    assert [field(reply, "MSA", 2) for reply in replies] == list(map(control_id, asked))
    assert [field(replies[n], "MSA", 1) for n in (0, 2, 3)] == ["CA", "CE", "AA"]


def test_a_strict_listener_follows_msh_15(tmp_path, ward):
    silent, on_error, last = enhanced(vitals(1), "NE"), enhanced(vitals(2), "ER"), vitals(3)
    with Daemon(tmp_path, site(ward, listen=[{"strict_acks": True}])) as daemon:
        with daemon.connect() as link:
            link.write(frame(silent) + frame(on_error))
            assert accepts(link.ask(last), last)
        assert patients(ward.wait_for(3)) == ["1", "2", "3"]


@pytest.mark.parametrize("head, tail, line_end", [
    ("", "", "\r"), ("FHS|^~\\&\rBHS|^~\\&\r", "BTS|9\rFTS|1\r", "\r"), ("\ufeff", "\r", "\n")])
def test_a_frame_of_several_messages_gets_one_reply(daemon, ward, head, tail, line_end):
    batch, after = [vitals(n) for n in range(3)], vitals(3)
    with daemon.connect() as link:
        assert accepts(link.ask((head + "".join(batch) + tail).replace("\r", line_end)), batch[0])
        assert accepts(link.ask(after), after)
    assert patients(ward.wait_for(4)) == ["0", "1", "2", "3"]


def test_a_bad_message_in_a_batch_is_named_and_the_rest_are_scored(daemon, ward):
    with daemon.connect() as link:
        reply = link.ask(vitals(1) + message("ORU^R01", 0, pv1()) + vitals(2))
        assert field(link.ask("BHS|^~\\&\rBTS|0\r"), "MSA", 1) == "AA"
    assert field(reply, "MSA", 1) == "AE"
    assert "1 of 3 messages refused, and the rest stored: message 2:" in field(reply, "ERR", 8)
    assert patients(ward.wait_for(2)) == ["1", "2"]


def test_a_resent_message_changes_nothing_but_a_reused_id_is_new(daemon, ward):
    first = vitals(1)
    later_msh_7 = first.replace("20260310080000+0000", "20260310090000+0000", 1)
    other = vitals(2)
    same_id = other.replace(f"|{control_id(other)}|", f"|{control_id(first)}|")
    with daemon.connect() as link:
        asked = [first, first, later_msh_7, same_id]
        assert sum(map(accepts, pipeline(link, asked), asked)) == 4
    daemon.kill()
    daemon.start().feed([first, vitals(3)])
    assert patients(ward.wait_for(3)) == ["1", "2", "3"]
    assert daemon.acuity("export", "messages").stdout.count("MSH|") == 3


@pytest.mark.parametrize("longest_write", [1, 7, 900, 70000])
def test_any_split_into_writes_gives_the_same_results(tmp_path, daemon, ward, longest_write):
    rng = random.Random(SEED)
    feed = ward_feed(40 if longest_write < 900 else scale(300, 3000))
    stream = b"".join(frame(text) + rng.choice([b"", b"\n", b"\0\0", b"\x0b\x1c\r"])
                      for text in feed)
    with daemon.connect() as link:
        def write(at=0):
            while at < len(stream):
                link.write(stream[at:(at := at + rng.randint(1, longest_write))])
        threading.Thread(target=write, daemon=True).start()
        assert all(accepts(link.read(), text) for text in feed)
    assert wait_for_last(ward) == unbroken_run(tmp_path, feed)


def test_replies_keep_their_order_on_each_of_many_connections(daemon, ward):
    feeds = [[vitals(f"{sender}-{n}") if n % 7 else "junk" for n in range(100)]
             for sender in range(8)]
    links = [daemon.connect() for _ in feeds]
    for link, feed in zip(links, feeds):
        link.write(b"".join(map(frame, feed)))
    for link, feed in zip(links, feeds):
        with link:
            assert ([field(link.read(), "MSA", 2) for _ in feed]
                    == [control_id(text) for text in feed])
    assert len(ward.wait_for(8 * 85)) == 8 * 85


def test_a_sender_that_has_finished_writing_still_gets_its_replies(daemon):
    feed = [vitals(n) for n in range(20)]
    with daemon.connect() as link:
        link.write(b"".join(map(frame, feed)))
        link.socket.shutdown(socket.SHUT_WR)
        assert all(accepts(link.read(), text) for text in feed)
        assert link.read() is None


def test_half_a_frame_is_never_scored(daemon, ward):
    half = frame(vitals(1, pulse=125)).partition(b"|125|")[0] + b"|12"
    with daemon.connect() as link:
        link.write(half)
    with daemon.connect() as link:
        link.write(half)
        assert accepts(link.ask(whole := vitals(2)), whole)
    assert patients(ward.wait_for(1)) == ["2"]


def test_random_bytes_get_an_error_or_nothing(daemon):
    rng = random.Random(SEED)
    with daemon.connect() as link:
        link.write(b"".join(rng.randbytes(3000) + b"\x1c\r" for _ in range(100)))
        link.write(frame(good := vitals(1)))
        codes = []
        while not accepts(reply := link.read(), good):
            codes.append(field(reply, "MSA", 1))
    assert set(codes) == {"AE"}


def test_an_oversized_frame_is_refused_in_bounded_memory(tmp_path, ward):
    with Daemon(tmp_path, site(ward, listen=[{"max_message_bytes": MIB}])) as daemon:
        before, huge = daemon.memory(), vitals(1) + "NTE|1||" + "x" * (64 * MIB)
        with daemon.connect() as link:
            reply = link.ask(huge)
            assert accepts(link.ask(good := vitals(2)), good)
        assert (field(reply, "MSA", 1), field(reply, "MSA", 2)) == ("AE", control_id(huge))
        assert f"limit of {MIB} bytes" in field(reply, "ERR", 8)
        assert patients(ward.wait_for(1)) == ["2"]
        assert SANITIZED or daemon.memory() - before < 16 * MIB


def test_a_peer_that_never_reads_is_cut_off_and_delays_nobody(tmp_path, ward):
    with Daemon(tmp_path, site(ward, listen=[{"write_timeout_seconds": 0.5}])) as daemon:
        before, flood = daemon.memory(), frame(vitals(0)) * 200

        def write_for_ever(link):
            with pytest.raises(ConnectionError):
                while True:
                    link.write(flood)

        with daemon.connect() as deaf:
            writer = threading.Thread(target=write_for_ever, args=[deaf], daemon=True)
            writer.start()
            daemon.feed([vitals(n) for n in range(1, 20)])
            wait_until(lambda: not writer.is_alive(), "the deaf peer to be cut off")
        daemon.wait_for_log("closed:")
        assert len(ward.wait_for(20)) == 20
        assert SANITIZED or daemon.memory() - before < 16 * MIB
