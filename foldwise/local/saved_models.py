"""Forecasts, tests and comparisons, which need a model and no job. So they also serve a saved folder."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from threadpoolctl import threadpool_limits

from foldwise.analysis.comparisons import compare_on_test
from foldwise.analysis.testing import TrainedModel, evaluate
from foldwise.caller_input.arguments import Data, Document
from foldwise.errors import InvalidInput
from foldwise.local.reading import cells_of
from foldwise.model import Model
from foldwise.model.forecaster import as_forecaster
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Evaluation
from foldwise.schemas.retraining import JobComparison


def forecast_table(model: Model, history: Data | None, options: Document | None) -> tuple[pa.Table, list[Notice]]:
    """A row for each series and period ahead, after any newer `history`."""
    forecaster, notices = as_forecaster(model, "model"), list[Notice]()
    if history is not None:
        cells = cells_of(history, forecaster.expected_history, options, model.limits)
        forecaster, notices = forecaster.with_history(cells, "history")
    return forecaster.forecast("history"), notices


def tested(model: TrainedModel, data: Data, options: Document | None) -> Evaluation:
    """The model's error on a test table."""
    with _as_a_test():
        return evaluate(model, cells_of(data, model.expected, options, model.model.limits))


def compared(first: TrainedModel, second: TrainedModel, data: Data, options: Document | None) -> JobComparison:
    """The first model's error on a test table, less the second's."""
    with _as_a_test():
        tables = [cells_of(data, each.expected, options, each.model.limits) for each in (first, second)]
        return compare_on_test(first, second, tables)[0]


@contextmanager
def _as_a_test() -> Iterator[None]:
    try:
        with threadpool_limits(1, "openmp"):
            yield
    except InvalidInput as error:
        raise InvalidInput(error.field.replace("dataset_id", "data"), error.message) from None
