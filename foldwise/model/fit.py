"""A member of g: one candidate fitted to all rows, as a Pipeline of stock scikit-learn parts."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from foldwise.arrays import Floats, Ints
from foldwise.learners import Estimator, Training, learner_of
from foldwise.model.labels import can_be_fitted_to, label_array, relabelled, with_codes
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.arrays import MAX_LEVELS
from foldwise.preprocessing.stock.builder import Preprocessing
from foldwise.preprocessing.stock.fold import preprocessing_of, training_of, transformed_target
from foldwise.preprocessing.stock.step import Branch, Term
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params, finite_or_none
from foldwise.solvers.least_squares.final_fit import GramFit, from_gram_matrix
from foldwise.solvers.neighbours import own_row_predictions
from foldwise.solvers.refit import finite, fit_learner


@dataclass(frozen=True)
class MemberFit:
    pipeline: Pipeline
    e_in: float | None
    converged: bool = True
    own_rows: Floats | None = None
    """Its predictions [width, rows] for the job's `e_in_rows`, unless E_in was found without them."""


def fit_model(job_data: JobData, params: Params) -> MemberFit:
    with warnings.catch_warnings(action="ignore"):
        shares_work = job_data.spec.solver == "auto"
        if shares_work and (gram := from_gram_matrix(job_data.main.context, params, job_data.metric)):
            return MemberFit(_around_gram_fit(job_data, params, gram), finite_or_none(gram.e_in))
        pipeline, own_rows, converged = _plain_fit(job_data, params)
    return MemberFit(pipeline, error_in(job_data, own_rows), converged, own_rows)


def error_in(job_data: JobData, own_rows: Floats) -> float | None:
    """E_in, from predictions [width, rows] for the job's `e_in_rows`."""
    return finite_or_none(job_data.metric.error(job_data.target.take(job_data.e_in_rows), own_rows[None])[0])


def terms_of(job_data: JobData, member: Pipeline, params: Params) -> list[Term]:
    """What each entry of z is, in one of `FinalModel.members`."""
    if len(member) == 1:
        return []
    data = job_data.training_data.only(member[0].feature_names_in_)
    return preprocessing_of(params, data).terms(data, member)


def _plain_fit(job_data: JobData, params: Params) -> tuple[Pipeline, Floats, bool]:
    data, labels = job_data.training_data, job_data.plan.labels
    transformer, y = transformed_target(preprocessing_of(params, data), data.target.y)
    if learner_of(params).reads_features:
        found = _preprocessed_numbers(job_data, params, y) or _preprocessed(data, params, y, job_data.e_in_rows)
        preprocessor, training, z = found
        steps = preprocessor.steps
    else:
        steps, training = [], training_of(data, np.zeros((len(data), 1)), y, data.target.weights)
        z = training.z[job_data.e_in_rows]
    given = label_array(labels) if labels and can_be_fitted_to(labels) else None
    estimator, converged = fit_learner(replace(training, labels=given), params)
    if labels and given is None:
        estimator = relabelled(estimator, labels)
    own_rows = _on_own_rows(job_data, with_codes(estimator, labels), training, z, params)
    if not steps and "n_features_in_" in vars(estimator):  # It takes a table of any width.
        del estimator.n_features_in_
    pipeline = Pipeline([*steps, ("learner", estimator)])
    if transformer is not None:
        own_rows = transformer.inverse_transform(own_rows.T).T
        pipeline = _in_target_units(pipeline, transformer, data.target.y)
    return pipeline, finite(own_rows), converged


def _preprocessed(data: TrainingData, params: Params, y: Any, scored: Ints | slice) -> tuple[Pipeline, Training, Any]:
    """The fitted steps, what the learner is fitted to, and z as g will make it of the rows that are `scored`."""
    steps, rows = preprocessing_of(params, data), np.arange(len(data))
    branches, preprocessor = steps.branches(data), steps.pipeline(data, rows)
    frame = data.frame({name for branch in branches for name in branch.column_names})
    z = preprocessor.fit_transform(frame, y)
    if len(preprocessor) > 1 and (used := _columns_in_use(steps, data, preprocessor, params)) < set(frame):
        # Each term's F statistic is its own, so the same terms win among fewer, and g asks for fewer columns.
        return _preprocessed(data.only(used), params, y, scored)
    columns = preprocessor["columns"]
    widths = [
        columns.output_indices_[branch.name].stop - columns.output_indices_[branch.name].start for branch in branches
    ]
    training = training_of(
        data, z, y, data.target.weights, branches, widths, [part for _, part in preprocessor.steps[1:]]
    )
    for branch in branches:
        for stage in branch.stages:
            if stage.depends_on_rows:
                kept = stage.make(None).get_params(deep=False)
                columns.named_transformers_[branch.name][stage.name].set_params(**kept)
                columns.set_params(**{f"{branch.name}__{stage.name}": stage.make(None)})
    return preprocessor, training, _as_new_rows(preprocessor, branches, frame.iloc[scored], z[scored])


def _preprocessed_numbers(job_data: JobData, params: Params, y: Any) -> tuple[Pipeline, Training, Any] | None:
    """The same for a table of numbers with no gaps, which need not be copied into a frame, parsed and imputed."""
    data = job_data.training_data
    steps = preprocessing_of(params, data)
    branches = steps.branches(data)
    if [branch.name for branch in branches] != ["numbers"] or steps.stages(data) or len(data.incomplete):
        return None
    preprocessor, z = _fitted_to_medians(job_data, params), data.numbers_of(np.arange(len(data)))
    for stage in branches[0].stages:
        if not stage.is_only_for_new_rows:
            z = preprocessor["columns"].named_transformers_["numbers"][stage.name].fit_transform(z, y)
    return preprocessor, training_of(data, z, y, data.target.weights, branches, [z.shape[1]]), z[job_data.e_in_rows]


def _as_new_rows(preprocessor: Pipeline, branches: list[Branch], frame: pd.DataFrame, z: Any) -> Any:
    """z of training rows, with cross-fitted terms replaced. Making text's terms again would take as long as the fit."""
    cross_fitted = [branch for branch in branches if any(stage.is_cross_fitted for stage in branch.stages)]
    if not cross_fitted:
        return z
    if len(preprocessor) > 1 or sparse.issparse(z):
        return preprocessor.transform(frame)
    columns, z = preprocessor["columns"], z.copy()
    for branch in cross_fitted:
        part = columns.named_transformers_[branch.name]
        z[:, columns.output_indices_[branch.name]] = part.transform(frame[branch.columns])
    return z


def _columns_in_use(steps: Preprocessing, data: TrainingData, preprocessor: Pipeline, params: Params) -> set[str]:
    if not all(hasattr(part, "get_support") for _, part in preprocessor.steps[1:]):
        return set(preprocessor[0].feature_names_in_)
    used = {name for term in steps.terms(data, preprocessor) for name in term.columns}
    # `terms` counts from the first number, so it would keep other terms of fewer numbers.
    return used | set(data.number_names) if params.get("terms") else used


def _on_own_rows(job_data: JobData, estimator: Estimator, training: Training, z: Any, params: Params) -> Floats:
    prediction_format = job_data.plan.prediction_format
    if job_data.spec.solver == "auto":
        with suppress(MemoryError):
            if (found := own_row_predictions(training, z, params, prediction_format)) is not None:
                return found
    return prediction_format.of_estimator(estimator, z)


def _in_target_units(pipeline: Pipeline, transformer: Any, y: Floats) -> Pipeline:
    """Fitted around the frozen Pipeline, as the wrappers of `assembly` are."""
    wrapper = TransformedTargetRegressor(FrozenEstimator(pipeline), transformer=transformer, check_inverse=False)
    wrapper.fit(np.zeros((len(y), 1)), y)
    return Pipeline([("target", wrapper.set_params(regressor=clone(pipeline)))])


def _around_gram_fit(job_data: JobData, params: Params, fit: GramFit) -> Pipeline:
    """The same steps as ever, with the scaler fitted to two rows that have the table's means and spreads."""
    data, preprocessor = job_data.training_data, _fitted_to_medians(job_data, params)
    parts = preprocessor["columns"].named_transformers_
    parts["numbers"]["scale"].fit(np.array([fit.means - fit.deviations, fit.means + fit.deviations]))
    if max(data.levels, default=0) >= MAX_LEVELS:  # Which levels are the rarest depends on every row.
        parts["categories"].fit(data.frame(set(data.category_names)))
    return Pipeline([*preprocessor.steps, ("learner", fit.estimator)])


def _fitted_to_medians(job_data: JobData, params: Params) -> Pipeline:
    """The steps, fitted to a few rows that have every level and the medians. What else they learn is still to fit."""
    data = job_data.training_data
    rows = _rows_with_every_level(data.codes.T)
    few = pd.DataFrame(np.tile(job_data.medians, (len(rows), 1)), columns=pd.Index(data.number_names))
    if data.category_names:
        few = pd.concat([few, data.frame(set(data.category_names), rows)], axis=1)[list(data.profiles)]
    return preprocessing_of(params, data).pipeline(data).fit(few)


def _rows_with_every_level(codes: Sequence[Ints] | Ints) -> Ints:
    return np.unique(np.concatenate([[0], *(np.unique(column, return_index=True)[1] for column in codes)]))
