"""The course of a search: each learner's best, and the best error over time."""

from collections.abc import Sequence

from foldwise.report.formatting import MetricWords, counted
from foldwise.report.plots.canvas import BLUE, Plot, drawing, drawing_rows, number_ticks
from foldwise.schemas.report import SearchSection
from foldwise.schemas.timeline import BestSoFar


def search_plots(search: SearchSection, moments: Sequence[BestSoFar], words: MetricWords) -> list[Plot]:
    """Each learner's best error, and the best so far over time."""
    learners, errors = zip(*((each, each.e_cv) for each in search.learners if each.e_cv is not None), strict=True)
    with drawing_rows("What was tried", len(learners)) as canvas:
        canvas.axes.plot(errors, range(len(learners)), "o", color=BLUE, ms=7)
        names = [f"{each.learner}, {counted(each.candidates, 'candidate')}" for each in learners]
        canvas.name_rows(names, [words.error(error) for error in errors])
        canvas.name_axes(f"Lowest {words.error_name}")
        number_ticks(canvas.axes.xaxis, words.is_share)
        plots = [canvas.finish()]
    if len(moments) > 1:
        with drawing("The best error over time") as canvas:
            seconds, errors_so_far = [each.seconds for each in moments], [each.e_cv for each in moments]
            canvas.axes.plot(seconds, errors_so_far, "o-", drawstyle="steps-post", color=BLUE, ms=4)
            canvas.name_axes("Seconds", words.heading)
            number_ticks(canvas.axes.xaxis)
            number_ticks(canvas.axes.yaxis, words.is_share)
            plots.append(canvas.finish("If it was still falling at the end, more effort may help."))
    return plots
