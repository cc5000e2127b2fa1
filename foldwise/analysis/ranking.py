"""The candidates of one resampling, in the order of their errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.analysis.conclusion import Conclusion
from foldwise.candidates.simplicity import complexity, readability
from foldwise.execution.results import ResampleResults
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params
from foldwise.schemas.spec import Spec
from foldwise.stats.selection import rank_order
from foldwise.stats.spread import std_errors


@dataclass(frozen=True)
class Ranking:
    """Its arrays are by candidate index, with NaN for a candidate that did not finish."""

    results: ResampleResults
    candidates: list[Params]
    """The plan's, then those that strategies added."""
    simplicity: list[int]
    """Each candidate's place in the order of simplicity."""
    dropped: dict[int, str]
    """Those that a strategy dropped, with its reasons."""
    errors: Floats  # [candidates, splits]
    e_cv: Floats
    std_error: Floats
    order: list[int]
    """The candidates that finished, m* first."""
    stopped: bool = False
    """Whether the caller stopped the job."""


def summarise(results: ResampleResults, indexes: Sequence[int], seed: int) -> tuple[Floats, Floats, Floats]:
    """Fold errors, E_cv and standard errors of candidates that have every split."""
    scoring, errors = results.resampling.scoring, results.errors(indexes)
    e_cv, std_error = scoring.mean(errors)
    if indexes and (scoring.pooled or len(scoring.splits) == 1):
        means, spreads = [], []
        for held in results.held_out_in_runs(indexes):
            means.append(scoring.metric.error(scoring.held_target, held))
            spreads.append(std_errors(scoring, held, seed))
        e_cv, std_error = np.concatenate(means) if scoring.pooled else e_cv, np.concatenate(spreads)
    return errors, e_cv, std_error


def rank_candidates(
    spec: Spec, results: ResampleResults, candidates: list[Params], dropped: dict[int, str], stopped: bool = False
) -> Ranking:
    count, splits = len(candidates), len(results.resampling.splits)
    finished = [index for index in range(count) if index not in dropped and results.status.covered(index, splits)]
    errors, (e_cv, std_error) = np.full((count, splits), np.nan), np.full((2, count), np.nan)
    errors[finished], e_cv[finished], std_error[finished] = summarise(results, finished, spec.seed)
    simplicity = _simplicity(candidates, results, spec.wants_simple_model)
    scored = np.flatnonzero(np.isfinite(e_cv))
    order = rank_order(e_cv[scored], std_error[scored], [simplicity[index] for index in scored], spec.rule)
    return Ranking(results, candidates, simplicity, dropped, errors, e_cv, std_error, scored[order].tolist(), stopped)


def stored_ranking(conclusion: Conclusion, results: ResampleResults) -> Ranking:
    """A finished job's, as it was reported. No strategy is asked, so none can change it."""
    listed = sorted(conclusion.candidates, key=lambda candidate: candidate.index)
    candidates = [candidate.params for candidate in listed]
    return Ranking(
        results,
        candidates,
        _simplicity(candidates, results),
        {candidate.index: str(candidate.error) for candidate in listed if candidate.status == "dropped"},
        results.errors(range(len(listed))),
        np.array([candidate.e_cv for candidate in listed], float),
        np.array([candidate.std_error for candidate in listed], float),
        [candidate.index for candidate in conclusion.candidates if candidate.status == "ok"],
    )


def _simplicity(candidates: list[Params], results: ResampleResults, by_readability: bool = False) -> list[int]:
    task, measure = results.resampling.shape.task, readability if by_readability else complexity
    simplest_first = sorted(range(len(candidates)), key=lambda index: measure(candidates[index], task))
    return list(map(int, np.argsort(simplest_first)))
