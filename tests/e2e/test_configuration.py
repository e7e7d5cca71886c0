"""A bad configuration is refused with its line and cause, by the daemon and by acuity alike."""

import re
import subprocess

import pytest
import yaml

from messages import NORMAL, oru, score
from programs import ACUITYD, ROOT, acuity

TO = "destinations:\n  - name: a\n    address: 127.0.0.1:1\n"

MISTAKES = [
    ("timezone: UTC\nlisetn: []", 2, "unknown key 'lisetn'; did you mean 'listen'?"),
    ("listen:\n  - adress: 127.0.0.1:1", 2, "did you mean 'address'?"),
    (TO + "    tls:\n      CA: x", 5, "did you mean 'ca'?"),
    ("timezone: UTC\n\ntimezone: UTC", 3, "already set on line 1"),
    ("http:\n\taddress: 127.0.0.1:1", 2, "not tabs"),
    ("just words", 1, "must be a map"),
    ("timezone: Europe/Lundon", 1, "Europe/Lundon"),
    ("history_since: 01/02/2025", 1, "written as 2025-01-31"),
    ("history_since: 25-01-02", 1, "written as 2025-01-31"),
    ("history_since: 2025-02-30", 1, "must be a date"),
    ("processing_id: live", 1, "must be P, T, D, N or V"),
    ("news2:\n  window_minutes: {pulse: 1h}", 2, "pulse must be a number, not '1h'"),
    ("news2:\n  window_minutes: {pulse: 0}", 2, "pulse must be from 1 to 1440"),
    ("gaps: {likely_over: 30}", 1, "the cut-offs must rise"),
    ("retention: {messages_days: 0}", 1, "from 1 to 36500"),
    ("models:\n  readmission: absent.yaml", 2, "absent.yaml: No such file"),
    ("models:\n  news2: x.yaml", 2, "unknown key 'news2'"),
    ("mapping:\n  observations:\n    - {code: A, concept: pulse}\n    - {code: B, concept: plse}",
     4, "plse"),
    ("mapping:\n  observations:\n    - {concept: pulse}", 3, "needs the key 'code'"),
    ("mapping:\n  fields:\n    pregnant: {from: PV1}", 3, "PV1"),
    ("mapping:\n  fields:\n    pregnant:", 3, "needs the key 'from' or 'default'"),
    ("listen:\n  - address: 0.0.0.0:2575", 2, "needs 'allow' or 'tls.client_ca'"),
    ("listen:\n  - address: '[::]:2575'\n    tls: {cert: c, key: k}", 2, "needs 'allow'"),
    ("listen:\n  - address: 0.0.0.0:2575\n    allow: []", 3, "allow is empty"),
    ("listen:\n  - allow:\n      - 10.0.0.0/8\n      - 10.0.0.0/33", 4, "10.0.0.0/33"),
    ("listen:\n  - 127.0.0.1:9\n  - 127.0.0.1:9", 3, "line 2 has the same address"),
    ("listen:\n  - tls:", 2, "tls needs the key 'cert'"),
    ("listen:\n  - tls: {cert: c, key: k, client_names: [x]}", 2, "'client_ca'"),
    ("destinations:\n  - name: a", 2, "needs the key 'address'"),
    (TO + "    tls: {cert: c}", 4, "both 'cert' and 'key'"),
    (TO + "    scores: [news2, gap]", 4, "not 'gap'"),
    (TO + "    only:\n      wards: W7, ED", 5, "as in [W7, ED]"),
    (TO + "    only: {wards: []}", 4, "wards is empty"),
    (TO + "  - {name: a, address: 127.0.0.1:2}", 4, "line 2 is also named 'a'"),
    (TO + "  - {name: b, former_name: a, address: 127.0.0.1:2}", 4, "share the queue of 'a'"),
    (TO + "    oru: {sending_facility: A|B}", 4, "cannot hold |"),
    (TO + "    oru: {lines: {NEWS3: drop}}", 4, "no result has a line 'NEWS3'"),
    (TO + "    oru: {lines: {NEWS2_PARTIAL: {code: NEWS2}}}", 4, "NEWS2 already has the code"),
    (TO + "    oru: {lines: {NEWS2: {code: X}, NEWS2_PARTIAL: {code: X}}}", 4, "already has"),
    ("destinations:\n" + "".join(f"  - {{name: d{n}, address: 127.0.0.1:1}}\n" for n in range(17)),
     1, "more than 16 destinations"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "acuityd.yaml"


def check(path):
    return subprocess.run([ACUITYD, "--config", path, "--check"], capture_output=True, text=True,
                          timeout=60)


@pytest.mark.parametrize("text, line, cause", MISTAKES, ids=[row[2] for row in MISTAKES])
def test_a_mistake_is_named_with_its_line(path, text, line, cause):
    path.write_text(text + "\nstate_dir: state\n" * (":" in text))
    daemon = check(path)
    assert daemon.returncode == 78
    for said in daemon.stderr, acuity("score", "--config", path, "-", status=78).stderr:
        assert f"{path}:{line}: " in said and cause in said


def test_a_missing_file_or_store_is_a_bad_configuration(path):
    assert "No such file" in acuity("score", "--config", path, "-", status=78).stderr
    path.write_text("")
    assert "state_dir is not set" in acuity("reload", "--config", path, status=78).stderr
    assert check(path).returncode == 78


def test_only_the_daemon_reads_private_keys(path):
    path.write_text("state_dir: state\nlisten:\n  - tls: {cert: server.pem, key: server.key}\n")
    acuity("score", "--config", path, "-", stdin=oru(0, NORMAL).encode())
    daemon = check(path)
    assert daemon.returncode == 78
    assert f"{path}:3: " in daemon.stderr and f"{path.parent}/server." in daemon.stderr


def test_the_digest_follows_values_and_model_files_but_not_comments(path):
    def digest(text):
        path.write_text("state_dir: state\nmodels: {gaps: gaps.yaml}\n" + text)
        return re.search(r"configuration (\w{16})", check(path).stdout)[1]

    model = path.with_name("gaps.yaml")
    model.write_text((ROOT / "conf/models/gaps.yaml").read_text())
    first = digest("")
    assert digest("# a note\n") == first != digest("triage_scale: manchester\n")

    model.write_text(model.read_text().replace("slope: 0.188", "slope: 0.2"))
    checksum = re.search(r'checksum is now ("\w+")', check(path).stderr)[1]
    model.write_text(re.sub("checksum: .*", f"checksum: {checksum}", model.read_text()))
    assert digest("") != first


def test_a_window_changes_what_is_scored():
    feed = [oru(0, NORMAL), oru(120, NORMAL | {"temperature": None})]
    longer = "news2: {window_minutes: {temperature: 240}}"
    assert score(feed, only="news2")[-1]["missing"] == ["temperature"]
    assert score(feed, longer, only="news2")[-1]["status"] == "complete"


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_file_saved_on_windows_reads_the_same(path, encoding, newline):
    path.write_text("# Zo\u00eb's\nstate_dir: state\nlisetn:\n", encoding, newline=newline)
    assert f"{path}:3: unknown key 'lisetn'" in check(path).stderr


def test_the_packaged_file_is_loopback_only():
    example = ROOT / "conf/acuityd.yaml"
    assert check(example).returncode == 0
    assert yaml.safe_load(example.read_text()) == {
        "state_dir": "/var/lib/acuityd", "listen": [{"address": "127.0.0.1:2575"}]}


def examples():
    yield re.sub(r"(?m)^( *)#(?=[a-z-]|  )", r"\1", (ROOT / "conf/acuityd.yaml").read_text()
                 .replace("#   acuityd", "# acuityd"))
    for page in "configuration", "connecting", "operations":
        yield from re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text())


def test_every_example_loads(path):
    for text in examples():
        path.write_text(text)
        acuity("score", "--config", path, "-", stdin=oru(0, NORMAL).encode())
