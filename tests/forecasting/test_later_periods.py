"""What a forecaster's errors say of periods that it has not seen."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from foldwise import select
from tests.forecasting.tables import FORECAST, NAIVE, TREES, parted, sales

THREE = {"scheme": "backtest", "folds": 3}


def fitted(frame, candidates, **keys):
    return select(frame, target="sold", forecast=FORECAST, candidates=candidates, validation=THREE, **keys)


@pytest.mark.parametrize(("new_days", "horizons"), [(16, [7, 7]), (5, [5])], ids=["backtests", "under a horizon"])
def test_a_rerun_is_compared_with_the_earlier_forecaster_on_the_periods_after_its_history(new_days, horizons):
    frame = sales(shops=8).drop(columns="visits")
    earlier = fitted(parted(frame, new_days)[0], [TREES], metric="mae")
    found, errors = earlier.rerun(frame).result.against_earlier, []
    for place, days in enumerate(horizons):
        past, later = parted(frame, sum(horizons[place:]))
        later = later[later.day < later.day.min() + pd.Timedelta(days=days)]
        given = pd.concat([past, later.assign(sold=np.nan)])
        new = fitted(past, [TREES], metric="mae").predict(later).prediction.to_numpy()
        errors.append(np.abs([new, earlier.forecast(given).prediction] - later.sold.to_numpy()).mean(axis=1))
    assert found.rows == 8 * sum(horizons)
    assert [found.first_error, found.second_error] == pytest.approx(np.mean(errors, axis=0))


def test_a_rerun_on_no_later_period_says_so():
    frame = sales()
    again = fitted(frame, NAIVE).rerun(frame)
    assert again.result.against_earlier is None
    assert "no rows after 2024-05-29" in next(each.message for each in again.notices if each.code == "no_comparison")


def test_the_interval_of_the_error_allows_for_one_origin_being_harder_than_another():
    frame = sales(shops=30)
    is_hard = frame.day.between("2024-05-23", "2024-05-29")
    frame["sold"] *= np.where(is_hard, 1.3, 1)
    found = fitted(frame, NAIVE, metric="mae", also=["mase"]).result
    weeks = frame.sold.to_numpy().reshape(30, -1)[:, -28:].reshape(30, 4, 7)
    logs = np.log(np.abs(np.diff(weeks, axis=1)).mean(axis=(0, 2)))
    reach = np.exp(stats.t.ppf(0.975, 2) * logs.std(ddof=1) * np.sqrt(4 / 3))
    assert [found.e_out.low, found.e_out.high] == pytest.approx(found.e_out.estimate * reach ** np.array([-1, 1]))
    assert found.metrics["mase"].high > 2 * found.metrics["mase"].value
