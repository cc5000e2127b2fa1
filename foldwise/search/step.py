"""`next_step`: from the evidence so far to the next units, or to the job's conclusion. It is a pure function."""

from collections import Counter
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from foldwise.analysis.error_estimate import assess
from foldwise.analysis.leaderboard import final_standings, why_unfinished
from foldwise.analysis.ranking import Ranking
from foldwise.analysis.search_notices import search_notices
from foldwise.errors import SearchFailed
from foldwise.execution.batching import FitRequest, pack_units
from foldwise.execution.results import ResampleResults, ResultsByName, status_by_resampling
from foldwise.execution.units import History, Outcome, Round, refit_unit
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Value
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Candidate, Result
from foldwise.search import curves
from foldwise.search.choosing import select
from foldwise.search.nested import nested

_BASELINE = {0: {"learner": "constant"}}


class Conclusion(Value):
    """All that a job that succeeded has to say."""

    format: Literal[1] = 1
    result: Result
    candidates: list[Candidate]
    """Best first."""
    notices: list[Notice]
    """The plan's among them."""
    model: str
    """The key of g."""
    fold_errors: str | None
    """The key of an array [candidates, splits] with NaN for null; None for a pooled metric."""


def next_step(job_data: JobData, history: History) -> Round | Conclusion:
    """Call it when every unit has ended. Raises SearchFailed if there can be no g."""
    results_of, share = results_by_name(job_data, history), job_data.spec.solver == "auto"
    ranking = select(job_data.spec, job_data.plan.candidates, results_of("main"))
    baseline = results_of("baseline").missing(_BASELINE)
    if isinstance(ranking, list) or baseline:
        return Round(pack_units(baseline + (ranking if isinstance(ranking, list) else []), share))
    if not ranking.order:
        raise SearchFailed(_why_none(ranking))
    best = ranking.candidates[ranking.order[0]]
    refit = next((record.outcome for record in history.records if record.unit.refit is not None), None)
    if refit is not None and refit.model is None:
        raise SearchFailed(f"The chosen candidate could not be fitted to all rows: {refit.error or refit.lost}")
    asked, work = _extras(job_data, results_of, ranking)
    if refit is None:
        unit = refit_unit(best).model_copy(update={"seconds": job_data.plan.shape.fit_seconds(best)})
        return Round([unit, *pack_units(work, share)])
    return Round(pack_units(work, share)) if work else _conclude(job_data, history, ranking, refit, asked)


def results_by_name(job_data: JobData, history: History) -> ResultsByName:
    """Each resampling's ledger, by name."""
    status = status_by_resampling(history.records)
    return lambda name: ResampleResults(name, job_data.resampling(name), status[name], history.artifacts)


def _extras(job_data: JobData, results_of: ResultsByName, ranking: Ranking) -> tuple[dict[str, Any], list[FitRequest]]:
    best, found = ranking.candidates[ranking.order[0]], dict[str, tuple[Any, list[FitRequest]]]()
    if job_data.spec.e_in:
        finished = {index: ranking.candidates[index] for index in sorted(ranking.order)}
        found["e_in"] = curves.errors_in(job_data, results_of, finished)
    if job_data.spec.nested:
        found["nested"] = nested(job_data, results_of)
    if "learning_curve" in job_data.spec.diagnostics:
        found["learning_curve"] = curves.learning_curve(job_data, results_of, best)
    if "holdout_curve" in job_data.spec.diagnostics:
        found["holdout_curve"] = curves.holdout_curve(job_data, results_of, best)
    return {name: answer for name, (answer, _) in found.items()}, [item for _, work in found.values() for item in work]


def _conclude(
    job_data: JobData, history: History, ranking: Ranking, refit: Outcome, asked: dict[str, Any]
) -> Conclusion:
    baseline = results_by_name(job_data, history)("baseline")
    assessment = assess(job_data, ranking, baseline)
    candidates = final_standings(ranking, assessment.ruled_out, asked.pop("e_in", {}))
    result = Result(
        metric=job_data.metric.name,
        best=candidates[0],
        e_in=refit.e_in,
        baseline=curves.error_of_only(baseline, job_data.spec.seed)[0],
        e_out=assessment.e_out,
        candidates=len(candidates),
        rows=len(job_data.rows),
        hoeffding=assessment.hoeffding,
        versions=library_versions(),
        **asked,
    )
    return Conclusion(
        result=result,
        candidates=candidates,
        notices=[*job_data.plan.notices, *search_notices(job_data, history, ranking), *assessment.notices],
        model=str(refit.model),
        fold_errors=None if job_data.scoring.pooled else history.artifacts.save_array(ranking.errors),
    )


@cache
def library_versions() -> dict[str, str]:
    """Of all that decides the bits of a result."""
    return {name: version(name) for name in ("foldwise", "scikit-learn", "numpy", "scipy", "pandas")}


def _why_none(ranking: Ranking) -> str:
    reasons = Counter(why_unfinished(ranking, index)["error"] for index in range(len(ranking.candidates)))
    listed = "; ".join(f"{count:,} × {reason.rstrip('.')}" for reason, count in reasons.most_common(3))
    return f"No candidate finished: {listed}."
