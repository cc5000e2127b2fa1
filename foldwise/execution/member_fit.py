"""One candidate fitted to all of a job's rows, as a member of the final model."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.forecasting.methods import fit_method
from foldwise.learners import Estimator, Training, learner_of
from foldwise.model.labels import can_be_fitted_to, label_array, with_codes
from foldwise.model.parts.ensemble import Member
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.fitted import FittedSteps, fit_features, fit_steps
from foldwise.preprocessing.fold import preprocessing_of, training_of, transformed_target
from foldwise.schemas.base import Params, finite_or_none
from foldwise.solvers.least_squares.final_fit import from_gram_matrix
from foldwise.solvers.neighbours import own_row_predictions
from foldwise.solvers.refit import finite, fit_learner


@dataclass(frozen=True)
class MemberFit:
    member: Member
    e_in: float | None
    converged: bool = True
    own_rows: Floats | None = None
    """Its predictions [width, rows] for the job's `e_in_rows`, unless E_in was found without them."""


def fit_candidate(job_data: JobData, params: Params) -> MemberFit:
    if job_data.spec.forecast:
        return MemberFit(Member(None, fit_method(job_data.backtests.panel, params, job_data.spec.seed)), None)
    with warnings.catch_warnings(action="ignore"):
        shares_work = job_data.spec.solver == "auto"
        if shares_work and (gram := from_gram_matrix(job_data.main.context, params, job_data.metric)):
            member = Member(fit_features(params, job_data.training_data), gram.estimator)
            return MemberFit(member, finite_or_none(gram.e_in))
        steps, labels = steps_of(job_data, params, job_data.e_in_rows), job_data.plan.labels
        labels = labels if labels and can_be_fitted_to(labels) else None
        learner, converged = fit_learner(
            replace(steps.training, labels=label_array(labels) if labels else None), params
        )
        own_rows = _on_own_rows(job_data, with_codes(learner, labels), steps.training, steps.z, params)
        own_rows = finite(own_rows if steps.target is None else steps.target.inverse_transform(own_rows))
    return MemberFit(Member(steps.features, learner, steps.target), error_in(job_data, own_rows), converged, own_rows)


def steps_of(job_data: JobData, params: Params, scored: Ints | slice) -> FittedSteps:
    """The candidate's steps, fitted. A learner that reads no features has none, and is given a column of zeros."""
    data = job_data.training_data
    if learner_of(params).reads_features:
        return fit_steps(params, data, scored)
    (target, y), z = transformed_target(preprocessing_of(params, data), data.target.y), np.zeros((len(data), 1))
    features: Any = None
    return FittedSteps(features, target, training_of(data, z, y, data.target.weights), z[scored])


def error_in(job_data: JobData, own_rows: Floats) -> float | None:
    """E_in, from predictions [width, rows] for the job's `e_in_rows`."""
    return finite_or_none(job_data.metric.error(job_data.target.take(job_data.e_in_rows), own_rows[None])[0])


def _on_own_rows(job_data: JobData, estimator: Estimator, training: Training, z: Any, params: Params) -> Floats:
    prediction_format = job_data.plan.prediction_format
    if job_data.spec.solver == "auto":
        with suppress(MemoryError):
            if (found := own_row_predictions(training, z, params, prediction_format)) is not None:
                return found
    return prediction_format.of_estimator(estimator, z)
