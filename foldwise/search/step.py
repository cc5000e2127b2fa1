"""`next_step`: from the evidence so far to the next units, or to the job's conclusion. It is a pure function."""

from collections import Counter
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from foldwise.analysis.error_estimate import assess
from foldwise.analysis.leaderboard import final_standings, why_unfinished
from foldwise.analysis.search_notices import remarks
from foldwise.errors import SearchFailed
from foldwise.execution.batching import Work, cut
from foldwise.execution.results import Ledger, Ledgers, tallies_by_arena
from foldwise.execution.units import Evidence, Outcome, Round, refit_unit
from foldwise.planning.job_data import Study
from foldwise.schemas.base import Value
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Candidate, Result
from foldwise.search import curves
from foldwise.search.choosing import Selection, select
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


def next_step(study: Study, evidence: Evidence) -> Round | Conclusion:
    """Call it when every unit has ended. Raises SearchFailed if there can be no g."""
    ledgers, share = ledgers_of(study, evidence), study.spec.solver == "auto"
    selection = select(study.spec, study.plan.candidates, ledgers("main"))
    baseline = ledgers("baseline").missing(_BASELINE)
    if isinstance(selection, list) or baseline:
        return Round(cut(baseline + (selection if isinstance(selection, list) else []), share))
    if not selection.order:
        raise SearchFailed(_why_none(selection))
    best = selection.candidates[selection.order[0]]
    refit = next((record.outcome for record in evidence.records if record.unit.refit is not None), None)
    if refit is not None and refit.model is None:
        raise SearchFailed(f"The chosen candidate could not be fitted to all rows: {refit.error or refit.lost}")
    asked, work = _extras(study, ledgers, selection)
    if refit is None:
        unit = refit_unit(best).model_copy(update={"seconds": study.plan.shape.fit_seconds(best)})
        return Round([unit, *cut(work, share)])
    return Round(cut(work, share)) if work else _conclude(study, evidence, selection, refit, asked)


def ledgers_of(study: Study, evidence: Evidence) -> Ledgers:
    """Each arena's ledger, by name."""
    tallies = tallies_by_arena(evidence.records)
    return lambda name: Ledger(name, study.arena(name), tallies[name], evidence.artifacts)


def _extras(study: Study, ledgers: Ledgers, selection: Selection) -> tuple[dict[str, Any], list[Work]]:
    best, found = selection.candidates[selection.order[0]], dict[str, tuple[Any, list[Work]]]()
    if study.spec.e_in:
        finished = {index: selection.candidates[index] for index in sorted(selection.order)}
        found["e_in"] = curves.errors_in(study, ledgers, finished)
    if study.spec.nested:
        found["nested"] = nested(study, ledgers)
    if "learning_curve" in study.spec.diagnostics:
        found["learning_curve"] = curves.learning_curve(study, ledgers, best)
    if "holdout_curve" in study.spec.diagnostics:
        found["holdout_curve"] = curves.holdout_curve(study, ledgers, best)
    return {name: answer for name, (answer, _) in found.items()}, [item for _, work in found.values() for item in work]


def _conclude(
    study: Study, evidence: Evidence, selection: Selection, refit: Outcome, asked: dict[str, Any]
) -> Conclusion:
    baseline = ledgers_of(study, evidence)("baseline")
    assessment = assess(study, selection, baseline)
    candidates = final_standings(selection, assessment.ruled_out, asked.pop("e_in", {}))
    result = Result(
        metric=study.metric.name,
        best=candidates[0],
        e_in=refit.e_in,
        baseline=curves.error_of_only(baseline, study.spec.seed)[0],
        e_out=assessment.e_out,
        candidates=len(candidates),
        rows=len(study.rows),
        hoeffding=assessment.hoeffding,
        versions=library_versions(),
        **asked,
    )
    return Conclusion(
        result=result,
        candidates=candidates,
        notices=[*study.plan.notices, *remarks(study, evidence, selection), *assessment.notices],
        model=str(refit.model),
        fold_errors=None if study.scoring.pooled else evidence.artifacts.save_array(selection.errors),
    )


@cache
def library_versions() -> dict[str, str]:
    """Of all that decides the bits of a result."""
    return {name: version(name) for name in ("foldwise", "scikit-learn", "numpy", "scipy", "pandas")}


def _why_none(selection: Selection) -> str:
    reasons = Counter(why_unfinished(selection, index)["error"] for index in range(len(selection.candidates)))
    listed = "; ".join(f"{count:,} × {reason.rstrip('.')}" for reason, count in reasons.most_common(3))
    return f"No candidate finished: {listed}."
