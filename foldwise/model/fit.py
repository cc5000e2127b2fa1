"""g: a candidate fitted to all rows, as a Pipeline of stock scikit-learn parts."""

import warnings
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from foldwise.arrays import Floats
from foldwise.learners import Estimator, Training, learner_of
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.arrays import MAX_LEVELS, medians
from foldwise.preprocessing.polynomial import steps_of
from foldwise.resampling.fold import Fold
from foldwise.schemas.base import Params, finite_or_none
from foldwise.solvers.neighbours import voted
from foldwise.solvers.refit import finite, fit_candidate
from foldwise.solvers.whole import WholeFit, from_moments

_MANY_NEIGHBOURS = 2_000


def fit_model(job_data: JobData, params: Params) -> tuple[Pipeline, float | None, bool]:
    """g, its E_in, and whether the fit converged."""
    reads_features = learner_of(params).reads_features
    with warnings.catch_warnings(action="ignore"):
        fit = from_moments(job_data.main.context, params, job_data.metric) if job_data.spec.solver == "auto" else None
        fit = fit or _plain_fit(job_data, params)
        steps = [("columns", _columns(job_data, fit.scaler, params))] if reads_features else []
    estimator = fit.estimator
    if labels := job_data.plan.labels:
        estimator = relabelled(estimator, np.array(labels, object if isinstance(labels[0], str) else None))
    if not reads_features:  # It takes a table of any width.
        del estimator.n_features_in_
    return Pipeline([*steps, ("learner", estimator)]), finite_or_none(fit.e_in), fit.converged


def _plain_fit(job_data: JobData, params: Params) -> WholeFit:
    """By the very code that refits a fold."""
    fold = Fold(job_data.training_data, np.arange(len(job_data.training_data)), np.empty(0, np.intp))
    estimator, _, converged = fit_candidate(fold, params)
    if learner_of(params).reads_features:
        training, scaler = fold.transformed(params)[0], fold.scaled(job_data.plan.shape.transform(params).scale)[0]
    else:
        training, scaler = fold.featureless()[0], None
    held = finite(_on_own_rows(job_data, estimator, training, params))
    return WholeFit(estimator, scaler, job_data.metric.error(job_data.target, held[None])[0], converged)


def _on_own_rows(job_data: JobData, estimator: Estimator, training: Training, params: Params) -> Floats:
    """For neighbours this is as much work as all the folds, so it is worth their solver's quicker search."""
    if params["learner"] == "knn" and job_data.spec.solver == "auto" and len(training.y) >= _MANY_NEIGHBOURS:
        with suppress(MemoryError):
            if np.isfinite(held := voted(training, training.z, [params], job_data.plan.prediction_format)).all():
                return np.asarray(held[0])
    return job_data.plan.prediction_format.of_estimator(estimator, training.z)


def relabelled(estimator: Estimator, labels: Any) -> Estimator:
    """The same classifier, answering with other labels in the same order."""
    estimator = copy(estimator)
    estimator.classes_ = labels
    if hasattr(estimator, "_label_binarizer"):
        estimator._label_binarizer = copy(estimator._label_binarizer)
        estimator._label_binarizer.classes_ = labels
    return estimator


def _columns(job_data: JobData, scaler: Any | None, params: Params) -> ColumnTransformer:
    """Fitted on just enough rows to show every level, then given the imputer and the scaler of all rows."""
    training_data, parts = job_data.training_data, []
    if job_data.number_names:
        steps = [("impute", FunctionTransformer(_zeros)), *steps_of(job_data.plan.shape.transform(params))]
        parts.append(("numbers", Pipeline(steps), job_data.number_names))
    if job_data.category_names:
        # A missing level is None or NaN, depending on how a DataFrame was made; the encoder would tell them apart.
        missing = SimpleImputer(missing_values=pd.NA, strategy="constant", fill_value=np.nan, keep_empty_features=True)
        encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_LEVELS, sparse_output=False)
        parts.append(("categories", Pipeline([("missing", missing), ("one_hot", encoder)]), job_data.category_names))
    columns = ColumnTransformer(parts).fit(_every_level(job_data))
    if job_data.number_names:
        fitted = [("impute", _median_imputer(job_data)), *([("scale", scaler)] if scaler else [])]
        columns.named_transformers_["numbers"].steps[:1] = fitted
        columns.transformers[0][1].steps[:1] = [(name, clone(step)) for name, step in fitted]
    if max(training_data.levels, default=0) >= MAX_LEVELS:  # Which levels are the rarest depends on every row.
        categories = columns.named_transformers_["categories"]
        levels = job_data.table.data.select(job_data.category_names).take(job_data.rows).to_pandas()
        categories["one_hot"].fit(categories["missing"].transform(levels))
    return columns


def _every_level(job_data: JobData) -> pd.DataFrame:
    """A few rows of the features. Their numbers are not read."""
    features = job_data.plan.features
    if not job_data.category_names:
        return pd.DataFrame(np.zeros((1, len(features))), columns=pd.Index(features, dtype=object))
    firsts = [np.unique(codes, return_index=True)[1] for codes in job_data.training_data.codes.T]
    rows = job_data.rows[np.unique(np.concatenate(firsts))]
    return pd.DataFrame(job_data.table.data.select(features).take(rows).to_pandas())


def _zeros(frame: pd.DataFrame) -> Floats:
    """Stands in for the imputer, whose checks of a DataFrame take longer than a small job's folds."""
    return np.zeros(frame.shape)


def _median_imputer(job_data: JobData) -> SimpleImputer:
    if len(job_data.rows) < job_data.table.profile.rows:
        found = medians(job_data.training_data.columns, np.arange(len(job_data.number_names)))
    else:
        profiled = {column.name: column.median for column in job_data.table.profile.columns}
        found = np.array([profiled[name] for name in job_data.number_names], float)
    imputer = copy(_fitted_imputer())
    imputer.statistics_, imputer.n_features_in_ = found, len(found)
    imputer.feature_names_in_ = np.array(job_data.number_names, object)
    return imputer


@cache
def _fitted_imputer() -> SimpleImputer:
    return SimpleImputer(strategy="median", keep_empty_features=True).fit(np.zeros((1, 1)))


def z_of(model: Pipeline, frame: pd.DataFrame) -> Floats:
    """What g's learner sees of these rows."""
    return np.asarray(model[:-1].transform(frame)) if len(model) > 1 else np.zeros((len(frame), 1))
