"""Each transformer against scikit-learn's or pandas' own."""

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as stock
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold

from foldwise.onnx_graph import Graph
from foldwise.onnx_graph.runtime import session_of
from foldwise.preprocessing.transformers import Features, TargetScale, encoders, numbers, products, ranks
from foldwise.preprocessing.transformers.dates import DateParts
from foldwise.preprocessing.transformers.levels import LevelCodes, NumberCodes
from tests.preprocessing.graphs import compiled

RANDOM = np.random.default_rng(0)
TRAIN, NEW = (
    np.column_stack([RANDOM.lognormal(size=n) * spread, RANDOM.integers(0, 4 * spread, n), np.full(n, spread + 1e6)])
    for n, spread in ((300, 1), (200, 2))
)
LEVELS, NEW_LEVELS = (RANDOM.zipf(1.6, (n, 2)).clip(max=most) * 1.0 for n, most in ((300, 15), (200, 20)))


def named(x):
    return dict(zip("abc", x.T, strict=False))


@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance"),
    [
        (numbers.Standardise(), stock.StandardScaler(), 0),
        (numbers.MinMax(-1), stock.MinMaxScaler((-1, 1)), 0),
        (ranks.Ranks(False), stock.QuantileTransformer(n_quantiles=200), 0),
        (ranks.Ranks(True), stock.QuantileTransformer(n_quantiles=200, output_distribution="normal"), 0),
        (ranks.Splines(5), stock.SplineTransformer(5, 2), 1e-14),
        (products.Products(34), stock.PolynomialFeatures(4, include_bias=False), 0),
    ],
    ids=lambda each: type(each).__name__,
)
def test_numbers(ours, theirs, tolerance):
    features, rows = Features([numbers.NumberColumns(list("abc")), ours]).fit(named(TRAIN)), np.vstack([TRAIN, NEW])
    expected = theirs.fit(np.asfortranarray(TRAIN)).transform(rows)
    np.testing.assert_allclose(features.transform(named(rows)), expected, rtol=0, atol=tolerance)
    np.testing.assert_allclose(compiled(features)(named(rows)), expected, rtol=0, atol=1e-11)


def test_medians():
    x = np.where(RANDOM.random(TRAIN.shape) < [0.1, 0.5, 1], np.nan, TRAIN)
    expected = SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(x)
    np.testing.assert_array_equal(numbers.FillMedian().fit_transform(x), expected)


@pytest.mark.parametrize("most", [None, 2, 6, 15])
def test_levels_and_codes(most):
    train, new = (np.where(x == 3, np.nan, x) for x in (LEVELS, NEW_LEVELS))
    one_hot = stock.OneHotEncoder(handle_unknown="ignore", max_categories=most, sparse_output=False).fit(train)
    ordinal = stock.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=most)
    for steps, theirs in [
        ([NumberCodes(["a", "b"]), encoders.OneHot(most)], one_hot),
        ([NumberCodes(["a", "b"], missing_is_level=False), encoders.Ordinal(most)], ordinal.fit(train)),
    ]:
        np.testing.assert_array_equal(Features(steps).fit(named(train)).transform(named(new)), theirs.transform(new))
    spelt = [pd.DataFrame(named(x)).map("é{:02.0f}".format, na_action="ignore") for x in (train, new)]
    features = Features([LevelCodes(["a", "b"]), encoders.OneHot(most)]).fit(spelt[0])
    for frame in (spelt[1], spelt[1].astype("category"), spelt[1][:5].astype(object)):
        np.testing.assert_array_equal(features.transform(frame), one_hot.transform(new)[: len(frame)])


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_target_means(classes):
    y = RANDOM.integers(0, classes, 300) * 2 if classes else RANDOM.normal(size=300)
    folds = KFold(5, shuffle=True, random_state=3)
    theirs = stock.TargetEncoder(target_type="auto" if classes else "continuous", smooth=5.0, cv=folds)
    ours = Features([NumberCodes(["a", "b"]), encoders.TargetMeans(bool(classes), seed=3)])
    np.testing.assert_array_equal(ours.fit_transform(named(LEVELS), y), theirs.fit_transform(LEVELS, y))
    np.testing.assert_array_equal(ours.transform(named(NEW_LEVELS)), theirs.transform(NEW_LEVELS))


def test_dates_over_eight_centuries():
    times = pd.Series(pd.date_range("1599-12-30", "2401-01-01", freq="199003s", unit="us")).shift(1)
    parts = ["month", "day", "day_of_week", "hour"]
    seconds = (times - pd.Timestamp(0).as_unit("us")).dt.total_seconds()
    expected = np.column_stack([seconds, *(getattr(times.dt, part) for part in parts)])
    features = Features([DateParts(["at"], parts)])
    np.testing.assert_array_equal(features.transform({"at": times}), expected)
    np.testing.assert_array_equal(compiled(features)({"at": times}), expected)


def relative_log(y):
    return np.log1p(y / np.median(y[y > 0]))


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("log1p", np.log1p),
        ("sqrt", np.sqrt),
        ("standard", np.array),
        ("log1p_standard", np.log1p),
        ("log", relative_log),
        ("log_standard", relative_log),
    ],
)
@pytest.mark.parametrize("unit", [1e-9, 1e-5, 1e4])
def test_targets(name, function, unit):
    y = TRAIN[:, :1] * unit
    scale, graph = TargetScale(name).fit(y), Graph()
    fitted = stock.StandardScaler().fit_transform(function(y)) if "standard" in name else function(y)
    np.testing.assert_array_equal(scale.transform(y), fitted)
    graph.output("y", scale.inverse_to_onnx(graph, graph.input("scores", float, 1)), float, 1)
    np.testing.assert_allclose(scale.inverse_transform(fitted), y, rtol=1e-12)
    np.testing.assert_allclose(session_of(graph.serialized()).run(None, {"scores": fitted})[0], y, rtol=1e-10)
