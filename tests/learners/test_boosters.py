import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.jobs import finished, mixed

CATBOOST = {"learner": "catboost", "learning_rate": 0.05, "depth": 2, "border_count": 8, "categories": "native"}


def assert_equal_to_refits(frame, block, **spec):
    shared, refit = (finished(frame, block, solver=solver, **spec) for solver in ("auto", "refit"))
    assert {each.solver for each in shared.by_index} == {"stages"}
    np.testing.assert_allclose(shared.fold_errors, refit.fold_errors, rtol=1e-10)


@pytest.mark.parametrize("stated", [{}, {"leaf_estimation_iterations": 3, "max_ctr_complexity": 2}])
def test_catboost_rounds_are_exact_on_both_sides_of_where_its_defaults_change(stated):
    block = {**CATBOOST, **stated, "iterations": [5, 199, 200, 203]}
    assert_equal_to_refits(mixed(classes=2), block, metric="log_loss", validation={"scheme": "holdout"})


def test_lightgbm_rounds_that_find_no_split_still_count():
    """Most draws of one term are of a constant, or of a level too rare to split on."""
    block = {"learner": "lightgbm", "n_estimators": [1, 2, 3, 8, 20], "extra_trees": True, "min_child_samples": 17}
    assert_equal_to_refits(mixed(), block | {"colsample_bytree": 0.3})


@pytest.mark.parametrize(
    "block",
    [
        {"learner": "lightgbm", "objective": "tweedie", "min_child_samples": 5, "linear_tree": True},
        {"learner": "lightgbm", "target_transform": "log1p", "subsample": 0.8, "subsample_freq": 2},
        {"learner": "xgboost", "objective": "count:poisson"},
        {**CATBOOST, "loss_function": "Poisson"},
    ],
    ids=lambda block: block["learner"],
)
def test_rounds_are_read_in_the_targets_units(block):
    assert_equal_to_refits(mixed(90).assign(y=lambda frame: np.exp(frame.y / 2)), block | {"n_estimators": [2, 7]})


@pytest.mark.parametrize(
    "block",
    [
        {"learner": "lightgbm", "num_leaves": 2, "n_estimators": 1, "cat_l2": 0, "min_data_per_group": 1},
        {"learner": "xgboost", "max_depth": 1, "n_estimators": 1},
        {"learner": "hist_gradient_boosting", "max_depth": 1, "max_iter": 1},
    ],
    ids=lambda block: block["learner"],
)
def test_one_native_split_parts_levels_that_no_threshold_of_their_codes_does(block):
    level = np.arange(600) % 10
    frame = pd.DataFrame({"c": [f"l{each}" for each in level], "y": level % 2 + level / 1e3})
    assert finished(frame, block | {"categories": "native", "learning_rate": 1}).result.best.e_cv < 1e-3


@pytest.mark.parametrize("learner", ["lightgbm", "xgboost", "catboost"])
def test_a_fit_prints_nothing_and_writes_no_file(learner, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    finished(mixed(classes=3), {"learner": learner, "n_estimators": 2, "categories": "native"}, seed=2**32 - 1)
    assert (*capfd.readouterr(), list(tmp_path.iterdir())) == ("", "", [])


def test_a_missing_extra_is_refused_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(foldwise.InvalidInput, match=r'candidates.0.learner: .*pip install "foldwise\[boosters\]"'):
        finished(mixed(), {"learner": ["ridge", "catboost"]})


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"learner": "catboost", "iterations": 5, "n_estimators": 5}, "say the same thing"),
        ({"learner": "catboost", "subsample": 0.5, "bagging_temperature": 1}, "Give a `bootstrap_type`"),
        ({"learner": "lightgbm", "objective": "quantile", "alpha": 2}, "a quantile lies below 1"),
        ({"learner": "lightgbm", "num_leafs": 4}, "Did you mean 'num_leaves'"),
    ],
)
def test_keys_that_the_library_would_fail_on_are_refused_before_any_fit(block, message):
    with pytest.raises(foldwise.InvalidInput, match=message):
        finished(mixed(), block)


@pytest.mark.slow
def test_no_library_is_imported_until_it_is_fitted():
    code = "import sys, foldwise.local.selection; "
    code += "print([n for n in ('lightgbm', 'xgboost', 'catboost') if n in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    ("block", "counts"),
    [
        ({"learner": "catboost", "loss_function": "Poisson", "iterations": [50, 100], "learning_rate": 0.1}, True),
        ({"learner": "catboost", "loss_function": "Huber", "iterations": [50, 100], "learning_rate": 0.1}, False),
        ({"learner": "xgboost", "objective": "reg:pseudohubererror", "n_estimators": [15, 30]}, False),
    ],
)
def test_a_loss_fits_a_large_target_about_as_well_as_lightgbms_does(block, counts):
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    y = random.poisson(1e5 * np.exp(np.sin(2 * x))) if counts else 100 + np.sin(2 * x) + random.normal(0, 0.3, 400)
    peer = {"learner": "lightgbm", "objective": "poisson" if counts else "huber"}
    table, spec = pd.DataFrame({"x": x, "y": y}), {"target": "y", "metric": "mae", "validation": {"folds": 2}}
    own, lightgbm = (foldwise.select(table, spec, candidates=[each]) for each in (block, peer))
    assert own.result.best.e_cv < 1.2 * lightgbm.result.best.e_cv
    assert own.result.e_in < 1.2 * lightgbm.result.best.e_cv


@pytest.mark.parametrize(
    ("block", "lowest", "needed"),
    [
        ({"learner": "catboost", "loss_function": ["Poisson", "Tweedie"], "iterations": 2}, -1, "of 0 or more"),
        ({"learner": "lightgbm", "objective": "gamma", "n_estimators": [1, 2]}, 0, "above 0"),
        ({"learner": "xgboost", "objective": "reg:gamma"}, 0, "above 0"),
        ({"learner": "glm", "family": "tweedie", "power": 2.0}, 0, "above 0"),
    ],
)
def test_a_loss_is_not_fitted_to_a_target_outside_its_domain(block, lowest, needed):
    table = pd.DataFrame({"x": np.sin(np.arange(60)), "y": lowest + np.arange(60) % 3 * np.arange(60) / 7})
    found = foldwise.select(table, target="y", candidates=[block, {"learner": "ridge", "alpha": [1, 2, 3]}])
    errors = [each.error for each in found.candidates if each.params["learner"] == block["learner"]]
    assert errors
    assert all(f"needs a target {needed}" in error for error in errors)
