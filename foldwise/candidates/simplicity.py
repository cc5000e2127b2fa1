"""The order of simplicity, which breaks ties and serves the `one_se` rule."""

from typing import Any

from foldwise.learners import identity, learner_of
from foldwise.learners.registry import simplicity_rank
from foldwise.preprocessing.polynomial import TERMS, stated_degree
from foldwise.schemas.base import Params, Task


def complexity(params: Params, task: Task) -> tuple[Any, ...]:
    """A sort key over all candidates, lowest for the simplest. It never depends on the order of the spec."""
    learner = learner_of(params)
    own = learner.complexity(params, task)
    transform = (stated_degree(params), TERMS.complexity(params.get("terms")))
    return (simplicity_rank(learner), own[:1], transform, own[1:], len(params), identity(params))
