"""A scheme's splits, made by scikit-learn's own splitters wherever it has one."""

import warnings
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from sklearn import model_selection as splitters

from foldwise.errors import InvalidInput, shown
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.resampling.given_splits import GivenSplits
from foldwise.resampling.row_structure import RowStructure
from foldwise.resampling.splits import Splits
from foldwise.schemas.schemes import Backtest, Holdout, LeaveOneOut, MonteCarlo, Predefined, Scheme, TimeSeries, VFold
from foldwise.schemas.spec import Spec

_FRACTION = 0.2
# The splitters pass over all rows for each split, and a request waits while they do.
_MOST_ROWS_DEALT = 5 * 10**8


def with_defaults(spec: Spec, has_groups: bool) -> Scheme:
    """The scheme with `stratify` and `fraction` settled."""
    scheme = spec.validation
    if not isinstance(scheme, VFold | Holdout | MonteCarlo):
        return scheme
    if isinstance(scheme, VFold):
        if scheme.repeats > 1 and not scheme.shuffle:
            raise InvalidInput("validation.repeats", "unshuffled repeats would all be the same. Shuffle, or use 1.")
        filled: dict[str, Any] = {}
    elif scheme.size is not None and scheme.fraction is not None:
        raise InvalidInput("validation.size", "`size` and `fraction` say the same thing. Give one of them.")
    else:
        filled = {} if scheme.size else {"fraction": scheme.fraction or _FRACTION}
    why_not = None
    if spec.task == "regression":
        why_not = "a regression has no classes to stratify by"
    elif isinstance(scheme, Holdout) and not scheme.shuffle:
        why_not = "an unshuffled holdout takes the last rows as they are"
    elif has_groups and not isinstance(scheme, VFold):
        why_not = 'only "vfold" can keep both groups and strata'
    if scheme.stratify and why_not:
        raise InvalidInput("validation.stratify", f"{why_not}. Leave `stratify` out.")
    return scheme.model_copy(update={**filled, "stratify": not why_not and scheme.stratify is not False})


def make_splits(scheme: Scheme, target: Target, structure: RowStructure, seed: int) -> Splits:
    """The scheme's splits. Raises InvalidInput where the rows cannot be split so."""
    rows = len(target.y)
    match scheme:
        case VFold():
            with warnings.catch_warnings(action="ignore"):  # A class rarer than the folds gets a notice of our own.
                return _vfold(scheme, target, structure.groups, seed)
        case Holdout(train_size=int(size)):
            return _with_training_sample(_subsets(scheme, target, structure.groups, seed), size, target, seed)
        case Holdout() | MonteCarlo():
            return _subsets(scheme, target, structure.groups, seed)
        case LeaveOneOut():
            return _leave_one_out(scheme, np.arange(rows) if structure.groups is None else structure.groups, seed)
        case TimeSeries():
            return _forward(scheme, np.arange(rows) if structure.times is None else structure.times, structure.groups)
        case Backtest():
            raise InvalidInput("validation", "backtests are cut from a forecast's series, and cannot be cut again.")
        case GivenSplits():
            return scheme.splits_of(rows)
        case Predefined():
            return _predefined(
                scheme, np.zeros(rows, np.intp) if structure.folds is None else structure.folds, structure.groups
            )


def _check_dealing(splits: int, rows: int) -> None:
    if splits * rows > _MOST_ROWS_DEALT:
        message = f"{splits:,} splits of {rows:,} rows are too many: their product may be {_MOST_ROWS_DEALT:,}."
        raise InvalidInput("validation", f'{message} Use fewer folds or repeats, or "loo".')


def _units(target: Target, groups: Ints | None) -> tuple[int, str]:
    return (len(target.y), "rows") if groups is None else (int(groups.max()) + 1, "groups")


def _vfold(scheme: VFold, target: Target, groups: Ints | None, seed: int) -> Splits:
    count, noun = _units(target, groups)
    need = f"{scheme.folds:,} folds need at least {scheme.folds:,}"
    if count < scheme.folds:
        raise InvalidInput("validation.folds", f'{need} {noun}; there are {count:,}. Use "loo" or fewer folds.')
    if scheme.stratify and (largest := np.bincount(target.y).max()) < scheme.folds:
        message = f'{need} rows of some class; the largest has {largest}. Use fewer folds, or "stratify": false.'
        raise InvalidInput("validation.folds", message)
    _check_dealing(scheme.folds * scheme.repeats, len(target.y))
    kind = f"{'Stratified' if scheme.stratify else ''}{'' if groups is None else 'Group'}KFold"
    # One generator for all repeats, as scikit-learn's repeated splitters have.
    state = np.random.RandomState(seed) if scheme.shuffle else None
    splitter = getattr(splitters, kind)(scheme.folds, shuffle=scheme.shuffle, random_state=state)
    held = [part for _ in range(scheme.repeats) for _, part in splitter.split(target.y, target.y, groups)]
    if not all(map(len, held)):
        raise InvalidInput("validation.folds", 'the groups leave a fold empty. Use fewer folds, or "stratify": false.')
    return Splits.of(len(target.y), held, scheme.repeats)


def _subsets(scheme: Holdout | MonteCarlo, target: Target, groups: Ints | None, seed: int) -> Splits:
    count, noun = _units(target, groups)
    size, rows = scheme.size or ceil((scheme.fraction or _FRACTION) * count), len(target.y)
    field = "validation.size" if scheme.size else "validation.fraction"
    if size >= count:
        raise InvalidInput(field, f"holding out {size:,} of {count:,} {noun} leaves none to train on. Hold out fewer.")
    if isinstance(scheme, Holdout) and not scheme.shuffle:
        if groups is None:
            return Splits.of(rows, [np.arange(rows - size, rows)])
        latest = np.argsort(np.unique(groups, return_index=True)[1])[-size:]
        return Splits.of(rows, [np.flatnonzero(np.isin(groups, latest))])
    if scheme.stratify:
        counts = np.unique(target.y, return_counts=True)[1]
        if counts.min() < 2:
            message = 'a class has only one row, which cannot be on both sides. Use "stratify": false.'
            raise InvalidInput("validation.stratify", message)
        if min(size, count - size) < len(counts):
            message = f"holding out {size:,} of {count:,} rows cannot put all {len(counts)} classes on both sides."
            raise InvalidInput(field, f'{message} Change it, or use "stratify": false.')
    kind = "GroupShuffleSplit" if groups is not None else f"{'Stratified' if scheme.stratify else ''}ShuffleSplit"
    repeats = scheme.repeats if isinstance(scheme, MonteCarlo) else 1
    _check_dealing(repeats, rows)
    splitter = getattr(splitters, kind)(repeats, test_size=size, random_state=seed)
    return Splits.of(rows, [part for _, part in splitter.split(target.y, target.y, groups)], repeats)


def _with_training_sample(holdout: Splits, size: int, target: Target, seed: int) -> Splits:
    """Each class keeps its share of the training rows, rounded up so that none is lost."""
    others = holdout.train(0)
    if size >= len(others):
        return holdout
    random, classes = np.random.RandomState(seed), range(target.classes)
    strata = [others[target.y[others] == code] for code in classes] or [others]
    sample = np.sort(np.concatenate([random.permutation(own)[: ceil(size * len(own) / len(others))] for own in strata]))
    return replace(holdout, training=lambda split: sample)


def _fold_for_each(codes: Ints, chosen: Ints | None = None) -> Splits:
    counts, held = np.bincount(codes), np.argsort(codes, kind="stable")
    if chosen is not None:
        counts, held = counts[chosen], held[np.isin(codes[held], chosen)]
    return Splits(len(codes), held, np.concatenate([[0], counts.cumsum()]))


def _leave_one_out(scheme: LeaveOneOut, units: Ints, seed: int) -> Splits:
    count = int(units.max()) + 1
    if count < 2:
        raise InvalidInput("validation", "leaving out the only row or group leaves none to train on. Add more.")
    if scheme.sample is None:
        return _fold_for_each(units)
    if scheme.sample > count:
        raise InvalidInput("validation.sample", f"{scheme.sample:,} is more than the {count:,} there are. Use fewer.")
    return _fold_for_each(units, np.sort(np.random.RandomState(seed).permutation(count)[: scheme.sample]))


def _predefined(scheme: Predefined, folds: Ints, groups: Ints | None) -> Splits:
    if not folds.any():
        raise InvalidInput("validation.column", f"{shown(scheme.column)} has only one value. Give two folds or more.")
    if groups is not None and len(np.unique(groups * (folds.max() + 1) + folds)) > groups.max() + 1:
        message = f"a group lies in several folds of {shown(scheme.column)}. Keep each in one, or remove this key."
        raise InvalidInput("group_column", message)
    return _fold_for_each(folds)


def _forward(scheme: TimeSeries, times: Ints, groups: Ints | None) -> Splits:
    """`TimeSeriesSplit`'s arithmetic, without listing every split's training rows."""
    count = int(times.max()) + 1
    size = count // (scheme.folds + 1)
    first = count - scheme.folds * size
    if not size:
        message = f"{scheme.folds:,} folds need at least {scheme.folds + 1:,} distinct times; there are {count:,}."
        raise InvalidInput("validation.folds", f"{message} Use fewer folds.")
    if scheme.gap >= first:
        message = f"a gap of {scheme.gap:,} leaves the first fold none of its {first:,} times to train on."
        raise InvalidInput("validation.gap", f"{message} Use a smaller gap or fewer folds.")
    stretches = np.where(times < first, 0, 1 + (times - first) // size)
    splits = _fold_for_each(stretches, np.arange(1, scheme.folds + 1))

    def training(split: int) -> Ints:
        past = times < first + split * size - scheme.gap
        return np.flatnonzero(past if groups is None else past & ~np.isin(groups, groups[splits.validation(split)]))

    if groups is not None and not all(len(training(split)) for split in range(scheme.folds)):
        message = "every earlier row of some fold belongs to a group that the fold validates. Remove this key."
        raise InvalidInput("group_column", message)
    return Splits(len(times), splits.held, splits.starts, 1, training)
