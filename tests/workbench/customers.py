"""Customers who stay or leave, under long names, and two finished jobs on them."""

import numpy as np
import pandas as pd

from tests.app.calls import body, succeed, table

STAYS, LEAVES = "stays with us for another year at least", "leaves, or lets the contract run out unrenewed"
COSTS = {LEAVES: {STAYS: 10}, STAYS: {LEAVES: 1}}
LOGISTIC = {"target": "outcome", "validation": {"folds": 3}, "candidates": [{"learner": "logistic_regression"}]}


def customers(rows=120) -> pd.DataFrame:
    frame = table(rows).assign(customer_id=[f"C-{n:03}" for n in range(rows)])
    return frame.drop(columns="y").assign(outcome=np.where(frame.y > frame.y.quantile(0.7), LEAVES, STAYS))


def two_jobs(http) -> tuple[dict, dict]:
    """On one table, without costs and with them."""
    plain = succeed(http, LOGISTIC, customers())
    spec = LOGISTIC | {"costs": COSTS, "dataset_id": plain["dataset_id"]}
    return plain, body(http.post("/v1/jobs", json=spec, params={"wait": 60}), 202)
