"""The errors over all thresholds."""

from collections.abc import Sequence

from foldwise.report.formatting import MetricWords
from foldwise.report.plots.canvas import BLUE, GREEN, ORANGE, Canvas, Key, Plot, drawing, number_ticks
from foldwise.schemas.decisions import ThresholdPoint


def threshold_plots(points: Sequence[ThresholdPoint], chosen: float, words: MetricWords) -> list[Plot]:
    """`words` are those of the points' errors."""
    thresholds, errors, ours = (
        [each.threshold for each in points],
        [each.error for each in points],
        Key("the model's threshold", ORANGE, "dashed"),
    )

    def frame(canvas: Canvas, up: str, share: bool) -> None:
        canvas.axes.axvline(chosen, color=ORANGE, ls=(0, (4, 3)), lw=1.2)
        canvas.name_axes("Threshold", up)
        number_ticks(canvas.axes.xaxis)
        number_ticks(canvas.axes.yaxis, share)

    with drawing("Precision and recall by threshold") as canvas:
        canvas.axes.plot(thresholds, [each.precision for each in points], color=BLUE)
        canvas.axes.plot(thresholds, [each.recall for each in points], color=GREEN)
        frame(canvas, "Share", share=True)
        plots = [
            canvas.finish("On held-out rows.", [Key("precision", BLUE, "line"), Key("recall", GREEN, "line"), ours])
        ]
    if any(error is not None for error in errors):
        with drawing("The error by threshold") as canvas:
            canvas.axes.plot(thresholds, [float("nan") if error is None else error for error in errors], color=BLUE)
            frame(canvas, words.heading, words.is_share)
            plots.append(canvas.finish("The lowest point flatters, since it is chosen on the same rows.", [ours]))
    return plots
