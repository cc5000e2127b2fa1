"""The course of a search: each learner's best, and the best error over time."""

from collections.abc import Sequence

from foldwise.report.formatting import MetricWords, counted
from foldwise.report.plots.canvas import BLUE, Plot, drawing, drawing_rows, number_ticks
from foldwise.schemas.report import LearnerTrials, SearchSection
from foldwise.schemas.results import BestSoFar


def search_plots(search: SearchSection, moments: Sequence[BestSoFar], words: MetricWords) -> list[Plot]:
    """Those that have more than one point to show."""
    learners = [(each, each.e_cv) for each in search.learners if each.e_cv is not None]
    plots = [_by_learner(learners, words)] if len(learners) > 1 else []
    return [*plots, _over_time(moments, words)] if len(moments) > 1 else plots


def _by_learner(learners: Sequence[tuple[LearnerTrials, float]], words: MetricWords) -> Plot:
    with drawing_rows("What was tried", len(learners)) as canvas:
        canvas.axes.plot([error for _, error in learners], range(len(learners)), "o", color=BLUE, ms=7)
        names = [f"{each.learner}, {counted(each.candidates, 'candidate')}" for each, _ in learners]
        canvas.name_rows(names, [words.error(error) for _, error in learners])
        canvas.name_axes(f"Lowest {words.error_name}")
        number_ticks(canvas.axes.xaxis, words.is_share)
        return canvas.finish()


def _over_time(moments: Sequence[BestSoFar], words: MetricWords) -> Plot:
    with drawing("The best error over time") as canvas:
        seconds, errors = [each.seconds for each in moments], [each.e_cv for each in moments]
        canvas.axes.plot(seconds, errors, "o-", drawstyle="steps-post", color=BLUE, ms=4)
        canvas.name_axes("Seconds", words.heading)
        number_ticks(canvas.axes.xaxis)
        number_ticks(canvas.axes.yaxis, words.is_share)
        return canvas.finish("If it was still falling at the end, more effort may help.")
