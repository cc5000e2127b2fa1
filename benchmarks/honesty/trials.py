"""One job through the engine, beside the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.honesty.settings import NOISE, Setting
from foldwise.analysis.conclusion import Conclusion
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.schemas.base import Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.solvers import JobShape, SolverContext, groups_of, solve
from foldwise.tables import Table, table_from_frame


@dataclass(frozen=True)
class Claim:
    """An estimate of g's error; the ends are NaN where it has no interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def around(cls, estimate: float, std_error: float | None) -> "Claim":
        margin = np.nan if std_error is None else 1.96 * std_error
        return cls(estimate, estimate - margin, estimate + margin)


@dataclass(frozen=True)
class Trial:
    truth: float
    """g's error on other rows."""
    e_cv: Claim
    e_out: Claim
    nested: Claim | None
    warned: bool
    """Whether `e_out` has a caveat, which a notice repeats."""
    contenders: float
    """The share of the candidates that are not ruled out."""
    kept_best: bool | None
    """Whether the truly best candidate is among them, where that is known."""

    @classmethod
    def of(cls, conclusion: Conclusion, truth: float, best: int | None = None) -> "Trial":
        result, e_out, nested = conclusion.result, conclusion.result.e_out, conclusion.result.nested
        kept = [candidate.index for candidate in conclusion.candidates if candidate.ruled_out is False]
        return cls(
            truth,
            Claim.around(result.best.e_cv, result.best.std_error),
            Claim(*np.array([e_out.estimate, e_out.low, e_out.high], float)),
            nested and Claim.around(nested.estimate, nested.std_error),
            e_out.caveat is not None,
            len(kept) / result.candidates,
            None if best is None else best in kept,
        )


def job_data_of(table: Table, spec: dict[str, Any]) -> JobData:
    return JobData(plan_job(Spec.model_validate(spec), table, Limits()), table)


def run_trial(setting: Setting, seed: int, nested: bool = False) -> Trial:
    frame, signal = setting.draw(np.random.default_rng(seed), setting.rows + setting.fresh_rows)
    table = table_from_frame(frame[: setting.rows])
    conclusion, _ = run_search(job_data_of(table, {**setting.spec, "seed": seed, "nested": nested}))
    if setting.chance is not None:
        return Trial.of(conclusion, setting.chance)
    errors = true_errors(setting, frame, signal)
    return Trial.of(conclusion, errors[conclusion.result.best.index], int(errors.argmin()))


def true_errors(setting: Setting, frame: pd.DataFrame, signal: Floats | None) -> Floats:
    """Each candidate's error on the fresh rows, when fitted to all of the job's."""
    split = {"scheme": "holdout", "size": setting.fresh_rows, "shuffle": False}
    spec = {**setting.spec, "validation": split, "group_column": None, "racing": False}
    job_data = job_data_of(table_from_frame(frame.drop(columns="group", errors="ignore")), spec)
    held = held_out(job_data.main.context, job_data.plan.candidates, job_data.plan.shape)
    if signal is None or job_data.metric.name != "mse":
        return job_data.metric.error(job_data.scoring.held_target, held)
    # The noise's share is known, and measuring it would only blur the truth.
    return ((held[:, 0] - signal[setting.rows :]) ** 2).mean(axis=1) + NOISE**2


def held_out(context: SolverContext, candidates: list[Params], shape: JobShape) -> Floats:
    """The predictions alone, by the solvers that a job would use. [candidates, width, rows]"""
    held = np.empty((len(candidates), context.prediction_format.width, len(context.splits.held)))
    for solver, indexes in groups_of(dict(enumerate(candidates)), shape):
        group = [candidates[index] for index in indexes]
        held[indexes] = solve(solver, context, group, range(len(context.splits)), lambda fits: None).held
    return held
