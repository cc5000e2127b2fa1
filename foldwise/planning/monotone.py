"""Monotone constraints in a plan: the columns that they name, and the candidates that can keep them."""

from foldwise.errors import InvalidInput, shown
from foldwise.learners import LEARNERS, learner_of
from foldwise.metrics.target import Target
from foldwise.preprocessing.monotone import step_obstacle
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import Profile
from foldwise.schemas.spec import Spec
from foldwise.solvers import JobShape


def with_monotone(
    spec: Spec, shape: JobShape, profile: Profile, features: list[str], target: Target
) -> tuple[Spec, JobShape]:
    """The spec with its constrained columns spelt as the dataset spells them, and the shape with their directions."""
    if not spec.monotone:
        return spec, shape
    if target.classes > 2:
        message = f"{shown(spec.target)} has {target.classes:,} classes, and a direction needs two, or a number."
        raise InvalidInput("monotone", f'{message} Merge classes, or set `task` to "regression" if they are numbers.')
    wanted = {}
    for given, direction in spec.monotone.items():
        name = _number_feature(given, spec, profile, features)
        if name in wanted:
            raise InvalidInput("monotone", f"it names {shown(name)} twice. Give each column one direction.")
        wanted[name] = direction
    rising = -1 if target.positive == 0 else 1  # A learner's score is that of the later class.
    kinds = shape.kinds.model_copy(
        update={
            "monotone": {name: rising if way == "increasing" else -rising for name, way in wanted.items()},
            "codes": {name: count for name, count in shape.kinds.codes.items() if name not in wanted},
        }
    )
    return spec.model_copy(update={"monotone": wanted}), shape.model_copy(update={"kinds": kinds})


def _number_feature(name: str, spec: Spec, profile: Profile, features: list[str]) -> str:
    column = profile.column(name, "monotone")
    if column.name == spec.target:
        problem = "is the target. Name the features that it must rise or fall with."
    elif column.type != "number":
        problem = f"is read as a {column.type}, and only a number can have a direction. Write its values as numbers."
    elif column.name not in features:
        problem = "is not among the job's features. Name it in `features`, or remove it here."
    else:
        return column.name
    raise InvalidInput("monotone", f"{shown(column.name)} {problem}")


def monotone_obstacle(params: Params, shape: JobShape) -> InvalidInput | None:
    """Why the candidate might move the wrong way as a constrained column grows."""
    learner = learner_of(params)
    if not shape.kinds.monotone or not learner.reads_features:
        return None
    if learner.keeps_monotone:
        reason = step_obstacle(params) or learner.monotone_conflict(params, shape.preprocessing(params).is_sparse)
    else:
        able = [name for name, each in LEARNERS.items() if each.keeps_monotone and shape.task in each.tasks]
        reason = f"that learner takes no such constraint. Use one of {', '.join(able)}."
    return (
        InvalidInput("candidates", f"{shown(params['learner'])} cannot keep `monotone`: {reason}") if reason else None
    )
