"""The final model from its recipe: each member is fitted to all rows, and the fits are joined."""

from collections.abc import Sequence

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.execution.forecaster_fit import forecaster_of
from foldwise.execution.member_fit import error_in, fit_candidate
from foldwise.execution.units import Artifacts, Outcome
from foldwise.learners.sklearn_config import default_sklearn
from foldwise.model import Model
from foldwise.model.assembly import Ensemble, columns_read, joined
from foldwise.model.description import Description, input_schema
from foldwise.model.old_pipelines import as_ensemble
from foldwise.model.parts.ensemble import Member
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import library_versions
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.schemas.results import Result
from foldwise.solvers import OnFit
from foldwise.solvers.refit import reason_of


def fit_member(job_data: JobData, params: Params, artifacts: Artifacts, on_fit: OnFit) -> Outcome:
    on_fit(2)  # It has more rows than any fold, and predicts them all.
    try:
        with default_sklearn():
            fit = fit_candidate(job_data, params)
    except Exception as error:  # Whatever a learner raises is the job's answer, not a fault to retry.
        return Outcome(error=reason_of(error))
    is_needed = job_data.spec.wants_ensemble and fit.own_rows is not None
    array = artifacts.save_array(np.asarray(fit.own_rows)) if is_needed else None
    return Outcome(array=array, model=artifacts.save_model(fit.member), e_in=fit.e_in, converged=fit.converged)


def assemble_fits(job_data: JobData, recipe: ModelRecipe, fits: Sequence[Outcome], artifacts: Artifacts) -> Outcome:
    """The stored model's key, and its E_in. `fits` are in the order of the recipe's members."""
    members = [artifacts.load_model(str(fit.model)) for fit in fits]
    with default_sklearn():
        for place, member in enumerate(recipe.members):
            if not isinstance(members[place], Member):  # Release 1.0 or 1.1 fitted it before an upgrade.
                members[place] = fit_candidate(job_data, member.params).member
    model = model_of_members(job_data, recipe, members)
    return Outcome(model=artifacts.save_model(model), e_in=_e_in(job_data, model, fits, artifacts))


def rebuild(job_data: JobData, recipe: ModelRecipe, artifacts: Artifacts, on_fit: OnFit) -> Outcome:
    """A finished job's model anew, or the reason why a member could not be fitted."""
    fits, job_data = [], job_data.whole
    for member in recipe.members:
        fits.append(fit_member(job_data, member.params, artifacts, on_fit))
        if fits[-1].model is None:
            return fits[-1]
    return assemble_fits(job_data, recipe, fits, artifacts)


def fit_recipe(job_data: JobData, recipe: ModelRecipe, on_fit: OnFit = lambda fits: None) -> Model:
    """The recipe fitted to the job's rows, in this process. Whatever a learner raises is passed on."""
    members = []
    with default_sklearn():
        for member in recipe.members:
            on_fit(2)
            members.append(fit_candidate(job_data, member.params).member)
    return model_of_members(job_data, recipe, members)


def finished_model(job_data: JobData, recipe: ModelRecipe, result: Result, stored: Model | Member | Pipeline) -> Model:
    """A finished job's model, from what is stored under its key.

    Releases 1.0 and 1.1 stored a Pipeline, and a lone member's file was also the model's, so a repair leaves a member.
    """
    if isinstance(stored, Member):
        stored = model_of_members(job_data.whole, recipe, [stored])
    elif isinstance(stored, Pipeline):
        ensemble = as_ensemble(stored, job_data.plan.labels)
        stored = _described(job_data, recipe, ensemble, set(ensemble.members[0].features.names))
    return stored.validated(result)


def model_of_members(job_data: JobData, recipe: ModelRecipe, members: Sequence[Member]) -> Model:
    if job_data.spec.forecast:
        return forecaster_of(job_data, recipe, members)
    ensemble = joined(members, recipe, job_data.plan.labels, job_data.target.positive or 0)
    return _described(job_data, recipe, ensemble, columns_read(members, recipe))


def _described(job_data: JobData, recipe: ModelRecipe, ensemble: Ensemble, read: set[str]) -> Model:
    plan, spec = job_data.plan, job_data.spec
    inputs = [name for name in plan.features if name in read]
    description = Description(
        name=spec.name,
        target=spec.target,
        labels=plan.labels,
        has_probabilities=hasattr(ensemble, "predict_proba"),
        positive_label=spec.positive_label,
        weight_column=spec.weight_column,
        monotone=spec.monotone,
        profile=input_schema(job_data.table.schema, {*(inputs or plan.features), spec.target}),
        inputs=inputs,
        required=inputs or plan.features,
        limits=plan.limits,
        recipe=recipe,
        rows=len(job_data.rows),
        entries=int(max(plan.shape.size(member.params).entries for member in recipe.members)),
        versions=library_versions(recipe),
    )
    return Model(description, ensemble)


def _e_in(job_data: JobData, model: Model, fits: Sequence[Outcome], artifacts: Artifacts) -> float | None:
    """A lone member, or a plain weighted mean, needs only what the members have already predicted."""
    recipe, prediction_format = model.recipe, job_data.plan.prediction_format
    is_mean = not (recipe.calibrator or recipe.costs) and recipe.threshold is None
    if job_data.spec.forecast or (is_mean and len(fits) == 1):
        return fits[0].e_in
    if not is_mean or not all(fit.array for fit in fits):
        rows = job_data.table.data.select(model.expected.names).take(job_data.rows[job_data.e_in_rows])
        return error_in(job_data, model.scores(rows, prediction_format))
    members = np.array([artifacts.load_array(str(fit.array)) for fit in fits])
    mean = np.tensordot([member.weight for member in recipe.members], members, 1)
    if classes := prediction_format.classes:
        mean = prediction_format.of_probabilities(prediction_format.by_class(mean, True), np.arange(classes))
    return error_in(job_data, mean)
