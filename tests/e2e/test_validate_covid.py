"""`acuity validate covid`, against the same steps in scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import yaml
from programs import ROOT, acuity, public
from pytest import approx
from scipy.special import expit
from sklearn.calibration import calibration_curve
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, confusion_matrix, roc_auc_score

SCORES = {"1": "covid_3d_news2", "2": "covid_3d", "3": "covid_14d_news2", "4": "covid_14d"}
MODELS = [kind + number for kind in "mc" for number in SCORES]
COLUMNS = {"oxygen_flow": "oxlt", "spo2": "oxsat", "egfr": "estimatedgfr"}
TRANSFORMS = {"crp": np.sqrt, "urea": np.sqrt, "neutrophils": np.sqrt, "nlr": np.log}
WINSORISED = ["oxlt", "oxsat", "crp", "estimatedgfr", "urea", "neutrophils", "nlr"]


def patients(rows=400, seed=1):
    """No two values are equal, since scikit-learn breaks ties between neighbours arbitrarily."""
    random = np.random.default_rng(seed)
    illness = random.normal(size=rows)

    def vary(middle, effect, noise):
        return middle * np.exp(effect * illness + random.normal(0, noise, rows))
    data = pd.DataFrame({
        "news2": vary(3, 0.4, 0.2).clip(0, 19), "oxlt": vary(2, 0.7, 0.5),
        "age": vary(68, 0.05, 0.15),
        "oxsat": vary(95, -0.015, 0.01), "crp": vary(70, 0.4, 0.6), "urea": vary(7, 0.2, 0.4),
        "estimatedgfr": vary(58, -0.2, 0.3), "neutrophils": vary(5.5, 0.2, 0.4),
        "nlr": vary(5.5, 0.3, 0.5)})
    gaps = pd.DataFrame(random.random(data.shape) < 0.15, columns=data.columns)
    # Winsorising makes the outermost flows equal, so those rows keep their NEWS2.
    gaps["news2"] &= data.oxlt.between(*data.oxlt.quantile([0.1, 0.9]))
    chance = random.random(rows)
    return data.mask(gaps).assign(y3=(chance < expit(illness - 1.2)).astype(int),
                                  y14=(chance < expit(illness - 0.4)).astype(int),
                                  nosoc=(random.random(rows) < 0.2).astype(int))


def prepared(data):
    data = data.copy()
    for column in WINSORISED:
        data[column] = data[column].clip(*data[column].quantile([0.01, 0.99]))
    return data.assign(**{column: change(data[column]) for column, change in TRANSFORMS.items()})


def fit_line(x, y, weights=None):
    return LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-10).fit(
        x.reshape(-1, 1), y, sample_weight=weights)


def reference(data, name):
    """The rows that a model takes, their outcomes, and each variant's log-odds."""
    path = ROOT / "conf/models" / (SCORES[name[1]] + (".community" * (name[0] == "c")) + ".yaml")
    model = yaml.safe_load(path.read_text())["model"]
    data = data[data.nosoc == 0] if name[0] == "c" else data
    y = data["y3" if name[1] in "12" else "y14"].to_numpy()
    z = np.column_stack([(data[COLUMNS.get(column, column)] - term["mean"]) / term["scale"]
                         for column, term in model["inputs"].items()])
    weights = [term["coefficient"] for term in model["inputs"].values()]
    total = KNNImputer().fit_transform(z) @ weights
    plain = model["intercept"] + total
    target = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / (y.size - y.sum() + 2))
    platt = fit_line(np.tile(plain, 2), np.repeat([1, 0], y.size), np.r_[target, 1 - target])
    return data.index, y, {
        "pretrained": plain, "recal": platt.decision_function(plain.reshape(-1, 1)),
        "rescaled": model["intercept"] + model["shrink_intercept"] + model["shrink_slope"] * total}


def validate(data, *options, status=0):
    return acuity("validate", "covid", "--bootstrap", 0, *options, "-", status=status,
                  stdin=data.to_csv(index=False).encode())


def figures(data, *options, status=0):
    return json.loads(validate(data, "--json", *options, status=status).stdout)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("covid") / "rows.csv"
    return figures(patients(), "--predictions", path)["models"], pd.read_csv(path)


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_scikit_learn(run, name):
    models, saved = run
    index, y, variants = reference(prepared(patients()), name)
    for variant, log_odds in variants.items():
        found, p = models[name][variant], expit(log_odds)
        assert saved[f"{name}_{variant}"].dropna().index.equals(index)
        assert saved[f"{name}_{variant}"][index].to_numpy() == approx(p, abs=1e-6)
        assert found["rows"] == y.size
        assert found["auc"]["estimate"] == approx(roc_auc_score(y, p.round(12)), abs=1e-6)
        assert found["brier"]["estimate"] == approx(brier_score_loss(y, p), abs=1e-6)
        assert [found["discrimination"][cell] for cell in ("tn", "fp", "fn", "tp")] == list(
            confusion_matrix(y, p > 0.5).ravel())

        risks = np.arange(1, 99) / 100
        alerts = p >= risks[:, None]
        assert [point["net_benefit"] for point in found["decision_curve"]] == approx(
            (alerts @ y - alerts @ (1 - y) * risks / (1 - risks)) / y.size, abs=1e-6)

        plot = {part: np.array([[point["observed"], point["predicted"]] for point in points]).T
                for part, points in found["calibration_plot"].items()}
        bins = int(np.clip(y.sum() // 15, 5, 10))
        assert plot["bins"] == approx(
            np.array(calibration_curve(y, p, n_bins=bins, strategy="quantile")), abs=1e-6)
        fitted = fit_line(log_odds, y).predict_proba(log_odds.reshape(-1, 1))[:, 1]
        smooth = sm.nonparametric.lowess(p, fitted)[np.arange(101) * (y.size - 1) // 100]
        assert plot["curve"] == approx(smooth.T, abs=1e-6)


def test_the_published_vectors(tmp_path):
    vectors = pd.read_csv(public("clinical/covid_vectors.csv")).dropna(subset="m4_plain")
    data = vectors.drop(columns=["clamped", "note"]).replace("[<>]", "", regex=True)
    data = data.astype(float).rename(columns=COLUMNS)
    data = data.assign(nlr=data.neutrophils / data.lymphocytes, y3=0, y14=0)
    data = data.assign(**{column: change(data[column]) for column, change in TRANSFORMS.items()})
    validate(data, "--transformed", "--predictions", tmp_path / "rows.csv", status=1)
    saved = pd.read_csv(tmp_path / "rows.csv")
    for name in MODELS[:4]:
        assert list(saved[f"{name}_pretrained"]) == approx(list(data[f"{name}_plain"]), abs=1e-9)
        assert list(saved[f"{name}_rescaled"]) == approx(list(data[f"{name}_unclamped"]), abs=1e-9)


def test_transformed_data_give_the_same_figures(run):
    found = figures(prepared(patients()), "--transformed")["models"]["m4"]["rescaled"]
    assert found["brier"] == approx(run[0]["m4"]["rescaled"]["brier"], abs=1e-12)


def test_a_missed_switch_or_a_wrong_unit_is_noticed():
    verdict = figures(patients().assign(crp=patients().crp / 10))["models"]["m4"]["verdict"]
    assert "The mean of crp is far below" in verdict["text"] and verdict["rating"] != "good"


def test_of_equally_near_rows_the_earlier_count(tmp_path):
    data = pd.DataFrame({"news2": [3, 4, 2, 2, 4, 2, 4, 2, 3], "y3": 0,
                         "oxlt": [None, 1, 2, 3, 4, 5, 50, 60, 6]})
    complete = data.fillna((6 + 1 + 2 + 3 + 4) / 5)
    for name, rows in ("gap", data), ("filled", complete):
        validate(rows, "--transformed", "--predictions", tmp_path / name, status=1)
    assert (tmp_path / "gap").read_text() == (tmp_path / "filled").read_text()


def test_strata_by_nosoc(run):
    index, y, variants = reference(prepared(patients()), "m4")
    for stratum, nosoc in zip(run[0]["m4"]["nosoc"], (0, 1), strict=True):
        rows = patients().nosoc == nosoc
        assert stratum["auc"]["estimate"] == approx(
            roc_auc_score(y[rows], variants["rescaled"][rows]))


def test_a_model_that_lacks_an_input_is_skipped_with_the_reason():
    models = figures(patients().drop(columns="crp").assign(urea=None, nosoc=0))["models"]
    assert models["m4"]["skipped"] == "no values for crp, urea"
    assert models["c1"]["skipped"] == "no row has nosoc = 1"
    assert "skipped" not in models["m2"]


def test_the_public_inpatients_lack_news2():
    data = pd.read_csv(public("data/covid/tongji.csv"))
    done = validate(data.rename(columns={"died_3d": "y3", "died_14d": "y14"}), status=1)
    assert "Skipped: no values for news2, oxlt, oxsat." in done.stdout
    assert "no model could be validated" in done.stderr


def test_simulation_is_seeded_noise():
    first, again, other = (
        json.loads(acuity("validate", "covid", "--simulate", "--json", "--bootstrap", 0, "--score",
                          "covid_14d", "--seed", seed).stdout) for seed in (1, 1, 2))
    assert first == again != other and first["simulated"] and first["rows"] == 500
    assert first["models"]["m4"]["pretrained"]["events"] == approx(300, abs=40)
    assert first["models"]["c4"]["pretrained"]["rows"] == approx(400, abs=35)
    assert first["models"]["m4"]["pretrained"]["auc"]["estimate"] == approx(0.5, abs=0.1)


@pytest.mark.parametrize("column, value, cause", [
    ("nosoc", 2, 'row 4: nosoc "2" is not 0 or 1'),
    ("crp", -999, 'row 4: crp "-999" is negative'), ("news2", 99, 'news2 "99" is too large'),
    ("urea", "haemolysed", 'row 4: urea "haemolysed" is not a number')])
def test_bad_input_names_its_row(column, value, cause):
    data = patients(20).astype(object)
    data.loc[2, column] = value
    assert cause in validate(data, status=1).stderr


def test_a_saved_model_mends_calibration_on_other_patients(tmp_path):
    def deadlier(seed):
        data = patients(3000, seed)
        return data.assign(y3=data.y14)
    validate(deadlier(1), "--score", "covid_3d", "--save-recalibrated", tmp_path / "local.yaml")
    (tmp_path / "acuityd.yaml").write_text("models: {covid_3d: local.yaml}")
    before, after = (
        figures(deadlier(2), "--score", "covid_3d", *options)["models"]["m2"]["rescaled"]
        for options in ((), ("--config", tmp_path / "acuityd.yaml")))
    assert before["observed_expected"]["ratio"] > 1.5
    assert after["observed_expected"]["ratio"] == approx(1, abs=0.1)
    assert "recalibrated on patients in this file" in validate(
        deadlier(1), "--score", "covid_3d", "--config", tmp_path / "acuityd.yaml",
        status=None).stdout.replace("\n", " ")


def test_rows_that_cannot_be_true_are_refused():
    data = patients(20).assign(patient_id=np.arange(20) % 19)
    assert "row 21: patient_id is that of an earlier row" in validate(data, status=1).stderr
    data.loc[2, ["y3", "y14"]] = 1, 0
    assert "row 4: y3 is 1 but y14 is 0" in validate(data, status=1).stderr


def test_a_row_with_no_outcome_is_left_out():
    data = patients(200).astype(object)
    data.loc[2, "y14"] = None
    found = figures(data)
    assert (found["rows"], found["rows_left_out"]) == (199, 1)
