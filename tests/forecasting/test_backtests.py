"""A backtest sees nothing past its origin, and is the forecast that the same job would have made there."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise import select
from foldwise.learners.forecasters import FORECASTERS
from tests.forecasting.tables import FORECAST, NAIVE, TREES, parted, sales

EVERY_METHOD = [
    {"learner": ["seasonal_naive", "seasonal_average"]},
    {"learner": ["exponential_smoothing", "theta", "autoregression"], "log": [False, True]},
    {"learner": "window_network", "width": 8, "updates": 20},
    TREES | {"base": ["mean", "level", "season"], "n_estimators": 5},
    {"learner": "ridge", "log": True, "samples": 500},
]
TWO = {"scheme": "backtest", "folds": 2}


def run(frame, candidates=EVERY_METHOD, **keys):
    return select(frame, target="sold", forecast=FORECAST, candidates=candidates, validation=TWO, **keys)


def ragged(seed):
    """With gaps, a late start, a series that is new at an origin, a category, and rows in no order."""
    frame = sales(70, 5, seed).assign(sky=lambda rows: np.random.default_rng(seed).choice(["sun", "rain"], len(rows)))
    age = (frame.day - frame.day.min()).dt.days
    kept = (age >= frame.shop.map({"shop 3": 52, "shop 4": 60}).fillna(0)) & (
        (frame.index % 11 != seed % 11) | (age > 67)
    )
    return frame[kept].sample(frac=1, random_state=seed).reset_index(drop=True)


@settings(max_examples=3, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1_000), split=st.integers(0, 1), factor=st.sampled_from([-3.0, 0.0, 1e4]))
def test_no_value_after_an_origin_changes_a_forecast_from_it(seed, split, factor):
    frame = ragged(seed)
    origin = frame.day.max() - pd.Timedelta(days=7 * (2 - split) - 1)
    later, changed = frame.day >= origin, frame.copy()
    for name in ("sold", "visits"):
        changed.loc[later, name] = factor * frame[name] + np.random.default_rng(1).normal(size=len(frame))
    changed.loc[later, "sky"] = "a fog"
    changed.loc[frame.day >= origin + pd.Timedelta(days=7), "offer"] = 9
    first, second = run(frame), run(changed)
    assert {each.params["learner"] for each in first.candidates if each.status == "ok"} > set(FORECASTERS)
    for index in range(len(first.candidates)):
        ours, theirs = (
            each.held_out(index).query("split == @split", local_dict={"split": split}) for each in (first, second)
        )
        assert frame.day[ours.row].min() == origin
        assert (ours.actual != theirs.actual).all()
        assert list(ours.predicted) == list(theirs.predicted), index


@pytest.mark.parametrize("block", [EVERY_METHOD[1] | {"log": True}, EVERY_METHOD[2], TREES])
def test_a_backtest_is_the_forecast_of_a_job_on_the_earlier_rows(block):
    frame = sales(80)
    past, future = parted(frame)
    whole = run(frame, [block])
    for candidate in whole.candidates:
        held = whole.held_out(candidate.index).query("split == 1")
        assert list(held.row) == list(future.index)
        alone = run(past, [candidate.params]).predict(future.drop(columns=["sold", "visits"]))
        assert list(held.predicted) == pytest.approx(list(alone.prediction), rel=1e-9)


def test_mase_and_the_baseline_equal_those_computed_with_pandas():
    frame = sales(60)
    frame = frame[(frame.shop != "shop 1") | (frame.index % 9 != 0)].reset_index(drop=True)
    found = run(frame, [*NAIVE, {"learner": "theta"}], also=["mae"])
    wide = frame.pivot(index="day", columns="shop", values="sold")
    for candidate in found.candidates:
        held, folds = found.held_out(candidate.index), []
        for split, rows in held.groupby("split"):
            errors = (rows.actual - rows.predicted).abs().groupby(frame.shop[rows.row].to_numpy()).mean()
            folds.append((errors / wide[: 46 + 7 * split].diff(7).abs().mean()).mean())
        assert candidate.e_cv == pytest.approx(np.mean(folds))
    naive = found.held_out(0)
    whole = naive[frame.shop[naive.row].to_numpy() == "shop 0"]
    assert list(whole.predicted) == list(frame.sold[whole.row - 7])
    assert found.result.baseline == next(each.e_cv for each in found.candidates if each.index == 0)
    assert "Repeating the last season gives" in repr(found)
    errors = found.result.forecast
    assert [each.step for each in errors.by_step] == list(range(1, 8))
    scale = wide["shop 0"].diff(7).abs()
    misses = (whole.actual - whole.predicted).abs() / np.repeat([scale[:46].mean(), scale[:53].mean()], 7)
    assert next(each.baseline for each in errors.by_series if each.series == {"shop": "shop 0"}) == pytest.approx(
        misses.mean()
    )


def test_auto_learns_from_a_known_column_and_its_errors_and_intervals_hold():
    past, future = parted(sales(120, 30))
    found = select(past, target="sold", forecast=FORECAST, effort="quick", validation=TWO, interval=0.8)
    test = found.test(future)
    assert found.result.e_out.estimate < 0.45 * found.result.baseline
    assert test.e_test == pytest.approx(found.result.e_out.estimate, rel=0.25)
    assert 0.7 < test.covered < 0.9
    said = found.predict(future)
    scale = past.groupby("shop").sold.diff(7).abs().groupby(past.shop).mean()
    assert test.e_test == pytest.approx(
        ((future.sold - said.prediction).abs().groupby(future.shop).mean() / scale).mean()
    )


def test_a_random_walks_intervals_widen_as_the_root_of_the_step():
    walks = np.random.default_rng(0).normal(size=(300, 60)).cumsum(axis=1)
    frame = pd.DataFrame({"id": np.repeat(range(300), 60), "t": np.tile(range(60), 300), "y": walks.ravel()})
    forecast = {"time_column": "t", "horizon": 9, "series": ["id"]}
    found = select(frame, target="y", forecast=forecast, candidates=NAIVE, interval=0.8)
    assert found.spec.forecast.seasons == [1]
    widths = found.forecast().eval("width = high - low").groupby("t").width.mean()
    assert list(widths) == pytest.approx(list(2 * 1.2816 * np.sqrt(np.arange(1, 10))), rel=0.1)
