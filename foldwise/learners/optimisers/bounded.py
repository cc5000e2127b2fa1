"""Minimise a smooth function + Σ l1·|w|, where some weights must keep a sign, by L-BFGS-B.

It needs only gradients, so it serves where there are too many weights to form a Hessian.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize
from sklearn.exceptions import ConvergenceWarning

from foldwise.numerics.arrays import Floats, Ints


def bounded_minimum(
    smooth: Callable[[Floats], tuple[float, Floats]], l1: Floats, signs: Ints | None, tolerance: float, units: Any = 1.0
) -> tuple[Floats, bool]:
    """The minimiser, and whether it was reached. `smooth` gives a value and its gradient.

    It searches among w·`units`. Under L1, w is split into two parts that are not negative.
    """
    size, split = len(l1), bool(l1.any())
    signs = np.zeros(size, np.intp) if signs is None else signs
    low, high = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    costs = np.tile(l1 / units, 2)

    def joined(parts: Floats) -> Floats:
        return np.asarray((parts[:size] - parts[size:] if split else parts) / units)

    def evaluate(parts: Floats) -> tuple[float, Floats]:
        value, gradient = smooth(joined(parts))
        gradient = gradient / units
        if not split:
            return value, gradient
        return value + float(costs @ parts), np.concatenate([gradient, -gradient]) + costs

    found = optimize.minimize(
        evaluate,
        np.zeros(size * (1 + split)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(0, np.concatenate([high, -low])) if split else optimize.Bounds(low, high),
        options={"maxiter": 5_000, "maxcor": 30, "ftol": 1e-15, "gtol": tolerance},
    )
    return joined(found.x), found.status != 1


def warn_unless(converged: bool) -> None:
    if not converged:
        warnings.warn("the fit stopped short of its minimum", ConvergenceWarning, stacklevel=1)


def term_sizes(x: Any) -> Floats:
    """Each term's root mean square, or 1 if that is less. As `units`, it keeps a large term from stalling a search."""
    squares = (x * x if isinstance(x, np.ndarray) else x.multiply(x)).mean(axis=0)
    return np.asarray(np.sqrt(np.maximum(np.ravel(squares), 1)))
