"""TLS on the daemon's listeners and destinations, against Python's ssl and the openssl command."""

import contextlib
import ssl
import subprocess
import threading

import pytest

from certificates import authority, authority_that_revoked, client_context, identity, server_context
from daemon import (HOST, PATIENCE, Daemon, Destination, control_id, field, frame, free_port,
                    wait_until)
from messages import NORMAL, adt, oru

VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]
BAD_CERTIFICATES = [("wrong-name", "certificate is for the wrong name"),
                    ("expired", "certificate has expired"),
                    ("unknown-ca", "certificate is signed by an unknown CA")]
BAD_CLIENTS = [*BAD_CERTIFICATES, (None, "the client certificate is missing")]


def listening(folder):
    tls = identity() | {"client_ca": authority(), "client_names": ["engine", "localhost"]}
    return Daemon(folder, {"listen": [{"tls": tls}]})


def delivering(folder, port, own):
    tls = {"ca": authority()} | (identity(own) if own else {})
    return Daemon(folder, {"destinations": [
        {"name": "ward", "address": f"localhost:{port}", "tls": tls}]})


def ask_with_python(daemon, kind, version):
    with contextlib.suppress(ssl.SSLError, ConnectionError):
        with daemon.connect(tls=client_context(kind, version)) as link:
            return link.ask(adt("A01", 0)) or ""
    return ""


def first_frame(process):
    """What the process prints, up to the end of a frame or its own end."""
    watchdog = threading.Timer(PATIENCE, process.kill)
    watchdog.start()
    printed = b""
    while b"\x1c\r" not in printed and (more := process.stdout.read1()):
        printed += more
    watchdog.cancel()
    process.kill()
    return printed.decode()


def run_openssl(command, kind, *options):
    own = ["-cert", identity(kind)["cert"], "-key", identity(kind)["key"]] if kind else []
    return subprocess.Popen(
        ["openssl", command, "-quiet", "-CAfile", authority(), "-verify_return_error", *own,
         *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def ask_with_openssl(daemon, kind, version):
    option = "-" + version.name.lower().replace("v", "")
    with run_openssl("s_client", kind, "-connect", f"{HOST}:{daemon.port}", option,
                     "-cipher", "DEFAULT@SECLEVEL=0") as client:
        with contextlib.suppress(BrokenPipeError):
            client.stdin.write(frame(adt("A01", 0)))
            client.stdin.close()
        return first_frame(client)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("ask", [ask_with_python, ask_with_openssl])
def test_a_listener_refuses_each_bad_client_and_logs_why(tmp_path, ask, version):
    with listening(tmp_path) as daemon:
        for kind, cause in BAD_CLIENTS:
            assert cause not in daemon.log()
            assert ask(daemon, kind, version) == ""
            daemon.wait_for_log(cause)
        assert "MSA|AA" in ask(daemon, "good", version)


@pytest.mark.parametrize("names, accepted", [
    (["192.0.2.7"], ["address"]), (["192.0.2.6", "192.0.2.7"], ["address"]),
    (["192.0.2.7", "localhost", "192.0.2.9"], ["good", "address", "other-address"])])
def test_client_names_may_be_any_mix_of_addresses_and_host_names(tmp_path, names, accepted):
    tls = identity() | {"client_ca": authority(), "client_names": names}
    with Daemon(tmp_path, {"listen": [{"tls": tls}]}) as daemon:
        assert [kind for kind in ("good", "wrong-name", "address", "other-address")
                if "MSA|AA" in ask_with_python(daemon, kind, VERSIONS[1])] == accepted


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("dates", [
    [], ["-crl_lastupdate", "20200101000000Z", "-crl_nextupdate", "20200201000000Z"]],
    ids=["current", "out of date"])
def test_a_revoked_client_is_refused_from_the_next_reload(tmp_path, version, dates):
    with listening(tmp_path) as daemon:
        assert "MSA|AA" in ask_with_python(daemon, "revoked", version)
        tls = daemon.config["listen"][0]["tls"] | {
            "client_ca": authority_that_revoked("revoked", *dates)}
        daemon.reload({"listen": [{"tls": tls}]})
        for kind, cause in [("revoked", "certificate has been revoked"), *BAD_CLIENTS]:
            assert ask_with_python(daemon, kind, version) == ""
            daemon.wait_for_log(cause)
        assert "MSA|AA" in ask_with_python(daemon, "good", version)
    assert ("list is out of date" in daemon.log()) == bool(dates)


def test_one_authority_s_revocation_list_shuts_out_no_other_authority(tmp_path):
    both = tmp_path / "both.pem"
    both.write_bytes(authority_that_revoked("revoked").read_bytes()
                     + authority("stranger").read_bytes())
    with Daemon(tmp_path, {"listen": [{"tls": identity() | {"client_ca": both}}]}) as daemon:
        assert [kind for kind in ("good", "unknown-ca", "revoked")
                if ask_with_python(daemon, kind, VERSIONS[1])] == ["good", "unknown-ca"]


def test_nothing_reaches_a_revoked_destination(tmp_path):
    with Destination(tls=server_context("revoked")) as ward:
        tls = identity() | {"ca": authority_that_revoked("revoked"), "server_name": "localhost"}
        with Daemon(tmp_path, {"destinations": [ward.config(tls=tls)]}) as daemon:
            daemon.feed([oru(0, NORMAL)])
            daemon.wait_for_log("certificate has been revoked")
    assert not ward.received


def test_a_listener_refuses_old_versions_plain_text_and_silence(tmp_path):
    with listening(tmp_path) as daemon:
        assert ask_with_openssl(daemon, "good", ssl.TLSVersion.TLSv1_1) == ""
        daemon.wait_for_log("1.2 or later is needed")
        with daemon.connect() as link:
            link.write(frame(adt("A01", 0)))
            daemon.wait_for_log("the peer is not speaking TLS")
        daemon.reload(
            {"listen": [daemon.config["listen"][0] | {"handshake_timeout_seconds": 0.25}]})
        with daemon.connect() as link:
            assert link.read() is None
        daemon.wait_for_log("the TLS handshake was not finished in 0.25 seconds")


@pytest.mark.parametrize("version", VERSIONS)
def test_messages_written_ahead_and_large_ones_pass_through_tls(tmp_path, version):
    feed = [adt("A08", minute, "NTE|1||" + "x" * (minute % 50 == 0) * 300_000)
            for minute in range(300)]
    with listening(tmp_path) as daemon, daemon.connect(tls=client_context("good", version)) as link:
        link.write(b"".join(map(frame, feed)))
        assert [field(link.read(), "MSA", 2) for _ in feed] == [control_id(each) for each in feed]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_destination_gets_results_over_mutual_tls(tmp_path, version):
    with Destination(tls=server_context("good", version)) as ward:
        with delivering(tmp_path, ward.port, "good") as daemon:
            daemon.feed([oru(minute, NORMAL) for minute in (0, 70)])
            assert all("NEWS2" in result for result in ward.wait_for(2))


@pytest.mark.parametrize("theirs, own, cause", [
    *((kind, "good", cause) for kind, cause in BAD_CERTIFICATES),
    ("good", None, "the peer requires a client certificate"),
    ("good", "expired", "the peer refused our certificate: it has expired"),
    ("good", "unknown-ca", "the peer refused our certificate: unknown CA"),
])
def test_nothing_reaches_a_destination_unless_both_certificates_hold(tmp_path, theirs, own, cause):
    with Destination(tls=server_context(theirs)) as ward:
        with delivering(tmp_path, ward.port, own) as daemon:
            daemon.feed([oru(0, NORMAL)])
            daemon.wait_for_log(cause)
    assert not ward.received


@pytest.mark.parametrize("theirs, cause", [*BAD_CERTIFICATES, ("good", None)])
def test_a_destination_served_by_openssl(tmp_path, theirs, cause):
    port = free_port()
    with delivering(tmp_path, port, "good") as daemon:
        with run_openssl("s_server", theirs, "-accept", f"{HOST}:{port}", "-Verify", "1") as server:
            try:
                daemon.feed([oru(0, NORMAL)])
                if cause:
                    wait_until(lambda: cause in daemon.log(), cause)
                    server.kill()
                assert ("NEWS2" in first_frame(server)) == (not cause)
            finally:
                server.kill()
