"""What the history says of each candidate in one resampling."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Floats
from foldwise.execution.batching import FitRequest
from foldwise.execution.units import Artifacts, Batch, FitSummary, Outcome, Record, batch_arrays
from foldwise.planning.resamplings import Resampling
from foldwise.resampling.splits import Splits
from foldwise.schemas.base import Params

_CHUNK_BYTES = 2**23
_ROWS_NOT_TO_COPY = 2**14


@dataclass(frozen=True)
class BatchFit:
    """One candidate's share of one batch."""

    batch: Batch
    outcome: Outcome
    number: int
    member: int

    @property
    def summary(self) -> FitSummary:
        return self.outcome.summaries[self.number][self.member]


class FitStatus:
    """All that is known without loading an array."""

    def __init__(self) -> None:
        self.params: dict[int, Params] = {}
        self.fits: dict[int, list[BatchFit]] = defaultdict(list)
        self.failed: dict[int, str] = {}
        self.skipped: set[int] = set()
        self.suspects: set[int] = set()
        """Candidates that shared a unit whose process did not survive it."""

    def covered(self, index: int, stop: int) -> bool:
        """Whether the candidate has the first `stop` splits."""
        return not self.gaps(index, range(stop))

    def gaps(self, index: int, block: range) -> tuple[range, ...]:
        gaps, reached = [], block.start
        for first, stop in sorted((fit.batch.first, fit.batch.stop) for fit in self.fits[index]):
            gaps.append(range(reached, min(first, block.stop)))
            reached = max(reached, stop)
        return tuple(gap for gap in [*gaps, range(reached, block.stop)] if gap)

    def solver(self, index: int) -> str | None:
        """The one that shared its work, if any did."""
        names = [fit.summary.solver for fit in self.fits[index]]
        return next((name for name in names if name != "refit"), names[0] if names else None)


def status_by_resampling(records: Sequence[Record]) -> dict[str, FitStatus]:
    found: dict[str, FitStatus] = defaultdict(FitStatus)
    for record in records:
        batches, outcome = record.unit.batches, record.outcome
        alone = len({(batch.resampling, index) for batch in batches for index in batch.indexes}) == 1
        for number, batch in enumerate(batches):
            status = found[batch.resampling]
            status.params.update(zip(batch.indexes, batch.params, strict=True))
            if outcome.skipped:
                status.skipped.update(batch.indexes)
            elif outcome.lost and alone:
                status.failed.setdefault(batch.indexes[0], outcome.lost)
            elif outcome.lost:
                status.suspects.update(batch.indexes)
            else:
                for member, (index, summary) in enumerate(zip(batch.indexes, outcome.summaries[number], strict=True)):
                    if summary.error:
                        status.failed.setdefault(index, summary.error)
                    else:
                        status.fits[index].append(BatchFit(batch, outcome, number, member))
    return found


class ResampleResults:
    """A resampling's status, with the arrays behind them."""

    def __init__(self, name: str, resampling: Resampling, status: FitStatus, artifacts: Artifacts) -> None:
        self.name, self.resampling, self.status, self._artifacts = name, resampling, status, artifacts

    def missing(self, candidates: Mapping[int, Params], block: range | None = None) -> list[FitRequest]:
        """The work that would give these candidates a block of splits, or all."""
        status, block = self.status, block or range(len(self.resampling.splits))
        by_gap: dict[tuple[range, int | None], dict[int, Params]] = defaultdict(dict)
        for index, params in candidates.items():
            if index not in status.failed and index not in status.skipped:
                for gap in status.gaps(index, block):
                    by_gap[gap, index if index in status.suspects else None][index] = params
        return [
            FitRequest(self.name, self.resampling.shape, group, gap, alone=suspect is not None)
            for (gap, suspect), group in by_gap.items()
        ]

    def errors(self, indexes: Sequence[int]) -> Floats:
        """Fold errors; NaN where a candidate lacks the split or the fold has no error. [candidates, splits]"""
        found = np.full((len(indexes), len(self.resampling.splits)), np.nan)
        for place, fit, errors, _ in read_fits(self.status, indexes, self._artifacts, self._width):
            found[place, fit.batch.first : fit.batch.stop] = errors
        return found

    def held_out(self, indexes: Sequence[int]) -> Floats:
        """In the order of `splits.held`; NaN where a candidate lacks the split. [candidates, width, rows]"""
        return gather_held_out(self.status, indexes, self._artifacts, self.resampling.splits, self._width)

    def held_out_in_runs(self, indexes: Sequence[int]) -> Iterator[Floats]:
        """The same, for so few candidates at a time that they fit comfortably in memory. Never write to them."""
        splits = self.resampling.splits
        size = max(1, _CHUNK_BYTES // (8 * self._width * len(splits.held)))
        for run in (indexes[first : first + size] for first in range(0, len(indexes), size)):
            if len(splits.held) >= _ROWS_NOT_TO_COPY and all(map(self._in_one_batch, run)):
                found = {place: held for place, *_, held in read_fits(self.status, run, self._artifacts, self._width)}
                yield from (found[place][None] for place in range(len(run)))
            else:
                yield self.held_out(run)

    def _in_one_batch(self, index: int) -> bool:
        return [fit.batch.block for fit in self.status.fits[index]] == [range(len(self.resampling.splits))]

    @property
    def _width(self) -> int:
        return self.resampling.context.prediction_format.width


def gather_held_out(
    status: FitStatus, indexes: Sequence[int], artifacts: Artifacts, splits: Splits, width: int
) -> Floats:
    found = np.empty((len(indexes), width, len(splits.held)))
    for place, index in enumerate(indexes):
        for gap in status.gaps(index, range(len(splits))):
            found[place, :, splits.span(gap.start, gap.stop)] = np.nan
    for place, fit, _, held in read_fits(status, indexes, artifacts, width):
        found[place, :, splits.span(fit.batch.first, fit.batch.stop)] = held
    return found


def read_fits(
    status: FitStatus, indexes: Sequence[int], artifacts: Artifacts, width: int
) -> Iterator[tuple[int, BatchFit, Floats, Floats]]:
    """Each fit with its candidate's place, fold errors and predictions. One file is open at a time."""
    by_key: dict[str, list[tuple[int, BatchFit]]] = defaultdict(list)
    for place, index in enumerate(indexes):
        for fit in status.fits[index]:
            by_key[str(fit.outcome.array)].append((place, fit))
    for key, fits in by_key.items():
        flat = np.asarray(artifacts.load_array(key))
        for place, fit in fits:
            start, stop = fit.outcome.starts[fit.number : fit.number + 2]
            errors, held = batch_arrays(flat, start, stop, fit.batch, width)
            yield place, fit, errors[fit.member], held[fit.member]


ResultsByName = Callable[[str], ResampleResults]
