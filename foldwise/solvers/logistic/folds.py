"""Logistic fits of a split, in coordinates that all splits share, so that a fit to all rows can warm-start them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.learners.optimisers.penalty import Penalty
from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.linear.design import MAX_OFFSET, Design, centre
from foldwise.solvers.linear.margins import AMBIGUITY, margins
from foldwise.solvers.logistic.likelihood import Likelihood, likelihood
from foldwise.solvers.logistic.newton import QuasiNewton, WarmStart

_TOLERANCE, _FINE_TOLERANCE, _START_TOLERANCE = 1e-6, 1e-9, 3e-2
_CLOSE_CALL = 5e-5


@dataclass(frozen=True)
class LogisticProblem:
    """One split's problem."""

    loss: Likelihood
    held: Floats  # [columns, rows]: x of the validation rows
    units: Floats  # [columns]: a weight of x over the same weight of the split's own z

    def penalties(self, strengths: Floats, penalty_mask: Floats) -> tuple[Floats, Floats]:
        """l1 and l2 on each weight of x, from [models, 2]."""
        l1, l2 = (np.tile(penalty_mask / self.units**power, self.loss.outputs) for power in (1, 2))
        return np.outer(strengths[:, 0], l1), np.outer(strengths[:, 1], l2)

    def scores(self, optimiser: QuasiNewton) -> Floats:
        """The validation rows' scores at the minimum; NaN where declined. [models, outputs, rows]"""
        optimiser.converge(np.arange(len(optimiser.w)), _TOLERANCE)
        scores = self._scores(optimiser.w)
        if len(close := np.flatnonzero(margins(scores).min(axis=1) < _CLOSE_CALL)):
            optimiser.converge(close, _FINE_TOLERANCE)
            scores[close] = self._scores(optimiser.w[close])
        if optimiser.quadratic.free.any():
            moved = self._scores(optimiser.quadratic.free)
            moved = np.abs(moved if self.loss.outputs == 1 else moved - moved[:, :1]).max(axis=(1, 2))
            scores[moved * np.sqrt(self.loss.total_weight) > AMBIGUITY] = np.nan
        return scores

    def _scores(self, w: Floats) -> Floats:
        return (w.reshape(-1, len(self.held)) @ self.held).reshape(len(w), self.loss.outputs, -1)


class Coordinates:
    """x: the columns of z that vary on some rows, brought to about unit size, and centred if the intercept is free."""

    def __init__(self, design: Design, kind: Penalty, train: Ints, held: Ints) -> None:
        self.design, self.kind = design, kind
        penalty_mask = design.odd if kind.odd_only else np.append(not kind.free_intercept, np.ones(design.width - 1))
        z, held_z = design.sides(train, held)
        means = np.zeros(len(z)) if penalty_mask[0] else np.append(0, centre(z[1:], None))
        sizes = np.sqrt(np.vecdot(z, z) / len(train))
        if not np.isfinite(sizes).all() or ((sizes > 0) & (sizes * MAX_OFFSET < np.abs(means))).any():
            raise FloatingPointError("the terms are too large, or too far from 0, to compute with")
        self.columns = np.flatnonzero(sizes)
        self.means, self.penalty_mask = means[self.columns, None], penalty_mask[self.columns]
        self.sizes = np.where(self.columns < design.first_term, 1.0, sizes[self.columns])
        x = self._varying(z)
        x /= self.sizes[:, None]
        self.own = LogisticProblem(self._loss(x, train), self._x(held_z), self.sizes)
        """The problem of the rows that it was made on."""

    def optimiser(self, fit: LogisticProblem, strengths: Floats, start: Floats | None = None) -> QuasiNewton:
        """The optimiser. With no start, a large table gets one from a sample of its rows."""
        (l1, l2), loss = fit.penalties(strengths, self.penalty_mask), fit.loss
        if start is None:
            start = np.zeros(l2.shape)
            if (stride := len(loss.weights) // max(1_000, 50 * loss.size)) >= 4:
                sample = loss.part(np.arange(0, len(loss.weights), stride))
                start = _roughly(
                    QuasiNewton(sample.reweighted(sample.weights * stride), l1, l2, start), 10 * _START_TOLERANCE
                )
        return QuasiNewton(loss, l1, l2, start)

    def warm_start(self, strengths: Floats) -> WarmStart:
        """A start from a rough fit to its own rows."""
        return WarmStart.of(self.own.loss, _roughly(self.optimiser(self.own, strengths), _START_TOLERANCE))

    def split(self, train: Ints, held: Ints, share: Likelihood | None) -> LogisticProblem:
        """One split's problem. This one must be that of all rows, and `train` must have all their classes.

        `share` is the held rows' part of its loss, if all the others train.
        """
        if share and self._only_rescaled and (fit := self._masked(train, share.plain_x())):
            return fit
        z, held_z = self.design.sides(train, held)
        return LogisticProblem(self._loss(self._x(z), train), self._x(held_z), self.sizes)

    @cached_property
    def _only_rescaled(self) -> bool:
        """Whether a split's z differs from that of all rows only in each number's origin and unit."""
        design = self.design
        plain = design.transform.degree == 1 and design.transform.scale != "minmax" and not self.penalty_mask[0]
        return plain and not design.high_cardinality and not len(design.training_data.incomplete)

    def _masked(self, train: Ints, x: Floats) -> LogisticProblem | None:
        """The same loss with no weight on the held rows, whose `x` this is: a number's unit moves into its penalty."""
        loss, weights, units = self.own.loss, np.zeros(len(train) + x.shape[1]), self.sizes
        if self.design.transform.scale == "standard":
            # Over all rows each number has mean 0 and variance 1.
            variance = (len(weights) - np.vecdot(x, x)) / len(train) - (x.sum(axis=1) / len(train)) ** 2
            variance[self.columns < self.design.first_term] = 1
            if variance.min() < 1e-2 or np.abs(self.sizes - 1).max() > 1e-12:
                return None
            units = 1 / np.sqrt(variance)
        own = self.design.weights(train)
        weights[train] = 1 if own is None else own
        return LogisticProblem(loss.reweighted(weights), x, units)

    def _loss(self, x: Floats, train: Ints) -> Likelihood:
        weights = self.design.weights(train)
        return likelihood(
            x, self.design.training_data.target.y[train], np.ones(len(train)) if weights is None else weights
        )

    def _varying(self, z: Floats) -> Floats:
        return z if len(self.columns) == len(z) else z[self.columns]

    def _x(self, z: Floats) -> Floats:
        x = self._varying(z)
        x -= self.means
        x /= self.sizes[:, None]
        return x


def _roughly(optimiser: QuasiNewton, tolerance: float) -> Floats:
    """Weights to start from: 0 where there is no minimum."""
    optimiser.converge(np.arange(len(optimiser.w)), tolerance)
    return np.where(np.isnan(optimiser.w), 0, optimiser.w)
