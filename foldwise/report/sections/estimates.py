"""The figures for one model side by side."""

from foldwise.report.reported_job import ReportedJob
from foldwise.schemas.report import Estimate

MOST_TESTS = 6


def estimates_section(job: ReportedJob) -> list[Estimate]:
    """From the most flattering figure to the most trustworthy."""
    result, best, e_out = job.result, job.result.best, job.result.e_out
    rows = [
        ("e_in", "On its own training rows", result.e_in, None, None),
        ("e_cv", "In validation, as an ensemble", result.ensemble.e_cv, None, None)
        if result.ensemble
        else ("e_cv", "In validation (± 1 standard error)", *_within(best.e_cv, best.std_error)),
        ("e_out", "To expect on new rows (95%)", e_out.estimate, e_out.low, e_out.high),
    ]
    if nested := result.nested:
        rows.append(("nested", "Nested validation (± 1 standard error)", *_within(nested.estimate, nested.std_error)))
    for test in reversed(job.tests[:MOST_TESTS]):
        found = test.evaluation
        rows.append(
            ("e_test", f"Tested on {test.dataset or 'the rows kept aside'} (95%)", found.e_test, found.low, found.high)
        )
    return [
        Estimate(kind=kind, name=name, error=error, low=low, high=high)
        for kind, name, error, low, high in rows
        if error is not None
    ]


def _within(error: float | None, spread: float | None) -> tuple[float | None, float | None, float | None]:
    return (error, None, None) if error is None or spread is None else (error, max(error - spread, 0), error + spread)
