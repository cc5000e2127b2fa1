"""What the model relies on: the columns' importances and effects, or what can be seen of it with no further fit."""

import numpy as np

from foldwise.report.formatting import MetricWords, number, quoted
from foldwise.report.plots.canvas import BLUE, INK, LEGEND_ROOM, SERIES, Key, Plot, drawing, drawing_rows, number_ticks
from foldwise.report.plots.lettering import shortened
from foldwise.report.sections.model import SHOWN
from foldwise.schemas.reasons import Effect, Reasons
from foldwise.schemas.report import ModelSection, RankedValues


def model_plots(section: ModelSection | None, reasons: Reasons | None, words: MetricWords) -> list[Plot]:
    weights = [_ranked("Weights", section.weights)] if section and section.weights else []
    if reasons and reasons.importances:
        importances, *effects = reasons_plots(reasons, words)
        return [importances, *weights, *effects]
    return weights


def reasons_plots(reasons: Reasons, words: MetricWords) -> list[Plot]:
    """The importances, and then the leading columns' effects."""
    if not reasons.importances:
        return []
    means = [mean for effect in reasons.effects for curve in effect.curves for mean in curve.means]
    effects = [_effect(effect, reasons.measure, [min(means), max(means)]) for effect in reasons.effects]
    return [_importances(reasons, words), *effects]


def _top(title: str, shown: int, count: int) -> str:
    return f"{title}: the top {shown} of {count:,}" if count > shown else title


def _ranked(title: str, ranked: RankedValues) -> Plot:
    values = [each.value for each in ranked.largest]
    with drawing_rows(_top(title, len(values), ranked.count), len(values)) as canvas:
        colours = [BLUE if value >= 0 else SERIES[2] for value in values]
        canvas.axes.barh(range(len(values)), values, height=0.28, color=colours)
        if min(values) >= 0:
            canvas.axes.set_xlim(left=0)
        canvas.name_rows([each.name for each in ranked.largest], [number(value, 3) for value in values])
        canvas.name_axes(ranked.measure)
        number_ticks(canvas.axes.xaxis)
        signs = zip(ranked.signs or (), (BLUE, SERIES[2]), strict=False)
        return canvas.finish(
            ranked.caption, [Key(shortened(sign, LEGEND_ROOM), colour) for sign, colour in signs if colour in colours]
        )


def _importances(reasons: Reasons, words: MetricWords) -> Plot:
    shown = reasons.importances[:SHOWN]
    values, spreads = np.array([(each.importance, each.std_error or 0) for each in shown]).T
    with drawing_rows(_top("Importances", len(shown), len(reasons.importances)), len(shown)) as canvas:
        canvas.axes.barh(range(len(shown)), values, height=0.28, color=BLUE, alpha=0.7)
        canvas.axes.hlines(range(len(shown)), values - spreads, values + spreads, INK, lw=1.2)
        canvas.name_rows([each.column for each in shown], [words.error(value, 3) for value in values])
        canvas.name_axes(f"Rise in {words.error_name}")
        number_ticks(canvas.axes.xaxis, words.is_share)
        return canvas.finish(reasons.summary, [Key("± one standard error", INK, "line")])


def _effect(effect: Effect, measure: str, ends: list[float]) -> Plot:
    """All effects share the scale of `ends`, so that a small one looks small."""
    title, places = f"The effect of {effect.column}", np.arange(len(effect.values))
    curves = list(zip(effect.curves, SERIES, strict=False))
    legend = [Key(quoted(shortened(str(c.label), LEGEND_ROOM)), colour) for c, colour in curves if c.label is not None]
    if not effect.is_ordered:
        with drawing_rows(title, len(places)) as canvas:
            for curve, colour in curves:
                canvas.axes.plot(curve.means, places, "o", color=colour, ms=7)
            canvas.axes.update_datalim([(end, 0) for end in ends], updatey=False)
            canvas.axes.autoscale_view()
            figures = [number(mean, 3) if len(curves) == 1 else "" for mean in effect.curves[0].means]
            canvas.name_rows([str(value) for value in effect.values], figures)
            canvas.name_axes(measure)
            number_ticks(canvas.axes.xaxis)
            return canvas.finish(legend=legend)
    with drawing(title, height=230) as canvas:
        dated = isinstance(effect.values[0], str)
        for curve, colour in curves:
            canvas.axes.plot(places if dated else np.array(effect.values), curve.means, "o-", color=colour, ms=4)
        if dated:
            ticks = np.unique(np.linspace(0.1, 0.9, 3) * len(places) // 1).astype(int)
            canvas.axes.set_xticks(ticks, [canvas.label(str(effect.values[place])[:10]) for place in ticks])
        else:
            number_ticks(canvas.axes.xaxis)
        canvas.axes.update_datalim([(0, end) for end in ends], updatex=False)
        canvas.axes.autoscale_view()
        canvas.name_axes(effect.column, measure)
        number_ticks(canvas.axes.yaxis)
        return canvas.finish(legend=legend)
