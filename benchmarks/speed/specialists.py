"""The tools that are built for one linear job, each used as its own documentation suggests.

scikit-learn's `...CV` estimators cannot rescale within a fold, so they get numbers that were standardised once, and
compute another quantity. The others need `pip install -e '.[benchmarks]'`.
"""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from sklearn.linear_model import LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.preprocessing import StandardScaler

from benchmarks.contest import Outcome, Peer, Timing, cpu_seconds
from foldwise.numerics.arrays import Floats

_PATH_SPLITS = 2


def _values(outcome: Outcome, key: str) -> Floats:
    return np.array([params[key] for params in outcome.candidates])


def _scaled_once(make: Callable[[Outcome], Any], outcome: Outcome) -> Timing:
    x, estimator = outcome.x.to_numpy(float), make(outcome)
    with warnings.catch_warnings(action="ignore"):
        return Timing(cpu_seconds(lambda: estimator.fit(StandardScaler().fit_transform(x), outcome.y))[0])


def _ridge_cv(outcome: Outcome) -> Any:
    return RidgeCV(_values(outcome, "alpha"))


def _lasso_cv(outcome: Outcome) -> Any:
    return LassoCV(alphas=_values(outcome, "alpha"), cv=list(outcome.splits()))


def _logistic_cv(outcome: Outcome) -> Any:
    return LogisticRegressionCV(Cs=_values(outcome, "C"), l1_ratios=(0,), cv=list(outcome.splits()), scoring="accuracy")


def _cvmatrix(outcome: Outcome) -> Timing:
    """It gives each fold's scaled normal equations; one eigendecomposition of those then serves every alpha."""
    from cvmatrix import CVMatrix

    x, y, alphas = np.ascontiguousarray(outcome.x.to_numpy(float)), outcome.y, _values(outcome, "alpha")

    def search() -> Floats:
        matrices, errors = CVMatrix(scale_Y=False, ddof=0, copy=False), []
        matrices.fit(x, y)
        for _, held in outcome.splits():
            (gram, cross), (means, deviations, level, _) = matrices.training_XTX_XTY(held)
            values, vectors = np.linalg.eigh(gram)
            weights = vectors @ (vectors.T @ cross / (values[:, None] + alphas)) / deviations.T
            errors.append(((x[held] @ weights + (level - means @ weights) - y[held, None]) ** 2).mean(axis=0))
        return np.column_stack(errors)

    return Timing(*cpu_seconds(search))


def _by_paths(path: Callable[[Outcome, Floats, Floats, Floats], Floats], outcome: Outcome) -> Timing:
    """`path` gives every candidate's predictions [candidates, rows] for one scaled fold. It runs on the first few."""
    x, errors = outcome.x.to_numpy(float), np.full(outcome.errors.shape, np.nan)

    def search() -> None:
        for split, (train, held) in enumerate(islice(outcome.splits(), _PATH_SPLITS)):
            scaler = StandardScaler().fit(x[train])
            found = path(
                outcome, np.asfortranarray(scaler.transform(x[train])), outcome.y[train], scaler.transform(x[held])
            )
            errors[:, split] = ((found - outcome.y[held]) ** 2).mean(axis=1)  # For 0 and 1, the error rate.

    with warnings.catch_warnings(action="ignore"):
        few = np.asfortranarray(StandardScaler().fit_transform(x[:500]))
        path(outcome, few, outcome.y[:500], few)  # Compiling is not timed.
        seconds = cpu_seconds(search)[0]
    return Timing(seconds * errors.shape[1] / _PATH_SPLITS, errors, extrapolated=True)


def _skglm_path(outcome: Outcome, x: Floats, y: Floats, held: Floats) -> Floats:
    from skglm import Lasso

    alphas = _values(outcome, "alpha")
    order, found = np.argsort(-alphas), np.empty((len(alphas), len(held)))
    weights = Lasso(fit_intercept=False).path(x, y - y.mean(), alphas[order])[1]
    found[order] = (held @ weights).T + y.mean()
    return found


def _glum_path(outcome: Outcome, x: Floats, y: Floats, held: Floats) -> Floats:
    from glum import GeneralizedLinearRegressor

    alphas = 1 / (_values(outcome, "C") * len(y))
    order, found = np.argsort(-alphas), np.empty((len(alphas), len(held)))
    model = GeneralizedLinearRegressor(family="binomial", l1_ratio=0, alpha=alphas[order], alpha_search=True).fit(x, y)
    found[order] = model.coef_path_ @ held.T + np.reshape(model.intercept_path_, (-1, 1)) > 0
    return found


LOOSE = 5e-3
"""At its default tolerance, an iterative peer may stop this far from the minimum's E_cv."""

RIDGE_CV = Peer("RidgeCV", partial(_scaled_once, _ridge_cv))
LASSO_CV = Peer("LassoCV", partial(_scaled_once, _lasso_cv))
LOGISTIC_CV = Peer("LogisticRegressionCV", partial(_scaled_once, _logistic_cv))
CVMATRIX = Peer("cvmatrix", _cvmatrix)
SKGLM = Peer("skglm", partial(_by_paths, _skglm_path), LOOSE)
GLUM = Peer("glum", partial(_by_paths, _glum_path), LOOSE)
