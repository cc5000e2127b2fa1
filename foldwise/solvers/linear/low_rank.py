"""Many models' scores of many rows, from those of a few.

Along a path of penalties the weights change so smoothly that, to rounding, they all lie in a few directions.
"""

import numpy as np
from scipy import linalg

from foldwise.arrays import Floats

_ROUNDING = 1e-14
_FEWEST = 24
"""Of models, and of entries."""
_ROWS_PER_DIRECTION = 40
_CACHED_CELLS = 2**16


def scores_of(weights: Floats, rows: Floats, sizes: Floats, out: Floats | None = None) -> Floats:
    """`weights` [models, entries] times `rows` [entries, rows], whose lines are typically of these positive sizes."""
    most = min(weights.shape)
    if most >= _FEWEST and rows.shape[1] >= _ROWS_PER_DIRECTION * most and np.isfinite(weights).all():
        scaled = weights * sizes
        directions = _spanning(scaled)
        if 2 * len(directions) * sum(weights.shape) < weights.size:
            found = np.empty((len(weights), rows.shape[1])) if out is None else out
            return _in_tiles(scaled @ directions.T, directions / sizes, rows, found)
    return np.asarray(np.matmul(weights, rows, out=out))


def _spanning(lines: Floats) -> Floats:
    """Orthonormal directions that leave of each line, however small, only its rounding. [directions, entries]"""
    largest = np.abs(lines).max(axis=1)
    q, r, _ = linalg.qr(lines.T / np.where(largest > 0, largest, 1), mode="economic", pivoting=True, check_finite=False)
    return np.asarray(q[:, np.abs(r.diagonal()) > _ROUNDING].T)


def _in_tiles(mixtures: Floats, few: Floats, rows: Floats, out: Floats) -> Floats:
    """BLAS copies its factors first, which for so few lines costs more than the product unless the copy is cached."""
    step = max(64, _CACHED_CELLS // len(rows))
    for first in range(0, rows.shape[1], step):
        np.matmul(mixtures, few @ rows[:, first : first + step], out=out[:, first : first + step])
    return out
