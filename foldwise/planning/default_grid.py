"""The candidates of a spec that names none."""

from foldwise.candidates.blocks import expand
from foldwise.planning.feasibility import obstacle, passes
from foldwise.schemas.base import Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.spec import Spec
from foldwise.solvers import JobShape, groups_of

_SECONDS = 130
"""Estimated work that the whole grid may take: about a minute on two workers."""


def default_grid(spec: Spec, shape: JobShape, fewest_rows: int, limits: Limits) -> list[Params]:
    """`constant` and a linear model, then from each family the fullest block that the table's size allows."""
    blocks: list[Params] = [{"learner": "constant"}]
    left, refusal = _SECONDS / passes(spec, shape), None
    for family in _families(shape, fewest_rows):
        for block in family:
            candidates = expand([block], shape.task, 1_000)
            if found := next(filter(None, (obstacle(params, spec, shape, limits) for params in candidates)), None):
                refusal = refusal or found
                continue
            seconds = _seconds(candidates, shape)
            if seconds <= 0.6 * left or (len(blocks) == 1 and block is family[-1]):
                blocks.append(block)
                left -= seconds
                break
    if refusal and len(blocks) == 1:
        raise refusal
    return blocks


def _families(shape: JobShape, fewest_rows: int) -> list[list[Params]]:
    """In order of worth; each family's blocks from the fullest to the cheapest."""
    if shape.classes:
        name, key, strengths = "logistic_regression", "C", [0.001, 0.01, 0.1, 1, 10, 100]
    else:
        name, key, strengths = "ridge", "alpha", [0.001, 0.01, 0.1, 1, 10, 100, 1_000, 10_000]
    linear: Params = {"learner": name, key: strengths}
    boosting: Params = {"learner": "hist_gradient_boosting", "early_stopping": False}
    stages = [[25, 50, 100, 200], [25, 50, 100], [15, 30]] if shape.train >= 200 else []
    neighbours = [k for k in (1, 3, 5, 10, 20, 50) if 2 * k <= fewest_rows]
    return [
        [linear, {"learner": name, key: [0.01, 1]}],
        [{"learner": "decision_tree", "max_depth": depths, "min_samples_leaf": 3} for depths in ([2, 4, 6, 9], [5])],
        [{**boosting, "max_iter": counts} for counts in stages],
        [{"learner": "knn", "n_neighbors": neighbours}] if neighbours else [],
        [{**linear, "transform": "quadratic"}] if 0 < shape.numbers <= min(12, shape.train / 15) else [],
        [{"learner": "random_forest", "max_features": 0.33, "min_samples_leaf": leaf} for leaf in ([1, 5], [3])],
    ]


def _seconds(candidates: list[Params], shape: JobShape) -> float:
    groups = groups_of(dict(enumerate(candidates)), shape)
    costs = [solver.cost([candidates[index] for index in indexes], shape) for solver, indexes in groups]
    return sum(cost.setup + cost.per_split * shape.splits for cost in costs)
