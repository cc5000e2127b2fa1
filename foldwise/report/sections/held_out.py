"""The out-of-fold predictions, summed up as suits the task."""

import numpy as np
import pyarrow as pa

from foldwise.report.formatting import counted
from foldwise.report.reported_job import ReportedJob
from foldwise.report.sections.classes import held_out_classes
from foldwise.schemas.report import HeldOutNumbers, HeldOutSection, Misses, Points

_MOST_POINTS = 1500
_BINS = 12


def held_out_section(job: ReportedJob) -> HeldOutSection:
    """A row that was held out several times counts the first time."""
    table = job.held_out.take(np.unique(job.held_out["row"].to_numpy(), return_index=True)[1])
    summary = f"What the model predicted for {counted(len(table), 'row')} while each was held out"
    summary += ", the first time that it was." if len(table) < len(job.held_out) else "."
    if job.result.ensemble or job.result.threshold is not None or job.result.calibration:
        summary += " Choices that shaped the model were made on these rows, which flatters it a little here."
    summary += " Here every row counts the same, whatever its weight." if job.spec.weight_column else ""
    if job.spec.task == "regression":
        return HeldOutSection(rows=len(table), summary=summary, numbers=_numbers(table))
    return HeldOutSection(rows=len(table), summary=summary, classes=held_out_classes(job.job_data.plan, table))


def _numbers(table: pa.Table) -> HeldOutNumbers:
    actual, predicted = (table[name].to_numpy().astype(float) for name in ("actual", "predicted"))
    residuals, drawn = actual - predicted, np.arange(len(actual))
    if len(actual) > _MOST_POINTS:
        # A sample alone would hide the worst misses.
        sample = np.random.default_rng(0).choice(len(actual), _MOST_POINTS - 10, replace=False)
        drawn = np.union1d(sample, np.argsort(np.abs(residuals))[-10:])
    half, most = np.quantile(np.abs(residuals), [0.5, 0.9])
    bins = min(_BINS, len(actual) // 20)
    parts = np.array_split(np.argsort(predicted, kind="stable"), bins) if bins > 2 else []
    return HeldOutNumbers(
        misses=Misses(half=half, nine_in_ten=most),
        sample=Points(x=actual[drawn].tolist(), y=predicted[drawn].tolist()),
        mean_residuals=Points(x=[predicted[p].mean() for p in parts], y=[residuals[p].mean() for p in parts]),
    )
