"""The figures for one model side by side, and the diagnostic curves."""

from collections.abc import Sequence

import numpy as np

from foldwise.report.formatting import METRIC_WORDS, MetricWords
from foldwise.report.plots.canvas import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    Key,
    Plot,
    drawing,
    drawing_rows,
    number_ticks,
)
from foldwise.report.plots.leaderboard import mark_baseline
from foldwise.schemas.report import Estimate
from foldwise.schemas.results import CurvePoint, Result

_COLOURS = {"e_in": FAINT, "e_cv": ORANGE, "e_out": INK, "nested": BLUE, "e_test": GREEN}


def estimates_plot(rows: Sequence[Estimate], result: Result) -> Plot:
    words = METRIC_WORDS[result.metric]
    with drawing_rows("One model, measured in several ways", len(rows)) as canvas:
        for row, each in enumerate(rows):
            if each.low is not None and each.high is not None:
                canvas.axes.plot([each.low, each.high], [row, row], color=_COLOURS[each.kind], lw=2.4)
            canvas.axes.plot(np.array([each.error]), row, "o", color=_COLOURS[each.kind], ms=8)
        legend = mark_baseline(canvas, result.baseline, rows=len(rows))
        canvas.name_rows([each.name for each in rows], [words.error(each.error) for each in rows])
        canvas.name_axes(words.heading)
        number_ticks(canvas.axes.xaxis, words.is_share)
        return canvas.finish(legend=legend)


def diagnostic_plots(result: Result) -> list[Plot]:
    """Those that the spec asked for."""
    words, plots = METRIC_WORDS[result.metric], []
    if result.learning_curve:
        caption = "If the held-out error is still falling at the right, more rows would help."
        plots.append(_curve("Learning curve", "Training rows", caption, result.learning_curve, words))
    if result.holdout_curve:
        caption = "Few held-out rows give a noisy estimate; many leave too few to train on."
        plots.append(_curve("The error over the holdout size", "Held-out rows", caption, result.holdout_curve, words))
    return plots


def _curve(title: str, across: str, caption: str, points: list[CurvePoint], words: MetricWords) -> Plot:
    rows, errors, spreads, e_ins = np.array([(p.rows, p.e_val, p.std_error or 0, p.e_in) for p in points], float).T
    with drawing(title) as canvas:
        legend = [Key("on held-out rows, with its error bar", BLUE, "line")]
        canvas.axes.fill_between(rows, np.maximum(errors - spreads, 0), errors + spreads, color=BLUE, alpha=0.15, lw=0)
        canvas.axes.plot(rows, errors, "o-", color=BLUE, ms=5)
        if not np.isnan(e_ins).all():
            canvas.axes.plot(rows, e_ins, color=MUTED, ls=(0, (1, 2)))
            legend.append(Key("on its training rows", MUTED, "dotted"))
        # With hardly more rows than terms, least squares errs by orders of magnitude.
        if errors.max() > (top := 5 * float(np.median(errors))) > 0:
            canvas.axes.set_ylim(0, top)
        canvas.name_axes(across, words.heading)
        number_ticks(canvas.axes.xaxis, integer=True)
        number_ticks(canvas.axes.yaxis, words.is_share)
        return canvas.finish(caption, legend)
