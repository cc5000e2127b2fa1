"""Small samples of real tables. g's error on all the other rows is the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.honesty.trials import Trial, job_data_of
from foldwise.search.run import run_search
from foldwise.tables import Table, subset

SAMPLE_ROWS = (100, 500)

_NEIGHBOURS = {"learner": "knn", "n_neighbors": [1, 3, 5, 7, 9, 15, 21, 31]}
_RIDGE = {"learner": "linear_regression", "lambda": {"from": 0.1, "to": 10_000, "count": 16, "log": True}}


@dataclass(frozen=True)
class RealTable:
    title: str
    file: str
    target: str

    @property
    def spec(self) -> dict[str, Any]:
        return {"target": self.target, "candidates": [_RIDGE, _NEIGHBOURS], "defaults": 1}


TABLES = {
    "telco": RealTable("Telco churn", "Telco-Customer-Churn.csv", "Churn"),
    "ames": RealTable("Ames housing", "ames_housing.csv", "SalePrice"),
    "bank": RealTable("Bank marketing", "bank-additional.csv", "y"),
    "adult": RealTable("Adult", "adult-train.csv", "column_15"),
}


def run_sample(table: Table, spec: dict[str, Any], rows: int, seed: int) -> Trial:
    order = np.random.default_rng([rows, seed]).permutation(table.profile.rows)
    job_data = job_data_of(subset(table, order[:rows]), {**spec, "seed": seed})
    conclusion, history = run_search(job_data)
    model = history.artifacts.load_model(conclusion.model)
    others = table.data.take(order[rows:])
    predicted = np.array(model.predict(others).predictions)
    actual = others[spec["target"]].to_numpy()
    losses = (predicted - actual) ** 2 if job_data.task == "regression" else predicted != actual
    return Trial.of(conclusion, float(losses.mean()))
