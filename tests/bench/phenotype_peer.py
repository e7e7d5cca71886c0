"""The myocardial infarction study, by pandas and scikit-learn: the peer of `acuity phenotype
evaluate`. It uses the same cohorts, features, training sizes and folds, and prints the estimates.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

MOST_CASES, MOST_NON_CASES = 5_000, 100_000
PENALTIES = 100 * 0.6 ** np.arange(10)  # acuity tries more: it starts from the empty model
SOLVER = {"penalty": "l1", "solver": "liblinear", "intercept_scaling": 100}


def read(folder: Path, table: str, columns: list[str], category: str) -> Any:
    return pd.read_csv(folder / f"{table}.csv", usecols=["person_id", category, *columns],
                       dtype={category: "category"})


def find_cohorts(mi: Any, visits: Any) -> dict[str, Any]:
    stays = visits.visit_occurrence_id[visits.visit_concept_id.isin(["9201", "262"])]
    inpatient = mi[mi.visit_occurrence_id.isin(stays)]
    days = pd.DataFrame({"person": mi.person_id, "day": pd.to_datetime(mi.condition_start_date)})
    days = days.drop_duplicates().sort_values(["person", "day"])
    admitted = inpatient.assign(day=pd.to_datetime(inpatient.condition_start_date))
    busy = days[(days.groupby("person").day.shift(-3) - days.day).dt.days <= 365]
    pairs = busy.merge(admitted, left_on="person", right_on="person_id")
    return {
        "any_code": mi.person_id,
        "two_codes": days.person[days.groupby("person").day.diff().dt.days <= 30],
        "inpatient": inpatient.person_id,
        "inpatient_primary": inpatient.person_id[
            inpatient.condition_status_concept_id.between(32901, 32903)],
        "xspec": pairs.person[(pairs.day_y - pairs.day_x).dt.days.between(0, 5)],
    }


def indicators(people: Any, person_ids: Any, values: Any) -> Any:
    codes = values.astype("category").cat.codes.to_numpy()
    ones = np.ones(len(codes), dtype=bool)
    return sparse.csr_matrix((ones, (people.get_indexer(person_ids), codes)),
                             shape=(len(people), int(codes.max()) + 1))


def read_export(folder: Path) -> tuple[Any, dict[str, Any]]:
    person = read(folder, "person", ["year_of_birth"], "gender_concept_id")
    visits = read(folder, "visit_occurrence", ["visit_occurrence_id"], "visit_concept_id")
    conditions = read(folder, "condition_occurrence",
                      ["condition_start_date", "visit_occurrence_id",
                       "condition_status_concept_id"], "condition_source_value")
    procedures = read(folder, "procedure_occurrence", [], "procedure_source_value")
    drugs = read(folder, "drug_exposure", [], "drug_source_value")
    tests = read(folder, "measurement", ["value_as_number", "range_high"],
                 "measurement_source_value")
    is_mi = conditions.condition_source_value.str.startswith(("I21", "I22"))
    people = pd.Index(person.person_id)
    person["decade"] = person.year_of_birth // 10
    sources = [(person, "gender_concept_id"), (person, "decade"),  # xSpec asks for a visit type
               (conditions[~is_mi], "condition_source_value"), (drugs, "drug_source_value"),
               (procedures, "procedure_source_value"), (tests, "measurement_source_value"),
               (tests[tests.value_as_number > tests.range_high], "measurement_source_value")]
    features = sparse.hstack([indicators(people, rows.person_id, rows[column])
                              for rows, column in sources], format="csr", dtype=float)
    cohorts = find_cohorts(conditions[is_mi], visits)
    return features, {name: people.isin(ids) for name, ids in cohorts.items()}


def probabilities(features: Any, xspec: Any, xsens: Any, penalty: float | None) -> Any:
    random = np.random.default_rng(1)
    rows = np.concatenate([random.permutation(np.flatnonzero(xspec))[:MOST_CASES],
                           random.permutation(np.flatnonzero(~xsens))[:MOST_NON_CASES]])
    model = (LogisticRegression(C=1 / penalty, **SOLVER) if penalty else
             LogisticRegressionCV(Cs=1 / PENALTIES, cv=5, scoring="neg_log_loss", n_jobs=-1,
                                  **SOLVER))
    model.fit(features[rows], xspec[rows])
    return expit(model.decision_function(features) + logit(xsens.mean())
                 - logit(xspec[rows].mean()))


def share(part: float, rest: float) -> dict[str, Any]:
    x, n = int(part), int(part + rest)
    return {"estimate": part / (part + rest),
            "ci": [beta.ppf(0.025, x, n - x + 1), beta.ppf(0.975, x + 1, n - x)]}


def evaluate(folder: Path, penalty: float | None) -> dict[str, Any]:
    features, cohorts = read_export(folder)
    p = probabilities(features, cohorts.pop("xspec"), cohorts["any_code"], penalty)
    results = {}
    for name, flagged in cohorts.items():
        tp, fn = p[flagged].sum(), p[~flagged].sum()
        fp, tn = flagged.sum() - tp, (~flagged).sum() - fn
        results[name] = {"flagged": int(flagged.sum()), "sensitivity": share(tp, fn),
                         "specificity": share(tn, fp), "ppv": share(tp, fp), "npv": share(tn, fn),
                         "f1": {"estimate": 2 * tp / (2 * tp + fp + fn)}}
    return {"algorithms": results}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("omop", type=Path)
    parser.add_argument("--penalty", type=float, help="fit once, with no cross-validation")
    options = parser.parse_args()
    print(json.dumps(evaluate(options.omop, options.penalty)))


if __name__ == "__main__":
    main()
