"""The sizes of a job, from which its costs are estimated."""

from foldwise.learners import FitSize, learner_of
from foldwise.preprocessing.polynomial import Transform
from foldwise.schemas.base import Params, Task, Value


class JobShape(Value):
    """What is known of a job without reading its features. Groups and units depend on nothing else."""

    rows: int
    train: int
    """Rows that a typical split trains on."""
    held: int
    """Rows that a typical split validates."""
    splits: int
    complement: bool
    """Whether each split trains on all the rows that it does not validate."""
    single_rows: bool
    """Whether each split validates one row."""
    numbers: int
    levels: int
    """About how many one-hot terms the categories make."""
    incomplete: bool
    """Whether a number has missing values."""
    classes: int
    """0 for regression."""
    weighted: bool

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def transform(self, params: Params) -> Transform:
        return Transform.of(params, self.numbers)

    def size(self, params: Params) -> FitSize:
        """How large one fit of the candidate is."""
        return FitSize(self.train, self.held, self.transform(params).terms + self.levels, self.classes, self.levels)

    def fit_seconds(self, params: Params) -> float:
        """Roughly the time of one plain fit of the candidate."""
        return learner_of(params).seconds(self.size(params), params)

    def fold_seconds(self, params: Params) -> float:
        """Roughly the time to make one fold's z."""
        return 1.5e-3 + 3e-8 * (self.train + self.held) * (self.numbers + self.size(params).terms / 3)
