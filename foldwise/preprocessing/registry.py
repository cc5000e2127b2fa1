"""Every step, in the order in which its terms stand in z."""

from functools import cache

from foldwise.learners import Learner, Parameter
from foldwise.preprocessing.categories import Categories
from foldwise.preprocessing.dates import Dates
from foldwise.preprocessing.identifiers import RareIdentifiers
from foldwise.preprocessing.numbers import Numbers
from foldwise.preprocessing.pairs import CategoryPairs, NumberPairs, NumbersByCategory
from foldwise.preprocessing.polynomial import TRANSFORM_PARAMETERS
from foldwise.preprocessing.quantities import Quantities
from foldwise.preprocessing.selection import SelectTerms
from foldwise.preprocessing.step import FeatureShape, Step
from foldwise.preprocessing.target_transform import TargetTransform
from foldwise.preprocessing.text import Text
from foldwise.preprocessing.text_counts import TextCounts
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import ColumnType

STEPS: list[Step] = [
    Numbers(),
    Categories(),
    NumberPairs(),
    CategoryPairs(),
    NumbersByCategory(),
    Dates(),
    Quantities(),
    Text(),
    TextCounts(),
    RareIdentifiers(),
    SelectTerms(),
    TargetTransform(),
]


def step_parameters() -> list[Parameter]:
    """The keys that any learner which reads features may be given."""
    return [parameter for step in STEPS for parameter in step.parameters]


def with_step_defaults(params: Params) -> Params:
    """`scale` is left as it is, since its default depends on `transform`."""
    return {key.name: key.default for key in step_parameters() if key.name != "scale"} | params


def other_steps(params: Params) -> Params:
    """The candidate's step keys that are not at their defaults, but for the four that a `Transform` describes."""
    defaults = _other_defaults(tuple(STEPS))
    return {name: params[name] for name in sorted(params.keys() & defaults) if params[name] != defaults[name]}


@cache
def _other_defaults(steps: tuple[Step, ...]) -> Params:
    return {key.name: key.default for step in steps for key in step.parameters if key not in TRANSFORM_PARAMETERS}


def inactive_steps(params: Params) -> set[str]:
    """The step keys that make no difference to this candidate."""
    keys = with_step_defaults(params)
    return {name for step in STEPS for name in step.inactive(keys)}


def without_inactive_steps(params: Params, shape: FeatureShape) -> Params:
    """The candidate less the step keys that make no difference on this table, which would shut out the fast solvers."""
    keys = with_step_defaults(params)
    inactive = {name for step in STEPS for name in step.inactive_on(keys, shape)}
    return {name: value for name, value in params.items() if name not in inactive}


def step_conflict(params: Params, learner: Learner) -> str | None:
    """Why the candidate's steps cannot go together or with its learner, and the remedy."""
    keys = with_step_defaults(params)
    return next(filter(None, (step.conflict(keys, learner) for step in STEPS)), None)


def column_types_used(params: Params) -> set[ColumnType]:
    """The types of column, beyond numbers and categories, that the candidate reads."""
    keys = with_step_defaults(params)
    return {kind for step in STEPS for kind in step.column_types(keys)}
