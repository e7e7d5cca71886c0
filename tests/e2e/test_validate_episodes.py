"""`acuity validate feed` for scores that repeat: episodes, alerts and lead time."""

import csv
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import datetime

import numpy as np
import pytest
from messages import NORMAL, START, adt, iso, oru, pid, pv1, score, stamp
from programs import ACUITY, ROOT, acuity, json_lines, public
from pytest import approx
from sklearn.metrics import roc_auc_score
from validation import CONFIG, DAY, HOUR, ILL, MUCH_LATER, fate, moves, run, validate

QSOFA = CONFIG | {"charts": [str(ROOT / "conf/charts/qsofa.yaml")]}
RANKS = {"incomplete": 0, "low": 1, "low-medium": 2, "medium": 3, "high": 4}


def minute_of(time):
    return (datetime.fromisoformat(time.replace("Z", "+00:00")) - START).total_seconds() / 60


def pages(results, least, repeat):
    """When a pager goes off, by the table in docs/alerts.md, for one stay's NEWS2 results."""
    last = None
    for result in results:
        at, total, rank = minute_of(result["time"]), result["value"], RANKS[result["band"]]
        if total < least:
            last = None if result["status"] == "complete" else last
        elif not last or rank > last[2] or total >= last[1] + 2 or at >= last[0] + repeat:
            last = at, total, rank
            yield at


def caught_at_random(spells, horizon):
    """Each spell is its length, its alerts and its event, in minutes from its start."""
    latest = np.quantile([length for length, _, event in spells if event is None], 0.9)
    moments = Counter(min(event, latest) for _, _, event in spells if event is not None)
    return sum(count * np.mean([any(0 < moment - at <= horizon for at in sent)
                                for length, sent, _ in spells if length >= moment])
               for moment, count in moments.items())


def reference(results, stays, least, horizon=DAY, repeat=HOUR):
    """`stays` gives each visit's admission, end and event, in minutes. The event may be None."""
    by_visit, leads, alerts, chances, spells = defaultdict(dict), [], 0, [], []
    for result in results:
        by_visit[result["visit"]][result["time"]] = result
    for visit, (start, end, event) in stays.items():
        before = [result for time, result in sorted(by_visit[visit].items())
                  if event is None or minute_of(time) < event]
        sent = list(pages(before, least, repeat))
        alerts, counted = alerts + len(sent), len(chances)
        if event is not None:
            near = sum(event - minute_of(result["time"]) <= horizon for result in before)
            chances += [near] * (near > 0 or event <= end)
            leads += [(event - at) / 60 for at in sent if event - at <= horizon][:1]
        if before:
            spells.append(((end if event is None else min(end, event)) - start,
                           [at - start for at in sent],
                           event - start if len(chances) > counted else None))
    minutes = sum(length for length, _, _ in spells)
    return {"episodes": len(chances), "episodes_caught": len(leads), "alerts": alerts,
            "episodes_unobserved": chances.count(0), "median_lead_hours": np.median(leads),
            "alerts_per_100_patient_days": 100 * alerts / (minutes / DAY),
            "alerts_per_episode_caught": alerts / len(leads),
            "random": caught_at_random(spells, horizon) / len(chances)}


def assert_matches(found, results, stays, cutoffs=(5, 7), **rules):
    for cutoff, least in zip(found["all"]["thresholds"]["at"], cutoffs):
        cutoff["random"] = cutoff["random_alerts"]["share_of_episodes_caught"]
        expected = reference(results, stays, least, **rules)
        assert {key: cutoff[key] for key in expected} == approx(expected)


def hospital(patients=150, seed=1, fields=lambda n: {}, apart=HOUR, blind=lambda n: False):
    """Irregular sets, some incomplete. Most who go to intensive care, or die, get worse first."""
    random, timed, stays = np.random.default_rng(seed), [], {}
    for n in range(patients):
        who, start = pid(f"P{n}", fields=fields(n)), n * apart
        visit, end = pv1(f"V{n}"), start + int(random.integers(6 * HOUR, 3 * DAY))
        event = end if n % 5 < 2 else None
        stays[f"V{n}"] = start, end, event
        timed.append((start, adt("A01", start, who=who, visit=visit)))
        at = start + 20
        while at < end and n % 50:
            worse = random.normal(1.5 * bool(event and end - at < 20 * HOUR and not blind(n)))
            vitals = NORMAL | {"resp_rate": round(18 + 3 * worse), "pulse": round(88 + 14 * worse),
                               "systolic_bp": round(random.normal(118 - 9 * worse, 8)),
                               "temperature": None if random.random() < 0.2 else "37.0"}
            timed.append((at, oru(at, vitals, who=who, visit=visit)))
            at += int(random.choice([25, 50, 240, 480, 600]))
        ending = (("A02", pv1(f"V{n}", ward="ICU")) if n % 5 == 0 else
                  ("A03", pv1(f"V{n}", fields={36: "20" if event else "01"})))
        timed.append((end, adt(ending[0], end, who=who, visit=ending[1])))
    return [text for _, text in sorted(timed, key=lambda pair: pair[0])] + [MUCH_LATER], stays


@pytest.fixture(scope="module")
def ward():
    messages, stays = hospital()
    return messages, score(messages, json.dumps(CONFIG), only="news2"), stays


@pytest.mark.parametrize("hours, repeat", [(24, 60), (6, 0), (12, 720)])
def test_episode_figures_match_an_independent_calculation(ward, hours, repeat):
    messages, results, stays = ward
    found = validate(messages, "--horizon-hours", hours, "--repeat-minutes", repeat)
    assert_matches(found["scores"]["news2"], results, stays, horizon=hours * HOUR, repeat=repeat)


def test_the_sites_own_pager_sets_the_rules(ward):
    messages, results, stays = ward
    pager = {"name": "pager", "address": "127.0.0.1:1", "scores": ["news2"],
             "alerts": {"from": "high", "repeat_minutes": 240}}
    found = validate(messages, config=CONFIG | {"destinations": [pager]})["scores"]["news2"]
    assert_matches(found, results, stays, (5, 7, 7), repeat=240)
    assert "Alerting at band high or worse" in found["verdict"]["text"]


def test_the_alerts_are_those_that_the_daemons_pager_makes(ward, tmp_path):
    (tmp_path / "site.yaml").write_text(json.dumps(CONFIG))
    made = [alert["alert"] for alert in json_lines(acuity(
        "alerts", "--list", "--json", "--config", tmp_path / "site.yaml", "-",
        stdin="".join(ward[0]).encode()).stdout)]
    own = validate(ward[0])["scores"]["news2"]["all"]["thresholds"]["at"][2]
    assert own["alerts"] == sum(map(made.count, ("new", "worse", "repeat")))
    assert own["repeat_alerts"] == made.count("repeat") > 0


def test_half_of_the_transfers_having_no_alert_is_not_good():
    messages = []
    for n in range(400):
        who, sets = pid(f"P{n}"), [[ILL] * 9, [NORMAL], [NORMAL], [NORMAL]][n % 4]
        messages += [adt("A01", 0, who=who), *(oru(HOUR * (k + 1), vitals, who=who)
                                               for k, vitals in enumerate(sets))]
        messages += [moves("ICU", 10 * HOUR, who=who)] * (n % 4 < 2)
    verdict = validate([*messages, MUCH_LATER])["scores"]["news2"]["verdict"]
    assert verdict["rating"] != "good" and "catches 100 of 200 episodes" in verdict["text"]
    assert "90" not in verdict["text"].replace("900", "")


def hourly(is_ill):
    """Of 440 patients who are observed for 6 hours, every fourth then goes to intensive care."""
    messages = []
    for n in range(440):
        who = pid(f"P{n}")
        messages += [adt("A01", 0, who=who), *(oru(HOUR * k, ILL if is_ill(n) else NORMAL, who=who)
                                               for k in range(1, 7))]
        messages += [moves("ICU", 7 * HOUR, who=who)] * (n % 4 == 0)
    found = validate([*messages, MUCH_LATER], "--bootstrap", 0)["scores"]["news2"]
    cutoff = found["all"]["thresholds"]["at"][0]
    return (found["verdict"]["rating"], cutoff["share_of_episodes_caught"]["estimate"],
            cutoff["random_alerts"]["share_of_episodes_caught"])


def test_a_score_that_knows_nothing_catches_what_random_alerts_do():
    assert hourly(lambda n: n // 4 % 5 == 0) == ("poor", approx(0.2), approx(0.2))


def test_hourly_repeats_do_not_make_random_alerts_beat_a_good_score():
    """It alerts for 80% of those who go and 10% of the rest, so for 27.5% of all."""
    assert hourly(lambda n: n // 4 % 10 < (1 if n % 4 else 8)) == (
        "good", approx(0.8), approx(0.275))


def background():
    """Ten transfers that are caught and ten patients who stay well, so that figures are given."""
    for n in range(20):
        who, visit = pid(f"B{n}"), pv1(f"B{n}")
        yield adt("A01", 0, who=who, visit=visit)
        yield oru(HOUR, ILL if n % 2 else NORMAL, who=who, visit=visit)
        yield adt("A02" if n % 2 else "A03", 2 * HOUR, who=who,
                  visit=pv1(f"B{n}", ward="ICU" if n % 2 else "W4"))


DIES = adt("A03", 9 * HOUR, visit=pv1(fields={36: "20"}))
DYING = oru(2 * HOUR, {}, f"OBX|1|ST|EOL^^L||Y||||||F|||{stamp(2 * HOUR)}")
CHILD = pid(born="20200101")


@pytest.mark.parametrize("messages, episodes, caught, alerts", [
    ([adt("A01", 0), moves("ICU", 5 * HOUR)], 1, 0, 0),
    ([adt("A01", 0, who=CHILD), moves("ICU", 5 * HOUR, who=CHILD)], 0, 0, 0),
    ([moves("ICU", 0, "A01"), oru(HOUR, ILL), DIES], 0, 0, 0),
    ([adt("A01", 0), oru(HOUR, ILL), moves("ICU", 2 * HOUR), oru(3 * HOUR, ILL), DIES], 1, 1, 1),
    ([adt("A01", 0), oru(HOUR, ILL), moves("ICU", 2 * HOUR), moves("W4", 3 * DAY),
      oru(4 * DAY, NORMAL), moves("ICU", 5 * DAY)], 2, 1, 1),
    ([adt("A01", 0), oru(HOUR, ILL), moves("ICU", 2 * DAY)], 1, 0, 1),
    ([adt("A01", 0), moves("ICU", 3 * HOUR), oru(HOUR, ILL, sent=4 * HOUR)], 1, 0, 0),
    ([adt("A01", 0), oru(2 * HOUR, NORMAL), oru(HOUR, ILL, sent=3 * HOUR), DIES], 1, 0, 0),
    ([adt("A01", 0), oru(HOUR, ILL), adt("A03", 2 * HOUR), adt("A01", 9 * HOUR, visit=pv1("V2")),
      oru(10 * HOUR, NORMAL, visit=pv1("V2")), adt("A02", 11 * HOUR, visit=pv1("V2", ward="ICU"))],
     1, 1, 1),
    ([adt("A04", 0, visit=pv1("E1", "E")), oru(HOUR, ILL, visit=pv1("E1", "E")),
      adt("A03", 70, visit=pv1("E1", "E")), adt("A01", 80), oru(90, ILL), DIES], 1, 1, 1),
    ([adt("A01", 0), oru(HOUR, NORMAL), DYING, DIES], 0, 0, 0),
    ([adt("A01", 0), oru(HOUR, NORMAL), DYING, oru(3 * HOUR, ILL), DIES], 0, 0, 0),
], ids=["never observed", "a child", "straight to intensive care", "dies there", "goes back",
        "too early", "entered too late", "history", "home and back", "from the department",
        "expected death", "still observed"])
def test_what_counts_as_an_episode(messages, episodes, caught, alerts):
    config = CONFIG | {"mapping": {"observations": [{"code": "EOL", "concept": "end_of_life"}]}}
    found = validate([*background(), *messages, MUCH_LATER], config=config)["scores"]["news2"]
    cutoff = found["all"]["thresholds"]["at"][0]
    assert (cutoff["episodes"], cutoff["episodes_caught"], cutoff["alerts"]) == (
        10 + episodes, 10 + caught, 10 + alerts)


@pytest.mark.parametrize("time, expected", [
    (iso(14 * HOUR), {"no": 1, "yes": 1, "after_event": 1}),
    (stamp(14 * HOUR), {"no": 1, "yes": 1, "after_event": 1}),
    ("2026-03-10 18:00", {"no": 1, "yes": 1, "after_event": 1}),
    ("10-Mar-2026 6:00:00 PM", {"no": 1, "yes": 1, "after_event": 1}),
    ("2026-03-10 22:00:01 UTC", {"no": 1, "yes": 2}),
    ("2026-03-10", {"yes": 3})])
def test_an_outcomes_file_gives_the_time_of_the_event(tmp_path, time, expected):
    (tmp_path / "known.csv").write_text(f"visit,outcome,time\nV1,1,{time}\n")
    messages = [adt("A01", 0), *(oru(at * HOUR, ILL) for at in (1, 3, 14)), MUCH_LATER]
    found = validate(messages, "--outcomes", tmp_path / "known.csv", "--horizon-hours", 12,
                     config=CONFIG | {"timezone": "America/New_York"})["scores"]["news2"]
    counts = {"yes": found["all"]["events"], "no": found["all"]["rows"] - found["all"]["events"],
              "after_event": found["left_out"]["after_event"]["results"]}
    assert {name: count for name, count in counts.items() if count} == expected
    assert ("episodes and alerts cannot be counted" in found["verdict"]["text"]) == (
        len(time) == 10)


def test_a_file_of_the_feeds_own_events_changes_nothing(ward, tmp_path):
    messages, results, stays = ward
    (tmp_path / "known.csv").write_text("visit,outcome,time\n" + "".join(
        f"{visit},{int(bool(event))},{iso(event) if event else ''}\n"
        for visit, (_, _, event) in stays.items()))
    found = validate(messages, "--outcomes", tmp_path / "known.csv")["scores"]["news2"]
    assert_matches(found, results, stays)


def with_outcomes(tmp_path, time, first=0, status=0):
    """Of the background's patients from `first` on, the last ten have an event at that time."""
    (tmp_path / "known.csv").write_text("visit,outcome,Event DateTime\n" + "".join(
        f"B{n},1,{time}\n" if n >= 10 else f"B{n},0,\n" for n in range(first, 20)))
    return run([*background(), MUCH_LATER], "--json", "--outcomes", tmp_path / "known.csv",
               config=CONFIG | {"timezone": "America/New_York"}, status=status)


@pytest.mark.parametrize("time, words", [
    ("2026-03-11 00:01", "catches 5 of 10 episodes"),
    ("2026-03-11 00:00:00", "episodes and alerts cannot be counted"),
    ("2026-03-11T00:00:00Z", "episodes and alerts cannot be counted"),
    ("2025-03-11 04:30", "check the dates and time zone")])
def test_times_that_cannot_be_those_of_the_events(tmp_path, time, words):
    found = json.loads(with_outcomes(tmp_path, time).stdout)
    assert words in found["scores"]["news2"]["verdict"]["text"]


def test_a_list_of_events_alone_is_refused(tmp_path):
    done = with_outcomes(tmp_path, iso(90), first=10, status=1)
    assert "add a row with 0 for each other visit" in done.stderr


def test_an_event_with_no_time_is_left_out_when_others_have_one(tmp_path):
    (tmp_path / "known.csv").write_text(f"visit,outcome,time\nV1,1,\nV2,1,{iso(0)}\n")
    assert fate("news2", [adt("A01", 0), oru(HOUR, ILL)], "--outcomes", tmp_path / "known.csv") == {
        "no_event_time": 1}


def test_a_sites_own_chart_is_validated_and_compared(ward):
    messages, news2, stays = ward
    found = validate(messages, "--score", "qsofa", "--compare", "news2", config=QSOFA)
    assert [cutoff["name"] for cutoff in found["scores"]["qsofa"]["all"]["thresholds"]["at"]] == [
        "2 or more", "any escalation"]
    qsofa = score(messages, json.dumps(QSOFA), only="qsofa")
    totals = [{(result["visit"], result["time"]): result["value"] for result in results}
              for results in (qsofa, news2)]
    keys = sorted(totals[0].keys() & totals[1].keys())
    labels = [bool(stays[visit][2]) and stays[visit][2] - minute_of(time) <= DAY
              for visit, time in keys]
    aucs = [roc_auc_score(labels, [total[key] for key in keys]) for total in totals]
    compared = found["comparison"]
    assert compared["difference"]["auc"]["estimate"] == approx(aucs[0] - aucs[1])
    first, second = compared["scores"]
    assert second["episodes_caught"] == reference(news2, stays, 5)["episodes_caught"]
    assert first["episodes_caught"] == sum(
        any(result["visit"] == visit and result["value"] >= 2 and
            event - minute_of(result["time"]) <= DAY for result in qsofa)
        for visit, (_, _, event) in stays.items() if event)
    assert (first["episodes_caught_alone"] - second["episodes_caught_alone"]) / 60 == approx(
        compared["difference"]["share_of_episodes_caught"]["estimate"])


def test_groups_by_ethnicity_and_by_a_named_field():
    messages, _ = hospital(240, blind=lambda n: n % 3 == 0, fields=lambda n: {
        22: ["M^Caribbean", "A^British", "A"][n % 3], 11: f"^^^^LS{n % 2}"})
    done = run(messages, "--json", "--by", "district=PID-11.5,PID-3")
    found = json.loads(done.stdout)["scores"]["news2"]
    assert {group["group"]: group["episodes"] for group in found["breakdowns"]["ethnicity"]} == {
        "British (A)": 64, "Caribbean (M)": 32}
    assert [group["group"] for group in found["breakdowns"]["district"]] == ["LS0", "LS1"]
    assert "Ethnicity matters: it does worse for Caribbean (M)" in found["verdict"]["text"]
    assert [group["group"] for group in found["breakdowns"]["PID-3"]] == ["235 small groups"]


def test_change_against_an_earlier_period():
    messages, _ = hospital(300, apart=4 * HOUR, blind=lambda n: n > 150)
    split = iso(151 * 4 * HOUR)[:10]
    found = validate(messages, "--since", split, "--earlier", "2026-01-01")["scores"]["news2"]
    whole = validate(messages)["scores"]["news2"]["all"]
    change = found["change"]
    assert change["earlier_rows"] + found["all"]["rows"] == whole["rows"]
    assert change["auc"]["difference"]["ci"][1] < 0
    assert "AUC has fallen since the earlier period" in found["verdict"]["text"]
    before = validate(messages, "--until", iso(151 * 4 * HOUR - DAY)[:10])["scores"]["news2"]
    was, now, both = (part["thresholds"]["at"][0] for part in (before["all"], found["all"], whole))
    assert change["alerts_per_100_patient_days"]["earlier"]["estimate"] == approx(
        was["alerts_per_100_patient_days"])
    for key in "episodes", "episodes_caught", "alerts":
        assert was[key] + now[key] == both[key]


def test_the_rows_give_back_the_figures(ward, tmp_path):
    paths = tmp_path / "results.csv", tmp_path / "episodes.csv"
    found = validate(ward[0], "--rows", paths[0], "--episodes", paths[1])["scores"]["news2"]["all"]
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o600] * 2
    results, spells = (list(csv.DictReader(path.read_text().splitlines())) for path in paths)
    assert found["auc"]["estimate"] == approx(roc_auc_score(*zip(*(
        (int(row["outcome"]), int(row["points"])) for row in results if not row["left_out"]))))
    for cutoff in found["thresholds"]["at"]:
        rows = [row for row in spells if row["cutoff"] == cutoff["name"]]
        assert [sum(float(row[key] or 0) for row in rows) for key in ("caught", "alerts", "days")
                ] == approx([cutoff[key] for key in ("episodes_caught", "alerts", "patient_days")])
    assert {row["visit"]: row["event"] for row in spells if row["event"]} == {
        visit: iso(event) for visit, (_, _, event) in ward[2].items() if event}
    assert "exists" in run(ward[0], "--rows", paths[0], status=2).stderr


@pytest.mark.parametrize("options, cause", [
    (["--score", "news3"], "this configuration has news2, gaps"),
    (["--horizon-hours", 0], "takes 1 to 720"),
    (["--score", "gaps", "--horizon-hours", 6], "one result a visit"),
    (["--compare", "news2"], "needs --score"),
    (["--score", "gaps", "--compare", "news2"], "different outcomes"),
    (["--earlier", "2026-01-01"], "later --since"),
    (["--by", "postcode"], "a field such as")])
def test_wrong_usage(options, cause):
    assert cause in run([], *options, status=2).stderr


def test_the_public_sepsis_stays(tmp_path):
    folder, feed, known = public("data/icu"), tmp_path / "feed.hl7", tmp_path / "known.csv"
    limit = [] if os.environ.get("ACUITY_TORTURE") else ["--limit", "300"]
    subprocess.run([sys.executable, folder / "to_hl7.py", folder / "sepsis2019.csv.gz", feed, known,
                    *limit], check=True)
    times = defaultdict(list)
    with open(feed, newline="\n") as lines:
        for fields in (line.split("\r")[3].split("|") for line in lines if "|ADT^A03|" in line):
            times[fields[19]] = [
                minute_of(datetime.strptime(fields[n], "%Y%m%d%H%M%S%z").isoformat())
                for n in (44, 45)]
    stays = {row["visit"]: (*times[row["visit"]], minute_of(row["time"]) if row["time"] else None)
             for row in csv.DictReader(known.read_text().splitlines())}
    results = []
    with subprocess.Popen([ACUITY, "score", "--json", feed], stdout=subprocess.PIPE) as scoring:
        for result in map(json.loads, scoring.stdout):
            if result["score"] == "news2" and "value" in result:
                results.append({key: result[key]
                                for key in ("visit", "time", "value", "band", "status")})
    found = json.loads(acuity("validate", "feed", "--json", "--score", "news2", "--bootstrap", 0,
                              "--outcomes", known, "--horizon-hours", 12, feed).stdout)
    assert_matches(found["scores"]["news2"], results, stays, horizon=12 * HOUR)
