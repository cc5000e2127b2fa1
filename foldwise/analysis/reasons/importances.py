"""Permutation importance on held-out rows (Breiman, 2001).

The model has seen every row, so its recipe is fitted again on a few splits. A column's importance is the rise in
the job's error on their validation rows when that column is shuffled among them.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from foldwise.analysis.reasons.mixing import affordable_rows, leading_columns, predict_mixed
from foldwise.errors import SearchFailed
from foldwise.execution.final_fit import fit_recipe
from foldwise.model import Model
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.planning.resamplings import LEARNING_SHARES
from foldwise.schemas.base import finite_or_none
from foldwise.schemas.reasons import Importance
from foldwise.solvers import OnFit

MOST_COLUMNS = 128
MOST_TRAINING_ROWS = 100_000
_MOST_SPLITS = 5
_FEW_ROWS, _FEW_ROWS_SPLITS = 1_000, 10
_FITTING_SECONDS, _PARSING_SECONDS = 30, 1
_MOST_ROWS, _MOST_EMBEDDED_ROWS, _MOST_SHUFFLES = 5_000, 300, 10
_RESAMPLES = 200
_STRETCHES = 20


@dataclass(frozen=True)
class HeldOutImportances:
    """The importances, largest first, and what they were measured on."""

    importances: list[Importance]
    splits: int
    rows: int


@dataclass(frozen=True)
class _ShuffledFold:
    """One split's model and validation rows. Each pair (own, other) is a row, and the row whose cell it gets."""

    model: Model
    table: pa.Table
    positions: Ints  # [rows]: their places among the job's rows
    own: Ints
    other: Ints

    def predict(self, job_data: JobData, swaps: list[Ints]) -> Floats:
        return predict_mixed(self.model, job_data.plan.prediction_format, self.table, self.own, self.other, swaps)


def held_out_importances(job_data: JobData, model: Model, on_fit: OnFit) -> HeldOutImportances:
    """The importances. Raises SearchFailed if no split can serve."""
    random, names = np.random.default_rng(job_data.spec.seed), job_data.plan.features
    most_splits, most_rows = _bounds(job_data, model)
    splits = _splits(job_data, most_splits)
    each = affordable_rows(len(names), min(len(names), MOST_COLUMNS) + 1, 50, most_rows) // len(splits)
    folds = [_shuffled_fold(job_data, model, train, held, each, random, on_fit) for train, held in splits]
    first = folds[0]
    few = slice(affordable_rows(len(names), 8 * MOST_COLUMNS, 10, 32))
    columns = leading_columns(first.model, first.table, first.own[few], first.other[few], MOST_COLUMNS)

    positions = np.concatenate([fold.positions[fold.own] for fold in folds])
    target, weights = job_data.target.take(positions), _bootstrap_weights(job_data, positions, random)
    weights *= 1 if target.weights is None else target.weights

    def errors(swaps: list[Ints]) -> Floats:
        """[1 + resamples, swaps]"""
        on_fit(len(folds))
        predicted = np.concatenate([fold.predict(job_data, swaps) for fold in folds], axis=-1)
        with np.errstate(all="ignore"):
            return job_data.metric.errors(target, predicted, weights)

    intact, found = errors([np.empty(0, np.intp)]), []
    if not np.isfinite(intact[0, 0]):
        raise SearchFailed(f"{len(positions):,} held-out rows have no finite {job_data.metric.name}")
    for first_column in range(0, len(columns), 16):
        some = columns[first_column : first_column + 16]
        for column, rises in zip(some, (errors(list(some[:, None])) - intact).T, strict=True):
            drawn = rises[1:][np.isfinite(rises[1:])]
            spread = finite_or_none(drawn.std(ddof=1)) if len(drawn) > 1 else None
            found.append(Importance(column=names[column], importance=rises[0], std_error=spread))
    found.sort(key=lambda each: -each.importance)
    return HeldOutImportances(found, len(folds), len(np.unique(positions)))


def _bounds(job_data: JobData, model: Model) -> tuple[int, int]:
    """The most splits to fit again, and the most rows to shuffle. They follow from estimates, so answers repeat."""
    shape, members = job_data.plan.shape, [member.params for member in model.recipe.members]
    # A small table needs all its rows.
    splits = _FEW_ROWS_SPLITS if shape.rows <= _FEW_ROWS else _MOST_SPLITS
    splits = min(splits, int(_FITTING_SECONDS / max(sum(map(shape.fit_seconds, members)), 1e-3)))
    if model.embeds_text:  # Every shuffled row's text is embedded anew.
        return max(splits, 1), _MOST_EMBEDDED_ROWS
    if "text" not in {job_data.features[name].type for name in model.inputs}:
        return max(splits, 1), _MOST_ROWS
    # The job cut each text into n-grams once for all its splits. Here every fit and every shuffled row pays for that.
    row_seconds = sum(shape.width(params).parsing_seconds for params in members)
    rows = int(_PARSING_SECONDS / max(row_seconds, 1e-9))
    return max(min(splits, rows // shape.rows), 1), int(np.clip(rows // 2, _FEW_ROWS, _MOST_ROWS))


def _splits(job_data: JobData, count: int) -> list[tuple[Ints, Ints]]:
    """The last of the job's splits, which in time are nearest to the final model."""
    # Where the job leaves out single rows, which cannot be shuffled, the learning curve's splits are ten folds.
    splits, target = job_data.resampling(f"learning:{len(LEARNING_SHARES) - 1}").splits, job_data.target
    usable = [
        (train, splits.validation(split))
        for split in range(len(splits))
        for train in [splits.train(split)]
        if not target.classes or len(np.unique(target.y[train])) == target.classes
    ]
    if not usable:
        raise SearchFailed("no split has every class among its training rows")
    return usable[-count:]


def _shuffled_fold(
    job_data: JobData, model: Model, train: Ints, held: Ints, rows: int, random: np.random.Generator, on_fit: OnFit
) -> _ShuffledFold:
    held = random.permutation(held)[:rows]
    own = np.tile(np.arange(len(held)), int(np.clip(rows // len(held), 1, _MOST_SHUFFLES)))
    # A fold can be one group or one day, within which a column hardly varies. So the cells come from all the rows.
    donors = random.choice(len(job_data.rows), len(own))
    table = job_data.table.data.select(job_data.plan.features).take(job_data.rows[np.concatenate([held, donors])])
    refitted = _refit(job_data, model, _capped(job_data, train, random), on_fit)
    return _ShuffledFold(refitted, table, held, own, len(held) + np.arange(len(own)))


def _capped(job_data: JobData, train: Ints, random: np.random.Generator) -> Ints:
    """A sample of a large training set, which keeps every class."""
    if len(train) <= MOST_TRAINING_ROWS:
        return train
    sample = np.sort(random.choice(train, MOST_TRAINING_ROWS, replace=False))
    if not job_data.target.classes:
        return sample
    return np.union1d(sample, train[np.unique(job_data.target.y[train], return_index=True)[1]])


def _refit(job_data: JobData, model: Model, train: Ints, on_fit: OnFit) -> Model:
    # The solvers' shortcuts to a final fit start from sums over all the job's rows.
    plan = job_data.plan.model_copy(update={"spec": job_data.spec.model_copy(update={"solver": "refit"})})
    part = JobData(plan, job_data.table, job_data.function)
    part.rows, part.target = job_data.rows[train], job_data.target.take(train)
    part.training_data = job_data.training_data.take(train)
    return fit_recipe(part, model.recipe, on_fit)


def _bootstrap_weights(job_data: JobData, positions: Ints, random: np.random.Generator) -> Floats:
    """Ones, and then how often each row is drawn, along with its group or its stretch of time. [1 + resamples, rows]"""
    structure, units = job_data.structure, positions
    if structure.groups is not None:
        units = structure.groups[positions]
    elif structure.times is not None:
        ranks = np.unique(structure.times[positions], return_inverse=True)[1]
        units = ranks * _STRETCHES // (ranks.max() + 1)
    clusters = np.unique(units, return_inverse=True)[1]
    count = clusters.max() + 1
    drawn = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES if count > 1 else 0)
    return np.vstack([np.ones(len(positions)), drawn[:, clusters]])
