from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from foldwise.metrics.registry import METRICS
from tests.jobs import finished, mixed, splits_of
from tests.oracle import pipeline

LABELS = np.array(["low", "mid", "top"])


def by_scikit_learn(metric, classes, y, model, features, weights):
    """The error, with "mid" as the positive one of two labels."""
    two, predicted = classes == 2, model.predict(features)
    if metric in ("log_loss", "brier", "roc_auc", "average_precision"):
        predicted = model.predict_proba(features)[:, 1] if two else model.predict_proba(features)
        y = y == "mid" if two else y
    score = {
        "mse": metrics.mean_squared_error,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
        "error_rate": metrics.zero_one_loss,
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "f1": partial(metrics.f1_score, **({"pos_label": "mid"} if two else {"average": "macro"})),
        "log_loss": metrics.log_loss,
        "brier": metrics.brier_score_loss,
        "roc_auc": partial(metrics.roc_auc_score, multi_class="ovr"),
        "average_precision": metrics.average_precision_score,
    }[metric](y, predicted, sample_weight=weights)
    return score if metric in ("mse", "rmse", "mae", "error_rate", "log_loss", "brier") else 1 - score


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("metric", "classes"),
    [(name, k) for name, metric in METRICS.items() for k in ((0,) if metric.task == "regression" else (2, 3))],
)
def test_fold_errors_equal_scikit_learn(metric, classes, weighted):
    table = mixed(90, classes).assign(w=np.random.default_rng(1).uniform(0.2, 5, 90) if weighted else 1.0)
    learner = "logistic_regression" if classes else "ridge"
    job = finished(table, {"learner": learner}, metric=metric, weight_column="w" if weighted else None)
    features, expected = table[["a", "place", "b"]], []
    for train, held in splits_of(job.job_data):
        model = pipeline(features, LogisticRegression(tol=1e-12, max_iter=1000) if classes else Ridge())
        model.fit(features.iloc[train], table.y[train], learner__sample_weight=table.w[train].to_numpy())
        expected.append(by_scikit_learn(metric, classes, table.y[held], model, features.iloc[held], table.w[held]))
    np.testing.assert_allclose(job.fold_errors[0], expected, rtol=1e-5 if classes else 1e-9)
    assert job.result.best.e_cv == pytest.approx(np.mean(expected), rel=1e-5)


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
