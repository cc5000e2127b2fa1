"""The validation experiments of Abu-Mostafa's and Lin's lectures, on the engine's solvers and its choice of m*.

x ~ U[−1, 1] and N = 35. The target is Σ a_q φ_q(x) for q ≤ 3 plus noise of variance 0.4, where φ_q = √(2q+1) L_q and
a_q ~ N(0, 1/(2q+1)) is scaled to unit norm. H_d is ridge with λ = 1 on φ_0..φ_d. The first K rows validate.
E_out is exact: each fit also predicts the nodes of a Gauss rule, which integrates its squared error.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
from numpy.polynomial import legendre

from benchmarks.honesty.trials import held_out, job_data_of
from foldwise.metrics.registry import METRICS
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats
from foldwise.planning.plan import Plan, split_shape
from foldwise.resampling.splits import Splits
from foldwise.resampling.training_data import TrainingData
from foldwise.solvers import SolverContext
from foldwise.stats.selection import rank_order
from foldwise.tables import table_from_frame

SIZES = (5, 10, 15, 20, 25)
EXPECTED = {
    "H2 or H5: the winner's E_val": (0.435, 0.468, 0.502, 0.546, 0.620),
    "H2 or H5: E_out of its g⁻": (0.518, 0.525, 0.547, 0.586, 0.655),
    "H5 or H10: E_out of g⁻": (0.564, 0.580, 0.616, 0.681, 0.797),
    "H5 or H10: E_out of the refit g": (0.556, 0.546, 0.538, 0.533, 0.531),
    "H5 or H10: E_out when choosing by E_in, and by E_out": (0.646, 0.492),
}
"""From an independent implementation. The first four have a figure for each K."""
TOLERANCE = 0.012
RUNS = 20_000

_ROWS, _NOISE, _DEGREE = 35, 0.4, 10
_NODES, _NODE_WEIGHTS = legendre.leggauss(_DEGREE + 1)
_H2, _H5, _H10 = range(3)

# A split for each K, and a last that trains on all rows and predicts them. The nodes stand after the rows.
_SPLITS = Splits.of(
    _ROWS + len(_NODES),
    [np.r_[:size, _ROWS : _ROWS + len(_NODES)] for size in (*SIZES, _ROWS)],
    repeats=len(SIZES) + 1,
    training=lambda split: np.arange((*SIZES, 0)[split], _ROWS),
)


def mean_errors(seeds: Iterable[int]) -> dict[str, Floats]:
    """Our figures for each line of `EXPECTED`."""
    runs = [_run(np.random.default_rng(seed)) for seed in seeds]
    return {line: np.mean(figures, axis=0) for line, figures in zip(EXPECTED, zip(*runs, strict=True), strict=True)}


def _basis(x: Floats) -> Floats:
    return legendre.legvander(x, _DEGREE) * np.sqrt(2 * np.arange(_DEGREE + 1) + 1)


@cache
def _plan() -> Plan:
    block = {"learner": "linear_regression", "lambda": 1, "intercept": "penalized", "scale": "none"}
    x = np.linspace(-1, 1, _SPLITS.rows)
    table = table_from_frame(pd.DataFrame(_basis(x)[:, 1:]).add_prefix("phi").assign(y=x**2))
    return job_data_of(table, {"target": "y", "candidates": [{**block, "terms": [2, 5, 10]}]}).plan


def _run(random: np.random.Generator) -> list[list[float]]:
    basis = _basis(np.concatenate([random.uniform(-1, 1, _ROWS), _NODES]))
    target = random.normal(size=4) / np.sqrt(2 * np.arange(4) + 1)
    y = basis[:, :4] @ target / np.linalg.norm(target)
    y[:_ROWS] += np.sqrt(_NOISE) * random.normal(size=_ROWS)
    training_data = TrainingData(list(basis.T[1:]), np.empty((len(y), 0), np.intp), (), Target(y), seed=0)
    plan = _plan()
    shape = plan.shape.model_copy(update=split_shape(_SPLITS))
    held = held_out(SolverContext(training_data, _SPLITS, plan.prediction_format), plan.candidates, shape)

    e_val, e_out = np.empty((2, len(_SPLITS), 3))
    for split, size in enumerate((*SIZES, _ROWS)):
        predicted = held[..., _SPLITS.span(split)]
        e_val[split] = METRICS["mse"].error(Target(y[:size]), predicted[..., :size])
        e_out[split] = (predicted[:, 0, size:] - y[_ROWS:]) ** 2 @ _NODE_WEIGHTS / 2 + _NOISE
    each = np.arange(len(SIZES))
    small, large = ([_choose(errors, pair) for errors in e_val[each]] for pair in ([_H2, _H5], [_H5, _H10]))
    by_all_rows = [_choose(errors[-1], [_H5, _H10]) for errors in (e_val, e_out)]
    return [e_val[each, small], e_out[each, small], e_out[each, large], e_out[-1, large], e_out[-1, by_all_rows]]


def _choose(errors: Floats, pair: list[int]) -> int:
    return pair[rank_order(errors[pair], np.zeros(2), pair, "min")[0]]
