"""Training by AdamW (Loshchilov and Hutter, 2019) in single precision, with a running average of the weights.

The average does the work of a falling learning rate. Nothing then depends on how many epochs are to come, so a short
fit is exactly the start of a long one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import expm1, sqrt

import numpy as np

from .layers import FREQUENCIES, Array, Batch, Layout

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.99, 1e-6
_WARM_UP_UPDATES = 20
_SCALES_RATE = 6
"""How many times faster the terms' scales learn than the other weights."""
_FREQUENCY_SPREAD = 5.5
"""A term's sines start from this many times slower than `frequency_scale` to this many times faster."""
_UPDATES_A_DECAY = 4
_RECENCY = 6
"""An update's weight in the average grows as this power of its number."""


@dataclass(frozen=True)
class Settings:
    learning_rate: float
    weight_decay: float
    frequency_scale: float
    batch_size: int


@dataclass(frozen=True)
class Rows:
    x: Array  # [rows, terms]: scaled
    targets: Array  # [rows, outputs]: standardised numbers, or 1 for the row's class
    weights: Array  # [rows], with a mean of 1
    link: Callable[[Array], Array]
    """The expected targets from scores [outputs, rows]. The loss's derivative in a score is its excess."""
    baseline: Array  # [outputs]: the best constant scores


def descend(layout: Layout, rows: Rows, settings: Settings, random: np.random.Generator) -> Iterator[Array]:
    """The averaged weights after each epoch, without end. The next epoch overwrites them."""
    initial = _initial(layout, rows.baseline, settings.frequency_scale, random)
    # Fast waves are noisy, which keeps a small table from being learnt by heart. A large one gains from steadier waves.
    waves_rate = min(100, max(20, 400_000 / len(rows.x)))
    optimiser = _AveragedAdamW(layout, initial, settings.learning_rate, waves_rate)
    weights, gradient = layout.views(optimiser.weights), layout.views(optimiser.gradient)
    count = len(rows.x)
    batches = -(-count // settings.batch_size)
    size = -(-count // batches)
    batch = Batch(layout, size, np.float32)
    variance = float(rows.weights @ np.square(rows.targets - rows.link(rows.baseline[:, None]).T).sum(axis=1)) / count
    unexplained = 1.0
    while True:
        squares = 0.0
        for chosen in np.resize(random.permutation(count), (batches, size)):
            residuals = rows.link(batch.forward(weights, rows.x[chosen])) - rows.targets[chosen].T
            errors = residuals * (rows.weights[chosen] / size)
            squares += float(np.vdot(errors, residuals))
            batch.backward(weights, errors, gradient)
            # Decay helps against noise and blurs a clean signal, so it fades as the target is explained.
            optimiser.update(settings.weight_decay * sqrt(unexplained))
        unexplained = min(1.0, squares / batches / variance) if variance else 1.0
        yield optimiser.average


def _initial(layout: Layout, baseline: Array, frequency_scale: float, random: np.random.Generator) -> Array:
    vector = random.standard_normal(layout.size, np.float32)
    weights = layout.views(vector)
    weights.scales[:] = 1
    weights.waves[..., 0] *= 2 * np.pi * frequency_scale * _FREQUENCY_SPREAD ** np.linspace(-1, 1, FREQUENCIES)
    weights.waves[..., 1] = random.uniform(-np.pi, np.pi, weights.waves.shape[:2])
    weights.mixes *= 0.1 / sqrt(FREQUENCIES)
    for layer in weights.dense:
        layer *= 0.01 if layer is weights.dense[-1] else 1 / sqrt(layer.shape[1])
        layer[:, -1] = 0
    weights.dense[-1][:, -1] = baseline
    return vector


class _AveragedAdamW:
    def __init__(self, layout: Layout, weights: Array, learning_rate: float, waves_rate: float) -> None:
        self._state = np.zeros((3, layout.size), np.float32)
        self.weights, self._sums, self._squares = self._state
        self.weights[:] = self.average = weights
        self.gradient = np.zeros_like(weights)
        self._moves = layout.views(self.gradient)
        self._rate, self._waves_rate, self._updates = learning_rate, waves_rate, 0
        self._decays = np.zeros_like(weights)
        by_layer = layout.views(self._decays)
        for decaying in (by_layer.mixes, *(layer[:, :-1] for layer in by_layer.dense)):
            decaying[:] = 1

    def update(self, weight_decay: float) -> None:
        """Move the weights by `gradient`, which is used up as working space."""
        self._updates = count = self._updates + 1
        work = self.gradient
        self._sums *= _MOMENTUM
        self._sums += work
        self._squares *= _SQUARES_MOMENTUM
        self._squares += np.square(work, out=work)
        np.sqrt(self._squares, out=work)
        work += _EPSILON
        np.divide(self._sums, work, out=work)
        unbiased = (
            (1 - _MOMENTUM) / (1 - _MOMENTUM**count) * sqrt((1 - _SQUARES_MOMENTUM**count) / (1 - _SQUARES_MOMENTUM))
        )
        work *= self._rate * min(1, count / _WARM_UP_UPDATES) * unbiased
        self._moves.scales *= _SCALES_RATE
        self._moves.waves *= self._waves_rate
        self.weights -= work
        if count % _UPDATES_A_DECAY == 1:
            self.weights *= 1 + self._decays * expm1(-_UPDATES_A_DECAY * self._rate * weight_decay)
            np.subtract(self.weights, self.average, out=work)
            work *= (_RECENCY + 1) / (_RECENCY + 1 + count // _UPDATES_A_DECAY)
            self.average += work
        if count % 64 == 0:  # The weights of a constant term shrink until they are subnormal, which is slow.
            self._state *= np.abs(self._state) > 1e-15
