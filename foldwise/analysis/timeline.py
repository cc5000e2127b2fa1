"""The best error over time, from when each unit ended. It loads no array."""

from collections.abc import Sequence

from foldwise.execution.results import status_by_resampling
from foldwise.execution.units import History
from foldwise.schemas.results import BestSoFar, Candidate


def timeline(candidates: Sequence[Candidate], history: History) -> list[BestSoFar]:
    """`candidates` is the leaderboard, final or so far. Units that 1.0 ran have no times, and give no points."""
    fits, finishes = status_by_resampling(history.records)["main"].fits, []
    for candidate in candidates:
        times = [fit.outcome.ended for fit in fits[candidate.index] if fit.outcome.ended is not None]
        if candidate.e_cv is not None and times:
            finishes.append((max(times), candidate.e_cv, candidate.index))
    finished_by = {seconds: count for count, (seconds, _, _) in enumerate(sorted(finishes), 1)}
    points: list[BestSoFar] = []
    for seconds, e_cv, index in sorted(finishes):
        if not points or e_cv < points[-1].e_cv:
            points.append(BestSoFar(seconds=round(seconds, 3), index=index, e_cv=e_cv, finished=finished_by[seconds]))
    return points
