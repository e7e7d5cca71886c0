"""acuityd between the client and the server of another HL7 library, Medplum's."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from daemon import Daemon, control_id
from messages import NORMAL, message, oru, pid, pv1
from programs import ROOT, json_lines
from sockets import HOST, PATIENCE, free_port, wait_until
from traffic import HASTY, vitals

MODULES = ROOT / "build/npm/node_modules"
MEDPLUM = ["node", Path(__file__).with_name("medplum.cjs")]
ENV = os.environ | {"NODE_PATH": str(MODULES)}

pytestmark = pytest.mark.skipif(not (shutil.which("node") and (MODULES / "@medplum/hl7").exists()),
                                reason="needs Node.js 20 or later, and `make medplum`")


def send(daemon, messages, links="keep"):
    """[MSA-1, MSA-2] of each reply."""
    return json_lines(subprocess.run(
        [*MEDPLUM, "send", str(daemon.port), links], input=json.dumps(messages), env=ENV,
        stdout=subprocess.PIPE, encoding="utf-8", timeout=PATIENCE, check=True).stdout)


@pytest.mark.parametrize("links", ["keep", "reconnect"])
def test_its_client_gets_a_reply_to_each_message(tmp_path, links):
    first, nobody, last = vitals(1), message("ADT^A01", 0, pv1()), vitals(2)
    with Daemon(tmp_path) as daemon:
        replies = send(daemon, [first, nobody, first, last], links)
    assert replies == [["AA", control_id(first)], ["AE", control_id(nobody)],
                       ["AA", control_id(first)], ["AA", control_id(last)]]


def test_its_server_gets_in_order_the_results_that_waited_through_a_kill(tmp_path):
    port, printed = free_port(), tmp_path / "printed"
    # On the NEWS2 chart, these pulses score 0, 1, 2 and 3.
    messages = [oru(0, NORMAL | {"pulse": pulse}, who=pid(number, fields={5: "MÜLLER^ZOË"}),
                    visit=pv1(f"V{number}")) for number, pulse in enumerate([70, 95, 120, 140], 1)]
    ward = {"name": "ward", "address": f"{HOST}:{port}", "scores": ["news2"]} | HASTY
    with Daemon(tmp_path, {"destinations": [ward]}) as daemon, printed.open("w") as out:
        send(daemon, messages[:2])
        daemon.kill()
        send(daemon.start(), messages[2:])
        with subprocess.Popen([*MEDPLUM, "receive", str(port)], stdout=out, env=ENV) as server:
            try:  # each is sent only once the one before has been acknowledged
                wait_until(lambda: printed.read_bytes().count(b"\n") >= 4, "four results")
            finally:
                server.kill()
    assert json_lines(printed.read_text("utf-8")) == [
        ["1", "MÜLLER", "0"], ["2", "MÜLLER", "1"], ["3", "MÜLLER", "2"], ["4", "MÜLLER", "3"]]
