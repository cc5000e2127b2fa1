"""The stage before a forecast is planned: its spec is checked, and the table is read as series."""

from dataclasses import replace

import numpy as np

from foldwise.errors import InvalidInput, shown
from foldwise.forecasting.backtests import Backtests, layout_of
from foldwise.forecasting.costs import SeriesShape
from foldwise.forecasting.inspection import check_repeats, season_in, series_notices, usual_folds
from foldwise.planning.target import known_metric
from foldwise.schemas.datasets import Profile
from foldwise.schemas.forecasts import Forecast
from foldwise.schemas.notices import Notice
from foldwise.schemas.schemes import Backtest
from foldwise.schemas.spec import Spec
from foldwise.tables import Table
from foldwise.tables.types.text import listed

_METRICS = ("mase", "mae", "rmse", "mse", "mape", "rmsle", "r2")
_KEYS = {
    *("target", "name", "features", "exclude", "task", "metric", "also", "validation", "candidates", "rule", "seed"),
    *("time_budget", "options", "auto", "effort", "ensemble", "interval", "defaults", "forecast"),
}
_TIME = "forecast.time_column"


def refuse_forecast_keys(spec: Spec) -> None:
    """Refuse the metric and the scheme of forecasts in a job that is no forecast."""
    uses = {
        "metric": spec.metric == "mase",
        "also": "mase" in (spec.also or ()),
        "validation": isinstance(spec.validation, Backtest),
    }
    if field := next((field for field, is_used in uses.items() if is_used), None):
        name = "backtest" if field == "validation" else "mase"
        raise InvalidInput(field, f"{shown(name)} is for forecasts. Add `forecast` to the spec, or choose another.")


def as_series(spec: Spec, table: Table, is_validation_open: bool) -> tuple[Spec, Backtests, list[Notice]]:
    """The spec with its forecast filled in, the backtests, and notices on the columns and the series."""
    assert spec.forecast is not None
    _check_keys(spec, is_validation_open)
    forecast = _with_checked_columns(spec.forecast, spec.target, table.profile)
    _check_numbered_times(table, forecast.time_column)
    features, notices = _features(spec, forecast, table.profile)
    filled = {"forecast": forecast, "features": features, "task": "regression", "metric": spec.metric or "mase"}
    spec = spec.model_copy(update=filled)
    layout = layout_of(spec, table)
    rows = layout.rows(table.data, _TIME)
    notices += check_repeats(layout, rows, table)
    backtests = Backtests.of_rows(layout, rows, 1)
    folds = spec.validation.folds if isinstance(spec.validation, Backtest) else None
    backtests = replace(backtests, folds=folds or min(usual_folds(backtests.panel), max(1, len(backtests.possible))))
    if forecast.seasons is None and layout.grid.frequency.unit == "number":
        grid = replace(layout.grid, seasons=(season_in(backtests.past(0)),))
        backtests = Backtests.of_rows(replace(layout, grid=grid), rows, backtests.folds)
    if spec.metric == "mase" and np.isinf(backtests.scales[backtests.splits.held]).all():
        raise InvalidInput("metric", 'no series changes from one season to the next, so there is no MASE. Use "mae".')
    forecast = forecast.model_copy(update={"seasons": list(backtests.panel.grid.seasons)})
    spec = spec.model_copy(
        update={"forecast": forecast, "validation": Backtest(scheme="backtest", folds=backtests.folds)}
    )
    return spec, backtests, notices + series_notices(backtests, str(spec.metric))


def series_shape(backtests: Backtests) -> SeriesShape:
    """Whatever steers the search is taken from before the first origin."""
    panel, grid = backtests.panel, backtests.panel.grid
    return SeriesShape(
        series=len(panel),
        cells=len(panel.y),
        length=panel.typical_length,
        seasons=grid.seasons,
        horizon=grid.horizon,
        columns=len(grid.is_category),
        known=grid.known,
        never_negative=bool(np.mean(backtests.past(0).lowest >= 0) > 0.5),
    )


def _check_keys(spec: Spec, is_validation_open: bool) -> None:
    plain = Spec(target=spec.target)
    for key in Spec.model_fields:
        if key not in _KEYS and getattr(spec, key) != getattr(plain, key):
            raise InvalidInput(key, "a forecast does not take this key. Remove it.")
    if spec.task == "classification":
        raise InvalidInput("task", "a forecast predicts numbers. Remove this key.")
    if not is_validation_open and not isinstance(spec.validation, Backtest) and spec.validation != plain.validation:
        raise InvalidInput(
            "validation", 'a forecast is validated by the scheme "backtest". Use it, or remove this key.'
        )
    for field, names in (("metric", [spec.metric or "mase"]), ("also", spec.also or [])):
        for name in names:
            if known_metric(name, "regression", field) not in _METRICS:
                raise InvalidInput(field, f"a forecast is not scored by {shown(name)}. Use {', '.join(_METRICS)}.")
    if spec.forecast and (seasons := spec.forecast.seasons) and seasons != sorted(set(seasons)):
        raise InvalidInput("forecast.seasons", "the shorter season comes first, and the two must differ.")


def _with_checked_columns(forecast: Forecast, target: str, profile: Profile) -> Forecast:
    """The forecast, checked, with each column spelt as the dataset spells it."""
    time, values = profile.column(forecast.time_column, _TIME), profile.column(target, "target")
    if values.type != "number" or values.distinct < 2:
        raise InvalidInput(
            "target", f"a forecast needs numbers that vary, and {shown(target)} has none. Choose another."
        )
    if time.date_ambiguous:
        raise InvalidInput(_TIME, f"in {shown(time.name)} day and month cannot be told apart. Give a `date_format`.")
    if time.type not in ("date", "number"):
        raise InvalidInput(
            _TIME, f"{shown(time.name)} holds neither dates nor numbers. If dates, give a `date_format`."
        )
    if time.distinct < 2:
        raise InvalidInput(_TIME, f"{shown(time.name)} has only one time, so there is no past to forecast from.")
    roles, lists = {target: "the target"}, dict[str, list[str]]()
    for key, names in (("time_column", [time.name]), ("series", forecast.series), ("known", forecast.known)):
        field = f"forecast.{key}"
        lists[key] = list(dict.fromkeys(profile.column(name, field).name for name in names))
        for name in lists[key]:
            if name in roles:
                raise InvalidInput(field, f"{shown(name)} is already {roles[name]}. A column can have one role.")
            if key == "known" and profile.column(name, field).type not in ("number", "category"):
                raise InvalidInput(field, f"{shown(name)} holds neither numbers nor a category. Remove it.")
            roles[name] = f"in `{key}`"
    return forecast.model_copy(update=lists | {"time_column": time.name})


def _check_numbered_times(table: Table, name: str) -> None:
    """202312 and 202401 are not 89 periods apart."""
    if table.profile.column(name, _TIME).type != "number":
        return
    times = table.data[name].unique().drop_null().to_numpy()
    if (times % 1).any() or np.abs(times).max() > 2**53:
        raise InvalidInput(_TIME, f"{shown(name)} must hold dates, or whole numbers that count the periods.")
    for size, largest in ((100, 53), (10_000, 1231)):
        years, parts = np.divmod(times, size)
        if 1_800 <= years.min() < years.max() <= 2_200 and parts.min() >= 1 and parts.max() <= largest:
            raise InvalidInput(
                _TIME,
                f"{shown(name)} seems to hold dates written as numbers, such as {times[0]:.0f}, which are not evenly "
                "spaced. Name it a date in `column_types`, or write dates.",
            )


def _features(spec: Spec, forecast: Forecast, profile: Profile) -> tuple[list[str], list[Notice]]:
    """The known columns and those that are used as they stood at the origin, in the dataset's order."""
    taken = {spec.target, forecast.time_column, *forecast.series, *forecast.known, *spec.exclude}
    others = [
        column
        for column in profile.columns
        if column.name not in taken and (spec.features is None or column.name in spec.features)
    ]
    used = [
        each.name for each in others if each.type in ("number", "category") and each.distinct > 1 and not each.is_id
    ]
    notices = [
        Notice(
            code="column_left_out",
            message=f"{shown(each.name)} is left out: a forecast uses numbers and categories that vary, and no ID.",
            column=each.name,
        )
        for each in others
        if each.name not in used
    ]
    if used:
        names = listed([shown(name) for name in used])
        message = (
            f"Of {names}, a forecast uses only the latest value before it is made. If you will know a column's future, "
            "as with a planned price or a holiday, name it in `forecast.known`."
        )
        notices.append(Notice(code="not_known_ahead", message=message))
    return [column.name for column in profile.columns if column.name in {*used, *forecast.known}], notices
