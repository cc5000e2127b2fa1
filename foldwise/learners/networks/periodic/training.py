"""Training by AdamW (Loshchilov and Hutter, 2019) in single precision, with a running average of the weights.

The average does the work of a falling learning rate. Nothing then depends on how many epochs are to come, so a short
fit is exactly the start of a long one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import exp, sqrt

import numpy as np

from .layers import FREQUENCIES, Array, Batch, Layout

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = 0.9, 0.95, 1e-6
_WARM_UP_UPDATES = 20
_WAVES_RATE = 30
"""How many times faster the frequencies and phases learn than the other weights."""
_UPDATES_A_DECAY = 4
_RECENCY = 6
"""An update's weight in the average grows as this power of its number."""
_MASK_OFFSETS = 2**16


@dataclass(frozen=True)
class Settings:
    learning_rate: float
    weight_decay: float
    dropout: float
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
    optimiser = _AveragedAdamW(layout, _initial(layout, rows.baseline, settings.frequency_scale, random), settings)
    weights, gradient = layout.views(optimiser.weights), layout.views(optimiser.gradient)
    count = len(rows.x)
    batches = -(-count // settings.batch_size)
    size = -(-count // batches)
    batch = Batch(layout, size, np.float32)
    draws = random.random(_MASK_OFFSETS + size * max(layout.units), np.float32)
    variance = float(rows.weights @ np.square(rows.targets - rows.link(rows.baseline[:, None]).T).sum(axis=1)) / count
    unexplained = 1.0
    while True:
        # Dropout helps against noise and blurs a clean signal, so it fades as the target is explained.
        masks = _masks(draws, settings.dropout * sqrt(unexplained), layout, size, random) if settings.dropout else None
        squares = 0.0
        for chosen in np.resize(random.permutation(count), (batches, size)):
            residuals = rows.link(batch.forward(weights, rows.x[chosen], masks)) - rows.targets[chosen].T
            errors = residuals * (rows.weights[chosen] / size)
            squares += float(np.vdot(errors, residuals))
            batch.backward(weights, errors, gradient)
            optimiser.update()
        unexplained = min(1.0, squares / batches / variance) if variance else 1.0
        yield optimiser.average


def _initial(layout: Layout, baseline: Array, frequency_scale: float, random: np.random.Generator) -> Array:
    vector = random.standard_normal(layout.size, np.float32)
    weights = layout.views(vector)
    weights.waves[..., 0] *= 2 * np.pi * frequency_scale
    weights.waves[..., 1] = random.uniform(-np.pi, np.pi, weights.waves.shape[:2])
    weights.mixes *= 0.3 / sqrt(FREQUENCIES)
    for layer in weights.dense:
        layer *= 0.01 if layer is weights.dense[-1] else 1 / sqrt(layer.shape[1])
        layer[:, -1] = 0
    weights.dense[-1][:, -1] = baseline
    return vector


def _masks(draws: Array, rate: float, layout: Layout, rows: int, random: np.random.Generator) -> Iterator[Array]:
    """Dropout's factors for one hidden layer after another: windows on a pool, since fresh draws would take long."""
    pool = (draws >= rate) * np.float32(1 / (1 - rate))
    while True:
        for units in layout.units[:-1]:
            start = int(random.random() * _MASK_OFFSETS)
            yield pool[start : start + units * rows].reshape(units, rows)


class _AveragedAdamW:
    def __init__(self, layout: Layout, weights: Array, settings: Settings) -> None:
        self._state = np.zeros((3, layout.size), np.float32)
        self.weights, self._sums, self._squares = self._state
        self.weights[:] = self.average = weights
        self.gradient = np.zeros_like(weights)
        self._waves = layout.views(self.gradient).waves
        self._rate, self._updates = settings.learning_rate, 0
        kept = exp(-_UPDATES_A_DECAY * settings.learning_rate * settings.weight_decay)
        self._decay = np.full_like(weights, kept)
        by_layer = layout.views(self._decay)
        by_layer.waves[:] = 1
        for layer in by_layer.dense:
            layer[:, -1] = 1

    def update(self) -> None:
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
        self._waves *= _WAVES_RATE
        self.weights -= work
        if count % _UPDATES_A_DECAY == 1:
            self.weights *= self._decay
            np.subtract(self.weights, self.average, out=work)
            work *= (_RECENCY + 1) / (_RECENCY + 1 + count // _UPDATES_A_DECAY)
            self.average += work
        if count % 64 == 0:  # The numbers of a dead unit shrink until they are subnormal, which is slow.
            self._state *= np.abs(self._state) > 1e-15
