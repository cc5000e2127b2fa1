import numpy as np
import pytest
from scipy import stats

from foldwise.metrics.registry import METRICS
from foldwise.metrics.target import Target
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.stats.losses import is_root, row_losses
from foldwise.stats.spread import std_errors

CASES = [
    (name, classes, positive)
    for name, metric in METRICS.items()
    for classes, positive in ([(0, None)] if metric.task == "regression" else [(2, 1), (2, 0), (3, None), (3, 2)])
]


def predictions(classes, positive, rows=60, tied=False, weighted=True):
    random = np.random.default_rng(0)
    weights = random.uniform(0.2, 3, rows) if weighted else None
    if not classes:
        y = 8 + random.normal(size=rows)
        return Target(y, weights), y + random.normal(size=(2, 1, rows))
    y = random.integers(classes, size=rows)
    odds = np.exp(random.normal(size=(2, classes, rows)) + (y == np.arange(classes)[:, None]))
    likely = odds / odds.sum(axis=1, keepdims=True)
    likely = np.clip(likely.round(1), 0.1, 0.9) if tied else likely
    held = np.concatenate([likely.argmax(axis=1)[:, None], likely[:, classes == 2 :]], axis=1)
    return Target(y, weights, classes, positive), held


def single(name, target):
    return Scoring(METRICS[name], target, Splits.of(len(target.y), [np.arange(len(target.y))]))


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(("name", "classes", "positive"), CASES)
def test_a_loss_is_the_metric_plus_its_derivative_by_the_rows_weight(name, classes, positive, tied):
    target, held = predictions(classes, positive, tied=tied)
    scoring, step = single(name, target), 1e-7
    weights = scoring.row_weights
    with np.errstate(all="ignore"):
        errors = scoring.metric.errors(target, held, np.vstack([weights, weights + step * np.eye(len(weights))]))
    errors = errors**2 if is_root(scoring.metric) else errors
    expected = errors[0] + (errors[1:] - errors[0]) / step
    np.testing.assert_allclose(row_losses(scoring, held, weights), expected.T, atol=1e-3)


@pytest.mark.parametrize("name", ["error_rate", "log_loss", "brier", "roc_auc"])
def test_losses_average_to_e_cv_over_unequal_weighted_folds(name):
    target, held = predictions(2, 1, tied=True)
    target.y[:3] = 0  # The first fold has no AUC.
    scoring = Scoring(METRICS[name], target, Splits.of(60, np.split(np.arange(60), [3, 20, 45])))
    weights = scoring.row_weights
    e_cv, _ = scoring.mean(scoring.fold_errors(held, range(4)))
    np.testing.assert_allclose(row_losses(scoring, held, weights) @ weights, e_cv)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_a_shift_of_one_folds_scores_changes_no_ranking_loss(name):
    target, held = predictions(2, 1)
    scoring = Scoring(METRICS[name], target, Splits.of(60, np.split(np.arange(60), 3)))
    shifted, weights = held + 5 * (np.arange(60) < 20), scoring.row_weights
    np.testing.assert_allclose(row_losses(scoring, shifted, weights), row_losses(scoring, held, weights))


def test_a_single_splits_standard_error_is_that_of_its_rows_losses():
    target, held = predictions(0, None, weighted=False)
    np.testing.assert_allclose(std_errors(single("mse", target), held, 0), stats.sem((held[:, 0] - target.y) ** 2, 1))


def test_the_standard_error_of_auc_is_delongs():
    target, held = predictions(2, 1, rows=400, weighted=False)
    beats = held[0, 1, target.y == 1][:, None] > held[0, 1, target.y == 0]
    delong = np.hypot(stats.sem(beats.mean(axis=0)), stats.sem(beats.mean(axis=1)))
    assert std_errors(single("roc_auc", target), held, 0)[0] == pytest.approx(delong, rel=0.005)


@pytest.mark.parametrize(("name", "classes", "positive"), [("rmse", 0, None), ("r2", 0, None), ("f1", 2, 1)])
def test_a_pooled_metrics_bootstrap_agrees_with_its_limit(name, classes, positive):
    target, held = predictions(classes, positive, rows=500)
    pooled = Scoring(METRICS[name], target, Splits.of(500, np.arange(500)[:, None]))
    np.testing.assert_allclose(std_errors(pooled, held, 0), std_errors(single(name, target), held, 0), rtol=0.12)


def test_one_row_has_no_standard_error():
    target, held = predictions(0, None, rows=1)
    assert np.isnan(std_errors(single("mse", target), held, 0)).all()
