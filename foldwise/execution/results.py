"""What the history says of each candidate in one resampling."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.execution.batching import FitRequest
from foldwise.execution.units import Artifacts, Batch, FitSummary, History, Outcome, Record, batch_arrays
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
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

    def arrays(self, flat: Floats, width: int) -> tuple[Floats, Floats]:
        """The whole batch's fold errors and predictions, as views of its unit's array."""
        start, stop = self.outcome.starts[self.number : self.number + 2]
        return batch_arrays(flat, start, stop, self.batch, width)


class FitStatus:
    """All that is known without loading an array."""

    def __init__(self) -> None:
        self.params: dict[int, Params] = {}
        self.fits: dict[int, list[BatchFit]] = defaultdict(list)
        self.failed: dict[int, str] = {}
        self.skipped: set[int] = set()
        self.suspects: set[int] = set()
        """Candidates that shared a unit whose process did not survive it."""
        self.seconds = 0.0
        """The estimated seconds of the batches that have run."""

    def covered(self, index: int, stop: int) -> bool:
        """Whether the candidate has the first `stop` splits."""
        return not self.unfitted(index, range(stop))

    def unfitted(self, index: int, block: range) -> tuple[range, ...]:
        unfitted, reached = [], block.start
        for first, stop in sorted((fit.batch.first, fit.batch.stop) for fit in self.fits[index]):
            unfitted.append(range(reached, min(first, block.stop)))
            reached = max(reached, stop)
        return tuple(span for span in [*unfitted, range(reached, block.stop)] if span)

    def mean_error(self, index: int) -> float | None:
        """Over the splits that it has. A pooled metric has none, since it needs the predictions."""
        weight = sum(fit.summary.weight for fit in self.fits[index])
        return sum(fit.summary.total for fit in self.fits[index]) / weight if weight else None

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
                status.seconds += batch.seconds
                for member, (index, summary) in enumerate(zip(batch.indexes, outcome.summaries[number], strict=True)):
                    if summary.error:
                        status.failed.setdefault(index, summary.error)
                    else:
                        status.fits[index].append(BatchFit(batch, outcome, number, member))
    return found


class ResampleResults:
    """A resampling's status, with the arrays behind them."""

    def __init__(self, name: str, resampling: Resampling, status: FitStatus, history: History) -> None:
        self.name, self.resampling, self.status = name, resampling, status
        self._artifacts, self._fold_errors = history.artifacts, history.fold_errors

    def missing(
        self, candidates: Mapping[int, Params], block: range | None = None, *, required: bool = False
    ) -> list[FitRequest]:
        """The work that would give these candidates a block of splits, or all."""
        blocks = dict.fromkeys(candidates, block or range(len(self.resampling.splits)))
        return self.requests(candidates, blocks, required=required)

    def requests(
        self,
        candidates: Mapping[int, Params] | Sequence[Params],
        blocks: Mapping[int, range],
        *,
        in_order: bool = False,
        required: bool = False,
    ) -> list[FitRequest]:
        """The work that would give each candidate its own block. One that was skipped runs again only if required."""
        status, priority = self.status, {index: place for place, index in enumerate(blocks)} if in_order else None
        by_span: dict[tuple[range, int | None], dict[int, Params]] = defaultdict(dict)
        for index, block in blocks.items():
            if index not in status.failed and (required or index not in status.skipped):
                for span in status.unfitted(index, block):
                    by_span[span, index if index in status.suspects else None][index] = candidates[index]
        return [
            FitRequest(self.name, self.resampling.shape, group, span, suspect is not None, required, priority)
            for (span, suspect), group in by_span.items()
        ]

    def errors(self, indexes: Sequence[int]) -> Floats:
        """Fold errors; NaN where a candidate lacks the split or the fold has no error. [candidates, splits]"""
        found = np.full((len(indexes), len(self.resampling.splits)), np.nan)
        rule = self.resampling.scoring.threshold
        for place, index in enumerate(indexes):
            fits = self.status.fits[index]
            for fit in fits:
                found[place, fit.batch.first : fit.batch.stop] = self._errors_of_batch(fit)[fit.member]
            if rule and rule.is_tuned and len(fits) > 1:
                found[place] = np.where(np.isnan(found[place]), np.nan, self._errors_at_one_threshold(index))
        return found

    def _errors_at_one_threshold(self, index: int) -> Floats:
        """Each batch tuned a threshold on its own splits, and a candidate has one for them all."""
        if (key := (f"{self.name} candidate {index}", len(self.status.fits[index]))) not in self._fold_errors:
            held, every = np.nan_to_num(self.held_out([index])), range(len(self.resampling.splits))
            self._fold_errors[key] = self.resampling.scoring.fold_errors(held, every)[0]
        return self._fold_errors[key]

    def _errors_of_batch(self, fit: BatchFit) -> Floats:
        if (key := (str(fit.outcome.array), fit.number)) not in self._fold_errors:
            self._fold_errors[key] = fit.arrays(self._artifacts.load_array(key[0]), self._width)[0].copy()
        return self._fold_errors[key]

    def held_out(self, indexes: Sequence[int]) -> Floats:
        """In the order of `splits.held`; NaN where a candidate lacks the split. [candidates, width, rows]"""
        held = gather_held_out(self.status, indexes, self._artifacts, self.resampling.splits, self._width)
        return self.resampling.scoring.decided(held)

    def held_out_in_runs(self, indexes: Sequence[int]) -> Iterator[Floats]:
        """The same, for so few candidates at a time that they fit comfortably in memory. Never write to them."""
        splits = self.resampling.splits
        size = max(1, _CHUNK_BYTES // (8 * self._width * len(splits.held)))
        for run in (indexes[first : first + size] for first in range(0, len(indexes), size)):
            if len(splits.held) >= _ROWS_NOT_TO_COPY and all(map(self._in_one_batch, run)):
                found = {place: held for place, _, held in read_fits(self.status, run, self._artifacts, self._width)}
                yield from (self.resampling.scoring.decided(found[place][None]) for place in range(len(run)))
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
        for span in status.unfitted(index, range(len(splits))):
            found[place, :, splits.span(span.start, span.stop)] = np.nan
    for place, fit, held in read_fits(status, indexes, artifacts, width):
        found[place, :, splits.span(fit.batch.first, fit.batch.stop)] = held
    return found


def read_fits(
    status: FitStatus, indexes: Sequence[int], artifacts: Artifacts, width: int
) -> Iterator[tuple[int, BatchFit, Floats]]:
    """Each fit with its candidate's place and predictions. One file is open at a time."""
    by_key: dict[str, list[tuple[int, BatchFit]]] = defaultdict(list)
    for place, index in enumerate(indexes):
        for fit in status.fits[index]:
            by_key[str(fit.outcome.array)].append((place, fit))
    for key, fits in by_key.items():
        flat = np.asarray(artifacts.load_array(key))
        for place, fit in fits:
            yield place, fit, fit.arrays(flat, width)[1][fit.member]


ResultsByName = Callable[[str], ResampleResults]


def results_by_name(job_data: JobData, history: History) -> ResultsByName:
    status = status_by_resampling(history.records)
    return lambda name: ResampleResults(name, job_data.resampling(name), status[name], history)
