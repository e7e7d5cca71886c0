"""SIGHUP changes the configuration, and loses no connection, message or queue."""

import re
import shutil
import socket
import ssl

import pytest

from certificates import authority, client_context, identity, server_context
from daemon import HOST, Daemon, Destination, field, frame, free_port, wait_until
from messages import NORMAL, oru, pid, pv1
from programs import ROOT, json_lines
from traffic import (HASTY, SITE, accepts, patients, site, unbroken_run, vitals, wait_for_last,
                     ward_feed)

LOCAL_PULSE = {"mapping": SITE["mapping"] | {"observations": [{"code": "HR", "concept": "pulse"}]}}


def local_vitals(patient):
    return vitals(patient).replace("8867-4^pulse^LN", "HR^pulse^L")


def total_code(result):
    return field(result, "OBX", 3).split("^")[0]


def listeners(*ports):
    return [{"address": f"{HOST}:{port}"} for port in ports]


def test_a_new_mapping_applies_on_open_connections_and_results_record_it(tmp_path):
    with Destination() as ward, Daemon(tmp_path, site(ward)) as daemon, daemon.connect() as link:
        assert accepts(link.ask(before := local_vitals(1)), before)
        daemon.reload(site(ward, **LOCAL_PULSE))
        assert accepts(link.ask(after := local_vitals(2)), after)
        # The third is the first patient's, rebuilt.
        assert list(map(total_code, ward.wait_for(3))) == ["NEWS2_PARTIAL", "NEWS2", "NEWS2"]
        assert ward.connections == 1
        assert daemon.notices.count("RELOADING=1") == 1

        old, *later = json_lines(daemon.acuity("export", "results", "--audit").stdout)
        new, = (result for result in later if result["patient"] == "2")
        assert "version {version}, configuration {configuration}".format(**old) in daemon.log()
        assert f"reloaded: configuration {new['configuration']}" in daemon.log()
        assert old["configuration"] != new["configuration"]


def test_reloads_under_load_change_no_result(tmp_path):
    feed = ward_feed(600)
    with Destination() as ward, Daemon(tmp_path, site(ward)) as daemon:
        with daemon.connect() as link:
            for start in range(0, len(feed), 40):
                link.write(b"".join(map(frame, sent := feed[start:start + 40])))
                daemon.reload()
                assert all(accepts(link.read(), text) for text in sent)
        wait_for_last(ward)
    assert ward.received == unbroken_run(tmp_path, feed)
    assert ward.connections == 1


@pytest.mark.parametrize("fault, cause", [
    ({"timezon": "UTC"}, "timezone"),
    ({"state_dir": "elsewhere"}, "takes a restart"),
    ({"models": {"gaps": "absent.yaml"}}, "absent.yaml"),
    ({"listen": [{"tls": {"cert": "absent.pem", "key": "absent.key"}}]}, "absent.pem"),
])
def test_a_bad_file_is_refused_and_the_old_one_stays(tmp_path, fault, cause):
    with Destination() as ward, Daemon(tmp_path, site(ward, **LOCAL_PULSE)) as daemon:
        daemon.reload(site(**fault))
        assert cause in daemon.log().partition("reload refused")[2]
        daemon.feed([local_vitals(1)])
        assert total_code(ward.wait_for(1)[0]) == "NEWS2"


def test_a_port_that_is_taken_undoes_the_whole_reload(tmp_path):
    fresh, taken = free_port(), free_port()
    with socket.create_server((HOST, taken)), Daemon(tmp_path, site()) as daemon:
        daemon.reload(site(listen=listeners(fresh, taken)))
        assert f"{taken}" in daemon.log().partition("reload refused")[2]
        daemon.feed([vitals(1)])
        with pytest.raises(ConnectionRefusedError):
            daemon.connect(fresh)


def test_listeners_come_and_go(tmp_path):
    added = free_port()
    with Daemon(tmp_path, site()) as daemon, daemon.connect() as old:
        daemon.reload(site(listen=listeners(added, daemon.port)))
        with daemon.connect(added) as new:
            assert accepts(old.ask(first := vitals(1)), first)
            daemon.reload(site(listen=listeners(added)))
            assert accepts(new.ask(second := vitals(2)), second)
        assert old.read() is None
        with pytest.raises(ConnectionRefusedError):
            daemon.connect()


def test_a_listener_that_moves_on_its_port_keeps_its_connections(tmp_path):
    with Daemon(tmp_path, site()) as daemon, daemon.connect() as link:
        assert accepts(link.ask(first := vitals(1)), first)
        daemon.reload(site(listen=[{"address": f"127.0.0.2:{daemon.port}"}]))
        assert accepts(link.ask(second := vitals(2)), second)
        socket.create_connection(("127.0.0.2", daemon.port)).close()


def test_an_added_destination_gets_only_new_results(tmp_path):
    with Destination() as ward, Destination() as added, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed([vitals(1)])
        daemon.reload(site(added.config("added"), ward))
        daemon.feed([vitals(2)])
        assert patients(ward.wait_for(2)) == ["1", "2"]
        assert patients(added.wait_for(1)) == ["2"]


def test_a_new_address_takes_over_the_result_in_flight(tmp_path):
    with Destination(lambda *_: None) as old, Destination() as new:
        with Daemon(tmp_path, site(old)) as daemon:
            daemon.feed([vitals(1), vitals(2)])
            old.wait_for(1)
            daemon.reload(site(new))
            assert patients(new.wait_for(2)) == ["1", "2"]
            assert new.received[0] == old.received[0]


@pytest.mark.parametrize("returns_as", [{"name": "ward"}, {"name": "epr", "former_name": "ward"}])
def test_the_queue_of_a_removed_destination_is_kept_and_warned_of(tmp_path, returns_as):
    orphaned = "no destination claims the queue of ward, which holds 2 waiting"
    with Destination(listening=False) as ward, Daemon(tmp_path, site(ward)) as daemon:
        daemon.feed([vitals(1), vitals(2)])
        daemon.reload(site())
        daemon.feed([vitals(3)])
        daemon.stop()
        daemon.start()
        assert daemon.log().count(orphaned) == 2

        ward.start()
        daemon.reload(site(ward.config(**returns_as)))
        assert f"destination {returns_as['name']} has a backlog of 2 results" in daemon.log()
        daemon.feed([vitals(4)])
        assert patients(ward.wait_for(3)) == ["1", "2", "4"]


def test_a_reload_ends_a_long_back_off(tmp_path):
    with Destination(listening=False) as ward:
        with Daemon(tmp_path, site(ward.config(first_retry_seconds=3600))) as daemon:
            daemon.feed([vitals(1)])
            daemon.wait_for_log("will be sent again")
            ward.start()
            daemon.reload(site(ward.config(**HASTY)))
            wait_until(lambda: ward.received)


def install(folder, kind):
    """Copies a certificate and its key over the last, as a renewal does."""
    return {key: shutil.copy(path, folder / f"own.{key}") for key, path in identity(kind).items()}


def test_a_renewed_certificate_serves_new_connections_and_old_ones_stay(tmp_path):
    config = site(listen=[{"tls": install(tmp_path, "expiring")}])
    with Daemon(tmp_path, config) as daemon, daemon.connect(tls=client_context(None)) as old:
        assert "expires in under" in daemon.log()
        install(tmp_path, "good")
        daemon.reload()
        with daemon.connect(tls=client_context(None)) as new:
            assert all(accepts(link.ask(text), text)
                       for link, text in [(old, vitals(1)), (new, vitals(2))])
            ends = [ssl.cert_time_to_seconds(link.socket.getpeercert()["notAfter"])
                    for link in (old, new)]
        assert ends[1] - ends[0] > 80 * 86400


def test_a_mended_client_certificate_lets_the_backlog_flow(tmp_path):
    with Destination(tls=server_context("good")) as ward:
        tls = install(tmp_path, "unknown-ca") | {"ca": authority(), "server_name": "localhost"}
        with Daemon(tmp_path, site(ward.config(tls=tls, **HASTY))) as daemon:
            daemon.feed([vitals(1), vitals(2)])
            daemon.wait_for_log("will be sent again")
            assert not ward.received
            install(tmp_path, "good")
            daemon.reload()
            assert patients(ward.wait_for(2)) == ["1", "2"]


def test_a_new_model_applies_from_the_next_message(tmp_path):
    def triaged(patient):
        return oru(0, NORMAL | {"triage_category": 3}, "PV2" + "|" * 38 + "F", who=pid(patient),
                   visit=pv1(f"V{patient}", "E"))

    model = tmp_path / "even-odds.yaml"
    model.write_text((ROOT / "conf/models/gaps.yaml").read_text()
                     .replace("intercept: -3.3, slope: 0.188", "intercept: 0, slope: 0.000001"))
    with Destination() as ward, Daemon(tmp_path, site(ward.config(scores=["gaps"]))) as daemon:
        daemon.reload(daemon.config | {"models": {"gaps": model}})
        daemon.feed([triaged(1)])
        checksum = re.search('reload refused.* the checksum is now (".*")', daemon.log())[1]
        model.write_text(re.sub("checksum: .*", f"checksum: {checksum}", model.read_text()))
        daemon.reload()
        daemon.feed([triaged(2)])
        before, *after = (float(re.search(r"\|GAPS_ADMISSION\^[^|]*\|[^|]*\|([^|]*)", result)[1])
                          for result in ward.wait_for(3))
    assert before < 45 and after == [50, 50]  # the new patient, and the first one rebuilt
