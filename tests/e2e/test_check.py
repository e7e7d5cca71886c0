"""`acuityd --check`, and the same checks at a start."""

import pytest

from daemon import HOST, Daemon, Destination
from programs import acuityd
from traffic import site


def test_check_passes_a_good_file_and_touches_nothing(tmp_path):
    daemon = Daemon(tmp_path, site(Destination(listening=False)))
    done = acuityd(daemon, "--check")
    assert (done.returncode, done.stderr) == (0, "")
    assert "is valid" in done.stdout
    assert not daemon.state_dir.exists()


def test_check_warns_of_a_score_that_can_never_be_complete(tmp_path):
    done = acuityd(Daemon(tmp_path), "--check")
    assert done.returncode == 0
    assert "gaps can never be complete, because nothing supplies referral_source" in done.stderr
    for scores in ["news2"], ["news2", "gaps"]:
        done = acuityd(Daemon(tmp_path, {"history_since": "2999-01-01", "destinations": [
            {"name": "ward", "address": f"{HOST}:1", "scores": scores}]}), "--check")
        assert done.returncode == 0 and done.stderr.count("gaps ") == 2 * ("gaps" in scores)


@pytest.mark.parametrize("text, warned", [
    ("timezone: UTC\nhttp: {address: '127.0.0.1:9575'}", []),
    ("timezone: UTC\nhttp: {address: '0.0.0.0:9575', allow: [10.1.9.0/24]}", []),
    ("timezone: UTC\nhttp: {address: '0.0.0.0:9575'}", ["'http.allow'"]), ("", ["'timezone'"])])
def test_check_warns_of_an_open_status_page_and_of_no_time_zone(tmp_path, text, warned):
    daemon = Daemon(tmp_path)
    daemon.config_path.write_text(f"state_dir: state\n{text}\n")
    done = acuityd(daemon, "--check")
    assert done.returncode == 0
    assert [key for key in ("'http.allow'", "'timezone'") if key in done.stderr] == warned


@pytest.mark.parametrize("arguments", [[], ["--check"]])
@pytest.mark.parametrize("text, cause", [
    ("state_dir: state\nlisen: []\n", "listen"),
    ("timezone: UTC\n", "state_dir"),
    ("state_dir: state\nlisten: [{tls: {cert: absent.pem, key: absent.key}}]\n", "absent.pem"),
    ("state_dir: state\nmodels: {gaps: absent.yaml}\n", "absent.yaml"),
])
def test_a_bad_configuration_exits_78(tmp_path, arguments, text, cause):
    daemon = Daemon(tmp_path)
    daemon.config_path.write_text(text)
    done = acuityd(daemon, *arguments)
    assert done.returncode == 78 and cause in done.stderr
