"""Threads for a round's long fits, so that the cores of workers with no unit of their own do not idle.

The units of a round run at once, and share out the workers' cores. Where that would leave one long fit running alone,
the round is cut into several, and that fit has one of them to itself.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.execution.units import Unit
from foldwise.learners import learner_of
from foldwise.planning.plan import Plan
from foldwise.schemas.base import Params
from foldwise.solvers.refit import Refit

_ROWS_A_THREAD = 25_000
_SERIAL_SHARE = 0.1
"""The share of a fit that more threads do not shorten."""
_MISJUDGED = 1.15
"""Fits that run side by side end with the one whose estimate was most too low, and so later than planned."""
_SLIGHT_SHARE = 0.25
"""A fit of less than this share of one worker's time is not worth a round of its own."""

Threads = dict[int, int]
"""The fits that run at once: by each one's place, its threads."""


@dataclass(frozen=True, order=True)
class Work:
    """A unit as far as sharing out cores goes."""

    seconds: float
    """On one thread."""
    most_threads: int = 1


def speedup(threads: int) -> float:
    """Amdahl's law."""
    return threads / (1 + _SERIAL_SHARE * (threads - 1))


def most_threads(params: Params, plan: Plan, *, is_final: bool) -> int:
    """Threads may change how a fit's sums round only where no bits are promised: in a timed job's final model."""
    learner = learner_of(params)
    may_round = is_final and plan.spec.time_budget is not None
    if not learner.uses_threads or not (learner.threads_keep_bits or may_round):
        return 1
    return max(1, (plan.shape.rows if is_final else plan.shape.train) // _ROWS_A_THREAD)


def most_threads_of(unit: Unit, plan: Plan) -> int:
    """Only a unit of one solver's batch has several, so that putting it off to a later round cuts no other anew."""
    if unit.refit is not None:
        return most_threads(unit.refit, plan, is_final=True)
    batch, *others = unit.batches
    if others or (batch.solver == Refit.name and len(batch.params) > 1):
        return 1
    return most_threads(batch.params[0], plan, is_final=False)


def can_share_cores(unit: Unit) -> bool:
    """Whether a long fit may start on all cores beside the shorter ones, and so take up whatever those leave idle.

    It must be a member's, since the times of validation are measured. And its threads must not each have a fixed part
    of the rows, as those that change the bits do, or all would wait for the one that shares its core.
    """
    return unit.refit is not None and learner_of(unit.refit).threads_keep_bits


def in_rounds(work: Sequence[Work], workers: int) -> list[Threads]:
    """The rounds in which this work ends soonest: long fits that run alone, longest first, and then all the rest."""
    places, alone = list(range(len(work))), list[Threads]()
    plans = [[_side_by_side(work, places, workers)]]
    for place in sorted(places, key=lambda place: -work[place].seconds):
        share = workers * work[place].seconds / (sum(work[each].seconds for each in places) or 1)
        if share < _SLIGHT_SHARE or len(places) == 1:
            break
        if min(workers, work[place].most_threads) > 1:
            places.remove(place)
            alone.append(_side_by_side(work, [place], workers))
            plans.append([*alone, _side_by_side(work, places, workers)])

    def likely_seconds(rounds: list[Threads]) -> float:
        return sum(_seconds(work, each, workers) * (_MISJUDGED if len(each) > 1 else 1) for each in rounds)

    return min(plans, key=likely_seconds)


def makespan(work: Sequence[Work], workers: int) -> float:
    """The seconds until all of it has ended."""
    return sum(_seconds(work, threads, workers) for threads in in_rounds(work, workers))


def _side_by_side(work: Sequence[Work], places: list[int], workers: int) -> Threads:
    """Each spare core goes to the fit that would end last, of those that can use another."""
    threads = dict.fromkeys(places, 1)
    for _ in range(workers - len(places)):
        if able := [place for place in places if threads[place] < work[place].most_threads]:
            threads[max(able, key=lambda place: work[place].seconds / speedup(threads[place]))] += 1
    return threads


def _seconds(work: Sequence[Work], threads: Threads, workers: int) -> float:
    """Units start in their order, each on the first worker that is free."""
    free_at = [0.0] * workers
    for place, count in threads.items():
        heapq.heapreplace(free_at, free_at[0] + work[place].seconds / speedup(count))
    return max(free_at)
