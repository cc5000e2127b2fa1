"""Random specs come back the same from the set-up page, and from "Run again"."""

import random

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.app.calls import upload
from tests.workbench.visiting import setup_address, visits

pytestmark = pytest.mark.service

# Every control says again what it shows, so one that shows its key wrongly changes the spec.
RETYPE_ALL = """() => {
  const ids = [...document.querySelectorAll("main :is(select, input:not([type=checkbox]))")].map((each) => each.id);
  for (const id of ids.filter((each) => !/Column%20to%20predict|Predict%20it|Scheme|Threshold|[Aa]dd/.test(each))) {
    const control = document.getElementById(id);
    control.dispatchEvent(new Event(control.tagName === "SELECT" ? "change" : "input"));
  }
}"""


def random_spec(draw: random.Random) -> dict:
    pick, is_class = draw.choice, draw.random() < 0.5
    values = [0.5, [0.1, 10], {"from": 1, "to": 3}, {"from": 0.01, "to": 1, "count": 2, "log": True}]
    values += [{"from": 1, "to": 5, "step": 4}]
    block = {"learner": "logistic_regression", "C": pick(values)} if is_class else {"learner": "ridge", "alpha": 2}
    choices = {
        "name": ["März, <b>“1”</b> & 100%"],
        "exclude": [["b"], ["kind", "day"]],
        "test": [{"fraction": 0.2}, {"fraction": 0.35}],
        "group_column": ["patient", False],
        "weight_column": ["weight"],
        "seed": [7],
        "interval": [0.8, 0.57],
        "time_budget": [90.5],
        "max_row_seconds": [0.25],
        "ensemble": [True, False],
        "rule": ["one_se"],
        "e_in": [True],
        "validation": [
            {"scheme": "vfold", "folds": 3, "repeats": 2},
            {"scheme": "vfold", "folds": 2, "shuffle": False, "stratify": False},
            {"scheme": "holdout", "fraction": 0.4},
            {"scheme": "monte_carlo", "repeats": 2, "size": 15},
            {"scheme": "time_series", "time_column": pick(["day", False]), "folds": 2, "gap": 1},
        ],
    }
    if is_class:
        choices |= {
            "metric": ["f1", "balanced_accuracy"],
            "also": [["roc_auc", "brier"]],
            "positive_label": ["no", "yes"],
            "costs": [{"yes": {"no": 10}}, {"yes": {"no": 2.5}, "no": {"yes": 1}}],
            "threshold": [0.3, "tune", "bayes", False, {"min_recall": 0.8}],
            "calibrate": [True],
        }
    else:
        choices |= {"metric": ["mae", "mse", "pinball"], "also": [["r2"]]}
    spec = {key: pick(options) for key, options in choices.items() if draw.random() < 0.5}
    steps = pick([{}, {"scale": ["none", "standard"]}, {"dates": "drop"}])
    return spec | {"target": "sick" if is_class else "y", "candidates": [block | steps]}


def random_monotone_spec(draw: random.Random) -> dict:
    directions = {name: draw.choice(["increasing", "decreasing"]) for name in draw.sample("ab", draw.randint(1, 2))}
    return random_spec(draw) | {"monotone": directions, "candidates": [{"learner": "lightgbm", "n_estimators": 5}]}


def random_forecast_spec(draw: random.Random) -> dict:
    def some(choices):
        return {key: draw.choice(options) for key, options in choices.items() if draw.random() < 0.6}

    forecast = {"time_column": "day", "horizon": draw.randint(1, 5)}
    forecast |= some({"series": [["weight"]], "known": [["a"], ["b", "a"]]})
    choices = {"metric": ["mase", "mae"], "interval": [0.8], "effort": ["quick"], "time_budget": [30], "seed": [3]}
    return {"target": "y", "forecast": forecast} | some(choices)


@pytest.fixture(scope="module")
def dataset_id(http):
    frame = visits().assign(sick=lambda rows: np.where(rows.a + rows.b > 0, "yes", "no"), weight=[1, 2] * 80)
    return upload(http, frame)["id"]


@pytest.mark.parametrize(("drawn", "count"), [(random_spec, 6), (random_monotone_spec, 2), (random_forecast_spec, 3)])
def test_a_spec_comes_back_the_same(visit, service_url, http, dataset_id, drawn, count):
    draw, of_dataset = random.Random(35), {"dataset_id": dataset_id}
    specs = (drawn(draw) for _ in range(100))
    legal = (spec for spec in specs if http.post("/v1/jobs/dry-run", json=spec | of_dataset).is_success)
    with visit(f"{service_url}/") as user:

        def retyped_and_started(spec):
            expect(user.field("Column to predict")).to_have_value(spec["target"])
            user.page.evaluate(RETYPE_ALL)
            job = user.submit()
            http.post(f"/v1/jobs/{job['id']}/cancel")
            user.sees("Run again with changes")
            return job

        for _ in range(count):
            user.page.goto(setup_address(service_url, dataset_id, spec := next(legal)))
            first = retyped_and_started(spec)
            user.link("Run again with changes").click()
            second = retyped_and_started(spec)
            assert first["sent"] == second["sent"] == spec | of_dataset
            assert first["spec"] == second["spec"]
