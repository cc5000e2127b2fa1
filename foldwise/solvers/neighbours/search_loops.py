"""The compiled loops of the neighbour search. Sums run in scikit-learn's order, and a heap moves as its heap does."""

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.numerics.compiling import njit

_EMPTY = np.finfo(float).max


@njit(cache=True)
def row_squares(x: Floats) -> Floats:
    squares = np.empty(len(x))
    for row in range(len(x)):
        squares[row] = np.dot(x[row], x[row])
    return squares


@njit(cache=True)
def add_squares(block: Floats, own: Floats, others: Floats) -> None:
    """Turn each −2 x·y into ‖x − y‖²."""
    for row in range(len(own)):
        for other in range(len(others)):
            block[row, other] = max(0.0, own[row] + block[row, other] + others[other])


@njit(cache=True)
def minkowski(block: Floats, rows: Floats, others: Floats, power: float) -> None:
    """Fill it with Σ|x − y|^p, or max |x − y| at p = ∞. `others` is [terms, training rows]."""
    for row in range(len(rows)):
        sums = block[row]
        for other in range(len(sums)):
            sums[other] = 0
        for term in range(len(others)):
            value, values = rows[row, term], others[term]
            if power == 1:
                for other in range(len(sums)):
                    sums[other] += abs(value - values[other])
            elif power == np.inf:
                for other in range(len(sums)):
                    sums[other] = max(sums[other], abs(value - values[other]))
            else:
                for other in range(len(sums)):
                    sums[other] += abs(value - values[other]) ** power


@njit(cache=True)
def _push(heap: Floats, members: Ints, size: int, distance: float, member: int) -> None:
    """Replace the top of a max-heap. Of two equal children, the left rises."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += heap[child] < heap[child + 1]
        if heap[child] <= distance:
            break
        heap[at], members[at] = heap[child], members[child]
        at = child
    heap[at], members[at] = distance, member


@njit(cache=True)
def admit(
    block: Floats, offset: int, heaps: Floats, members: Ints, logged: Floats, entrants: Ints, counts: Ints
) -> None:
    """Offer each row's heap a block of distances, and log those that enter."""
    for row in range(len(block)):
        distances, heap, own, count = block[row], heaps[row], members[row], counts[row]
        top = heap[0]
        for other in range(len(distances)):
            if distances[other] < top:
                _push(heap, own, len(heap), distances[other], offset + other)
                logged[row, count], entrants[row, count] = distances[other], offset + other
                count, top = count + 1, heap[0]
        counts[row] = count


@njit(cache=True, error_model="numpy")
def count_votes(
    votes: Floats,
    first: int,
    distances: Floats,
    members: Ints,
    logged: Floats,
    entrants: Ints,
    counts: Ints,
    y: Floats,
    classes: bool,
    ks: Ints,
    root: float,
    replays: bool,
) -> None:
    """Fill `votes` [ks, outputs, rows] with each class's weight, or with Σwy and Σw; leave what it cannot tell.

    A neighbour weighs 1 if `root` is 0, and else one over that root of its distance.
    """
    depth, outputs = distances.shape[1], votes.shape[1]
    sums, heap, kept = np.zeros((depth + 1, outputs)), np.empty(depth), np.empty(depth, np.intp)
    for row in range(len(distances)):
        near, nearest = distances[row], members[row]
        if near[-1] == _EMPTY:
            continue
        for rank in range(depth):
            for output in range(outputs):
                sums[rank + 1, output] = sums[rank, output]
            _vote(sums[rank + 1], y[nearest[rank]], classes, _weight(near[rank], near[0], root))
        for place in range(len(ks)):
            k = ks[place]
            if k > depth:
                break
            tied = k < depth and near[k] == near[k - 1]
            if tied and not replays:
                continue
            sure, edge, into = k, near[k - 1], votes[place, :, first + row]
            while tied and sure and near[sure - 1] == edge:
                sure -= 1
            for output in range(outputs):
                into[output] = sums[sure, output]
            if tied:
                _replay(heap, kept, k, logged[row, : counts[row]], entrants[row])
                for at in range(k):
                    if heap[at] == edge:
                        _vote(into, y[kept[at]], classes, _weight(edge, near[0], root))


@njit(cache=True)
def _replay(heap: Floats, kept: Ints, k: int, logged: Floats, entrants: Ints) -> None:
    for at in range(k):
        heap[at] = _EMPTY
    for entry in range(len(logged)):
        if logged[entry] < heap[0]:
            _push(heap, kept, k, logged[entry], entrants[entry])


@njit(cache=True, inline="always")
def _weight(distance: float, least: float, root: float) -> float:
    """Where some neighbours coincide with the row, they alone count."""
    if root == 0:
        return 1.0
    if least == 0:
        return 1.0 if distance == 0 else 0.0
    return float(1 / (np.sqrt(distance) if root == 2 else distance ** (1 / root)))


@njit(cache=True, inline="always")
def _vote(sums: Floats, y: float, classes: bool, weight: float) -> None:
    if classes:
        sums[int(y)] += weight
    else:
        sums[0] += weight * y
        sums[1] += weight
