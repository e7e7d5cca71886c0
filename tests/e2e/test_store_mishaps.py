"""A store that is deleted, or first used under a wrong clock, misleads nobody."""

import contextlib
import shutil

from daemon import Daemon, wait_until
from faults import preloaded
from messages import NORMAL, adt, oru, pid, pv1
from programs import json_lines
from traffic import accepts, vitals
from wards import now


def test_a_store_that_is_deleted_acknowledges_nothing(tmp_path):
    def is_acknowledged():
        text = vitals(2)
        with contextlib.suppress(ConnectionError), daemon.connect() as link:
            return accepts(link.ask(text), text)
        return False

    with Daemon(tmp_path) as daemon:
        assert is_acknowledged()
        shutil.rmtree(daemon.state_dir)
        wait_until(lambda: not is_acknowledged(), "acknowledgements to stop")
        assert not any(is_acknowledged() for _ in range(20))
        daemon.kill()


def test_a_wrong_clock_at_the_first_start_invents_no_history(tmp_path):
    emergency = pv1("E1", "E")
    with Daemon(tmp_path, env=preloaded(AHEAD=-9000 * 86400)) as daemon:
        daemon.feed([adt("A01", now() - 1, who=pid("FIRST"))])
        daemon.stop()
        daemon.env = {}
        daemon.start().feed([adt("A04", now(), visit=emergency),
                             oru(now(), NORMAL | {"triage_category": 3}, visit=emergency)])
        results = json_lines(daemon.acuity("export", "results").stdout)
    assert "prior_admission" in [each for each in results if each["score"] == "gaps"][-1]["missing"]
