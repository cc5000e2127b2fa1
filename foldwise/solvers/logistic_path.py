"""Converged logistic regression for every λ of a fold at once, each starting from its weights on the fold before.

A start only shortens the way: the minimum is that of the fold's own training rows. A candidate is declined where there
is no minimum, or none that is sharp and unique, as when λ is 0 and the classes can be separated.
"""

from collections.abc import Hashable, Iterator

import numpy as np

from foldwise.learners.logistic import LogisticRegression
from foldwise.learners.optimisers.logistic import MAX_NEWTON_WEIGHTS
from foldwise.solvers.linear.answers import AMBIGUITY, held_out, margins
from foldwise.solvers.linear.design import Design, design_key
from foldwise.solvers.linear.likelihood import Likelihood, ManyClasses, TwoClasses
from foldwise.solvers.linear.newton import Descent
from foldwise.solvers.linear.systems import MAX_OFFSET, centre
from foldwise.solvers.seam import Cost, HeldOut, OnFit, Scope, Shape, Solver
from foldwise.values import Floats, Ints, Params

_LEARNER = LogisticRegression()
_TOLERANCE, _CLOSE_CALL = 1e-6, 1e-5
_FINE_TOLERANCE, _DOUBT = 1e-9, 1e-8
_CURVATURE_CELLS = 2**23


class LogisticPath(Solver):
    name = "logistic_path"

    def group(self, params: Params, shape: Shape) -> Hashable | None:
        if params["learner"] != _LEARNER.name or params.get("T"):
            return None
        penalty, size = _LEARNER.penalty(params), shape.size(params)
        singular = not penalty.l1 + penalty.l2 and (shape.levels or size.terms >= size.rows)
        if singular or size.outputs * (size.terms + 1) > MAX_NEWTON_WEIGHTS:
            return None
        kind = bool(penalty.l1), penalty.free_intercept, penalty.odd_only
        return design_key(params, shape.numbers), shape.transform(params), kind

    def cost(self, group: list[Params], shape: Shape) -> Cost:
        size = shape.size(group[0])
        weights = size.outputs * (size.terms + 1)
        step = size.rows * (1e-8 * size.outputs + 2e-10 * weights) + 5e-9 * weights**2
        hessian = weights**2 * (6e-11 * size.rows + 2e-10 * weights)
        fitting = 1e-3 + len(group) * 8 * step + (2 + len(group) / 4) * hessian
        return Cost(fitting, fitting + 1.5e-8 * size.rows * size.terms)

    def solve(self, scope: Scope, group: list[Params], block: range, on_fit: OnFit) -> Iterator[HeldOut]:
        penalties = [_LEARNER.penalty(params) for params in group]
        design = Design.of(scope.problem, group, constant=True)[0]
        counted = design.odd.copy() if penalties[0].odd_only else np.ones(design.width)
        counted[0] = not (penalties[0].free_intercept or penalties[0].odd_only)
        strengths = np.array([(penalty.l1, penalty.l2) for penalty in penalties])
        order = np.argsort(-strengths.sum(axis=1), kind="stable")
        latest = np.zeros((len(group), len(design.targets), design.width))
        for split in block:
            on_fit(1)
            train = scope.splits.train(split)
            if len(present := np.flatnonzero(np.bincount(scope.problem.target.y[train]))) < 2:
                continue
            fold = _Fold(design, train, scope.splits.validation(split), present, counted)
            batch = max(1, _CURVATURE_CELLS // fold.loss.size**2)
            outputs = present if len(present) > 2 else [0]
            for members in np.split(order, range(batch, len(order), batch)):
                on_fit(len(members))
                place = np.ix_(members, outputs, fold.entries)
                latest[place], scores = fold.fit(strengths[members], latest[place])
                yield HeldOut(members, split, held_out(scope.layout, scores, present, _DOUBT, logistic=True))


class _Fold:
    """One split's x: the entries that training says something about, of about unit size, centred if that is free."""

    def __init__(self, design: Design, train: Ints, held: Ints, present: Ints, counted: Floats) -> None:
        x, self.held = design.sides(train, held)
        means = np.zeros(len(x))
        if not counted[0]:
            means[1:] = centre(x[1:], None)
        sizes = np.sqrt(np.vecdot(x, x) / len(train))
        if not np.isfinite(sizes).all() or ((sizes > 0) & (sizes * MAX_OFFSET < np.abs(means))).any():
            raise FloatingPointError("the terms are too large, or too far from 0, to compute with")
        self.entries = np.flatnonzero(sizes)
        if len(self.entries) < len(x):
            x = x[self.entries]
        self.sizes = np.where(self.entries < design.first_term, 1.0, sizes[self.entries])
        self.held = (self.held - means[:, None])[self.entries] / self.sizes[:, None]
        if np.abs(np.log2(self.sizes)).max() < 1e-6:  # Standardised already, which saves a pass.
            self.held, self.sizes = self.held * self.sizes[:, None], np.ones(len(x))
        else:
            x /= self.sizes[:, None]
        self.counted = counted[self.entries]
        weights, places = design.weights(train), np.searchsorted(present, design.problem.target.y[train])
        kind = TwoClasses if len(present) == 2 else ManyClasses
        self.loss: Likelihood = kind(x, places, np.ones(len(train)) if weights is None else weights)

    def fit(self, strengths: Floats, start: Floats) -> tuple[Floats, Floats]:
        """From l1 and l2 [models, 2] and weights [models, outputs, entries]: the next start, and the held rows' scores."""
        l1, l2 = (np.tile(self.counted / self.sizes**power, self.loss.outputs) for power in (1, 2))
        flat = (start * self.sizes).reshape(len(start), -1)
        descent = Descent(self.loss, np.outer(strengths[:, 0], l1), np.outer(strengths[:, 1], l2), flat)
        descent.converge(np.arange(len(start)), _TOLERANCE)
        scores = self._scores(descent.w)
        if len(close := np.flatnonzero(margins(scores).min(axis=1) < _CLOSE_CALL)):
            descent.converge(close, _FINE_TOLERANCE)
            scores[close] = self._scores(descent.w[close])
        if descent.curvature.free.any():
            moved = self._scores(descent.curvature.free)
            moved = np.abs(moved if self.loss.outputs == 1 else moved - moved[:, :1]).max(axis=(1, 2))
            scores[moved * np.sqrt(self.loss.total_weight) > AMBIGUITY] = np.nan
        return np.where(np.isnan(descent.w), 0, descent.w).reshape(start.shape) / self.sizes, scores

    def _scores(self, w: Floats) -> Floats:
        return (w.reshape(-1, len(self.held)) @ self.held).reshape(len(w), self.loss.outputs, -1)
