"""What every learner is: declared keys, an order of simplicity, rough costs, a fit, and an ONNX form."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from math import inf, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.answers import linear_scores
from foldwise.learners.parameters import CLASS_WEIGHT, Parameter
from foldwise.numerics.arrays import Floats, Ints
from foldwise.onnx_graph import Graph, NoOnnxForm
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
    directions: Ints | None = None  # [terms]
    """Under `monotone`: 1 where the score, for classes the later one's, may never fall as the term grows, -1 where it
    may never rise, and 0 for a free term. Only a learner that `keeps_monotone` is given any."""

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
    is_monotone: bool = False
    """Whether the fit is under monotone constraints."""

    @property
    def entries(self) -> int:
        """How many values of a row a pass over z reads."""
        return self.terms if self.nonzeros is None else self.nonzeros

    @property
    def outputs(self) -> int:
        """How many scores a row gets."""
        return self.classes if self.classes > 2 else 1


@dataclass(frozen=True)
class StagedPredictions:
    """One fit's predictions after several numbers of rounds. Classes are those that the training rows have."""

    scores: Floats | None = None  # [stops, outputs, rows]
    """The predicted numbers, or the decision function if the estimator has one."""
    probabilities: Floats | None = None  # [stops, classes, rows]
    """Unless given, the logistic function or the softmax of the scores, if the learner `has_probabilities`."""
    codes: Ints | None = None  # [stops, rows]
    """The predicted classes; unless given, the first of the likeliest."""


class Learner(ABC):
    """A subclass's docstring is its description in the API."""

    name: str
    title: str
    """What a sentence calls it; unless given, its name with spaces."""
    parameters: tuple[Parameter, ...] = ()
    """In the order in which they decide which of two candidates is simpler."""
    tasks: tuple[Task, ...] = ("regression", "classification")
    takes_weights: bool = True
    has_probabilities: bool = True
    reads_features: bool = True
    takes_sparse: bool = False
    """Whether z may be a CSR matrix."""
    takes_gaps: bool = False
    """Whether a dense z may hold NaN."""
    takes_categories: bool = False
    """Whether z may begin with level codes. See `Training.categorical`."""
    keeps_monotone: bool = False
    """Whether its fits obey `Training.directions` exactly. A subclass may fit otherwise, so it does not inherit it."""
    uses_threads: bool = False
    """Whether its fit runs on `boosters.threads.FIT_THREADS` threads."""
    threads_keep_bits: bool = False
    """Whether any number of them gives the same model, to the bit."""
    is_linear: bool = False
    """Whether its score is `z @ coef_.T + intercept_`, and its prediction that score or the class that it favours."""
    graph_is_quicker: bool = False
    """Whether ONNX Runtime predicts many rows more quickly than its estimator does."""
    extrapolates: bool = False
    """Whether its score grows without bound as a term leaves the training range."""
    requires: tuple[str, ...] = ()
    """The distributions that loading its estimator needs, beyond scikit-learn."""
    trusted_types: tuple[str, ...] | None = ()
    """The types in its estimator that skops loads only when told to trust them; None for whichever it holds."""
    memory_note: str = ""
    """What takes most of its `memory`, if not z, as it follows a size in a sentence."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls) and "title" not in vars(cls):
            cls.title = cls.name.replace("_", " ")
        cls.keeps_monotone = vars(cls).get("keeps_monotone", False)

    def unavailable(self) -> str | None:
        """Why it cannot run on this installation, and the remedy."""
        return None

    def max_categories(self, params: Params) -> int | None:
        """The most level codes that one term may have, if there is a limit."""
        return None

    def notes(self, params: Params) -> list[str]:
        """What whoever receives its estimator should know."""
        return []

    def refittable(self, params: Params, task: Task) -> bool:
        """Whether fitting a clone of its estimator to some rows gives the model that `fit` does."""
        return True

    def convergence_remedy(self, params: Params) -> str:
        """What to do about a fit that stopped before it converged."""
        has_limit = any(key.name == "max_iter" for key in self.parameters)
        return "raise `max_iter`, or scale the numbers" if has_limit else "scale the numbers"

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

    def monotone_conflict(self, params: Params, is_sparse: bool) -> str | None:
        """If it `keeps_monotone`: why it would not with these values, or on a sparse z, and the remedy."""
        return None

    def check_target(self, training: Training, params: Params) -> None:
        """Raises ValueError if the target is outside the domain of the candidate's loss."""
        if training.task == "regression" and (reason := self.unfit_target(params, training.y)):
            raise ValueError(reason)

    def unfit_target(self, params: Params, y: Floats) -> str | None:
        """Why the candidate's loss has no value for this regression target, and the remedy."""
        keys, lowest = self.filled(params, "regression"), y.min()
        for key in keys.keys() & {"objective", "loss_function", "loss", "family", "criterion"}:
            loss = str(keys[key]).lower().rpartition(":")[2]  # XGBoost's have a prefix, as in `reg:gamma`.
            if lowest <= 0 and (loss == "gamma" or (loss == "tweedie" and keys.get("power", 1) >= 2)):
                wanted = "above 0"
            elif loss in ("poisson", "tweedie") and (lowest < 0 or not y.any()):
                wanted = "of 0 or more, and not always 0"
            else:
                continue
            return f'"{keys[key]}" needs a target {wanted}, and its lowest value is {lowest:g}. Choose another `{key}`.'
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

    def rounds_key(self, params: Params) -> str | None:
        """The key that counts the candidate's rounds, if a fit of fewer is exactly the start of a fit of more."""
        return None

    def regime(self, params: Params) -> Hashable:
        """Where the number of rounds sets other defaults: equal for the numbers that set them alike."""
        return None

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        """With a `rounds_key`: from one fit, the predictions for z after each rising count of rounds up to its own."""
        raise NotImplementedError

    @abstractmethod
    def seconds(self, size: FitSize, params: Params) -> float:
        """Roughly the time of one fit and its predictions. It cuts units, so it must not depend on the machine."""

    def may_stop_early(self, params: Params) -> bool:
        """Whether the data or a parameter can end a fit long before `seconds`. If not, a service may refuse by it."""
        return True

    @abstractmethod
    def fit(self, training: Training, params: Params) -> Estimator:
        """Stopping short of convergence is reported as scikit-learn does, with a `ConvergenceWarning`."""

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        """Add to the graph what an estimator that `fit` gave does with z, or raise `NoOnnxForm`.

        Unless overridden, it writes a linear model, and any estimator of a type that a built-in learner fits.
        """
        if self.is_linear:
            return of_scores(graph, estimator, linear_scores(graph, estimator, z))
        if (owner := _built_in_owner(estimator)) is None:
            raise NoOnnxForm(f"there is no ONNX form of {type(estimator).__name__}")
        return owner.write_onnx(graph, estimator, z)

    def latency(self, size: FitSize, params: Params) -> float:
        """Roughly the time that its graph takes for one row alone, on any machine. Infinite if that is not known."""
        return 2e-9 * size.entries * size.outputs if self.is_linear else inf

    def row_seconds(self, estimator: Estimator) -> float:
        """Roughly the time that an estimator that `fit` gave takes for one row of a batch, on any machine."""
        if not self.is_linear and (owner := _built_in_owner(estimator)) and owner is not self:
            return owner.row_seconds(estimator)
        # A z that is wider is sparse.
        return 1e-9 * min(getattr(estimator, "n_features_in_", 1), 10_000) * len(getattr(estimator, "classes_", [0]))

    def estimator_types(self) -> Collection[type]:
        """The scikit-learn classes that its `write_onnx` can write, whoever fitted them."""
        return ()


def trees_latency(trees: float, leaves: float) -> float:
    """The `latency` of so many trees. The more nodes there are, the fewer of them lie in the processor's cache."""
    return trees * log2(leaves + 1) * (1.3e-8 if leaves <= 64 else 3e-8)


def points_latency(points: int, size: FitSize, by_products: bool) -> float:
    """The `latency` of comparing a row with so many training rows."""
    if size.nonzeros is not None:
        return 1e-4 + points * (2e-8 + (4e-9 * size.nonzeros if by_products else 3e-9 * size.terms))
    return 4e-5 + points * (2e-8 + size.terms * (7e-10 if by_products else 2e-9))


def refitted_leaves(key: str, params: Params, losses: Collection[str]) -> str | None:
    """The `monotone_conflict` of the losses under which boosting sets each leaf anew, once its tree has been grown."""
    if params.get(key) not in losses:
        return None
    return f'"{params[key]}" sets each leaf anew without the constraint. Choose another `{key}`, or use catboost.'


def _built_in_owner(estimator: Estimator) -> Learner | None:
    """The built-in learner that fits this very type, or None. A subclass may compute otherwise."""
    from foldwise.learners.registry import LEARNERS

    return next((each for each in LEARNERS.built_in.values() if type(estimator) in each.estimator_types()), None)


class StockLearner(Learner):
    """A learner that is a scikit-learn estimator, under the estimator's own parameter names."""

    estimators: dict[Task, type]

    def estimator_class(self, task: Task) -> Any:
        return self.estimators[task]

    def estimator_types(self) -> Collection[type]:
        return getattr(self, "estimators", {}).values()

    def arguments(self, params: Params, task: Task) -> Params:
        """The estimator's arguments."""
        return self.filled(params, task)

    def estimator(self, training: Training, params: Params) -> Estimator:
        """The estimator for these rows, not yet fitted. It may be a Pipeline."""
        estimator = self.estimator_class(training.task)()
        arguments = {**self.arguments(params, training.task), "random_state": training.seed}
        if training.directions is not None:
            arguments["monotonic_cst"] = training.directions.tolist()
        for optional in ("random_state", "class_weight"):
            if optional not in estimator.get_params(deep=False):
                arguments.pop(optional, None)
        return estimator.set_params(**arguments)

    def refittable(self, params: Params, task: Task) -> bool:
        return not params.get("class_weight") or hasattr(self.estimator_class(task)(), "class_weight")

    def fit(self, training: Training, params: Params) -> Estimator:
        return self.fitted(self.estimator(training, params), training, params)

    def fitted(self, estimator: Estimator, training: Training, params: Params) -> Estimator:
        """Fit its estimator, which a solver may have adjusted, with the rows' and the classes' weights."""
        self.check_target(training, params)
        last, prefix = estimator, ""
        while isinstance(last, Pipeline):
            last, prefix = last[-1], f"{prefix}{last.steps[-1][0]}__"
        if not getattr(last, "class_weight", None):
            training = self.weighted(training, params)
        weights = {} if training.weights is None else {f"{prefix}sample_weight": training.weights}
        return estimator.fit(training.z, training.target, **weights)
