"""What a solver is: a way to get held-out predictions for a group of candidates. It never scores or selects."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from foldwise.forecasting.backtests import Backtests
from foldwise.learners import learner_of
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.numerics.arrays import Floats, Ints
from foldwise.preprocessing.fold import Fold, StageCache
from foldwise.preprocessing.registry import step_parameters
from foldwise.resampling.splits import Splits
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params
from foldwise.solvers.shape import JobShape

OnFit = Callable[[int], None]
"""Called before each piece of work with the number of fits whose time limit it may use."""

TRANSFORM_KEYS = frozenset({"scale", "transform", "degree", "terms"})
"""The step keys that `JobShape.transform` describes."""


@dataclass(frozen=True)
class Cost:
    """Rough seconds for a group: once in each unit, and for each split."""

    setup: float
    per_split: float
    fits: int = 1
    """Separate fits for each split; 0 if the splits share one."""


@dataclass(frozen=True)
class SolverContext:
    """Rows and their splits. A process keeps it between the units of a job."""

    training_data: TrainingData
    splits: Splits
    prediction_format: PredictionFormat
    memo: dict[Hashable, Any] = field(default_factory=dict)
    """For what a solver would compute alike in every unit. Keep it small; no answer may depend on it."""
    _stages: StageCache = field(default_factory=StageCache)
    backtests: Backtests | None = None
    """A forecast's series."""

    def fold(self, split: int) -> Fold:
        """The split, to be preprocessed. Its stages' outputs outlive it, so that all groups share that work."""
        return Fold(self.training_data, self.splits.train(split), self.splits.validation(split), self._stages, split)


@dataclass(frozen=True)
class FoldPredictions:
    """Predictions of some of a group's candidates, by their places in it, for one split or a range of splits."""

    members: Sequence[int] | Ints
    splits: int | range
    values: Floats  # [members, prediction_format.width, validation rows of those splits]
    converged: bool = True


@dataclass(frozen=True)
class Failure:
    """A candidate's fit raised. Only `refit` says so; other solvers decline."""

    member: int
    split: int
    reason: str


@dataclass(frozen=True)
class Fallback:
    """The solver caught an error and goes on. What it leaves unanswered goes to `refit`."""

    error: Exception


class Solver(ABC):
    """A solver declines a candidate on a split by yielding nothing for it, or NaN; `refit` then takes over.

    It runs with warnings ignored. If it raises an ArithmeticError, ValueError or MemoryError, all that it has not
    yet yielded is declined. That is logged and counted, as is each `Fallback` that it yields.
    """

    name: ClassVar[str]
    step_keys: ClassVar[frozenset[str] | None] = frozenset()
    """The preprocessing keys that it honours. None claims every key: its z and its fits are those of `refit`."""
    keeps_monotone: ClassVar[bool] = False
    """Whether its fits obey a job's `monotone`. If not, it is offered no candidate of such a job."""

    def claims(self, params: Params) -> bool:
        """Whether it knows each of the candidate's keys. It is offered no other. A step at its default is no key."""
        if self.step_keys is None:
            return True
        own = {parameter.name for parameter in learner_of(params).declared()}
        unclaimed = params.keys() - {"learner", *own, *self.step_keys}
        defaults = {key.name: key.default for key in step_parameters()} if unclaimed else {}
        return all(name in defaults and params[name] == defaults[name] for name in unclaimed)

    @abstractmethod
    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        """A value that is equal for candidates that share work; None for a candidate that it cannot serve."""

    @abstractmethod
    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        """The group's estimated time. It cuts units, so it must not depend on the machine."""

    @abstractmethod
    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions | Failure | Fallback]:
        """The group's predictions for a block of splits."""

    def worthwhile(self, group: list[Params], shape: JobShape) -> bool:
        """Whether the group gains by it; if not, the next solver in the registry is asked."""
        return True
