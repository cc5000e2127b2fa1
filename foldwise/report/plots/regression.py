"""Held-out predictions of a number: against the actual values, and their residuals."""

import numpy as np

from foldwise.numerics.arrays import Floats
from foldwise.report.formatting import compact
from foldwise.report.plots.canvas import BLUE, INK, MUTED, Canvas, Key, Plot, drawing, number_ticks
from foldwise.schemas.report import HeldOutNumbers


def regression_plots(held: HeldOutNumbers, rows: int, target: str) -> list[Plot]:
    """Both show the same rows."""
    actual, predicted = np.array(held.sample.x), np.array(held.sample.y)
    half, most = compact(held.misses.half), compact(held.misses.nine_in_ten)
    caption = f"Half of the predictions miss by at most {half}, and nine in ten by at most {most}."
    if len(actual) < rows:
        caption += f" Drawn: a sample of {len(actual):,} of the {rows:,} rows, the ten worst misses among them."

    with drawing("Predicted against actual", height=320) as canvas:
        _scatter(canvas, actual, predicted)
        ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
        canvas.axes.plot(ends, ends, color=MUTED, ls=(0, (4, 3)), lw=1)
        canvas.name_axes(f"Actual {target}", "Predicted")
        against = canvas.finish(caption, [Key("a row", BLUE), Key("no error", MUTED, "dashed")])

    with drawing("Residuals", height=320) as canvas:
        _scatter(canvas, predicted, actual - predicted)
        canvas.axes.axhline(0, color=MUTED, ls=(0, (4, 3)), lw=1)
        legend = [Key("a row", BLUE)]
        if held.mean_residuals.x:
            canvas.axes.plot(held.mean_residuals.x, held.mean_residuals.y, color=INK)
            legend.append(Key("mean residual", INK, "line"))
        canvas.name_axes(f"Predicted {target}", "Actual − predicted")
        caption = "A bend means a pattern that the model misses; a funnel, that its misses grow with the value."
        return [against, canvas.finish(caption, legend)]


def _scatter(canvas: Canvas, x: Floats, y: Floats) -> None:
    crowded = len(x) > 500
    canvas.axes.plot(x, y, "o", color=BLUE, ms=3.5 if crowded else 5, alpha=0.3 if crowded else 0.45)
    number_ticks(canvas.axes.xaxis)
    number_ticks(canvas.axes.yaxis)
