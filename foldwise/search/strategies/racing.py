"""Racing: drop the candidates that are clearly worse after the first splits.

A runner is compared with the leader on the same held-out rows. It is dropped if

    lag > t · SE(lag),  t being Student's point for a one-sided 5% shared among the runners, at most 1% each,

or if the errors that it has already made put its E_cv above the leader's upper bound even should it make no more. The
second rule catches a fit that blew up on a few rows, whose own spread hides it from the first. Sharing the 5% means
that equals are seldom dropped, so E_out, which is estimated from the survivors, still sees the luck among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from scipy import special

from foldwise.execution.proposals import Proposal
from foldwise.execution.results import ResampleResults
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.planning.resamplings import Resampling
from foldwise.schemas.notices import Notice
from foldwise.schemas.schemes import MonteCarlo, VFold
from foldwise.schemas.spec import Spec
from foldwise.search.strategies.base import SearchView, Strategy
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.losses import is_root
from foldwise.stats.sampling import Sampling
from foldwise.stats.selection import TIE

_FIRST_SPLITS, _FIRST_ROWS, _FIRST_GROUPS = 3, 50, 10
_SPACING = 1.4
_RISK, _MOST_RISK_EACH = 0.05, 0.01


class Racing(Strategy):
    """Its state is the checkpoint that the runners were last sent to, and how many candidates had failed by then."""

    name = "racing"

    def applies(self, job_data: JobData) -> bool:
        return job_data.spec.racing and not job_data.spec.auto

    def propose(self, view: SearchView) -> Proposal | None:
        spec, failed = view.job_data.spec, view.results.status.failed
        stops = [*checkpoints(spec, view.results.resampling), view.splits]
        if len(stops) == 1:
            return None
        if view.state and view.interrupted:
            return _finish_leader(view)
        # One that fails on a later split cannot win, so the race is judged again and those that it beat come back.
        if not view.state or (view.dropped and view.state["failed"] != len(failed)):
            runners = [index for index in range(len(view.candidates)) if index not in failed]
            return Proposal(run=dict.fromkeys(runners, stops[0]), state={"checkpoint": 0, "failed": len(failed)})
        if (reached := view.state["checkpoint"]) == len(stops) - 1:
            return None
        dropped = losers(spec, view.results, view.alive, stops[reached])
        run: dict[int, int | None] = {index: stops[reached + 1] for index in view.alive if index not in dropped}
        return Proposal(run=run, drop=dropped, state={"checkpoint": reached + 1, "failed": len(failed)})

    def notices(self, job_data: JobData, state: object = None) -> list[Notice]:
        return _not_raced(job_data.spec, job_data.main)


def _finish_leader(view: SearchView) -> Proposal | None:
    """A race spreads its time over all the runners, so a spent budget could otherwise leave none with every split."""
    leader = view.leader(view.alive) if view.results.name == "main" else None
    if leader is None or view.splits_done(leader) == view.splits:
        return None
    return Proposal(run={leader: None}, required=True, state=view.state)


def checkpoints(spec: Spec, resampling: Resampling) -> list[int]:
    """After how many splits the candidates are compared, rising."""
    if not _split_at_random(spec) or resampling.scoring.pooled:
        return []
    splits, groups, stops = resampling.splits, resampling.structure.groups, []
    stop = max(_FIRST_SPLITS, int(splits.starts.searchsorted(_FIRST_ROWS)))
    while stop < len(splits):
        seen = np.unique(splits.held[: splits.starts[stop]])
        if len(seen) >= _FIRST_ROWS and (groups is None or len(np.unique(groups[seen])) >= _FIRST_GROUPS):
            stops.append(stop)
        stop = ceil(_SPACING * stop)
    return stops


def _split_at_random(spec: Spec) -> bool:
    """Otherwise the first splits may be unlike the rest, as the first rows of a sorted table are."""
    scheme = spec.validation
    return isinstance(scheme, MonteCarlo) or (isinstance(scheme, VFold) and scheme.shuffle)


def _not_raced(spec: Spec, resampling: Resampling) -> list[Notice]:
    """Why racing, though asked for, could not start."""
    if checkpoints(spec, resampling):
        return []
    if not _split_at_random(spec):
        need = 'splits that are dealt at random: "vfold" with `shuffle`, or "monte_carlo"'
    elif resampling.scoring.pooled:
        need = "folds large enough to have the metric"
    else:
        groups = "" if resampling.structure.groups is None else f" of {_FIRST_GROUPS} groups"
        need = f"splits still to run once {_FIRST_SPLITS} splits and {_FIRST_ROWS} rows{groups} have been validated"
    return [Notice(code="not_raced", message=f"Every candidate ran on every split, since `racing` needs {need}.")]


@dataclass(frozen=True)
class _Standing:
    """The runners after the first splits, in the metric's units. Each array is [runners]."""

    leader: int
    means: Floats
    floors: Floats
    """E_cv if no further error were made."""
    lag_errors: Floats
    """The standard error of each one's lag behind the leader."""
    leader_error: float
    freedom: float


@np.errstate(all="ignore")
def losers(spec: Spec, results: ResampleResults, runners: Sequence[int], stop: int) -> dict[int, str]:
    """The runners to drop, with the evidence. It reads only the first `stop` splits, whatever else they have."""
    if len(runners) < 2 or (standing := _standing(spec, results, runners, stop)) is None:
        return {}
    critical = special.stdtrit(standing.freedom, 1 - min(_RISK / (len(runners) - 1), _MOST_RISK_EACH))
    # Under `one_se`, a candidate that far behind may still be m*.
    lead = standing.means[standing.leader]
    bar = lead * (1 + TIE) + (standing.leader_error if spec.rule == "one_se" else 0)
    behind = standing.means - bar > critical * standing.lag_errors
    spent = standing.floors > bar + critical * standing.leader_error
    dropped = {}
    for place in np.flatnonzero(behind | spent).tolist():
        lag = f"the difference's standard error was {standing.lag_errors[place]:.2g}"
        dropped[runners[place]] = (
            f"Racing dropped it after {stop:,} of {len(results.resampling.splits):,} splits. Its error was "
            f"{standing.means[place]:.4g} against {lead:.4g} for candidate {runners[standing.leader]}, and "
            + (lag if behind[place] else f"its validation error could not end below {standing.floors[place]:.4g}")
        )
    return dropped


def _standing(spec: Spec, results: ResampleResults, runners: Sequence[int], stop: int) -> _Standing | None:
    """A standard error is the larger of two: over rows or groups, and over folds, which also sees the fits vary."""
    scoring, errors = results.resampling.scoring, results.errors(runners)[:, :stop]
    means, by_fold = scoring.mean(errors)
    if not np.isfinite(by_fold).any():
        return None
    leader, losses = int(np.nanargmin(means)), _cluster_losses(spec, results, runners, stop)
    deviations = losses.deviations
    if is_root(scoring.metric):
        deviations = np.nan_to_num(deviations / (2 * np.sqrt(losses.means))[:, None])
    return _Standing(
        leader,
        means,
        np.nan_to_num(errors) @ scoring.fold_weights[:stop] / scoring.fold_weights.sum(),
        np.maximum(losses.std_errors(deviations - deviations[leader]), scoring.mean(errors - errors[leader])[1]),
        float(np.maximum(losses.std_errors(deviations[leader]), by_fold[leader])),
        max(losses.sampling.effective_count - 1, 1),
    )


def _cluster_losses(spec: Spec, results: ResampleResults, runners: Sequence[int], stop: int) -> ClusterLosses:
    resampling = results.resampling
    rows = int(resampling.splits.starts[stop])
    first = replace(
        resampling.splits, held=resampling.splits.held[:rows], starts=resampling.splits.starts[: stop + 1], repeats=1
    )
    sampling = Sampling(replace(resampling.scoring, splits=first), spec.seed, resampling.structure.groups)
    return ClusterLosses.of(sampling, (held[..., :rows] for held in results.held_out_in_runs(runners)))
