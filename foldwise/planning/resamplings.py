"""The sets of splits on which a job fits candidates. A unit names one as `kind` or `kind:number`.

main, baseline, outer   the job's own splits: for the candidates, the constant, and nested validation's winners
inner:i                 the same scheme on the training rows of split i
all                     one split that trains on every row and validates every row, for E_in
learning:j, seen:j      a share of each training set, validated on its fold or on itself
holdout:j               one split that holds out a share of the rows
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from foldwise.numerics.arrays import Ints
from foldwise.planning.plan import split_shape
from foldwise.resampling.row_structure import RowStructure
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.resampling.splitters import make_splits
from foldwise.schemas.spec import Spec
from foldwise.solvers import JobShape, SolverContext

LEARNING_SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
HOLDOUT_SHARES = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_CURVE_SPLITS = 10


@dataclass(frozen=True)
class Resampling:
    """Rows, their splits, and how they are scored."""

    context: SolverContext
    scoring: Scoring
    shape: JobShape
    structure: RowStructure

    @property
    def splits(self) -> Splits:
        return self.context.splits


def derived_resampling(main: Resampling, spec: Spec, name: str) -> Resampling:
    kind, _, number = name.partition(":")
    training_data, structure, everything = main.context.training_data, main.structure, np.arange(main.splits.rows)
    if kind == "inner":
        train = main.splits.train(int(number))
        training_data, structure = training_data.take(train), structure.take(train)
        splits = make_splits(spec.validation, training_data.target, structure, spec.seed)
    elif kind == "all":
        splits = _explicit(len(training_data), [everything], [everything])
    elif kind == "holdout":
        held = _last_share(everything, _order(main, spec.seed), HOLDOUT_SHARES[int(number)], spare=1)
        splits = Splits.of(len(training_data), [held])
    else:
        base, order = _curve_splits(main, spec.seed), _order(main, spec.seed)
        trains = [_last_share(base.train(split), order, LEARNING_SHARES[int(number)]) for split in range(len(base))]
        folds = [base.validation(split) for split in range(len(base))]
        splits = _explicit(len(training_data), trains, trains if kind == "seen" else folds)
    return Resampling(
        SolverContext(training_data, splits, main.context.prediction_format),
        replace(main.scoring, target=training_data.target, splits=splits),
        main.shape.model_copy(update=split_shape(splits)),
        structure,
    )


def _explicit(rows: int, trains: list[Ints], folds: list[Ints]) -> Splits:
    return Splits.of(rows, folds, len(folds), trains.__getitem__)


def _curve_splits(main: Resampling, seed: int) -> Splits:
    """The learning curve's splits: up to ten of the job's, or ten folds where those are single rows."""
    splits = main.splits
    if splits.single_rows and main.structure.times is None:
        order = _order(main, seed)
        folds = [np.flatnonzero(order % _CURVE_SPLITS == fold) for fold in range(min(_CURVE_SPLITS, order.max() + 1))]
        return Splits.of(splits.rows, folds)
    chosen = range(max(0, len(splits) - _CURVE_SPLITS), len(splits))
    return _explicit(splits.rows, list(map(splits.train, chosen)), list(map(splits.validation, chosen)))


def _order(main: Resampling, seed: int) -> Ints:
    """Each row's rank: by time, or else at random, with a group's rows sharing one."""
    if main.structure.times is not None:
        return main.structure.times
    units = np.arange(main.splits.rows) if main.structure.groups is None else main.structure.groups
    return np.random.default_rng(seed).permutation(int(units.max()) + 1)[units]


def _last_share(rows: Ints, order: Ints, share: float, spare: int = 0) -> Ints:
    ranks = np.unique(order[rows])
    return rows.compress(order[rows] >= ranks[-min(ceil(share * len(ranks)), len(ranks) - spare)])
