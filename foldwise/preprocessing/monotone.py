"""Monotone constraints on their way from columns to terms.

A model is monotone in a column if each term that moves with the column rises with it, and the learner is monotone in
each of those terms. Whatever does not declare that it keeps this is taken to break it.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from foldwise.errors import shown
from foldwise.numerics.arrays import Ints
from foldwise.preprocessing.polynomial import stated_degree
from foldwise.preprocessing.registry import STEPS, other_steps
from foldwise.preprocessing.step import Branch
from foldwise.preprocessing.transformers import Transformer
from foldwise.preprocessing.transformers.selection import BestTerms
from foldwise.schemas.base import Params

_ORDER_KEEPING = ("none", "standard", "log", "log1p")
"""Transforms of the target whose inverse rises at every score, a negative one too."""


def step_obstacle(params: Params) -> str | None:
    """Why the candidate's steps may break a constraint, and the remedy."""
    if stated_degree(params) > 1:
        return (
            "squares and products of a number can rise and then fall. Remove `transform`; `splines` can bend instead."
        )
    if (function := params.get("target_transform", "none")).removesuffix("_standard") not in _ORDER_KEEPING:
        return f'undoing "{function}" can turn a falling score into a rise. Use "log1p" as `target_transform`.'
    if keys := breaking_keys(params):
        return f"the terms that `{keys[0]}` makes may move either way. Remove that key."
    return None


def breaking_keys(params: Params) -> list[str]:
    """The step keys that the candidate sets, and that their steps do not declare safe."""
    keeping = {key for step in STEPS for key in step.monotone_keys}
    return [key for key in other_steps(params) if key not in keeping]


def term_directions(
    monotone: Mapping[str, int], sized: Sequence[tuple[Branch, int]], later: Sequence[Transformer]
) -> Ints | None:
    """`Training.directions`, from each branch with its count of terms, and the fitted stages that followed them."""
    if not monotone or not sized:
        return None
    directions = np.concatenate([_of_branch(monotone, branch, width) for branch, width in sized])
    for transformer in later if directions.any() else ():
        if not isinstance(transformer, BestTerms):
            raise ValueError(f"the step {type(transformer).__name__} cannot keep `monotone`")
        directions = directions[transformer.kept_]
    return directions if directions.any() else None


def _of_branch(monotone: Mapping[str, int], branch: Branch, width: int) -> Ints:
    if not (constrained := monotone.keys() & branch.reader.columns):
        return np.zeros(width, np.intp)
    if branch.rises_with is None or len(branch.rises_with) != width:
        raise ValueError(f"a step makes terms of {shown(min(constrained))} that cannot keep `monotone`")
    return np.array([0 if name is None else monotone.get(name, 0) for name in branch.rises_with], np.intp)
