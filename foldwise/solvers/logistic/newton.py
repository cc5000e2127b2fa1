"""Minimise many penalised logistic losses together, so that one matrix product gives all their gradients.

A Hessian costs as much as tens of gradients. So models that lie close share one, BFGS corrects it for each, and it is
computed again only for a model whose steps shrink too slowly. On a small problem every step is a plain Newton step.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.logistic.likelihood import Likelihood
from foldwise.solvers.logistic.quadratic_model import L1Model, SmoothModel

_MAX_STEPS = 150
_NEAR = 0.5
"""Models within this distance share a Hessian. The columns of x are of about unit size."""
_SAFE_STEP = 0.1
"""Over a shorter step the curvature hardly changes, so the objective need not be checked."""
_SMALL_FLOPS = 2e6
_WARM_START_NEAR = 0.05


@dataclass(frozen=True)
class WarmStart:
    """What a fit to all rows knows of the loss around its weights."""

    w: Floats  # [models, size]
    gradients: Floats
    anchors: Ints
    """The models at which a Hessian was computed."""
    hessians: Floats  # [anchors, size, size]
    nearest: Ints  # [models]: a place in `anchors`

    @classmethod
    def of(cls, loss: Likelihood, w: Floats) -> "WarmStart":
        anchors, nearest = _anchors(w, np.full(len(w), _WARM_START_NEAR))
        return cls(w, loss.evaluate(w, False)[1], anchors, loss.hessians(w[anchors]), nearest)


class QuasiNewton:
    """`w` holds the latest weights [models, size], and NaN for a model that is declined."""

    def __init__(self, loss: Likelihood, l1: Floats, l2: Floats, start: Floats) -> None:
        self.loss, self.l1, self.l2, self.w = loss, l1, l2, start.copy()
        self.quadratic = (L1Model if l1.any() else SmoothModel)(l1, l2, loss.outputs, loss.total_weight)
        size, rows = loss.size, len(loss.weights)
        self._small = len(start) * size**2 * (rows + 3 * size) <= _SMALL_FLOPS
        self._price = (size * (size + 20) * rows + 3 * size**3) / ((4 * size + 150) * rows + 50 * size**2)
        """Of a Hessian, in steps."""
        self._ages = np.full(len(start), -1)
        """Steps since each model's Hessian was computed."""

    def start_from(self, warm_start: WarmStart, share: Likelihood) -> None:
        """Take the first Newton step from the held rows alone, by subtracting their `share` of the whole loss."""
        if self._small:
            return
        everyone = np.arange(len(self.w))
        self.quadratic.reset(
            everyone, (warm_start.hessians - share.hessians(warm_start.w[warm_start.anchors]))[warm_start.nearest]
        )
        gradients = warm_start.gradients - share.evaluate(warm_start.w, False)[1] + 2 * self.l2 * warm_start.w
        steps = self.quadratic.steps(everyone, warm_start.w, gradients)
        sizes = np.linalg.norm(steps, axis=1)
        self.w[sizes < _NEAR] += steps[sizes < _NEAR]
        self._ages[np.isfinite(sizes)] = 0

    def converge(self, members: Ints, tolerance: float) -> None:
        """Until a step is shorter than `tolerance`, or less for small weights; that step is taken too."""
        values, gradients = self._evaluate(members, self.w[members], self._small)
        before, stale = np.full(len(members), np.inf), self._ages[members] < 0
        for _ in range(_MAX_STEPS):
            self._refresh(members[stale], before[stale])
            steps = self.quadratic.steps(members, w := self.w[members], gradients)
            sizes = np.sqrt(np.vecdot(steps, steps))
            rates = sizes / before
            # What is left after a step depends on how fast the steps are shrinking. Unless x is well-conditioned, a
            # slow direction can hide behind quick ones.
            quick = (rates > 0) & (rates < 0.04) & self.loss.conditioned
            slack = np.where(rates > 0.5, 1e-2, np.where(quick, 50, 1))
            going = sizes > tolerance * slack * np.sqrt(np.vecdot(w, w).clip(1e-2, 1))
            if not going.all():
                self.w[members[~going]] += steps[~going]
                if not going.any():
                    return
                members, steps, sizes, rates = members[going], steps[going], sizes[going], rates[going]
                values, gradients = values[going], gradients[going]
            values, reached, lengths = self._advance(members, steps, sizes > _SAFE_STEP, values)
            self._ages[members] += 1
            stale = np.ones(len(members), bool)
            if not self._small:
                self.quadratic.learn(members, steps * lengths[:, None], reached - gradients)
                slow = sizes * np.minimum(rates, 1) ** (2 + self._price) > tolerance
                stale = (lengths < 0.3) | (slow & (self._ages[members] >= np.clip(self._price / 2, 2, 8)))
            gradients, before = reached, sizes
        self.w[members] = np.nan

    def _evaluate(self, members: Ints, w: Floats, valued: bool) -> tuple[Floats, Floats]:
        """The objectives, and the gradients of their smooth parts."""
        values, gradients = self.loss.evaluate(w, valued)
        pull = self.l2[members] * w
        if valued:
            values += np.vecdot(pull, w) + np.vecdot(self.l1[members], np.abs(w))
        return values, gradients + 2 * pull

    def _advance(
        self, members: Ints, steps: Floats, long: NDArray[np.bool_], values: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Take the steps, halving each long one until it lowers the objective. The values, gradients and lengths."""
        start, lengths = self.w[members], np.ones(len(members))
        if (unknown := long & np.isnan(values)).any():
            values[unknown] = self._evaluate(members[unknown], start[unknown], True)[0]
        reached, gradients = self._evaluate(members, start + steps, bool(long.any()))
        ceiling = values * (1 + 1e-13)
        while (worse := long & ~(reached <= ceiling) & (lengths > 1e-9)).any():
            lengths[worse] /= 2
            trial = start[worse] + lengths[worse, None] * steps[worse]
            reached[worse], gradients[worse] = self._evaluate(members[worse], trial, True)
        self.w[members] = start + lengths[:, None] * steps
        return reached, gradients, lengths

    def _refresh(self, members: Ints, steps: Floats) -> None:
        """A model may take a Hessian from as far away as its latest step was long."""
        if not len(members):
            return
        self._ages[members], w = 0, self.w[members]
        if self._small:
            self.quadratic.reset(members, self.loss.hessians(w))
        else:
            anchors, nearest = _anchors(w, np.minimum(steps, _NEAR))
            self.quadratic.reset(members, self.loss.hessians(w[anchors])[nearest])


def _anchors(w: Floats, reach: Floats) -> tuple[Ints, Ints]:
    """A few models such that each model is within its `reach` of one, and the place among them of that one.

    The last is taken first. Its penalty is the weakest, so its curvature errs on the low side, where no step is hidden.
    """
    anchors: list[int] = []
    nearest = np.full(len(w), -1)
    while len(waiting := np.flatnonzero(nearest < 0)):
        near = ~(np.linalg.norm(w[waiting] - w[waiting[-1]], axis=1) > reach[waiting])
        nearest[waiting[near]] = len(anchors)
        anchors.append(waiting[-1])
    return np.array(anchors), nearest
