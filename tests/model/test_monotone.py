"""`monotone` holds for the final model in every export, on tables whose target goes both ways."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score

import foldwise
from foldwise.errors import InvalidInput, SearchFailed
from foldwise.learners import LEARNERS, Parameter
from foldwise.preprocessing.registry import STEPS
from foldwise.preprocessing.step import Branch, Stage, Step
from foldwise.preprocessing.transformers.numbers import FillMedian, NumberColumns
from tests.export.loading import exports_of

WANTED = {"up": "increasing", "down": "decreasing"}
POINTS, ROWS = 40, 25
NATIVE = {"missing": "native", "categories": "native"}
LEARNER_KEYS = {
    "linear_regression": {},
    "logistic_regression": {"C": 10},
    "ridge": {"transform": "linear", "terms": 3},
    "lasso": {"alpha": 0.001},
    "elastic_net": {"alpha": 0.001},
    "glm": {"alpha": 0.001},
    "decision_tree": {"missing": "native"},
    "random_forest": {"n_estimators": 4},
    "extra_trees": {"n_estimators": 4, "missing": "native"},
    "hist_gradient_boosting": {"max_iter": 8, "min_samples_leaf": 3, **NATIVE},
    "lightgbm": {"n_estimators": 15, "min_child_samples": 3, **NATIVE},
    "xgboost": {"n_estimators": 8, **NATIVE},
    "catboost": {"iterations": 10, "depth": 4, "learning_rate": 0.3, "max_ctr_complexity": 1, **NATIVE},
}
STEP_KEYS = {
    "scale": ["standard", "minmax", "none"],
    "distribution": ["original", "normal", "clipped"],
    "codes": ["number", "both"],
    "missing": ["median", "indicator"],
    "categories": ["one_hot", "target"],
    "splines": [None, 4],
    "select": [None, 12],
    "target_transform": ["none", "log1p", "log_standard"],
    "extrapolation": ["allow", "near", "clip"],
}


def wavy(seed=0, classes=False, rows=200):
    random = np.random.default_rng(seed)
    up, free = random.normal(size=(2, rows))
    down, place = random.integers(0, 15, rows), random.choice(list("pqrst"), rows)
    y = np.sin(3 * up) * (1 + free) + np.cos(down) + up - down / 4 - 2 * (place == "p") * up + random.normal(size=rows)
    up[::7], free[::9] = np.nan, np.nan
    target = np.where(y > np.median(y), "bad", "good") if classes else np.exp(y / 4)
    return pd.DataFrame({"free": free, "up": up, "place": place, "down": down, "y": target})


def select(table, *candidates, **keys):
    spec = {"target": "y", "monotone": WANTED, "validation": {"folds": 2}, "candidates": list(candidates) or None}
    return foldwise.select(table, spec | keys)


def assert_monotone(selection, table, folder):
    """Along each constrained column, from far below its range to far above it, with the other cells as they are."""
    label, card = selection.spec.positive_label, selection.card()

    def own(rows):
        found = selection.predict(rows)
        return found.prediction.to_numpy(), found.filter(like="probability:").to_numpy()

    assert {"joblib", "skops", "onnx"} <= card.snippets.keys()
    for name, predict in {"own": own, **exports_of(selection, folder)}.items():
        moved = 0
        for column, sign in (("up", 1), ("down", -1)):
            grid = np.r_[-40, np.linspace(table[column].min(), table[column].max(), POINTS - 2), 40]
            rows = table.loc[table.index[:ROWS].repeat(POINTS)].assign(**{column: np.tile(grid, ROWS)})
            predictions, probabilities = predict(rows.reset_index(drop=True))
            answers = [np.asarray(predictions) == label if label else predictions]
            if label and probabilities is not None and probabilities.size:
                answers.append(probabilities[:, card.labels.index(label)])
            for values in answers:
                steps = sign * np.diff(np.asarray(values, float).reshape(ROWS, POINTS))
                assert steps.min() >= -1e-12, (name, column)
                moved += steps.sum()
        assert moved > 0, name


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [name for name, learner in LEARNERS.built_in.items() if learner.keeps_monotone])
def test_no_step_goes_the_wrong_way_in_any_export(name, tmp_path):
    if reason := LEARNERS[name].unavailable():
        pytest.skip(reason)
    for task in LEARNERS[name].tasks:
        random, own = np.random.default_rng([*name.encode(), len(task)]), LEARNER_KEYS[name]
        steps = {key: values[random.integers(len(values))] for key, values in STEP_KEYS.items()}
        steps |= {"splines": None, "select": None} if own.get("missing") == "native" else {}
        steps |= {"target_transform": "none"} if name == "glm" else {}
        table = wavy(random.integers(100), task == "classification")
        decisions = {"positive_label": "bad", "threshold": "tune"} if task == "classification" else {}
        assert_monotone(select(table, {"learner": name, **steps, **own}, **decisions), table, tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_holds_through_an_ensemble_its_calibration_and_its_threshold(tmp_path):
    table = wavy(classes=True, rows=300).replace({"good": "awful"})
    members = [{"learner": name, **LEARNER_KEYS[name]} for name in ("logistic_regression", "lightgbm", "extra_trees")]
    members[0]["splines"] = 5
    keys = {"positive_label": "bad", "metric": "log_loss", "ensemble": True, "calibrate": True, "threshold": 0.4}
    selection = select(table, *members, **keys)
    assert selection.result.ensemble
    assert_monotone(selection, table, tmp_path)
    card = selection.card()
    assert (card.monotone, card.positive_label) == (WANTED, "bad")
    sentence = "the probability of 'bad' never falls as 'up' grows, and never rises as 'down' grows."
    assert any(sentence in note for note in card.notes)


@pytest.mark.parametrize(
    ("block", "reference"),
    [
        ({"learner": "linear_regression"}, lambda keys: LinearRegression(positive=True)),
        (
            {"learner": "ridge", "alpha": [1, 10, 100]},
            lambda keys: Ridge(keys["alpha"], positive=True, tol=1e-12),
        ),
        (
            {"learner": "lightgbm", "n_estimators": [5, 10]},
            lambda keys: lightgbm.LGBMRegressor(
                n_estimators=keys["n_estimators"], monotone_constraints=[1, 1], n_jobs=1, verbose=-1
            ),
        ),
    ],
)
def test_each_validation_error_is_that_of_the_constrained_fit(block, reference):
    table = wavy().dropna()[["up", "down", "y"]]
    selection = select(table, block | {"scale": "none"}, monotone=dict.fromkeys(WANTED, "increasing"))
    for candidate in selection.candidates:
        folds, x = KFold(2, shuffle=True, random_state=0), table[["up", "down"]].to_numpy()
        scores = cross_val_score(reference(candidate.params), x, table.y, cv=folds, scoring="neg_mean_squared_error")
        assert candidate.e_cv == pytest.approx(-scores.mean(), rel=1e-6)


def test_catboosts_shorter_fits_are_the_start_of_its_longer_ones():
    pytest.importorskip("catboost")
    block = {"learner": "catboost", "iterations": [3, 9], "depth": 3, "learning_rate": 0.3}
    shared, plain = (select(wavy(), block, solver=solver).candidates for solver in ("auto", "refit"))
    assert shared[0].solver == "stages"
    assert [each.e_cv for each in shared] == pytest.approx([each.e_cv for each in plain], rel=1e-9)


def test_a_large_least_squares_model_is_not_taken_from_the_free_sums():
    x = np.random.default_rng(0).normal(size=(20_000, 10))
    table = pd.DataFrame(x, columns=list("abcdefghij")).assign(y=x[:, 1] - x[:, 0])
    learner = select(table, {"learner": "ridge"}, monotone={"a": "increasing"}).model["learner"]
    assert learner.coef_[:2] == pytest.approx([0, 1], abs=0.03)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("metric", ["mae", "pinball"])
def test_auto_tries_only_what_keeps_it(metric, tmp_path):
    selection = select(table := wavy(rows=120), effort="quick", metric=metric)
    assert "failed" not in {each.status for each in selection.candidates}
    assert {"ridge", "lightgbm" if metric == "mae" else "extra_trees"} <= {
        each.params["learner"] for each in selection.candidates
    }
    assert_monotone(selection, table, tmp_path)


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        ({"learner": "knn"}, "takes no such constraint"),
        ({"learner": Ridge()}, "takes no such constraint"),
        ({"learner": "ridge", "transform": "quadratic"}, "rise and then fall"),
        ({"learner": "ridge", "target_transform": "sqrt"}, "log1p"),
        ({"learner": "lightgbm", "objective": "quantile"}, "sets each leaf anew"),
        ({"learner": "lightgbm", "arithmetic": 2}, "`arithmetic`"),
        ({"learner": "lightgbm", "linear_tree": True}, "`linear_tree`"),
        ({"learner": "lightgbm", "path_smooth": {"from": 0, "to": 5}, "trials": 3}, "`path_smooth`"),
        ({"learner": "hist_gradient_boosting", "loss": "absolute_error"}, "sets each leaf anew"),
    ],
)
def test_a_candidate_that_cannot_keep_it_is_refused_with_the_reason(block, reason):
    with pytest.raises(InvalidInput, match=f"candidates: .* cannot keep `monotone`: .*{reason}"):
        select(wavy(), block)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"monotone": {"upp": "increasing"}}, "no column 'upp'. Did you mean 'up'"),
        ({"monotone": {"place": "increasing"}}, "read as a category"),
        ({"monotone": {"y": "increasing"}}, "is the target"),
        ({"monotone": {"up": "increasing", "UP": "decreasing"}}, "twice"),
        ({"monotone": {"up": "rising"}}, "increasing"),
        ({"exclude": ["up"]}, "not among the job's features"),
        ({"target": "place"}, "has 5 classes"),
    ],
)
def test_a_constraint_that_makes_no_sense_is_refused(keys, message):
    with pytest.raises(InvalidInput, match=f"monotone.*{message}"):
        select(wavy(), {"learner": "ridge"}, **keys)


class Again(Step):
    """A step that says nothing of constraints, and is on by default."""

    parameters = (Parameter("again", "How often.", 1, integer=(1, 2)),)

    def branches(self, keys, data):
        return [Branch.of(NumberColumns(["up"]), [Stage.of(FillMedian())], data)]


def test_a_new_step_counts_as_unable_to_keep_it():
    STEPS.append(Again())
    try:
        with pytest.raises(InvalidInput, match="`again` makes may move either way"):
            select(wavy(), {"learner": "ridge", "again": 2})
        with pytest.raises(SearchFailed, match="terms of 'up' that cannot keep `monotone`"):
            select(wavy(), {"learner": "ridge"})
    finally:
        STEPS.pop()
