"""What a forecast learns from its backtests: its intervals, and its errors by step and by series."""

from dataclasses import replace

import numpy as np

from foldwise.analysis.ensembles import mean_predictions
from foldwise.execution.results import ResampleResults
from foldwise.forecasting.bands import band_ends, fit_band, scales_and_steps
from foldwise.forecasting.frequency import frequency_text
from foldwise.metrics.registry import RowMetric
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.schemas.decisions import Coverage
from foldwise.schemas.forecasts import ForecastErrors, SeriesError, StepError

_LISTED_SERIES = 100


def with_band(job_data: JobData, recipe: ModelRecipe, held: Floats, coverage: float) -> ModelRecipe:
    """`held` are the recipe's backtest forecasts. [rows]"""
    backtests, y = job_data.backtests, job_data.scoring.held_target.y
    parts = [scales_and_steps(backtests.past(split), backtests.asked(split)) for split in range(backtests.folds)]
    scales, steps = (np.concatenate(each) for each in zip(*parts, strict=True))
    band = fit_band(y - held, scales, steps, coverage)
    low, high = band_ends(band, held, scales, steps, backtests.panel.is_never_negative).T
    found = Coverage(asked=coverage, covered=np.mean((low <= y) & (y <= high)), mean_size=np.mean(high - low))
    return recipe.model_copy(update={"band": band, "coverage": found})


def forecast_errors(
    job_data: JobData, results: ResampleResults, recipe: ModelRecipe, baseline: ResampleResults
) -> ForecastErrors:
    held = np.concatenate([mean_predictions(results, [recipe.weights]), baseline.held_out([0])])  # [2, 1, rows]
    backtests, splits = job_data.backtests, job_data.splits
    rows, origins = backtests.rows.take(splits.held), np.repeat(backtests.origins, splits.sizes)
    steps = _errors_by(job_data, held, rows.periods - origins + 1)
    worst = sorted(_errors_by(job_data, held, rows.series), key=lambda each: -each[1])[:_LISTED_SERIES]
    return ForecastErrors(
        frequency=frequency_text(backtests.panel.grid.frequency),
        series=len(backtests.panel),
        by_step=[StepError(step=step, error=error, baseline=naive) for step, error, naive in steps],
        by_series=[
            SeriesError(series=backtests.layout.name(one), error=error, baseline=naive) for one, error, naive in worst
        ],
    )


def _errors_by(job_data: JobData, held: Floats, codes: Ints) -> list[tuple[int, float, float]]:
    """Each code that has an error, with the model's and the baseline's."""
    metric, target, backtests = job_data.metric, job_data.scoring.held_target, job_data.backtests
    if isinstance(metric, RowMetric) and metric.name == "mase":  # Each row by its series' own scale, and no share.
        scales = np.concatenate([backtests.naive_errors(split) for split in range(backtests.folds)])
        counted = np.flatnonzero(scales > 0)
        target, held, codes = replace(target, scales=scales).take(counted), held[..., counted], codes[counted]
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    found = ((int(codes[rows[0]]), metric.error(target.take(rows), held[..., rows])) for rows in groups)
    return [(code, float(pair[0]), float(pair[1])) for code, pair in found if np.isfinite(pair).all()]
