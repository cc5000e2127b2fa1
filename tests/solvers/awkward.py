"""Seeded tables and splits on which shortcuts go wrong. Each case has its named trait, and others by chance."""

import numpy as np

from foldwise.metrics.target import Target
from foldwise.resampling.splits import Splits
from foldwise.resampling.training_data import TrainingData
from foldwise.solvers import JobShape

TRAITS = [
    "plain",
    "skewed",
    "collinear",
    "nearly_collinear",
    "constant_in_a_fold",
    "offset",
    "duplicated",
    "weighted",
    "wide",
    "missing",
    "categories",
    "crowded",
    "rare_class",
]
_BY_CHANCE = ["skewed", "offset", "weighted", "missing", "categories"]


def awkward_problem(random, trait, rows, classes):
    traits = {trait} | {other for other in _BY_CHANCE if trait != "plain" and random.random() < 0.25}
    if "wide" in traits:
        rows = min(rows, 24)
    if "crowded" in traits:
        rows = max(rows, 260)
    x = random.normal(size=(rows, rows + 6 if "wide" in traits else random.integers(3, 6)))
    signal = x[:, 0] - x[:, 1] + 0.5 * x[:, 2] ** 2 + random.normal(size=rows)
    codes = _codes(random, traits, rows)
    signal += (codes % 3).sum(axis=1) / 2
    if "duplicated" in traits:
        copied = random.integers(0, rows // 2, rows)
        x, codes, signal = x[copied].round(1), codes[copied], signal[copied] + 0.3 * random.normal(size=rows)
        codes = np.array([np.unique(column, return_inverse=True)[1] for column in codes.T], np.intp).reshape(-1, rows).T
    y = signal * 10.0 ** random.integers(-1, 2) + 1_000 * ("offset" in traits)
    if classes:
        y = np.argsort(np.argsort(signal)) * classes // rows
        if "rare_class" in traits:
            y[y == classes - 1], y[random.integers(rows)], classes = classes - 1, classes, classes + 1
    weights = random.lognormal(size=rows) if "weighted" in traits else None
    if weights is not None and random.random() < 0.3:
        weights[random.integers(0, rows, 2)] = 0
    numbers = np.asfortranarray(_spoiled(random, traits, x))
    numbers.flags.writeable = codes.flags.writeable = y.flags.writeable = False
    return TrainingData(numbers.T, codes, tuple((codes.max(axis=0) + 1).tolist()), Target(y, weights, classes), seed=3)


def _spoiled(random, traits, x):
    rows, columns = x.shape
    if "skewed" in traits:
        x[:, :2] = np.exp(x[:, :2] * [1.5, 0.7])
    if traits & {"collinear", "nearly_collinear"}:
        x = np.column_stack([x, x[:, 0] + x[:, 1], x[:, 2]])
    if "nearly_collinear" in traits:
        x[:, -1] += 10.0 ** random.integers(-9, -1) * random.normal(size=rows)
    if "constant_in_a_fold" in traits:
        x[:, -1] = random.choice([0, 0.1, 7])
        x[random.integers(rows), -1] = 9
    if "offset" in traits:
        x[:, :3] = x[:, :3] * [1, 1e3, 1e-3] + [1e5, -1e6, 1]
    if "missing" in traits:
        x[random.random(rows) < 0.2, 0] = np.nan
        x[random.random(rows) < 0.05, columns - 1] = np.nan
    return x


def _codes(random, traits, rows):
    """Two of the categories have a level that is seen once, in the same row, and so are collinear in some folds."""
    columns = []
    if "categories" in traits:
        columns = [random.integers(0, 3, rows), random.integers(0, 2, rows), random.integers(0, 4, rows)]
        once = random.integers(rows)
        columns[0][once] = columns[1][once] = columns[2][random.integers(rows)] = 9
    if "crowded" in traits:
        columns.append(random.integers(0, 130, rows))
    return np.array([np.unique(column, return_inverse=True)[1] for column in columns], np.intp).reshape(-1, rows).T


def awkward_splits(random, scheme, training_data):
    order = random.permutation(rows := len(training_data))
    if scheme == "loo":
        return Splits.of(rows, np.union1d(order[:6], _odd_rows(training_data))[:, None])
    if scheme == "forward":
        edges = [rows * 2 // 3, rows * 5 // 6, rows]
        held = [np.arange(*pair) for pair in (edges[:2], edges[1:])]
        return Splits.of(rows, held, training=lambda split: np.arange(edges[split]))
    if scheme == "monte_carlo":
        return Splits.of(rows, [order[: rows // 4], order[rows // 8 : rows // 3]], repeats=2)
    return Splits.of(rows, np.array_split(order, 3))


def _odd_rows(training_data):
    """Those whose leaving out changes the most: extremes, a gap, the lightest, and the rarest level and class."""
    numbers, target = training_data.columns.T, training_data.target
    rows = [*np.nanargmax(numbers[:, [0, -1]], axis=0), np.isnan(numbers[:, 0]).argmax()]
    rows += [] if target.weights is None else [target.weights.argmin()]
    coded = [*training_data.codes.T[:1], *([target.y] if target.classes else [])]
    return rows + [np.bincount(codes)[codes].argmin() for codes in coded]


def shape_of(training_data, splits):
    return JobShape(
        rows=len(training_data),
        train=len(splits.train(0)),
        held=splits.sizes[0],
        splits=len(splits),
        complement=splits.training is None,
        single_rows=splits.single_rows,
        numbers=len(training_data.columns),
        levels=sum(min(count, 100) for count in training_data.levels),
        incomplete=bool(len(training_data.incomplete)),
        classes=training_data.target.classes,
        weighted=training_data.target.weights is not None,
    )
