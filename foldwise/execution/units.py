"""The pieces of work that a job is made of, and what each leaves behind. All are stored as JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic import ConfigDict, Field

from foldwise.execution.proposals import RoundLog
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params, Value, optional


class Batch(Value):
    """A group of candidates that share work, on a block of one resampling's splits."""

    model_config = ConfigDict(validate_by_name=True)

    resampling: str = Field(alias="arena")
    solver: str
    indexes: list[int]
    params: list[Params]
    first: int
    stop: int
    seconds: float = 0
    """A rough estimate."""

    @property
    def block(self) -> range:
        return range(self.first, self.stop)


class Unit(Value):
    """What one worker does at a time: some batches, or the fit of one member of g to all rows."""

    model_config = ConfigDict(validate_by_name=True)

    format: Literal[1] = 1
    batches: list[Batch] = Field(default_factory=list, alias="parts")
    refit: Params | None = None
    is_for_test: bool = optional(False)
    """Whether that member is fitted without the spec's test part, to be scored on it."""
    seconds: float = 0
    """A rough estimate."""
    skippable: bool = False
    """Whether a spent time budget may skip it."""
    threads: int = optional(1)
    """How many cores its fit may use: its own worker's, and those of workers that the round leaves idle."""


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
    seconds: list[float] = Field(default_factory=list)
    """How long each batch took."""
    ended: float | None = None
    """Seconds from the job's start to the unit's end."""
    model: str | None = None
    """The key of a model that was fitted to all rows."""
    e_in: float | None = None
    converged: bool = True
    error: str | None = None
    """Why it could not be fitted."""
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
class Round:
    """Units that can all run at once, and the decisions that led to them."""

    units: list[Unit]
    log: RoundLog = field(default_factory=RoundLog)
    deadline: float | None = None
    """Seconds from the job's start after which its skippable units are skipped."""


@dataclass(frozen=True)
class Clock:
    """All that the scheduler knows of the world outside the job. It matters only with a time budget or a stop."""

    elapsed: float = 0
    """Seconds since the job started."""
    workers: int = 1
    """How many of the job's units can run at once."""
    stopped: bool = False
    """Whether the caller has told the job to end with what it has."""


@dataclass(frozen=True)
class History:
    """Units stand in the order in which they were made. A job that 1.0 began has units and no rounds."""

    records: list[Record]
    artifacts: Artifacts
    rounds: list[RoundLog] = field(default_factory=list)
    clock: Clock = field(default_factory=Clock)
    fold_errors: dict[tuple[str, int], Floats] = field(default_factory=dict)
    """A cache, by array key and batch, that spares the scheduler reading every unit's file again."""

    @property
    def recipe(self) -> ModelRecipe | None:
        return next((log.recipe for log in reversed(self.rounds) if log.recipe), None)


def batch_arrays(flat: Floats, start: int, stop: int, batch: Batch, width: int) -> tuple[Floats, Floats]:
    """Views of a batch's fold errors [candidates, splits] and predictions [candidates, width, rows]."""
    middle = start + len(batch.indexes) * len(batch.block)
    return flat[start:middle].reshape(len(batch.indexes), -1), flat[middle:stop].reshape(len(batch.indexes), width, -1)
