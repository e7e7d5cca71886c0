"""acuity send and acuity receive, against Python's sockets, python-hl7 and each other."""

import contextlib
import socket
import subprocess

import hl7
import pytest

from certificates import authority, identity, server_context
from daemon import HOST, PATIENCE, Destination, Link, ack, control_id, frame, free_port, wait_until
from messages import adt, message
from programs import ACUITY, acuity

FEED = [adt("A01", minute) for minute in range(3)]
IDS = [control_id(each) for each in FEED]


class Receiver:
    def __init__(self, folder, *options, host=HOST):
        self.printed, self.log, port_file = folder / "out", folder / "log", folder / "port"
        with self.printed.open("w") as out, self.log.open("w") as log:
            self.process = subprocess.Popen(
                [ACUITY, "receive", f"{host}:0", "--port-file", port_file, *map(str, options)],
                stdout=out, stderr=log)
        self.port = int(wait_until(lambda: port_file.exists() and port_file.read_text()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log.read_text()

    def connect(self):
        return Link(socket.create_connection((HOST, self.port), PATIENCE))


def send(port, *options, status=0, host=HOST):
    return acuity("send", f"{host}:{port}", "-", *options, stdin="".join(FEED).encode(),
                  status=status)


def outcomes(done):
    return [line.split()[:2] for line in done.stdout.splitlines()]


def test_send_lists_each_reply():
    with Destination() as ward:
        done = send(ward.port, host="localhost")
    assert ward.received == FEED and ward.connections == 1
    assert outcomes(done) == [["AA", each] for each in IDS]
    assert "3 accepted, 0 refused, 0 unanswered" in done.stderr


def test_send_carries_on_after_a_refusal_and_shows_its_reason_safely():
    def refuse_second(link, text):
        refused = control_id(text) == IDS[1]
        link.write(ack(text, "AE", f"{IDS[1]}|no bed\x1b[2J") if refused else ack(text))

    with Destination(refuse_second) as ward:
        done = send(ward.port, "--quiet", status=1)
    assert ward.received == FEED
    assert done.stdout == f"AE {IDS[1]} -:5: no bed\\x1b[2J\n"


@pytest.mark.parametrize("script, cause", [
    (lambda link, text: None, "no reply in 1 seconds"),
    (lambda link, text: link.close(), "the peer closed the connection"),
    (lambda link, text: link.write(ack(text, answers="OTHER")), "a reply came for 'OTHER'"),
    (lambda link, text: link.write(frame("OK")), "the reply is not HL7"),
])
def test_send_stops_at_a_message_that_is_not_answered(script, cause):
    with Destination(script) as ward:
        done = send(ward.port, "--timeout", 1, status=1)
    assert ward.received == FEED[:1]
    assert outcomes(done) == [["--", IDS[0]]] and cause in done.stderr


@pytest.mark.parametrize("script", [
    lambda link, text: (link.write(ack(text)), link.close()),
    lambda link, text: link.write(ack(text, "CA") + ack(text, "AA")),
], ids=["one message to a connection", "two replies"])
def test_send_copes_with_a_receivers_habits(script):
    with Destination(script) as ward:
        assert [each for _, each in outcomes(send(ward.port))] == IDS
    assert ward.received == FEED


def test_send_names_what_it_cannot_reach_or_read(tmp_path):
    assert "cannot connect: Connection refused" in send(free_port(), status=1).stderr
    assert "HOST:PORT" in acuity("send", "2575", "-", status=2).stderr
    with Destination() as ward:
        done = acuity("send", f"{HOST}:{ward.port}", tmp_path / "absent.hl7", "-",
                      stdin=FEED[0].encode(), status=1)
    assert "absent.hl7" in done.stderr and ward.received == FEED[:1]


def test_send_checks_the_name_that_it_is_given():
    files = ["--ca", authority(), "--cert", identity()["cert"], "--key", identity()["key"]]
    with Destination(tls=server_context("good")) as ward:
        assert "wrong name" in send(ward.port, *files, status=1).stderr
        assert "unknown CA" in send(ward.port, "--tls", host="localhost", status=1).stderr
        assert not ward.received
        send(ward.port, *files, "--server-name", "localhost")
    assert ward.received == FEED


@pytest.mark.parametrize("cert, key, cause", [
    ("absent.pem", "good.key", "absent.pem: No such file"),
    ("good.key", "good.key", "holds none in PEM form"),
    ("good.pem", "expired.key", "does not belong to the certificate"),
])
def test_a_bad_certificate_file_is_named(cert, key, cause):
    folder = identity()["cert"].parent
    identity("expired")
    assert cause in acuity("receive", f"{HOST}:0", "--cert", folder / cert, "--key", folder / key,
                           status=1).stderr


def test_receive_prints_what_send_sends_over_mutual_tls_and_then_exits(tmp_path):
    own = ["--cert", identity()["cert"], "--key", identity()["key"]]
    with Receiver(tmp_path, "--count", 3, *own, "--client-ca", authority()) as receiver:
        refused = send(receiver.port, "--ca", authority(), host="localhost", status=1)
        assert "requires a client certificate" in refused.stderr
        send(receiver.port, *own, "--ca", authority(), host="localhost")
        assert receiver.process.wait(PATIENCE) == 0
    assert receiver.printed.read_text() == "".join(each.replace("\r", "\n") + "\n" for each in FEED)


def test_ipv6(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with Receiver(tmp_path, host="[::1]") as receiver:
        assert len(outcomes(send(receiver.port, host="[::1]"))) == 3


def test_receive_prints_nothing_that_drives_a_terminal(tmp_path):
    with Receiver(tmp_path) as receiver, receiver.connect() as link:
        link.ask(message("ADT^A01", 0, "NTE|1||Zoë\x1b]0;x\x07").encode() + b"\xff")
    assert receiver.printed.read_text().endswith("NTE|1||Zoë\\x1b]0;x\\x07\n\\xff\n\n")


def test_receive_does_not_acknowledge_what_it_cannot_print(tmp_path):
    (tmp_path / "out").symlink_to("/dev/full")
    receiver = Receiver(tmp_path)
    with receiver.connect() as link:
        assert link.ask(FEED[0]) is None
    assert receiver.process.wait(PATIENCE) == 1


@contextlib.contextmanager
def replies_of(folder, *options):
    with Receiver(folder, *options) as receiver, receiver.connect() as link:
        yield lambda text: hl7.parse(link.ask(text))


@pytest.mark.parametrize("version, kind", [
    ("2.1", "ACK"), ("2.2", "ACK^A01"), ("2.3", "ACK^A01"), ("2.3.1", "ACK^A01^ACK"),
    ("2.4", "ACK^A01^ACK"), ("2.5.1", "ACK^A01^ACK"), ("2.8", "ACK^A01^ACK")])
def test_a_refusal_parses_in_python_hl7_in_each_version(tmp_path, version, kind):
    with replies_of(tmp_path, "--refuse") as ask:
        reply = ask(f"MSH|^~\\&|EHR^1.2^ISO|WEST|SCORER|EAST|20260101||ADT^A01|7|T|{version}\r")
    header = [str(field) for field in reply.segment("MSH")]
    assert header[3:7] == ["SCORER", "EAST", "EHR^1.2^ISO", "WEST"]
    assert header[9] == kind and header[11:] == ["T", version]
    assert hl7.parse_datetime(header[7]) and header[10] != "7" and len(header[10]) <= 20
    assert (reply["MSA.1"], reply["MSA.2"]) == ("AE", "7")
    code, cause = ("ERR.1.1.4.1", "ERR.1.1.4.2") if version < "2.5" else ("ERR.3.1.1", "ERR.8")
    assert (reply[code], reply[cause]) == ("207", "this receiver refuses every message")


def test_any_frame_gets_a_reply_that_quotes_its_id(tmp_path):
    cases = [
        ("MSH#:~\\&#EHR####20260101##ADT:A01#a|b^c#P#2.5\r", "AA", "a|b^c"),
        ("MSH|^~\\&|EHR||||20260101||ADT^A01|é1|P|2.5||||||8859/1\r".encode("latin-1"), "AA", "é1"),
        ("\ufeffFHS|^~\\&|X\nBHS|^~\\&|X\n" + FEED[0] + "BTS|1\n", "AA", IDS[0]),
        (FEED[1] + "NTE|1||" + "x" * (16 << 20), "AE", IDS[1]),
        ("hello", "AE", ""),
    ]
    with replies_of(tmp_path, "--quiet") as ask:
        replies = [ask(text) for text, _, _ in cases]
    assert [(reply["MSA.1"], reply["MSA.2"]) for reply in replies] == [case[1:] for case in cases]
    assert len({reply["MSH.10"] for reply in replies}) == len(cases)


@pytest.mark.parametrize("content", [b"", b"\r\n\r\n", b"BHS|^~\\&\rBTS|0\r"])
def test_sending_no_message_is_no_success(content):
    done = acuity("send", f"{HOST}:{free_port()}", "-", stdin=content, status=1)
    assert "holds no message" in done.stderr
