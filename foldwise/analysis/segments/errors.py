"""Each segment's error, and which segments are clearly worse.

A segment's held-out predictions are scored together, whatever their folds, since a fold may hold few of its rows.
It is compared with the other segments of its column, and not with the whole table: within a narrow range of a strong
feature, every segment has a lower AUC or R² than the table has.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.analysis.post_processing import g_held_out
from foldwise.analysis.segments.cutting import Part, cut
from foldwise.execution.results import results_by_name
from foldwise.execution.units import History
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.schemas.base import finite_or_none
from foldwise.schemas.segments import Segment, Segments
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.fixed_models import intervals_around, p_values_of_worse
from foldwise.stats.interval_checks import why_no_interval, widening_for
from foldwise.stats.sampling import Sampling

_FALSE_ALARMS = 0.05
"""The chance of calling any segment worse when none is. Bonferroni's rule shares it among those looked at."""


@dataclass(frozen=True)
class HeldOut:
    """The final model's held-out predictions for some rows, each of which may have several."""

    job_data: JobData
    rows: Ints
    """Each prediction's row, by its place in the job's training data."""
    held: Floats  # [1, width, predictions]

    @classmethod
    def of(cls, job_data: JobData, history: History, recipe: ModelRecipe) -> "HeldOut":
        held = g_held_out(results_by_name(job_data, history)("main"), recipe)
        return cls(job_data, job_data.splits.held, held[None]).take(np.flatnonzero(~np.isnan(held[0])))

    def take(self, places: Ints) -> "HeldOut":
        return HeldOut(self.job_data, self.rows[places], self.held.take(places, axis=-1))

    def sample(self, most: int) -> "HeldOut":
        if len(self.rows) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(self.job_data.spec.seed).choice(len(self.rows), most, False)))

    @cached_property
    def sampling(self) -> Sampling:
        """These predictions as one fold."""
        job, (rows, places) = self.job_data, np.unique(self.rows, return_inverse=True)
        scoring = Scoring(job.metric, job.target.take(rows), Splits(len(rows), places, np.array([0, len(places)])))
        groups, times = (
            None if codes is None else codes[rows] for codes in (job.structure.groups, job.structure.times)
        )
        return Sampling(scoring, job.spec.seed, groups, times)

    @cached_property
    def weight(self) -> float:
        weights = self.sampling.scoring.held_target.weights
        return float(len(self.rows) if weights is None else weights.sum())

    @cached_property
    def error(self) -> float | None:
        metric, target = self.job_data.metric, self.sampling.scoring.held_target
        if not self.weight:
            return None
        positive = target.positive if metric.of_one_class else None
        if positive is not None and not metric.deciding_rows(self.sampling.class_rows, positive):
            return None
        return finite_or_none(metric.error(target, self.held)[0])

    @cached_property
    def losses(self) -> ClusterLosses | None:
        """The clusters' losses, or None if the rows are too few for an interval."""
        if self.error is None or why_no_interval(self.sampling):
            return None
        losses = ClusterLosses.of(self.sampling, [self.held])
        return losses if np.isfinite(losses.means[0]) else None

    def mean(self, values: Floats) -> float | None:
        return finite_or_none(float(self.sampling.weights @ values)) if self.weight else None


@dataclass(frozen=True)
class ScoredPart:
    column: str
    part: Part
    held_out: HeldOut
    p_value: float | None
    """That of its error being no higher than the other segments'; None if it cannot be tested."""

    @np.errstate(all="ignore")
    def described(self, worse: bool) -> Segment:
        own, low, high = self.held_out, None, None
        if own.losses:
            ((low, high),) = intervals_around(np.array([own.error]), own.losses, widening_for(own.sampling, own.held))
        target, said = own.sampling.scoring.held_target, own.held[0, 0]
        actual, predicted, flagged = None, None, None
        if not target.classes:
            actual, predicted = own.mean(target.y), own.mean(said)
        elif target.positive is not None:
            actual, flagged = own.mean(target.y == target.positive), own.mean(said == target.positive)
        return Segment(
            column=self.column,
            segment=self.part.name,
            kind=self.part.kind,
            rows=own.sampling.scoring.splits.rows,
            error=own.error,
            low=low,
            high=high,
            actual=actual,
            predicted=predicted,
            flagged=flagged,
            worse=worse,
        )


@np.errstate(all="ignore")
def scored_parts(held_out: HeldOut, column: str) -> list[ScoredPart]:
    job_data = held_out.job_data
    parts = cut(job_data.table.data[column].take(job_data.rows[held_out.rows]))
    each = [held_out.take(part.places) for part in parts]
    testable = {place: own.losses for place, own in enumerate(each) if own.losses}
    p_values = {}
    if len(testable) > 1:
        weights = np.array([each[place].weight for place in testable])
        p_values = dict(zip(testable, p_values_of_worse(list(testable.values()), weights), strict=True))
    return [ScoredPart(column, part, each[place], p_values.get(place)) for place, part in enumerate(parts)]


def clearly_worse(scored: Sequence[ScoredPart]) -> list[int]:
    """The places of those that are, allowing for all that were tested. The clearest come first."""
    p_values = {place: each.p_value for place, each in enumerate(scored) if each.p_value is not None}
    return sorted((at for at, p in p_values.items() if p * len(p_values) < _FALSE_ALARMS), key=p_values.__getitem__)


def segments_of(job_data: JobData, history: History, recipe: ModelRecipe, column: str) -> Segments:
    """The segments of any column of the dataset, a feature or not."""
    name = job_data.table.profile.column(column, "column").name
    scored = scored_parts(HeldOut.of(job_data, history, recipe), name)
    worse = clearly_worse(scored)
    items = [each.described(place in worse) for place, each in enumerate(scored)]
    return Segments(column=name, metric=job_data.metric.name, items=items)
