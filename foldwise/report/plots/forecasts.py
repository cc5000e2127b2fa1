"""A forecast's series with their backtests, forecasts and bands, and its error by periods ahead."""

from contextlib import suppress

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator

from foldwise.errors import InvalidInput
from foldwise.model import Model
from foldwise.model.forecaster import Forecaster
from foldwise.numerics.arrays import Floats, Ints
from foldwise.report.formatting import METRIC_WORDS
from foldwise.report.plots.canvas import BLUE, INK, MUTED, ORANGE, Key, Plot, drawing, number_ticks
from foldwise.report.reported_job import ReportedJob
from foldwise.schemas.forecasts import ForecastErrors

_MOST_DRAWN, _MOST_BACKTESTS = 12, 3


def forecast_plots(job: ReportedJob, model: Model | None) -> list[Plot]:
    """Nothing for a job that is no forecast."""
    if (errors := job.result.forecast) is None:
        return []
    backtests, held = job.job_data.backtests, job.held_out["predicted"].to_numpy()
    return [_by_step(errors, job.result.metric)] + [
        _series(job, model, place, int(series), held)
        for place, series in enumerate(_drawn(job, errors), 1)
        if backtests.panel.lengths[series]
    ]


def _drawn(job: ReportedJob, errors: ForecastErrors) -> Ints:
    """All the series, or else the largest and then those that were forecast worst."""
    panel, names = job.job_data.backtests.panel, job.job_data.backtests.layout.names
    if len(panel) <= _MOST_DRAWN or names is None:
        return np.arange(len(panel))
    largest = np.argsort(-np.maximum(panel.highest, -panel.lowest), kind="stable")[: _MOST_DRAWN // 2].tolist()
    worst = [names.get_loc(tuple(each.series.values())) for each in errors.by_series[:_MOST_DRAWN]]
    return np.array(list(dict.fromkeys([*largest, *worst]))[:_MOST_DRAWN])


def _by_step(errors: ForecastErrors, metric: str) -> Plot:
    steps, marker = [each.step for each in errors.by_step], "o" if len(errors.by_step) < 30 else ""
    with drawing("Error by periods ahead") as canvas:
        canvas.axes.plot(steps, [each.baseline for each in errors.by_step], color=MUTED, ls=(0, (4, 3)), marker=marker)
        canvas.axes.plot(steps, [each.error for each in errors.by_step], color=BLUE, marker=marker)
        canvas.axes.set_ylim(bottom=0)
        number_ticks(canvas.axes.xaxis, integer=True)
        number_ticks(canvas.axes.yaxis, share=METRIC_WORDS[metric].is_share)
        canvas.name_axes(f"Periods ahead, each {errors.frequency}", METRIC_WORDS[metric].error_name)
        return canvas.finish("", [Key("the model", BLUE, "line"), Key("seasonal naive", MUTED, "dashed")])


def _series(job: ReportedJob, model: Model | None, place: int, series: int, held: Floats) -> Plot:
    backtests = job.job_data.backtests
    panel, layout, horizon = backtests.panel, backtests.layout, backtests.panel.grid.horizon
    name = ", ".join(layout.name(series).values()) or job.spec.target
    periods = panel.first[series] + np.arange(panel.lengths[series])
    is_shown = periods >= backtests.origins[-_MOST_BACKTESTS:][0] - max(horizon, 2 * panel.season, 12)
    legend = [Key("actual", INK, "line"), Key("backtests", BLUE, "line")]
    with drawing(f"{place}. {name}") as canvas:
        axes, y = canvas.axes, panel.y[panel.starts[series] : panel.starts[series + 1]]
        axes.plot(periods[is_shown], y[is_shown], color=INK, lw=1)
        for split in range(backtests.folds)[-_MOST_BACKTESTS:]:
            rows = backtests.rows.take(backtests.splits.validation(split))
            own = np.flatnonzero(rows.series == series)
            own = own[np.argsort(rows.periods[own])]
            values = held[backtests.splits.span(split)][own]
            axes.plot(rows.periods[own], values, color=BLUE, lw=1.3, marker="o" if len(own) == 1 else "")
        if isinstance(model, Forecaster):
            with suppress(InvalidInput):  # The known columns' future was not given.
                asked = model.fitted.future("report", np.array([series]))
                values, ends = model.fitted.forecast(model.fitted.panel, asked)
                axes.plot(asked.periods, values, color=ORANGE, marker="o" if len(asked) == 1 else "")
                band = f", with its {job.spec.interval:.0%} interval" if ends is not None else ""
                legend.append(Key(f"forecast{band}", ORANGE, "line"))
                if ends is not None:
                    axes.fill_between(asked.periods, ends[:, 0], ends[:, 1], color=ORANGE, alpha=0.18, lw=0)
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True, prune="both"))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda period, _: layout.time(int(period))[:16]))
        number_ticks(axes.yaxis)
        canvas.name_axes(layout.forecast.time_column, job.spec.target)
        return canvas.finish("", legend)
