"""The top of the report: the verdict, its figures, and what casts doubt on them."""

from foldwise.report.formatting import METRIC_WORDS, compact, quoted
from foldwise.report.meanings import meaning_of
from foldwise.report.reported_job import ReportedJob
from foldwise.report.sections.notices import notices_of_test, routine_notices, warnings_of
from foldwise.report.verdict import evaluation_verdict, verdict
from foldwise.schemas.report import AnswerSection, HeldOutSection, KeyFigure, Misses


def answer_section(job: ReportedJob, held_out: HeldOutSection) -> AnswerSection:
    """A regression leads with its misses, which are in the target's units whatever the metric."""
    result, test = job.result, next(iter(job.details.tests), None)
    misses = held_out.numbers.misses if held_out.numbers else None
    notices = [*job.conclusion.notices, *job.details.notices]
    notices += notices_of_test(test.evaluation, result.e_out) if test else []
    return AnswerSection(
        verdict=verdict(result, job.spec, misses, candidates=job.conclusion.candidates),
        figures=_figures(job, misses),
        meaning=meaning_of(job.spec, len(job.job_data.plan.labels or ())),
        test=evaluation_verdict(test.evaluation, result.metric, test.dataset) if test else None,
        warnings=warnings_of(notices),
        notes=routine_notices(notices),
    )


def _figures(job: ReportedJob, misses: Misses | None) -> list[KeyFigure]:
    result, e_out, words = job.result, job.result.e_out, METRIC_WORDS[job.result.metric]
    weighted, figures = "weighted " if job.spec.weight_column else "", []

    def interval(low: float | None, high: float | None) -> str:
        return f"95% interval: {span}" if (span := words.span(low, high)) else "no interval"

    if misses:
        label, detail = f"Predicts {quoted(job.spec.target)} to within", compact(misses.nine_in_ten)
        detail = f"for half of the rows, and to within {detail} for nine in ten"
        figures.append(KeyFigure(label=label, value=compact(misses.half), detail=detail))
    expected = "unknown" if e_out.estimate is None else words.figure(e_out.estimate)
    label = f"Expected {weighted}{words.name}"
    figures.append(KeyFigure(label=label, value=expected, detail=interval(e_out.low, e_out.high)))
    for test in (each.evaluation for each in job.details.tests[:1]):
        detail = interval(test.low, test.high)
        figures.append(KeyFigure(label="In the test", value=words.figure(test.e_test), detail=detail))
    if result.baseline is not None:
        figures.append(KeyFigure(label="Baseline", value=words.figure(result.baseline), detail="a constant guess"))
    return figures
