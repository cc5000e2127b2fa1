"""The everyday peer: GridSearchCV over a Pipeline, written from what a spec means and not from the engine."""

import warnings
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn import dummy, ensemble, linear_model, neighbors, svm, tree
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from benchmarks.contest import Outcome, Peer, Timing, cpu_seconds
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params

_ESTIMATORS = {  # For regression, and for classes.
    "constant": (dummy.DummyRegressor, dummy.DummyClassifier),
    "ridge": (linear_model.Ridge, linear_model.RidgeClassifier),
    "lasso": (linear_model.Lasso, None),
    "elastic_net": (linear_model.ElasticNet, None),
    "logistic_regression": (None, linear_model.LogisticRegression),
    "knn": (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
    "svm": (svm.SVR, svm.SVC),
    "decision_tree": (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
    "random_forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
    "extra_trees": (ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier),
    "gradient_boosting": (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
    "hist_gradient_boosting": (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
}


def stock_estimator(params: Params, classes: bool) -> Any:
    """The candidate's learner, with scikit-learn's defaults for all that it does not say."""
    estimator = _ESTIMATORS[params["learner"]][classes]()
    fixed = {
        name: value for name, value in {"random_state": 0, "algorithm": "brute"}.items() if hasattr(estimator, name)
    }
    return estimator.set_params(
        **fixed, **{name: value for name, value in params.items() if name not in ("learner", "transform")}
    )


def converged_logistic(params: Params, classes: bool) -> Any:
    """scikit-learn's default stops so far from the minimum that a few rows get another class."""
    return stock_estimator(params, classes).set_params(solver="newton-cholesky", tol=1e-12)


def preprocessing(x: pd.DataFrame, transform: str = "linear") -> Any:
    """No more steps than the table needs."""
    numbers = list(x.select_dtypes("number"))
    scaling = StandardScaler()
    if x[numbers].isna().any(axis=None):
        scaling = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), scaling)
    if transform != "linear":
        scaling = make_pipeline(scaling, PolynomialFeatures({"quadratic": 2}[transform], include_bias=False))
    if len(numbers) == x.shape[1]:
        return scaling
    levels = OneHotEncoder(handle_unknown="ignore", max_categories=100, sparse_output=False)
    return ColumnTransformer(
        [("numbers", scaling, numbers), ("categories", levels, list(x.columns.drop(numbers, errors="ignore")))]
    )


def searched(
    outcome: Outcome,
    chosen: Sequence[int],
    splits: int,
    estimator: Callable[[Params, bool], Any] = stock_estimator,
    jobs: int | None = None,
) -> Callable[[], Any]:
    """A call that fits the chosen candidates on the first splits, and returns the finished search."""
    grid = [
        {
            "columns": [preprocessing(outcome.x, params.get("transform", "linear"))],
            "learner": [estimator(params, outcome.classes)],
        }
        for params in (outcome.candidates[index] for index in chosen)
    ]
    steps = preprocessing(outcome.x)
    x = outcome.x if isinstance(steps, ColumnTransformer) else outcome.x.to_numpy(float)  # Arrays split faster.
    search = GridSearchCV(
        Pipeline([("columns", steps), ("learner", grid[0]["learner"][0])]),
        grid,
        scoring="accuracy" if outcome.classes else "neg_mean_squared_error",
        cv=list(islice(outcome.splits(), splits)),
        refit=False,
        error_score="raise",
        n_jobs=jobs,
    )

    def fit() -> Any:
        with warnings.catch_warnings(action="ignore"):
            return search.fit(x, outcome.y)

    return fit


def errors_of(search: Any, outcome: Outcome, chosen: Sequence[int]) -> Floats:
    errors = np.full(outcome.errors.shape, np.nan)
    for split in range(search.n_splits_):
        errors[chosen, split] = outcome.classes - search.cv_results_[f"split{split}_test_score"]
    return errors


def whole_job(seconds: float, search: Any, outcome: Outcome, chosen: range) -> Timing:
    """Scale the time of some fits up to every candidate on every split, and add one fit of the winner.

    Logistic regression is timed at its defaults, and its errors are those of a second, converged fit on a few splits.
    """
    fitting = search.cv_results_["mean_fit_time"]
    winner = fitting[chosen.index(outcome.best)] if outcome.best in chosen else fitting.mean()
    refit = winner / (search.n_splits_ * (fitting + search.cv_results_["mean_score_time"]).sum())
    times = outcome.errors.size / (len(chosen) * search.n_splits_)
    errors = errors_of(search, outcome, chosen)
    if logistic := [index for index in chosen if outcome.candidates[index]["learner"] == "logistic_regression"]:
        converged = searched(outcome, logistic, min(search.n_splits_, 2), converged_logistic)()
        errors[logistic] = errors_of(converged, outcome, logistic)[logistic]
    return Timing(seconds * (times + refit), errors, times > 1)


def grid_search(
    splits: int,
    every: int = 1,
    tolerance: float = 1e-8,
    estimator: Callable[[Params, bool], Any] = stock_estimator,
) -> Peer:
    """It runs one candidate in `every`, on the first `splits` splits."""

    def run(outcome: Outcome) -> Timing:
        chosen = range(every // 2, len(outcome.candidates), every)
        return whole_job(*cpu_seconds(searched(outcome, chosen, splits, estimator)), outcome, chosen)

    return Peer("GridSearchCV", run, tolerance)
