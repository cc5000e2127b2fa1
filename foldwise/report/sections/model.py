"""What a model relies on, as far as that can be seen with no further fit: a linear model's weights."""

import numpy as np

from foldwise.execution.old_models import with_new_steps
from foldwise.model import Model
from foldwise.model.old_pipelines import old_learners, old_pipeline
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.polynomial import Transform
from foldwise.report.formatting import quoted
from foldwise.schemas.report import ModelSection, NamedValue, RankedValues

SHOWN = 10
_UNMEASURED = (
    "To see which columns matter, ask for the job's reasons: `--reasons` on the command line, `reasons()` in Python, "
    "or its page in the workbench. The report shows them from then on."
)
_SCALES = {"standard": "standardised numbers", "minmax": "numbers mapped onto [−1, 1]", "none": "unscaled numbers"}


def model_section(job_data: JobData, g: Model) -> ModelSection:
    if g.description.forecast:
        return ModelSection(weights=None, note="It holds the series' history, and forecasts from newer rows too.")
    if not g.inputs:
        return ModelSection(weights=None, note="The model is a constant: it reads no column.")
    weights = _weights(job_data, g)
    return ModelSection(weights=weights, note="" if weights else _UNMEASURED)


def _weights(job_data: JobData, g: Model) -> RankedValues | None:
    member, params = g.ensemble.members[0], g.recipe.members[0].params
    if (
        (old := old_pipeline(g.ensemble)) is not None
        and len(g.recipe.members) == 1
        and hasattr(old_learners(old)[0], "coef_")
    ):
        member = with_new_steps(job_data, g).ensemble.members[0]
    if len(g.recipe.members) > 1 or not hasattr(member.learner, "coef_"):
        return None
    coefficients, names = member.learner.coef_, [term.name for term in member.features.terms()]
    weights = np.atleast_2d(np.asarray(coefficients.toarray() if hasattr(coefficients, "toarray") else coefficients))
    if weights.shape[1] != len(names):
        return None
    caption = f"The weights apply to {_SCALES[Transform.of(params, 1).scale]}. " * bool(job_data.number_names)
    caption += "Other columns have a weight for each term that is made of them. " * (g.inputs != job_data.number_names)
    if len(weights) > 1:
        caption += "Each term has several weights, and this is their root mean square."
        return _ranked(names, np.sqrt((weights**2).mean(axis=0)), "Size of the weights", caption)
    signs = [f"towards {quoted(str(label))}" for label in g.labels[::-1]] if g.labels else None
    if zeros := int((weights == 0).sum()):
        caption += f"Exactly zero: {zeros:,} of {weights.size:,}."
    return _ranked(names, weights[0], "Weight", caption, signs or ["raises the prediction", "lowers it"])


def _ranked(
    names: list[str], values: Floats, measure: str, caption: str, signs: list[str] | None = None
) -> RankedValues:
    values = np.nan_to_num(values, posinf=0, neginf=0)
    places = np.argsort(-np.abs(values), kind="stable")[: min(SHOWN, np.count_nonzero(values) or SHOWN)]
    largest = [NamedValue(name=names[place], value=values[place]) for place in places]
    return RankedValues(measure=measure, caption=caption.strip(), count=len(values), largest=largest, signs=signs)
