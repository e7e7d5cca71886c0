"""What the tests of rebuilds share."""

import json

from daemon import wait_until
from messages import adt, oru, pick, pid, pv1, segment, standing
from programs import json_lines
from wards import DAY, HOUR, ON_OXYGEN, ORDER_CODES, SICK, now, order

UNMAPPED = {"observations": [{"code": "REFERRAL", "concept": "end_of_life"}]}
MENDED = {"observations": ORDER_CODES}
ANOTHER_CODE = {"observations": [*ORDER_CODES, {"code": "UNUSED", "concept": "pulse"}]}


def named(patient, ward="W4"):
    return {"who": pid(patient), "visit": pv1(f"V{patient}", ward=ward)}


def on_scale_2(patient, *minutes_ago):
    """Each set scores 2 until the order's code is mapped, and then 5."""
    start = now() - max(minutes_ago) - HOUR
    return [adt("A01", start, **named(patient)), order(start + 10, "SCALE2", **named(patient)),
            *(oru(now() - ago, ON_OXYGEN, **named(patient)) for ago in minutes_ago)]


def stored_totals(hospital, patient):
    results = json_lines(hospital.daemon.acuity("export", "results", "--patient", patient).stdout)
    return pick([result for _, result in sorted(standing(results).items())
                 if result["score"] == "news2"], "value")


def at_visit(patient, visit="", account=""):
    return {"who": pid(patient, fields={18: account}), "visit": pv1(visit)}


def prior(patient, visit="", account=""):
    return segment("MRG", {1: f"{patient}^^^GENERAL^MR", 3: account, 5: visit})


def unlink(at, patient, other):
    return adt("A37", at, pid(other), who=pid(patient), visit="")


def settled(hospital):
    """What has been sent once no job is left."""
    wait_until(lambda: not json.loads(
        hospital.daemon.acuity("status", "--json", status=None).stdout)["overview"]["jobs_waiting"])
    return hospital.feed()


def stored_results(hospital):
    return [line for line in hospital.daemon.acuity("export", "results").stdout.splitlines()
            if "MARKER" not in line]


def assert_a_rebuild_changes_nothing(hospital):
    sent, stored = len(settled(hospital)), len(stored_results(hospital))
    hospital.mend(mapping=ANOTHER_CODE)
    assert settled(hospital)[sent:] == []
    assert stored_results(hospital)[stored:] == []


def an_account_of_two_stays(at):
    names = at_visit("A", account="AC1")
    return [adt("A01", at - 9 * DAY, **names), order(at - 8 * DAY, "EOL", **names),
            adt("A03", at - 7 * DAY, **names), adt("A01", at, **names), oru(at + 9, SICK, **names)]
