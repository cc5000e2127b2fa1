"""The order of trials that lowers the ensemble's test error soonest, on average over the tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.portfolio.recording import Record
from foldwise.decisions.greedy import BlendLoss, greedy_weights

_SHARES = np.array([0, 0.1, 0.25, 0.5, 0.75, 1], np.float32)[:, None, None]
_MOST_GAIN = 0.03
"""So that no one table decides."""
_LEAST_COST = 0.05


class Replay:
    """One table's ensemble as trials are added. Validated rows make every choice, and test rows judge it."""

    def __init__(self, record: Record, names: list[str]) -> None:
        self._record, self._added = record, []
        self._usual_seconds = np.median([trial.seconds for trial in record.trials.values() if trial])
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        if not self._is_new(name):
            return
        record, y = self._record, self._record.validated_y
        self._added.append(record.trials[name])
        validated, tested = map(np.concatenate, zip(*map(self._values, self._added), strict=True))
        loss = BlendLoss(
            lambda values: record.losses_of_values(values, y),
            lambda values: 0.05 * y.std() if record.metric == "rmse" else 0.1 * values,
        )
        weights = greedy_weights(validated.astype(float), loss, record.weights[None], np.array([-1]))[0]
        self._validated, self._tested = (weights @ validated).astype(np.float32), weights @ tested
        self.log_error = self._log_error(self._tested)

    def gain_and_cost(self, name: str) -> tuple[float, float]:
        """Of mixing in the trial's best candidate. The cost is in fits of this table's median trial."""
        if not self._is_new(name):
            return 0.0, 0.0
        record, trial = self._record, self._record.trials[name]
        validated, tested = self._values(trial)
        mixes = self._validated + _SHARES * (validated - self._validated)
        losses = record.losses_of_values(mixes, record.validated_y) @ record.weights
        share, best = np.unravel_index(losses.argmin(), losses.shape)
        gain = self.log_error - self._log_error(self._tested + _SHARES[share, 0] * (tested[best] - self._tested))
        return float(np.clip(gain, -_MOST_GAIN, _MOST_GAIN)), _LEAST_COST + trial.seconds / self._usual_seconds

    def _is_new(self, name: str) -> bool:
        trial = self._record.trials.get(name)
        return trial is not None and all(trial is not added for added in self._added)

    def _values(self, trial):
        record = self._record
        return record.values(trial.validated, record.validated_y), record.values(trial.tested, record.tested_y)

    def _log_error(self, tested: np.ndarray) -> float:
        mean = self._record.losses_of_values(tested, self._record.tested_y).mean()
        return float(np.log(mean) / (2 if self._record.metric == "rmse" else 1))


@dataclass(frozen=True)
class Choice:
    name: str
    cost: float
    error: float
    """The geometric mean of the test error so far, over that after the opening."""


def learnt_order(records: list[Record], opening: list[str], names: list[str]) -> Iterator[Choice]:
    """Each next trial is the one that gains most for its cost."""
    replays = [Replay(each, opening) for record in records for each in (record, record.swapped())]
    first, left = np.array([replay.log_error for replay in replays]), [name for name in names if name not in opening]
    while left:
        gains, costs = np.array([[replay.gain_and_cost(name) for replay in replays] for name in left]).mean(axis=1).T
        place = int(np.argmax(np.where(gains > 0, gains / np.maximum(costs, 1e-9), gains)))
        for replay in replays:
            replay.add(left[place])
        ratios = np.array([replay.log_error for replay in replays]) - first
        yield Choice(left.pop(place), float(costs[place]), float(np.exp(ratios.mean())))
