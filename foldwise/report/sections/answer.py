"""The top of the report: the verdict, its figures, and what casts doubt on them."""

from foldwise.report.formatting import METRIC_WORDS, compact, counted, quoted
from foldwise.report.headline import expected_figure, tested_figure
from foldwise.report.meanings import meaning_of
from foldwise.report.reported_job import ReportedJob
from foldwise.report.sections.estimates import MOST_TESTS
from foldwise.report.sections.notices import notices_of_test, routine_notices, warnings_of
from foldwise.report.verdict import evaluation_verdict, verdict
from foldwise.schemas.report import AnswerSection, HeldOutSection, KeyFigure, Misses, ReportedTest

_LONGEST_NAME_IN_LABEL = 24


def answer_section(job: ReportedJob, held_out: HeldOutSection) -> AnswerSection:
    """A regression leads with its misses, which are in the target's units whatever the metric."""
    result, misses = job.result, held_out.numbers.misses if held_out.numbers else None
    notices = [*job.conclusion.notices, *job.details.notices]
    notices += notices_of_test(job.tests[0].evaluation, result.e_out) if job.tests else []
    said = verdict(result, job.spec, misses, candidates=job.conclusion.candidates, tests=job.details.tests)
    return AnswerSection(
        verdict=said,
        figures=_figures(job, misses),
        meaning=meaning_of(job.spec, len(job.job_data.plan.labels or ())),
        test=said.test,
        warnings=warnings_of(notices),
        notes=routine_notices(notices),
    )


def tests_section(job: ReportedJob) -> list[ReportedTest]:
    """The soundest first."""
    return [
        ReportedTest(
            verdict=evaluation_verdict(test, job.result.metric),
            figures=[tested_figure(test.evaluation, job.spec), expected_figure(job.result, job.spec)],
            notices=notices_of_test(test.evaluation, job.result.e_out),
        )
        for test in job.tests[:MOST_TESTS]
    ]


def _figures(job: ReportedJob, misses: Misses | None) -> list[KeyFigure]:
    result, words, figures = job.result, METRIC_WORDS[job.result.metric], []
    if misses:
        target = quoted(job.spec.target) if len(job.spec.target) <= _LONGEST_NAME_IN_LABEL else "the target"
        detail = f"for half of the rows, and to within {compact(misses.nine_in_ten)} for nine in ten"
        figures.append(KeyFigure(label=f"Predicts {target} to within", value=compact(misses.half), detail=detail))
    figures.append(expected_figure(result, job.spec))
    for test in job.tests[:1]:
        figures.insert(0 if test.is_sound else len(figures), tested_figure(test.evaluation, job.spec))
    if earlier := result.against_earlier:
        detail = f"against {words.figure(earlier.first_error)} for this one, on {counted(earlier.rows, 'new row')}"
        figures.append(KeyFigure(label="The earlier model", value=words.figure(earlier.second_error), detail=detail))
    if result.baseline is not None:
        detail = "the seasonal naive forecast" if job.spec.forecast else "a constant guess"
        figures.append(KeyFigure(label="Baseline", value=words.figure(result.baseline), detail=detail))
    return figures
