"""The order of simplicity, which breaks ties and serves the `one_se` rule."""

from typing import Any

from foldwise.learners import identity, learner_of
from foldwise.learners.registry import simplicity_rank
from foldwise.preprocessing.polynomial import TERMS, stated_degree
from foldwise.preprocessing.registry import other_steps
from foldwise.schemas.base import Params, Task

_READABLE_STEPS = {"missing", "max_levels", "dates", "select"}


def complexity(params: Params, task: Task) -> tuple[Any, ...]:
    """A sort key over all candidates, lowest for the simplest. It never depends on the order of the spec."""
    learner = learner_of(params)
    own = learner.complexity(params, task)
    transform = (stated_degree(params), TERMS.complexity(params.get("terms")))
    return (simplicity_rank(learner), own[:1], transform, own[1:], len(params), identity(params))


def readability(params: Params, task: Task) -> tuple[Any, ...]:
    """The sort key of an automatic search for a simple model, lowest for the one that is easiest to read.

    Linear models come first. Of those, the ones with fewer steps that reshape a column, and then the sparse ones.
    """
    learner = learner_of(params)
    if not learner.is_linear:
        return (int(learner.reads_features) * 2, complexity(params, task))
    reshaping = len(other_steps(params).keys() - _READABLE_STEPS) + (stated_degree(params) > 1)
    is_sparse = learner.name in ("lasso", "elastic_net") or params.get("regularizer") == "l1"
    return (1, reshaping, not is_sparse, complexity(params, task))
