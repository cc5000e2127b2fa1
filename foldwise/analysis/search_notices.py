"""Notices about how the search went, and about the data that it ran on."""

from collections import Counter

import numpy as np

from foldwise.analysis.ranking import Ranking
from foldwise.candidates.blocks import differ_only_in
from foldwise.candidates.description import keys_of
from foldwise.execution.units import History, Outcome
from foldwise.learners import Parameter, learner_of
from foldwise.planning.data_notices import data_notices
from foldwise.planning.job_data import JobData
from foldwise.schemas.notices import Notice

_OVERRUN = 1.1


def search_notices(
    job_data: JobData, ranking: Ranking, members: dict[int, Outcome], on_search: list[Notice]
) -> list[Notice]:
    """`members` are the fits of g's members, by index. `on_search` take their place after those on the data."""
    # These ask for a change of keys, which under `auto` the caller did not choose.
    on_keys = [] if job_data.spec.auto else [*_not_converged(ranking, members), *_grid_edges(job_data, ranking)]
    return [*data_notices(job_data), *on_search, *_failures(ranking), *on_keys]


def cut_short_notices(job_data: JobData, history: History, ranking: Ranking, cut_short: bool) -> list[Notice]:
    """A notice of skipped work. A budget is meant to end an automatic search, so there only an overrun is told."""
    skipped = {
        batch.resampling for record in history.records if record.outcome.skipped for batch in record.unit.batches
    }
    best = f"The choice was among the {len(ranking.order):,} of {len(ranking.candidates):,} candidates that finished."
    if history.clock.stopped and (skipped or cut_short):
        return [Notice(code="stopped", message=f"The job was stopped, so some work was skipped. {best}")]
    budget = job_data.spec.time_budget
    if job_data.spec.auto and budget and history.clock.elapsed > _OVERRUN * budget:
        spent = f"The job needed more than its `time_budget` of {budget:g} s to end with a model."
        return [Notice(code="time_budget", message=f"{spent} {best} Raise it to try more.")]
    if not (skipped - {"main"} if job_data.spec.auto else skipped):
        return []
    spent = f"The `time_budget` of {job_data.spec.time_budget:g} s was spent, so some work was skipped."
    return [Notice(code="time_budget", message=f"{spent} {best} Raise it to run the rest.")]


def _failures(ranking: Ranking) -> list[Notice]:
    if not (failed := ranking.results.status.failed):
        return []
    index = min(failed)
    message = (
        f"{len(failed):,} of {len(ranking.candidates):,} candidates failed and could not win. Each says why in its "
        f"`error`; for candidate {index}: {failed[index].rstrip('.')}."
    )
    return [Notice(code="candidates_failed", message=message)]


def _not_converged(ranking: Ranking, members: dict[int, Outcome]) -> list[Notice]:
    fits = ranking.results.status.fits
    short = {index for index in ranking.order if not all(fit.summary.converged for fit in fits[index])}
    short |= {index for index, fit in members.items() if not fit.converged}
    if not short:
        return []
    counts = Counter(ranking.candidates[index]["learner"] for index in sorted(short))
    stopped = (ranking.candidates[index] for index in sorted(short))
    remedies = dict.fromkeys(f"for {each['learner']}, {learner_of(each).convergence_remedy(each)}" for each in stopped)
    message = (
        f"Some fits stopped before they converged ({', '.join(f'{n:,} × {name}' for name, n in counts.items())}), "
        f"{'among them' if ranking.order[0] in short else 'but not'} those of the best candidate. "
        f"Their errors are those of the fits as they stopped. Unless that is meant: {'; '.join(remedies)}."
    )
    return [Notice(code="not_converged", message=message)]


def _grid_edges(job_data: JobData, ranking: Ranking) -> list[Notice]:
    best = ranking.candidates[ranking.order[0]]
    stated = [key for key in keys_of(learner_of(best), job_data.task) if key.name in best]
    keys = [key for key in stated if not key.effort_only]
    return [
        Notice(
            code="grid_edge",
            message=f"The best candidate has the {end} `{key.name}` that was tried, {best[key.name]:g}, "
            "and the error was still falling there. A better candidate may lie beyond it: extend the range.",
        )
        for key in keys
        if (end := _edge(job_data, ranking, key))
    ]


def _edge(job_data: JobData, ranking: Ranking, key: Parameter) -> str | None:
    winner = ranking.order[0]
    best, value = ranking.candidates[winner], ranking.candidates[winner][key.name]
    line = [
        (params[key.name], index)
        for index, params in enumerate(ranking.candidates)
        if index != winner and key.name in params and differ_only_in(key.name, best, params)
    ]
    if not line or any(type(number) not in (int, float) for number, _ in [(value, winner), *line]):
        return None
    others = dict(line)
    bounds = {*(key.integer or ()), *((key.real.low, key.real.high) if key.real else ())}
    all_terms = key.name == "terms" and value >= job_data.plan.shape.transform({**best, "terms": None}).terms
    if value in bounds or all_terms or min(others) < value < max(others):
        return None
    smallest = value < min(others)
    gain = ranking.e_cv[others[min(others) if smallest else max(others)]] - ranking.e_cv[winner]
    # Of two values one is always at an edge, so the gain must be clear.
    least = 1e-3 * ranking.e_cv[winner] if len(others) > 1 else np.nan_to_num(ranking.std_error[winner])
    return ("smallest" if smallest else "largest") if gain > least else None
