"""Every format that is offered predicts as g does, for every learner, on rows that g never saw, with no Foldwise.

Telco and Ames are thinned, in rows and columns, unless WHOLE_TABLES is set.
"""

import os

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.export.readers import from_onnx
from foldwise.learners import LEARNERS
from foldwise.tables import read_table
from tests.export.awkward import CATEGORY, TARGET, awkward
from tests.export.elsewhere import assert_same, run_snippets
from tests.shared_data import SHARED, shared_path

SMALL = {
    "random_forest": {"n_estimators": 3},
    "extra_trees": {"n_estimators": 3},
    "gradient_boosting": {"n_estimators": 4},
    "hist_gradient_boosting": {"max_iter": 4, "min_samples_leaf": 3},
    "mlp": {"max_iter": 4, "hidden_layer_sizes": [[5, 3]]},
    "periodic_mlp": {"epochs": 3, "width": 6},
    "lasso": {"alpha": 0.02},
    "elastic_net": {"alpha": 0.02},
    "pla": {"T": 50},
    "pocket": {"T": 50},
    "lightgbm": {"n_estimators": 3},
    "xgboost": {"n_estimators": 3},
    "catboost": {"iterations": 3},
}
LINEAR = (
    "linear_regression",
    "logistic_regression",
    "nb_logistic",
    "multinomial_nb",
    "pla",
    "pocket",
    "ridge",
    "lasso",
    "elastic_net",
    "lda",
)
REAL = {"telco": ("Telco-Customer-Churn.csv", "Churn"), "ames": ("ames_housing.csv", "SalePrice")}
TASKS = dict.fromkeys(["regression", "ames"], "regression")

VARIANTS = [
    ("regression", {"learner": "ridge", "transform": "legendre", "degree": 4, "terms": 12}),
    ("regression", {"learner": "linear_regression", "transform": "polynomial", "degree": 3, "scale": "none"}),
    ("regression", {"learner": "ridge", "terms": 1, "scale": "minmax"}),
    ("regression", {"learner": "hist_gradient_boosting", "transform": "legendre", "degree": 3, "max_iter": 3}),
    ("regression", {"learner": "hist_gradient_boosting", "transform": "polynomial", "degree": 3, "max_iter": 3}),
    ("regression", {"learner": "gradient_boosting", "loss": "huber", "n_estimators": 3}),
    ("regression", {"learner": "decision_tree", "min_samples_leaf": 1000}),
    ("regression", {"learner": "svm", "kernel": "linear"}),
    ("regression", {"learner": "mlp", "activation": "logistic", "solver": "sgd", "max_iter": 3}),
    ("ames", {"learner": "hist_gradient_boosting", "loss": "gamma", "max_iter": 3}),
    ("ames", {"learner": "glm", "family": "tweedie"}),
    ("halves", {"learner": "logistic_regression"}),
    ("halves", {"learner": "svm"}),
    ("two", {"learner": "gradient_boosting", "loss": "exponential", "n_estimators": 3}),
    ("two", {"learner": "svm", "kernel": "sigmoid", "class_weight": "balanced"}),
    ("two", {"learner": "mlp", "activation": "tanh", "solver": "lbfgs", "max_iter": 3}),
    ("many", {"learner": "svm", "kernel": "poly", "coef0": 1}),
    ("many", {"learner": "knn", "weights": "distance", "p": 1}),
    ("many", {"learner": "lda", "shrinkage": "auto"}),
    ("digits", {"learner": "logistic_regression", "transform": "quadratic", "terms": 4}),
]
CASES = [
    (table, {"learner": name, **SMALL.get(name, {})})
    for table in ("many", *REAL)
    for name, learner in LEARNERS.items()
    if TASKS.get(table, "classification") in learner.tasks
] + VARIANTS


def tables(name):
    """The rows to fit, the rows to predict, and the target."""
    if name in REAL:
        frame = read_table(shared_path(f"data/wild/{REAL[name][0]}")).data.to_pandas()
        if os.environ.get("WHOLE_TABLES"):
            return frame[::2], frame, REAL[name][1]
        frame = frame[[*frame.columns[2 : -1 : frame.shape[1] // 6], REAL[name][1]]]
        return frame[:: len(frame) // 150], frame[1 :: len(frame) // 400], REAL[name][1]
    new = awkward(name, seed=1)
    new.loc[0, CATEGORY] = "never seen"
    return awkward(name), new, TARGET


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """For each case, g's own answer, the formats refused, and the answers from elsewhere."""
    root, expected = tmp_path_factory.mktemp("exports"), {}
    data = {name: tables(name) for name in dict(CASES) if name not in REAL or SHARED.exists()}
    for case, (name, block) in enumerate(CASES):
        if name not in data:
            continue
        (training, new, target), folder, refused = data[name], root / str(case), {}
        task = TASKS.get(name, "classification")
        found = foldwise.select(
            training, target=target, task=task, validation={"scheme": "holdout"}, candidates=[block]
        )
        new = new.set_axis([column.name for column in found.dataset.columns], axis=1)
        folder.mkdir()
        new.to_parquet(folder / "table.parquet")
        for format, snippet in found.card().snippets.items():
            try:
                found.export(folder / f"model.{format}")
                (folder / f"{format}.py").write_text(snippet, encoding="utf-8")
            except foldwise.InvalidInput as error:
                refused[format] = error.message
        g = found.model
        expected[case] = (
            g.predict(new).tolist(),
            g.predict_proba(new) if hasattr(g, "predict_proba") else None,
            refused,
        )
    return expected, run_snippets(root)


@pytest.mark.parametrize("case", range(len(CASES)), ids=[f"{name}-{block['learner']}" for name, block in CASES])
def test_each_offered_format_predicts_as_g_does(exported, case):
    name, block = CASES[case]
    if name in REAL:
        shared_path("data/wild")
    (predictions, probabilities, refused), answers = exported[0][case], exported[1][str(case)]
    for answer in answers.values():
        assert_same(answer, predictions, probabilities, 1e-5 if block["learner"] == "xgboost" else 1e-9)
    formats = {"joblib", "skops", "onnx"}
    formats |= {"json"} if block["learner"] in LINEAR else set()
    assert set(answers) | set(refused) == formats
    # Only neighbours may be refused, and only for their ties.
    assert all(block["learner"] == "knn" and "equal distances" in reason for reason in refused.values()), refused


@pytest.mark.parametrize("format", ["joblib", "skops", "onnx", "json"])
def test_merged_rare_levels_and_no_numbers_survive(tmp_path, format):
    random = np.random.default_rng(0)
    codes = np.concatenate([np.arange(130), random.integers(0, 110, 500)])
    frame = pd.DataFrame({"place": [f"p{code}" if code != 129 else None for code in codes], "y": np.sin(codes)})
    found = foldwise.select(frame, target="y", validation={"folds": 2}, candidates=[{"learner": "ridge"}])
    found.export(tmp_path / f"model.{format}")
    names = {"__name__": "snippet"}
    exec(found.card().snippets[format], names)
    predictions, _ = names["load"](str(tmp_path / f"model.{format}"))(frame)
    assert found.model[-1].n_features_in_ == 100
    np.testing.assert_allclose(predictions, found.model.predict(frame), atol=1e-12)


@pytest.mark.parametrize("kind", ["regression", "many"])
def test_neighbours_without_ties_convert_to_onnx(tmp_path, kind):
    training, new = (awkward(kind, seed=seed).dropna().drop(columns=CATEGORY) for seed in (0, 1))
    found = foldwise.select(training, target=TARGET, validation={"folds": 2}, candidates=[{"learner": "knn"}])
    found.export(tmp_path / "model.onnx")
    predictions, probabilities = from_onnx.load(str(tmp_path / "model.onnx"))(new)
    likely = found.model.predict_proba(new) if kind == "many" else None
    assert_same((predictions.tolist(), probabilities), found.model.predict(new).tolist(), likely)
