"""A model of release 1.0 or 1.1 with today's steps before its own learners, so that it exports in every format."""

from contextlib import suppress

import numpy as np

from foldwise.errors import InvalidInput
from foldwise.execution.final_fit import model_of_members
from foldwise.execution.member_fit import steps_of
from foldwise.learners.sklearn_config import default_sklearn
from foldwise.model import Model
from foldwise.model.old_pipelines import old_learners, old_pipeline
from foldwise.model.parts.ensemble import Member
from foldwise.planning.job_data import JobData

_COMPARED_ROWS = 2_000
_TOLERANCE = 1e-9


def with_new_steps(job_data: JobData, model: Model) -> Model:
    """The model as it is, unless it is an old one and then predicts its training rows as it did."""
    if (old := old_pipeline(model.ensemble)) is None:
        return model
    with suppress(InvalidInput), default_sklearn():
        fits = (steps_of(job_data, member.params, slice(0)) for member in model.recipe.members)
        members = [
            Member(fit.features, learner, fit.target) for fit, learner in zip(fits, old_learners(old), strict=True)
        ]
        renewed = model_of_members(job_data, model.recipe, members)
        rows = job_data.table.data.take(job_data.rows[np.s_[:: 1 + len(job_data.rows) // _COMPARED_ROWS]])
        if not model.predict(rows).difference(renewed.predict(rows), _TOLERANCE):
            validation = {"validation": model.description.validation}
            return Model(renewed.description.model_copy(update=validation), renewed.ensemble)
    return model
