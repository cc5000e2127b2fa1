"""The pieces of work that a job is made of, and what each leaves behind. All are stored as JSON."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import ConfigDict, Field

from foldwise.arrays import Floats
from foldwise.schemas.base import Params, Value


class Batch(Value):
    """A group of candidates that share work, on a block of one resampling's splits."""

    model_config = ConfigDict(validate_by_name=True)

    resampling: str = Field(alias="arena")
    solver: str
    indexes: list[int]
    params: list[Params]
    first: int
    stop: int

    @property
    def block(self) -> range:
        return range(self.first, self.stop)


class Unit(Value):
    """What one worker does at a time: some batches, or the fit of g."""

    model_config = ConfigDict(validate_by_name=True)

    format: Literal[1] = 1
    batches: list[Batch] = Field(default_factory=list, alias="parts")
    refit: Params | None = None
    seconds: float = 0
    """A rough estimate."""
    skippable: bool = False
    """Whether a spent time budget may skip it."""


class FitSummary(Value):
    """How one candidate fared in one batch."""

    solver: str
    error: str | None = None
    converged: bool = True
    total: float = 0
    """The weighted sum of its fold errors, for the leaderboard of a running job."""
    weight: float = 0
    fell_back: bool = False
    """Whether its group's solver raised, so that `refit` did the work."""


class Outcome(Value):
    """How a unit ended."""

    model_config = ConfigDict(validate_by_name=True)

    format: Literal[1] = 1
    array: str | None = None
    """The key of one flat array: for each batch, its fold errors and then its held-out predictions."""
    starts: list[int] = Field(default_factory=list)
    """Where each batch begins in it, and where the last ends."""
    summaries: list[list[FitSummary]] = Field(default_factory=list, alias="tallies")
    model: str | None = None
    """The key of g."""
    e_in: float | None = None
    converged: bool = True
    error: str | None = None
    """Why g could not be fitted."""
    lost: str | None = None
    """Set by the worker in place of all else: why the unit's process did not survive it."""
    skipped: bool = False
    """Set by the worker in place of all else: the time budget was spent."""

    @property
    def fallbacks(self) -> int:
        """How many of the unit's batches fell back to `refit` because their solver raised."""
        return sum(any(fit.fell_back for fit in fits) for fits in self.summaries)


class Artifacts(Protocol):
    """Where arrays and models are kept. What is saved is never changed."""

    def save_array(self, array: Floats) -> str: ...
    def load_array(self, key: str) -> Floats: ...
    def save_model(self, model: Any) -> str: ...
    def load_model(self, key: str) -> Any: ...


@dataclass(frozen=True)
class Record:
    """A unit that has ended."""

    unit: Unit
    outcome: Outcome


@dataclass(frozen=True)
class History:
    """All that a job has done so far, in the order in which its units were made."""

    records: list[Record]
    artifacts: Artifacts


@dataclass(frozen=True)
class Round:
    """Units that can all run at once."""

    units: list[Unit]


def refit_unit(params: Params) -> Unit:
    """The unit that fits g."""
    return Unit(refit=params)


def batch_arrays(flat: Floats, start: int, stop: int, batch: Batch, width: int) -> tuple[Floats, Floats]:
    """Views of a batch's fold errors [candidates, splits] and predictions [candidates, width, rows]."""
    middle = start + len(batch.indexes) * len(batch.block)
    return flat[start:middle].reshape(len(batch.indexes), -1), flat[middle:stop].reshape(len(batch.indexes), width, -1)
