"""Converged logistic regression for every λ of a fold at once, starting from a rough fit to all rows.

That warm start gives each fold its weights and, less the held rows' share, its Hessians. It only shortens the way: the
minimum is that of the fold's own training rows. A candidate is declined where there is no minimum, or none that is
sharp and unique, as when λ is 0 and the classes can be separated.
"""

from collections.abc import Hashable, Iterator
from functools import partial

import numpy as np

from foldwise.learners import learner_of
from foldwise.learners.logistic import LogisticRegression
from foldwise.learners.optimisers.logistic import MAX_NEWTON_WEIGHTS
from foldwise.learners.optimisers.penalty import Penalty
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params
from foldwise.solvers.base import TRANSFORM_KEYS, Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.linear.design import Design, design_identity
from foldwise.solvers.linear.margins import TIE_TOLERANCE, decided
from foldwise.solvers.linear.memo import latest
from foldwise.solvers.logistic.folds import Coordinates
from foldwise.solvers.logistic.newton import WarmStart
from foldwise.solvers.shape import JobShape

_LEARNER = LogisticRegression()
_CURVATURE_CELLS = 2**23
_KEPT_CELLS = 2**25
_FEWEST_SPLITS_TO_WARM_START = 3


class LogisticPath(Solver):
    name = "logistic_path"
    step_keys = TRANSFORM_KEYS

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        if type(learner_of(params)) is not LogisticRegression or params.get("T"):
            return None
        penalty, size = _LEARNER.penalty(params), shape.size(params)
        singular = not penalty.l1 + penalty.l2 and (shape.levels or size.terms >= size.rows)
        if singular or size.outputs * (size.terms + 1) > MAX_NEWTON_WEIGHTS:
            return None
        kind = bool(penalty.l1), penalty.free_intercept, penalty.odd_only
        return design_identity(params, shape.numbers), shape.transform(params), kind

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        size = shape.size(group[0])
        weights = size.outputs * (size.terms + 1)
        steps = len(group) * (size.rows * (6e-9 * size.outputs + 2e-10 * weights) + 5e-9 * weights**2)
        hessians = (2 + len(group) / 3) * 1e-10 * size.rows * weights**2
        inverses, reading = len(group) * 2e-10 * weights**3, 1.5e-8 * size.rows * size.terms
        alone = 2e-3 + reading + 6 * steps + 2 * (hessians + inverses)
        if shape.splits < _FEWEST_SPLITS_TO_WARM_START:
            return Cost(0, alone)
        # A process keeps the fit to all rows between units, so its time is spread over the splits.
        own = 1e-3 + reading / 2 + 3 * steps + hessians * (0.15 if shape.complement else 1) + inverses
        return Cost(reading, own + alone / shape.splits)

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        on_fit(1)
        penalties = [_LEARNER.penalty(params) for params in group]
        design = Design.of(context.training_data, group, constant=True)[0]
        full_data = (
            _full_data(context, design, penalties[0]) if len(context.splits) >= _FEWEST_SPLITS_TO_WARM_START else None
        )
        strengths = np.array([(penalty.l1, penalty.l2) for penalty in penalties])
        order = np.argsort(-strengths.sum(axis=1), kind="stable")
        batch = max(1, _CURVATURE_CELLS // (len(design.targets) * design.width) ** 2)
        y, complement = context.training_data.target.y, context.splits.training is None
        classes = np.count_nonzero(np.bincount(y))
        for members in np.split(order, range(batch, len(order), batch)):
            for split in block:
                on_fit(2 * len(members))
                train, held = context.splits.train(split), context.splits.validation(split)
                if len(present := np.flatnonzero(np.bincount(y[train]))) < 2:
                    continue
                if full_data and len(present) == classes:
                    share = full_data.own.loss.part(held) if complement else None
                    warm_start, fit = (
                        _warm_start(context, full_data, strengths[members]),
                        full_data.split(train, held, share),
                    )
                    optimiser = full_data.optimiser(fit, strengths[members], warm_start.w)
                    if share:
                        optimiser.start_from(warm_start, share)
                else:
                    alone = Coordinates(design, penalties[0], train, held)
                    fit, optimiser = alone.own, alone.optimiser(alone.own, strengths[members])
                yield FoldPredictions(
                    members,
                    split,
                    decided(context.prediction_format, fit.scores(optimiser), present, TIE_TOLERANCE, True),
                )


def _full_data(context: SolverContext, design: Design, kind: Penalty) -> Coordinates:
    rows = np.arange(len(context.training_data))
    make = partial(Coordinates, design, kind, rows, rows[:0])
    if len(rows) * design.width > _KEPT_CELLS:
        return make()
    return latest(context, "logistic x", (design.transform, design.balanced, kind), make)


def _warm_start(context: SolverContext, full_data: Coordinates, strengths: Floats) -> WarmStart:
    identity = (full_data.design.transform, full_data.design.balanced, full_data.kind, strengths.tobytes())
    return latest(context, "logistic warm_start", identity, partial(full_data.warm_start, strengths))
