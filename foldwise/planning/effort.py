"""How much work an `effort` stands for, and how to split rows at random where the spec does not say."""

from foldwise.schemas.datasets import Profile
from foldwise.schemas.schemes import Holdout, Scheme, VFold
from foldwise.schemas.spec import Spec

EFFORT_SECONDS = {"quick": 10.0, "standard": 60.0, "thorough": 600.0}
_USUAL_CELLS = 3_000 * 20
_FEWEST_ROWS_IN_THIRDS, _MOST_HELD_ROWS = 3_000, 100_000
_CELLS_A_SECOND = 8_000
"""With more cells than this for each second of the budget, five folds would leave time for too few candidates."""
_SAMPLED_CELLS_A_SECOND = 80_000
"""On so many cells for each second of the budget, a full-length boosting fit takes about a third of it."""
_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 0.1, 0.5
"""Shares of the training rows. A smaller sample says too little of them all, and a larger one saves too little."""


def work_allowed(spec: Spec, rows: int, columns: int) -> float:
    """The estimated seconds of fitting that `effort` stands for. A larger table gets more, and a smaller one less."""
    return float(EFFORT_SECONDS[spec.effort] * max(0.25, (rows * max(columns, 10) / _USUAL_CELLS) ** 0.6))


def validation_for(spec: Spec, profile: Profile, groups: int | None) -> Scheme:
    """Small tables need every row validated, and more than once. On a large one a holdout is as precise."""
    if not spec.auto:
        return VFold(folds=max(2, min(10, groups or 10)))
    rows, columns = profile.rows - profile.column(spec.target, "target").missing, len(spec.features or profile.columns)
    units = groups or rows
    seconds = spec.time_budget or work_allowed(spec, rows, columns)
    if rows > 10_000 and units >= 100 and rows * max(columns, 10) > _CELLS_A_SECOND * seconds:
        fraction = round(max(0.01, min(0.2, _MOST_HELD_ROWS / rows)), 2)
        sample = _sample_size(spec, round((1 - fraction) * rows), columns)
        return Holdout(scheme="holdout", fraction=fraction, train_size=sample)
    if rows >= _FEWEST_ROWS_IN_THIRDS and units >= 100 and rows * max(columns, 10) > _CELLS_A_SECOND * seconds / 4:
        return VFold(folds=3)  # It validates as many rows as five folds do, in half the time.
    return VFold(folds=max(2, min(5, units)), repeats=2 if rows < 500 and units > 5 else 1)


def _sample_size(spec: Spec, rows: int, columns: int) -> int | None:
    """The rows to search on, where the clock would otherwise leave the final fit too few rounds."""
    if not (spec.time_budget and spec.budget_covers_fit):
        return None
    affordable = _SAMPLED_CELLS_A_SECOND * spec.time_budget / max(columns, 10)
    size = max(affordable, _SMALLEST_SAMPLE * rows, _MOST_HELD_ROWS)
    return int(float(f"{size:.2g}")) if size <= _LARGEST_SAMPLE * rows else None
