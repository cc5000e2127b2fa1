"""One neighbour search a fold, for every k and both weightings.

The k nearest rows are the first k of the K nearest, unless the k-th distance is tied. scikit-learn settles such a tie
by the history of its heap of size k. Only rows that entered the heap of size K can enter a smaller one, so the search
logs those, and replays the log for each tied k. Distances are computed as scikit-learn computes them, in its blocks,
since rounding decides which of them tie. Large tables with no near ties take the quicker way of `screening`.
"""

from collections.abc import Hashable, Iterator

import numpy as np
from scipy.linalg.blas import dgemm
from sklearn import get_config
from sklearn.metrics import pairwise_distances_chunked

from foldwise.learners import Training, learner_of
from foldwise.learners.neighbours import NearestNeighbours, minkowski_power, tie_breaker
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params
from foldwise.solvers.base import TRANSFORM_KEYS, Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.neighbours.screening import Screen
from foldwise.solvers.shape import JobShape

Blocks = Iterator[tuple[int, Floats]]
"""Distances to the power p [rows, training rows], each block with the number of its first training row."""
Found = tuple[Floats, Ints, Floats, Ints, Ints]
"""For each row: its nearest distances and rows, rising; the distances and rows that it logged, and how many."""

MAX_LOG_BYTES = 2**28
_MANY_ROWS = 2_000


def _is_knn(params: Params) -> bool:
    """A subclass may fit otherwise."""
    return type(learner_of(params)) is NearestNeighbours


class SharedNeighbours(Solver):
    name = "neighbours"
    step_keys = TRANSFORM_KEYS

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        return (
            (shape.transform(params), minkowski_power(params), params.get("ties", "any")) if _is_knn(params) else None
        )

    def worthwhile(self, group: list[Params], shape: JobShape) -> bool:
        return len(group) > 1

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        deepest = min(shape.train, max(params.get("n_neighbors", 5) for params in group))
        voting = shape.held * (3e-7 * deepest + 2e-8 * len(group) * (1 + shape.classes))
        return Cost(0, shape.fold_seconds(group[0]) + shape.fit_seconds(group[0]) / 2 + voting)

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        for split in block:
            on_fit(len(group))
            fold = context.fold(split)
            yield FoldPredictions(
                range(len(group)), split, voted(*fold.transformed(group[0]), group, context.prediction_format)
            )


def own_row_predictions(
    training: Training, z: Floats, params: Params, prediction_format: PredictionFormat
) -> Floats | None:
    """A neighbour g on its own rows is as much work as all the folds, so it is worth this search. Else None."""
    if not _is_knn(params) or not SharedNeighbours().claims(params) or len(z) < _MANY_ROWS:
        return None
    found: Floats = voted(training, z, [params], prediction_format)[0]
    return found if np.isfinite(found).all() else None


def voted(training: Training, z: Floats, group: list[Params], prediction_format: PredictionFormat) -> Floats:
    """What the candidates of a group predict for `z`; NaN where it cannot tell. [candidates, width, rows]"""
    from foldwise.solvers.neighbours.search_loops import count_votes  # Importing the compiler takes half a second.

    ks, places = np.unique([params.get("n_neighbors", 5) for params in group], return_inverse=True)
    weighings, kinds = np.unique([params.get("weights") == "distance" for params in group], return_inverse=True)
    present, labels = (
        np.unique(training.y, return_inverse=True) if prediction_format.classes else (np.arange(2), training.y)
    )
    x, held, y = np.array(training.z, order="C"), np.array(z, order="C"), labels.astype(float)
    if ties := tie_breaker(group[0]):
        x, held = ties.fit_transform(x), ties.transform(held)
    power = minkowski_power(group[0])
    root = 1.0 if power is None or power == np.inf else power
    votes = np.full((len(weighings), len(ks), len(present), len(held)), np.nan)
    if x.size and np.isfinite(4 * (np.vdot(x, x) + np.vdot(held, held))):
        for first, found in _searches(x, held, power, min(ks[-1] + 1, len(x)), bool(weighings.any())):
            for kind, by_distance in enumerate(weighings):
                # Under the cosine, scikit-learn has no heap to replay, so a tie is declined.
                count_votes(
                    votes[kind],
                    first,
                    *found,
                    y,
                    prediction_format.classes > 0,
                    ks,
                    root * by_distance,
                    power is not None,
                )
    votes = votes[kinds, places]  # [candidates, classes or (Σwy, Σw), rows]
    if not prediction_format.classes:
        return np.asarray(votes[:, :1] / votes[:, 1:])
    values = prediction_format.of_probabilities(votes / votes.sum(axis=1, keepdims=True), present)
    values[:, 0][np.isnan(votes[:, 0])] = np.nan
    return values


def _searches(x: Floats, held: Floats, power: float | None, depth: int, weighs: bool) -> Iterator[tuple[int, Found]]:
    """Each run of validation rows, by its first. Once screening has met a near tie, it is not tried again."""
    screen = Screen(x, depth) if power == 2 and Screen.pays(len(x), len(held), depth) else None
    for first, rows, blocks in _distances(x, held, power):
        if screen and (nearest := screen.nearest(held[first : first + rows], weighs)):
            no_log = np.empty((rows, 0)), np.empty((rows, 0), np.intp), np.zeros(rows, np.intp)
            yield first, (*nearest, *no_log)
        else:
            screen = None
            yield first, _through_heaps(blocks, rows, depth, len(x))


def _through_heaps(blocks: Blocks, rows: int, depth: int, train: int) -> Found:
    from foldwise.solvers.neighbours.search_loops import admit

    heaps, members = np.full((rows, depth), np.finfo(float).max), np.full((rows, depth), -1)
    room = min(train, 512 + 8 * depth)
    logged, entrants, counts = np.empty((rows, room)), np.empty((rows, room), np.intp), np.zeros(rows, np.intp)
    for offset, distances in blocks:
        if (needed := counts.max() + distances.shape[1]) > logged.shape[1]:
            if 16 * rows * needed > MAX_LOG_BYTES:
                raise MemoryError("the rows are so ordered that nearly all pass through the heap")
            logged = np.pad(logged, ((0, 0), (0, needed)))
            entrants = np.pad(entrants, ((0, 0), (0, needed)))
        admit(distances, offset, heaps, members, logged, entrants, counts)
    order = np.arange(rows)[:, None], heaps.argsort(axis=1)
    return heaps[order], members[order], logged, entrants, counts


def _distances(x: Floats, held: Floats, power: float | None) -> Iterator[tuple[int, int, Blocks]]:
    """Runs of validation rows: the first, how many, and their blocks, which are computed only when read."""
    from foldwise.solvers.neighbours.search_loops import add_squares, minkowski, row_squares

    step = get_config()["pairwise_dist_chunk_size"]
    if power is None:
        first = 0
        for chunk in pairwise_distances_chunked(held, x, metric="cosine"):
            for start in range(0, len(chunk), step):
                part = np.ascontiguousarray(chunk[start : start + step])
                yield first + start, len(part), iter([(0, part)])
            first += len(chunk)
        return
    squares = row_squares(x)

    def blocks(rows: Floats) -> Blocks:
        own, buffer = row_squares(rows), np.empty(len(rows) * min(step, len(x)))
        for offset in range(0, len(x), step):
            others = x[offset : offset + step]
            block = buffer[: len(rows) * len(others)].reshape(len(rows), len(others))
            if power == 2:
                dgemm(-2.0, others.T, rows.T, c=block.T, trans_a=True, overwrite_c=True)
                add_squares(block, own, squares[offset : offset + step])
            else:
                minkowski(block, rows, np.ascontiguousarray(others.T), power)
            yield offset, block

    for first in range(0, len(held), step):
        yield first, min(step, len(held) - first), blocks(held[first : first + step])
