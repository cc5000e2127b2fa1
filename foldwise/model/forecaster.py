"""The final model of a forecast. It holds its series' history, so a row need only say which series and when."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Self, cast

import numpy as np
import pyarrow as pa
from sklearn.pipeline import Pipeline

from foldwise.caller_input.name_matching import folded_name
from foldwise.errors import InvalidInput
from foldwise.forecasting.fitted import FittedForecast
from foldwise.model.answering import require_finite
from foldwise.model.assembly import Ensemble
from foldwise.model.model import Model
from foldwise.model.onnx.graph import OnnxFile
from foldwise.model.parts.inputs import Columns
from foldwise.model.predicted import Predicted
from foldwise.numerics.arrays import Floats
from foldwise.onnx_graph import NoOnnxForm
from foldwise.schemas.model_card import Retained
from foldwise.schemas.notices import Notice
from foldwise.tables import Expected, RawTable, conform_table

NO_EXPORTS = (
    "a forecaster has no export, since its lags and its history are Foldwise's own. Serve it as a named model, or "
    "keep the folder that `foldwise run` saves."
)
NO_REASONS = "A forecaster has no importances or explanations. Its errors by step and by series are in the result."


class Forecaster(Model):
    """In the place of an ensemble it has a `FittedForecast`. It has no graph and no Pipeline."""

    @property
    def fitted(self) -> FittedForecast:
        return cast(FittedForecast, self.ensemble)

    def with_history(self, other: RawTable, field: str = "file") -> tuple[Self, list[Notice]]:
        """The model with a file's rows: newer history, and in rows without a target the known columns' future."""
        given, layout = set(map(folded_name, other.names)), self.fitted.layout
        more = [name for name in (self.target, *layout.columns) if folded_name(name) in given]
        if not layout.grid.known:
            more.append(self.target)
        data, notices = conform_table(
            other, self.description.profile, list(dict.fromkeys([*self.inputs, *more])), field
        )
        # Later times are the point of it.
        notices = [
            notice for notice in notices if notice.column != layout.forecast.time_column or notice.code == "stray_cells"
        ]
        extended = type(self)(self.description, cast(Ensemble, self.fitted.with_rows(data, field)))
        return extended, [*other.notices, *notices]

    @property
    def expected_history(self) -> Expected:
        return (
            Expected(self.description.profile, self.inputs)
            if self.fitted.panel.grid.known
            else self.expected.in_test(self.target)
        )

    def forecast(self, field: str = "file") -> pa.Table:
        """The columns that name the series, the time and the forecast, for each series and period ahead."""
        fitted = self.fitted
        asked = fitted.future(field)
        table = fitted.layout.table(asked.series, asked.periods)
        for name, values in _checked(lambda: fitted.forecast(fitted.panel, asked), field).columns().items():
            table = table.rename_columns({name: f"kept:{name}"} if name in table.column_names else {})
            table = table.append_column(name, pa.array(values))
        return table

    def predict(self, data: pa.Table, field: str = "rows") -> Predicted:
        return _checked(lambda: self.fitted.for_rows(data.select(self.inputs), field), field)

    def predict_as_served(self, data: pa.Table) -> Predicted:
        return self.predict(data)

    def predict_typed(self, columns: Columns, field: str = "rows") -> Predicted:
        arrays = {name: pa.array(columns[name], from_pandas=True) for name in self.inputs}
        typed = {name: each.cast(pa.string()) if pa.types.is_null(each.type) else each for name, each in arrays.items()}
        return self.predict(pa.table(typed), field)

    def bounded(self, predicted: Predicted, data: pa.Table) -> Predicted:
        return replace(predicted, ends=self.predict(data).ends) if self.recipe.band else predicted

    def warm(self) -> None:
        """Do nothing, since a forecaster has no graph to write."""

    def best_alone(self) -> Self:
        raise InvalidInput("best_only", NO_EXPORTS)

    @cached_property
    def pipeline(self) -> Pipeline:
        raise InvalidInput("model", NO_EXPORTS)

    @cached_property
    def onnx(self) -> OnnxFile:
        raise NoOnnxForm(NO_EXPORTS)

    @cached_property
    def retained(self) -> list[Retained]:
        layout, count = self.fitted.layout, int(np.isfinite(self.fitted.panel.y).sum())
        names = [Retained(column=name, kind="levels", count=len(layout)) for name in layout.forecast.series]
        return names + [Retained(column=name, kind="history", count=count) for name in (self.target, *layout.columns)]


def as_forecaster(model: Model, field: str = "job") -> Forecaster:
    if not isinstance(model, Forecaster):
        raise InvalidInput(field, "this model is no forecaster. Ask for its predictions, or run a job with `forecast`.")
    return model


def _checked(forecast: Callable[[], tuple[Floats, Floats | None]], field: str) -> Predicted:
    values, ends = forecast()
    require_finite((values, ends), field)
    return Predicted(None, values, ends=ends)
