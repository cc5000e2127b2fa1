from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from foldwise.metrics.registry import METRICS
from tests.jobs import finished, job_data_of, mixed, splits_of
from tests.oracle import pipeline

LABELS = np.array(["low", "mid", "top"])
SCORES = ("r2", "accuracy", "balanced_accuracy", "f1", "precision", "recall", "specificity", "kappa", "mcc")
SCORES += ("roc_auc", "average_precision")
COSTS = {"mid": {"low": 10, "mid": 0.5}, "low": {"mid": 1}}
NEEDS = {"cost": {"costs": COSTS}, "pinball": {"quantile": 0.8}}


def mean_cost(y, predicted, sample_weight):
    costs = [COSTS.get(actual, {}).get(said, 0) for actual, said in zip(y, predicted, strict=True)]
    return np.average(costs, weights=sample_weight)


def specificity(y, predicted, sample_weight, labels):
    """The recall of "not this label", averaged over the labels."""
    return np.mean([metrics.recall_score(y != each, predicted != each, sample_weight=sample_weight) for each in labels])


def by_scikit_learn(metric, classes, y, model, features, weights):
    """The error, with "mid" as the positive one of two labels."""
    two, predicted = classes == 2, model.predict(features)
    if metric in ("log_loss", "brier", "roc_auc", "average_precision"):
        predicted = model.predict_proba(features)[:, 1] if two else model.predict_proba(features)
        y = y == "mid" if two else y
    of_class = {"zero_division": 0, **({"pos_label": "mid"} if two else {"average": "macro"})}
    score = {
        "mape": metrics.mean_absolute_percentage_error,
        "rmsle": metrics.root_mean_squared_log_error,
        "pinball": partial(metrics.mean_pinball_loss, alpha=0.8),
        "poisson_deviance": metrics.mean_poisson_deviance,
        "gamma_deviance": metrics.mean_gamma_deviance,
        "precision": partial(metrics.precision_score, **of_class),
        "recall": partial(metrics.recall_score, **of_class),
        "specificity": partial(specificity, labels=["mid"] if two else LABELS),
        "kappa": metrics.cohen_kappa_score,
        "mcc": metrics.matthews_corrcoef,
        "cost": mean_cost,
        "mse": metrics.mean_squared_error,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
        "error_rate": metrics.zero_one_loss,
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "f1": partial(metrics.f1_score, **of_class),
        "log_loss": metrics.log_loss,
        "brier": metrics.brier_score_loss,
        "roc_auc": partial(metrics.roc_auc_score, multi_class="ovr"),
        "average_precision": metrics.average_precision_score,
    }[metric](y, predicted, sample_weight=weights)
    return 1 - score if metric in SCORES else score


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("metric", "classes"),
    # scikit-learn has no `mase`, which tests/forecasting computes with pandas.
    [(name, k) for name in METRICS if name != "mase" for k in ((0,) if METRICS[name].task == "regression" else (2, 3))],
)
def test_fold_errors_equal_scikit_learn(metric, classes, weighted):
    table = mixed(90, classes).assign(w=np.random.default_rng(1).uniform(0.2, 5, 90) if weighted else 1.0)
    learner = "logistic_regression" if classes else "ridge"
    table["y"] = table.y if classes else table.y + 10
    keys = {"metric": metric, "weight_column": "w" if weighted else None, **NEEDS.get(metric, {})}
    # Costs would set a threshold, and scikit-learn predicts the likeliest label.
    job = finished(table, {"learner": learner}, threshold=False, **keys)
    features, expected = table[["a", "place", "b"]], []
    for train, held in splits_of(job.job_data):
        model = pipeline(features, LogisticRegression(tol=1e-12, max_iter=1000) if classes else Ridge())
        model.fit(features.iloc[train], table.y[train], learner__sample_weight=table.w[train].to_numpy())
        expected.append(by_scikit_learn(metric, classes, table.y[held], model, features.iloc[held], table.w[held]))
    np.testing.assert_allclose(job.fold_errors[0], expected, rtol=1e-5 if classes else 1e-9)
    assert job.result.best.e_cv == pytest.approx(np.mean(expected), rel=1e-5)
    estimate, quoted = job.result.e_out.estimate, job.result.metrics[metric]
    assert (quoted.error, quoted.value) == (estimate, 1 - estimate if metric in SCORES else estimate)


@pytest.mark.parametrize(
    ("metric", "score"), [("roc_auc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)]
)
@pytest.mark.parametrize("label", ["low", "mid"])
def test_ranking_metrics_handle_ties_and_either_positive_label(metric, score, label):
    table = mixed(classes=2)
    job = finished(table, {"learner": "knn", "n_neighbors": 3}, metric=metric, positive_label=label.upper())
    likelihood = job.g.predict_proba(table)[:, LABELS.tolist().index(label)]
    assert job.result.e_in == pytest.approx(1 - score(table.y == label, likelihood))


@pytest.mark.parametrize(("metric", "classes"), [("rmse", 0), ("r2", 0), ("f1", 2), ("balanced_accuracy", 2)])
def test_a_metric_that_one_row_lacks_is_pooled(metric, classes):
    table = mixed(24, classes)[["a", "y"]]
    job = finished(
        table, {"learner": "logistic_regression" if classes else "ridge"}, metric=metric, validation={"scheme": "loo"}
    )
    model = pipeline(table[["a"]], LogisticRegression() if classes else Ridge())
    predicted = cross_val_predict(model, table[["a"]], table.y, cv=LeaveOneOut())
    stand_in = type("Pooled", (), {"predict": lambda self, features: predicted})()
    assert job.result.best.e_cv == pytest.approx(by_scikit_learn(metric, classes, table.y, stand_in, None, None))
    assert job.conclusion.fold_errors is None
    assert job.result.best.std_error > 0
    assert "pooled_metric" in job.codes


def test_leave_one_out_weighs_the_mean_over_rows():
    table = mixed(20).assign(w=np.arange(20.0) ** 2)
    job = finished(table, {"learner": "constant"}, weight_column="w", validation={"scheme": "loo"})
    losses = [(y - np.average(table.y.drop(row), weights=table.w.drop(row))) ** 2 for row, y in table.y.items()]
    assert job.result.best.e_cv == job.result.baseline == pytest.approx(np.average(losses, weights=table.w))


def test_a_one_class_fold_is_left_out_of_a_ranking_metric():
    table = mixed(40).assign(y=["yes"] * 3 + ["no"] * 37)
    job = finished(table, {"learner": "ridge"}, metric="roc_auc", validation={"folds": 5})
    assert np.isnan(job.fold_errors[0]).sum() == 2
    assert job.result.best.e_cv == pytest.approx(np.nanmean(job.fold_errors[0]))
    assert "rare_class" in job.codes


def test_log_loss_covers_a_class_that_training_lacks():
    table = mixed(30, 2)
    table.loc[29, "y"] = "a first label"
    validation = {"scheme": "holdout", "size": 1, "shuffle": False}
    job = finished(
        table, {"learner": ["logistic_regression", "knn", "constant"]}, metric="log_loss", validation=validation
    )
    assert [candidate.e_cv for candidate in job.by_index] == pytest.approx([-np.log(np.finfo(float).eps)] * 3)


def test_a_single_split_has_the_standard_error_of_its_rows():
    table = mixed(50)
    job = finished(table, {"learner": "constant"}, validation={"scheme": "holdout", "size": 20, "shuffle": False})
    losses = (table.y[30:] - table.y[:30].mean()) ** 2
    assert (job.result.best.e_cv, job.result.best.std_error) == pytest.approx((losses.mean(), losses.sem()))


@pytest.mark.parametrize("labels", [["no", "yes"], ["no", "other"]])
@pytest.mark.parametrize("stages", [2, [2, 3]])
def test_a_fit_to_one_class_is_sure_of_that_class(labels, stages):
    table = mixed().assign(y=["yes"] * 20 + labels * 20)
    blocks = {"learner": "decision_tree"}, {"learner": "hist_gradient_boosting", "max_iter": stages}
    job = finished(table, *blocks, metric="brier", validation={"scheme": "time_series", "folds": 2})
    np.testing.assert_allclose(job.fold_errors[:, 0], 0.5 if "yes" in labels else 2)


@pytest.mark.parametrize(
    ("metric", "keys", "constant"),
    [
        ("mae", {}, np.median),
        ("pinball", {"quantile": 0.8}, lambda y: np.quantile(y, 0.8, method="averaged_inverted_cdf")),
        ("rmsle", {}, lambda y: np.expm1(np.log1p(y).mean())),
        ("mape", {}, lambda y: min(y, key=lambda value: np.abs(value / y - 1).mean())),
        ("poisson_deviance", {}, np.mean),
    ],
)
def test_the_baseline_of_a_regression_is_the_best_constant(metric, keys, constant):
    table = mixed(300).assign(y=np.random.default_rng(1).lognormal(0, 1.2, 300))
    job = finished(table, {"learner": "ridge"}, metric=metric, **keys)
    errors = []
    for train, held in splits_of(job.job_data):
        model = DummyRegressor(strategy="constant", constant=constant(table.y[train])).fit(train, table.y[train])
        errors.append(by_scikit_learn(metric, 0, table.y[held], model, held, None))
    assert job.result.baseline == pytest.approx(np.mean(errors))
    assert "no_better_than_baseline" in job.codes


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "metric", ["f1", "precision", "recall", "specificity", "kappa", "mcc", "cost", "balanced_accuracy", "accuracy"]
)
def test_the_baseline_of_classes_is_the_best_label(metric, classes):
    table = mixed(90, classes)
    job = finished(table, {"learner": "ridge"}, metric=metric, **NEEDS.get(metric, {}))
    always = [DummyClassifier(strategy="constant", constant=label).fit(table, table.y) for label in LABELS[:classes]]
    folds = [held for _, held in splits_of(job.job_data)]
    errors = [
        [by_scikit_learn(metric, classes, table.y[held], model, held, None) for held in folds] for model in always
    ]
    assert job.result.baseline == pytest.approx(np.mean(errors, axis=1).min())


@pytest.mark.parametrize(
    ("common", "rare", "keys", "positive", "noticed"),
    [
        ("Y", "N", {"metric": "f1"}, "Y", False),
        ("yes", "no", {"metric": "f1"}, "yes", False),
        ("Y", "X", {"metric": "f1"}, "X", True),
        ("sick", "well", {"also": ["recall"]}, "well", True),
        ("sick", "well", {"threshold": "tune"}, "well", True),
        ("sick", "well", {"metric": "roc_auc"}, "well", False),
        ("sick", "well", {"metric": "f1", "positive_label": "well"}, "well", False),
    ],
)
def test_a_positive_label_that_rarity_chose_is_named(common, rare, keys, positive, noticed):
    plan = job_data_of(mixed().assign(y=[common, rare, common] * 20), **keys).plan
    assert plan.spec.positive_label == positive
    assert [positive in n.message for n in plan.notices if n.code == "positive_label"] == [True] * noticed


def test_a_prediction_outside_the_domain_loses_and_does_not_fail():
    table = mixed(90)[["a"]].assign(y=lambda table: np.round(np.exp(table.a / 8 - 6)))
    job = finished(table, {"learner": ["ridge", "decision_tree"]}, metric="poisson_deviance")
    assert [candidate.status for candidate in job.by_index] == ["ok", "ok"]
    assert job.by_index[0].e_cv > 0
