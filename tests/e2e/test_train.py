"""`acuity train readmission`, and the models that it saves."""

import json
import random
import sys
from itertools import chain

import pytest
import yaml
from messages import adt, pid, pv1, segment, stamp
from programs import ROOT, SANITIZED, acuity, json_lines, public

np = pytest.importorskip("numpy")
metrics = pytest.importorskip("sklearn.metrics")
linear_model = pytest.importorskip("sklearn.linear_model")
sys.path.append(str(ROOT / "tests/bench"))
import diabetes_feed  # noqa: E402
import readmission_reference as reference  # noqa: E402

CANDIDATES = ["logistic", "logistic-smote", "tree", "tree-smote", "adaboost", "adaboost-smote",
              "spline", "blend"]
DAY = 24 * 60


def invented_row(draw, number):
    """A row like the public data's, whose risk rises with past stays and with a nursing home."""
    choices = {
        "gender": ["Female", "Male"], "age": [f"[{n}-{n + 10})" for n in range(20, 100, 10)],
        "admission_type_id": [1, 1, 2, 3, 6], "admission_source_id": [1, 7, 7, 17],
        "discharge_disposition_id": [1, 1, 1, 3, 6, 7, 18], "time_in_hospital": range(1, 15),
        "medical_specialty": ["?", "Cardiology", "Nephrology"], "num_procedures": range(4),
        "num_lab_procedures": range(1, 90), "num_medications": range(1, 30),
        "number_diagnoses": range(1, 10), "number_inpatient": [0, 0, 0, 1, 2],
        "number_emergency": [0, 0, 0, 0, 1], "number_outpatient": [0, 0, 0, 0, 1],
        "max_glu_serum": ["None"] * 6 + ["Norm", ">200", ">300"],
        "A1Cresult": ["None"] * 6 + ["Norm", ">7", ">8"], "insulin": ["No", "Steady", "Up", "Down"],
        "change": ["Ch", "No"], "diabetesMed": ["Yes", "No"]} | {
        f"diag_{n}": ["428", "486", "250.6", "250.13", "585", "V57", "820", "197", "E888", "715"]
        for n in (1, 2, 3)}
    row = {column: str(draw.choice(values)) for column, values in choices.items()}
    logit = -2 + 0.9 * int(row["number_inpatient"]) + 1.2 * (row["discharge_disposition_id"] == "3")
    row["risk"] = 1 / (1 + np.exp(-logit))
    row["readmitted"] = "<30" if draw.random() < row["risk"] else "NO"
    return row | {"encounter_id": str(number), "patient_nbr": str(number)}


def outcomes_of(rows):
    return np.array([row["readmitted"] == "<30" for row in rows])


def write_feed(folder, rows):
    with open(folder / "feed.hl7", "w") as feed:
        for row in rows:
            for n, (time, kind, body) in enumerate(diabetes_feed.messages(row)):
                print(f"MSH|^~\\&|EHR|UCI|||{diabetes_feed.stamp(time)}||{kind}|"
                      f"{row['encounter_id']}-{n}|P|2.5.1", *body, sep="\r", file=feed)
    (folder / "outcomes.csv").write_text("visit,outcome,patient\n" + "".join(
        f"{row['encounter_id']},{int(row['readmitted'] == '<30')},{row['patient_nbr']}\n"
        for row in rows))
    return folder


def run(folder, model, *options, outcomes=None, status=0):
    return acuity("train", "readmission", "--outcomes", outcomes or folder / "outcomes.csv", "-o",
                  model, *options, folder / "feed.hl7", status=status)


def train(folder, model, *options, **more):
    return json.loads(run(folder, model, "--json", *options, **more).stdout)


def served(folder, model=None):
    """The last readmission result of each visit."""
    config = f"models: {{readmission: {model}}}" if model else ""
    text = acuity("score", "--config", "/dev/stdin", "--json", folder / "feed.hl7",
                  stdin=config.encode()).stdout
    return {result["visit"]: result for result in json_lines(text)
            if result["score"] == "readmission"}


def read_model(path):
    return yaml.load(path.read_text(), yaml.BaseLoader)


def assert_matches_reference(folder, rows, path, built_in=False):
    stays = [reference.features(row) for row in rows]
    results = served(folder, None if built_in else path)
    found = [results[row["encounter_id"]] for row in rows]
    risks = np.array([result["probability"] for result in found])
    assert np.abs(risks - reference.probabilities(read_model(path), stays)).max() < 1e-9
    assert [(r["details"]["lace"], r["details"]["lae"]) for r in found] == [
        (stay["lace"], stay["lae"]) for stay in stays]
    return risks


@pytest.fixture(scope="module")
def rows():
    draw = random.Random(1)
    return [invented_row(draw, number) for number in range(1, 1201)]


@pytest.fixture(scope="module")
def feed(rows, tmp_path_factory):
    return write_feed(tmp_path_factory.mktemp("feed"), rows)


@pytest.mark.parametrize("candidate", CANDIDATES)
def test_every_candidate_is_served_as_saved_and_calibrated(candidate, feed, rows, tmp_path):
    report = train(feed, tmp_path / "model.yaml", "--candidate", candidate)
    risks, y = assert_matches_reference(feed, rows, tmp_path / "model.yaml"), outcomes_of(rows)
    trial = report["candidates"][candidate]
    assert abs(risks.mean() - y.mean()) < 0.025
    assert 0.6 < trial["auc"]["estimate"] < metrics.roc_auc_score(y, risks)
    assert {"inpatient_stays", "total_visits"} & set(list(trial["importance"])[:3])
    assert sum(trial["confusion"].values()) == len(rows)
    assert trial["confusion"]["tp"] + trial["confusion"]["fn"] == y.sum()
    assert (trial["uncalibrated"]["mean_risk"] > y.mean() + 0.08) == candidate.endswith("smote")


def test_the_built_in_model_matches_the_reference(feed, rows):
    assert_matches_reference(feed, rows, ROOT / "conf/models/readmission.yaml", built_in=True)


def test_the_spline_fit_agrees_with_scikit_learn(feed, rows, tmp_path):
    trial = train(feed, tmp_path / "model.yaml", "--candidate", "spline")["candidates"]["spline"]
    model = read_model(tmp_path / "model.yaml")
    x = reference.term_values(model, [reference.features(row) for row in rows])
    theirs = linear_model.LogisticRegression(C=1 / trial["penalty"], tol=1e-10, max_iter=5000).fit(
        x, outcomes_of(rows)).coef_[0]
    ours = np.array([float(term[0]) for term in model["model"]["terms"]])
    assert ours / trial["uncalibrated"]["slope"]["estimate"] == pytest.approx(theirs, abs=0.005)


def test_the_best_is_saved_and_described(feed, rows, tmp_path):
    done = run(feed, tmp_path / "model.yaml", "--html", tmp_path / "page.html", "--title", "ward-7")
    report = train(feed, tmp_path / "again.yaml", "--title", "ward-7")
    trials, model = report["candidates"], read_model(tmp_path / "model.yaml")
    assert list(trials) == CANDIDATES and all(len(t["grid"]) == 3 for t in trials.values())
    assert report["best"] == min(trials, key=lambda name: trials[name]["log_loss"])
    assert report["model"] == f"ward-7-{model['checksum']}" and report["model"] in done.stdout
    assert report["provenance"]["inputs"][0]["bytes"] == (feed / "feed.hl7").stat().st_size
    assert "% of 48 fits" in done.stderr and "<svg" in (tmp_path / "page.html").read_text()
    assert model["fitted"]["data"].startswith("1200 stays")
    auc = trials[report["best"]]["auc"]["estimate"]
    assert float(model["fitted"]["performance"]["auc"]) == pytest.approx(auc, abs=1e-4)
    truth = metrics.roc_auc_score(outcomes_of(rows), [row["risk"] for row in rows])
    assert truth - 0.04 < auc < truth + 0.02
    lace = metrics.roc_auc_score(outcomes_of(rows), [reference.features(r)["lace"] for r in rows])
    assert report["indexes"]["lace"]["auc"]["estimate"] == pytest.approx(lace)


def test_a_weak_model_is_not_called_good_or_better_than_the_one_in_use(feed, rows, tmp_path):
    """These outcomes are drawn from the built-in model's risks, doubled, so none ranks better."""
    results, draw = served(feed), random.Random(3)
    risks = [results[row["encounter_id"]]["probability"] for row in rows]
    outcomes = [draw.random() < 2 * risk for risk in risks]
    (tmp_path / "drawn.csv").write_text("visit,outcome\n" + "".join(
        f"{row['encounter_id']},{outcome}\n" for row, outcome in zip(rows, outcomes)))
    text = run(feed, tmp_path / "model.yaml", "--candidate", "logistic",
               outcomes=tmp_path / "drawn.csv").stdout
    assert "[Good]" not in text and "only weakly" in text
    assert f"as well\n  Its AUC is {metrics.roc_auc_score(outcomes, risks):.3f}" in text


def test_local_observations_are_required_only_by_a_model_that_uses_them(feed, rows, tmp_path):
    write_feed(tmp_path, rows[:1])
    path = tmp_path / "feed.hl7"
    path.write_bytes(path.read_bytes().replace(b"num_diagnoses", b"something_else"))
    for options, missing in ([], ["num_diagnoses"]), (["--standard-fields"], []):
        run(feed, tmp_path / "model.yaml", "--candidate", "logistic", *options)
        result = served(tmp_path, tmp_path / "model.yaml")["1"]
        assert (result["missing"], "probability" in result) == (missing, not missing)


def test_folds_keep_a_patient_together(rows, tmp_path):
    """Outcomes are noise, repeated in five like stays. Only a model that had seen a patient could
    do better than chance, and none is saved that does not."""
    draw = random.Random(2)
    noise = [row | {"readmitted": draw.choice(["<30", "NO", "NO"])} for row in rows[:250]]
    copies = [row | {"encounter_id": f"{row['encounter_id']}x{n}"} for row in noise
              for n in range(5)]
    write_feed(tmp_path, copies)
    report = train(tmp_path, tmp_path / "model.yaml", status=1)
    assert report["patients"] == 250 and not (tmp_path / "model.yaml").exists()
    assert max(trial["auc"]["estimate"] for trial in report["candidates"].values()) < 0.58
    write_feed(tmp_path, [row | {"patient_nbr": ""} for row in copies])
    leaked = train(tmp_path, tmp_path / "model.yaml", "--candidate", "blend")
    assert leaked["candidates"]["blend"]["auc"]["estimate"] > 0.8


def admission(who, number, start, disposition="01"):
    visit = {36: disposition, 44: stamp(start), 45: stamp(start + 2 * DAY)}
    return [adt("A01", start, who=who, visit=pv1(number)),
            adt("A03", start + 2 * DAY, segment("DG1", {1: 1, 3: "E11.9^^I10"}), who=who,
                visit=pv1(number, fields=visit))]


def test_outcomes_come_from_the_feed(tmp_path):
    """Of 300 patients, 100 are back within 30 days, to the minute; each return ends in death."""
    messages = []
    for n in range(300):
        back = 32 * DAY + (n >= 100)
        messages += admission(pid(n), f"A{n}", 0, "03" if n < 80 or n >= 280 else "01")
        messages += admission(pid(n), f"B{n}", back, "20") if n < 150 else []
    messages += chain(*(admission(pid(f"late{n}"), f"C{n}", 60 * DAY) for n in range(7)))
    messages += admission(pid("ageless", born=""), "D", 0)
    messages += chain(*(admission(pid(f"moved{n}"), f"E{n}", 0, "02") for n in range(2)))
    messages += [*admission(pid("dies"), "F", 0), adt(
        "A31", 9 * DAY, who=pid("dies", fields={29: stamp(9 * DAY), 30: "Y"}), visit=None)]
    messages.insert(9, adt("A28", 400 * DAY, who=pid("mistyped year"), visit=None))
    report = json.loads(acuity("train", "readmission", "--json", "-o", tmp_path / "model.yaml", "-",
                               stdin="".join(messages).encode()).stdout)
    assert (report["stays"], report["readmissions"]) == (300, 100)
    assert report["excluded"] == {"died_or_hospice": 150, "follow_up": 7, "incomplete": 1,
                                  "no_outcome": 0, "ambiguous": 0, "lost": 3}


def test_too_few_events_are_refused(rows, tmp_path):
    done = run(write_feed(tmp_path, rows[:100]), tmp_path / "model.yaml", status=1)
    events = outcomes_of(rows[:100]).sum()
    assert "too few events" in done.stderr and f"{events} and {100 - events}" in done.stderr
    assert not (tmp_path / "model.yaml").exists()


@pytest.mark.parametrize("text, cause", [
    ("visit,outcome\n1,2\n", "row 2"), ("visit,outcome\n1,0\n1,1\n", "other outcome"),
    ("visit,colour\n1,0\n", "outcome"), ("visit,outcome\n", "no outcomes"),
    ("visit,outcome\n2.28E+06,1\n", 'row 2: visit "2.28E+06" may have lost digits'),
    ("visit,outcome\nV1,1\n", "1200 (visit number not in the outcomes file)")])
def test_a_bad_outcomes_file_is_explained(feed, tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    assert cause in run(feed, tmp_path / "m.yaml", outcomes=tmp_path / "bad.csv", status=1).stderr


@pytest.mark.parametrize("spell", [
    "0{}.0".format, "{:,}".format, lambda number: f"{number:,}".replace(",", ".")])
def test_outcomes_as_a_spreadsheet_saves_them(feed, rows, tmp_path, spell):
    (tmp_path / "saved.csv").write_text("\ufeffAudit\r\n\r\nReadmitted;Visit\r\n" + "".join(
        f"{'Yes' if row['readmitted'] == '<30' else 'no'};{spell(int(row['encounter_id']))}\r\n"
        for row in rows))
    options = feed, tmp_path / "model.yaml", "--candidate", "tree"
    saved, clean = train(*options, outcomes=tmp_path / "saved.csv"), train(*options)
    assert saved.pop("provenance") != clean.pop("provenance") and saved == clean


def test_only_a_model_is_overwritten(feed, tmp_path):
    (tmp_path / "a.hl7").write_text("MSH|^~\\&|EHR\r")
    assert "not a model file" in run(feed, tmp_path / "a.hl7", status=1).stderr
    assert (tmp_path / "a.hl7").read_bytes().startswith(b"MSH")
    (tmp_path / "link.yaml").symlink_to("model.yaml")
    run(feed, tmp_path / "link.yaml", "--candidate", "tree")
    assert (tmp_path / "link.yaml").is_symlink() and read_model(tmp_path / "model.yaml")["checksum"]
    done = run(feed, tmp_path / "no/model.yaml", "--candidate", "tree", status=1)
    assert "cannot write" in done.stderr


@pytest.mark.parametrize("options", [
    ["--candidate", "oracle"], ["--threshold", "15"], ["--title", "two words"]])
def test_wrong_usage(feed, tmp_path, options):
    run(feed, tmp_path / "model.yaml", *options, status=2)


def public_rows():
    return reference.read_cohort(public("data/diabetes/development.csv.gz"))


def test_public_stays_match_the_reference(tmp_path):
    rows = public_rows()[::25]
    assert_matches_reference(write_feed(tmp_path, rows), rows,
                             ROOT / "conf/models/readmission.yaml", built_in=True)


@pytest.mark.skipif(SANITIZED, reason="too slow under the sanitizers")
def test_training_on_all_public_stays(tmp_path):
    write_feed(tmp_path, public_rows())
    report = train(tmp_path, tmp_path / "model.yaml")
    best = report["candidates"][report["best"]]
    assert (report["stays"], report["readmissions"]) == (74793, 8539)
    assert 0.67 < best["auc"]["estimate"] < 0.70
    for figures in best["calibration"], best["uncalibrated"]:
        assert 0.9 < figures["slope"]["estimate"] < 1.1
        assert abs(figures["mean_risk"] - report["observed_rate"]) < 0.01
    assert abs(report["candidates"]["logistic-smote"]["auc"]["estimate"] - 0.629) < 0.02
    assert report["indexes"]["lace"]["auc"]["estimate"] == pytest.approx(0.571, abs=0.002)
    assert report["indexes"]["lae"]["auc"]["estimate"] == pytest.approx(0.559, abs=0.002)
