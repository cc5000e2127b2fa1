"""A forecast's final model, from its fitted members and the job's series."""

from collections.abc import Sequence
from typing import cast

from foldwise.forecasting.fitted import FittedForecast
from foldwise.model.assembly import Ensemble
from foldwise.model.description import Description, input_schema
from foldwise.model.forecaster import Forecaster
from foldwise.model.parts.ensemble import Member
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import library_versions
from foldwise.planning.job_data import JobData


def forecaster_of(job_data: JobData, recipe: ModelRecipe, members: Sequence[Member]) -> Forecaster:
    spec, backtests, layout = job_data.spec, job_data.backtests, job_data.backtests.layout
    needed = {layout.forecast.time_column, *layout.forecast.series, *layout.forecast.known}
    inputs = [name for name in job_data.table.data.column_names if name in needed]
    description = Description(
        name=spec.name,
        target=spec.target,
        labels=None,
        has_probabilities=False,
        positive_label=None,
        weight_column=None,
        profile=input_schema(job_data.table.schema, {*inputs, *layout.columns, spec.target}),
        inputs=inputs,
        required=inputs,
        limits=job_data.plan.limits,
        recipe=recipe,
        rows=len(job_data.rows),
        entries=len(inputs),
        versions=library_versions(recipe),
        forecast=spec.forecast,
    )
    methods, weights = [member.learner for member in members], [member.weight for member in recipe.members]
    fitted = FittedForecast(layout, backtests.panel, backtests.ahead, methods, weights, recipe.band)
    return Forecaster(description, cast(Ensemble, fitted))
