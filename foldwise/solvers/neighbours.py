"""One neighbour search a fold, for every k and both weightings.

The k nearest rows are the first k of the K nearest, unless the k-th distance is tied. scikit-learn settles such a tie
by the history of its heap of size k. Only rows that entered the heap of size K can enter a smaller one, so the search
logs those, and replays the log for each tied k. Distances are computed as scikit-learn computes them, in its blocks,
since rounding decides which of them tie.
"""

from collections.abc import Hashable, Iterator

import numpy as np
from scipy.linalg.blas import dgemm
from sklearn import get_config
from sklearn.metrics import pairwise_distances_chunked

from foldwise.learners import learner_of
from foldwise.solvers.seam import Cost, HeldOut, OnFit, Scope, Shape, Solver
from foldwise.values import Floats, Params

_MAX_LOG_BYTES = 2**28
_POWERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": np.inf, "cosine": None}


def _power(params: Params) -> float | None:
    """p of the Minkowski distance that the metric is; None for the cosine."""
    metric = params.get("metric", "minkowski")
    return float(params.get("p", 2)) if metric == "minkowski" else _POWERS[metric]


class SharedNeighbours(Solver):
    name = "neighbours"

    def group(self, params: Params, shape: Shape) -> Hashable | None:
        return (shape.transform(params), _power(params)) if params["learner"] == "knn" else None

    def worthwhile(self, group: list[Params], shape: Shape) -> bool:
        return len(group) > 1

    def cost(self, group: list[Params], shape: Shape) -> Cost:
        deepest = min(shape.train, max(params.get("n_neighbors", 5) for params in group))
        voting = shape.held * (3e-7 * deepest + 2e-8 * len(group) * (1 + shape.classes))
        return Cost(0, shape.fold_seconds(group[0]) + shape.fit_seconds(group[0]) / 2 + voting)

    def solve(self, scope: Scope, group: list[Params], block: range, on_fit: OnFit) -> Iterator[HeldOut]:
        from foldwise.solvers.neighbour_loops import tally  # Importing the compiler takes half a second.

        keys = [learner_of(params).filled(params, scope.problem.target.task) for params in group]
        ks, places = np.unique([key["n_neighbors"] for key in keys], return_inverse=True)
        weighings, kinds = np.unique([key["weights"] == "distance" for key in keys], return_inverse=True)
        power, classes = _power(group[0]), scope.layout.classes
        root = 1.0 if power in (None, np.inf) else power
        for split in block:
            on_fit(len(group))
            fold = scope.fold(split)
            training, z = fold.transformed(group[0])
            x, held = np.array(training.z, order="C"), np.array(z, order="C")
            if not np.isfinite(4 * (np.vdot(x, x) + np.vdot(held, held))) or not x.size:
                continue
            y = (fold.present.searchsorted(training.y) if classes else training.y).astype(float)
            votes = np.full((len(weighings), len(ks), len(fold.present) or 2, len(held)), np.nan)
            for first, found in _searches(x, held, power, min(ks[-1] + 1, len(x))):
                for kind, by_distance in enumerate(weighings):
                    # Under the cosine, scikit-learn has no heap to replay, so a tie is declined.
                    tally(votes[kind], first, *found, y, bool(classes), ks, root * by_distance, power is not None)
            votes = votes[kinds, places]  # [members, classes or (Σwy, Σw), rows]
            if classes:
                values = scope.layout.of_probabilities(votes / votes.sum(axis=1, keepdims=True), fold.present)
                values[:, 0][np.isnan(votes[:, 0])] = np.nan
            else:
                values = votes[:, :1] / votes[:, 1:]
            yield HeldOut(range(len(group)), split, values)


def _searches(x: Floats, held: Floats, power: float | None, depth: int) -> Iterator[tuple[int, tuple[np.ndarray, ...]]]:
    """For each run of validation rows: its first row, and each row's heap and log."""
    from foldwise.solvers.neighbour_loops import admit

    for first, rows, blocks in _distances(x, held, power):
        heaps, members = np.full((rows, depth), np.finfo(float).max), np.full((rows, depth), -1)
        room = min(len(x), 512 + 8 * depth)
        logged, entrants, counts = np.empty((rows, room)), np.empty((rows, room), np.intp), np.zeros(rows, np.intp)
        for offset, distances in blocks:
            if (needed := counts.max() + distances.shape[1]) > logged.shape[1]:
                if 16 * rows * needed > _MAX_LOG_BYTES:
                    raise MemoryError("the rows are so ordered that nearly all pass through the heap")
                logged, entrants = (np.pad(part, ((0, 0), (0, needed))) for part in (logged, entrants))
            admit(distances, offset, heaps, members, logged, entrants, counts)
        yield first, (heaps, members, logged, entrants, counts)


def _distances(x: Floats, held: Floats, power: float | None) -> Iterator[tuple[int, int, Iterator[tuple[int, Floats]]]]:
    """Runs of validation rows, each with its blocks [rows, training rows] of distances to the power p."""
    from foldwise.solvers.neighbour_loops import add_squares, minkowski, row_squares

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

    def blocks(rows: Floats) -> Iterator[tuple[int, Floats]]:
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
