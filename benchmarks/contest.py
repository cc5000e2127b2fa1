"""One job, run by the engine and by its peers in turn, on the same splits and one thread."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold
from threadpoolctl import threadpool_limits

from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_and_split
from foldwise.schemas.base import Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import Table, subset, table_from_frame

T = TypeVar("T")

RELEASE_1_0_0 = "7235732"


@dataclass(frozen=True)
class Options:
    """What the command line says."""

    rounds: int = 1
    scale: float = 1.0
    """The share of its rows that each generated table gets."""
    tables: dict[str, str] | None = None
    """The path of each real table, by the benchmark's name."""
    release: str = RELEASE_1_0_0
    """The git commit that the set `release` compares with."""

    def rows(self, full: int) -> int:
        return max(60, round(full * self.scale))


@dataclass(frozen=True)
class Row:
    """One line of the printed table."""

    job: str
    ours: str
    peer: str = ""
    theirs: str = ""
    ratio: str = ""
    check: str = ""
    agrees: bool = True


@dataclass(frozen=True)
class Outcome:
    """What the engine found, which is what a peer must repeat."""

    seconds: float
    x: pd.DataFrame
    y: np.ndarray
    classes: bool
    candidates: list[Params]
    errors: Floats  # [candidates, splits]
    best: int
    leave_one_out: bool = False

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """From scikit-learn's own splitter."""
        folds = (StratifiedKFold if self.classes else KFold)(self.errors.shape[1], shuffle=True, random_state=0)
        return iter((LeaveOneOut() if self.leave_one_out else folds).split(self.x, self.y))


@dataclass(frozen=True)
class Timing:
    """A peer's time for the whole job."""

    seconds: float
    errors: Floats | None = None
    """[candidates, splits], NaN where it was not run; None if the peer computes another quantity."""
    extrapolated: bool = False


@dataclass(frozen=True)
class Peer:
    name: str
    run: Callable[[Outcome], Timing]
    tolerance: float = 1e-8
    """How far its E_cv may be from the engine's, relatively."""


def cpu_seconds(work: Callable[[], T]) -> tuple[float, T]:
    start = time.process_time()
    found = work()
    return time.process_time() - start, found


def run_engine(table: Table, spec: dict[str, Any]) -> Outcome:
    """Timed from the typed table to the result: the plan, every fold, E_out and the refit of g."""

    def job() -> Any:
        plan, splits = plan_and_split(Spec.model_validate(spec), table, Limits())
        return plan, *run_search(JobData(plan, table, splits=splits))

    seconds, (plan, conclusion, history) = cpu_seconds(job)
    candidates = sorted(conclusion.candidates, key=lambda candidate: candidate.index)
    frame = table.data.to_pandas()
    return Outcome(
        seconds,
        frame[list(plan.features)],
        frame[plan.spec.target].to_numpy(),
        plan.spec.task == "classification",
        [candidate.params for candidate in candidates],
        history.artifacts.load_array(conclusion.fold_errors),
        conclusion.result.best.index,
        plan.spec.validation.scheme == "loo",
    )


def contest(
    job: str, data: pd.DataFrame | Table, spec: dict[str, Any], peers: Sequence[Peer], options: Options
) -> Iterator[Row]:
    """A row for each peer, with the median time of each side. The spec keeps the default seed and metric."""
    table = data if isinstance(data, Table) else table_from_frame(data)
    ours: list[float] = []
    theirs: list[list[Timing]] = [[] for _ in peers]
    with threadpool_limits(1):
        _warm_up(table, spec)
        for _ in range(options.rounds):
            outcome = run_engine(table, spec)
            ours.append(outcome.seconds)
            for timings, peer in zip(theirs, peers, strict=True):
                timings.append(peer.run(outcome))
    for timings, peer in zip(theirs, peers, strict=True):
        yield compared(job, median(ours), outcome.errors, peer, timings)


def _warm_up(table: Table, spec: dict[str, Any]) -> None:
    """Imports and compiled loops are loaded once in a worker's life, so they are not timed."""
    run_engine(subset(table, np.arange(min(100, table.profile.rows))), {**spec, "validation": {"folds": 2}})


def compared(job: str, seconds: float, errors: Floats, peer: Peer, timings: Sequence[Timing]) -> Row:
    theirs, last = median(timing.seconds for timing in timings), timings[-1]
    check, gap = "another quantity", 0.0
    if last.errors is not None:
        gap = e_cv_gap(errors, last.errors)
        check = f"E_cv within {gap:.0e}" if gap else "E_cv equal"
    agrees = gap <= peer.tolerance
    mark = "*" if last.extrapolated else ""
    return Row(
        job,
        f"{figure(seconds)} s",
        peer.name,
        f"{figure(theirs)} s{mark}",
        f"{figure(theirs / seconds)}×",
        check if agrees else f"E_cv DIFFERS by {gap:.0e}",
        agrees,
    )


def e_cv_gap(ours: Floats, theirs: Floats) -> float:
    """The largest relative difference in a candidate's mean error, over the splits that the peer ran."""
    ran = ~np.isnan(theirs)
    mine, peer = (np.where(ran, errors, 0).sum(axis=1)[ran.any(axis=1)] for errors in (ours, theirs))
    gap = float((np.abs(mine - peer) / np.maximum(np.abs(peer), 1e-300)).max())
    return gap if gap > 1e-14 or np.isnan(gap) else 0.0


def figure(value: float) -> str:
    """To three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.10g}"
