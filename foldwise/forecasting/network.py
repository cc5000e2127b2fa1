"""A small network with many outputs, some of whose targets are missing, which scikit-learn's cannot fit."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BATCH = 256
_RATE, _DECAY, _MOST_EPOCHS = 3e-3, 0.1, 15


def update_count(updates: int, windows: int) -> int:
    """Few windows would be learnt by heart."""
    return min(updates, 1 + _MOST_EPOCHS * windows // BATCH)


@dataclass(frozen=True)
class Network:
    """Two hidden layers of rectifiers."""

    layers: list[Array]  # each [inputs + 1, outputs], with the biases last

    @classmethod
    def fit(
        cls,
        inputs: Array,
        targets: Array,
        is_there: Array,
        width: int,
        updates: int,
        is_absolute: bool,
        random: np.random.Generator,
    ) -> Self:
        """By AdamW, at a rate that falls to 0. It starts by predicting 0."""
        sizes = list(pairwise([inputs.shape[1], width, width, targets.shape[1]]))
        layers = [(random.standard_normal((a + 1, b)) / np.sqrt(a)).astype(np.float32) for a, b in sizes]
        layers[-1][:] = 0
        network, updates = cls(layers), update_count(updates, len(inputs))
        means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        bound = 0.1 if is_absolute else 10.0
        for update in range(1, updates + 1):
            batch = random.integers(len(inputs), size=BATCH)
            *hidden, outputs = network._activations(inputs[batch])
            slope = np.clip(outputs - targets[batch], -bound, bound) * is_there[batch]
            rate = _RATE * min(update / 30, 1 - (update - 1) / updates)
            for layer, below, mean, square in reversed(list(zip(layers, hidden, means, squares, strict=True))):
                gradient = np.vstack([below.T @ slope, slope.sum(axis=0)])
                if layer is not layers[0]:
                    slope = (slope @ layer[:-1].T) * (below > 0)
                # The constants keep the moments of a dead unit from becoming subnormal, which is slow.
                mean += 0.1 * (gradient - mean) + 1e-20
                square += 0.01 * (gradient * gradient - square) + 1e-12
                layer *= 1 - rate * _DECAY
                layer -= rate * mean / np.sqrt(square)
        return network

    def predict(self, inputs: Array) -> Array:
        return self._activations(inputs)[-1]

    def _activations(self, inputs: Array) -> list[Array]:
        found = [inputs]
        for layer in self.layers:
            scores = found[-1] @ layer[:-1] + layer[-1]
            found.append(scores if layer is self.layers[-1] else np.maximum(scores, 0))
        return found
