"""`FoldwiseClassifier` and `FoldwiseRegressor`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.caller_input.arguments import Document, is_frame
from foldwise.errors import InvalidInput
from foldwise.local.reading import table_of
from foldwise.local.selection import select
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model.predicted import Predicted
from foldwise.numerics.arrays import Floats
from foldwise.resampling.given_splits import GivenSplits, splits_from
from foldwise.schemas.base import Task
from foldwise.schemas.limits import Limits
from foldwise.scikit_learn.training_table import TrainingTable, numbers_of
from foldwise.tables import cells_of_frame, conform_table

_ARGUMENTS = {"weight_column": "sample_weight", "group_column": "groups", "validation": "cv"}
_NUMBERS = {"accept_sparse": ("csr", "csc"), "dtype": float, "ensure_all_finite": "allow-nan"}


class InvalidValue(InvalidInput, ValueError):
    """Input that cannot be used, of the kind that scikit-learn's callers catch."""


@contextmanager
def _raising_value_errors() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidValue(error.field, error.message) from None


@dataclass(kw_only=True, eq=False, repr=False)
class _SelectingEstimator(BaseEstimator):  # type: ignore[misc]
    """The parameters and the fit that both estimators share. A spec's key that is None has its default."""

    _task: ClassVar[Task]

    cv: Any = None
    options: Document | None = None
    limits: Limits | None = None
    workers: int = 1

    name: Any = None
    features: Any = None
    exclude: Any = None
    metric: Any = None
    also: Any = None
    weight_column: Any = None
    group_column: Any = None
    validation: Any = None
    test: Any = None
    candidates: Any = None
    auto: Any = None
    effort: Any = None
    time_budget: Any = None
    ensemble: Any = None
    monotone: Any = None
    max_row_seconds: Any = None
    rule: Any = None
    seed: Any = None
    refine: Any = None
    racing: Any = None
    nested: Any = None
    e_in: Any = None
    diagnostics: Any = None
    solver: Any = None
    interval: Any = None

    @_raising_value_errors()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose a model and fit it to all rows. Each of the `groups` stays whole, unless `cv` is a splitter."""
        name = getattr(y, "name", None)
        validate_data(self, X, y, skip_check_array=True)
        self._takes_frames = is_frame(X)
        if self._takes_frames:
            table = TrainingTable(table_of(X, self.options, self.limits))
        else:
            X = check_array(X, ensure_min_samples=2, input_name="X", estimator=self, **_NUMBERS)
            table = TrainingTable(numbers_of(X, self.limits or Limits()))
        self._columns = table.names
        y = self._target(column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True))
        check_consistent_length(np.empty(table.rows), y, sample_weight, groups)
        keys = {key: value for key, value in self.get_params(deep=False).items() if value is not None}
        keys |= {"target": table.add(name if isinstance(name, str) else "target", y), "task": self._task}
        keys |= self._keys_for_rows(table, X, y, sample_weight, groups)
        keys.pop("cv", None)
        self.selection_ = selection = select(table.whole(), **keys)
        self.result_, self.notices_, self._model = selection.result, selection.notices, selection._model
        return self

    def _keys_for_rows(self, table: TrainingTable, X: Any, y: Any, weights: Any, groups: Any) -> dict[str, Any]:
        """The spec's keys for the weights, groups and splits, whose columns are added to the table."""
        keys: dict[str, Any] = {}
        if weights is not None:
            weights = column_or_1d(check_array(weights, ensure_2d=False, input_name="sample_weight"), dtype=float)
            keys["weight_column"] = table.add("sample_weight", weights)
        if groups is not None:
            codes = pd.factorize(column_or_1d(groups), sort=True)[0]
            if (codes < 0).any():
                raise InvalidInput("groups", f"{(codes < 0).sum():,} of the rows have none. Give each row its group.")
            keys["group_column"] = table.add("groups", codes)
        if self.cv is not None:
            splits = splits_from(self._splitter(y, groups is not None).split(X, y, groups), len(y))
            last = np.full(len(y), -1)
            last[splits.held] = np.repeat(np.arange(len(splits)), splits.sizes)
            keys["validation"] = GivenSplits.of(splits, table.add("cv", last))
        for key in keys:
            if getattr(self, key) is not None:
                raise InvalidInput(_ARGUMENTS[key], f"`{key}` says the same thing. Give one of them.")
        return keys

    def _splitter(self, y: Any, has_groups: bool) -> Any:
        if has_groups and isinstance(self.cv, Integral):  # scikit-learn's plain folds would cut through the groups.
            return (StratifiedGroupKFold if is_classifier(self) else GroupKFold)(self.cv)
        return check_cv(self.cv, y, classifier=is_classifier(self))

    def _target(self, y: NDArray[Any]) -> NDArray[Any]:
        return y.astype(float)

    @_raising_value_errors()
    def _rows(self, X: Any) -> pa.Table:
        """New rows, typed as the training rows were."""
        check_is_fitted(self)
        if not self._takes_frames:
            return numbers_of(validate_data(self, X, reset=False, **_NUMBERS), self._model.limits)
        validate_data(self, X, reset=False, skip_check_array=True)
        cells = cells_of_frame(X if is_frame(X) else pd.DataFrame(X))
        if len(cells.names) == len(self._columns):  # scikit-learn matches columns by position.
            cells.names = list(self._columns)
        data, notices = conform_table(cells, self._model.expected.profile, self._model.expected.names, "X")
        for notice in notices:
            warnings.warn(notice.message, stacklevel=4)
        return data

    def _predicted(self, X: Any) -> Predicted:
        rows = self._rows(X)
        with _raising_value_errors():
            return self._model.predict(rows, "X")

    def __getstate__(self) -> dict[str, Any]:
        """Everything but `selection_`, which holds the training table."""
        return {key: value for key, value in super().__getstate__().items() if key != "selection_"}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.non_deterministic = self.time_budget is not None
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class FoldwiseRegressor(RegressorMixin, _SelectingEstimator):  # type: ignore[misc]
    """A regressor that is chosen by `select`. Its parameters are a spec's keys, `cv`, and those of `select`.

        model = FoldwiseRegressor(candidates=[{"learner": "ridge", "alpha": [0.1, 1]}], cv=5).fit(X, y)

    `selection_` is the fitted `Selection`. A pickle leaves it out, and keeps its `result_` and `notices_`.
    """

    _task = "regression"

    quantile: Any = None

    def predict(self, X: Any) -> Floats:
        return np.asarray(self._predicted(X).values)


@dataclass(kw_only=True, eq=False, repr=False)
class FoldwiseClassifier(ClassifierMixin, _SelectingEstimator):  # type: ignore[misc]
    """A classifier that is chosen by `select`. Its parameters are a spec's keys, `cv`, and those of `select`.

        model = FoldwiseClassifier(metric="roc_auc", effort="quick").fit(X, y)

    `selection_` is the fitted `Selection`. A pickle leaves it out, and keeps its `result_` and `notices_`.
    """

    _task = "classification"

    positive_label: Any = None
    costs: Any = None
    threshold: Any = None
    calibrate: Any = None

    def _target(self, y: NDArray[Any]) -> NDArray[Any]:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise InvalidInput("y", "it has only one class, so there is nothing to predict.")
        return y

    def predict(self, X: Any) -> NDArray[Any]:
        """Labels of the kind that `y` had, by the model's threshold or costs if it has those."""
        codes = self._predicted(X).values.astype(np.intp)
        return np.asarray(self.classes_[codes])

    @available_if(lambda self: not hasattr(self, "_model") or self._model.has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        return np.asarray(self._predicted(X).by_label)

    @available_if(lambda self: hasattr(self, "_model") and not self._model.has_probabilities)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        """The scores of a model that gives no probabilities."""
        scores = self._model.scores(self._rows(X), PredictionFormat(len(self.classes_)), "X")[1:]
        return np.asarray(scores[0] if len(scores) == 1 else scores.T)
