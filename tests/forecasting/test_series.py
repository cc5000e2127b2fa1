"""Tables as users have them: each frequency, untidy series, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from foldwise import InvalidInput, select
from tests.forecasting.tables import FORECAST, NAIVE, TREES, parted, sales

PLAIN = FORECAST | {"known": []}


def run(frame, forecast=PLAIN, **keys):
    return select(frame, **{"target": "sold", "forecast": forecast, "candidates": NAIVE} | keys)


def codes(found):
    return {notice.code for notice in found.notices}


@pytest.mark.parametrize(
    ("frequency", "seasons"),
    [
        *[("15min", [96, 672]), ("h", [24, 168]), ("D", [7, 364]), ("B", [5, 260]), ("W", [52]), ("4W", [13])],
        *[("MS", [12]), ("ME", [12]), ("QS-FEB", [4]), ("QE", [4]), ("YS", [1]), ("YE", [1])],
    ],
)
def test_the_frequency_and_the_seasons_are_found_and_continued(frequency, seasons):
    times = pd.date_range("1950-01-01", periods=124, freq=frequency)
    frame = pd.DataFrame({"when": times[:120], "sold": np.random.default_rng(0).random(120)}).drop(index=[5, 40])
    found = run(frame, {"time_column": "when", "horizon": 4})
    assert found.spec.forecast.seasons == seasons
    assert list(found.forecast().when) == list(times[120:])


def test_times_that_are_numbers_get_the_season_that_the_values_have():
    sold = np.tile([5, 9, 2, 7, 1, 4], 20) + np.random.default_rng(0).normal(0, 0.3, 120)
    found = run(pd.DataFrame({"week": 10 + 2 * np.arange(120), "sold": sold}), {"time_column": "week", "horizon": 3})
    assert found.spec.forecast.seasons == [6]
    assert found.forecast().to_dict("list") == {"week": [250, 252, 254], "prediction": list(sold[-6:-3])}


@pytest.mark.parametrize("learner", ["exponential_smoothing", "theta", "autoregression", "window_network"])
def test_each_method_continues_a_trend_with_a_season(learner):
    months = np.arange(132)
    sold = 100 + 0.5 * months + 20 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(0, 0.5, 132)
    frame = pd.DataFrame({"month": pd.date_range("2000", periods=120, freq="MS"), "sold": sold[:120]})
    found = run(frame, {"time_column": "month", "horizon": 12}, candidates=[{"learner": learner}])
    naive = np.abs(sold[120:] - sold[108:120]).mean()
    assert np.abs(found.forecast().prediction - sold[120:]).mean() < (0.8 if learner == "theta" else 0.4) * naive


def test_untidy_series_are_all_forecast_and_each_fault_is_told():
    frame = sales(90, 7)
    age, shop = (frame.day - frame.day.min()).dt.days, frame.shop.str[-1].astype(int)
    frame.loc[shop == 3, "sold"] = 0
    frame.loc[shop == 4, "sold"] = np.nan
    frame = frame[~((shop == 0) & (age % 10 == 3)) & ~((shop == 1) & (age < 88)) & ~((shop == 2) & (age > 60))]
    frame = pd.concat([frame, frame[-1:]])
    methods = [{"learner": ["exponential_smoothing", "theta", "window_network", "seasonal_average"]}, TREES]
    found = run(frame, candidates=methods, ensemble=True, interval=0.9)
    assert codes(found) >= {"series_gaps", "short_series", "series_stopped", "new_series", "repeated_times"}
    assert {"series_not_scored", "not_known_ahead"} <= codes(found)
    assert {each.status for each in found.candidates} == {"ok"}
    said = found.forecast()
    assert len(said) == 49
    assert set(said.day) == set(pd.date_range("2024-03-31", periods=7))
    assert ((said.low >= 0) & (said.low <= said.prediction) & (said.prediction <= said.high)).all()
    assert said[said.shop == "shop 3"].prediction.max() < 0.5
    with pytest.warns(UserWarning, match="shop 9"):
        new = found.predict(pd.DataFrame({"shop": "shop 9", "day": said.day[:7]}))
    assert list(new.prediction) == pytest.approx(list(said[said.shop == "shop 4"].prediction))


def test_counts_that_are_mostly_zero_get_a_notice_and_by_rmse_their_mean():
    frame = sales(120, 10).drop(columns=["offer", "visits"])
    frame["sold"] = np.random.default_rng(0).poisson(0.3, len(frame))
    assert "mostly_zero" in codes(run(frame))
    found = run(frame, candidates=None, metric="rmse", time_budget=3)
    assert found.forecast().prediction.mean() == pytest.approx(0.3, abs=0.06)


def test_newer_history_needs_no_search_and_equals_a_job_on_all_the_rows():
    frame, theta = sales(100), [{"learner": "theta"}]
    past, newer = parted(frame, 10)
    found, expected = run(past, candidates=theta), run(frame, candidates=theta).forecast()
    pd.testing.assert_frame_equal(found.forecast(newer[["shop", "day", "sold"]]), expected)
    wrong = run(past.assign(sold=past.sold.where(past.day < past.day.max(), 1e3)), candidates=theta)
    pd.testing.assert_frame_equal(wrong.forecast(frame.sample(frac=1, random_state=0)), expected)
    assert found.forecast().day.min() == newer.day.min()


def test_known_columns_come_from_rows_without_a_target():
    past, future = parted(sales())
    found, plan = run(past, FORECAST, candidates=[TREES]), future[["shop", "day", "offer"]]
    with pytest.raises(InvalidInput, match="needs the future of 'offer'"):
        found.forecast()
    expected = list(found.predict(plan).prediction)
    assert list(found.forecast(plan).prediction) == expected
    assert list(run(pd.concat([past, plan]), FORECAST, candidates=[TREES]).forecast().prediction) == expected
    assert list(found.predict(plan[::-1]).prediction) == expected[::-1]
    assert found.predict(plan.astype({"day": str}).iloc[3].to_dict()).prediction[0] == expected[3]


@pytest.mark.parametrize(
    ("change", "keys", "field", "words"),
    [
        (None, {"forecast": PLAIN | {"series": []}}, "forecast.series", "'shop' tells them apart"),
        (None, {"forecast": PLAIN | {"horizon": 59}}, "forecast.horizon", "shorter horizon"),
        (None, {"forecast": PLAIN | {"known": ["sold"]}}, "forecast.known", "already the target"),
        (None, {"forecast": PLAIN | {"time_column": "dya"}}, "forecast.time_column", "day"),
        (None, {"forecast": PLAIN | {"time_column": "shop"}}, "forecast.time_column", "neither dates nor numbers"),
        (None, {"validation": {"scheme": "backtest", "folds": 20}}, "validation.folds", "fewer folds"),
        (None, {"validation": {"folds": 3}}, "validation", "backtest"),
        (None, {"nested": True}, "nested", "does not take"),
        (None, {"metric": "pinball"}, "metric", "not scored by"),
        (None, {"candidates": [{"learner": "theta", "lags": 3}]}, "candidates.0", "no key of theta"),
        (None, {"candidates": [*NAIVE, {"learner": "ridge", "alpha": -1}]}, "candidates.1.alpha", "not allowed"),
        (None, {"forecast": None, "metric": "mase", "candidates": None}, "metric", "for forecasts"),
        ("2024-01-03 07:00", {}, "forecast.time_column", "fall in between, such as 2024-01-03 07:00:00"),
        ("1024-01-03", {}, "forecast.time_column", "mistyped time"),
        ("NaT", {}, "forecast.time_column", "missing in 1 of the rows"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_its_cause(change, keys, field, words):
    frame = sales(60).astype({"day": "datetime64[us]"})
    if change:
        frame.loc[2, "day"] = pd.Timestamp(change)
    with pytest.raises(InvalidInput, match=words) as raised:
        run(frame, **keys)
    assert raised.value.field == field


@pytest.mark.parametrize(
    ("times", "words"),
    [(np.arange(36) / 100, "whole numbers"), (202001 + np.arange(36) // 12 * 100 + np.arange(36) % 12, "as numbers")],
)
def test_numbers_that_count_no_periods_are_refused(times, words):
    with pytest.raises(InvalidInput, match=words):
        run(pd.DataFrame({"t": times, "sold": np.arange(36.0) ** 2}), {"time_column": "t", "horizon": 3})


def test_rows_in_the_past_or_past_the_horizon_and_exports_are_refused(tmp_path):
    found = run(sales(60))
    for day, words in (("2024-02-29", "not in the future"), ("2024-03-08", "ends at 2024-03-07")):
        with pytest.raises(InvalidInput, match=words):
            found.predict({"shop": "shop 0", "day": day})
    assert found.card().snippets == {}
    assert run(sales(60), candidates=[{"learner": "ridge"}]).card().coefficients is None
    with pytest.raises(InvalidInput, match="has no export"):
        found.export(tmp_path / "model.onnx")


def test_a_plain_job_on_series_points_to_forecast():
    frame, ridge = sales().drop(columns="visits"), [{"learner": "ridge"}]
    (notice,) = [
        each for each in select(frame, target="sold", candidates=ridge).notices if each.code == "possible_series"
    ]
    assert '"series": ["shop"]' in notice.message
    noise = frame.assign(sold=np.random.default_rng(0).random(len(frame)))
    assert "possible_series" not in codes(select(noise, target="sold", candidates=ridge))
