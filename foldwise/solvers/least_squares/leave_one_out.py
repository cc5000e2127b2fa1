"""Exact leave-one-out for least squares, from one fit to all rows for each set of medians that leaving out a row gives.

`leverage.py` has the formula. A row that it cannot serve, such as the only one of its class or the one that sets a
`minmax` range, is solved as a fold of its own by `least_squares`.
"""

from collections.abc import Hashable, Iterator

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params
from foldwise.solvers.base import TRANSFORM_KEYS, Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.least_squares import leverage
from foldwise.solvers.least_squares.left_out_rows import LeaveOutMedians, fragile_levels
from foldwise.solvers.least_squares.normal_equations import RowEquations, usable_columns
from foldwise.solvers.least_squares.predictions import SplitPredictor
from foldwise.solvers.least_squares.ridge_path import (
    PenaltyGroup,
    SharedLeastSquares,
    penalty_of,
    solve_splits,
)
from foldwise.solvers.least_squares.ridge_weights import eigen_seconds
from foldwise.solvers.linear.design import Design
from foldwise.solvers.linear.margins import TIE_TOLERANCE
from foldwise.solvers.shape import JobShape


class SharedLeaveOneOut(Solver):
    name = "leave_one_out"
    step_keys = TRANSFORM_KEYS

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        group, penalty = SharedLeastSquares().group(params, shape), penalty_of(params)
        if group is None or penalty is None or not (shape.single_rows and shape.complement) or shape.rows < 4:
            return None
        # With weights, these would make each row's problem a different one.
        if shape.weighted and (params.get("class_weight") or penalty != penalty_of(params, 2.0)):
            return None
        # Standardising without a row shifts the numbers too, which mixes the penalties of products and the constant.
        transform = shape.transform(params)
        if penalty.l2 and transform.scale == "standard" and (transform.degree > 1 or not penalty.free_intercept):
            return None
        return group if shape.size(params).terms <= max(2 * shape.rows, 200) else None

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        sizes = [1 + shape.size(params).terms for params in group]
        fits = 8 if shape.incomplete else 1
        setup = fits * (1e-3 + shape.rows * _row_seconds(max(sizes)) + sum(map(eigen_seconds, set(sizes))))
        each = sum(5e-8 * (1 + shape.classes) + 1.5e-10 * size * min(size, 30 + shape.numbers) for size in sizes)
        return Cost(setup, each, fits=0)

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        models, predictor = PenaltyGroup(context, group), SplitPredictor(context, TIE_TOLERANCE)
        design, rows = models.design, context.splits.held[block.start : block.stop]
        scores = np.full((len(group), len(design.targets), len(rows)), np.nan)
        for places, fill, weights in _alike(design, rows, np.flatnonzero(_ordinary(design, rows))):
            on_fit(len(group))
            scores[:, :, places] = _scores(models, rows[places], fill, weights)
        held = predictor.of_scores(scores, np.flatnonzero(predictor.counts))
        yield FoldPredictions(range(len(group)), block, held)
        missing = np.asarray(~np.isfinite(held).all(axis=1))
        if len(places := np.flatnonzero(missing.any(axis=0))):
            wanted = ((block[place], np.flatnonzero(missing[:, place])) for place in places)
            yield from solve_splits(context, models, block, wanted, on_fit)


def _row_seconds(width: int) -> float:
    return width * (2e-8 + 5e-11 * width)


def _ordinary(design: Design, rows: Ints) -> NDArray[np.bool_]:
    """Whether leaving out each row keeps the classes, the coding of the levels and a `minmax` scaling."""
    training_data, ordinary = design.training_data, np.ones(len(rows), bool)
    if training_data.target.classes:
        ordinary &= np.bincount(training_data.target.y)[training_data.target.y[rows]] > 1
    for column in design.high_cardinality:
        ordinary &= ~fragile_levels(np.bincount(training_data.codes[:, column]))[training_data.codes[rows, column]]
    for values in training_data.columns if design.transform.scale == "minmax" else ():
        for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
            if np.count_nonzero(values == end) == 1:
                ordinary &= values[rows] != end
    return ordinary


def _alike(design: Design, rows: Ints, places: Ints) -> Iterator[tuple[Ints, Floats, Floats | None]]:
    """Sets of places in `rows` whose leaving out gives the same medians and weights, where that is worth a fit."""
    training_data, target = design.training_data, design.training_data.target
    fill = np.zeros(len(training_data.columns))
    medians = np.nan_to_num(LeaveOutMedians(training_data.stacked(training_data.incomplete)).without_each(rows[places]))
    kinds = np.zeros(len(places), np.intp)
    for line in [*medians, *([target.y[rows[places]]] if design.balanced else [])]:
        values, codes = np.unique(line, return_inverse=True)
        kinds = np.unique(kinds * len(values) + codes, return_inverse=True)[1]
    least = 1 + len(training_data) * _row_seconds(design.width) / (5e-4 + eigen_seconds(design.width))
    for alike in np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1]):
        if len(alike) < least:
            continue
        fill[training_data.incomplete], weights = medians[:, alike[0]], target.weights
        if design.balanced:
            counts = np.bincount(np.delete(target.y, rows[places[alike[0]]]))
            weights = counts.sum() / np.count_nonzero(counts) / counts[target.y]
        yield places[alike], fill, weights


def _scores(models: PenaltyGroup, rows: Ints, fill: Floats, weights: Floats | None) -> Floats:
    """NaN where the formula is not exact. [candidates, outputs, rows]"""
    design, count = models.design, len(models.design.training_data)
    equations = RowEquations(design, np.arange(count), rows, (fill, weights))
    left = leverage.FullFit(
        equations,
        design.targets[:, rows] - equations.target_means[:, None],
        np.ones(len(rows)) if weights is None else weights[rows],
        0.0 if design.constant else 1 / equations.total_weight,
    )
    columns, sizes, usable = usable_columns(equations, models.sizes)
    l2, penalty_mask = models.penalties(count - 1)[1], models.penalty_mask[columns]
    rescaled = (l2 > 0) & (design.transform.scale == "standard")
    uniform = (l2 == 0) | (sizes <= np.logical_and.accumulate(penalty_mask > 0).sum())
    found = np.full((len(l2), *left.targets.shape), np.nan)

    def unserved() -> NDArray[np.bool_]:
        return np.asarray(usable & (sizes > 0) & np.isnan(found[:, 0]).all(axis=1))

    def by_eigen() -> None:
        wanted = unserved() & uniform
        for size in np.unique(sizes[wanted]):
            members = np.flatnonzero(wanted & (sizes == size))
            numbers = np.count_nonzero(columns[:size] >= design.first_term) * rescaled[members].any()
            found[members] = leverage.by_eigen(left, columns[:size], l2[members], int(numbers))

    def by_qr() -> None:
        wanted = unserved() & ~rescaled
        for strength in np.unique(l2[wanted]):
            members = np.flatnonzero(wanted & (l2 == strength))
            size = sizes[members].max()
            found[members] = leverage.by_qr(left, columns[:size], sizes[members], strength * penalty_mask[:size])

    nested = len(np.unique(sizes)) > len(np.unique(l2)) and not design.training_data.levels
    for way in (by_qr, by_eigen) if nested else (by_eigen, by_qr):
        way()
    return found
