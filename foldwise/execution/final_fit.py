"""g from its recipe: each member is fitted to all rows, and the fits are assembled."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
from sklearn import config_context

from foldwise.execution.units import Artifacts, Outcome
from foldwise.model.assembly import assemble
from foldwise.model.final import FinalModel
from foldwise.model.fit import fit_model
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params, finite_or_none
from foldwise.solvers import OnFit
from foldwise.solvers.refit import reason_of

_MOST_E_IN_ROWS = 5_000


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
    return Outcome(model=artifacts.save_model(fit.pipeline), e_in=fit.e_in, converged=fit.converged)


def assemble_fits(job_data: JobData, recipe: ModelRecipe, fits: Sequence[Outcome], artifacts: Artifacts) -> Outcome:
    """The key of g, and its E_in. `fits` are in the order of the recipe's members."""
    if recipe == ModelRecipe.alone(recipe.members[0].index, recipe.members[0].params):
        return fits[0]
    with default_sklearn():
        g = assemble(job_data, recipe, [artifacts.load_model(str(fit.model)) for fit in fits])
        return Outcome(model=artifacts.save_model(g.pipeline), e_in=_e_in(job_data, g))


def rebuild(job_data: JobData, recipe: ModelRecipe, artifacts: Artifacts, on_fit: OnFit) -> Outcome:
    """A finished job's g anew, or the reason why a member could not be fitted."""
    fits = []
    for member in recipe.members:
        fits.append(fit_member(job_data, member.params, artifacts, on_fit))
        if fits[-1].model is None:
            return fits[-1]
    return assemble_fits(job_data, recipe, fits, artifacts)


def _e_in(job_data: JobData, g: FinalModel) -> float | None:
    """On a sample of a large table, since every member would predict every row again."""
    count = len(job_data.rows)
    sample = np.sort(np.random.default_rng(job_data.spec.seed).choice(count, min(count, _MOST_E_IN_ROWS), False))
    frame = job_data.table.data.select(job_data.plan.features).take(job_data.rows[sample]).to_pandas()
    predicted = g.predict(frame, job_data.plan.prediction_format)
    return finite_or_none(job_data.metric.error(job_data.target.take(sample), predicted[None])[0])
