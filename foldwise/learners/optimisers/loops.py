"""The compiled loops of the learners that take T steps. Each gives the weights after every count in `stops`, rising."""

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.numerics.compiling import njit


@njit(cache=True)
def perceptron(x: Floats, y: Floats, draws: Floats, stops: Ints, pocket: bool) -> Floats:
    """Update t corrects the mistake that `draws[t]`, uniform on [0, 1), picks. [stops, 1 + terms]"""
    found = np.zeros((len(stops), x.shape[1]))
    w, kept = np.zeros(x.shape[1]), np.zeros(x.shape[1])
    scores, mistakes = np.zeros(len(y)), np.empty(len(y), np.intp)
    fewest, stop = len(y) + 1, 0
    for update in range(stops[-1] + 1):
        np.dot(x, w, scores)
        count = 0
        for row in range(len(y)):
            mistakes[count] = row
            count += (scores[row] > 0) != (y[row] > 0)
        if count < fewest or not pocket:
            fewest = count
            kept[:] = w
        while stop < len(stops) and (stops[stop] == update or count == 0):
            found[stop] = kept
            stop += 1
        if stop == len(stops):
            break
        row = mistakes[int(draws[update] * count)]
        for term in range(len(w)):
            w[term] += y[row] * x[row, term]
    return found


@njit(cache=True)
def descend(x: Floats, members: Floats, weights: Floats, l1: Floats, l2: Floats, eta: float, stops: Ints) -> Floats:
    """Proximal gradient steps on the logistic objective over the row count. [stops, outputs × (1 + terms)]

    `members` is [outputs, rows], 1 where the row is of that class.
    """
    outputs, rows = members.shape
    width, rate = x.shape[1], eta / rows
    found = np.zeros((len(stops), outputs * width))
    w, gradient, residuals = np.zeros(outputs * width), np.empty(width), np.empty((outputs, rows))
    for stop in range(len(stops)):
        for _ in range(stops[stop] - (stops[stop - 1] if stop else 0)):
            for output in range(outputs):
                np.dot(x, w[output * width : (output + 1) * width], residuals[output])
            _to_residuals(residuals, members, weights)
            for output in range(outputs):
                np.dot(residuals[output], x, gradient)
                for term in range(width):
                    at = output * width + term
                    moved = w[at] - rate * (gradient[term] + 2 * l2[at] * w[at])
                    w[at] = 0.0 if abs(moved) <= rate * l1[at] else moved - np.sign(moved) * rate * l1[at]
        found[stop] = w
    return found


@njit(cache=True)
def _to_residuals(scores: Floats, members: Floats, weights: Floats) -> None:
    """Replace each score by weight × (probability − membership)."""
    outputs, rows = scores.shape
    for row in range(rows):
        if outputs == 1:
            # Past ±700 the exponential overflows or turns subnormal, which is slow.
            odds_against = np.exp(-min(max(scores[0, row], -700.0), 700.0))
            scores[0, row] = weights[row] * (1 / (1 + odds_against) - members[0, row])
            continue
        top, total = scores[0, row], 0.0
        for output in range(1, outputs):
            top = max(top, scores[output, row])
        for output in range(outputs):
            scores[output, row] = np.exp(scores[output, row] - top)
            total += scores[output, row]
        for output in range(outputs):
            scores[output, row] = weights[row] * (scores[output, row] / total - members[output, row])
