"""A candidate's steps fitted to all of a job's rows, as g keeps them."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.learners import Training
from foldwise.numerics.arrays import Ints
from foldwise.preprocessing.arrays import medians
from foldwise.preprocessing.fold import preprocessing_of, training_of, transformed_target
from foldwise.preprocessing.pairs import PAIRING_KEYS
from foldwise.preprocessing.step import Branch
from foldwise.preprocessing.transformers import Chain, Features, TargetScale, Transformer
from foldwise.preprocessing.transformers.compose import NeverEmpty, SideBySide, side_by_side
from foldwise.preprocessing.transformers.numbers import FillMedian, NumberColumns, Standardise
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


@dataclass(frozen=True)
class FittedSteps:
    features: Features
    target: TargetScale | None
    training: Training
    """What the learner is to be fitted to."""
    z: Any
    """The terms of the scored rows, as new rows would get them: target means are not cross-fitted here."""


def fit_steps(params: Params, data: TrainingData, scored: Ints | slice = slice(None)) -> FittedSteps:
    steps, rows = preprocessing_of(params, data), np.arange(len(data))
    target, y = transformed_target(steps, data.target.y)
    branches = steps.branches(data)
    chains, outputs = zip(*(_fitted(branch, data, y) for branch in branches), strict=True)
    later = [stage.make(rows) for stage in steps.stages(data)]
    ending = Chain([NeverEmpty(), *later])
    z = ending.fit_transform(side_by_side(outputs, steps.is_sparse), y)
    features = Features([SideBySide(list(chains), steps.is_sparse), *ending.steps])
    if later and set() < (used := _columns_in_use(features, params, data)) < set().union(*features.inputs.values()):
        # Each term's F statistic is its own, so the same terms win among fewer, and g asks for fewer columns.
        return fit_steps(params, data.only(used), scored)
    training = training_of(data, z, y, data.target.weights, branches, [each.shape[1] for each in outputs], later)
    is_cross_fitted = [any(stage.is_cross_fitted for stage in branch.stages) for branch in branches]
    if not any(is_cross_fitted):
        return FittedSteps(features, target, training, z[scored])
    as_new_rows = [
        chain.transform(data.typed(branch.reader.columns, rows[scored])) if differs else output[scored]
        for branch, chain, output, differs in zip(branches, chains, outputs, is_cross_fitted, strict=True)
    ]
    return FittedSteps(features, target, training, ending.transform(side_by_side(as_new_rows, steps.is_sparse)))


def fit_features(params: Params, data: TrainingData) -> Features:
    """The default steps alone, for a learner that was fitted from sums. The table is never copied, and z never made."""
    chains: list[Transformer] = []
    for branch in preprocessing_of(params, data).branches(data):
        if isinstance(branch.reader, NumberColumns):
            chains.append(Chain([branch.reader, *_filled_and_standardised(data)]))
        else:
            (encoder,), codes = branch.stages, branch.reader.fit_transform(data.typed(branch.reader.columns))
            chains.append(Chain([branch.reader, encoder.make(np.arange(len(data))).fit(codes)]))
    return Features([SideBySide(chains), NeverEmpty()])


def _filled_and_standardised(data: TrainingData) -> tuple[FillMedian, Standardise]:
    filler, scaler = FillMedian(), Standardise()
    if data.table is not None and len(data) == len(data.table):
        filler.medians_ = np.array([data.profiles[name].median for name in data.number_names], float)
    else:
        filler.medians_ = medians(data.columns, np.arange(len(data.columns)))
    moments = []
    for number, values in enumerate(data.columns):
        filled = np.where(np.isnan(values), filler.medians_[number], values) if number in data.incomplete else values
        centred = filled - (mean := filled.mean())
        moments.append((mean, np.sqrt(centred @ centred / len(data))))
    scaler.mean_, deviations = np.array(moments).T
    # scikit-learn's rule: a number that varies by no more than its mean's rounding is constant.
    scaler.scale_ = np.where(deviations > len(data) * np.spacing(1) * np.abs(scaler.mean_), deviations, 1)
    return filler, scaler


def _fitted(branch: Branch, data: TrainingData, y: Any) -> tuple[Chain, Any]:
    rows, reader = np.arange(len(data)), deepcopy(branch.reader)
    fitted: list[Transformer] = [reader]
    x = reader.fit_transform(data.typed(reader.columns))
    for stage in branch.stages:
        if stage.shortcut:
            transformer, (x, _) = stage.shortcut(rows, rows[:0])
        else:
            x = (transformer := stage.make(rows)).fit_transform(x, y)
        fitted.append(transformer)
    return Chain(fitted), x


def _columns_in_use(features: Features, params: Params, data: TrainingData) -> set[str]:
    used = {name for term in features.terms() for name in term.columns}
    if any(map(params.get, PAIRING_KEYS)):  # Among fewer columns, others could be the most useful.
        return used | {*data.number_names, *data.category_names}
    # `terms` counts from the first number, so it would keep other terms of fewer numbers.
    return used | set(data.number_names) if params.get("terms") else used
