"""Held-out predictions of a number: against the actual values, and their residuals."""

import numpy as np

from foldwise.arrays import Floats
from foldwise.report.canvas import BLUE, INK, MUTED, Canvas, Key, Plot, drawing, number_ticks
from foldwise.report.formatting import number

_MOST_POINTS = 1500
_BINS = 12


def regression_plots(actual: Floats, predicted: Floats, target: str) -> list[Plot]:
    """Both show the same rows: a sample, and the worst misses, which a sample would hide."""
    residuals = actual - predicted
    drawn, note = np.arange(len(actual)), ""
    if len(actual) > _MOST_POINTS:
        sample = np.random.default_rng(0).choice(len(actual), _MOST_POINTS - 10, replace=False)
        drawn = np.union1d(sample, np.argsort(np.abs(residuals))[-10:])
        note = f" Drawn: a sample of {len(drawn):,} of the {len(actual):,} rows, the ten worst misses among them."
    half, most = (number(miss, 3) for miss in np.quantile(np.abs(residuals), [0.5, 0.9]))

    with drawing("Predicted against actual", height=320) as canvas:
        _scatter(canvas, actual[drawn], predicted[drawn])
        ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
        canvas.axes.plot(ends, ends, color=MUTED, ls=(0, (4, 3)), lw=1)
        canvas.name_axes(f"Actual {target}", "Predicted")
        caption = f"Half of the predictions miss by at most {half}, and nine in ten by at most {most}.{note}"
        against = canvas.finish(caption, [Key("a row", BLUE), Key("no error", MUTED, "dashed")])

    with drawing("Residuals", height=320) as canvas:
        _scatter(canvas, predicted[drawn], residuals[drawn])
        canvas.axes.axhline(0, color=MUTED, ls=(0, (4, 3)), lw=1)
        legend = [Key("a row", BLUE)]
        if (bins := min(_BINS, len(actual) // 20)) > 2:
            parts = np.array_split(np.argsort(predicted, kind="stable"), bins)
            canvas.axes.plot([predicted[p].mean() for p in parts], [residuals[p].mean() for p in parts], color=INK)
            legend.append(Key("mean residual", INK, "line"))
        canvas.name_axes(f"Predicted {target}", "Actual − predicted")
        caption = "A bend means a pattern that the model misses; a funnel, that its misses grow with the value."
        return [against, canvas.finish(caption, legend)]


def _scatter(canvas: Canvas, x: Floats, y: Floats) -> None:
    crowded = len(x) > 500
    canvas.axes.plot(x, y, "o", color=BLUE, ms=3.5 if crowded else 5, alpha=0.3 if crowded else 0.45)
    number_ticks(canvas.axes.xaxis)
    number_ticks(canvas.axes.yaxis)
