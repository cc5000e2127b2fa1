"""Published answers, known traps and real tables, through a running service."""

import io
import subprocess
import sys

import httpx
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge

from tests.oracle import fold_scores, pipeline
from tests.shared_data import shared_path


@pytest.mark.parametrize(("script", "count"), [("published", 11), ("traps", 12)])
def test_the_outside_checks_hold(service_url, script, count):
    command = [sys.executable, "-B", shared_path(f"checks/{script}.py"), service_url]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == [f"{count} of {count} hold"], done.stdout + done.stderr


def selected(service_url, file, **spec):
    """The typed table, the served splits, and the candidates by index."""
    with httpx.Client(base_url=f"{service_url}/v1", timeout=120) as api:
        dataset = api.post("/datasets", files={"file": shared_path(f"data/{file}").read_bytes()}).json()
        job = api.post("/jobs", json={"dataset_id": dataset["id"], **spec}).raise_for_status().json()
        while job["status"] in ("queued", "running"):
            job = api.get(f"/jobs/{job['id']}", params={"wait": 60}).json()
        table = pd.read_parquet(io.BytesIO(api.get(f"/datasets/{dataset['id']}/table").content))
        splits, candidates = (api.get(f"/jobs/{job['id']}/{part}").json()["items"] for part in ("splits", "candidates"))
    pairs = [(np.setdiff1d(table.index, split["validation"]), np.array(split["validation"])) for split in splits]
    return table, pairs, sorted(candidates, key=lambda candidate: candidate["index"])


def test_telco_equals_scikit_learn(service_url):
    features = ["tenure", "MonthlyCharges", "TotalCharges", "Contract", "InternetService", "PaymentMethod"]
    forest = {"n_estimators": 10, "min_samples_leaf": 20}
    blocks = [{"learner": "logistic_regression", "C": [0.01, 1]}, {"learner": "random_forest", **forest}]
    spec = {"target": "Churn", "features": features, "metric": "log_loss", "candidates": blocks}
    table, splits, candidates = selected(service_url, "wild/Telco-Customer-Churn.csv", **spec)
    logistic = [(LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10), 1e-5) for C in (0.01, 1)]
    peers = [*logistic, (RandomForestClassifier(random_state=0, **forest), 1e-9)]
    for candidate, (estimator, tolerance) in zip(candidates, peers, strict=True):
        scores = fold_scores(table.loc[:, table.columns.isin(features)], table.Churn, splits, "neg_log_loss", estimator)
        assert candidate["e_cv"] == pytest.approx(-scores.mean(), rel=tolerance)


def test_ames_equals_scikit_learn(service_url):
    block = {"learner": "ridge", "alpha": {"from": 0.001, "to": 1000, "count": 25, "log": True}}
    table, splits, candidates = selected(service_url, "wild/ames_housing.csv", target="SalePrice", candidates=[block])
    features, alphas = table.iloc[:, 3:].drop(columns="SalePrice"), [c["params"]["alpha"] for c in candidates]
    errors = []
    for train, held in splits:
        columns = pipeline(features, None)["columns"]
        z, z_held = columns.fit_transform(features.iloc[train]), columns.transform(features.iloc[held])
        y = np.tile(table.SalePrice.to_numpy(float)[:, None], 25)  # Ridge takes an alpha for each target.
        errors.append(((Ridge(alphas, solver="svd").fit(z, y[train]).predict(z_held) - y[held]) ** 2).mean(axis=0))
    np.testing.assert_allclose([candidate["e_cv"] for candidate in candidates], np.mean(errors, axis=0), rtol=1e-9)
