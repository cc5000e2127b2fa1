"""g from its recipe: each member is fitted to all rows, and the fits are assembled."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline

from foldwise.execution.units import Artifacts, Outcome
from foldwise.model import Model
from foldwise.model.assembly import assemble
from foldwise.model.description import Description, Validation, input_schema
from foldwise.model.final import FinalModel
from foldwise.model.fit import error_in, fit_model
from foldwise.model.inputs import required_columns
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import library_versions
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.schemas.results import Result
from foldwise.solvers import OnFit
from foldwise.solvers.refit import reason_of


def default_sklearn() -> AbstractContextManager[None]:
    """The caller's `sklearn.set_config` must change neither a result nor g."""
    context: AbstractContextManager[None] = config_context(
        transform_output="default", enable_metadata_routing=False, array_api_dispatch=False
    )
    return context


def fit_member(job_data: JobData, params: Params, artifacts: Artifacts, on_fit: OnFit) -> Outcome:
    on_fit(2)  # It has more rows than any fold, and predicts them all.
    try:
        with default_sklearn():
            fit = fit_model(job_data, params)
    except Exception as error:  # Whatever a learner raises is the job's answer, not a fault to retry.
        return Outcome(error=reason_of(error))
    is_needed = job_data.spec.wants_ensemble and fit.own_rows is not None
    array = artifacts.save_array(np.asarray(fit.own_rows)) if is_needed else None
    return Outcome(array=array, model=artifacts.save_model(fit.pipeline), e_in=fit.e_in, converged=fit.converged)


def assemble_fits(job_data: JobData, recipe: ModelRecipe, fits: Sequence[Outcome], artifacts: Artifacts) -> Outcome:
    """The key of g, and its E_in. `fits` are in the order of the recipe's members."""
    if recipe == ModelRecipe.alone(recipe.members[0].index, recipe.members[0].params):
        return fits[0]
    with default_sklearn():
        g = assemble(job_data, recipe, [artifacts.load_model(str(fit.model)) for fit in fits])
        return Outcome(model=artifacts.save_model(g.pipeline), e_in=_e_in(job_data, g, fits, artifacts))


def rebuild(
    job_data: JobData, recipe: ModelRecipe, artifacts: Artifacts, on_fit: OnFit, result: Result | None = None
) -> Outcome:
    """A finished job's g anew, or the reason why a member could not be fitted."""
    fits = []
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
            members.append(fit_model(job_data, member.params).pipeline)
        return described(job_data, recipe, assemble(job_data, recipe, members).pipeline)


def described(job_data: JobData, recipe: ModelRecipe, pipeline: Pipeline, result: Result | None = None) -> Model:
    """The fitted Pipeline with all that it needs to know of its job."""
    plan, spec = job_data.plan, job_data.spec
    required = required_columns(job_data, pipeline, recipe)
    description = Description(
        name=spec.name,
        target=spec.target,
        labels=plan.labels,
        positive_label=spec.positive_label,
        weight_column=spec.weight_column,
        profile=input_schema(job_data.table.schema, {*required, spec.target}),
        inputs=required if FinalModel(pipeline, recipe, plan.labels).inputs else [],
        required=required,
        limits=plan.limits,
        recipe=recipe,
        rows=len(job_data.rows),
        entries=int(max(plan.shape.size(member.params).entries for member in recipe.members)),
        versions=library_versions(recipe),
        validation=result and Validation.of(result),
    )
    model = Model(description, pipeline)
    model.job = job_data, result
    return model


def finished_model(job_data: JobData, recipe: ModelRecipe, result: Result, stored: Model | Pipeline) -> Model:
    """A finished job's model. Releases 1.0 and 1.1 stored only its Pipeline, so the job gives the rest."""
    return stored if isinstance(stored, Model) else described(job_data, recipe, stored, result)


def _e_in(job_data: JobData, g: FinalModel, fits: Sequence[Outcome], artifacts: Artifacts) -> float | None:
    """A plain weighted mean needs only what its members have already predicted."""
    recipe, prediction_format = g.recipe, job_data.plan.prediction_format
    if len(fits) == 1 or recipe.calibrator or recipe.threshold is not None or not all(fit.array for fit in fits):
        frame = job_data.table.data.select(job_data.plan.features).take(job_data.rows[job_data.e_in_rows])
        return error_in(job_data, g.predict(frame.to_pandas(), prediction_format))
    members = np.array([artifacts.load_array(str(fit.array)) for fit in fits])
    mean = np.tensordot([member.weight for member in recipe.members], members, 1)
    if classes := prediction_format.classes:
        mean = prediction_format.of_probabilities(prediction_format.by_class(mean, True), np.arange(classes))
    return error_in(job_data, mean)
