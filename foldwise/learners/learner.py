"""What every learner is: declared keys, an order of simplicity, a rough cost, and a fit to a stock estimator."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from foldwise.arrays import Floats, Ints
from foldwise.learners.parameters import CLASS_WEIGHT, Parameter
from foldwise.schemas.base import Params, Task

Estimator = Any
"""A scikit-learn estimator. A classifier answers with `Training.labels`, or without them with the classes' codes."""


@dataclass(frozen=True)
class Training:
    """The rows that a learner is fitted to."""

    z: Any  # [rows, terms]: floats; a CSR matrix only if the learner `takes_sparse`, with NaN only if it `takes_gaps`
    y: NDArray[Any]  # [rows]: numbers, or the classes' codes
    weights: Floats | None
    task: Task
    seed: int
    degrees: Ints  # [terms]: the degree of each
    categorical: int = 0
    """How many of the first terms are level codes 0, 1, ..., with NaN for an unseen level. See `takes_categories`."""
    labels: NDArray[Any] | None = None
    """For g, the sorted labels that the codes stand for. None in a fold, and for regression."""

    @property
    def target(self) -> NDArray[Any]:
        """What to fit an estimator to, so that it answers as `Estimator` says."""
        return self.y if self.labels is None else self.labels[self.y]

    @property
    def total_weight(self) -> float:
        return float(len(self.y) if self.weights is None else self.weights.sum())

    def balanced(self) -> "Training":
        """With each class given the same total weight, and the sum of the weights kept."""
        totals = np.bincount(self.y, self.weights)
        factors = np.divide(totals.sum() / np.count_nonzero(totals), totals, np.zeros(len(totals)), where=totals > 0)
        return replace(self, weights=factors[self.y] * (1 if self.weights is None else self.weights))


@dataclass(frozen=True)
class FitSize:
    """How large one fit is."""

    rows: int
    held: int
    terms: int
    classes: int
    """0 for regression."""
    levels: int = 0
    """How many of the terms are one-hot."""
    nonzeros: int | None = None
    """The stored entries of a row, if z is sparse."""
    categorical: int = 0
    """How many of the terms are level codes."""

    @property
    def entries(self) -> int:
        """How many values of a row a pass over z reads."""
        return self.terms if self.nonzeros is None else self.nonzeros

    @property
    def outputs(self) -> int:
        """How many scores a row gets."""
        return self.classes if self.classes > 2 else 1


class Learner(ABC):
    """A subclass's docstring is its description in the API."""

    name: ClassVar[str]
    title: ClassVar[str]
    """What a sentence calls it; unless given, its name with spaces."""
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    """In the order in which they decide which of two candidates is simpler."""
    tasks: ClassVar[tuple[Task, ...]] = ("regression", "classification")
    takes_weights: ClassVar[bool] = True
    has_probabilities: ClassVar[bool] = True
    reads_features: ClassVar[bool] = True
    takes_sparse: ClassVar[bool] = False
    """Whether z may be a CSR matrix."""
    takes_gaps: ClassVar[bool] = False
    """Whether a dense z may hold NaN."""
    takes_categories: ClassVar[bool] = False
    """Whether z may begin with level codes. See `Training.categorical`."""
    is_linear: ClassVar[bool] = False
    """Whether its score is `z @ coef_.T + intercept_`, and its prediction that score or the class that it favours."""
    requires: ClassVar[tuple[str, ...]] = ()
    """The distributions that loading its estimator needs, beyond scikit-learn."""
    trusted_types: ClassVar[tuple[str, ...]] = ()
    """The types in its estimator that skops loads only when told to trust them."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls) and "title" not in vars(cls):
            cls.title = cls.name.replace("_", " ")

    def max_categories(self, params: Params) -> int | None:
        """The most level codes that one term may have, if there is a limit."""
        return None

    def notes(self, params: Params) -> list[str]:
        """What whoever receives its estimator should know."""
        return []

    def declared(self, task: Task | None = None) -> list[Parameter]:
        """Its keys for one task, or for any."""
        keys = [*self.parameters, *([CLASS_WEIGHT] if self.takes_weights else [])]
        return [key for key in keys if task is None or key.task in (None, task)]

    def filled(self, params: Params, task: Task) -> Params:
        """Each of its keys, with the candidate's value or the default."""
        return {key.name: params.get(key.name, key.default) for key in self.declared(task)}

    def inactive(self, params: Params) -> set[str]:
        """Keys that make no difference, given the candidate's other keys."""
        return set()

    def conflict(self, params: Params) -> str | None:
        """Why these values cannot go together, and the remedy."""
        return None

    def complexity(self, params: Params, task: Task) -> list[tuple[float, float]]:
        """A sort key among this learner's candidates, lowest for the simplest."""
        return [key.complexity(params.get(key.name, key.default)) for key in self.declared(task)]

    def weighted(self, training: Training, params: Params) -> Training:
        """The training rows with `class_weight` applied."""
        return training.balanced() if params.get("class_weight") else training

    def memory(self, size: FitSize, params: Params) -> int:
        """Roughly the bytes of one fit: z and a working copy."""
        return (16 if size.nonzeros is None else 24) * (size.rows + size.held) * size.entries

    @abstractmethod
    def seconds(self, size: FitSize, params: Params) -> float:
        """Roughly the time of one fit and its predictions. It cuts units, so it must not depend on the machine."""

    @abstractmethod
    def fit(self, training: Training, params: Params) -> Estimator:
        """Stopping short of convergence is reported as scikit-learn does, with a `ConvergenceWarning`."""


class StockLearner(Learner):
    """A learner that is a scikit-learn estimator, under scikit-learn's own parameter names."""

    estimators: ClassVar[dict[Task, type]]

    def arguments(self, params: Params, task: Task) -> Params:
        """The estimator's arguments."""
        return self.filled(params, task)

    def estimator(self, params: Params, task: Task, seed: int) -> Estimator:
        """The estimator, not yet fitted."""
        estimator = self.estimators[task]()
        arguments = {**self.arguments(params, task), "random_state": seed}
        for optional in ("random_state", "class_weight"):
            if optional not in estimator.get_params(deep=False):
                arguments.pop(optional, None)
        return estimator.set_params(**arguments)

    def fit(self, training: Training, params: Params) -> Estimator:
        return self.fitted(self.estimator(params, training.task, training.seed), training, params)

    def fitted(self, estimator: Estimator, training: Training, params: Params) -> Estimator:
        """Fit its estimator, which a solver may have adjusted, with the rows' and the classes' weights."""
        if not hasattr(estimator, "class_weight"):
            training = self.weighted(training, params)
        weights = {} if training.weights is None else {"sample_weight": training.weights}
        return estimator.fit(training.z, training.target, **weights)
